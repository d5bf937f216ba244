// The generic joint, against the plain types and axis by axis.
#include "tests/world/mechanism.h"

TestSuite(generic, .timeout = 120);

enum { BOB = 1 };

static const physd_axis_def **axis_at(physd_joint_def *def, uint32_t index) {
    physd_joint_axes *a = &def->axes;
    return (const physd_axis_def **[]){&a->x,         &a->y,         &a->z,
                                       &a->angular_x, &a->angular_y, &a->angular_z}[index];
}

static physd_joint_def at_the_post(physd_joint_type type) {
    return joint_between(type, POST, BOB, (point){0}, ALONG_X);
}

// Under a slanted gravity, a lopsided body swings and slides for a second and a half.
static motion_row let_swing(physd_joint_def def, float *coordinate) {
    rig r = open_weightless(60);
    rig_gravity(&r, (vec3){2, -6, 3});
    add_part(&r, BOX(0.8f, 0.3f, 0.5f), 3, (point){0.5, 0.1, 0.4});
    rig_join(&r, def);
    rig_step(&r, 90);
    const motion_row end = rig_body(&r, BOB);
    *coordinate = rig_load(&r, 0).coordinate;
    rig_close(&r);
    return end;
}

Test(generic, it_agrees_with_each_plain_type_that_it_imitates) {
    static const struct {
        physd_joint_type type;
        int32_t sprung;
        uint32_t free;
    } types[] = {{PHYSD_JOINT_FIXED, -1, 0},
                 {PHYSD_JOINT_HINGE, 3, 0},
                 {PHYSD_JOINT_SLIDER, 0, 0},
                 {PHYSD_JOINT_WHEEL, 1, 1 << 3},
                 {PHYSD_JOINT_BALL, -1, 7 << 3}};
    const physd_axis_def loose = free_axis();
    physd_axis_def sprung = loose;
    sprung.lower = -0.5f;
    sprung.upper = 0.9f;
    sprung.stiffness = 4;
    sprung.damping = 0.5f;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        physd_joint_def plain = at_the_post(types[i].type),
                        generic = at_the_post(PHYSD_JOINT_GENERIC);
        for (uint32_t k = 0; k < GENERIC_AXES; k++)
            *axis_at(&generic, k) = (int32_t)k == types[i].sprung ? &sprung
                                    : types[i].free >> k & 1      ? &loose
                                                                  : NULL;
        if (types[i].sprung >= 0) {
            plain.lower = sprung.lower;
            plain.upper = sprung.upper;
            plain.stiffness = sprung.stiffness;
            plain.damping = sprung.damping;
        }
        if (plain.type == PHYSD_JOINT_BALL)
            plain.cone_angle = generic.cone_angle = 0.8f;
        float expected_coordinate, coordinate;
        const motion_row expected = let_swing(plain, &expected_coordinate),
                         got = let_swing(generic, &coordinate);
        const double apart = distance_between(got.position, expected.position),
                     turned = angle_between(got.rotation, expected.rotation);
        cr_expect(apart < 0.005 && turned < 0.01, "as a %s it is %g m and %g rad off",
                  joint_type_names[plain.type], apart, turned);
        expect_near(coordinate, expected_coordinate, 0.01);
    }
}

static vec3 unit_along(uint32_t axis) {
    return (vec3){axis % 3 == 0, axis % 3 == 1, axis % 3 == 2};
}

static void expect_bob_at(const rig *r, uint32_t axis, float value) {
    const vec3 way = vec3_scale(unit_along(axis), value);
    const motion_row bob = rig_body(r, BOB);
    const double apart = distance_between(bob.position,
                                          point_add((point){0}, axis < 3 ? way : (vec3){0})),
                 turned =
                     angle_between(bob.rotation, axis < 3 ? QUAT_IDENTITY : quat_from_turn(way));
    cr_expect(apart < 0.005 && turned < 0.01, "axis %u is %g m and %g rad from %g", axis, apart,
              turned, (double)value);
}

// The other axes are locked, or else free.
Test(generic, each_axis_has_its_motor_its_limits_and_its_spring) {
    const physd_axis_def loose = free_axis();
    for (uint32_t i = 0; i < 2 * GENERIC_AXES; i++) {
        const uint32_t axis = i % GENERIC_AXES;
        rig r = open_weightless(60);
        add_part(&r, BOX(0.8f, 0.3f, 0.5f), 3, (point){0});
        physd_joint_def def = at_the_post(PHYSD_JOINT_GENERIC), change = def;
        physd_axis_def driven = loose;
        driven.lower = -0.4f;
        driven.upper = 0.75f;
        driven.motor_speed = 1;
        driven.max_motor_force = 2000;
        for (uint32_t k = 0; k < GENERIC_AXES; k++)
            *axis_at(&def, k) = k == axis ? &driven : i == axis ? NULL : &loose;
        *axis_at(&change, axis) = &driven;
        rig_join(&r, def);
        rig_step(&r, 30);
        expect_bob_at(&r, axis, 0.5f);
        rig_step(&r, 30);
        expect_bob_at(&r, axis, 0.75f);

        driven.motor_speed = -2;
        rig_set_joint(&r, 0, PHYSD_SET_JOINT_AXES, change);
        rig_step(&r, 60);
        expect_bob_at(&r, axis, -0.4f);

        driven.max_motor_force = 0;
        driven.frequency = 4;
        driven.target = 0.3f;
        rig_set_joint(&r, 0, PHYSD_SET_JOINT_AXES, change);
        rig_step(&r, 60);
        expect_bob_at(&r, axis, 0.3f);

        driven.lower = driven.upper = 0;
        rig_set_joint(&r, 0, PHYSD_SET_JOINT_AXES, change);
        rig_step(&r, 60);
        expect_bob_at(&r, axis, 0);
        rig_close(&r);
    }
}

Test(generic, a_slow_motor_on_any_axis_keeps_it_awake) {
    rig r = open_weightless(60);
    rig_add(&r, dynamic_at(CUBE, 0, 0, 0));
    physd_joint_def def = at_the_post(PHYSD_JOINT_GENERIC);
    physd_axis_def loose = free_axis(), driven = loose;
    driven.upper = 0.02f;
    driven.motor_speed = 0.01f;
    driven.max_motor_force = 100;
    def.axes.x = &loose;
    def.axes.z = &driven;
    rig_join(&r, def);
    rig_step(&r, 90);
    expect_near(rig_body(&r, BOB).position.z, 0.015, 0.0005);
    rig_step(&r, 120);
    cr_expect(is_asleep(rig_body(&r, BOB)));
    rig_close(&r);
}

Test(generic, what_makes_no_sense_is_refused) {
    rig r = open_weightless(60);
    add_part(&r, CUBE, 1, (point){0});
    physd_axis_def axis = free_axis();
    physd_joint_def def = at_the_post(PHYSD_JOINT_HINGE);
    def.axes.angular_y = &axis;
    expect_refused_with(&r, order_to_join(0, def), "axes has no meaning for a hinge");
    def.type = PHYSD_JOINT_GENERIC;
    axis.upper = 4;
    expect_refused_with(&r, order_to_join(0, def), "axes.angular_y are radians");
    axis.upper = axis.frequency = axis.stiffness = 1;
    expect_refused_with(&r, order_to_join(0, def),
                        "axes.angular_y.frequency cannot go with stiffness");
    axis.lower = 2;
    expect_refused_with(&r, order_to_join(0, def), "axes.angular_y.lower must not be above upper");
    axis = free_axis();
    def.stiffness = 1;
    expect_refused_with(&r, order_to_join(0, def), "stiffness has no meaning for a generic");
    rig_close(&r);
}

Test(generic, rewinding_one_leaves_the_joint_in_the_next_slot_alone) {
    rig r = open_weightless(60);
    for (uint32_t i = 0; i < 2; i++)
        add_part(&r, CUBE, 1, (point){0, 0, 0});
    rig_join(&r, joint_between(PHYSD_JOINT_GENERIC, POST, BOB, (point){0}, ALONG_X));
    physd_joint_def slider = joint_between(PHYSD_JOINT_SLIDER, POST, BOB + 1, (point){0}, ALONG_X);
    slider.max_motor_force = 1000;
    rig_join(&r, slider);
    rig_do(&r, &(order){.checkpoint = {OP_CHECKPOINT, 0}});
    slider.motor_speed = 2;
    rig_set_joint(&r, 1, PHYSD_SET_JOINT_MOTOR_SPEED, slider);
    rig_do(&r, &(order){.checkpoint = {OP_CHECKPOINT, 0}});
    rig_do(&r, &(order){.remove_joint = {OP_REMOVE_JOINT, joint_id(0)}});
    rig_do(&r, &(order){.rewind = {OP_REWIND, 0}});
    rig_step(&r, 10);
    expect_near(rig_body(&r, BOB + 1).velocity.x, 2, 0.01);
    rig_close(&r);
}
