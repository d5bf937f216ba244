// A character as it is saved, hashed and exported: with its body.
#pragma once

#include "server/dynamics/state/saved_body.h"
#include "server/features/character/character.h"

// NULL if the body is none.
static inline character *saved_character(const saved_body *k) {
    return k && k->body.flags & BODY_CHARACTER ? (character *)(saved_pairs(k) + k->pair_count)
                                               : NULL;
}

static inline void character_restore(simulation *sim, uint32_t slot, const character *saved) {
    slot_set_put(&characters_of(sim)->present, slot, saved);
    slot_set_put(&sim->yielding.braced, slot, saved && saved->braced);
    if (!saved)
        return;
    characters_of(sim)->all[slot] = *saved;
    characters_of(sim)->figures[slot] = figure_of(sim->bodies[slot].shape, saved->settings.up);
}

extern const state_record character_state[];

uint64_t character_hash(const character *c, uint64_t seed);

// Whether its shape is the capsule of its settings.
bool character_has_capsule(const saved_body *k);

// What would add it as it is, but for any other shape. It borrows the label.
physd_character_def character_definition(const saved_body *k);
