// Gives the pairs in the active list their contacts for the coming tick.
//
// A pair is left as it is until its bodies have travelled far enough to matter. Keeping manifolds
// while their bodies barely move is known from Erin Catto's engines.
#pragma once

typedef struct simulation simulation;

void narrow_phase_update(simulation *sim);
