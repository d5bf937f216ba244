// What the laws share that move many small things about.
#pragma once

#include "server/laws/triple.h"

#define SWARM_FARTHEST 1e7 // m from the origin, as for bodies

// The bits of the layers whose bodies a law meets.
static inline uint64_t swarm_read_mask(physd_setting s) {
    return physd_given(s, "mask") ? (uint64_t)physd_read_u32(s, "mask", 0, 0, UINT32_MAX)
                                  : UINT64_MAX;
}

// From 0 up to 1, by SplitMix64.
static inline double swarm_random(uint64_t *seed) {
    uint64_t z = *seed += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static inline void swarm_observe(physd_sink *sink, const char *channel, double value) {
    physd_observe(sink, channel, physd_fix_from_double(value));
}
