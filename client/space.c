#include "client/space.h"

#include <assert.h>

void *space_array(space *s, size_t count, size_t size) {
    assert(s->count < sizeof s->parts / sizeof *s->parts);
    segment *part = &s->parts[s->count++];
    return segment_reserve(count * size, part, &s->failure) == PHYSD_OK ? part->bytes : NULL;
}

buffer space_buffer(space *s, size_t first_capacity, size_t limit) {
    buffer b = {0};
    buffer_map(&b, first_capacity, limit, &s->failure);
    return b;
}

void space_release(space *s) {
    while (s->count)
        segment_release(&s->parts[--s->count]);
}
