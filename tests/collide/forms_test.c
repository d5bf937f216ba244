// Tapered shapes, planes, holes, scales and compounds with surfaces, against what they must equal.
#include "server/base/math/trig.h"
#include "server/collide/cast/nearest.h"
#include "server/collide/cast/sweep.h"
#include "server/collide/narrow/manifold.h"
#include "server/collide/shapes/part.h"
#include "tests/collide/specimen.h"

#include <criterion/criterion.h>

TestSuite(forms, .timeout = 120);

static specimen mover;

static ray roll_ray(dice *d) {
    const vec3 direction = roll_direction(d);
    return (ray){vec3_add_scaled(roll_vector(d, 1), direction, -4), direction, 8};
}

static ray ray_in(pose frame, ray r) {
    return (ray){pose_unapply(frame, r.origin), quat_unrotate(frame.rotation, r.direction),
                 r.max_distance};
}

static float deepest_contact(const shape *a, pose at_a, const shape *b, pose at_b) {
    manifold found[MANIFOLDS_PER_PAIR];
    const shape_pair pair = {a, b, at_a, at_b, .margin = 0.02f};
    const uint32_t count = collide_shapes(&pair, &(collide_cache){0}, found).count;
    float deepest = FLT_MAX;
    for (const manifold *m = found; m < found + count; m++)
        for (uint32_t i = 0; i < m->count; i++)
            deepest = min_f(deepest, m->points[i].separation);
    return deepest;
}

// ---- Tapered shapes -----------------------------------------------------------------------------

static shape tapered(physd_shape_type type, float radius, float height, float top) {
    return must_create((physd_shape_def){
        .type = type, .radius = radius, .height = height, .top_radius = top, .tapered = 1});
}

static void expect_mass(shape s, float volume, float center, float across, float along) {
    const shape_mass m = shape_mass_of(&s);
    cr_expect_float_eq(m.volume / volume, 1, 1e-5f);
    cr_expect_lt(vec3_length(vec3_sub(m.center, (vec3){0, center, 0})), 1e-6f * s.half.y);
    cr_expect_lt(vec3_length(vec3_sub(m.inertia, (vec3){across, along, across})), 1e-5f * across);
}

Test(forms, tapered_shapes_have_the_mass_of_the_tables) {
    for (uint32_t i = 0; i < 7; i++) {
        const float r = powf(10, (float)i - 3), h = 3 * r;
        const shape cone = tapered(PHYSD_SHAPE_CYLINDER, r, h, 0);
        const float across = 3 * r * r / 20 + 3 * h * h / 80;
        expect_mass(cone, PI * r * r * h / 3, -h / 4, across, 0.3f * r * r);
        expect_mass(shape_scaled(&cone, (vec3){1, -1, 1}), PI * r * r * h / 3, h / 4, across,
                    0.3f * r * r);
        // A ball that has swallowed the other end.
        expect_mass(tapered(PHYSD_SHAPE_CAPSULE, r, 2 * r, r / 2), 4 * PI * r * r * r / 3, 0,
                    0.4f * r * r, 0.4f * r * r);
    }
    const shape_mass frustum = shape_mass_of((shape[]){tapered(PHYSD_SHAPE_CYLINDER, 2, 3, 1)});
    cr_expect_float_eq(frustum.volume, 7 * PI, 1e-5f);
    cr_expect_float_eq(frustum.center.y, 3.f * 11 / 28 - 1.5f, 1e-6f);
    cr_expect_float_eq(frustum.inertia.y, 0.3f * 31 / 7, 1e-6f);
}

Test(forms, the_distance_to_a_varied_solid_is_that_to_its_closest_point) {
    for (uint32_t seed = 0; seed < 3000; seed++) {
        dice d = {{31, (uint16_t)seed}, true};
        specimen_make(&mover, &d, seed % 6, 1);
        const vec3 p = roll_vector(&d, 1);
        const float distance = shape_distance(&mover.shape, p);
        const float height = (float)specimen_height(&mover, POSE_IDENTITY, p);
        cast_hit hit;
        cr_assert(closest_point(&mover.shape, p, 10, &hit));
        cr_assert_float_eq(distance, height < 0 ? height : hit.distance, 1e-4f, "seed %u", seed);
        cr_assert(height < 0 || fabs(specimen_height(&mover, POSE_IDENTITY, hit.point)) < 1e-4,
                  "seed %u", seed);
        shape_release(&mover.shape);
    }
}

// ---- Planes -------------------------------------------------------------------------------------

Test(forms, a_plane_meets_every_solid_at_its_lowest_point) {
    for (uint32_t seed = 0; seed < 2400; seed++) {
        dice d = {{32, (uint16_t)seed}, seed % 5 < 3};
        const float up = seed % 7 ? 1 : -1;
        const shape plane =
            must_create((physd_shape_def){.type = PHYSD_SHAPE_PLANE, .scale = {2, 3 * up, -1}});
        specimen_make(&mover, &d, seed % 6, 1);
        pose at = {vec3_mul(roll_vector(&d, 50), (vec3){1, 0, 1}), roll_rotation(&d)};
        float below = -FLT_MAX;
        for (uint32_t i = 0; i < mover.count; i++)
            below =
                max_f(below, (float)piece_reach(&mover.pieces[i], at, (dvec){0, (double)-up, 0}));
        const float gap = roll(&d, seed % 4 ? -0.01f : -9, 0.01f);
        at.position.y = up * (below + gap);
        const pose frame = {roll_vector(&d, 1), roll_rotation(&d)};
        cr_assert_float_eq(deepest_contact(&mover.shape, pose_mul(frame, at), &plane, frame), gap,
                           5e-4f, "seed %u", seed);
        cr_assert_eq(shapes_overlap(&plane, &mover.shape, at), gap < 0, "seed %u", seed);

        at.position.y = up * (below + 2);
        const vec3 way = roll_direction(&d);
        const bool lands = -up * way.y * 30 > 2;
        impact first;
        const sweep still = {.shape = &plane, .rotation = QUAT_IDENTITY};
        const sweep flight = {&mover.shape, {0, 0, 0},           at.position,
                              at.rotation,  vec3_scale(way, 30), {0, 0, 0}};
        cr_assert_eq(sweep_impact(&still, &flight, 0, &first), lands, "seed %u", seed);
        cr_assert(!lands || fabsf(2 + first.time * 30 * way.y * up) < 1e-4f, "seed %u", seed);
        cast_hit hit;
        if (shape_is_convex(&mover.shape)) {
            cr_assert_eq(
                cast_shape(&plane, &mover.shape, at.rotation, (ray){at.position, way, 30}, &hit),
                lands);
            cr_assert(!lands || (fabsf(2 + hit.distance * way.y * up) < 1e-4f &&
                                 hit.normal.y == up && fabsf(hit.point.y) < 1e-3f),
                      "seed %u", seed);
        }
        const ray r = {roll_vector(&d, 9), way, 1e8f};
        cr_assert_eq(cast_ray(&plane, &r, &hit), r.origin.y * up < 0 || way.y * up < 0);
        cr_assert(way.y * up > 0 ||
                  (hit.inside ? r.origin.y * up < 0 : fabsf(hit.point.y) < 1e-5f));
        cr_assert(closest_point(&plane, r.origin, 10, &hit));
        cr_assert_float_eq(hit.distance, r.origin.y * up, 1e-5f);
        shape_release(&mover.shape);
        shape_release(&plane);
    }
}

// ---- Holes --------------------------------------------------------------------------------------

enum { SIDE = 6, CELLS = (SIDE - 1) * (SIDE - 1) };

typedef struct terrain {
    float heights[SIDE * SIDE];
    uint32_t holes[CELLS];
    vec3 vertices[SIDE * SIDE];
    physd_triangle triangles[2 * CELLS];
    physd_shape_def field, mesh; // the same, with triangles of no area for holes
} terrain;

static void roll_terrain(terrain *t, dice *d) {
    uint32_t holes = 0;
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        const uint32_t x = i % SIDE, z = i / SIDE, cell = i - z;
        t->heights[i] = roll(d, -0.2f, 0.2f);
        t->vertices[i] = (vec3){0.25f * (float)x, t->heights[i], 0.25f * (float)z};
        if (x + 1 == SIDE || z + 1 == SIDE)
            continue;
        const bool is_hole = cell > 0 && roll(d, 0, 3) < 1;
        t->holes[holes] = cell;
        holes += is_hole;
        t->triangles[2 * cell] = (physd_triangle){{i, is_hole ? i : i + SIDE, i + 1}};
        t->triangles[2 * cell + 1] =
            (physd_triangle){{i + SIDE + 1, i + 1, is_hole ? i + 1 : i + SIDE}};
    }
    t->field = (physd_shape_def){sizeof t->field,
                                 PHYSD_SHAPE_HEIGHTFIELD,
                                 .columns = SIDE,
                                 .spacing = 0.25f,
                                 .heights = ARRAY_OF(t->heights, SIDE * SIDE),
                                 .holes = ARRAY_OF(t->holes, holes)};
    t->mesh = (physd_shape_def){sizeof t->mesh, PHYSD_SHAPE_MESH,
                                .vertices = ARRAY_OF(t->vertices, SIDE * SIDE),
                                .triangles = ARRAY_OF(t->triangles, 2 * CELLS)};
}

static uint32_t count_parts(const shape *s) {
    part_walk walk;
    part_walk_begin(&walk, s, shape_own_bounds(s), (vec3){0});
    uint32_t count = 0;
    for (uint32_t slot; part_walk_next(&walk, 0, &slot);)
        count++;
    return count;
}

Test(forms, a_heightfield_with_holes_is_the_mesh_without_those_cells) {
    for (uint32_t seed = 0; seed < 100; seed++) {
        dice d = {{33, (uint16_t)seed}, false};
        terrain t;
        roll_terrain(&t, &d);
        const shape field = must_create(t.field), mesh = must_create(t.mesh);
        cr_assert_eq(count_parts(&field), 2 * (CELLS - t.field.holes.count));
        for (uint32_t slot = 0; slot < mesh.geometry->slot_count; slot++) {
            vec3 wings[3];
            cr_assert_eq(part_wings(&field, part_name_of(&mesh, slot).number, wings),
                         part_wings(&mesh, slot, wings));
        }
        for (uint32_t i = 0; i < 100; i++) {
            const ray r = roll_ray(&d);
            cast_hit on_field = {0}, on_mesh = {0};
            cr_assert_eq(cast_ray(&field, &r, &on_field), cast_ray(&mesh, &r, &on_mesh));
            cr_assert(on_field.distance == on_mesh.distance && on_field.part == on_mesh.part);
        }
        shape_release(&field);
        shape_release(&mesh);
    }
}

// ---- Compounds and their scale ------------------------------------------------------------------

enum { CHILDREN = 5 };

typedef struct kit {
    terrain ground;
    physd_shape_def defs[CHILDREN];
    physd_child children[CHILDREN];
    physd_shape_def whole;
} kit;

// Three solids and two surfaces. Any scale suits it if it is `squared`.
static void roll_kit(kit *k, dice *d, bool squared) {
    static const vec3 wedge[] = {{0, 0, 0}, {0.6f, 0, 0}, {0, 0.4f, 0}, {0.1f, 0, 0.9f}};
    static const quat quarters[] = {{1, 0, 0, 1}, {0, 1, 0, -1}, {1, 1, 1, 1}, {0, 0, 1, 0}};
    roll_terrain(&k->ground, d);
    k->defs[0] = (physd_shape_def){sizeof *k->defs, PHYSD_SHAPE_HULL, .points = ARRAY_OF(wedge, 4)};
    k->defs[1] = (physd_shape_def){sizeof *k->defs, PHYSD_SHAPE_BOX, .size = {0.2f, 0.9f, 0.4f}};
    k->defs[2] = squared ? k->defs[0]
                         : (physd_shape_def){sizeof *k->defs, PHYSD_SHAPE_CYLINDER, .radius = 0.3f,
                                             .height = 0.5f, .top_radius = 0.1f};
    k->defs[3] = k->ground.field;
    k->defs[4] = k->ground.mesh;
    for (uint32_t i = 0; i < CHILDREN; i++) {
        k->defs[i].material = i + 1;
        k->defs[i].scale = roll_scale(d, shape_types[k->defs[i].type]->scaling);
        const vec3 position = roll_vector(d, 0.7f);
        k->children[i] = (physd_child){&k->defs[i], position,
                                       squared ? quat_normalize(quarters[(int)roll(d, 0, 4)])
                                               : roll_rotation(d)};
    }
    k->whole = (physd_shape_def){sizeof k->whole, PHYSD_SHAPE_COMPOUND,
                                 .children = ARRAY_OF(k->children, CHILDREN)};
}

static void expect_as_children(const kit *k, const shape *whole, const shape *parts, dice *d,
                               uint32_t seed) {
    const ray r = roll_ray(d);
    const pose probe = {roll_vector(d, 1), roll_rotation(d)};
    float along = FLT_MAX, cast = FLT_MAX, near = FLT_MAX;
    bool overlaps = false;
    cast_hit hit;
    for (uint32_t i = 0; i < CHILDREN; i++) {
        const pose at = {k->children[i].position, k->children[i].rotation},
                   own = pose_relative(at, probe);
        const ray path = ray_in(at, r);
        if (cast_ray(&parts[i], &path, &hit))
            along = min_f(along, hit.distance);
        if (cast_shape(&parts[i], &mover.shape, own.rotation, path, &hit))
            cast = min_f(cast, hit.distance);
        if (closest_point(&parts[i], own.position, 9, &hit))
            near = min_f(near, max_f(hit.distance, 0));
        overlaps |= shapes_overlap(&parts[i], &mover.shape, own);
    }
    cr_assert_float_eq(cast_ray(whole, &r, &hit) ? hit.distance : FLT_MAX, along, 1e-3f, "seed %u",
                       seed);
    cr_assert(along == FLT_MAX || hit.material == hit.part + 1, "seed %u", seed);
    cr_assert(closest_point(whole, probe.position, 9, &hit) &&
                  fabsf(max_f(hit.distance, 0) - near) < 1e-4f,
              "seed %u", seed);
    cr_assert_eq(shapes_overlap(whole, &mover.shape, probe), overlaps, "seed %u", seed);
    cr_assert_float_eq(cast_shape(whole, &mover.shape, probe.rotation, r, &hit) ? hit.distance
                                                                                : FLT_MAX,
                       cast, 1e-3f, "seed %u", seed);
    if (cast == FLT_MAX || hit.inside)
        return;
    const pose touching = {vec3_add_scaled(r.origin, r.direction, cast), probe.rotation};
    const pose sunk = {vec3_add_scaled(touching.position, hit.normal, -0.02f), probe.rotation};
    cr_assert_eq(deepest_contact(whole, POSE_IDENTITY, &mover.shape, sunk) < 0,
                 shapes_overlap(whole, &mover.shape, sunk), "seed %u", seed);
    cr_assert_gt(deepest_contact(whole, POSE_IDENTITY, &mover.shape, touching), -SLOP_MAX,
                 "seed %u", seed);
}

Test(forms, a_compound_with_surfaces_answers_as_its_children_do) {
    for (uint32_t seed = 0; seed < 150; seed++) {
        dice d = {{34, (uint16_t)seed}, seed % 2};
        kit k;
        roll_kit(&k, &d, false);
        const shape whole = must_create(k.whole);
        shape parts[CHILDREN];
        for (uint32_t i = 0; i < CHILDREN; i++)
            parts[i] = must_create(k.defs[i]);
        specimen_make(&mover, &d, seed % 5, 0.4f);
        for (uint32_t i = 0; i < 20; i++)
            expect_as_children(&k, &whole, parts, &d, seed);
        for (uint32_t i = 0; i < CHILDREN; i++)
            shape_release(&parts[i]);
        shape_release(&whole);
        shape_release(&mover.shape);
    }
}

// A ray from S o along S d hits S p, with a normal along n / S.
static uint32_t expect_scaled_hits(const shape *plain, const shape *scaled, vec3 scale, dice *d,
                                   uint32_t seed) {
    uint32_t hits = 0;
    for (uint32_t i = 0; i < 60; i++) {
        const ray r = roll_ray(d), mapped = {vec3_mul(r.origin, scale),
                                             vec3_direction(vec3_mul(r.direction, scale)), 1e6f};
        cast_hit before, after;
        const bool found = cast_ray(plain, &r, &before);
        cr_assert_eq(cast_ray(scaled, &mapped, &after), found, "seed %u", seed);
        if (!found)
            continue;
        const vec3 normal = vec3_direction(vec3_mul(after.normal, scale));
        cr_assert(vec3_length(vec3_sub(vec3_mul(before.point, scale), after.point)) <
                          1e-3f * vec3_largest(vec3_abs(scale)) &&
                      vec3_dot(normal, before.normal) > 0.9999f &&
                      before.material == after.material,
                  "seed %u", seed);
        hits++;
    }
    return hits;
}

Test(forms, a_scale_moves_each_point_of_a_compound_or_an_sdf) {
    uint32_t hits = 0;
    for (uint32_t seed = 0; seed < 240; seed++) {
        dice d = {{35, (uint16_t)seed}, false};
        kit k;
        const bool squared = seed % 2, sampled = seed % 12 == 0;
        roll_kit(&k, &d, squared);
        k.whole.children.count = seed % 3 ? CHILDREN : 3;
        physd_shape_def def =
            sampled
                ? (physd_shape_def){.type = PHYSD_SHAPE_SDF, .spacing = 0.1f, .source = &k.whole}
                : k.whole;
        const vec3 scale = vec3_scale(roll_scale(&d, squared ? SCALES_FREELY : SCALES_EVENLY),
                                      (float[]){1, 0.1f, 300, 1, 1}[seed % 5]);
        const shape plain = must_create(def);
        def.scale = scale;
        const physd_child only = {&def, {0, 0, 0}, QUAT_IDENTITY}; // flattening scales the children
        const shape scaled =
            must_create(seed % 7 || sampled ? def
                                            : (physd_shape_def){.type = PHYSD_SHAPE_COMPOUND,
                                                                .children = ARRAY_OF(&only, 1)});
        hits += expect_scaled_hits(&plain, &scaled, scale, &d, seed);
        if (shape_is_solid(&plain)) {
            compound_child children[3];
            for (uint32_t i = 0; i < 3; i++)
                children[i] = child_scaled(&plain.geometry->children[i], scale);
            const shape_mass whole = shape_mass_of(&scaled), summed = compound_mass(children, 3);
            cr_assert_float_eq(whole.volume / summed.volume, 1, 1e-4f, "seed %u", seed);
            cr_assert_float_eq(vec3_length(whole.inertia) / vec3_length(summed.inertia), 1, 1e-4f,
                               "seed %u", seed);
        }
        shape_release(&plain);
        shape_release(&scaled);
    }
    cr_assert_gt(hits, 3000);
}

Test(forms, a_mirrored_mesh_is_sampled_with_its_inside_in) {
    static const vec3 corners[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    static const physd_triangle faces[] = {{{0, 2, 1}}, {{0, 1, 3}}, {{0, 3, 2}}, {{1, 2, 3}}};
    const physd_shape_def mesh = {sizeof mesh, PHYSD_SHAPE_MESH, .vertices = ARRAY_OF(corners, 4),
                                  .triangles = ARRAY_OF(faces, 4), .scale = {-2, 2, 2}};
    const shape s = must_create((physd_shape_def){
        .type = PHYSD_SHAPE_SDF, .spacing = 0.1f, .source = &mesh, .scale = {3, -3, 3}});
    cr_expect_float_eq(shape_distance(&s, (vec3){-1.5f, -0.6f, 1.5f}), -0.6f, 0.03f);
    cast_hit hit;
    cr_expect(cast_ray(&s, &(ray){{-1, -1, 1}, {1, 0, 0}, 0}, &hit) && hit.inside);
    cr_expect_not(cast_ray(&s, &(ray){{-0.4f, 0.4f, 0.4f}, {1, 0, 0}, 0}, &hit));
    shape_release(&s);
}
