// The first tick of very many bodies in one place, on a floor.
#include "tools/bench/bench.h"

#include "shm/clock.h"

static void add_cube_at_spot(physd_connection *c, uint32_t slot) {
    const physd_shape_def cube = physd_box(1, 1, 1);
    physd_body_def def = physd_body_defaults();
    def.shape = &cube;
    def.position.y = 0.5;
    must(c, physd_add_body(c, slot, &def, NULL));
}

// A block of them, 1 cm apart, flies away from the middle of its base at 50 m/s.
static void add_cube_in_blast(physd_connection *c, uint32_t slot) {
    enum { SIDE = 17 };
    const uint32_t x = slot % SIDE, z = slot / SIDE % SIDE, y = slot / SIDE / SIDE;
    const physd_point p = {0.11 * x - 0.9, 0.11 * y + 0.05, 0.11 * z - 0.9};
    const double scale = 50 / hypot(hypot(p.x, p.z), p.y);
    const physd_shape_def cube = physd_box(0.1f, 0.1f, 0.1f);
    physd_body_def def = physd_body_defaults();
    def.shape = &cube;
    def.position = p;
    def.velocity = (physd_vec3){(float)(p.x * scale), (float)(p.y * scale), (float)(p.z * scale)};
    must(c, physd_add_body(c, slot, &def, NULL));
}

static void add_character_at_spot(physd_connection *c, uint32_t slot) {
    physd_character_def def = physd_character_defaults();
    def.position.y = (double)def.height / 2;
    must(c, physd_add_character(c, slot, &def, NULL));
}

static const struct heap {
    const char *name;
    uint32_t count;
    void (*add)(physd_connection *c, uint32_t slot);
} heaps[] = {
    {"2,000 cubes at one spot", 2000, add_cube_at_spot},
    {"5,000 small cubes in a blast", 5000, add_cube_in_blast},
    {"500 characters at one spot", 500, add_character_at_spot},
};

static double time_first_tick(const settings *set, const struct heap *heap) {
    physd_connection *c = must_embed(set->threads, 0, 0);
    for (uint32_t slot = 0; slot < heap->count; slot++)
        heap->add(c, slot);
    must(c, physd_add_static_box(c, heap->count, (physd_point){0, -1, 0}, (physd_vec3){100, 2, 100},
                                 NULL));
    must_settle(c);
    const uint64_t start = clock_now_ns();
    must(c, physd_step(c, 1));
    must_settle(c);
    const uint64_t end = clock_now_ns();
    physd_close(c, 0, NULL);
    return (double)(end - start);
}

void measure_heaps(const settings *set) {
    for (const struct heap *h = heaps; h < heaps + sizeof heaps / sizeof *heaps; h++) {
        double times[MAX_RUNS];
        for (uint32_t run = 0; run < set->runs; run++)
            times[run] = time_first_tick(set, h);
        report_figure("the first tick of a heap",
                      (figure){h->name, "a tenth of a second", percentile(times, set->runs, 0.5),
                               100 * NS_PER_MS, .target = 1});
    }
}
