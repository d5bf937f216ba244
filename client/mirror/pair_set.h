// A set of pairs of bodies, in which the order within a pair does not count: a hash table with
// linear probing, at most half full.
#pragma once

#include "client/space.h"

typedef struct body_pair {
    physd_body_id a, b; // a's generation is 0 in an empty entry
    bool sensor;
    bool marked; // the user's own
} body_pair;

typedef struct pair_set {
    body_pair *entries;
    uint32_t capacity, count;
} pair_set;

pair_set pair_set_reserve(space *s, size_t first_bytes);
void pair_set_release(pair_set *s);

static inline bool pair_is_empty(const body_pair *entry) {
    return !entry->a.generation;
}

// The pair's entry, or else the empty one that it would get.
body_pair *pair_set_find(const pair_set *s, physd_body_id a, physd_body_id b);

// `entry` is the empty one that pair_set_find has just given. Returns false for want of memory.
bool pair_set_add(pair_set *s, body_pair *entry, body_pair pair);

// Later entries may move up into its place.
void pair_set_remove(pair_set *s, body_pair *entry);
