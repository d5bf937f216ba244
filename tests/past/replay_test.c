// Rewinding some bodies, and stepping them alone.
#include "tests/past/past.h"
#include "tests/vehicles/garage.h"
#include "tests/world/walker.h"

TestSuite(body_replay, .timeout = 120);

enum { LAG = 24, MOST = 16 };

// The bodies from `first` on. It borrows `room`.
static order order_to_rewind(uint32_t first, uint32_t count, uint64_t tick, physd_body_id *room) {
    for (uint32_t i = 0; i < count; i++)
        room[i] = slot_id(first + i);
    return (order){.rewind_bodies = {OP_REWIND_BODIES, {room, count, sizeof *room}, tick}};
}

#define REWIND(first, count, tick) order_to_rewind(first, count, tick, (physd_body_id[MOST]){{0}})

static order order_to_step(uint32_t ticks) {
    return (order){.step_bodies = {OP_STEP_BODIES, ticks}};
}

static void give(rig *r, order o) {
    rig_do(r, &o);
}

// A player's bodies, and the inputs that it gives before each tick.
typedef struct player {
    rig *rig;
    uint32_t first, count;
    void (*act)(const struct player *p, uint64_t tick);
} player;

static void play(const player *p, uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        p->act(p, tick_of(p->rig));
        rig_step(p->rig, 1);
    }
}

static void replay(const player *p, uint64_t from, uint64_t to) {
    for (uint64_t tick = from; tick < to; tick++) {
        p->act(p, tick);
        give(p->rig, order_to_step(1));
    }
}

// Plays on, and replays the last LAG ticks a number of times. Returns the furthest that a replay
// left a body from where it was. No other body may move, and no event be raised.
static double worst_replay(const player *p, uint32_t rounds) {
    rig *r = p->rig;
    double worst = 0;
    keep_history(r, LAG, UINT64_MAX);
    play(p, LAG);
    for (uint32_t round = 0; round < rounds; round++) {
        play(p, 7);
        motion_row before[64];
        for (uint32_t slot = 0; slot < r->bodies; slot++)
            before[slot] = rig_body(r, slot);
        const world_summary now = world_summarize(r->world);
        rig_checkpoint(r, OP_CHECKPOINT, 0);
        give(r, REWIND(p->first, p->count, now.tick - LAG));
        replay(p, now.tick - LAG, now.tick);
        for (uint32_t slot = 0; slot < r->bodies; slot++) {
            const double off = distance_between(rig_body(r, slot).position, before[slot].position);
            if (slot - p->first < p->count)
                worst = fmax(worst, off);
            else if (off != 0)
                cr_assert_fail("body %u has moved", slot);
        }
        expect_below(
            vec3_length(vec3_sub(rig_body(r, p->first).velocity, before[p->first].velocity)), 0.1);
        cr_assert(tick_of(r) == now.tick && world_summarize(r->world).epoch == now.epoch);
        cr_assert_eq(world_take_changes(r->world).event_count, 0);
        rig_checkpoint(r, OP_REWIND, 0);
    }
    return worst;
}

// ---- Characters ---------------------------------------------------------------------------------

// Round a circle of 2 m, with a hop now and then.
static void stroll(const player *p, uint64_t tick) {
    const float dt = p->rig->world->sim.dt, seconds = (float)tick * dt;
    const float rising = fmodf(seconds, 1.5f) > 1.3f ? 2 : -2;
    move(&(walker){.rig = p->rig, .slot = p->first},
         vec3_scale((vec3){3 * cosf(1.5f * seconds), rising, 3 * sinf(1.5f * seconds)}, dt));
}

typedef enum deck_kind { STILL, SPINNING, STEERED, MOTORISED } deck_kind;

static void add_deck(rig *r, deck_kind kind, double x) {
    physd_body_def deck = dynamic_at(BOX(30, 1, 30), x, -0.5, 0);
    deck.type = kind == STILL       ? PHYSD_BODY_STATIC
                : kind == MOTORISED ? PHYSD_BODY_DYNAMIC
                                    : PHYSD_BODY_KINEMATIC;
    deck.mass = 20000;
    deck.velocity = kind == SPINNING ? (vec3){4, 0.5f, 1} : (vec3){0};
    deck.angular_velocity.y = kind == STILL ? 0 : 0.8f;
    const uint32_t slot = rig_add(r, deck);
    if (kind == STEERED)
        rig_move_kinematic(r, slot, (point){x + 9, 1, 4}, quat_from_turn((vec3){0, 3, 0}), 100);
    if (kind != MOTORISED)
        return;
    const uint32_t post = rig_add(r, static_at(CUBE, x, -5, 0));
    physd_joint_def motor =
        joint_between(PHYSD_JOINT_HINGE, post, slot, deck.position, (vec3){0, 1, 0});
    motor.motor_speed = 0.8f;
    motor.max_motor_force = 1e7f;
    rig_join(r, motor);
}

Test(body_replay, a_character_ends_within_a_millimetre_on_any_deck) {
    FOR_EACH_RATE (rate) {
        for (deck_kind kind = STILL; kind <= MOTORISED; kind++) {
            const double x = rate == 50 ? 4e5 : 0;
            rig r = rig_open_at(rate);
            add_deck(&r, kind, x);
            if (kind == STILL) {
                rig_add(&r, static_at(BOX(2, 0.4f, 9), x + 5, 0, 0));
                rig_add(&r, static_at(BOX(9, 4, 1), x + 2, 0, 4));
            }
            const player p = {&r, enter(&r, standing_at(x + 2, 0, 0)).slot, 1, stroll};
            const double worst = worst_replay(&p, 14);
            cr_expect_lt(worst, 0.001, "%g m at %u Hz on deck %d", worst, rate, kind);
            rig_close(&r);
        }
    }
}

static void walk_east(const player *p, uint64_t tick) {
    (void)tick;
    move(&(walker){.rig = p->rig, .slot = p->first}, (vec3){0.1f, -0.01f, 0});
}

Test(body_replay, a_corrected_character_meets_a_door_that_has_since_gone) {
    rig r = rig_open();
    rig_add_floor(&r);
    const uint32_t door = rig_add(&r, static_at(BOX(0.2f, 3, 2), 1.1, 1.5, 5));
    const player p = {&r, enter(&r, standing_at(0, 0, 0)).slot, 1, walk_east};
    keep_history(&r, 30, UINT64_MAX);
    play(&p, 20);
    rig_remove(&r, door);
    play(&p, 5);
    give(&r, REWIND(p.first, 1, 2));
    expect_near(rig_body(&r, p.first).position.x, 0.2, 1e-5);
    give(&r, (order){.set_character_position = {
                         OP_SET_CHARACTER_POSITION, slot_id(p.first), {0.2, 0.901, 5}}});
    replay(&p, 2, 20);
    expect_near(rig_body(&r, p.first).position.x, 0.7, 0.003);
    replay(&p, 20, 25); // the door was there when tick 20 ended
    expect_near(rig_body(&r, p.first).position.x, 1.1, 0.003);
    rig_close(&r);
}

// It asks to stand in every tick from under the beam on.
static void duck_under(const player *p, uint64_t tick) {
    physd_character_def def = standing_at(0, 0, 0);
    def.height = tick >= 30 && tick < 45 ? 1 : 1.8f;
    const order o = order_to_change(&(walker){.rig = p->rig, .slot = p->first},
                                    PHYSD_SET_CHARACTER_HEIGHT, def);
    rig_try(p->rig, &o, NULL);
    walk_east(p, tick);
}

Test(body_replay, a_character_crouches_and_stands_as_it_did) {
    rig r = rig_open();
    rig_add_floor(&r);
    rig_add(&r, static_at(BOX(2, 1, 9), 5, 1.8, 0));
    const player p = {&r, enter(&r, standing_at(0, 0, 0)).slot, 1, duck_under};
    expect_below(worst_replay(&p, 10), 0.001);
    expect_near(rig_body(&r, p.first).position.x, 9.4, 0.001);
    rig_close(&r);
}

// ---- Vehicles -----------------------------------------------------------------------------------

// Controls hold, so it gives them only now and then.
static void race(const player *p, uint64_t tick) {
    if (tick % 10 == 0)
        give(p->rig, order_to_drive(0, tick % 130 < 100 ? 1 : 0, 0.4f * sinf((float)tick / 25),
                                    tick % 130 >= 100, 0));
}

Test(body_replay, a_vehicle_ends_within_a_centimetre_over_bumps_and_on_a_deck) {
    FOR_EACH_RATE (rate) {
        const design designs[] = {car_design(1), car_design(0.3f), motorcycle_design(),
                                  tank_design()};
        for (uint32_t i = 0; i < 5; i++) {
            track t = i < 4 ? track_open(rate, 1) : track_open_empty(rate);
            if (i == 4)
                add_deck(&t.r, SPINNING, 0);
            for (uint32_t k = 0; i < 4 && k < 5; k++)
                rig_add(&t.r, static_at(BOX(200, 0.08f, 0.5f), 0, 0, 4 + 3 * k * k));
            track_add(&t, &designs[i % 4]);
            const double worst = worst_replay(&(player){&t.r, t.body, 1, race}, 12);
            cr_expect_lt(worst, 0.01, "%g m at %u Hz for vehicle %u", worst, rate, i);
            rig_close(&t.r);
        }
    }
}

static void floor_it(const player *p, uint64_t tick) {
    (void)tick;
    give(p->rig, order_to_drive(0, 1, 0, 0, 0));
}

Test(body_replay, a_corrected_car_keeps_its_wheelspin_and_its_revs) {
    track t = track_open(60, 0.4f);
    const design car = car_design(1);
    track_add(&t, &car);
    const player p = {&t.r, t.body, 1, floor_it};
    keep_history(&t.r, LAG, UINT64_MAX);
    play(&p, 30 + LAG);
    point expected = rig_body(&t.r, t.body).position;
    give(&t.r, REWIND(t.body, 1, 30));
    physd_body_def corrected = {.position = rig_body(&t.r, t.body).position};
    corrected.position.x += 0.5;
    expected.x += 0.5;
    rig_set(&t.r, t.body, PHYSD_SET_BODY_POSITION, corrected);
    replay(&p, 30, 30 + LAG);
    expect_below(distance_between(rig_body(&t.r, t.body).position, expected), 1e-4);
    rig_close(&t.r);
}

Test(body_replay, a_car_knocks_light_things_away_again_and_stops_at_a_wall_again) {
    for (uint32_t bins = 0; bins <= 3; bins += 3) {
        track t = track_open(60, 1);
        for (uint32_t i = 0; i < bins; i++) {
            physd_body_def bin = dynamic_at(BOX(0.5f, 1, 0.5f), 0.6 * i - 0.6, 0.5, 4 + 2.5 * i);
            bin.mass = 5;
            rig_add(&t.r, bin);
        }
        if (bins == 0)
            rig_add(&t.r, static_at(BOX(40, 4, 1), 0, 2, 17));
        const design car = car_design(1);
        track_add(&t, &car);
        expect_below(worst_replay(&(player){&t.r, t.body, 1, floor_it}, 25), 0.01);
        cr_expect_eq(track_body(&t).position.z > 17, bins > 0);
        rig_close(&t.r);
    }
}

// ---- Ragdolls and plain bodies ------------------------------------------------------------------

static void wriggle(const player *p, uint64_t tick) {
    physd_joint_def def = joint_between(PHYSD_JOINT_HINGE, 0, 0, (point){0}, (vec3){0});
    def.motor_speed = tick % 40 ? 1 : -1;
    for (uint32_t i = 0; tick % 20 == 0 && i + 1 < p->count; i++)
        rig_set_joint(p->rig, i, PHYSD_SET_JOINT_MOTOR_SPEED, def);
}

static player add_worm(rig *r) {
    rig_add_floor(r);
    const player p = {r, r->bodies, 5, wriggle};
    for (uint32_t i = 0; i < p.count; i++) {
        const uint32_t slot = rig_add(r, dynamic_at(BOX(0.4f, 0.2f, 0.3f), 0.5 * i, 1.5, 0));
        physd_joint_def hinge = joint_between(PHYSD_JOINT_HINGE, slot - 1, slot,
                                              (point){0.5 * i - 0.25, 1.5, 0}, (vec3){0, 0, 1});
        hinge.max_motor_force = 20;
        if (i > 0)
            rig_join(r, hinge);
    }
    return p;
}

Test(body_replay, jointed_bodies_go_back_with_their_motors) {
    rig r = rig_open();
    const player p = add_worm(&r);
    expect_below(worst_replay(&p, 15), 0.001);
    rig_close(&r);
}

static void shove(const player *p, uint64_t tick) {
    if (tick % 30 == 0)
        give(p->rig,
             (order){.apply_force = {OP_APPLY_FORCE, slot_id(p->first), {3, 0, 0}, .ticks = 20}});
    if (tick % 7 == 0)
        give(p->rig,
             (order){.apply_force = {OP_APPLY_FORCE, slot_id(p->first), {0, 0, 9}, .ticks = 1}});
}

Test(body_replay, forces_media_and_ignored_pairs_act_again) {
    rig r = rig_open();
    physd_body_def pool = static_at(BOX(90, 10, 90), 0, -5, 0);
    pool.sensor = true;
    pool.medium = &(physd_medium_def){
        sizeof(physd_medium_def), 2, {0, 0, 0}, 0.1f, {PHYSD_NONE, PHYSD_NONE, PHYSD_NONE}};
    rig_add(&r, pool);
    const uint32_t net = rig_add(&r, static_at(BOX(0.1f, 9, 9), 1.2, 0, 0));
    const player p = {&r, rig_add(&r, dynamic_at(CUBE, 0, 1, 0)), 1, shove};
    give(&r, (order){.ignore_pair = {OP_IGNORE_PAIR, slot_id(net), slot_id(p.first), true}});
    expect_below(worst_replay(&p, 12), 0.001);
    cr_expect_gt(rig_body(&r, p.first).position.x, 2);
    rig_close(&r);
}

// ---- Saving, groups and refusals ----------------------------------------------------------------

Test(body_replay, goes_on_to_the_same_bits_from_a_snapshot_half_way_and_in_one_step) {
    rig r = rig_open(), copy = rig_open();
    const player p = add_worm(&r);
    keep_history(&r, 30, UINT64_MAX);
    play(&p, 80);
    give(&r, REWIND(p.first, p.count, 61));
    replay(&p, 61, 70);
    copy_world(&r, &copy);
    replay(&p, 70, 80);
    give(&copy, order_to_step(10));
    cr_expect_eq(rig_hash(&r), rig_hash(&copy));
    rig_step(&r, 10);
    rig_step(&copy, 10);
    cr_expect_eq(rig_hash(&r), rig_hash(&copy));
    rig_close(&r);
    rig_close(&copy);
}

static physd_status rehearse(rig *r, order o) {
    return world_dry_run(r->world, &o, NULL, &r->error);
}

Test(body_replay, a_group_is_checked_as_its_orders_would_leave_the_past) {
    rig r = rig_open();
    const walker w = enter(&r, standing_at(0, 0, 0));
    keep_history(&r, 10, UINT64_MAX);
    rig_step(&r, 8);
    rig_checkpoint(&r, OP_CHECKPOINT, 0);
    rig_step(&r, 22);
    physd_character_def tall = standing_at(0, 0, 0);
    tall.height = 2;
    const uint64_t hash = rig_hash(&r);
    cr_expect_eq(rehearse(&r, REWIND(w.slot, 1, 25)), PHYSD_OK);
    cr_expect_eq(rehearse(&r, order_to_step(4)), PHYSD_OK);
    cr_expect_eq(rehearse(&r, order_to_change(&w, PHYSD_SET_CHARACTER_HEIGHT, tall)), PHYSD_OK);
    cr_expect_eq(rehearse(&r, order_to_step(2)), PHYSD_INVALID);
    cr_expect_eq(rehearse(&r, order_to_step(1)), PHYSD_OK);
    cr_expect_eq(rehearse(&r, order_to_step(1)), PHYSD_INVALID);
    cr_expect_eq(rehearse(&r, order_to_keep(3, UINT64_MAX)), PHYSD_OK);
    cr_expect_eq(rehearse(&r, order_to_look(0, 0, 26)), PHYSD_NOT_FOUND);
    cr_expect_eq(rehearse(&r, REWIND(w.slot, 1, 27)), PHYSD_OK);
    cr_expect_eq(rehearse(&r, order_to_remove(w.slot)), PHYSD_OK);
    cr_expect_eq(rehearse(&r, order_to_add(w.slot, dynamic_at(CUBE, 0, 0, 0))), PHYSD_OK);
    cr_expect_eq(rehearse(&r, REWIND(w.slot, 1, 27)), PHYSD_NOT_FOUND);
    world_end_dry_run(r.world);
    cr_expect_eq(rehearse(&r, (order){.rewind = {OP_REWIND, 0}}), PHYSD_OK);
    cr_expect_eq(rehearse(&r, REWIND(w.slot, 1, 25)), PHYSD_NOT_FOUND);
    cr_expect_eq(rehearse(&r, REWIND(w.slot, 1, 3)), PHYSD_OK);
    cr_expect_eq(rehearse(&r, order_to_step(5)), PHYSD_OK);
    world_end_dry_run(r.world);
    cr_expect_eq(rig_hash(&r), hash);
    rig_close(&r);
}

Test(body_replay, refuses_what_the_history_lacks_and_ends_with_a_tick) {
    rig r = rig_open();
    physd_body_def def = dynamic_at(CUBE, 0, 0, 0);
    rig_add(&r, def);
    def.position.x = 5, def.layer = 2;
    rig_add(&r, def);
    expect_refusal(&r, REWIND(0, 1, 0), PHYSD_NOT_FOUND, "give set_history first");
    keep_history(&r, 10, 1);
    rig_step(&r, 20);
    rig_add(&r, dynamic_at(CUBE, 9, 0, 0));
    const uint64_t hash = rig_hash(&r);
    expect_refusal(&r, order_to_step(1), PHYSD_INVALID, "no bodies are in the past");
    expect_refusal(&r, REWIND(0, 1, 9), PHYSD_NOT_FOUND, "tick is 9, but the history has");
    expect_refusal(&r, REWIND(0, 2, 15), PHYSD_NOT_FOUND, "bodies[1]: the history lacks body 1");
    expect_refusal(&r, REWIND(2, 1, 15), PHYSD_NOT_FOUND, "the history lacks body 2 at tick 15");
    expect_refusal(&r, REWIND(3, 1, 15), PHYSD_NOT_FOUND, "there is no body in slot 3");
    cr_expect_eq(rig_hash(&r), hash);
    give(&r, REWIND(0, 1, 15));
    expect_refusal(&r, order_to_step(6), PHYSD_INVALID, "ticks must be at most 5");
    rig_step(&r, 1);
    expect_near(rig_body(&r, 0).velocity.y, -GRAVITY * 16 * DT, 0.03);
    expect_refusal(&r, order_to_step(1), PHYSD_INVALID, "no bodies are in the past");
    rig_close(&r);
}
