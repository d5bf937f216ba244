// One body that bears very many others: a dynamic one against the same made kinematic.
#include "tools/bench/bench.h"

#include "shm/clock.h"

enum { TICKS = 120 };

// The hub is in slot 0, and the others stand on it in a square, 2 m apart.
static void add_hub(physd_connection *c, uint32_t count, physd_body_type type, bool jointed) {
    const uint32_t side = (uint32_t)ceil(sqrt(count));
    const physd_shape_def deck = physd_box(2 * (float)side + 2, 1, 2 * (float)side + 2),
                          cube = physd_box(1, 1, 1);
    physd_body_def def = physd_body_defaults();
    def.can_sleep = false;
    def.type = type;
    def.shape = &deck;
    def.position = (physd_point){side, -0.5, side};
    must(c, physd_add_body(c, 0, &def, NULL));
    must(c, physd_add_static_box(c, count + 1, (physd_point){side, -2, side},
                                 (physd_vec3){200, 2, 200}, NULL));
    def.type = PHYSD_BODY_DYNAMIC;
    def.shape = &cube;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t x = i % side, z = i / side;
        def.position = (physd_point){2 * x + 1, jointed ? 2 : 0.5, 2 * z + 1};
        must(c, physd_add_body(c, i + 1, &def, NULL));
        physd_joint_def joint =
            physd_joint_defaults(PHYSD_JOINT_BALL, physd_slot(0), physd_slot(i + 1));
        joint.anchor = (physd_point){def.position.x + 0.2, 2.4, def.position.z};
        if (jointed)
            must(c, physd_add_joint(c, i, &joint, NULL));
    }
}

static double time_tick(const settings *set, uint32_t count, physd_body_type type, bool jointed) {
    double times[MAX_RUNS];
    for (uint32_t run = 0; run < set->runs; run++) {
        physd_connection *c = must_embed(set->threads, count + 2, count);
        add_hub(c, count, type, jointed);
        must(c, physd_step(c, 1));
        must_settle(c);
        const uint64_t start = clock_now_ns();
        must(c, physd_step(c, TICKS));
        must_settle(c);
        times[run] = (double)(clock_now_ns() - start) / TICKS;
        physd_close(c, 0, NULL);
    }
    return percentile(times, set->runs, 0.5);
}

void measure_hubs(const settings *set) {
    for (uint32_t jointed = 0; jointed < 2; jointed++) {
        const uint32_t count = jointed ? 3000 : 300;
        report_figure("a tick of a hub",
                      (figure){jointed ? "3,000 joints on one body" : "300 crates on one deck",
                               "a kinematic one",
                               time_tick(set, count, PHYSD_BODY_DYNAMIC, jointed),
                               time_tick(set, count, PHYSD_BODY_KINEMATIC, jointed), .target = 4});
    }
}
