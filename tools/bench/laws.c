// What it costs to have laws at all: beside many sleepers, and on many bodies.
#include "tools/bench/bench.h"

#include "shm/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { PUSHED = 10, FREE = 1000, WARM_TICKS = 60, TIMED_TICKS = 400, ROW = 320 };

// Spheres 3 m apart in the void, of which the first `moving` drift and the rest fall asleep.
static physd_connection *open_void(uint32_t moving, uint32_t sleeping) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.max_bodies = moving + sleeping;
    physd_connection *c;
    physd_error error;
    if (physd_connect(&options, &c, &error) != PHYSD_OK)
        die("%s", error.message);
    must(c, physd_set_gravity(c, (physd_vec3){0}));
    const physd_shape_def ball = physd_sphere(0.5f);
    for (uint32_t slot = 0; slot < moving + sleeping; slot++) {
        physd_body_def def = physd_body_defaults();
        const uint32_t row = slot / ROW;
        def.shape = &ball;
        def.mass = (float)(1 + slot % 7);
        def.position = (physd_point){3.0 * (slot % ROW), slot < moving ? 10 : 0, 3.0 * row};
        def.velocity.y = slot < moving ? 1 : 0;
        must(c, physd_add_body(c, slot, &def, NULL));
    }
    return c;
}

// So slow a current that no body catches up with it, and every force has three parts.
static void add_medium(physd_connection *c, uint32_t bodies) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        die("there is no memory for the settings");
    fputs("{\"mass\": 1e6, \"velocity\": [0.01, 2, 0.02], \"bodies\": [", stream);
    for (uint32_t slot = 0; slot < bodies; slot++)
        fprintf(stream, "%s{\"body\": %u, \"coefficient\": 0.1}", slot ? "," : "", slot);
    fputs("]}", stream);
    fclose(stream);
    must(c, physd_add_law(c, "drag_medium", text));
    free(text);
}

static double tick_ns(physd_connection *c) {
    double times[TIMED_TICKS];
    for (uint32_t i = 0; i < TIMED_TICKS; i++) {
        const uint64_t start = clock_now_ns();
        must(c, physd_step(c, 1));
        must(c, physd_update(c));
        times[i] = (double)(clock_now_ns() - start);
    }
    return percentile(times, TIMED_TICKS, 0.5);
}

// The two worlds take turns, so that a busy spell of the machine falls on both.
static void compare(const settings *set, physd_connection *worlds[2], figure f) {
    double times[2][MAX_RUNS];
    for (uint32_t i = 0; i < 2; i++) {
        must(worlds[i], physd_step(worlds[i], WARM_TICKS));
        must_settle(worlds[i]);
    }
    for (uint32_t run = 0; run < set->runs; run++)
        for (uint32_t i = 0; i < 2; i++)
            times[i][run] = tick_ns(worlds[i]);
    for (uint32_t i = 0; i < 2; i++) {
        must_settle(worlds[i]);
        physd_close(worlds[i], 0, NULL);
    }
    f.ours = percentile(times[0], set->runs, 0.5);
    f.baseline = percentile(times[1], set->runs, 0.5);
    report_figure("laws", f);
}

void measure_laws(const settings *set) {
    physd_connection *sleepers[] = {open_void(PUSHED, 100000), open_void(PUSHED, 100)};
    add_medium(sleepers[0], PUSHED);
    add_medium(sleepers[1], PUSHED);
    compare(set, sleepers,
            (figure){"a law on 10 bodies, 100,000 asleep", "100 asleep", .target = 1.2});

    physd_connection *drifters[] = {open_void(FREE, 0), open_void(FREE, 0)};
    add_medium(drifters[0], FREE);
    compare(set, drifters, (figure){"drag medium on 1,000 free bodies", "no law", .target = 10});
}
