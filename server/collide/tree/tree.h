// A bounding-volume tree with eight children to a node, whose boxes are tested in one go.
//
// An edit only enlarges the boxes above it, and marks those nodes dirty. Once edits have cost as
// much as a build would, the dirty nodes are rebuilt over the clean subtrees. So upkeep costs in
// proportion to what moved. The order in which a query gives its items depends on that history, and
// must not decide anything.
#pragma once

#include "proto/base/isa.h"
#include "server/base/math/aabb.h"
#include "server/base/math/vec3x4.h"
#include "server/base/memory.h"

enum {
    TREE_WIDTH = 8,
    TREE_MAX_HEIGHT = 32,
    TREE_STACK = (TREE_MAX_HEIGHT + 1) * TREE_WIDTH,
    TREE_ITEM_BYTES = 3 * CACHE_LINE,
};

typedef struct tree_node tree_node;
typedef struct tree_entry tree_entry;

typedef struct tree {
    tree_node *nodes; // the root is the first
    uint32_t node_count, item_count;
    uint32_t free_node;  // 0 for none
    uint32_t dirty;      // nodes
    uint32_t edit_steps; // nodes that edits have visited since the last build
    uint32_t staged;     // entries
    uint32_t low_items;  // the fewest that it has held since it was last built whole
    uint64_t rebuilt;    // entries, in all builds: the measure of its upkeep
    uint32_t *places;    // by item: its node times TREE_WIDTH, plus its lane
    tree_entry *entries;
    const char *items; // or NULL; what searches should start to fetch, TREE_ITEM_BYTES for each
    memory memory, edit_memory;
} tree;

// An empty tree for items from 0 to below `capacity`. Nothing allocates after this.
bool tree_create(tree *t, uint32_t capacity);

// A tree that is never edited, in which item i has boxes[i].
bool tree_build(tree *t, const aabb *boxes, uint32_t count);

// Also of a zeroed tree, or one that could not be made.
void tree_destroy(tree *t);

void tree_clear(tree *t);
void tree_insert(tree *t, uint32_t item, aabb box);
void tree_remove(tree *t, uint32_t item);

// To insert many at once. Until the commit, the tree only takes removals and moves of its others.
void tree_stage(tree *t, uint32_t item, aabb box);
void tree_commit(tree *t);

// For a box near the item's old one. After a jump, remove and insert it.
void tree_move(tree *t, uint32_t item, aabb box);

// Rebuilds the dirty nodes, if that is due. Call it after a batch of them.
void tree_rebuild_if_due(tree *t);

// Cluster i has the items from starts[i] to starts[i + 1].
typedef struct box_clusters {
    uint32_t count;
    uint32_t *items, *starts;
} box_clusters;

// Sorts one box or more into nearly full clusters of neighbours, which a tree can then take as its
// items. `most` is a power of two. False if there is no memory.
bool tree_cluster(const aabb *boxes, uint32_t count, uint32_t most, memory *m, box_clusters *out);

// ---- Queries ------------------------------------------------------------------------------------

typedef struct tree_visitor {
    bool (*admits)(void *context, aabb box);     // it must admit any box around one that it admits
    bool (*visit)(void *context, uint32_t item); // false ends the walk
    void *context;
} tree_visitor;

// Visits the items whose boxes are admitted. Returns whether it got to the end.
bool tree_walk(const tree *t, tree_visitor v);

// The items whose boxes overlap a box.
typedef struct tree_overlap {
    const tree *tree;
    aabb box;
    uint32_t depth;
    uint32_t stack[TREE_STACK];
} tree_overlap;

// The items whose boxes a moving box meets, roughly nearest first. It errs toward meeting.
typedef struct tree_cast {
    const tree *tree;
    // By axis, with a lane to spare.
    float4 lead, trail; // the faces of the moving box that enter first and leave last
    float4 inverse;     // of the direction
    uint32_t depth;
    struct tree_visit {
        uint32_t child;
        float distance;
    } stack[TREE_STACK];
} tree_cast;

// There is a build for each instruction set. All give the same items in the same order.
typedef struct tree_kernels {
    bool (*overlap_next)(tree_overlap *query, uint32_t *item);
    bool (*cast_next)(tree_cast *query, float max_distance, uint32_t *item);
    bool (*near_next)(tree_cast *query, float max_distance, uint32_t *item);
} tree_kernels;

DECLARE_KERNELS(tree_kernels);

static inline void tree_overlap_begin(tree_overlap *query, const tree *t, aabb box) {
    query->tree = t;
    query->box = box;
    query->depth = t->item_count > 0;
    query->stack[0] = 0;
}

static inline bool tree_overlap_next(tree_overlap *query, uint32_t *item) {
    return query->depth > 0 && KERNELS(tree_kernels)->overlap_next(query, item);
}

// Takes the path of a cast through another tree.
static inline void tree_cast_again(tree_cast *query, const tree *t) {
    query->tree = t;
    query->depth = t->item_count > 0;
    query->stack[0] = (struct tree_visit){0};
}

// For a ray, `start` is a box of no size. Distances are in lengths of `direction`.
INLINE void tree_cast_begin(tree_cast *query, const tree *t, aabb start, vec3 direction) {
    const float4 way = float4_of(direction), min = float4_of(start.min), max = float4_of(start.max);
    // Finite, so that a box's face in the plane of the ray gives no 0 times infinity.
    query->inverse = 1 / lanes_select(lanes_abs(way) > 1e-20f, way, float4_splat(1e-20f));
    // A ray along a face is inside.
    const float4 slack = lanes_max(lanes_abs(min), lanes_abs(max)) * (2 * FLT_EPSILON) + 1e-7f;
    query->lead = lanes_select(way < -1e-20f, min - slack, max + slack);
    query->trail = lanes_select(way < -1e-20f, max + slack, min - slack);
    tree_cast_again(query, t);
}

// `max_distance` may shrink from call to call, as hits are found.
static inline bool tree_cast_next(tree_cast *query, float max_distance, uint32_t *item) {
    return query->depth > 0 && KERNELS(tree_kernels)->cast_next(query, max_distance, item);
}

// For a cast with no direction: the items whose boxes are within a distance of its start.
static inline bool tree_near_next(tree_cast *query, float max_distance, uint32_t *item) {
    return query->depth > 0 && KERNELS(tree_kernels)->near_next(query, max_distance, item);
}
