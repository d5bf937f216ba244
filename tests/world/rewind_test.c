// Checkpoints: going back to a tick, and running on from it as before.
#include "proto/id.h"
#include "proto/limit.h"
#include "server/world/saved_world.h"
#include "tests/world/story.h"

#include <stdlib.h>

TestSuite(rewind, .timeout = 120);

static uint32_t seeds(uint32_t usual) {
    const char *asked = getenv("PHYSD_SEEDS");
    return asked ? (uint32_t)strtoul(asked, NULL, 10) : usual;
}

static physd_status rehearse(rig *r, order o) {
    return world_dry_run(r->world, &o, NULL, &r->error);
}

// The twin never keeps or rewinds anything, so it also shows that doing so leaves no trace.
Test(rewind, a_run_goes_on_as_before_from_any_checkpoint_in_any_order) {
    enum { LEGS = 24, TICKS = 15 };
    for (uint64_t seed = 1; seed <= seeds(2); seed++) {
        rig twin = story_open(seed), r = story_open(seed);
        uint64_t expected[LEGS], hashes[LEGS];
        for (uint32_t leg = 0; leg < LEGS; leg++) {
            hashes[leg] = rig_hash(&twin);
            expected[leg] = story_run(&twin, seed, TICKS);
            rig_checkpoint(&r, OP_CHECKPOINT, leg);
            story_run(&r, seed + 1000, 1 + leg % 7); // another future
            rig_checkpoint(&r, OP_REWIND, leg);
            cr_assert_eq(story_run(&r, seed, TICKS), expected[leg], "seed %lu, leg %u", seed, leg);
        }
        dice d = {seed};
        for (uint32_t i = 0; i < LEGS; i++) {
            const uint32_t leg = roll_below(&d, LEGS);
            rig_checkpoint(&r, OP_REWIND, leg);
            cr_assert_eq(rig_hash(&r), hashes[leg], "seed %lu, back to %u", seed, leg);
            if (i % 3 != 0)
                cr_assert_eq(story_run(&r, seed, TICKS), expected[leg], "seed %lu, from %u", seed,
                             leg);
        }
        rig_close(&twin);
        rig_close(&r);
    }
}

Test(rewind, raises_the_epoch_and_says_so_and_touches_only_what_differs) {
    rig r = rig_open();
    rig_add_floor(&r);
    for (uint32_t i = 0; i < 500; i++)
        rig_add(&r, dynamic_at(CUBE, i * 1.5 - 400, 0.5, 0));
    rig_step(&r, 60);
    cr_assert_eq(world_summarize(r.world).awake, 0);
    rig_checkpoint(&r, OP_CHECKPOINT, 7);
    rig_impulse(&r, 100, (vec3){0, 5, 0});
    rig_step(&r, 10);
    world_take_changes(r.world);

    rig_checkpoint(&r, OP_REWIND, 7);
    const world_changes changes = world_take_changes(r.world);
    cr_assert_eq(changes.tables[TABLE_MOTION].count, 1);
    cr_expect_eq(changes.tables[TABLE_MOTION].indices[0], 100);
    cr_assert_eq(changes.event_count, 1);
    cr_expect(changes.events[0].kind == PHYSD_EVENT_TIME_JUMP && changes.events[0].epoch == 1 &&
              changes.events[0].tick == 60);
    const world_summary now = world_summarize(r.world);
    cr_expect(now.tick == 60 && now.epoch == 1 && now.awake == 0 && now.contacts == 500);
    expect_near(rig_ray(&r, (point){99 * 1.5 - 400, 9, 0}, (vec3){0, -1, 0}, 20).distance, 8, 0.01);
    rig_close(&r);
}

Test(rewind, old_handles_work_again_and_abandoned_ones_never_do) {
    rig r = rig_open();
    const order add = order_to_add(0, dynamic_at(CUBE, 0, 0, 0));
    rig_do(&r, &add);
    const physd_body_id old = {0, rig_body(&r, 0).generation};
    rig_checkpoint(&r, OP_CHECKPOINT, 1);
    uint32_t newest = old.generation;
    for (uint32_t future = 0; future < 3; future++) {
        rig_do(&r, &(order){.remove = {OP_REMOVE, old}});
        cr_expect_eq(rig_body(&r, 0).generation, newest);
        rig_do(&r, &add);
        cr_expect_gt(rig_body(&r, 0).generation, newest);
        newest = rig_body(&r, 0).generation;
        rig_checkpoint(&r, OP_REWIND, 1);
        cr_expect_eq(rig_try(&r, &(order){.remove = {OP_REMOVE, {0, newest}}}, NULL),
                     PHYSD_NOT_FOUND);
    }
    cr_expect_eq(generation_latest(generation_after(UINT32_MAX - 1, 0), UINT32_MAX - 1),
                 1U << ID_TAG_BITS);
    rig_close(&r);
}

Test(rewind, a_group_is_checked_against_the_tick_that_it_goes_back_to) {
    rig r = rig_open();
    rig_add(&r, dynamic_at(CUBE, 0, 0, 0));
    rig_checkpoint(&r, OP_CHECKPOINT, 1);
    rig_remove(&r, 0);
    rig_add(&r, dynamic_at(CUBE, 0, 0, 0));
    const order back = {.rewind = {OP_REWIND, 1}},
                release = {.release_checkpoint = {OP_RELEASE_CHECKPOINT, 1}};
    cr_expect_eq(rehearse(&r, back), PHYSD_OK);
    cr_expect_eq(rehearse(&r, order_to_remove(0)), PHYSD_OK);
    cr_expect_eq(rehearse(&r, order_to_remove(1)), PHYSD_NOT_FOUND);
    cr_expect_eq(rehearse(&r, back), PHYSD_INVALID);
    cr_expect_str_eq(r.error.message, "rewind must come first in its group");
    cr_expect_eq(rehearse(&r, release), PHYSD_OK);
    cr_expect_eq(rehearse(&r, release), PHYSD_NOT_FOUND);
    world_end_dry_run(r.world);
    cr_expect_eq(rehearse(&r, order_to_remove(1)), PHYSD_OK);
    world_end_dry_run(r.world);
    rig_do(&r, &back);
    rig_close(&r);
}

Test(rewind, checkpoints_are_named_released_and_limited) {
    rig r = rig_open();
    cr_expect_eq(rig_try(&r, &(order){.rewind = {OP_REWIND, 5}}, NULL), PHYSD_NOT_FOUND);
    cr_expect_str_eq(r.error.message, "there is no checkpoint 5");
    for (uint32_t name = 0; name < LIMIT_CHECKPOINTS; name++) {
        rig_checkpoint(&r, OP_CHECKPOINT, name);
        rig_step(&r, 1);
    }
    cr_expect_eq(rig_try(&r, &(order){.checkpoint = {OP_CHECKPOINT, UINT32_MAX}}, NULL),
                 PHYSD_CAPACITY);
    rig_checkpoint(&r, OP_CHECKPOINT, 3);
    rig_checkpoint(&r, OP_RELEASE_CHECKPOINT, 5);
    cr_expect_eq(rig_try(&r, &(order){.rewind = {OP_REWIND, 5}}, NULL), PHYSD_NOT_FOUND);
    rig_checkpoint(&r, OP_REWIND, 6);
    cr_expect_eq(world_summarize(r.world).tick, 6);
    rig_checkpoint(&r, OP_REWIND, 3);
    cr_expect_eq(world_summarize(r.world).tick, LIMIT_CHECKPOINTS);
    rig_close(&r);
}

Test(rewind, a_shape_that_was_being_built_is_not_left_unfinished) {
    rig r = rig_open();
    const physd_shape_def *gem = crowd_shape(4);
    const physd_shape_id id = {0, PHYSD_ANY_GENERATION};
    const order use = order_to_add(0, dynamic_at(SHAPE(SHARED, .shape = id), 0, 0, 0));
    cr_assert_eq(
        world_apply(r.world, &(order){.add_shape = {OP_ADD_SHAPE, id, gem}}, NULL, NULL, &r.error),
        PHYSD_OK);
    rig_checkpoint(&r, OP_CHECKPOINT, 1);
    rig_checkpoint(&r, OP_REWIND, 1);
    cr_expect_eq(rig_try(&r, &use, NULL), PHYSD_PENDING);
    shape built;
    cr_assert_eq(shape_create(gem, &built, &r.error), PHYSD_OK);
    cr_assert_eq(world_finish_shape(r.world, id, &built, &r.error), PHYSD_OK);
    shape_release(&built);
    rig_checkpoint(&r, OP_REWIND, 1);
    cr_expect_eq(rig_try(&r, &use, NULL), PHYSD_OK);
    rig_do(&r, &(order){.remove_shape = {OP_REMOVE_SHAPE, id}});
    rig_checkpoint(&r, OP_REWIND, 1);
    cr_expect_eq(rig_try(&r, &use, NULL), PHYSD_OK);
    rig_close(&r);
}

// Checkpoint 0 is from before the add, and 1 from while the shape was being built. The building
// ends, well or badly, with the world at either.
Test(rewind, a_shape_that_was_being_built_is_there_after_going_back_and_forward) {
    const physd_shape_def *gem = crowd_shape(4);
    const physd_shape_id id = {0, 5 << 10};
    const order use = order_to_add(0, dynamic_at(SHAPE(SHARED, .shape = id), 0, 0, 0));
    for (uint32_t way = 0; way < 4; way++) {
        const bool succeeds = way & 2;
        rig r = rig_open();
        rig_checkpoint(&r, OP_CHECKPOINT, 0);
        const order add = {.add_shape = {OP_ADD_SHAPE, id, gem}};
        cr_assert_eq(world_apply(r.world, &add, NULL, NULL, &r.error), PHYSD_OK);
        rig_checkpoint(&r, OP_CHECKPOINT, 1);
        rig_checkpoint(&r, OP_REWIND, 0);
        rig_checkpoint(&r, OP_REWIND, 1);
        cr_expect_eq(rig_try(&r, &use, NULL), PHYSD_PENDING);
        rig_checkpoint(&r, OP_REWIND, way & 1);
        shape built;
        cr_assert_eq(shape_create(gem, &built, &r.error), PHYSD_OK);
        cr_assert_eq(world_finish_shape(r.world, id, succeeds ? &built : NULL, &r.error), PHYSD_OK);
        shape_release(&built);
        rig_checkpoint(&r, OP_REWIND, 0);
        cr_expect_eq(rig_try(&r, &use, NULL), PHYSD_NOT_FOUND);
        rig_checkpoint(&r, OP_REWIND, 1);
        cr_expect_eq(rig_try(&r, &use, NULL), succeeds ? PHYSD_OK : PHYSD_NOT_FOUND);
        rig_close(&r);
    }
}
