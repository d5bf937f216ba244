#include "server/dynamics/query.h"

#include "proto/id.h"
#include "proto/schema.h"
#include "server/collide/cast/cast.h"

static bool passes(const simulation *sim, uint32_t slot, const physd_filter *filter) {
    const body *b = &sim->bodies[slot];
    if (!(b->layer & filter->mask) || (b->flags & BODY_SENSOR && !filter->sensors))
        return false;
    for (uint32_t i = 0; i < filter->exclude.count; i++) {
        const physd_body_id *excluded = array_item(&filter->exclude, i);
        if (excluded->slot == slot && generation_matches(excluded->generation, b->generation))
            return false;
    }
    return true;
}

// ---- Casts --------------------------------------------------------------------------------------

// A hit in its body's frame. Most are beaten by a nearer one before they need that of the world.
typedef struct meeting {
    uint32_t slot;
    float skipped, distance;
    cast_hit local;
} meeting;

INLINE point point_along(const cast *c, float distance) {
    return (point){c->origin.x + (double)c->direction.x * (double)distance,
                   c->origin.y + (double)c->direction.y * (double)distance,
                   c->origin.z + (double)c->direction.z * (double)distance};
}

// The cast first skips, in double, the way on which it cannot meet the body. So a shot from far
// off is as exact as one from near by.
INLINE bool meet(const simulation *sim, const cast *c, uint32_t slot, float max_distance,
                 meeting *out) {
    const body *b = &sim->bodies[slot];
    const float radius = c->shape ? c->shape->half.x + c->shape->half.y + c->shape->half.z : 0;
    const vec3 toward = point_sub(b->center, c->origin);
    const float ahead = vec3_dot(toward, c->direction);
    const float widest = 1.001f * (b->extent.outer + radius) + 1e-5f * fabsf(ahead) + 1e-3f;
    if (vec3_length_squared(vec3_add_scaled(toward, c->direction, -ahead)) > widest * widest ||
        ahead - widest > max_distance)
        return false; // it passes the ball around the body, or stops short of it
    const float skipped = max_f(0.999f * ahead - 2 * (b->extent.outer + radius), 0);
    if (skipped > max_distance)
        return false;
    const vec3 from_center = point_sub(point_along(c, skipped), b->center);
    const ray path = {vec3_add(quat_unrotate(b->rotation, from_center), b->local_center),
                      quat_unrotate(b->rotation, c->direction), max_distance - skipped};
    if (!(c->shape
              ? cast_shape(&b->shape, c->shape, quat_mul(quat_conjugate(b->rotation), c->rotation),
                           path, &out->local)
              : cast_ray(&b->shape, &path, &out->local)))
        return false;
    out->slot = slot;
    out->skipped = skipped;
    out->distance = skipped + out->local.distance;
    return out->distance <= c->max_distance;
}

INLINE void describe(const simulation *sim, const cast *c, const meeting *m, physd_hit *out) {
    const body *b = &sim->bodies[m->slot];
    const point start = point_along(c, m->skipped);
    const vec3 reached = c->shape ? pose_apply(body_pose(b, start), m->local.point)
                                  : vec3_scale(c->direction, m->local.distance);
    *out = (physd_hit){
        .body = body_id(sim, m->slot),
        .tick = sim->tick,
        .point = point_add(start, reached),
        .normal = quat_rotate(b->rotation, m->local.normal),
        .distance = m->distance,
        .part = m->local.part,
        .material = m->local.material,
        .found = true,
        .inside = m->local.inside,
    };
}

bool query_body(const simulation *sim, const cast *c, uint32_t slot, float max_distance,
                physd_hit *out) {
    meeting m;
    if (!meet(sim, c, slot, max_distance, &m))
        return false;
    describe(sim, c, &m, out);
    return true;
}

typedef struct cast_walk {
    const simulation *sim;
    const cast *cast;
    const physd_filter *filter;
    uint32_t tree;
    tree_cast candidates;
} cast_walk;

INLINE void walk_begin(cast_walk *walk, const simulation *sim, const cast *c,
                       const physd_filter *filter) {
    const aabb bounds =
        c->shape ? shape_bounds(c->shape, (pose){.rotation = c->rotation}) : (aabb){0};
    const aabb start = aabb_at(bounds, c->origin);
    walk->sim = sim;
    walk->cast = c;
    walk->filter = filter;
    walk->tree = 0;
    tree_cast_begin(&walk->candidates, &sim->trees[0], start, c->direction);
}

// Looks a little beyond `max_distance`, so that rounding decides no tie.
INLINE bool walk_next(cast_walk *walk, float max_distance, meeting *m) {
    const float reach = max_distance * 1.0001f;
    for (;;) {
        for (uint32_t slot; tree_cast_next(&walk->candidates, reach, &slot);)
            if (passes(walk->sim, slot, walk->filter) &&
                meet(walk->sim, walk->cast, slot, reach, m))
                return true;
        if (++walk->tree == TREES)
            return false;
        tree_cast_again(&walk->candidates, &walk->sim->trees[walk->tree]);
    }
}

// The two meetings take turns, so that none is copied.
__attribute__((flatten)) void query_nearest(const simulation *sim, const cast *c,
                                            const physd_filter *filter, physd_hit *out) {
    meeting both[2], *nearest = NULL, *next = both;
    cast_walk walk;
    walk_begin(&walk, sim, c, filter);
    while (walk_next(&walk, nearest ? nearest->distance : c->max_distance, next)) {
        if (!nearest ||
            query_is_nearer(next->distance, next->slot, nearest->distance, nearest->slot)) {
            nearest = next;
            next = &both[next == both];
        }
    }
    if (nearest)
        describe(sim, c, nearest, out);
    else
        *out = (physd_hit){.tick = sim->tick};
}

void query_all(const simulation *sim, const cast *c, const physd_filter *filter,
               void (*visit)(void *context, const physd_hit *hit), void *context) {
    cast_walk walk;
    walk_begin(&walk, sim, c, filter);
    for (meeting m; walk_next(&walk, c->max_distance, &m);) {
        physd_hit hit;
        describe(sim, c, &m, &hit);
        visit(context, &hit);
    }
}

// ---- Overlaps -----------------------------------------------------------------------------------

void nearby_begin(nearby *walk, const simulation *sim, aabb box, const physd_filter *filter) {
    walk->sim = sim;
    walk->filter = filter;
    walk->tree = 0;
    tree_overlap_begin(&walk->overlap, &sim->trees[0], box);
}

bool nearby_next(nearby *walk, uint32_t *slot) {
    for (;;) {
        while (tree_overlap_next(&walk->overlap, slot))
            if (passes(walk->sim, *slot, walk->filter))
                return true;
        if (++walk->tree == TREES)
            return false;
        tree_overlap_begin(&walk->overlap, &walk->sim->trees[walk->tree], walk->overlap.box);
    }
}

void query_overlap(const simulation *sim, const shape *s, point center, quat rotation,
                   const physd_filter *filter, slot_set *found) {
    const pose probe = {.rotation = rotation};
    nearby walk;
    nearby_begin(&walk, sim, aabb_at(shape_bounds(s, probe), center), filter);
    for (uint32_t slot; nearby_next(&walk, &slot);) {
        const body *b = &sim->bodies[slot];
        if (shapes_overlap(&b->shape, s, pose_relative(body_pose(b, center), probe)))
            slot_set_add(found, slot);
    }
}
