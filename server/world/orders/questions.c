// The questions: rays, casts, overlaps and the like, which dynamics/query.c takes to the bodies.
// Their answers are left in the world's own buffers.
#include "proto/definitions.h"
#include "server/dynamics/query.h"
#include "server/world/state.h"

#include <string.h>

// ---- The time that they ask about ---------------------------------------------------------------

static physd_status check_time(const request *r) {
    const double at = order_filter(r->order)->at;
    return at == PHYSD_NOW ? PHYSD_OK : past_check_question(r, at);
}

static const stand_ins *past_for(const request *r, const physd_filter *filter) {
    return filter->at == PHYSD_NOW ? NULL : past_stand_ins(r->world, filter->at);
}

// ---- The shapes that questions bring ------------------------------------------------------------

static physd_status check_probe(const request *r) {
    const physd_shape_def *def = order_shape(r->order);
    shape s = {.type = (uint16_t)def->type};
    if (def->type == PHYSD_SHAPE_SHARED || (shape_is_convex(&s) && !vec3_is_zero(def->scale)))
        TRY(find_shape(r, &s));
    if (shape_is_convex(&s))
        return check_time(r);
    return error_set(r->error, PHYSD_INVALID, "shape must be convex (got the type \"%s\")",
                     shape_def_schema.fields[0].names[shape_public_type(&s)]);
}

static shape probe_of(const request *r) {
    shape s;
    find_shape(r, &s);
    return s;
}

// ---- Hits ---------------------------------------------------------------------------------------

static cast cast_along(const physd_ray *path, const shape *moving, quat rotation) {
    return (cast){moving, rotation, path->origin, vec3_direction(path->direction),
                  path->max_distance};
}

static void answer_hits(const request *r, uint32_t count) {
    *r->answer = (physd_array){r->world->hits, count, sizeof(physd_hit)};
}

static void answer_nearest(const request *r, cast c, const physd_filter *filter) {
    query_nearest(r->sim, past_for(r, filter), &c, filter, r->world->hits);
    answer_hits(r, 1);
}

static void raycast(const request *r) {
    const ask_raycast_order *o = &r->order->ask_raycast;
    answer_nearest(r, cast_along(&o->ray, NULL, QUAT_IDENTITY), &o->filter);
}

static physd_status check_raycasts(const request *r) {
    if (world_reserve_hits(r->world, r->order->ask_raycasts.rays.count))
        return check_time(r);
    return error_set(r->error, PHYSD_NO_MEMORY, "there is no memory for the hits");
}

static void raycasts(const request *r) {
    const ask_raycasts_order *o = &r->order->ask_raycasts;
    const stand_ins *past = past_for(r, &o->filter);
    physd_body_id room[2 * LIMIT_EXCLUDE];
    for (uint32_t i = 0; i < o->rays.count; i++) {
        const physd_filter filter = order_ray_filter(r->order, i, room);
        const cast c = cast_along(array_item(&o->rays, i), NULL, QUAT_IDENTITY);
        query_nearest(r->sim, past, &c, &filter, &r->world->hits[i]);
    }
    answer_hits(r, o->rays.count);
}

// By distance, if that counts, and then by slot. The bits of floats that are not negative sort as
// the floats do.
static void sort_hits(world *w, uint32_t count, bool by_distance) {
    for (uint32_t i = 0; i < count; i++) {
        const physd_hit *hit = &w->unsorted_hits[i];
        const float distance = by_distance ? fabsf(hit->distance) : 0;
        uint32_t bits;
        memcpy(&bits, &distance, sizeof bits);
        w->hit_order[i] = (keyed){(uint64_t)bits << 32 | hit->body.slot, i};
    }
    sort_keyed(w->hit_order, w->hit_order_spare, count);
}

static void answer_sorted(const request *r, uint32_t count, bool by_distance) {
    world *w = r->world;
    sort_hits(w, count, by_distance);
    for (uint32_t i = 0; i < count; i++)
        w->hits[i] = w->unsorted_hits[w->hit_order[i].value];
    answer_hits(r, count);
}

static void raycast_all(const request *r) {
    const ask_raycast_all_order *o = &r->order->ask_raycast_all;
    const cast c = cast_along(&o->ray, NULL, QUAT_IDENTITY);
    answer_sorted(
        r, query_all(r->sim, past_for(r, &o->filter), &c, &o->filter, r->world->unsorted_hits),
        true);
}

static void cast_convex(const request *r) {
    const ask_cast_shape_order *o = &r->order->ask_cast_shape;
    const shape probe = probe_of(r);
    answer_nearest(r, cast_along(&o->ray, &probe, quat_normalize(o->rotation)), &o->filter);
}

static void cast_sphere(const request *r) {
    const ask_cast_sphere_order *o = &r->order->ask_cast_sphere;
    const shape sphere = shape_sphere(o->radius);
    answer_nearest(r, cast_along(&o->ray, &sphere, QUAT_IDENTITY), &o->filter);
}

static void cast_box(const request *r) {
    const ask_cast_box_order *o = &r->order->ask_cast_box;
    const shape box = shape_box(o->size);
    answer_nearest(r, cast_along(&o->ray, &box, quat_normalize(o->rotation)), &o->filter);
}

static physd_status check_capsule(const request *r) {
    const ask_cast_capsule_order *o = &r->order->ask_cast_capsule;
    TRY(check_capsule_height(o->radius, o->height, r->error));
    return check_time(r);
}

static void cast_capsule(const request *r) {
    const ask_cast_capsule_order *o = &r->order->ask_cast_capsule;
    const shape capsule = shape_capsule(o->radius, o->height);
    answer_nearest(r, cast_along(&o->ray, &capsule, quat_normalize(o->rotation)), &o->filter);
}

static void closest(const request *r) {
    const ask_closest_point_order *o = &r->order->ask_closest_point;
    query_closest(r->sim, past_for(r, &o->filter), o->point, o->max_distance, &o->filter,
                  r->world->hits);
    answer_hits(r, 1);
}

// ---- Overlaps -----------------------------------------------------------------------------------

static void overlap_convex(const request *r) {
    const ask_overlap_shape_order *o = &r->order->ask_overlap_shape;
    const shape probe = probe_of(r);
    const uint32_t count =
        query_overlaps(r->sim, past_for(r, &o->filter), &probe, o->position,
                       quat_normalize(o->rotation), &o->filter, true, r->world->unsorted_hits);
    answer_sorted(r, count, false);
}

static void answer_overlaps(const request *r, shape probe, point center, quat rotation,
                            const physd_filter *filter) {
    world *w = r->world;
    const uint32_t count = query_overlaps(r->sim, past_for(r, filter), &probe, center, rotation,
                                          filter, false, w->unsorted_hits);
    sort_hits(w, count, false);
    for (uint32_t i = 0; i < count; i++)
        w->found[i] = w->unsorted_hits[w->hit_order[i].value].body;
    *r->answer = (physd_array){w->found, count, sizeof(physd_body_id)};
}

static void overlap_sphere(const request *r) {
    const ask_overlap_sphere_order *o = &r->order->ask_overlap_sphere;
    answer_overlaps(r, shape_sphere(o->radius), o->center, QUAT_IDENTITY, &o->filter);
}

static void overlap_box(const request *r) {
    const ask_overlap_box_order *o = &r->order->ask_overlap_box;
    answer_overlaps(r, shape_box(o->size), o->center, quat_normalize(o->rotation), &o->filter);
}

// ---- Shapes -------------------------------------------------------------------------------------

static physd_status check_body(const request *r) {
    return find_body(r, r->order->ask_shape.body, "body", &(body_view){0});
}

// The answer is the shape itself, for the caller to retain and write out at its leisure.
static void lend_shape(const request *r) {
    const body *b = &r->sim->bodies[r->order->ask_shape.body.slot];
    *r->answer = (physd_array){&b->shape, 1, sizeof b->shape};
}

const handler question_handlers[OP_END] = {
    [OP_ASK_RAYCAST] = {check_time, raycast},
    [OP_ASK_RAYCAST_ALL] = {check_time, raycast_all},
    [OP_ASK_RAYCASTS] = {check_raycasts, raycasts},
    [OP_ASK_FILTERED_RAYCASTS] = {check_raycasts, raycasts},
    [OP_ASK_CAST_SHAPE] = {check_probe, cast_convex},
    [OP_ASK_OVERLAP_SHAPE] = {check_probe, overlap_convex},
    [OP_ASK_CLOSEST_POINT] = {check_time, closest},
    [OP_ASK_OVERLAP_SPHERE] = {check_time, overlap_sphere},
    [OP_ASK_OVERLAP_BOX] = {check_time, overlap_box},
    [OP_ASK_CAST_SPHERE] = {check_time, cast_sphere},
    [OP_ASK_CAST_BOX] = {check_time, cast_box},
    [OP_ASK_CAST_CAPSULE] = {check_capsule, cast_capsule},
    [OP_ASK_SHAPE] = {check_body, lend_shape},
};
