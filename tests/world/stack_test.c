// Stacks, piles and unequal masses.
#include "tests/world/rig.h"

TestSuite(stack, .timeout = 120);

// The furthest that any cube of a tower gets from where it began. They are set `askew` by so much.
static double tower_movement(uint32_t count, float size, float askew, bool can_sleep) {
    rig r = rig_open();
    dice d = {count};
    point starts[32];
    rig_add_floor(&r);
    for (uint32_t i = 0; i < count; i++) {
        const vec3 off = roll_vec3(&d, askew);
        physd_body_def def = dynamic_at(BOX(size, size, size), (double)off.x,
                                        (i + 0.5) * (double)size, (double)off.z);
        def.rotation = quat_from_turn((vec3){0, off.y, 0});
        def.can_sleep = can_sleep;
        starts[i] = def.position;
        rig_add(&r, def);
    }
    double furthest = 0;
    for (uint32_t tick = 0; tick < 600; tick++) {
        rig_step(&r, 1);
        for (uint32_t i = 0; i < count; i++)
            furthest = fmax(furthest, distance_between(rig_body(&r, 1 + i).position, starts[i]));
    }
    cr_expect_eq(is_asleep(rig_body(&r, count)), can_sleep);
    rig_close(&r);
    return furthest;
}

Test(stack, a_tower_of_twenty_stands) {
    expect_below(tower_movement(20, 1, 0, true), 0.15);
    expect_below(tower_movement(20, 1, 0, false), 0.15);
    expect_below(tower_movement(20, 1, 0.01f, false), 0.15);
}

Test(stack, a_tower_of_small_cubes_stands) {
    expect_below(tower_movement(10, 0.2f, 0.002f, true), 0.03);
}

Test(stack, a_tower_that_only_sways_sleeps_within_a_second) {
    for (uint32_t seed = 0; seed < 6; seed++) {
        rig r = rig_open();
        dice d = {seed};
        rig_add_floor(&r);
        for (uint32_t i = 0; i < 10; i++) {
            const vec3 off = roll_vec3(&d, 0.01f * (float)seed);
            rig_add(&r, dynamic_at(CUBE, (double)off.x, i + 0.5, (double)off.z));
        }
        rig_step(&r, 60);
        cr_expect_eq(world_summarize(r.world).awake, 0, "seed %u", seed);
        rig_close(&r);
    }
}

static void drop_heavy_on_light(float mass, double drop, double aside, uint32_t light_count) {
    rig r = rig_open();
    rig_add_floor(&r);
    for (uint32_t i = 0; i < light_count; i++)
        rig_add(&r, dynamic_at(CUBE, 0, 0.5 + i, 0));
    physd_body_def def = dynamic_at(CUBE, aside, light_count + 0.5 + drop, 0);
    def.mass = mass;
    const uint32_t heavy = rig_add(&r, def);
    double overlap = 0, unrest = 0, sag = 0, drift = 0;
    for (uint32_t tick = 1; tick <= 400; tick++) {
        rig_step(&r, 1);
        double below = -0.5;
        for (uint32_t slot = 1; slot <= heavy; slot++) {
            const motion_row cube = rig_body(&r, slot);
            overlap = fmax(overlap, below + 1 - cube.position.y);
            below = cube.position.y;
            drift =
                fmax(drift, hypot(cube.position.x - (slot == heavy ? aside : 0), cube.position.z));
            if (tick >= 180) {
                unrest = fmax(unrest, (double)vec3_length(cube.velocity));
                sag = fmax(sag, fabs(cube.position.y - (slot - 0.5)));
            }
        }
    }
    cr_expect(overlap <= 0.05 && unrest <= 0.01 && sag <= 0.02 && drift <= 0.01,
              "%g kg from %g on %u: overlap %g, speed %g, sag %g, drift %g", (double)mass, drop,
              light_count, overlap, unrest, sag, drift);
    rig_close(&r);
}

Test(stack, a_light_cube_bears_a_heavy_one_dropped_on_it) {
    drop_heavy_on_light(100, 0.5, 0, 1);
    drop_heavy_on_light(100, 0.43, 0.1, 1);
    drop_heavy_on_light(100, 1, 0, 1);
    drop_heavy_on_light(100, 0.2, 0, 2);
    drop_heavy_on_light(300, 0.3, 0, 1);
    drop_heavy_on_light(1000, 0.5, 0, 1);
    drop_heavy_on_light(1000, 0.3, 0.1, 1);
    drop_heavy_on_light(1000, 0.2, 0, 2);
    drop_heavy_on_light(10000, 0.5, 0.05, 1);
    drop_heavy_on_light(20, 0.5, 0, 1);
    drop_heavy_on_light(7, 0.5, 0, 1);
    drop_heavy_on_light(1, 0.5, 0, 1);
    const float masses[] = {1, 7, 30, 100, 1000, 3000, 10000};
    for (uint32_t i = 0; i < 7 * 4; i++)
        drop_heavy_on_light(masses[i / 4], 1, 0.1 * (i % 4), 1);
}

Test(stack, a_stack_far_from_the_origin_behaves_as_at_it) {
    const point origins[] = {{0, 0, 0}, {0, 5000, 0}, {587000, 0, -587000}};
    vec3 at_origin[5];
    for (uint32_t run = 0; run < 3; run++) {
        rig r = rig_open();
        const point o = origins[run];
        rig_add(&r, static_at(BOX(50, 2, 50), o.x, o.y - 1, o.z));
        for (uint32_t i = 0; i < 5; i++)
            rig_add(&r, dynamic_at(CUBE, o.x + 0.05 * i, o.y + 0.6 + 1.1 * i, o.z - 0.03 * i));
        rig_step(&r, 300);
        for (uint32_t i = 0; i < 5; i++) {
            const vec3 relative = point_sub(rig_body(&r, 1 + i).position, o);
            at_origin[i] = run == 0 ? relative : at_origin[i];
            expect_near(relative.y, 0.5 + i, 0.01);
            expect_below(vec3_length(vec3_sub(relative, at_origin[i])), 1e-3);
            cr_expect(is_asleep(rig_body(&r, 1 + i)));
        }
        rig_close(&r);
    }
}

// More contacts on one body than there are colours.
Test(stack, a_tray_bears_a_hundred_cubes) {
    rig r = rig_open();
    rig_add_floor(&r);
    physd_body_def def = dynamic_at(BOX(20, 1, 20), 0, 0.5, 0);
    def.mass = 50;
    rig_add(&r, def);
    for (uint32_t z = 0; z < 10; z++)
        for (uint32_t x = 0; x < 10; x++)
            rig_add(&r, dynamic_at(CUBE, 1.5 * x - 7, 1.6, 1.5 * z - 7));
    rig_step(&r, 120);
    for (uint32_t slot = 2; slot < r.bodies; slot++)
        expect_near(rig_body(&r, slot).position.y, 1.5, 0.005);
    cr_expect_eq(world_summarize(r.world).awake, 0);
    rig_close(&r);
}

Test(stack, eight_thousand_cubes_fit_the_default_capacities) {
    rig r = rig_open_with(world_config_defaults());
    rig_add(&r, static_at(BOX(100, 1, 100), 0, -0.5, 0));
    for (uint32_t y = 0; y < 5; y++)
        for (uint32_t z = 0; z < 40; z++)
            for (uint32_t x = 0; x < 40; x++)
                rig_add(&r, dynamic_at(CUBE, x - 20.0, 1 + 1.05 * y, z - 20.0));
    rig_step(&r, 45);
    double lowest = HUGE_VAL;
    for (uint32_t slot = 1; slot < r.bodies; slot++)
        lowest = fmin(lowest, rig_body(&r, slot).position.y);
    expect_near(lowest, 0.5, 0.05);
    rig_close(&r);
}
