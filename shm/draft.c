#include "shm/draft.h"

#include "proto/error.h"
#include "shm/clock.h"
#include "shm/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static physd_status failure(const char *action, physd_error *error) {
    return error_set(error, PHYSD_IO, "cannot %s: %s", action, strerror(errno));
}

static void choose_temporary_name(draft *d) {
    snprintf(d->temporary, sizeof d->temporary, ".physd-%x-%llx", (unsigned)gettid(),
             (unsigned long long)clock_now_ns());
}

typedef struct descriptor_path {
    char text[32];
} descriptor_path;

static descriptor_path path_of(int descriptor) {
    descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

static physd_status open_folder(draft *d, int base, const char *path, physd_error *error) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(d->name, sizeof d->name, "%s", name) >= (int)sizeof d->name ||
        snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path) >= (int)sizeof folder)
        return failure("make the file", error);
    d->folder = openat(base, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return d->folder < 0 ? failure("open its folder", error) : PHYSD_OK;
}

physd_status draft_open(draft *d, int base, const char *path, physd_error *error) {
    *d = (draft){.descriptor = -1, .folder = -1};
    char target[PATH_MAX]; // a link stays, and leads to the new file
    TRY(open_folder(d, base, base == AT_FDCWD && realpath(path, target) ? target : path, error));
    struct stat old;
    const bool replaces = fstatat(d->folder, d->name, &old, AT_SYMLINK_NOFOLLOW) == 0;
    if (!*d->name || (replaces && !S_ISREG(old.st_mode)))
        return error_set(error, PHYSD_INVALID, "this is not the name of a regular file");

    const mode_t mode = replaces ? old.st_mode & 0777 : 0666;
    if (access(path_of(d->folder).text, F_OK) == 0) // naming the file will need /proc
        d->descriptor = openat(d->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (d->descriptor >= 0)
        return PHYSD_OK;
    choose_temporary_name(d);
    d->descriptor = openat(d->folder, d->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (d->descriptor >= 0)
        return PHYSD_OK;
    *d->temporary = 0;
    return failure("make the file", error);
}

// A link cannot replace a file, so the way to the name leads through a temporary one.
physd_status draft_publish(draft *d, physd_error *error) {
    if (!*d->temporary) {
        choose_temporary_name(d);
        if (linkat(AT_FDCWD, path_of(d->descriptor).text, d->folder, d->temporary,
                   AT_SYMLINK_FOLLOW) != 0)
            return failure("name the file", error);
    }
    if (renameat(d->folder, d->temporary, d->folder, d->name) != 0)
        return failure("name the file", error);
    *d->temporary = 0;
    fsync(d->folder); // some file systems cannot, and the file is whole either way
    return PHYSD_OK;
}

void draft_close(draft *d) {
    if (*d->temporary)
        unlinkat(d->folder, d->temporary, 0);
    close_if_open(d->descriptor);
    close_if_open(d->folder);
}
