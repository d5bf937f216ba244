// A triangle of a surface, as a convex part.
#include "server/collide/narrow/support_face.h"

bool triangle_covers(const convex *triangle, vec3 p, float overhang) {
    for (uint32_t k = 0; k < 3; k++) {
        const vec3 edge = vec3_sub(triangle->corners[next_corner(k)], triangle->corners[k]);
        const float outside =
            vec3_dot(vec3_cross(edge, triangle->normal), vec3_sub(p, triangle->corners[k]));
        if (outside > 0 && outside * outside > overhang * overhang * vec3_length_squared(edge))
            return false;
    }
    return true;
}

static void triangle_face(const convex *c, vec3 direction, const convex *other, support_face *out) {
    (void)other;
    const bool front = vec3_dot(c->normal, direction) >= 0;
    out->normal = front ? c->normal : vec3_neg(c->normal);
    out->count = 3;
    out->corners[0] = c->corners[0];
    out->corners[1] = c->corners[front ? 1 : 2];
    out->corners[2] = c->corners[front ? 2 : 1];
}

static separating_axis triangle_test_faces(const convex *a, const convex *b, float limit) {
    (void)limit;
    return axis_of_slab(b, a->normal, a->corners[0], 0);
}

const shape_type triangle_type = {.face = triangle_face, .test_faces = triangle_test_faces};
