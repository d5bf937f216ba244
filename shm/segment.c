#include "shm/segment.h"

#include "proto/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static physd_status map(int descriptor, size_t size, int protection, int flags, segment *out,
                        physd_error *error) {
    void *bytes = mmap(NULL, size, protection, flags | MAP_NORESERVE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return error_set(error, PHYSD_NO_MEMORY, "cannot map %zu KiB of address space: %s",
                         size >> 10, strerror(errno));
    // One touched byte must not cost a huge page. A kernel that has none refuses, which is as good.
    madvise(bytes, size, MADV_NOHUGEPAGE);
    *out = (segment){bytes, size};
    return PHYSD_OK;
}

static physd_status failed_to(const char *action, physd_error *error) {
    return error_set(error, PHYSD_IO, "cannot %s shared memory: %s", action, strerror(errno));
}

// A read-only descriptor would protect nothing, as its holder can reopen it through /proc. The seal
// against future writes does, and it spares the mapping that was made before it.
static physd_status map_and_seal(int descriptor, size_t size, segment_access access, segment *out,
                                 physd_error *error) {
    if (ftruncate(descriptor, (off_t)size) != 0)
        return failed_to("size", error);
    TRY(map(descriptor, size, PROT_READ | PROT_WRITE, MAP_SHARED, out, error));
    const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL |
                      (access == SEGMENT_READ ? F_SEAL_FUTURE_WRITE : 0);
    if (fcntl(descriptor, F_ADD_SEALS, seals) == 0)
        return PHYSD_OK;
    const physd_status status = failed_to("seal", error);
    segment_release(out);
    return status;
}

physd_status segment_create(const char *name, size_t size, segment_access access, segment *out,
                            int *descriptor, physd_error *error) {
    *descriptor = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*descriptor < 0)
        return failed_to("create", error);
    const physd_status status = map_and_seal(*descriptor, size, access, out, error);
    if (status != PHYSD_OK) {
        close(*descriptor);
        *descriptor = -1;
    }
    return status;
}

physd_status segment_map(int descriptor, size_t size, segment_access access, segment *out,
                         physd_error *error) {
    struct stat file;
    const int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || fstat(descriptor, &file) != 0)
        return failed_to("inspect", error);
    if (!(seals & F_SEAL_SHRINK) || (size_t)file.st_size < size)
        return error_set(error, PHYSD_INVALID, "the shared memory is not sealed at %zu bytes",
                         size);
    const int protection = access == SEGMENT_READ ? PROT_READ : PROT_READ | PROT_WRITE;
    return map(descriptor, size, protection, MAP_SHARED, out, error);
}

physd_status segment_reserve(size_t size, segment *out, physd_error *error) {
    return map(-1, size ? size : 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, out,
               error);
}

void segment_expect_floods(segment s) {
    enum { HUGE_PAGE = 2 << 20 };
    if (s.bytes && s.size > HUGE_PAGE)
        madvise(s.bytes + HUGE_PAGE, s.size - HUGE_PAGE, MADV_HUGEPAGE);
}

void segment_release(segment *s) {
    if (s->bytes)
        munmap(s->bytes, s->size);
    *s = (segment){0};
}
