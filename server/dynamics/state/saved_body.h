// A body as a plain value, apart from any simulation: saving it, and restoring it.
//
// It holds all that the next tick could learn from its slot. What ties the slots together (trees,
// lists of edges, the active list, the indices of pairs) is left out. No outcome depends on how
// those are arranged, so they are simply rebuilt.
#pragma once

#include "server/dynamics/simulation.h"
#include "server/state/table.h"

// The sets of the simulation that a body is in. The last three are caches.
enum { IN_AWAKE = 1, IN_LOADED = 2, IN_STIRRED = 4, IN_NUDGED = 8, IN_BOXED = 16 };

// A pair is saved with its b. Its index, and what marks it within a tick, mean nothing there.
typedef active_pair saved_pair;

typedef struct saved_contact {
    contact contact;
    contact_parts parts; // zeros between convex shapes
} saved_contact;

typedef struct saved_body {
    body body;
    body_brief brief;
    rare_settings rare;
    uint8_t sets, cached_sets;
    uint32_t pair_count, contact_count;

    // Each of these is filled in only for a body that has one.
    calm_motion calm;
    load load;
    kinematic_target target;
    body_label label;

    saved_contact contacts[]; // then the pairs, by ascending a; then a character, if it is one
} saved_body;

static inline size_t saved_body_size(size_t pair_count, size_t contact_count) {
    return offsetof(saved_body, contacts) + contact_count * sizeof(saved_contact) +
           pair_count * sizeof(saved_pair);
}

static inline saved_pair *saved_pairs(const saved_body *k) {
    return (saved_pair *)(k->contacts + k->contact_count);
}

// Whether it is in the ring of a sleeping island.
static inline bool saved_body_sleeps(const saved_body *k) {
    return !(k->sets & IN_AWAKE) && k->body.type != PHYSD_BODY_STATIC && body_is_in_play(&k->body);
}

// ---- Tables -------------------------------------------------------------------------------------

extern const state_record body_state[], label_state[], body_caches[]; // of a saved_body
extern const state_record pair_caches[];                              // of a saved_pair

// Whether its type, its flags and its shape fit together.
bool saved_body_is_sound(const saved_body *k);

uint64_t body_hash_settings(const simulation *sim, uint32_t slot, uint64_t seed);

// ---- Saving -------------------------------------------------------------------------------------

// These add to `changed` the bodies that the simulation may alter without saying so: those that
// wait for the next tick, and those that are awake or have a pair in the active list.
void mark_pending_bodies(const simulation *sim, slot_set *changed);
void mark_active_bodies(const simulation *sim, slot_set *changed);

// All but its pairs. Takes no reference to the shape.
void body_save(const simulation *sim, uint32_t slot, saved_body *out);

// Gives a body that has only its state and its shape the caches of one that was just added.
void saved_body_reset_caches(saved_body *k);

enum { COPIES_IN_FLIGHT = 8 };

// Goes over the pairs of bodies by ascending slot. It begins with only `sim`.
typedef struct pair_cursor {
    simulation *sim;
    uint32_t next_entry;              // in the active list
    const active_pair *own, *end;     // the pairs of the present body; some may be NO_PAIR
    uint32_t contact_count;           // of those
    uint32_t matched, filled, listed; // entries of the active list that is being restored

    // Contacts lie all over memory, so each is prefetched, and copied a few contacts later.
    struct contact_copy {
        contact *to;
        const contact *from;
    } copies[COPIES_IN_FLIGHT];
    uint32_t copy_count;
} pair_cursor;

// Moves on to a body, and returns the size of its saved_body.
size_t pair_cursor_seek(pair_cursor *k, uint32_t slot);

// Those of the present body. Their contacts are all there only after pair_cursor_flush.
void pairs_save(pair_cursor *k, saved_body *out);
void pair_cursor_flush(pair_cursor *k);

// ---- Restoring ----------------------------------------------------------------------------------

// These raise no event and wake nothing. The first two are called for all the slots that differ
// before the third is for any, and NULL empties a slot.
void pairs_match_saved(pair_cursor *k, uint32_t slot, const saved_body *saved);
void body_restore(simulation *sim, uint32_t slot, const saved_body *k);
void pairs_restore(pair_cursor *k, uint32_t slot, const saved_body *saved);
void pairs_end_restore(pair_cursor *k);
