#include "server/collide/shapes/part.h"

#include "server/base/math/dvec.h"

void part_place_solid(convex *c, const shape *s, uint32_t slot, pose at) {
    if (!shape_is_convex(s)) {
        compound_child room;
        const compound_child *child = child_of_solid(s, slot, &room);
        convex_place(c, &child->shape, pose_mul(at, child->pose));
    } else {
        convex_place(c, s, at);
    }
}

INLINE void place_triangle(convex *c, const shape *s, uint32_t slot, vec3 origin) {
    c->type = &triangle_type;
    c->kind = CONVEX_TRIANGLE;
    c->radius = c->inner = c->outer = 0;
    c->axes = MAT3_IDENTITY;
    vec3 corners[3];
    part_corners(s, slot, corners);
    c->normal = triangle_normal(corners);
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++)
        c->corners[k] = vec3_sub(corners[k], origin);
    c->origin =
        vec3_scale(vec3_add(vec3_add(c->corners[0], c->corners[1]), c->corners[2]), 1.f / 3);
}

// A part of a plane, of a compound with surfaces, or of a surface that is scaled.
__attribute__((noinline)) static void place_other(convex *c, const shape *s, uint32_t slot,
                                                  vec3 origin) {
    compound_child room;
    const compound_child *child = part_as_child(s, slot, &room);
    if (s->type == PHYSD_SHAPE_PLANE) {
        convex_place(c, s, (pose){vec3_neg(origin), QUAT_IDENTITY});
    } else if (child) {
        convex_place(c, &child->shape,
                     (pose){vec3_sub(child->pose.position, origin), child->pose.rotation});
    } else {
        place_triangle(c, s, slot, origin);
        if (vec3_is_zero(c->normal)) // rounding has flattened a sliver into a line
            c->normal = vec3_perpendicular(segment_between(c->corners[0], c->corners[1]).direction);
    }
}

__attribute__((flatten)) void part_place(convex *c, const shape *s, uint32_t slot, vec3 origin) {
    if (shape_is_solid(s))
        part_place_solid(c, s, slot, (pose){vec3_neg(origin), QUAT_IDENTITY});
    else if (!s->geometry->bends || shape_is_scaled(s))
        place_other(c, s, slot, origin);
    else
        place_triangle(c, s, slot, origin);
}

uint8_t surface_bend(const shape *s, uint32_t slot) {
    vec3 corners[3], wings[3];
    if (part_wings(s, slot, wings) != 7)
        return UINT8_MAX;
    part_corners(s, slot, corners);
    const vec3 normal = triangle_normal(corners);
    float chord_squared = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const vec3 beyond =
            triangle_normal((vec3[]){corners[next_corner(k)], corners[k], wings[k]});
        chord_squared = max_f(chord_squared, vec3_length_squared(vec3_sub(beyond, normal)));
    }
    return (uint8_t)min_f(sqrtf(chord_squared) / BEND_STEP + 0.5f, UINT8_MAX);
}

bool surface_measure_bends(geometry *g, physd_shape_type type, uint32_t count) {
    const shape surface = {.type = (uint16_t)type, .geometry = g};
    uint8_t *bends = MEMORY_ARRAY(&g->memory, uint8_t, count);
    for (uint32_t slot = 0; bends && slot < count; slot++)
        bends[slot] = surface_bend(&surface, slot);
    g->bends = bends;
    g->slot_count = count;
    return bends;
}
