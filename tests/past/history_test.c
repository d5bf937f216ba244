// Questions into the past.
#include "proto/limit.h"
#include "proto/poses.h"
#include "server/world/state.h"
#include "tests/past/past.h"

#include <xxhash.h>

TestSuite(history, .timeout = 120);

// ---- Against the same questions, asked at the time ----------------------------------------------

enum { KEPT = 40, TICKS = 330, QUESTIONS = 16 };

static order roll_question(dice *d, physd_ray *rays) {
    static const op_code ops[] = {OP_ASK_RAYCAST,       OP_ASK_RAYCAST_ALL,  OP_ASK_RAYCASTS,
                                  OP_ASK_CAST_SPHERE,   OP_ASK_CAST_SHAPE,   OP_ASK_OVERLAP_SPHERE,
                                  OP_ASK_OVERLAP_SHAPE, OP_ASK_CLOSEST_POINT};
    for (uint32_t i = 0; i < 2; i++)
        rays[i] =
            (physd_ray){point_add((point){0, 1, 0}, vec3_mul(roll_vec3(d, 6), (vec3){1, 0.15f, 1})),
                        vec3_mul(roll_vec3(d, 1), (vec3){1, 0.1f, 1}), 20};
    order o = order_of(ops[roll_below(d, 8)]);
    const physd_shape_def *form = crowd_shape(roll_below(d, 3));
    if (o.op == OP_ASK_RAYCASTS)
        o.ask_raycasts.rays = (physd_array){rays, 2, sizeof *rays};
    else if (o.op == OP_ASK_OVERLAP_SPHERE)
        o.ask_overlap_sphere.center = rays->origin, o.ask_overlap_sphere.radius = 1.5f;
    else if (o.op == OP_ASK_OVERLAP_SHAPE)
        o.ask_overlap_shape.position = rays->origin, o.ask_overlap_shape.shape = form;
    else if (o.op == OP_ASK_CLOSEST_POINT)
        o.ask_closest_point.point = rays->origin;
    else
        o.ask_raycast.ray = *rays;
    if (o.op == OP_ASK_CAST_SPHERE)
        o.ask_cast_sphere.radius = 0.3f;
    if (o.op == OP_ASK_CAST_SHAPE)
        o.ask_cast_shape.shape = form;
    return o;
}

// A digest of all bits of the answers to one tick's questions, but for when they were asked.
static uint64_t ask(rig *r, uint64_t tick, double at, uint32_t *found) {
    dice d = {tick + 1};
    uint64_t digest = 0;
    for (uint32_t i = 0; i < QUESTIONS; i++) {
        physd_ray rays[2];
        order o = roll_question(&d, rays);
        physd_filter *filter = (physd_filter *)order_filter(&o);
        filter->sensors = i % 2;
        filter->at = at;
        const world_answer answer = rig_do(r, &o);
        for (uint32_t k = 0; k < answer.count; k++) {
            physd_hit hit = {0};
            memcpy(&hit, array_item(&answer, k), answer.stride);
            hit.tick = 0;
            *found += hit.body.slot >= CROWD_FIRST;
            digest = XXH3_64bits_withSeed(&hit, sizeof hit, digest);
        }
    }
    return digest;
}

// The story adds, removes, teleports, reshapes, disables and replays bodies. Each rewind leads to
// another future, and the run moves to a new world now and then.
Test(history, answers_as_the_world_did_through_orders_rewinds_and_snapshots) {
    const char *asked = getenv("PHYSD_SEEDS");
    for (uint64_t seed = 1; seed <= (asked ? strtoul(asked, NULL, 10) : 2); seed++) {
        rig r = story_open(seed);
        keep_history(&r, KEPT, UINT64_MAX);
        rig_checkpoint(&r, OP_CHECKPOINT, 0);
        dice d = {seed};
        uint64_t live[TICKS + 1], future = seed;
        uint32_t found = 0;
        live[0] = ask(&r, 0, PHYSD_NOW, &found);
        for (uint32_t turn = 0; turn < TICKS; turn++) {
            story_meddle(&r, future);
            const uint32_t chance = roll_below(&d, 60);
            if (chance < 4)
                rig_checkpoint(&r, OP_CHECKPOINT, 0);
            if (chance == 4 || chance == 5)
                rig_checkpoint(&r, OP_REWIND, 0), future += 1000;
            if (chance == 6) {
                rig next = story_open_empty();
                copy_world(&r, &next);
                rig_close(&r);
                r = next;
            }
            const uint64_t now = tick_of(&r), hash = rig_hash(&r);
            const uint64_t then = now - roll_below(&d, (uint32_t)min_u64(now, KEPT) + 1);
            if (ask(&r, then, (double)then, &found) != live[then] || rig_hash(&r) != hash)
                cr_assert_fail("seed %lu: tick %lu, asked at tick %lu", seed, then, now);
            r.event_count = 0;
            rig_step(&r, 1);
            live[now + 1] = ask(&r, now + 1, PHYSD_NOW, &found);
        }
        cr_expect_gt(found, TICKS * QUESTIONS / 2, "too few questions meet the crowd");
        rig_close(&r);
    }
}

// ---- Between two ticks --------------------------------------------------------------------------

static bool ray_starts_in(rig *r, point origin, vec3 direction, double at, physd_body_id id) {
    order o = order_of(OP_ASK_RAYCAST_ALL);
    o.ask_raycast_all.ray = (physd_ray){origin, direction, 0.01f};
    o.ask_raycast_all.filter.sensors = true;
    o.ask_raycast_all.filter.at = at;
    const world_answer answer = rig_do(r, &o);
    const physd_hit *hits = answer.items;
    bool inside = false;
    for (const physd_hit *hit = hits; hit < hits + answer.count; hit++)
        inside |= hit->inside && !memcmp(&hit->body, &id, sizeof id);
    return inside;
}

// Spheres, boxes and capsules hold their own origins.
Test(history, every_body_of_a_story_is_on_the_way_between_its_published_poses) {
    enum { SLOTS = 94, LENGTH = 130 };
    static motion_row rows[LENGTH + 1][SLOTS];
    static bool is_probed[LENGTH + 1][SLOTS];
    rig r = story_open(7);
    keep_history(&r, KEPT, UINT64_MAX);
    dice d = {7};
    uint32_t probes = 0;
    for (uint32_t now = 0; now <= LENGTH; now++, story_meddle(&r, 7), rig_step(&r, 1)) {
        for (uint32_t slot = 0; slot < SLOTS; slot++) {
            const body *b = &r.world->sim.bodies[slot];
            rows[now][slot] = rig_body(&r, slot);
            is_probed[now][slot] =
                b->layer && !(b->flags & BODY_DISABLED) &&
                (b->shape.type == PHYSD_SHAPE_SPHERE || b->shape.type == PHYSD_SHAPE_BOX ||
                 b->shape.type == PHYSD_SHAPE_CAPSULE);
        }
        for (uint32_t slot = 0; now > 0 && slot < SLOTS; slot++) {
            const uint32_t end = now - roll_below(&d, min_u32(now, KEPT));
            const motion_row *from = &rows[end - 1][slot], *to = &rows[end][slot];
            const float fraction = roll(&d, 0.01f, 0.99f);
            const bool glides = from->flags & MOTION_PRESENT &&
                                from->generation == to->generation &&
                                from->teleports == to->teleports;
            if (is_probed[end][slot] &&
                !ray_starts_in(&r,
                               point_between(from->position, to->position, glides ? fraction : 1),
                               roll_vec3(&d, 1), end - 1 + (double)fraction,
                               (physd_body_id){slot, to->generation}))
                cr_assert_fail("body %u, before tick %u, asked at tick %u", slot, end, now);
            probes += is_probed[end][slot];
        }
    }
    cr_expect_gt(probes, 20 * LENGTH);
    rig_close(&r);
}

static uint32_t add_flier(rig *r, double x, float speed, uint64_t layer) {
    physd_body_def def = dynamic_at(CUBE, x, 0, 0);
    def.type = PHYSD_BODY_KINEMATIC;
    def.velocity.x = speed;
    def.layer = def.user = layer;
    def.mask = 0;
    return rig_add(r, def);
}

Test(history, a_fraction_lies_between_two_ticks_at_any_rate_and_far_from_the_origin) {
    for (uint32_t rate = 20; rate <= 240; rate *= 3) {
        const double x = rate * 2500.0;
        rig r = rig_open_at(rate);
        add_flier(&r, x, 2 * (float)rate, 1); // twice its length in a tick
        keep_history(&r, 300, UINT64_MAX);
        rig_step(&r, 400);
        for (uint32_t i = 0; i <= 800; i++) {
            const double at = 100 + i * 0.375;
            order o = order_to_look(0, 0, at);
            o.ask_raycast.ray = (physd_ray){{x + 2 * at - 9, 0, 0}, {1, 0, 0}, 10};
            expect_near(((const physd_hit *)rig_do(&r, &o).items)->distance, 8.5, 1e-4);
        }
        rig_close(&r);
    }
}

Test(history, what_orders_do_between_two_ticks_shows_just_after_the_first) {
    rig r = rig_open();
    const uint32_t teleported = add_flier(&r, 0, 0, 1), removed = add_flier(&r, 20, 0, 1),
                   reshaped = add_flier(&r, 30, 0, 1);
    keep_history(&r, 30, UINT64_MAX);
    rig_step(&r, 5);
    rig_set(&r, teleported, PHYSD_SET_BODY_POSITION, dynamic_at(NULL, 10, 0, 0));
    rig_remove(&r, removed);
    rig_set(&r, reshaped, PHYSD_SET_BODY_SHAPE, dynamic_at(BOX(1, 8, 1), 0, 0, 0));
    add_flier(&r, 40, 0, 1);
    for (uint32_t later = 0; later < 3; later++, rig_step(&r, 9)) {
        cr_expect(look_down(&r, 0, 0, 5).found && !look_down(&r, 10, 0, 5).found);
        cr_expect(look_down(&r, 20, 0, 5).found && !look_down(&r, 40, 0, 5).found);
        expect_near(look_down(&r, 30, 0, 5).point.y, 0.5, 1e-5);
    }
    cr_expect(!look_down(&r, 0, 0, 5.01).found && !look_down(&r, 5, 0, 5.5).found);
    cr_expect(look_down(&r, 10, 0, 5.01).found && look_down(&r, 40, 0, 5.01).found);
    cr_expect_not(look_down(&r, 20, 0, 5.01).found);
    expect_near(look_down(&r, 30, 0, 5.01).point.y, 4, 1e-5);
    rig_close(&r);
}

Test(history, other_layers_are_seen_as_they_are_now_even_in_the_slot_of_a_body_that_has_gone) {
    rig r = rig_open();
    add_flier(&r, 0, 60, 1);
    add_flier(&r, 100, 60, 2);
    keep_history(&r, 30, 2);
    rig_step(&r, 20);
    cr_expect(!look_down(&r, 5, 0, 5).found && look_down(&r, 20, 0, 5).found);
    cr_expect(look_down(&r, 105, 0, 5).found && !look_down(&r, 120, 0, 5).found);

    rig_remove(&r, --r.bodies);
    add_flier(&r, 105.2, 0, 1);
    order all = order_to_look(105, 0, 5);
    all.op = OP_ASK_RAYCAST_ALL;
    const world_answer both = rig_do(&r, &all);
    const physd_hit *hits = both.items;
    cr_assert_eq(both.count, 2);
    cr_expect_eq(hits[0].user + hits[1].user, 3);
    rig_close(&r);
}

// ---- Limits -------------------------------------------------------------------------------------

Test(history, a_tick_that_it_lacks_is_refused_with_those_that_it_has) {
    rig r = rig_open();
    expect_refusal(&r, order_to_look(0, 0, 0), PHYSD_NOT_FOUND, "give set_history first");
    rig_step(&r, 7);
    keep_history(&r, 10, 1);
    expect_refusal(&r, order_to_look(0, 0, 6.5), PHYSD_NOT_FOUND, "at is 6.5, but the history");
    rig_step(&r, 23);
    expect_refusal(&r, order_to_look(0, 0, 19.9), PHYSD_NOT_FOUND, "the ticks from 20 to 30");
    expect_refusal(&r, order_to_look(0, 0, 30.1), PHYSD_NOT_FOUND, "the ticks from 20 to 30");
    keep_history(&r, 4, 1);
    expect_refusal(&r, order_to_look(0, 0, -1), PHYSD_NOT_FOUND, "the ticks from 26 to 30");
    keep_history(&r, 4, 3);
    expect_refusal(&r, order_to_look(0, 0, 29), PHYSD_NOT_FOUND, "the ticks from 30 to 30");
    expect_refusal(&r, order_to_keep(LIMIT_HISTORY_TICKS + 1, 1), PHYSD_INVALID, "ticks");
    keep_history(&r, 0, 3);
    expect_refusal(&r, order_to_look(0, 0, 30), PHYSD_NOT_FOUND, "keeps none");
    rig_close(&r);
}

// To spare the memory, the ticks only claim to be large.
Test(history, the_oldest_ticks_go_sooner_beyond_its_limit_of_memory) {
    rig r = rig_open();
    keep_history(&r, 100, UINT64_MAX);
    const motion_history *kept = &r.world->past.kept;
    for (uint32_t tick = 0; tick < 50; tick++) {
        kept->past_ticks[kept->count - 1].bytes = (uint64_t)LIMIT_HISTORY_MIB << 17;
        rig_step(&r, 1);
    }
    expect_refusal(&r, order_to_look(0, 0, 40), PHYSD_NOT_FOUND, "the ticks from 41 to 50");
    rig_close(&r);
}

Test(history, costs_what_moves_and_changes_no_outcome_and_checkpoints_share_it) {
    rig r = rig_open(), twin = rig_open(), copy = rig_open();
    for (rig *each = &r; each; each = each == &r ? &twin : NULL) {
        rig_add_floor(each);
        for (uint32_t i = 0; i < 500; i++)
            rig_add(each, dynamic_at(CUBE, i * 1.5 - 400, 0.5, 0));
        add_flier(each, 0, 1, 1);
    }
    keep_history(&r, 60, UINT64_MAX);
    rig_step(&r, 130);
    rig_step(&twin, 130);
    const motion_history *kept = &r.world->past.kept;
    cr_expect_eq(kept->past_ticks[60].bytes, sizeof(record) + PAGE_MOTIONS * sizeof(body_motion));

    const size_t alone = copy_world(&r, &copy);
    for (uint32_t name = 0; name < 10; name++)
        rig_checkpoint(&r, OP_CHECKPOINT, name);
    cr_expect_lt(copy_world(&r, &copy), alone + alone / 10);
    keep_history(&r, 0, 0);
    cr_expect_eq(rig_hash(&r), rig_hash(&twin));
    rig_close(&r);
    rig_close(&twin);
    rig_close(&copy);
}
