// A wheel let down onto a shape: a cylinder that moves across its own axis.
#pragma once

#include "server/collide/shapes/shape.h"
#include "server/collide/tree/tree_turned.h"

// In the shape's frame.
typedef struct wheel_cast {
    _Alignas(16) vec3 center; // at a lift of 0
    mat3 axes;                // its axle, the way up, and the way forward
    float radius, half_width;
    float highest; // lift: the ground counts only where it is below a centre that is lifted so far
} wheel_cast;

typedef struct wheel_hit {
    float lift; // at which it touches
    vec3 point, normal;
    uint32_t material;
    bool on_face;       // not on an edge or a corner
    const void *packet; // of a mesh, or NULL
} wheel_hit;

// A wheel on up to four triangles.
typedef struct wheel_trial {
    const wheel_cast *wheel;
    const vec3x4 *corners;
    uint32_t present; // a bit for each
    uint32_t lane;    // of the one that holds it highest,
    wheel_hit hit;    // and how, in the wheel's frame. The lift is -FLT_MAX if none does
} wheel_trial;

typedef struct wheel_trial_kernels {
    void (*try_all)(wheel_trial *trials, uint32_t count);
} wheel_trial_kernels;

DECLARE_KERNELS(wheel_trial_kernels);

// Replaces each hit where the shape holds its wheel higher than that, and returns a bit for each
// that it does. Walls, by LEAST_COSINE, do not. There are at most PHYSD_MAX_WHEELS.
uint32_t cast_wheels(const shape *target, const wheel_cast *casts, wheel_hit *hits, uint32_t count);

// Of all that it can touch, from `highest` down to the lift `lowest`.
static inline turned_box wheel_cast_box(const wheel_cast *c, float lowest) {
    const float bottom = lowest - c->radius, half = (c->highest - bottom) / 2;
    return turned_box_around(vec3_add_scaled(c->center, c->axes.y, bottom + half),
                             (vec3){c->half_width, half, c->radius}, c->axes, 0);
}

static inline aabb wheel_cast_bounds(const wheel_cast *c, float lowest) {
    const turned_box box = wheel_cast_box(c, lowest);
    const mat3 extent = {vec3_abs(c->axes.x), vec3_abs(c->axes.y), vec3_abs(c->axes.z)};
    return aabb_around(box.center, mat3_apply(&extent, box.half));
}
