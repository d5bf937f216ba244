// FRAC, against the load at which yield-line theory has a slab fail.
#include "tests/laws/ground.h"

TestSuite(fracture, .timeout = 120);

#define STRENGTH 1e5

static rig open_ice(float thickness) {
    rig r = ground_open((vec3){3, thickness, 3}, 0.05f);
    rig_law(&r, "fracture", "{" GROUND_SETTINGS "'strength': %g, 'crack_speed': 2}", STRENGTH);
    return r;
}

static float breaking_mass(float thickness) {
    return (float)(M_PI / 3 * STRENGTH / GRAVITY) * thickness * thickness;
}

static uint32_t add_crate(rig *r, float mass, double lift) {
    return ground_add(r, BOX(0.5f, 0.5f, 0.5f), mass, (point){0.11, 0.25 + lift, -0.07});
}

Test(fracture, a_slab_holds_under_its_strength_and_opens_above_it) {
    for (uint32_t i = 0; i < 8; i++) {
        const float thickness = i & 4 ? 0.22f : 0.1f;
        const bool breaks = i & 1;
        const float mass = breaking_mass(thickness) * (breaks ? 1.05f : 0.95f);
        rig r = open_ice(thickness);
        const uint32_t slot = i & 2
                                  ? add_crate(&r, mass, 0)
                                  : ground_add(&r, SPHERE(0.25f), mass, (point){0.11, 0.25, -0.07});
        rig_step(&r, 110);
        cr_expect_eq(rig_observe(&r, 0, "holes"), breaks, "case %u", i);
        if (breaks) {
            expect_below(rig_body(&r, slot).position.y, -1);
            cr_expect_eq(ground_height(&r, 0.11, -0.07), -HUGE_VAL);
            expect_near(ground_height(&r, 1.2, 1.2), 0, 1e-6);
        } else {
            expect_near(rig_body(&r, slot).position.y, 0.25, 0.002);
            cr_expect(is_asleep(rig_body(&r, slot)) && !rig_observe_fix(&r, 0, "removed_volume"));
        }
        rig_close(&r);
    }
}

// The gaps in the slab on a circle about the crate.
static uint32_t cracks_at(rig *r, double radius) {
    uint32_t count = 0;
    bool was_open = false;
    for (int32_t i = -1; i < 360; i++) {
        const double x = 0.11 + radius * cos(i * M_PI / 180),
                     z = radius * sin(i * M_PI / 180) - 0.07;
        const bool open = ground_height(r, x, z) == -HUGE_VAL;
        count += i >= 0 && open && !was_open;
        was_open = open;
    }
    return count;
}

Test(fracture, cracks_grow_at_their_speed_before_the_hole_opens) {
    rig r = open_ice(0.1f);
    const uint32_t crate = ground_add(&r, BOX(1, 0.5f, 1), 200, (point){0.11, 0.25, -0.07});
    for (uint32_t tick = 0; tick < 60 && rig_observe(&r, 0, "cracking") == 0; tick++)
        rig_step(&r, 1);
    rig_step(&r, 14); // 0.5 m
    cr_expect_eq(cracks_at(&r, 0.4), 6);
    cr_expect_eq(cracks_at(&r, 0.6), 0);
    expect_near(rig_body(&r, crate).position.y, 0.25, 0.005);
    expect_same_again(&r, 30);
    cr_expect(rig_observe(&r, 0, "cracking") == 0 && rig_observe(&r, 0, "holes") == 1);
    rig_close(&r);
}

Test(fracture, a_blow_or_a_stack_breaks_what_bore_one_crate) {
    for (uint32_t stacked = 0; stacked < 2; stacked++) {
        rig r = open_ice(0.1f);
        const uint32_t crate = add_crate(&r, 0.6f * breaking_mass(0.1f), stacked ? 0 : 0.5);
        if (stacked)
            add_crate(&r, 0.6f * breaking_mass(0.1f), 0.5);
        rig_step(&r, 90);
        expect_below(rig_body(&r, crate).position.y, -1);
        rig_close(&r);
    }
}

Test(fracture, a_slab_that_is_thinned_breaks_under_a_sleeper) {
    rig r = open_ice(0.4f);
    const uint32_t crate = add_crate(&r, 0.8f * breaking_mass(0.4f), 0);
    rig_step(&r, 60);
    const physd_field *melt = rig_field(&r, GROUND_FIELD + 1);
    for (uint32_t z = 0; z < melt->grid.counts[2]; z++)
        for (uint32_t x = 24; x < 44; x++)
            for (uint32_t y = 2; y < 4; y++)
                rig_set_sample(&r, melt->id, physd_grid_index(&melt->grid, x, y, z),
                               PHYSD_FIX(0.15));
    cr_expect(is_asleep(rig_body(&r, crate)));
    rig_step(&r, 85);
    expect_below(rig_body(&r, crate).position.y, -1);
    rig_close(&r);
}

Test(fracture, a_crate_at_the_edge_is_not_judged_by_its_rounding) {
    rig r = open_ice(0.2f);
    ground_add(&r, BOX(0.5f, 0.5f, 0.5f), 0.9f * breaking_mass(0.2f), (point){1.35, 0.25, 1.35});
    rig_step(&r, 60);
    cr_expect_eq(rig_observe_fix(&r, 0, "removed_volume"), 0);
    rig_close(&r);
}

Test(fracture, its_scene_holds_one_crate_and_drops_the_other) {
    rig r = rig_open();
    rig_load_scene(&r, "tools/scenes/thin_ice.json");
    rig_step(&r, 100);
    expect_near(rig_body(&r, 1).position.y, 0.3, 0.002);
    expect_below(rig_body(&r, 2).position.y, -1);
    rig_close(&r);
}

Test(fracture, thin_ice_breaks_under_a_character_that_stands_or_walks) {
    for (uint32_t i = 0; i < 4; i++) {
        const bool breaks = i & 1;
        rig r = open_ice(0.1f);
        order o = order_of(OP_ADD_CHARACTER);
        o.add_character.body = slot_id(r.bodies++);
        o.add_character.def.position = (point){-0.3, 0.9, 0};
        o.add_character.def.mass = breaking_mass(0.1f) * (breaks ? 1.05f : 0.95f);
        rig_do(&r, &o);
        rig_step(&r, 3);
        expect_same_again(&r, 5);
        const order move = {.ask_move_character = {OP_ASK_MOVE_CHARACTER,
                                                   o.add_character.body,
                                                   {i & 2 ? 0.005f : 0, -0.1f, 0}}};
        for (uint32_t tick = 0; tick < 110; tick++) {
            rig_do(&r, &move);
            rig_step(&r, 1);
        }
        cr_expect_eq(rig_observe(&r, 0, "holes"), breaks, "case %u", i);
        cr_expect_eq(rig_body(&r, r.bodies - 1).position.y < 0, breaks, "case %u", i);
        rig_close(&r);
    }
}
