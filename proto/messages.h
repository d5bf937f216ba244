// What a client and the physics say to each other besides orders and the world's rows.
#pragma once

#include "proto/frame.h"
#include "proto/id.h"
#include "proto/ops.h"

// ---- Frames -------------------------------------------------------------------------------------

enum {
    STATE_TABLE_PEERS = 0,                                        // peer_row by peer index
    STATE_TABLE_WORLD = 1,                                        // the first of frame_table
    STATE_TABLE_LAW_BLOCKS = STATE_TABLE_WORLD + TABLE_LAW_BLOCK, // it is mapped as laws need it
    STATE_TABLE_COUNT = STATE_TABLE_WORLD + TABLE_COUNT,
    MAX_PEERS = ID_TAG_LAST, // a client tags its generations with its peer index plus one
};

// A client, as of a frame. An unused row is zeroed.
typedef struct peer_row {
    uint64_t client_id;
    uint64_t orders; // applied, refused, or put aside in a group
    uint32_t reserved_first, reserved_count;
} peer_row;

static inline bool peer_row_reserves(const peer_row *row, uint32_t slot) {
    return slot - row->reserved_first < row->reserved_count;
}

static inline uint32_t state_row_size(uint32_t table) {
    return table == STATE_TABLE_PEERS ? sizeof(peer_row)
                                      : frame_row_size(table - STATE_TABLE_WORLD);
}

// What a frame says of the daemon's journal. It is zeroed if there is none.
typedef struct journal_summary {
    uint32_t state; // physd_journal_state
    uint32_t reserved;
    uint64_t first_tick, last_tick, bytes;
    physd_error trouble;
} journal_summary;

// Heads each frame. It only grows at its end.
typedef struct frame_summary {
    uint64_t serial, tick, hash;
    uint64_t steps; // like the tick, but it never runs backwards
    uint64_t planned_ns, deadline_ns;
    uint64_t events, events_lost; // since the start: published, and not even recorded
    uint64_t overruns;
    uint64_t shortage_tick;
    physd_error shortage;
    physd_fault fault;
    journal_summary journal;
    uint32_t abandoned_generation; // the latest, in any slot, that a jump has taken away
    uint32_t generation_floor;     // the latest that a recovery may have lost; or 0
    uint32_t epoch;
    uint32_t bodies, awake, contacts, joints, clients;
    uint32_t rate_hz, substeps, threads;
    uint32_t max_bodies, max_contacts, max_joints, max_shapes;
    physd_vec3 gravity;
    char simd[16], io[16];
} frame_summary;

// ---- Orders -------------------------------------------------------------------------------------

// A record up to this size is quick to check and to build a shape from.
enum { SMALL_RECORD_BYTES = 4096 };

// Stands in the order ring for a larger add_shape, whose own record goes on the upload ring.
typedef struct upload_marker {
    uint32_t op; // 0, which no op has
    physd_shape_id shape;
} upload_marker;

enum { MAX_OPEN_SNAPSHOTS = 16 }; // snapshots and restores that one client may have under way

// Whether a client may give this op now. Both sides ask.
physd_status op_check_allowed(op_code op, bool observer, bool in_group, physd_error *error);

// The kinds of thing that live in slots.
typedef enum slot_kind {
    SLOT_BODY,
    SLOT_SHAPE,
    SLOT_JOINT,
    SLOT_VEHICLE,
    SLOT_KIND_COUNT,
} slot_kind;

typedef struct slot_kind_info {
    const char *name;
    const char *setting;   // that raises the number of slots
    frame_table table;     // has a row for each slot, which starts with the generation
    uint16_t present_bits; // in the 16 bits after that, one of these is set for an occupied slot
} slot_kind_info;

const slot_kind_info *slot_kind_describe(slot_kind kind);

// What an order is about: the first id that it needs.
typedef struct order_subject {
    slot_kind kind;  // SLOT_KIND_COUNT if it needs none
    uint32_t offset; // of the id, in the order
    any_id id;
} order_subject;

order_subject order_subject_of(const order *o);

// Whether the op fills its subject's slot, or empties it.
static inline bool op_adds(op_code op) {
    return op == OP_ADD_BODY || op == OP_ADD_CHARACTER || op == OP_ADD_SHAPE ||
           op == OP_ADD_JOINT || op == OP_ADD_VEHICLE;
}
static inline bool op_removes(op_code op) {
    return op == OP_REMOVE || op == OP_REMOVE_SHAPE || op == OP_REMOVE_JOINT ||
           op == OP_REMOVE_VEHICLE;
}

// Whether the op is a jump in time.
static inline bool op_jumps(op_code op) {
    return op == OP_REWIND || op == OP_RESTORE || op == OP_SEEK;
}

// ---- Answers ------------------------------------------------------------------------------------

typedef enum reply_kind {
    REPLY_ANSWER,  // items of the type that the question's role names
    REPLY_REFUSAL, // one physd_error
    REPLY_SETTLED, // one uint64_t: the serial of the first frame that shows a group's outcome
} reply_kind;

// Heads each record of the answer ring. A long answer comes in parts, first to last.
typedef struct reply {
    uint16_t kind;    // reply_kind
    uint16_t faulted; // the world was, when it answered
    uint32_t epoch;
    uint64_t order; // for a group, that of its begin_group
    uint64_t tick, steps;
    uint32_t first, count, total; // this part's items among the whole answer's
    uint32_t stride;
} reply;

enum { ANSWER_LIFE_STEPS = 600 };

_Static_assert(sizeof(peer_row) == 24 && sizeof(frame_summary) == 760 && sizeof(reply) == 48,
               "these are part of the protocol, and have no hidden padding");
