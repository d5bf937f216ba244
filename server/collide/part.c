#include "server/collide/part.h"

#include "server/collide/precise.h"

part_name part_name_of(const shape *s, uint32_t slot) {
    const geometry *g = s->geometry;
    switch (s->type) {
    case PHYSD_SHAPE_COMPOUND:
        return (part_name){g->children[slot].part, g->children[slot].shape.material};
    case PHYSD_SHAPE_MESH:
        return (part_name){g->triangles[slot].part, (uint16_t)g->triangles[slot].material};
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
        corners[k] = g->vertices[g->triangles[slot].corners[k]];
}

uint32_t part_wings(const shape *s, uint32_t slot, vec3 wings[3]) {
    const geometry *g = s->geometry;
    if (s->type == PHYSD_SHAPE_HEIGHTFIELD)
        return heightfield_wings(&g->field, slot, wings);
    if (s->type == PHYSD_SHAPE_SDF)
        return sdf_wings(&g->sdf, slot, wings);
    uint32_t present = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t wing = g->triangles[slot].wings[k];
        if (wing != NO_WING) {
            wings[k] = g->vertices[wing];
            present |= 1U << k;
        }
    }
    return present;
}

void parts_prefetch(const shape *s, const uint32_t *slots, uint32_t count) {
    const geometry *g = s->geometry;
    for (uint32_t i = 0; s->type == PHYSD_SHAPE_MESH && i < count; i++) {
        __builtin_prefetch(&g->bends[slots[i]]);
        for (uint32_t k = 0; k < 3; k++)
            __builtin_prefetch(&g->vertices[g->triangles[slots[i]].corners[k]]);
    }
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

void part_walk_begin(part_walk *walk, const shape *s, aabb start, vec3 direction) {
    if (shape_is_convex(s)) {
        walk->kind = WALK_WHOLE;
    } else if (s->type == PHYSD_SHAPE_HEIGHTFIELD) {
        walk->kind = WALK_GRID;
        grid_walk_begin(&walk->grid, s->geometry, start, direction);
    } else if (s->type == PHYSD_SHAPE_SDF) {
        walk->kind = WALK_SDF;
        sdf_walk_begin(&walk->sdf, &s->geometry->sdf, start, direction);
    } else if (vec3_is_zero(direction)) {
        walk->kind = WALK_OVERLAP;
        tree_overlap_begin(&walk->overlap, &s->geometry->tree, start);
    } else {
        walk->kind = WALK_CAST;
        tree_cast_begin(&walk->cast, &s->geometry->tree, start, direction);
    }
}

bool part_walk_next(part_walk *walk, float max_distance, uint32_t *slot) {
    switch (walk->kind) {
    case WALK_WHOLE:
        walk->kind = WALK_DONE;
        *slot = 0;
        return true;
    case WALK_OVERLAP:
        return tree_overlap_next(&walk->overlap, slot);
    case WALK_CAST:
        return tree_cast_next(&walk->cast, max_distance, slot);
    case WALK_GRID:
        return grid_walk_next(&walk->grid, max_distance, slot);
    case WALK_SDF:
        return sdf_walk_next(&walk->sdf, max_distance, slot);
    default:
        return false;
    }
}
