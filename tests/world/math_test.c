// The deterministic functions against libm, and the small containers against brute force.
#include "server/base/math/wide.h"
#include "server/base/slot_set.h"
#include "server/base/sort.h"
#include "tests/world/rig.h"

TestSuite(math, .timeout = 60);

Test(math, sine_cosine_and_arc_tangent_match_libm) {
    dice d = {1};
    double worst = 0, worst_in_lanes = 0;
    for (uint32_t i = 0; i < 100000; i++) {
        const float angle = roll(&d, -1, 1) * (i % 2 ? 7 : 1e6f);
        const sin_cos ours = trig_sin_cos(angle);
        worst = fmax(worst, fabs((double)ours.sin - sin((double)angle)) +
                                fabs((double)ours.cos - cos((double)angle)));
        const float y = i % 100 ? roll(&d, -3, 3) : 0, x = i % 77 ? roll(&d, -3, 3) : 0;
        const double exact = atan2((double)y, (double)x);
        worst = fmax(worst, fabs((double)trig_atan2(y, x) - exact));
        worst_in_lanes =
            fmax(worst_in_lanes,
                 fabs((double)lanes_atan2(lanes_splat(y), lanes_splat(x))[i % LANES] - exact));
    }
    expect_below(worst, 2e-7);
    expect_below(worst_in_lanes, 1e-6);
}

Test(math, sorting_is_ascending_and_stable) {
    static keyed items[1000], spare[1000];
    dice d = {2};
    for (uint32_t count = 1; count <= 1000; count = count * 2 + 1) {
        uint64_t sum = 0;
        for (uint32_t i = 0; i < count; i++) {
            items[i] = (keyed){(uint64_t)roll_below(&d, 5) << 50 | roll_below(&d, 300), i};
            sum += items[i].key * i;
        }
        sort_keyed(items, spare, count);
        bool ordered = true;
        for (uint32_t i = 0; i < count; i++) {
            sum -= items[i].key * items[i].value;
            ordered &= i == 0 || items[i - 1].key < items[i].key ||
                       (items[i - 1].key == items[i].key && items[i - 1].value < items[i].value);
        }
        cr_expect(ordered && sum == 0, "%u items", count);
    }
}

Test(math, a_slot_set_lists_its_members_in_order) {
    enum { SLOTS = 20000 };
    static bool member[SLOTS];
    memory m = {0};
    slot_set set = slot_set_create(&m, SLOTS), more = slot_set_create(&m, SLOTS);
    dice d = {3};
    for (uint32_t round = 0; round < 50; round++) {
        for (uint32_t i = 0; i < 300; i++) {
            const uint32_t slot = roll_below(&d, round % 2 ? SLOTS : 200);
            member[slot] = i >= 150;
            (member[slot] ? slot_set_add : slot_set_remove)(i < 250 ? &set : &more, slot);
        }
        slot_set_add_all(&set, &more);
        slot_set_clear(&more);
        const slot_list list = slot_set_list(&set);
        uint32_t count = 0, wrong = 0;
        for (uint32_t slot = 0; slot < SLOTS; slot++)
            wrong += member[slot] && (count >= list.count || list.slots[count++] != slot);
        cr_expect(wrong == 0 && count == list.count);
    }
    memory_free(&m);
}
