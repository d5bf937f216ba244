// Media as volumes: their borders and overlaps, their gravity, changing them, and bad ones.
#include "server/collide/shapes/part.h"
#include "server/features/medium/immersion.h"
#include "server/world/state.h"
#include "tests/world/crowd.h"
#include "tests/world/story.h"
#include "tests/world/water.h"

#include <string.h>

TestSuite(medium, .timeout = 300);

// ---- Submerged volumes, against counting points -------------------------------------------------

typedef struct bulk {
    double volume;
    vec3 moment;
} bulk;

static void add_piece(void *context, const submerged *piece) {
    bulk *sum = context;
    sum->volume += (double)piece->volume;
    sum->moment = vec3_add_scaled(sum->moment, piece->center, piece->volume);
}

static bool holds(const body *b, point origin, vec3 p) {
    return shape_distance(&b->shape, pose_unapply(body_pose(b, origin), p)) < 0;
}

// Overlapping children count twice, as they do for the mass.
static uint32_t parts_at(const body *b, vec3 p) {
    if (shape_is_convex(&b->shape))
        return holds(b, b->center, p);
    const geometry *g = b->shape.geometry;
    const vec3 local = pose_unapply(body_pose(b, b->center), p);
    uint32_t count = 0;
    for (uint32_t i = 0; i < g->child_count; i++) {
        compound_child room;
        const compound_child c = *child_of_solid(&b->shape, i, &room);
        count += shape_distance(&c.shape, pose_unapply(c.pose, local)) < 0;
    }
    return count;
}

// The media are in the slots before the body's, by falling density. The points are the R3 sequence.
static void expect_volumes_as_counted(rig *r, uint32_t slot, double tolerance, uint32_t round) {
    enum { POINTS = 150000 };
    const simulation *sim = &r->world->sim;
    const body *b = &sim->bodies[slot];
    const float radius = b->extent.outer, each = 8 * radius * radius * radius / POINTS;
    bulk counted[4] = {0};
    for (uint32_t i = 0; i < POINTS; i++) {
        const vec3 p = vec3_scale((vec3){(float)fmod(i * 0.8191725134, 1) - 0.5f,
                                         (float)fmod(i * 0.6710436067, 1) - 0.5f,
                                         (float)fmod(i * 0.5497004779, 1) - 0.5f},
                                  2 * radius);
        const uint32_t parts = parts_at(b, p);
        uint32_t fluid = 0;
        while (parts && fluid < slot && !holds(&sim->bodies[fluid], b->center, p))
            fluid++;
        add_piece(&counted[fluid], &(submerged){each * (float)parts, .center = p});
    }
    const double allowed = tolerance * (double)shape_mass_of(&b->shape).volume;
    for (uint32_t fluid = medium_next(sim, slot, NO_MEDIUM); fluid != NO_MEDIUM;
         fluid = medium_next(sim, slot, fluid)) {
        bulk found = {0};
        immersion_each_piece(&(immersion){sim, slot, fluid, b->center, b->rotation, 0, {0, 1, 0}},
                             add_piece, &found);
        const float astray = vec3_length(vec3_sub(found.moment, counted[fluid].moment)) / radius;
        cr_expect(fabs(found.volume - counted[fluid].volume) < allowed && (double)astray < allowed,
                  "round %u, fluid %u: %g, not %g; moment off by %g", round, fluid, found.volume,
                  counted[fluid].volume, (double)astray);
        counted[fluid].volume = 0;
    }
    for (uint32_t fluid = 0; fluid < slot; fluid++) // those that it has no pair with
        expect_below(counted[fluid].volume, allowed);
}

static physd_shape_def tapered_from(physd_shape_def def, float top_radius) {
    def.top_radius = top_radius;
    def.tapered = 1;
    return def;
}

// The crowd's shapes, and tapered ones. In every third round it is enlarged and mirrored.
static void add_still_body(rig *r, dice *d, uint32_t round) {
    const physd_shape_def tapered[] = {
        tapered_from(*CYLINDER(0.5f, 1), 0), tapered_from(*CYLINDER(0.2f, 0.3f), 0.7f),
        tapered_from(*CAPSULE(0.4f, 1.3f), 0.15f), tapered_from(*CAPSULE(0.1f, 0.9f), 0.35f)};
    const uint32_t kind = round % 11;
    physd_body_def def = dynamic_at(kind < 7 ? crowd_shape(kind) : &tapered[kind - 7], 0, 0, 0);
    def.rotation = roll_rotation(d);
    def.locks = 0x3F;
    if (round / 11 % 3 == 1)
        def.scale =
            def.shape->type == PHYSD_SHAPE_HULL ? (vec3){2, -0.7f, 1} : (vec3){1.3f, -1.3f, 1.3f};
    rig_add(r, def);
    rig_step(r, 1);
}

Test(medium, any_shape_is_shared_out_among_overlapping_volumes) {
    const vec3 wedge[] = {{-1, -1, -1}, {1, -1, -1}, {-1, -1, 1},
                          {1, -1, 1},   {0, 1, -1},  {0, 1, 1}};
    const physd_child crossed[] = {{BOX(2, 0.4f, 1), {0, 0, 0}, QUAT_IDENTITY},
                                   {BOX(0.5f, 2, 1), {0.2f, 0, 0}, QUAT_IDENTITY}};
    const physd_shape_def volumes[] = {
        *BOX(2, 1, 2), *BOX(0.3f, 0.4f, 0.5f), *SHAPE(HULL, .points = ARRAY(wedge)),
        *SHAPE(COMPOUND, .children = ARRAY(crossed)), *SHAPE(PLANE, .material = 0)};
    dice d = {1};
    for (uint32_t round = 0; round < 99; round++) {
        rig r = story_open_empty();
        const uint32_t count = 1 + round % 3;
        for (uint32_t i = 0; i < count; i++) {
            physd_body_def def =
                filled_at(MEDIUM(.density = 9 - (float)i), &volumes[roll_below(&d, 5)], 0, 0, 0);
            def.position = point_add((point){0}, roll_vec3(&d, 0.6f));
            def.rotation = roll_rotation(&d);
            if (round % 4 == 0)
                def.scale = (vec3){1.2f, -1, 0.8f};
            rig_add(&r, def);
        }
        add_still_body(&r, &d, round);
        expect_volumes_as_counted(&r, count, 0.015, round);
        rig_close(&r);
    }
}

Test(medium, a_large_curved_volume_holds_what_is_inside_it) {
    const physd_shape_def volumes[] = {*SPHERE(30), *CYLINDER(30, 60), *CAPSULE(30, 100)};
    dice d = {2};
    for (uint32_t round = 0; round < 33; round++) {
        rig r = story_open_empty();
        physd_body_def def = filled_at(MEDIUM(), &volumes[round % 3], 0, 0, 0);
        def.rotation = roll_rotation(&d);
        const vec3 rim = {30, round % 3 == 1 && round % 2 ? 30 : 0, 0};
        def.position =
            point_add((point){0}, vec3_add(quat_rotate(def.rotation, rim), roll_vec3(&d, 0.2f)));
        rig_add(&r, def);
        add_still_body(&r, &d, round);
        expect_volumes_as_counted(&r, 1, 0.015, round);
        rig_close(&r);
    }
}

// ---- Seams and overlaps -------------------------------------------------------------------------

static uint32_t add_raft(rig *r) {
    return rig_add(r, afloat_at(BOX(2, 0.5f, 2), 0.4, 0.3, 0.5, 0.2));
}

static void expect_raft_at(rig *r, uint32_t raft, double height) {
    expect_below(run_to_sleep(r, raft, 60, 30), 30);
    expect_near(rig_body(r, raft).position.y, height, 0.002);
    expect_near(quat_rotate(rig_body(r, raft).rotation, (vec3){0, 1, 0}).y, 1, 1e-5);
}

Test(medium, pools_that_adjoin_or_overlap_are_one_pool) {
    const double offsets[] = {5, 4.6, 0};
    for (uint32_t i = 0; i < 3; i++) {
        rig r = rig_open();
        for (uint32_t k = 0; k < 4; k++)
            rig_add(&r, filled_at(MEDIUM(), BOX(10, 4, 10), k & 1 ? offsets[i] : -offsets[i], -2,
                                  k & 2 ? offsets[i] : -offsets[i]));
        expect_raft_at(&r, add_raft(&r), 0.05);
        rig_close(&r);
    }
}

// 0.8 of the slab's density is borne by the oil all round it, and the rest by 200 kg/m^3 more.
Test(medium, the_denser_fluid_prevails) {
    rig r = rig_open();
    rig_add(&r, filled_at(MEDIUM(.density = 800), BOX(10, 10, 10), 0, 0, 0));
    add_lake(&r, MEDIUM());
    expect_raft_at(&r, rig_add(&r, afloat_at(BOX(2, 0.5f, 2), 0.85, 0, 0.5, 0)), 0.125);
    rig_close(&r);
}

Test(medium, of_equally_dense_fluids_the_smaller_prevails) {
    rig r = rig_open();
    add_lake(&r, MEDIUM());
    physd_body_def river = filled_at(MEDIUM(.flow = {1, 0, 0}), BOX(200, 4, 20), 0, -2, 0);
    river.rotation = quat_from_turn((vec3){0, PI / 2, 0});
    rig_add(&r, river);
    const uint32_t raft = add_raft(&r);
    rig_step(&r, 40 * 60);
    expect_near(rig_body(&r, raft).velocity.z, -1, 0.02);
    expect_near(rig_body(&r, raft).position.y, 0.05, 0.001);
    rig_close(&r);
}

Test(medium, a_body_half_out_of_the_side_gets_half_the_buoyancy) {
    rig r = rig_open();
    rig_add(&r, filled_at(MEDIUM(), BOX(10, 4, 10), -5, -2, 0));
    physd_body_def def = afloat_at(BOX(2, 0.5f, 2), 0.2, 0, 0.5, 0);
    def.lock_rotation = true;
    expect_raft_at(&r, rig_add(&r, def), 0.05);
    rig_close(&r);
}

Test(medium, an_ocean_is_a_plane) {
    rig r = rig_open();
    rig_add(&r, filled_at(MEDIUM(), SHAPE(PLANE, .material = 0), 3e5, 0, 0));
    rig_add(&r, filled_at(MEDIUM(.density = 1.2f), BOX(50, 50, 50), 0, 0, 0));
    expect_raft_at(&r, add_raft(&r), 0.25 - 0.5 * (400 - 1.2) / (WATER - 1.2));
    expect_snapshot_reads(&r);
    rig_close(&r);
}

// ---- Gravity ------------------------------------------------------------------------------------

Test(medium, a_gravity_volume_replaces_the_worlds_and_the_smallest_prevails) {
    rig r = rig_open();
    physd_medium_def weightless = medium_def_defaults;
    weightless.gravity = (vec3){0};
    add_lake(&r, MEDIUM(.gravity = {0, 2, 1}));
    rig_add(&r, filled_at(&weightless, SPHERE(5), 50, -50, 0));
    physd_body_def def = dynamic_at(CUBE, 0, -50, 0);
    def.gravity_scale = 0.5f;
    const uint32_t lifted = rig_add(&r, def), adrift = rig_add(&r, dynamic_at(CUBE, 50, -50, 0));
    const uint32_t outside = rig_add(&r, dynamic_at(CUBE, 0, 50, 0));
    rig_step(&r, 60);
    expect_near(rig_body(&r, lifted).velocity.y, 1, 1e-4);
    expect_near(rig_body(&r, lifted).velocity.z, 0.5, 1e-4);
    expect_near(rig_body(&r, outside).velocity.y, -GRAVITY, 1e-3);
    cr_expect(rig_body(&r, adrift).position.y == -50 && is_asleep(rig_body(&r, adrift)));
    rig_close(&r);
}

Test(medium, a_swing_between_two_gravities_keeps_its_energy) {
    for (uint32_t rate = 20; rate <= 180; rate *= 3) {
        rig r = rig_open_at(rate);
        add_lake(&r, MEDIUM(.gravity = {0, 20, 0}));
        const uint32_t ball = rig_add(&r, dynamic_at(SPHERE(0.1f), 0, 2, 0));
        rig_step(&r, 30 * rate);
        for (uint32_t tick = 0; tick < 2 * rate && rig_body(&r, ball).position.y < 1; tick++)
            rig_step(&r, 1);
        const motion_row row = rig_body(&r, ball);
        expect_near(row.position.y + pow((double)row.velocity.y, 2) / (2 * GRAVITY), 2, 0.1);
        rig_close(&r);
    }
}

Test(medium, a_ball_comes_to_rest_and_water_has_its_surface_by_the_local_gravity) {
    rig r = rig_open();
    rig_add(&r, filled_at(MEDIUM(.gravity = {-5, 0, 0}), BOX(100, 100, 100), 0, 0, 0));
    rig_add(&r, filled_at(MEDIUM(), BOX(10, 10, 10), -5, 0, 0));
    rig_add(&r, static_at(BOX(2, 10, 10), -1, 20, 0));
    physd_body_def def = dynamic_at(SPHERE(0.5f), 2, 20, 0);
    def.restitution = 0.6f;
    const uint32_t ball = rig_add(&r, def);
    const uint32_t raft = rig_add(&r, afloat_at(BOX(0.5f, 2, 2), 0.4, 0.5, 0, 0));
    rig_step(&r, 20 * 60);
    cr_expect(is_asleep(rig_body(&r, ball)) && is_asleep(rig_body(&r, raft)));
    expect_near(rig_body(&r, ball).position.x, 0.5, 0.001);
    expect_near(rig_body(&r, raft).position.x, 0.05, 0.003);
    rig_close(&r);
}

// ---- Changes ------------------------------------------------------------------------------------

Test(medium, whatever_changes_it_wakes_those_in_it) {
    const struct {
        uint64_t changes;
        physd_body_def def;
        double height; // or below 0 if it then sinks to the floor
    } cases[] = {
        {PHYSD_SET_BODY_MEDIUM, {.medium = MEDIUM(.density = 2000)}, 0.15},
        {PHYSD_SET_BODY_MEDIUM, {.medium = NULL}, -1},
        {PHYSD_SET_BODY_POSITION, {.position = {0, -1, 0}}, 1.05},
        {PHYSD_SET_BODY_POSITION, {.position = {0, -200, 0}}, -1},
        {PHYSD_SET_BODY_SHAPE, {.shape = BOX(10, 5, 10)}, 0.55},
        {PHYSD_SET_BODY_MASK, {.mask = 0}, -1},
        {0, {0}, -1}, // it is removed
    };
    for (uint32_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rig r = rig_open();
        rig_add(&r, static_at(BOX(10, 1, 10), 0, -1.75, 0));
        const uint32_t pool = rig_add(&r, filled_at(MEDIUM(), BOX(10, 4, 10), 0, -2, 0));
        const uint32_t raft = add_raft(&r);
        expect_raft_at(&r, raft, 0.05);
        if (cases[i].changes)
            rig_set(&r, pool, cases[i].changes, cases[i].def);
        else
            rig_remove(&r, pool);
        expect_raft_at(&r, raft, cases[i].height);
        rig_close(&r);
    }
}

Test(medium, a_new_one_wakes_what_it_covers_and_nothing_else) {
    for (uint32_t filled_later = 0; filled_later < 2; filled_later++) {
        rig r = rig_open();
        rig_add_floor(&r);
        const uint32_t raft = add_raft(&r), dry = rig_add(&r, dynamic_at(CUBE, 20, 0.5, 0));
        const physd_body_def pool = filled_at(MEDIUM(), BOX(10, 2, 10), 0, 1, 0);
        if (filled_later)
            rig_add(&r, filled_at(NULL, pool.shape, 0, 1, 0));
        expect_raft_at(&r, raft, 0.25);
        if (filled_later)
            rig_set(&r, r.bodies - 1, PHYSD_SET_BODY_MEDIUM, pool);
        else
            rig_add(&r, pool);
        rig_step(&r, 2);
        cr_expect(is_asleep(rig_body(&r, dry)));
        expect_raft_at(&r, raft, 2.05);
        rig_close(&r);
    }
}

Test(medium, a_kinematic_one_takes_its_water_along) {
    rig r = rig_open();
    physd_body_def tank = filled_at(MEDIUM(), BOX(100, 4, 100), 0, -2, 0);
    tank.type = PHYSD_BODY_KINEMATIC;
    const uint32_t pool = rig_add(&r, tank), raft = add_raft(&r);
    expect_raft_at(&r, raft, 0.05);
    rig_move_kinematic(&r, pool, (point){30, 4, 0}, QUAT_IDENTITY, 60 * 60);
    rig_step(&r, 50 * 60);
    expect_near(rig_body(&r, raft).position.y, 5.05, 0.002);
    expect_near(rig_body(&r, raft).velocity.x, 0.5, 0.005);
    rig_step(&r, 10 * 60);
    expect_raft_at(&r, raft, 6.05);
    rig_close(&r);
}

// ---- Repeating ----------------------------------------------------------------------------------

static rig open_flood(uint32_t threads, const physd_medium_def *m, double level) {
    world_config config = world_config_defaults();
    config.max_bodies = config.max_joints = 2048;
    config.threads = threads;
    rig r = rig_open_with(config);
    crowd_add(&r, (crowd_plan){.bodies = 900, .spread = 10, .seed = 3});
    rig_add(&r, filled_at(m, BOX(40, 4, 40), 0, level - 2, 0));
    return r;
}

Test(medium, threads_and_rewinds_change_no_bit) {
    rig one = open_flood(1, MEDIUM(.density = 20, .flow = {1, 0, 0}), 2);
    rig two = open_flood(2, MEDIUM(.density = 20, .flow = {1, 0, 0}), 2);
    rig_step(&one, 90);
    rig_step(&two, 40);
    rig_checkpoint(&two, OP_CHECKPOINT, 1);
    rig_remove(&two, two.bodies - 1);
    rig_step(&two, 10);
    rig_checkpoint(&two, OP_REWIND, 1);
    rig_step(&two, 50);
    cr_expect_eq(rig_hash(&one), rig_hash(&two));
    expect_snapshot_reads(&one);
    rig_close(&one);
    rig_close(&two);
}

Test(medium, it_changes_no_bit_of_those_outside_it) {
    rig wet = open_flood(1, MEDIUM(), -30), dry = open_flood(1, NULL, -30);
    rig_step(&wet, 60);
    rig_step(&dry, 60);
    for (uint32_t slot = 0; slot < wet.bodies; slot++)
        expect_near(distance_between(rig_body(&wet, slot).position, rig_body(&dry, slot).position),
                    0, 0);
    rig_close(&wet);
    rig_close(&dry);
}

// ---- Bad input ----------------------------------------------------------------------------------

static void expect_refused(rig *r, order o, const char *words) {
    const uint64_t hash = rig_hash(r);
    cr_expect_eq(rig_try(r, &o, &(world_answer){0}), PHYSD_INVALID, "%s", words);
    cr_expect(strstr(r->error.message, words), "%s", r->error.message);
    cr_expect_eq(rig_hash(r), hash);
}

Test(medium, one_that_could_not_act_is_refused) {
    rig r = rig_open();
    const physd_body_id pool = slot_id(add_lake(&r, MEDIUM()));
    const float heights[4] = {0};
    physd_body_def def = dynamic_at(
        SHAPE(HEIGHTFIELD, .heights = ARRAY(heights), .columns = 2, .spacing = 1), 0, 0, 0);
    expect_refused(&r, (order){.set_body = {OP_SET_BODY, pool, def, PHYSD_SET_BODY_SENSOR}},
                   "a body with a medium must be a sensor");
    expect_refused(&r, (order){.set_body = {OP_SET_BODY, pool, def, PHYSD_SET_BODY_TYPE}},
                   "must be static or kinematic");
    expect_refused(&r, (order){.set_body = {OP_SET_BODY, pool, def, PHYSD_SET_BODY_SHAPE}},
                   "must have a shape with an inside");
    def = filled_at(MEDIUM(.flow = {1, 0, 0}, .gravity = {0, 1, 0}), CUBE, 0, 0, 0);
    expect_refused(&r, order_to_add(1, def), "medium.flow needs a density");
    def.medium = MEDIUM(.gravity = {0, NAN, 0});
    expect_refused(&r, order_to_add(1, def), "medium.gravity must be finite");
    rig_close(&r);
}
