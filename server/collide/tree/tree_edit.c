// Inserting, moving and removing the items of a tree.
#include "server/collide/tree/tree_node.h"

// A rebuild is due at edit_steps > EDIT_STEPS_PER_NODE * dirty, so the edits amortize its cost.
enum { EDIT_STEPS_PER_NODE = 24 };

// Marks a node and its ancestors dirty, and enlarges their boxes to hold `box`.
static void refit_upward(tree *t, uint32_t node, aabb box) {
    for (;;) {
        tree_node *n = &t->nodes[node];
        const bool was_dirty = n->dirty;
        n->dirty = true;
        t->dirty += !was_dirty;
        t->edit_steps++;
        if (node == 0)
            return;
        node = n->place / TREE_WIDTH;
        const aabb old = node_box(&t->nodes[node], n->place % TREE_WIDTH);
        if (was_dirty && aabb_contains(old, box))
            return;
        node_set_box(&t->nodes[node], n->place % TREE_WIDTH, aabb_union(old, box));
    }
}

// The child whose surface area would grow least by taking in `box`.
static uint32_t least_growth_lane(const tree_node *n, aabb box) {
    lanes before[3], after[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        before[axis] = n->bounds[1][axis] - n->bounds[0][axis];
        after[axis] = lanes_max(n->bounds[1][axis], lanes_splat(vec3_at(box.max, axis))) -
                      lanes_min(n->bounds[0][axis], lanes_splat(vec3_at(box.min, axis)));
    }
    const lanes growth = (after[0] * after[1] + after[1] * after[2] + after[2] * after[0]) -
                         (before[0] * before[1] + before[1] * before[2] + before[2] * before[0]);
    uint32_t best = 0;
    for (uint32_t lane = 1; lane < n->count; lane++)
        best = growth[lane] < growth[best] ? lane : best;
    return best;
}

// Goes down toward `box` as far as there are nodes, and makes one more if the last is full.
static uint32_t choose_leaf(tree *t, aabb box) {
    for (uint32_t node = 0;;) {
        const tree_node *n = &t->nodes[node];
        const uint32_t lane = least_growth_lane(n, box);
        t->edit_steps++;
        if (n->count > 0 && !(n->children[lane] & TREE_LEAF)) {
            node = n->children[lane];
            continue;
        }
        if (n->count < TREE_WIDTH)
            return node;
        const tree_entry neighbour = node_entry(n, lane);
        const uint32_t added = node_allocate(t);
        node_append(t, added, neighbour);
        node_set(t, node, lane, (tree_entry){neighbour.box, added});
        return added;
    }
}

static void raise_heights(tree *t, uint32_t node) {
    while (node != 0) {
        const uint32_t height = t->nodes[node].height + 1U;
        node = t->nodes[node].place / TREE_WIDTH;
        t->nodes[node].height = (uint8_t)max_u32(t->nodes[node].height, height);
    }
}

void tree_insert(tree *t, uint32_t item, aabb box) {
    const uint32_t node = choose_leaf(t, box);
    t->item_count++;
    node_append(t, node, (tree_entry){box, item | TREE_LEAF});
    refit_upward(t, node, box);
    raise_heights(t, node);
    if (t->nodes[0].height >= TREE_MAX_HEIGHT)
        tree_rebuild(t, false);
}

void tree_clear(tree *t) {
    t->node_count = t->item_count = t->free_node = t->dirty = t->edit_steps = t->low_items = 0;
    node_allocate(t);
}

void tree_stage(tree *t, uint32_t item, aabb box) {
    t->item_count++;
    t->entries[t->staged++] = (tree_entry){box, item | TREE_LEAF};
}

void tree_commit(tree *t) {
    if (t->staged > 0)
        tree_rebuild(t, false);
}

void tree_move(tree *t, uint32_t item, aabb box) {
    const uint32_t place = t->places[item];
    node_set_box(&t->nodes[place / TREE_WIDTH], place % TREE_WIDTH, box);
    refit_upward(t, place / TREE_WIDTH, box);
}

void tree_remove(tree *t, uint32_t item) {
    const uint32_t node = t->places[item] / TREE_WIDTH, lane = t->places[item] % TREE_WIDTH;
    tree_node *n = &t->nodes[node];
    refit_upward(t, node, node_box(n, lane));
    t->item_count--;
    const uint32_t last = --n->count;
    node_set(t, node, lane, node_entry(n, last));
    node_set_box(n, last, AABB_EMPTY);
    if (node != 0 && n->count == 1) { // the only child takes its parent's place
        node_set(t, n->place / TREE_WIDTH, n->place % TREE_WIDTH, node_entry(n, 0));
        node_free(t, node);
    }
}

void tree_rebuild_if_due(tree *t) {
    if (t->edit_steps > EDIT_STEPS_PER_NODE * t->dirty)
        tree_rebuild(t, false);
}
