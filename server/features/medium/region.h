// The space that a medium fills around one convex part of a body, as a small BSP tree.
//
// It is one convex part of the medium, a cell, less the cells that prevail over it. Only the planes
// that cut the body's part are in it, so under open water it has one, and deep down none.
#pragma once

#include "server/collide/shapes/convex.h"
#include "server/features/medium/tuning.h"

enum { REGION_IN = REGION_PLANES, REGION_OUT }; // the leaves

typedef struct region_node {
    vec3 normal;
    float offset;    // a point is above the plane if normal . p > offset
    uint8_t next[2]; // below and above: a node or a leaf
} region_node;

// With no nodes it holds the whole part.
typedef struct region {
    region_node nodes[REGION_PLANES];
    uint32_t count, cell_count; // the nodes of the first cell come first
} region;

// Both return false if that leaves nothing of the part.
bool region_begin(region *r, const convex *cell, const convex *part);
bool region_subtract(region *r, const convex *cell, const convex *part);
