// What the laws share that move many small things about.
#pragma once

#include "server/laws/double3.h"
#include "server/laws/splitmix.h"

#define SWARM_FARTHEST 1e7 // m from the origin, as for bodies

// The bits of the layers whose bodies a law meets.
static inline uint64_t swarm_read_mask(physd_setting s) {
    return physd_given(s, "mask") ? (uint64_t)physd_read_u32(s, "mask", 0, 0, UINT32_MAX)
                                  : UINT64_MAX;
}

static inline void swarm_observe(physd_sink *sink, const char *channel, double value) {
    physd_observe(sink, channel, physd_fix_from_double(value));
}
