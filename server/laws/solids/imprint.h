// Where a body lies on the collider, and the mark that it leaves when it is pushed in.
#pragma once

#include "server/laws/solids/solid.h"

// A cell that is near the side with which the body bears.
typedef struct imprint_cell {
    uint32_t index;
    double distance; // of the collider
    double gap;      // between the two surfaces, as seen from here
    double facing;   // the cosine between the body's surface and the plane across its load
    double nearness; // to a point of contact, from 0 to 1
} imprint_cell;

// It lasts until the next is taken.
typedef struct imprint {
    const imprint_cell *imprint_cells;
    uint32_t count;
    double area; // that bears, seen along the load
} imprint;

// False if the body is not near the collider within the field's grid.
bool imprint_take(solid *s, physd_substep *step, const load *l, imprint *out);

// Cuts out what the body would displace as it moved along its load, until that makes `volume` or it
// has gone `depth`, or half a cell. Returns the volume that was cut.
double imprint_press(solid *s, const imprint *mark, double volume, double depth);
