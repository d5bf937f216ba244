// Mappings: sealed memfds to share, and private address space. All are zeroed and sparse: a page
// costs memory only once it is touched. None goes into a core dump, which would touch them all.
#pragma once

#include "proto/physd_types.h"

#include <stddef.h>

typedef struct segment {
    char *bytes; // NULL for none
    size_t size;
} segment;

// What the holder of a descriptor may do. Nobody can resize a segment.
typedef enum segment_access {
    SEGMENT_READ,
    SEGMENT_READ_WRITE,
} segment_access;

// The creator's own mapping is always writable. The descriptor is the caller's to close.
physd_status segment_create(const char *name, size_t size, segment_access access, segment *out,
                            int *descriptor, physd_error *error);

// Refuses a descriptor that holds less than `size`, or that could shrink and so raise SIGBUS.
physd_status segment_map(int descriptor, size_t size, segment_access access, segment *out,
                         physd_error *error);

physd_status segment_reserve(size_t size, segment *out, physd_error *error);

// A range of a memfd that has a mapping of its own, so that it can grow into the range after it.
typedef struct segment_part {
    size_t offset, size; // the offset is a multiple of SEGMENT_PART_ALIGNMENT
    segment *out;
} segment_part;

enum { SEGMENT_PART_ALIGNMENT = 64 << 10 }; // the largest page

// As above, but they map only these parts, which end with a zeroed one. A failure leaves none.
physd_status segment_create_parts(const char *name, size_t size, segment_access access,
                                  const segment_part *parts, int *descriptor, physd_error *error);
physd_status segment_map_parts(int descriptor, size_t size, segment_access access,
                               const segment_part *parts, physd_error *error);
physd_status segment_reserve_parts(const segment_part *parts, physd_error *error);

// Makes it at least this large, which may move it. On failure, returns false and changes nothing.
bool segment_grow(segment *s, size_t size);

// Asks for huge pages, for memory that fills quickly: the faults of small ones take longer than the
// writing.
void segment_expect_floods(segment s);

void segment_release(segment *s);

// Lays out a part after those that `*size` counts, on cache lines of its own. Returns its offset.
static inline size_t segment_place(size_t *size, size_t part_size) {
    const size_t line_pair = 128; // processors fetch lines two at a time
    const size_t offset = (*size + line_pair - 1) / line_pair * line_pair;
    *size = offset + part_size;
    return offset;
}
