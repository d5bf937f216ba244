#include "server/journal/tail.h"

#include "shm/descriptor.h"
#include "shm/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

#include <xxhash.h>

size_t tail_file_size(uint64_t capacity) {
    return sizeof(tail_header) + capacity + sizeof(tail_entry) + TAIL_MAX_CONTENT;
}

static tail_entry *entry_at(const tail_header *header, uint64_t position) {
    return (void *)((char *)(header + 1) + (position & (header->capacity - 1)));
}

static size_t footprint_of(size_t content_size) {
    return sizeof(tail_entry) + padded(content_size);
}

static uint64_t checksum_of(const tail_header *header, const tail_entry *e, uint64_t position) {
    const size_t size = sizeof e->record + e->record.size;
    return XXH3_64bits_withSeed(&e->record, size, header->identity + position) << 1;
}

// ---- Reading ------------------------------------------------------------------------------------

const tail_entry *tail_next(const tail_header *header, uint64_t *position) {
    const tail_entry *e = entry_at(header, *position);
    *position += footprint_of(e->record.size);
    return e;
}

const tail_entry *tail_next_checked(const buffer *file, uint64_t *position) {
    const tail_header *header = (const void *)file->bytes;
    if (file->size < sizeof *header || header->capacity - 1 > file->size ||
        tail_file_size(header->capacity) > file->size || *position != padded(*position))
        return NULL;
    const tail_entry *e = entry_at(header, *position);
    if (e->record.size > TAIL_MAX_CONTENT || (e->seal ^ checksum_of(header, e, *position)) > 1)
        return NULL;
    return tail_next(header, position);
}

// ---- The file -----------------------------------------------------------------------------------

// Two bytes of it are locked. The daemon alone holds the first, which therefore goes as it dies. It
// shares the second with its keeper, so that goes once the ring is saved.
enum { LOCK_WRITER, LOCK_UNSAVED };

static bool lock(int file, off_t byte, short type) {
    return fcntl(file, F_OFD_SETLKW, &(struct flock){type, .l_start = byte, .l_len = 1}) == 0;
}

static bool is_write_locked(int file, off_t byte) {
    struct flock probe = {F_RDLCK, .l_start = byte, .l_len = 1};
    return fcntl(file, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

bool tail_await_writer(int file) {
    return lock(file, LOCK_WRITER, F_RDLCK);
}

void tail_await_saving(int folder, bool is_claimed) {
    const int file = openat(folder, TAIL_NAME, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    while (is_write_locked(file, LOCK_UNSAVED) &&
           (is_claimed || !is_write_locked(file, LOCK_WRITER)))
        usleep(1000);
    close_if_open(file);
}

bool tail_save(int memory, int file) {
    ssize_t sent = lseek(file, 0, SEEK_SET) == 0 ? 1 : -1;
    for (off_t done = 0; sent > 0;)
        sent = sendfile(file, memory, &done, INT_MAX);
    return sent == 0;
}

// The ring must be saved even on a disk that is full by then. So its blocks are allocated now, and
// a copy-on-write file system is asked to write them in place.
static bool reserve_blocks(int file, size_t size) {
    ioctl(file, FS_IOC_SETFLAGS, &(int){FS_NOCOW_FL});
    return (errno = posix_fallocate(file, 0, (off_t)size)) == 0 &&
           ftruncate(file, (off_t)size) == 0;
}

bool tail_open(tail *t, int folder, uint64_t capacity, uint64_t identity) {
    const int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
    const size_t size = tail_file_size(capacity);
    segment ring;
    t->file = openat(folder, TAIL_NAME, flags, 0666);
    t->writer_lock = t->file < 0 ? -1 : openat(folder, TAIL_NAME, flags, 0666);
    if (t->writer_lock < 0 || !lock(t->writer_lock, LOCK_WRITER, F_WRLCK) ||
        !lock(t->file, LOCK_UNSAVED, F_WRLCK) || !reserve_blocks(t->file, size) ||
        segment_create(TAIL_NAME, size, SEGMENT_READ, &ring, &t->memory, &(physd_error){0})) {
        close_if_open(t->writer_lock);
        close_if_open(t->file);
        return false;
    }
    t->header = memset(ring.bytes, 0, size); // so that the tick thread takes no page fault
    *t->header = (tail_header){identity, capacity, .newest.position = UINT64_MAX};
    return true;
}

bool tail_mark_unsaved(const tail *t) {
    const uint64_t start[] = {t->header->identity, 0, 0}; // no capacity, and nothing seen
    return pwrite(t->file, start, sizeof start, 0) == sizeof start && fdatasync(t->file) == 0;
}

void tail_close(tail *t) {
    if (!t->header)
        return;
    segment_release(&(segment){(char *)t->header, tail_file_size(t->header->capacity)});
    buffer_release(&t->overflow);
    close(t->memory);
    close(t->file);
    close(t->writer_lock);
}

// ---- Writing ------------------------------------------------------------------------------------

static bool fits(const tail *t, size_t footprint) {
    const uint64_t released = atomic_load_explicit(&t->released, memory_order_acquire);
    return t->stored + footprint - released <= t->header->capacity;
}

bool tail_append(tail *t, uint32_t kind, uint64_t key, const void *bytes, size_t size) {
    const size_t key_size = key ? sizeof key : 0, footprint = footprint_of(key_size + size);
    const bool in_ring = t->stored == t->end && fits(t, footprint);
    tail_entry *e = in_ring ? entry_at(t->header, t->end) : buffer_extend(&t->overflow, footprint);
    if (!e)
        return false;
    e->record = (record_header){kind, (uint32_t)(key_size + size)};
    if (key)
        memcpy(e + 1, &key, sizeof key);
    if (size)
        memcpy((char *)(e + 1) + key_size, bytes, size);
    e->seal = checksum_of(t->header, e, t->end);
    t->last = e;
    t->end += footprint;
    t->stored += in_ring ? footprint : 0;
    return true;
}

void tail_commit(tail *t) {
    t->last->seal |= 1;
    t->last = NULL;
    atomic_store_explicit(&t->readable, t->stored, memory_order_release);
}

void tail_retract(tail *t) {
    const size_t footprint = footprint_of(t->last->record.size);
    t->last->seal = ~t->last->seal;
    t->last = NULL;
    if (t->stored == t->end)
        t->stored -= footprint;
    else
        t->overflow.size -= footprint;
    t->end -= footprint;
}

void tail_flush(tail *t) {
    if (t->stored == t->end)
        return;
    do {
        const tail_entry *e = (const void *)(t->overflow.bytes + t->flushed);
        const size_t footprint = footprint_of(e->record.size);
        if (!fits(t, footprint))
            break;
        memcpy(entry_at(t->header, t->stored), e, footprint);
        t->flushed += footprint;
        t->stored += footprint;
    } while (t->stored < t->end);
    atomic_store_explicit(&t->readable, t->stored, memory_order_release);
    if (t->stored == t->end) {
        buffer_release(&t->overflow);
        t->flushed = 0;
    }
}
