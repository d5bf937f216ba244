// Building shapes, and their size and mass.
#include "proto/definitions.h"
#include "server/base/math/trig.h"
#include "server/collide/cast/cast.h"
#include "server/collide/shapes/geometry.h"
#include "tests/collide/specimen.h"

#include <criterion/criterion.h>

TestSuite(shape, .timeout = 120);

static specimen subject;

// Sums over a jittered lattice. Where children overlap, each counts.
static void expect_mass_by_sampling(dice *d, uint32_t seed) {
    enum { STEPS = 36 };
    const shape_mass mass = shape_mass_of(&subject.shape);
    const pose principal = {mass.center, mass.axes};
    double volume = 0;
    dvec first = {0}, squares = {0}, products = {0};
    for (const piece *p = subject.pieces; p < subject.pieces + subject.count; p++) {
        shape alone = must_create(p->def);
        const aabb box = shape_bounds(&alone, p->pose);
        shape_release(&alone);
        const vec3 cell = vec3_scale(aabb_half(box), 2.f / STEPS);
        const double weight = (double)(cell.x * cell.y * cell.z);
        for (uint32_t i = 0; i < STEPS * STEPS * STEPS; i++) {
            const uint32_t x = i % STEPS, y = i / STEPS % STEPS, z = i / STEPS / STEPS;
            const vec3 index =
                vec3_add((vec3){(float)x, (float)y, (float)z}, vec3_abs(roll_vector(d, 1)));
            const vec3 at = vec3_add(box.min, vec3_mul(index, cell));
            if (piece_height(p, POSE_IDENTITY, at) > 0)
                continue;
            const dvec r = dvec_from(pose_unapply(principal, at));
            volume += weight;
            first = dvec_add_scaled(first, r, weight);
            squares = dvec_add_scaled(squares, (dvec){r.x * r.x, r.y * r.y, r.z * r.z}, weight);
            products = dvec_add_scaled(products, (dvec){r.x * r.y, r.y * r.z, r.z * r.x}, weight);
        }
    }
    const dvec s = dvec_scale(squares, 1 / volume), inertia = {s.y + s.z, s.z + s.x, s.x + s.y};
    cr_assert_float_eq((double)mass.volume / volume, 1, 0.01, "seed %u", seed);
    cr_assert_lt(dvec_length(first) / volume, 0.004, "seed %u", seed);
    cr_assert_lt(dvec_length(dvec_sub(inertia, dvec_from(mass.inertia))),
                 0.015 * dvec_length(inertia), "seed %u", seed);
    cr_assert_lt(dvec_length(products) / volume, 0.005 * dvec_length(inertia), "seed %u", seed);
}

Test(shape, mass_matches_integration) {
    for (uint32_t seed = 0; seed < 48 + 36; seed++) {
        dice d = {{10, (uint16_t)seed}, seed >= 48};
        specimen_make(&subject, &d, seed % 6, 1);
        expect_mass_by_sampling(&d, seed);
        shape_release(&subject.shape);
    }
}

Test(shape, bounds_and_extents_hold_the_shape) {
    for (uint32_t seed = 0; seed < 2 * 800; seed++) {
        dice d = {{11, (uint16_t)seed}, seed >= 800};
        specimen_make(&subject, &d, seed % SHAPE_TYPES, 1);
        const pose at = {roll_vector(&d, 3), roll_rotation(&d)};
        const vec3 center = roll_vector(&d, 0.3f);
        const aabb box = shape_bounds(&subject.shape, at);
        const shape_extent extent = shape_extent_of(&subject.shape, center);
        for (uint32_t i = 0; i < 6 * subject.count; i++) {
            const double sign = i % 2 ? 1 : -1;
            const dvec axis = {sign * (i % 3 == 0), sign * (i % 3 == 1), sign * (i % 3 == 2)};
            const double slack = dvec_dot(axis, dvec_from(i % 2 ? box.max : box.min)) -
                                 piece_reach(&subject.pieces[i / 6], at, axis);
            cr_assert(slack > -2e-4 && (slack < 1e-5 || !shape_is_convex(&subject.shape)),
                      "seed %u", seed);
            const dvec any = dvec_from(roll_direction(&d));
            cr_assert_leq(piece_reach(&subject.pieces[i / 6], POSE_IDENTITY, any) -
                              dvec_dot(any, dvec_from(center)),
                          (double)extent.outer + 2e-4, "seed %u", seed);
        }
        shape_release(&subject.shape);
    }
}

static uint64_t hash_of_specimen(uint16_t seed, uint32_t type) {
    specimen_make(&subject, &(dice){{12, seed}, false}, type, 1);
    const uint64_t hash = shape_hash(&subject.shape);
    shape_release(&subject.shape);
    return hash;
}

Test(shape, the_hash_follows_the_contents) {
    for (uint32_t type = 0; type < SHAPE_TYPES; type++) {
        cr_assert_eq(hash_of_specimen(1, type), hash_of_specimen(1, type));
        cr_assert_neq(hash_of_specimen(1, type), hash_of_specimen(2, type));
    }
}

// ---- Hulls --------------------------------------------------------------------------------------

static vec3 cloud[5000];

// Makes a hull, and checks that it is closed and that no point is further out than `left_out`.
static shape hull_of_cloud(uint32_t count, float left_out) {
    const shape s =
        must_create((physd_shape_def){.type = PHYSD_SHAPE_HULL, .points = ARRAY_OF(cloud, count)});
    const polytope *p = &s.geometry->hull;
    cr_assert_eq(p->corner_count + p->face_count, p->edge_count + 2);
    float highest = -FLT_MAX;
    for (uint32_t i = 0; i < count; i++)
        highest = max_f(highest, polytope_height(p, vec3_sub(cloud[i], s.geometry->mass.center)));
    cr_assert_leq(highest, left_out, "%g", (double)highest);
    return s;
}

Test(shape, a_doubled_and_jittered_lattice_is_a_cube) {
    for (uint32_t seed = 0; seed < 300; seed++) {
        dice d = {{13, (uint16_t)seed}, false};
        const pose at = {roll_vector(&d, seed % 2 ? 0 : 20), roll_rotation(&d)};
        const float jitter = (float[]){0, 1e-7f, 1e-5f}[seed % 3];
        for (uint32_t i = 0; i < 250; i++) {
            const uint32_t x = i % 5, y = i / 5 % 5, z = i / 25 % 5;
            const vec3 exact =
                pose_apply(at, vec3_scale((vec3){(float)x, (float)y, (float)z}, 0.25f));
            cloud[i] = vec3_add(exact, roll_vector(&d, jitter));
        }
        const shape s = hull_of_cloud(250, 2e-4f);
        cr_assert_float_eq(shape_mass_of(&s).volume, 1, 2e-4f, "seed %u", seed);
        cr_assert(s.geometry->hull.face_count == 6 && s.geometry->hull.corner_count == 8,
                  "seed %u: %u %u", seed, s.geometry->hull.face_count,
                  s.geometry->hull.corner_count);
        shape_release(&s);
    }
}

Test(shape, a_dense_sphere_is_simplified_well) {
    dice d = {{14}, false};
    for (uint32_t i = 0; i < 5000; i++)
        cloud[i] = roll_direction(&d);
    const shape s = hull_of_cloud(5000, 0.025f);
    cr_assert_eq(s.geometry->hull.corner_count, POLYTOPE_CORNERS);
    cr_assert_gt(shape_mass_of(&s).volume, 0.97f * 4 * PI / 3);
    shape_release(&s);
}

Test(shape, noisy_discs_plates_and_needles_make_closed_hulls) {
    for (uint32_t seed = 0; seed < 240; seed++) {
        dice d = {{15, (uint16_t)seed}, false};
        const uint32_t sides = (uint32_t)roll(&d, 3, 100);
        const float half = (float[]){0.001f, 0.3f, 200}[seed % 3];
        const float noise = (float[]){0, 1e-6f, 3e-5f, 2e-4f}[seed / 3 % 4];
        const quat turn = roll_rotation(&d);
        for (uint32_t i = 0; i < 4 * sides; i++) {
            const sin_cos at = trig_sin_cos(2 * PI * (float)(i % sides) / (float)sides);
            const float radius = i < 2 * sides ? 1 : roll(&d, 0, 1),
                        y = i / sides % 2 ? half : -half;
            cloud[i] = vec3_add(quat_rotate(turn, (vec3){radius * at.cos, y, radius * at.sin}),
                                roll_vector(&d, noise));
        }
        const shape s = hull_of_cloud(4 * sides, half > 1 ? 0.1f : 2e-3f);
        const float volume = half * (float)sides * trig_sin_cos(2 * PI / (float)sides).sin;
        cr_assert_float_eq(shape_mass_of(&s).volume / volume, 1, 0.04f + 1.5f * noise / half,
                           "seed %u", seed);
        shape_release(&s);
    }
}

static void expect_refusal(physd_shape_def def, const char *words) {
    shape s;
    physd_error error;
    cr_assert_eq(shape_create(&def, &s, &error), PHYSD_INVALID);
    cr_assert(strstr(error.message, words), "%s", error.message);
}

Test(shape, a_cloud_without_volume_is_refused_by_name) {
    static const char *const causes[] = {"at one place", "on one line", "in one plane"};
    physd_shape_def def = {.type = PHYSD_SHAPE_HULL, .points = ARRAY_OF(cloud, 50)};
    for (uint32_t seed = 0; seed < 90; seed++) {
        dice d = {{16, (uint16_t)seed}, false};
        const pose at = {roll_vector(&d, 100), roll_rotation(&d)};
        const vec3 spread = {seed % 3 > 0, seed % 3 > 1, 0};
        for (uint32_t i = 0; i < 50; i++)
            cloud[i] = pose_apply(at, vec3_mul(roll_vector(&d, 1), spread));
        expect_refusal(def, causes[seed % 3]);
    }
    const physd_child child = {.shape = &def, .rotation = QUAT_IDENTITY};
    expect_refusal((physd_shape_def){.type = PHYSD_SHAPE_COMPOUND, .children = ARRAY_OF(&child, 1)},
                   "children[0].shape.points all lie in one plane");
    def.points.count = 3;
    expect_refusal(def, "4 or more");
}

// ---- Compounds and meshes -----------------------------------------------------------------------

static cast_hit look_down(const shape *s, float x, float z) {
    cast_hit hit;
    cr_assert(cast_ray(s, &(ray){{x, 10, z}, {0, -1, 0}, 20}, &hit));
    return hit;
}

Test(shape, nested_children_take_on_the_part_and_material_of_their_parent) {
    const physd_shape_def plain = {.type = PHYSD_SHAPE_SPHERE, .radius = 0.5f};
    const physd_shape_def marked = {.type = PHYSD_SHAPE_SPHERE, .radius = 0.5f, .material = 9};
    const physd_child inner[] = {{&plain, {0, 0, 2}, QUAT_IDENTITY},
                                 {&marked, {0, 1, 4}, QUAT_IDENTITY}};
    const physd_shape_def nested = {
        .type = PHYSD_SHAPE_COMPOUND, .material = 5, .children = ARRAY_OF(inner, 2)};
    const physd_child outer[] = {{&plain, {0, 0, 0}, QUAT_IDENTITY},
                                 {&nested, {1, 0, 0}, {0, 3, 0, 3}}};
    const shape s = must_create((physd_shape_def){
        .type = PHYSD_SHAPE_COMPOUND, .material = 2, .children = ARRAY_OF(outer, 2)});
    const cast_hit hits[] = {look_down(&s, 0, 0), look_down(&s, 3, 0), look_down(&s, 5, 0)};
    cr_assert(hits[0].part == 0 && hits[1].part == 1 && hits[2].part == 1);
    cr_assert(hits[0].material == 2 && hits[1].material == 5 && hits[2].material == 9);
    cr_assert_float_eq(hits[2].distance, 8.5f, 1e-5f);
    shape_release(&s);
}

Test(shape, degenerate_triangles_are_dropped_and_the_rest_keep_their_numbers) {
    const vec3 vertices[] = {{0, 0, 0}, {0, 0, 1}, {1, 0, 0}, {2, 0, 0}, {0, 0, 1}};
    const physd_triangle triangles[] = {{{0, 0, 1}}, {{0, 2, 3}}, {{1, 4, 2}}, {{0, 1, 2}}};
    physd_shape_def def = {.type = PHYSD_SHAPE_MESH,
                           .material = 7,
                           .vertices = ARRAY_OF(vertices, 5),
                           .triangles = ARRAY_OF(triangles, 4)};
    const shape s = must_create(def);
    const cast_hit hit = look_down(&s, 0.2f, 0.2f);
    cr_assert(hit.part == 3 && hit.material == 7);
    shape_release(&s);
    def.triangles.count = 3;
    expect_refusal(def, "all 3 are degenerate");
}

Test(shape, every_type_has_the_functions_that_its_traits_call_for) {
    const char *const *names = shape_def_schema.fields[0].names;
    for (uint32_t i = 0; names[i]; i++) {
        if (i == PHYSD_SHAPE_SHARED)
            continue;
        cr_assert(i < sizeof shape_types / sizeof *shape_types && shape_types[i], "%s", names[i]);
        const shape_type *t = shape_types[i];
        cr_expect_eq(t->solid, shape_type_is_solid(i), "%s", names[i]);
        cr_expect(t->build || (t->dimensions && t->half && t->mass), "%s", names[i]);
        cr_expect(t->cast_ray || t->solid ? !!t->distance : t->corners && t->wings, "%s", names[i]);
        if (!t->convex) {
            cr_expect(!t->part_name != !t->cast_ray, "%s", names[i]);
            continue;
        }
        cr_expect(t->cast_ray && t->measure && t->bounds && t->reach && t->face, "%s", names[i]);
        cr_expect(t->round || (t->test_faces && t->covers), "%s", names[i]);
        cr_expect(!t->curved || (t->support && t->roundness), "%s", names[i]);
    }
}
