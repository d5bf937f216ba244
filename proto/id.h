// How generations are made and compared.
//
// A client needs a new body's id before the world has heard of the body, so the client makes the
// generation: the count of the slot's occupants as far as it knows, and a tag that no other
// connected client has. Two clients that race for a slot thus never hold the same id.
#pragma once

#include "proto/physd_types.h"

enum {
    ID_TAG_BITS = 10,
    ID_TAG_WORLD = 0,                     // for an add that left the generation to the world
    ID_TAG_LAST = (1 << ID_TAG_BITS) - 2, // so that no generation is PHYSD_ANY_GENERATION
};

// The layout that all kinds of id share.
typedef struct any_id {
    uint32_t slot, generation;
} any_id;

#define ANY_ID(id) ((any_id){(id).slot, (id).generation})

static inline uint32_t generation_after(uint32_t previous, uint32_t tag) {
    const uint32_t count = ((previous >> ID_TAG_BITS) + 1) << ID_TAG_BITS;
    return (count ? count : 1U << ID_TAG_BITS) | tag;
}

// Counts wrap, so the later is the one that is less than half their range ahead. 0 is none.
static inline uint32_t generation_latest(uint32_t a, uint32_t b) {
    return a && (!b || (int32_t)(a - b) > 0) ? a : b;
}

// Whether a slot's occupant belongs to the client of that tag, which has owned the slot's `since`,
// and all that it has added there later. 0 is none.
static inline bool generation_is_owned(uint32_t occupant, uint32_t since, uint32_t tag) {
    const bool is_its_own = (occupant & ((1U << ID_TAG_BITS) - 1)) == tag;
    return since &&
           (occupant == since || (is_its_own && generation_latest(occupant, since) == occupant));
}

static inline bool generation_matches(uint32_t asked, uint32_t present) {
    return asked == present || asked == PHYSD_ANY_GENERATION;
}
