#include "server/world/rehearsal.h"

#include "server/world/law_orders.h"

// ---- Views --------------------------------------------------------------------------------------

// After a rewind, slots are looked up in its moment.
static const void *rewound(const world *w, shelf_kind kind, uint32_t slot) {
    return record_contents(shelf_get(w->rehearsal.rewound->shelves[kind], slot));
}

// Every order to a body comes here, and a view that is returned has to be put together in memory.
static void look_at_body(const world *w, uint32_t slot, body_view *view) {
    const rehearsal *r = &w->rehearsal;
    if (r->under_way && slot_set_has(&r->noted_bodies, slot)) {
        *view = r->bodies[slot];
        return;
    }
    const kept_body *kept = r->rewound ? rewound(w, SHELF_BODIES, slot) : NULL;
    const body *b = kept ? &kept->body : &w->sim.bodies[slot];
    const bool present = r->rewound ? kept != NULL : slot_set_has(&w->sim.present, slot);
    *view = (body_view){
        .generation = b->generation,
        .type = b->type,
        .present = present && !r->cleared,
        .solid = shape_is_solid(&b->shape),
        .character = b->flags & BODY_CHARACTER,
    };
}

body_view view_body(const world *w, uint32_t slot) {
    body_view view;
    look_at_body(w, slot, &view);
    return view;
}

// A joint goes with either of its bodies.
static joint_view view_joint(const world *w, uint32_t slot) {
    const rehearsal *r = &w->rehearsal;
    const kept_joint *kept = r->rewound ? rewound(w, SHELF_JOINTS, slot) : NULL;
    const joint *j = kept ? &kept->joint : &joints_of(&w->sim)->all[slot];
    joint_view view = {
        .generation = j->generation,
        .bodies = {j->ends[0].body, j->ends[1].body},
        .settings = (kept ? &kept->controls : &joints_of(&w->sim)->controls[slot])->settings,
        .type = j->type,
        .present = r->rewound ? kept != NULL : slot_set_has(&joints_of(&w->sim)->present, slot),
    };
    if (!r->under_way)
        return view;
    if (slot_set_has(&r->noted_joints, slot))
        view = r->joints[slot];
    for (uint32_t side = 0; side < 2; side++) {
        const body_view end = view_body(w, view.bodies[side]);
        view.present &= end.present && end.lifetime == view.lifetimes[side];
    }
    return view;
}

static shared_shape view_shape(const world *w, uint32_t slot) {
    const rehearsal *r = &w->rehearsal;
    if (r->under_way && slot_set_has(&r->noted_shapes, slot))
        return r->shapes[slot];
    shared_shape view = r->rewound ? history_shape_at(w, r->rewound, slot) : w->shapes[slot];
    if (r->cleared)
        view.row.state = SHAPE_ABSENT;
    return view;
}

// ---- Notes --------------------------------------------------------------------------------------

void note_body(world *w, uint32_t slot, body_view view) {
    if (!w->rehearsal.under_way)
        return;
    w->rehearsal.bodies[slot] = view;
    slot_set_add(&w->rehearsal.noted_bodies, slot);
}

void note_joint(world *w, uint32_t slot, joint_view view) {
    if (!w->rehearsal.under_way)
        return;
    w->rehearsal.joints[slot] = view;
    slot_set_add(&w->rehearsal.noted_joints, slot);
}

void note_shape(world *w, uint32_t slot, shared_shape view) {
    if (!w->rehearsal.under_way)
        return;
    w->rehearsal.shapes[slot] = view;
    slot_set_add(&w->rehearsal.noted_shapes, slot);
}

void note_clear(world *w) {
    rehearsal *r = &w->rehearsal;
    r->cleared = r->under_way;
    FOR_EACH_SLOT (slot, slot_set_list(&r->noted_bodies))
        r->bodies[slot].present = false;
    FOR_EACH_SLOT (slot, slot_set_list(&r->noted_shapes))
        r->shapes[slot].row.state = SHAPE_ABSENT;
}

void world_pass_rehearsal(world *w) {
    rehearsal *r = &w->rehearsal;
    end_law_rehearsal(w);
    r->under_way = r->cleared = r->past_first = false;
    r->lifetimes = r->lasting_forces = 0;
    r->rewound = NULL;
    slot_set_clear(&r->removed_bodies);
    slot_set_clear(&r->released_checkpoints);
    slot_set_clear(&r->noted_bodies);
    slot_set_clear(&r->noted_joints);
    slot_set_clear(&r->noted_shapes);
}

void world_end_rehearsal(world *w) {
    world_pass_rehearsal(w);
    props_clear(&w->rehearsal.props);
}

// ---- Finding and claiming -----------------------------------------------------------------------

typedef struct slot_kind {
    const char *noun, *flag;
} slot_kind;

static const slot_kind bodies = {"body", "--max-bodies"}, joints = {"joint", "--max-joints"},
                       shapes = {"shape", "--max-shapes"};

static physd_status check_range(const request *r, const slot_kind *kind, const char *name,
                                uint32_t slot, uint32_t capacity) {
    if (slot < capacity)
        return PHYSD_OK;
    return error_set(r->error, PHYSD_OUT_OF_RANGE,
                     "%s is slot %u, but this world's %s slots are 0 to %u; %s raises that", name,
                     slot, kind->noun, capacity - 1, kind->flag);
}

static physd_status check_occupant(const request *r, const slot_kind *kind, uint32_t slot,
                                   uint32_t asked, bool present, uint32_t generation) {
    if (!present)
        return error_set(r->error, PHYSD_NOT_FOUND, "there is no %s in slot %u", kind->noun, slot);
    if (!generation_matches(asked, generation))
        return error_set(r->error, PHYSD_NOT_FOUND,
                         "that %s is gone, and slot %u now holds another", kind->noun, slot);
    return PHYSD_OK;
}

static physd_status check_vacant(const request *r, const slot_kind *kind, uint32_t slot,
                                 bool present) {
    if (!present)
        return PHYSD_OK;
    return error_set(r->error, PHYSD_SLOT_TAKEN,
                     "%s slot %u is taken; remove what is in it, or pick another", kind->noun,
                     slot);
}

physd_status check_body_slot(const request *r, uint32_t slot) {
    return check_range(r, &bodies, bodies.noun, slot, r->world->config.max_bodies);
}

physd_status find_body(const request *r, physd_body_id id, const char *name, body_view *view) {
    TRY(check_range(r, &bodies, name, id.slot, r->world->config.max_bodies));
    look_at_body(r->world, id.slot, view);
    return check_occupant(r, &bodies, id.slot, id.generation, view->present, view->generation);
}

physd_status find_joint(const request *r, physd_joint_id id, joint_view *view) {
    TRY(check_range(r, &joints, joints.noun, id.slot, r->world->config.max_joints));
    *view = view_joint(r->world, id.slot);
    return check_occupant(r, &joints, id.slot, id.generation, view->present, view->generation);
}

physd_status find_shape(const request *r, physd_shape_id id, shared_shape *view) {
    TRY(check_range(r, &shapes, shapes.noun, id.slot, r->world->config.max_shapes));
    *view = view_shape(r->world, id.slot);
    return check_occupant(r, &shapes, id.slot, id.generation, view->row.state != SHAPE_ABSENT,
                          view->row.generation);
}

static uint32_t generation_for(const request *r, shelf_kind kind, any_id asked, uint32_t last) {
    if (asked.generation != PHYSD_ANY_GENERATION)
        return asked.generation;
    const history *h = &r->world->history;
    const uint32_t newest = history_newest(h, kind, asked.slot, last);
    return generation_after(generation_latest(newest, h->generation_floor), ID_TAG_WORLD);
}

physd_status claim_body(const request *r, physd_body_id id, uint32_t *generation) {
    TRY(check_body_slot(r, id.slot));
    const body_view view = view_body(r->world, id.slot);
    *generation =
        generation_for(r, SHELF_BODIES, (any_id){id.slot, id.generation}, view.generation);
    return check_vacant(r, &bodies, id.slot, view.present);
}

physd_status claim_joint(const request *r, physd_joint_id id, uint32_t *generation) {
    TRY(check_range(r, &joints, joints.noun, id.slot, r->world->config.max_joints));
    const joint_view view = view_joint(r->world, id.slot);
    *generation =
        generation_for(r, SHELF_JOINTS, (any_id){id.slot, id.generation}, view.generation);
    return check_vacant(r, &joints, id.slot, view.present);
}

physd_status claim_shape(const request *r, physd_shape_id id, uint32_t *generation) {
    TRY(check_range(r, &shapes, shapes.noun, id.slot, r->world->config.max_shapes));
    const shape_row row = view_shape(r->world, id.slot).row;
    *generation = generation_for(r, SHELF_SHAPES, (any_id){id.slot, id.generation}, row.generation);
    return check_vacant(r, &shapes, id.slot, row.state != SHAPE_ABSENT);
}
