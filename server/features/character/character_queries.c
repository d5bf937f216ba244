#include "server/features/character/character_queries.h"

#include "server/collide/cast/cast.h"
#include "server/collide/shapes/geometry.h"
#include "server/dynamics/query.h"
#include "server/dynamics/tuning.h"

#include <string.h>

static shape capsule_less(const character_queries *f, float inset) {
    return shape_capsule(f->settings.radius - inset, f->settings.height - 2 * inset);
}

static aabb capsule_bounds(const character_queries *f) {
    return aabb_around((vec3){0},
                       (vec3){f->settings.radius, f->settings.height / 2, f->settings.radius});
}

// ---- What it can feel ---------------------------------------------------------------------------

static bool is_solid_to(const character_queries *f, uint32_t slot) {
    const body *b = &f->sim->bodies[slot], *self = &f->sim->bodies[f->self];
    return slot != f->self && b->layer & self->mask && b->mask & self->layer &&
           !(b->flags & (BODY_SENSOR | BODY_PARKED)) &&
           !(b->flags & BODY_CHARACTER && f->ignores_characters) &&
           !(b->type == PHYSD_BODY_DYNAMIC && f->sim->briefs[slot].mass < f->least_mass);
}

// Goes over a list of bodies, and then over the trees below `trees_left`.
typedef struct obstacles {
    const character_queries *character_queries;
    aabb box;
    slot_list listed;
    uint32_t trees_left;
    tree_overlap walk;
} obstacles;

INLINE void obstacles_begin(obstacles *o, const character_queries *f, aabb around, point center) {
    o->character_queries = f;
    o->box = aabb_at(around, center);
    const bool are_known = f->neighbours.are_known && aabb_contains(f->neighbours.box, o->box);
    o->listed = (slot_list){f->neighbours.slots, are_known ? f->neighbours.count : 0};
    o->trees_left = are_known ? 0 : TREES;
    o->walk.depth = 0;
}

// The next body that it would collide with, if it were not being carried.
static bool next_solid(obstacles *o, uint32_t *slot) {
    const simulation *sim = o->character_queries->sim;
    while (o->listed.count > 0)
        if (aabb_overlaps(sim->bodies[ *slot = o->listed.slots[--o->listed.count]].box, o->box))
            return true;
    for (;;) {
        while (tree_overlap_next(&o->walk, slot))
            if (is_solid_to(o->character_queries, *slot))
                return true;
        if (o->trees_left == 0)
            return false;
        tree_overlap_begin(&o->walk, &sim->trees[--o->trees_left], o->box);
    }
}

static bool rides_along(const character_queries *f, uint32_t slot) {
    const body *b = &f->sim->bodies[slot];
    return slot == f->carrier || b->type == PHYSD_BODY_DYNAMIC || b->flags & BODY_CHARACTER;
}

static bool obstacles_next(obstacles *o, uint32_t *slot) {
    while (next_solid(o, slot))
        if (!(o->character_queries->carried && rides_along(o->character_queries, *slot)))
            return true;
    return false;
}

static bool is_inside(const character_queries *f, point center, uint32_t slot) {
    const shape capsule = capsule_less(f, 5 * CHARACTER_SKIN);
    const body *b = &f->sim->bodies[slot];
    return shapes_overlap(&b->shape, &capsule, pose_relative(body_pose(b, center), POSE_IDENTITY));
}

// Counts the characters that it is inside, and the dynamic bodies for each doubling of mass. What
// it then ignores owes nothing to the order in which they come.
static void ignore_heaps(character_queries *f, point center) {
    enum { CLASSES = 128, CLASS_OF_A_KILOGRAM = 64 };
    uint8_t characters = 0, bodies[CLASSES] = {0};
    obstacles near;
    obstacles_begin(&near, f, capsule_bounds(f), center);
    near.trees_left = 0;
    tree_overlap_begin(&near.walk, &f->sim->trees[TREE_MOVING], near.box);
    for (uint32_t slot; next_solid(&near, &slot);) {
        if (body_is_level(&f->sim->bodies[slot]) || !is_inside(f, center, slot))
            continue;
        if (f->sim->bodies[slot].flags & BODY_CHARACTER) {
            f->ignores_characters = ++characters > CHARACTER_HEAP_COUNT;
        } else {
            const int exponent = ilogbf(f->sim->briefs[slot].mass);
            if (++bodies[CLASS_OF_A_KILOGRAM + exponent] > CHARACTER_HEAP_COUNT)
                f->least_mass = ldexpf(2, exponent);
        }
    }
}

static bool list_neighbours(character_queries *f, point center, float distance) {
    const aabb level = aabb_grow(capsule_bounds(f), distance + 4 * CHARACTER_SKIN);
    neighbours *n = &f->neighbours;
    obstacles near;
    obstacles_begin(&near, f, aabb_sweep(level, (vec3){0, -f->settings.snap_distance, 0}), center);
    n->box = near.box;
    n->count = 0;
    for (uint32_t slot; next_solid(&near, &slot); n->slots[n->count++] = slot)
        if (n->count == MAX_NEIGHBOURS)
            return false;
    return n->are_known = true;
}

void character_queries_expect(character_queries *f, point center, float distance) {
    if (list_neighbours(f, center, distance))
        return;
    ignore_heaps(f, center);
    if (f->ignores_characters || f->least_mass > 0)
        list_neighbours(f, center, distance);
}

// ---- Touch --------------------------------------------------------------------------------------

// Where there is no room for all, those of the level stay, then the heaviest, then the lowest
// slots.
static uint64_t rank_of(const simulation *sim, const surface *s) {
    if (body_is_level(&sim->bodies[s->slot]))
        return s->slot;
    const float mass = body_responds(sim, s->slot) ? sim->briefs[s->slot].mass : CHARACTER_MASS;
    return (uint64_t)(FLT_MAX_EXP - ilogbf(mass)) << 32 | s->slot;
}

// False if all that are there outrank `s`.
static bool make_room(const simulation *sim, surfaces *list, const surface *s) {
    surface *worst = list->all, *end = list->all + list->count;
    for (surface *other = list->all; other < end; other++)
        worst = rank_of(sim, other) >= rank_of(sim, worst) ? other : worst;
    if (rank_of(sim, s) >= rank_of(sim, worst))
        return false;
    memmove(worst, worst + 1, (size_t)(end - worst - 1) * sizeof *worst);
    list->count--;
    return true;
}

INLINE void insert_surface(const simulation *sim, surfaces *list, const surface *s) {
    if (list->count == MAX_SURFACES && !make_room(sim, list, s))
        return;
    uint32_t at = list->count++;
    for (; at > 0 && list->all[at - 1].slot > s->slot; at--)
        list->all[at] = list->all[at - 1];
    list->all[at] = *s;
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

// Only what takes long is worth keeping, and a signed-distance shape changes under its hash.
static bool leaves_impression(const shape *s) {
    return !shape_is_one_part(s) && s->type != PHYSD_SHAPE_SDF;
}

static void feel_body(const character_queries *f, point center, float reach, uint32_t slot,
                      surfaces *out) {
    const body *b = &f->sim->bodies[slot];
    const pose at = body_pose(b, center);
    const bool impresses = leaves_impression(&b->shape);
    const struct setting now = {center,
                                impresses ? shape_hash(&b->shape) : 0,
                                at,
                                slot,
                                b->shape.type,
                                b->shape.material,
                                f->settings.radius,
                                f->settings.height,
                                reach};
    impression *last = &characters_of(f->sim)->impressions[f->self];
    // NOLINTNEXTLINE(*-memory-comparison,cert-exp42-c,cert-flp37-c): the bits must be equal
    if (impresses && memcmp(&now, &last->setting, sizeof now) == 0) {
        for (uint32_t i = 0; i < last->count; i++)
            insert_surface(f->sim, out, &last->surfaces[i]);
        return;
    }
    const shape capsule = capsule_less(f, 0);
    const shape_pair shapes = {&b->shape, &capsule, at, POSE_IDENTITY, reach, {0, 0, 0}};
    manifold manifolds[MANIFOLDS_PER_PAIR];
    const uint32_t count = collide_shapes(&shapes, &(collide_cache){0}, manifolds).count;
    const bool is_kept = impresses && count <= IMPRESSION_SURFACES;
    if (is_kept) {
        last->setting = now;
        last->count = count;
    }
    for (uint32_t i = 0; i < count; i++) {
        const surface s = surface_of(&manifolds[i], center, slot);
        insert_surface(f->sim, out, &s);
        if (is_kept)
            last->surfaces[i] = s;
    }
}

void feel_around(const character_queries *f, point center, float reach, surfaces *out) {
    obstacles near;
    obstacles_begin(&near, f, aabb_grow(capsule_bounds(f), reach), center);
    out->count = 0;
    for (uint32_t slot; obstacles_next(&near, &slot);)
        feel_body(f, center, reach, slot, out);
}

bool feel_overlap(const character_queries *f, point center, uint32_t *slot) {
    obstacles near;
    obstacles_begin(&near, f, capsule_bounds(f), center);
    *slot = UINT32_MAX;
    for (uint32_t other; obstacles_next(&near, &other);)
        if (other < *slot && is_inside(f, center, other))
            *slot = other;
    return *slot != UINT32_MAX;
}

// ---- Casts --------------------------------------------------------------------------------------

// A body that the character is squeezed into is met by a thinner capsule, so that it can neither
// hold the character fast nor let it through. Only one that reaches its very axis is passed over.
static bool cast_at(const character_queries *f, cast c, uint32_t slot, physd_hit *hit) {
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

physd_hit feel_ahead(const character_queries *f, point center, vec3 direction, float distance) {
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

physd_hit feel_below(const character_queries *f, point origin, float distance) {
    const cast path = {NULL, QUAT_IDENTITY, origin, {0, -1, 0}, distance};
    physd_hit nearest = {0}, hit;
    obstacles near;
    obstacles_begin(&near, f, (aabb){.min.y = -distance}, origin);
    for (uint32_t slot; obstacles_next(&near, &slot);)
        if (query_body(f->sim, &path, slot, distance, &hit))
            query_keep_nearer(&nearest, &hit);
    return nearest;
}
