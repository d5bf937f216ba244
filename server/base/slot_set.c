#include "server/base/slot_set.h"

slot_set slot_set_create_unlisted(memory *m, uint32_t capacity) {
    slot_set s = {.summary_words = capacity / 4096 + 1};
    s.words = MEMORY_ARRAY(m, uint64_t, (size_t)s.summary_words * 64);
    s.summary = MEMORY_ARRAY(m, uint64_t, s.summary_words);
    return s;
}

slot_set slot_set_create(memory *m, uint32_t capacity) {
    slot_set s = slot_set_create_unlisted(m, capacity);
    s.listed = MEMORY_WORK_ARRAY(m, uint32_t, capacity);
    return s;
}

void slot_set_add_all(slot_set *s, const slot_set *others) {
    for (uint32_t top = 0, seen = 0; seen < others->count; top++) {
        for (uint64_t used = others->summary[top]; used; used &= used - 1) {
            const uint32_t word = top * 64 + (uint32_t)__builtin_ctzll(used);
            s->count += (uint32_t)__builtin_popcountll(others->words[word] & ~s->words[word]);
            seen += (uint32_t)__builtin_popcountll(others->words[word]);
            s->words[word] |= others->words[word];
        }
        s->summary[top] |= others->summary[top];
    }
}

void slot_set_clear(slot_set *s) {
    for (uint32_t top = 0; s->count > 0; top++) {
        for (; s->summary[top]; s->summary[top] &= s->summary[top] - 1) {
            uint64_t *word = &s->words[top * 64 + (uint32_t)__builtin_ctzll(s->summary[top])];
            s->count -= (uint32_t)__builtin_popcountll(*word);
            *word = 0;
        }
    }
}

slot_list slot_set_list(slot_set *s) {
    uint32_t count = 0;
    for (uint32_t top = 0; count < s->count; top++) {
        for (uint64_t used = s->summary[top]; used; used &= used - 1) {
            const uint32_t word = top * 64 + (uint32_t)__builtin_ctzll(used);
            for (uint64_t bits = s->words[word]; bits; bits &= bits - 1)
                s->listed[count++] = word * 64 + (uint32_t)__builtin_ctzll(bits);
        }
    }
    return (slot_list){s->listed, count};
}

bool slot_set_take_lowest(slot_set *s, uint32_t *slot) {
    if (s->count == 0)
        return false;
    uint32_t top = *slot / 4096;
    while (!s->summary[top])
        top++;
    const uint32_t word = top * 64 + (uint32_t)__builtin_ctzll(s->summary[top]);
    *slot = word * 64 + (uint32_t)__builtin_ctzll(s->words[word]);
    slot_set_remove(s, *slot);
    return true;
}

slot_list slot_set_take(slot_set *s) {
    const slot_list list = slot_set_list(s);
    slot_set_clear(s);
    return list;
}
