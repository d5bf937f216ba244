// Gathering the contacts of many parts into a few manifolds, by normal and material.
#pragma once

#include "server/collide/narrow/part_contact.h"

typedef struct cluster {
    vec3 normal; // of its deepest contact
    float deepest;
    float roundness; // the least of its contacts
    uint16_t material_a, material_b;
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
void clusters_add(clusters *c, const part_contact *t, float roundness, uint16_t material_a,
                  uint16_t material_b);

// Writes `count` manifolds.
void clusters_finish(const clusters *c, manifold *out);
