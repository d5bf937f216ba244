// Hubs: bodies that carry so many others that each contact would need a colour of its own.
//
// This is mass splitting (Tonge, Benevolenski and Voroshilov, 2012). A hub's mass is shared among
// n parts, each with a row and a few of the contacts. The parts start each round with the hub's
// velocity, and the hub then takes their mean, which keeps the momentum. Whatever holds the hub up
// acts on its own row, and so on all of it.
#pragma once

#include "server/dynamics/solver/bundle.h"
#include "server/dynamics/solver/constraint.h"

typedef struct hub {
    uint32_t row;
    uint32_t first_part, part_count; // rows
} hub;

// Adds the rows of the parts, and moves constraints onto them and into PHASE_SPLIT. Strains those
// of a hub that is much lighter than its load.
void hubs_find(solver *s, constraint *all, uint32_t count, row_state *rows);

// Once the rows are loaded, gives each part its share of the mass.
void hubs_share_mass(const solver *s);

// These copy a hub's row of any of the solver's arrays to its parts, and take their mean.
void hubs_split(const solver *s, velocity_row *rows);
void hubs_merge(const solver *s, velocity_row *rows);

// Gives a hub and its parts the least value that any of them has.
void hubs_share_least(const solver *s, float *values);
