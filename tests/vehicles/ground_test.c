// What wheels stand on: any shape, its materials, kerbs and jumps, and ground that moves.
#include "tests/vehicles/garage.h"

#include "server/collide/cast/cast.h"
#include "server/collide/narrow/cull.h"
#include "server/features/vehicle/wheel_cast.h"

TestSuite(ground, .timeout = 120);

// A strip along Z, 8 m wide, of cells that are half a metre long.
enum { ACROSS = 9, ALONG = 401 };

typedef struct strip {
    vec3 vertices[ACROSS * ALONG];
    physd_triangle triangles[2 * (ACROSS - 1) * (ALONG - 1)];
    physd_shape_def shape;
} strip;

static const physd_shape_def *strip_of(vec3 (*place)(float x, float z)) {
    static strip s;
    uint32_t count = 0;
    for (uint32_t i = 0; i < ACROSS * ALONG; i++) {
        const uint32_t column = i % ACROSS, row = i / ACROSS;
        s.vertices[i] = place((float)column - 4, 0.5f * (float)row - 10);
        if (column + 1 < ACROSS && row + 1 < ALONG) {
            s.triangles[count++] = (physd_triangle){{i, i + ACROSS, i + 1}};
            s.triangles[count++] = (physd_triangle){{i + 1, i + ACROSS, i + ACROSS + 1}};
        }
    }
    s.shape = *SHAPE(MESH, .vertices = ARRAY(s.vertices), .triangles = ARRAY(s.triangles));
    return &s.shape;
}

static vec3 flat(float x, float z) {
    return (vec3){x, 0, z};
}

static vec3 with_kerb(float x, float z) {
    return (vec3){x, z > 30 ? 0.15f : 0, z == 30.5f ? 30 : z};
}

static vec3 rough(float x, float z) {
    return (vec3){x, 0.12f * sinf(2.1f * x + z) * cosf(2.9f * z), z};
}

static uint32_t add_ground(track *t, const physd_shape_def *s, double x, double y, double z) {
    physd_body_def def = static_at(s, x, y, z);
    def.friction = 1;
    return rig_add(&t->r, def);
}

// ---- Casts --------------------------------------------------------------------------------------

Test(ground, a_wheel_rests_where_a_general_cast_of_a_cylinder_stops) {
    static const vec3 gem[] = {{-1, 0, -1},   {1, 0, -1},      {1, 0, 1},
                               {-1, 0.1f, 1}, {0.2f, 0.3f, 0}, {0, -1, 0}};
    float heights[64];
    dice d = {7};
    for (uint32_t i = 0; i < 64; i++)
        heights[i] = roll(&d, -0.05f, 0.05f);
    const physd_child parts[] = {{BOX(1, 0.3f, 2), {0.5f, -0.1f, 0}, {0.1f, 0, 0, 1}},
                                 {SPHERE(0.8f), {-0.5f, -0.7f, 0}, QUAT_IDENTITY}};
    const physd_child mixed[] = {{strip_of(rough), {0, 0, -3}, {0, 0.3f, 0, 1}}, parts[0]};
    const physd_shape_def *const shapes[] = {
        strip_of(rough),
        SHAPE(PLANE, .material = 1),
        SHAPE(CYLINDER, .radius = 2, .top_radius = 0.5f, .height = 0.4f),
        SHAPE(COMPOUND, .children = ARRAY(mixed)),
        BOX(1.5f, 0.2f, 1.5f),
        CYLINDER(0.9f, 0.2f),
        SHAPE(HULL, .points = ARRAY(gem)),
        SHAPE(COMPOUND, .children = ARRAY(parts)),
        SHAPE(HEIGHTFIELD, .heights = ARRAY(heights), .columns = 8, .spacing = 0.3f)};
    const shape cylinder = {.type = PHYSD_SHAPE_CYLINDER, .half = {0.35f, 0.12f, 0}};
    for (uint32_t i = 0; i < sizeof shapes / sizeof(void *); i++) {
        shape made;
        cr_assert_eq(shape_create(shapes[i], &made, &(physd_error){0}), PHYSD_OK);
        uint32_t compared = 0;
        for (uint32_t n = 0; n < 2000; n++) {
            const quat q = quat_from_turn(vec3_mul(roll_vec3(&d, 1), (vec3){0.2f, 3, 0.2f}));
            const vec3 center =
                vec3_add(vec3_mul(roll_vec3(&d, 1), (vec3){1, 0.1f, 1}), (vec3){0, 0.4f, 0});
            const wheel_cast c = {center, mat3_from_quat(q), 0.35f, 0.12f, 0.5f};
            const shape target = n % 2 ? made : shape_scaled(&made, vec3_splat(1.25f));
            wheel_hit hit = {.lift = -0.3f};
            const bool found = cast_wheels(&target, &c, &hit, 1);
            const ray down = {vec3_add(center, c.axes.y), vec3_neg(c.axes.y), 1.3f};
            cast_hit general;
            const bool stops =
                cast_shape(&target, &cylinder, quat_mul(q, quat_from_turn((vec3){0, 0, PI / 2})),
                           down, &general);
            if (stops && vec3_dot(general.normal, c.axes.y) < 0.6f) // the side of something
                continue;
            compared += found;
            if (fabsf(hit.lift - (stops ? 1 - general.distance : -0.3f)) > 2e-3f)
                cr_assert_fail("shape %u, cast %u: %g and %g", i, n, (double)hit.lift,
                               (double)(1 - general.distance));
        }
        cr_expect_gt(compared, 300, "shape %u", i);
        shape_release(&made);
    }
}

// The largest are too many triangles for one search.
Test(ground, wheels_that_are_cast_together_rest_where_each_would_alone) {
    shape mesh;
    cr_assert_eq(shape_create(strip_of(rough), &mesh, &(physd_error){0}), PHYSD_OK);
    dice d = {3};
    for (uint32_t n = 0; n < 200; n++) {
        const uint32_t count = 1 + n % PHYSD_MAX_WHEELS;
        const float radius = roll(&d, 0.2f, 2);
        wheel_cast casts[PHYSD_MAX_WHEELS];
        wheel_hit hits[PHYSD_MAX_WHEELS];
        for (uint32_t i = 0; i < count; i++) {
            const mat3 axes = mat3_from_quat(quat_from_turn((vec3){0.1f, roll(&d, -3, 3), 0}));
            const vec3 center = {roll(&d, -3, 3), radius, roll(&d, 0, (float)n) * 0.9f};
            casts[i] = (wheel_cast){center, axes, radius, radius / 3, 0.5f};
            hits[i] = (wheel_hit){.lift = -0.5f};
        }
        cr_assert_eq(cast_wheels(&mesh, casts, hits, count), UINT32_MAX >> (32 - count));
        for (uint32_t i = 0; i < count; i++) {
            wheel_hit alone = {.lift = -0.5f};
            cast_wheels(&mesh, &casts[i], &alone, 1);
            expect_near(hits[i].lift, alone.lift, 1e-6);
        }
    }
    shape_release(&mesh);
}

Test(ground, a_body_that_is_found_to_float_over_a_mesh_meets_none_of_it_on_its_way) {
    shape mesh;
    cr_assert_eq(shape_create(strip_of(rough), &mesh, &(physd_error){0}), PHYSD_OK);
    const shape box = {.type = PHYSD_SHAPE_BOX, .half = {0.8f, 0.3f, 2}};
    dice d = {5};
    uint32_t floating = 0, meeting = 0;
    for (uint32_t n = 0; n < 2000; n++) {
        const pose at = {{roll(&d, -6, 6), roll(&d, -1, 1), roll(&d, 0, 150)},
                         quat_from_turn(vec3_mul(roll_vec3(&d, 1), (vec3){0.2f, 3, 0.2f}))};
        const vec3 motion = roll_vec3(&d, 0.3f);
        bool meets = false;
        for (uint32_t i = 0; i <= 4; i++)
            meets |= shapes_overlap(
                &mesh, &box,
                (pose){vec3_add_scaled(at.position, motion, (float)i / 4), at.rotation});
        const bool floats = floats_over_mesh(&mesh, &box, at, motion, 0);
        cr_assert(!floats || !meets, "pose %u", n);
        floating += floats;
        meeting += meets;
    }
    cr_expect(floating > 400 && meeting > 400, "%u float and %u meet", floating, meeting);
    shape_release(&mesh);
}

// ---- Seams, kerbs and jumps ---------------------------------------------------------------------

typedef struct ride {
    float most_rise, most_tilt, most_load; // m/s, rad, and the share of the weight on one wheel
    float airborne;                        // seconds
} ride;

static ride ride_for(track *t, double seconds) {
    ride r = {0};
    for (uint32_t tick = 0; tick < (uint32_t)(seconds * t->rate_hz); tick++) {
        rig_step(&t->r, 1);
        float total = 0;
        for (uint32_t i = 0; i < 4; i++) {
            total += track_wheel(t, i).load;
            r.most_load = max_f(r.most_load, track_wheel(t, i).load / (MASS * (float)GRAVITY));
        }
        r.airborne += total == 0 ? 1 / (float)t->rate_hz : 0;
        r.most_rise = max_f(r.most_rise, track_body(t).velocity.y);
        r.most_tilt = max_f(r.most_tilt, acosf(min_f(track_upright(t), 1)));
    }
    return r;
}

static void launch(track *t, float speed, double z) {
    design d = plain_car_design();
    d.body.velocity.z = speed;
    d.body.position.z = z;
    track_add(t, &d);
}

Test(ground, seams_are_not_felt) {
    static float level[201 * 201];
    FOR_EACH_RATE (rate) {
        for (uint32_t kind = 0; kind < 3; kind++) {
            track t = track_open_empty(rate);
            if (kind == 0)
                add_ground(&t, strip_of(flat), 0.2, 0, 0);
            if (kind == 1)
                add_ground(
                    &t,
                    SHAPE(HEIGHTFIELD, .heights = ARRAY(level), .columns = 201, .spacing = 0.8f),
                    -80, 0, -10);
            for (uint32_t i = 0; kind == 2 && i < 160; i++)
                add_ground(&t, BOX(5, 1, 2), i % 2 ? 3.3 : -1.7, -0.5, (i & ~1U) - 4.);
            launch(&t, 30, 0);
            const ride r = ride_for(&t, 4);
            expect_below(r.most_rise, 0.002);
            expect_below(r.most_load, 0.253);
            expect_near(track_speed(&t), 30, 0.05);
            expect_near(track_body(&t).position.x, 0, 0.02);
            rig_close(&t.r);
        }
    }
}

Test(ground, a_kerb_of_15_cm_at_30_m_s_is_a_bump_at_any_rate_and_phase) {
    FOR_EACH_RATE (rate) {
        for (uint32_t i = 0; i < 12; i++) {
            track t = track_open_empty(rate);
            if (i % 2) {
                add_ground(&t, strip_of(with_kerb), 0, 0, 0);
            } else {
                add_ground(&t, BOX(8, 1, 400), 0, -0.5, 0);
                add_ground(&t, BOX(8, 0.3f, 170), 0, 0, 115);
            }
            launch(&t, 30, 0.127 * i);
            const ride r = ride_for(&t, 4);
            expect_near(r.most_rise, 1.15, 0.25);
            expect_below(r.most_tilt, 0.06);
            expect_near(track_speed(&t), 30, 0.3);
            expect_near(track_body(&t).position.y, HEIGHT + 0.15f, 0.003);
            expect_near(track_heading(&t), 0, 0.005);
            cr_expect_eq(rig_count(&t.r, PHYSD_EVENT_BEGIN, t.body - 1, t.body), 0);
            rig_close(&t.r);
        }
    }
}

Test(ground, a_kerb_stops_a_car_that_rolls_slowly_and_its_engine_climbs_it) {
    FOR_EACH_RATE (rate) {
        track t = track_open_empty(rate);
        add_ground(&t, strip_of(with_kerb), 0, 0, 0);
        launch(&t, 0.3f, 28);
        track_run(&t, 4);
        cr_expect(track_body(&t).position.z < 28.6 && track_body(&t).velocity.z <= 0);
        track_cruise(&t, 1.5f, 0, 8);
        cr_expect_gt(track_body(&t).position.z, 33);
        expect_near(track_body(&t).position.y, HEIGHT + 0.15f, 0.003);
        rig_close(&t.r);
    }
}

// It curves up to a slope of 0.2, and ends.
static vec3 with_ramp(float x, float z) {
    return (vec3){x, z > 10 && z <= 30 ? 0.005f * (z - 10) * (z - 10) : 0, z};
}

Test(ground, it_jumps_as_far_as_a_stone_and_lands_on_its_wheels) {
    FOR_EACH_RATE (rate) {
        track t = track_open_empty(rate);
        add_ground(&t, strip_of(with_ramp), 0, 0, 0);
        launch(&t, 25, 0);
        const ride r = ride_for(&t, 6);
        const double up = sqrt(25 * 25 - 2 * GRAVITY * 2) * sin(atan(0.2));
        expect_near(r.most_tilt, 0.44, 0.05);
        expect_near(r.airborne, (up + sqrt(up * up + 2 * GRAVITY * 2)) / GRAVITY, 0.2);
        cr_expect(track_upright(&t) > 0.9999f && track_speed(&t) > 20 &&
                      fabsf(track_heading(&t)) < 0.05f,
                  "at %u Hz: %g m/s", rate, (double)track_speed(&t));
        expect_near(track_body(&t).position.y, HEIGHT, 0.003);
        rig_close(&t.r);
    }
}

Test(ground, the_bump_stops_take_a_fall_and_add_no_energy) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        design d = car_design(1);
        d.body.position.y += 5;
        track_add(&t, &d);
        double lowest = 5;
        float fastest = 0;
        for (uint32_t tick = 0; tick < 5 * rate; tick++) {
            rig_step(&t.r, 1);
            lowest = fmin(lowest, track_body(&t).position.y);
            fastest = max_f(fastest, track_body(&t).velocity.y);
        }
        expect_near(lowest, HEIGHT - RADIUS / 2, 0.03);
        expect_below(fastest, 1.2);
        cr_expect(is_asleep(track_body(&t)) && rig_count(&t.r, PHYSD_EVENT_BEGIN, 0, t.body) == 0);
        rig_close(&t.r);
    }
}

// ---- Surfaces and filters -----------------------------------------------------------------------

Test(ground, a_tyre_takes_the_material_under_it) {
    static uint32_t materials[2 * (ACROSS - 1) * (ALONG - 1)];
    for (uint32_t i = 0; i < sizeof materials / sizeof *materials; i++)
        materials[i] = i / 2 % (ACROSS - 1) < 4 ? 7 : 0;
    physd_shape_def road = *strip_of(flat);
    road.materials = ARRAY(materials);
    track t = track_open_empty(60);
    rig_do(&t.r, &(order){.set_material = {OP_SET_MATERIAL, 7, 0.2f, 0, 0.1f}});
    add_ground(&t, &road, 0, 0, 0);
    design d = plain_car_design();
    d.body.lock_rotation = true;
    d.body.velocity.z = 20;
    d.wheels[0].grip = 1.5f;
    d.def.abs = false;
    track_add(&t, &d);
    track_run(&t, 0.5);
    const wheel_row mud = track_wheel(&t, 3);
    cr_expect(mud.material == 7 && track_wheel(&t, 2).material == 0 && mud.ground.slot == 0);
    expect_near(mud.forward_force / mud.load, -0.1, 0.005);
    track_drive(&t, 0, 0, 1, 1);
    track_run(&t, 0.5);
    for (uint32_t i = 0; i < 4; i++)
        expect_near(track_wheel(&t, i).forward_force / track_wheel(&t, i).load,
                    -0.81f * ((float[]){1.5f, 0.2f, 1, 0.2f})[i], 0.01);
    rig_close(&t.r);
}

// Something of 10 cm lies under the front left wheel.
static bool is_ridden_over(physd_body_def obstacle, design car) {
    track t = track_open(60, 1);
    const uint32_t slot = rig_add(&t.r, obstacle);
    track_add(&t, &car);
    track_drive(&t, 0, 0, 1, 0);
    track_run(&t, 1);
    const bool ridden = track_wheel(&t, 0).ground.slot == slot;
    rig_close(&t.r);
    return ridden;
}

Test(ground, wheels_meet_what_their_body_would) {
    const physd_body_def slab = static_at(BOX(1, 0.2f, 1), 0.8, 0, 1.35);
    const design car = car_design(1);
    cr_expect(is_ridden_over(slab, car));
    physd_body_def other = slab;
    other.sensor = true;
    cr_expect_not(is_ridden_over(other, car));
    other = slab;
    other.mask = 0;
    cr_expect_not(is_ridden_over(other, car));
    other = slab;
    other.query_only = true;
    cr_expect_not(is_ridden_over(other, car));
    other = slab;
    other.enabled = false;
    cr_expect_not(is_ridden_over(other, car));
    other = slab;
    other.one_way.y = 1;
    cr_expect(is_ridden_over(other, car));
    other.one_way.y = -1;
    cr_expect_not(is_ridden_over(other, car));
    design grouped = car;
    other = slab;
    other.group = grouped.body.group = 3;
    cr_expect_not(is_ridden_over(other, grouped));
}

Test(ground, it_rises_freely_through_a_one_way_floor_and_lands_on_it) {
    track t = track_open_empty(60);
    physd_body_def floor = static_at(BOX(20, 0.2f, 20), 0, 1.9, 0);
    floor.one_way.y = 1;
    rig_add(&t.r, floor);
    design d = plain_car_design();
    d.body.velocity.y = 8;
    track_add(&t, &d);
    track_run(&t, 0.8);
    expect_near(track_body(&t).velocity.y, 8 - 0.8 * GRAVITY, 0.01);
    track_run(&t, 4);
    expect_near(track_body(&t).position.y, 2 + HEIGHT, 0.003);
    rig_close(&t.r);
}

// ---- Ground that moves --------------------------------------------------------------------------

Test(ground, driving_along_a_raft_keeps_the_momentum) {
    FOR_EACH_RATE (rate) {
        FOR_EACH_OF (float, mass, 130, 1300, 13000) {
            track t = track_open(rate, 0);
            physd_body_def raft = dynamic_at(BOX(6, 0.4f, 60), 0, -0.2, 0);
            raft.mass = mass;
            raft.friction = 1;
            raft.linear_damping = 0;
            rig_set(&t.r, 0, PHYSD_SET_BODY_POSITION, static_at(NULL, 0, -1.4, 0));
            rig_add(&t.r, raft);
            launch(&t, 0, 0);
            track_run(&t, 3);
            cr_expect(is_asleep(rig_body(&t.r, 1)) && is_asleep(track_body(&t)), "%g kg at %u Hz",
                      (double)mass, rate);
            track_cruise(&t, 5, 0, 4);
            const float own = track_body(&t).velocity.z, other = rig_body(&t.r, 1).velocity.z;
            expect_near(own - other, 5.2, 0.3);
            expect_near(mass * other / (MASS * own), -1, 0.005);
            rig_close(&t.r);
        }
    }
}

Test(ground, a_plank_that_hangs_from_a_joint_bears_its_weight) {
    track t = track_open_empty(60);
    const uint32_t post = add_ground(&t, CUBE, 0, -5, 0);
    physd_body_def plank = dynamic_at(BOX(3, 0.2f, 8), 0, -0.1, 0);
    plank.mass = 50;
    rig_join(&t.r, joint_between(PHYSD_JOINT_FIXED, post, rig_add(&t.r, plank), (point){0, -0.1, 0},
                                 (vec3){1, 0, 0}));
    launch(&t, 0, 1);
    track_drive(&t, 0, 0, 1, 0);
    track_run(&t, 4);
    expect_near(rig_load(&t.r, 0).force.y / (float)GRAVITY, MASS + 50, 5);
    expect_near(rig_load(&t.r, 0).torque.x / (float)GRAVITY, -MASS, 10);
    cr_expect(is_asleep(track_body(&t)));
    rig_close(&t.r);
}

Test(ground, light_things_under_its_wheels_are_not_shot_out) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        for (uint32_t i = 0; i < 10; i++)
            rig_add(&t.r, dynamic_at(BOX(0.5f, 0.06f, 0.5f), i % 2 ? 0.8 : -0.8, 0.03, 3 + i));
        launch(&t, 3, 0);
        float fastest = 0;
        for (uint32_t tick = 0; tick < 5 * rate; tick++) {
            track_cruise(&t, 3, 0, 0);
            for (uint32_t i = 1; i <= 10; i++)
                fastest = max_f(fastest, vec3_length(rig_body(&t.r, i).velocity));
        }
        expect_below(fastest, 2 * 3); // as fast as the top of a wheel
        cr_expect(track_body(&t).position.z > 14 && fabsf(track_heading(&t)) < 0.1f);
        rig_close(&t.r);
    }
}

Test(ground, a_turntable_and_a_conveyor_carry_a_parked_car) {
    FOR_EACH_RATE (rate) {
        track t = track_open_empty(rate);
        physd_body_def table = static_at(CYLINDER(20, 1), 0, -0.5, 0);
        table.type = PHYSD_BODY_KINEMATIC;
        table.velocity = (vec3){1, 0.5f, 0};
        table.angular_velocity.y = 0.4f;
        rig_add(&t.r, table);
        launch(&t, 0, 6);
        track_drive(&t, 0, 0, 1, 0);
        vec3 places[2];
        for (uint32_t i = 0; i < 2; i++) {
            track_run(&t, 10);
            const motion_row under = rig_body(&t.r, 0);
            places[i] =
                quat_unrotate(under.rotation, point_sub(track_body(&t).position, under.position));
        }
        expect_below(vec3_length(vec3_sub(places[0], places[1])), 0.03);
        expect_near(track_vehicle(&t).speed, 0, 0.01);
        rig_close(&t.r);
    }
    track t = track_open(60, 1);
    rig_set(&t.r, 0, PHYSD_SET_BODY_SURFACE_VELOCITY,
            (physd_body_def){.surface_velocity = {1, 0, 2}});
    launch(&t, 0, 0);
    track_drive(&t, 0, 0, 1, 0);
    track_run(&t, 3);
    expect_below(vec3_length(vec3_sub(track_body(&t).velocity, (vec3){1, 0, 2})), 0.01);
    rig_close(&t.r);
}

// ---- Sleep --------------------------------------------------------------------------------------

// Body 1 is a lift, a little below the floor.
static track park(void) {
    track t = track_open(60, 1);
    physd_body_def lift = static_at(BOX(0.6f, 1, 0.6f), 0.8, -0.7, 1.35);
    lift.type = PHYSD_BODY_KINEMATIC;
    rig_add(&t.r, lift);
    launch(&t, 0, 0);
    track_drive(&t, 0, 0, 1, 0);
    track_run(&t, 2);
    cr_assert(is_asleep(track_body(&t)));
    return t;
}

Test(ground, what_changes_under_a_parked_car_wakes_it) {
    for (uint32_t change = 0; change < 9; change++) {
        track t = park();
        if (change == 0)
            rig_remove(&t.r, 0);
        if (change == 1)
            rig_set(&t.r, 0, PHYSD_SET_BODY_POSITION, static_at(NULL, 0, -50, 0));
        if (change == 2)
            rig_set(&t.r, 0, PHYSD_SET_BODY_SHAPE, static_at(CUBE, 0, 0, 0));
        if (change == 3)
            rig_set(&t.r, 0, PHYSD_SET_BODY_LAYER, (physd_body_def){.layer = 0});
        if (change == 4)
            rig_move_kinematic(&t.r, 1, (point){0.8, -0.4, 1.35}, QUAT_IDENTITY, 30);
        if (change == 5)
            add_ground(&t, BOX(0.5f, 0.2f, 0.5f), 0.8, 0, 1.35);
        if (change == 6)
            rig_gravity(&t.r, (vec3){0, 1, 0});
        if (change == 7)
            rig_set(&t.r, 0, PHYSD_SET_BODY_ENABLED, (physd_body_def){.enabled = false});
        if (change == 8)
            rig_do(&t.r,
                   &(order){.ignore_pair = {OP_IGNORE_PAIR, slot_id(0), slot_id(t.body), true}});
        track_run(&t, 1);
        cr_expect_gt(fabs(track_body(&t).position.y - (double)HEIGHT), 0.015, "change %u", change);
        rig_close(&t.r);
    }
}

Test(ground, what_only_passes_by_leaves_it_asleep) {
    track t = park();
    rig_move_kinematic(&t.r, 1, (point){-5, -0.7, 1.35}, QUAT_IDENTITY, 60);
    add_ground(&t, CUBE, 1.6, 0.5, 0);
    track_run(&t, 0.3);
    cr_expect(is_asleep(track_body(&t)));
    rig_close(&t.r);
}

// ---- What it carries ----------------------------------------------------------------------------

Test(ground, it_carries_loose_cargo_and_a_character) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        design d = car_design(1);
        d.body.friction = 0.8f;
        track_add(&t, &d);
        for (uint32_t i = 0; i < 4; i++) {
            physd_body_def crate =
                dynamic_at(BOX(0.6f, 0.3f, 0.6f), i % 2 ? 0.4 : -0.4, 1, i < 2 ? -0.6 : -1.4);
            crate.mass = 40;
            crate.linear_damping = 0;
            rig_add(&t.r, crate);
        }
        order o = order_of(OP_ADD_CHARACTER);
        o.add_character.body = slot_id(6);
        o.add_character.def.position = (point){0, 1.76, 1};
        rig_do(&t.r, &o);
        for (uint32_t tick = 0; tick < 14 * rate; tick++) {
            rig_do(&t.r, &(order){.ask_move_character = {
                                      OP_ASK_MOVE_CHARACTER, slot_id(6), {0, -0.02f, 0}}});
            track_drive(&t, tick > rate && tick < 8 * rate ? 0.3f : 0, tick > 4 * rate ? 0.1f : 0,
                        tick < 9 * rate ? 0 : 0.2f, 0);
            rig_step(&t.r, 1);
        }
        const motion_row car = track_body(&t);
        expect_near(distance_between(car.position, d.body.position), 46, 1);
        for (uint32_t i = 0; i < 5; i++) {
            const vec3 at = quat_unrotate(car.rotation,
                                          point_sub(rig_body(&t.r, 2 + i).position, car.position));
            expect_near(at.x, i == 4 ? 0 : i % 2 ? 0.4 : -0.4, 0.08);
            expect_near(at.z, i == 4 ? 1 : i < 2 ? -0.6 : -1.4, 0.08);
        }
        float borne = 0;
        for (uint32_t i = 0; i < 4; i++)
            borne += track_wheel(&t, i).load / (float)GRAVITY;
        expect_near(borne, MASS + 4 * 40 + 80, 5);
        rig_close(&t.r);
    }
}
