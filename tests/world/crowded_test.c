// Many bodies near each other, but not deep within each other: none of their pairs may be missing.
#include "server/world/state.h"
#include "tests/world/rig.h"

TestSuite(crowded, .timeout = 240);

static rig open_roomy(void) {
    return rig_open_with(world_config_defaults());
}

static physd_body_def as_sensor(physd_body_def def, physd_body_type type) {
    def.type = type;
    def.sensor = true;
    return def;
}

static uint32_t add_character(rig *r, double x, double y, double z) {
    order add = order_of(OP_ADD_CHARACTER);
    add.add_character.def.position = (point){x, y, z};
    add.add_character.body = slot_id(r->bodies);
    rig_do(r, &add);
    return r->bodies++;
}

static void move_character(rig *r, uint32_t slot, vec3 delta) {
    rig_do(r, &(order){.ask_move_character = {OP_ASK_MOVE_CHARACTER, slot_id(slot), delta}});
}

// ---- Solids -------------------------------------------------------------------------------------

// By brute force: each pair of boxes that overlap has its pair, as the last search left them.
static uint32_t missing_pairs(const rig *r) {
    const simulation *sim = &r->world->sim;
    uint32_t missing = 0;
    for (uint32_t slot = 0; slot < r->bodies; slot++) {
        const body *own = &sim->bodies[slot];
        missing += body_lacks_pairs(own);
        uint32_t wanted = 0, found = 0;
        for (uint32_t other = 0; other < r->bodies; other++)
            wanted += other != slot &&
                      aabb_overlaps(own->paired_box, sim->bodies[other].paired_box) &&
                      pair_is_wanted(sim, &(uint32_t){slot}, &(uint32_t){other});
        FOR_EACH_EDGE (e, sim->pairs.edges, own->pairs)
            found +=
                aabb_overlaps(own->paired_box, sim->bodies[sim->pairs.edges[e].other].paired_box);
        missing += wanted - found;
    }
    return missing;
}

static void step_with_all_pairs(rig *r, uint32_t ticks) {
    for (uint32_t tick = 0; tick < ticks; tick++) {
        rig_step(r, 1);
        cr_assert_eq(missing_pairs(r), 0, "in tick %u", tick);
    }
}

Test(crowded, a_stack_stands_among_sensors_and_bodies_that_its_filter_shuts_out) {
    for (uint32_t kind = 0; kind < 3; kind++) {
        rig r = open_roomy();
        dice d = {1};
        for (uint32_t i = 0; i < 200; i++) {
            const point at = point_add((point){0}, roll_vec3(&d, kind < 2 ? 5 : 0.1f));
            physd_body_def def = dynamic_at(SPHERE(kind < 2 ? 20 : 2), at.x, 2 + at.y, at.z);
            def.layer = def.mask = 2;
            if (kind < 2)
                def = as_sensor(static_at(def.shape, at.x, 0, at.z),
                                kind ? PHYSD_BODY_STATIC : PHYSD_BODY_KINEMATIC);
            rig_add(&r, def);
        }
        for (uint32_t i = 0; i < 5; i++) {
            physd_body_def crate = dynamic_at(CUBE, 0, 0.6 + 1.2 * i, 0);
            crate.layer = crate.mask = 1;
            rig_add(&r, crate);
        }
        const uint32_t top = rig_add_floor(&r) - 1;
        rig_step(&r, 120);
        expect_near(rig_body(&r, top).position.y, 4.5, 0.01);
        rig_close(&r);
    }
}

// Equal balls fill at most 74% of a jar, and their pile sinks a little under its weight.
Test(crowded, beads_poured_into_a_jar_keep_their_volume_and_sleep) {
    enum { SIDE = 6, BEADS = 14 * SIDE * SIDE };
    const double radius = 0.005, width = 0.066;
    rig r = open_roomy();
    dice d = {2};
    for (uint32_t i = 0; i < BEADS; i++) {
        const vec3 jitter = roll_vec3(&d, 0.0004f);
        const uint32_t x = i % SIDE, z = i / SIDE % SIDE, y = i / SIDE / SIDE;
        rig_add(&r, dynamic_at(SPHERE(0.005f), 0.011 * (x + 0.5) + (double)jitter.x,
                               0.011 * (y + 1), 0.011 * (z + 0.5) + (double)jitter.z));
    }
    for (uint32_t side = 0; side < 2; side++) {
        rig_add(&r, static_at(BOX(1, 4, 4), side ? width + 0.5 : -0.5, 0, 0));
        rig_add(&r, static_at(BOX(4, 4, 1), 0, 0, side ? width + 0.5 : -0.5));
    }
    rig_add_floor(&r);
    step_with_all_pairs(&r, 40);
    rig_step(&r, 260);
    double sum = 0;
    for (uint32_t i = 0; i < BEADS; i++)
        sum += rig_body(&r, i).position.y;
    const double volume = BEADS * 4 * M_PI / 3 * radius * radius * radius;
    cr_expect_gt(sum / BEADS, volume / 0.74 / (width * width) / 2);
    cr_expect_eq(world_summarize(r.world).awake, 0);
    rig_close(&r);
}

// Turned by 45 degrees, each has the boxes of all the others over its own.
Test(crowded, plates_rods_and_coins_keep_all_their_pairs_also_in_flight) {
    const physd_shape_def *shapes[] = {BOX(2, 0.004f, 2), CAPSULE(0.004f, 3),
                                       CYLINDER(0.012f, 0.002f), SPHERE(0.002f)};
    const vec3 pitches[] = {
        {0, 0.005f, 0}, {0.009f, 0, 0.009f}, {0.025f, 0.003f, 0}, {0.005f, 0.005f, 0}};
    const quat turn = quat_from_turn((vec3){0.55f, 0, 0.55f});
    for (uint32_t i = 0; i < 8; i++) {
        rig r = open_roomy();
        const uint32_t kind = i % 4;
        for (uint32_t n = 0; n < 300; n++) {
            const uint32_t row = kind ? n / 10 : n;
            const vec3 cell = {(float)(n % 10), (float)row, (float)row};
            const point at =
                point_add((point){0}, quat_rotate(turn, vec3_mul(cell, pitches[kind])));
            physd_body_def def = dynamic_at(shapes[kind], at.x, at.y, at.z);
            def.rotation = turn;
            def.velocity.x = i < 4 ? 0 : 100;
            rig_add(&r, def);
        }
        step_with_all_pairs(&r, 4);
        rig_close(&r);
    }
}

Test(crowded, a_deck_rests_on_each_of_many_tiles) {
    enum { SIDE = 15, TILES = SIDE * SIDE };
    rig r = open_roomy();
    for (uint32_t x = 0; x < SIDE; x++)
        for (uint32_t z = 0; z < SIDE; z++)
            rig_add(&r, static_at(CUBE, x, -0.5, z));
    const uint32_t deck = rig_add(&r, dynamic_at(BOX(SIDE, 1, SIDE), 7, 0.5, 7));
    step_with_all_pairs(&r, 10);
    for (uint32_t tile = 0; tile < TILES; tile++)
        cr_assert_eq(rig_count(&r, PHYSD_EVENT_BEGIN, tile, deck), 1);
    rig_close(&r);
}

// ---- Sensors ------------------------------------------------------------------------------------

enum { GUARDS = 200 };

Test(crowded, sight_spheres_see_just_the_guards_within_their_reach) {
    rig r = open_roomy();
    dice d = {3};
    for (uint32_t i = 0; i < GUARDS; i++) {
        const point at = point_add((point){0}, roll_vec3(&d, 30));
        physd_body_def guard = dynamic_at(SPHERE(0.5f), at.x, 0, at.z);
        guard.type = PHYSD_BODY_KINEMATIC;
        guard.velocity = roll_vec3(&d, 3);
        rig_add(&r, guard);
        guard.shape = SPHERE(20);
        rig_add(&r, as_sensor(guard, PHYSD_BODY_KINEMATIC));
    }
    static bool sees[2 * GUARDS][2 * GUARDS];
    uint32_t wrong = 0;
    for (uint32_t tick = 0, read = 0; tick < 30; tick++) {
        rig_step(&r, 1);
        for (; read < r.event_count; read++)
            sees[r.events[read].a.slot][r.events[read].b.slot] =
                r.events[read].kind == PHYSD_EVENT_BEGIN;
        for (uint32_t sphere = 1; sphere < 2 * GUARDS; sphere += 2) {
            for (uint32_t guard = 0; guard < 2 * GUARDS; guard += 2) {
                const double gap =
                    distance_between(rig_body(&r, sphere).position, rig_body(&r, guard).position) -
                    20.5;
                wrong += fabs(gap) > 0.001 && sees[sphere][guard] != (gap < 0);
            }
        }
    }
    cr_expect_eq(wrong, 0);
    rig_close(&r);
}

Test(crowded, a_trigger_no_larger_than_the_bodies_of_a_heap_sees_them_all) {
    enum { CUBES = 200 };
    rig r = open_roomy();
    for (uint32_t i = 0; i < CUBES; i++)
        rig_add(&r, dynamic_at(CUBE, 0, 0, 0));
    const uint32_t trigger = rig_add(&r, as_sensor(static_at(CUBE, 0, 0, 0), PHYSD_BODY_STATIC));
    rig_step(&r, 3);
    for (uint32_t i = 0; i < CUBES; i++) {
        cr_assert_eq(rig_count(&r, PHYSD_EVENT_BEGIN, trigger, i), 1);
        cr_assert_eq(rig_count(&r, PHYSD_EVENT_END, trigger, i), 0);
    }
    rig_close(&r);
}

// ---- Characters ---------------------------------------------------------------------------------

// Weightless, in a block of 8 by 8 to a layer.
static void add_coins(rig *r, point corner, uint32_t count, double pitch) {
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t x = i % 8, z = i / 8 % 8, y = i / 64;
        physd_body_def coin = dynamic_at(BOX(0.04f, 0.04f, 0.04f), corner.x + pitch * x,
                                         corner.y + pitch * y, corner.z + pitch * z);
        coin.mass = 0.01f;
        coin.gravity_scale = 0;
        rig_add(r, coin);
    }
}

Test(crowded, a_character_stands_on_a_small_lift_among_coins_or_within_them) {
    for (uint32_t within = 0; within < 2; within++) {
        rig r = open_roomy();
        add_coins(&r, (point){-0.35, within ? 0.6 : 0.02, -0.35}, within ? 192 : 64, 0.1);
        physd_body_def lift = static_at(BOX(1, 0.2f, 1), 0, -0.1, 0);
        lift.type = PHYSD_BODY_KINEMATIC;
        rig_add(&r, lift);
        const uint32_t player = add_character(&r, 0, 1, 0);
        for (uint32_t tick = 0; tick < 30; tick++) {
            move_character(&r, player, (vec3){0, -0.1f, 0});
            rig_step(&r, 1);
        }
        expect_near(rig_body(&r, player).position.y, 0.92, 0.03);
        rig_close(&r);
    }
}

// Its near face is at x = 0.95, and it does not give way.
static void add_door(rig *r, physd_body_type type) {
    physd_body_def door = dynamic_at(BOX(0.1f, 2, 1), 1, 1, 0);
    door.type = type;
    door.mass = 5000;
    door.locks = PHYSD_LOCK_X;
    door.lock_rotation = true;
    rig_add(r, door);
    rig_add(r, static_at(BOX(0.2f, 2, 20), 1, 1, 10.5));
    rig_add(r, static_at(BOX(0.2f, 2, 20), 1, 1, -10.5));
    rig_add_floor(r);
}

Test(crowded, a_door_stops_a_character_among_coins_and_a_mob_of_any_size) {
    const uint32_t mobs[] = {1, 12, 50};
    for (uint32_t i = 0; i < 6; i++) {
        rig r = open_roomy();
        const uint32_t mob = mobs[i / 2];
        for (uint32_t n = 0; n < mob; n++)
            add_character(&r, 0.4, 0.9, 0);
        add_coins(&r, (point){0.2, 0.03, -0.35}, mob == 1 ? 128 : 0, 0.1);
        add_door(&r, i % 2 ? PHYSD_BODY_DYNAMIC : PHYSD_BODY_KINEMATIC);
        for (uint32_t tick = 0; tick < 40; tick++) {
            for (uint32_t n = 0; n < mob; n++)
                move_character(&r, n, (vec3){0.05f, -0.05f, 0});
            rig_step(&r, 1);
        }
        for (uint32_t n = 0; n < mob; n++)
            cr_assert_lt(rig_body(&r, n).position.x, 0.95, "in case %u", i);
        rig_close(&r);
    }
}

Test(crowded, a_wall_of_many_small_heavy_bricks_stops_a_character) {
    rig r = open_roomy();
    const uint32_t player = add_character(&r, 0, 0.9, 0);
    for (uint32_t y = 0; y < 18; y++) {
        for (uint32_t z = 0; z < 12; z++) {
            physd_body_def brick =
                dynamic_at(BOX(0.1f, 0.1f, 0.1f), 1, 0.05 + 0.1 * y, 0.1 * z - 0.55);
            brick.mass = 1e5f;
            brick.gravity_scale = 0;
            rig_add(&r, brick);
        }
    }
    rig_add_floor(&r);
    for (uint32_t tick = 0; tick < 40; tick++) {
        move_character(&r, player, (vec3){0.05f, -0.05f, 0});
        rig_step(&r, 1);
    }
    expect_near(rig_body(&r, player).position.x, 0.65, 0.02);
    rig_close(&r);
}
