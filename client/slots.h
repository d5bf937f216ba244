// Making ids: drawing a free slot, and giving a new occupant a generation of its own.
#pragma once

#include "client/physd.h"
#include "client/space.h"
#include "proto/link.h"

// The search for a free slot, which sweeps a range from its start again and again.
typedef struct slot_cursor {
    uint32_t first, end; // the range
    uint32_t next;
    uint32_t drawn, passed; // in this sweep: free slots, and occupied ones
    uint32_t unused;        // every slot of the range before this one has had an occupant
} slot_cursor;

typedef struct id_maker {
    uint32_t *issued; // by slot: the last generation that this connection made for it
    slot_cursor cursor;
} id_maker;

// Refuses a slot that the world does not have.
physd_status slots_check(physd_connection *c, slot_kind kind, uint32_t slot);

// Makes the id for an add that names a slot, or PHYSD_FREE_SLOT.
physd_status slots_make_id(physd_connection *c, slot_kind kind, any_id *id);

// Notes that the add was sent.
void slots_issue(id_maker *s, any_id id);

// Of all that the slot has had, as far as this connection can know; or 0.
uint32_t slots_latest_generation(const physd_connection *c, slot_kind kind, uint32_t slot);
