// A connection's arrays of fixed size, reserved as address space on connecting so that no later
// call has to ask the system for memory. A page costs nothing until it is touched.
#pragma once

#include "shm/buffer.h"
#include "shm/segment.h"

// It begins zeroed. A failure sticks, so that a run of reservations needs one check at its end.
typedef struct space {
    segment parts[64];
    uint32_t count;
    physd_error failure;
} space;

// Zeroed; NULL on failure.
void *space_array(space *s, size_t count, size_t size);

// As buffer_map. It may move, so the caller releases it.
buffer space_buffer(space *s, size_t first_capacity, size_t limit);

void space_release(space *s);

#define SPACE_ARRAY(s, type, count) ((type *)space_array(s, count, sizeof(type)))
