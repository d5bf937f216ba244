#include "server/collide/tree/tree_node.h"
#include "server/collide/tree/tree_turned.h"

// A box as it is tested. Here all lengths are doubled.
typedef struct tester {
    vec3 center, size;
    vec3 reach; // along the tree's axes
    mat3 axes, extents;
} tester;

INLINE tester tester_of(const turned_box *box) {
    const mat3 extents = {vec3_abs(box->axes.x), vec3_abs(box->axes.y), vec3_abs(box->axes.z)};
    const vec3 size = vec3_scale(box->half, 2);
    return (tester){vec3_scale(box->center, 2), size, mat3_apply(&extents, size), box->axes,
                    extents};
}

INLINE lanes along(const lanes v[3], vec3 axis) {
    return v[0] * axis.x + v[1] * axis.y + v[2] * axis.z;
}

// The children that no face of either box separates from it, with room for rounding.
INLINE uint32_t children_met(const tree_node *n, const tester *t) {
    lanes at[3], size[3], upright[3];
    UNROLLED
    for (uint32_t i = 0; i < 3; i++) {
        at[i] = n->bounds[0][i] + n->bounds[1][i] - vec3_at(t->center, i);
        size[i] = (n->bounds[1][i] - n->bounds[0][i]) * (1 + 32 * FLT_EPSILON);
        upright[i] = lanes_abs(at[i]) - (size[i] + vec3_at(t->reach, i));
    }
    const lanes x = lanes_abs(along(at, t->axes.x)) - t->size.x - along(size, t->extents.x),
                y = lanes_abs(along(at, t->axes.y)) - t->size.y - along(size, t->extents.y),
                z = lanes_abs(along(at, t->axes.z)) - t->size.z - along(size, t->extents.z);
    const lanes gap = lanes_max(
        lanes_max(lanes_max(upright[0], upright[1]), lanes_max(upright[2], x)), lanes_max(y, z));
    return ~lanes_bits(lanes_positive(gap)) & ((1U << n->count) - 1);
}

// The lowest node that has all that the boxes may meet below it.
INLINE uint32_t common_node(const tree *t, const tester *testers, uint32_t count) {
    aabb all = AABB_EMPTY;
    for (const tester *box = testers; box < testers + count; box++)
        all = aabb_union(all,
                         aabb_around(vec3_scale(box->center, 0.5f), vec3_scale(box->reach, 0.5f)));
    for (uint32_t node = 0;;) {
        const tree_node *n = &t->nodes[node];
        lanes gap = LANES_ZERO;
        UNROLLED
        for (uint32_t i = 0; i < 3; i++)
            gap = lanes_max(gap, lanes_max(n->bounds[0][i] - vec3_at(all.max, i),
                                           vec3_at(all.min, i) - n->bounds[1][i]));
        const uint32_t met = lanes_bits(~lanes_positive(gap));
        if (!met || met & (met - 1) || n->children[__builtin_ctz(met)] & TREE_LEAF)
            return node;
        node = n->children[__builtin_ctz(met)];
    }
}

// Each child is written to both lists, and kept in one, which needs no branch.
static bool find(const tree *whole, const turned_box *boxes, uint32_t count, tree_findings *out) {
    const tree t = {.nodes = whole->nodes, .items = whole->items};
    tester testers[TREE_BOXES_MAX];
    tree_findings nodes;
    for (uint32_t i = 0; i < count; i++)
        testers[i] = tester_of(&boxes[i]);
    const uint32_t start = common_node(&t, testers, count);
    for (uint32_t i = 0; i < count; i++) {
        nodes.items[i] = start;
        nodes.boxes[i] = i;
    }
    uint32_t found = 0;
    for (uint32_t next = 0; next < count; next++) {
        if (max_u32(count, found) > TREE_FINDINGS_MAX - TREE_WIDTH)
            return false;
        const tree_node *n = &t.nodes[nodes.items[next]];
        const uint32_t box = nodes.boxes[next];
        FOR_EACH_BIT (lane, children_met(n, &testers[box])) {
            const uint32_t child = n->children[lane], is_leaf = child / TREE_LEAF;
            nodes.items[count] = out->items[found] = child & ~TREE_LEAF;
            nodes.boxes[count] = out->boxes[found] = box;
            count += !is_leaf;
            found += is_leaf;
            prefetch_child(&t, child);
        }
    }
    out->count = found;
    return true;
}

DEFINE_KERNELS(turned_kernels) = {find};
