// A crowd's floor plan: its area and its walls, and a grid over them for finding routes.
#pragma once

#include "server/laws/crowd/double2.h"

enum { PLAN_MAX_CELLS = 1 << 20, PLAN_MAX_SEGMENTS = 4096, PLAN_NO_SEGMENT = PLAN_MAX_SEGMENTS };

// A wall is a chain of these.
typedef struct wall_segment {
    double2 a, b;
    uint32_t wall;
    uint32_t next; // the one that starts at b, or PLAN_NO_SEGMENT
    bool follows;  // another ends at a
} wall_segment;

typedef struct plan_grid {
    double2 min;
    double cell;
    uint32_t columns, rows;
} plan_grid;

// Bits of a cell: a closed wall lies between its centre and that of the next along x, or along z.
enum { PLAN_CUT_X = 1, PLAN_CUT_Z = 2 };

typedef struct floor_plan {
    double2 min, max;
    wall_segment *segments;
    uint32_t segment_count, wall_count;
    uint8_t *open; // by wall: walkers pass through it

    plan_grid buckets;
    uint32_t *bucket_starts, *bucket_segments; // those within reach of each bucket

    plan_grid grid;
    uint8_t *cuts;
    float *clearances; // from a cell's centre to a closed wall, up to PLAN_BERTH
    uint32_t closed_segments;
} floor_plan;

#define PLAN_BERTH 0.75 // m: routes keep this far from walls where they can

// Reads `min`, `max`, `route_cell` and `walls`. Walls act on what is within `reach` of them.
void plan_create(floor_plan *plan, physd_setup *setup, double reach);

// A point, which must be in the area.
double2 plan_read_point(const floor_plan *plan, physd_setting s, const char *key);

// Brings the cuts and clearances up to date with the walls that are open.
void plan_survey(floor_plan *plan);

// At least the segments within reach, open ones too.
physd_indices plan_segments_near(const floor_plan *plan, double2 point);

// Whether no closed wall lies between two points.
bool plan_in_sight(const floor_plan *plan, double2 from, double2 to);

// The cell that holds a point, or else the nearest.
uint32_t plan_cell_of(const plan_grid *grid, double2 point);

double2 plan_center(const plan_grid *grid, uint32_t cell);

static inline uint32_t plan_cell_count(const plan_grid *grid) {
    return grid->columns * grid->rows;
}
