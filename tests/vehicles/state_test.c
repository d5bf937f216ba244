// Vehicles as state: orders and their refusals, groups, the hash, jumps in time, and threads.
#include "tests/vehicles/garage.h"

#include "server/world/snapshot.h"

#include <stdlib.h>
#include <string.h>

TestSuite(state, .timeout = 120);

#define VEHICLE(slot) ((physd_vehicle_id){slot, PHYSD_ANY_GENERATION})
#define WHEELS(...) ARRAY(((uint32_t[]){__VA_ARGS__}))

static void expect_refused(track *t, order o, const char *reason) {
    const uint64_t hash = rig_hash(&t->r);
    cr_expect_neq(rig_try(&t->r, &o, NULL), PHYSD_OK, "%s", reason);
    cr_expect(strstr(t->r.error.message, reason), "\"%s\" lacks \"%s\"", t->r.error.message,
              reason);
    cr_expect_eq(rig_hash(&t->r), hash);
}

#define EXPECT_IMPOSSIBLE(reason, ...)                           \
    do {                                                         \
        design d = plain_car_design();                           \
        __VA_ARGS__;                                             \
        expect_refused(&t, order_to_mount(0, body, &d), reason); \
    } while (0)

Test(state, an_impossible_vehicle_is_refused_with_the_field_and_the_reason) {
    track t = track_open(60, 1);
    const uint32_t body = rig_add(&t.r, dynamic_at(CUBE, 0, 1, 0));
    const physd_differential_def front[] = {{.wheels = WHEELS(0, 1)}},
                                 far[] = {{.wheels = WHEELS(2, 9)}},
                                 lone[] = {{.wheels = WHEELS(2, 2)}};
    const physd_anti_roll_bar_def beyond[] = {{.wheels = WHEELS(0, 4)}},
                                  shared[] = {{.wheels = WHEELS(0, 1)}, {.wheels = WHEELS(1, 2)}};
    const physd_torque_point falling[] = {{3000, 1}, {2000, 1}};
    const float rising[] = {2, 3};
    EXPECT_IMPOSSIBLE("wheels must not be empty", d.wheel_count = 0);
    EXPECT_IMPOSSIBLE("wheels[2].radius must be", d.wheels[2].radius = 0);
    EXPECT_IMPOSSIBLE("wheels[1].slip_curves.lateral.peak_slip",
                      d.wheels[1].slip_curves.lateral.peak_slip = NAN);
    EXPECT_IMPOSSIBLE("wheels of a motorcycle must be two", d.def.type = PHYSD_VEHICLE_MOTORCYCLE);
    EXPECT_IMPOSSIBLE("wheels of a trailer cannot be driven", d.def.type = PHYSD_VEHICLE_TRAILER);
    EXPECT_IMPOSSIBLE("on two sides", d.def.type = PHYSD_VEHICLE_TRACKED, d.wheel_count = 1);
    EXPECT_IMPOSSIBLE("engine.idle_rpm must be below max_rpm", d.def.engine.max_rpm = 500);
    EXPECT_IMPOSSIBLE("engine.torque_curve[1]", d.def.engine.torque_curve = ARRAY(falling));
    EXPECT_IMPOSSIBLE("engine has nothing to turn", d.def.engine.max_torque = 100,
                      d.wheel_count = 2);
    EXPECT_IMPOSSIBLE("gearbox.ratios[1] must be below", d.def.gearbox.ratios = ARRAY(rising));
    EXPECT_IMPOSSIBLE("wheel 0, which is not driven", d.def.differentials = ARRAY(front));
    EXPECT_IMPOSSIBLE("wheel 9, which the vehicle does not have", d.def.differentials = ARRAY(far));
    EXPECT_IMPOSSIBLE("differentials[0].wheels must name at least two",
                      d.def.differentials = ARRAY(lone));
    EXPECT_IMPOSSIBLE("anti_roll_bars name wheel 4", d.def.anti_roll_bars = ARRAY(beyond));
    EXPECT_IMPOSSIBLE("must not share a wheel", d.def.anti_roll_bars = ARRAY(shared));

    design d = plain_car_design();
    const physd_differential_def rear[] = {{.wheels = WHEELS(2, 3)}};
    d.def.differentials = ARRAY(rear);
    expect_refused(&t, order_to_mount(0, 0, &d), "body must be dynamic");
    expect_refused(&t, order_to_mount(0, 9, &d), "no body in slot 9");
    expect_refused(&t, order_to_mount(128, body, &d), "--max-bodies raises that");
    expect_refused(&t, order_to_drive(0, 1, 0, 0, 0), "no vehicle in slot 0");
    order o = order_to_mount(0, body, &d);
    rig_do(&t.r, &o);
    expect_refused(&t, order_to_mount(1, body, &d), "has a vehicle already");
    expect_refused(&t, order_to_drive(0, 2, 0, 0, 0), "throttle must be");
    expect_refused(&t, (order){.drive = {OP_DRIVE, VEHICLE(0), .gear = 2, true}},
                   "gear needs a gearbox that is manual");
    expect_refused(&t,
                   (order){.set_body = {OP_SET_BODY, slot_id(body), static_at(CUBE, 0, 0, 0),
                                        PHYSD_SET_BODY_TYPE}},
                   "must stay dynamic");
    o.add_vehicle.def.wheels.count = 3;
    expect_refused(&t,
                   (order){.set_vehicle = {OP_SET_VEHICLE, VEHICLE(0), o.add_vehicle.def,
                                           PHYSD_SET_VEHICLE_WHEELS}},
                   "differentials name wheel 3");
    rig_close(&t.r);
}

Test(state, a_dry_run_foretells_what_each_order_does) {
    design d = plain_car_design();
    d.def.gearbox.manual = true;
    dice random = {5};
    track t = track_open(60, 1);
    rig_do(&t.r, &(order){.checkpoint = {OP_CHECKPOINT, 0}});
    uint32_t driven = 0;
    for (uint32_t round = 0; round < 3000; round++) {
        order orders[6];
        physd_status foretold[6];
        uint32_t count = 0;
        for (uint32_t i = 0; i < 6; i++) {
            const uint32_t slot = roll_below(&random, 2), body = 1 + roll_below(&random, 2);
            const order choices[] = {
                order_to_add(body, dynamic_at(&d.shape, 0, 1, 5 * body)),
                order_to_mount(slot, body, &d),
                order_to_mount(slot, body, &d),
                order_to_remove(body),
                {.remove_vehicle = {OP_REMOVE_VEHICLE, VEHICLE(slot)}},
                {.set_vehicle = {OP_SET_VEHICLE, VEHICLE(slot), vehicle_def_defaults,
                                 PHYSD_SET_VEHICLE_GEARBOX}},
                {.drive = {OP_DRIVE, VEHICLE(slot), .gear = 2, true}},
                {.set_body = {OP_SET_BODY, slot_id(body), {.type = slot}, PHYSD_SET_BODY_TYPE}},
                {.rewind = {OP_REWIND, 0}}};
            orders[count] = choices[roll_below(&random, i > 0 ? 8 : 9)];
            foretold[count] = world_dry_run(t.r.world, &orders[count], NULL, &t.r.error);
            if (foretold[count++] != PHYSD_OK)
                break;
        }
        world_end_dry_run(t.r.world);
        for (uint32_t i = 0; i < count; i++) {
            if (rig_try(&t.r, &orders[i], NULL) != foretold[i])
                cr_assert_fail("round %u, op %u", round, orders[i].op);
            driven += orders[i].op == OP_DRIVE && foretold[i] == PHYSD_OK;
        }
        if (round % 50 == 0)
            rig_do(&t.r, &(order){.checkpoint = {OP_CHECKPOINT, 0}});
        rig_step(&t.r, 1);
    }
    cr_expect_gt(driven, 20);
    rig_close(&t.r);
}

Test(state, settings_and_controls_are_in_the_hash) {
    track t = track_open(60, 1);
    design d = car_design(1);
    track_add(&t, &d);
    const uint64_t plain = rig_hash(&t.r);
    track_drive(&t, 0, 0.5f, 0, 0);
    cr_expect_neq(rig_hash(&t.r), plain);
    track_drive(&t, 0, 0, 0, 0);
    for (uint32_t i = 0; i < 2; i++) {
        cr_expect_eq(rig_hash(&t.r) == plain, i == 0);
        d.wheels[3].grip = i == 0 ? 2 : 1;
        rig_do(&t.r, &(order){.set_vehicle = {OP_SET_VEHICLE, VEHICLE(0),
                                              order_to_mount(0, 1, &d).add_vehicle.def,
                                              PHYSD_SET_VEHICLE_WHEELS}});
    }
    cr_expect_eq(rig_hash(&t.r), plain);
    rig_close(&t.r);
}

Test(state, it_follows_its_body_when_that_is_weighed_teleported_or_removed) {
    track t = track_open(60, 1);
    design d = car_design(1);
    track_add(&t, &d);
    track_cruise(&t, 20, 0, 8);
    track_drive(&t, 0, 0, 0, 0);
    d.body.mass = 3 * MASS;
    rig_set(&t.r, t.body,
            PHYSD_SET_BODY_MASS | PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_VELOCITY |
                PHYSD_SET_BODY_ROTATION | PHYSD_SET_BODY_ANGULAR_VELOCITY,
            d.body);
    track_run(&t, 1);
    expect_below(distance_between(track_body(&t).position, d.body.position), 1e-3);
    expect_near(track_wheel(&t, 0).load, 3 * MASS * (float)GRAVITY / 4, 10);
    rig_do(&t.r, &(order){.remove_vehicle = {OP_REMOVE_VEHICLE, VEHICLE(0)}});
    track_run(&t, 1);
    expect_near(track_body(&t).position.y, 0.3, 0.005);
    const order o = order_to_mount(0, t.body, &d);
    rig_do(&t.r, &o);
    track_run(&t, 3);
    expect_near(track_body(&t).position.y, HEIGHT, 0.005);
    rig_remove(&t.r, t.body);
    cr_expect_eq(track_vehicle(&t).wheel_count, 0);
    rig_close(&t.r);
}

// ---- Many at once -------------------------------------------------------------------------------

enum { FLEET = 120 };

static design fleet_design(uint32_t index) {
    design d = (design(*const[])(void)){plain_car_design, truck_design, tank_design,
                                        motorcycle_design}[index % 4]();
    const uint32_t column = index % 12, row = index / 12;
    d.body.position.x = 12 * column;
    d.body.position.z = 14 * row;
    return d;
}

static order fleet_controls(uint32_t slot, uint32_t index, uint32_t second) {
    dice d = {index * 977 + second};
    roll_below(&d, 2);
    const bool parks = index % 7 == 0;
    const float throttle = parks ? 0 : roll(&d, -0.5f, 1), steer = parks ? 0 : roll(&d, -1, 1);
    return order_to_drive(slot, throttle, steer, parks, roll_below(&d, 6) == 0 && !parks);
}

static track open_for_fleet(uint32_t threads) {
    world_config config = world_config_defaults();
    config.threads = threads;
    config.max_bodies = 8192;
    return (track){rig_open_with(config), .rate_hz = 60};
}

// Half of them are on a heavy deck, and all run into each other.
static track open_fleet(uint32_t threads) {
    track t = open_for_fleet(threads);
    rig_add(&t.r, static_at(BOX(1000, 2, 1000), 0, -1.05, 0));
    physd_body_def deck = dynamic_at(BOX(160, 0.05f, 70), 70, -0.025, 25);
    deck.mass = 2e5f;
    rig_add(&t.r, deck);
    for (uint32_t i = 0; i < FLEET; i++) {
        const design d = fleet_design(i);
        track_add(&t, &d);
    }
    return t;
}

// Returns a digest of all that is published of them.
static uint64_t run_fleet(track *t, uint32_t first_second, uint32_t seconds) {
    for (uint32_t second = first_second; second < first_second + seconds; second++) {
        for (uint32_t i = 0; i < FLEET; i++) {
            const order o = fleet_controls(i, i, second);
            rig_do(&t->r, &o);
        }
        track_run(t, 1);
    }
    uint64_t digest = rig_hash(&t->r);
    for (t->vehicle = 0; t->vehicle < FLEET; t->vehicle++) {
        const float shown[] = {track_vehicle(t).rpm, track_wheel(t, 1).pose.angle,
                               track_wheel(t, 1).load};
        for (size_t i = 0; i < sizeof shown; i++)
            digest = digest * 31 + ((const uint8_t *)shown)[i];
    }
    return digest;
}

Test(state, threads_rewinds_and_snapshots_give_the_same_bits) {
    track one = open_fleet(1), two = open_fleet(2);
    cr_expect_eq(run_fleet(&one, 0, 2), run_fleet(&two, 0, 2));
    saved_world *captured, *read;
    void *bytes;
    size_t size;
    cr_assert_eq(world_capture(one.r.world, false, &captured, &one.r.error), PHYSD_OK);
    cr_assert_eq(snapshot_write(captured, &bytes, &size, &one.r.error), PHYSD_OK);
    cr_assert_eq(snapshot_read(bytes, size, &read, &one.r.error), PHYSD_OK, "%s",
                 one.r.error.message);
    const uint64_t then = run_fleet(&one, 2, 0), later = run_fleet(&one, 2, 3);
    cr_expect_eq(run_fleet(&two, 2, 3), later);

    rig_remove(&one.r, 5);
    track fresh = open_for_fleet(1);
    cr_assert_eq(world_restore(one.r.world, captured, &one.r.error), PHYSD_OK);
    cr_assert_eq(world_restore(fresh.r.world, read, &one.r.error), PHYSD_OK, "%s",
                 one.r.error.message);
    cr_expect(run_fleet(&one, 2, 0) == then && run_fleet(&fresh, 2, 0) == then);
    cr_expect_eq(run_fleet(&one, 2, 3), later);
    cr_expect_eq(run_fleet(&fresh, 2, 3), later);
    saved_world_release(captured);
    saved_world_release(read);
    free(bytes);
    rig_close(&one.r);
    rig_close(&two.r);
    rig_close(&fresh.r);
}

Test(state, a_vehicle_moves_alike_whatever_shares_its_lanes) {
    for (uint32_t own = 8; own < 12; own++) {
        motion_row ends[2];
        for (uint32_t crowded = 0; crowded < 2; crowded++) {
            track t = track_open(60, 1);
            for (uint32_t i = 0; i < 1 + 10 * crowded; i++) {
                design d = fleet_design(own + i);
                d.body.position.x = 200 * i;
                track_add(&t, &d);
            }
            for (uint32_t second = 0; second < 4; second++, track_run(&t, 1)) {
                for (uint32_t i = 0; i < t.vehicle_count; i++) {
                    const order o = fleet_controls(i, own + i, second);
                    rig_do(&t.r, &o);
                }
            }
            ends[crowded] = rig_body(&t.r, 1);
            rig_close(&t.r);
        }
        cr_expect_arr_eq(&ends[0], &ends[1], sizeof *ends, "vehicle %u", own);
    }
}

static float roll_setting(dice *d, float usual, float least, float most) {
    const uint32_t kind = roll_below(d, 8);
    return kind == 0   ? least
           : kind == 1 ? most
           : kind == 2 ? least + (most - least) * roll(d, 0, 0.01f)
                       : usual;
}

Test(state, settings_at_their_limits_publish_only_finite_numbers) {
    dice random = {11};
    for (uint32_t round = 0; round < 300; round++) {
        track t = track_open(round % 2 ? 20 : 60, roll_setting(&random, 1, 0, 1000));
        design d = fleet_design(round / 2);
#define ROLL(setting, least, most) (setting) = roll_setting(&random, setting, least, most)
        ROLL(d.body.mass, 1e-6f, 1e12f);
        ROLL(d.def.engine.max_torque, 0, 1e15f);
        ROLL(d.def.engine.inertia, 1e-12f, 1e12f);
        ROLL(d.def.gearbox.final_drive, 1e-4f, 1e4f);
        ROLL(d.def.drag_area, 0, 1e5f);
        ROLL(d.def.downforce_area, -1e5f, 1e5f);
        for (physd_wheel_def *w = d.wheels; w < d.wheels + d.wheel_count; w++) {
            ROLL(w->travel, 0, 100);
            ROLL(w->frequency, 0.1f, 1000);
            ROLL(w->damping_ratio, 0, 1000);
            ROLL(w->grip, 0, 100);
            ROLL(w->inertia, 1e-12f, 1e12f);
            ROLL(w->brake_torque, 0, 1e15f);
        }
        track_add(&t, &d);
        for (uint32_t tick = 0; tick < 60; tick++) {
            const order o = fleet_controls(0, 1 + 7 * round, tick / 20);
            rig_do(&t.r, &o);
            rig_step(&t.r, 1);
            const wheel_row w = track_wheel(&t, 0);
            if (!isfinite(track_vehicle(&t).rpm + track_vehicle(&t).speed + w.pose.lift +
                          w.pose.steer + w.pose.angle + w.load + w.slip_ratio + w.normal.y))
                cr_assert_fail("round %u, tick %u", round, tick);
        }
        expect_snapshot_reads(&t.r);
        rig_close(&t.r);
    }
}
