// Searching a tree with several turned boxes at once. It goes breadth first, so that the waits for
// memory overlap.
#pragma once

#include "server/collide/tree/tree.h"

typedef struct turned_box {
    vec3 center, half;
    mat3 axes;
} turned_box;

enum { TREE_BOXES_MAX = 32, TREE_FINDINGS_MAX = 256 };

// Each item whose box may meet one of the boxes, with the index of that.
typedef struct tree_findings {
    uint32_t count;
    uint32_t items[TREE_FINDINGS_MAX], boxes[TREE_FINDINGS_MAX];
} tree_findings;

typedef struct turned_kernels {
    bool (*find)(const tree *t, const turned_box *boxes, uint32_t count, tree_findings *out);
} turned_kernels;

DECLARE_KERNELS(turned_kernels);

// False if there are too many to list. The tree is not empty.
static inline bool tree_find_in_turned(const tree *t, const turned_box *boxes, uint32_t count,
                                       tree_findings *out) {
    return KERNELS(turned_kernels)->find(t, boxes, count, out);
}

// Grown by a margin, and by as much as a test of it can round.
static inline turned_box turned_box_around(vec3 center, vec3 half, mat3 axes, float margin) {
    margin += 32 * FLT_EPSILON * (vec3_largest(vec3_abs(center)) + vec3_largest(half));
    return (turned_box){center, vec3_add(half, vec3_splat(margin)), axes};
}
