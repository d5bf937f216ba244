// Bodies and joints as plain values, apart from any simulation, and putting them back into one.
//
// A kept body holds all that the next tick could learn from its slot. What ties the slots together
// (trees, lists of edges, the active list, the indices of pairs) is left out. No outcome depends on
// how those are arranged, so they are simply made to fit.
#pragma once

#include "server/features/character/character.h"
#include "server/features/joint/joint.h"

// The sets of the simulation that a body is in.
typedef enum standing_flag {
    STANDING_AWAKE = 1 << 0,
    STANDING_LOADED = 1 << 1,
    STANDING_STIRRED = 1 << 2,
    STANDING_NUDGED = 1 << 3,
    STANDING_BOXED = 1 << 4,
} standing_flag;

// A pair is kept by its b. Its index, and what marks it within a tick, mean nothing there.
typedef active_pair kept_pair;

typedef struct kept_body {
    body body;
    body_brief brief;
    body_quirks quirks;
    uint32_t standing; // standing_flag bits
    uint32_t pair_count, contact_count;

    // Each of these is filled in only for a body that has one.
    calm_motion calm;
    load load;
    kinematic_target target;
    character character;
    body_label label;

    contact contacts[]; // and after them the pairs, by ascending a
} kept_body;

static inline size_t kept_body_size(size_t pair_count, size_t contact_count) {
    return offsetof(kept_body, contacts) + contact_count * sizeof(contact) +
           pair_count * sizeof(kept_pair);
}

static inline kept_pair *kept_pairs(const kept_body *k) {
    return (kept_pair *)(k->contacts + k->contact_count);
}

typedef struct kept_joint {
    joint joint;
    joint_controls controls;
} kept_joint;

// Whether it is in the ring of a sleeping island.
static inline bool kept_body_sleeps(const kept_body *k) {
    return !(k->standing & STANDING_AWAKE) && k->body.type != PHYSD_BODY_STATIC &&
           !(k->body.flags & BODY_PARKED);
}

enum { COPIES_IN_FLIGHT = 8 };

// Goes over bodies by ascending slot, to keep them or to put them back. It begins with only `sim`.
typedef struct keeper {
    simulation *sim;
    uint32_t next_entry;             // in the active list
    const active_pair *own, *end;    // the pairs of the body in hand; some may be struck
    uint32_t contact_count;          // of those
    uint32_t sifted, filled, listed; // entries of the active list that is being put back

    // Contacts lie all over memory, so each is copied only after some more have been sent for.
    struct contact_copy {
        contact *to;
        const contact *from;
    } copies[COPIES_IN_FLIGHT];
    uint32_t copy_count;
} keeper;

// ---- Keeping ------------------------------------------------------------------------------------

// These add to `changed` the bodies that the simulation may alter without saying so: those that
// wait for the next tick, and those that are awake or keep a pair of the active list.
void keep_note_pending(const simulation *sim, slot_set *changed);
void keep_note_pairs(const simulation *sim, slot_set *changed);

// Takes a body in hand, and returns the room that it needs.
size_t keeper_take(keeper *k, uint32_t slot);

// Those of the body in hand. Their contacts are all there only after keeper_finish.
void keep_pairs(keeper *k, kept_body *out);
void keeper_finish(keeper *k);

// All but its pairs. Takes no reference to the shape.
void keep_body(const simulation *sim, uint32_t slot, kept_body *out);

// Gives a body that has only its state and its shape the caches of one that was just added.
void kept_body_start_afresh(kept_body *k);

// ---- Putting back -------------------------------------------------------------------------------

// These raise no event and wake nothing. The first two are called for all the slots that differ
// before the third is for any, and NULL empties a slot.
void put_back_sift_pairs(keeper *k, uint32_t slot, const kept_body *kept);
void put_back_body(simulation *sim, uint32_t slot, const kept_body *k);
void put_back_pairs(keeper *k, uint32_t slot, const kept_body *kept);
void put_back_end(keeper *k);
void put_back_joint(simulation *sim, uint32_t slot, const kept_joint *k);
