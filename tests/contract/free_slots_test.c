// Which slots PHYSD_FREE_SLOT draws.
#include "tests/contract/contract.h"

CONTRACT_SUITE(free_slots);

enum { ALIVE = 1000, DRAWS = 30000, SLOTS_IN_USE = 5200 };

typedef struct tally {
    uint32_t uses[SLOTS_IN_USE];
    uint32_t alive[ALIVE];
} tally;

// Returns the slot that it has filled, after emptying `old` unless that is PHYSD_FREE_SLOT.
typedef uint32_t replacement(physd_connection *c, uint32_t old);

static uint32_t replace_body(physd_connection *c, uint32_t old) {
    physd_body_id id;
    if (old != PHYSD_FREE_SLOT)
        MUST(c, physd_remove(c, physd_slot(old)));
    MUST(c, physd_add_static_box(c, PHYSD_FREE_SLOT, POINT(old % 9973, 0, 0), VEC(1, 1, 1), &id));
    return id.slot;
}

static uint32_t replace_shape(physd_connection *c, uint32_t old) {
    const physd_shape_def ball = physd_sphere(1);
    physd_shape_id id;
    if (old != PHYSD_FREE_SLOT)
        MUST(c, physd_remove_shape(c, physd_shape_slot(old)));
    MUST(c, physd_add_shape(c, PHYSD_FREE_SLOT, &ball, &id));
    return id.slot;
}

static uint32_t replace_joint(physd_connection *c, uint32_t old) {
    physd_joint_def def = physd_joint_defaults(PHYSD_JOINT_BALL, physd_slot(0), physd_slot(1));
    physd_joint_id id;
    if (old != PHYSD_FREE_SLOT)
        MUST(c, physd_remove_joint(c, physd_joint_slot(old)));
    MUST(c, physd_add_joint(c, PHYSD_FREE_SLOT, &def, &id));
    return id.slot;
}

static void churn(physd_connection *c, replacement *replace, uint32_t first) {
    tally t = {0};
    for (uint32_t i = 0; i < DRAWS; i++) {
        const uint32_t slot = replace(c, i < ALIVE ? PHYSD_FREE_SLOT : t.alive[i % ALIVE]);
        if (slot - first >= SLOTS_IN_USE || ++t.uses[slot - first] > 10)
            cr_assert_fail("draw %u gave slot %u", i, slot);
        t.alive[i % ALIVE] = slot;
        if (i % 500 == 0)
            settle(c);
    }
}

Test(free_slots, a_steady_population_takes_turns_in_a_few_slots) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.max_shapes = 1 << 16;
    physd_connection *c = connect_with(options);
    add_cube(c, 0, POINT(0, 5, 0));
    add_cube(c, 1, POINT(2, 5, 0));
    churn(c, replace_body, 0);
    churn(c, replace_shape, 0);
    churn(c, replace_joint, 0);
    disconnect(c);
}

// Each frame goes back by two, and adds again without waiting. A slot that the rewind has filled
// would be refused.
Test(free_slots, so_does_that_of_a_game_that_rolls_back) {
    enum { FRAMES = 150, BATCH = 40, LIFE = 3, RING = 4 };
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    static uint32_t slots[FRAMES][BATCH];
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        const uint32_t first = frame < 2 ? frame : frame - 2;
        if (first < frame)
            MUST(c, physd_rewind(c, first % RING));
        for (uint32_t at = first; at <= frame; at++) {
            if (at > first || first == frame)
                MUST(c, physd_checkpoint(c, at % RING));
            for (uint32_t i = 0; i < BATCH; i++) {
                slots[at][i] = replace_body(c, at < LIFE ? PHYSD_FREE_SLOT : slots[at - LIFE][i]);
                if (slots[at][i] >= SLOTS_IN_USE)
                    cr_assert_fail("frame %u drew slot %u", frame, slots[at][i]);
            }
        }
        settle(c);
    }
    disconnect(c);
    daemon_stop(&d);
}

Test(free_slots, the_range_of_another_client_is_passed_over) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *tool = connect_to_daemon();
    MUST(tool, physd_reserve_slots(tool, 0, 30000));
    settle(tool);
    physd_connection *c = connect_to_daemon();
    churn(c, replace_body, 30000);
    disconnect(c);
    disconnect(tool);
    daemon_stop(&d);
}
