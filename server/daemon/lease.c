#include "server/daemon/lease.h"

#include "proto/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include <xxhash.h>

leases leases_in(int folder, const char *name) {
    return (leases){folder, XXH3_64bits(name, strlen(name)) >> (ID_TAG_BITS + 1) << ID_TAG_BITS};
}

static struct flock lock_of(const leases *all, uint32_t peer_index, short type) {
    return (struct flock){.l_type = type, .l_start = (off_t)(all->first + peer_index), .l_len = 1};
}

physd_status lease_grant(const leases *all, uint32_t peer_index, int *descriptor,
                         physd_error *error) {
    struct flock lock = lock_of(all, peer_index, F_RDLCK);
    *descriptor = openat(all->folder, ".", O_RDONLY | O_CLOEXEC);
    if (*descriptor >= 0 && fcntl(*descriptor, F_OFD_SETLK, &lock) == 0)
        return PHYSD_OK;
    return error_set(error, PHYSD_IO, "cannot take a lock on a folder: %s", strerror(errno));
}

bool lease_is_held(const leases *all, uint32_t peer_index) {
    struct flock lock = lock_of(all, peer_index, F_WRLCK);
    return fcntl(all->folder, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
