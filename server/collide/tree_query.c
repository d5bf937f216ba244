// Searching a tree with a box, at rest or moving.
//
// This is compiled for the plainest processor, where eight lanes at once go through memory and take
// twice the time. So a node is tested in halves.
#include "server/collide/tree_node.h"

void tree_overlap_begin(tree_overlap *query, const tree *t, aabb box) {
    query->nodes = t->nodes;
    query->box = box;
    query->depth = 1;
    query->stack[0] = 0;
}

// Four boxes, wherever they lie: each of the six bounds is `stride` after the one before.
typedef struct four {
    const half_lanes *bounds;
    size_t stride;
} four;

INLINE four half_of(const tree_node *n, uint32_t half) {
    return (four){(const half_lanes *)n->bounds + half, 2};
}

INLINE half_lanes bound(four boxes, uint32_t index) {
    return boxes.bounds[boxes.stride * index];
}

INLINE uint32_t overlapping(four boxes, const aabb *box) {
    half_lanes gap = {-1, -1, -1, -1};
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; axis++)
        gap = half_max(gap, half_max(bound(boxes, axis) - vec3_at(box->max, axis),
                                     vec3_at(box->min, axis) - bound(boxes, 3 + axis)));
    return half_bits((half_lanes)(gap > 0)) ^ 15;
}

uint32_t tree_overlap_meets(const tree_overlap *query, const four_boxes *boxes) {
    return overlapping((four){(const half_lanes *)boxes, 1}, &query->box);
}

bool tree_overlap_next(tree_overlap *query, uint32_t *item) {
    const aabb box = query->box;
    for (uint32_t depth = query->depth; depth > 0;) {
        const uint32_t child = query->stack[--depth];
        if (child & TREE_LEAF) {
            query->depth = depth;
            *item = child & ~TREE_LEAF;
            return true;
        }
        const tree_node *n = &query->nodes[child];
        const uint32_t met = overlapping(half_of(n, 0), &box) | overlapping(half_of(n, 1), &box)
                                                                    << 4;
        FOR_EACH_BIT (lane, met & ((1U << n->count) - 1))
            query->stack[depth++] = n->children[lane];
    }
    query->depth = 0;
    return false;
}

// Finite, so that a box's face in the plane of the ray gives no 0 times infinity.
static float finite_inverse(float x) {
    return fabsf(x) > 1e-20f ? 1 / x : 1e20f;
}

void tree_cast_begin(tree_cast *query, const tree *t, aabb start, vec3 direction) {
    const aabb box = aabb_grow(aabb_at(start, (point){0}), 1e-7f); // a ray along a face is inside
    const half_lanes zero = {0};
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; axis++) {
        const float inverse = finite_inverse(vec3_at(direction, axis));
        const float low = vec3_at(box.min, axis), high = vec3_at(box.max, axis);
        const uint32_t backward = inverse < 0;
        query->slabs[axis] = (struct tree_slab){
            .lead = zero + (backward ? low : high),
            .trail = zero + (backward ? high : low),
            .inverse = zero + inverse,
            .near = 3 * backward + axis,
            .far = 3 * !backward + axis,
        };
    }
    query->nodes = t->nodes;
    query->depth = 1;
    query->stack[0] = (struct tree_visit){0};
}

// The slab test. Entries are moved nearer by more than rounding can have moved them away (Ize,
// "Robust BVH Ray Traversal", 2013), so that no ray slips between two boxes that touch.
INLINE uint32_t met_by(const tree_cast *query, four boxes, float max_distance,
                       half_lanes *distances) {
    half_lanes enter = {0}, leave = enter + max_distance;
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; axis++) {
        const struct tree_slab *slab = &query->slabs[axis];
        enter = half_max(enter, (bound(boxes, slab->near) - slab->lead) * slab->inverse);
        leave = half_min(leave, (bound(boxes, slab->far) - slab->trail) * slab->inverse);
    }
    *distances = enter * (1 - 8 * FLT_EPSILON);
    return half_bits((half_lanes)(leave < *distances)) ^ 15;
}

uint32_t tree_cast_meets(const tree_cast *query, float max_distance, const four_boxes *boxes) {
    return met_by(query, (four){(const half_lanes *)boxes, 1}, max_distance, &(half_lanes){0});
}

bool tree_cast_next(tree_cast *query, float max_distance, uint32_t *item) {
    struct tree_visit *stack = query->stack;
    for (uint32_t depth = query->depth; depth > 0;) {
        const struct tree_visit visit = stack[--depth];
        if (visit.distance > max_distance)
            continue;
        if (visit.child & TREE_LEAF) {
            query->depth = depth;
            *item = visit.child & ~TREE_LEAF;
            return true;
        }
        const tree_node *n = &query->nodes[visit.child];
        const uint32_t siblings = depth;
        union {
            half_lanes halves[2];
            float each[TREE_WIDTH];
        } distances;
        const uint32_t met = met_by(query, half_of(n, 0), max_distance, &distances.halves[0]) |
                             met_by(query, half_of(n, 1), max_distance, &distances.halves[1]) << 4;
        FOR_EACH_BIT (lane, met & ((1U << n->count) - 1)) {
            uint32_t at = depth++; // the nearest ends up on top
            for (; at > siblings && stack[at - 1].distance < distances.each[lane]; at--)
                stack[at] = stack[at - 1];
            stack[at] = (struct tree_visit){n->children[lane], distances.each[lane]};
        }
    }
    query->depth = 0;
    return false;
}
