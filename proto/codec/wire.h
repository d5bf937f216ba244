// The wire form of an order.
//
// A record is the op's number and then its struct. A struct is a mask of the fields that are given,
// then those fields in the order of the table; the others keep their defaults. An array or a text
// is a count and its items; those of a dense struct have all fields, and share one mask. All is
// little-endian, in whole 32-bit words, with no padding of a compiler's choosing, so a record
// written today reads the same after fields have been appended.
//
// A mask is a word for the first 31 fields. If its top bit is set, a word for the others follows.
#pragma once

#include "proto/limit.h"
#include "proto/ops.h"

enum { WIRE_MASK_BITS = 31 };

// Writes a checked order. Returns the record's size; if that is above `capacity`, the buffer holds
// nothing of use.
size_t order_encode(const order *o, void *record, size_t capacity);

// Writes as much as fits of the record's bytes from `first` on, and returns the size of the whole.
// Passing over a dense array of plain values costs nothing.
size_t order_encode_part(const order *o, size_t first, void *part, size_t capacity);

// Holds the nested structs of one decoded order. WIRE_ARENA_BYTES is enough for any order, and
// WIRE_SHAPE_ARENA_BYTES for any shape.
typedef struct wire_arena {
    void *memory; // aligned to 8
    size_t capacity;
} wire_arena;

#define WIRE_ARENA_BYTES (LIMIT_RAYS * sizeof(physd_filtered_ray) + 4096)
#define WIRE_SHAPE_ARENA_BYTES \
    ((LIMIT_CHILDREN + 1) * (sizeof(physd_child) + sizeof(any_definition)))

// Enough for any record of this size.
// Structs grow most in a compound of spheres, where 16 bytes of record become a child and a shape.
static inline size_t wire_arena_bytes(size_t record_size) {
    const size_t for_each_byte = (sizeof(physd_child) + sizeof(any_definition)) / 16 + 1;
    const size_t bytes = record_size * for_each_byte + sizeof(any_definition);
    return bytes < WIRE_ARENA_BYTES ? bytes : WIRE_ARENA_BYTES;
}

// Reads a record from anyone. The order points into the record, which must be aligned to 4, and
// into the arena. It is well-formed, but needs order_check unless `is_valid` is set, as it is for a
// good order of plain values. An array of plain values costs the same whatever its length.
physd_status order_read(const void *record, size_t size, wire_arena arena, order *out,
                        bool *is_valid, physd_error *error);

static inline physd_status order_decode(const void *record, size_t size, wire_arena nested,
                                        order *out, physd_error *error) {
    return order_read(record, size, nested, out, &(bool){0}, error);
}
