// The least penetration of two parts, by the expanding polytope algorithm (van den Bergen,
// "Proximity Queries and Penetration Depth Computation on 3D Game Objects", 2001).
//
// A polytope grows inside the difference a - b, always through its face nearest to the origin. That
// face bounds the depth from below, and each support plane bounds it from above. The polytope need
// not hold the origin at first: a face that has it outside counts as nearer than 0.
#include "server/base/math/dvec.h"
#include "server/collide/narrow/separating_axis.h"

enum { MOST_CORNERS = 64, MOST_FACES = 2 * MOST_CORNERS };

typedef struct edge {
    uint8_t from, to;
} edge;

typedef struct face {
    dvec normal;
    double offset;
    uint8_t corners[3];
} face;

typedef struct expansion {
    const convex *a, *b;
    uint32_t corner_count, face_count;
    dvec corners[MOST_CORNERS];
    vec3 on_a[MOST_CORNERS];
    face faces[MOST_FACES];
} expansion;

// Returns how far the new corner is along the normal.
static double add_corner(expansion *e, vec3 normal) {
    const uint32_t i = e->corner_count++;
    e->on_a[i] = convex_support(e->a, normal);
    e->corners[i] =
        dvec_sub(dvec_from(e->on_a[i]), dvec_from(convex_support(e->b, vec3_neg(normal))));
    return dvec_dot(e->corners[i], dvec_from(normal));
}

// False if it has no area, or there is no room.
static bool add_face(expansion *e, uint8_t i, uint8_t j, uint8_t k) {
    const dvec area = dvec_area(e->corners[i], e->corners[j], e->corners[k]);
    if (dvec_dot(area, area) < 1e-30 || e->face_count == MOST_FACES)
        return false;
    const dvec normal = dvec_normalize(area);
    e->faces[e->face_count++] = (face){normal, dvec_dot(normal, e->corners[i]), {i, j, k}};
    return true;
}

// With the two sides of a triangle.
static bool begin(expansion *e, vec3 guess) {
    e->corner_count = e->face_count = 0;
    add_corner(e, guess);
    add_corner(e, vec3_neg(guess));
    const vec3 line = dvec_round(dvec_sub(e->corners[1], e->corners[0]));
    const vec3 side = vec3_perpendicular(vec3_normalize_or(line, guess));
    if (add_corner(e, side) - dvec_dot(e->corners[0], dvec_from(side)) < (double)CAST_ACCURACY) {
        e->corner_count--;
        add_corner(e, vec3_neg(side));
    }
    return add_face(e, 0, 1, 2) && add_face(e, 2, 1, 0);
}

// An edge that two removed faces share is not on the horizon. Returns the new count.
static uint32_t toggle_edge(edge *horizon, uint32_t count, edge next) {
    for (uint32_t i = 0; i < count; i++) {
        if (horizon[i].from == next.to && horizon[i].to == next.from) {
            horizon[i] = horizon[count - 1];
            return count - 1;
        }
    }
    horizon[count] = next;
    return count + 1;
}

// Replaces the faces that the newest corner is above by a fan from their horizon.
static bool expand(expansion *e) {
    const uint8_t newest = (uint8_t)(e->corner_count - 1);
    edge horizon[3 * MOST_FACES];
    uint32_t count = 0;
    for (uint32_t i = e->face_count; i-- > 0;) {
        face *f = &e->faces[i];
        if (dvec_dot(f->normal, e->corners[newest]) - f->offset <= 1e-10)
            continue;
        for (uint32_t k = 0; k < 3; k++)
            count = toggle_edge(horizon, count, (edge){f->corners[k], f->corners[next_corner(k)]});
        *f = e->faces[--e->face_count];
    }
    for (uint32_t i = 0; i < count; i++)
        if (!add_face(e, horizon[i].from, horizon[i].to, newest))
            return false;
    return count > 0;
}

static face nearest_face(const expansion *e) {
    uint32_t nearest = 0;
    for (uint32_t i = 1; i < e->face_count; i++)
        nearest = e->faces[i].offset < e->faces[nearest].offset ? i : nearest;
    return e->faces[nearest];
}

// By the barycentric weights of the origin's projection, held to the face.
static vec3 point_on_a(const expansion *e, const face *f) {
    dvec sum = {0};
    double total = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t next = next_corner(k);
        const dvec area =
            dvec_cross(e->corners[f->corners[next]], e->corners[f->corners[next_corner(next)]]);
        const double signed_weight = dvec_dot(area, f->normal);
        const double weight = signed_weight > 1e-30 ? signed_weight : 1e-30;
        sum = dvec_add_scaled(sum, dvec_from(e->on_a[f->corners[k]]), weight);
        total += weight;
    }
    return dvec_round(dvec_scale(sum, 1 / total));
}

// It starts from the best flat face, and keeps that exact normal unless another is clearly better.
separating_axis epa_penetration(const convex *a, const convex *b, float limit) {
    const separating_axis flat =
        axis_wider(sat_faces(a, b, limit), axis_mirrored(sat_faces(b, a, limit)));
    expansion e;
    e.a = a;
    e.b = b;
    if (flat.separation > limit || !begin(&e, flat.normal))
        return flat;
    const float accuracy = min_f(DEPTH_ACCURACY, DEPTH_ACCURACY_SHARE * pair_inner(a, b));
    separating_axis best = flat;
    face nearest;
    do {
        nearest = nearest_face(&e);
        const vec3 normal = dvec_round(nearest.normal);
        const float separation = -(float)add_corner(&e, normal);
        if (separation > best.separation + CAST_ACCURACY)
            best = (separating_axis){.normal = normal, .separation = separation};
    } while (best.separation <= limit &&
             -(float)nearest.offset - best.separation > accuracy + CAST_ACCURACY &&
             e.corner_count < MOST_CORNERS && expand(&e));
    best.point = vec3_add_scaled(point_on_a(&e, &nearest), best.normal, best.separation);
    return best;
}
