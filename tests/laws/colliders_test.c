// Signed-distance colliders that fields reshape, and what laws see of them.
#include "tests/laws/ground.h"
#include "tests/laws/puppet.h"

TestSuite(colliders, .timeout = 120);

// As a game would: each cell in a ball gets what it takes to be as far from solid as it is deep.
static void dig(rig *r, double x, double y, double z, double radius) {
    const physd_field *f = rig_field(r, GROUND_FIELD);
    const uint32_t *n = f->grid.counts;
    for (uint32_t i = 0; i < f->count; i++) {
        const physd_fix3 c =
            physd_grid_center(&f->grid, i % n[0], i / n[0] % n[1], i / n[0] / n[1]);
        const point p = {physd_fix_to_double(c.x), physd_fix_to_double(c.y),
                         physd_fix_to_double(c.z)};
        const double depth = radius - distance_between(p, (point){x, y, z});
        if (depth > -0.2 && depth > p.y)
            rig_set_sample(r, GROUND_FIELD, i, physd_fix_from_double(depth - p.y));
    }
}

Test(colliders, digging_wakes_only_what_lies_there_and_rays_see_it_at_once) {
    rig r = ground_open((vec3){6, 2, 3}, 0.1f);
    const uint32_t near = ground_add(&r, SPHERE(0.2f), 1, (point){-1.5, 0.2, 0});
    const uint32_t far = ground_add(&r, CUBE, 1, (point){1.5, 0.5, 0});
    order o = order_of(OP_ADD_CHARACTER);
    o.add_character.body = slot_id(3);
    o.add_character.def.position = (point){0, 0.9, 0};
    rig_do(&r, &o);
    r.bodies++;
    rig_step(&r, 60);
    cr_assert(is_asleep(rig_body(&r, near)) && is_asleep(rig_body(&r, far)));
    cr_assert(rig_body(&r, 3).flags & MOTION_GROUNDED);
    dig(&r, -1.5, 0, 0, 0.6);
    expect_near(ground_height(&r, -1.5, 0), -0.6, 0.01);
    cr_expect(!is_asleep(rig_body(&r, near)) && is_asleep(rig_body(&r, far)));
    dig(&r, 0, 0, 0, 0.5);
    rig_step(&r, 180);
    expect_near(rig_body(&r, near).position.y, -0.4, 0.01);
    cr_expect(is_asleep(rig_body(&r, near)));
    cr_expect(is_asleep(rig_body(&r, far)));
    cr_expect_not(rig_body(&r, 3).flags & MOTION_GROUNDED);

    rig_fill_field(&r, GROUND_FIELD, 0);
    rig_step(&r, 90);
    expect_near(rig_body(&r, near).position.y, 0.2, 0.002);
    rig_close(&r);
}

Test(colliders, a_rewind_mends_the_ground_and_wakes_nothing) {
    rig r = ground_open((vec3){3, 2, 3}, 0.1f);
    const uint32_t ball = ground_add(&r, SPHERE(0.2f), 1, (point){0, 0.2, 0});
    rig_step(&r, 60);
    rig_line(&r, "{'op': 'checkpoint', 'checkpoint': 1}");
    const uint64_t hash = rig_hash(&r);
    dig(&r, 0, 0, 0, 0.6);
    rig_step(&r, 10);
    rig_line(&r, "{'op': 'checkpoint', 'checkpoint': 2}");
    expect_same_again(&r, 30);
    rig_line(&r, "{'op': 'rewind', 'checkpoint': 1}");
    cr_expect(rig_hash(&r) == hash && is_asleep(rig_body(&r, ball)));
    expect_near(ground_height(&r, 0, 0), 0, 1e-6);
    rig_remove(&r, GROUND);
    rig_line(&r, "{'op': 'remove_field', 'field': 1}");
    rig_line(&r, "{'op': 'rewind', 'checkpoint': 2}");
    expect_near(ground_height(&r, 0, 0), -0.6, 0.01);
    rig_close(&r);
}

// The top of the slab is at -(the field) wherever the field does not change with height.
static double slope_at(double x, double z) {
    return 0.1 + 0.04 * x - 0.03 * z;
}

static void set_slope(rig *r, uint32_t id, double scale, dice *d) {
    const physd_field *f = rig_field(r, id);
    const uint32_t *n = f->grid.counts;
    for (uint32_t k = 0, i = roll_below(d, f->count); k < f->count; k++, i = (i + 97) % f->count) {
        const physd_fix3 c = physd_grid_center(&f->grid, i % n[0], 0, i / n[0] / n[1]);
        const double value = scale * slope_at(physd_fix_to_double(c.x), physd_fix_to_double(c.z));
        rig_set_sample(r, id, i, physd_fix_from_double(value));
    }
}

static void expect_slope(rig *r, dice *d, double x, double scale) {
    for (uint32_t i = 0; i < 20; i++) {
        const point p = point_add((point){x, 0, 0}, roll_vec3(d, 0.3f));
        const physd_hit hit = rig_ray(r, (point){p.x, 2, p.z}, (vec3){0, -1, 0}, 9);
        expect_near(hit.point.y, -scale * slope_at(p.x, p.z), 1e-4);
    }
}

Test(colliders, fields_lie_in_the_world_whatever_the_grid_and_the_pose) {
    dice d = {11};
    rig r = rig_open();
    rig_grid_field(&r, 4, PHYSD_FIELD_REPLACE, (point){-3, -1.1, -2}, 0.37, 16, 5, 11);
    rig_grid_field(&r, 9, PHYSD_FIELD_REPLACE, (point){-3, -0.7, -1}, 0.21, 28, 5, 9);
    rig_line(&r, "{'op': 'add_shape', 'shape': 0, 'geometry': {'type': 'sdf', 'spacing': 0.15, "
                 "'fields': [4, 9], 'source': {'type': 'box', 'size': [2.4, 2, 2.4]}}}");
    for (uint32_t i = 0; i < 2; i++) {
        physd_body_def def =
            static_at(SHAPE(SHARED, .shape = {0, PHYSD_ANY_GENERATION}), 3.4 * i - 1.7, -1, 0);
        def.rotation = quat_from_turn((vec3){0, roll(&d, 0, 3), 0});
        rig_add(&r, def);
    }
    set_slope(&r, 4, 1, &d);
    set_slope(&r, 9, 0.5, &d);
    expect_slope(&r, &d, -1.7, 1.5);
    expect_slope(&r, &d, 1.7, 1.5);
    rig_remove(&r, 1);
    rig_set(&r, 0, PHYSD_SET_BODY_POSITION, (physd_body_def){.position = {0, -1, 0}});
    expect_slope(&r, &d, 0, 1.5);
    rig_line(&r, "{'op': 'remove_field', 'field': 4}");
    expect_slope(&r, &d, 0, 0.5);
    rig_set(&r, 0, PHYSD_SET_BODY_TYPE | PHYSD_SET_BODY_VELOCITY,
            (physd_body_def){.type = PHYSD_BODY_KINEMATIC, .velocity = {30, 0, 0}});
    rig_step(&r, 2);
    expect_slope(&r, &d, 1, 0.5);
    rig_close(&r);
}

Test(colliders, a_field_that_cannot_reshape_it_is_refused) {
    rig r = rig_open();
    rig_body_field(&r, 2, PHYSD_FIELD_REPLACE);
    for (uint32_t id = 2; id < 4; id++)
        expect_refusal(
            &r,
            rig_try_line(&r,
                         "{'op': 'add_body', 'body': 0, 'type': 'static', 'shape': {'type': "
                         "'sdf', 'spacing': 1, 'distances': [[[-1, 1]]], 'fields': [%u]}}",
                         id),
            PHYSD_NOT_FOUND, "which must first be declared as a grid");
    rig_close(&r);
}

// ---- What laws see ------------------------------------------------------------------------------

// Notes: for the bodies 1 and 2, the impulse so far and the last slip; then whether 1 sleeps, and
// the number of mistakes.
static physd_law_result watch_contacts(puppet *self, physd_substep *step) {
    const physd_array all = physd_collider_contacts(step, GROUND);
    for (uint32_t i = 0; i < all.count; i++) {
        const physd_law_contact *c = physd_contact_at(all, i);
        self->notes[2 * c->body - 2] += c->impulse;
        self->notes[2 * c->body - 1] = c->slip.x;
        self->notes[4] = c->body == 1 ? c->asleep : self->notes[4];
        self->notes[5] += (i > 0 && physd_contact_at(all, i - 1)->body > c->body) ||
                          physd_fix_abs(c->point.y) > PHYSD_FIX(0.003) ||
                          c->normal.y < PHYSD_FIX(0.999);
        self->notes[6] += c->body == 2 ? c->friction_impulse.x : 0;
    }
    self->notes[5] += physd_collider_contacts(step, 1).count;
    return PHYSD_LAW_OK;
}

Test(colliders, laws_see_the_impulses_of_each_substep_and_of_sleepers) {
    rig r = rig_open_knowing(puppet_laws);
    rig_add(&r, static_at(SHAPE(SDF, .source = BOX(8, 1, 4), .spacing = 0.2f), 0, -0.5, 0));
    ground_add(&r, BOX(1, 0.2f, 1), 3, (point){-3, 0.1, 1});
    ground_add(&r, BOX(1, 0.2f, 1), 2, (point){-3, 0.1, -1});
    const puppet *witness = rig_puppet(&r, (puppet){.act = watch_contacts});
    rig_impulse(&r, 2, (vec3){12, -5, 0}); // which the first substep takes up
    rig_step(&r, 45);
    const double seconds = 0.75 - DT / 4, speed = (double)rig_body(&r, 2).velocity.x;
    expect_near(physd_fix_to_double(witness->notes[0]), 3 * GRAVITY * seconds, 0.02);
    expect_near(physd_fix_to_double(witness->notes[2]), 2 * GRAVITY * seconds + 5, 0.02);
    expect_near(physd_fix_to_double(witness->notes[3]), speed, 0.03);
    expect_near(physd_fix_to_double(witness->notes[6]), 2 * speed - 12, 0.06);
    cr_expect(witness->notes[4] == 1 && witness->notes[5] == 0);
    rig_close(&r);
}
