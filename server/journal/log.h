// The format of a journal's logs, which docs/formats.md describes: a preamble, then checksummed
// blocks of records. Kinds are never reused, and a record only grows at its end.
#pragma once

#include "shm/buffer.h"

enum { LOG_VERSION = 2 };

typedef enum record_kind {
    RECORD_OPENING = 1,       // an `opening`; the first of every log
    RECORD_ORDER = 2,         // in its wire form; the world accepted it
    RECORD_SHAPE_CLAIMED = 3, // a physd_shape_id, whose shape is being built in the background
    RECORD_SHAPE_BUILT = 4,   // that id, then its add_shape; or the id alone, if it came to nothing
    RECORD_STEP = 5,          // empty; a tick ran
    RECORD_FRAME = 6,         // a `frame_note`
    RECORD_CLOSING = 7,       // empty; the last of a log that was not cut short
    RECORD_MARK = 8,          // a `tail_mark`

    // These start with the key of a note.
    RECORD_NOTE = 9,       // the rest is now the note
    RECORD_NOTE_MORE = 10, // the rest is added to it
    RECORD_FORGET = 11,
    RECORD_RECALL = 12, // the note takes effect here, as a record of the kind that its key names

    // These are found only in notes.
    RECORD_RESTORE = 13, // the snapshot that a client restores
    RECORD_GROUP = 14,   // records: its orders, of which an empty one stands for a question
    RECORD_WAITING = 15, // a `waiting_record`, after the orders of a group that waits for its tick
    RECORD_PEER = 16,    // a `peer_record`; its key has the peer index
    RECORD_OWNED = 17, // a generation, for generation_is_owned; its key has a peer index and a slot
    RECORD_MANUAL = 18,  // a uint32_t: whether a client last turned manual stepping on, or off
    RECORD_REFUSED = 19, // after a group's orders: the index of one that failed after its dry run

    RECORD_PRIVATE = 0x100, // from here on they lie only in the tail, and mean nothing in a file
} record_kind;

typedef struct record_header {
    uint32_t kind;
    uint32_t size; // of what follows; a multiple of 4
} record_header;

// How the world came to be as a chapter's snapshot shows it.
typedef enum chapter_origin {
    ORIGIN_STARTED = 1,   // from a scene, a snapshot or nothing
    ORIGIN_CONTINUED = 2, // by the chapter before; only then is the snapshot not needed
    ORIGIN_RESTORED = 3,  // by a client's restore, in version 1
    ORIGIN_RECOVERED = 4, // by a daemon that started on this journal
    ORIGIN_RESUMED = 5,   // by ticks that could not be recorded
} chapter_origin;

typedef struct opening {
    uint32_t origin;   // chapter_origin
    uint32_t revision; // of the engine
    uint64_t tick, hash;
    uint64_t scene;      // the fingerprint of what the journal started from; 0 for nothing
    uint64_t crash_tick; // if this daemon recovered from a crash: at which tick, plus 1. Else 0
    uint64_t unix_ms;
    uint32_t epoch;
    uint32_t rate_hz, substeps;
    uint32_t max_bodies, max_contacts, max_joints, max_shapes;
    uint32_t max_table_mib;
    uint64_t world; // its identity, by which a client knows it again after a recovery

    uint32_t generation_floor; // as world_set_generation_floor takes it
    uint32_t reserved;
} opening;

typedef enum frame_flag {
    FRAME_STEPPED = 1 << 0, // the first since a step: its hash is that tick's
} frame_flag;

// A frame that was published. No group of orders straddles one.
typedef struct frame_note {
    uint64_t tick, hash;
    uint32_t epoch;
    uint32_t flags; // frame_flag bits
} frame_note;

// The log holds all that the tail of this identity had before this position. No transaction
// straddles one.
typedef struct tail_mark {
    uint64_t identity, position;
} tail_mark;

// Of several in one group, the last counts.
typedef struct waiting_record {
    uint64_t tick;
    uint64_t arrival;    // orders the groups of one tick
    uint64_t number;     // of its begin_group
    uint32_t peer_index; // of its client, plus 1; or 0 once that has left
    uint32_t reserved;
} waiting_record;

// What a client has asked for, that lasts as long as its connection.
typedef struct peer_record {
    uint32_t reserved_first, reserved_count;
    uint32_t owns_new_bodies;
} peer_record;

// ---- Writing ------------------------------------------------------------------------------------

enum { LOG_PREAMBLE_SIZE = 16, LOG_BLOCK_HEADER_SIZE = 16 };

void log_put_preamble(void *out);

// Its content is `key`, unless that is 0, and then the bytes.
physd_status log_add_record(buffer *block, record_kind kind, uint64_t key, const void *bytes,
                            size_t size, physd_error *error);

// Fills in the header at the start of a block of `size` bytes in all, which is to lie at `offset`.
void log_seal_block(void *block, size_t size, uint64_t offset);

// ---- Reading ------------------------------------------------------------------------------------

typedef struct log_record {
    record_kind kind;
    size_t size;
    const char *bytes; // aligned to 4
} log_record;

// A place in a log. It begins zeroed.
typedef struct log_cursor {
    size_t offset, block_end;
} log_cursor;

// PHYSD_GONE means that the log ends here, or within the next block, as after a crash.
physd_status log_next(const buffer *log, log_cursor *at, log_record *out, physd_error *error);

// Takes the first of a row of records. False if there is no whole one.
bool record_take(log_record *row, log_record *out);

// Copies a record into its struct. What an earlier release did not write is zero.
void record_copy(const log_record *r, void *out, size_t size);

// A place among the records of a RECORD_GROUP.
typedef struct group_cursor {
    log_record rest, refusals;
    uint32_t index, next_refused;
} group_cursor;

group_cursor group_cursor_open(log_record group);

// Takes the next of its orders that was applied. False if there is none.
bool group_take_order(group_cursor *at, log_record *out);
