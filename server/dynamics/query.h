// Questions about the bodies: what a ray or a moving shape meets, and what a shape overlaps.
// None changes anything. No answer depends on the shape of the trees, unless the filter takes
// `any`.
#pragma once

#include "server/dynamics/simulation.h"

// A ray, or a convex shape that moves along one.
typedef struct cast {
    const shape *shape; // NULL for a ray
    quat rotation;
    point origin;
    vec3 direction; // of unit length
    float max_distance;
} cast;

// False if the path passes a ball, or stops short of it.
static inline bool cast_may_meet(const cast *c, float max_distance, point center, float radius) {
    const vec3 toward = point_sub(center, c->origin);
    const float ahead = vec3_dot(toward, c->direction);
    const float widest = 1.001f * radius + 1e-5f * fabsf(ahead) + 1e-3f;
    return vec3_length_squared(vec3_add_scaled(toward, c->direction, -ahead)) <= widest * widest &&
           ahead - widest <= max_distance;
}

typedef struct nearby nearby;

// Bodies that a question sees in place of some of the present ones. Wherever a call takes them,
// they may be NULL.
typedef struct stand_ins {
    const tree *tree; // by slot
    // Fills in the pose, the shape and the filters of an item's body. False if there is none, or
    // if the walk's path misses it within `reach`.
    bool (*fetch)(const nearby *walk, uint32_t slot, float reach, body *out);
    bool (*replaces)(const struct stand_ins *self, uint32_t slot);
} stand_ins;

// The hit on one body, if that is within `max_distance`.
bool query_body(const simulation *sim, const cast *c, uint32_t slot, float max_distance,
                physd_hit *out);

// Of equally near hits, that on the lower slot counts.
static inline bool query_is_nearer(float distance, uint32_t slot, float than, uint32_t than_slot) {
    return distance < than || (distance == than && slot < than_slot);
}

static inline void query_keep_nearer(physd_hit *nearest, const physd_hit *hit) {
    if (!nearest->found ||
        query_is_nearer(hit->distance, hit->body.slot, nearest->distance, nearest->body.slot))
        *nearest = *hit;
}

void query_nearest(const simulation *sim, const stand_ins *past, const cast *c,
                   const physd_filter *filter, physd_hit *out);

void query_closest(const simulation *sim, const stand_ins *past, point p, float max_distance,
                   const physd_filter *filter, physd_hit *out);

// These two give a hit for each body, in no set order, and return how many.

uint32_t query_all(const simulation *sim, const stand_ins *past, const cast *c,
                   const physd_filter *filter, physd_hit *out);

// Unless the overlaps are `measured`, a hit has only its body, and the shape may be of no size.
uint32_t query_overlaps(const simulation *sim, const stand_ins *past, const shape *s,
                        point position, quat rotation, const physd_filter *filter, bool measured,
                        physd_hit *out);

// A search of the trees for the bodies that pass a filter.
struct nearby {
    const simulation *sim;
    const stand_ins *past;
    const physd_filter *filter;
    const cast *path; // or NULL
    float radius;     // of what moves along it
    uint32_t tree;    // TREES for that of the stand-ins
    union {
        tree_overlap overlap;
        tree_cast cast;
    };
};

// For those whose padded boxes overlap a box, in no set order.
void nearby_begin(nearby *walk, const simulation *sim, const stand_ins *past, aabb box,
                  const physd_filter *filter);
bool nearby_next(nearby *walk, uint32_t *slot);
