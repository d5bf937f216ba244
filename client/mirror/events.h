// Reading events, so that the begins and ends of each pair alternate and add up to what touches.
//
// The events that the physics raises do so only while there is no gap in them. Connecting, a loss,
// a jump in time and reconnecting each leave one. So the reader keeps the set of pairs that it has
// reported as begun. It puts the missing begin or end before an event that contradicts the set, and
// once it has caught up after a gap, it reports how the set differs from the mirror's touches.
#pragma once

#include "client/physd.h"
#include "proto/base/hash_table.h"
#include "proto/messages.h"

// How far the comparison with one frame has got.
typedef struct touch_diff {
    uint64_t serial; // of that frame, or 0
    uint32_t ended;  // pairs of the set that are not in it; the others are marked
    uint32_t next_entry, next_row;
} touch_diff;

typedef struct event_reader {
    uint64_t next;
    uint64_t missed;      // by this reader
    uint64_t lost_before; // by the world, before the reader came
    bool owes_jump;
    physd_event jump; // for having reconnected

    hash_table begun; // by the two ids, with pair_flag bits
    hash_table users; // of those pairs' bodies, unless 0: by its own id and then the other's
    bool has_gap;
    uint64_t lost; // with `epoch`, as the frame had them at the last read
    uint32_t epoch;
    touch_diff diff;
} event_reader;

// From the frame on.
void events_start(event_reader *r, const frame_summary *frame);

// After reconnecting. The old connection's unread events count as dropped.
void events_inherit(physd_connection *next, physd_connection *old);

uint64_t events_dropped(const physd_connection *c);
