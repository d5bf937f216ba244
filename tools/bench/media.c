// Floating bodies, beside the same bodies without the water.
#include "tools/bench/bench.h"

#include "shm/clock.h"

enum { BODIES = 1000, SIDE = 32, TICKS = 120 };

typedef enum surroundings { AFLOAT, ADRIFT, OVER_WATER, ON_FLOOR } surroundings;

// The water's surface or the floor is at y = 0. Those that have neither have no gravity.
static void add_surroundings(physd_connection *c, surroundings where) {
    const physd_shape_def lake = physd_box(400, 20, 400);
    const physd_medium_def water = physd_medium_defaults();
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_STATIC;
    def.shape = &lake;
    def.position.y = where == OVER_WATER ? -15 : -10;
    def.sensor = where != ON_FLOOR;
    def.medium = where == AFLOAT || where == OVER_WATER ? &water : NULL;
    if (where != ADRIFT)
        must(c, physd_add_body(c, BODIES, &def, NULL));
    if (where == ADRIFT || where == OVER_WATER)
        must(c, physd_set_gravity(c, (physd_vec3){0}));
}

// They are let go at a tilt and too high, so they bob and rock all the while.
static double time_tick(const settings *set, physd_shape_def shape, surroundings where) {
    double times[MAX_RUNS];
    for (uint32_t run = 0; run < set->runs; run++) {
        physd_connection *c = must_embed(set->threads, BODIES + 1, 0);
        add_surroundings(c, where);
        physd_body_def def = physd_body_defaults();
        def.shape = &shape;
        def.density = 400;
        def.can_sleep = false;
        for (uint32_t i = 0; i < BODIES; i++) {
            const uint32_t x = i % SIDE, z = i / SIDE;
            def.position = (physd_point){3.0 * x, where == ON_FLOOR ? 0.7 : 0.2, 3.0 * z};
            def.rotation = (physd_quat){0.003f * (float)x, 0, 0.003f * (float)z, 1};
            must(c, physd_add_body(c, i, &def, NULL));
        }
        must(c, physd_step(c, TICKS));
        must_settle(c);
        const uint64_t start = clock_now_ns();
        must(c, physd_step(c, TICKS));
        must_settle(c);
        times[run] = (double)(clock_now_ns() - start) / TICKS;
        physd_close(c, 0, NULL);
    }
    return percentile(times, set->runs, 0.5);
}

static void compare(const settings *set, const char *name, physd_shape_def shape,
                    surroundings where, const char *baseline_name, surroundings baseline) {
    report_figure("a tick with a medium",
                  (figure){name, baseline_name, time_tick(set, shape, where),
                           time_tick(set, shape, baseline), .target = 0});
}

void measure_media(const settings *set) {
    const physd_shape_def crate = physd_box(1, 0.6f, 1);
    compare(set, "1,000 crates afloat", crate, AFLOAT, "without the water", ADRIFT);
    compare(set, "1,000 crates afloat", crate, AFLOAT, "on a floor", ON_FLOOR);
    compare(set, "1,000 balls afloat", physd_sphere(0.5f), AFLOAT, "on a floor", ON_FLOOR);
    compare(set, "1,000 capsules afloat", physd_capsule(0.3f, 1.2f), AFLOAT, "on a floor",
            ON_FLOOR);
    compare(set, "1,000 crates over water", crate, OVER_WATER, "without the water", ADRIFT);
}
