#include "server/state/record_tree.h"

#include "proto/limit.h"
#include "server/base/memory.h"

#include <string.h>

// Copying a node touches each of its children, so it is narrow.
enum { LEVEL_BITS = 4, WIDTH = 1 << LEVEL_BITS, HEIGHT = 6 };

_Static_assert(1 << LEVEL_BITS * HEIGHT == LIMIT_SLOTS, "a tree has a place for every slot");

// Those of height 1 hold records. Both kinds start with their count of references.
typedef struct node {
    atomic_uint references;
    void *children[WIDTH];
} node;

static void retain(void *item) {
    if (item)
        atomic_fetch_add_explicit((atomic_uint *)item, 1, memory_order_relaxed);
}

static bool was_last(void *item) {
    return item && atomic_fetch_sub_explicit((atomic_uint *)item, 1, memory_order_acq_rel) == 1;
}

record *record_create(recycler *spares, size_t size) {
    record *r = recycler_take(spares, sizeof(record) + size);
    if (r)
        *r = (record){.references = 1};
    return r;
}

// Their counts are about to change. A recycler's tag lies just before each.
static inline __attribute__((always_inline)) void prefetch_children(const node *n, size_t before) {
    for (uint32_t i = 0; i < WIDTH; i++)
        if (n->children[i])
            prefetch((const char *)n->children[i] - before, before + 1);
}

static void release(void *item, uint32_t height, recycler *spares) {
    if (!was_last(item))
        return;
    if (height == 0)
        shape_release(&((record *)item)->shape);
    else
        prefetch_children(item, CACHE_LINE);
    for (uint32_t i = 0; height > 0 && i < WIDTH; i++)
        release(((node *)item)->children[i], height - 1, spares);
    recycler_give(spares, item);
}

record_tree record_tree_copy(record_tree s) {
    retain(s.root);
    return s;
}

void record_tree_release(record_tree s, recycler *spares) {
    release(s.root, HEIGHT, spares);
}

static uint32_t branch(uint32_t slot, uint32_t height) {
    return (slot >> LEVEL_BITS * (height - 1)) % WIDTH;
}

static const void *child(const node *n, uint32_t index) {
    return n ? n->children[index] : NULL;
}

const record *record_tree_get(record_tree s, uint32_t slot) {
    const void *item = s.root;
    for (uint32_t height = HEIGHT; height > 0; height--)
        item = child(item, branch(slot, height));
    return item;
}

// Makes the node at `place` one that no other tree has.
static node *own(void **place, uint32_t height, recycler *spares) {
    node *shared = *place;
    if (shared && atomic_load_explicit(&shared->references, memory_order_acquire) == 1)
        return shared;
    node *copy = recycler_take(spares, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = (node){.references = 1};
    if (shared)
        prefetch_children(shared, 0);
    for (uint32_t i = 0; shared && i < WIDTH; i++)
        retain(copy->children[i] = shared->children[i]);
    release(shared, height, spares);
    return *place = copy;
}

bool record_tree_put(record_tree *s, uint32_t slot, record *r, recycler *spares) {
    void **place = &s->root;
    for (uint32_t height = HEIGHT; height > 0; height--) {
        node *n = own(place, height, spares);
        if (!n) {
            release(r, 0, spares);
            return false;
        }
        place = &n->children[branch(slot, height)];
    }
    release(*place, 0, spares);
    *place = r;
    return true;
}

bool record_tree_put_copy(record_tree *s, uint32_t slot, const void *contents, size_t size,
                          recycler *spares) {
    record *r = record_create(spares, size);
    if (!r)
        return false;
    r->present = true;
    memcpy(r->contents, contents, size);
    return record_tree_put(s, slot, r, spares);
}

static void compare(const void *item, const void *other, uint32_t height, uint32_t prefix,
                    record_visitor *visit, void *context) {
    if (item == other)
        return;
    if (height == 0) {
        visit(context, prefix, item);
        return;
    }
    for (uint32_t i = 0; i < WIDTH; i++)
        compare(child(item, i), child(other, i), height - 1, prefix * WIDTH + i, visit, context);
}

void record_tree_compare(record_tree s, record_tree other, record_visitor *visit, void *context) {
    compare(s.root, other.root, HEIGHT, 0, visit, context);
}
