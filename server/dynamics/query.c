#include "server/dynamics/query.h"

#include "proto/id.h"
#include "proto/schema.h"
#include "server/collide/cast/nearest.h"
#include "server/collide/shapes/convex.h"

// ---- Candidates ---------------------------------------------------------------------------------

INLINE bool passes(const body *b, uint32_t slot, const physd_filter *filter) {
    if (!(b->layer & filter->mask) || (b->flags & BODY_SENSOR && !filter->sensors))
        return false;
    for (uint32_t i = 0; i < filter->exclude.count; i++) {
        const physd_body_id *excluded = array_item(&filter->exclude, i);
        if (excluded->slot == slot && generation_matches(excluded->generation, b->generation))
            return false;
    }
    return true;
}

typedef enum search_kind { IN_BOX, ALONG_PATH, AROUND_POINT } search_kind;

// Every question gets its bodies from next_candidate, and reads them only through this.
typedef struct candidate {
    uint32_t slot;
    const body *body;
    body stand_in; // room for one
} candidate;

// The trees are searched from the last down. So the static one, with the level's meshes, comes when
// the others may already have cut the search short. `direction` is zero but along a path.
INLINE void search_begin(nearby *walk, search_kind kind, const simulation *sim,
                         const stand_ins *past, aabb start, vec3 direction,
                         const physd_filter *filter) {
    walk->sim = sim;
    walk->past = past;
    walk->filter = filter;
    walk->path = NULL;
    walk->tree = past ? TREES : TREES - 1;
    const tree *first = past ? past->tree : &sim->trees[walk->tree];
    if (kind == IN_BOX)
        tree_overlap_begin(&walk->overlap, first, start);
    else
        tree_cast_begin(&walk->cast, first, start, direction);
}

// False if the item is of no body at the time that the question asks about.
INLINE bool find_body_of(const nearby *walk, float reach, candidate *c) {
    const stand_ins *past = walk->past;
    if (walk->tree == TREES) {
        c->body = &c->stand_in;
        return past->fetch(walk, c->slot, reach, &c->stand_in);
    }
    c->body = &walk->sim->bodies[c->slot];
    return !past || !past->replaces(past, c->slot);
}

INLINE bool next_candidate(nearby *walk, search_kind kind, float reach, candidate *out) {
    for (;;) {
        while (kind == IN_BOX       ? tree_overlap_next(&walk->overlap, &out->slot)
               : kind == ALONG_PATH ? tree_cast_next(&walk->cast, reach, &out->slot)
                                    : tree_near_next(&walk->cast, reach, &out->slot)) {
            if (find_body_of(walk, reach, out) && passes(out->body, out->slot, walk->filter))
                return true;
        }
        if (walk->tree == TREE_STATIC)
            return false;
        const tree *next = &walk->sim->trees[--walk->tree];
        if (kind == IN_BOX)
            tree_overlap_begin(&walk->overlap, next, walk->overlap.box);
        else
            tree_cast_again(&walk->cast, next);
    }
}

void nearby_begin(nearby *walk, const simulation *sim, const stand_ins *past, aabb box,
                  const physd_filter *filter) {
    search_begin(walk, IN_BOX, sim, past, box, (vec3){0}, filter);
}

bool nearby_next(nearby *walk, uint32_t *slot) {
    candidate next;
    if (!next_candidate(walk, IN_BOX, 0, &next))
        return false;
    *slot = next.slot;
    return true;
}

// A search looks a little beyond the nearest so far, so that rounding decides no tie.
INLINE float just_beyond(float distance) {
    return distance * 1.0001f;
}

// `local` is in the body's frame.
INLINE physd_hit hit_on(const simulation *sim, const candidate *c, const cast_hit *local,
                        point where, float distance) {
    return (physd_hit){
        .body = {c->slot, c->body->generation},
        .tick = sim->tick,
        .point = where,
        .normal = quat_rotate(c->body->rotation, local->normal),
        .distance = distance,
        .part = local->part,
        .material = local->material,
        .found = true,
        .inside = local->inside,
        .user = c->body->user,
    };
}

// ---- Casts --------------------------------------------------------------------------------------

// A hit in its body's frame. Most are beaten by a nearer one before they need that of the world.
typedef struct meeting {
    candidate with;
    float skipped, distance;
    cast_hit local;
} meeting;

INLINE point point_along(const cast *c, float distance) {
    return (point){c->origin.x + (double)c->direction.x * (double)distance,
                   c->origin.y + (double)c->direction.y * (double)distance,
                   c->origin.z + (double)c->direction.z * (double)distance};
}

// What a convex shape spans about its origin: a box, and a ball.
typedef struct span {
    aabb bounds;
    float radius;
} span;

INLINE span span_of(const shape *s, quat rotation) {
    if (!s)
        return (span){0};
    convex placed;
    convex_place(&placed, s, (pose){.rotation = rotation});
    return (span){convex_bounds(&placed), vec3_length(placed.origin) + placed.outer};
}

// With the body that `m` names. The cast first skips, in double, the way on which it cannot meet
// that. So a shot from far off is as exact as one from near by.
INLINE bool meet(const cast *c, float radius, float max_distance, meeting *m) {
    const body *b = m->with.body;
    if (!cast_may_meet(c, max_distance, b->center, b->extent.outer + radius))
        return false;
    const float ahead = vec3_dot(point_sub(b->center, c->origin), c->direction);
    const float skipped = max_f(0.999f * ahead - 2 * (b->extent.outer + radius), 0);
    if (skipped > max_distance)
        return false;
    const vec3 from_center = point_sub(point_along(c, skipped), b->center);
    const ray path = {vec3_add(quat_unrotate(b->rotation, from_center), b->local_center),
                      quat_unrotate(b->rotation, c->direction), max_distance - skipped};
    if (!(c->shape ? cast_shape(&b->shape, c->shape,
                                quat_mul(quat_conjugate(b->rotation), c->rotation), path, &m->local)
                   : cast_ray(&b->shape, &path, &m->local)))
        return false;
    m->skipped = skipped;
    m->distance = skipped + m->local.distance;
    return m->distance <= c->max_distance;
}

INLINE physd_hit describe(const simulation *sim, const cast *c, const meeting *m) {
    const point start = point_along(c, m->skipped);
    const vec3 reached = c->shape ? pose_apply(body_pose(m->with.body, start), m->local.point)
                                  : vec3_scale(c->direction, m->local.distance);
    return hit_on(sim, &m->with, &m->local, point_add(start, reached), m->distance);
}

bool query_body(const simulation *sim, const cast *c, uint32_t slot, float max_distance,
                physd_hit *out) {
    meeting m;
    m.with.slot = slot;
    m.with.body = &sim->bodies[slot];
    if (!meet(c, span_of(c->shape, c->rotation).radius, max_distance, &m))
        return false;
    *out = describe(sim, c, &m);
    return true;
}

INLINE void walk_begin(nearby *walk, const simulation *sim, const stand_ins *past, const cast *c,
                       const physd_filter *filter) {
    const span moving = span_of(c->shape, c->rotation);
    search_begin(walk, ALONG_PATH, sim, past, aabb_at(moving.bounds, c->origin), c->direction,
                 filter);
    walk->path = c;
    walk->radius = moving.radius;
}

INLINE bool walk_next(nearby *walk, float max_distance, meeting *m) {
    const float reach = just_beyond(max_distance);
    while (next_candidate(walk, ALONG_PATH, reach, &m->with))
        if (meet(walk->path, walk->radius, reach, m))
            return true;
    return false;
}

// The two meetings take turns, so that none is copied.
__attribute__((flatten)) void query_nearest(const simulation *sim, const stand_ins *past,
                                            const cast *c, const physd_filter *filter,
                                            physd_hit *out) {
    meeting both[2], *nearest = NULL, *next = both;
    nearby walk;
    walk_begin(&walk, sim, past, c, filter);
    while (!(nearest && filter->any) &&
           walk_next(&walk, nearest ? nearest->distance : c->max_distance, next)) {
        if (!nearest || query_is_nearer(next->distance, next->with.slot, nearest->distance,
                                        nearest->with.slot)) {
            nearest = next;
            next = &both[next == both];
        }
    }
    *out = nearest ? describe(sim, c, nearest) : (physd_hit){.tick = sim->tick};
}

uint32_t query_all(const simulation *sim, const stand_ins *past, const cast *c,
                   const physd_filter *filter, physd_hit *out) {
    nearby walk;
    walk_begin(&walk, sim, past, c, filter);
    uint32_t count = 0;
    for (meeting m; !(count && filter->any) && walk_next(&walk, c->max_distance, &m);)
        out[count++] = describe(sim, c, &m);
    return count;
}

// ---- Distances and overlaps ---------------------------------------------------------------------

// Whether the ball around a body comes within a distance of a point.
INLINE bool may_reach(const body *b, point p, float distance) {
    const float reach = 1.001f * (b->extent.outer + distance) + 1e-3f;
    return vec3_length_squared(point_sub(b->center, p)) <= reach * reach;
}

void query_closest(const simulation *sim, const stand_ins *past, point p, float max_distance,
                   const physd_filter *filter, physd_hit *out) {
    *out = (physd_hit){.tick = sim->tick};
    nearby walk;
    search_begin(&walk, AROUND_POINT, sim, past, aabb_at((aabb){0}, p), (vec3){0}, filter);
    float reach = max_distance;
    for (candidate c;
         !(out->found && filter->any) && next_candidate(&walk, AROUND_POINT, reach, &c);) {
        if (!may_reach(c.body, p, reach))
            continue;
        const pose at = body_pose(c.body, p);
        cast_hit local;
        if (!closest_point(&c.body->shape, pose_unapply(at, (vec3){0}), reach, &local))
            continue;
        const point where = local.inside ? p : point_add(p, pose_apply(at, local.point));
        const physd_hit hit =
            hit_on(sim, &c, &local, where, clamp_f(local.distance, 0, max_distance));
        query_keep_nearer(out, &hit);
        reach = min_f(just_beyond(out->distance), max_distance);
    }
}

uint32_t query_overlaps(const simulation *sim, const stand_ins *past, const shape *s,
                        point position, quat rotation, const physd_filter *filter, bool measured,
                        physd_hit *out) {
    const pose probe = {.rotation = rotation};
    const span around = span_of(s, rotation);
    nearby walk;
    nearby_begin(&walk, sim, past, aabb_at(around.bounds, position), filter);
    uint32_t count = 0;
    for (candidate c; !(count && filter->any) && next_candidate(&walk, IN_BOX, 0, &c);) {
        if (!may_reach(c.body, position, around.radius))
            continue;
        const pose at = body_pose(c.body, position), relative = pose_relative(at, probe);
        cast_hit local;
        if (!measured && shapes_overlap(&c.body->shape, s, relative))
            out[count++].body = (physd_body_id){c.slot, c.body->generation};
        else if (measured && deepest_overlap(&c.body->shape, s, relative, &local))
            out[count++] = hit_on(sim, &c, &local, point_add(position, pose_apply(at, local.point)),
                                  local.distance);
    }
    return count;
}
