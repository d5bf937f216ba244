// The pairs that a tick looks at: those of the awake bodies, dense and ordered by their slots.
//
// All later order (of colours, of the solver, of events) comes from this one, so none depends on
// when a pair was found or where it is stored. Pairs of sleeping bodies are not in it.
#pragma once

#include "server/base/slot_set.h"
#include "server/base/sort.h"
#include "server/dynamics/pairs/pair.h"

#define NO_PAIR UINT32_MAX

// Repeats all of its pair but the contacts, so that the pair need not be read while nothing happens
// to it.
typedef struct active_pair {
    uint32_t a, b;
    uint32_t pair; // NO_PAIR once that is destroyed
    collide_cache cache;
    double expiry;
    uint8_t contact_count;
    bool sensor, touching, has_extra;
    bool parted; // the boxes no longer overlap
    bool marked; // while it is being restored: its pair must be written
} active_pair;

static inline active_pair active_pair_of(const pair *p, uint32_t id) {
    return (active_pair){p->a,      p->b,        id,
                         p->cache,  p->expiry,   p->contact_count,
                         p->sensor, p->touching, .has_extra = p->extra != 0};
}

// Threads go over the active list by blocks, and leave here what one thread must then put in order.
enum { ACTIVE_BLOCK = 256 };

typedef struct active_block {
    uint32_t struck;                   // entries whose pair is gone
    uint32_t first_out, first_arrival; // while the active list is written anew
    uint32_t listed;                   // ties, or entries with news
} active_block;

typedef struct active_pairs {
    active_pair *entries, *spare;
    active_pair *loose; // room for one body's pairs
    active_block *blocks;
    uint32_t count;
    bool has_struck, has_idle;        // the idle are those whose bodies all sleep
    slot_set touching;                // of its pairs
    keyed *arrivals, *arrivals_spare; // also free for sorting between updates
} active_pairs;

active_pairs active_pairs_create(memory *m, uint32_t capacity);

// There is always one more than the entries fill, for arrivals that go at the end.
static inline uint32_t active_block_count(const active_pairs *r) {
    return r->count / ACTIVE_BLOCK + 1;
}

static inline uint32_t active_block_end(const active_pairs *r, uint32_t block) {
    return min_u32((block + 1) * ACTIVE_BLOCK, r->count);
}

// Adds the pairs of the bodies that were stirred, and creates those of the candidates that do not
// exist. Drops the entries that no longer belong.
void active_pairs_update(simulation *sim);

// Only adds the pairs of the bodies that were stirred.
void active_pairs_list_stirred(simulation *sim);

bool active_pairs_has(const active_pairs *r, uint64_t key);

// Blanks the entry of a listed pair.
void active_pairs_strike(active_pairs *r, uint32_t a, uint32_t b);

// Tells a pair whether it has an entry.
void active_pairs_note_listed(simulation *sim, uint32_t id, bool listed);

// Makes the first `count` of the spare entries the active list.
void active_pairs_turn_over(active_pairs *r, uint32_t count);
