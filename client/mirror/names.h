// A connection's names for the things of one kind. Those of things that have gone are passed over,
// not swept: a jump in time may bring their owners back. A slot and a text each remember only their
// last few owners.
#pragma once

#include "client/space.h"

typedef struct name_entry name_entry;

typedef struct names {
    name_entry **buckets; // by the hash of the text
    name_entry **of_slot;
    uint32_t bucket_count, count;
} names;

names names_reserve(space *s, uint32_t slots);
void names_free(names *n);

// Moves those of the first `slots` slots, which both must have.
void names_move(names *to, names *from, uint32_t slots);
