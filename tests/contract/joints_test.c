#include "tests/contract/contract.h"

CONTRACT_SUITE(joints);

// Of 1 kg, hung from a hook 2 m above it, along or about the level axis Z.
static physd_joint_def hang_cube(physd_connection *c, physd_joint_type type) {
    const double x = 5 * (double)type;
    physd_body_id hook;
    MUST(c, physd_add_static_box(c, PHYSD_FREE_SLOT, POINT(x, 2, 0), VEC(1, 1, 1), &hook));
    const physd_body_id cube = add_cube(c, PHYSD_FREE_SLOT, POINT(x, 0, 0));
    physd_joint_def def = physd_joint_defaults(type, hook, cube);
    def.axis = VEC(0, 0, 1);
    if (type == PHYSD_JOINT_WHEEL) {
        def.stiffness = 100;
        def.damping = 20;
    }
    return def;
}

static physd_joint_state joint_state(physd_connection *c, physd_joint_id joint) {
    physd_joint_state state;
    MUST(c, physd_joint(c, joint, &state, sizeof state));
    return state;
}

HOSTED_CONTRACT(joints, each_type_bears_a_load_and_breaks_with_an_event) {
    for (physd_joint_type type = PHYSD_JOINT_BALL; type <= PHYSD_JOINT_WHEEL; type++) {
        physd_joint_def def = hang_cube(c, type);
        def.break_force = 50;
        physd_joint_id joint;
        MUST(c, physd_add_joint(c, PHYSD_FREE_SLOT, &def, &joint));
        run_ticks(c, 90);
        cr_assert_eq(joint_state(c, joint).type, type);
        ASSERT_NEAR(joint_state(c, joint).force.y, 9.81, 0.1);
        ASSERT_NEAR(state_of(c, def.b).position.y, type == PHYSD_JOINT_WHEEL ? -0.0981 : 0, 0.005);

        MUST(c, physd_apply_force(c, def.b, VEC(0, -100, 0), NULL, 30));
        run_ticks(c, 30);
        physd_event event;
        cr_assert(skip_to_event(c, PHYSD_EVENT_JOINT_BROKE, &event));
        cr_assert(event.subject.slot == joint.slot && event.subject.generation == joint.generation);
        cr_assert(same_body(event.a, def.a) && same_body(event.b, def.b));
        cr_assert_not(physd_has_joint(c, joint));
    }
}

HOSTED_CONTRACT(joints, a_motor_drives_the_coordinate_up_to_its_limit) {
    const physd_joint_type types[] = {PHYSD_JOINT_BALL, PHYSD_JOINT_HINGE, PHYSD_JOINT_SLIDER};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        physd_joint_def def = hang_cube(c, types[i]);
        def.upper = 0.75f;
        physd_joint_id joint;
        MUST(c, physd_add_joint(c, PHYSD_FREE_SLOT, &def, &joint));
        def.motor_speed = 1;
        def.max_motor_force = 100;
        MUST(c, physd_set_joint(c, joint, &def,
                                PHYSD_SET_JOINT_MOTOR_SPEED | PHYSD_SET_JOINT_MAX_MOTOR_FORCE));
        run_ticks(c, 30);
        ASSERT_NEAR(joint_state(c, joint).coordinate, 0.5, 0.02);
        run_ticks(c, 30);
        ASSERT_NEAR(joint_state(c, joint).coordinate, 0.75, 0.02);
    }
}

HOSTED_CONTRACT(joints, one_to_a_missing_body_is_refused_by_name) {
    const physd_joint_def def =
        physd_joint_defaults(PHYSD_JOINT_HINGE, add_ground(c, 0), physd_slot(7));
    physd_joint_id joint;
    MUST(c, physd_add_joint(c, 0, &def, &joint));
    assert_contains(expect_refusal(c, PHYSD_NOT_FOUND, physd_last_order(c)).message, "7");
    cr_assert_not(physd_has_joint(c, joint));
}

HOSTED_CONTRACT(joints, a_generic_one_takes_its_axes_and_a_change_to_one) {
    physd_joint_def def = hang_cube(c, PHYSD_JOINT_GENERIC);
    physd_axis_def axis = physd_axis_defaults();
    axis.frequency = 2;
    def.axes.y = &axis;
    physd_joint_id joint;
    MUST(c, physd_add_joint(c, PHYSD_FREE_SLOT, &def, &joint));
    run_ticks(c, 90);
    ASSERT_NEAR(joint_state(c, joint).coordinate, -9.81 / pow(2 * M_PI * 2, 2), 0.002);
    axis = physd_axis_defaults();
    axis.lower = -0.5f;
    MUST(c, physd_set_joint(c, joint, &def, PHYSD_SET_JOINT_AXES));
    run_ticks(c, 60);
    ASSERT_NEAR(state_of(c, def.b).position.y, -0.5, 0.002);
}

CONTRACT(joints, a_target_turns_a_hinge_and_what_is_geared_to_it) {
    physd_joint_def def = hang_cube(c, PHYSD_JOINT_HINGE);
    const physd_joint_def rack = hang_cube(c, PHYSD_JOINT_SLIDER);
    def.frequency = 10;
    physd_joint_id hinge, slider, gear;
    MUST(c, physd_begin_group(c));
    MUST(c, physd_add_joint(c, PHYSD_FREE_SLOT, &def, &hinge));
    MUST(c, physd_add_joint(c, PHYSD_FREE_SLOT, &rack, &slider));
    def = physd_gear_defaults(hinge, slider, 0.25f);
    MUST(c, physd_add_joint(c, PHYSD_FREE_SLOT, &def, &gear));
    MUST(c, physd_set_joint_targets(c, &hinge, &(physd_quat){sinf(0.4f), 0, 0, cosf(0.4f)}, 1));
    MUST(c, physd_end_group(c));
    run_ticks(c, 90);
    ASSERT_NEAR(joint_state(c, hinge).coordinate, 0.8, 0.002);
    ASSERT_NEAR(joint_state(c, slider).coordinate, 0.2, 0.002);
    cr_assert_eq(joint_state(c, gear).type, PHYSD_JOINT_GEAR);
    MUST(c, physd_remove_joint(c, slider));
    run_ticks(c, 1);
    cr_assert_not(physd_has_joint(c, gear));
}

Test(joints, a_host_refuses_gears_and_poses_by_name) {
    physd_connection *c = connect_to_host(&relay_host);
    const physd_joint_id joint = physd_joint_slot(0);
    const physd_joint_def gear = physd_gear_defaults(joint, physd_joint_slot(1), 1);
    cr_assert_eq(physd_add_joint(c, 2, &gear, NULL), PHYSD_UNSUPPORTED);
    assert_contains(LAST_MESSAGE(c), "gear");
    cr_assert_eq(physd_set_joint_targets(c, &joint, &(physd_quat){.w = 1}, 1), PHYSD_UNSUPPORTED);
    assert_contains(LAST_MESSAGE(c), "set_joint_targets");
    disconnect(c);
}
