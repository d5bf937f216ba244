// MDVV, against conservation laws, closed forms and brute force.
#include "tests/laws/trial.h"

TestSuite(particles, .timeout = 120);

// As the docs give it to games.
typedef struct particle {
    double position[3];
    float velocity[3], radius;
} particle;

#define PERIODIC "'periodic': [true, true, true], "

static const particle *particles_of(rig *r, uint32_t *count) {
    const physd_array table = rig_table(r, 0, "particles");
    cr_assert_eq(table.stride, sizeof(particle));
    *count = table.count;
    return table.items;
}

// A cube of n^3 particles at a liquid's density, in the units of sigma, epsilon and the mass.
static rig open_liquid(uint32_t n, const char *more) {
    const double spacing = 1.08, side = n * spacing;
    rig r = rig_open();
    rig_law(&r, "particles",
            "{%s'min': [0, 0, 0], 'max': [%g, %g, %g], "
            "'particles': [{'spacing': %g, 'temperature': 1.2, 'velocity': [0.1, 0, 0]}]}",
            more, side, side, side, spacing);
    cr_assert_eq(rig_observe(&r, 0, "particles"), n * n * n);
    return r;
}

static void expect_steady_energy(rig *r) {
    const double energy = rig_observe(r, 0, "energy");
    for (int i = 0; i < 50; i++) {
        rig_step(r, 50); // of 4 steps each
        expect_near(rig_observe(r, 0, "energy"), energy, 0.001 * fabs(energy));
    }
    cr_expect_eq(rig_observe(r, 0, "slowed"), 0);
}

Test(particles, energy_drifts_under_a_thousandth_in_ten_thousand_steps) {
    rig r = open_liquid(6, PERIODIC);
    const double lattice = rig_observe(&r, 0, "potential_energy");
    expect_near(rig_observe(&r, 0, "temperature"), 1.2, 1e-12);
    expect_steady_energy(&r);
    cr_expect_gt(fabs(rig_observe(&r, 0, "potential_energy") - lattice), 1);
    expect_near(rig_observe(&r, 0, "momentum_x"), 21.6, 1e-9);
    expect_near(rig_observe(&r, 0, "momentum_y"), 0, 1e-9);
    rig_close(&r);
}

Test(particles, so_it_does_between_walls) {
    rig r = open_liquid(5, "");
    expect_steady_energy(&r);
    rig_close(&r);
}

// ---- The potential ------------------------------------------------------------------------------

static double lennard_jones(double r) {
    return 4 * (pow(r, -12) - pow(r, -6));
}

static double slope(double r) {
    return 4 * (6 * pow(r, -7) - 12 * pow(r, -13));
}

static double shifted(double r) {
    return r < 2.5 ? lennard_jones(r) - lennard_jones(2.5) - (r - 2.5) * slope(2.5) : 0;
}

static double brute_force_potential(rig *r, const double size[3], const bool periodic[3]) {
    uint32_t count;
    const particle *all = particles_of(r, &count);
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        for (int k = 0; k < 3; k++) {
            const double gap = fmin(all[i].position[k], size[k] - all[i].position[k]);
            sum += periodic[k] ? 0 : 100 * pow(fmax(0.5 - gap, 0), 2);
        }
        for (uint32_t j = 0; j < i; j++) {
            double squared = 0;
            for (int k = 0; k < 3; k++) {
                const double apart = all[i].position[k] - all[j].position[k];
                squared += pow(periodic[k] ? remainder(apart, size[k]) : apart, 2);
            }
            sum += shifted(sqrt(squared));
        }
    }
    return sum;
}

// Sides of one, two, three and more cells, each periodic or not.
Test(particles, the_cell_lists_find_what_brute_force_does) {
    dice d = {7};
    for (int trial = 0; trial < 24; trial++) {
        double size[3];
        bool periodic[3];
        for (int k = 0; k < 3; k++) {
            periodic[k] = trial >> k & 1;
            size[k] = (periodic[k] ? 5 : 2) + 0.25 * roll_below(&d, 24);
        }
        rig r = rig_open();
        rig_law(&r, "particles",
                "{'min': [0, 0, 0], 'max': [%g, %g, %g], 'periodic': [%s, %s, %s], 'seed': %d,"
                "'particles': [{'spacing': 1.4, 'temperature': 3}]}",
                size[0], size[1], size[2], periodic[0] ? "true" : "false",
                periodic[1] ? "true" : "false", periodic[2] ? "true" : "false", trial);
        rig_step(&r, 30);
        expect_near(rig_observe(&r, 0, "potential_energy"),
                    brute_force_potential(&r, size, periodic), 1e-9);
        rig_close(&r);
    }
}

// With a cutoff so far out, the well is the plain potential's: k = 72 epsilon / (2^(1/3) sigma^2).
Test(particles, a_pair_rings_at_the_frequency_of_its_well) {
    const double sigma = 0.5, epsilon = 3, mass = 2, rest = sigma * pow(2, 1 / 6.0), swing = 5e-4;
    const double omega = sqrt(72 * epsilon / (rest * rest) / (mass / 2));
    rig r = rig_open();
    rig_law(&r, "particles",
            "{'min': [-5, -5, -5], 'max': [5, 5, 5], 'cutoff': 5, 'sigma': %g, 'epsilon': %g, "
            "'mass': %g, 'particles': [{'position': [0, 0, 0]}, {'position': [%.15g, 0, 0]}]}",
            sigma, epsilon, mass, rest + swing);
    for (int tick = 1; tick <= 30; tick++) {
        rig_step(&r, 1);
        uint32_t count;
        const particle *pair = particles_of(&r, &count);
        expect_near(pair[1].position[0] - pair[0].position[0] - rest,
                    swing * cos(omega * tick * DT), 0.05 * swing);
    }
    rig_close(&r);
}

// Of all pairs, each particle's share would grow with their number.
Test(particles, the_work_is_linear_in_the_particles) {
    double each[3];
    for (uint32_t i = 0, n = 7; i < 3; i++, n *= 2) {
        rig r = rig_open();
        rig_law(&r, "particles",
                "{" PERIODIC
                "'min': [0, 0, 0], 'max': [%g, %g, %g], 'particles': [{'spacing': 1.1}]}",
                n * 1.1, n * 1.1, n * 1.1);
        rig_step(&r, 1);
        cr_assert_eq(rig_observe(&r, 0, "particles"), n * n * n);
        each[i] = rig_observe(&r, 0, "pairs_tested") / (n * n * n);
        rig_close(&r);
    }
    const double in_a_cell = pow(7 / 3.0, 3); // each meets half of those in 27 cells
    for (int i = 0; i < 3; i++)
        expect_near(each[i], 13.5 * in_a_cell, 0.02 * 13.5 * in_a_cell);
}

Test(particles, nor_does_it_grow_with_an_empty_box) {
    rig r = rig_open();
    rig_law(&r, "particles",
            "{'min': [0, 0, 0], 'max': [600, 600, 600], 'particles': [{'max': [23, 23, 23]}]}");
    cr_assert_eq(rig_observe(&r, 0, "particles"), 8000);
    expect_below(rig_observe(&r, 0, "pairs_tested") / 8000, 13.5 * pow(2.5 / 1.1225, 3));
    rig_close(&r);
}

// ---- Heat, gravity and bodies -------------------------------------------------------------------

Test(particles, a_thin_gas_is_ideal_and_its_thermostat_relaxes_exponentially) {
    rig r = rig_open();
    rig_law(&r, "particles",
            "{" PERIODIC "'min': [0, 0, 0], 'max': [200, 200, 200], "
            "'particles': [{'spacing': 50, 'temperature': 1}]}");
    expect_near(rig_observe(&r, 0, "pressure"), 64 / 8e6, 1e-15);
    tell(&r, 0, "{'type': 'set_thermostat', 'temperature': 3, 'seconds': 0.5}");
    rig_step(&r, 60);
    const double reached = 3 - 2 * exp(-2);
    expect_near(rig_observe(&r, 0, "temperature"), reached, 0.005);
    tell(&r, 0, "{'type': 'set_thermostat', 'seconds': 0}");
    tell(&r, 0, "{'type': 'set_temperature', 'temperature': 0.25}");
    rig_step(&r, 30);
    expect_near(rig_observe(&r, 0, "temperature"), 0.25, 1e-9);
    rig_close(&r);
}

Test(particles, one_falls_as_a_stone_does_up_to_the_top_speed) {
    rig r = rig_open();
    rig_law(&r, "particles",
            "{'min': [-1, -50, -1], 'max': [1, 1, 1], 'gravity_scale': 1,"
            "'particles': [{'position': [0, 0, 0]}]}");
    uint32_t count;
    rig_step(&r, 60);
    expect_near(particles_of(&r, &count)->position[1], -GRAVITY / 2, 1e-6);
    rig_step(&r, 60);
    expect_near(particles_of(&r, &count)->velocity[1], -0.05 * 240, 1e-5);
    cr_expect_gt(rig_observe(&r, 0, "slowed"), 0);
    for (int tick = 0; tick < 600; tick++) {
        rig_step(&r, 1);
        cr_assert_geq(particles_of(&r, &count)->position[1], -50);
    }
    rig_close(&r);
}

Test(particles, one_strikes_a_body_elastically) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    physd_body_def ball = dynamic_at(SPHERE(1), 0, 0, 0);
    ball.mass = 3;
    rig_add(&r, ball);
    rig_law(&r, "particles",
            "{'min': [-9, -9, -9], 'max': [9, 9, 9],"
            "'particles': [{'position': [-3, 0, 0], 'velocity': [2, 0, 0]}]}");
    rig_step(&r, 90);
    expect_near(rig_observe(&r, 0, "momentum_x"), 2 * (1 - 3) / (1 + 3.0), 1e-5);
    expect_near(rig_body(&r, 0).velocity.x, 2 * 2 / (1 + 3.0), 1e-5);
    rig_close(&r);
}

Test(particles, one_passes_a_hitbox_a_disabled_body_and_the_back_of_a_one_way_one) {
    for (uint32_t i = 0; i < 4; i++) {
        rig r = rig_open();
        physd_body_def wall = static_at(BOX(0.01f, 9, 9), 0, 0, 0);
        wall.query_only = i == 0, wall.enabled = i != 1;
        wall.one_way.x = i == 2 ? 1 : -1;
        rig_add(&r, wall);
        rig_law(&r, "particles",
                "{'min': [-99, -9, -9], 'max': [99, 9, 9],"
                "'particles': [{'position': [-3, 0, 0], 'velocity': [2, 0, 0]}]}");
        rig_step(&r, 180);
        expect_near(rig_observe(&r, 0, "momentum_x"), i < 3 ? 2 : -2, 1e-5);
        rig_close(&r);
    }
}

Test(particles, a_feather_among_them_takes_no_more_than_its_share_of_energy) {
    rig r = open_liquid(5, "");
    rig_gravity(&r, (vec3){0});
    physd_body_def feather = dynamic_at(SPHERE(0.6f), 2.2, 2.2, 2.2);
    feather.mass = 0.01f;
    rig_add(&r, feather);
    const double energy = rig_observe(&r, 0, "energy");
    rig_step(&r, 60);
    const double speed = (double)vec3_length(rig_body(&r, 0).velocity);
    expect_near(rig_observe(&r, 0, "energy") + 0.01 * speed * speed / 2, energy, 0.5);
    rig_close(&r);
}

// It would bounce back, which is a change of nearly twice the world's cap.
Test(particles, a_bullet_at_full_speed_raises_no_fault) {
    rig r = open_liquid(5, "");
    physd_body_def bullet = dynamic_at(SPHERE(0.3f), -3, 2.7, 2.7);
    bullet.mass = 0.01f;
    bullet.velocity.x = 490;
    rig_add(&r, bullet);
    rig_step(&r, 5);
    expect_below(rig_body(&r, 0).velocity.x, 480);
    rig_close(&r);
}

// ---- Orders and settings ------------------------------------------------------------------------

Test(particles, newcomers_keep_clear_of_the_others_also_across_a_periodic_side) {
    rig r = rig_open();
    rig_law(&r, "particles",
            "{" PERIODIC "'min': [0, 0, 0], 'max': [6, 6, 6], 'max_particles': 150,"
            "'particles': [{'position': [0.1, 3, 3]}]}");
    expect_order_refused(&r, 0, "{'type': 'add_particles', 'position': [5.8, 3, 3]}", PHYSD_INVALID,
                         "0 of the 1 sites are free");
    expect_order_refused(&r, 0, "{'type': 'add_particles', 'spacing': 1}", PHYSD_INVALID,
                         "raise max_particles from 150");
    tell(&r, 0, "{'type': 'add_particles', 'spacing': 1.2}");
    cr_expect_eq(rig_observe(&r, 0, "particles"), 1 + 125 - 2);
    tell(&r, 0, "{'type': 'remove_particles', 'min': [0, 3.5, 0]}");
    cr_expect_eq(rig_table(&r, 0, "particles").count, 1 + 75 - 2);
    rig_close(&r);
}

Test(particles, bad_settings_are_named) {
#define BOX_OF_TEN "'min': [0, 0, 0], 'max': [10, 10, 10], "
    static const char *const cases[][2] = {
        {"'min': [0, 0, 0]", "max is missing"},
        {PERIODIC "'min': [0, 0, 0], 'max': [9, 4, 9]", "max must be at least 5 above min along y"},
        {BOX_OF_TEN "'epsilon': 1e4", "epsilon needs 42 inner steps a substep, of 16 at most"},
        {BOX_OF_TEN "'epsilon': 100, 'inner_steps': 2", "inner_steps must be at least 5"},
        {BOX_OF_TEN "'particles': [{'spacing': 0.5}]", "particles[0].spacing must be at least 0.9"},
        {BOX_OF_TEN "'particles': [{'count': 513}]", "512 of the 512 sites are free"},
        {BOX_OF_TEN "'particles': [{'position': [0, 11, 0]}]",
         "position is outside the particles'"},
        {BOX_OF_TEN "'thermostat': {'temperature': 50}", "temperature must be at most 48 J"},
        {"'min': [0, 0, 0], 'max': [1e6, 1e6, 1e6], 'particles': [{}]", "more than 4194304 sites"},
    };
    rig r = rig_open();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(&r, rig_try_law(&r, "particles", "{%s}", cases[i][0]), PHYSD_INVALID,
                       cases[i][1]);
    rig_close(&r);
}

static void meddle(rig *r) {
    tell(r, 0, "{'type': 'remove_particles', 'max': [3, 3, 3]}");
    tell(r, 0, "{'type': 'set_thermostat', 'temperature': 2}");
}

Test(particles, a_rewind_is_exact) {
    rig r = open_liquid(5, PERIODIC);
    rig_add(&r, dynamic_at(SPHERE(0.6f), 2, 6, 2));
    rig_step(&r, 10);
    expect_exact_rewind(&r, meddle);
    rig_close(&r);
}
