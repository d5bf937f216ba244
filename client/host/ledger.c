#include "client/host/ledger.h"

#include "client/connection.h"
#include "proto/definitions.h"

typedef struct former_tenant {
    tenant *place;
    tenant tenant;
} former_tenant;

static physd_status put(ledger *l, slot_kind kind, uint32_t slot, tenant t, physd_error *error) {
    former_tenant *former = buffer_extend(&l->undo, sizeof *former);
    if (!former)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to check the order");
    *former = (former_tenant){&l->tenants[kind][slot], l->tenants[kind][slot]};
    *former->place = t;
    l->used[kind] = (uint32_t)max_u64(l->used[kind], slot + 1);
    return PHYSD_OK;
}

void ledger_take_back(ledger *l) {
    while (l->undo.size) {
        l->undo.size -= sizeof(former_tenant);
        const former_tenant *former = (const void *)(l->undo.bytes + l->undo.size);
        *former->place = former->tenant;
    }
}

void ledger_confirm(ledger *l) {
    l->undo.size = 0;
}

// ---- Looking ------------------------------------------------------------------------------------

static bool holds(const ledger *l, slot_kind kind, any_id id) {
    return id.slot < l->capacities[kind] && l->tenants[kind][id.slot].present &&
           generation_matches(id.generation, l->tenants[kind][id.slot].generation);
}

bool ledger_has(const ledger *l, slot_kind kind, any_id id) {
    if (!holds(l, kind, id))
        return false;
    const physd_body_id *ends = l->tenants[kind][id.slot].ends;
    return kind != SLOT_JOINT ||
           (holds(l, SLOT_BODY, ANY_ID(ends[0])) && holds(l, SLOT_BODY, ANY_ID(ends[1])));
}

static bool is_taken(const ledger *l, slot_kind kind, uint32_t slot) {
    return ledger_has(l, kind, (any_id){slot, PHYSD_ANY_GENERATION});
}

static physd_status find(const ledger *l, slot_kind kind, any_id id, tenant *out,
                         physd_error *error) {
    if (ledger_has(l, kind, id)) {
        *out = l->tenants[kind][id.slot];
        return PHYSD_OK;
    }
    const char *noun = slot_kind_describe(kind)->name;
    if (is_taken(l, kind, id.slot))
        return error_set(error, PHYSD_NOT_FOUND, "the %s that was in slot %u has been replaced",
                         noun, id.slot);
    return error_set(error, PHYSD_NOT_FOUND, "slot %u holds no %s", id.slot, noun);
}

// ---- Entering -----------------------------------------------------------------------------------

static physd_status define_body(const ledger *l, const physd_body_def *def, field_mask changes,
                                tenant *t, physd_error *error) {
    if (changes & PHYSD_SET_BODY_TYPE)
        t->type = (uint8_t)def->type;
    if (changes & PHYSD_SET_BODY_SHAPE) {
        tenant shape = {.type = (uint8_t)def->shape->type};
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

static physd_status define_joint(const ledger *l, const physd_joint_def *def, tenant *t,
                                 physd_error *error) {
    t->type = (uint8_t)def->type;
    for (int side = 0; side < 2; side++) {
        const physd_body_id id = side ? def->b : def->a;
        tenant end = {0};
        TRY(find(l, SLOT_BODY, ANY_ID(id), &end, error));
        t->ends[side] = (physd_body_id){id.slot, end.generation};
    }
    if (def->a.slot == def->b.slot)
        return error_set(error, PHYSD_INVALID, "a joint needs two bodies, not body %u twice",
                         def->a.slot);
    return PHYSD_OK;
}

static physd_status enter_add(ledger *l, const order *o, order_subject subject,
                              physd_error *error) {
    if (is_taken(l, subject.kind, subject.id.slot))
        return error_set(error, PHYSD_SLOT_TAKEN, "%s slot %u is taken",
                         slot_kind_describe(subject.kind)->name, subject.id.slot);
    tenant t = {.generation = subject.id.generation, .present = true};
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

static physd_status enter_change(ledger *l, const order *o, order_subject subject,
                                 physd_error *error) {
    const uint32_t slot = subject.id.slot;
    tenant t = {0};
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

static physd_status enter_clear(ledger *l, physd_error *error) {
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        for (uint32_t slot = 0; slot < l->used[kind]; slot++) {
            const tenant *t = &l->tenants[kind][slot];
            if (t->present)
                TRY(put(l, kind, slot, (tenant){.generation = t->generation}, error));
        }
    }
    return PHYSD_OK;
}

physd_status ledger_enter(ledger *l, const order *o, physd_error *error) {
    if (o->op == OP_CLEAR)
        return enter_clear(l, error);
    const order_subject subject = order_subject_of(o);
    if (subject.kind == SLOT_KIND_COUNT || op_is_question(op_describe(o->op)))
        return PHYSD_OK;
    return op_adds(o->op) ? enter_add(l, o, subject, error) : enter_change(l, o, subject, error);
}
