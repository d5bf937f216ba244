// Passing orders on to an engine, and keeping the frame's rows in step with it.
#include "client/host/host.h"

#include "proto/definitions.h"

#include "proto/poses.h"

#include <stdio.h>
#include <string.h>

enum {
    TELEPORTS = PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_ROTATION,
    ENDS_A_MOVE =
        TELEPORTS | PHYSD_SET_BODY_TYPE | PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_ANGULAR_VELOCITY,
};

// ---- Bodies -------------------------------------------------------------------------------------

static bool is_awake(const motion_row *motion, uint8_t type) {
    return (motion->flags & (MOTION_PRESENT | MOTION_ASLEEP)) == MOTION_PRESENT &&
           type != PHYSD_BODY_STATIC;
}

// Every change of a body's rows goes through here, so that the summary's counts follow.
static void put_motion(host *h, uint32_t slot, motion_row next, uint8_t type, float mass) {
    frame_summary *summary = &h->staging.summary;
    const motion_row *old = staging_row(&h->staging, TABLE_MOTION, slot);
    const body_row *row = staging_row(&h->staging, TABLE_BODY, slot);
    summary->bodies += (next.flags & MOTION_PRESENT) - (old->flags & MOTION_PRESENT);
    summary->awake += is_awake(&next, type) - is_awake(old, row->type);
    if (next.flags & ~old->flags & MOTION_PARKED)
        host_raise(h, (physd_event){PHYSD_EVENT_PARKED, .a = {slot, next.generation}});
    if (memcmp((const char *)old, (const char *)&next, sizeof next) != 0) // equal bits
        *(motion_row *)staging_edit(&h->staging, TABLE_MOTION, slot) = next;
    if (row->type != type || row->mass != mass) {
        body_row *edited = staging_edit(&h->staging, TABLE_BODY, slot);
        edited->type = type;
        edited->mass = mass;
    }
}

void host_read_body(host *h, uint32_t slot) {
    physd_host_body b = {.rotation.w = 1};
    h->table.read_body(h->table.engine, slot, &b);
    h->bytes_copied += sizeof b;
    const slot_entry *t = &h->registry.slots[SLOT_BODY][slot];
    const motion_row motion = {
        .generation = t->generation,
        .flags = (uint16_t)(MOTION_PRESENT | (b.parked ? MOTION_PARKED : 0) |
                            (b.asleep && t->type != PHYSD_BODY_STATIC ? MOTION_ASLEEP : 0) |
                            (t->character ? MOTION_CHARACTER : 0) |
                            (t->character && b.grounded ? MOTION_GROUNDED : 0)),
        .teleports = ((const motion_row *)staging_row(&h->staging, TABLE_MOTION, slot))->teleports,
        .position = b.position,
        .rotation = b.rotation,
        .velocity = b.velocity,
        .angular_velocity = b.angular_velocity,
    };
    put_motion(h, slot, motion, t->type, t->type == PHYSD_BODY_DYNAMIC ? b.mass : 0);
}

// Takes what the library keeps of a definition that the engine has accepted.
static void note_body(host *h, uint32_t slot, const physd_body_def *def, field_mask changes) {
    body_row *row = staging_edit(&h->staging, TABLE_BODY, slot);
    row->shape = h->registry.slots[SLOT_BODY][slot].shape;
    row->layer = changes & PHYSD_SET_BODY_LAYER ? def->layer : row->layer;
    row->mask = changes & PHYSD_SET_BODY_MASK ? def->mask : row->mask;
    row->user = changes & PHYSD_SET_BODY_USER ? def->user : row->user;
    row->sensor = changes & PHYSD_SET_BODY_SENSOR ? def->sensor : row->sensor;
    row->group = changes & PHYSD_SET_BODY_GROUP ? def->group : row->group;
    row->disabled = changes & PHYSD_SET_BODY_ENABLED ? !def->enabled : row->disabled;
    if (changes & PHYSD_SET_BODY_MEDIUM)
        row->medium = medium_def_kind(def->medium) & 3;
    if (changes & PHYSD_SET_BODY_LABEL)
        row->labelled = def->label && *def->label;
    if (changes & PHYSD_SET_BODY_LABEL && row->labelled)
        strncpy(staging_edit(&h->staging, TABLE_LABEL, slot), def->label, PHYSD_LABEL_SIZE - 1);
    if (changes & TELEPORTS)
        ((motion_row *)staging_edit(&h->staging, TABLE_MOTION, slot))->teleports++;

    host_body *body = &h->bodies[slot];
    if (changes & PHYSD_SET_BODY_IMPACT_THRESHOLD)
        body->impact_threshold = def->impact_threshold;
    if (changes & ENDS_A_MOVE)
        body->move = 0;
    if (changes & (TELEPORTS | PHYSD_SET_BODY_TYPE | PHYSD_SET_BODY_SHAPE | PHYSD_SET_BODY_LAYER |
                   PHYSD_SET_BODY_MASK | PHYSD_SET_BODY_SENSOR | PHYSD_SET_BODY_GROUP |
                   PHYSD_SET_BODY_ENABLED))
        body->disturbed = host_tick(h) + 1;
    host_read_body(h, slot);
}

static physd_status add_body(host *h, uint32_t slot, physd_body_def def, physd_error *error) {
    def.rotation = rotation_of_any_length(def.rotation);
    TRY(h->table.add_body(h->table.engine, slot, &def, error));
    h->bodies[slot] = (host_body){.owned = h->owns_new_bodies};
    note_body(h, slot, &def, ALL_FIELDS);
    return PHYSD_OK;
}

static physd_status add_character(host *h, uint32_t slot, const physd_character_def *def,
                                  physd_error *error) {
    TRY(h->table.add_character(h->table.engine, slot, def, error));
    h->bodies[slot] = (host_body){.owned = h->owns_new_bodies};
    const physd_body_def as_body = {.layer = def->layer,
                                    .mask = def->mask,
                                    .user = def->user,
                                    .label = def->label,
                                    .enabled = true};
    note_body(h, slot, &as_body, ALL_FIELDS);
    return PHYSD_OK;
}

static physd_status set_body(host *h, uint32_t slot, physd_body_def def, field_mask changes,
                             physd_error *error) {
    if (changes & PHYSD_SET_BODY_ROTATION)
        def.rotation = rotation_of_any_length(def.rotation);
    const uint32_t its_own = (uint32_t)changes & h->table.body_members;
    if (its_own && h->table.set_body)
        TRY(h->table.set_body(h->table.engine, slot, &def, its_own, error));
    note_body(h, slot, &def, changes);
    return PHYSD_OK;
}

static physd_status teleport(host *h, uint32_t slot, physd_point position, physd_error *error) {
    physd_body_def def = physd_body_defaults();
    def.position = position;
    return set_body(h, slot, def, PHYSD_SET_BODY_POSITION, error);
}

static physd_status set_poses(host *h, const set_poses_order *o, physd_error *error) {
    physd_body_def def = physd_body_defaults();
    for (uint32_t i = 0; i < o->bodies.count; i++) {
        const field_mask changes = set_poses_item(o, i, &def);
        TRY(set_body(h, ((const physd_body_id *)array_item(&o->bodies, i))->slot, def, changes,
                     error));
    }
    return PHYSD_OK;
}

static physd_status push(host *h, const order *o, uint32_t slot) {
    const apply_impulse_order *linear = &o->apply_impulse;
    if (h->registry.slots[SLOT_BODY][slot].type != PHYSD_BODY_DYNAMIC)
        return PHYSD_OK;
    if (o->op == OP_APPLY_IMPULSE)
        h->table.apply_impulse(h->table.engine, slot, linear->impulse,
                               linear->has_point ? &linear->point : NULL);
    else
        h->table.apply_torque_impulse(h->table.engine, slot, o->apply_torque_impulse.impulse);
    host_read_body(h, slot);
    return PHYSD_OK;
}

// ---- Joints and shapes --------------------------------------------------------------------------

static void remove_joint(host *h, uint32_t slot) {
    h->table.remove_joint(h->table.engine, slot);
    joint_row *row = staging_edit(&h->staging, TABLE_JOINT, slot);
    h->bodies[row->a.slot].joints--;
    h->bodies[row->b.slot].joints--;
    *row = (joint_row){.generation = row->generation};
    h->registry.slots[SLOT_JOINT][slot].present = false;
    h->staging.summary.joints--;
}

static void read_joint(host *h, uint32_t slot) {
    physd_host_joint j = {.rotation_a.w = 1, .rotation_b.w = 1};
    if (h->table.read_joint) {
        h->table.read_joint(h->table.engine, slot, &j);
        h->bytes_copied += sizeof j;
    }
    joint_row *row = staging_edit(&h->staging, TABLE_JOINT, slot);
    row->positions[0] = j.position_a;
    row->positions[1] = j.position_b;
    row->rotations[0] = j.rotation_a;
    row->rotations[1] = j.rotation_b;
    *(load_row *)staging_edit(&h->staging, TABLE_LOAD, slot) =
        (load_row){.force = j.force, .torque = j.torque, .coordinate = j.coordinate};
    if (!j.broken)
        return;
    host_raise(h, (physd_event){PHYSD_EVENT_JOINT_BROKE, .a = row->a, .b = row->b,
                                .subject = {slot, row->generation}});
    remove_joint(h, slot);
}

static physd_status add_joint(host *h, uint32_t slot, const physd_joint_def *def,
                              physd_error *error) {
    TRY(h->table.add_joint(h->table.engine, slot, def, error));
    const slot_entry *t = &h->registry.slots[SLOT_JOINT][slot];
    *(joint_row *)staging_edit(&h->staging, TABLE_JOINT, slot) =
        (joint_row){t->generation, true, t->type, .a = t->ends[0], .b = t->ends[1]};
    h->bodies[def->a.slot].joints++;
    h->bodies[def->b.slot].joints++;
    h->staging.summary.joints++;
    read_joint(h, slot);
    return PHYSD_OK;
}

static physd_status add_shape(host *h, const add_shape_order *o, physd_error *error) {
    TRY(h->table.add_shape(h->table.engine, o->shape.slot, o->geometry, error));
    *(shape_row *)staging_edit(&h->staging, TABLE_SHAPE, o->shape.slot) =
        (shape_row){o->shape.generation, SHAPE_READY};
    host_raise(
        h, (physd_event){PHYSD_EVENT_SHAPE_READY, .subject = {o->shape.slot, o->shape.generation}});
    return PHYSD_OK;
}

// ---- Removing -----------------------------------------------------------------------------------

static void remove_shape(host *h, uint32_t slot) {
    h->table.remove_shape(h->table.engine, slot);
    ((shape_row *)staging_edit(&h->staging, TABLE_SHAPE, slot))->state = SHAPE_ABSENT;
}

void host_remove_body(host *h, uint32_t slot) {
    for (uint32_t joint = 0; h->bodies[slot].joints; joint++) {
        const joint_row *row = staging_row(&h->staging, TABLE_JOINT, joint);
        if (row->present && (row->a.slot == slot || row->b.slot == slot))
            remove_joint(h, joint);
    }
    h->table.remove_body(h->table.engine, slot);
    put_motion(h, slot, (motion_row){.generation = host_body_id(h, slot).generation}, 0, 0);
    h->touches.orphaned = true;
}

// The registry is empty already, so the rows say what there was.
static void clear(host *h) {
    const staging *s = &h->staging;
    for (uint32_t slot = 0; slot < h->registry.used[SLOT_JOINT]; slot++)
        if (((const joint_row *)staging_row(s, TABLE_JOINT, slot))->present)
            remove_joint(h, slot);
    for (uint32_t slot = 0; slot < h->registry.used[SLOT_BODY]; slot++)
        if (((const motion_row *)staging_row(s, TABLE_MOTION, slot))->flags & MOTION_PRESENT)
            host_remove_body(h, slot);
    for (uint32_t slot = 0; slot < h->registry.used[SLOT_SHAPE]; slot++)
        if (((const shape_row *)staging_row(s, TABLE_SHAPE, slot))->state != SHAPE_ABSENT)
            remove_shape(h, slot);
}

// ---- All of them --------------------------------------------------------------------------------

static void apply_unfailing(host *h, const order *o, uint32_t slot) {
    const physd_host *t = &h->table;
    const set_material_order *material = &o->set_material;
    switch (o->op) {
    case OP_SET_GRAVITY:
        h->staging.summary.gravity = o->set_gravity.gravity;
        t->set_gravity(t->engine, o->set_gravity.gravity);
        break;
    case OP_SET_SPEED_CAPS:
        t->set_speed_caps(t->engine, o->set_speed_caps.max_speed,
                          o->set_speed_caps.max_angular_speed);
        break;
    case OP_SET_BOUNDS:
        t->set_bounds(t->engine, o->set_bounds.min, o->set_bounds.max);
        break;
    case OP_SET_MATERIAL:
        t->set_material(t->engine, material->material, material->friction, material->restitution,
                        material->rolling_resistance);
        break;
    case OP_REMOVE:
        host_remove_body(h, slot);
        break;
    case OP_REMOVE_SHAPE:
        remove_shape(h, slot);
        break;
    case OP_REMOVE_JOINT:
        remove_joint(h, slot);
        break;
    case OP_CLEAR:
        clear(h);
        break;
    default:
        break;
    }
}

static physd_status apply(host *h, const order *o, uint64_t number, physd_error *error) {
    const physd_host *t = &h->table;
    const uint32_t slot = order_subject_of(o).id.slot;
    switch (o->op) {
    case OP_ADD_BODY:
        return add_body(h, slot, o->add_body.def, error);
    case OP_SET_BODY:
        return set_body(h, slot, o->set_body.def, o->set_body.changes, error);
    case OP_SET_POSITION:
        return teleport(h, slot, o->set_position.position, error);
    case OP_SET_POSES:
        return set_poses(h, &o->set_poses, error);
    case OP_APPLY_IMPULSE:
    case OP_APPLY_TORQUE_IMPULSE:
        return push(h, o, slot);
    case OP_APPLY_FORCE:
        return host_apply_force(h, &o->apply_force, error);
    case OP_MOVE_KINEMATIC:
        return host_move_kinematic(h, &o->move_kinematic, number, error);
    case OP_ADD_SHAPE:
        return add_shape(h, &o->add_shape, error);
    case OP_ADD_JOINT:
        return add_joint(h, slot, &o->add_joint.def, error);
    case OP_SET_JOINT:
        return t->set_joint(t->engine, slot, &o->set_joint.def, (uint32_t)o->set_joint.changes,
                            error);
    case OP_ADD_CHARACTER:
        return add_character(h, slot, &o->add_character.def, error);
    case OP_SET_CHARACTER_POSITION:
        return teleport(h, slot, o->set_character_position.position, error);
    case OP_SET_CHARACTER:
        TRY(t->set_character(t->engine, slot, &o->set_character.def,
                             (uint32_t)o->set_character.changes, error));
        host_read_body(h, slot);
        return PHYSD_OK;
    default:
        apply_unfailing(h, o, slot);
        return PHYSD_OK;
    }
}

physd_status host_apply(host *h, const order *o, uint64_t number, physd_error *error) {
    *error->message = '\0';
    return host_explain(h, apply(h, o, number, error), error);
}

void host_read_world(host *h) {
    if (h->table.list_moved)
        h->table.list_moved(h->table.engine, &(physd_report){.host = h, .kind = REPORT_MOVED});
    for (uint32_t slot = 0; !h->table.list_moved && slot < h->registry.used[SLOT_BODY]; slot++)
        if (host_has_body(h, slot) && h->registry.slots[SLOT_BODY][slot].type != PHYSD_BODY_STATIC)
            host_read_body(h, slot);
    for (uint32_t slot = 0; h->table.read_joint && slot < h->registry.used[SLOT_JOINT]; slot++)
        if (h->registry.slots[SLOT_JOINT][slot].present)
            read_joint(h, slot);
}
