// Building a hull: triangles that lie in one plane become one face, and the whole a polytope.
#include "proto/error.h"
#include "server/collide/shapes/convex.h"
#include "server/collide/shapes/quickhull.h"

enum { NO_FACE = UINT16_MAX, NO_SIDE = UINT16_MAX };

// A side is a triangle times 3, plus the corner that one of its edges starts at.
typedef struct merger {
    quickhull hull;
    uint16_t face_of[POLYTOPE_FACES]; // by triangle
    uint32_t face_count;
    uint16_t starts[POLYTOPE_FACES + 1];
    uint16_t outlines[2 * POLYTOPE_EDGES]; // the sides around each face, in order
    dvec normals[POLYTOPE_FACES];
} merger;

static uint8_t side_start(const merger *m, uint32_t side) {
    return m->hull.triangles[side / 3].corners[side % 3];
}
static uint8_t side_end(const merger *m, uint32_t side) {
    return m->hull.triangles[side / 3].corners[next_corner(side % 3)];
}
static uint16_t face_beyond(const merger *m, uint32_t side) {
    return m->face_of[m->hull.triangles[side / 3].neighbours[side % 3]];
}
static dvec corner_at(const merger *m, uint32_t side) {
    return dvec_from(m->hull.corners[side_start(m, side)]);
}
static dvec area_of(const merger *m, uint32_t triangle) {
    return dvec_area(corner_at(m, 3 * triangle), corner_at(m, 3 * triangle + 1),
                     corner_at(m, 3 * triangle + 2));
}

// ---- Merging ------------------------------------------------------------------------------------

// Claims the free triangles around members[0] that lie in its plane. Returns the count of members.
static uint32_t flood(merger *m, uint16_t *members) {
    const dvec normal = dvec_normalize(area_of(m, members[0])), base = corner_at(m, 3 * members[0]);
    uint32_t count = 1;
    for (uint32_t i = 0; i < 3 * count; i++) {
        const uint16_t next = m->hull.triangles[members[i / 3]].neighbours[i % 3];
        bool joins = m->face_of[next] == NO_FACE;
        for (uint32_t k = 0; joins && k < 3; k++)
            joins =
                dvec_dot(normal, dvec_sub(base, corner_at(m, 3 * next + k))) <= m->hull.tolerance;
        if (joins) {
            m->face_of[next] = (uint16_t)m->face_count;
            members[count++] = next;
        }
    }
    return count;
}

// Writes the outline of the next face. False unless it is a single convex loop.
static bool trace(merger *m, const uint16_t *members, uint32_t member_count) {
    uint16_t leaving[POLYTOPE_CORNERS], side = NO_SIDE;
    memset(leaving, 0xff, sizeof leaving);
    uint32_t count = 0;
    dvec area = {0};
    for (uint32_t i = 0; i < 3 * member_count; i++) {
        const uint16_t candidate = (uint16_t)(3 * members[i / 3] + i % 3);
        if (i % 3 == 0)
            area = dvec_add_scaled(area, area_of(m, members[i / 3]), 1);
        if (face_beyond(m, candidate) == m->face_count)
            continue;
        if (leaving[side_start(m, candidate)] != NO_SIDE)
            return false;
        side = leaving[side_start(m, candidate)] = candidate;
        count++;
    }
    const dvec normal = m->normals[m->face_count] = dvec_normalize(area);
    uint16_t *outline = &m->outlines[m->starts[m->face_count]];
    for (uint32_t i = 0; i < count; i++, side = leaving[side_end(m, side)]) {
        if (i > 0 && side == outline[0])
            return false;
        outline[i] = side;
    }
    for (uint32_t i = 0; member_count > 1 && i < count; i++) {
        const dvec from = corner_at(m, outline[i]), to = corner_at(m, outline[(i + 1) % count]);
        const dvec outward = dvec_normalize(dvec_cross(dvec_sub(to, from), normal));
        for (uint32_t j = 0; j < count; j++)
            if (dvec_dot(outward, dvec_sub(corner_at(m, outline[j]), from)) > 4 * m->hull.tolerance)
                return false;
    }
    m->starts[m->face_count + 1] = (uint16_t)(m->starts[m->face_count] + count);
    return count >= 3;
}

// Large triangles go first, since their planes are the best known.
static void merge_faces(merger *m) {
    double areas[POLYTOPE_FACES];
    for (uint32_t i = 0; i < m->hull.triangle_count; i++) {
        m->face_of[i] = NO_FACE;
        areas[i] = dvec_length(area_of(m, i));
    }
    for (;; m->face_count++) {
        uint16_t members[POLYTOPE_FACES];
        members[0] = NO_FACE;
        for (uint32_t i = 0; i < m->hull.triangle_count; i++)
            if (m->face_of[i] == NO_FACE && (members[0] == NO_FACE || areas[i] > areas[members[0]]))
                members[0] = (uint16_t)i;
        if (members[0] == NO_FACE)
            return;
        m->face_of[members[0]] = (uint16_t)m->face_count;
        for (uint32_t count = flood(m, members); !trace(m, members, count);)
            m->face_of[members[--count]] = NO_FACE;
    }
}

// ---- The polytope -------------------------------------------------------------------------------

typedef struct hull_arrays {
    vec3x4 *corners;
    plane_x4 *planes;
    polytope_edge *edges;
    uint16_t *face_starts, *corner_starts, *corner_faces;
    uint8_t *face_corners;
} hull_arrays;

// One allocation, since a query reads from all of them.
static bool allocate(geometry *g, hull_arrays *a) {
    polytope *p = &g->hull;
    const size_t sides = 2 * (size_t)p->edge_count;
    const size_t size = float4_count(p->corner_count) * sizeof *a->corners +
                        float4_count(p->face_count) * sizeof *a->planes +
                        p->edge_count * sizeof *a->edges +
                        (p->face_count + p->corner_count + 2 + sides) * sizeof(uint16_t) + sides;
    p->corners = a->corners = memory_array(&g->memory, size, 1);
    if (!a->corners)
        return false;
    p->planes = a->planes = (plane_x4 *)(a->corners + float4_count(p->corner_count));
    p->edges = a->edges = (polytope_edge *)(a->planes + float4_count(p->face_count));
    p->face_starts = a->face_starts = (uint16_t *)(a->edges + p->edge_count);
    p->corner_starts = a->corner_starts = a->face_starts + p->face_count + 1;
    p->corner_faces = a->corner_faces = a->corner_starts + p->corner_count + 1;
    p->face_corners = a->face_corners = (uint8_t *)(a->corner_faces + sides);
    return true;
}

// Corners that ended up inside a face or the hull are left out.
static bool lay_out(const merger *m, geometry *g, hull_arrays *a) {
    const uint32_t sides = m->starts[m->face_count];
    uint16_t uses[POLYTOPE_CORNERS] = {0};
    uint8_t numbers[POLYTOPE_CORNERS];
    for (uint32_t i = 0; i < sides; i++)
        if (uses[side_start(m, m->outlines[i])]++ == 0)
            numbers[side_start(m, m->outlines[i])] = (uint8_t)g->hull.corner_count++;
    g->hull.face_count = m->face_count;
    g->hull.edge_count = sides / 2;
    if (!allocate(g, a))
        return false;

    for (uint32_t i = 0; i < m->hull.corner_count; i++) {
        if (uses[i]) {
            vec3x4_set(a->corners, numbers[i], m->hull.corners[i]);
            a->corner_starts[numbers[i]] = uses[i];
        }
    }
    for (uint32_t i = 0; i < g->hull.corner_count; i++)
        a->corner_starts[i + 1] += a->corner_starts[i];
    memcpy(a->face_starts, m->starts, (m->face_count + 1) * sizeof *m->starts);
    for (uint32_t i = 0, edges = 0; i < sides; i++) {
        const uint16_t side = m->outlines[i], face = m->face_of[side / 3];
        const uint8_t from = numbers[side_start(m, side)], to = numbers[side_end(m, side)];
        a->face_corners[i] = from;
        a->corner_faces[--a->corner_starts[from]] = face;
        if (from < to)
            a->edges[edges++] = (polytope_edge){from, to, face, face_beyond(m, side)};
    }
    return true;
}

// Moves the corners to be about the centre of mass, and puts each plane on its furthest corner.
static void center_and_measure(const merger *m, geometry *g, const hull_arrays *a) {
    const polytope *p = &g->hull;
    g->mass = polytope_mass(p);
    g->bounds = AABB_EMPTY;
    for (uint32_t i = 0; i < p->corner_count; i++) {
        const vec3 given = vec3x4_get(p->corners, i), centered = vec3_sub(given, g->mass.center);
        vec3x4_set(a->corners, i, centered);
        g->bounds = aabb_include(g->bounds, given);
        g->outer = max_f(g->outer, vec3_length(centered));
        g->hash = hash_words(g->hash, &given, sizeof given);
    }
    g->inner = FLT_MAX;
    a->planes[(p->face_count - 1) / FLOAT4_LANES].offset = float4_splat(SPARE_PLANE_OFFSET);
    for (uint32_t face = 0; face < p->face_count; face++) {
        const vec3 normal = dvec_round(m->normals[face]);
        const float offset = vec3_dot(normal, vec3x4_get(p->corners, polytope_support(p, normal)));
        vec3x4_set(&a->planes[face / FLOAT4_LANES].normal, face % FLOAT4_LANES, normal);
        a->planes[face / FLOAT4_LANES].offset[face % FLOAT4_LANES] = offset;
        g->inner = min_f(g->inner, offset);
    }
}

physd_status hull_build(const physd_shape_def *def, geometry *g, physd_error *error) {
    merger m = {0};
    TRY(quickhull_build(&def->points, &m.hull, error));
    merge_faces(&m);
    hull_arrays arrays;
    if (!lay_out(&m, g, &arrays))
        return geometry_out_of_memory(error);
    center_and_measure(&m, g, &arrays);
    return PHYSD_OK;
}
