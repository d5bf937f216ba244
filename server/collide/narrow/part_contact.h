// The contact of two convex parts.
#pragma once

#include "server/collide/narrow/ghost_contacts.h"
#include "server/collide/narrow/support_face.h"

typedef struct part_contact {
    vec3 normal;
    float clearance; // the parts are at least this far apart
    point_set set;   // empty if there is no contact
} part_contact;

void collide_solids(const part_pair *e, collide_cache *cache, part_contact *out);
void collide_plane(const part_pair *e, part_contact *out); // which is `a`

// Takes points that were found `time` ticks ahead back to now.
void contact_rewind(const part_pair *e, float time, part_contact *out);

enum { FLOORS = 4 }; // the most planes that a pair brings to collide_triangle

// Where a triangle came from, to find its neighbours by.
typedef struct triangle_source {
    const shape *surface;
    uint32_t slot;
    vec3 origin; // of the pair's frame, in the surface's
    bool turned; // over, by triangle_turn_to
} triangle_source;

// `a` is the triangle, with its normal turned to the centre of `b`.
void collide_triangle(const part_pair *e, triangle_source source, part_contact *out);
