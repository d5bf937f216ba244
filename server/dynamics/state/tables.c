// The state of a body and of a pair, field by field.
#include "proto/definitions.h"
#include "proto/rules.h"
#include "server/dynamics/state/saved_body.h"
#include "server/state/hash.h"

#define SELF saved_body
#define SETTING(member, name) STATE(member, .initial = &body_def_defaults.name)

// Their limits are those of add_body. A new one is a member of rare_settings.
static const state_field settings[] = {
    STATE(body.type),
    STATE(body.flags, RANGE(0, BODY_FLAGS_END - 1)),
    STATE(rare.mass),
    SETTING(body.density, density),
    STATE(rare.center_offset),
    STATE(rare.inertia),
    STATE(rare.locks),
    STATE(rare.lock_rotation, BOOLEAN),
    SETTING(body.material.friction, friction),
    STATE(body.material.restitution),
    STATE(body.material.rolling_resistance),
    STATE(body.linear_damping),
    STATE(body.angular_damping),
    SETTING(body.gravity_scale, gravity_scale),
    STATE(rare.surface_velocity),
    STATE(rare.impact_threshold),
    SETTING(body.layer, layer),
    SETTING(body.mask, mask),
    STATE(body.user),
    STATE(rare.group),
    STATE(rare.one_way),
    STATE(rare.friction_combine),
    STATE(rare.restitution_combine),
    STATE(rare.query_only, BOOLEAN),
    STATE(rare.scale),
    STATE(rare.medium.density),
    STATE(rare.medium.drag),
    STATE(rare.medium.flow),
    STATE(rare.medium.gravity),
    STATE(rare.medium.has_gravity, BOOLEAN),
    STATE(rare.vehicle, RANGE(0, LIMIT_SLOTS)),
};

static const state_field motion[] = {
    STATE(body.center, WITHIN(MAX_LENGTH)),
    SETTING(body.rotation, rotation),
    STATE(body.velocity, WITHIN(MAX_LENGTH)),
    STATE(body.angular_velocity, WITHIN(MAX_LENGTH)),
    STATE(body.teleports),
    STATE(body.calm_ticks),
    STATE_WITH(sets, IN_AWAKE),
};

static const state_field ring[] = {STATE(body.next_sleeper)};
static const state_field label[] = {STATE(label.text)};

static const state_field calm[] = {
    STATE(calm.shift),
    STATE(calm.turn),
    STATE(calm.middle_velocity),
    STATE(calm.middle_angular_velocity),
};

static const state_field forces[] = {
    STATE(load.force, WITHIN(MAX_FORCE)),
    STATE(load.torque, WITHIN(MAX_FORCE)),
};

static const state_field target[] = {
    STATE(target.position, WITHIN(MAX_LENGTH)),
    SETTING(target.rotation, rotation),
    STATE_WITH(target.ticks_left, 1, RANGE(1, UINT32_MAX)),
};

static const state_field caches[] = {
    STATE(cached_sets),
    SETTING(body.previous_rotation, rotation),
    STATE(body.translation, WITHIN(MAX_LENGTH)),
    STATE(body.turned, RANGE(0, MAX_LENGTH)),
    STATE(body.travel),
    STATE(brief.horizon),
    STATE(body.box_expiry),
    STATE(body.box, WITHIN(2 * MAX_LENGTH)),
    STATE(body.paired_box),
};

#undef SELF
#define SELF saved_pair

static const state_field pair_fields[] = {
    STATE(a, RANGE(0, LIMIT_SLOTS - 1)),
    STATE(contact_count),
    STATE(sensor, BOOLEAN),
    STATE(touching, BOOLEAN),
    STATE(has_extra, BOOLEAN),
    STATE(expiry),
    STATE(cache.feature),
};

#define CONDITION(name, ...)               \
    static bool name(const void *object) { \
        const saved_body *k = object;      \
        return __VA_ARGS__;                \
    }

CONDITION(is_asleep, saved_body_sleeps(k))
CONDITION(is_calm, k->body.calm_ticks > 0 && k->body.type == PHYSD_BODY_DYNAMIC)
CONDITION(is_loaded, k->sets &IN_LOADED)
CONDITION(is_steered, k->body.flags &BODY_STEERED)
CONDITION(is_labelled, k->body.flags &BODY_LABELLED)

const state_record body_state[] = {
    STATE_RECORD(settings, 19, NULL),
    STATE_RECORD(motion, 7, NULL),
    STATE_RECORD(ring, 1, is_asleep),
    STATE_RECORD(calm, 2, is_calm),
    STATE_RECORD(forces, 2, is_loaded),
    STATE_RECORD(target, 3, is_steered),
    {0},
};
const state_record label_state[] = {STATE_RECORD(label, 1, is_labelled), {0}};
const state_record body_caches[] = {STATE_RECORD(caches, 9, NULL), {0}};
const state_record pair_caches[] = {STATE_RECORD(pair_fields, 7, NULL), {0}};

bool saved_body_is_sound(const saved_body *k) {
    const body *b = &k->body;
    const bool in_play = b->type != PHYSD_BODY_STATIC && body_is_in_play(b);
    return (b->type != PHYSD_BODY_DYNAMIC || shape_is_solid(&b->shape)) &&
           (in_play || !(k->sets & IN_AWAKE)) &&
           (k->sets & IN_AWAKE || b->calm_ticks != SLEEP_REQUESTED) &&
           (!(k->sets & IN_LOADED) || b->type == PHYSD_BODY_DYNAMIC) &&
           (!(b->flags & (BODY_STEERED | BODY_CHARACTER)) || b->type == PHYSD_BODY_KINEMATIC) &&
           (!(b->flags & BODY_CHARACTER) || shape_is_convex(&b->shape)) &&
           (!medium_exists(&k->rare.medium) ||
            (b->flags & BODY_SENSOR && b->type != PHYSD_BODY_DYNAMIC &&
             shape_has_inside(&b->shape))) &&
           memchr(k->label.text, 0, sizeof k->label.text);
}

HASH_FUNCTION body_hash_settings(const simulation *sim, uint32_t slot, uint64_t seed) {
    const body *b = &sim->bodies[slot];
    const uint64_t parts[] = {shape_hash(&b->shape), b->layer, b->mask, b->user, b->type};
    const float numbers[] = {b->gravity_scale, b->linear_damping, b->angular_damping, b->density};
    saved_body k;
    k.rare = sim->rare_settings[slot];
    uint64_t hash = MIX(MIX(MIX(seed, parts), numbers), b->material);
    hash = mix_added(MIX_MEMBERS(hash, &sim->rare_settings[slot], mass, lock_rotation),
                     &body_state[0], &k);
    return b->flags & BODY_LABELLED ? MIX(hash, sim->labels[slot]) : hash;
}
