// A connection's names for the things of one kind. Those of things that have gone are passed over,
// not swept: a jump in time may bring their owners back. A slot and a text each remember only their
// last few owners.
#pragma once

#include "proto/base/hash_table.h"

typedef struct name_entry name_entry;

typedef struct names {
    hash_table by_text; // the newest entry of each
    name_entry **of_slot;
    uint32_t count;
} names;

void names_free(names *n);

// Moves those of the first `slots` slots, which both must have, to an empty `to`. Frees the rest.
void names_move(names *to, names *from, uint32_t slots);
