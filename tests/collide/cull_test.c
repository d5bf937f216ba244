// Culling, against the separation from every triangle all along the path.
#include "server/collide/narrow/cull.h"
#include "server/collide/narrow/separating_axis.h"
#include "tests/collide/specimen.h"

#include <criterion/criterion.h>

TestSuite(cull, .timeout = 60);

static float least_gap_along(const shape *surface, uint32_t slot, const round_path *path,
                             float length) {
    enum { STEPS = 12 };
    convex triangle;
    part_place(&triangle, surface, slot, path->origin);
    float least = FLT_MAX;
    for (uint32_t i = 0; i <= (length > 0 ? STEPS : 0); i++) {
        const convex moved =
            convex_moved(path->piece, vec3_scale(path->direction, length * (float)i / STEPS));
        least = min_f(least, axis_between(&triangle, &moved, FLT_MAX, 0).separation);
    }
    return least;
}

Test(cull, keeps_every_triangle_that_is_met_and_few_others) {
    static specimen ground;
    uint32_t met = 0, clear = 0, kept_though_clear = 0;
    for (uint16_t seed = 0; seed < 400; seed++) {
        dice d = {{31, seed}, false};
        const float size = (float[]){1, 0.05f, 300}[seed % 3];
        specimen_make(&ground, &d, seed % 2 ? PHYSD_SHAPE_MESH : PHYSD_SHAPE_HEIGHTFIELD, size);
        const float radius = size * roll(&d, 0.02f, 0.3f);
        const shape round = seed % 5 ? shape_capsule(radius, 4 * radius) : shape_sphere(radius);
        convex mover;
        convex_place(&mover, &round, (pose){.rotation = roll_rotation(&d)});
        const aabb bounds = ground.shape.geometry->bounds;
        const float length = seed % 7 < 3 ? 0 : size * roll(&d, 0, 1);
        const round_path path = {&mover, vec3_add(aabb_center(bounds), roll_vector(&d, size / 2)),
                                 length > 0 ? roll_direction(&d) : (vec3){0},
                                 size * roll(&d, 0, 0.05f)};

        bool kept[SPECIMEN_PIECES] = {0};
        part_walk walk;
        part_walk_begin(&walk, &ground.shape, bounds, (vec3){0});
        part_walk_cull_round(&walk, &path);
        for (uint32_t slot; part_walk_next(&walk, length, &slot);)
            kept[part_name_of(&ground.shape, slot).number] = true;
        part_walk_begin(&walk, &ground.shape, bounds, (vec3){0});
        for (uint32_t slot; part_walk_next(&walk, 0, &slot);) {
            const bool is_kept = kept[part_name_of(&ground.shape, slot).number];
            const bool is_met = least_gap_along(&ground.shape, slot, &path, length) <= path.margin;
            cr_assert(is_kept || !is_met, "seed %u, slot %u", seed, slot);
            met += is_met;
            clear += !is_met;
            kept_though_clear += is_kept && !is_met;
        }
        shape_release(&ground.shape);
    }
    cr_assert(met > 500 && kept_though_clear < clear / 20, "%u met; %u of %u", met,
              kept_though_clear, clear);
}

static float least_gap_in_sweep(const shape *surface, uint32_t slot, const sweep *s, vec3 origin) {
    enum { STEPS = 12 };
    convex triangle, mover;
    part_place(&triangle, surface, slot, origin);
    float least = FLT_MAX;
    for (uint32_t i = 0; i <= STEPS; i++) {
        convex_place(&mover, s->shape, sweep_pose(s, (float)i / STEPS));
        least = min_f(least, axis_between(&triangle, &mover, FLT_MAX, 0).separation);
    }
    return least;
}

Test(cull, keeps_every_triangle_that_a_tumbling_piece_sinks_into) {
    static specimen ground, mover;
    uint32_t met = 0, held_back = 0;
    for (uint16_t seed = 0; seed < 200; seed++) {
        dice d = {{32, seed}, false};
        specimen_make(&ground, &d, seed % 2 ? PHYSD_SHAPE_MESH : PHYSD_SHAPE_HEIGHTFIELD, 1);
        specimen_make(&mover, &d, seed % (PHYSD_SHAPE_HULL + 1), roll(&d, 0.1f, 0.4f));
        const aabb bounds = ground.shape.geometry->bounds;
        const vec3 origin = vec3_add(aabb_center(bounds), roll_vector(&d, 0.4f));
        const sweep s = {.shape = &mover.shape,
                         .rotation = roll_rotation(&d),
                         .translation = roll_vector(&d, 0.2f),
                         .turn = roll_vector(&d, 1)};
        const float depth = roll(&d, 0, 0.02f);
        const tumbling_path path = tumbling_path_of(&s, 0, origin, depth);

        bool kept[SPECIMEN_PIECES] = {0};
        part_walk walk;
        part_walk_begin(&walk, &ground.shape, bounds, (vec3){0});
        part_walk_cull(&walk, cull_for_tumbling, &path);
        for (uint32_t slot; part_walk_next(&walk, 0, &slot);)
            kept[part_name_of(&ground.shape, slot).number] = true;
        part_walk_begin(&walk, &ground.shape, bounds, (vec3){0});
        for (uint32_t slot; part_walk_next(&walk, 0, &slot);) {
            const bool is_kept = kept[part_name_of(&ground.shape, slot).number];
            const bool is_met = least_gap_in_sweep(&ground.shape, slot, &s, origin) < -depth;
            cr_assert(is_kept || !is_met, "seed %u, slot %u", seed, slot);
            met += is_met;
            held_back += !is_kept;
        }
        shape_release(&ground.shape);
        shape_release(&mover.shape);
    }
    cr_assert(met > 200 && held_back > 1000, "%u met; %u held back", met, held_back);
}
