// A set of slots that lists itself in ascending order, at a cost that follows its size.
// It is how the simulation gets an order that does not depend on history.
#pragma once

#include "server/base/memory.h"

#include <stdint.h>

typedef struct slot_set {
    uint64_t *words;   // a bit for each slot
    uint64_t *summary; // a bit for each word that is in use
    uint32_t *listed;  // room for the last listing
    uint32_t summary_words;
    uint32_t count;
} slot_set;

typedef struct slot_list {
    const uint32_t *slots;
    uint32_t count;
} slot_list;

// For looking ahead in a list that is not empty: past its end, this is its last slot.
static inline uint32_t slot_ahead(slot_list list, uint32_t index) {
    return list.slots[index < list.count ? index : list.count - 1];
}

slot_set slot_set_create(memory *m, uint32_t capacity);

// One that cannot be listed, and so needs only a bit for each slot.
slot_set slot_set_create_unlisted(memory *m, uint32_t capacity);

// Removes the lowest slot, if there is any. None may be below `*slot`, where the search starts.
bool slot_set_take_lowest(slot_set *s, uint32_t *slot);

static inline bool slot_set_has(const slot_set *s, uint32_t slot) {
    return s->words[slot / 64] >> slot % 64 & 1;
}

static inline void slot_set_add(slot_set *s, uint32_t slot) {
    s->count += !slot_set_has(s, slot);
    s->words[slot / 64] |= 1ULL << slot % 64;
    s->summary[slot / 4096] |= 1ULL << slot / 64 % 64;
}

static inline void slot_set_remove(slot_set *s, uint32_t slot) {
    if (!slot_set_has(s, slot))
        return;
    s->count--;
    s->words[slot / 64] &= ~(1ULL << slot % 64);
    if (!s->words[slot / 64])
        s->summary[slot / 4096] &= ~(1ULL << slot / 64 % 64);
}

static inline void slot_set_put(slot_set *s, uint32_t slot, bool in) {
    if (in)
        slot_set_add(s, slot);
    else
        slot_set_remove(s, slot);
}

void slot_set_add_all(slot_set *s, const slot_set *others);

void slot_set_clear(slot_set *s);

// The list stays as it is, whatever happens to the set, until the set is listed again or
// the next tick begins.
slot_list slot_set_list(slot_set *s);

// Lists the set, and empties it.
slot_list slot_set_take(slot_set *s);

#define FOR_EACH_SLOT(slot, list)                                                      \
    for (slot_list slot##_left = (list); slot##_left.count > 0; slot##_left.count = 0) \
        for (uint32_t slot; /* NOLINT(bugprone-macro-parentheses) */                   \
             slot##_left.count > 0 && ((slot) = *slot##_left.slots++, 1); slot##_left.count--)
