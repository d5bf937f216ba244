// The fields in which two saved worlds differ, found through their tables of state.
#pragma once

#include "server/world/saved_world.h"

typedef enum value_kind {
    VALUE_UNSIGNED, // of up to 8 bytes
    VALUE_BITS,     // a uint64_t that is a mask or a hash
    VALUE_FLOATS,
    VALUE_DOUBLES,
    VALUE_TEXT,
    VALUE_BYTES,
} value_kind;

#define SLOTLESS UINT32_MAX // for a thing of which a world has one

typedef struct difference {
    const char *thing; // "world", "body", "joint"...
    uint32_t slot;
    const char *label; // or NULL
    char field[96];
    value_kind kind;
    uint32_t size;         // of each value
    const void *values[2]; // NULL for a world that has no such field
} difference;

typedef void difference_visitor(void *context, const difference *d);

// Visits them by kind of thing, and then by slot. Generations and capacities do not count, and the
// solver's caches only if all the state is equal.
physd_status compare_worlds(const saved_world *a, const saved_world *b, difference_visitor *visit,
                            void *context, physd_error *error);
