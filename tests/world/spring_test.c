// Springs by frequency, their strength, and a ball's target and cone.
#include "tests/world/mechanism.h"

TestSuite(spring, .timeout = 120);

// Moves the spring's target away, and fits x[n+1] = a x[n] + b x[n-1] to the swing that follows
// (Prony's method). The roots of z^2 = a z + b are exp(s dt), where s = w (-zeta +- i sqrt(1 -
// zeta^2)).
static void expect_swing(rig *r, uint32_t rate_hz, physd_joint_def def, const char *what) {
    def.frequency = 2;
    def.damping_ratio = 0.2f;
    def.target = 0.05f;
    const uint32_t joint = rig_join(r, def);
    double x[3] = {0}, xx = 0, xy = 0, yy = 0, zx = 0, zy = 0;
    const uint32_t stride = rate_hz / 20;
    for (uint32_t n = 0; n < 20; n++) {
        rig_step(r, stride);
        memmove(x + 1, x, 2 * sizeof *x);
        x[0] = (double)(rig_load(r, joint).coordinate - def.target);
        if (n >= 2)
            xx += x[1] * x[1], xy += x[1] * x[2], yy += x[2] * x[2], zx += x[0] * x[1],
                zy += x[0] * x[2];
    }
    const double a = (zx * yy - zy * xy) / (xx * yy - xy * xy), b = (zy - a * xy) / yy;
    const double decay = -log(-b) / 2 * 20, turning = acos(a / (2 * sqrt(-b))) * 20;
    const double omega = hypot(decay, turning);
    cr_expect(fabs(omega / (2 * M_PI) - 2) < 0.06 && fabs(decay / omega - 0.2) < 0.02,
              "%s at %u Hz swings at %g Hz, with a damping ratio of %g", what, rate_hz,
              omega / (2 * M_PI), decay / omega);
    rig_close(r);
}

Test(spring, frequency_and_damping_ratio_hold_at_any_mass_and_rate) {
    static const float masses[] = {0.001f, 1, 10000};
    static const uint32_t rates[] = {20, 60, 240};
    static const physd_joint_type types[] = {PHYSD_JOINT_SLIDER, PHYSD_JOINT_HINGE,
                                             PHYSD_JOINT_BALL, PHYSD_JOINT_WHEEL};
    for (uint32_t i = 0; i < 3 * 3 * 4; i++) {
        rig r = open_weightless(rates[i % 3]);
        const uint32_t bob = add_part(&r, BOX(0.4f, 0.6f, 1), masses[i / 3 % 3], (point){0});
        expect_swing(&r, rates[i % 3], joint_between(types[i / 9], POST, bob, (point){0}, ALONG_X),
                     joint_type_names[types[i / 9]]);
    }
}

Test(spring, and_between_two_free_bodies) {
    for (uint32_t i = 0; i < 6; i++) {
        rig r = open_weightless(60);
        const uint32_t a = add_part(&r, CUBE, 1, (point){0}),
                       b = add_part(&r, CUBE, (float[]){1, 0.01f, 1000}[i % 3], (point){2, 0, 0});
        const physd_joint_type type = i < 3 ? PHYSD_JOINT_SLIDER : PHYSD_JOINT_HINGE;
        expect_swing(&r, 60, joint_between(type, a, b, (point){1, 0, 0}, i < 3 ? ALONG_X : ALONG_Z),
                     joint_type_names[type]);
    }
}

Test(spring, and_on_a_hinge_with_an_offset_arm) {
    rig r = open_weightless(60);
    const uint32_t bob = add_part(&r, SPHERE(0.1f), 5, (point){2, 0, 0});
    expect_swing(&r, 60, joint_between(PHYSD_JOINT_HINGE, POST, bob, (point){0}, ALONG_Z),
                 "an arm");
}

Test(spring, and_on_a_light_hub_with_a_heavy_boom_welded_on) {
    rig r = open_weightless(60);
    const uint32_t hub = add_part(&r, SPHERE(0.2f), 1, (point){0}),
                   boom = add_part(&r, BOX(6, 0.3f, 0.3f), 500, (point){3, 0, 0});
    rig_join(&r, joint_between(PHYSD_JOINT_FIXED, hub, boom, (point){0}, ALONG_X));
    expect_swing(&r, 60, joint_between(PHYSD_JOINT_HINGE, POST, hub, (point){0}, ALONG_Y),
                 "a boom");
}

static double sag_at(double frequency) {
    return GRAVITY / pow(2 * M_PI * frequency, 2);
}

Test(spring, a_car_sags_as_its_frequency_says) {
    for (uint32_t heavy = 0; heavy < 2; heavy++) {
        rig r = rig_open();
        rig_add_floor(&r);
        const uint32_t chassis =
            add_part(&r, BOX(1.8f, 0.5f, 4), heavy ? 8000 : 1200, (point){0, 0.9, 0});
        for (uint32_t i = 0; i < 4; i++) {
            physd_body_def wheel =
                dynamic_at(SPHERE(0.35f), i & 1 ? 0.9 : -0.9, 0.35, i & 2 ? 1.4 : -1.4);
            wheel.mass = 20;
            physd_joint_def def = joint_between(PHYSD_JOINT_WHEEL, chassis, rig_add(&r, wheel),
                                                wheel.position, ALONG_X);
            def.frequency = 1.5f;
            rig_join(&r, def);
        }
        rig_step(&r, 240);
        for (uint32_t i = 0; i < 4; i++)
            expect_near(rig_load(&r, i).coordinate, sag_at(1.5), 0.05 * sag_at(1.5));
        rig_close(&r);
    }
}

// A body of 10 kg that hangs 1 m under the post.
static rig hang(physd_joint_def *def, physd_joint_type type) {
    rig r = open_weightless(60);
    rig_gravity(&r, (vec3){0, (float)-GRAVITY, 0});
    *def = joint_between(type, POST, add_part(&r, CUBE, 10, (point){0, -1, 0}), (point){0},
                         (vec3){0, -1, 0});
    return r;
}

Test(spring, it_goes_from_one_form_to_the_other) {
    physd_joint_def def;
    rig r = hang(&def, PHYSD_JOINT_DISTANCE);
    def.frequency = 2;
    def.damping_ratio = 0.8f;
    const uint32_t joint = rig_join(&r, def);
    def.stiffness = 400;
    def.damping = 120;
    for (uint32_t round = 0; round < 2; round++) {
        rig_step(&r, 180);
        expect_near(rig_load(&r, joint).coordinate, 1 + sag_at(2), 0.001);
        rig_set_joint(&r, joint, PHYSD_SET_JOINT_STIFFNESS | PHYSD_SET_JOINT_DAMPING, def);
        rig_step(&r, 180);
        expect_near(rig_load(&r, joint).coordinate, 1 + 10 * GRAVITY / 400, 0.001);
        expect_snapshot_reads(&r);
        rig_set_joint(&r, joint, PHYSD_SET_JOINT_FREQUENCY, def);
    }
    rig_close(&r);
}

Test(spring, undamped_it_keeps_its_amplitude) {
    rig r = open_weightless(60);
    physd_joint_def def = joint_between(PHYSD_JOINT_SLIDER, POST, add_part(&r, CUBE, 3, (point){0}),
                                        (point){0}, ALONG_X);
    def.frequency = 3;
    def.damping_ratio = 0;
    def.target = 0.2f;
    const uint32_t joint = rig_join(&r, def);
    rig_step(&r, 100);
    double amplitude = 0;
    for (uint32_t tick = 0; tick < 20; tick++) {
        rig_step(&r, 1);
        amplitude = fmax(amplitude, fabs((double)rig_load(&r, joint).coordinate - 0.2));
    }
    cr_expect(amplitude >= 0.18 && amplitude <= 0.201, "it is %g", amplitude);
    rig_close(&r);
}

Test(spring, it_gives_no_more_than_its_strength) {
    static const float strengths[] = {0, 40, 150};
    for (uint32_t i = 0; i < 6; i++) {
        physd_joint_def def;
        rig r = hang(&def, i < 3 ? PHYSD_JOINT_SLIDER : PHYSD_JOINT_DISTANCE);
        def.frequency = 20;
        def.max_spring_force = strengths[i % 3];
        const uint32_t joint = rig_join(&r, def);
        rig_step(&r, 60);
        const double force = fmin((double)def.max_spring_force, 10 * GRAVITY);
        expect_near(rig_load(&r, joint).force.y, force, 0.1);
        expect_near(rig_body(&r, 1).velocity.y, force / 10 - GRAVITY, 0.03);
        rig_close(&r);
    }
}

Test(spring, a_ball_rests_at_its_target_rotation_and_then_its_twist) {
    dice d = {1};
    rig r = open_weightless(60);
    const uint32_t bob = add_part(&r, BOX(1, 0.3f, 0.5f), 4, (point){0.5, 0, 0});
    physd_joint_def def = joint_between(PHYSD_JOINT_BALL, POST, bob, (point){0}, ALONG_X);
    def.frequency = 4;
    const uint32_t joint = rig_join(&r, def);
    for (uint32_t i = 0; i < 12; i++) {
        def.target_rotation = roll_rotation(&d);
        def.target = i % 2 ? roll(&d, -1, 1) : 0;
        rig_set_joint(&r, joint, PHYSD_SET_JOINT_TARGET_ROTATION | PHYSD_SET_JOINT_TARGET, def);
        rig_step(&r, 120);
        const quat wanted =
            quat_mul(quat_normalize(def.target_rotation), quat_from_turn((vec3){def.target, 0, 0}));
        expect_below(angle_between(rig_body(&r, bob).rotation, wanted), 0.002);
    }
    rig_close(&r);
}

// A spring draws it outward, and it comes to rest on the ellipse, whatever the direction.
Test(spring, a_ball_stops_at_its_elliptical_cone) {
    for (uint32_t i = 0; i < 16; i++) {
        rig r = open_weightless(60);
        const uint32_t bob = add_part(&r, BOX(1, 0.3f, 0.3f), 4, (point){0.5, 0, 0});
        physd_joint_def def = joint_between(PHYSD_JOINT_BALL, POST, bob, (point){0}, ALONG_X);
        const sin_cos way = trig_sin_cos((float)i * PI / 4);
        def.swing_limits = (physd_swing_limits){0.3f, 0.9f};
        def.cone_angle = i < 8 ? PHYSD_NONE : 0.6f;
        def.frequency = 2;
        def.target_rotation = quat_from_turn((vec3){0, 1.3f * way.cos, 1.3f * way.sin});
        rig_join(&r, def);
        rig_step(&r, 180);
        const vec3 axis = quat_rotate(rig_body(&r, bob).rotation, ALONG_X);
        const float per_sine = acosf(axis.x) / hypotf(axis.y, axis.z);
        expect_near(
            hypotf(axis.z * per_sine / 0.3f, axis.y * per_sine / fminf(def.cone_angle, 0.9f)), 1,
            0.01);
        rig_close(&r);
    }
}

Test(spring, what_makes_no_sense_is_refused) {
    physd_joint_def hinge;
    rig r = hang(&hinge, PHYSD_JOINT_HINGE);
    physd_joint_def def = hinge;
    def.frequency = def.stiffness = 1;
    expect_refused_with(&r, order_to_join(0, def), "frequency cannot go with stiffness");
    def.frequency = 0;
    def.damping_ratio = 0.5f;
    expect_refused_with(&r, order_to_join(0, def), "damping_ratio cannot go with stiffness");
    def = hinge;
    def.swing_limits = (physd_swing_limits){1, 1};
    expect_refused_with(&r, order_to_join(0, def), "swing_limits has no meaning for a hinge");
    def = hinge;
    def.target_rotation.x = 1;
    expect_refused_with(&r, order_to_join(0, def), "target_rotation has no meaning for a hinge");
    def = hinge;
    def.frequency = -1;
    expect_refused_with(&r, order_to_join(0, def), "frequency must be at least 0");
    def.frequency = 3;
    rig_join(&r, def);
    def.damping = 1;
    expect_refused_with(
        &r, (order){.set_joint = {OP_SET_JOINT, joint_id(0), def, PHYSD_SET_JOINT_DAMPING}},
        "frequency cannot go with damping");
    rig_close(&r);
}
