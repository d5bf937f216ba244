#include "server/dynamics/feeler.h"

#include "server/collide/cast.h"
#include "server/dynamics/query.h"
#include "server/dynamics/tuning.h"

#include <string.h>

static shape capsule_less(const feeler *f, float inset) {
    return shape_capsule(f->settings.radius - inset, f->settings.height - 2 * inset);
}

static aabb capsule_bounds(const feeler *f) {
    return aabb_around((vec3){0},
                       (vec3){f->settings.radius, f->settings.height / 2, f->settings.radius});
}

// ---- What it can feel ---------------------------------------------------------------------------

typedef struct obstacles {
    const feeler *feeler;
    physd_filter filter;
    nearby walk;
} obstacles;

static void obstacles_begin(obstacles *o, const feeler *f, aabb around, point center) {
    o->feeler = f;
    o->filter = (physd_filter){.mask = f->sim->bodies[f->self].mask};
    nearby_begin(&o->walk, f->sim, aabb_at(around, center), &o->filter);
}

static bool obstacles_next(obstacles *o, uint32_t *slot) {
    const feeler *f = o->feeler;
    while (nearby_next(&o->walk, slot)) {
        const body *b = &f->sim->bodies[*slot];
        const bool rides_along =
            *slot == f->carrier || b->type == PHYSD_BODY_DYNAMIC || b->flags & BODY_CHARACTER;
        if (*slot != f->self && b->mask & f->sim->bodies[f->self].layer &&
            !(b->flags & BODY_PARKED) && !(f->carried && rides_along))
            return true;
    }
    return false;
}

// ---- Touch --------------------------------------------------------------------------------------

static void insert_surface(surfaces *list, surface s) {
    uint32_t at = list->count;
    while (at > 0 && list->all[at - 1].slot > s.slot)
        at--;
    if (at == MAX_SURFACES)
        return;
    list->count = min_u32(list->count + 1, MAX_SURFACES);
    memmove(&list->all[at + 1], &list->all[at], (list->count - 1 - at) * sizeof s);
    list->all[at] = s;
}

static surface surface_of(const manifold *m, point center, uint32_t slot) {
    const manifold_point *nearest = m->points;
    for (const manifold_point *p = m->points; p < m->points + m->count; p++)
        nearest = p->separation < nearest->separation ? p : nearest;
    return (surface){
        m->normal, nearest->separation,
        point_add(center, vec3_add_scaled(nearest->position, m->normal, -nearest->separation)),
        slot, m->material_a};
}

void feel_around(const feeler *f, point center, float reach, surfaces *out) {
    const shape capsule = capsule_less(f, 0);
    obstacles near;
    obstacles_begin(&near, f, aabb_grow(capsule_bounds(f), reach), center);
    out->count = 0;
    for (uint32_t slot; obstacles_next(&near, &slot);) {
        const body *b = &f->sim->bodies[slot];
        const shape_pair shapes = {&b->shape,     &capsule, body_pose(b, center),
                                   POSE_IDENTITY, reach,    {0, 0, 0}};
        manifold manifolds[MANIFOLDS_PER_PAIR];
        const uint32_t count = collide_shapes(&shapes, &(collide_cache){0}, manifolds).count;
        for (uint32_t i = 0; i < count; i++)
            insert_surface(out, surface_of(&manifolds[i], center, slot));
    }
}

bool feel_overlap(const feeler *f, point center, uint32_t *slot) {
    const shape capsule = capsule_less(f, 5 * CHARACTER_SKIN);
    obstacles near;
    obstacles_begin(&near, f, capsule_bounds(f), center);
    *slot = UINT32_MAX;
    for (uint32_t other; obstacles_next(&near, &other);) {
        const body *b = &f->sim->bodies[other];
        if (other < *slot &&
            shapes_overlap(&b->shape, &capsule, pose_relative(body_pose(b, center), POSE_IDENTITY)))
            *slot = other;
    }
    return *slot != UINT32_MAX;
}

// ---- Casts --------------------------------------------------------------------------------------

// A body that the character is squeezed into is met by a thinner capsule, so that it can neither
// hold the character fast nor let it through. Only one that reaches its very axis is passed over.
static bool cast_at(const feeler *f, cast c, uint32_t slot, physd_hit *hit) {
    const float insets[] = {CHARACTER_SKIN, 0.1f * f->settings.radius, 0.5f * f->settings.radius,
                            0.95f * f->settings.radius};
    for (uint32_t i = 0; i < sizeof insets / sizeof *insets; i++) {
        const shape capsule = capsule_less(f, insets[i]);
        c.shape = &capsule;
        if (!query_body(f->sim, &c, slot, c.max_distance, hit))
            return false;
        if (!hit->inside)
            return true;
    }
    return false;
}

physd_hit feel_ahead(const feeler *f, point center, vec3 direction, float distance) {
    const cast path = {NULL, QUAT_IDENTITY, center, direction, distance + 2 * CHARACTER_SKIN};
    physd_hit nearest = {.tick = f->sim->tick}, hit;
    obstacles near;
    obstacles_begin(
        &near, f, aabb_sweep(capsule_bounds(f), vec3_scale(direction, path.max_distance)), center);
    for (uint32_t slot; obstacles_next(&near, &slot);) {
        if (!cast_at(f, path, slot, &hit))
            continue;
        const float steepness = max_f(-vec3_dot(hit.normal, direction), 1e-3f);
        hit.distance = max_f(hit.distance - CHARACTER_SKIN / steepness, 0); // back out by the skin
        if (hit.distance <= distance)
            query_keep_nearer(&nearest, &hit);
    }
    return nearest;
}

physd_hit feel_below(const feeler *f, point origin, float distance) {
    const cast path = {NULL, QUAT_IDENTITY, origin, {0, -1, 0}, distance};
    physd_hit nearest = {0}, hit;
    obstacles near;
    obstacles_begin(&near, f, (aabb){.min.y = -distance}, origin);
    for (uint32_t slot; obstacles_next(&near, &slot);)
        if (query_body(f->sim, &path, slot, distance, &hit))
            query_keep_nearer(&nearest, &hit);
    return nearest;
}
