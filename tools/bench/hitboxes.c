// Thousands of hitboxes that a game poses anew before each tick.
#include "tools/bench/bench.h"

#include "shm/clock.h"

enum { PLAYERS = 256, LIMBS = 16, COUNT = PLAYERS * LIMBS, TICKS = 120 };

static void add_limbs(physd_connection *c, bool query_only, physd_body_id *ids) {
    const physd_shape_def limb = physd_capsule(0.08f, 0.4f);
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_KINEMATIC;
    def.shape = &limb;
    def.query_only = query_only;
    def.mask = query_only ? UINT64_MAX : 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        def.position.x = i;
        must(c, physd_add_body(c, i, &def, &ids[i]));
    }
}

// Each player runs round a circle at 5 m/s, and swings its limbs.
static void pose_limbs(uint32_t tick, physd_point *positions, physd_quat *rotations) {
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint32_t player = i / LIMBS, limb = i % LIMBS, row = player / 16, height = limb / 2;
        const double angle = player + tick / 60.0, swing = sin(limb + tick / 6.0) / 2;
        positions[i] = (physd_point){6.0 * (player % 16) + 5 * cos(angle) + 0.3 * (limb % 2),
                                     0.2 + 0.2 * height, 6.0 * row + 5 * sin(angle)};
        rotations[i] = (physd_quat){(float)sin(swing), 0, 0, (float)cos(swing)};
    }
}

static void set_one_by_one(physd_connection *c, const physd_body_id *ids,
                           const physd_point *positions, const physd_quat *rotations) {
    physd_body_def def = physd_body_defaults();
    for (uint32_t i = 0; i < COUNT; i++) {
        def.position = positions[i];
        def.rotation = rotations[i];
        must(c, physd_set_body(c, ids[i], &def, PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_ROTATION));
    }
}

static double time_tick(const settings *set, bool in_bulk) {
    static physd_body_id ids[COUNT];
    static physd_point positions[COUNT];
    static physd_quat rotations[COUNT];
    double times[TICKS];
    physd_connection *c = must_embed(set->threads, COUNT, 1);
    add_limbs(c, in_bulk, ids);
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        pose_limbs(tick, positions, rotations);
        const uint64_t start = clock_now_ns();
        if (in_bulk)
            must(c, physd_set_poses(c, ids, positions, rotations, COUNT));
        else
            set_one_by_one(c, ids, positions, rotations);
        must(c, physd_step(c, 1));
        must_settle(c);
        times[tick] = (double)(clock_now_ns() - start);
    }
    physd_close(c, 0, NULL);
    return percentile(times, TICKS, 0.5);
}

void measure_hitboxes(const settings *set) {
    report_figure("posing hitboxes, and a tick",
                  (figure){"4,096 by set_poses", "set_body, with no mask", time_tick(set, true),
                           time_tick(set, false), .target = 1});
}
