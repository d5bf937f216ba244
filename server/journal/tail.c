#include "server/journal/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/mman.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

size_t tail_file_size(uint64_t capacity) {
    return sizeof(tail_header) + capacity + sizeof(tail_entry) + TAIL_MAX_CONTENT;
}

static tail_entry *entry_at(const tail_header *file, uint64_t position) {
    return (void *)((char *)(file + 1) + (position & (file->capacity - 1)));
}

static size_t footprint_of(size_t content_size) {
    return sizeof(tail_entry) + padded(content_size);
}

static uint64_t checksum_of(const tail_header *file, const tail_entry *e, uint64_t position) {
    const size_t size = sizeof e->record + e->record.size;
    return XXH3_64bits_withSeed(&e->record, size, file->identity + position) << 1;
}

// ---- Reading ------------------------------------------------------------------------------------

const tail_entry *tail_next(const tail_header *file, uint64_t *position) {
    const tail_entry *e = entry_at(file, *position);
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

// A store to a page for which the disk has no block would raise SIGBUS. So the blocks are allocated
// now, and a copy-on-write file system is asked to write them in place.
bool tail_open(tail *t, int folder, uint64_t capacity, uint64_t identity) {
    const int file = openat(folder, TAIL_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    const size_t size = tail_file_size(capacity);
    ioctl(file, FS_IOC_SETFLAGS, &(int){FS_NOCOW_FL});
    void *bytes = MAP_FAILED;
    if ((errno = posix_fallocate(file, 0, (off_t)size)) == 0 && ftruncate(file, (off_t)size) == 0)
        bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return false;
    t->file = bytes;
    t->file->seen = 0;
    t->file->newest.position = UINT64_MAX;
    atomic_signal_fence(memory_order_release);
    t->file->identity = identity;
    t->file->capacity = capacity;
    return true;
}

void tail_close(tail *t) {
    if (t->file)
        munmap(t->file, tail_file_size(t->file->capacity));
    buffer_release(&t->overflow);
}

void tail_prefault(const tail *t, uint64_t position, size_t size) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), all = tail_file_size(t->file->capacity);
    const size_t start = (size_t)((char *)entry_at(t->file, position) - (char *)t->file) & -page;
    const size_t ahead = min_u64(size, all - start);
    madvise((char *)t->file + start, ahead, MADV_POPULATE_WRITE);
    madvise(t->file, min_u64(sizeof *t->file + size - ahead, all), MADV_POPULATE_WRITE);
}

// ---- Writing ------------------------------------------------------------------------------------

static bool fits(const tail *t, size_t footprint) {
    const uint64_t released = atomic_load_explicit(&t->released, memory_order_acquire);
    return t->stored + footprint - released <= t->file->capacity;
}

bool tail_append(tail *t, uint32_t kind, uint64_t key, const void *bytes, size_t size) {
    const size_t key_size = key ? sizeof key : 0, footprint = footprint_of(key_size + size);
    const bool in_ring = t->stored == t->end && fits(t, footprint);
    tail_entry *e = in_ring ? entry_at(t->file, t->end) : buffer_extend(&t->overflow, footprint);
    if (!e)
        return false;
    e->record = (record_header){kind, (uint32_t)(key_size + size)};
    if (key)
        memcpy(e + 1, &key, sizeof key);
    if (size)
        memcpy((char *)(e + 1) + key_size, bytes, size);
    e->seal = checksum_of(t->file, e, t->end);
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
        memcpy(entry_at(t->file, t->stored), e, footprint);
        t->flushed += footprint;
        t->stored += footprint;
    } while (t->stored < t->end);
    atomic_store_explicit(&t->readable, t->stored, memory_order_release);
    if (t->stored == t->end) {
        buffer_release(&t->overflow);
        t->flushed = 0;
    }
}
