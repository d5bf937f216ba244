// Keeps each body's padded box in a tree.
#pragma once

#include "server/base/slot_set.h"
#include "server/dynamics/body.h"

void broad_phase_insert(simulation *sim, uint32_t slot);
void broad_phase_remove(simulation *sim, uint32_t slot);

// After an order has changed a body's pose or shape. Questions see it at once.
void broad_phase_jump(simulation *sim, uint32_t slot);

// Before the slot's body, if it has one, is exchanged for `next`, which may be NULL. The trees can
// be searched again after the end.
void broad_phase_replace(simulation *sim, uint32_t slot, const body *next, bool query_only);
void broad_phase_end_replacing(simulation *sim);

// Has a body look for pairs as if it had none.
void broad_phase_forget_pairs(simulation *sim, uint32_t slot);

// The same for a body that had to go without some pairs. If it sleeps, it waits until it is woken.
void broad_phase_search_again(simulation *sim, uint32_t slot);

// Works out how far a body may get in the coming tick. True if that gave it a new box, for which
// broad_phase_move must follow. It touches only that body, so threads can share the work.
bool broad_phase_predict(simulation *sim, uint32_t slot);
void broad_phase_move(simulation *sim, uint32_t slot);

// Brings the boxes and the trees up to date with the orders since the last tick.
void broad_phase_update(simulation *sim);

// Adds the bodies that can move and are near a region of `b`, which is given in its frame.
void broad_phase_list_near(const simulation *sim, const body *b, aabb region, slot_set *out);
