#include "tests/scenes/showcase.h"

TestSuite(ragdolls, .fini = clean_up, .timeout = 60);

enum { PARTS = 3 * 11 };

#define SCENE "tools/scenes/ragdolls.json"

// How far the joints are from what the scene asks of them, by the poses alone.
typedef struct strain {
    float gap, angle;
} strain;

// All parts start unturned, at `starts`.
static void add_strain(physd_connection *c, const physd_joint_def *def, const point *starts,
                       strain *worst) {
    const physd_body_state a = state_of(c, def->a), b = state_of(c, def->b);
    const point on_a =
        point_add(a.position, quat_rotate(a.rotation, point_sub(def->anchor, starts[def->a.slot])));
    const point on_b =
        point_add(b.position, quat_rotate(b.rotation, point_sub(def->anchor, starts[def->b.slot])));
    worst->gap = fmaxf(worst->gap, vec3_length(point_sub(on_a, on_b)));

    const quat turn = quat_mul(quat_conjugate(a.rotation), b.rotation);
    const float twist = 2 * atanf(vec3_dot(quat_vector(turn), def->axis) / turn.w);
    const float swing = acosf(fminf(vec3_dot(quat_rotate(turn, def->axis), def->axis), 1));
    const float cone = def->type == PHYSD_JOINT_BALL ? def->cone_angle : 0;
    worst->angle =
        fmaxf(fmaxf(worst->angle, swing - cone), fmaxf(twist - def->upper, def->lower - twist));
}

static void measure(physd_connection *c, const scene *s, const point *starts, strain *worst) {
    for (const scene_entry *e = s->entries; e < s->entries + s->count; e++)
        if (e->order.op == OP_ADD_JOINT)
            add_strain(c, &e->order.add_joint.def, starts, worst);
}

Test(ragdolls, they_end_asleep_at_the_bottom_whole_and_within_their_limits) {
    scene s;
    cr_assert_eq(scene_load(SCENE, &s, &(physd_error){0}), PHYSD_OK);
    physd_connection *c = open_scene(SCENE);
    point starts[PARTS];
    for (uint32_t part = 0; part < PARTS; part++)
        starts[part] = state_of(c, physd_slot(part)).position;

    strain falling = {0}, resting = {0};
    for (uint32_t tick = 0; world_of(c).awake; tick++) {
        REQUIRE(tick < 900, "%u parts are still awake", world_of(c).awake);
        run_ticks(c, 1);
        measure(c, &s, starts, &falling);
    }
    measure(c, &s, starts, &resting);
    cr_expect(falling.gap < 0.05f && falling.angle < 0.3f, "%g m, %g rad", (double)falling.gap,
              (double)falling.angle);
    cr_expect(resting.gap < 0.005f && resting.angle < 0.02f, "%g m, %g rad", (double)resting.gap,
              (double)resting.angle);
    for (uint32_t part = 0; part < PARTS; part++) {
        const point at = state_of(c, physd_slot(part)).position;
        cr_expect(at.y > 0.04 && at.y < 1 && at.z > 2.4, "part %u lies at y %g, z %g", part, at.y,
                  at.z);
    }
    scene_free(&s);
    disconnect(c);
}
