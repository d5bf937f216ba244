// Gears, racks and pulleys; and a machine with each kind of drive, through time jumps.
#include "server/world/snapshot.h"
#include "tests/world/mechanism.h"
#include "tests/world/story.h"

#include <stdlib.h>

TestSuite(gear, .timeout = 120);

enum { FIRST = 1, SECOND };
enum { JOINT_A, JOINT_B, GEAR };

// A sphere of radius 0.5, whose moment of inertia is a tenth of its mass.
static uint32_t add_wheel(rig *r, float mass, double x) {
    const uint32_t wheel = add_part(r, SPHERE(0.5f), mass, (point){x, 0, 0});
    return rig_join(r, joint_between(PHYSD_JOINT_HINGE, POST, wheel, (point){x, 0, 0}, ALONG_Z));
}

static rig open_gearbox(float second_mass, float ratio) {
    rig r = open_weightless(60);
    add_wheel(&r, 10, 0);
    add_wheel(&r, second_mass, 2);
    rig_join(&r, gear_between(JOINT_A, JOINT_B, ratio));
    return r;
}

Test(gear, a_torque_turns_the_inertia_of_both_wheels) {
    static const float masses[] = {10, 0.1f, 5000}, ratios[] = {-1, 3, -0.1f};
    for (uint32_t i = 0; i < 9; i++) {
        const float ratio = ratios[i / 3], inertia = 1 + ratio * ratio * masses[i % 3] / 10;
        rig r = open_gearbox(masses[i % 3], ratio);
        load_part(&r, FIRST, (vec3){0}, (vec3){0, 0, 2 * inertia}, 60);
        rig_step(&r, 60);
        expect_near(rig_body(&r, FIRST).angular_velocity.z, 2, 0.01);
        expect_near(rig_body(&r, SECOND).angular_velocity.z / ratio, 2, 0.01);
        rig_close(&r);
    }
}

Test(gear, the_ratio_holds_over_many_turns_under_load_and_can_change) {
    rig r = open_gearbox(30, -2.5f);
    physd_joint_def def = gear_between(JOINT_A, JOINT_B, 0.5f);
    def.motor_speed = 8;
    def.max_motor_force = 1000;
    rig_set_joint(&r, JOINT_A, PHYSD_SET_JOINT_MOTOR_SPEED | PHYSD_SET_JOINT_MAX_MOTOR_FORCE, def);
    load_part(&r, SECOND, (vec3){0}, (vec3){0, 0, 100}, 1800);
    double angles[2] = {0};
    for (uint32_t tick = 0; tick < 1800; tick++) {
        rig_step(&r, 1);
        for (uint32_t k = 0; k < 2; k++)
            angles[k] += remainder((double)rig_load(&r, k).coordinate - angles[k], 2 * M_PI);
    }
    expect_near(angles[0], 240, 1.5);
    expect_near(angles[1], -2.5 * angles[0], 0.02);
    expect_near(rig_load(&r, JOINT_A).torque.z, 250, 2.5);
    rig_set_joint(&r, GEAR, PHYSD_SET_JOINT_RATIO, def);
    rig_step(&r, 60);
    expect_near(rig_body(&r, SECOND).angular_velocity.z, 4, 0.01);
    rig_close(&r);
}

Test(gear, a_falling_rack_spins_its_pinion) {
    rig r = open_weightless(60);
    rig_gravity(&r, (vec3){0, (float)-GRAVITY, 0});
    add_wheel(&r, 10, 0);
    add_part(&r, BOX(0.1f, 3, 0.1f), 5, (point){1, 0, 0});
    rig_join(&r, joint_between(PHYSD_JOINT_SLIDER, POST, SECOND, (point){1, 0, 0}, ALONG_Y));
    rig_join(&r, gear_between(JOINT_A, JOINT_B, 0.25f));
    rig_step(&r, 120);
    const double acceleration = GRAVITY * 5 / (5 + 1 / (0.25 * 0.25));
    expect_near(rig_body(&r, SECOND).velocity.y, -2 * acceleration, 0.02);
    expect_near(rig_body(&r, FIRST).angular_velocity.z, -2 * acceleration / 0.25, 0.08);
    rig_close(&r);
}

Test(gear, a_pulley_is_an_atwood_machine) {
    static const float heavier[] = {1, 3, 1000};
    for (uint32_t i = 0; i < 3; i++) {
        rig r = open_weightless(60);
        rig_gravity(&r, (vec3){0, (float)-GRAVITY, 0});
        for (uint32_t k = 0; k < 2; k++) {
            const uint32_t weight = add_part(&r, CUBE, k ? heavier[i] : 1, (point){2.0 * k, -8, 0});
            physd_joint_def rope =
                joint_between(PHYSD_JOINT_DISTANCE, POST, weight, (point){2.0 * k, 0, 0}, ALONG_X);
            rope.lower = 0;
            rig_join(&r, rope);
        }
        rig_join(&r, gear_between(JOINT_A, JOINT_B, -1));
        rig_step(&r, 60);
        expect_near(rig_body(&r, FIRST).velocity.y,
                    GRAVITY * (double)((heavier[i] - 1) / (heavier[i] + 1)), 0.03);
        expect_near(rig_body(&r, FIRST).position.y + rig_body(&r, SECOND).position.y, -16, 0.002);
        rig_close(&r);
    }
}

Test(gear, on_a_free_frame_it_keeps_the_angular_momentum) {
    rig r = open_weightless(60);
    const uint32_t frame = add_part(&r, SPHERE(0.5f), 40, (point){0});
    for (uint32_t k = 0; k < 2; k++)
        rig_join(&r,
                 joint_between(PHYSD_JOINT_HINGE, frame, add_part(&r, SPHERE(0.5f), 10, (point){0}),
                               (point){0}, ALONG_Z));
    rig_join(&r, gear_between(JOINT_A, JOINT_B, -3));
    load_part(&r, frame + 1, (vec3){0}, (vec3){0, 0, 6}, 60);
    rig_step(&r, 90);
    const float own = rig_body(&r, frame).angular_velocity.z,
                a = rig_body(&r, frame + 1).angular_velocity.z,
                b = rig_body(&r, frame + 2).angular_velocity.z;
    expect_near(4 * own + a + b, 6, 0.02);
    expect_near(b - own, -3 * (a - own), 0.01);
    rig_close(&r);
}

Test(gear, its_wheels_sleep_and_wake_together) {
    rig r = open_gearbox(10, -1);
    for (uint32_t wheel = FIRST; wheel <= SECOND; wheel++)
        rig_set(&r, wheel, PHYSD_SET_BODY_CAN_SLEEP, (physd_body_def){.can_sleep = true});
    rig_step(&r, 60);
    cr_expect(is_asleep(rig_body(&r, FIRST)) && is_asleep(rig_body(&r, SECOND)));
    load_part(&r, FIRST, (vec3){0}, (vec3){0, 0, 2}, 60);
    rig_step(&r, 60);
    expect_near(rig_body(&r, SECOND).angular_velocity.z, -1, 0.01);
    rig_close(&r);
}

// ---- Its life -----------------------------------------------------------------------------------

static order order_to_part(uint32_t joint) {
    return (order){.remove_joint = {OP_REMOVE_JOINT, joint_id(joint)}};
}

Test(gear, it_goes_with_either_joint_and_comes_back_with_a_rewind) {
    rig r = open_gearbox(10, 2);
    rig_checkpoint(&r, OP_CHECKPOINT, 1);
    const physd_joint_def weak = {.break_force = 1};
    const order ends[] = {
        order_to_part(JOINT_A),
        order_to_part(JOINT_B),
        order_to_remove(SECOND),
        {.set_joint = {OP_SET_JOINT, joint_id(JOINT_B), weak, PHYSD_SET_JOINT_BREAK_FORCE}}};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        cr_expect(rig_joint(&r, GEAR).present);
        rig_impulse(&r, SECOND, ALONG_Y);
        rig_do(&r, &ends[i]);
        rig_step(&r, 1);
        cr_expect_not(rig_joint(&r, GEAR).present);
        cr_expect_eq(world_summarize(r.world).joints, 1);
        expect_snapshot_reads(&r);
        rig_checkpoint(&r, OP_REWIND, 1);
    }
    rig_close(&r);
}

Test(gear, a_dry_run_foretells_its_coming_and_going) {
    enum { SLOTS = 5, GROUP = 8 };
    dice d = {3};
    rig r = open_gearbox(10, 2);
    uint32_t gears = 0;
    for (uint32_t round = 0; round < 1000; round++) {
        order orders[GROUP];
        physd_status foretold[GROUP];
        for (uint32_t i = 0; i < GROUP; i++) {
            const uint32_t slot = roll_below(&d, SLOTS), a = roll_below(&d, SLOTS),
                           b = roll_below(&d, SLOTS), wheel = FIRST + a % 2;
            const order choices[] = {order_to_join(slot, gear_between(a, b, 2)),
                                     order_to_join(slot, gear_between(b, a, 1)),
                                     order_to_join(slot, joint_between(PHYSD_JOINT_HINGE, POST,
                                                                       wheel, (point){0}, ALONG_Z)),
                                     order_to_part(slot),
                                     order_to_add(wheel, dynamic_at(crowd_shape(0), 0, 0, 0)),
                                     b ? order_to_part(slot) : order_to_remove(wheel)};
            orders[i] = choices[roll_below(&d, sizeof choices / sizeof *choices)];
            foretold[i] = world_dry_run(r.world, &orders[i], NULL, &r.error);
        }
        world_end_dry_run(r.world);
        for (uint32_t i = 0; i < GROUP; i++) {
            if (world_apply(r.world, &orders[i], NULL, NULL, &r.error) != foretold[i])
                cr_assert_fail("order %u of round %u was not foretold", i, round);
            gears += foretold[i] == PHYSD_OK && orders[i].op == OP_ADD_JOINT &&
                     orders[i].add_joint.def.type == PHYSD_JOINT_GEAR;
        }
    }
    cr_expect_gt(gears, 30);
    rig_close(&r);
}

Test(gear, what_makes_no_sense_is_refused) {
    enum { WELD = GEAR + 1, NEXT };
    rig r = open_gearbox(10, 2);
    rig_join(&r, joint_between(PHYSD_JOINT_FIXED, POST, FIRST, (point){0}, ALONG_X));
    expect_refused_with(&r, order_to_join(NEXT, gear_between(JOINT_A, WELD, 1)),
                        "joint_b is a fixed joint");
    expect_refused_with(&r, order_to_join(NEXT, gear_between(GEAR, JOINT_A, 1)),
                        "joint_a is a gear joint");
    expect_refused_with(&r, order_to_join(NEXT, gear_between(JOINT_B, JOINT_B, 1)),
                        "must be two joints");
    expect_refused_with(&r, order_to_join(NEXT, gear_between(JOINT_A, NEXT, 1)),
                        "there is no joint in slot 4");
    physd_joint_def def = gear_between(JOINT_A, JOINT_B, 1);
    def.a = slot_id(FIRST);
    expect_refused_with(&r, order_to_join(NEXT, def), "a has no meaning for a gear");
    def.type = PHYSD_JOINT_HINGE;
    expect_refused_with(&r, order_to_join(NEXT, def), "b is missing");
    def = joint_between(PHYSD_JOINT_GEAR, POST, FIRST, (point){0}, ALONG_X);
    expect_refused_with(&r, order_to_join(NEXT, def), "joint_a is missing");
    rig_close(&r);
}

// ---- Time jumps ---------------------------------------------------------------------------------

enum { WALKER = 20, TUNED_BALL = GEAR + 1, SIX_AXES };

// A gearbox, and a character that carries a ball joint and a generic one, geared to that.
static rig open_machine(void) {
    rig r = open_gearbox(25, -2);
    order o = order_of(OP_ADD_CHARACTER);
    o.add_character.body = slot_id(WALKER);
    o.add_character.def.position = (point){0, 5, 0};
    rig_do(&r, &o);
    const uint32_t arm = add_part(&r, CUBE, 4, (point){1, 5, 0}),
                   hand = add_part(&r, CUBE, 1, (point){2, 5, 0});
    physd_joint_def def = joint_between(PHYSD_JOINT_BALL, WALKER, arm, (point){0.5, 5, 0}, ALONG_X);
    def.frequency = 3;
    def.max_spring_force = 20;
    def.swing_limits = (physd_swing_limits){0.2f, 0.5f};
    rig_join(&r, def);
    physd_axis_def axis = free_axis();
    axis.upper = 0.3f;
    axis.frequency = 2;
    def = joint_between(PHYSD_JOINT_GENERIC, arm, hand, (point){1.5, 5, 0}, ALONG_X);
    def.axes.y = def.axes.angular_z = &axis;
    rig_join(&r, def);
    rig_join(&r, gear_between(SIX_AXES, JOINT_A, 4));
    return r;
}

// It ends with orders, so that what they leave for the next tick has to be kept too.
static uint64_t run_machine(rig *r) {
    const physd_joint_id joints[] = {joint_id(TUNED_BALL), joint_id(SIX_AXES)};
    for (uint32_t i = 0; i < 20; i++) {
        rig_step(r, 1);
        dice d = {world_summarize(r->world).tick};
        const quat targets[] = {roll_rotation(&d), roll_rotation(&d)};
        const order o = order_to_pose(joints, targets, 2);
        rig_do(r, &o);
        rig_do(r, &(order){.ask_move_character = {OP_ASK_MOVE_CHARACTER, slot_id(WALKER),
                                                  roll_vec3(&d, 0.03f)}});
    }
    return rig_hash(r);
}

Test(gear, a_machine_resumes_bit_for_bit_from_a_checkpoint_and_a_snapshot) {
    rig r = open_machine(), fresh = rig_open();
    const uint64_t start = run_machine(&r);
    saved_world *written, *read;
    void *bytes;
    size_t size;
    rig_checkpoint(&r, OP_CHECKPOINT, 1);
    cr_assert_eq(world_capture(r.world, false, &written, &r.error), PHYSD_OK);
    cr_assert_eq(snapshot_write(written, &bytes, &size, &r.error), PHYSD_OK);
    cr_assert_eq(snapshot_read(bytes, size, &read, &r.error), PHYSD_OK, "%s", r.error.message);
    cr_assert_eq(world_restore(fresh.world, read, &r.error), PHYSD_OK, "%s", r.error.message);
    cr_expect_eq(rig_hash(&fresh), start);

    const uint64_t end = run_machine(&r);
    cr_expect_eq(run_machine(&fresh), end);
    rig_remove(&r, FIRST);
    rig_checkpoint(&r, OP_REWIND, 1);
    cr_expect_eq(rig_hash(&r), start);
    cr_expect_eq(run_machine(&r), end);
    saved_world_release(written);
    saved_world_release(read);
    free(bytes);
    rig_close(&fresh);
    rig_close(&r);
}
