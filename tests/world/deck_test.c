// One dynamic body that carries hundreds.
#include "tests/world/rig.h"

#include "server/dynamics/solver/solver.h"
#include "server/world/state.h"

TestSuite(deck, .timeout = 120);

enum { DECK = 1 };

// Crates of 20 kg stand on a deck whose top is at y = 1, in a square of `side` by `side`.
static rig load_deck(uint32_t side, float deck_mass, uint32_t threads) {
    world_config config = world_config_defaults();
    config.max_bodies = 2048;
    config.threads = threads;
    rig r = rig_open_with(config);
    rig_add_floor(&r);
    physd_body_def def = dynamic_at(BOX(1.5f * (float)side, 1, 1.5f * (float)side), 0, 0.5, 0);
    def.mass = deck_mass;
    def.can_sleep = false;
    rig_add(&r, def);
    for (uint32_t z = 0; z < side; z++) {
        for (uint32_t x = 0; x < side; x++) {
            def =
                dynamic_at(CUBE, 1.5 * (x + 0.5 - side / 2.0), 1.55, 1.5 * (z + 0.5 - side / 2.0));
            def.mass = 20;
            rig_add(&r, def);
        }
    }
    return r;
}

// The bundles that one pass solves, counting each round.
static uint32_t bundles_solved(const rig *r) {
    const solver *s = &r->world->sim.partitions.solvers[0];
    uint32_t count = 0;
    for (const color *c = s->colors; c < s->colors + s->color_count; c++)
        count += c->rounds * (c->end - c->begin);
    return count;
}

Test(deck, crates_rest_on_a_deck_of_any_mass_in_full_bundles) {
    const float masses[] = {1e6f, 20000, 5000, 1000, 200, 20};
    for (uint32_t i = 0; i < 3 * 6 - 2; i++) {
        const uint32_t side = (uint32_t[]){7, 17, 32}[i / 6], count = side * side;
        rig r = load_deck(side, masses[i % 6], 1);
        rig_step(&r, 180);
        const double top = rig_body(&r, DECK).position.y + 0.5;
        double sunk = 0, speed = 0;
        for (uint32_t slot = DECK + 1; slot < r.bodies; slot++) {
            sunk = fmax(sunk, fabs(top + 0.5 - rig_body(&r, slot).position.y));
            speed = fmax(speed, (double)vec3_length(rig_body(&r, slot).velocity));
        }
        cr_expect(sunk < 0.005 && fabs(top - 1) < 0.005 && speed < 0.01,
                  "%u on %g kg: sunk by %g and %g, speed %g", count, (double)masses[i % 6], sunk,
                  1 - top, speed);
        if (8 * masses[i % 6] > 20 * (float)count)
            cr_expect_leq(bundles_solved(&r), count / LANES + 20);
        else if (300 * masses[i % 6] > 20 * (float)count)
            cr_expect_leq(bundles_solved(&r), 8 * (count / LANES + 20));
        rig_close(&r);
    }
}

Test(deck, a_pushed_deck_shares_its_momentum_with_its_load) {
    rig r = load_deck(17, 4000, 1);
    physd_body_def def = static_at(CUBE, 0, 0, 0);
    def.friction = 0;
    rig_set(&r, 0, PHYSD_SET_BODY_FRICTION, def);
    rig_step(&r, 30);
    rig_impulse(&r, DECK, (vec3){4000, 0, 0});
    rig_step(&r, 90);
    for (uint32_t slot = DECK; slot < r.bodies; slot += 7)
        expect_near(rig_body(&r, slot).velocity.x, 4000 / (4000 + 20.0 * 17 * 17), 0.002);
    rig_close(&r);
}

// The deck is as light as one of its 289 crates. It hangs by its corners, or falls by 2 m.
Test(deck, a_light_deck_keeps_its_load_when_it_hangs_or_falls) {
    for (uint32_t hangs = 0; hangs < 2; hangs++) {
        rig r = load_deck(17, 20, 1);
        rig_set(&r, 0, PHYSD_SET_BODY_POSITION, static_at(CUBE, 0, -3, 0));
        for (uint32_t i = 0; i < 4 * hangs; i++) {
            const point corner = {i % 2 ? 12 : -12, 0.5, i / 2 ? 12 : -12};
            physd_joint_def def = joint_between(PHYSD_JOINT_DISTANCE, 0, DECK,
                                                (point){corner.x, 10, corner.z}, (vec3){0, 1, 0});
            def.anchor_b = corner;
            rig_join(&r, def);
        }
        const point start = rig_body(&r, DECK + 1).position;
        rig_step(&r, 240);
        double sunk = 0, speed = 0;
        for (uint32_t slot = DECK + 1; slot < r.bodies; slot++) {
            sunk = fmax(sunk, fabs((hangs ? 1.5 : -0.5) - rig_body(&r, slot).position.y));
            speed = fmax(speed, (double)vec3_length(rig_body(&r, slot).velocity));
        }
        expect_below(sunk, 0.005);
        expect_below(speed, 0.01);
        expect_near(rig_body(&r, DECK + 1).position.x, start.x, 0.01);
        rig_close(&r);
    }
}

Test(deck, threads_change_nothing) {
    rig one = load_deck(40, 20000, 1), three = load_deck(40, 20000, 3);
    physd_body_def def = dynamic_at(SPHERE(0.3f), 0.7, 3, 0.7);
    def.velocity.y = -5;
    def.restitution = 0.8f;
    rig_add(&one, def);
    rig_add(&three, def);
    rig_step(&one, 20);
    rig_step(&three, 20);
    cr_expect_eq(rig_hash(&one), rig_hash(&three));
    rig_close(&one);
    rig_close(&three);
}
