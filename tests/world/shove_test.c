// A character's mass: bodies shove it, it weighs on its ground, and it can be crushed.
#include "tests/world/walker.h"
#include "tests/world/water.h"

TestSuite(shove, .timeout = 120);

static const uint32_t RATES[] = {60, 20, 240};

// It hovers, so only a character can slow it. Its front is at `front`.
static uint32_t add_ram(rig *r, float mass, float speed, double front) {
    physd_body_def def = dynamic_at(BOX(6, 2, 2.5f), front - 3, 1.1, 0);
    def.mass = mass;
    def.velocity.x = speed;
    def.gravity_scale = 0;
    def.lock_rotation = true;
    def.impact_threshold = 10;
    return rig_add(r, def);
}

static uint32_t add_long_floor(rig *r, float friction) {
    physd_body_def def = static_at(BOX(1000, 2, 100), 0, -1, 0);
    def.friction = friction;
    return rig_add(r, def);
}

static uint32_t add_kinematic(rig *r, const physd_shape_def *s, point at, vec3 velocity) {
    physd_body_def def = dynamic_at(s, at.x, at.y, at.z);
    def.type = PHYSD_BODY_KINEMATIC;
    def.velocity = velocity;
    return rig_add(r, def);
}

// ---- Being run into -----------------------------------------------------------------------------

typedef enum game { MAKES_NO_MOVES, ADDS_GRAVITY, ADDS_THE_SHOVE, GAMES } game;

Test(shove, a_truck_keeps_its_momentum_whatever_the_game_does) {
    for (uint32_t run = 0; run < 3 * GAMES * 2; run++) {
        const uint32_t rate = RATES[run % 3];
        const game style = run / 3 % GAMES;
        rig r = rig_open_at(rate);
        add_long_floor(&r, 0.5f);
        const uint32_t truck = add_ram(&r, 8000, 20, run < 9 ? -3 : -3.17);
        walker w = enter(&r, standing_at(0, 0, 0));
        float shoved = 0;
        for (uint32_t tick = 0; tick < 2 * rate; tick++) {
            if (style == MAKES_NO_MOVES)
                rig_step(&r, 1);
            else
                walk(&w, style == ADDS_THE_SHOVE ? shoved : 0, 0);
            shoved += w.last.shove.x;
        }
        shoved += move(&w, (vec3){0}).shove.x;
        const double ahead = w.last.position.x - rig_body(&r, truck).position.x - 3.3;
        const float speed = rig_body(&r, truck).velocity.x;
        cr_expect(fabsf(speed - 20 * 8000 / 8080.f) < 0.02f && fabsf(shoved - 19.8f) < 0.3f &&
                      ahead > -0.01 && ahead < 0.05 && w.last.grounded && !w.last.crushed,
                  "run %u: truck %g, shove %g, ahead %g, grounded %d", run, (double)speed,
                  (double)shoved, ahead, w.last.grounded);
        cr_expect_eq(rig_count(&r, PHYSD_EVENT_IMPACT, truck, w.slot), 1, "run %u", run);
        expect_near(rig_last(&r, PHYSD_EVENT_IMPACT).impulse, 80 * 19.8, 40);
        rig_close(&r);
    }
}

Test(shove, any_two_masses_share_the_momentum) {
    const float masses[] = {0.5f, 20, 80, 500};
    for (uint32_t run = 0; run < 16; run++) {
        rig r = rig_open();
        add_long_floor(&r, 0);
        const float ram_mass = masses[run % 4];
        const uint32_t ram = add_ram(&r, ram_mass, 3, -1);
        physd_character_def def = standing_at(0, 0, 0);
        def.mass = masses[run / 4];
        walker w = enter(&r, def);
        rig_step(&r, 60);
        const float shared = 3 * ram_mass / (ram_mass + def.mass);
        expect_near(rig_body(&r, ram).velocity.x, shared, 0.01f * shared + 0.003f);
        expect_near(move(&w, (vec3){0}).shove.x, shared, 0.01f * shared + 0.003f);
        expect_near(move(&w, (vec3){0}).shove.x, 0, 0);
        rig_close(&r);
    }
}

Test(shove, a_row_of_soldiers_is_swept_along_and_stops_with_the_truck) {
    rig r = rig_open();
    add_long_floor(&r, 0);
    const uint32_t truck = add_ram(&r, 8000, 20, -2);
    for (uint32_t i = 0; i < 3; i++)
        enter(&r, standing_at(0.6 * i, 0, 0));
    rig_step(&r, 30);
    expect_near(rig_body(&r, truck).velocity.x, 20 * 8000 / 8240.0, 0.1);
    rig_set(&r, truck, PHYSD_SET_BODY_VELOCITY, (physd_body_def){0});
    rig_step(&r, 5);
    const point rest = rig_body(&r, truck + 3).position;
    rig_step(&r, 60);
    expect_near(distance_between(rig_body(&r, truck + 3).position, rest), 0, 0);
    rig_close(&r);
}

Test(shove, a_runner_is_hit_only_by_the_difference_in_speed) {
    rig r = rig_open();
    add_long_floor(&r, 0);
    const uint32_t ram = add_ram(&r, 80, 7, -1);
    walker w = enter(&r, standing_at(0, 0, 0));
    float shoved = 0;
    for (uint32_t tick = 0; tick < 90; tick++) {
        walk(&w, 5, 0);
        shoved += w.last.shove.x;
    }
    expect_near(rig_body(&r, ram).velocity.x, 6, 0.05);
    expect_near(shoved, 1, 0.05);
    rig_close(&r);
}

// They hold 0.5 * 80 * 9.81 = 392 N.
Test(shove, its_feet_hold_up_to_their_friction) {
    for (uint32_t hard = 0; hard < 2; hard++) {
        rig r = rig_open();
        add_long_floor(&r, 0.5f);
        const uint32_t ram = add_ram(&r, 120, 0, -0.3);
        rig_set(&r, ram, PHYSD_SET_BODY_FRICTION, (physd_body_def){0});
        const walker w = enter(&r, standing_at(0, 0, 0));
        rig_set(&r, w.slot, PHYSD_SET_BODY_FRICTION, (physd_body_def){.friction = 0.5f});
        rig_step(&r, 2);
        rig_do(&r,
               &(order){.apply_load = {
                            OP_APPLY_LOAD, slot_id(ram), {hard ? 592 : 350, 0, 0}, .ticks = 60}});
        rig_step(&r, 60);
        expect_near(rig_body(&r, w.slot).position.x, hard ? 0.5 : 0, hard ? 0.03 : 0.002);
        rig_close(&r);
    }
}

// The capsule shows 0.6 * 1.2 + pi 0.3^2 square metres.
Test(shove, an_explosion_is_the_next_moves_shove_unless_there_is_cover) {
    rig r = rig_open();
    rig_add_floor(&r);
    rig_add(&r, static_at(BOX(0.2f, 4, 4), -2, 2, 0));
    physd_character_def def = standing_at(3, 0, 0);
    def.mass = 50;
    walker exposed = enter(&r, def), covered = enter(&r, standing_at(-3, 0, 0));
    rig_step(&r, 60);
    rig_do(&r, &(order){.explode = {OP_EXPLODE, {0, 0.9, 0}, 9, 500, 0, UINT64_MAX}});
    expect_snapshot_reads(&r);
    rig_step(&r, 2);
    const vec3 expected = {500 * (0.72f + 0.09f * PI) / 50, 0, 0};
    expect_below(vec3_length(vec3_sub(move(&exposed, (vec3){0}).shove, expected)), 0.05);
    expect_near(distance_between(exposed.last.position, def.position), 0, 0);
    expect_near(vec3_length(move(&exposed, (vec3){0}).shove), 0, 0);
    expect_near(vec3_length(move(&covered, (vec3){0}).shove), 0, 0);
    rig_close(&r);
}

// ---- Passengers ---------------------------------------------------------------------------------

// Its bed is at y = 0.5, between walls at x = -2 and 2.
static uint32_t add_truck(rig *r, float speed) {
    const physd_child parts[] = {{BOX(4.4f, 0.5f, 2), {0, 0.25f, 0}, QUAT_IDENTITY},
                                 {BOX(0.2f, 1, 2), {-2.1f, 1, 0}, QUAT_IDENTITY},
                                 {BOX(0.2f, 1, 2), {2.1f, 1, 0}, QUAT_IDENTITY}};
    physd_body_def def = dynamic_at(SHAPE(COMPOUND, .children = ARRAY(parts)), 0, 0, 0);
    def.mass = 5000;
    def.friction = 0;
    def.velocity.x = speed;
    return rig_add(r, def);
}

Test(shove, a_passenger_adds_its_mass_to_a_truck_and_no_more) {
    for (uint32_t run = 0; run < 3 * 3 * 2; run++) {
        const uint32_t rate = RATES[run % 3];
        const float leaning = 2 * ((float)(run / 3 % 3) - 1), start = run < 9 ? 0 : 10;
        const float force = run < 9 ? 15000 : -15000;
        rig r = rig_open_at(rate);
        add_long_floor(&r, 0);
        const uint32_t truck = add_truck(&r, start);
        walker w = enter(&r, standing_at(0, 0.5, 0));
        for (uint32_t tick = 0; tick < 2 * rate; tick++) {
            if (tick == rate)
                rig_do(&r,
                       &(order){.apply_load = {
                                    OP_APPLY_LOAD, slot_id(truck), {force, 0, 0}, .ticks = rate}});
            walk(&w, leaning, 0);
            cr_expect(w.last.grounded && !w.last.crushed);
            expect_below(vec3_length(w.last.shove), 0.05);
        }
        expect_near(rig_body(&r, truck).velocity.x, start + force / 5080, 0.005);
        expect_near(rig_body(&r, w.slot).position.x - rig_body(&r, truck).position.x,
                    0.85f * leaning, 0.005);
        rig_close(&r);
    }
}

Test(shove, a_flat_footed_passenger_does_not_keep_a_light_raft_from_turning) {
    rig r = rig_open();
    add_long_floor(&r, 0);
    physd_body_def def = dynamic_at(BOX(3, 0.2f, 3), 0, 0.1, 0);
    def.mass = 50;
    def.angular_velocity.y = 1;
    const uint32_t raft = rig_add(&r, def);
    physd_character_def passenger = standing_at(0, 0.2, 0);
    passenger.shape = BOX(0.6f, 1.8f, 0.6f);
    walker w = enter(&r, passenger);
    for (uint32_t tick = 0; tick < 120; tick++)
        walk(&w, 0, 0);
    expect_near(rig_body(&r, raft).angular_velocity.y, 1, 0.01);
    expect_below(distance_between(w.last.position, passenger.position), 0.005);
    rig_close(&r);
}

Test(shove, pushing_a_crate_on_a_raft_moves_the_raft_back) {
    rig r = rig_open();
    add_long_floor(&r, 0);
    const uint32_t raft = add_truck(&r, 0);
    physd_body_def def = dynamic_at(CUBE, 0, 1, 0);
    def.mass = 200;
    def.friction = 0;
    const uint32_t crate = rig_add(&r, def);
    walker w = enter(&r, standing_at(-0.9, 0.5, 0));
    for (uint32_t tick = 0; tick < 40; tick++)
        walk(&w, 1, 0);
    expect_near(rig_body(&r, crate).velocity.x, 1, 0.06);
    expect_near(200 * rig_body(&r, crate).velocity.x + 5080 * rig_body(&r, raft).velocity.x, 0, 5);
    rig_close(&r);
}

// ---- Weight -------------------------------------------------------------------------------------

static uint32_t add_seesaw(rig *r, float mass) {
    const uint32_t floor = rig_add_floor(r);
    physd_body_def def = dynamic_at(BOX(6, 0.1f, 1), 0, 0.5, 0);
    def.mass = mass;
    const uint32_t plank = rig_add(r, def);
    rig_join(r,
             joint_between(PHYSD_JOINT_HINGE, floor, plank, (point){0, 0.5, 0}, (vec3){0, 0, 1}));
    rig_set_joint(r, 0, PHYSD_SET_JOINT_COLLIDE, (physd_joint_def){.collide = true});
    return plank;
}

// The angular acceleration is m g x / (I + m x^2).
Test(shove, a_plank_tips_as_under_a_point_mass_and_comes_to_rest) {
    const float masses[] = {2, 20, 400};
    for (uint32_t run = 0; run < 9; run++) {
        const uint32_t rate = RATES[run / 3];
        rig r = rig_open_at(rate);
        const uint32_t plank = add_seesaw(&r, masses[run % 3]);
        walker w = enter(&r, standing_at(2, 0.55, 0));
        rig_step(&r, 1);
        const float first = rig_body(&r, plank).angular_velocity.z;
        for (uint32_t tick = 0; tick < rate / 10; tick++)
            walk(&w, 0, 0);
        const float expected = -0.1f * 80 * 9.81f * 2 / (3 * masses[run % 3] + 80 * 4);
        expect_near(rig_body(&r, plank).angular_velocity.z - first, expected, -0.03f * expected);
        for (uint32_t tick = 0; tick < 3 * rate; tick++) {
            walk(&w, 0, 0);
            cr_expect(w.last.grounded, "run %u", run);
        }
        expect_near(quat_to_turn(rig_body(&r, plank).rotation).z, -0.1507, 0.003);
        cr_expect(is_asleep(rig_body(&r, plank)), "run %u", run);
        rig_close(&r);
    }
}

Test(shove, two_on_a_seesaw_balance_by_their_masses) {
    rig r = rig_open();
    const uint32_t plank = add_seesaw(&r, 20);
    physd_character_def child = standing_at(-2, 0.55, 0);
    child.mass = 40;
    enter(&r, child);
    walker w = enter(&r, standing_at(1, 0.55, 0));
    rig_step(&r, 60);
    expect_near(quat_to_turn(rig_body(&r, plank).rotation).z, 0, 0.003);
    rig_do(&r, (order[]){order_to_change(&w, PHYSD_SET_CHARACTER_MASS, child)});
    rig_step(&r, 120);
    expect_near(quat_to_turn(rig_body(&r, plank).rotation).z, 0.1507, 0.003);
    rig_close(&r);
}

Test(shove, it_weighs_by_the_gravity_where_it_is) {
    for (uint32_t inside = 0; inside < 2; inside++) {
        rig r = rig_open();
        const uint32_t plank = add_seesaw(&r, 20);
        rig_add(&r, filled_at(MEDIUM(.gravity = {0, -1.62f, 0}), BOX(2, 1, 2), 2,
                              inside ? 1.5 : 2.5, 0));
        enter(&r, standing_at(2, 0.55, 0));
        rig_step(&r, 1);
        const float first = rig_body(&r, plank).angular_velocity.z;
        rig_step(&r, 6);
        const float expected = -0.1f * 80 * (inside ? 1.62f : 9.81f) * 2 / (3 * 20 + 80 * 4);
        expect_near(rig_body(&r, plank).angular_velocity.z - first, expected, -0.03f * expected);
        rig_close(&r);
    }
}

Test(shove, it_wades_through_a_current_as_through_air_and_is_told_of_it) {
    rig r = rig_open();
    rig_add_floor(&r);
    const uint32_t river = rig_add(&r, filled_at(MEDIUM(.flow = {0, 0, 5}), BOX(2, 3, 9), 2, 0, 0));
    walker w = enter(&r, standing_at(0, 0, 0));
    for (uint32_t tick = 0; tick < 120; tick++)
        expect_below(vec3_length(vec3_sub(walk(&w, 2, 0), (vec3){2.f / 60, 0, 0})), 1e-5);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, river, w.slot), 1);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_END, river, w.slot), 1);
    rig_close(&r);
}

Test(shove, a_raft_floats_deeper_by_its_passenger_and_sleeps) {
    rig r = rig_open();
    add_lake(&r, MEDIUM(0));
    const uint32_t raft = rig_add(&r, afloat_at(BOX(2, 0.4f, 2), 0.25, 0, 0.1, 0));
    walker w = enter(&r, standing_at(0, 0.3, 0));
    for (uint32_t tick = 0; tick < 1800; tick++)
        walk(&w, 0, 0);
    expect_near(rig_body(&r, raft).position.y, 0.1 - 80 / (4 * WATER), 0.002);
    cr_expect(w.last.grounded && is_asleep(rig_body(&r, raft)));
    rig_close(&r);
}

Test(shove, one_on_anothers_head_weighs_on_the_raft_too) {
    rig r = rig_open();
    add_lake(&r, MEDIUM(0));
    const uint32_t raft = rig_add(&r, afloat_at(BOX(4, 0.4f, 4), 0.25, 0, 0.1, 0));
    walker upper = enter(&r, standing_at(0, 2.1, 0)), lower = enter(&r, standing_at(0, 0.3, 0));
    for (uint32_t tick = 0; tick < 1800; tick++)
        walk(&upper, 0, 0);
    expect_near(rig_body(&r, raft).position.y, 0.1 - 160 / (16 * WATER), 0.001);
    cr_expect(is_asleep(rig_body(&r, raft)) && !move(&lower, (vec3){0}).crushed);
    rig_close(&r);
}

// On a truck it must still be carried. The way over each is a little longer than the way past.
Test(shove, a_ball_or_a_can_underfoot_is_no_treadmill) {
    const physd_shape_def *clutter[] = {SPHERE(0.1f), CYLINDER(0.1f, 1.5f), BOX(0.2f, 0.2f, 0.2f)};
    for (uint32_t run = 0; run < 3 * 2 * 2; run++) {
        const float pace = run / 3 % 2 ? 2 : 0.5f, speed = run < 6 ? 0 : 20;
        rig r = rig_open();
        add_long_floor(&r, 0);
        const uint32_t truck = add_truck(&r, speed);
        physd_body_def def = dynamic_at(clutter[run % 3], 0, 0.6, 0);
        def.rotation = quat_from_turn((vec3){PI / 2, 0, 0});
        def.velocity.x = speed;
        rig_add(&r, def);
        walker w = enter(&r, standing_at(-1, 0.5, 0));
        for (uint32_t tick = 0; tick < (uint32_t)(120 / pace); tick++)
            walk(&w, pace, 0);
        expect_near(rig_body(&r, w.slot).position.x - rig_body(&r, truck).position.x, 0.94, 0.06);
        rig_close(&r);
    }
}

Test(shove, nothing_jitters_under_it_or_jumps_when_it_leaves) {
    const float masses[] = {0.1f, 1, 30, 1000};
    for (uint32_t run = 0; run < 4 * 3 * 2; run++) {
        const uint32_t rate = RATES[run / 4 % 3];
        rig r = rig_open_at(rate);
        rig_add_floor(&r);
        physd_body_def def = dynamic_at(BOX(1, 0.5f, 1), 0, 0.25, 0);
        def.mass = masses[run % 4];
        def.can_sleep = run < 12;
        rig_add(&r, def);
        def.position.y = 0.75;
        const uint32_t top = rig_add(&r, def);
        walker w = enter(&r, standing_at(0.3, 1, 0.2));
        double fastest = 0;
        for (uint32_t tick = 0; tick < 3 * rate; tick++) {
            walk(&w, 0, 0);
            if (tick > rate)
                fastest = fmax(fastest, (double)vec3_length(rig_body(&r, top).velocity));
        }
        const double drift = distance_between(w.last.position, (point){0.3, 1.9, 0.2});
        cr_expect(fastest < 0.002 && drift < 0.005 && w.last.grounded &&
                      is_asleep(rig_body(&r, top)) == def.can_sleep,
                  "run %u: %g m/s, drifted %g", run, fastest, drift);
        move(&w, (vec3){0, 1, 0});
        rig_step(&r, 2);
        expect_below(vec3_length(rig_body(&r, top).velocity), 0.05);
        rig_close(&r);
    }
}

Test(shove, its_moves_stay_exact_on_a_hanging_bridge_and_beside_bodies) {
    rig r = rig_open();
    const uint32_t floor = rig_add(&r, static_at(BOX(4, 1, 4), -2, -0.5, 0));
    const uint32_t bank = rig_add(&r, static_at(BOX(4, 1, 4), 8, -0.5, 0));
    for (uint32_t i = 0; i <= 12; i++) {
        physd_body_def def = dynamic_at(BOX(0.48f, 0.06f, 1.5f), 0.25 + 0.5 * i, -0.03, 0);
        def.mass = 8;
        def.linear_damping = def.angular_damping = 1;
        const uint32_t next = i < 12 ? rig_add(&r, def) : bank;
        rig_join(&r, joint_between(PHYSD_JOINT_HINGE, i == 0 ? floor : bank + i, next,
                                   (point){0.5 * i, -0.03, 0}, (vec3){0, 0, 1}));
    }
    walker w = enter(&r, standing_at(-1, 0, 0));
    for (uint32_t tick = 0; tick < 240; tick++) {
        expect_near(walk(&w, 2, 0).x, 2 * DT, 0.002);
        cr_expect(w.last.grounded && !w.last.crushed);
    }
    expect_near(w.last.position.x, 7, 0.05);
    rig_close(&r);
}

// ---- Crushing -----------------------------------------------------------------------------------

Test(shove, a_descending_lift_crushes_it_and_never_has_it_on_top) {
    const float speeds[] = {0.5f, 2, 10}, thicknesses[] = {0.1f, 0.5f, 3};
    for (uint32_t run = 0; run < 3 * 3 * 2 * 2; run++) {
        const float speed = speeds[run % 3], thickness = thicknesses[run / 3 % 3];
        const bool moves = run / 9 % 2;
        rig r = rig_open();
        if (run < 18)
            rig_add_floor(&r);
        else
            add_kinematic(&r, BOX(20, 1, 20), (point){0, -0.5, 0}, (vec3){0});
        const double half = (double)thickness / 2;
        const uint32_t lift =
            add_kinematic(&r, BOX(4, thickness, 4), (point){0, 2.5 + half, 0}, (vec3){0});
        walker w = enter(&r, standing_at(0, 0, 0));
        const uint32_t ticks = (uint32_t)(2.5f * 60 / speed);
        uint32_t wrong = 0;
        for (uint32_t tick = 0; tick < 2 * ticks + 2; tick++) {
            if (tick % ticks == 0)
                rig_move_kinematic(&r, lift, (point){0, (tick ? 2.5 : 0) + half, 0}, QUAT_IDENTITY,
                                   ticks);
            const double clearance = rig_body(&r, lift).position.y - half - 1.8;
            if (moves || tick == ticks) {
                walk(&w, 0, 0);
                wrong += clearance < -0.02 ? !w.last.crushed : clearance > 0.4 && w.last.crushed;
            } else {
                rig_step(&r, 1);
            }
            wrong += distance_between(rig_body(&r, w.slot).position, (point){0, 0.9, 0}) > 0.006;
        }
        cr_expect_eq(wrong, 0, "run %u: %u", run, wrong);
        move(&w, (vec3){0});
        cr_expect_not(move(&w, (vec3){0}).crushed);
        rig_close(&r);
    }
}

Test(shove, it_can_walk_out_from_under_a_lift) {
    rig r = rig_open();
    rig_add_floor(&r);
    const uint32_t lift = add_kinematic(&r, BOX(4, 0.2f, 4), (point){0, 2.5, 0}, (vec3){0});
    rig_move_kinematic(&r, lift, (point){0, 0.6, 0}, QUAT_IDENTITY, 60);
    walker w = enter(&r, standing_at(0, 0, 0));
    for (uint32_t tick = 0; tick < 150; tick++) {
        walk(&w, tick < 60 ? 0 : 2, 0);
        expect_near(feet(&w), 0, 0.002);
    }
    cr_expect(w.last.position.x > 2.3 && !w.last.crushed);
    rig_close(&r);
}

Test(shove, a_truck_crushes_it_against_a_wall_and_a_crate_on_its_head_does_not) {
    for (uint32_t mesh = 0; mesh < 2; mesh++) {
        rig r = rig_open();
        rig_add_floor(&r);
        add_ledge(&r, 3, 5, mesh);
        physd_body_def def = dynamic_at(CUBE, 0, 2.3, 0);
        def.mass = 200;
        def.lock_rotation = true;
        const uint32_t crate = rig_add(&r, def);
        walker w = enter(&r, standing_at(0, 0, 0));
        for (uint32_t tick = 0; tick < 90; tick++) {
            walk(&w, 0, 0);
            cr_expect_not(w.last.crushed);
        }
        expect_near(rig_body(&r, crate).position.y, 2.3, 0.005);
        rig_remove(&r, crate);
        add_ram(&r, 8000, 20, -2);
        rig_step(&r, 60);
        cr_expect(move(&w, (vec3){0}).crushed);
        expect_near(distance_between(w.last.position, (point){2.7, 0.9, 0}), 0, 0.02);
        rig_close(&r);
    }
}

Test(shove, a_kinematic_body_shoves_it_with_no_move_and_raises_an_impact) {
    rig r = rig_open();
    rig_add_floor(&r);
    const uint32_t wall = add_kinematic(&r, BOX(0.2f, 3, 4), (point){-2, 1.6, 0}, (vec3){6, 0, 0});
    walker w = enter(&r, standing_at(0, 0, 0));
    rig_set(&r, w.slot, PHYSD_SET_BODY_IMPACT_THRESHOLD, (physd_body_def){.impact_threshold = 100});
    rig_step(&r, 60);
    expect_near(move(&w, (vec3){0}).shove.x, 6, 0.1);
    expect_near(w.last.position.x, 4.4, 0.005);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_IMPACT, wall, w.slot), 1);
    rig_close(&r);
}
