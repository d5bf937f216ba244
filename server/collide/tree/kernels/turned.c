#include "server/collide/tree/tree_node.h"
#include "server/collide/tree/tree_turned.h"

// The children that no face of either box separates from it. Their lengths are doubled, and their
// sizes have room for rounding.
INLINE uint32_t children_met(const tree_node *n, const turned_box *box) {
    lanes at[3], size[3], reach[3] = {0}, gap = LANES_ZERO;
    UNROLLED
    for (uint32_t i = 0; i < 3; i++) {
        at[i] = n->bounds[0][i] + n->bounds[1][i] - 2 * vec3_at(box->center, i);
        size[i] = reach[i] = (n->bounds[1][i] - n->bounds[0][i]) * (1 + 32 * FLT_EPSILON);
    }
    UNROLLED
    for (uint32_t k = 0; k < 3; k++) {
        const vec3 axis = k == 0 ? box->axes.x : k == 1 ? box->axes.y : box->axes.z;
        const lanes whole = lanes_splat(2 * vec3_at(box->half, k));
        lanes along = LANES_ZERO, span = whole;
        UNROLLED
        for (uint32_t i = 0; i < 3; i++) {
            const lanes part = lanes_splat(vec3_at(axis, i));
            along += at[i] * part;
            span += size[i] * lanes_abs(part);
            reach[i] += whole * lanes_abs(part);
        }
        gap = lanes_max(gap, lanes_abs(along) - span);
    }
    UNROLLED
    for (uint32_t i = 0; i < 3; i++)
        gap = lanes_max(gap, lanes_abs(at[i]) - reach[i]);
    return ~lanes_bits(lanes_positive(gap)) & ((1U << n->count) - 1);
}

static bool find(const tree *t, const turned_box *boxes, uint32_t count, tree_findings *out) {
    struct tree_finding nodes[TREE_FINDINGS_MAX];
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        nodes[i] = (struct tree_finding){0, i};
    for (uint32_t next = 0; next < count; next++) {
        if (max_u32(count, found) > TREE_FINDINGS_MAX - TREE_WIDTH)
            return false;
        const tree_node *n = &t->nodes[nodes[next].item];
        const uint32_t box = nodes[next].box;
        FOR_EACH_BIT (lane, children_met(n, &boxes[box])) {
            const uint32_t child = n->children[lane], is_leaf = child / TREE_LEAF;
            nodes[count] = out->all[found] = (struct tree_finding){child & ~TREE_LEAF, box};
            count += !is_leaf;
            found += is_leaf;
            prefetch_child(t, child);
        }
    }
    out->count = found;
    return true;
}

DEFINE_KERNELS(turned_kernels) = {find};
