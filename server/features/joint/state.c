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
#include "proto/joint.def"
};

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
    STATE_RECORD(frames, 7, NULL),
    STATE_RECORD(settings, 13, NULL),
    STATE_RECORD(running, 3, NULL),
    {0},
};
const state_record joint_caches[] = {STATE_RECORD(caches, 0, NULL), {0}};

void joint_restore(simulation *sim, uint32_t slot, const saved_joint *k) {
    if (slot_set_has(&joints_of(sim)->present, slot))
        joint_unlink(sim, slot);
    if (k) {
        joints_of(sim)->all[slot] = k->joint;
        joints_of(sim)->controls[slot] = k->controls;
        joint_link(sim, slot);
    }
    slot_set_add(&sim->changed[TABLE_JOINT], slot);
    slot_set_add(&sim->changed[TABLE_LOAD], slot);
}

HASH_FUNCTION joint_hash(const simulation *sim, uint32_t slot, uint64_t seed) {
    const joint *j = &joints_of(sim)->all[slot];
    const joint_settings *given = &joints_of(sim)->controls[slot].settings;
    saved_joint k;
    k.controls.settings = *given;
    const uint64_t hash = MIX(seed ^ (uint64_t)j->type << 40, j->ends);
    return mix_added(MIX_MEMBERS(hash, given, lower, collide), &joint_state[1], &k);
}

physd_joint_def joint_definition(const saved_joint *k) {
    const joint *j = &k->joint;
    physd_joint_def def = joint_def_with(&k->controls.settings);
    def.type = j->type;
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
    return j->ends[0].body != j->ends[1].body && s->lower <= s->upper && s->collide <= 1 &&
           (j->type != PHYSD_JOINT_DISTANCE || (s->length >= 0 && s->length <= (float)MAX_LENGTH));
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
