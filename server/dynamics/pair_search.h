// Finds the boxes that have come to overlap.
#pragma once

typedef struct simulation simulation;

// Brings the roster up to date.
void pair_search_run(simulation *sim);
