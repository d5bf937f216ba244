// Contacts of every pair of shapes, against a search of all directions.
#include "server/base/math/trig.h"
#include "server/collide/cast/cast.h"
#include "server/collide/narrow/manifold.h"
#include "server/collide/narrow/support_face.h"
#include "server/collide/tolerance.h"
#include "tests/collide/specimen.h"

#include <criterion/criterion.h>

TestSuite(manifold, .timeout = 120);

typedef struct trial {
    specimen a, b;
    shape_pair pair;
    float size;
    collide_result result;
    manifold manifolds[MANIFOLDS_PER_PAIR];
} trial;

// Brings `b` in from a random side until the shapes are `separation` apart. False if it misses.
static bool arrange(trial *t, dice *d, uint32_t type_a, uint32_t type_b, float separation) {
    specimen_make(&t->a, d, type_a, t->size);
    specimen_make(&t->b, d, type_b, t->size * roll(d, 0.3f, 1.5f));
    t->pair = (shape_pair){.a = &t->a.shape, .b = &t->b.shape, .margin = 0.02f * t->size};
    t->pair.pose_a.rotation = roll_rotation(d);
    t->pair.pose_b.rotation = roll_rotation(d);
    const vec3 side = roll_direction(d);
    t->pair.pose_b.position = vec3_add_scaled(roll_vector(d, 0.3f * t->size), side, 5 * t->size);
    for (uint32_t step = 0; step < 40; step++) {
        const float room = least_gap(&t->a, t->pair.pose_a, &t->b, t->pair.pose_b) - separation;
        if (room < 1e-4f * t->size) {
            t->result = collide_shapes(&t->pair, &(collide_cache){0}, t->manifolds);
            return true;
        }
        t->pair.pose_b.position = vec3_add_scaled(t->pair.pose_b.position, side, -room);
    }
    return false;
}

static float deepest_of(const trial *t) {
    float deepest = FLT_MAX;
    for (const manifold *m = t->manifolds; m < t->manifolds + t->result.count; m++)
        for (uint32_t i = 0; i < m->count; i++)
            deepest = min_f(deepest, m->points[i].separation);
    return deepest;
}

// Each point is on b, and as far along the normal from a point on a as it says, or up to `aside`
// past the edge of one of them.
static void expect_points_on_surfaces(const trial *t, double tolerance, double aside,
                                      uint32_t seed) {
    for (const manifold *m = t->manifolds; m < t->manifolds + t->result.count; m++) {
        cr_assert(m->count >= 1 && m->count <= MANIFOLD_POINTS, "seed %u", seed);
        cr_assert_float_eq(vec3_length(m->normal), 1, 1e-5f, "seed %u", seed);
        for (const manifold_point *p = m->points; p < m->points + m->count; p++) {
            const vec3 on_a = vec3_add_scaled(p->position, m->normal, -p->separation);
            const double off_a = specimen_height(&t->a, t->pair.pose_a, on_a);
            const double off_b = specimen_height(&t->b, t->pair.pose_b, p->position);
            const double allowed = tolerance + fabs((double)p->separation) / 2;
            cr_assert(off_a < allowed + aside && off_b < allowed + aside &&
                          fmin(off_a, off_b) < allowed,
                      "seed %u: off by %g and %g", seed, off_a, off_b);
        }
    }
}

// Flat pieces at rest that meet within the slop of an edge of each are left without a contact.
// The slightest motion into or out of it brings it back.
static bool may_be_edge_to_edge(const trial *t) {
    shape_pair pressed = t->pair;
    manifold manifolds[MANIFOLDS_PER_PAIR];
    uint32_t count = 0;
    for (uint32_t k = 0; k < 3; k++) {
        pressed.motion = vec3_scale((vec3){k == 0, k == 1, k == 2}, 1.01f * STILL);
        count += collide_shapes(&pressed, &(collide_cache){0}, manifolds).count;
    }
    return count > 0;
}

static bool is_polytope(const piece *p) {
    return p->def.type == PHYSD_SHAPE_BOX || p->def.type == PHYSD_SHAPE_HULL;
}

static void check_convex_pair(const trial *t, uint32_t seed) {
    const piece *a = t->a.pieces, *b = t->b.pieces;
    const double searched = pieces_separation(a, t->pair.pose_a, b, t->pair.pose_b);
    const double size = (double)t->size, tolerance = 1e-3 * size;
    if (t->result.count == 0) {
        cr_assert(searched > 0.015 * size || may_be_edge_to_edge(t), "seed %u: none at %g", seed,
                  searched);
        return;
    }
    const dvec n = dvec_from(t->manifolds[0].normal);
    const double along =
        -piece_reach(b, t->pair.pose_b, dvec_scale(n, -1)) - piece_reach(a, t->pair.pose_a, n);
    const double deepest = (double)deepest_of(t), slop = fmin((double)SLOP_MAX, 0.05 * size);
    cr_assert(along > fmin(searched, 0) - tolerance - slop / 8,
              "seed %u: %g along the normal, but %g is possible", seed, along, searched);
    cr_assert(deepest > along - tolerance, "seed %u: depth %g beyond %g", seed, deepest, along);
    cr_assert(searched > 0 || deepest < along + tolerance + slop, "seed %u: depth %g short of %g",
              seed, deepest, along);
    // A round side that is all but over a face is held by the face's normal.
    const bool flat = is_polytope(a) && is_polytope(b);
    expect_points_on_surfaces(t, tolerance + slop / 2, flat ? 0 : sqrt(2 * size * slop / 10), seed);
}

static void release(const trial *t) {
    shape_release(&t->a.shape);
    shape_release(&t->b.shape);
}

Test(manifold, convex_pairs_get_the_best_normal_and_true_points) {
    static trial t;
    static const float sizes[] = {1, 0.02f, 30};
    uint32_t met = 0;
    for (uint32_t seed = 0; seed < 2 * 6000; seed++) {
        dice d = {{1, (uint16_t)seed, (uint16_t)(seed >> 16)}, seed >= 6000};
        t.size = sizes[seed / 25 % 3];
        if (arrange(&t, &d, seed % 5, seed / 5 % 5, t.size * roll(&d, -0.01f, 0.01f))) {
            check_convex_pair(&t, seed);
            met++;
        }
        release(&t);
    }
    cr_assert_gt(met, 2 * 4000);
}

Test(manifold, what_the_cache_remembers_does_not_change_the_depth) {
    static trial t = {.size = 1};
    uint32_t remembered = 0;
    for (uint32_t seed = 0; seed < 2 * 600; seed++) {
        dice d = {{18, (uint16_t)seed}, seed >= 600};
        collide_cache cache = {
            seed % 5 ? 0 : (uint32_t)roll(&d, 0, 4e9f)}; // as after a change of shape
        const bool met = arrange(&t, &d, seed % 2 ? PHYSD_SHAPE_BOX : PHYSD_SHAPE_HULL,
                                 PHYSD_SHAPE_HULL, -0.002f);
        for (uint32_t tick = 0; met && tick < 6; tick++) {
            t.pair.pose_b.position = vec3_add(t.pair.pose_b.position, roll_vector(&d, 0.002f));
            t.pair.pose_b.rotation =
                quat_mul(quat_from_turn(roll_vector(&d, 0.005f)), t.pair.pose_b.rotation);
            t.result = collide_shapes(&t.pair, &cache, t.manifolds);
            check_convex_pair(&t, seed);
            remembered += cache.feature != 0;
        }
        release(&t);
    }
    cr_assert_gt(remembered, 2 * 600);
}

Test(manifold, deep_overlaps_are_given_a_way_out) {
    static trial t;
    for (uint32_t seed = 0; seed < 2 * 2000; seed++) {
        dice d = {{2, (uint16_t)seed}, seed >= 2000};
        specimen_make(&t.a, &d, seed % 5, 1);
        specimen_make(&t.b, &d, seed / 5 % 5, 1);
        t.pair = (shape_pair){.a = &t.a.shape, .b = &t.b.shape, .margin = 0.02f};
        t.pair.pose_a.rotation = roll_rotation(&d);
        t.pair.pose_b.rotation = roll_rotation(&d);
        t.pair.pose_b.position = roll_vector(&d, seed % 3 ? 0.2f : 0);
        const double searched =
            pieces_separation(t.a.pieces, t.pair.pose_a, t.b.pieces, t.pair.pose_b);
        t.result = collide_shapes(&t.pair, &(collide_cache){0}, t.manifolds);
        if (searched < -0.05) {
            cr_assert_eq(t.result.count, 1, "seed %u", seed);
            const float depth = -deepest_of(&t);
            cr_assert((double)depth < -1.5 * searched, "seed %u: %g for %g", seed, (double)depth,
                      searched);
            t.pair.pose_b.position =
                vec3_add_scaled(t.pair.pose_b.position, t.manifolds[0].normal, depth);
            cr_assert_gt(least_gap(&t.a, t.pair.pose_a, &t.b, t.pair.pose_b), -0.01f, "seed %u",
                         seed);
        }
        release(&t);
    }
}

Test(manifold, shapes_of_many_parts_report_their_deepest_contact) {
    static trial t = {.size = 1};
    uint32_t met = 0;
    for (uint32_t seed = 0; seed < 4000; seed++) {
        dice d = {{3, (uint16_t)seed, (uint16_t)(seed >> 16)}, seed >= 3000};
        const uint32_t many = PHYSD_SHAPE_COMPOUND + seed % 3, solid = seed / 3 % 6,
                       swap = seed / 18 % 2;
        if (arrange(&t, &d, swap ? solid : many, swap ? many : solid, roll(&d, -0.008f, 0.002f))) {
            const float least = least_gap(&t.a, t.pair.pose_a, &t.b, t.pair.pose_b);
            if (t.result.count > 0 || !may_be_edge_to_edge(&t))
                cr_assert_float_eq(min_f(deepest_of(&t), 0.01f), least, SLOP_MAX + 1e-3f,
                                   "seed %u: %g for %g", seed, (double)deepest_of(&t),
                                   (double)least);
            // Points on a round side move with the normal of the manifold that they join.
            expect_points_on_surfaces(&t, 0.005, 0.6 * (double)GENTLE_BEND, seed);
            met++;
        }
        release(&t);
    }
    cr_assert_gt(met, 2000);
}

Test(manifold, clearance_and_overlap_agree_with_the_distance) {
    static trial t = {.size = 1};
    for (uint32_t seed = 0; seed < 2 * 2400; seed++) {
        dice d = {{4, (uint16_t)seed}, seed >= 2400};
        if (arrange(&t, &d, seed % SHAPE_TYPES, seed / SHAPE_TYPES % 6, roll(&d, -0.05f, 0.1f))) {
            const pose b_in_a = pose_relative(t.pair.pose_a, t.pair.pose_b);
            const float least = least_gap(&t.a, t.pair.pose_a, &t.b, t.pair.pose_b);
            if (fabsf(least) > 1e-4f)
                cr_assert_eq(shapes_overlap(t.pair.a, t.pair.b, b_in_a), least < 0, "seed %u",
                             seed);
            if (t.result.count == 0 && t.result.clearance > 0) {
                pose moved = t.pair.pose_b;
                moved.position =
                    vec3_add_scaled(moved.position, roll_direction(&d), t.result.clearance);
                cr_assert_gt(least_gap(&t.a, t.pair.pose_a, &t.b, moved), -1e-5f, "seed %u", seed);
            }
        }
        release(&t);
    }
}

static manifold only_manifold(shape a, pose at_a, shape b, pose at_b) {
    manifold manifolds[MANIFOLDS_PER_PAIR];
    const shape_pair pair = {&a, &b, at_a, at_b, .margin = 0.02f};
    cr_assert_eq(collide_shapes(&pair, &(collide_cache){0}, manifolds).count, 1);
    return manifolds[0];
}

Test(manifold, small_shapes_keep_their_digits_on_a_huge_box) {
    const shape ground = shape_box((vec3){1000, 2, 1000});
    const shape cylinder = must_create(
        (physd_shape_def){.type = PHYSD_SHAPE_CYLINDER, .radius = 0.02f, .height = 0.04f});
    const shape small[] = {shape_sphere(0.02f), shape_box(vec3_splat(0.04f)),
                           shape_capsule(0.01f, 0.04f), cylinder};
    const uint32_t counts[] = {1, 4, 1, 4};
    for (uint32_t i = 0; i < 4; i++) {
        const pose at = {{431.7f, 1.0199f, -388.2f}, quat_from_turn((vec3){0, 0.7f, 0})};
        const manifold m = only_manifold(ground, POSE_IDENTITY, small[i], at);
        cr_assert_eq(m.normal.y, 1);
        cr_assert_eq(m.count, counts[i]);
        for (uint32_t k = 0; k < m.count; k++)
            cr_assert_float_eq(m.points[k].separation, -1e-4f, 1e-6f);
    }
}

Test(manifold, hulls_with_many_corners_lie_flat_on_each_other) {
    enum { SIDES = 120 };
    vec3 points[2 * SIDES];
    for (uint32_t i = 0; i < 2 * SIDES; i++) {
        const sin_cos at = trig_sin_cos(2 * PI * (float)(i % SIDES) / (float)SIDES);
        points[i] = (vec3){at.cos, i < SIDES ? 0.1f : -0.1f, at.sin};
    }
    const shape disc = must_create(
        (physd_shape_def){.type = PHYSD_SHAPE_HULL, .points = ARRAY_OF(points, 2 * SIDES)});
    dice d = {{19}, false};
    for (uint32_t i = 0; i < 200; i++) {
        const vec3 aside = vec3_mul(roll_vector(&d, (float)(i % 2)), (vec3){1, 0, 1});
        const pose at = {{aside.x, 0.199f, aside.z}, quat_from_turn((vec3){0, roll(&d, 0, 7), 0})};
        const manifold m = only_manifold(disc, POSE_IDENTITY, disc, at);
        cr_assert(m.count == 4 && m.normal.y > 0.99999f);
        for (uint32_t k = 0; k < m.count; k++)
            cr_assert_float_eq(m.points[k].separation, -0.001f, 1e-5f);
    }
    shape_release(&disc);
}

Test(manifold, a_wheel_touches_right_under_its_axle_at_any_angle) {
    const shape wheel = must_create(
        (physd_shape_def){.type = PHYSD_SHAPE_CYLINDER, .radius = 0.5f, .height = 0.3f});
    for (uint32_t degree = 0; degree < 360; degree++) {
        const quat spin = quat_from_turn((vec3){0, (float)degree * PI / 180, 0});
        const pose at = {{0, 1.499f, 0}, quat_mul(quat_from_turn((vec3){PI / 2, 0, 0}), spin)};
        const manifold m = only_manifold(shape_box((vec3){20, 2, 20}), POSE_IDENTITY, wheel, at);
        cr_assert_eq(m.count, 2);
        for (uint32_t k = 0; k < 2; k++) {
            cr_assert_float_eq(m.points[k].position.x, 0, 1e-6f);
            cr_assert_float_eq(fabsf(m.points[k].position.z), 0.15f, 1e-6f);
            cr_assert_float_eq(m.points[k].separation, -0.001f, 1e-6f);
        }
    }
}

Test(manifold, a_level_row_of_points_is_reduced_to_its_ends) {
    const manifold_point row[] = {{{0, 0, 0}, -2e-5f}, {{-1, 0, 0}, 0}, {{2, 0, 0}, -1e-5f}};
    manifold_point kept[MANIFOLD_POINTS];
    cr_assert_eq(points_reduce(row, 3, (vec3){0, 1, 0}, SLOP_MAX, kept), 2);
    cr_assert_eq(fabsf(kept[0].position.x - kept[1].position.x), 3);
}
