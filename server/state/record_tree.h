// A table of immutable records by slot, which is copied in constant time.
//
// It is a radix tree whose copies share every node that neither has changed. So a change costs one
// path, and two copies are compared at a cost that follows their difference. Records and nodes are
// counted, and a copy may be read and released on any thread. `spares` is the calling thread's
// recycler, or NULL.
#pragma once

#include "server/base/recycler.h"
#include "server/collide/shapes/shape.h"

#include <stdatomic.h>
#include <stddef.h>

// A saved world has a tree for each of these.
typedef enum saved_kind {
    SAVED_MATERIALS, // of material
    SAVED_SHAPES,    // of shape_state; the shape is the record's
    SAVED_BODIES,    // of saved_body
    SAVED_JOINTS,    // of saved_joint
    SAVED_IGNORED,   // of ignored_pair
    SAVED_VEHICLES,  // of vehicle
    SAVED_KINDS,
} saved_kind;

// What was in a slot.
typedef struct record {
    atomic_uint references;
    uint32_t generation; // of the occupant, or of the last one
    uint32_t spent;      // the newest generation that a rewind has taken from the slot, or 0
    bool present;        // if not, it has no contents
    bool finished_later; // a shared shape that was still being built when it was saved
    shape shape;         // that the contents use; the record holds a reference to it
    _Alignas(64) char contents[];
} record;

// With one reference, and contents that are yet to be written. NULL for want of memory.
record *record_create(recycler *spares, size_t size);

static inline const void *record_contents(const record *r) {
    return r && r->present ? r->contents : NULL;
}

// It begins zeroed, and so empty.
typedef struct record_tree {
    void *root;
} record_tree;

record_tree record_tree_copy(record_tree s);
void record_tree_release(record_tree s, recycler *spares);

// NULL for a slot that was never used.
const record *record_tree_get(record_tree s, uint32_t slot);

// Takes over the caller's reference, also when it fails for want of memory. `r` may be NULL.
bool record_tree_put(record_tree *s, uint32_t slot, record *r, recycler *spares);

// The same with a new record, which has a copy of `contents`.
bool record_tree_put_copy(record_tree *s, uint32_t slot, const void *contents, size_t size,
                          recycler *spares);

typedef void record_visitor(void *context, uint32_t slot, const record *r);

// Visits, by ascending slot, the records of `s` that `other` does not share, NULLs included.
void record_tree_compare(record_tree s, record_tree other, record_visitor *visit, void *context);

static inline void record_tree_visit(record_tree s, record_visitor *visit, void *context) {
    record_tree_compare(s, (record_tree){0}, visit, context);
}
