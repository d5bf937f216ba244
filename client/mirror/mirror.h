// The client's own copy of one whole frame, with the indexes that make reads quick. Keeping it up
// costs in proportion to what changed.
#pragma once

#include "client/physd.h"
#include "client/space.h"
#include "proto/messages.h"
#include "shm/frames.h"

#include <string.h>

// Each touch has an edge in the list of either body: 2 * touch + 1 in a's, and the next in b's.
// 0 is none.
typedef struct touch_edge {
    uint32_t previous, next;
} touch_edge;

static inline uint32_t edge_touch(uint32_t edge) {
    return (edge - 1) / 2;
}

typedef struct mirror_body {
    uint32_t pose; // its place in `poses`, if it is present
    uint32_t first_edge;
    uint32_t interval; // in which it last changed. If that is the present one:
    bool jumped;       // it was added or teleported in it, or else
    bool listed;       // it is among `changed`
    bool character;
    physd_point start_position;
    physd_quat start_rotation;
} mirror_body;

// The table that has a row for each slot of a kind.
typedef struct mirror_slots {
    const char *rows;
    uint32_t stride, capacity;
    uint16_t present_bits; // as in slot_kind_info
    uint64_t *emptied;     // by slot: the serial of the last frame that brought its row, empty
} mirror_slots;

typedef struct mirror {
    frame_summary summary;
    char *tables[STATE_TABLE_COUNT];
    uint32_t capacities[STATE_TABLE_COUNT];
    segment law_blocks; // holds that table, as far as the physics has mapped it
    mirror_slots slots[SLOT_KIND_COUNT];
    uint32_t peers_used;
    uint32_t touches_used, vehicles_used; // no later row of them was ever in use

    mirror_body *bodies; // by slot
    // By slot, for characters: where the tick that began the body's `interval` left it. The moves
    // since then are drawn in the next interval, so that their timing does not show.
    physd_point *tick_positions;
    touch_edge *edges;
    physd_pose *poses; // dense, and as the caller wants them, so that reading all is one memcpy
    uint32_t pose_count;
    uint32_t *changed; // slots, since the caller last took them
    uint32_t changed_count;

    // An interval runs from one frame with new ticks to the next. It holds one tick, unless the
    // reader was lapped.
    uint32_t interval;
    uint64_t interval_ticks;
    bool ticked; // the frame in hand began the interval
    bool jumped; // and did so by a jump in time
} mirror;

mirror mirror_reserve(space *s, const frames_layout *layout);

// Before taking frames whose laws' tables may need this size. May move them.
bool mirror_reserve_law_blocks(mirror *m, size_t size);

// A frame_sink.
void mirror_take(void *context, const frame_run *run);

void mirror_note_change(mirror *m, uint32_t slot);

static inline uint32_t mirror_capacity(const mirror *m, frame_table table) {
    return m->capacities[STATE_TABLE_WORLD + table];
}

static inline const void *mirror_row(const mirror *m, frame_table table, uint32_t index) {
    return m->tables[STATE_TABLE_WORLD + table] + (size_t)index * frame_row_size(table);
}

static inline const peer_row *mirror_peer(const mirror *m, uint32_t peer_index) {
    return (const peer_row *)(const void *)m->tables[STATE_TABLE_PEERS] + peer_index;
}

// Who is in a slot, or was last.
typedef struct occupant {
    uint32_t generation;
    bool present;
} occupant;

static inline occupant occupant_in_row(const mirror_slots *slots, const void *row) {
    uint32_t generation;
    uint16_t bits;
    memcpy(&generation, row, sizeof generation);
    memcpy(&bits, (const char *)row + sizeof generation, sizeof bits);
    return (occupant){generation, bits & slots->present_bits};
}

static inline occupant mirror_occupant(const mirror *m, slot_kind kind, uint32_t slot) {
    const mirror_slots *slots = &m->slots[kind];
    return occupant_in_row(slots, slots->rows + (size_t)slot * slots->stride);
}
