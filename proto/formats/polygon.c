// Ear clipping, in the coordinate plane that the face most nearly lies in.
#include "proto/formats/obj.h"

#include <math.h>

// A corner of what is left of the face, which is a ring.
typedef struct corner {
    double u, v;
    uint32_t before, after;
} corner;

// Twice the signed area: above 0 for a left turn.
static double turn(const corner *a, const corner *b, const corner *c) {
    return (b->u - a->u) * (c->v - a->v) - (b->v - a->v) * (c->u - a->u);
}

static bool same_place(const corner *a, const corner *b) {
    return a->u == b->u && a->v == b->v;
}

static double component(const physd_vec3 *p, uint32_t axis) {
    return (double)(const float[]){p->x, p->y, p->z}[axis % 3];
}

// Lays the face flat so that it runs counter-clockwise. Its normal is Newell's.
static void flatten(const physd_vec3 *vertices, const uint32_t *corners, uint32_t count,
                    corner *ring) {
    double normal[3] = {0};
    for (uint32_t i = 0; i < count; i++) {
        const physd_vec3 *p = &vertices[corners[i]], *q = &vertices[corners[(i + 1) % count]];
        for (uint32_t k = 0; k < 3; k++)
            normal[k] += (component(p, k + 1) - component(q, k + 1)) *
                         (component(p, k + 2) + component(q, k + 2));
    }
    uint32_t axis = fabs(normal[1]) > fabs(normal[0]);
    if (fabs(normal[2]) > fabs(normal[axis]))
        axis = 2;
    for (uint32_t i = 0; i < count; i++) {
        const physd_vec3 *p = &vertices[corners[i]];
        ring[i] = (corner){component(p, axis + 1) * copysign(1, normal[axis]),
                           component(p, axis + 2), (i + count - 1) % count, (i + 1) % count};
    }
}

// Corners in the same place as the ear's own do not block it: a hole is joined to the outline by an
// edge that is walked twice.
static bool is_ear(const corner *ring, const corner *b) {
    const corner *a = &ring[b->before], *c = &ring[b->after];
    if (same_place(a, b) || same_place(b, c))
        return true;
    if (turn(a, b, c) <= 0)
        return false;
    for (const corner *p = &ring[c->after]; p != a; p = &ring[p->after])
        if (turn(c, a, p) >= 0 && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && !same_place(p, a) &&
            !same_place(p, b) && !same_place(p, c))
            return false;
    return true;
}

void polygon_triangulate(const physd_vec3 *vertices, const uint32_t *corners, uint32_t count,
                         physd_triangle *triangles) {
    corner ring[LIMIT_FACE_CORNERS];
    flatten(vertices, corners, count, ring);
    uint32_t tip = 1;
    // A face that crosses itself or has no area can run out of ears. The rest is cut as it comes.
    bool has_ears = true;
    for (uint32_t left = count; left >= 3; left--) {
        for (uint32_t tried = 1; left > 3 && has_ears && !is_ear(ring, &ring[tip]); tried++) {
            tip = ring[tip].after;
            has_ears = tried < left;
        }
        const corner *ear = &ring[tip];
        *triangles++ = (physd_triangle){{corners[ear->before], corners[tip], corners[ear->after]}};
        ring[ear->before].after = ear->after;
        ring[ear->after].before = ear->before;
        tip = ear->after;
    }
}
