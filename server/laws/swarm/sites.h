// Places for newcomers: a cubic lattice, less the sites that something is in the way of.
#pragma once

#include "server/laws/swarm/swarm.h"

enum { MAX_SITES = 1 << 22 };

typedef struct sites {
    bool *blocked; // MAX_SITES of them
    double3 first;
    double spacing;
    uint32_t counts[3], count;
} sites;

// As many cubes of that side as fit in the box, centred in it, with a site in the middle of each.
// Along a side too short for one there is one all the same. False if they are too many.
bool sites_lay(sites *s, double3 min, double3 max, double spacing);

// Blocks the sites that are nearer to a point than `distance`.
void sites_block(sites *s, double3 point, double distance);

// x varies fastest, and y slowest.
double3 sites_position(const sites *s, uint32_t index);
