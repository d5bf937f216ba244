// A hash table from 128-bit keys to one word, with linear probing, at most half full.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct hash_key {
    uint64_t first, second; // `first` is 0 in an empty entry, and in no other
} hash_key;

typedef struct hash_entry {
    hash_key key;
    union {
        uint32_t number;
        uint64_t bits;
        void *pointer;
    };
} hash_entry;

// Begins zeroed.
typedef struct hash_table {
    hash_entry *entries;
    uint32_t count, capacity;
} hash_table;

// The order of such entries differs from run to run, so it must not decide anything.
static inline hash_key address_key(const void *address) {
    return (hash_key){(uintptr_t)address, 0};
}

// NULL if it is absent. An entry may move at the next change to the table.
hash_entry *hash_find(const hash_table *t, hash_key key);

// These two return false for want of memory. The key must be absent.
bool hash_add(hash_table *t, hash_entry entry);
bool hash_reserve(hash_table *t, uint32_t count);

// Later entries may move up into its place.
void hash_remove(hash_table *t, hash_entry *entry);

void hash_free(hash_table *t);
