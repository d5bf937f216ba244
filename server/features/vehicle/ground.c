// Finds what each wheel stands on.
//
// A wheel is cast where the tick will leave it, and the solver takes it there evenly from where the
// last tick did. So it is drawn on the ground, and a kerb lifts it by the kerb's height at any
// speed and any rate, where the plane of the kerb's edge would throw it far higher.
#include "server/dynamics/pairs/filter.h"
#include "server/dynamics/tuning.h"
#include "server/features/vehicle/tuning.h"
#include "server/features/vehicle/vehicle.h"
#include "server/features/vehicle/wheel_cast.h"

#define NO_GROUND UINT32_MAX

// The body's motion over some time, if its velocities hold.
typedef struct forecast {
    float seconds;
    vec3 shift;
    mat3 axes;
} forecast;

typedef struct probe {
    const wheel *wheel;
    float seconds;
    wheel_cast cast; // about the body's centre of mass as it is now, in world axes
    wheel_hit hit;   // its point stays in the ground's frame
    uint32_t ground;
} probe;

static forecast forecast_of(const body *b, float seconds) {
    const vec3 half = vec3_scale(b->angular_velocity, seconds / 2);
    const quat rotation = quat_normalize(quat_mul((quat){half.x, half.y, half.z, 1}, b->rotation));
    return (forecast){seconds, vec3_scale(b->velocity, seconds), mat3_from_quat(rotation)};
}

static float lowest_lift(const wheel *w) {
    return -w->tuning.droop - GROUND_MARGIN * w->shown.radius;
}

// `axle` is in the body's frame. Here and below, results are written member by member: a whole
// struct would be put together on the stack, and stall as it was copied.
INLINE void aim_probe(probe *p, const wheel *w, const body *b, const forecast *f, vec3 axle) {
    const vec3 center = mat3_apply(&f->axes, vec3_sub(w->shown.position, b->local_center));
    p->wheel = w;
    p->seconds = f->seconds;
    p->cast.center = vec3_add(center, f->shift);
    p->cast.axes.x = mat3_apply(&f->axes, axle);
    p->cast.axes.y = f->axes.y;
    p->cast.axes.z = vec3_cross(p->cast.axes.x, f->axes.y);
    p->cast.radius = w->shown.radius;
    p->cast.half_width = w->shown.width / 2;
    p->cast.highest = w->tuning.travel;
    p->hit = (wheel_hit){.lift = lowest_lift(w)};
    p->ground = NO_GROUND;
}

// A wheel that rises through it meets it only once it has come clear.
static bool stands_on_one_way(const simulation *sim, const body *b, uint32_t slot, const probe *p,
                              const wheel_hit *hit) {
    const wheel *w = p->wheel;
    const bool rises = vec3_dot(vec3_sub(b->velocity, sim->bodies[slot].velocity), hit->normal) > 0;
    return bodies_are_solid_along(sim, slot, (uint32_t)(b - sim->bodies), hit->normal) &&
           (w->shown.load > 0 || !rises);
}

// A ground that moves is met where it will be.
INLINE void take_to_ground(wheel_cast *c, const body *ground, const body *b, const probe *p) {
    *c = p->cast;
    vec3 center = vec3_add(point_sub(b->center, ground->center), p->cast.center);
    if (ground->type != PHYSD_BODY_STATIC)
        center = vec3_add_scaled(
            center, vec3_add(ground->velocity, vec3_cross(ground->angular_velocity, center)),
            -p->seconds);
    const quat turn = ground->rotation;
    if (!vec3_is_zero(quat_vector(turn))) {
        center = quat_unrotate(turn, center);
        c->axes = (mat3){quat_unrotate(turn, c->axes.x), quat_unrotate(turn, c->axes.y),
                         quat_unrotate(turn, c->axes.z)};
    }
    c->center = vec3_add(center, ground->local_center);
}

// Of two grounds that are as high, the lower slot counts.
static void cast_at_body(const simulation *sim, const body *b, uint32_t slot, probe *probes,
                         uint32_t count) {
    const body *ground = &sim->bodies[slot];
    wheel_cast casts[PHYSD_MAX_WHEELS];
    wheel_hit hits[PHYSD_MAX_WHEELS];
    for (uint32_t i = 0; i < count; i++) {
        take_to_ground(&casts[i], ground, b, &probes[i]);
        hits[i] = (wheel_hit){.lift = lowest_lift(probes[i].wheel)};
    }
    FOR_EACH_BIT (i, count ? cast_wheels(&ground->shape, casts, hits, count) : 0) {
        probe *p = &probes[i];
        wheel_hit *hit = &hits[i];
        if (hit->lift < p->hit.lift || (hit->lift == p->hit.lift && slot > p->ground))
            continue;
        if (!vec3_is_zero(quat_vector(ground->rotation)))
            hit->normal = quat_rotate(ground->rotation, hit->normal);
        if (body_is_one_way(sim, slot) && !stands_on_one_way(sim, b, slot, p, hit))
            continue;
        p->hit = *hit;
        p->ground = slot;
    }
}

// One that a law wakes within a tick cannot join an island that is under way.
static bool can_bear(const simulation *sim, const vehicle *v, uint32_t slot) {
    return slot != v->body && !wheels_ignore(sim, slot) && bodies_collide(sim, slot, v->body) &&
           !(sim->partitions.substep > 0 && slot_set_has(&sim->partitions.packed, slot));
}

static void cast_at_nearby(const simulation *sim, const vehicle *v, probe *probes, uint32_t count) {
    const body *b = &sim->bodies[v->body];
    aabb bounds = AABB_EMPTY;
    for (const probe *p = probes; p < probes + count; p++)
        bounds = aabb_union(bounds, wheel_cast_bounds(&p->cast, p->hit.lift));
    bounds = aabb_at(bounds, b->center);
    for (const tree *t = sim->trees; t <= sim->trees + TREE_MOVING; t++) {
        tree_overlap near;
        tree_overlap_begin(&near, t, bounds);
        for (uint32_t slot; tree_overlap_next(&near, &slot);)
            if (aabb_overlaps(sim->bodies[slot].box, bounds) && can_bear(sim, v, slot))
                cast_at_body(sim, b, slot, probes, count);
    }
}

// Whether its ground is gone, or drops away over an edge so fast that the damper takes half the
// load.
static bool takes_off(const probe *p) {
    const wheel *w = p->wheel;
    return p->hit.lift < lowest_lift(w) + GROUND_MARGIN / 2 * w->shown.radius ||
           (!p->hit.on_face &&
            (w->lift - p->hit.lift) * w->tuning.damping > w->shown.load / 2 * p->seconds);
}

// A ramp pushes until its very end, so a wheel that is leaving looks for its last touch.
static void find_take_off(const simulation *sim, const vehicle *v, probe *p) {
    const body *b = &sim->bodies[v->body];
    const wheel *w = p->wheel;
    float down = 0;
    for (uint32_t i = 0; i < TAKE_OFF_HALVINGS; i++) {
        const float step = sim->dt / (float)(2 << i);
        const forecast f = forecast_of(b, down + step);
        probe earlier;
        aim_probe(&earlier, w, b, &f, w->contact.axle);
        cast_at_nearby(sim, v, &earlier, 1);
        if (!takes_off(&earlier)) {
            *p = earlier;
            down += step;
        }
    }
}

bool vehicle_meets(const simulation *sim, const vehicle *v, uint32_t slot) {
    const body *b = &sim->bodies[v->body];
    if (!aabb_overlaps(aabb_grow(sim->bodies[slot].box, vehicle_reach(sim, v)), b->box))
        return false;
    const forecast f = forecast_of(b, sim->dt);
    FOR_EACH_WHEEL (w, v) {
        if (w->shown.ground.generation && w->shown.ground.slot == slot)
            return true;
        const sin_cos steer = trig_sin_cos(w->shown.pose.steer);
        probe p;
        aim_probe(&p, w, b, &f, (vec3){steer.cos, 0, steer.sin});
        if (can_bear(sim, v, slot))
            cast_at_body(sim, b, slot, &p, 1);
        if (p.ground == slot && p.hit.lift > w->lift + GROUND_MARGIN / 10 * w->def.radius)
            return true;
    }
    return false;
}

// ---- From a hit to a contact --------------------------------------------------------------------

// The wheel hangs out of reach of a plane that moves with it.
static void leave_in_air(wheel *w, vec3 up) {
    wheel_contact *c = &w->contact;
    c->normal = w->shown.normal = up;
    c->cosine = 1;
    c->friction = c->rolling_resistance = 0;
    c->ground_velocity = (vec3){0};
    c->last_lift = c->least_lift = c->most_lift = OUT_OF_REACH;
    w->shown.ground = (physd_body_id){0};
    w->shown.material = 0;
}

// Of the wheel's centre, over its ground.
static vec3 velocity_over(const body *ground, const body *b, const wheel *w) {
    const vec3 own = vec3_add(b->velocity, vec3_cross(b->angular_velocity, w->contact.anchor));
    return ground->type == PHYSD_BODY_STATIC
               ? own
               : vec3_sub(own, body_velocity_at(ground, point_add(b->center, w->contact.anchor)));
}

// The ground's share of its own mass and the wheel's load together.
static float mass_share(const body *ground, const wheel *w) {
    return 1 / (1 + w->tuning.sprung_mass * ground->inverse_mass);
}

// The mean of the normals at the two ends of the tick is that of the chord between them.
static void take_normal(const body *ground, const body *b, wheel *w, const probe *p) {
    const bool was_down = w->shown.load > 0;
    const vec3 up = p->cast.axes.y, before = was_down ? w->shown.normal : up;
    vec3 normal = p->hit.normal;
    if (!p->hit.on_face) {
        const float slow = EDGE_SPEED * EDGE_SPEED * NOMINAL_GRAVITY * w->def.radius;
        const float squared = vec3_length_squared(velocity_over(ground, b, w));
        normal = vec3_normalize_or(
            vec3_lerp(before, normal, mass_share(ground, w) * slow / (slow + squared)), up);
    }
    w->shown.normal = normal;
    w->contact.normal = was_down ? vec3_normalize_or(vec3_add(before, normal), up) : normal;
    w->contact.cosine = max_f(vec3_dot(w->contact.normal, up), LEAST_COSINE);
}

static void take_surface(const simulation *sim, wheel *w, const probe *p) {
    const uint32_t id = p->hit.material;
    const material *m = id && slot_set_has(&sim->defined_materials, id)
                            ? &sim->materials[id]
                            : &sim->bodies[p->ground].material;
    w->contact.friction = w->def.grip * m->friction;
    w->contact.rolling_resistance = max_f(w->def.rolling_resistance, m->rolling_resistance);
    w->shown.ground = body_id(sim, p->ground);
    w->shown.material = id;
}

// The forces act under the wheel's middle, not at the rim that happens to touch. The ground's
// velocity is that half way through the tick. But ground that is light would be
// levered up or shot out by that, and is pressed straight down where it is touched.
static void stand_on_ground(const simulation *sim, const vehicle *v, wheel *w, const probe *p) {
    const body *b = &sim->bodies[v->body], *ground = &sim->bodies[p->ground];
    wheel_contact *c = &w->contact;
    const vec3 hub = c->anchor, belt = sim->rare_settings[p->ground].surface_velocity;
    const vec3 velocity = velocity_over(ground, b, w);
    take_surface(sim, w, p);
    const vec3 up = vec3_normalize_or(vec3_reject(c->normal, c->axle), p->cast.axes.y);
    c->anchor = vec3_add_scaled(hub, up, -w->def.radius);
    c->ground_velocity = vec3_is_zero(belt) ? belt : quat_rotate(ground->rotation, belt);
    if (ground->type != PHYSD_BODY_STATIC) {
        const vec3 arm = vec3_add(point_sub(b->center, ground->center), c->anchor);
        c->ground_anchor = vec3_add_scaled(arm, velocity, sim->dt / 2);
    }
    if (ground->type == PHYSD_BODY_DYNAMIC) {
        const vec3 touched =
            quat_rotate(ground->rotation, vec3_sub(p->hit.point, ground->local_center));
        c->ground_anchor =
            vec3_lerp(touched, c->ground_anchor, min_f(2 * mass_share(ground, w), 1));
    } else if (ground->type == PHYSD_BODY_KINEMATIC) {
        const vec3 spin = ground->angular_velocity, whirl = vec3_cross(spin, c->ground_anchor);
        const vec3 middle = vec3_add_scaled(whirl, vec3_cross(spin, whirl), sim->dt / 2);
        c->ground_velocity = vec3_add(c->ground_velocity, vec3_add(ground->velocity, middle));
    }
    // One that was in the air comes down along the ground's plane, from no higher than its bump
    // stop.
    const bool hung = w->lift <= -w->tuning.droop;
    c->last_lift = p->hit.lift;
    c->least_lift = hung || !v->rolling ? -FLT_MAX : w->lift;
    c->most_lift = !v->rolling ? FLT_MAX : hung ? w->tuning.travel : w->lift;
}

void vehicle_find_ground(const simulation *sim, vehicle *v) {
    const body *b = &sim->bodies[v->body];
    const forecast end = forecast_of(b, sim->dt);
    const mat3 now = mat3_from_quat(b->rotation);
    probe probes[PHYSD_MAX_WHEELS];
    for (uint32_t i = 0; i < v->wheel_count; i++)
        aim_probe(&probes[i], &v->wheels[i], b, &end, v->wheels[i].contact.axle);
    cast_at_nearby(sim, v, probes, v->wheel_count);

    for (uint32_t i = 0; i < v->wheel_count; i++) {
        wheel *w = &v->wheels[i];
        if (w->shown.load > 0 && takes_off(&probes[i]))
            find_take_off(sim, v, &probes[i]);
        w->packet = probes[i].hit.packet;
        w->contact.seconds = probes[i].seconds;
        vec3 hub = vec3_sub(w->shown.position, b->local_center);
        hub.y += clamp_f(probes[i].hit.lift, -w->tuning.droop, w->tuning.travel);
        w->contact.anchor = mat3_apply(&now, hub);
        w->contact.axle = mat3_apply(&now, w->contact.axle);
        if (probes[i].ground != NO_GROUND)
            take_normal(&sim->bodies[probes[i].ground], b, w, &probes[i]);
    }
    float grip = FLT_MAX;
    v->on_movable = 0;
    for (uint32_t i = 0; i < v->wheel_count; i++) {
        wheel *w = &v->wheels[i];
        if (probes[i].ground == NO_GROUND) {
            leave_in_air(w, now.y);
        } else {
            stand_on_ground(sim, v, w, &probes[i]);
            v->on_movable |= (wheel_mask)(sim->bodies[probes[i].ground].type != PHYSD_BODY_STATIC)
                             << i;
            grip = min_f(grip, w->contact.friction);
        }
    }
    v->grip = grip < FLT_MAX ? grip : v->grip;
}
