// Cuts roads and links into arcs, and finds points on them.
#pragma once

#include "server/laws/traffic/units.h"

// A place on a lane, and the unit direction of travel there.
typedef struct bearing {
    physd_point at, forward;
} bearing;

// Both tables of arcs, from some index on.
typedef struct arc_rows {
    physd_arc_row *arcs;
    physd_bend_row *bends;
} arc_rows;

// What the arcs of one road or link have in common.
typedef struct arc_plan {
    uint32_t tag;
    float middle_lane;    // the one that its centreline lies in, which may be fractional
    float lane_widths[2]; // at its start and its end; those of a road are equal
    arc_rows out;
} arc_plan;

// Copies points, which need no alignment, but for those that lie on top of the one before in plan.
// Returns how many are left.
uint32_t centerline_tidy(const void *points, uint32_t count, physd_point *out);
double centerline_length(const physd_point *points, uint32_t count);

// Returns how many arcs it makes; with `plan` NULL it only counts.
uint32_t centerline_cut(const physd_point *points, uint32_t count, const arc_plan *plan);

// Makes two arcs of one length. Returns the radius of the tighter.
double link_cut(bearing from, bearing to, const arc_plan *plan);

// The arc from `first` to `last` that holds the position.
uint32_t arcs_find(const physd_arc_row *arcs, uint32_t first, uint32_t last, int32_t position);

// At `u` metres into the first of the rows. Lanes fold over in a hairpin, so the direction is
// always that of the middle lane.
bearing arc_bearing(arc_rows rows, double u, float lane, float middle_lane);
