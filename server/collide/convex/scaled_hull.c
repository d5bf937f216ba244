// A hull with a scale, as a part. Its polytope is scaled on the stack for each question that is put
// to it, which takes about as long as the answer.
#include "server/collide/narrow/support_face.h"

// The plane n . x = d becomes (n / s) . x = d, which is then normalised.
const polytope *polytope_scaled(const polytope *p, vec3 scale, polytope_room *room) {
    room->view = *p;
    room->view.corners = room->corners;
    room->view.planes = room->planes;
    for (uint32_t i = 0; i < float4_count(p->corner_count); i++) {
        const vec3x4 *c = &p->corners[i];
        room->corners[i] = (vec3x4){c->x * scale.x, c->y * scale.y, c->z * scale.z};
    }
    const vec3 inverse = {1 / scale.x, 1 / scale.y, 1 / scale.z};
    for (uint32_t i = 0; i < float4_count(p->face_count); i++) {
        const vec3x4 *own = &p->planes[i].normal;
        const vec3x4 n = {own->x * inverse.x, own->y * inverse.y, own->z * inverse.z};
        const float4 squared = vec3x4_dots(n, n); // 0 in a spare lane
        const float4 by = 1 / lanes_sqrt(lanes_select(squared > 0, squared, float4_splat(1)));
        room->planes[i] = (plane_x4){{n.x * by, n.y * by, n.z * by}, p->planes[i].offset * by};
    }
    if (scale_mirrors(scale)) {
        room->view.edges = room->edges;
        for (uint32_t i = 0; i < p->edge_count; i++) {
            const polytope_edge e = p->edges[i];
            room->edges[i] = (polytope_edge){e.from, e.to, e.right, e.left};
        }
    }
    return &room->view;
}

// The same part as a plain hull, for as long as the room lasts.
static convex plain_hull(const convex *c, polytope_room *room) {
    convex plain = *c;
    plain.hull = polytope_scaled(c->hull, c->scale, room);
    return plain;
}

static aabb scaled_bounds(const convex *c) {
    polytope_room room;
    const convex plain = plain_hull(c, &room);
    return hull_type.bounds(&plain);
}

static float scaled_reach(const convex *c) {
    polytope_room room;
    const convex plain = plain_hull(c, &room);
    return hull_type.reach(&plain);
}

static vec3 scaled_support(const convex *c, vec3 direction) {
    const uint32_t corner = polytope_support(c->hull, vec3_mul(direction, c->scale));
    return vec3_mul(vec3x4_get(c->hull->corners, corner), c->scale);
}

static void scaled_face(const convex *c, vec3 direction, const convex *other, support_face *out) {
    polytope_room room;
    const convex plain = plain_hull(c, &room);
    hull_type.face(&plain, direction, other, out);
    for (uint32_t i = 0; scale_mirrors(c->scale) && i < out->count / 2; i++) {
        const vec3 first = out->corners[i];
        out->corners[i] = out->corners[out->count - 1 - i];
        out->corners[out->count - 1 - i] = first;
    }
}

static separating_axis scaled_test_faces(const convex *a, const convex *b, float limit) {
    polytope_room room;
    const convex plain = plain_hull(a, &room);
    return hull_type.test_faces(&plain, b, limit);
}

static bool scaled_covers(const convex *c, vec3 p) {
    polytope_room room;
    const convex plain = plain_hull(c, &room);
    return hull_type.covers(&plain, p);
}

const shape_type scaled_hull_type = {
    .solid = true,
    .convex = true,
    .bounds = scaled_bounds,
    .reach = scaled_reach,
    .support = scaled_support,
    .face = scaled_face,
    .test_faces = scaled_test_faces,
    .covers = scaled_covers,
};

void scaled_hull_measure(convex *c, const shape *s) {
    polytope_room room;
    const polytope *hull = polytope_scaled(c->hull, s->scale, &room);
    float4 farthest = float4_splat(0);
    for (uint32_t i = 0; i < float4_count(hull->corner_count); i++)
        farthest = lanes_max(farthest, vec3x4_dots(hull->corners[i], hull->corners[i]));
    c->type = &scaled_hull_type;
    c->scale = s->scale;
    c->origin = convex_from_local(c, vec3_mul(s->geometry->mass.center, s->scale));
    c->inner = -polytope_height(hull, (vec3){0});
    c->outer = sqrtf(float4_largest(farthest)[0]);
}
