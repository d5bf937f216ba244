// The traffic's hash is a sum, so that a change to one thing changes one term. What follows from
// the terms, such as paths and queues, shows in the agents' motion a step later.
#pragma once

#include "server/laws/splitmix.h"
#include "server/laws/traffic/traffic.h"

// `size` is a multiple of 4.
static inline uint64_t digest(uint64_t seed, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof seed) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, (const char *)bytes + at, sizeof word);
        else
            memcpy(&word, (const char *)bytes + at, sizeof(uint32_t));
        seed = (seed ^ word) * 0x9e3779b97f4a7c15;
        seed ^= seed >> 32;
    }
    return splitmix_finalize(seed + size);
}

static inline uint64_t seed_of(traffic_subject subject, uint32_t number) {
    return splitmix_finalize((uint64_t)(subject + 1) << 32 | number);
}

static inline void replace_term(uint64_t *sum, uint64_t *term, uint64_t value) {
    *sum += value - *term;
    *term = value;
}
