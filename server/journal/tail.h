// A journal's tail: the newest records, in a ring in a memfd, which no disk can hold up. The tick
// thread stores them there before any client can see their effect, and the journal's thread moves
// them to the log. If the daemon dies, a process that shares the ring (daemon/keeper.h) writes it
// to a file, where a recovery finds what the log still lacks.
//
// Records come in transactions, which count wholly or not at all.
#pragma once

#include "proto/messages.h"
#include "server/journal/log.h"

#include <stdatomic.h>

#define TAIL_NAME "journal.tail"

enum { TAIL_MAX_CONTENT = 20 << 10 }; // of one record

// The ring follows it, and then room for an entry that runs past the ring's end.
typedef struct tail_header {
    uint64_t identity; // of the daemon's run
    uint64_t capacity; // of the ring, a power of two; 0 in the file until the ring is saved
    uint64_t seen;     // the position up to which clients may have seen the effects
    uint64_t tick;     // at that position

    // By peer, the number of the last order that was taken. The newest is noted before its commit
    // too, and counts if the transaction that ends at that position does.
    struct {
        uint64_t position, peer_index, number;
    } newest;
    uint64_t orders[MAX_PEERS];
} tail_header;

typedef struct tail_entry {
    // A checksum of the record, seeded with the identity and the position, so that no entry of an
    // earlier lap or run passes. The lowest bit is set in the last entry of a transaction.
    uint64_t seal;
    record_header record; // its content follows, padded to 8 bytes
} tail_entry;

static inline bool tail_entry_commits(const tail_entry *e) {
    return e->seal & 1;
}

size_t tail_file_size(uint64_t capacity);

// The entry at a position, which moves on to the next.
const tail_entry *tail_next(const tail_header *header, uint64_t *position);

// The same for a file that was read, and may hold anything: NULL if there is no such entry.
const tail_entry *tail_next_checked(const buffer *file, uint64_t *position);

// Waits until a dead daemon's ring is in its file. Unless the caller has claimed the folder, the
// daemon may be alive, and then this returns at once.
void tail_await_saving(int folder, bool is_claimed);

// ---- Writing ------------------------------------------------------------------------------------

// It begins zeroed. Positions count bytes from the run's start, and never wrap.
typedef struct tail {
    tail_header *header;
    int memory, file; // the memfd, and the file that it is saved to
    int writer_lock;  // the file again, open only in this process
    uint64_t end;     // of the last entry
    tail_entry *last; // of the open transaction; or NULL

    // Entries from `stored` on found the ring full. They wait here, where a crash loses them.
    uint64_t stored;
    buffer overflow;
    size_t flushed; // bytes of it

    _Atomic uint64_t readable; // for the reader: where the entries end that it may take
    _Atomic uint64_t released; // by the reader: those before this are in the log
} tail;

// Reserves the file's blocks, and leaves what an earlier run has in it. Sets errno if it fails.
bool tail_open(tail *t, int folder, uint64_t capacity, uint64_t identity);
void tail_close(tail *t);

// Marks the file as that of this run, whose ring it lacks. Sets errno if it fails.
bool tail_mark_unsaved(const tail *t);

// For another process, which was given a tail's `file`: returns once that tail is closed, or its
// process has died.
bool tail_await_writer(int file);

// Safe in a signal handler.
bool tail_save(int memory, int file);

// The bytes that are not in the log yet.
static inline uint64_t tail_backlog(const tail *t) {
    return t->end - atomic_load_explicit(&t->released, memory_order_acquire);
}

// Adds a record to the open transaction, or opens one. Its content is `key`, unless that is 0, and
// then `bytes`. Fails only if the overflow cannot grow.
bool tail_append(tail *t, uint32_t kind, uint64_t key, const void *bytes, size_t size);
void tail_commit(tail *t);

// Takes back an open transaction of one record.
void tail_retract(tail *t);

// Between transactions, moves what fits from the overflow to the ring.
void tail_flush(tail *t);
