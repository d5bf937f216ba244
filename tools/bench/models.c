// What a tick of the built-in models costs, at one size and at eight times that.
#include "tools/bench/bench.h"

#include "shm/clock.h"

#include <math.h>
#include <stdio.h>

enum { WARM_TICKS = 4, TIMED_TICKS = 8, SETTINGS_SIZE = 512 };

typedef struct model {
    const char *large, *small;
    void (*add)(physd_connection *c, uint32_t size);
    uint32_t size; // the small one's
} model;

// A liquid in a periodic box, at one step a substep.
static void add_particles(physd_connection *c, uint32_t count) {
    const double side = 1.1 * round(cbrt(count));
    char text[SETTINGS_SIZE];
    snprintf(text, sizeof text,
             "{\"min\": [0, 0, 0], \"max\": [%g, %g, %g], \"periodic\": [true, true, true],"
             " \"particles\": [{\"spacing\": 1.1, \"temperature\": 1.2, \"count\": %u}]}",
             side, side, side, count);
    must(c, physd_add_law(c, "particles", text));
}

// One to a square metre, with a wall between them and their goal.
static void add_walkers(physd_connection *c, uint32_t count) {
    const double side = sqrt(count);
    char text[SETTINGS_SIZE];
    snprintf(text, sizeof text,
             "{\"min\": [0, -5], \"max\": [%g, %g], \"max_walkers\": %u,"
             " \"walls\": [{\"points\": [[0, 0], [20, 0]]}], \"goals\": [{\"position\": [5, -3]}],"
             " \"walkers\": [{\"min\": [0, 0], \"max\": [%g, %g], \"count\": %u, \"goal\": 0}]}",
             side, side, count, side, side, count);
    must(c, physd_add_law(c, "crowd", text));
}

// A cube of ice that melts from all sides, at one inner step.
static void add_ice(physd_connection *c, uint32_t cells) {
#define FIELDS "\"temperature_field\": 1, \"source_field\": 2, \"capacity_field\": 3, "
    physd_field_def def = physd_field_defaults();
    def.layout = PHYSD_FIELD_GRID;
    def.cell = 0.1;
    def.counts[0] = def.counts[1] = def.counts[2] = (uint32_t)round(cbrt(cells));
    for (uint32_t id = 1; id <= 4; id++) {
        def.mode = id == 2 ? PHYSD_FIELD_SUM : PHYSD_FIELD_REPLACE;
        must(c, physd_add_field(c, id, &def));
    }
    must(c, physd_add_law(c, "heat",
                          "{" FIELDS "\"temperature\": -5, \"conductivity\": 3e5,"
                          " \"boundaries\": [{\"side\": \"all\", \"temperature\": 50}]}"));
    must(c, physd_add_law(c, "phase_change", "{" FIELDS "\"melt_field\": 4}"));
}

static double tick_ns(const model *m, uint32_t size) {
    void *world = our_engine.create(&(stage){0}, 1);
    physd_connection *c = our_connection(world);
    m->add(c, size);
    must(c, physd_step(c, WARM_TICKS));
    must_settle(c);
    const uint64_t start = clock_now_ns();
    for (uint32_t i = 0; i < TIMED_TICKS; i++) {
        must(c, physd_step(c, 1));
        must(c, physd_update(c));
    }
    const double each = (double)(clock_now_ns() - start) / TIMED_TICKS;
    must_settle(c);
    our_engine.destroy(world);
    return each;
}

void measure_models(const settings *set) {
    static const model models[] = {
        {"a tick of 64,000 particles", "of 8,000", add_particles, 8000},
        {"a tick of 32,000 walkers", "of 4,000", add_walkers, 4000},
        {"a tick of 110,592 melting cells", "of 13,824", add_ice, 13824},
    };
    for (const model *m = models; m < models + sizeof models / sizeof *models; m++) {
        double large[MAX_RUNS], small[MAX_RUNS];
        for (uint32_t run = 0; run < set->runs; run++) {
            small[run] = tick_ns(m, m->size);
            large[run] = tick_ns(m, 8 * m->size);
        }
        report_figure("models", (figure){m->large, m->small, percentile(large, set->runs, 0.5),
                                         percentile(small, set->runs, 0.5), .target = 10});
    }
}
