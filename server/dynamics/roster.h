// The pairs that a tick looks at: those of the awake bodies, dense and ordered by their slots.
//
// All later order (of colours, of the solver, of events) comes from this one, so none depends on
// when a pair was found or where it is stored. Pairs of sleeping bodies are not in it.
#pragma once

#include "server/base/slot_set.h"
#include "server/base/sort.h"
#include "server/dynamics/pair.h"

#define NO_PAIR UINT32_MAX

// Repeats all of its pair but the contacts, so that the pair need not be read while nothing happens
// to it.
typedef struct roster_entry {
    uint32_t a, b;
    uint32_t pair; // NO_PAIR once that is destroyed
    collide_cache cache;
    double expiry;
    uint8_t contact_count;
    bool sensor, touching, has_extra;
    bool parted; // the boxes no longer overlap
    bool marked; // while it is being put back: its pair must be written
} roster_entry;

static inline roster_entry roster_entry_of(const pair *p, uint32_t id) {
    return (roster_entry){p->a,      p->b,        id,
                          p->cache,  p->expiry,   p->contact_count,
                          p->sensor, p->touching, .has_extra = p->extra != 0};
}

// Threads go over the roster by blocks, and leave here what one thread must then put in order.
enum { ROSTER_BLOCK = 256 };

typedef struct roster_block {
    uint32_t struck;                   // entries whose pair is gone
    uint32_t first_out, first_arrival; // while the roster is written anew
    uint32_t listed;                   // ties, or entries with news
} roster_block;

typedef struct roster {
    roster_entry *entries, *spare;
    roster_entry *loose; // room for one body's pairs
    roster_block *blocks;
    uint32_t count;
    bool has_struck, has_idle;        // the idle are those whose bodies all sleep
    slot_set touching;                // of its pairs
    keyed *arrivals, *arrivals_spare; // also free for sorting between updates
} roster;

roster roster_create(memory *m, uint32_t capacity);

// There is always one more than the entries fill, for arrivals that go at the end.
static inline uint32_t roster_block_count(const roster *r) {
    return r->count / ROSTER_BLOCK + 1;
}

static inline uint32_t roster_block_end(const roster *r, uint32_t block) {
    return min_u32((block + 1) * ROSTER_BLOCK, r->count);
}

// Adds the pairs of the bodies that were stirred, and creates those of the candidates that do not
// exist. Drops the entries that no longer belong.
void roster_update(simulation *sim);

// Only adds the pairs of the bodies that were stirred.
void roster_list_stirred(simulation *sim);

bool roster_has(const roster *r, uint64_t key);

// Blanks the entry of a listed pair.
void roster_strike(roster *r, uint32_t a, uint32_t b);

// Tells a pair whether it has an entry.
void roster_note_listed(simulation *sim, uint32_t id, bool listed);

// Makes the first `count` of the spare entries the roster.
void roster_turn_over(roster *r, uint32_t count);
