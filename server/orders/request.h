// An order on its way through the world, and the functions that serve it.
#pragma once

#include "proto/error.h"
#include "proto/ops.h"
#include "server/dynamics/simulation.h"
#include "server/orders/slot_ids.h"

// A group of orders is first checked whole, in a dry run, so that it applies wholly or not at all.
// Each check then sees the slots as the orders before it would leave them; see slots.h.
typedef struct dry_run {
    bool under_way;
    bool past_first;            // some order has been checked
    bool rearranged;            // one that may add, move or change an obstacle
    const record_tree *rewound; // by kind; if not NULL, these stand in for the world
    uint32_t last_serial;       // of the occupants that it has added
    uint32_t first_serial;      // all before it have been cleared away
    slot_set noted[SAVED_KINDS];
    char *views[SAVED_KINDS]; // of those
} dry_run;

typedef struct request {
    const order *order;
    simulation *sim;
    dry_run *dry_run;
    const slot_ids *ids;
    struct world *world; // which a feature cannot look into
    const shape *built;
    physd_array *answer; // of a question
    physd_error *error;
    // The shape that the order brings or names. The caller takes no reference.
    physd_status (*find_shape)(const struct request *r, shape *out);
    bool is_replayed; // it names a body that has been rewound
} request;

// `check` may refuse, and changes nothing but the dry run. `apply` follows it, and cannot fail.
// Either may be NULL. A file of handlers lists its own in a table by op.
typedef struct handler {
    physd_status (*check)(const request *r);
    void (*apply)(const request *r);
} handler;
