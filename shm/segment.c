#include "shm/segment.h"

#include "proto/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static physd_status map(int descriptor, segment_part part, int protection, physd_error *error) {
    const int flags = descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    void *bytes = mmap(NULL, part.size, protection, flags | MAP_NORESERVE, descriptor,
                       descriptor < 0 ? 0 : (off_t)part.offset);
    if (bytes == MAP_FAILED)
        return error_set(error, PHYSD_NO_MEMORY, "cannot map %zu KiB of address space: %s",
                         part.size >> 10, strerror(errno));
    // One touched byte must not cost a huge page. A kernel that has none refuses, which is as good.
    madvise(bytes, part.size, MADV_NOHUGEPAGE);
    madvise(bytes, part.size, MADV_DONTDUMP);
    *part.out = (segment){bytes, part.size};
    return PHYSD_OK;
}

static physd_status map_parts(int descriptor, const segment_part *parts, int protection,
                              physd_error *error) {
    for (const segment_part *part = parts; part->out; part++) {
        if (map(descriptor, *part, protection, error) == PHYSD_OK)
            continue;
        while (part > parts)
            segment_release((--part)->out);
        return PHYSD_NO_MEMORY;
    }
    return PHYSD_OK;
}

static physd_status failed_to(const char *action, physd_error *error) {
    return error_set(error, PHYSD_IO, "cannot %s shared memory: %s", action, strerror(errno));
}

// A read-only descriptor would protect nothing, as its holder can reopen it through /proc. The seal
// against future writes does, and it spares the mappings that were made before it.
static physd_status map_and_seal(int descriptor, size_t size, segment_access access,
                                 const segment_part *parts, physd_error *error) {
    if (ftruncate(descriptor, (off_t)size) != 0)
        return failed_to("size", error);
    TRY(map_parts(descriptor, parts, PROT_READ | PROT_WRITE, error));
    const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL |
                      (access == SEGMENT_READ ? F_SEAL_FUTURE_WRITE : 0);
    if (fcntl(descriptor, F_ADD_SEALS, seals) == 0)
        return PHYSD_OK;
    const physd_status status = failed_to("seal", error);
    for (; parts->out; parts++)
        segment_release(parts->out);
    return status;
}

physd_status segment_create_parts(const char *name, size_t size, segment_access access,
                                  const segment_part *parts, int *descriptor, physd_error *error) {
    *descriptor = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*descriptor < 0)
        return failed_to("create", error);
    const physd_status status = map_and_seal(*descriptor, size, access, parts, error);
    if (status != PHYSD_OK) {
        close(*descriptor);
        *descriptor = -1;
    }
    return status;
}

physd_status segment_map_parts(int descriptor, size_t size, segment_access access,
                               const segment_part *parts, physd_error *error) {
    struct stat file;
    const int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || fstat(descriptor, &file) != 0)
        return failed_to("inspect", error);
    if (!(seals & F_SEAL_SHRINK) || (size_t)file.st_size < size)
        return error_set(error, PHYSD_INVALID, "the shared memory is not sealed at %zu bytes",
                         size);
    const int protection = access == SEGMENT_READ ? PROT_READ : PROT_READ | PROT_WRITE;
    return map_parts(descriptor, parts, protection, error);
}

physd_status segment_reserve_parts(const segment_part *parts, physd_error *error) {
    return map_parts(-1, parts, PROT_READ | PROT_WRITE, error);
}

#define WHOLE(size, out) ((segment_part[]){{0, size, out}, {0}})

physd_status segment_create(const char *name, size_t size, segment_access access, segment *out,
                            int *descriptor, physd_error *error) {
    return segment_create_parts(name, size, access, WHOLE(size, out), descriptor, error);
}

physd_status segment_map(int descriptor, size_t size, segment_access access, segment *out,
                         physd_error *error) {
    return segment_map_parts(descriptor, size, access, WHOLE(size, out), error);
}

physd_status segment_reserve(size_t size, segment *out, physd_error *error) {
    return segment_reserve_parts(WHOLE(size ? size : 1, out), error);
}

bool segment_grow(segment *s, size_t size) {
    if (size <= s->size)
        return true;
    void *bytes = mremap(s->bytes, s->size, size, MREMAP_MAYMOVE);
    if (bytes == MAP_FAILED)
        return false;
    *s = (segment){bytes, size};
    return true;
}

void segment_expect_floods(segment s) {
    madvise(s.bytes, s.size, MADV_HUGEPAGE);
}

void segment_release(segment *s) {
    if (s->bytes)
        munmap(s->bytes, s->size);
    *s = (segment){0};
}
