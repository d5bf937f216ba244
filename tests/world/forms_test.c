// Planes, tapered shapes, holes, scales and compounds of shared shapes, in a world.
#include "server/collide/shapes/geometry.h"
#include "server/world/snapshot.h"
#include "server/world/state.h"
#include "tests/world/rig.h"

TestSuite(forms, .timeout = 120);

#define PLANE SHAPE(PLANE, .material = 0)
#define CONE(r, h) SHAPE(CYLINDER, .radius = (r), .height = (h), .tapered = 1)
#define SHARED(slot, ...) SHAPE(SHARED, .shape = {slot, PHYSD_ANY_GENERATION}, __VA_ARGS__)
#define COMPOUND(...) SHAPE(COMPOUND, .children = ARRAY(((physd_child[]){__VA_ARGS__})))
#define CHILD(def, x, y, z) \
    {                       \
        def, {x, y, z}, {   \
            0, 0, 0, 1      \
        }                   \
    }

static const vec3 tile_corners[] = {{0, 0, 0}, {0, 0, 1}, {1, 0, 0}, {1, 0, 1}};
static const physd_triangle tile_faces[] = {{{0, 1, 2}}, {{3, 2, 1}}};
static const vec3 cube_corners[] = {{-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {1, 1, -1},
                                    {-1, -1, 1},  {1, -1, 1},  {-1, 1, 1},  {1, 1, 1}};
#define TILE SHAPE(MESH, .vertices = ARRAY(tile_corners), .triangles = ARRAY(tile_faces))
#define HULL_CUBE(...) SHAPE(HULL, .points = ARRAY(cube_corners), __VA_ARGS__)

static order to_share(uint32_t slot, const physd_shape_def *def) {
    return (order){.add_shape = {OP_ADD_SHAPE, {slot, PHYSD_ANY_GENERATION}, def}};
}

static void share(rig *r, uint32_t slot, const physd_shape_def *def) {
    const order o = to_share(slot, def);
    rig_do(r, &o);
}

static physd_body_def scaled(physd_body_def def, vec3 scale) {
    def.scale = scale;
    return def;
}

static order to_scale(uint32_t slot, vec3 scale) {
    return (order){
        .set_body = {OP_SET_BODY, slot_id(slot), {.scale = scale}, PHYSD_SET_BODY_SCALE}};
}

// ---- Ground -------------------------------------------------------------------------------------

enum { GROUNDS = 5 };

// Flat at y = 0 for 10 m around `at`, with a seam at its x if it has any.
static void add_ground(rig *r, uint32_t kind, point at) {
    static const float flat[4 * 4];
    const physd_body_def left = static_at(SHARED(0), at.x, 0, at.z - 10);
    share(r, 0, TILE);
    if (kind == 0) {
        rig_add(r, static_at(PLANE, 0, 0, 0));
    } else if (kind == 1) {
        rig_add(r, scaled(left, (vec3){-10, 1, 20}));
        rig_add(r, scaled(left, (vec3){10, -3, 20}));
    } else if (kind == 2) {
        rig_add(r, static_at(COMPOUND(CHILD(SHARED(0, .scale = {-10, 1, 20}), 0, 0, 0),
                                      CHILD(SHARED(0, .scale = {10, 1, 20}), 0, 0, 0)),
                             at.x, 0, at.z - 10));
    } else if (kind == 3) {
        rig_add(r, scaled(static_at(
                              COMPOUND(CHILD(SHARED(0), 0, 0, 0), CHILD(CUBE, -0.5f, -0.5f, 0.5f)),
                              at.x, 0, at.z - 10),
                          (vec3){-10, 2, 20}));
    } else {
        const physd_shape_def *grid = SHAPE(HEIGHTFIELD, .heights = ARRAY(flat), .columns = 4,
                                            .spacing = 1, .holes = ARRAY((uint32_t[]){0}));
        rig_add(r, scaled(static_at(grid, at.x + 10, 0, at.z - 20), (vec3){-20.f / 3, 1, 12}));
    }
}

// Each is 0.4 high, and can stand.
static const physd_shape_def movers[] = {
    {sizeof *movers, PHYSD_SHAPE_SPHERE, .radius = 0.2f},
    {sizeof *movers, PHYSD_SHAPE_BOX, .size = {0.4f, 0.4f, 0.4f}},
    {sizeof *movers, PHYSD_SHAPE_CYLINDER, .radius = 0.25f, .height = 0.4f, .tapered = 1},
    {sizeof *movers, PHYSD_SHAPE_CYLINDER, .radius = 0.2f, .height = 0.4f, .top_radius = 0.3f},
    {sizeof *movers, PHYSD_SHAPE_CAPSULE, .radius = 0.17f, .height = 0.4f, .top_radius = 0.05f},
    {sizeof *movers, PHYSD_SHAPE_HULL, .points = {cube_corners, 8, sizeof(vec3)},
     .scale = {-0.3f, 0.2f, 0.25f}},
};
enum { MOVERS = sizeof movers / sizeof *movers };

Test(forms, nothing_trips_on_any_ground_at_any_rate_or_place) {
    for (uint32_t i = 0; i < 3 * GROUNDS * MOVERS; i++) {
        const uint32_t round = i / (GROUNDS * MOVERS), rate = (uint32_t[]){60, 20, 240}[round];
        const point at = {round ? 5e5 : 0, 0, round == 2 ? -3e6 : 0};
        rig r = rig_open_at(rate);
        add_ground(&r, i % GROUNDS, at);
        physd_body_def def = dynamic_at(&movers[i / GROUNDS % MOVERS], at.x - 4, 0.2, at.z);
        def.friction = 0;
        def.lock_rotation = def.shape->type == PHYSD_SHAPE_CAPSULE; // which would fall over
        const uint32_t slot = rig_add(&r, def);
        rig_step(&r, rate / 4);
        rig_impulse(&r, slot, (vec3){5, 0, 0});
        float bump = 0;
        for (uint32_t tick = 0; tick < 3 * rate / 2; tick++) {
            rig_step(&r, 1);
            const motion_row now = rig_body(&r, slot);
            bump = max_f(bump, vec3_length(vec3_sub(now.velocity, (vec3){5, 0, 0})) +
                                   vec3_length(now.angular_velocity) / 5);
        }
        cr_expect(bump < 0.01f && fabs(rig_body(&r, slot).position.y - 0.2) < 0.005, "case %u: %g",
                  i, (double)bump);
        rig_close(&r);
    }
}

Test(forms, nothing_tunnels_through_any_ground) {
    for (uint32_t i = 0; i < 6 * GROUNDS * MOVERS; i++) {
        dice d = {i};
        rig r = rig_open();
        add_ground(&r, i % GROUNDS, (point){0});
        physd_body_def def =
            scaled(dynamic_at(&movers[i / GROUNDS % MOVERS], 0, (double)roll(&d, 1, 6), 0),
                   vec3_splat(i % 4 ? 0.1f : -1));
        def.rotation = roll_rotation(&d);
        def.velocity = vec3_add(roll_vec3(&d, 10), (vec3){0, -300, 0});
        def.angular_velocity = roll_vec3(&d, 20);
        const uint32_t slot = rig_add(&r, def);
        for (uint32_t tick = 0; tick < 5; tick++) {
            rig_step(&r, 1);
            const point now = rig_body(&r, slot).position;
            cr_expect(now.y > 0 || fabs(now.x) > 9 || fabs(now.z) > 5, "case %u: %g", i, now.y);
        }
        rig_close(&r);
    }
}

static physd_moved walk(rig *r, uint32_t slot, vec3 step, uint32_t ticks) {
    physd_moved moved = {0};
    for (uint32_t tick = 0; tick < ticks; tick++) {
        const order o = {.ask_move_character = {OP_ASK_MOVE_CHARACTER, slot_id(slot), step}};
        moved = *(const physd_moved *)rig_do(r, &o).items;
        rig_step(r, 1);
    }
    return moved;
}

static uint32_t add_walker(rig *r, point feet) {
    order o = order_of(OP_ADD_CHARACTER);
    o.add_character.body = slot_id(r->bodies);
    o.add_character.def.position = point_add(feet, (vec3){0, 0.9f, 0});
    rig_do(r, &o);
    return r->bodies++;
}

Test(forms, a_character_walks_evenly_over_any_ground) {
    for (uint32_t i = 0; i < 2 * GROUNDS; i++) {
        const point at = {i < GROUNDS ? 0 : 5e5, 0, 0};
        rig r = rig_open();
        add_ground(&r, i % GROUNDS, at);
        const uint32_t slot = add_walker(&r, (point){at.x - 3, 0, 0});
        for (uint32_t tick = 1; tick <= 60; tick++) {
            const physd_moved now = walk(&r, slot, (vec3){0.1f, -0.01f, 0}, 1);
            cr_assert(now.grounded && fabs(now.position.x - (at.x - 3 + 0.1 * tick)) < 1e-4 &&
                          fabs(now.position.y - 0.9) < 0.003,
                      "case %u, tick %u", i, tick);
        }
        rig_close(&r);
    }
}

Test(forms, a_character_climbs_a_low_cone_but_not_a_steep_one) {
    for (uint32_t steep = 0; steep < 2; steep++) {
        const float height = steep ? 8 : 2;
        rig r = rig_open();
        rig_add(&r, static_at(PLANE, 0, 0, 0));
        rig_add(&r, static_at(CONE(4, height), 0, (double)height / 2, 0));
        const uint32_t slot = add_walker(&r, (point){-5, 0, 0});
        const physd_moved end = walk(&r, slot, (vec3){0.05f, -0.02f, 0}, 70);
        // On a slope of s, the centre of its lower ball is r sqrt(1 + s^2) above the surface.
        const double on_slope = (4 + end.position.x) / 2 + 0.3 * sqrt(1.25) + 0.6;
        expect_near(end.position.y, steep ? 0.9 : on_slope, 0.005);
        cr_expect(end.grounded && (steep ? end.position.x < -4.1 : end.position.x > -2));
        rig_close(&r);
    }
}

Test(forms, bodies_and_characters_fall_through_a_hole_and_rest_on_its_rim) {
    static const float flat[4 * 4];
    rig r = rig_open();
    rig_add(&r, static_at(SHAPE(HEIGHTFIELD, .heights = ARRAY(flat), .columns = 4, .spacing = 1,
                                .holes = ARRAY(((uint32_t[]){4, 8}))),
                          0, 0, 0));
    const uint32_t small = rig_add(&r, dynamic_at(SPHERE(0.45f), 1.5, 0.5, 1.5));
    const uint32_t large = rig_add(&r, dynamic_at(SPHERE(0.6f), 1.5, 2, 1.5));
    const uint32_t walker = add_walker(&r, (point){2.5, 0, 2.5});
    cr_expect_not(rig_ray(&r, (point){2.9, 1, 2.9}, (vec3){0, -1, 0}, 9).found);
    expect_below(walk(&r, walker, (vec3){0, -0.1f, 0}, 120).position.y, -9);
    expect_below(rig_body(&r, small).position.y, -9);
    expect_near(rig_body(&r, large).position.y, sqrt(0.6 * 0.6 - 0.5 * 0.5), 0.005);
    rig_close(&r);
}

// ---- Planes -------------------------------------------------------------------------------------

Test(forms, a_ball_rolls_down_a_tilted_plane_and_one_below_it_comes_up) {
    rig r = rig_open();
    physd_body_def slope = static_at(PLANE, 0, 0, 0);
    slope.rotation = quat_from_turn((vec3){0, 0, 0.3f});
    rig_add(&r, slope);
    const vec3 up = quat_rotate(slope.rotation, (vec3){0, 1, 0});
    physd_body_def def = dynamic_at(SPHERE(0.5f), (double)up.x / 2, (double)up.y / 2, 0);
    def.angular_damping = 0;
    const uint32_t ball = rig_add(&r, def), buried = rig_add(&r, dynamic_at(CUBE, 0, -3, 900));
    rig_step(&r, 120);
    expect_near(vec3_length(rig_body(&r, ball).velocity), 2 * GRAVITY * sin(0.3) * 5 / 7, 0.02);
    rig_step(&r, 240);
    expect_near(vec3_dot(point_sub(rig_body(&r, buried).position, (point){0}), up), 0.5, 0.005);
    cr_expect(is_asleep(rig_body(&r, buried)));
    rig_close(&r);
}

Test(forms, a_kinematic_plane_lifts_and_tips_and_a_sensor_plane_notices) {
    rig r = rig_open();
    physd_body_def def = static_at(PLANE, 0, 0, 0);
    def.type = PHYSD_BODY_KINEMATIC;
    const uint32_t lift = rig_add(&r, def), crate = rig_add(&r, dynamic_at(CUBE, 10, 0.5, 0));
    def = scaled(static_at(PLANE, 0, 4.5, 0), (vec3){1, -1, 1});
    def.sensor = true;
    const uint32_t ceiling = rig_add(&r, def);
    rig_step(&r, 60);
    rig_move_kinematic(&r, lift, (point){0, 2, 0}, QUAT_IDENTITY, 120);
    rig_step(&r, 180);
    expect_near(rig_body(&r, crate).position.y, 2.5, 0.005);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, ceiling, crate), 0);
    rig_move_kinematic(&r, lift, (point){0, 2, 0}, quat_from_turn((vec3){0, 0, 0.2f}), 240);
    rig_step(&r, 300);
    expect_near(rig_body(&r, crate).position.y, 2 + 10 * sin(0.2) + 0.5 * cos(0.2), 0.01);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, ceiling, crate), 1);
    expect_snapshot_reads(&r);
    rig_close(&r);
}

// ---- Tapered shapes -----------------------------------------------------------------------------

Test(forms, a_cone_rolls_round_its_tip) {
    for (uint32_t kind = 0; kind < GROUNDS; kind++) {
        const float lean = atanf(0.3f), slant = hypotf(0.3f, 1);
        rig r = rig_open();
        add_ground(&r, kind, (point){0});
        physd_body_def def = dynamic_at(CONE(0.3f, 1), 0, 0, 0);
        def.rotation = quat_from_turn((vec3){0, 0, PI / 2 + lean});
        const vec3 to_tip = quat_rotate(def.rotation, (vec3){0, 0.5f, 0});
        def.position = point_add((point){0}, vec3_neg(to_tip));
        def.angular_velocity = (vec3){3, 0, 0}; // about the line on which it lies
        def.velocity = vec3_cross(def.angular_velocity, vec3_scale(to_tip, -1.5f));
        def.angular_damping = 0;
        const uint32_t slot = rig_add(&r, def);
        rig_step(&r, 120);
        const motion_row end = rig_body(&r, slot);
        const vec3 axis = quat_rotate(end.rotation, (vec3){0, 0.5f, 0});
        expect_below(distance_between(point_add(end.position, axis), (point){0}),
                     0.02 * (double)slant);
        // The line goes round at w tan(lean).
        expect_near(fabsf(atan2f(axis.z, -axis.x)), 2 * 3 * 0.3, 0.05);
        rig_close(&r);
    }
}

Test(forms, a_crate_sleeps_on_the_side_of_a_large_tapered_shape) {
    for (uint32_t i = 0; i < 4; i++) {
        rig r = rig_open();
        const physd_shape_def *under =
            i % 2 ? SHAPE(CAPSULE, .radius = 9, .height = 40, .top_radius = 4) : CONE(12, 30);
        const float lean = i % 2 ? asinf(5.f / 27) : atanf(0.4f);
        physd_body_def def = static_at(under, 0, 0, 0);
        def.rotation = quat_from_turn((vec3){0, 0, i < 2 ? PI / 2 - lean : PI / 2 + lean});
        rig_add(&r, scaled(def, (vec3){1, i < 2 ? 1 : -1, 1}));
        const physd_hit top = rig_ray(&r, (point){0, 50, 0}, (vec3){0, -1, 0}, 99);
        expect_near(top.normal.y, 1, 1e-6);
        const uint32_t crate = rig_add(&r, dynamic_at(CUBE, 0, top.point.y + 0.55, 0.1));
        rig_step(&r, 240);
        cr_expect(is_asleep(rig_body(&r, crate)), "case %u", i);
        expect_near(rig_body(&r, crate).position.y, top.point.y + 0.5, 0.005);
        rig_close(&r);
    }
}

// ---- Scale --------------------------------------------------------------------------------------

static vec3 spin_from_unit_torques(rig *r, uint32_t slot) {
    rig_do(r,
           &(order){.apply_torque_impulse = {OP_APPLY_TORQUE_IMPULSE, slot_id(slot), {1, 1, 1}}});
    return rig_body(r, slot).angular_velocity;
}

Test(forms, a_scaled_body_weighs_and_turns_as_the_box_that_it_is) {
    const physd_shape_def *cubes[] = {
        BOX(2, 2, 2), SHARED(0), HULL_CUBE(.material = 0),
        COMPOUND(CHILD(SHARED(0, .scale = {0.25f, 1, -1}), 0.75f, 0, 0),
                 CHILD(BOX(1.5f, 2, 2), -0.25f, 0, 0))};
    for (uint32_t i = 0; i < 8; i++) {
        rig r = rig_open();
        share(&r, 0, HULL_CUBE(.material = 0));
        physd_body_def def = scaled(dynamic_at(cubes[i % 4], 0, 0, 0),
                                    i < 4 ? (vec3){-0.5f, 1, 1.5f} : vec3_splat(7));
        def.mass = PHYSD_FROM_SHAPE;
        def.density = 2;
        const uint32_t slot = rig_add(&r, def);
        if (i >= 4) // a new scale replaces the old one
            rig_do(&r, (order[]){to_scale(slot, (vec3){0.5f, -1, -1.5f})});
        const vec3 spin = spin_from_unit_torques(&r, slot); // of 12 kg, 1 by 2 by 3
        expect_near(r.world->sim.briefs[slot].mass, 12, 1e-4);
        expect_below(vec3_length(vec3_sub(spin, (vec3){1.f / 13, 1.f / 10, 1.f / 5})), 1e-5);
        expect_near(rig_ray(&r, (point){0, 0, 9}, (vec3){0, 0, -1}, 99).distance, 7.5, 1e-5);
        rig_close(&r);
    }
}

Test(forms, a_new_scale_wakes_what_rests_on_it_and_outlasts_a_new_shape) {
    rig r = rig_open();
    const uint32_t plinth = rig_add(&r, scaled(static_at(CUBE, 0, 0, 0), (vec3){3, 4, 3}));
    const uint32_t crate = rig_add(&r, dynamic_at(CUBE, 0, 2.5, 0));
    rig_step(&r, 90);
    cr_assert(is_asleep(rig_body(&r, crate)));
    rig_do(&r, (order[]){to_scale(plinth, (vec3){3, 2, 3})});
    rig_step(&r, 90);
    expect_near(rig_body(&r, crate).position.y, 1.5, 0.005);
    rig_set(&r, plinth, PHYSD_SET_BODY_SHAPE, static_at(CYLINDER(1, 0.5f), 0, 0, 0));
    rig_step(&r, 90);
    expect_near(rig_body(&r, crate).position.y, 1, 0.005);
    rig_close(&r);
}

static void expect_refusal(rig *r, order o, const char *words) {
    const uint64_t before = rig_hash(r);
    cr_expect_neq(rig_try(r, &o, NULL), PHYSD_OK, "%s", words);
    cr_expect(strstr(r->error.message, words), "\"%s\" lacks \"%s\"", r->error.message, words);
    cr_expect_eq(rig_hash(r), before);
}

static void expect_bad_scale(rig *r, const physd_shape_def *def, vec3 scale, const char *words) {
    expect_refusal(r, order_to_add(9, scaled(static_at(def, 0, 0, 0), scale)), words);
}

Test(forms, what_cannot_be_made_is_refused_with_the_reason) {
    rig r = rig_open();
    share(&r, 0, TILE);
    share(&r, 1, PLANE);
    const physd_shape_def *turned =
        COMPOUND(CHILD(CUBE, 0, 0, 0), {CUBE, {0, 0, 0}, {0, 0.3f, 0, 1}});
    const vec3 one = vec3_splat(1), tall = {1, 2, 1};
    expect_bad_scale(
        &r, SPHERE(1), tall,
        "all axes for the type \"sphere\" (got [1, 2, 1]); for a stretched one use a hull");
    expect_bad_scale(&r, CAPSULE(1, 3), tall, "all axes for the type \"capsule\"");
    expect_bad_scale(&r, CONE(1, 3), (vec3){1, 1, 2}, "X and Z for the type \"cylinder\"");
    expect_bad_scale(&r, SHAPE(SDF, .source = CUBE, .spacing = 0.2f), tall, "scale its source");
    expect_bad_scale(&r, turned, (vec3){2, 1, 1}, "scale would shear child 1");
    expect_bad_scale(&r, COMPOUND(CHILD(SPHERE(1), 0, 0, 0)), tall, "scale does not suit child 0");
    expect_bad_scale(&r, CUBE, (vec3){0, 0, 0}, "scale must not be 0");
    expect_bad_scale(&r, CUBE, (vec3){1, 0, 1}, "scale must be 0.0001 to 10000");
    expect_bad_scale(&r, CUBE, (vec3){1, 5e-4f, 1}, "scale goes too far: shape.size");
    expect_bad_scale(&r, HULL_CUBE(.material = 0), (vec3){1, 1e-4f, 1}, "0.0002 m across");
    expect_bad_scale(&r, HULL_CUBE(.scale = {99, 1, 1}), (vec3){9e3f, 1, 1},
                     "scale must be 0.0001 to 10000");
    expect_bad_scale(&r, COMPOUND(CHILD(SHARED(0), 500, 0, 0)), vec3_splat(1e3f),
                     "would reach 501000 m");
    expect_bad_scale(&r, COMPOUND(CHILD(SHARED(7), 0, 0, 0)), one,
                     "children[0]: there is no shape in slot 7");
    expect_bad_scale(&r, COMPOUND(CHILD(SHARED(1), 0, 0, 0)), one,
                     "children[0].shape cannot be a plane");
    expect_bad_scale(&r, COMPOUND(CHILD(PLANE, 0, 0, 0)), one,
                     "children[0].shape cannot be a plane");
    expect_bad_scale(&r, SHAPE(SDF, .source = PLANE, .spacing = 1), one, "for a plane use a box");
    expect_bad_scale(&r, SHAPE(CAPSULE, .radius = 0.1f, .height = 1, .top_radius = 0.6f), one,
                     "twice the radius: 1.2");
    expect_bad_scale(&r,
                     SHAPE(HEIGHTFIELD, .heights = ARRAY((float[4]){0}), .columns = 2, .spacing = 1,
                           .holes = ARRAY((uint32_t[]){1})),
                     one, "holes[0] names cell 1");
    expect_refusal(&r, order_to_add(9, dynamic_at(PLANE, 0, 0, 0)), "must be static or kinematic");
    expect_refusal(&r, order_to_add(9, dynamic_at(COMPOUND(CHILD(SHARED(0), 0, 0, 0)), 0, 0, 0)),
                   "must be static or kinematic");
    const uint32_t slot = rig_add(&r, scaled(static_at(turned, 0, 0, 0), tall));
    expect_refusal(&r,
                   (order){.set_body = {OP_SET_BODY, slot_id(slot), static_at(SPHERE(1), 0, 0, 0),
                                        PHYSD_SET_BODY_SHAPE}},
                   "all axes");
    for (uint32_t depth = 1; depth <= LIMIT_NESTING; depth++)
        share(&r, depth + 1, COMPOUND(CHILD(SHARED(depth == 1 ? 0 : depth), 0, 0, 0)));
    expect_refusal(&r, to_share(20, COMPOUND(CHILD(SHARED(LIMIT_NESTING + 1), 0, 0, 0))), "8 deep");
    rig_close(&r);
}

// ---- Sharing ------------------------------------------------------------------------------------

Test(forms, a_group_sees_the_shapes_and_scales_of_its_earlier_orders) {
    const order orders[] = {
        to_share(0, SPHERE(0.5f)),
        to_share(1, COMPOUND(CHILD(SHARED(0), 0, 1, 0))),
        order_to_add(0, static_at(COMPOUND(CHILD(SHARED(1), 0, 1, 0)), 0, 0, 0)),
        {.remove_shape = {OP_REMOVE_SHAPE, {0, PHYSD_ANY_GENERATION}}},
        to_scale(0, (vec3){2, -2, 2}),
        to_scale(0, (vec3){1, 2, 1}),
        to_share(2, COMPOUND(CHILD(SHARED(0), 0, 0, 0))),
    };
    enum { COUNT = sizeof orders / sizeof *orders, GOOD = COUNT - 2 };
    rig r = rig_open();
    shape built[COUNT] = {0};
    for (uint32_t i = 0; i < COUNT; i++) {
        const physd_shape_def *def = order_shape(&orders[i]);
        cr_assert(!def || shape_create(def, &built[i], NULL) == PHYSD_OK);
        const physd_status status =
            world_dry_run(r.world, &orders[i], built[i].geometry ? &built[i] : NULL, &r.error);
        cr_expect_eq(status == PHYSD_OK, i < GOOD, "order %u", i);
    }
    world_accept_dry_run(r.world);
    for (uint32_t i = 0; i < GOOD; i++)
        cr_assert_eq(
            world_apply(r.world, &orders[i], built[i].geometry ? &built[i] : NULL, NULL, &r.error),
            PHYSD_OK);
    cr_expect_null(r.world->staged.prebuilt.first);
    world_end_dry_run(r.world);
    expect_near(rig_ray(&r, (point){0, 0, 0}, (vec3){0, -1, 0}, 9).distance, 3, 1e-5);
    for (uint32_t i = 0; i < COUNT; i++)
        shape_release(&built[i]);
    rig_close(&r);
}

Test(forms, instances_share_one_geometry_even_after_a_snapshot) {
    rig r = rig_open(), copy = rig_open();
    share(&r, 0, TILE);
    rig_add(&r, scaled(static_at(SHARED(0), 0, 0, 0), (vec3){2, 1, -3}));
    rig_add(&r, static_at(
                    COMPOUND(CHILD(CUBE, 0, 0, 0), CHILD(SHARED(0, .scale = {-4, 1, 1}), 0, 0, 0)),
                    0, 5, 0));
    rig_do(&r, &(order){.remove_shape = {OP_REMOVE_SHAPE, {0, PHYSD_ANY_GENERATION}}});
    saved_world *saved, *read;
    void *bytes;
    size_t size;
    cr_assert(!world_capture(r.world, false, &saved, NULL) &&
              !snapshot_write(saved, &bytes, &size, NULL) &&
              !snapshot_read(bytes, size, &read, NULL) && !world_restore(copy.world, read, NULL));
    cr_expect_eq(rig_hash(&copy), rig_hash(&r));
    for (rig *each = &r; each; each = each == &r ? &copy : NULL) {
        const body *all = each->world->sim.bodies;
        cr_expect_eq(all[0].shape.geometry, all[1].shape.geometry->children[1].shape.geometry);
        const physd_hit hit = rig_ray(each, (point){-3, 9, 0.5}, (vec3){0, -1, 0}, 9);
        cr_expect(hit.distance == 4 && hit.part == 1);
        rig_close(each);
    }
    free(bytes);
    saved_world_release(saved);
    saved_world_release(read);
}
