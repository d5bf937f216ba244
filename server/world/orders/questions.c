// The questions: rays, casts, overlaps and the like, which dynamics/query.c takes to the bodies.
// Their answers are left in the world's own buffers.
#include "proto/definitions.h"
#include "server/dynamics/query.h"
#include "server/world/state.h"

#include <string.h>

// ---- Hits ---------------------------------------------------------------------------------------

static cast cast_along(const physd_ray *path, const shape *moving, quat rotation) {
    return (cast){moving, rotation, path->origin, vec3_direction(path->direction),
                  path->max_distance};
}

static void answer_hits(const request *r, uint32_t count) {
    *r->answer = (physd_array){r->world->hits, count, sizeof(physd_hit)};
}

static void answer_nearest(const request *r, cast c, const physd_filter *filter) {
    query_nearest(r->sim, &c, filter, r->world->hits);
    answer_hits(r, 1);
}

static void raycast(const request *r) {
    const ask_raycast_order *o = &r->order->ask_raycast;
    answer_nearest(r, cast_along(&o->ray, NULL, QUAT_IDENTITY), &o->filter);
}

static physd_status check_raycasts(const request *r) {
    if (world_reserve_hits(r->world, r->order->ask_raycasts.rays.count))
        return PHYSD_OK;
    return error_set(r->error, PHYSD_NO_MEMORY, "there is no memory for the hits");
}

static void raycasts(const request *r) {
    const ask_raycasts_order *o = &r->order->ask_raycasts;
    for (uint32_t i = 0; i < o->rays.count; i++) {
        const cast c = cast_along(array_item(&o->rays, i), NULL, QUAT_IDENTITY);
        query_nearest(r->sim, &c, &o->filter, &r->world->hits[i]);
    }
    answer_hits(r, o->rays.count);
}

typedef struct hit_list {
    world *world;
    uint32_t count;
} hit_list;

// The bits of floats that are not negative sort as the floats do.
static void keep_hit(void *context, const physd_hit *hit) {
    hit_list *list = context;
    const float distance = fabsf(hit->distance);
    uint32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    list->world->hit_order[list->count] =
        (keyed){(uint64_t)bits << 32 | hit->body.slot, list->count};
    list->world->unsorted_hits[list->count++] = *hit;
}

static void raycast_all(const request *r) {
    const ask_raycast_all_order *o = &r->order->ask_raycast_all;
    world *w = r->world;
    const cast c = cast_along(&o->ray, NULL, QUAT_IDENTITY);
    hit_list list = {w, 0};
    query_all(&w->sim, &c, &o->filter, keep_hit, &list);
    sort_keyed(w->hit_order, w->hit_order_spare, list.count);
    for (uint32_t i = 0; i < list.count; i++)
        w->hits[i] = w->unsorted_hits[w->hit_order[i].value];
    answer_hits(r, list.count);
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
    return check_capsule_height(r->order->ask_cast_capsule.radius,
                                r->order->ask_cast_capsule.height, r->error);
}

static void cast_capsule(const request *r) {
    const ask_cast_capsule_order *o = &r->order->ask_cast_capsule;
    const shape capsule = shape_capsule(o->radius, o->height);
    answer_nearest(r, cast_along(&o->ray, &capsule, quat_normalize(o->rotation)), &o->filter);
}

// ---- Overlaps -----------------------------------------------------------------------------------

static void answer_overlaps(const request *r, shape probe, point center, quat rotation,
                            const physd_filter *filter) {
    world *w = r->world;
    query_overlap(&w->sim, &probe, center, rotation, filter, &w->found_slots);
    const slot_list found = slot_set_take(&w->found_slots);
    for (uint32_t i = 0; i < found.count; i++)
        w->found[i] = body_id(&w->sim, found.slots[i]);
    *r->answer = (physd_array){w->found, found.count, sizeof(physd_body_id)};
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
    [OP_ASK_RAYCAST] = {NULL, raycast},
    [OP_ASK_RAYCAST_ALL] = {NULL, raycast_all},
    [OP_ASK_RAYCASTS] = {check_raycasts, raycasts},
    [OP_ASK_OVERLAP_SPHERE] = {NULL, overlap_sphere},
    [OP_ASK_OVERLAP_BOX] = {NULL, overlap_box},
    [OP_ASK_CAST_SPHERE] = {NULL, cast_sphere},
    [OP_ASK_CAST_BOX] = {NULL, cast_box},
    [OP_ASK_CAST_CAPSULE] = {check_capsule, cast_capsule},
    [OP_ASK_SHAPE] = {check_body, lend_shape},
};
