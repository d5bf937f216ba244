#include "server/features/joint/state.h"

#include "proto/id.h"
#include "proto/rules.h"
#include "server/state/hash.h"

#define SELF saved_joint

static const state_field frames[] = {
    STATE(joint.type),
    STATE(joint.ends[0].body, RANGE(0, LIMIT_SLOTS - 1)),
    STATE(joint.ends[0].position, WITHIN(MAX_LENGTH)),
    STATE_WITH(controls.unsteered, {.w = 1}),
    STATE(joint.ends[1].body, RANGE(0, LIMIT_SLOTS - 1)),
    STATE(joint.ends[1].position, WITHIN(MAX_LENGTH)),
    STATE_WITH(joint.ends[1].rotation, {.w = 1}),
};

// Their limits are those of add_joint.
static const state_field settings[] = {
#define SETTING(kind, name, value, ...) \
    STATE(controls.settings.name,       \
          .initial = (__typeof__(STATE_MEMBER(controls.settings.name))[]){value}),
#define PLACING(...)
#define BY_HAND(...)
#include "proto/joint.def"
};

#define OF_AXIS(i, name) STATE(controls.generic[i].name)
#define GENERIC_AXIS(i)                                                                         \
    OF_AXIS(i, lower), OF_AXIS(i, upper), OF_AXIS(i, motor_speed), OF_AXIS(i, max_motor_force), \
        OF_AXIS(i, stiffness), OF_AXIS(i, damping), OF_AXIS(i, target), OF_AXIS(i, frequency),  \
        OF_AXIS(i, damping_ratio), OF_AXIS(i, max_spring_force)

static const state_field generic_axes[] = {GENERIC_AXIS(0), GENERIC_AXIS(1), GENERIC_AXIS(2),
                                           GENERIC_AXIS(3), GENERIC_AXIS(4), GENERIC_AXIS(5)};

static const state_field geared[] = {STATE(controls.geared[0], RANGE(0, LIMIT_SLOTS - 1)),
                                     STATE(controls.geared[1], RANGE(0, LIMIT_SLOTS - 1))};

static bool is_generic(const void *k) {
    return ((const saved_joint *)k)->joint.type == PHYSD_JOINT_GENERIC;
}

static bool is_gear(const void *k) {
    return ((const saved_joint *)k)->joint.type == PHYSD_JOINT_GEAR;
}

// Not hashed: what a tick changes here shows in the bodies.
static const state_field running[] = {
    STATE(joint.force, WITHIN(MAX_SOLVED)),
    STATE(joint.torque, WITHIN(MAX_SOLVED)),
    STATE(joint.coordinate, WITHIN(MAX_SOLVED)),
};

#define AXIS_CACHES(i) STATE(controls.axes[i].impulse), STATE(controls.axes[i].position)

static const state_field caches[] = {
    STATE(joint.steady_impulse),
    STATE(joint.impulses),
    AXIS_CACHES(0),
    AXIS_CACHES(1),
    AXIS_CACHES(2),
    AXIS_CACHES(3),
    AXIS_CACHES(4),
    AXIS_CACHES(5),
    AXIS_CACHES(6),
    AXIS_CACHES(7),
};

_Static_assert(JOINT_AXES == 8, "each axis has its place in the caches");

const state_record joint_state[] = {
    STATE_RECORD(frames, 7, NULL),    STATE_RECORD(settings, 13, NULL),
    STATE_RECORD(running, 3, NULL),   STATE_RECORD(generic_axes, 0, is_generic),
    STATE_RECORD(geared, 0, is_gear), {0},
};
const state_record joint_caches[] = {STATE_RECORD(caches, 0, NULL), {0}};

static void copy_controls(joint_controls *to, const joint_controls *from, const joint *j) {
    memcpy(to, from, saved_joint_size(j) - offsetof(saved_joint, controls));
}

void joint_save(const simulation *sim, uint32_t slot, saved_joint *k) {
    const joint *j = &joints_of(sim)->all[slot];
    k->joint = *j;
    copy_controls(&k->controls, &joints_of(sim)->controls[slot], j);
}

void joint_restore(simulation *sim, uint32_t slot, const saved_joint *k) {
    if (slot_set_has(&joints_of(sim)->present, slot))
        joint_unlink(sim, slot);
    if (k) {
        joints_of(sim)->all[slot] = k->joint;
        copy_controls(&joints_of(sim)->controls[slot], &k->controls, &k->joint);
        joint_link(sim, slot);
    }
    slot_set_add(&sim->changed[TABLE_JOINT], slot);
    slot_set_add(&sim->changed[TABLE_LOAD], slot);
}

// As mix_added, but for all at once: a powered ragdoll's joints are hashed every tick.
static uint64_t mix_added_settings(uint64_t hash, const joint_settings *given) {
    static const joint_settings usual = {
#define SETTING(kind, name, value, ...) .name = value, // NOLINT(bugprone-macro-parentheses)
#define PLACING(...)
#define BY_HAND(...)
#include "proto/joint.def"
    };
    const size_t size = sizeof usual - offsetof(joint_settings, frequency);
    const void *added = &given->frequency, *unset = &usual.frequency;
    return memcmp(added, unset, size) ? XXH3_64bits_withSeed(added, size, hash) : hash;
}

HASH_FUNCTION joint_hash(const simulation *sim, uint32_t slot, uint64_t seed) {
    const joint *j = &joints_of(sim)->all[slot];
    const joint_controls *c = &joints_of(sim)->controls[slot];
    uint64_t hash = MIX(seed ^ (uint64_t)j->type << 40, j->ends);
    hash = mix_added_settings(MIX_MEMBERS(hash, &c->settings, lower, collide), &c->settings);
    return j->type == PHYSD_JOINT_GENERIC ? MIX(hash, c->generic)
           : j->type == PHYSD_JOINT_GEAR  ? MIX(hash, c->geared)
                                          : hash;
}

static physd_joint_axes axes_of(const joint_controls *c, physd_axis_def room[GENERIC_AXES]) {
    const physd_axis_def *given[GENERIC_AXES];
    for (uint32_t i = 0; i < GENERIC_AXES; i++) {
        room[i] = c->generic[i];
        room[i].struct_size = sizeof *room;
        given[i] = axis_is_locked(&room[i]) ? NULL : &room[i];
    }
    return (physd_joint_axes){given[0], given[1], given[2], given[3], given[4], given[5]};
}

physd_joint_def joint_definition(const saved_joint *k, physd_axis_def room[GENERIC_AXES]) {
    const joint *j = &k->joint;
    physd_joint_def def = joint_def_with(&k->controls.settings);
    def.type = j->type;
    if (is_gear(k)) {
        def.joint_a = (physd_joint_id){k->controls.geared[0], PHYSD_ANY_GENERATION};
        def.joint_b = (physd_joint_id){k->controls.geared[1], PHYSD_ANY_GENERATION};
        return def;
    }
    if (is_generic(k))
        def.axes = axes_of(&k->controls, room);
    def.a = (physd_body_id){j->ends[0].body, PHYSD_ANY_GENERATION};
    def.b = (physd_body_id){j->ends[1].body, PHYSD_ANY_GENERATION};
    def.local = true;
    def.position_a = j->ends[0].position;
    def.position_b = j->ends[1].position;
    def.rotation_a = k->controls.unsteered;
    def.rotation_b = j->ends[1].rotation;
    return def;
}

bool saved_joint_is_sound(const saved_joint *k) {
    const joint *j = &k->joint;
    const joint_settings *s = &k->controls.settings;
    const bool has_two_ends = is_gear(k) ? k->controls.geared[0] != k->controls.geared[1]
                                         : j->ends[0].body != j->ends[1].body;
    return has_two_ends && s->lower <= s->upper && s->collide <= 1 &&
           (j->type != PHYSD_JOINT_DISTANCE || (s->length >= 0 && s->length <= (float)MAX_LENGTH));
}

bool saved_joints_tie_alike(const saved_joint *one, const saved_joint *other) {
    bool alike = one->joint.type == other->joint.type;
    for (uint32_t side = 0; alike && side < 2; side++)
        alike = one->joint.ends[side].body == other->joint.ends[side].body &&
                (!is_gear(one) || one->controls.geared[side] == other->controls.geared[side]);
    return alike;
}

bool saved_gear_fits(const saved_joint *gear, uint32_t side, const saved_joint *on) {
    const uint32_t end = gear->joint.ends[side].body;
    return on && joint_takes_gears(on->joint.type) &&
           (end == on->joint.ends[0].body || end == on->joint.ends[1].body);
}

joint_row joint_row_of(const simulation *sim, uint32_t slot, uint32_t spent) {
    const joint *j = &joints_of(sim)->all[slot];
    if (!slot_set_has(&joints_of(sim)->present, slot))
        return (joint_row){.generation = generation_latest(j->generation, spent)};
    return (joint_row){
        .generation = j->generation,
        .present = true,
        .type = j->type,
        .a = body_id(sim, j->ends[0].body),
        .b = body_id(sim, j->ends[1].body),
        .positions = {j->ends[0].position, j->ends[1].position},
        .rotations = {j->ends[0].rotation, j->ends[1].rotation},
    };
}

void joint_read_loads(const simulation *sim, slot_list slots, load_row *rows) {
    for (uint32_t i = 0; i < slots.count; i++) {
        prefetch(&joints_of(sim)->all[slot_ahead(slots, i + 12)].force, 1);
        const joint *j = &joints_of(sim)->all[slots.slots[i]];
        rows[i] = (load_row){.force = j->force, .torque = j->torque, .coordinate = j->coordinate};
    }
}
