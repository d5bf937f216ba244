// The contact of two convex parts.
#pragma once

#include "server/collide/narrow/patch.h"
#include "server/collide/narrow/steer.h"

typedef struct touch {
    vec3 normal;
    float clearance; // the parts are at least this far apart
    point_set set;   // empty if there is no contact
} touch;

void touch_solids(const encounter *e, collide_cache *cache, touch *out);

// Takes points that were found `time` ticks ahead back to now.
void touch_carry_back(const encounter *e, float time, touch *out);

enum { FLOORS = 4 }; // the most planes that an encounter brings to touch_triangle

// Where a triangle came from, to find its neighbours by.
typedef struct triangle_source {
    const shape *surface;
    uint32_t slot;
    vec3 origin; // of the encounter's frame, in the surface's
    bool turned; // over, by triangle_turn_to
} triangle_source;

// `a` is the triangle, with its normal turned to the centre of `b`.
void touch_triangle(const encounter *e, triangle_source source, touch *out);
