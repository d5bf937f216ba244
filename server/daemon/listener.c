#include "server/daemon/listener.h"

#include "proto/error.h"
#include "server/daemon/lease.h"
#include "server/runtime/disk.h"
#include "shm/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct file_name {
    char text[ADDRESS_NAME_SIZE + 8];
} file_name;

static file_name name_with(const listener *l, const char *suffix) {
    file_name name;
    snprintf(name.text, sizeof name.text, "%s%s", l->address.name, suffix);
    return name;
}

static physd_status failed_to(const listener *l, const char *action, physd_error *error) {
    return error_set(error, PHYSD_IO, "cannot %s in %s: %s", action, l->address.folder,
                     strerror(errno));
}

// A daemon removes its lock file as it stops, and the lock of a removed file is worth nothing.
static bool is_still_linked(int lock) {
    struct stat file;
    return fstat(lock, &file) != 0 || file.st_nlink > 0;
}

static physd_status name_in_use(const listener *l, physd_error *error) {
    return error_set(error, PHYSD_NAME_IN_USE,
                     "the name \"%s\" is in use by a running daemon; stop that one, or pick "
                     "another with --name",
                     l->address.name);
}

// The sticky bit tells systemd-tmpfiles to leave a file alone, however old it is.
static physd_status take_lock(listener *l, physd_error *error) {
    while (l->lock < 0) {
        const int lock =
            openat(l->folder, name_with(l, ADDRESS_LOCK_SUFFIX).text,
                   O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_ISVTX | S_IRUSR | S_IWUSR);
        if (lock < 0)
            return failed_to(l, "make a lock file", error);
        const int cause = file_lock(lock) ? 0 : errno;
        if (!cause && is_still_linked(lock))
            l->lock = lock;
        else
            close(lock);
        if (cause == EWOULDBLOCK)
            return name_in_use(l, error);
        if ((errno = cause))
            return failed_to(l, "lock a file", error);
    }
    return PHYSD_OK;
}

// Someone may remove the lock file even so, but not a lock on the folder.
static physd_status take_lease(listener *l, physd_error *error) {
    const leases all = leases_in(l->folder, l->address.name);
    if (lease_is_held(&all, LEASE_OF_DAEMON))
        return name_in_use(l, error);
    return lease_grant(&all, LEASE_OF_DAEMON, &l->lease, error);
}

physd_status listener_prepare(listener *l, const char *name, const char *group,
                              physd_error *error) {
    TRY(address_find(name, &l->address, error));
    TRY(access_policy_make(group, &l->access, error));
    if (group && !l->address.folder_is_chosen)
        return error_set(error, PHYSD_INVALID,
                         "--group needs PHYSD_DIR set to a folder that its members can reach; the "
                         "usual one is closed to them");
    return PHYSD_OK;
}

// Gives a file that the daemon has just made the owner's `mode`, and the group its own, if any.
static physd_status set_access(const listener *l, const char *name, mode_t mode, mode_t group_mode,
                               physd_error *error) {
    const gid_t group = l->access.group;
    if (group != ACCESS_NO_GROUP &&
        fchownat(l->folder, name, (uid_t)-1, group, AT_SYMLINK_NOFOLLOW) != 0)
        return error_set(error, PHYSD_DENIED,
                         "cannot open %s to group %u: %s; is this user a member of it?",
                         l->address.folder, group, strerror(errno));
    if (fchmodat(l->folder, name, group == ACCESS_NO_GROUP ? mode : mode | group_mode, 0) != 0)
        return failed_to(l, "set a file's mode", error);
    return PHYSD_OK;
}

physd_status listener_claim(listener *l, physd_error *error) {
    l->folder = l->lock = l->lease = l->socket = -1;
    const bool is_new = mkdir(l->address.folder, S_IRWXU) == 0;
    if (!is_new && errno != EEXIST)
        return error_set(error, PHYSD_IO, "cannot make the socket folder %s: %s", l->address.folder,
                         strerror(errno));
    int found;
    TRY(address_open_folder(&l->address, &found, error));
    l->folder = openat(found, ".", O_RDONLY | O_CLOEXEC); // as one that can be locked
    close(found);
    if (l->folder < 0)
        return failed_to(l, "read", error);
    if (is_new)
        TRY(set_access(l, ".", S_IRWXU, S_IRGRP | S_IXGRP, error));
    TRY(take_lock(l, error));
    return take_lease(l, error);
}

physd_status listener_listen(listener *l, physd_error *error) {
    const file_name name = name_with(l, ADDRESS_SOCKET_SUFFIX);
    struct stat stale;
    if (fstatat(l->folder, name.text, &stale, AT_SYMLINK_NOFOLLOW) == 0 && S_ISSOCK(stale.st_mode))
        unlinkat(l->folder, name.text, 0);

    const struct sockaddr_un path = address_socket(&l->address, l->folder);
    const int bound = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bound < 0 || bind(bound, (const struct sockaddr *)&path, sizeof path) != 0) {
        const physd_status status = failed_to(l, "make a socket", error);
        close_if_open(bound);
        return status;
    }
    l->socket = bound;
    TRY(set_access(l, name.text, S_ISVTX | S_IRUSR | S_IWUSR, S_IRGRP | S_IWGRP, error));
    if (listen(bound, SOMAXCONN) != 0)
        return failed_to(l, "listen on a socket", error);
    return PHYSD_OK;
}

static void remove_file(listener *l, int *descriptor, const char *suffix) {
    if (*descriptor < 0)
        return;
    unlinkat(l->folder, name_with(l, suffix).text, 0);
    close(*descriptor);
    *descriptor = -1;
}

void listener_close(listener *l) {
    remove_file(l, &l->socket, ADDRESS_SOCKET_SUFFIX);
    close_if_open(l->lease);
    remove_file(l, &l->lock, ADDRESS_LOCK_SUFFIX);
    close_if_open(l->folder);
    l->folder = l->lease = -1;
}
