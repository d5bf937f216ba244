// Arithmetic on sizes, counts and times.
#pragma once

#include "proto/base/min_max.h"

#include <stddef.h>

// Rounds up to whole 64-bit words.
static inline size_t padded(size_t size) {
    return (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
}
