// Giving back a busy spell's memory: it happens, and it changes nothing.
#include "server/world/saved_world.h"
#include "tests/support/holdings.h"
#include "tests/world/rig.h"

#include <unistd.h>

TestSuite(trim, .timeout = 120);

enum { SIDE = 80, CUBES = SIDE * SIDE, TICKS = 120 };

// Throws up one cube a tick, and in the end all of them. Sums the ticks' hashes.
static uint64_t stir(rig *r, long *calm_kib) {
    uint64_t sum = 0;
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        rig_impulse(r, 1 + tick * 53 % CUBES, (vec3){0, 1, 0});
        rig_step(r, 1);
        sum += rig_hash(r);
    }
    *calm_kib = holdings_of(getpid()).memory_kib;
    for (uint32_t cube = 1; cube <= CUBES; cube++)
        rig_impulse(r, cube, (vec3){0, 0.2f, 0});
    rig_step(r, 4);
    return sum + rig_hash(r);
}

Test(trim, a_world_that_calms_down_shrinks_and_goes_on_as_one_that_was_never_busy) {
    rig busy = rig_open_with(world_config_defaults()),
        calm = rig_open_with(world_config_defaults());
    rig_add_floor(&busy);
    for (uint32_t i = 0; i < CUBES; i++) {
        const uint32_t row = i / SIDE, column = i % SIDE;
        rig_add(&busy, dynamic_at(BOX(0.2f, 0.2f, 0.2f), 0.5 * column - 20, 0.1, 0.5 * row - 20));
    }
    while (!is_asleep(rig_body(&busy, CUBES)))
        rig_step(&busy, 1);
    saved_world *m;
    cr_assert_eq(world_capture(busy.world, false, &m, &busy.error), PHYSD_OK);
    cr_assert_eq(world_restore(calm.world, m, &calm.error), PHYSD_OK);

    const long before = holdings_of(getpid()).memory_kib;
    long after, unused;
    const uint64_t hashes = stir(&busy, &after);
    cr_expect_eq(hashes, stir(&calm, &unused));
    // The active list alone took more than 64 bytes for each cube.
    cr_expect_lt(after, before - CUBES * 64 / 1024);
    saved_world_release(m);
    rig_close(&busy);
    rig_close(&calm);
}
