#include "server/dynamics/pairs/candidates.h"

#include "server/dynamics/pairs/active_pairs.h"

#include <stdatomic.h>

bool candidates_reset(candidates *c, uint64_t capacity) {
    c->count = 0;
    if (capacity > INT32_MAX / 2 || !scratch_reserve(&c->room, 2 * capacity * sizeof(keyed)))
        return false;
    c->all = (keyed *)c->room.bytes;
    c->capacity = (uint32_t)(c->room.capacity / (2 * sizeof(keyed)));
    return true;
}

void candidates_add(candidates *c, uint32_t a, uint32_t b) {
    const uint64_t index = atomic_fetch_add_explicit(&c->count, 1, memory_order_relaxed);
    if (index < c->capacity)
        c->all[index] = (keyed){pair_key(a, b), NO_PAIR};
}

void candidates_sort(candidates *c) {
    const uint32_t count = (uint32_t)c->count;
    sort_keyed(c->all, c->all + c->capacity, count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (kept == 0 || c->all[i].key != c->all[kept - 1].key)
            c->all[kept++] = c->all[i];
    c->count = kept;
}
