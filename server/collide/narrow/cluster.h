// Gathering the contacts of many parts into a few manifolds, by normal and material.
#pragma once

#include "server/collide/narrow/part_contact.h"
#include "server/collide/shapes/part.h"

typedef struct cluster {
    vec3 normal; // of its deepest contact
    float deepest;
    float roundness; // the least of its contacts
    part_name a, b;  // of its deepest contact; all have those materials
    point_set set;
} cluster;

typedef struct clusters {
    uint32_t count;
    float slop;
    vec3 motion;

    cluster items[MANIFOLDS_PER_PAIR];
} clusters;

// `roundness` is the radius of the side of `b` that touches. When all clusters are taken, the one
// that is least needed gives way.
void clusters_add(clusters *c, const part_contact *t, float roundness, part_name a, part_name b);

// Writes `count` manifolds.
void clusters_finish(const clusters *c, manifold *out);
