// What drives a body outlasts the changes that have nothing to do with it.
#include "server/world/state.h"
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

// Were they taken out at each removal, removing all bodies would go over the forces N times.
Test(drive, the_forces_of_removed_bodies_go_in_one_pass_and_leave_room_for_new_ones) {
    enum { BODIES = 64 };
    world_config config = world_config_defaults();
    config.max_bodies = BODIES;
    rig r = rig_open_with(config);
    for (uint32_t i = 0; i < BODIES; i++)
        push_for_ten_ticks(&r, rig_add(&r, dynamic_at(CUBE, 0, 0, 2 * i)));
    for (uint32_t slot = 0; slot < BODIES; slot += 2)
        rig_remove(&r, slot);
    cr_expect_eq(r.world->sim.drives.lasting_force_count, BODIES);
    for (uint32_t slot = 0; slot < BODIES; slot += 2) {
        const order successor = order_to_add(slot, dynamic_at(CUBE, 0, 0, 2 * slot));
        rig_do(&r, &successor);
        push_for_ten_ticks(&r, slot);
    }
    rig_step(&r, 20);
    for (uint32_t slot = 0; slot < BODIES; slot++)
        expect_near(rig_body(&r, slot).velocity.x, 6 * 10 * DT, 1e-5);
    rig_close(&r);
}

// Each pass over the forces empties the list of its dropped ones, so its length tells of them.
Test(drive, replacing_bodies_with_all_forces_taken_goes_over_them_once_in_a_round) {
    enum { BODIES = 64 };
    world_config config = world_config_defaults();
    config.max_bodies = BODIES;
    rig r = rig_open_with(config);
    for (uint32_t slot = 0; slot < BODIES; slot++)
        push_for_ten_ticks(&r, rig_add(&r, dynamic_at(CUBE, 0, 0, 2 * slot)));
    uint32_t passes = 0;
    for (uint32_t i = 0; i < 3 * BODIES; i++) {
        const uint32_t slot = i % BODIES, before = r.world->sim.drives.lasting_force_count;
        const order successor = order_to_add(slot, dynamic_at(CUBE, 0, 0, 2 * slot));
        rig_remove(&r, slot);
        rig_do(&r, &successor);
        push_for_ten_ticks(&r, slot);
        passes += r.world->sim.drives.lasting_force_count <= before;
    }
    cr_expect_leq(passes, 3);
    const order one_more = {.apply_force = {OP_APPLY_FORCE, slot_id(0), .ticks = 2}};
    cr_expect_eq(rig_try(&r, &one_more, &(world_answer){0}), PHYSD_CAPACITY);
    rig_step(&r, 20);
    for (uint32_t slot = 0; slot < BODIES; slot++)
        expect_near(rig_body(&r, slot).velocity.x, 6 * 10 * DT, 1e-5);
    rig_close(&r);
}

Test(drive, a_new_force_in_the_slot_of_a_removed_body_acts_alone_and_is_kept) {
    rig r = rig_open(), plain = rig_open();
    push_for_ten_ticks(&plain, rig_add(&plain, dynamic_at(CUBE, 0, 0, 0)));
    push_for_ten_ticks(&r, rig_add(&r, dynamic_at(CUBE, 0, 0, 0)));
    rig_remove(&r, --r.bodies);
    push_for_ten_ticks(&r, rig_add(&r, dynamic_at(CUBE, 0, 0, 0)));
    expect_snapshot_reads(&r);
    cr_expect_eq(rig_hash(&r), rig_hash(&plain));
    rig_step(&r, 20);
    expect_near(rig_body(&r, 0).velocity.x, 6 * 10 * DT, 1e-5);
    rig_close(&r);
    rig_close(&plain);
}

Test(drive, a_parked_body_keeps_its_mass_though_nothing_moves_it) {
    rig r = rig_open();
    rig_do(&r, &(order){.set_bounds = {OP_SET_BOUNDS, {-9, -9, -9}, {9, 9, 9}}});
    physd_body_def def = dynamic_at(BOX(1, 2, 3), 20, 0, 0);
    def.density = 500;
    const uint32_t slots[] = {rig_add(&r, def), rig_add(&r, dynamic_at(CUBE, 30, 0, 0))};
    rig_set(&r, slots[0], PHYSD_SET_BODY_DENSITY, def);
    rig_step(&r, 1);
    rig_impulse(&r, slots[0], (vec3){100, 0, 0});
    body_row rows[2];
    world_read_rows(r.world, TABLE_BODY, slots, 2, rows);
    cr_expect(rig_body(&r, slots[0]).flags & rig_body(&r, slots[1]).flags & MOTION_PARKED);
    expect_near(rows[0].mass, 3000, 0.01);
    expect_near(rows[1].mass, 1, 0);
    expect_near(rig_body(&r, slots[0]).velocity.x, 0, 0);
    rig_close(&r);
}
