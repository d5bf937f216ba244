// Finds the pairs of points that lie within reach of each other, by sorting them into cells.
//
// Only occupied cells are ever visited, so the cost follows the points and not the size of their
// box. The order of the pairs depends on the points alone.
#pragma once

#include "server/laws/swarm/swarm.h"

enum { CELLS_AHEAD = 13 }; // half of those around a cell

typedef struct cell_partner {
    double3 offset; // from the partner, or its nearest image, to the point
    double distance_squared;
    uint32_t index;
} cell_partner;

// The points of one cell, and then those of the cells ahead of it, at their nearest images.
typedef struct cell_neighbours {
    double3 *images;
    float *as_floats[3]; // the same by axis, from the first of them
    uint32_t *indices;
    uint32_t own, count;
} cell_neighbours;

typedef struct cell_list {
    double3 min, size; // of the box
    bool periodic[3];  // such a side must be two reaches long at least

    double reach;
    uint32_t counts[3];
    double3 per_metre;
    float float_reach; // makes up for the rounding of floats
    int ahead[CELLS_AHEAD][3];
    uint32_t ahead_count;
    const double3 *points;
    uint32_t point_count;
    uint32_t *rank_of_cell; // 1 + its place among the occupied cells, or 0
    uint32_t *occupied, occupied_count;
    uint32_t *starts, *members; // the points of each occupied cell
    uint32_t *rank_of_point;

    cell_neighbours near;
    uint32_t *found;
    cell_partner *partners;
} cell_list;

// The box and its periodic sides must be set. The law is refused if there is no memory.
void cell_list_reserve(cell_list *list, physd_setup *setup, uint32_t capacity);

// The points lie in the box, and must stay as they are while the list is in use.
void cell_list_build(cell_list *list, const double3 *points, uint32_t count, double reach);

// The points in a box. The result lasts until the list's next use.
physd_indices cell_list_within(cell_list *list, double3 min, double3 max);

// Each pair comes once, under one of its two points. Start with {list}.
typedef struct pair_walk {
    cell_list *list;
    uint32_t point;
    const cell_partner *partners, *end;
    uint64_t tested; // the distances worked out so far
    uint32_t next_cell, next_own;
} pair_walk;

bool pair_walk_next(pair_walk *walk);
