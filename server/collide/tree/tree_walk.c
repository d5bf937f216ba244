// Searching a tree by any test of its boxes.
#include "server/collide/tree/tree_node.h"

static bool walk_node(const tree *t, uint32_t node, const tree_visitor *v) {
    const tree_node *n = &t->nodes[node];
    for (uint32_t lane = 0; lane < n->count; lane++) {
        const uint32_t child = n->children[lane];
        if (v->admits(v->context, node_box(n, lane)) &&
            !(child & TREE_LEAF ? v->visit(v->context, child & ~TREE_LEAF)
                                : walk_node(t, child, v)))
            return false;
    }
    return true;
}

bool tree_walk(const tree *t, tree_visitor v) {
    return walk_node(t, 0, &v);
}
