// Writing files from a thread that may block: through io_uring in the daemon, and by plain system
// calls elsewhere.
#pragma once

#include "shm/buffer.h"

#include <errno.h>
#include <sys/types.h>

// One thread uses it at a time. The calls return minus the errno if they fail.
typedef struct disk disk;

struct disk {
    ssize_t (*write)(disk *self, int file, const void *bytes, size_t size, uint64_t offset);
    int (*sync)(disk *self, int file);
    void (*close)(disk *self);
};

// Cannot fail.
typedef disk *disk_opener(void);
disk *disk_open_plain(void);

// Writes all of it, or fails. These two set errno as well.
physd_status disk_write(disk *d, int file, const void *bytes, size_t size, uint64_t offset,
                        physd_error *error);
physd_status disk_sync(disk *d, int file, physd_error *error);

// Of the call that has just failed.
static inline bool disk_is_full(void) {
    return errno == ENOSPC || errno == EDQUOT;
}

// As flock without blocking. But the keeper of a daemon that was killed while starting it shares
// the daemon's locks for a moment, so this tries for a tenth of a second.
bool file_lock(int file);

// Refuses anything but a regular file, which alone cannot keep a thread waiting for ever.
physd_status file_measure(int file, uint64_t *size, physd_error *error);

// Refuses a size that file_read would.
physd_status file_check_size(uint64_t size, physd_error *error);

// Puts the start of a regular file, up to `limit` bytes, in place of what the buffer holds.
physd_status file_read(int file, uint64_t limit, buffer *out, physd_error *error);
