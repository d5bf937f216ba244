// The character controller.
#include "tests/world/walker.h"

TestSuite(character, .timeout = 120);

// ---- Walking ------------------------------------------------------------------------------------

Test(character, walks_evenly_on_a_floor_and_along_a_wall) {
    rig r = rig_open();
    rig_add_floor(&r);
    rig_add(&r, static_at(BOX(400, 4, 1), 0, 2, 1.5));
    walker w = enter(&r, standing_at(-100, 0, 0));
    w.gravity = 30;
    for (uint32_t tick = 0; tick < 200; tick++) {
        expect_near(walk(&w, 9, 0).x, 0.15, 0.001);
        expect_near(feet(&w), 0, 0.0005);
        cr_expect(w.last.grounded && !w.last.wall);
    }
    for (uint32_t tick = 0; tick < 200; tick++) {
        expect_near((double)walk(&w, 2.8284f, 2.8284f).x / DT, 2.83, 0.02 * 2.83);
        cr_expect(w.last.grounded && (w.last.wall || tick < 15));
    }
    expect_near(w.last.position.z, 0.7, 0.002);
    rig_close(&r);
}

Test(character, a_move_of_nothing_stays_put_and_grounded) {
    rig r = rig_open();
    const uint32_t floor = rig_add_floor(&r);
    walker w = enter(&r, standing_at(1, 0, 2));
    const physd_moved moved = move(&w, (vec3){0});
    cr_expect(moved.grounded && moved.ground.slot == floor);
    expect_near(distance_between(moved.position, (point){1, 0.9, 2}), 0, 0);
    rig_remove(&r, w.slot);
    cr_expect_not(move(&w, (vec3){1, 0, 0}).found);
    rig_close(&r);
}

Test(character, always_climbs_a_step_and_comes_down_it_grounded) {
    const float speeds[] = {0.3f, 1.4f, 5, 20}, heights[] = {0.25f, 0.05f, 0.3f};
    for (uint32_t run = 0; run < 4 * 3 * 3 * 2; run++) {
        const float speed = speeds[run % 4], height = heights[run / 4 % 3],
                    angle = (float)(run / 12 % 3) * 0.6f;
        rig r = rig_open();
        rig_add_floor(&r);
        add_ledge(&r, 0.5f + 0.013f * (float)run / 10, height, run >= 36);
        walker w = enter(&r, standing_at(0, 0, 0));
        const float across = speed * cosf(angle), along = speed * sinf(angle);
        const uint32_t ticks = (uint32_t)(1.5f * 60 / across) + 1;
        bool grounded = true, hurried = false;
        for (int32_t way = 1; way >= -1; way -= 2) {
            for (uint32_t tick = 0; tick < ticks; tick++) {
                hurried |=
                    level_length(walk(&w, (float)way * across, along)) > speed * (float)DT * 1.001f;
                grounded &= w.last.grounded;
            }
            cr_expect(fabs(feet(&w) - (way > 0 ? (double)height : 0)) < 0.002 && grounded &&
                          !hurried,
                      "run %u, way %d: feet at %g, x %g, grounded %d, hurried %d", run, way,
                      feet(&w), w.last.position.x, grounded, hurried);
        }
        rig_close(&r);
    }
}

Test(character, takes_a_staircase_at_any_speed) {
    for (uint32_t run = 0; run < 5; run++) {
        const float speed = 0.5f * (float)(1 << run);
        rig r = rig_open();
        rig_add_floor(&r);
        for (uint32_t i = 0; i < 10; i++)
            add_ledge(&r, 1 + (run % 2 ? 0.25f : 0.3f) * (float)i, 0.22f * (float)(i + 1),
                      run == 2);
        walker w = enter(&r, standing_at(0, 0, 0));
        for (int32_t way = 1; way >= -1; way -= 2) {
            uint32_t airborne = 0;
            for (uint32_t tick = 0; tick < (uint32_t)(6 * 60 / speed); tick++) {
                walk(&w, (float)way * speed, 0);
                airborne += !w.last.grounded;
            }
            expect_near(feet(&w), way > 0 ? 2.2 : 0, 0.002);
            cr_expect_eq(airborne, 0, "at %g m/s", (double)((float)way * speed));
        }
        rig_close(&r);
    }
}

Test(character, never_rises_at_a_ledge_or_a_post_too_high) {
    for (uint32_t run = 0; run < 6 * 6; run++) {
        const uint32_t kind = run % 6;
        const uint32_t heading = run / 12;
        const float speed = run / 6 % 2 ? 5 : 0.3f, angle = (float)heading * 0.39f;
        rig r = rig_open();
        rig_add_floor(&r);
        if (kind < 3)
            add_ledge(&r, 0.6f, kind == 2 ? 0.47f : 0.8f, kind != 1);
        else if (kind < 5)
            rig_add(&r, static_at(kind == 3 ? CAPSULE(0.3f, 2) : CAPSULE(0.2f, 0.8f), 0.9,
                                  kind == 3 ? 1 : 0.4, 0.01));
        else
            add_slope(&r, (point){0.6, 0, 0}, 55, 0);
        physd_character_def def = standing_at(0, 0, 0);
        def.radius = def.step_height = 0.45f;
        walker w = enter(&r, def);
        double highest = 0;
        bool grounded = true;
        for (uint32_t tick = 0; tick < 150; tick++) {
            walk(&w, speed * cosf(angle), speed * sinf(angle));
            highest = fmax(highest, feet(&w));
            grounded &= w.last.grounded;
        }
        cr_expect(highest < 0.01 && grounded, "run %u: rose %g, grounded %d", run, highest,
                  grounded);
        rig_close(&r);
    }
}

Test(character, steps_over_a_pipe_and_under_a_lintel) {
    rig r = rig_open();
    rig_add_floor(&r);
    physd_body_def pipe = static_at(CAPSULE(0.12f, 4), 1, 0.12, 0);
    pipe.rotation = quat_from_turn((vec3){PI / 2, 0, 0});
    rig_add(&r, pipe);
    rig_add(&r, static_at(BOX(0.3f, 0.1f, 4), 3, 0.05, 0));
    rig_add(&r, static_at(BOX(0.3f, 1, 4), 3, 2.45, 0));
    walker w = enter(&r, standing_at(0, 0, 0));
    for (uint32_t tick = 0; tick < 200; tick++)
        walk(&w, 1.5f, 0);
    expect_near(w.last.position.x, 4.8, 0.2);
    rig_close(&r);
}

Test(character, stands_and_walks_on_slopes_up_to_its_limit_and_slides_off_others) {
    const double slopes[] = {5, 20, 44, 45, 47, 70};
    for (uint32_t i = 0; i < 6; i++) {
        rig r = rig_open();
        add_slope(&r, (point){0}, slopes[i], 0);
        walker w = enter(&r, standing_at(0, 1, 0));
        for (uint32_t tick = 0; tick < 60; tick++)
            walk(&w, 0, 0);
        cr_expect_eq(w.last.grounded, slopes[i] <= 45);
        if (slopes[i] > 45) {
            expect_below(w.last.position.x, -0.3);
        } else {
            expect_near(w.last.position.x, 0, 1e-6);
            for (uint32_t tick = 0; tick < 120; tick++) {
                const vec3 way = walk(&w, tick < 60 ? 3 : -3, 3);
                expect_near(vec3_length(way), 3 * M_SQRT2 * DT, 5e-4);
                expect_near(fabsf(way.x), way.z, 1e-4);
                cr_expect(w.last.grounded);
            }
        }
        rig_close(&r);
    }
}

// Were the overhang an upright wall, it and the other wall would close the way down.
Test(character, walks_downhill_out_from_between_an_overhang_and_a_wall) {
    rig r = rig_open();
    add_slope(&r, (point){0, 0, 0}, 40, 0);
    const point center = {0, 0.6 + 0.3 / cos(40 * M_PI / 180), 0};
    const vec3 overhang = vec3_direction((vec3){0.2f, -0.6f, -0.77f});
    physd_body_def roof = static_at(BOX(40, 2, 40), 0, 0, 0);
    roof.rotation = (quat){overhang.z, 0, -overhang.x, 1 + overhang.y}; // takes Y to it
    roof.position = point_add(center, vec3_add_scaled((vec3){0, 0.6f, 0}, overhang, -1.3f));
    rig_add(&r, roof);
    rig_add(&r, static_at(BOX(40, 40, 2), 0, 0, -1.3));
    walker w = enter(&r, standing_at(0, center.y - 0.9, 0));
    for (uint32_t tick = 0; tick < 30; tick++) {
        expect_near(vec3_length(walk(&w, -3, 0)), 3 * DT, 0.001);
        cr_expect(w.last.grounded);
    }
    rig_close(&r);
}

Test(character, falls_off_a_cliff_and_does_not_hang_from_it) {
    rig r = rig_open();
    rig_add_floor(&r);
    add_ledge(&r, 0, 3, false);
    walker w = enter(&r, standing_at(0.3, 3, 0));
    while (w.last.position.x > -0.25)
        walk(&w, -0.5f, 0);
    for (uint32_t tick = 0; tick < 90; tick++)
        walk(&w, 0, 0);
    expect_near(feet(&w), 0, 0.002);
    rig_close(&r);
}

Test(character, nothing_stops_a_long_move_but_what_is_in_its_way) {
    rig r = rig_open();
    rig_add_floor(&r);
    rig_add(&r, static_at(BOX(0.01f, 4, 4), 300, 2, 0));
    walker w = enter(&r, standing_at(0, 500, 0));
    expect_near(move(&w, (vec3){0, -5000, 0}).position.y, 0.9, 0.002);
    expect_near(move(&w, (vec3){5000, 0, 0}).position.x, 299.695, 0.002);
    rig_close(&r);
}

// ---- Jumping, crouching, overlaps ---------------------------------------------------------------

static double jump(walker *w) {
    const double start = feet(w);
    double top = start;
    w->rising = 5;
    for (uint32_t tick = 0; tick < 40; tick++) {
        walk(w, 0, 0);
        top = fmax(top, feet(w));
    }
    return top - start;
}

Test(character, gets_out_of_a_pit_and_jumps_from_it) {
    for (uint32_t faces = 3; faces <= 5; faces++) {
        rig r = rig_open();
        for (uint32_t i = 0; i < faces; i++)
            add_slope(&r, (point){0}, 60, 0.3f + 2 * PI * (float)i / (float)faces);
        // The lower end's centre is 0.6 above the tip when it touches; each metre down is half in.
        walker w = enter(&r, standing_at(0, 0.3 - 0.1, 0));
        for (uint32_t tick = 0; tick < 10; tick++)
            walk(&w, 0, 0);
        expect_near(feet(&w), 0.3, 0.005);
        cr_expect(w.last.grounded);
        expect_near(jump(&w), 1.27, 0.06);
        rig_close(&r);
    }
}

Test(character, a_small_hop_is_not_snapped_and_a_ceiling_ends_a_jump) {
    rig r = rig_open();
    rig_add_floor(&r);
    rig_add(&r, static_at(BOX(4, 1, 4), 0, 3, 0));
    walker w = enter(&r, standing_at(0, 0, 0));
    cr_expect_not(move(&w, (vec3){0.1f, 0.01f, 0}).grounded);
    expect_near(feet(&w), 0.01, 1e-6);
    cr_expect(move(&w, (vec3){0, 2, 0}).ceiling);
    expect_near(feet(&w), 0.7, 0.001);
    rig_close(&r);
}

Test(character, an_overhang_turns_a_jump_aside_without_speeding_it_up) {
    for (uint32_t run = 0; run < 8; run++) {
        rig r = rig_open();
        add_slope(&r, (point){0.6, 1.8, 0}, 125, 0);
        walker w = enter(&r, standing_at(-1, 0, 0));
        const point start = move(&w, (vec3){3, 0, 0}).position;
        cr_expect(w.last.wall);
        const vec3 delta = {-0.04f * (float)run, 0.1f, 0.02f};
        const physd_moved moved = move(&w, delta);
        expect_below(distance_between(moved.position, start), (double)vec3_length(delta) + 1e-4);
        cr_expect(moved.position.y > start.y + 0.05);
        rig_close(&r);
    }
}

Test(character, crouches_under_a_beam_and_cannot_stand_up_there) {
    rig r = rig_open();
    rig_add_floor(&r);
    rig_add(&r, static_at(BOX(2, 1, 4), 3, 1.7, 0));
    walker w = enter(&r, standing_at(0, 0, 0));
    order resize = {.set_character = {OP_SET_CHARACTER, slot_id(w.slot), standing_at(0, 0, 0),
                                      PHYSD_SET_CHARACTER_HEIGHT}};
    expect_near(move(&w, (vec3){3, 0, 0}).position.x, 1.7, 0.002);
    resize.set_character.def.height = 1;
    rig_do(&r, &resize);
    expect_near(move(&w, (vec3){1.3f, 0, 0}).position.x, 3, 0.002);
    expect_near(w.last.position.y, 0.5, 1e-4);

    resize.set_character.def.height = 1.8f;
    const uint64_t hash = rig_hash(&r);
    cr_expect_eq(rig_try(&r, &resize, NULL), PHYSD_NO_ROOM);
    cr_expect_eq(rig_hash(&r), hash);
    move(&w, (vec3){1.4f, 0, 0});
    rig_do(&r, &resize);
    expect_near(rig_body(&r, w.slot).position.y, 0.9, 1e-4);
    rig_close(&r);
}

Test(character, a_moving_wall_shoves_it_but_not_through_a_static_one) {
    rig r = rig_open();
    rig_add_floor(&r);
    add_ledge(&r, 2, 5, true);
    physd_body_def press = dynamic_at(BOX(1, 4, 10), -1.5, 2, 0);
    press.type = PHYSD_BODY_KINEMATIC;
    press.velocity.x = 2;
    rig_add(&r, press);
    walker w = enter(&r, standing_at(0, 0, 0));
    for (uint32_t tick = 0; tick < 150; tick++) {
        walk(&w, 0, 0);
        if (tick == 60)
            expect_near(w.last.position.x, 1.3, 0.005);
        expect_below(w.last.position.x, 1.705);
        expect_below(-feet(&w), 0.005);
    }
    rig_close(&r);
}

// ---- With other things --------------------------------------------------------------------------

Test(character, keeps_its_place_on_what_carries_it_however_many_moves_it_makes) {
    const vec3 velocities[] = {{3, 0, 1}, {0, 4, 0}, {0, -8, 0}, {1, -1, 2}, {0, 0, 0}};
    for (uint32_t run = 0; run < 15; run++) {
        rig r = rig_open();
        physd_body_def def = dynamic_at(BOX(10, 1, 10), 0, -0.5, 0);
        def.type = PHYSD_BODY_KINEMATIC;
        def.velocity = velocities[run % 5];
        def.angular_velocity.y = run % 5 >= 3 ? 2 : 0;
        const uint32_t platform = rig_add(&r, def);
        walker w = enter(&r, standing_at(3, 0, 0));
        for (uint32_t tick = 0; tick < 300; tick++) {
            for (uint32_t i = 0; i < run / 5; i++)
                cr_expect(move(&w, (vec3){0, -0.003f, 0}).grounded);
            rig_step(&r, 1);
        }
        const motion_row under = rig_body(&r, platform);
        const vec3 place =
            quat_unrotate(under.rotation, point_sub(rig_body(&r, w.slot).position, under.position));
        expect_below(vec3_length(vec3_sub(place, (vec3){3, 1.4f, 0})), 0.002);
        expect_near(move(&w, (vec3){0}).ground_velocity.y, def.velocity.y, 1e-3);
        expect_near(w.last.ground_angular_velocity.y, def.angular_velocity.y, 1e-3);
        rig_close(&r);
    }
}

Test(character, rides_a_conveyor_and_a_dynamic_raft_until_a_wall_holds_it) {
    for (uint32_t raft = 0; raft < 2; raft++) {
        rig r = rig_open();
        physd_body_def floor = static_at(BOX(100, 1, 100), 0, -1.5, 0),
                       deck = dynamic_at(BOX(30, 1, 4), 0, -0.5, 0);
        floor.friction = 0;
        deck.type = raft ? PHYSD_BODY_DYNAMIC : PHYSD_BODY_STATIC;
        *(raft ? &deck.velocity : &deck.surface_velocity) = (vec3){2, 0, 0};
        rig_add(&r, floor);
        rig_add(&r, deck);
        rig_add(&r, static_at(BOX(1, 2, 4), 3.5, 1.2, 0));
        walker w = enter(&r, standing_at(0, 0, 0));
        for (uint32_t tick = 0; tick < 180; tick++) {
            walk(&w, 0, 0);
            if (tick == 60)
                expect_near(w.last.position.x, 2, 0.01);
        }
        expect_near(w.last.position.x, 2.7, 0.002);
        cr_expect(w.last.grounded);
        rig_close(&r);
    }
}

// A roof that slopes down in its way, head on and askew, over a belt and over a moving deck.
Test(character, is_not_pressed_into_what_carries_it) {
    for (uint32_t run = 0; run < 8; run++) {
        rig r = rig_open();
        physd_body_def deck = static_at(BOX(60, 0.2f, 60), 0, -0.1, 0);
        deck.type = run & 1 ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_STATIC;
        *(run & 1 ? &deck.velocity : &deck.surface_velocity) = (vec3){run & 2 ? 8 : 2, 0, 0};
        rig_add(&r, deck);
        add_slope(&r, (point){1, 1.8, 0}, 150, run & 4 ? 0.5f : 0);
        const walker w = enter(&r, standing_at(0, 0, 0));
        for (uint32_t tick = 0; tick < 90; tick++) {
            rig_step(&r, 1);
            expect_near(rig_body(&r, w.slot).position.y, 0.9, 0.002);
        }
        cr_expect(rig_body(&r, w.slot).position.x > 0.5);
        rig_close(&r);
    }
}

Test(character, pushes_what_its_strength_allows_and_stays_grounded) {
    const float masses[] = {1, 50, 500};
    for (uint32_t i = 0; i < 3; i++) {
        rig r = rig_open();
        rig_add_floor(&r);
        physd_body_def def = dynamic_at(CUBE, 1, 0.5, 0);
        def.mass = masses[i];
        const uint32_t crate = rig_add(&r, def);
        walker w = enter(&r, standing_at(0, 0, 0));
        for (uint32_t tick = 0; tick < 120; tick++) {
            expect_below(vec3_length(walk(&w, 2, 0)), 2 * DT + 1e-5);
            cr_expect(w.last.grounded);
        }
        expect_near(rig_body(&r, crate).position.x, i < 2 ? 4.6 : 1, i < 2 ? 0.25 : 0.02);
        expect_near(rig_body(&r, crate).position.y, 0.5, 0.01);
        expect_near(rig_body(&r, crate).position.x - w.last.position.x, 0.8, 0.05);
        rig_close(&r);
    }
}

Test(character, is_seen_by_rays_sensors_falling_bodies_and_other_characters) {
    rig r = rig_open();
    rig_add_floor(&r);
    physd_body_def gate = static_at(BOX(0.2f, 3, 3), 2, 1.5, 0);
    gate.sensor = true;
    const uint32_t sensor = rig_add(&r, gate);
    walker w = enter(&r, standing_at(0, 0, 0));
    const walker other = enter(&r, standing_at(5, 0, 0));
    const uint32_t ball = rig_add(&r, dynamic_at(SPHERE(0.2f), 5, 3, 0));
    for (uint32_t tick = 0; tick < 120; tick++)
        walk(&w, 3, 0);
    expect_near(w.last.position.x, 4.4, 0.002);
    cr_expect(rig_count(&r, PHYSD_EVENT_BEGIN, sensor, w.slot) == 1 &&
              rig_count(&r, PHYSD_EVENT_END, sensor, w.slot) == 1);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, other.slot, ball), 1);
    move(&w, (vec3){-1, 0, 0});
    expect_near(rig_ray(&r, (point){0, 1, 0}, (vec3){1, 0, 0}, 10).distance, 3.1, 0.002);

    const order ahead = {
        .ask_cast_character = {OP_ASK_CAST_CHARACTER, slot_id(w.slot), {0, 0.9, 0}, {10, 0, 0}}};
    const physd_hit hit = *(const physd_hit *)rig_do(&r, &ahead).items;
    cr_expect_eq(hit.body.slot, other.slot);
    expect_near(hit.distance, 4.4, 0.001);
    rig_close(&r);
}

Test(character, walks_far_from_the_origin_as_at_it) {
    const point origins[] = {{0, 0, 0}, {0, 5000, 0}, {587000, 0, 587000}};
    vec3 ends[3];
    for (uint32_t i = 0; i < 3; i++) {
        const point o = origins[i];
        rig r = rig_open();
        rig_add(&r, static_at(BOX(50, 2, 50), o.x, o.y - 1, o.z));
        rig_add(&r, static_at(BOX(2, 0.4f, 20), o.x + 2, o.y, o.z));
        add_slope(&r, point_add(o, (vec3){4, 0, 0}), 20, 0.3f);
        walker w = enter(&r, standing_at(o.x, o.y, o.z));
        for (uint32_t tick = 0; tick < 200; tick++)
            walk(&w, 2, 0.5f);
        ends[i] = point_sub(w.last.position, o);
        expect_below(6, ends[i].x);
        expect_below(vec3_length(vec3_sub(ends[i], ends[0])), 0.001);
        rig_close(&r);
    }
}
