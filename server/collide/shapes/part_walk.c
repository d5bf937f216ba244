// Walking over the parts of any shape that are near a box.
#include "server/collide/shapes/part.h"

void item_walk_unscale(item_walk *walk) {
    const vec3 one = shape_unscale(walk->shape, walk->start.min),
               other = shape_unscale(walk->shape, walk->start.max);
    walk->start = aabb_at((aabb){vec3_min(one, other), vec3_max(one, other)}, (point){0});
    walk->direction = shape_unscale(walk->shape, walk->direction);
}

INLINE bool next_item(item_walk *walk, float max_distance, uint32_t *item) {
    switch (walk->kind) {
    case WALK_WHOLE:
        walk->kind = WALK_DONE;
        *item = 0;
        return true;
    case WALK_OVERLAP:
        return tree_overlap_next(&walk->overlap, item);
    case WALK_CAST:
        return tree_cast_next(&walk->cast, max_distance, item);
    case WALK_NEAR: {
        const float stretch = vec3_largest(vec3_abs(shape_unscale(walk->shape, vec3_splat(1))));
        return tree_near_next(&walk->cast, max_distance * stretch, item);
    }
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
INLINE uint32_t boxes_met(const item_walk *walk, bool culled, const vec3x4 c[3],
                          float max_distance) {
    aabb box = walk->start;
    if (walk->kind == WALK_CAST) {
        if (culled)
            return UINT32_MAX;
        const vec3 travel = vec3_scale(walk->direction, (1 + ROUNDING) * max_distance);
        box = aabb_at(aabb_sweep(box, travel), (point){0});
    }
    return lanes_bits(spans_meet(c[0].x, c[1].x, c[2].x, box.min.x, box.max.x) &
                      spans_meet(c[0].y, c[1].y, c[2].y, box.min.y, box.max.y) &
                      spans_meet(c[0].z, c[1].z, c[2].z, box.min.z, box.max.z));
}

// Culls the triangles that wait, where they are in no packet as they lie in the shape's frame.
static void cull_waiting(part_walk *walk, float max_distance) {
    vec3x4 corners[3] = {0};
    FOR_EACH_BIT (lane, walk->waiting) {
        vec3 own[3];
        part_corners(walk->items.shape, walk->slots[lane], own);
        for (uint32_t k = 0; k < 3; k++)
            vec3x4_set(&corners[k], lane, own[k]);
    }
    walk->waiting = walk->cull(walk->context, corners, walk->waiting, max_distance);
}

// Has the triangles of a mesh's next packet wait, not yet culled. Returns their corners, or NULL.
INLINE const vec3x4 *take_packet(part_walk *walk, item_walk *items, uint32_t first_slot,
                                 float max_distance) {
    uint32_t index;
    if (!next_item(items, max_distance, &index))
        return NULL;
    const triangle_packet *q = &items->shape->geometry->packets[index];
    for (uint32_t lane = 0; lane < FLOAT4_LANES; lane++)
        walk->slots[lane] = first_slot + FLOAT4_LANES * index + lane;
    walk->waiting = q->present & boxes_met(items, walk->cull, q->corners, max_distance);
    return q->corners;
}

// The same for any other surface.
static bool take_four(part_walk *walk, item_walk *items, uint32_t first_slot, float max_distance) {
    uint32_t count = 0;
    for (; count < FLOAT4_LANES && next_item(items, max_distance, &walk->slots[count]); count++)
        walk->slots[count] += first_slot;
    if (count < FLOAT4_LANES)
        items->kind = WALK_DONE;
    walk->waiting = (1U << count) - 1;
    return count > 0;
}

// Each of these takes the next few parts, of which all may be culled. False if there are no more.

static bool take_of_mesh(part_walk *walk, float max_distance) {
    const vec3x4 *c = take_packet(walk, &walk->items, 0, max_distance);
    if (!c || !walk->waiting || !walk->cull)
        return c;
    const vec3 by = walk->items.shape->scale;
    vec3x4 scaled[3];
    if (shape_is_scaled(walk->items.shape)) {
        for (uint32_t k = 0; k < 3; k++)
            scaled[k] = (vec3x4){c[k].x * by.x, c[k].y * by.y, c[k].z * by.z};
        c = scaled;
    }
    walk->waiting = walk->cull(walk->context, c, walk->waiting, max_distance);
    return true;
}

static bool take_of_surface(part_walk *walk, item_walk *items, uint32_t first_slot,
                            float max_distance) {
    if (shape_types[items->shape->type]->in_packets
            ? !take_packet(walk, items, first_slot, max_distance)
            : !take_four(walk, items, first_slot, max_distance))
        return false;
    if (walk->waiting && walk->cull)
        cull_waiting(walk, max_distance);
    return true;
}

static void enter_child(part_walk *walk, const compound_child *child) {
    const item_walk *outer = &walk->items;
    // Turning rounds the path, and the child's corners, by a share of their distance.
    const aabb all = aabb_union(outer->start, outer->shape->geometry->bounds);
    const float reach = vec3_largest(vec3_max(vec3_abs(all.min), vec3_abs(all.max)));
    const aabb start = aabb_transform(outer->start, pose_relative(child->pose, POSE_IDENTITY));
    walk->child = child;
    item_walk_begin(&walk->in_child, &child->shape, aabb_grow(start, 4 * ROUNDING * reach),
                    quat_unrotate(child->pose.rotation, outer->direction));
}

static bool take_of_mixed(part_walk *walk, float max_distance) {
    if (walk->child &&
        take_of_surface(walk, &walk->in_child, walk->child->first_slot, max_distance))
        return true;
    walk->child = NULL;
    uint32_t index;
    if (!next_item(&walk->items, max_distance, &index))
        return false;
    const compound_child *child = &walk->items.shape->geometry->children[index];
    walk->slots[0] = child->first_slot;
    walk->waiting = shape_is_solid(&child->shape);
    if (!walk->waiting)
        enter_child(walk, child);
    return true;
}

bool part_walk_next(part_walk *walk, float max_distance, uint32_t *slot) {
    const uint16_t type = walk->items.shape->type;
    if (type != PHYSD_SHAPE_MESH && type != SHAPE_MIXED_COMPOUND && !walk->cull)
        return next_item(&walk->items, max_distance, slot);
    while (!walk->waiting)
        if (!(type == PHYSD_SHAPE_MESH ? take_of_mesh(walk, max_distance)
              : type == SHAPE_MIXED_COMPOUND
                  ? take_of_mixed(walk, max_distance)
                  : take_of_surface(walk, &walk->items, 0, max_distance)))
            return false;
    const uint32_t lane = 31 - (uint32_t)__builtin_clz(walk->waiting);
    *slot = walk->slots[lane];
    walk->waiting ^= 1U << lane;
    return true;
}
