#include "server/collide/shapes/part.h"

#include "server/collide/shapes/precise.h"

part_name part_name_of(const shape *s, uint32_t slot) {
    const geometry *g = s->geometry;
    switch (s->type) {
    case PHYSD_SHAPE_COMPOUND:
        return (part_name){g->children[slot].part, g->children[slot].shape.material};
    case PHYSD_SHAPE_MESH:
        return (part_name){g->quads[slot / QUAD].parts[slot % QUAD],
                           g->quads[slot / QUAD].materials[slot % QUAD]};
    case PHYSD_SHAPE_HEIGHTFIELD:
        return (part_name){slot, g->field.materials ? g->field.materials[slot / 2] : s->material};
    case PHYSD_SHAPE_SDF:
        return (part_name){sdf_sample_behind(&g->sdf, slot), s->material};
    default:
        return (part_name){0, s->material};
    }
}

void part_place_solid(convex *c, const shape *s, uint32_t slot, pose at) {
    if (s->type == PHYSD_SHAPE_COMPOUND) {
        const compound_child *child = &s->geometry->children[slot];
        convex_place(c, &child->shape, pose_mul(at, child->pose));
    } else {
        convex_place(c, s, at);
    }
}

__attribute__((flatten)) void part_place(convex *c, const shape *s, uint32_t slot, vec3 origin) {
    if (shape_is_solid(s)) {
        part_place_solid(c, s, slot, (pose){vec3_neg(origin), QUAT_IDENTITY});
        return;
    }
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

void part_corners(const shape *s, uint32_t slot, vec3 corners[3]) {
    const geometry *g = s->geometry;
    if (s->type == PHYSD_SHAPE_HEIGHTFIELD) {
        heightfield_corners(&g->field, slot, corners);
        return;
    }
    if (s->type == PHYSD_SHAPE_SDF) {
        sdf_corners(&g->sdf, slot, corners);
        return;
    }
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++)
        corners[k] = quad3_get(&g->quads[slot / QUAD].corners[k], slot % QUAD);
}

uint32_t part_wings(const shape *s, uint32_t slot, vec3 wings[3]) {
    const geometry *g = s->geometry;
    if (s->type == PHYSD_SHAPE_HEIGHTFIELD)
        return heightfield_wings(&g->field, slot, wings);
    if (s->type == PHYSD_SHAPE_SDF)
        return sdf_wings(&g->sdf, slot, wings);
    uint32_t present = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t wing = g->wings[slot].vertices[k];
        if (wing != NO_WING) {
            wings[k] = g->vertices[wing];
            present |= 1U << k;
        }
    }
    return present;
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
    return bends;
}
