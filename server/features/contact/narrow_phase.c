#include "server/features/contact/narrow_phase.h"

#include "server/collide/cast/sweep.h"
#include "server/dynamics/pairs/filter.h"
#include "server/dynamics/tuning.h"
#include "server/features/character/shove.h"

// Two bodies as collide_shapes sees them, from the centre of the smaller.
typedef struct encounter {
    const body *a, *b;
    shape_pair shapes;
    vec3 centers[2];
    vec3 velocities[2];
    float lead; // seconds: the shapes are posed as they will be this much later
} encounter;

static encounter encounter_of(const simulation *sim, uint32_t slot_a, uint32_t slot_b) {
    const body *a = &sim->bodies[slot_a], *b = &sim->bodies[slot_b];
    const bool a_is_smaller = a->extent.outer < b->extent.outer;
    const point origin = a_is_smaller ? a->center : b->center;
    const vec3 center_a = point_sub(a->center, origin), center_b = point_sub(b->center, origin);

    // The larger one's turning moves the place where they meet; the smaller one's only its corners.
    const vec3 velocity_a = drive_expected_velocity(sim, slot_a),
               velocity_b = drive_expected_velocity(sim, slot_b);
    const vec3 drift = vec3_sub(velocity_b, velocity_a);
    const vec3 whirl = a_is_smaller ? vec3_cross(center_b, b->angular_velocity)
                                    : vec3_cross(a->angular_velocity, center_a);
    const body *larger = a_is_smaller ? b : a;
    const vec3 motion =
        vec3_scale(larger->extent.turning > 0 ? vec3_add(drift, whirl) : drift, sim->dt);
    const float spin = vec3_length(a->angular_velocity) + vec3_length(b->angular_velocity);
    const float swing = (a_is_smaller ? a : b)->extent.turning * min_f(spin * sim->dt, 2);

    float closing = vec3_length(motion) + swing;
    if (a->type == PHYSD_BODY_DYNAMIC && !((a->flags | b->flags) & BODY_FAST))
        closing = min_f(closing, MOVING_MARGIN_MAX);
    return (encounter){
        a,
        b,
        {&a->shape, &b->shape, body_pose(a, origin), body_pose(b, origin),
         sim->contact_margin + closing, motion},
        {center_a, center_b},
        {velocity_a, velocity_b},
        0,
    };
}

static bool is_swung_at(const simulation *sim, const encounter *e) {
    const body *larger = e->a->extent.outer < e->b->extent.outer ? e->b : e->a;
    return larger->extent.turning > 0 &&
           vec3_length(larger->angular_velocity) * sim->dt > SWING_ANGLE;
}

// A bat turns too far in a tick for its present face to say where a ball will go. So a hit that is
// yet to come is worked out as the bodies will stand then.
static void skip_to_impact(const simulation *sim, encounter *e) {
    sweep sweeps[2];
    for (uint32_t side = 0; side < 2; side++) {
        const body *b = side ? e->b : e->a;
        sweeps[side] = (sweep){&b->shape,
                               b->local_center,
                               e->centers[side],
                               b->rotation,
                               vec3_scale(e->velocities[side], sim->dt),
                               vec3_scale(b->angular_velocity, sim->dt)};
    }
    impact hit;
    if (!sweep_impact(&sweeps[0], &sweeps[1], 0, &hit))
        return;
    e->lead = hit.time * sim->dt;
    e->shapes = (shape_pair){&e->a->shape,
                             &e->b->shape,
                             sweep_pose(&sweeps[0], hit.time),
                             sweep_pose(&sweeps[1], hit.time),
                             sim->contact_margin,
                             {0, 0, 0}};
    for (uint32_t side = 0; side < 2; side++)
        e->centers[side] = vec3_add_scaled(e->centers[side], e->velocities[side], e->lead);
}

// ---- From a manifold to a contact ---------------------------------------------------------------

static material material_of(const simulation *sim, const body *b, uint32_t id) {
    return id && slot_set_has(&sim->defined_materials, id) ? sim->materials[id] : b->material;
}

// By the later of the two bodies' rules, or by `usual` if neither has one.
static float combine(float a, float b, physd_combine of_a, physd_combine of_b,
                     physd_combine usual) {
    switch (of_a || of_b ? max_u32(of_a, of_b) : usual) {
    case PHYSD_COMBINE_AVERAGE:
        return (a + b) / 2;
    case PHYSD_COMBINE_MINIMUM:
        return min_f(a, b);
    case PHYSD_COMBINE_MULTIPLY:
        return a * b;
    case PHYSD_COMBINE_MAXIMUM:
        return max_f(a, b);
    default:
        return sqrtf(a * b);
    }
}

static void mix_surfaces(const simulation *sim, const encounter *e, const manifold *m, contact *c) {
    const material a = material_of(sim, e->a, m->material_a),
                   b = material_of(sim, e->b, m->material_b);
    const float radius = e->a->type == PHYSD_BODY_DYNAMIC
                             ? min_f(e->a->extent.outer, e->b->extent.outer)
                             : e->b->extent.outer;
    const float rolling = max_f(a.rolling_resistance, b.rolling_resistance);
    const rare_settings *of_a = &sim->rare_settings[e->a - sim->bodies],
                        *of_b = &sim->rare_settings[e->b - sim->bodies];
    c->friction = combine(a.friction, b.friction, of_a->friction_combine, of_b->friction_combine,
                          PHYSD_COMBINE_GEOMETRIC);
    c->restitution = combine(a.restitution, b.restitution, of_a->restitution_combine,
                             of_b->restitution_combine, PHYSD_COMBINE_MAXIMUM);
    // The radius on which it rolls is its centre's height above the contact.
    const bool b_rolls = radius == e->b->extent.outer;
    const vec3 arm = b_rolls ? c->points[0].anchor : vec3_add(c->points[0].anchor, c->offset);
    c->rolling_arm = rolling * min_f(fabsf(vec3_dot(arm, m->normal)), radius);
    c->heeded = c->restitution > 0 || of_a->impact_threshold > 0 || of_b->impact_threshold > 0;
    c->conveys = !vec3_is_zero(of_a->surface_velocity) || !vec3_is_zero(of_b->surface_velocity);
    if (c->conveys)
        c->belt_velocity = vec3_sub(quat_rotate(e->a->rotation, of_a->surface_velocity),
                                    quat_rotate(e->b->rotation, of_b->surface_velocity));
}

static vec3 velocity_at(const encounter *e, uint32_t side, vec3 position) {
    return vec3_add(e->velocities[side], vec3_cross((side ? e->b : e->a)->angular_velocity,
                                                    vec3_sub(position, e->centers[side])));
}

static void make_contact(const simulation *sim, const encounter *e, const manifold *m, contact *c) {
    *c = (contact){.count = (uint16_t)m->count, .normal = m->normal, .gap = FLT_MAX};
    for (uint32_t i = 0; i < MANIFOLD_POINTS; i++) {
        manifold_point p = m->points[i < m->count ? i : 0];
        if (e->lead > 0)
            p.separation += e->lead * vec3_dot(m->normal, vec3_sub(velocity_at(e, 0, p.position),
                                                                   velocity_at(e, 1, p.position)));
        c->points[i] = (contact_point){vec3_sub(p.position, e->centers[1]), p.separation};
        c->gap = min_f(c->gap, p.separation);
    }
    // A contact that is yet to come acts where the bodies will be when it does.
    const float closing = -vec3_dot(e->shapes.motion, m->normal);
    c->closing = e->lead > 0 ? c->gap : closing;
    const float when = c->gap > 0 && closing > c->gap ? c->gap / closing : 0;
    c->offset = vec3_add_scaled(vec3_sub(e->centers[1], e->centers[0]), e->shapes.motion, when);
    mix_surfaces(sim, e, m, c);
}

// ---- One-way bodies -----------------------------------------------------------------------------

// Whether they are clear of each other along the normal, or were so before the last tick. A body
// that is still rising out of a platform gets no slack, or it would touch that on the way.
static bool meet_from_outside(const encounter *e, const manifold *m) {
    const float closed = vec3_dot(vec3_sub(e->a->translation, e->b->translation), m->normal) +
                         e->a->extent.turning * e->a->turned + e->b->extent.turning * e->b->turned;
    const float slack =
        min_f(ONE_WAY_DEPTH, ONE_WAY_DEPTH_FRACTION * pair_thinner_inner(e->a, e->b));
    const float depth = vec3_dot(e->shapes.motion, m->normal) > 0 ? 0 : max_f(closed, 0) + slack;
    bool clear = true;
    for (uint32_t i = 0; i < m->count; i++)
        clear &= m->points[i].separation > -depth;
    return clear;
}

// Keeps the manifolds that stop something, and returns their count. A pair that has a contact keeps
// it at any depth, so that no load presses a body through.
static uint32_t keep_solid(const simulation *sim, const pair *p, const encounter *e,
                           manifold *manifolds, uint32_t count) {
    uint32_t kept = 0;
    for (const manifold *m = manifolds; m < manifolds + count; m++)
        if (bodies_are_solid_along(sim, p->a, p->b, m->normal) &&
            (p->contact_count > 0 || meet_from_outside(e, m)))
            manifolds[kept++] = *m;
    return kept;
}

// ---- Warm starting ------------------------------------------------------------------------------

static uint32_t nearest_point(const contact *c, vec3 anchor) {
    uint32_t nearest = 0;
    float least = FLT_MAX;
    for (uint32_t i = 0; i < c->count; i++) {
        const float squared = vec3_length_squared(vec3_sub(c->points[i].anchor, anchor));
        nearest = squared < least ? i : nearest;
        least = min_f(squared, least);
    }
    return nearest;
}

// An old contact leaves its impulses to the new one that faces most nearly its way, each point to
// the nearest. So the load carries over whole, however the features have changed.
static void bequeath(const contact *old, contact *fresh, uint32_t count) {
    contact *heir = NULL;
    float best = INHERIT_COSINE;
    for (contact *c = fresh; c < fresh + count; c++) {
        const float cosine = vec3_dot(c->normal, old->normal);
        if (cosine > best) {
            heir = c;
            best = cosine;
        }
    }
    if (!heir)
        return;
    for (uint32_t i = 0; i < old->count; i++)
        if (old->impulses[i] > 0)
            heir->impulses[nearest_point(heir, old->points[i].anchor)] += old->impulses[i];
    heir->slide_impulse = vec3_add(heir->slide_impulse, old->slide_impulse);
    heir->roll_impulse = vec3_add(heir->roll_impulse, old->roll_impulse);
    heir->twist_impulse += old->twist_impulse;
}

// ---- The pass -----------------------------------------------------------------------------------

// How far the bodies may travel before the result must be worked out again.
static float allowance(const simulation *sim, const encounter *e, collide_result result) {
    if (e->lead > 0)
        return 0;
    if (result.count == 0)
        return min_f(result.clearance - sim->contact_margin / 2, CLEARANCE_MAX);
    return min_f(RECYCLE_DISTANCE, RECYCLE_FRACTION * pair_thinner_inner(e->a, e->b));
}

static void refresh(const simulation *sim, active_pair *entry) {
    if (!aabb_overlaps(sim->bodies[entry->a].box, sim->bodies[entry->b].box)) {
        entry->parted = true;
        entry->contact_count = 0;
        return;
    }
    pair *p = &sim->pairs.all[entry->pair];
    encounter e = encounter_of(sim, entry->a, entry->b);
    if (!entry->touching && is_swung_at(sim, &e))
        skip_to_impact(sim, &e);
    manifold manifolds[MANIFOLDS_PER_PAIR];
    collide_result result = collide_shapes(&e.shapes, &p->cache, manifolds);
    if (result.count > 0 && (body_is_one_way(sim, p->a) || body_is_one_way(sim, p->b)))
        result = (collide_result){keep_solid(sim, p, &e, manifolds, result.count), 0};

    contact fresh[MANIFOLDS_PER_PAIR];
    for (uint32_t i = 0; i < result.count; i++)
        make_contact(sim, &e, &manifolds[i], &fresh[i]);
    if ((e.a->flags | e.b->flags) & BODY_CHARACTER)
        character_adapt_contacts(sim, p, fresh, result.count);
    for (uint32_t i = 0; i < p->contact_count; i++)
        bequeath(pair_contact(&sim->pairs, p, i), fresh, result.count);
    for (uint32_t i = 0; i < result.count; i++)
        *pair_contact(&sim->pairs, p, i) = fresh[i];
    for (uint32_t i = 0; p->extra && i < result.count; i++)
        *pair_parts(&sim->pairs, p, i) = (contact_parts){manifolds[i].part_a, manifolds[i].part_b};
    entry->cache = p->cache;
    entry->contact_count = p->contact_count = (uint8_t)result.count;
    entry->expiry = p->expiry = e.a->travel + e.b->travel + (double)allowance(sim, &e, result);
}

enum { BLOCK = 256, PREFETCH_AHEAD = 3 };

static void update_block(const simulation *sim, active_pair *entries, uint32_t count) {
    uint16_t due[BLOCK] = {0};
    uint32_t due_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const active_pair *e = &entries[i];
        due[due_count] = (uint16_t)i;
        due_count +=
            !e->sensor & (sim->briefs[e->a].horizon + sim->briefs[e->b].horizon >= e->expiry);
    }
    for (uint32_t i = 0; i < due_count; i++) {
        const active_pair *ahead = &entries[due[min_u32(i + PREFETCH_AHEAD, due_count - 1)]];
        prefetch(&sim->pairs.all[ahead->pair], sizeof(pair));
        prefetch(&sim->bodies[ahead->a], sizeof(body));
        refresh(sim, &entries[due[i]]);
    }
}

static void update_entries(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const simulation *sim = context;
    for (; begin < end; begin += BLOCK)
        update_block(sim, sim->active.entries + begin, min_u32(end - begin, BLOCK));
}

void narrow_phase_update(simulation *sim) {
    workers_run(sim->workers, update_entries, sim, 0, sim->active.count, BLOCK);
}
