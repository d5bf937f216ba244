// The orders about bodies.
#include "proto/definitions.h"
#include "server/collide/sdf/sdf.h"
#include "server/dynamics/explosion.h"
#include "server/features/character/shove.h"
#include "server/world/orders/laws.h"

#define CHARACTER_CHANGES                                                       \
    (CHARACTER_BODY_SETTINGS | PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_LAYER | \
     PHYSD_SET_BODY_MASK | PHYSD_SET_BODY_USER | PHYSD_SET_BODY_LABEL)

static physd_status check_named_fields(const request *r, sdf_fields named) {
    for (uint32_t i = 0; i < named.count; i++) {
        law_set *l;
        TRY(view_laws(r, &l));
        const shared_field *f = fields_find(&l->fields, named.ids[i]);
        if (!f || f->view.layout != PHYSD_FIELD_GRID)
            return error_set(r->error, PHYSD_NOT_FOUND,
                             "the shape names field %u, which must first be declared as a grid",
                             named.ids[i]);
    }
    return PHYSD_OK;
}

static shape_and_scale look_at_shape(const request *r, uint32_t slot, const body_view *view) {
    if (view->reshaped)
        return r->world->staged.body_shapes[slot];
    const saved_body *saved = rewound_slot(r, SAVED_BODIES, slot);
    const rare_settings *rare = saved ? &saved->rare : &r->sim->rare_settings[slot];
    return (shape_and_scale){body_given_shape(saved ? &saved->body : &r->sim->bodies[slot], rare),
                             rare->scale};
}

static physd_status check_shape(const request *r, uint32_t slot, body_view *view,
                                const physd_body_def *def, field_mask changes) {
    shape_and_scale next =
        changes == ALL_FIELDS ? (shape_and_scale){0} : look_at_shape(r, slot, view);
    if (changes & PHYSD_SET_BODY_SHAPE) {
        TRY(find_shape(r, &next.shape));
        TRY(check_named_fields(r, sdf_fields_of(&next.shape)));
    }
    if (changes & PHYSD_SET_BODY_SCALE && vec3_is_zero(def->scale))
        return error_set(r->error, PHYSD_INVALID, "scale must not be 0; no scale is [1, 1, 1]");
    if (changes & PHYSD_SET_BODY_SCALE)
        next.scale = scale_or_none(def->scale);
    if (!vec3_is_zero(next.scale))
        TRY(shape_check_scale(&next.shape, next.scale, r->error));
    view->solid = shape_is_solid(&next.shape);
    view->has_inside = shape_has_inside(&next.shape);
    view->reshaped = true;
    if (r->dry_run->under_way)
        r->world->staged.body_shapes[slot] = next;
    return PHYSD_OK;
}

static physd_status check_medium(const request *r, body_view *view, const physd_body_def *def,
                                 field_mask changes) {
    if (changes & PHYSD_SET_BODY_SENSOR)
        view->sensor = def->sensor;
    if (changes & PHYSD_SET_BODY_MEDIUM) {
        const medium given = medium_from(def->medium);
        view->filled = medium_exists(&given);
    }
    const char *need = !view->sensor                      ? "be a sensor"
                       : view->type == PHYSD_BODY_DYNAMIC ? "be static or kinematic"
                       : !view->has_inside ? "have a shape with an inside: a solid or a plane"
                                           : NULL;
    if (!view->filled || !need)
        return PHYSD_OK;
    return error_set(r->error, PHYSD_INVALID, "a body with a medium must %s", need);
}

// Checks `view` with the changes made to it.
static physd_status check_definition(const request *r, uint32_t slot, body_view view,
                                     const physd_body_def *def, field_mask changes) {
    if (changes & PHYSD_SET_BODY_TYPE)
        view.type = (uint8_t)def->type;
    if (changes & (PHYSD_SET_BODY_SHAPE | PHYSD_SET_BODY_SCALE))
        TRY(check_shape(r, slot, &view, def, changes));
    TRY(check_medium(r, &view, def, changes));
    if (view.type == PHYSD_BODY_DYNAMIC && !view.solid)
        return error_set(
            r->error, PHYSD_INVALID,
            "a plane, a mesh, a heightfield or an sdf has no mass, in a compound too, so "
            "its body must be static or kinematic; for a dynamic one use hulls");
    if (view.has_vehicle && view.type != PHYSD_BODY_DYNAMIC)
        return error_set(r->error, PHYSD_INVALID,
                         "body %u has a vehicle, so its type must stay dynamic; remove that first",
                         slot);
    const bool moves =
        (changes & PHYSD_SET_BODY_VELOCITY && !vec3_is_zero(def->velocity)) ||
        (changes & PHYSD_SET_BODY_ANGULAR_VELOCITY && !vec3_is_zero(def->angular_velocity));
    if (moves && changes & PHYSD_SET_BODY_ASLEEP && def->asleep)
        return error_set(r->error, PHYSD_INVALID,
                         "asleep cannot go with a velocity, since a body that sleeps has none");
    if (moves && view.type == PHYSD_BODY_STATIC)
        return error_set(
            r->error, PHYSD_INVALID,
            "a static body has no velocity; make it kinematic, or give it a surface_velocity");
    note_slot(r, &body_slots, slot, &view);
    return PHYSD_OK;
}

// ---- Adding, changing, removing -----------------------------------------------------------------

static physd_status check_add(const request *r) {
    const add_body_order *o = &r->order->add_body;
    body_view view;
    TRY(claim_slot(r, &body_slots, ANY_ID(o->body), &view));
    return check_definition(r, o->body.slot, view, &o->def, ALL_FIELDS);
}

static void add(const request *r) {
    const add_body_order *o = &r->order->add_body;
    shape s;
    find_shape(r, &s);
    body_add(r->sim, new_body_id(r, o->body), &o->def, &s);
}

static physd_status check_set(const request *r) {
    const set_body_order *o = &r->order->set_body;
    body_view view;
    TRY(find_body(r, o->body, "body", &view));
    if (view.character && o->changes & ~CHARACTER_CHANGES)
        return error_set(r->error, PHYSD_INVALID, "body %u is a character, whose %s cannot be set",
                         o->body.slot,
                         first_field(&body_def_schema, o->changes & ~CHARACTER_CHANGES)->name);
    return check_definition(r, o->body.slot, view, &o->def, o->changes);
}

static void set(const request *r) {
    const set_body_order *o = &r->order->set_body;
    shape s = {0};
    if (o->changes & PHYSD_SET_BODY_SHAPE)
        find_shape(r, &s);
    else if (o->changes & PHYSD_SET_BODY_SCALE)
        s = look_at_shape(r, o->body.slot, &(body_view){0}).shape;
    const field_mask implied = o->changes & PHYSD_SET_BODY_SCALE ? PHYSD_SET_BODY_SHAPE : 0;
    body_change(r->sim, o->body.slot, &o->def, o->changes | implied, &s);
    if (o->changes & (PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_ANGULAR_VELOCITY |
                      PHYSD_SET_BODY_TYPE | PHYSD_SET_BODY_ENABLED | PHYSD_SET_BODY_ASLEEP))
        slot_set_remove(&r->world->laws.forces.carrying, o->body.slot);
}

// Every order here starts with its body, as this one does.
static physd_body_id subject(const request *r) {
    return r->order->remove.body;
}

static physd_status check_exists(const request *r) {
    body_view view;
    return find_body(r, subject(r), "body", &view);
}

static void set_position(const request *r) {
    const physd_body_def def = {.position = r->order->set_position.position};
    body_change(r->sim, subject(r).slot, &def, PHYSD_SET_BODY_POSITION, NULL);
}

static void park(const request *r) {
    const physd_body_def def = {.position = r->order->park.position};
    body_change(r->sim, subject(r).slot, &def, PHYSD_SET_BODY_POSITION, NULL);
    body_park(r->sim, subject(r).slot);
    slot_set_remove(&r->world->laws.forces.carrying, subject(r).slot);
}

static physd_status check_remove(const request *r) {
    TRY(vacate_slot(r, &body_slots, ANY_ID(subject(r)), &(body_view){0}));
    note_body_forgotten(r->world, subject(r).slot);
    return PHYSD_OK;
}

static void remove_body(const request *r) {
    body_remove(r->sim, subject(r).slot);
    participants_forget_body(&r->world->laws, subject(r).slot);
}

// ---- Several bodies -----------------------------------------------------------------------------

static physd_status check_poses(const request *r) {
    const set_poses_order *o = &r->order->set_poses;
    TRY(set_poses_check_counts(o, r->error));
    for (uint32_t i = 0; i < o->bodies.count; i++) {
        const physd_body_id *id = array_item(&o->bodies, i);
        body_view view;
        if (find_body(r, *id, "it", &view) != PHYSD_OK)
            return error_prefix(r->error, "bodies[%u]: ", i);
        if (view.character && o->rotations.count > 0)
            return error_set(r->error, PHYSD_INVALID,
                             "bodies[%u]: body %u is a character, whose rotation cannot be set", i,
                             id->slot);
    }
    return PHYSD_OK;
}

static void set_poses(const request *r) {
    const set_poses_order *o = &r->order->set_poses;
    physd_body_def def = {0};
    for (uint32_t i = 0; i < o->bodies.count; i++) {
        const field_mask changes = set_poses_item(o, i, &def);
        body_change(r->sim, ((const physd_body_id *)array_item(&o->bodies, i))->slot, &def, changes,
                    NULL);
    }
}

// In a group, the room that its earlier orders make is not counted.
static physd_status check_ignore(const request *r) {
    const ignore_pair_order *o = &r->order->ignore_pair;
    world *w = r->world;
    body_view view;
    TRY(find_body(r, o->a, "a", &view));
    TRY(find_body(r, o->b, "b", &view));
    if (o->a.slot == o->b.slot)
        return error_set(r->error, PHYSD_INVALID, "a and b must be two bodies, not body %u twice",
                         o->a.slot);
    const saved_world *rewound = w->staged.rewound;
    if (!o->ignore || (!rewound && ignored_pairs_has(&w->sim.ignored, o->a.slot, o->b.slot)))
        return PHYSD_OK;
    const uint32_t count = rewound ? rewound->ignored_count : w->sim.ignored.count;
    if (count + w->staged.ignored_pairs >= w->config.max_joints)
        return error_set(r->error, PHYSD_CAPACITY,
                         "%u pairs are ignored already; --max-joints raises that, and bodies "
                         "that share a `group` take no room",
                         w->config.max_joints);
    w->staged.ignored_pairs += w->dry_run.under_way;
    return PHYSD_OK;
}

static void ignore_pair(const request *r) {
    const ignore_pair_order *o = &r->order->ignore_pair;
    bodies_set_ignored(r->sim, o->a.slot, o->b.slot, o->ignore);
}

// ---- Driving ------------------------------------------------------------------------------------

static vec3 turning_part(const request *r, vec3 push, point at, bool has_point) {
    return has_point ? vec3_cross(point_sub(at, r->sim->bodies[subject(r).slot].center), push)
                     : (vec3){0};
}

static void apply_impulse(const request *r) {
    const apply_impulse_order *o = &r->order->apply_impulse;
    drive_impulse(r->sim, o->body.slot, o->impulse,
                  turning_part(r, o->impulse, o->point, o->has_point));
}

static void apply_torque_impulse(const request *r) {
    drive_impulse(r->sim, subject(r).slot, (vec3){0}, r->order->apply_torque_impulse.impulse);
}

static void explode(const request *r) {
    const explode_order *o = &r->order->explode;
    explosion_apply(r->sim, &(explosion){o->center, o->radius, o->impulse, o->falloff, o->mask},
                    &r->world->found_slots, character_take_impulse);
}

static physd_status check_lasting(const request *r, uint32_t ticks) {
    world *w = r->world;
    TRY(check_exists(r));
    if (ticks == 1)
        return PHYSD_OK;
    const saved_world *rewound = w->staged.rewound;
    const uint32_t acting = rewound ? rewound->lasting_force_count : drive_acting_count(&w->sim);
    if (acting + w->staged.lasting_forces >= w->config.max_bodies)
        return error_set(r->error, PHYSD_CAPACITY,
                         "%u forces of several ticks are acting already; --max-bodies raises that",
                         w->config.max_bodies);
    w->staged.lasting_forces += w->dry_run.under_way;
    return PHYSD_OK;
}

static physd_status check_force(const request *r) {
    return check_lasting(r, r->order->apply_force.ticks);
}

static void apply_force(const request *r) {
    const apply_force_order *o = &r->order->apply_force;
    drive_force(r->sim, o->body.slot, o->force, turning_part(r, o->force, o->point, o->has_point),
                o->ticks);
}

static physd_status check_load(const request *r) {
    return check_lasting(r, r->order->apply_load.ticks);
}

static void apply_load(const request *r) {
    const apply_load_order *o = &r->order->apply_load;
    drive_force(r->sim, o->body.slot, o->force, o->torque, o->ticks);
}

static physd_status check_kinematic(const request *r) {
    body_view view;
    TRY(find_body(r, subject(r), "body", &view));
    if (view.character)
        return error_set(r->error, PHYSD_INVALID, "body %u is a character; use move_character",
                         subject(r).slot);
    if (view.type == PHYSD_BODY_KINEMATIC)
        return PHYSD_OK;
    return error_set(r->error, PHYSD_INVALID,
                     "body %u is not kinematic; set its type, or set its position",
                     subject(r).slot);
}

static void move_kinematic(const request *r) {
    const move_kinematic_order *o = &r->order->move_kinematic;
    const body *b = &r->sim->bodies[o->body.slot];
    drive_to(r->sim, o->body.slot,
             (kinematic_target){
                 .position = o->has_position ? o->position : b->center,
                 .rotation = o->has_rotation ? quat_normalize(o->rotation) : b->rotation,
                 .ticks_left = o->ticks,
             });
}

const handler body_handlers[OP_END] = {
    [OP_ADD_BODY] = {check_add, add},
    [OP_SET_BODY] = {check_set, set},
    [OP_REMOVE] = {check_remove, remove_body},
    [OP_SET_POSITION] = {check_exists, set_position},
    [OP_APPLY_IMPULSE] = {check_exists, apply_impulse},
    [OP_APPLY_TORQUE_IMPULSE] = {check_exists, apply_torque_impulse},
    [OP_APPLY_FORCE] = {check_force, apply_force},
    [OP_MOVE_KINEMATIC] = {check_kinematic, move_kinematic},
    [OP_APPLY_LOAD] = {check_load, apply_load},
    [OP_EXPLODE] = {NULL, explode},
    [OP_PARK] = {check_exists, park},
    [OP_IGNORE_PAIR] = {check_ignore, ignore_pair},
    [OP_SET_POSES] = {check_poses, set_poses},
};
