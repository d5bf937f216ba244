// Rays, casts and sweeps against every shape, checked by walking along them.
#include "server/collide/cast/cast.h"
#include "server/collide/cast/sweep.h"
#include "tests/collide/specimen.h"

#include <criterion/criterion.h>

TestSuite(cast, .timeout = 120);

static specimen target, mover;

// From within `reach`, past the middle of a shape of size 1. Some run along an axis.
static ray roll_ray(dice *d, float reach) {
    ray r = {.direction = roll_direction(d), .max_distance = roll(d, 0, 3 * reach)};
    if (roll(d, 0, 4) < 1)
        r.direction = quat_rotate(
            (quat[]){{0, 0, 0, 1}, {.5f, .5f, .5f, .5f}, {.5f, .5f, .5f, -.5f}}[(int)roll(d, 0, 3)],
            (vec3){0, -1, 0});
    const float back = roll(d, 0, reach);
    r.origin = vec3_add_scaled(roll_vector(d, 0.6f), r.direction, -back);
    return r;
}

static vec3 along(ray r, float distance) {
    return vec3_add_scaled(r.origin, r.direction, distance);
}

// No piece is entered before `distance`.
static bool ray_is_clear(ray r, float distance) {
    for (const piece *p = target.pieces; p < target.pieces + target.count; p++) {
        if (p->point_count == 3) {
            const double crossing = (p->offsets[0] - dvec_dot(p->normals[0], dvec_from(r.origin))) /
                                    dvec_dot(p->normals[0], dvec_from(r.direction));
            if (crossing > 1e-5 && crossing < (double)distance - 1e-4 &&
                piece_height(p, POSE_IDENTITY, along(r, (float)crossing)) < 1e-6)
                return false;
            continue;
        }
        for (uint32_t i = 0; i <= 100; i++)
            if (piece_height(p, POSE_IDENTITY, along(r, distance * (float)i / 100)) < -1e-4)
                return false;
    }
    return true;
}

// The point is on the part that is named, and the normal is that of a plane which touches it there.
static void expect_on_part(const cast_hit *hit, ray r, double tolerance, uint32_t seed) {
    const piece *p = &target.pieces[hit->part];
    const dvec n = dvec_from(hit->normal);
    cr_assert_eq(hit->material, p->def.material, "seed %u", seed);
    cr_assert_leq(hit->distance, r.max_distance, "seed %u", seed);
    cr_assert_lt(vec3_dot(hit->normal, r.direction), 1e-3f, "seed %u", seed);
    cr_assert_float_eq(piece_height(p, POSE_IDENTITY, hit->point), 0, tolerance, "seed %u: %g",
                       seed, piece_height(p, POSE_IDENTITY, hit->point));
    cr_assert_float_eq(piece_reach(p, POSE_IDENTITY, n), dvec_dot(n, dvec_from(hit->point)),
                       tolerance, "seed %u", seed);
}

Test(cast, rays_stop_at_the_first_surface) {
    uint32_t hits = 0, insides = 0;
    for (uint32_t seed = 0; seed < 2 * 800; seed++) {
        dice d = {{5, (uint16_t)seed}, seed >= 800};
        specimen_make(&target, &d, seed % SHAPE_TYPES, 1);
        for (uint32_t i = 0; i < 25; i++) {
            const ray r = roll_ray(&d, 2);
            cast_hit hit;
            if (!cast_ray(&target.shape, &r, &hit)) {
                cr_assert(ray_is_clear(r, r.max_distance), "seed %u", seed);
            } else if (hit.inside) {
                cr_assert_lt(piece_height(&target.pieces[hit.part], POSE_IDENTITY, r.origin), 1e-5);
                cr_assert(hit.distance == 0 && vec3_is_zero(vec3_add(hit.normal, r.direction)));
                insides++;
            } else {
                cr_assert(ray_is_clear(r, hit.distance), "seed %u", seed);
                expect_on_part(&hit, r, 1e-4, seed);
                hits++;
            }
        }
        shape_release(&target.shape);
    }
    cr_assert(hits > 2 * 3000 && insides > 2 * 300);
}

Test(cast, a_ray_of_no_length_and_shapes_of_no_size_test_a_point) {
    for (uint32_t seed = 0; seed < 2 * 3000; seed++) {
        dice d = {{6, (uint16_t)seed}, seed >= 3000};
        specimen_make(&target, &d, seed % 6, 1);
        const pose at = {roll_vector(&d, 0.5f), roll_rotation(&d)};
        const double height = specimen_height(&target, POSE_IDENTITY, at.position);
        const shape ball = shape_sphere(0), box = shape_box((vec3){0});
        cast_hit hit;
        if (fabs(height) > 1e-4) {
            cr_assert_eq(cast_ray(&target.shape, &(ray){at.position, {1, 0, 0}, 0}, &hit),
                         height < 0);
            cr_assert_eq(shapes_overlap(&target.shape, &ball, at), height < 0, "seed %u", seed);
            cr_assert_eq(shapes_overlap(&target.shape, &box, at), height < 0, "seed %u", seed);
        }
        shape_release(&target.shape);
    }
}

Test(cast, no_ray_leaks_through_an_edge_or_a_vertex) {
    for (uint32_t seed = 0; seed < 2 * 60; seed++) {
        dice d = {{7, (uint16_t)seed}, seed >= 60};
        const float size = seed % 3 ? 1 : 700;
        specimen_make(&target, &d, PHYSD_SHAPE_MESH + seed % 2, size);
        for (uint32_t i = 0; i < 2000; i++) {
            const vec3 *corners = target.pieces[28 + i % 4].points; // in the middle
            const vec3 aim =
                vec3_lerp(corners[i % 3], corners[(i + 1) % 3], i % 5 ? roll(&d, 0, 1) : 0);
            vec3 direction = roll_vector(&d, i % 7 ? 0.2f : 0);
            direction.y = i % 11 ? -1 : 1;
            ray r = {.direction = vec3_normalize_or(direction, direction), .max_distance = 1e8f};
            r.origin = vec3_add_scaled(aim, r.direction, -size * roll(&d, 1, 300));
            cast_hit hit;
            cr_assert(cast_ray(&target.shape, &r, &hit), "seed %u, ray %u", seed, i);
        }
        shape_release(&target.shape);
    }
}

static float gap_at(ray path, quat rotation, float distance) {
    return least_gap(&target, POSE_IDENTITY, &mover, (pose){along(path, distance), rotation});
}

Test(cast, shapes_stop_at_their_first_touch) {
    uint32_t hits = 0;
    for (uint32_t seed = 0; seed < 2 * 4000; seed++) {
        dice d = {{8, (uint16_t)seed, (uint16_t)(seed >> 16)}, seed >= 4000};
        specimen_make(&target, &d, seed % SHAPE_TYPES, 1);
        specimen_make(&mover, &d, seed / SHAPE_TYPES % 5, roll(&d, 0.1f, 1));
        const quat rotation = roll_rotation(&d);
        const ray path = roll_ray(&d, seed % 7 ? 4 : 100);
        cast_hit hit;
        const bool found = cast_shape(&target.shape, &mover.shape, rotation, path, &hit);
        cr_assert_eq(found && hit.inside, gap_at(path, rotation, 0) < -1e-5f, "seed %u", seed);
        const float end = found ? hit.distance : path.max_distance;
        for (uint32_t i = 0; i <= 20 && !(found && hit.inside); i++)
            cr_assert_gt(gap_at(path, rotation, end * (float)i / 20), -1e-4f, "seed %u", seed);
        if (found && !hit.inside) {
            cr_assert_float_eq(gap_at(path, rotation, end), 0, 1e-4f, "seed %u: %g", seed,
                               (double)gap_at(path, rotation, end));
            expect_on_part(&hit, path, 2e-3, seed);
            cr_assert_lt(specimen_height(&mover, (pose){along(path, end), rotation}, hit.point),
                         2e-3, "seed %u", seed);
            hits++;
        }
        shape_release(&target.shape);
        shape_release(&mover.shape);
    }
    cr_assert_gt(hits, 2 * 1200);
}

Test(cast, a_capsule_lands_exactly_on_huge_floors_and_is_free_to_slide_on) {
    const vec3 corners[] = {{-500, 1, -500}, {-500, 1, 500}, {500, 1, -500}, {500, 1, 500}};
    const physd_triangle triangles[] = {{{0, 1, 2}}, {{3, 2, 1}}};
    const shape floors[] = {shape_box((vec3){1000, 2, 1000}),
                            must_create((physd_shape_def){.type = PHYSD_SHAPE_MESH,
                                                          .vertices = ARRAY_OF(corners, 4),
                                                          .triangles = ARRAY_OF(triangles, 2)})};
    const shape capsule = shape_capsule(0.3f, 1.8f);
    dice d = {{20}, false};
    for (uint32_t i = 0; i < 400; i++) {
        const shape *floor = &floors[i % 2];
        const float x = roll(&d, -490, 490), height = i % 5 ? roll(&d, 0.001f, 0.5f) : 300;
        const ray down = {{x, 1.9f + height, i % 3 ? roll(&d, -490, 490) : -x}, {0, -1, 0}, 1e8f};
        cast_hit hit;
        cr_assert(cast_shape(floor, &capsule, QUAT_IDENTITY, down, &hit));
        cr_assert_float_eq(hit.distance, height, 1e-4f);
        cr_assert_float_eq(hit.normal.y, 1, 1e-6f);
        const ray onward = {{x, 1.901f, down.origin.z}, {0.6f, 0, 0.8f}, 5};
        cr_assert_not(cast_shape(floor, &capsule, QUAT_IDENTITY, onward, &hit));
    }
    shape_release(&floors[1]);
}

static sweep roll_sweep(dice *d, const shape *s, ray path, float turn) {
    const quat rotation = roll_rotation(d);
    return (sweep){
        s,        shape_is_solid(s) ? shape_mass_of(s).center : (vec3){0}, path.origin,
        rotation, vec3_scale(path.direction, path.max_distance),           roll_vector(d, turn)};
}

Test(cast, sweeps_are_never_late_and_seldom_early) {
    uint32_t impacts = 0, early = 0;
    for (uint32_t seed = 0; seed < 2 * 1500; seed++) {
        dice d = {{9, (uint16_t)seed, (uint16_t)(seed >> 16)}, seed >= 1500};
        specimen_make(&target, &d, seed % SHAPE_TYPES, 1);
        specimen_make(&mover, &d, seed / SHAPE_TYPES % 6, roll(&d, 0.2f, 1));
        const sweep a =
            roll_sweep(&d, &target.shape, (ray){{0, 0, 0}, {1, 0, 0}, 0.2f}, seed % 5 ? 0 : 1);
        const sweep b = roll_sweep(&d, &mover.shape, roll_ray(&d, 4), seed % 7 ? 2 : 0);
        const float depth = 0.3f * min_f(shape_extent_of(b.shape, b.local_center).inner, 0.02f);
        impact hit = {.time = 1};
        if (least_gap(&target, sweep_pose(&a, 0), &mover, sweep_pose(&b, 0)) > 0) {
            const bool found =
                seed % 11 ? sweep_impact(&a, &b, depth, &hit) : sweep_impact(&b, &a, depth, &hit);
            float gap = 0;
            for (uint32_t i = 1; i <= 40; i++) {
                const float time = hit.time * (float)i / 40;
                gap = least_gap(&target, sweep_pose(&a, time), &mover, sweep_pose(&b, time));
                cr_assert_gt(gap, -1.05f * depth - 1e-4f, "seed %u: %g for %g", seed, (double)gap,
                             (double)depth);
            }
            impacts += found;
            early += found && gap > -depth / 2;
            cr_assert(!found || gap > 0 ||
                          specimen_height(&target, sweep_pose(&a, hit.time), hit.point) < 0.02,
                      "seed %u", seed);
        }
        shape_release(&target.shape);
        shape_release(&mover.shape);
    }
    cr_assert(impacts > 2 * 400 && early < impacts / 100, "%u of %u", early, impacts);
}

Test(cast, sliding_and_rolling_over_a_floor_is_no_impact) {
    static const float heights[40 * 40];
    const shape floor = must_create((physd_shape_def){.type = PHYSD_SHAPE_HEIGHTFIELD,
                                                      .heights = ARRAY_OF(heights, 40 * 40),
                                                      .columns = 40,
                                                      .spacing = 0.25f});
    const shape wheel = must_create(
        (physd_shape_def){.type = PHYSD_SHAPE_CYLINDER, .radius = 0.2f, .height = 0.2f});
    const shape movers[] = {shape_sphere(0.2f), shape_box(vec3_splat(0.4f)), shape_capsule(0.2f, 1),
                            wheel};
    const sweep still = {.shape = &floor, .rotation = QUAT_IDENTITY};
    for (uint32_t i = 0; i < 4; i++) {
        sweep s = {.shape = &movers[i],
                   .center = {1, 0.195f, 3.1f},
                   .translation = {3, 0, 0},
                   .rotation = quat_normalize((quat){1, 0, 0, 1}),
                   .turn = {0, 0, i == 1 ? 0 : -15}};
        impact hit;
        cr_assert_not(sweep_impact(&still, &s, 0.004f, &hit), "shape %u", i);
        s.translation.y = -0.04f;
        cr_assert(sweep_impact(&still, &s, 0.004f, &hit), "shape %u", i);
        cr_assert(hit.time > 0.07f && hit.time < 0.101f && hit.normal.y > 0.999f, "shape %u", i);
    }
    shape_release(&floor);
}
