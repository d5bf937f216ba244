#include "proto/base/hash_table.h"

#include <stdlib.h>

// Fibonacci hashing: the high bits of a product with 2^64 over the golden ratio.
static uint32_t home_of(const hash_table *t, hash_key key) {
    const uint64_t golden = 0x9e3779b97f4a7c15;
    return (uint32_t)(((key.first * golden + key.second) * golden >> 32) * t->capacity >> 32);
}

static uint32_t after(const hash_table *t, uint32_t index) {
    return index + 1 < t->capacity ? index + 1 : 0;
}

// The key's entry, or the empty one where it belongs.
static hash_entry *probe(const hash_table *t, hash_key key) {
    for (uint32_t i = home_of(t, key);; i = after(t, i)) {
        const hash_key there = t->entries[i].key;
        if (!there.first || (there.first == key.first && there.second == key.second))
            return &t->entries[i];
    }
}

hash_entry *hash_find(const hash_table *t, hash_key key) {
    hash_entry *entry = t->count > 0 ? probe(t, key) : NULL;
    return entry && entry->key.first ? entry : NULL;
}

bool hash_reserve(hash_table *t, uint32_t count) {
    if (count <= t->capacity / 2)
        return true;
    const uint32_t capacity = 2 * (count > t->capacity ? count : t->capacity);
    const hash_table grown = {calloc(capacity, sizeof *t->entries), t->count, capacity};
    if (!grown.entries)
        return false;
    for (uint32_t i = 0; i < t->capacity; i++)
        if (t->entries[i].key.first)
            *probe(&grown, t->entries[i].key) = t->entries[i];
    free(t->entries);
    *t = grown;
    return true;
}

bool hash_add(hash_table *t, hash_entry entry) {
    if (!hash_reserve(t, t->count + 1))
        return false;
    *probe(t, entry.key) = entry;
    t->count++;
    return true;
}

// Backward-shift deletion: an entry fills the hole if that lies between its home and itself. The
// differences wrap, which keeps their order.
void hash_remove(hash_table *t, hash_entry *entry) {
    uint32_t hole = (uint32_t)(entry - t->entries);
    for (uint32_t i = after(t, hole); t->entries[i].key.first; i = after(t, i)) {
        if (i - home_of(t, t->entries[i].key) >= i - hole) {
            t->entries[hole] = t->entries[i];
            hole = i;
        }
    }
    t->entries[hole] = (hash_entry){0};
    t->count--;
}

void hash_free(hash_table *t) {
    free(t->entries);
    *t = (hash_table){0};
}
