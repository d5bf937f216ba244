// Random orders, made from the schemas, so that every op is covered as soon as it is in the table.
#pragma once

#include "proto/formats/arena.h"
#include "proto/ops.h"

typedef struct sampler {
    uint64_t state; // the seed, at first
    uint32_t slots; // that ids are drawn from; 0 for a thousand
    arena memory;
} sampler;

// Below `bound`.
uint32_t sample_below(sampler *s, uint32_t bound);
uint64_t sample_bits(sampler *s);

// An order that passes order_check. Its ids have PHYSD_ANY_GENERATION.
order sample_order(sampler *s, op_code op);

// Compares every field that counts, and all that it leads to.
bool orders_equal(const order *a, const order *b);

// Those fields of a struct that its variant has and that are among `wanted`.
field_mask fields_that_count(const schema *s, const void *object, field_mask wanted);
