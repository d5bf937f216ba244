#include "client/mirror/pair_set.h"

#include <string.h>

static pair_set reserve(size_t capacity, physd_error *error) {
    segment memory = {0};
    segment_reserve(capacity * sizeof(body_pair), &memory, error);
    return (pair_set){(body_pair *)(void *)memory.bytes, (uint32_t)capacity, 0};
}

pair_set pair_set_reserve(space *s, size_t first_bytes) {
    return reserve(first_bytes / sizeof(body_pair), &s->failure);
}

void pair_set_release(pair_set *s) {
    segment_release(&(segment){(char *)s->entries, s->capacity * sizeof *s->entries});
}

static uint64_t bits_of(physd_body_id id) {
    uint64_t bits;
    memcpy(&bits, &id, sizeof bits);
    return bits;
}

// Fibonacci hashing of the two slots, the lower one first.
static uint32_t home_of(const pair_set *s, physd_body_id a, physd_body_id b) {
    const uint64_t key = min_u64(a.slot, b.slot) << 32 | max_u64(a.slot, b.slot);
    return (uint32_t)((key * UINT64_C(0x9e3779b97f4a7c15) >> 32) * s->capacity >> 32);
}

static uint32_t after(const pair_set *s, uint32_t index) {
    return index + 1 < s->capacity ? index + 1 : 0;
}

body_pair *pair_set_find(const pair_set *s, physd_body_id a, physd_body_id b) {
    for (uint32_t i = home_of(s, a, b);; i = after(s, i)) {
        body_pair *entry = &s->entries[i];
        if (pair_is_empty(entry) ||
            (bits_of(entry->a) == bits_of(a) && bits_of(entry->b) == bits_of(b)) ||
            (bits_of(entry->a) == bits_of(b) && bits_of(entry->b) == bits_of(a)))
            return entry;
    }
}

static bool grow(pair_set *s) {
    pair_set grown = reserve(2 * (size_t)s->capacity, NULL);
    if (!grown.entries)
        return false;
    for (const body_pair *entry = s->entries; entry < s->entries + s->capacity; entry++)
        if (!pair_is_empty(entry))
            *pair_set_find(&grown, entry->a, entry->b) = *entry;
    grown.count = s->count;
    pair_set_release(s);
    *s = grown;
    return true;
}

bool pair_set_add(pair_set *s, body_pair *entry, body_pair pair) {
    if (s->count >= s->capacity / 2) {
        if (!grow(s))
            return false;
        entry = pair_set_find(s, pair.a, pair.b);
    }
    *entry = pair;
    s->count++;
    return true;
}

// Backward-shift deletion: an entry fills the hole if that lies between its home and itself. The
// differences wrap, which keeps their order.
void pair_set_remove(pair_set *s, body_pair *entry) {
    uint32_t hole = (uint32_t)(entry - s->entries);
    for (uint32_t i = after(s, hole); !pair_is_empty(&s->entries[i]); i = after(s, i)) {
        if (i - home_of(s, s->entries[i].a, s->entries[i].b) >= i - hole) {
            s->entries[hole] = s->entries[i];
            hole = i;
        }
    }
    s->entries[hole] = (body_pair){0};
    s->count--;
}
