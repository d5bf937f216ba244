// A saved world as the orders that would make it, and what those leave out.
#include "server/world/export/export.h"

#include "proto/base/float_mode.h"
#include "proto/base/hash_table.h"
#include "proto/definitions.h"
#include "proto/error.h"
#include "proto/formats/words.h"
#include "server/collide/sdf/sdf.h"
#include "server/collide/shapes/geometry.h"
#include "server/world/history/history.h"

typedef struct exporter {
    const saved_world *saved;
    order_visitor *visit;
    void *context;
    hash_table shared;   // by geometry: the slot of its shared shape
    hash_table given;    // those of them that have been added
    hash_table seen;     // the other geometries that bodies have
    uint32_t next_spare; // no shape's slot below it is free
    physd_status status;
    physd_error *error;
} exporter;

static void give(exporter *e, order o) {
    if (e->status == PHYSD_OK)
        e->status = e->visit(e->context, &o, e->error);
}

static void require_memory(exporter *e, bool has_memory, const char *what) {
    if (!has_memory && e->status == PHYSD_OK)
        e->status = error_set(e->error, PHYSD_NO_MEMORY, "there is no memory to list %s", what);
}

static physd_body_id body_in(uint32_t slot) {
    return (physd_body_id){slot, PHYSD_ANY_GENERATION};
}

// ---- Materials and fields -----------------------------------------------------------------------

static void give_material(void *context, uint32_t slot, const record *r) {
    const material *m = record_contents(r);
    if (m)
        give(context, (order){.set_material = {OP_SET_MATERIAL, slot, m->friction, m->restitution,
                                               m->rolling_resistance}});
}

static void give_field(exporter *e, const field_image *image) {
    const physd_field *f = &image->layout;
    physd_fix128 *values = calloc(f->count, sizeof *values);
    require_memory(e, values, "a field's values");
    if (!values)
        return;
    physd_field_def def = {sizeof def, f->mode, f->layout,
                           .origin = point_from_fix3(f->grid.origin),
                           .cell = physd_fix_to_double(f->grid.cell)};
    memcpy(def.counts, f->grid.counts, sizeof def.counts);
    for (uint32_t i = 0; i < f->count; i++) {
        const blob *page = image->pages[i / FIELD_PAGE];
        const physd_fix value =
            page ? ((const physd_fix *)(const void *)page->bytes)[i % FIELD_PAGE] : 0;
        values[i] = physd_fix_pack(value);
        if (value != 0) // a per-body field's zeros at the end may be for slots that a world lacks
            def.values = (physd_array){values, f->layout == PHYSD_FIELD_GRID ? f->count : i + 1,
                                       sizeof *values};
    }
    give(e, (order){.add_field = {OP_ADD_FIELD, f->id, def}});
    free(values);
}

// ---- Shapes -------------------------------------------------------------------------------------

static bool has_grid(const law_state *laws, uint32_t id) {
    for (uint32_t i = 0; i < laws->field_count; i++)
        if (laws->fields[i]->layout.id == id)
            return laws->fields[i]->layout.layout == PHYSD_FIELD_GRID;
    return false;
}

// A collider may outlive a field that it names, but a new one may not name it. `ids` is room for
// the others. Without any, a source that has nothing inside the grid would be refused too.
static physd_shape_def with_present_fields(const exporter *e, const shape *s,
                                           uint32_t ids[LIMIT_SDF_FIELDS]) {
    static const float outside[2] = {1, 1};
    physd_shape_def def = shape_definition(s);
    const sdf_fields named = sdf_fields_of(s);
    if (named.count == 0)
        return def;
    def.fields = (physd_array){ids, 0, sizeof *ids};
    for (uint32_t i = 0; i < named.count; i++)
        if (has_grid(&e->saved->laws, named.ids[i]))
            ids[def.fields.count++] = named.ids[i];
    const shape original = shape_original(s);
    if (def.fields.count > 0 || !def.source || sdf_grid_of(&original)->cut_count > 0)
        return def;
    return (physd_shape_def){
        sizeof def,   PHYSD_SHAPE_SDF, .spacing = def.spacing,
        .columns = 2, .rows = 1,       .distances = {outside, 2, sizeof *outside}};
}

static bool is_ready(const record *r) {
    const uint32_t *state = record_contents(r);
    return state && *state == SHAPE_READY;
}

static const record *shape_record(const exporter *e, uint32_t slot) {
    return record_tree_get(e->saved->records[SAVED_SHAPES], slot);
}

static bool is_spare(const exporter *e, uint32_t slot) {
    return !is_ready(shape_record(e, slot));
}

static void note_geometry(exporter *e, hash_table *table, const shape *s, uint32_t slot) {
    if (s->geometry && !hash_find(table, address_key(s->geometry)))
        require_memory(e, hash_add(table, (hash_entry){address_key(s->geometry), {slot}}),
                       "the shapes");
}

// Names the slot that has its geometry, with what scale that lacks; or else writes it out.
static physd_shape_def refer_to(const exporter *e, const shape *s) {
    const hash_entry *shared = hash_find(&e->shared, address_key(s->geometry));
    if (!shared)
        return shape_definition(s);
    const shape *there =
        is_spare(e, shared->number) ? &(shape){0} : &shape_record(e, shared->number)->shape;
    return (physd_shape_def){sizeof(physd_shape_def), PHYSD_SHAPE_SHARED,
                             .shape = {shared->number, PHYSD_ANY_GENERATION},
                             .scale = scale_or_none(shape_unscale(there, scale_factors(s->scale)))};
}

static physd_shape_def refer_to_source(void *context, const compound_source *source) {
    physd_shape_def def = refer_to(context, &source->shape);
    def.scale = scale_or_none(vec3_mul(scale_factors(def.scale), scale_factors(source->scale)));
    return def;
}

static bool is_linked(const shape *s) {
    return s->geometry && s->geometry->linkage == COMPOUND_LINKED;
}

// What a definition borrows.
typedef struct shape_room {
    uint32_t ids[LIMIT_SDF_FIELDS];
    memory children;
} shape_room;

static physd_shape_def export_shape(exporter *e, const shape *s, shape_room *room) {
    if (!is_linked(s))
        return with_present_fields(e, s, room->ids);
    const physd_shape_def def = compound_redefine(s, refer_to_source, e, &room->children);
    require_memory(e, !room->children.failed, "the children of a compound");
    return def;
}

static void share(exporter *e, const shape *s);

static void share_sources(exporter *e, const shape *s) {
    for (uint32_t i = 0; is_linked(s) && i < s->geometry->source_count; i++)
        share(e, &s->geometry->sources[i].shape);
}

// Once, and after the shapes that it names.
static void give_geometry(exporter *e, uint32_t slot, const shape *s) {
    const hash_entry *given = hash_find(&e->given, address_key(s->geometry));
    if (given && given->number == slot)
        return;
    share_sources(e, s);
    shape_room room = {0};
    const physd_shape_def def = export_shape(e, s, &room);
    give(e, (order){.add_shape = {OP_ADD_SHAPE, {slot, PHYSD_ANY_GENERATION}, &def}});
    memory_free(&room.children);
    note_geometry(e, &e->given, s, slot);
}

// Bodies and compounds outlast the slot of a shape that they share. It gets a spare one until they
// are added.
static void share(exporter *e, const shape *s) {
    if (!s->geometry || hash_find(&e->given, address_key(s->geometry)))
        return;
    const hash_entry *shared = hash_find(&e->shared, address_key(s->geometry));
    if (shared && !is_spare(e, shared->number)) {
        give_geometry(e, shared->number, &shape_record(e, shared->number)->shape);
        return;
    }
    while (!is_spare(e, e->next_spare))
        e->next_spare++;
    const shape unscaled = shape_unscaled(s);
    note_geometry(e, &e->shared, s, e->next_spare);
    give_geometry(e, e->next_spare++, &unscaled);
}

static void note_shape(void *context, uint32_t slot, const record *r) {
    exporter *e = context;
    if (is_ready(r))
        note_geometry(e, &e->shared, &r->shape, slot);
}

static void give_shape(void *context, uint32_t slot, const record *r) {
    if (is_ready(r))
        give_geometry(context, slot, &r->shape);
}

static void give_orphaned_shape(void *context, uint32_t slot, const record *r) {
    exporter *e = context;
    if (!record_contents(r))
        return;
    if (hash_find(&e->seen, address_key(r->shape.geometry)))
        share(e, &r->shape);
    else
        share_sources(e, &r->shape);
    note_geometry(e, &e->seen, &r->shape, slot);
}

static void free_spare_slots(exporter *e) {
    for (uint32_t slot = 0; slot < e->next_spare; slot++)
        if (is_spare(e, slot))
            give(e, (order){.remove_shape = {OP_REMOVE_SHAPE, {slot, PHYSD_ANY_GENERATION}}});
}

// ---- Bodies and joints --------------------------------------------------------------------------

// A parked body may lie where no body can be added. The order that parks it takes it there.
static point place_to_add(const body *b) {
    const point at = body_position(b);
    const bool is_far =
        fabs(at.x) > LIMIT_POSITION || fabs(at.y) > LIMIT_POSITION || fabs(at.z) > LIMIT_POSITION;
    return is_far && b->flags & BODY_PARKED ? (point){0} : at;
}

static void give_body(void *context, uint32_t slot, const record *r) {
    exporter *e = context;
    const saved_body *k = record_contents(r);
    if (!k || k->body.flags & BODY_CHARACTER)
        return;
    const shape s = body_given_shape(&k->body, &k->rare);
    shape_room room = {0};
    const physd_shape_def of_shape = hash_find(&e->shared, address_key(s.geometry))
                                         ? refer_to(e, &s)
                                         : export_shape(e, &s, &room);
    physd_body_def def = body_definition(&k->body, k->rare, &k->label);
    def.shape = &of_shape;
    def.medium = medium_definition(&k->rare.medium, &(physd_medium_def){0});
    def.position = place_to_add(&k->body);
    def.asleep = saved_body_sleeps(k) || k->body.calm_ticks == SLEEP_REQUESTED;
    give(e, (order){.add_body = {OP_ADD_BODY, body_in(slot), def}});
    memory_free(&room.children);
}

static void give_character(void *context, uint32_t slot, const record *r) {
    const saved_body *k = record_contents(r);
    if (!k || !(k->body.flags & BODY_CHARACTER))
        return;
    const physd_shape_def of_shape = shape_definition(&r->shape);
    physd_character_def def = character_definition(k);
    def.shape = character_has_capsule(k) ? NULL : &of_shape;
    def.position = place_to_add(&k->body);
    give(context, (order){.add_character = {OP_ADD_CHARACTER, body_in(slot), def}});
}

static void give_joint_if(exporter *e, uint32_t slot, const saved_joint *k, bool is_gear) {
    physd_axis_def axes[GENERIC_AXES];
    const physd_joint_id id = {slot, PHYSD_ANY_GENERATION};
    if (k && (k->joint.type == PHYSD_JOINT_GEAR) == is_gear)
        give(e, (order){.add_joint = {OP_ADD_JOINT, id, joint_definition(k, axes)}});
}

static void give_joint(void *context, uint32_t slot, const record *r) {
    give_joint_if(context, slot, record_contents(r), false);
}

static void give_gear(void *context, uint32_t slot, const record *r) {
    give_joint_if(context, slot, record_contents(r), true);
}

static void give_ignored_pair(void *context, uint32_t index, const record *r) {
    (void)index;
    const ignored_pair *p = record_contents(r);
    if (p)
        give(context, (order){.ignore_pair = {OP_IGNORE_PAIR, body_in(p->a), body_in(p->b), true}});
}

static void give_vehicle(void *context, uint32_t slot, const record *r) {
    const vehicle *v = record_contents(r);
    if (!v)
        return;
    vehicle_def_room room;
    const physd_vehicle_id id = {slot, PHYSD_ANY_GENERATION};
    give(context, (order){.add_vehicle = {OP_ADD_VEHICLE, id, vehicle_definition(v, &room)}});
}

static void give_controls(void *context, uint32_t slot, const record *r) {
    const vehicle *v = record_contents(r);
    if (!v)
        return;
    const drive_order o = vehicle_drive_order(v, slot);
    if (o.has_throttle | o.has_steer | o.has_brake | o.has_handbrake | o.has_gear | o.has_clutch)
        give(context, (order){.drive = o});
}

// What a body's or a character's definition has no place for.
static void give_body_state(void *context, uint32_t slot, const record *r) {
    exporter *e = context;
    const saved_body *k = record_contents(r);
    if (!k)
        return;
    const physd_body_id id = body_in(slot);
    if (k->body.flags & BODY_CHARACTER) {
        const physd_body_def def = body_definition(&k->body, k->rare, &k->label);
        const field_mask changes =
            schema_fields_given(&body_def_schema, &def, CHARACTER_BODY_SETTINGS);
        if (changes)
            give(e, (order){.set_body = {OP_SET_BODY, id, def, changes}});
    }
    if (k->body.flags & BODY_STEERED) {
        const kinematic_target *to = &k->target;
        give(e, (order){.move_kinematic = {OP_MOVE_KINEMATIC, id, to->position, true, to->rotation,
                                           true, (uint32_t)to->ticks_left}});
    }
    if (k->body.flags & BODY_PARKED)
        give(e, (order){.park = {OP_PARK, id, body_position(&k->body)}});
    if (k->sets & IN_LOADED)
        give(e, (order){.apply_load = {OP_APPLY_LOAD, id, k->load.force, k->load.torque, 1}});
}

static void give_lasting_forces(exporter *e) {
    const lasting_force *all = e->saved->lasting_forces;
    for (const lasting_force *f = all; f < all + e->saved->lasting_force_count; f++)
        give(e, (order){.apply_load = {OP_APPLY_LOAD, body_in(f->slot), f->force, f->torque,
                                       f->ticks_left}});
}

// ---- Laws ---------------------------------------------------------------------------------------

// The one that takes the traffic's orders, whose state is given as those; or NULL.
static const saved_law *traffic_of(const law_state *laws) {
    for (uint32_t i = 0; i < laws->law_count; i++)
        if (laws->laws[i].kind == PHYSD_TRAFFIC_KIND)
            return &laws->laws[i];
    return NULL;
}

static physd_reader state_of(const saved_law *law) {
    return (physd_reader){law->state->bytes, law->state->size, 0};
}

static void give_laws(exporter *e) {
    const law_state *k = &e->saved->laws;
    const saved_law *traffic = traffic_of(k);
    for (uint32_t i = 0; i < k->law_count; i++)
        give(e, (order){.add_law = {OP_ADD_LAW, k->laws[i].name,
                                    (const char *)k->laws[i].settings->bytes}});
    if (traffic && e->status == PHYSD_OK)
        e->status = export_traffic(state_of(traffic), e->visit, e->context, e->error);
    for (uint32_t i = 0; i < k->law_count; i++) {
        const blob *state = k->laws[i].state;
        if (&k->laws[i] != traffic && state->size > 0 && state->size <= LIMIT_LAW_BYTES)
            give(e, (order){.set_law_state = {
                                OP_SET_LAW_STATE, i, {state->bytes, (uint32_t)state->size, 1}}});
    }
}

physd_status export_orders(const saved_world *m, order_visitor *visit, void *context,
                           physd_error *error) {
    FLOAT_MODE_SCOPE;
    const environment *env = &m->environment;
    const record_tree bodies = m->records[SAVED_BODIES];
    exporter e = {.saved = m, .visit = visit, .context = context, .error = error};
    give(&e, (order){.set_gravity = {OP_SET_GRAVITY, env->gravity}});
    give(&e, (order){.set_bounds = {OP_SET_BOUNDS, env->bounds_min, env->bounds_max}});
    give(&e,
         (order){.set_speed_caps = {OP_SET_SPEED_CAPS, env->max_speed, env->max_angular_speed}});
    record_tree_visit(m->records[SAVED_MATERIALS], give_material, &e);
    for (uint32_t i = 0; i < m->laws.field_count; i++)
        give_field(&e, m->laws.fields[i]);
    record_tree_visit(m->records[SAVED_SHAPES], note_shape, &e);
    record_tree_visit(m->records[SAVED_SHAPES], give_shape, &e);
    record_tree_visit(bodies, give_orphaned_shape, &e);
    record_tree_visit(bodies, give_body, &e);
    record_tree_visit(bodies, give_character, &e);
    record_tree_visit(m->records[SAVED_JOINTS], give_joint, &e);
    record_tree_visit(m->records[SAVED_JOINTS], give_gear, &e);
    record_tree_visit(m->records[SAVED_VEHICLES], give_vehicle, &e);
    give_laws(&e);
    free_spare_slots(&e);
    record_tree_visit(bodies, give_body_state, &e);
    record_tree_visit(m->records[SAVED_IGNORED], give_ignored_pair, &e);
    record_tree_visit(m->records[SAVED_VEHICLES], give_controls, &e);
    give_lasting_forces(&e);
    if (m->past.ticks > 0)
        give(&e, (order){.set_history = {OP_SET_HISTORY, m->past.ticks, m->past.mask}});
    hash_free(&e.shared);
    hash_free(&e.seen);
    hash_free(&e.given);
    return e.status;
}

// ---- What is left out ---------------------------------------------------------------------------

typedef struct survey {
    const saved_world *saved;
    export_omissions found;
} survey;

static bool is_utf8(const char *text) {
    while (*text && utf8_length(text))
        text += utf8_length(text);
    return !*text;
}

static bool names_lost_field(const law_state *laws, const shape *s) {
    const sdf_fields named = sdf_fields_of(s);
    bool lost = false;
    for (uint32_t i = 0; i < named.count; i++)
        lost |= !has_grid(laws, named.ids[i]);
    return lost;
}

// One that is held at a cap may pass it by rounding.
static bool is_speeding(const environment *caps, const body *b) {
    return b->type == PHYSD_BODY_DYNAMIC &&
           max_f(vec3_length(b->velocity) / caps->max_speed,
                 vec3_length(b->angular_velocity) / caps->max_angular_speed) > 1.00001f;
}

static void survey_shape(void *context, uint32_t slot, const record *r) {
    (void)slot;
    survey *s = context;
    s->found.building_shapes += record_contents(r) && !is_ready(r);
    s->found.stale_colliders += is_ready(r) && names_lost_field(&s->saved->laws, &r->shape);
}

static void survey_body(void *context, uint32_t slot, const record *r) {
    (void)slot;
    survey *s = context;
    const saved_body *k = record_contents(r);
    if (!k)
        return;
    s->found.speeding_bodies += is_speeding(&s->saved->environment, &k->body);
    s->found.broken_labels += k->body.flags & BODY_LABELLED && !is_utf8(k->label.text);
    s->found.stale_colliders += names_lost_field(&s->saved->laws, &r->shape);
}

export_omissions export_list_omissions(const saved_world *m) {
    const saved_law *traffic = traffic_of(&m->laws);
    survey s = {m,
                {.checkpoints = m->checkpoint_count,
                 .agents = traffic ? export_traffic_agent_count(state_of(traffic)) : 0,
                 .faults = m->laws.fault.code != PHYSD_FAULT_NONE}};
    record_tree_visit(m->records[SAVED_SHAPES], survey_shape, &s);
    record_tree_visit(m->records[SAVED_BODIES], survey_body, &s);
    for (uint32_t i = 0; i < m->laws.law_count; i++)
        s.found.large_states +=
            &m->laws.laws[i] != traffic && m->laws.laws[i].state->size > LIMIT_LAW_BYTES;
    return s.found;
}
