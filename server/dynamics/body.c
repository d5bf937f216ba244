#include "server/dynamics/body.h"

#include "proto/definitions.h"
#include "proto/limit.h"
#include "server/collide/sdf/sdf.h"
#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

#include <string.h>

enum {
    POSE_CHANGES = PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_ROTATION,
    VELOCITY_CHANGES = PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_ANGULAR_VELOCITY,
    MASS_CHANGES = PHYSD_SET_BODY_TYPE | PHYSD_SET_BODY_SHAPE | PHYSD_SET_BODY_MASS |
                   PHYSD_SET_BODY_DENSITY | PHYSD_SET_BODY_CENTER_OFFSET | PHYSD_SET_BODY_INERTIA |
                   PHYSD_SET_BODY_LOCKS | PHYSD_SET_BODY_LOCK_ROTATION | PHYSD_SET_BODY_ENABLED,
    FILTER_CHANGES = PHYSD_SET_BODY_LAYER | PHYSD_SET_BODY_MASK | PHYSD_SET_BODY_GROUP,
    ANGULAR_LOCKS = PHYSD_LOCK_ANGULAR_X | PHYSD_LOCK_ANGULAR_Y | PHYSD_LOCK_ANGULAR_Z,
    IDLE_CHANGES = PHYSD_SET_BODY_USER | PHYSD_SET_BODY_LABEL, // that wake nothing
};

// ---- Mass ---------------------------------------------------------------------------------------

static float mass_of(const body *b, const rare_settings *given, float volume) {
    return given->mass > 0 ? given->mass
                           : clamp_f(b->density * volume, (float)LIMIT_MASS_MIN, (float)LIMIT_MASS);
}

float body_mass(const simulation *sim, uint32_t slot) {
    const body *b = &sim->bodies[slot];
    return b->type == PHYSD_BODY_DYNAMIC && !body_is_in_play(b)
               ? mass_of(b, &sim->rare_settings[slot], shape_mass_of(&b->shape).volume)
               : sim->briefs[slot].mass;
}

mass_properties body_mass_properties(const body *b, const rare_settings *given) {
    const shape_mass solid = shape_mass_of(&b->shape);
    const float mass = mass_of(b, given, solid.volume);
    const bool own_inertia = given->inertia.x > 0;
    const vec3 moments = own_inertia ? given->inertia : vec3_scale(solid.inertia, mass);
    return (mass_properties){
        mass, vec3_add(solid.center, given->center_offset),
        vec3_max(moments, vec3_splat(vec3_largest(moments) * INERTIA_RATIO_MIN)),
        own_inertia ? QUAT_IDENTITY : solid.axes};
}

// Gives the body its centre and its response, and returns its mass.
static float weigh_dynamic(body *b, const rare_settings *given) {
    const mass_properties p = body_mass_properties(b, given);
    b->local_center = p.center;
    b->principal_axes = p.axes;
    b->inv_sqrt_inertia =
        (vec3){1 / sqrtf(p.moments.x), 1 / sqrtf(p.moments.y), 1 / sqrtf(p.moments.z)};
    b->inverse_mass = 1 / p.mass;
    b->locks = given->locks | (given->lock_rotation ? ANGULAR_LOCKS : 0);
    return p.mass;
}

float body_weigh(body *b, const rare_settings *given) {
    float mass = 0;
    if (b->type == PHYSD_BODY_DYNAMIC && body_is_in_play(b)) {
        mass = weigh_dynamic(b, given);
    } else {
        b->local_center = (vec3){0};
        b->inverse_mass = 0;
        b->principal_axes = QUAT_IDENTITY;
        b->inv_sqrt_inertia = vec3_splat(IMMOVABLE);
        b->locks = 0;
    }
    b->extent = shape_extent_of(&b->shape, b->local_center);
    return mass;
}

static void weigh(simulation *sim, uint32_t slot) {
    sim->briefs[slot].mass = body_weigh(&sim->bodies[slot], &sim->rare_settings[slot]);
}

// Adding 0 turns -0 into 0, so that equal states have equal bits.
static inline vec3 held_to(vec3 velocity, vec3 freedom, float cap) {
    return vec3_add(vec3_clamp_length(vec3_mul(velocity, freedom), cap), (vec3){0});
}

void body_limit_velocity(const simulation *sim, body *b) {
    if (b->type == PHYSD_BODY_STATIC || b->flags & BODY_PARKED) {
        b->velocity = b->angular_velocity = (vec3){0};
    } else if (b->type == PHYSD_BODY_DYNAMIC) {
        b->velocity = held_to(b->velocity, unlocked_axes(b->locks), sim->environment.max_speed);
        b->angular_velocity =
            held_to(b->angular_velocity, body_freedom(b), sim->environment.max_angular_speed);
    }
}

// ---- Settings -----------------------------------------------------------------------------------

static void set_flag(body *b, body_flag flag, bool on) {
    b->flags = (uint8_t)(on ? b->flags | flag : b->flags & ~flag);
}

static void set_label(simulation *sim, uint32_t slot, const char *label) {
    const bool labelled = label && *label;
    set_flag(&sim->bodies[slot], BODY_LABELLED, labelled);
    if (labelled) { // the pages of a world without labels stay untouched
        sim->labels[slot] = (body_label){{0}};
        memcpy(sim->labels[slot].text, label, strnlen(label, PHYSD_LABEL_SIZE - 1));
    }
}

medium medium_from(const physd_medium_def *def) {
    if (!def)
        return (medium){0};
    physd_medium_def own;
    schema_adopt(&medium_def_schema, def, &own, NULL);
    const bool has_gravity = medium_def_has_gravity(&own);
    const medium m = {medium_def_density(&own), own.drag, own.flow,
                      has_gravity ? own.gravity : (vec3){0}, has_gravity};
    return medium_exists(&m) ? m : (medium){0};
}

const physd_medium_def *medium_definition(const medium *m, physd_medium_def *room) {
    *room = (physd_medium_def){sizeof *room, m->density, m->flow, m->drag,
                               m->has_gravity ? m->gravity : medium_def_defaults.gravity};
    return medium_exists(m) ? room : NULL;
}

#define TAKE(change, ...) (changes & PHYSD_SET_BODY_##change ? (void)(__VA_ARGS__) : (void)0)

// Those that are kept just as they are given, in the body `b` or its rare settings `q`.
#define PLAIN_SETTINGS(X)                                                     \
    X(DENSITY, density, b->density)                                           \
    X(FRICTION, friction, b->material.friction)                               \
    X(RESTITUTION, restitution, b->material.restitution)                      \
    X(ROLLING_RESISTANCE, rolling_resistance, b->material.rolling_resistance) \
    X(LINEAR_DAMPING, linear_damping, b->linear_damping)                      \
    X(ANGULAR_DAMPING, angular_damping, b->angular_damping)                   \
    X(GRAVITY_SCALE, gravity_scale, b->gravity_scale)                         \
    X(LAYER, layer, b->layer)                                                 \
    X(MASK, mask, b->mask)                                                    \
    X(USER, user, b->user)                                                    \
    X(CENTER_OFFSET, center_offset, q.center_offset)                          \
    X(SURFACE_VELOCITY, surface_velocity, q.surface_velocity)                 \
    X(IMPACT_THRESHOLD, impact_threshold, q.impact_threshold)                 \
    X(GROUP, group, q.group)                                                  \
    X(ONE_WAY, one_way, q.one_way)                                            \
    X(QUERY_ONLY, query_only, q.query_only)                                   \
    X(LOCK_ROTATION, lock_rotation, q.lock_rotation)
#define TAKE_PLAIN(change, name, place) TAKE(change, (place) = def->name);
#define GIVE_PLAIN(change, name, place) .name = (place),

void body_set_rare_settings(simulation *sim, uint32_t slot, const rare_settings *rare) {
    if (memcmp((const char *)&sim->rare_settings[slot], (const char *)rare, sizeof *rare) != 0)
        sim->rare_settings[slot] = *rare;
    slot_set_put(&sim->media, slot, medium_exists(&rare->medium));
}

void body_take_shape(body *b, rare_settings *q, const shape *given) {
    const bool scales = !vec3_is_zero(q->scale);
    q->unscaled = scales ? given->half : (vec3){0};
    b->shape = scales ? shape_scaled(given, q->scale) : *given;
}

static void take_shape(simulation *sim, uint32_t slot, const physd_body_def *def,
                       field_mask changes, const shape *s) {
    body *b = &sim->bodies[slot];
    rare_settings q = sim->rare_settings[slot];
    TAKE(SCALE, q.scale = scale_or_none(def->scale));
    shape_retain(s);
    shape_release(&b->shape);
    body_take_shape(b, &q, s);
    body_set_rare_settings(sim, slot, &q);
}

static void take_settings(simulation *sim, uint32_t slot, const physd_body_def *def,
                          field_mask changes) {
    body *b = &sim->bodies[slot];
    TAKE(ROTATION, b->rotation = quat_normalize(def->rotation));
    TAKE(VELOCITY, b->velocity = def->velocity);
    TAKE(ANGULAR_VELOCITY, b->angular_velocity = def->angular_velocity);
    if (!(changes & ~(field_mask)(POSE_CHANGES | VELOCITY_CHANGES)))
        return;
    rare_settings q = sim->rare_settings[slot];
    PLAIN_SETTINGS(TAKE_PLAIN)
    TAKE(TYPE, b->type = (uint8_t)def->type);
    TAKE(DENSITY, q.mass = 0);
    TAKE(MASS, q.mass = max_f(def->mass, 0));
    TAKE(INERTIA, q.inertia = def->inertia.x > 0 ? def->inertia : (vec3){0});
    TAKE(LOCKS, q.locks = (uint16_t)def->locks);
    TAKE(FRICTION_COMBINE, q.friction_combine = (uint8_t)def->friction_combine);
    TAKE(RESTITUTION_COMBINE, q.restitution_combine = (uint8_t)def->restitution_combine);
    TAKE(ENABLED, set_flag(b, BODY_DISABLED, !def->enabled));
    TAKE(MEDIUM, q.medium = medium_from(def->medium));
    TAKE(LABEL, set_label(sim, slot, def->label));
    TAKE(SENSOR, set_flag(b, BODY_SENSOR, def->sensor));
    TAKE(CAN_SLEEP, set_flag(b, BODY_CAN_SLEEP, def->can_sleep));
    TAKE(FAST, set_flag(b, BODY_FAST, def->fast));
    slot_set_put(&sim->fast, slot, b->flags & BODY_FAST);
    body_set_rare_settings(sim, slot, &q);
}

// The velocity of a body that is being steered follows from its target.
physd_body_def body_definition(const body *b, rare_settings q, const body_label *label) {
    const bool steered = b->flags & BODY_STEERED;
    return (physd_body_def){.struct_size = sizeof(physd_body_def),
                            .type = b->type,
                            .position = body_position(b),
                            .rotation = b->rotation,
                            .velocity = steered ? (vec3){0} : b->velocity,
                            .angular_velocity = steered ? (vec3){0} : b->angular_velocity,
                            .mass = q.mass == 0 ? PHYSD_FROM_SHAPE : q.mass,
                            .inertia =
                                vec3_is_zero(q.inertia) ? vec3_splat(PHYSD_FROM_SHAPE) : q.inertia,
                            .locks = q.locks,
                            .label = b->flags & BODY_LABELLED ? label->text : NULL,
                            .sensor = b->flags & BODY_SENSOR,
                            .can_sleep = b->flags & BODY_CAN_SLEEP,
                            .fast = b->flags & BODY_FAST,
                            .enabled = !(b->flags & BODY_DISABLED),
                            .friction_combine = q.friction_combine,
                            .restitution_combine = q.restitution_combine,
                            .scale = scale_factors(q.scale),
                            PLAIN_SETTINGS(GIVE_PLAIN)};
}

// Puts the shape's origin at `position`, with no motion on the way there.
static void place(body *b, point position) {
    b->center = point_add(position, quat_rotate(b->rotation, b->local_center));
    b->previous_rotation = b->rotation;
    b->translation = (vec3){0};
    b->turned = 0;
}

void body_note_placed(simulation *sim, uint32_t slot) {
    const bool reshapable = sdf_fields_of(&sim->bodies[slot].shape).count > 0;
    slot_set_put(&sim->reshapable, slot, reshapable);
    slot_set_put(&sim->unsampled, slot, reshapable);
}

static void mark_changed(simulation *sim, uint32_t slot) {
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
    slot_set_add(&sim->changed[TABLE_BODY], slot);
}

// ---- Coming and going ---------------------------------------------------------------------------

static void enter_play(simulation *sim, uint32_t slot) {
    sim->bodies[slot].next_sleeper = slot;
    broad_phase_insert(sim, slot);
    island_wake(sim, slot);
}

// Its island is woken first, so that no ring of sleepers runs through it.
static void leave_play(simulation *sim, uint32_t slot) {
    island_wake(sim, slot);
    if (body_responds(sim, slot))
        pairs_unload(sim, slot, sim->briefs[slot].mass);
    pairs_prune(sim, slot, true);
    broad_phase_remove(sim, slot);
    slot_set_remove(&sim->awake, slot);
    slot_set_remove(&sim->drives.kinematic, slot);
    slot_set_remove(&sim->stirred, slot);
}

void body_add(simulation *sim, physd_body_id id, const physd_body_def *def, const shape *s) {
    body *b = &sim->bodies[id.slot];
    *b = (body){.generation = id.generation};
    take_shape(sim, id.slot, def, ALL_FIELDS, s);
    take_settings(sim, id.slot, def, ALL_FIELDS);
    weigh(sim, id.slot);
    place(b, def->position);
    body_limit_velocity(sim, b);
    slot_set_add(&sim->present, id.slot);
    body_note_placed(sim, id.slot);
    mark_changed(sim, id.slot);
    enter_play(sim, id.slot);
    if (def->asleep)
        island_request_sleep(sim, id.slot);
}

void body_remove(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    features_on_body(sim, BODY_REMOVED, slot);
    leave_play(sim, slot);
    drive_cancel(sim, slot);
    ignored_pairs_forget(&sim->ignored, slot);
    shape_release(&b->shape);
    *b = (body){.generation = b->generation};
    sim->briefs[slot] = (body_brief){0};
    slot_set_remove(&sim->present, slot);
    slot_set_remove(&sim->fast, slot);
    slot_set_remove(&sim->media, slot);
    body_note_placed(sim, slot);
    mark_changed(sim, slot);
}

void body_park(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    const point position = body_position(b);
    leave_play(sim, slot);
    drive_cancel(sim, slot);
    b->flags |= BODY_PARKED;
    weigh(sim, slot);
    place(b, position);
    body_limit_velocity(sim, b);
    broad_phase_insert(sim, slot); // questions still find it
    mark_changed(sim, slot);
    simulation_raise(
        sim, (physd_event){.kind = PHYSD_EVENT_PARKED, .a = body_id(sim, slot), .point = position});
}

// ---- Changing -----------------------------------------------------------------------------------

// Whether the change alters which tree the body is in, or what kind of pairs it makes.
static bool changes_role(const simulation *sim, uint32_t slot, const physd_body_def *def,
                         field_mask changes, const shape *s) {
    const body *b = &sim->bodies[slot];
    return (changes & PHYSD_SET_BODY_ENABLED && def->enabled != !(b->flags & BODY_DISABLED)) ||
           (changes & PHYSD_SET_BODY_QUERY_ONLY &&
            def->query_only != sim->rare_settings[slot].query_only) ||
           (changes & PHYSD_SET_BODY_TYPE && def->type != b->type) ||
           (changes & PHYSD_SET_BODY_SENSOR && def->sensor != !!(b->flags & BODY_SENSOR)) ||
           (changes & PHYSD_SET_BODY_SHAPE &&
            shape_is_one_part(s) != shape_is_one_part(&b->shape)) ||
           (changes & PHYSD_SET_BODY_POSITION && b->flags & BODY_PARKED);
}

static void rework(simulation *sim, uint32_t slot, const physd_body_def *def, field_mask changes,
                   const shape *s) {
    body *b = &sim->bodies[slot];
    const point position = changes & PHYSD_SET_BODY_POSITION ? def->position : body_position(b);
    const bool unparks = changes & PHYSD_SET_BODY_POSITION && b->flags & BODY_PARKED;
    if ((changes & PHYSD_SET_BODY_TYPE && def->type != b->type) ||
        (changes & PHYSD_SET_BODY_ENABLED && !def->enabled) ||
        (changes & (POSE_CHANGES | VELOCITY_CHANGES) && b->flags & BODY_STEERED))
        drive_cancel(sim, slot);
    take_settings(sim, slot, def, changes);
    if (changes & PHYSD_SET_BODY_SHAPE)
        take_shape(sim, slot, def, changes, s);
    if (unparks)
        set_flag(b, BODY_PARKED, false);
    if (changes & MASS_CHANGES || unparks)
        weigh(sim, slot);
    if (changes & (MASS_CHANGES | POSE_CHANGES))
        place(b, position);
    if (changes & (PHYSD_SET_BODY_SHAPE | POSE_CHANGES))
        body_note_placed(sim, slot);
    if (changes & POSE_CHANGES)
        b->teleports++;
    if (changes & (POSE_CHANGES | FILTER_CHANGES | PHYSD_SET_BODY_SHAPE))
        features_on_body(sim, BODY_JUMPED, slot);
    body_limit_velocity(sim, b);
}

// Losing weight counts as losing that part of the mass.
static void unload_if_lightened(simulation *sim, uint32_t slot, float old_mass, float old_scale) {
    const float scale = sim->bodies[slot].gravity_scale;
    const float kept =
        sim->briefs[slot].mass * (old_scale != 0 ? clamp_f(scale / old_scale, 0, 1) : 1);
    if (old_mass - kept > UNLOAD_MASS_RATIO * kept)
        pairs_unload(sim, slot, old_mass - kept);
}

static void change_in_place(simulation *sim, uint32_t slot, const physd_body_def *def,
                            field_mask changes, const shape *s) {
    const float mass = sim->briefs[slot].mass, gravity_scale = sim->bodies[slot].gravity_scale;
    rework(sim, slot, def, changes, s);
    unload_if_lightened(sim, slot, mass, gravity_scale);
    if (changes & FILTER_CHANGES) {
        pairs_prune(sim, slot, false);
        broad_phase_forget_pairs(sim, slot);
    }
    if (changes & ~(IDLE_CHANGES | FILTER_CHANGES | VELOCITY_CHANGES))
        pairs_disturb(sim, slot);
    if (changes & (MASS_CHANGES | POSE_CHANGES))
        broad_phase_jump(sim, slot);
    if (changes & ~IDLE_CHANGES) {
        island_wake(sim, slot);
        slot_set_add(&sim->nudged, slot);
    }
}

// Placing a hitbox that no force moves disturbs no pair, and wakes nothing.
static bool is_lone_hitbox(const simulation *sim, uint32_t slot) {
    return sim->rare_settings[slot].query_only && !body_responds(sim, slot) &&
           !sim->bodies[slot].joints;
}

void body_change(simulation *sim, uint32_t slot, const physd_body_def *def, field_mask changes,
                 const shape *s) {
    const field_mask others = changes & ~(field_mask)PHYSD_SET_BODY_ASLEEP;
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
    if (others & ~(POSE_CHANGES | VELOCITY_CHANGES))
        slot_set_add(&sim->changed[TABLE_BODY], slot);
    if (others & PHYSD_SET_BODY_MEDIUM && slot_set_has(&sim->media, slot))
        pairs_disturb(sim, slot); // while it still holds its visitors
    if (changes_role(sim, slot, def, others, s)) {
        leave_play(sim, slot);
        rework(sim, slot, def, others, s);
        enter_play(sim, slot);
    } else if (!(others & ~POSE_CHANGES) && is_lone_hitbox(sim, slot)) {
        rework(sim, slot, def, others, s);
        broad_phase_jump(sim, slot);
    } else {
        change_in_place(sim, slot, def, others, s);
    }
    if (changes & PHYSD_SET_BODY_ASLEEP && def->asleep)
        island_request_sleep(sim, slot);
    else if (changes & PHYSD_SET_BODY_ASLEEP)
        island_wake(sim, slot);
}
