// SplitMix64 (Steele, Lea and Flood, 2014), for hashes and for random numbers.
#pragma once

#include <stdint.h>

static inline uint64_t splitmix_finalize(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

// Uniform, from 0 up to 1.
static inline double splitmix_random(uint64_t *seed) {
    return (double)(splitmix_finalize(*seed += 0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
}
