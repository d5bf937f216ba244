#include "proto/base/hash_table.h"
#include "tests/proto/samples.h"

#include <criterion/criterion.h>

TestSuite(hash_table, .timeout = 60);

// Keys share one word or the other, and small tables make runs wrap round the end.
Test(hash_table, it_agrees_with_an_array_through_adds_and_removals) {
    enum { MOST_KEYS = 1024 };
    sampler s = {.state = 1};
    for (uint32_t keys = 1; keys <= MOST_KEYS; keys *= 2) {
        hash_table table = {0};
        uint32_t values[MOST_KEYS] = {0}, count = 0, wrong = 0;
        for (uint32_t step = 1; step <= 20000; step++) {
            const uint32_t i = sample_below(&s, keys);
            const hash_key key = {1 + i / 8, i % 8};
            hash_entry *entry = hash_find(&table, key);
            wrong += (entry ? entry->number : 0) != values[i];
            if (entry)
                hash_remove(&table, entry);
            else
                wrong += !hash_add(&table, (hash_entry){key, {step}});
            values[i] = entry ? 0 : step;
            count = entry ? count - 1 : count + 1;
            wrong += table.count != count;
        }
        cr_assert_eq(wrong, 0, "with %u keys", keys);
        hash_free(&table);
    }
}
