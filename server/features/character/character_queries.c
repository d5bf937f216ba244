#include "server/features/character/character_queries.h"

#include "server/collide/cast/cast.h"
#include "server/collide/cast/sweep.h"
#include "server/collide/shapes/geometry.h"
#include "server/dynamics/pairs/filter.h"
#include "server/dynamics/query.h"
#include "server/dynamics/tuning.h"

#include <string.h>

static bool is_capsule(const character_queries *f) {
    return f->figure->shape.type == PHYSD_SHAPE_CAPSULE;
}

static shape capsule_less(const character_queries *f, float inset) {
    shape thinner = f->figure->shape;
    thinner.half.x -= inset;
    return thinner;
}

static pose own_pose(const character_queries *f) {
    return (pose){.rotation = f->figure->rotation};
}

// ---- What it can feel ---------------------------------------------------------------------------

static bool is_solid_to(const character_queries *f, uint32_t slot) {
    const body *b = &f->sim->bodies[slot];
    return slot != f->self && !(b->flags & BODY_SENSOR) &&
           !(b->flags & BODY_CHARACTER && f->ignores_characters) &&
           !(b->type == PHYSD_BODY_DYNAMIC && f->sim->briefs[slot].mass < f->least_mass) &&
           bodies_collide(f->sim, f->self, slot);
}

// It is on its way through a one-way body that it is deep in, unless that has pressed into it.
static bool is_solid_there(const character_queries *f, const surface *s) {
    return !body_is_one_way(f->sim, s->slot) ||
           (body_is_solid_toward(f->sim, s->slot, s->normal) &&
            (s->gap > -CHARACTER_MISFIT || character_stands_on(f->sim, f->self, s->slot) ||
             pairs_have_contact(f->sim, f->self, s->slot)));
}

// Goes over a list of bodies, and then over the trees below `trees_left`.
typedef struct obstacles {
    const character_queries *character_queries;
    aabb box;
    slot_list listed;
    uint32_t trees_left;
    tree_overlap walk;
    bool passed_sensor;
} obstacles;

INLINE void obstacles_begin(obstacles *o, const character_queries *f, aabb around, point center) {
    o->character_queries = f;
    o->box = aabb_at(around, center);
    const bool are_known = f->neighbours.are_known && aabb_contains(f->neighbours.box, o->box);
    o->listed = (slot_list){f->neighbours.slots, are_known ? f->neighbours.count : 0};
    o->trees_left = are_known ? 0 : TREE_QUERY_ONLY;
    o->walk.depth = 0;
    o->passed_sensor = false;
}

// The next body that it would collide with, if it felt all.
static bool next_solid(obstacles *o, uint32_t *slot) {
    const simulation *sim = o->character_queries->sim;
    while (o->listed.count > 0)
        if (aabb_overlaps(sim->bodies[ *slot = o->listed.slots[--o->listed.count]].box, o->box))
            return true;
    for (;;) {
        while (tree_overlap_next(&o->walk, slot)) {
            if (is_solid_to(o->character_queries, *slot))
                return true;
            o->passed_sensor |= (sim->bodies[*slot].flags & BODY_SENSOR) != 0;
        }
        if (o->trees_left == 0)
            return false;
        tree_overlap_begin(&o->walk, &sim->trees[--o->trees_left], o->box);
    }
}

static bool is_felt(const character_queries *f, uint32_t slot) {
    const body *b = &f->sim->bodies[slot];
    return f->feels == FEELS_ALL             ? true
           : f->feels == FEELS_NO_CHARACTERS ? !(b->flags & BODY_CHARACTER)
           : f->feels == FEELS_LEVEL
               ? body_is_level(b) && slot != f->carrier
               : b->type == PHYSD_BODY_STATIC || (body_is_level(b) && slot == f->carrier);
}

static bool obstacles_next(obstacles *o, uint32_t *slot) {
    while (next_solid(o, slot))
        if (is_felt(o->character_queries, *slot))
            return true;
    return false;
}

static uint32_t collide_with(const character_queries *f, const body *b, pose at, float reach,
                             manifold out[MANIFOLDS_PER_PAIR]) {
    const shape_pair shapes = {&b->shape, &f->figure->shape, at, own_pose(f), reach, {0, 0, 0}};
    return collide_shapes(&shapes, &(collide_cache){0}, out).count;
}

static const manifold_point *deepest_point(const manifold *m) {
    const manifold_point *deepest = m->points;
    for (const manifold_point *p = m->points; p < m->points + m->count; p++)
        deepest = p->separation < deepest->separation ? p : deepest;
    return deepest;
}

static bool is_inside(const character_queries *f, point center, uint32_t slot) {
    const body *b = &f->sim->bodies[slot];
    const pose at = body_pose(b, center);
    if (is_capsule(f)) {
        const shape capsule = capsule_less(f, CHARACTER_MISFIT);
        return shapes_overlap(&b->shape, &capsule, pose_relative(at, own_pose(f)));
    }
    manifold manifolds[MANIFOLDS_PER_PAIR];
    const uint32_t count = collide_with(f, b, at, 0, manifolds);
    for (uint32_t i = 0; i < count; i++)
        if (deepest_point(&manifolds[i])->separation < -CHARACTER_MISFIT)
            return true;
    return false;
}

// Counts the characters that it is inside, and the dynamic bodies for each doubling of mass. What
// it then ignores owes nothing to the order in which they come.
static void ignore_heaps(character_queries *f, point center) {
    enum { CLASSES = 128, CLASS_OF_A_KILOGRAM = 64 };
    uint8_t characters = 0, bodies[CLASSES] = {0};
    obstacles near;
    obstacles_begin(&near, f, f->figure->bounds, center);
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
    const aabb level = aabb_grow(f->figure->bounds, distance + 4 * CHARACTER_SKIN);
    neighbours *n = &f->neighbours;
    obstacles near;
    obstacles_begin(&near, f,
                    aabb_sweep(level, vec3_scale(f->figure->up, -f->settings->snap_distance)),
                    center);
    n->box = near.box;
    n->count = 0;
    for (uint32_t slot; next_solid(&near, &slot); n->slots[n->count++] = slot)
        if (n->count == MAX_NEIGHBOURS)
            return false;
    n->has_sensor = near.passed_sensor;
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
    const float mass = body_responds(sim, s->slot) ? sim->briefs[s->slot].mass
                                                   : characters_of(sim)->all[s->slot].settings.mass;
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
    const manifold_point *nearest = deepest_point(m);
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
    const bool impresses =
        is_capsule(f) && leaves_impression(&b->shape) && !body_is_one_way(f->sim, slot);
    const struct setting now = {center,
                                impresses ? shape_hash(&b->shape) : 0,
                                at,
                                slot,
                                b->shape.type,
                                b->shape.material,
                                f->figure->shape.half,
                                f->figure->up,
                                reach};
    impression *last = &characters_of(f->sim)->impressions[f->self];
    // NOLINTNEXTLINE(*-memory-comparison,cert-exp42-c,cert-flp37-c): the bits must be equal
    if (impresses && memcmp(&now, &last->setting, sizeof now) == 0) {
        for (uint32_t i = 0; i < last->count; i++)
            insert_surface(f->sim, out, &last->surfaces[i]);
        return;
    }
    manifold manifolds[MANIFOLDS_PER_PAIR];
    const uint32_t count = collide_with(f, b, at, reach, manifolds);
    const bool is_kept = impresses && count <= IMPRESSION_SURFACES;
    if (is_kept) {
        last->setting = now;
        last->count = count;
    }
    for (uint32_t i = 0; i < count; i++) {
        const surface s = surface_of(&manifolds[i], center, slot);
        if (is_solid_there(f, &s))
            insert_surface(f->sim, out, &s);
        if (is_kept)
            last->surfaces[i] = s;
    }
}

void feel_around(const character_queries *f, point center, float reach, surfaces *out) {
    obstacles near;
    obstacles_begin(&near, f, aabb_grow(f->figure->bounds, reach), center);
    out->count = 0;
    for (uint32_t slot; obstacles_next(&near, &slot);)
        feel_body(f, center, reach, slot, out);
}

bool feel_overlap(const character_queries *f, point center, uint32_t *slot) {
    obstacles near;
    obstacles_begin(&near, f, f->figure->bounds, center);
    *slot = UINT32_MAX;
    for (uint32_t other; obstacles_next(&near, &other);)
        if (other < *slot && !body_is_one_way(f->sim, other) && is_inside(f, center, other))
            *slot = other;
    return *slot != UINT32_MAX;
}

// ---- Casts --------------------------------------------------------------------------------------

// A body that the character is squeezed into is met by a thinner capsule, so that it can neither
// hold the character fast nor let it through. Only one that reaches its very axis is passed over.
static bool cast_capsule(const character_queries *f, cast c, uint32_t slot, physd_hit *hit) {
    const float insets[] = {CHARACTER_SKIN, 0.1f * f->figure->radius, 0.5f * f->figure->radius,
                            0.95f * f->figure->radius};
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

// No other shape can be made thinner all round, so it is swept until it has sunk in by the skin.
static bool sweep_shape(const character_queries *f, cast c, uint32_t slot, physd_hit *hit) {
    const body *b = &f->sim->bodies[slot];
    const sweep obstacle = {&b->shape, b->local_center, point_sub(b->center, c.origin),
                            .rotation = b->rotation};
    const sweep own = {&f->figure->shape, .rotation = c.rotation,
                       .translation = vec3_scale(c.direction, c.max_distance)};
    impact first;
    if (!sweep_impact(&obstacle, &own, CHARACTER_SKIN, &first))
        return false;
    *hit = (physd_hit){.body = body_id(f->sim, slot),
                       .tick = f->sim->tick,
                       .point = point_add(c.origin, first.point),
                       .normal = first.normal,
                       .distance = first.time * c.max_distance,
                       .material = b->shape.material,
                       .found = true,
                       .user = b->user};
    return true;
}

static bool cast_at(const character_queries *f, cast c, uint32_t slot, physd_hit *hit) {
    return is_capsule(f) ? cast_capsule(f, c, slot, hit) : sweep_shape(f, c, slot, hit);
}

// Wherever it goes through, it tries again from further on: a mesh may have many platforms.
static bool cast_at_one_way(const character_queries *f, cast c, uint32_t slot, physd_hit *hit) {
    enum { TRIES = 64 };
    const float stride = max_f(f->figure->radius, c.max_distance / TRIES);
    cast rest = c;
    float gone = -stride;
    while ((gone += stride) < c.max_distance) {
        rest.origin = point_add(c.origin, vec3_scale(c.direction, gone));
        rest.max_distance = c.max_distance - gone;
        if (is_inside(f, rest.origin, slot))
            continue;
        if (!cast_at(f, rest, slot, hit))
            return false;
        gone = hit->distance += gone;
        if (body_is_solid_toward(f->sim, slot, hit->normal))
            return true;
    }
    return false;
}

physd_hit feel_ahead(const character_queries *f, point center, vec3 direction, float distance) {
    const cast path = {NULL, f->figure->rotation, center, direction, distance + 2 * CHARACTER_SKIN};
    physd_hit nearest = {.tick = f->sim->tick}, hit;
    obstacles near;
    obstacles_begin(
        &near, f, aabb_sweep(f->figure->bounds, vec3_scale(direction, path.max_distance)), center);
    for (uint32_t slot; obstacles_next(&near, &slot);) {
        if (!(body_is_one_way(f->sim, slot) ? cast_at_one_way : cast_at)(f, path, slot, &hit))
            continue;
        const float steepness = max_f(-vec3_dot(hit.normal, direction), 1e-3f);
        hit.distance = max_f(hit.distance - CHARACTER_SKIN / steepness, 0); // back out by the skin
        if (hit.distance <= distance)
            query_keep_nearer(&nearest, &hit);
    }
    return nearest;
}

physd_hit feel_below(const character_queries *f, point origin, float distance) {
    const cast path = {NULL, QUAT_IDENTITY, origin, vec3_neg(f->figure->up), distance};
    physd_hit nearest = {0}, hit;
    obstacles near;
    obstacles_begin(&near, f, aabb_sweep((aabb){0}, vec3_scale(path.direction, distance)), origin);
    for (uint32_t slot; obstacles_next(&near, &slot);)
        if (query_body(f->sim, &path, slot, distance, &hit) &&
            !(body_is_one_way(f->sim, slot) &&
              (hit.inside || !body_is_solid_toward(f->sim, slot, hit.normal))))
            query_keep_nearer(&nearest, &hit);
    return nearest;
}

void feel_sensors(const character_queries *f, point from, point to, slot_set *met) {
    const vec3 way = point_sub(to, from);
    if (vec3_is_zero(way))
        return;
    const vec3 direction = vec3_direction(way);
    tree_overlap walk;
    tree_overlap_begin(&walk, &f->sim->trees[TREE_MOVING],
                       aabb_at(aabb_sweep(f->figure->bounds, way), from));
    for (uint32_t slot; tree_overlap_next(&walk, &slot);) {
        const body *b = &f->sim->bodies[slot];
        if (!(b->flags & BODY_SENSOR) || !bodies_collide(f->sim, f->self, slot) ||
            !body_is_solid_toward(f->sim, slot, vec3_neg(direction)))
            continue;
        const pose start = pose_relative(body_pose(b, from), own_pose(f));
        const ray path = {start.position, quat_unrotate(b->rotation, direction), vec3_length(way)};
        if (shapes_overlap(&b->shape, &f->figure->shape, start) ||
            cast_shape(&b->shape, &f->figure->shape, start.rotation, path, &(cast_hit){0}))
            slot_set_add(met, slot);
    }
}
