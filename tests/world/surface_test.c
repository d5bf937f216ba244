// What a contact takes from its two surfaces: combined coefficients, and the names of parts.
#include "tests/world/story.h"

TestSuite(surface, .timeout = 60);

// Of 0.2 and 0.8, by physd_combine, but for the default.
static const double combined[] = {0, 0.4, 0.5, 0.2, 0.16, 0.8};

enum { MODES = sizeof combined / sizeof *combined };

Test(surface, a_sliding_crate_slows_by_the_later_rule_for_friction) {
    for (uint32_t i = 0; i < MODES * MODES; i++) {
        rig r = rig_open();
        physd_body_def floor = static_at(BOX(99, 1, 99), 0, -0.5, 0),
                       crate = dynamic_at(BOX(1, 0.2f, 1), 0, 0.1, 0);
        floor.friction = 0.2f, crate.friction = 0.8f, crate.velocity.x = 10;
        floor.friction_combine = i % MODES, crate.friction_combine = i / MODES;
        rig_add(&r, floor), rig_add(&r, crate);
        rig_step(&r, 60);
        const double friction = i ? combined[max_u32(i % MODES, i / MODES)] : 0.4;
        expect_near(rig_body(&r, 1).velocity.x, 10 - friction * GRAVITY, 0.03);
        rig_close(&r);
    }
}

Test(surface, a_ball_rebounds_by_the_later_rule_for_restitution) {
    for (uint32_t i = 0; i < MODES * MODES; i++) {
        rig r = rig_open();
        rig_gravity(&r, (vec3){0});
        rig_do(&r, &(order){.set_material = {OP_SET_MATERIAL, 1, 0.5f, 0.2f, 0}});
        physd_body_def floor = static_at(SHAPE(BOX, .size = {9, 1, 9}, .material = 1), 0, -0.5, 0);
        physd_body_def ball = dynamic_at(SPHERE(0.5f), 0, 1, 0);
        ball.restitution = 0.8f, ball.velocity.y = -5;
        floor.restitution_combine = i % MODES, ball.restitution_combine = i / MODES;
        rig_add(&r, floor), rig_add(&r, ball);
        rig_step(&r, 20);
        const double restitution = i ? combined[max_u32(i % MODES, i / MODES)] : 0.8;
        expect_near(rig_body(&r, 1).velocity.y, 5 * restitution, 0.01);
        rig_close(&r);
    }
}

// On a slope of 0.5, a friction of 0.6 holds and one of 0.4 does not.
Test(surface, a_new_rule_for_friction_wakes_a_crate_on_a_slope) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){5, -10, 0});
    physd_body_def floor = static_at(BOX(99, 1, 99), 0, -0.5, 0),
                   crate = dynamic_at(BOX(1, 0.2f, 1), 0, 0.1, 0);
    floor.friction = 0.4f, crate.friction = 0.9f;
    rig_add(&r, floor), rig_add(&r, crate);
    rig_step(&r, 90);
    cr_assert(is_asleep(rig_body(&r, 1)));
    floor.friction_combine = PHYSD_COMBINE_MINIMUM;
    rig_set(&r, 0, PHYSD_SET_BODY_FRICTION_COMBINE, floor);
    rig_step(&r, 60);
    expect_near(rig_body(&r, 1).velocity.x, 5 - 0.4 * 10, 0.02);
    rig_close(&r);
}

// ---- Parts --------------------------------------------------------------------------------------

static touch_row only_touch(const rig *r) {
    touch_row row;
    cr_assert_eq(world_summarize(r->world).contacts, 1);
    world_read_rows(r->world, TABLE_TOUCH, &(uint32_t){0}, 1, &row);
    return row;
}

// The ground is a strip of triangles, or a row of slabs. The mallet has three heads in a line, of
// which one hangs lower.
Test(surface, a_touch_names_the_child_and_the_triangle_also_after_a_rewind) {
    enum { CELLS = 6 };
    vec3 corners[3 * CELLS];
    physd_triangle triangles[CELLS];
    physd_child slabs[CELLS];
    const physd_shape_def *slab = BOX(3.8f, 1, 3.8f), *head = SPHERE(0.1f);
    for (uint32_t i = 0; i < CELLS; i++) {
        const float x = 4.f * (float)i;
        corners[3 * i] = (vec3){x - 2, 0, -1}, corners[3 * i + 1] = (vec3){x, 0, 2};
        corners[3 * i + 2] = (vec3){x + 2, 0, -1};
        triangles[i] = (physd_triangle){{3 * i, 3 * i + 1, 3 * i + 2}};
        slabs[i] = (physd_child){slab, {x, -0.5f, 0}, QUAT_IDENTITY};
    }
    for (uint32_t i = 0; i < 2 * CELLS; i++) {
        const uint32_t cell = i % CELLS, low = i % 3;
        physd_child heads[3];
        for (uint32_t k = 0; k < 3; k++)
            heads[k] = (physd_child){
                head, {0.3f * ((float)k - 1), k == low ? -0.2f : 0, 0}, QUAT_IDENTITY};
        rig r = rig_open();
        rig_add(&r, static_at(i < CELLS ? SHAPE(MESH, .vertices = ARRAY(corners),
                                                .triangles = ARRAY(triangles))
                                        : SHAPE(COMPOUND, .children = ARRAY(slabs)),
                              0, 0, 0));
        physd_body_def mallet =
            dynamic_at(SHAPE(COMPOUND, .children = ARRAY(heads)), 4.0 * cell, 0.6, 0);
        mallet.lock_rotation = true;
        rig_add(&r, mallet);
        rig_step(&r, 60);
        const physd_event begin = rig_last(&r, PHYSD_EVENT_BEGIN);
        cr_expect(begin.part_a == cell && begin.part_b == low);

        rig_checkpoint(&r, OP_CHECKPOINT, 0);
        mallet.position.x = 4.0 * ((cell + 1) % CELLS);
        rig_set(&r, 1, PHYSD_SET_BODY_POSITION, mallet);
        rig_step(&r, 60);
        cr_expect_eq(only_touch(&r).part_a, (cell + 1) % CELLS);
        rig_checkpoint(&r, OP_REWIND, 0);
        cr_expect(only_touch(&r).part_a == cell && only_touch(&r).part_b == low);
        rig_close(&r);
    }
}

// The crate rests on one child while it runs into another.
Test(surface, an_impact_names_the_part_that_was_struck) {
    const physd_child room[] = {{BOX(20, 1, 9), {0, -0.5f, 0}, QUAT_IDENTITY},
                                {BOX(1, 4, 9), {3, 2, 0}, QUAT_IDENTITY}};
    rig r = rig_open();
    rig_add(&r, static_at(SHAPE(COMPOUND, .children = ARRAY(room)), 0, 0, 0));
    physd_body_def crate = dynamic_at(CUBE, 0, 0.5, 0);
    crate.friction = 0, crate.velocity.x = 5, crate.impact_threshold = 1;
    rig_add(&r, crate);
    rig_step(&r, 60);
    cr_expect_eq(rig_last(&r, PHYSD_EVENT_BEGIN).part_a, 0);
    cr_expect_eq(rig_last(&r, PHYSD_EVENT_IMPACT).part_a, 1);
    rig_close(&r);
}
