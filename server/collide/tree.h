// A bounding-volume tree with eight children to a node, whose boxes are tested in one go.
//
// Edits are quick and careless: they only widen boxes, and mark the nodes that they pass. Once
// enough of them have added up, the marked part is built afresh around the untouched subtrees. So
// upkeep costs in proportion to what moved. The order in which a query gives its items depends on
// that history, and must not decide anything.
#pragma once

#include "server/base/memory.h"
#include "server/math/aabb.h"
#include "server/math/lanes.h"

enum {
    TREE_WIDTH = 8,
    TREE_MAX_HEIGHT = 32,
    TREE_STACK = (TREE_MAX_HEIGHT + 1) * TREE_WIDTH,
};

typedef struct tree_node tree_node;
typedef struct tree_entry tree_entry;

typedef struct tree {
    tree_node *nodes; // the root is the first
    uint32_t node_count;
    uint32_t free_node; // 0 for none
    uint32_t marked;    // nodes
    uint32_t wear;      // boxes widened or passed by edits since the last build
    uint32_t *places;   // by item: its node times TREE_WIDTH, plus its lane
    tree_entry *entries;
    memory memory, edit_memory;
} tree;

// An empty tree for items from 0 to below `capacity`. Nothing allocates after this.
bool tree_create(tree *t, uint32_t capacity);

// A tree that is never edited, in which item i has boxes[i].
bool tree_build(tree *t, const aabb *boxes, uint32_t count);

// Also of a zeroed tree, or one that could not be made.
void tree_destroy(tree *t);

void tree_insert(tree *t, uint32_t item, aabb box);
void tree_remove(tree *t, uint32_t item);

// For a box near the item's old one. After a jump, remove and insert it.
void tree_move(tree *t, uint32_t item, aabb box);

// Rebuilds what edits have worn, if that is due. Call it after a batch of them.
void tree_tidy(tree *t);

// Bunch i has the items from starts[i] to starts[i + 1].
typedef struct bunches {
    uint32_t count;
    uint32_t *items, *starts;
} bunches;

// Sorts one box or more into nearly full bunches of neighbours, which a tree can then take as its
// items. `most` is a power of two. False if there is no memory.
bool tree_bunch(const aabb *boxes, uint32_t count, uint32_t most, memory *m, bunches *out);

// ---- Queries ------------------------------------------------------------------------------------

// The items whose boxes overlap a box.
typedef struct tree_overlap {
    const tree_node *nodes;
    aabb box;
    uint32_t depth;
    uint32_t stack[TREE_STACK];
} tree_overlap;

void tree_overlap_begin(tree_overlap *query, const tree *t, aabb box);
bool tree_overlap_next(tree_overlap *query, uint32_t *item);

// Four boxes that are not in the tree: their min and max, by axis.
typedef struct four_boxes {
    half_lanes bounds[2][3];
} four_boxes;

// A bit for each of them that the query would give.
uint32_t tree_overlap_meets(const tree_overlap *query, const four_boxes *boxes);

// The items whose boxes a moving box meets, roughly nearest first. It errs toward meeting.
typedef struct tree_cast {
    const tree_node *nodes;
    struct tree_slab {
        half_lanes lead, trail; // the faces of the moving box that enter first and leave last
        half_lanes inverse;     // of the direction
        uint32_t near, far;     // which of a box's six bounds they meet
    } slabs[3];
    uint32_t depth;
    struct tree_visit {
        uint32_t child;
        float distance;
    } stack[TREE_STACK];
} tree_cast;

// For a ray, `start` is a box of no size. Distances are in lengths of `direction`.
void tree_cast_begin(tree_cast *query, const tree *t, aabb start, vec3 direction);

// `max_distance` may shrink from call to call, as hits are found.
bool tree_cast_next(tree_cast *query, float max_distance, uint32_t *item);
uint32_t tree_cast_meets(const tree_cast *query, float max_distance, const four_boxes *boxes);
