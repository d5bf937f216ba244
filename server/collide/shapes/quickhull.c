// Quickhull (Barber, Dobkin and Huhdanpaa, 1996).
//
// Which faces a new corner sees is decided exactly, on a fine integer grid. Those faces then always
// form one region with one horizon, however nearly flat or doubled the points are.
#include "server/collide/shapes/quickhull.h"

#include "proto/error.h"
#include "proto/schema.h"
#include "server/collide/shapes/convex.h"

// Across the cloud. Products of three differences fit 128 bits, and of two 64.
#define GRID_STEPS 0x1p30

typedef struct face {
    uint8_t corners[3];
    bool alive;
    dvec normal;
    double offset;
} face;

// A point that is still outside the hull, by `height` above `face`.
typedef struct conflict {
    dvec at; // in whole grid steps
    double height;
    uint32_t face;
    uint32_t source; // its index in the cloud
} conflict;

typedef struct builder {
    const physd_array *points;
    quickhull *out;
    conflict *conflicts;
    uint32_t conflict_count;
    double tolerance; // in grid steps
    dvec corners[POLYTOPE_CORNERS];
    face faces[POLYTOPE_FACES];
    uint32_t face_count; // living or not
    uint16_t face_of_edge[POLYTOPE_CORNERS][POLYTOPE_CORNERS];
} builder;

static vec3 cloud_point(const builder *w, uint32_t index) {
    return *(const vec3 *)array_item(w->points, index);
}

static bool sees(const builder *w, const face *f, dvec p) {
    int64_t m[3][3];
    for (uint32_t k = 0; k < 3; k++) {
        const dvec d = dvec_sub(w->corners[f->corners[k]], p);
        m[k][0] = (int64_t)d.x;
        m[k][1] = (int64_t)d.y;
        m[k][2] = (int64_t)d.z;
    }
    __int128 volume = 0;
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t j = next_corner(i), k = next_corner(j);
        volume += (__int128)m[0][i] * (m[1][j] * m[2][k] - m[1][k] * m[2][j]);
    }
    return volume < 0;
}

static double height_over(const face *f, dvec p) {
    return dvec_dot(f->normal, p) - f->offset;
}

static uint8_t add_corner(builder *w, const conflict *o) {
    const uint32_t index = w->out->corner_count++;
    w->corners[index] = o->at;
    w->out->corners[index] = cloud_point(w, o->source);
    return (uint8_t)index;
}

static uint16_t add_face(builder *w, uint8_t a, uint8_t b, uint8_t c) {
    uint16_t index = 0;
    while (w->faces[index].alive)
        index++;
    w->face_count = max_u32(w->face_count, index + 1U);
    const dvec normal = dvec_normalize(dvec_area(w->corners[a], w->corners[b], w->corners[c]));
    w->faces[index] = (face){{a, b, c}, true, normal, dvec_dot(normal, w->corners[a])};
    w->face_of_edge[a][b] = w->face_of_edge[b][c] = w->face_of_edge[c][a] = index;
    return index;
}

// Hands the conflicts of the `gone` faces to the fresh ones, and forgets those that are now inside.
static void reassign(builder *w, const bool *gone, const uint16_t *fresh, uint32_t fresh_count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < w->conflict_count; i++) {
        conflict o = w->conflicts[i];
        if (gone[o.face]) {
            o.height = 0;
            for (uint32_t k = 0; k < fresh_count; k++) {
                const double height = height_over(&w->faces[fresh[k]], o.at);
                if (height > o.height) {
                    o.height = height;
                    o.face = fresh[k];
                }
            }
        }
        if (o.height > w->tolerance)
            w->conflicts[kept++] = o;
    }
    w->conflict_count = kept;
}

// ---- The first tetrahedron ----------------------------------------------------------------------

// Of points that are equally far out, such as those along an edge, the one furthest from the middle
// is a true corner. This much of a head start outweighs their jitter and little else.
static double cornerness(dvec p, double height) {
    return 0.1 * height * dvec_dot(p, p) / (GRID_STEPS * GRID_STEPS);
}

// The point furthest from the flat through `base` that has `count` unit directions, with the step
// to it from there.
static const conflict *furthest_from(const builder *w, dvec base, const dvec *directions,
                                     uint32_t count, dvec *step) {
    const conflict *best = w->conflicts;
    double highest = -1;
    for (const conflict *o = w->conflicts; o < w->conflicts + w->conflict_count; o++) {
        dvec d = dvec_sub(o->at, base);
        for (uint32_t k = 0; k < count; k++)
            d = dvec_add_scaled(d, directions[k], -dvec_dot(d, directions[k]));
        const double distance = dvec_length(d), score = distance + cornerness(o->at, distance);
        if (score > highest) {
            highest = score;
            best = o;
            *step = d;
        }
    }
    return best;
}

// `noise` is what rounding has done to the points, in grid steps.
static physd_status begin(builder *w, double noise, physd_error *error) {
    static const char *const flats[] = {"at one place", "on one line", "in one plane"};
    dvec directions[3] = {0}, step = {0};
    add_corner(w, furthest_from(w, (dvec){0}, directions, 0, &step));
    for (uint32_t k = 0; k < 3; k++) {
        add_corner(w, furthest_from(w, w->corners[0], directions, k, &step));
        if (dvec_length(step) <= 4 * noise)
            return error_set(error, PHYSD_INVALID,
                             "points all lie %s, and a hull needs some that enclose a volume",
                             flats[k]);
        directions[k] = dvec_normalize(step);
    }
    const double by_length = COPLANAR_SHARE * GRID_STEPS;
    const double by_thickness = COPLANAR_THICKNESS_SHARE * dvec_length(step);
    w->tolerance = (by_length < by_thickness ? by_length : by_thickness) + noise;

    const bool inverted = sees(w, &(face){.corners = {0, 1, 2}}, w->corners[3]);
    const uint8_t b = inverted ? 2 : 1, c = inverted ? 1 : 2;
    uint16_t fresh[4];
    fresh[0] = add_face(w, 0, b, c);
    fresh[1] = add_face(w, b, 0, 3);
    fresh[2] = add_face(w, c, b, 3);
    fresh[3] = add_face(w, 0, c, 3);
    reassign(w, (const bool[]){true}, fresh, 4);
    return PHYSD_OK;
}

// ---- Growing ------------------------------------------------------------------------------------

static const conflict *next_corner_of(const builder *w) {
    const conflict *best = w->conflicts, *end = w->conflicts + w->conflict_count;
    for (const conflict *o = best; o < end; o++)
        best = o->height > best->height ? o : best;
    const face *f = &w->faces[best->face];
    double highest = 0;
    for (const conflict *o = w->conflicts; o < end; o++) {
        const double height = height_over(f, o->at), score = height + cornerness(o->at, height);
        if (score > highest) {
            highest = score;
            best = o;
        }
    }
    return best;
}

static void grow(builder *w) {
    const uint8_t apex = add_corner(w, next_corner_of(w));
    bool gone[POLYTOPE_FACES] = {0};
    for (uint32_t i = 0; i < w->face_count; i++)
        gone[i] = w->faces[i].alive && sees(w, &w->faces[i], w->corners[apex]);
    uint8_t rim[POLYTOPE_CORNERS][2];
    uint32_t rim_count = 0;
    for (uint32_t i = 0; i < w->face_count; i++) {
        for (uint32_t k = 0; gone[i] && k < 3; k++) {
            const uint8_t from = w->faces[i].corners[k], to = w->faces[i].corners[next_corner(k)];
            w->faces[i].alive = false;
            if (!gone[w->face_of_edge[to][from]]) {
                rim[rim_count][0] = from;
                rim[rim_count++][1] = to;
            }
        }
    }
    uint16_t fresh[POLYTOPE_CORNERS];
    for (uint32_t i = 0; i < rim_count; i++)
        fresh[i] = add_face(w, rim[i][0], rim[i][1], apex);
    reassign(w, gone, fresh, rim_count);
}

static void write_triangles(const builder *w) {
    uint16_t numbers[POLYTOPE_FACES];
    for (uint32_t i = 0; i < w->face_count; i++) {
        numbers[i] = (uint16_t)w->out->triangle_count;
        w->out->triangle_count += w->faces[i].alive;
    }
    for (uint32_t i = 0; i < w->face_count; i++) {
        const uint8_t *corners = w->faces[i].corners;
        for (uint32_t k = 0; w->faces[i].alive && k < 3; k++) {
            quickhull_triangle *t = &w->out->triangles[numbers[i]];
            t->corners[k] = corners[k];
            t->neighbours[k] = numbers[w->face_of_edge[corners[next_corner(k)]][corners[k]]];
        }
    }
}

static physd_status run(builder *w, physd_error *error) {
    aabb bounds = AABB_EMPTY;
    for (uint32_t i = 0; i < w->conflict_count; i++)
        bounds = aabb_include(bounds, cloud_point(w, i));
    const dvec middle = dvec_from(aabb_center(bounds));
    const double scale = GRID_STEPS / 2 / (double)max_f(vec3_largest(aabb_half(bounds)), TOUCHING);
    for (uint32_t i = 0; i < w->conflict_count; i++) {
        const dvec p = dvec_scale(dvec_sub(dvec_from(cloud_point(w, i)), middle), scale);
        w->conflicts[i] = (conflict){.at = {trunc(p.x), trunc(p.y), trunc(p.z)}, .source = i};
    }
    const float furthest = vec3_largest(vec3_max(vec3_abs(bounds.min), vec3_abs(bounds.max)));
    TRY(begin(w, scale * (double)(ROUNDING * furthest + TOUCHING), error));
    while (w->conflict_count > 0 && w->out->corner_count < POLYTOPE_CORNERS)
        grow(w);
    write_triangles(w);
    w->out->tolerance = w->tolerance / scale;
    return PHYSD_OK;
}

physd_status quickhull_build(const physd_array *points, quickhull *out, physd_error *error) {
    if (points->count < 4)
        return error_set(error, PHYSD_INVALID,
                         "points must be 4 or more, to enclose a volume (got %u)", points->count);
    memory m = {0};
    builder *w = MEMORY_ARRAY(&m, builder, 1);
    conflict *conflicts = MEMORY_ARRAY(&m, conflict, points->count);
    physd_status status;
    if (m.failed) {
        status = geometry_out_of_memory(error);
    } else {
        w->points = points;
        w->out = out;
        w->conflicts = conflicts;
        w->conflict_count = points->count;
        out->corner_count = out->triangle_count = 0;
        status = run(w, error);
    }
    memory_free(&m);
    return status;
}
