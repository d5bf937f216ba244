#include "client/host/registry.h"

#include "client/connection.h"
#include "proto/definitions.h"

typedef struct undo_entry {
    slot_entry *place;
    slot_entry slot_entry;
} undo_entry;

static physd_status put(registry *l, slot_kind kind, uint32_t slot, slot_entry t,
                        physd_error *error) {
    undo_entry *former = buffer_extend(&l->undo, sizeof *former);
    if (!former)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to check the order");
    *former = (undo_entry){&l->slots[kind][slot], l->slots[kind][slot]};
    *former->place = t;
    l->used[kind] = (uint32_t)max_u64(l->used[kind], slot + 1);
    return PHYSD_OK;
}

void registry_undo(registry *l) {
    while (l->undo.size) {
        l->undo.size -= sizeof(undo_entry);
        const undo_entry *former = (const void *)(l->undo.bytes + l->undo.size);
        *former->place = former->slot_entry;
    }
}

void registry_commit(registry *l) {
    l->undo.size = 0;
}

// ---- Looking ------------------------------------------------------------------------------------

static bool holds(const registry *l, slot_kind kind, any_id id) {
    return id.slot < l->capacities[kind] && l->slots[kind][id.slot].present &&
           generation_matches(id.generation, l->slots[kind][id.slot].generation);
}

bool registry_has(const registry *l, slot_kind kind, any_id id) {
    if (!holds(l, kind, id))
        return false;
    const physd_body_id *ends = l->slots[kind][id.slot].ends;
    return kind != SLOT_JOINT ||
           (holds(l, SLOT_BODY, ANY_ID(ends[0])) && holds(l, SLOT_BODY, ANY_ID(ends[1])));
}

static bool is_taken(const registry *l, slot_kind kind, uint32_t slot) {
    return registry_has(l, kind, (any_id){slot, PHYSD_ANY_GENERATION});
}

static physd_status find(const registry *l, slot_kind kind, any_id id, slot_entry *out,
                         physd_error *error) {
    if (registry_has(l, kind, id)) {
        *out = l->slots[kind][id.slot];
        return PHYSD_OK;
    }
    const char *noun = slot_kind_describe(kind)->name;
    if (is_taken(l, kind, id.slot))
        return error_set(error, PHYSD_NOT_FOUND, "the %s that was in slot %u has been replaced",
                         noun, id.slot);
    return error_set(error, PHYSD_NOT_FOUND, "slot %u holds no %s", id.slot, noun);
}

// ---- Entering -----------------------------------------------------------------------------------

static physd_status define_body(const registry *l, const physd_body_def *def, field_mask changes,
                                slot_entry *t, physd_error *error) {
    if (changes & PHYSD_SET_BODY_TYPE)
        t->type = (uint8_t)def->type;
    if (changes & PHYSD_SET_BODY_SHAPE) {
        slot_entry shape = {.type = (uint8_t)def->shape->type};
        if (shape.type == PHYSD_SHAPE_SHARED)
            TRY(find(l, SLOT_SHAPE, ANY_ID(def->shape->shape), &shape, error));
        t->shape = shape.type;
    }
    if (t->type == PHYSD_BODY_DYNAMIC && !shape_type_is_solid(t->shape))
        return error_set(error, PHYSD_INVALID,
                         "that shape has no mass, so its body must be static or kinematic");
    const field_mask speeds = changes & (PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_ANGULAR_VELOCITY);
    if (t->type == PHYSD_BODY_STATIC && schema_fields_given(&body_def_schema, def, speeds))
        return error_set(error, PHYSD_INVALID, "a static body cannot move; make it kinematic");
    return PHYSD_OK;
}

static physd_status define_joint(const registry *l, const physd_joint_def *def, slot_entry *t,
                                 physd_error *error) {
    t->type = (uint8_t)def->type;
    for (int side = 0; side < 2; side++) {
        const physd_body_id id = side ? def->b : def->a;
        slot_entry end = {0};
        TRY(find(l, SLOT_BODY, ANY_ID(id), &end, error));
        t->ends[side] = (physd_body_id){id.slot, end.generation};
    }
    if (def->a.slot == def->b.slot)
        return error_set(error, PHYSD_INVALID, "a joint needs two bodies, not body %u twice",
                         def->a.slot);
    return PHYSD_OK;
}

static physd_status enter_add(registry *l, const order *o, order_subject subject,
                              physd_error *error) {
    if (is_taken(l, subject.kind, subject.id.slot))
        return error_set(error, PHYSD_SLOT_TAKEN, "%s slot %u is taken",
                         slot_kind_describe(subject.kind)->name, subject.id.slot);
    slot_entry t = {.generation = subject.id.generation, .present = true};
    if (o->op == OP_ADD_BODY) {
        TRY(define_body(l, &o->add_body.def, ALL_FIELDS, &t, error));
    } else if (o->op == OP_ADD_JOINT) {
        TRY(define_joint(l, &o->add_joint.def, &t, error));
    } else if (o->op == OP_ADD_SHAPE) {
        t.type = (uint8_t)o->add_shape.geometry->type;
    } else {
        t.type = PHYSD_BODY_KINEMATIC;
        t.shape = PHYSD_SHAPE_CAPSULE;
        t.character = true;
    }
    return put(l, subject.kind, subject.id.slot, t, error);
}

static physd_status enter_change(registry *l, const order *o, order_subject subject,
                                 physd_error *error) {
    const uint32_t slot = subject.id.slot;
    slot_entry t = {0};
    TRY(find(l, subject.kind, subject.id, &t, error));
    if ((o->op == OP_SET_CHARACTER || o->op == OP_SET_CHARACTER_POSITION) && !t.character)
        return error_set(error, PHYSD_INVALID, "body %u is not a character", slot);
    if (o->op == OP_MOVE_KINEMATIC && (t.type != PHYSD_BODY_KINEMATIC || t.character))
        return error_set(error, PHYSD_INVALID, "body %u is not kinematic, or is a character", slot);
    if (o->op == OP_SET_BODY) {
        if (t.character && o->set_body.changes & (PHYSD_SET_BODY_TYPE | PHYSD_SET_BODY_SHAPE))
            return error_set(error, PHYSD_INVALID,
                             "body %u is a character, whose type and shape cannot be set", slot);
        TRY(define_body(l, &o->set_body.def, o->set_body.changes, &t, error));
    }
    t.present = !op_removes(o->op);
    return put(l, subject.kind, slot, t, error);
}

static physd_status enter_clear(registry *l, physd_error *error) {
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        for (uint32_t slot = 0; slot < l->used[kind]; slot++) {
            const slot_entry *t = &l->slots[kind][slot];
            if (t->present)
                TRY(put(l, kind, slot, (slot_entry){.generation = t->generation}, error));
        }
    }
    return PHYSD_OK;
}

static physd_status check_poses(const registry *l, const set_poses_order *o, physd_error *error) {
    TRY(set_poses_check_counts(o, error));
    for (uint32_t i = 0; i < o->bodies.count; i++)
        if (find(l, SLOT_BODY, ANY_ID(*(const physd_body_id *)array_item(&o->bodies, i)),
                 &(slot_entry){0}, error) != PHYSD_OK)
            return error_prefix(error, "bodies[%u]: ", i);
    return PHYSD_OK;
}

physd_status registry_enter(registry *l, const order *o, physd_error *error) {
    if (o->op == OP_CLEAR)
        return enter_clear(l, error);
    if (o->op == OP_SET_POSES)
        return check_poses(l, &o->set_poses, error);
    const order_subject subject = order_subject_of(o);
    if (subject.kind == SLOT_KIND_COUNT || op_is_question(op_describe(o->op)))
        return PHYSD_OK;
    return op_adds(o->op) ? enter_add(l, o, subject, error) : enter_change(l, o, subject, error);
}
