// What a signed-distance collider costs: beside a heightfield, and to dig into.
#include "tools/bench/bench.h"

#include "shm/clock.h"

#include <math.h>

#define SPACING 0.25f

enum { FIELD = 1, DEPTH = 24, SMALL = 64, LARGE = 512, ROUNDS = 51, RAYS = 20000 };

typedef struct land {
    void *world;
    physd_connection *c;
    uint32_t side; // cells
} land;

static float height_at(float x, float z) {
    return 0.5f * sinf(0.5f * x) * cosf(0.4f * z);
}

static void declare_field(const land *l) {
    physd_field_def def = physd_field_defaults();
    def.origin.y = -DEPTH / 2. * (double)SPACING;
    def.cell = (double)SPACING;
    def.counts[0] = def.counts[2] = l->side;
    def.counts[1] = DEPTH;
    must(l->c, physd_add_field(l->c, FIELD, &def));
}

// Rolling hills, as a heightfield or sampled from one at the same spacing.
static land open_land(uint32_t side, bool sampled) {
    static const stage empty = {0};
    land l = {.world = our_engine.create(&empty, 1), .side = side};
    l.c = our_connection(l.world);
    memory m = {0};
    float *heights = must_allocate(&m, (size_t)(side + 1) * (side + 1), sizeof *heights);
    for (uint32_t z = 0; z <= side; z++)
        for (uint32_t x = 0; x <= side; x++)
            heights[z * (side + 1) + x] = height_at(SPACING * (float)x, SPACING * (float)z);
    const physd_shape_def hills =
        physd_heightfield(heights, (side + 1) * (side + 1), side + 1, SPACING);
    physd_shape_def shape = physd_sdf(&hills, SPACING);
    shape.origin.y = -DEPTH / 2.f * SPACING;
    shape.size = (physd_vec3){SPACING * (float)side, SPACING * DEPTH, SPACING * (float)side};
    shape.fields = (physd_array){&(uint32_t){FIELD}, 1, sizeof(uint32_t)};
    declare_field(&l);
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_STATIC;
    def.shape = sampled ? &shape : &hills;
    must(l.c, physd_add_body(l.c, 0, &def, NULL));
    must_settle(l.c);
    memory_free(&m);
    return l;
}

// A crate or a ball of half a metre every two metres, but for the corner that is dug.
static void strew(const land *l, uint32_t side, bool can_sleep) {
    const physd_shape_def shapes[] = {physd_box(0.5f, 0.5f, 0.5f), physd_sphere(0.25f)};
    for (uint32_t i = 0; i < side * side; i++) {
        const uint32_t column = i % side, row = i / side;
        const float x = 7 + 2 * (float)column, z = 7 + 2 * (float)row;
        physd_body_def def = physd_body_defaults();
        def.shape = &shapes[can_sleep ? 0 : i % 2];
        def.position = (physd_point){(double)x, (double)height_at(x, z) + 0.4, (double)z};
        def.can_sleep = can_sleep;
        must(l->c, physd_add_body(l->c, 1 + i, &def, NULL));
    }
    must_settle(l->c);
}

static double time_ticks(const land *l) {
    enum { TICKS = 300 };
    strew(l, 30, false);
    const uint64_t start = clock_now_ns();
    must(l->c, physd_step(l->c, TICKS));
    return (double)(clock_now_ns() - start) / TICKS;
}

static double time_rays(const land *l) {
    static physd_ray rays[RAYS];
    for (uint32_t i = 0; i < RAYS; i++)
        rays[i] = (physd_ray){{30 + i * 37 % 601 / 10., 4, 30 + i * 59 % 607 / 10.},
                              {sinf((float)i), -0.3f, cosf((float)i)},
                              100};
    physd_ticket ticket;
    const uint64_t start = clock_now_ns();
    must(l->c, physd_ask_raycasts(l->c, rays, RAYS, sizeof *rays, NULL, &ticket));
    must(l->c, physd_wait(l->c, PHYSD_WAIT_TICKET, ticket, 10000));
    return (double)(clock_now_ns() - start) / RAYS;
}

// Opens and fills a pit of 8 x 8 x 8 cells by turns, beside crates that sleep.
static double time_digging(const land *l) {
    enum { PIT = 8, CELLS = PIT * PIT * PIT };
    strew(l, (l->side - 32) / 8, true);
    must(l->c, physd_step(l->c, 120));
    uint32_t indices[CELLS];
    physd_fix128 values[CELLS];
    double times[ROUNDS];
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t i = 0; i < CELLS; i++) {
            indices[i] = ((6 + i / PIT / PIT) * DEPTH + 7 + i / PIT % PIT) * l->side + 6 + i % PIT;
            values[i] = physd_fix128_from_double(round % 2 ? 0 : 3);
        }
        const uint64_t start = clock_now_ns();
        must(l->c, physd_set_samples(l->c, FIELD, indices, values, CELLS));
        must_settle(l->c);
        times[round] = (double)(clock_now_ns() - start);
    }
    return percentile(times, ROUNDS, 0.5);
}

// A tick in which a law watches the crates that sleep there.
static double time_law(const land *l) {
    must(l->c,
         physd_add_law(l->c, "fracture", "{\"collider\": 0, \"field\": 1, \"strength\": 1e6}"));
    must_settle(l->c);
    const uint64_t start = clock_now_ns();
    must(l->c, physd_step(l->c, ROUNDS));
    return (double)(clock_now_ns() - start) / ROUNDS;
}

void measure_colliders(const settings *set) {
    (void)set;
    double rays[2], ticks[2], digs[2], watched[2];
    for (uint32_t i = 0; i < 2; i++) {
        land l = open_land(LARGE, i == 0);
        rays[i] = time_rays(&l);
        ticks[i] = time_ticks(&l);
        our_engine.destroy(l.world);
        l = open_land(i == 0 ? LARGE : SMALL, true);
        digs[i] = time_digging(&l);
        watched[i] = time_law(&l);
        our_engine.destroy(l.world);
    }
    report_figure("colliders", (figure){"a tick of 900 bodies on an sdf", "on a heightfield",
                                        .ours = ticks[0], .baseline = ticks[1]});
    report_figure("colliders", (figure){"a ray at an sdf", "at a heightfield", .ours = rays[0],
                                        .baseline = rays[1]});
    report_figure("colliders", (figure){"digging 512 of 6 million cells", "of 100,000",
                                        .ours = digs[0], .baseline = digs[1]});
    report_figure("colliders", (figure){"fracture under 3,600 sleepers", "under 16",
                                        .ours = watched[0], .baseline = watched[1]});
}
