// Mixing state into a hash.
#pragma once

#include "server/state/table.h"

#include <string.h>
#include <xxhash.h>

// For a function that mixes: with constant sizes, little is left of the calls.
#define HASH_FUNCTION __attribute__((flatten)) uint64_t

#define MIX(seed, object) XXH3_64bits_withSeed(&(object), sizeof(object), seed)

// The members of a struct from `first` up to and with `last`, between which there is no padding.
#define MIX_MEMBERS(seed, object, first, last)                                          \
    XXH3_64bits_withSeed(&(object)->first,                                              \
                         offsetof(__typeof__(*(object)), last) + sizeof(object)->last - \
                             offsetof(__typeof__(*(object)), first),                    \
                         seed)

// The record's added fields, unless they are at their defaults. Unrolled over a constant table,
// that is a comparison or two for each.
static inline uint64_t mix_added(uint64_t hash, const state_record *r, const void *object) {
    static const char zeros[sizeof(point)];
#pragma GCC unroll 16
    for (uint32_t i = r->count_in_version_1; i < r->count; i++) {
        const state_field *f = &r->fields[i];
        const void *initial = f->initial ? f->initial : zeros;
        if (f->size > sizeof zeros ||
            memcmp((const char *)object + f->offset, initial, f->size) != 0)
            hash = state_mix(f, object, hash, i);
    }
    return hash;
}
