// Rewriting a scene's orders for one load: from the file's slots, groups, materials and frame to
// those of the world.
#pragma once

#include "proto/base/hash_table.h"
#include "proto/formats/arena.h"
#include "proto/messages.h"

typedef struct placement {
    physd_point position;
    physd_quat rotation;
    double matrix[3][3]; // of the rotation, by rows
    uint32_t salt;       // tells its collision groups from those of earlier loads in the same slots
    uint32_t group_count;
    hash_table names;    // the world's ids and collision groups, by the file's
    uint16_t *materials; // the world's numbers by the file's; NULL if that defines none
    arena scratch;       // the shapes of rewritten orders
} placement;

// The rotation may have any length but 0.
placement placement_at(physd_point position, physd_quat rotation, uint32_t salt);

// Forgets all but where it is.
void placement_reset(placement *p);

// Whether orders of this op can be rewritten.
bool placement_takes(op_code op);

// Where a scene's order keeps its shape, which may be NULL; or NULL if its op has none.
const physd_shape_def **placement_shape(order *o);

// For an add, `added` is the id that it is to have. The result may point into `scratch`.
physd_status placement_rewrite(placement *p, order *o, any_id added, physd_error *error);
