// Bounces: rows and racks of balls, slow hits, and blows that must leave nothing behind.
#include "tests/world/rig.h"

TestSuite(impact, .timeout = 120);

static const uint32_t rates[] = {60, 20, 240};

static rig weightless_at(uint32_t rate_hz) {
    rig r = rig_open_at(rate_hz);
    rig_gravity(&r, (vec3){0});
    return r;
}

static physd_body_def elastic_at(const physd_shape_def *s, vec3 position, vec3 velocity) {
    physd_body_def def = dynamic_at(s, (double)position.x, (double)position.y, (double)position.z);
    def.velocity = velocity;
    def.friction = 0;
    def.restitution = 1;
    def.can_sleep = false;
    return def;
}

// The first `striking` of a row come in together. They are added in the order of a stride.
static void expect_cradle(uint32_t seed, uint32_t count, uint32_t striking) {
    dice d = {seed};
    const uint32_t rate_hz = rates[seed % 3], stride = seed % 2 ? 1 : count - 1;
    const float size = (float[]){0.057f, 0.004f, 1, 20}[seed / 3 % 4];
    const float speed = (float[]){3, 0.3f, 12, 8}[seed / 3 % 4] * (seed % 5 ? 1 : 0.2f);
    const quat turn = seed < 12 ? QUAT_IDENTITY : roll_rotation(&d);
    const vec3 along = quat_rotate(turn, (vec3){1, 0, 0});
    const float run = speed * roll(&d, 0.1f, 0.2f);
    const physd_shape_def shapes[] = {*SPHERE(size / 2), *BOX(size, size, size)};
    rig r = weightless_at(rate_hz);
    for (uint32_t slot = 0; slot < count; slot++) {
        const uint32_t i = slot * stride % count;
        const vec3 position = vec3_scale(along, (float)i * size - (i < striking ? run : 0));
        physd_body_def def =
            elastic_at(&shapes[seed >= 36], position, vec3_scale(along, i < striking ? speed : 0));
        def.rotation = turn;
        rig_add(&r, def);
    }
    rig_step(&r, rate_hz / 2);
    for (uint32_t slot = 0; slot < count; slot++) {
        const uint32_t i = slot * stride % count;
        const vec3 expected = vec3_scale(along, i >= count - striking ? speed : 0);
        const float error = vec3_length(vec3_sub(rig_body(&r, slot).velocity, expected));
        cr_expect(error < 0.02f * speed, "seed %u, %u of %u: body %u is off by %g of %g", seed,
                  striking, count, i, (double)error, (double)speed);
    }
    rig_close(&r);
}

Test(impact, as_many_leave_newtons_cradle_as_came_in) {
    for (uint32_t seed = 0; seed < 48; seed++) {
        expect_cradle(seed, 5, 1);
        expect_cradle(seed, 5, 2);
        expect_cradle(seed, 12, 1);
    }
}

Test(impact, a_break_keeps_its_momentum_and_its_energy) {
    for (uint32_t seed = 0; seed < 24; seed++) {
        dice d = {seed};
        rig r = weightless_at(rates[seed % 3]);
        const physd_shape_def *ball = SPHERE(0.0285f);
        const float pitch = 0.057f + (seed % 2 ? 1e-4f : 0), speed = roll(&d, 1, 10);
        physd_body_def cue =
            elastic_at(ball, (vec3){-0.5f, 0, roll(&d, -0.02f, 0.02f)}, (vec3){speed, 0, 0});
        rig_add(&r, cue);
        for (uint32_t row = 0; row < 5; row++) {
            for (uint32_t k = 0; k <= row; k++) {
                const vec3 place = {0.8661f * (float)row, 0, (float)k - (float)row / 2};
                rig_add(&r, elastic_at(ball, vec3_scale(place, pitch), (vec3){0}));
            }
        }
        rig_step(&r, rates[seed % 3]);
        vec3 momentum = {0};
        float squares = 0;
        for (uint32_t slot = 0; slot < r.bodies; slot++) {
            momentum = vec3_add(momentum, rig_body(&r, slot).velocity);
            squares += vec3_length_squared(rig_body(&r, slot).velocity);
        }
        expect_below(vec3_length(vec3_sub(momentum, cue.velocity)), 0.001f * speed);
        expect_near(squares / (speed * speed), 0.975, 0.0251);
        rig_close(&r);
    }
}

Test(impact, a_slow_ball_comes_back_from_a_wall) {
    for (uint32_t seed = 0; seed < 72; seed++) {
        dice d = {seed};
        const bool on_floor = seed % 2;
        const float speed = (float[]){0.5f, 0.1f, 0.9f}[seed / 6 % 3];
        const float radius = (float[]){0.5f, 0.03f, 0.002f, 20}[seed / 18];
        rig r = on_floor ? rig_open_at(rates[seed % 3]) : weightless_at(rates[seed % 3]);
        rig_add_floor(&r);
        rig_add(&r, static_at(BOX(2, 100, 100), 1, 0, 0));
        const float run = speed * roll(&d, 0.2f, 0.3f);
        physd_body_def def = elastic_at(
            SPHERE(radius), (vec3){-radius - run, radius + !on_floor, 0}, (vec3){speed, 0, 0});
        def.restitution = 0.9f;
        const uint32_t ball = rig_add(&r, def);
        rig_step(&r, rates[seed % 3] / 2);
        expect_near(rig_body(&r, ball).velocity.x, -0.9f * speed, 0.001);
        expect_near(rig_body(&r, ball).position.x, -radius - 0.9f * (speed / 2 - run), 0.002);
        rig_close(&r);
    }
}

// The bounces of a drop from H take sqrt(2 H / g) (1 + e) / (1 - e) in all, which is 8.6 s here.
Test(impact, bouncing_bodies_come_to_rest) {
    for (uint32_t i = 0; i < 18; i++) {
        rig r = rig_open_at(rates[i % 3]);
        rig_add_floor(&r);
        const float size = i < 9 ? 1 : 0.02f;
        const physd_shape_def shapes[] = {*SPHERE(size / 2), *BOX(size, size, size)};
        const uint32_t count = i / 3 % 3 == 2 ? 3 : 1;
        for (uint32_t k = 0; k < count; k++) {
            physd_body_def def =
                dynamic_at(&shapes[i / 3 % 3 > 0], 0, (k + 0.5) * (double)size + 1, 0);
            def.restitution = 0.9f;
            rig_add(&r, def);
        }
        rig_step(&r, 11 * rates[i % 3]);
        cr_expect_eq(world_summarize(r.world).awake, 0, "sample %u", i);
        expect_near(rig_body(&r, 1).position.y, size / 2, 0.01f * size);
        rig_close(&r);
    }
}

// A solid ball leaves rolling, at 5/7 of its speed along the floor.
Test(impact, friction_acts_in_a_bounce) {
    rig r = weightless_at(60);
    rig_add_floor(&r);
    physd_body_def def = dynamic_at(SPHERE(0.1f), 0, 1, 0);
    def.velocity = (vec3){2, -5, 0};
    def.restitution = 0.8f;
    const uint32_t ball = rig_add(&r, def);
    rig_step(&r, 30);
    expect_near(rig_body(&r, ball).velocity.x, 2 * 5.0 / 7, 0.01);
    expect_near(rig_body(&r, ball).velocity.y, 4, 0.01);
    rig_close(&r);
}

Test(impact, fast_boxes_that_meet_head_on_stop_dead) {
    for (uint32_t seed = 0; seed < 36; seed++) {
        dice d = {seed};
        rig r = weightless_at(rates[seed % 3]);
        const float size = (float[]){1, 0.2f, 0.02f}[seed / 3 % 3];
        const float speed = seed < 18 ? 100 : 400, run = speed * roll(&d, 0.05f, 0.1f);
        const physd_shape_def *box = BOX(seed % 2 ? size : size / 2, size, size);
        for (uint32_t i = 0; i < 2; i++) {
            const float side = i ? 1 : -1;
            physd_body_def def = dynamic_at(box, (double)(side * run), 0, 0);
            def.velocity.x = -side * speed;
            def.fast = true;
            rig_add(&r, def);
        }
        rig_step(&r, rates[seed % 3] / 4);
        const motion_row end = rig_body(&r, 1);
        cr_expect(vec3_length(end.velocity) < 0.01f &&
                      fabs(end.position.x - (double)box->size.x / 2) < 0.02,
                  "seed %u: at %g, moving at %g %g", seed, end.position.x, (double)end.velocity.x,
                  (double)vec3_length(end.velocity));
        rig_close(&r);
    }
}

Test(impact, a_crushed_body_is_not_shot_out) {
    for (uint32_t i = 0; i < 96; i++) {
        const uint32_t seed = i % 48;
        dice d = {seed};
        rig r = rig_open_at(rates[seed % 3]);
        rig_add_floor(&r);
        const float size = seed % 2 ? 1 : 0.1f, speed = size * roll(&d, 0.5f, 3);
        const physd_shape_def shapes[] = {*SPHERE(size / 2), *BOX(size, size, size)};
        physd_body_def def = dynamic_at(&shapes[seed / 6 % 2], 0, (double)size / 2, 0);
        def.friction = seed / 12 % 2 ? 0.5f : 0;
        // A steep wedge without friction rightly throws out what bounces.
        def.restitution = i >= 48 && (def.friction > 0 || seed % 7 != 3) ? 0.8f : 0;
        const uint32_t crushed = rig_add(&r, def);
        def = dynamic_at(BOX(20, 2, 20), 0, 1 + 1.3 * (double)size, 0);
        def.type = PHYSD_BODY_KINEMATIC;
        def.velocity.y = -speed;
        def.rotation =
            quat_from_turn(roll_vec3(&d, (float[]){0, 0.001f, 0.01f, 0.1f}[seed % 7 % 4]));
        rig_add(&r, def);
        float fastest = 0;
        for (uint32_t tick = 0; tick < 3 * rates[seed % 3]; tick++) {
            rig_step(&r, 1);
            fastest = max_f(fastest, vec3_length(rig_body(&r, crushed).velocity));
        }
        cr_expect(fastest < 3 + 4 * speed, "seed %u: %g m/s from a press of %g", i, (double)fastest,
                  (double)speed);
        rig_close(&r);
    }
}

// Five balls hang on rods of 0.3 m, and the first is let go from 5 cm higher.
Test(impact, a_cradle_on_rods_swings_one_ball_at_a_time) {
    for (uint32_t i = 0; i < 3; i++) {
        rig r = rig_open_at(rates[i]);
        const uint32_t frame = rig_add(&r, static_at(CUBE, 0, 5, 0));
        const physd_shape_def *ball = SPHERE(0.02f);
        const vec3 lift = {-sqrtf(0.3f * 0.3f - 0.25f * 0.25f), 0.05f, 0};
        for (uint32_t k = 0; k < 5; k++) {
            const vec3 rest = {0.04f * (float)k, 0, 0};
            rig_add(&r, elastic_at(ball, k ? rest : lift, (vec3){0}));
            rig_join(&r, joint_between(PHYSD_JOINT_BALL, frame, 1 + k, (point){0.04 * k, 0.3, 0},
                                       (vec3){0, 0, 1}));
        }
        double highest[5] = {0};
        rig_step(&r, rates[i] * 2 / 5);
        for (uint32_t tick = 0; tick < rates[i] * 3 / 10; tick++) {
            rig_step(&r, 1);
            for (uint32_t k = 0; k < 5; k++)
                highest[k] = fmax(highest[k], rig_body(&r, 1 + k).position.y);
        }
        for (uint32_t k = 0; k < 5; k++)
            expect_near(highest[k], k < 4 ? 0 : 0.048, 0.0021);
        rig_close(&r);
    }
}

typedef enum holder {
    FLOOR,
    STACK,
    BOUNCY_FLOOR,
    WELD,
    HINGE_AT_LIMIT,
    TWO_HINGES,
    HOLDERS
} holder;

// Returns the height of its top.
static double add_held_target(rig *r, holder kind, float mass, float restitution) {
    const bool jointed = kind >= WELD;
    const uint32_t floor = rig_add_floor(r), count = kind == STACK ? 5 : 1;
    for (uint32_t i = 0; i < count; i++) {
        physd_body_def def =
            dynamic_at(jointed ? BOX(2, 0.1f, 1) : CUBE, 0, jointed ? 2.95 : 0.5 + i, 0);
        def.mass = mass;
        def.restitution = kind == BOUNCY_FLOOR ? restitution : 0;
        rig_add(r, def);
    }
    for (uint32_t i = 0; i < (uint32_t)jointed + (kind == TWO_HINGES); i++) {
        physd_joint_def def =
            joint_between(kind == WELD ? PHYSD_JOINT_FIXED : PHYSD_JOINT_HINGE, floor, 1,
                          (point){i ? 1 : -1, 2.95, 0}, (vec3){0, 0, 1});
        if (kind == HINGE_AT_LIMIT)
            def.lower = 0;
        rig_join(r, def);
    }
    return jointed ? 3 : count;
}

// From 1 m it comes back to e^2.
Test(impact, what_is_held_is_as_hard_as_the_floor) {
    for (uint32_t i = 0; i < HOLDERS * 12; i++) {
        const uint32_t rate_hz = i / HOLDERS % 2 ? 60 : 240;
        const float e = i / HOLDERS / 2 % 2 ? 0.9f : 1;
        rig r = rig_open_at(rate_hz);
        const double top =
            add_held_target(&r, i % HOLDERS, (float[]){0.01f, 1, 100}[i / HOLDERS / 4], e);
        rig_step(&r, rate_hz / 3);
        physd_body_def def = dynamic_at(SPHERE(0.1f), 0.2, top + 1.1, 0.1);
        def.restitution = e;
        const uint32_t ball = rig_add(&r, def);
        rig_step(&r, rate_hz / 2);
        double height = 0;
        for (uint32_t tick = 0; tick < rate_hz / 2; tick++) {
            rig_step(&r, 1);
            height = fmax(height, rig_body(&r, ball).position.y - top - 0.1);
        }
        cr_expect(height > 0.98 * (double)(e * e) && height < 1.002 * (double)(e * e),
                  "sample %u: %g", i, height);
        rig_close(&r);
    }
}

Test(impact, crates_against_a_wall_send_a_blow_back_along_a_row) {
    for (uint32_t i = 0; i < 9; i++) {
        rig r = weightless_at(rates[i % 3]);
        rig_add(&r, static_at(BOX(2, 9, 9), 3, 0, 0));
        for (uint32_t k = 0; k < 2; k++)
            rig_add(&r, dynamic_at(CUBE, 0.5 + k, 0, 0));
        const uint32_t resting = i / 3;
        for (uint32_t k = 0; k < resting; k++)
            rig_add(&r, elastic_at(SPHERE(0.1f), (vec3){-0.1f - 0.2f * (float)k, 0, 0}, (vec3){0}));
        const uint32_t ball =
            rig_add(&r, elastic_at(SPHERE(0.1f), (vec3){-1, 0, 0}, (vec3){3, 0, 0}));
        rig_step(&r, rates[i % 3] / 2);
        for (uint32_t slot = 1; slot <= ball; slot++)
            expect_near(rig_body(&r, slot).velocity.x, slot == ball ? -3 : 0, 0.01);
        rig_close(&r);
    }
}

// Two balls hang from a pivot, one below the other, and swing against a wall.
Test(impact, a_bouncy_limb_gains_no_energy) {
    for (uint32_t seed = 0; seed < 12; seed++) {
        dice d = {seed};
        rig r = rig_open_at(rates[seed % 3]);
        rig_add(&r, static_at(BOX(2, 20, 20), 1.2, 0, 0));
        const float masses[] = {roll(&d, 0.2f, 5), roll(&d, 0.2f, 5)};
        for (uint32_t k = 0; k < 2; k++) {
            physd_body_def def =
                elastic_at(SPHERE(0.2f), (vec3){-0.5f - (float)k, 0, 0}, (vec3){0});
            def.mass = masses[k];
            rig_add(&r, def);
            rig_join(&r, joint_between(PHYSD_JOINT_BALL, k, k + 1, (point){-(double)k, 0, 0},
                                       (vec3){0, 0, 1}));
        }
        double most = -HUGE_VAL;
        for (uint32_t tick = 0; tick < 5 * rates[seed % 3]; tick++) {
            rig_step(&r, 1);
            double energy = 0;
            for (uint32_t k = 0; k < 2; k++) {
                const motion_row ball = rig_body(&r, 1 + k);
                const float squares = vec3_length_squared(ball.velocity) +
                                      0.4f * 0.04f * vec3_length_squared(ball.angular_velocity);
                energy += (double)masses[k] * (GRAVITY * ball.position.y + (double)squares / 2);
            }
            most = fmax(most, energy);
        }
        expect_below(most / (GRAVITY * (double)(0.5f * masses[0] + 1.5f * masses[1])), 0.01);
        rig_close(&r);
    }
}

Test(impact, a_weld_feels_a_bounce) {
    rig r = weightless_at(60);
    add_held_target(&r, WELD, 1, 0);
    rig_add(&r, elastic_at(SPHERE(0.1f), (vec3){0, 3.3f, 0}, (vec3){0, -5, 0}));
    float impulse = 0;
    for (uint32_t tick = 0; tick < 10; tick++) {
        rig_step(&r, 1);
        impulse += rig_load(&r, 0).force.y / 60;
    }
    expect_near(fabsf(impulse), 2 * 5, 0.05);
    rig_close(&r);
}
