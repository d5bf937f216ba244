#include "server/runtime/disk.h"

#include "proto/error.h"
#include "proto/limit.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TRANSFER = 1 << 30 }; // Linux moves less than 2 GiB at once

static ssize_t plain_write(disk *self, int file, const void *bytes, size_t size, uint64_t offset) {
    (void)self;
    const ssize_t written = pwrite(file, bytes, size, (off_t)offset);
    return written < 0 ? -errno : written;
}

static int plain_sync(disk *self, int file) {
    (void)self;
    return fdatasync(file) == 0 ? 0 : -errno;
}

static void plain_close(disk *self) {
    (void)self;
}

disk *disk_open_plain(void) {
    static const disk plain = {plain_write, plain_sync, plain_close};
    return (disk *)&plain;
}

static physd_status failure(const char *verb, int cause, physd_error *error) {
    error_set(error, PHYSD_IO, "cannot %s the file: %s", verb,
              cause == EBADF ? "it is not open for that" : strerror(cause));
    errno = cause;
    return PHYSD_IO;
}

physd_status disk_write(disk *d, int file, const void *bytes, size_t size, uint64_t offset,
                        physd_error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = d->write(d, file, (const char *)bytes + done,
                                         min_u64(size - done, MAX_TRANSFER), offset + done);
        if (written > 0)
            done += (size_t)written;
        else if (written != -EINTR)
            return failure("write", written ? (int)-written : ENOSPC, error);
    }
    return PHYSD_OK;
}

physd_status disk_sync(disk *d, int file, physd_error *error) {
    const int result = d->sync(d, file);
    return result < 0 ? failure("write", -result, error) : PHYSD_OK;
}

bool file_lock(int file) {
    for (uint32_t tries = 1; flock(file, LOCK_EX | LOCK_NB) != 0; tries++, usleep(5000))
        if (errno != EWOULDBLOCK || tries == 20)
            return false;
    return true;
}

physd_status file_measure(int file, uint64_t *size, physd_error *error) {
    struct stat info;
    if (fstat(file, &info) != 0)
        return failure("use", errno, error);
    *size = (uint64_t)info.st_size;
    return S_ISREG(info.st_mode) ? PHYSD_OK
                                 : error_set(error, PHYSD_INVALID, "this is not a regular file");
}

physd_status file_check_size(uint64_t size, physd_error *error) {
    if (size <= (uint64_t)LIMIT_FILE_GIB << 30)
        return PHYSD_OK;
    return error_set(error, PHYSD_CAPACITY, "it takes %llu bytes, and the limit is %d GiB",
                     (unsigned long long)size, LIMIT_FILE_GIB);
}

physd_status file_read(int file, uint64_t limit, buffer *out, physd_error *error) {
    uint64_t size = 0;
    TRY(file_measure(file, &size, error));
    size = min_u64(size, limit);
    TRY(file_check_size(size, error));
    out->size = 0;
    if ((!out->bytes || out->capacity < size) && !buffer_grow(out, size))
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to read its %llu MiB",
                         (unsigned long long)size >> 20);
    while (out->size < size) {
        const ssize_t got = pread(file, out->bytes + out->size,
                                  min_u64(size - out->size, MAX_TRANSFER), (off_t)out->size);
        if (got == 0)
            break;
        if (got > 0)
            out->size += (size_t)got;
        else if (errno != EINTR)
            return failure("read", errno, error);
    }
    return PHYSD_OK;
}
