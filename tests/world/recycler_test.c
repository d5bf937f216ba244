// The recycler behind checkpoints.
#include "server/base/recycler.h"

#include <criterion/criterion.h>

enum { BYTES = 1024 };

Test(recycler, hands_out_again_what_it_was_given_back) {
    recycler r = {0};
    void *block = recycler_take(&r, BYTES);
    recycler_give(&r, block);
    cr_expect_eq(r.bytes, BYTES);
    cr_expect_eq(recycler_take(&r, BYTES - 1), block);
    cr_expect_eq(r.bytes, 0);
    recycler_give(NULL, block);
}

// Each restore brings it records that another thread made.
Test(recycler, does_not_pile_up_blocks_from_elsewhere) {
    recycler r = {0};
    for (uint32_t i = 0; i < 100; i++) {
        void *own = recycler_take(&r, BYTES);
        recycler_give(&r, recycler_take(NULL, BYTES));
        recycler_give(&r, own);
    }
    cr_expect_eq(r.bytes, BYTES);
    recycler_empty(&r);
}
