// The scenes that a connection has loaded, or is loading.
//
// A load is made of ordinary orders, so journals, checkpoints and hosts know nothing of scenes. Its
// large shapes go first, each by itself. Once they are built, one group adds all the rest.
#pragma once

#include "client/physd.h"
#include "proto/base/hash_table.h"

// Begins zeroed.
typedef struct scene_loads {
    hash_table by_number;
    struct scene_copy *under_way; // a list
    uint32_t last_number;
} scene_loads;

// Returns whether the refusal is that of a load, whose poll will then give it.
bool loads_take_refusal(scene_loads *all, const physd_error *refusal);

// A wait_condition.
bool load_has_ended(physd_connection *c, uint64_t number);

// Before closing: removes the shapes of the loads whose groups have not been given.
void loads_abandon(physd_connection *c);

// After reconnecting. A load that was under way fails, unless its bodies have arrived.
void loads_inherit(physd_connection *next, physd_connection *old);

void loads_free(scene_loads *all);
