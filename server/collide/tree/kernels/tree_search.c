// Searching a tree with a box, at rest or moving.
#include "server/collide/tree/tree_node.h"

// A node's children are tested a register at a time. Any more would go through memory, and take
// twice the time.
//
// Floats are compared by their bits, as integers: those that are not negative keep their order, and
// all others come before them. A search is one long chain of comparisons, and those of integers
// have the shorter latency.
enum { PARTS = TREE_WIDTH / SIMD_WIDTH };

// The bounds are numbered by axis, first the min and then the max.
INLINE vfloat bound(const tree_node *n, uint32_t number, uint32_t part) {
    return ((const vfloat *)n->bounds)[PARTS * number + part];
}

INLINE uint32_t children_but(const tree_node *n, uint32_t missed) {
    return ~missed & ((1U << n->count) - 1);
}

// ---- At rest ------------------------------------------------------------------------------------

INLINE uint32_t overlapping(const tree_node *n, const aabb *box) {
    uint32_t missed = 0;
    UNROLLED
    for (uint32_t part = 0; part < PARTS; part++) {
        vint gaps[3];
        UNROLLED
        for (uint32_t axis = 0; axis < 3; axis++)
            gaps[axis] = vint_max((vint)(bound(n, axis, part) - vec3_at(box->max, axis)),
                                  (vint)(vec3_at(box->min, axis) - bound(n, 3 + axis, part)));
        missed |= lanes_bits(vint_max(vint_max(gaps[0], gaps[1]), gaps[2]) > 0)
                  << SIMD_WIDTH * part;
    }
    return children_but(n, missed);
}

static bool overlap_next(tree_overlap *query, uint32_t *item) {
    const tree_node *nodes = query->tree->nodes;
    const aabb box = query->box;
    for (uint32_t depth = query->depth; depth > 0;) {
        const uint32_t child = query->stack[--depth];
        if (child & TREE_LEAF) {
            query->depth = depth;
            *item = child & ~TREE_LEAF;
            return true;
        }
        FOR_EACH_BIT (lane, overlapping(&nodes[child], &box)) {
            query->stack[depth++] = nodes[child].children[lane];
            prefetch_child(query->tree, nodes[child].children[lane]);
        }
    }
    query->depth = 0;
    return false;
}

// ---- Moving -------------------------------------------------------------------------------------

typedef struct path {
    struct slab {
        vfloat lead, trail, inverse;
        vfloat entry_inverse; // a little less, so that entries err toward the start
        uint32_t near, far;   // the bounds that the lead and the trail meet
    } slabs[3];
    vfloat max_distance;
} path;

typedef union distances {
    vint bits[PARTS];
    float each[TREE_WIDTH];
} distances;

INLINE path path_of(const tree_cast *query, float max_distance) {
    const vfloat zero = {0};
    path p = {.max_distance = max_distance + zero}; // never -0
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint32_t backward = query->inverse[axis] < 0;
        p.slabs[axis] = (struct slab){
            query->lead[axis] - zero,    query->trail[axis] - zero,
            query->inverse[axis] - zero, query->inverse[axis] * (1 - 8 * FLT_EPSILON) - zero,
            3 * backward + axis,         3 * !backward + axis};
    }
    return p;
}

// The slab test. Entries are moved nearer by more than rounding can have moved them away (Ize,
// "Robust BVH Ray Traversal", 2013), so that no ray slips between two boxes that touch.
INLINE uint32_t slab_test(const tree_node *n, const path *p, distances *out) {
    uint32_t missed = 0;
    UNROLLED
    for (uint32_t part = 0; part < PARTS; part++) {
        vint enter[3], leave[3];
        UNROLLED
        for (uint32_t axis = 0; axis < 3; axis++) {
            const struct slab *s = &p->slabs[axis];
            enter[axis] = (vint)((bound(n, s->near, part) - s->lead) * s->entry_inverse);
            leave[axis] = (vint)((bound(n, s->far, part) - s->trail) * s->inverse);
        }
        const vint last =
            vint_min(vint_min(leave[0], leave[1]), vint_min(leave[2], (vint)p->max_distance));
        out->bits[part] = vint_max(vint_max(enter[0], enter[1]), vint_max(enter[2], (vint){0}));
        missed |= lanes_bits(last < out->bits[part]) << SIMD_WIDTH * part;
    }
    return children_but(n, missed);
}

// The distances between boxes, for a path with no direction. They too err toward the start.
INLINE uint32_t gap_test(const tree_node *n, const path *p, distances *out) {
    uint32_t missed = 0;
    UNROLLED
    for (uint32_t part = 0; part < PARTS; part++) {
        vfloat squared = {0};
        UNROLLED
        for (uint32_t axis = 0; axis < 3; axis++) {
            const vint above = (vint)(bound(n, axis, part) - p->slabs[axis].lead);
            const vint below = (vint)(p->slabs[axis].trail - bound(n, 3 + axis, part));
            const vfloat gap = (vfloat)vint_max(vint_max(above, below), (vint){0});
            squared += gap * gap;
        }
        out->bits[part] = (vint)(lanes_sqrt(squared) * (1 - 8 * FLT_EPSILON));
        missed |= lanes_bits((vint)p->max_distance < out->bits[part]) << SIMD_WIDTH * part;
    }
    return children_but(n, missed);
}

// Gives the nearest child that is met, which would only wait on the stack, and stacks the others
// with the nearest on top. False if none is met.
INLINE bool descend(const tree *t, const path *p, bool moves, struct tree_visit **top,
                    uint32_t *child) {
    const tree_node *n = &t->nodes[*child];
    distances to;
    const uint32_t met = moves ? slab_test(n, p, &to) : gap_test(n, p, &to);
    if (!met)
        return false;
    uint32_t nearest = (uint32_t)__builtin_ctz(met);
    const struct tree_visit *siblings = *top;
    FOR_EACH_BIT (lane, met & (met - 1)) {
        const uint32_t swap = to.each[lane] < to.each[nearest] ? lane ^ nearest : 0;
        const struct tree_visit later = {n->children[lane ^ swap], to.each[lane ^ swap]};
        nearest ^= swap;
        prefetch_child(t, later.child);
        struct tree_visit *at = (*top)++;
        for (; at > siblings && at[-1].distance < later.distance; at--)
            at[0] = at[-1];
        *at = later;
    }
    *child = n->children[nearest];
    return true;
}

INLINE bool nearest_next(tree_cast *query, bool moves, float max_distance, uint32_t *item) {
    const tree t = {.nodes = query->tree->nodes, .items = query->tree->items};
    const path p = path_of(query, max_distance);
    for (struct tree_visit *top = query->stack + query->depth; top > query->stack;) {
        const struct tree_visit visit = *--top;
        uint32_t child = visit.child;
        bool is_met = visit.distance <= max_distance;
        while (is_met && !(child & TREE_LEAF))
            is_met = descend(&t, &p, moves, &top, &child);
        if (is_met) {
            query->depth = (uint32_t)(top - query->stack);
            *item = child & ~TREE_LEAF;
            return true;
        }
    }
    query->depth = 0;
    return false;
}

static bool cast_next(tree_cast *query, float max_distance, uint32_t *item) {
    return nearest_next(query, true, max_distance, item);
}

static bool near_next(tree_cast *query, float max_distance, uint32_t *item) {
    return nearest_next(query, false, max_distance, item);
}

DEFINE_KERNELS(tree_kernels) = {overlap_next, cast_next, near_next};
