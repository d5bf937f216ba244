// Walking over the parts of any shape that are near a box.
#include "server/collide/shapes/part.h"

// A slot; but of a mesh, a packet.
INLINE bool next_item(part_walk *walk, float max_distance, uint32_t *item) {
    switch (walk->kind) {
    case WALK_WHOLE:
        walk->kind = WALK_DONE;
        *item = 0;
        return true;
    case WALK_OVERLAP:
        return tree_overlap_next(&walk->overlap, item);
    case WALK_CAST:
        return tree_cast_next(&walk->cast, max_distance, item);
    case WALK_GRID:
        return grid_walk_next(&walk->grid, max_distance, item);
    case WALK_SDF:
        return sdf_walk_next(&walk->sdf, max_distance, item);
    default:
        return false;
    }
}

// ---- Four triangles at a time -------------------------------------------------------------------

INLINE int4 spans_meet(float4 a, float4 b, float4 c, float min, float max) {
    return (lanes_min(lanes_min(a, b), c) <= max) & (lanes_max(lanes_max(a, b), c) >= min);
}

// A cull function tests the path itself, which is tighter than the box around it.
static uint32_t boxes_met(const part_walk *walk, const vec3x4 c[3], float max_distance) {
    aabb box = walk->start;
    if (walk->kind == WALK_CAST) {
        if (walk->cull)
            return UINT32_MAX;
        const vec3 travel = vec3_scale(walk->direction, (1 + ROUNDING) * max_distance);
        box = aabb_at(aabb_sweep(box, travel), (point){0});
    }
    return lanes_bits(spans_meet(c[0].x, c[1].x, c[2].x, box.min.x, box.max.x) &
                      spans_meet(c[0].y, c[1].y, c[2].y, box.min.y, box.max.y) &
                      spans_meet(c[0].z, c[1].z, c[2].z, box.min.z, box.max.z));
}

static bool take_packet(part_walk *walk, float max_distance) {
    uint32_t index;
    if (!next_item(walk, max_distance, &index))
        return false;
    const triangle_packet *q = &walk->shape->geometry->packets[index];
    for (uint32_t lane = 0; lane < FLOAT4_LANES; lane++)
        walk->slots[lane] = FLOAT4_LANES * index + lane;
    walk->waiting = q->present & boxes_met(walk, q->corners, max_distance);
    if (walk->waiting && walk->cull)
        walk->waiting = walk->cull(walk->context, q->corners, walk->waiting, max_distance);
    return true;
}

// The other surfaces keep no packets, so one is made up to be culled.
static bool make_packet(part_walk *walk, float max_distance) {
    vec3x4 corners[3] = {0};
    uint32_t count = 0;
    for (; count < FLOAT4_LANES && next_item(walk, max_distance, &walk->slots[count]); count++) {
        vec3 own[3];
        part_corners(walk->shape, walk->slots[count], own);
        for (uint32_t k = 0; k < 3; k++)
            vec3x4_set(&corners[k], count, own[k]);
    }
    if (count < FLOAT4_LANES)
        walk->kind = WALK_DONE;
    if (count > 0)
        walk->waiting = walk->cull(walk->context, corners, (1U << count) - 1, max_distance);
    return count > 0;
}

bool part_walk_next(part_walk *walk, float max_distance, uint32_t *slot) {
    const bool is_mesh = shape_types[walk->shape->type]->in_packets;
    if (!is_mesh && !walk->cull)
        return next_item(walk, max_distance, slot);
    while (!walk->waiting)
        if (!(is_mesh ? take_packet(walk, max_distance) : make_packet(walk, max_distance)))
            return false;
    const uint32_t lane = 31 - (uint32_t)__builtin_clz(walk->waiting);
    *slot = walk->slots[lane];
    walk->waiting ^= 1U << lane;
    return true;
}
