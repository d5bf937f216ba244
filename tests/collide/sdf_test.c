// Signed-distance shapes, against the shapes that they sample and against plain meshes.
#include "server/collide/sdf/sdf.h"
#include "server/collide/shapes/part.h"
#include "tests/collide/specimen.h"

#include <criterion/criterion.h>

TestSuite(sdf, .timeout = 120);

enum { SIDE = 10, SAMPLES = SIDE * SIDE * SIDE, MOST_TRIANGLES = 6 * (SIDE + 1) * SIDE * SIDE };

#define SPACING 0.2f

static physd_shape_def sampled(const physd_shape_def *source, float spacing) {
    return (physd_shape_def){sizeof(physd_shape_def), PHYSD_SHAPE_SDF, .spacing = spacing,
                             .source = source};
}

static shape from_distances(const float distances[SAMPLES]) {
    return must_create((physd_shape_def){sizeof(physd_shape_def), PHYSD_SHAPE_SDF,
                                         .spacing = SPACING,
                                         .distances = ARRAY_OF(distances, SAMPLES), .columns = SIDE,
                                         .rows = SIDE, .origin = {-1, -1, -1}});
}

static vec3 sample_place(uint32_t i) {
    const int32_t at[3] = {(int32_t)i % SIDE, (int32_t)i / SIDE % SIDE, (int32_t)i / SIDE / SIDE};
    return vec3_add_scaled(vec3_splat(SPACING / 2 - 1), vec3_of_index(at), SPACING);
}

// A few balls, some of which the grid cuts off. Noise makes it no true distance, as fields do.
static void roll_distances(dice *d, float noise, float distances[SAMPLES]) {
    const vec3 centers[] = {roll_vector(d, 0.8f), roll_vector(d, 0.8f), roll_vector(d, 0.8f)};
    for (uint32_t i = 0; i < SAMPLES; i++) {
        distances[i] = FLT_MAX;
        for (uint32_t k = 0; k < 3; k++)
            distances[i] = min_f(distances[i], vec3_length(vec3_sub(sample_place(i), centers[k])));
        distances[i] += roll(d, -noise, noise) - 0.55f;
    }
}

// Every triangle, found with no walk.
typedef struct soup {
    uint32_t count;
    uint32_t slots[MOST_TRIANGLES];
    vec3 corners[MOST_TRIANGLES][3];
} soup;

static void list_triangles(const shape *s, soup *out) {
    const sdf_grid *grid = sdf_grid_of(s);
    const grid_box all = {{0, 0, 0}, {SIDE, SIDE, SIDE}};
    out->count = 0;
    FOR_EACH_IN_BOX (at, all)
        for (uint32_t k = 0, sample = grid_index(grid->strides, at); k < 6; k++)
            if (sdf_is_cut(grid, sample, k / 2)) {
                out->slots[out->count] = 6 * sample + k;
                part_corners(s, 6 * sample + k, out->corners[out->count++]);
            }
}

static shape mesh_of(const soup *all) {
    static physd_triangle triangles[MOST_TRIANGLES];
    for (uint32_t i = 0; i < all->count; i++)
        triangles[i] = (physd_triangle){{3 * i, 3 * i + 1, 3 * i + 2}};
    return must_create((physd_shape_def){.type = PHYSD_SHAPE_MESH,
                                         .vertices = ARRAY_OF(all->corners[0], 3 * all->count),
                                         .triangles = ARRAY_OF(triangles, all->count)});
}

// The solid angle of all triangles, in turns (Van Oosterom and Strackee).
static double winding_number(const soup *all, vec3 p) {
    double sum = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        dvec v[3];
        for (uint32_t k = 0; k < 3; k++)
            v[k] = dvec_normalize(dvec_sub(dvec_from(all->corners[i][k]), dvec_from(p)));
        sum += atan2(dvec_dot(v[0], dvec_cross(v[1], v[2])),
                     1 + dvec_dot(v[0], v[1]) + dvec_dot(v[1], v[2]) + dvec_dot(v[2], v[0]));
    }
    return sum / (2 * M_PI);
}

static soup triangles;

Test(sdf, the_surface_is_closed_and_has_the_neighbours_of_a_mesh) {
    for (uint16_t seed = 0; seed < 12; seed++) {
        float distances[SAMPLES];
        roll_distances(&(dice){{seed, 1}, false}, seed % 3 ? 0.1f * (float)(seed % 4) : 0,
                       distances);
        const shape s = from_distances(distances);
        list_triangles(&s, &triangles);
        const shape mesh = mesh_of(&triangles);
        uint32_t wrong = 0;
        uint32_t listed = 0;
        part_walk walk;
        part_walk_begin(&walk, &mesh, mesh.geometry->bounds, (vec3){0});
        for (uint32_t slot; part_walk_next(&walk, 0, &slot); listed++) {
            const uint32_t i = part_name_of(&mesh, slot).number;
            vec3 ours[3] = {0}, theirs[3] = {0};
            const uint32_t joined = part_wings(&s, triangles.slots[i], ours);
            wrong += joined != part_wings(&mesh, slot, theirs) ||
                     s.geometry->bends[triangles.slots[i]] != mesh.geometry->bends[slot];
            FOR_EACH_BIT (k, joined)
                wrong += !vec3_is_zero(vec3_sub(ours[k], theirs[k]));
        }
        cr_expect_eq(listed, triangles.count);
        for (uint32_t i = seed; i < SAMPLES; i += 13)
            wrong += fabs(winding_number(&triangles, sample_place(i)) - (distances[i] < 0)) > 1e-3;
        cr_expect_eq(wrong, 0, "seed %u: %u of %u", seed, wrong, triangles.count);
        shape_release(&s);
        shape_release(&mesh);
    }
}

static bool hits_agree(bool found, const cast_hit *hit, bool expected, const cast_hit *plain) {
    return found == expected && (!found || (fabsf(hit->distance - plain->distance) < 1e-4f &&
                                            hit->inside == plain->inside));
}

static void compare_questions(const shape *s, const shape *mesh, dice *d) {
    static specimen probe;
    specimen_make(&probe, d, (physd_shape_type)roll(d, 0, PHYSD_SHAPE_HULL), roll(d, 0.05f, 0.4f));
    const quat rotation = roll_rotation(d);
    const vec3 heading =
        roll(d, 0, 3) < 1 ? vec3_along((uint32_t)roll(d, 0, 3), -1) : roll_direction(d);
    const float back = roll(d, 0, 2) < 1 ? 0 : 3;
    const ray path = {vec3_add_scaled(roll_vector(d, 1.1f), heading, -back), heading,
                      roll(d, 0, 6)};
    const bool inside = winding_number(&triangles, path.origin) > 0.5;
    cast_hit hit, plain = {.inside = true};

    bool expected = inside || cast_ray(mesh, &path, &plain);
    cr_assert(hits_agree(cast_ray(s, &path, &hit), &hit, expected, &plain), "ray");
    expected = inside || cast_shape(mesh, &probe.shape, rotation, path, &plain);
    cr_assert(
        hits_agree(cast_shape(s, &probe.shape, rotation, path, &hit), &hit, expected, &plain));
    const pose at = {path.origin, rotation};
    cr_assert_eq(shapes_overlap(s, &probe.shape, at),
                 inside || shapes_overlap(mesh, &probe.shape, at));
    shape_release(&probe.shape);
}

Test(sdf, rays_casts_and_overlaps_agree_with_all_its_triangles) {
    for (uint16_t seed = 0; seed < 10; seed++) {
        dice d = {{seed, 2}, false};
        float distances[SAMPLES];
        roll_distances(&d, seed % 2 ? 0.2f : 0, distances);
        const shape s = from_distances(distances);
        list_triangles(&s, &triangles);
        const shape mesh = mesh_of(&triangles);
        for (uint32_t i = 0; i < 200; i++)
            compare_questions(&s, &mesh, &d);
        shape_release(&s);
        shape_release(&mesh);
    }
}

Test(sdf, a_reshaped_copy_is_as_if_built_so_and_reports_what_moved) {
    static soup before, fresh;
    dice d = {{3}, false};
    float built[SAMPLES], now[SAMPLES], offsets[SAMPLES];
    roll_distances(&d, 0.05f, built);
    memcpy(now, built, sizeof now);
    const shape original = from_distances(built);
    shape copy;
    cr_assert(sdf_copy(&original, &copy));
    for (uint32_t round = 0; round < 40; round++) {
        grid_box box;
        for (uint32_t axis = 0; axis < 3; axis++) {
            box.low[axis] = (int32_t)roll(&d, 1, SIDE + 1);
            box.high[axis] = (int32_t)min_f((float)box.low[axis] + roll(&d, 0, 3), SIDE);
        }
        uint32_t count = 0;
        FOR_EACH_IN_BOX (at, box) {
            const uint32_t i = ((at[2] - 1) * SIDE + at[1] - 1) * SIDE + at[0] - 1;
            offsets[count] = roll(&d, -0.4f, 0.4f);
            now[i] = built[i] + offsets[count++];
        }
        list_triangles(&copy, &before);
        const aabb moved = sdf_reshape(&copy, box, offsets);
        const shape rebuilt = from_distances(now);
        list_triangles(&copy, &triangles);
        list_triangles(&rebuilt, &fresh);
        cr_assert_eq(triangles.count, fresh.count);
        cr_assert_arr_eq(triangles.corners, fresh.corners, fresh.count * sizeof *fresh.corners);
        uint32_t wrong = 0;
        for (uint32_t i = 0; i < fresh.count; i++)
            wrong +=
                copy.geometry->bends[fresh.slots[i]] != rebuilt.geometry->bends[fresh.slots[i]];
        for (uint32_t i = 0; i < before.count; i++) {
            vec3 p[3];
            part_corners(&copy, before.slots[i], p);
            const vec3 *was = before.corners[i];
            const aabb old = aabb_include(aabb_include((aabb){was[0], was[0]}, was[1]), was[2]);
            for (uint32_t k = 0; k < 3; k++)
                wrong += !vec3_is_zero(vec3_sub(p[k], was[k])) &&
                         !aabb_contains(aabb_grow(moved, 1e-5f), old);
        }
        cr_assert_eq(wrong, 0, "round %u", round);
        shape_release(&rebuilt);
    }
    cr_expect_eq(shape_hash(&copy), shape_hash(&original));
    shape_release(&original);
    cr_expect_arr_eq(shape_definition(&copy).distances.items, built, sizeof built);
    shape_release(&copy);
}

// ---- Sampling -----------------------------------------------------------------------------------

Test(sdf, every_solid_is_sampled_to_within_a_spacing) {
    static specimen source;
    const float spacing = 0.1f;
    for (uint16_t seed = 0; seed < 18; seed++) {
        dice d = {{seed, 4}, false};
        specimen_make(&source, &d, seed % (PHYSD_SHAPE_COMPOUND + 1), 1);
        const physd_shape_def def = shape_definition(&source.shape);
        const shape s = must_create(sampled(&def, spacing));
        const sdf_grid *grid = sdf_grid_of(&s);
        const grid_box interior = sdf_interior(grid);
        uint32_t wrong = 0;
        FOR_EACH_IN_BOX (at, interior) {
            const vec3 p = sdf_place(grid, vec3_of_index(at));
            const double height = specimen_height(&source, POSE_IDENTITY, p);
            const double distance = (double)grid->distances[grid_index(grid->strides, at)];
            wrong += fabs(height) > 1e-5 && (height < 0) != (distance < 0);
            // Inside, the model's height is the distance, and outside at most that.
            const double exact = (double)shape_distance(&source.shape, p);
            wrong += exact < height - 1e-4 || (height < 0 && exact > height + 1e-4);
            wrong += source.count == 1 && fabs(distance - exact) > 1.5 * (double)spacing;
            wrong += height < 0 && source.count == 1 && fabs(distance - height) > (double)spacing;
        }
        cr_expect_eq(wrong, 0, "seed %u: %u", seed, wrong);
        shape_release(&s);
        shape_release(&source.shape);
    }
}

static void expect_top(const shape *s, vec3 over, float height) {
    cast_hit hit;
    cr_assert(cast_ray(s, &(ray){over, {0, -1, 0}, 10}, &hit));
    cr_expect_float_eq(hit.point.y, height, 1e-5, "%g for %g", (double)hit.point.y, (double)height);
}

Test(sdf, a_sloping_heightfield_stays_a_plane_and_is_solid_below) {
    float heights[25];
    for (uint32_t z = 0; z < 5; z++)
        for (uint32_t x = 0; x < 5; x++)
            heights[5 * z + x] = 0.3f * (float)x - 0.1f * (float)z;
    const physd_shape_def field = {sizeof field, PHYSD_SHAPE_HEIGHTFIELD, .columns = 5,
                                   .spacing = 1, .heights = ARRAY_OF(heights, 25)};
    // At this spacing, columns of samples run right through the field's edges and corners.
    physd_shape_def def = sampled(&field, 0.25f);
    def.origin = (vec3){-0.125f, -3, -0.125f};
    def.size = (vec3){4, 5, 4};
    const shape s = must_create(def);
    dice d = {{5}, false};
    for (uint32_t i = 0; i < 100; i++) {
        const vec3 p = vec3_add(roll_vector(&d, 1.2f), (vec3){2, 4, 2});
        expect_top(&s, p, 0.3f * p.x - 0.1f * p.z);
        cr_expect(sdf_contains(&s, (vec3){p.x, -2.5f, p.z}));
    }
    shape_release(&s);
}

Test(sdf, seams_inside_a_compound_leave_no_groove) {
    const physd_shape_def block = {sizeof block, PHYSD_SHAPE_BOX, .size = {1, 1.06f, 2}};
    const physd_child children[] = {{&block, {-0.44f, 0, 0}, QUAT_IDENTITY},
                                    {&block, {0.56f, 0, 0}, QUAT_IDENTITY}};
    const physd_shape_def pair = {sizeof pair, PHYSD_SHAPE_COMPOUND,
                                  .children = ARRAY_OF(children, 2)};
    const shape s = must_create(sampled(&pair, 0.1f));
    for (int32_t i = -20; i <= 20; i++)
        expect_top(&s, (vec3){0.02f * (float)i, 2, 0}, 0.53f);
    cr_expect_float_eq(shape_distance(&s, (vec3){0.06f, 0.25f, 0}), -0.28f, 1e-5);
    shape_release(&s);
}

Test(sdf, a_closed_mesh_keeps_its_inside_and_a_hit_names_the_sample_behind_it) {
    float distances[SAMPLES];
    for (uint32_t i = 0; i < SAMPLES; i++)
        distances[i] = fabsf(vec3_length(sample_place(i)) - 0.6f) - 0.22f; // a hollow ball
    const shape shell = from_distances(distances);
    list_triangles(&shell, &triangles);
    const shape mesh = mesh_of(&triangles);
    const physd_shape_def source = shape_definition(&mesh);
    const shape again = must_create(sampled(&source, SPACING));
    for (uint32_t i = 0; i < SAMPLES; i++)
        cr_assert_eq(sdf_contains(&again, sample_place(i)), distances[i] < 0, "sample %u", i);
    cast_hit hit;
    cr_assert(cast_ray(&shell, &(ray){{0.1f, 2, -0.1f}, {0, -1, 0}, 9}, &hit));
    cr_expect_eq(hit.part, (4 * SIDE + 8) * SIDE + 5);
    shape_release(&shell);
    shape_release(&mesh);
    shape_release(&again);
}

Test(sdf, a_source_that_makes_no_good_grid_is_refused) {
    const physd_shape_def huge = {sizeof huge, PHYSD_SHAPE_BOX, .size = {1000, 1000, 1000}},
                          sheet = {sizeof sheet, PHYSD_SHAPE_BOX, .size = {1, 0.01f, 1}};
    physd_error error;
    physd_shape_def def = sampled(&huge, 0.5f);
    cr_expect_eq(shape_create(&def, &(shape){0}, &error), PHYSD_INVALID);
    cr_expect(strstr(error.message, "grid of 2004 by 2004 by 2004 samples; the limit is 16777216"));
    def = sampled(&sheet, 0.1f);
    cr_expect_eq(shape_create(&def, &(shape){0}, &error), PHYSD_INVALID);
    cr_expect(strstr(error.message, "source has no sample inside it"));
}
