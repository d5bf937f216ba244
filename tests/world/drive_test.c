// What drives a body outlasts the changes that have nothing to do with it.
#include "tests/world/rig.h"

TestSuite(drive, .timeout = 120);

static void push_for_ten_ticks(rig *r, uint32_t slot) {
    order o = order_of(OP_APPLY_FORCE);
    o.apply_force.body = slot_id(slot);
    o.apply_force.force.x = 6;
    o.apply_force.ticks = 10;
    rig_do(r, &o);
}

Test(drive, becoming_a_sensor_keeps_forces_and_targets) {
    rig r = rig_open();
    physd_body_def def = dynamic_at(CUBE, 0, 0, 9);
    def.type = PHYSD_BODY_KINEMATIC;
    const uint32_t pushed = rig_add(&r, dynamic_at(CUBE, 0, 0, 0)), steered = rig_add(&r, def);
    push_for_ten_ticks(&r, pushed);
    rig_move_kinematic(&r, steered, (point){6, 0, 9}, QUAT_IDENTITY, 20);
    rig_step(&r, 5);
    def.sensor = true;
    rig_set(&r, pushed, PHYSD_SET_BODY_SENSOR, def);
    rig_set(&r, steered, PHYSD_SET_BODY_SENSOR, def);
    rig_step(&r, 30);
    expect_near(rig_body(&r, pushed).velocity.x, 6 * 10 * DT, 1e-5);
    expect_near(rig_body(&r, steered).position.x, 6, 0);
    rig_close(&r);
}

Test(drive, a_force_ends_with_its_body_or_with_a_change_of_type) {
    rig r = rig_open();
    physd_body_def def = dynamic_at(CUBE, 0, 0, 9);
    const uint32_t changed = rig_add(&r, dynamic_at(CUBE, 0, 0, 0)), replaced = rig_add(&r, def);
    push_for_ten_ticks(&r, changed);
    push_for_ten_ticks(&r, replaced);
    rig_remove(&r, replaced);
    const order successor = order_to_add(replaced, def);
    rig_do(&r, &successor);
    rig_set(&r, changed, PHYSD_SET_BODY_TYPE, static_at(CUBE, 0, 0, 0));
    rig_set(&r, changed, PHYSD_SET_BODY_TYPE, def);
    rig_step(&r, 10);
    expect_near(rig_body(&r, changed).velocity.x, 0, 0);
    expect_near(rig_body(&r, replaced).velocity.x, 0, 0);
    rig_close(&r);
}
