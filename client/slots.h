// Making ids: drawing a free slot, and giving a new occupant a generation of its own.
#pragma once

#include "client/physd.h"
#include "client/space.h"
#include "proto/limit.h"
#include "proto/messages.h"

// The search for a free slot, which sweeps a range from its start again and again.
typedef struct slot_cursor {
    uint32_t first, end; // the range
    uint32_t next;
    uint32_t drawn, passed;  // in this sweep: free slots, and occupied ones
    uint64_t spent_for_jump; // the connection's `jump_order` plus 1, if no slot is safe from that
} slot_cursor;

typedef struct id_maker {
    uint32_t *issued; // by slot: the last generation that this connection made for it
    slot_cursor cursor;
} id_maker;

typedef struct checkpoint_time {
    uint32_t id;
    uint64_t serial; // of the mirror's frame when it was ordered
} checkpoint_time;

// How far back the caller's jumps go, in serials of the mirror's frames. 0 is an unknown time.
typedef struct jump_reach {
    uint64_t serial; // a frame from before the targets of all the jumps that are on their way
    checkpoint_time checkpoints[LIMIT_CHECKPOINTS]; // by their ids, wrapped
} jump_reach;

// Before the connection notes a checkpoint or a jump.
void slots_note_time(physd_connection *c, const order *o);

// Refuses a slot that the world does not have.
physd_status slots_check(physd_connection *c, slot_kind kind, uint32_t slot);

// Makes the id for an add that names a slot, or PHYSD_FREE_SLOT.
physd_status slots_make_id(physd_connection *c, slot_kind kind, any_id *id);

// Notes that the add was sent.
void slots_issue(id_maker *s, any_id id);

// Of all that the slot has had, as far as this connection can know; or 0.
uint32_t slots_latest_generation(const physd_connection *c, slot_kind kind, uint32_t slot);
