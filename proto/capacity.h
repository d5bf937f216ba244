// The capacities that follow from a world's body slots, where nothing sets them. A small world then
// reserves little. `bodies` may be any number.
#pragma once

#include "proto/limit.h"

#include <stdint.h>

enum { DEFAULT_BODIES = 1 << 16, DEFAULT_SHAPES = 1 << 12 };

static inline uint32_t capacity_within(uint64_t wanted, uint32_t least, uint32_t most) {
    return wanted < least ? least : wanted > most ? most : (uint32_t)wanted;
}

// Eight for each body. A few bodies can all be near each other, though: that makes under n²/2
// pairs, and only a quarter of the capacity can hold meshes or compounds.
static inline uint32_t default_contacts(uint32_t bodies) {
    const uint64_t n = capacity_within(bodies, 1, LIMIT_SLOTS);
    return capacity_within(8 * n, capacity_within(2 * n * n, 1 << 10, 1 << 14), 8 * LIMIT_SLOTS);
}

static inline uint32_t default_joints(uint32_t bodies) {
    return capacity_within(16 * (uint64_t)bodies, 1 << 10, 1 << 16);
}

enum { BODIES_PER_VEHICLE = 64, LEAST_VEHICLES = 16 };

static inline uint32_t vehicle_capacity(uint32_t bodies) {
    return capacity_within(bodies / BODIES_PER_VEHICLE, LEAST_VEHICLES, LIMIT_SLOTS);
}

// That a reader may fall behind by: enough for a whole world to land at once.
static inline uint32_t event_capacity(uint32_t bodies) {
    return capacity_within(2 * (uint64_t)bodies, 1 << 16, 2 * LIMIT_SLOTS);
}

// Such a world starts with a shorter change log, and has shorter rings.
enum { SMALL_WORLD_BODIES = 256 };

// Of the change log at first. 4 MiB hold two frames of some 7,000 awake bodies in a pile.
static inline uint32_t first_log_span(uint32_t bodies) {
    return bodies > SMALL_WORLD_BODIES ? 4 << 20 : 1 << 20;
}
