// The inside of the tree, shared by the files that build, edit and search it.
#pragma once

#include "server/base/math/lanes.h"
#include "server/collide/tree/tree.h"

#define TREE_LEAF 0x80000000U // in a child: the rest is an item, not a node

// Children fill the first `count` lanes. The others hold AABB_EMPTY, which no query meets.
struct tree_node {
    lanes bounds[2][3]; // min and max, by axis
    uint32_t children[TREE_WIDTH];
    uint32_t place; // in its parent; in a free node, the next free one
    uint32_t items; // below it, unless it is dirty
    uint8_t count;
    uint8_t height; // at least the number of nodes on the longest way down, itself included
    bool dirty;
};

_Static_assert(sizeof(tree_node) == 4 * CACHE_LINE, "a node is whole cache lines");

// A child that waits for a parent.
struct tree_entry {
    aabb box;
    uint32_t child;
};

static inline aabb node_box(const tree_node *n, uint32_t lane) {
    return (aabb){{n->bounds[0][0][lane], n->bounds[0][1][lane], n->bounds[0][2][lane]},
                  {n->bounds[1][0][lane], n->bounds[1][1][lane], n->bounds[1][2][lane]}};
}

static inline void node_set_box(tree_node *n, uint32_t lane, aabb box) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        n->bounds[0][axis][lane] = vec3_at(box.min, axis);
        n->bounds[1][axis][lane] = vec3_at(box.max, axis);
    }
}

static inline tree_entry node_entry(const tree_node *n, uint32_t lane) {
    return (tree_entry){node_box(n, lane), n->children[lane]};
}

// The tree of a large mesh is far from fitting in the cache.
INLINE void prefetch_child(const tree *t, uint32_t child) {
    if (!t->items)
        return;
    const char *item = t->items + (size_t)(child & ~TREE_LEAF) * TREE_ITEM_BYTES;
    prefetch(child & TREE_LEAF ? item : (const char *)&t->nodes[child], sizeof(tree_node));
}

// Puts a child in a lane, and tells the child where it is.
static inline void node_set(tree *t, uint32_t node, uint32_t lane, tree_entry entry) {
    node_set_box(&t->nodes[node], lane, entry.box);
    t->nodes[node].children[lane] = entry.child;
    const uint32_t place = node * TREE_WIDTH + lane;
    if (!(entry.child & TREE_LEAF))
        t->nodes[entry.child].place = place;
    else if (t->places)
        t->places[entry.child & ~TREE_LEAF] = place;
}

static inline void node_append(tree *t, uint32_t node, tree_entry entry) {
    node_set(t, node, t->nodes[node].count++, entry);
}

static inline void node_clear(tree_node *n) {
    *n = (tree_node){.height = 1};
    for (uint32_t axis = 0; axis < 3; axis++) {
        n->bounds[0][axis] = lanes_splat(FLT_MAX);
        n->bounds[1][axis] = lanes_splat(-FLT_MAX);
    }
}

// Every node but the root has two children or more, so there are never more nodes than items.
static inline uint32_t node_allocate(tree *t) {
    const uint32_t node = t->free_node ? t->free_node : t->node_count++;
    if (t->free_node)
        t->free_node = t->nodes[node].place;
    node_clear(&t->nodes[node]);
    return node;
}

static inline void node_free(tree *t, uint32_t node) {
    t->dirty -= t->nodes[node].dirty;
    t->nodes[node].place = t->free_node;
    t->free_node = node;
}

// Builds the dirty nodes afresh, or all of them.
void tree_rebuild(tree *t, bool all);
