#include "shm/address.h"

#include "proto/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

// NULL for a variable that is empty too.
static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static physd_status check_name(const char *name, physd_error *error) {
    const size_t length = strlen(name);
    if (length == 0 || length >= ADDRESS_NAME_SIZE)
        return error_set(error, PHYSD_INVALID,
                         "a world's name must be 1 to %d characters long (got %zu)",
                         ADDRESS_NAME_SIZE - 1, length);
    const size_t good =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    if (good < length)
        return error_set(error, PHYSD_INVALID,
                         "a world's name may hold only letters, digits, '.', '_' and '-' "
                         "(character %zu is none of them)",
                         good + 1);
    if (name[0] == '.')
        return error_set(error, PHYSD_INVALID, "a world's name must not start with '.'");
    return PHYSD_OK;
}

static int print_folder(char *folder, size_t size) {
    const char *chosen = variable("PHYSD_DIR");
    if (chosen)
        return snprintf(folder, size, "%s", chosen);
    const char *runtime = variable("XDG_RUNTIME_DIR");
    if (runtime)
        return snprintf(folder, size, "%s/physd", runtime);
    const char *temporary = variable("TMPDIR");
    return snprintf(folder, size, "%s/physd-%u", temporary ? temporary : "/tmp", geteuid());
}

physd_status address_find(const char *name, address *out, physd_error *error) {
    if (!name)
        name = variable("PHYSD_NAME");
    if (!name)
        name = "default";
    TRY(check_name(name, error));
    snprintf(out->name, sizeof out->name, "%s", name);
    out->folder_is_chosen = variable("PHYSD_DIR") != NULL;
    if ((size_t)print_folder(out->folder, sizeof out->folder) >= sizeof out->folder)
        return error_set(error, PHYSD_INVALID,
                         "the path of the socket folder is too long; set PHYSD_DIR to another");
    return PHYSD_OK;
}

physd_status address_open_folder(const address *a, int *folder, physd_error *error) {
    *folder = open(a->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*folder < 0)
        return error_set(error, errno == ENOENT ? PHYSD_NO_DAEMON : PHYSD_IO,
                         "cannot open the socket folder %s: %s", a->folder, strerror(errno));
    struct stat info;
    if (a->folder_is_chosen || (fstat(*folder, &info) == 0 && info.st_uid == geteuid() &&
                                !(info.st_mode & (S_IRWXG | S_IRWXO))))
        return PHYSD_OK;
    close(*folder);
    *folder = -1;
    return error_set(error, PHYSD_DENIED,
                     "the socket folder %s must be yours and closed to others; fix it, or set "
                     "PHYSD_DIR",
                     a->folder);
}

struct sockaddr_un address_socket(const address *a, int folder) {
    struct sockaddr_un socket = {.sun_family = AF_UNIX};
    const size_t size = sizeof socket.sun_path;
    if ((size_t)snprintf(socket.sun_path, size, "%s/%s" ADDRESS_SOCKET_SUFFIX, a->folder,
                         a->name) >= size)
        snprintf(socket.sun_path, size, "/proc/self/fd/%d/%s" ADDRESS_SOCKET_SUFFIX, folder,
                 a->name);
    return socket;
}
