// EROS, against Archard's law and the shear of a flow.
#include "tests/laws/ground.h"

TestSuite(erosion, .timeout = 120);

#define WEAR 2e-6

static rig open_stone(void) {
    rig r = ground_open((vec3){4, 0.3f, 1.2f}, 0.05f);
    rig_law(&r, "erosion", "{" GROUND_SETTINGS "'wear': %g}", WEAR);
    return r;
}

// Drags a body to and fro along X at 2 m/s. Returns the distance that it went.
static double drag(rig *r, uint32_t slot, uint32_t passes) {
    double distance = 0;
    for (uint32_t tick = 0; tick < 60 * passes; tick++) {
        const motion_row before = rig_body(r, slot);
        const vec3 velocity = {tick / 60 % 2 ? -2 : 2, before.velocity.y, 0};
        rig_set(r, slot, PHYSD_SET_BODY_VELOCITY, (physd_body_def){.velocity = velocity});
        rig_step(r, 1);
        distance += fabs(rig_body(r, slot).position.x - before.position.x);
    }
    return distance;
}

static uint32_t add_slider(rig *r, const physd_shape_def *s, float mass) {
    physd_body_def def = dynamic_at(s, -1, 0.2, 0.013);
    def.mass = mass;
    def.friction = 0.1f;
    def.lock_rotation = true;
    return rig_add(r, def);
}

Test(erosion, the_worn_volume_is_in_proportion_to_load_and_distance) {
    const struct {
        const physd_shape_def *shape;
        float mass;
        uint32_t passes;
    } cases[] = {
        {BOX(0.4f, 0.4f, 0.4f), 10, 1},
        {BOX(0.4f, 0.4f, 0.4f), 80, 1},
        {BOX(0.53f, 0.4f, 0.31f), 40, 4},
        {SPHERE(0.2f), 20, 2},
    };
    for (uint32_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rig r = open_stone();
        const uint32_t slot = add_slider(&r, cases[i].shape, cases[i].mass);
        const double volume =
            WEAR * (double)cases[i].mass * GRAVITY * drag(&r, slot, cases[i].passes);
        expect_near(ground_volume_lost(&r, 1.6, 0.4, 0.025), volume, 0.1 * volume);
        expect_near(rig_observe(&r, 0, "removed_volume"), volume, 0.1 * volume);
        expect_near(ground_height(&r, 0, 0.45), 0, 1e-6);
        rig_close(&r);
    }
}

Test(erosion, resting_and_rolling_wear_nothing) {
    rig r = open_stone();
    const uint32_t crate = ground_add(&r, BOX(0.4f, 0.4f, 0.4f), 80, (point){1.5, 0.2, 0});
    physd_body_def def = dynamic_at(SPHERE(0.2f), -1.5, 0.2, 0);
    def.velocity.x = 1;
    def.angular_velocity.z = -5;
    rig_add(&r, def);
    rig_step(&r, 90);
    cr_expect(is_asleep(rig_body(&r, crate)));
    cr_expect_eq(rig_observe_fix(&r, 0, "removed_volume"), 0);
    rig_close(&r);
}

Test(erosion, a_flow_wears_at_its_excess_shear) {
    // 5 u^2 - 5 Pa, at 2 mm/s for each.
    static const struct {
        const char *velocity;
        double depth;
    } cases[] = {{"2, 0, 0", 0.09}, {"0, 0, -1.5", 0.0375}, {"0.9, -8, 0", 0}};
    for (uint32_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rig r = ground_open((vec3){1.6f, 0.6f, 1.6f}, 0.1f);
        rig_law(&r, "erosion",
                "{" GROUND_SETTINGS
                "'flow': {'velocity': [%s], 'erodibility': %g, 'critical_stress': 5}}",
                cases[i].velocity, i < 2 ? 0.002 : 1e-4);
        rig_step(&r, 180);
        expect_near(ground_height(&r, 0.02, 0.03), -cases[i].depth, 1e-4 + 0.03 * cases[i].depth);
        rig_close(&r);
    }
}

Test(erosion, a_stream_in_fields_cuts_a_channel) {
    const vec3 size = {1.6f, 1, 1.6f};
    rig r = ground_open(size, 0.1f);
    for (uint32_t id = 3; id < 6; id++)
        rig_grid_field(&r, id, PHYSD_FIELD_REPLACE, (point){-1, -1.2, -1}, 0.125, 20, 14, 20);
    expect_refusal(&r,
                   rig_try_law(&r, "erosion",
                               "{" GROUND_SETTINGS
                               "'flow': {'fields': [3, 4, 5], 'erodibility': 1}}"),
                   PHYSD_INVALID, "flow.fields[0] must be another field on the grid of field 1");
    expect_refusal(&r,
                   rig_try_law(&r, "erosion", "{" GROUND_SETTINGS "'flow': {'erodibility': 1}}"),
                   PHYSD_INVALID, "flow needs a velocity");
    const physd_grid grid = rig_field(&r, GROUND_FIELD)->grid;
    for (uint32_t id = 6; id < 9; id++)
        ground_declare(&r, id, size, 0.1f);
    for (uint32_t z = 7; z < 13; z++)
        for (uint32_t i = 0; i < 20 * 14; i++)
            rig_set_sample(&r, 6, physd_grid_index(&grid, 0, 0, z) + i, PHYSD_FIX(2));
    rig_law(&r, "erosion",
            "{" GROUND_SETTINGS "'flow': {'fields': [6, 7, 8], 'erodibility': 0.002}}");
    rig_step(&r, 100);
    expect_same_again(&r, 20);
    expect_near(ground_height(&r, 0, 0), -0.08, 0.004);
    expect_near(ground_height(&r, 0, 0.55), 0, 1e-6);
    rig_close(&r);
}

Test(erosion, sliding_goes_on_the_same_after_a_jump_in_time) {
    rig r = open_stone();
    rig_impulse(&r, add_slider(&r, BOX(0.4f, 0.4f, 0.4f), 50), (vec3){100, 0, 0});
    rig_step(&r, 10);
    expect_same_again(&r, 20);
    rig_close(&r);
}

Test(erosion, its_scene_grinds_at_the_rate_of_its_wheel) {
    rig r = rig_open();
    rig_load_scene(&r, "tools/scenes/grindstone.json");
    rig_step(&r, 60);
    const double volume = 1e-6 * 150 * GRAVITY * (5 * 0.4);
    expect_near(rig_observe(&r, 0, "removed_volume"), volume, 0.1 * volume);
    cr_expect_gt(rig_observe(&r, 1, "removed_volume"), 0);
    rig_close(&r);
}
