// A body with locked axes turns about the free ones with the inertia that it has about those.
#include "tests/world/rig.h"

TestSuite(locked_inertia, .timeout = 60);

static physd_body_def locked_box(const physd_shape_def *box, quat rotation, uint32_t locks) {
    physd_body_def def = dynamic_at(box, 0, 0, 0);
    def.rotation = rotation;
    def.locks = locks;
    def.gravity_scale = def.angular_damping = 0;
    return def;
}

static void twist(rig *r, vec3 impulse) {
    rig_do(r, &(order){.apply_torque_impulse = {OP_APPLY_TORQUE_IMPULSE, slot_id(0), impulse}});
}

Test(locked_inertia, a_slanted_bar_that_is_free_about_y) {
    rig r = rig_open();
    rig_add(&r, locked_box(BOX(2, 0.2f, 0.2f), quat_from_turn((vec3){0, 0, PI / 4}),
                           PHYSD_LOCK_ANGULAR_X | PHYSD_LOCK_ANGULAR_Z));
    twist(&r, (vec3){0, 1, 0});
    rig_step(&r, 30);
    const double moment = (4.04 / 12 + 0.08 / 12) / 2;
    expect_near(rig_body(&r, 0).angular_velocity.y, 1 / moment, 1e-3);
    rig_close(&r);
}

// A lock pushes only about its own axis, so about the others I w is what the body was given.
Test(locked_inertia, impulses_and_torques_give_their_momentum_about_the_free_axes) {
    for (uint32_t seed = 0; seed < 48; seed++) {
        dice d = {seed + 1};
        const uint32_t locked = 1 + seed % 6;
        const vec3 unlocked = {locked & 1 ? 0 : 1, locked & 2 ? 0 : 1, locked & 4 ? 0 : 1};
        const vec3 size = vec3_add(roll_vec3(&d, 1), vec3_splat(1.1f)), sq = vec3_mul(size, size);
        const vec3 moments = vec3_scale((vec3){sq.y + sq.z, sq.x + sq.z, sq.x + sq.y}, 1.f / 12);
        const quat rotation = roll_rotation(&d);
        const vec3 given = roll_vec3(&d, 0.01f);
        rig r = rig_open();
        rig_add(&r,
                locked_box(BOX(size.x, size.y, size.z), rotation, locked * PHYSD_LOCK_ANGULAR_X));
        if (seed < 24) {
            twist(&r, given);
        } else {
            const vec3 torque = vec3_scale(given, (float)(1 / DT));
            rig_do(&r, &(order){.apply_load = {OP_APPLY_LOAD, slot_id(0), {0, 0, 0}, torque, 1}});
            rig_step(&r, 1);
        }
        const vec3 turning = rig_body(&r, 0).angular_velocity;
        const vec3 momentum =
            quat_rotate(rotation, vec3_mul(quat_unrotate(rotation, turning), moments));
        expect_below(vec3_length(vec3_mul(vec3_sub(momentum, given), unlocked)), 1e-6);
        cr_expect(vec3_is_zero(vec3_sub(turning, vec3_mul(turning, unlocked))));
        rig_close(&r);
    }
}
