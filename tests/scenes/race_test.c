#include "tests/scenes/showcase.h"

#include "tools/examples/parts/racer.h"

TestSuite(race, .fini = clean_up, .timeout = 60);

static physd_wheel_state wheel_at(physd_connection *c, float fraction) {
    physd_wheel_state wheels[4];
    uint32_t count;
    MUST(c, physd_wheels(c, physd_vehicle_slot(0), fraction, wheels, 4, sizeof *wheels, &count));
    return wheels[0];
}

Test(race, it_laps_at_racing_speed_on_its_line) {
    physd_connection *c = open_scene("tools/scenes/race.json");
    float way = 0, seconds = 0, fastest = 0, hardest = 0;
    racer r = {0};
    for (uint32_t tick = 0; r.laps < 2; tick++) {
        REQUIRE(tick < 7200, "it got no further than %g laps", r.laps);
        run_ticks(c, 1);
        const float speed = race(c, &r).speed;
        const physd_body_state car = state_of(c, physd_slot(0));
        REQUIRE(r.off_line < 4, "it is %g m off its line after %g laps", r.off_line, r.laps);
        REQUIRE(quat_rotate(car.rotation, VEC(0, 1, 0)).y > 0.98f, "it leans in tick %u", tick);
        fastest = max_f(fastest, speed);
        hardest = max_f(hardest, fabsf(speed * car.angular_velocity.y));
        way += r.laps < 1 ? 0 : speed * tick_seconds(c);
        seconds += r.laps < 1 ? 0 : tick_seconds(c);
    }
    cr_assert(way / seconds > 100 / 3.6f && fastest > 160 / 3.6f && hardest > 10,
              "%g m in %g s, at up to %g m/s and %g m/s^2", (double)way, (double)seconds,
              (double)fastest, (double)hardest);
    cr_assert(!skip_to_event(c, PHYSD_EVENT_BEGIN, &(physd_event){0}), "it ran aground");
    MUST(c, physd_drive(c, physd_vehicle_slot(0), 0, 0, 1, 0));
    run_to_rest(c, 600);
    disconnect(c);
}

// It turns by over a radian in a tick, and by over half a turn at the end of the straight.
Test(race, a_wheel_is_drawn_from_where_the_last_tick_left_it_and_rolls_the_whole_way) {
    physd_connection *c = open_scene("tools/scenes/race.json");
    run_ticks(c, 1);
    for (racer r = {0}; r.laps < 1; race(c, &r)) {
        const physd_wheel_state last = wheel_at(c, 1);
        run_ticks(c, 1);
        const physd_wheel_state start = wheel_at(c, 0), soon = wheel_at(c, 0.25f);
        REQUIRE(vec3_length(point_sub(start.position, last.position)) < 1e-3f &&
                    vec3_length(quat_vector(
                        quat_mul(quat_conjugate(last.rotation), start.rotation))) < 1e-3f,
                "it jumps after %g laps", r.laps);
        const vec3 spoke = quat_unrotate(start.rotation, quat_rotate(soon.rotation, VEC(0, 1, 0)));
        const float turned = atan2f(spoke.z, spoke.y);
        REQUIRE(fabsf(turned - soon.angular_velocity * tick_seconds(c) / 4) < 0.05f,
                "it turns by %g after %g laps", (double)turned, r.laps);
    }
    disconnect(c);
}

Test(race, a_client_adds_changes_reads_and_removes_a_vehicle) {
    physd_connection *c = open_scene("tools/scenes/race.json");
    const physd_wheel_def wheels[] = {physd_wheel_defaults(0, -0.5f, 0.7f, 0.3f),
                                      physd_wheel_defaults(0, -0.5f, -0.7f, 0.3f)};
    physd_vehicle_def def = physd_vehicle_defaults(add_cube(c, 2, POINT(0, 4, 0)), wheels, 2);
    def.type = PHYSD_VEHICLE_MOTORCYCLE;
    physd_vehicle_id id;
    physd_vehicle_state all[2];
    MUST(c, physd_add_vehicle(c, PHYSD_FREE_SLOT, &def, &id));
    cr_assert_eq(physd_vehicle(c, id, all, sizeof *all), PHYSD_PENDING);
    def.gearbox.manual = true;
    MUST(c, physd_set_vehicle(c, id, &def, PHYSD_SET_VEHICLE_GEARBOX));
    MUST(c, physd_shift(c, id, 2, 0));
    MUST(c, physd_drive(c, id, 0.5f, 0, 0, 0));
    run_ticks(c, 240);
    uint32_t count;
    MUST(c, physd_vehicles(c, all, 2, sizeof *all, &count));
    cr_assert(count == 2 && all[1].vehicle.slot == id.slot && all[1].body.slot == 2 &&
              all[1].gear == 2 && all[1].throttle == 0.5f && all[1].speed > 2 && all[1].rpm > 800);
    MUST(c, physd_remove_vehicle(c, id));
    MUST(c, physd_remove(c, physd_slot(0)));
    run_ticks(c, 1);
    MUST(c, physd_vehicles(c, all, 2, sizeof *all, &count));
    cr_assert(count == 0 && physd_vehicle(c, id, all, sizeof *all) == PHYSD_NOT_FOUND);
    disconnect(c);
}
