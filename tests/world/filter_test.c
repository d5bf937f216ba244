// Groups, ignored pairs, hitboxes and disabled bodies.
#include "server/world/state.h"
#include "tests/world/story.h"

TestSuite(filter, .timeout = 60);

typedef enum way { GROUP, IGNORED, HITBOX, DISABLED, WAYS } way;

static order order_to_ignore(uint32_t a, uint32_t b, bool ignore) {
    return (order){.ignore_pair = {OP_IGNORE_PAIR, slot_id(a), slot_id(b), ignore}};
}

// Has `passer` go through `obstacle`, or no longer.
static void let_pass(rig *r, way how, uint32_t obstacle, uint32_t passer, bool passes) {
    const physd_body_def def = {.group = 7 * passes, .query_only = passes, .enabled = !passes};
    const order ignoring = order_to_ignore(passer, obstacle, passes);
    if (how == IGNORED)
        rig_do(r, &ignoring);
    else if (how == GROUP)
        rig_set(r, passer, PHYSD_SET_BODY_GROUP, def),
            rig_set(r, obstacle, PHYSD_SET_BODY_GROUP, def);
    else
        rig_set(r, obstacle, how == HITBOX ? PHYSD_SET_BODY_QUERY_ONLY : PHYSD_SET_BODY_ENABLED,
                def);
}

static uint32_t pairs_in_use(const rig *r) {
    return pool_in_use(&r->world->sim.pairs.pool);
}

Test(filter, a_sleeper_falls_through_its_shelf_and_is_lifted_out_when_that_is_undone) {
    for (way how = 0; how < WAYS; how++) {
        rig r = rig_open();
        rig_add_floor(&r);
        const uint32_t shelf = rig_add(&r, static_at(BOX(9, 0.3f, 9), 0, 0.15, 0));
        const uint32_t crate = rig_add(&r, dynamic_at(CUBE, 0, 0.8, 0));
        const uint32_t bystander = rig_add(&r, dynamic_at(CUBE, 3, 0.8, 0));
        rig_step(&r, 60);
        cr_assert(is_asleep(rig_body(&r, crate)));
        let_pass(&r, how, shelf, crate, true);
        rig_step(&r, 90);
        expect_near(rig_body(&r, crate).position.y, 0.5, 0.002);
        expect_near(rig_body(&r, bystander).position.y, how <= IGNORED ? 0.8 : 0.5, 0.002);
        cr_expect_eq(rig_count(&r, PHYSD_EVENT_END, shelf, crate), 1);
        cr_assert(is_asleep(rig_body(&r, crate)));
        let_pass(&r, how, shelf, crate, false);
        rig_step(&r, 90);
        expect_near(rig_body(&r, crate).position.y, 0.8, 0.002);
        rig_close(&r);
    }
}

Test(filter, sweeps_and_sensors_keep_to_it) {
    for (way how = 0; how <= WAYS; how++) {
        for (uint32_t kind = 0; kind < 3; kind++) {
            rig r = rig_open();
            rig_gravity(&r, (vec3){0});
            physd_body_def wall = static_at(BOX(0.05f, 4, 4), 9, 0, 0);
            wall.type = kind == 1 ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_STATIC;
            wall.sensor = kind == 2;
            physd_body_def bullet = dynamic_at(SPHERE(0.02f), 0, 0, 0);
            bullet.velocity.x = 300;
            bullet.fast = true;
            rig_add(&r, wall), rig_add(&r, bullet);
            if (how < WAYS)
                let_pass(&r, how, 0, 1, true);
            rig_step(&r, 6);
            expect_near(rig_body(&r, 1).position.x, how < WAYS || wall.sensor ? 30 : 8.955, 0.01);
            cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, 0, 1), how == WAYS);
            rig_close(&r);
        }
    }
}

// ---- Groups -------------------------------------------------------------------------------------

Test(filter, thousands_of_one_group_at_one_spot_pair_only_with_others) {
    enum { COUNT = 3000 };
    rig r = rig_open_with(world_config_defaults());
    rig_add_floor(&r);
    physd_body_def def = dynamic_at(SPHERE(0.5f), 0, 0.5, 0);
    def.group = UINT32_MAX;
    for (uint32_t i = 0; i < COUNT; i++)
        rig_add(&r, def);
    rig_step(&r, 10);
    cr_expect_eq(pairs_in_use(&r), COUNT);
    cr_expect_eq(r.world->sim.search.crowd.heaped.count, 0);
    expect_below(distance_between(rig_body(&r, COUNT).position, def.position), 0.001);
    def = dynamic_at(SPHERE(0.5f), 0, 1.499, 0);
    def.group = 1;
    rig_add(&r, def);
    rig_step(&r, 1);
    cr_expect_eq(pairs_in_use(&r), 2 * COUNT);
    rig_close(&r);
}

// ---- Ignored pairs ------------------------------------------------------------------------------

static rig open_row_of(uint32_t bodies, uint32_t max_joints) {
    world_config config = world_config_defaults();
    config.max_bodies = 64, config.max_joints = max_joints;
    rig r = rig_open_with(config);
    for (uint32_t i = 0; i < bodies; i++)
        rig_add(&r, dynamic_at(CUBE, 3.0 * i, 0, 0));
    return r;
}

static physd_status try_ignoring(rig *r, uint32_t a, uint32_t b, bool ignore) {
    const order o = order_to_ignore(a, b, ignore);
    return rig_try(r, &o, NULL);
}

Test(filter, ignored_pairs_agree_with_a_matrix_through_removals_and_rewinds) {
    enum { BODIES = 12 };
    struct {
        bool at[BODIES][BODIES];
    } now = {0}, kept = now;
    rig r = open_row_of(BODIES, BODIES * BODIES);
    uint64_t kept_hash = rig_hash(&r);
    rig_checkpoint(&r, OP_CHECKPOINT, 0);
    dice d = {3};
    for (uint32_t round = 0; round < 3000; round++) {
        const uint32_t a = roll_below(&d, BODIES),
                       b = (a + 1 + roll_below(&d, BODIES - 1)) % BODIES;
        const uint32_t what = roll_below(&d, 40);
        if (what == 0) {
            rig_checkpoint(&r, OP_CHECKPOINT, 0);
            kept = now, kept_hash = rig_hash(&r);
        } else if (what == 1) {
            rig_checkpoint(&r, OP_REWIND, 0);
            now = kept;
            cr_assert_eq(rig_hash(&r), kept_hash);
        } else if (what == 2) {
            const order add = order_to_add(a, dynamic_at(CUBE, 3.0 * a, 0, 0));
            rig_remove(&r, a), rig_do(&r, &add);
            for (uint32_t i = 0; i < BODIES; i++)
                now.at[a][i] = now.at[i][a] = false;
        } else {
            now.at[a][b] = now.at[b][a] = what % 3;
            const order o = order_to_ignore(a, b, what % 3);
            rig_do(&r, &o);
        }
        for (uint32_t i = 0; i < BODIES; i++)
            if (i != a && ignored_pairs_has(&r.world->sim.ignored, a, i) != now.at[a][i])
                cr_assert_fail("round %u: %u and %u", round, a, i);
    }
    expect_snapshot_reads(&r);
    rig_close(&r);
}

Test(filter, the_hash_knows_which_pairs_are_ignored_but_not_in_what_order) {
    rig one = open_row_of(3, 8), other = open_row_of(3, 8);
    try_ignoring(&one, 0, 1, true), try_ignoring(&other, 2, 1, true);
    cr_expect_neq(rig_hash(&one), rig_hash(&other));
    try_ignoring(&one, 1, 2, true), try_ignoring(&other, 1, 0, true);
    cr_expect_eq(rig_hash(&one), rig_hash(&other));
    rig_close(&one), rig_close(&other);
}

Test(filter, ignoring_is_refused_past_the_capacity_also_in_a_dry_run) {
    rig r = open_row_of(4, 2);
    cr_expect_eq(try_ignoring(&r, 1, 1, true), PHYSD_INVALID);
    cr_expect_eq(try_ignoring(&r, 1, 9, true), PHYSD_NOT_FOUND);
    for (uint32_t b = 1; b < 4; b++) {
        const order o = order_to_ignore(0, b, true);
        cr_expect_eq(world_dry_run(r.world, &o, NULL, &r.error), b < 3 ? PHYSD_OK : PHYSD_CAPACITY);
    }
    world_end_dry_run(r.world);
    for (uint32_t b = 1; b < 4; b++)
        cr_expect_eq(try_ignoring(&r, 0, b, true), b < 3 ? PHYSD_OK : PHYSD_CAPACITY);
    cr_expect(strstr(r.error.message, "--max-joints"));
    cr_expect_eq(try_ignoring(&r, 2, 0, true), PHYSD_OK, "it is there already");
    rig_remove(&r, 1);
    cr_expect_eq(try_ignoring(&r, 0, 3, true), PHYSD_OK);
    rig_close(&r);
}

// ---- Hitboxes -----------------------------------------------------------------------------------

// Hitboxes of all three types are dragged through a pile, which must not notice.
Test(filter, hitboxes_change_no_bit_of_a_pile_and_are_found_where_they_were_put) {
    enum { PILE = 60, HITBOXES = 300, FIRST = 100 };
    rig plain = rig_open(), r = rig_open();
    crowd_add(&plain, (crowd_plan){PILE, 3, 5, 0}), crowd_add(&r, (crowd_plan){PILE, 3, 5, 0});
    physd_body_id ids[HITBOXES];
    point places[HITBOXES];
    r.bodies = FIRST;
    for (uint32_t i = 0; i < HITBOXES; i++) {
        physd_body_def def = dynamic_at(SPHERE(0.2f), 0, 1, 0);
        def.type = i % 3, def.query_only = true, def.layer = 2, def.user = i;
        ids[i] = slot_id(rig_add(&r, def));
    }
    dice d = {4};
    for (uint32_t tick = 0; tick < 100; tick++) {
        rig_step(&plain, 1), rig_step(&r, 1);
        cr_assert_eq(pairs_in_use(&r), pairs_in_use(&plain));
        for (uint32_t i = 0; i < HITBOXES; i++)
            places[i] = point_add((point){0, 1, 0}, roll_vec3(&d, 3));
        rig_do(&r, &(order){.set_poses = {OP_SET_POSES, ARRAY(ids), ARRAY(places), {0}}});

        const point probe = point_add((point){0, 1, 0}, roll_vec3(&d, 3));
        const physd_filter filter = {sizeof filter, .at = PHYSD_NOW, .mask = 2};
        uint32_t near = 0;
        for (uint32_t i = 0; i < HITBOXES; i++)
            near += distance_between(places[i], probe) < 1.7;
        const order ask = {.ask_overlap_sphere = {OP_ASK_OVERLAP_SPHERE, probe, 1.5f, filter}};
        cr_assert_eq(rig_do(&r, &ask).count, near);
    }
    for (uint32_t slot = 0; slot < plain.bodies; slot++)
        cr_expect_eq(distance_between(rig_body(&r, slot).position, rig_body(&plain, slot).position),
                     0);
    cr_expect_eq(r.event_count, plain.event_count);
    cr_expect(is_asleep(rig_body(&r, FIRST + PHYSD_BODY_KINEMATIC)),
              "being placed does not wake it");
    rig_close(&plain), rig_close(&r);
}

Test(filter, a_hitbox_neither_takes_nor_stops_a_blast) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    physd_body_def screen = static_at(BOX(0.1f, 9, 9), 1, 0, 0), loose = dynamic_at(CUBE, -3, 0, 0);
    screen.query_only = loose.query_only = true;
    rig_add(&r, screen), rig_add(&r, loose), rig_add(&r, dynamic_at(CUBE, 3, 0, 0));
    rig_do(&r, &(order){.explode = {OP_EXPLODE, {0, 0, 0}, 9, 2, 0, UINT64_MAX}});
    cr_expect(vec3_is_zero(rig_body(&r, 1).velocity));
    expect_near(rig_body(&r, 2).velocity.x, 2, 0.01);
    cr_expect_eq(rig_ray(&r, (point){0}, (vec3){1, 0, 0}, 9).body.slot, 0);
    rig_close(&r);
}

// ---- Disabled bodies ----------------------------------------------------------------------------

static void set_enabled(rig *r, uint32_t slot, bool enabled) {
    rig_set(r, slot, PHYSD_SET_BODY_ENABLED, (physd_body_def){.enabled = enabled});
}

Test(filter, a_disabled_body_waits_unseen_and_goes_on_as_it_was) {
    rig r = rig_open();
    physd_body_def def = dynamic_at(BOX(1, 2, 3), 0, 9, 0);
    def.velocity = (vec3){3, 4, 0}, def.angular_velocity = (vec3){1, 2, 0};
    def.center_offset = (vec3){0.2f, 0, 0};
    rig_add(&r, def);
    rig_step(&r, 10);
    const motion_row before = rig_body(&r, 0);
    rig_checkpoint(&r, OP_CHECKPOINT, 0);
    rig_step(&r, 20);
    const motion_row undisturbed = rig_body(&r, 0);
    rig_checkpoint(&r, OP_REWIND, 0);

    set_enabled(&r, 0, false);
    rig_impulse(&r, 0, (vec3){0, 0, 50});
    rig_step(&r, 30);
    expect_below(distance_between(rig_body(&r, 0).position, before.position), 1e-12);
    cr_expect_not(
        rig_ray(&r, point_add(before.position, (vec3){0, 9, 0}), (vec3){0, -1, 0}, 99).found);
    cr_expect_eq(world_summarize(r.world).awake, 0);
    cr_expect_eq(body_mass(&r.world->sim, 0), 1);
    expect_snapshot_reads(&r);
    set_enabled(&r, 0, true);
    rig_step(&r, 20);
    expect_below(distance_between(rig_body(&r, 0).position, undisturbed.position), 1e-5);
    rig_close(&r);
}

Test(filter, a_joint_on_a_disabled_body_holds_nothing_until_that_is_enabled) {
    for (physd_body_type type = 0; type <= PHYSD_BODY_KINEMATIC; type++) {
        rig r = rig_open();
        physd_body_def hook = dynamic_at(SPHERE(0.1f), 0, 0, 0);
        hook.type = type, hook.locks = 63;
        rig_add(&r, hook), rig_add(&r, dynamic_at(CUBE, 0, -2, 0));
        rig_join(&r, joint_between(PHYSD_JOINT_BALL, 0, 1, (point){0}, (vec3){1, 0, 0}));
        rig_step(&r, 90);
        cr_assert(is_asleep(rig_body(&r, 1)));
        set_enabled(&r, 0, false);
        rig_step(&r, 12);
        expect_near(rig_body(&r, 1).velocity.y, -GRAVITY * 12 * DT, 1e-3);
        set_enabled(&r, 0, true);
        rig_step(&r, 120);
        expect_near(rig_body(&r, 1).position.y, -2, 0.002);
        rig_close(&r);
    }
}

Test(filter, a_character_is_not_carried_by_ground_that_was_disabled) {
    rig r = rig_open();
    physd_body_def deck = static_at(BOX(9, 1, 9), 0, -0.5, 0);
    deck.type = PHYSD_BODY_KINEMATIC, deck.velocity.x = 1;
    rig_add(&r, deck);
    order o = order_of(OP_ADD_CHARACTER);
    o.add_character.body = slot_id(1);
    o.add_character.def.position = (point){0, 0.905, 0};
    rig_do(&r, &o);
    rig_do(&r, &(order){.ask_move_character = {OP_ASK_MOVE_CHARACTER, slot_id(1), {0, -0.1f, 0}}});
    rig_step(&r, 30);
    expect_near(rig_body(&r, 1).position.x, 0.5, 0.01);
    set_enabled(&r, 0, false);
    rig_step(&r, 30);
    expect_near(rig_body(&r, 1).position.x, 0.5, 0.01);
    cr_expect_not(rig_body(&r, 1).flags & MOTION_GROUNDED);
    rig_close(&r);
}
