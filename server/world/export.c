#include "server/world/export.h"

#include "proto/definitions.h"
#include "proto/error.h"
#include "server/base/address_map.h"
#include "server/collide/sdf.h"
#include "server/math/float_mode.h"
#include "server/world/export_traffic.h"
#include "server/world/history.h"

// ---- Definitions --------------------------------------------------------------------------------

static const char *label_of(const kept_body *k) {
    return k->body.flags & BODY_LABELLED ? k->label.text : NULL;
}

// A body that is being steered would never stop at its present speed.
physd_body_def export_body(const kept_body *k) {
    const body *b = &k->body;
    const body_quirks *q = &k->quirks;
    const bool steered = b->flags & BODY_STEERED;
    return (physd_body_def){
        .struct_size = sizeof(physd_body_def),
        .type = b->type,
        .position = body_position(b),
        .rotation = b->rotation,
        .velocity = steered ? (vec3){0} : b->velocity,
        .angular_velocity = steered ? (vec3){0} : b->angular_velocity,
        .mass = q->mass == 0 ? PHYSD_FROM_SHAPE : q->mass,
        .density = b->density,
        .center_offset = q->center_offset,
        .inertia = vec3_is_zero(q->inertia) ? vec3_splat(PHYSD_FROM_SHAPE) : q->inertia,
        .friction = b->material.friction,
        .restitution = b->material.restitution,
        .rolling_resistance = b->material.rolling_resistance,
        .linear_damping = b->linear_damping,
        .angular_damping = b->angular_damping,
        .gravity_scale = b->gravity_scale,
        .surface_velocity = q->surface_velocity,
        .impact_threshold = q->impact_threshold,
        .layer = b->layer,
        .mask = b->mask,
        .user = b->user,
        .label = label_of(k),
        .locks = q->locks,
        .lock_rotation = q->lock_rotation,
        .sensor = b->flags & BODY_SENSOR,
        .can_sleep = b->flags & BODY_CAN_SLEEP,
        .fast = b->flags & BODY_FAST,
    };
}

physd_character_def export_character(const kept_body *k) {
    const character_settings *s = &k->character.settings;
    return (physd_character_def){
        .struct_size = sizeof(physd_character_def),
        .radius = s->radius,
        .height = s->height,
        .step_height = s->step_height,
        .max_slope_degrees = s->max_slope_degrees,
        .snap_distance = s->snap_distance,
        .push_force = s->push_force,
        .position = k->body.center,
        .layer = k->body.layer,
        .mask = k->body.mask,
        .user = k->body.user,
        .label = label_of(k),
    };
}

physd_joint_def export_joint(const kept_joint *k) {
    const joint *j = &k->joint;
    const joint_settings *s = &k->controls.settings;
    physd_joint_def def = *(const physd_joint_def *)joint_def_schema.defaults;
    def.type = j->type;
    def.a = (physd_body_id){j->ends[0].body, PHYSD_ANY_GENERATION};
    def.b = (physd_body_id){j->ends[1].body, PHYSD_ANY_GENERATION};
    def.local = true;
    def.position_a = j->ends[0].position;
    def.position_b = j->ends[1].position;
    def.rotation_a = k->controls.unsteered;
    def.rotation_b = j->ends[1].rotation;
    def.lower = s->lower;
    def.upper = s->upper;
    def.cone_angle = s->cone_angle;
    def.motor_speed = s->motor_speed;
    def.max_motor_force = s->max_motor_force;
    def.stiffness = s->stiffness;
    def.damping = s->damping;
    def.target = s->target;
    def.length = s->length;
    def.steering_angle = s->steering_angle;
    def.break_force = s->break_force;
    def.break_torque = s->break_torque;
    def.collide = s->collide;
    return def;
}

// ---- Orders -------------------------------------------------------------------------------------

typedef struct exporter {
    order_visitor *visit;
    void *context;
    const keepsake *laws;
    address_map shared; // the slots of the shared shapes, by geometry
    physd_status status;
    physd_error *error;
} exporter;

static void give(exporter *e, order o) {
    if (e->status == PHYSD_OK)
        e->status = e->visit(e->context, &o, e->error);
}

static void give_material(void *context, uint32_t slot, const record *r) {
    const material *m = record_contents(r);
    if (m)
        give(context, (order){.set_material = {OP_SET_MATERIAL, slot, m->friction, m->restitution,
                                               m->rolling_resistance}});
}

static bool has_grid(const keepsake *laws, uint32_t id) {
    for (uint32_t i = 0; i < laws->field_count; i++)
        if (laws->fields[i]->layout.id == id)
            return laws->fields[i]->layout.layout == PHYSD_FIELD_GRID;
    return false;
}

// A collider may outlive a field that it names, but a new one may not name it. `ids` is room for
// the others. Without any, a source that has nothing inside the grid would be refused too.
static physd_shape_def export_shape(const exporter *e, const shape *s,
                                    uint32_t ids[LIMIT_SDF_FIELDS]) {
    static const float outside[2] = {1, 1};
    physd_shape_def def = shape_definition(s);
    const sdf_fields named = sdf_fields_of(s);
    if (named.count == 0)
        return def;
    def.fields = (physd_array){ids, 0, sizeof *ids};
    for (uint32_t i = 0; i < named.count; i++)
        if (has_grid(e->laws, named.ids[i]))
            ids[def.fields.count++] = named.ids[i];
    const shape original = shape_original(s);
    if (def.fields.count > 0 || !def.source || sdf_grid_of(&original)->cut_count > 0)
        return def;
    return (physd_shape_def){
        sizeof def,   PHYSD_SHAPE_SDF, .spacing = def.spacing,
        .columns = 2, .rows = 1,       .distances = {outside, 2, sizeof *outside}};
}

static void give_shape(void *context, uint32_t slot, const record *r) {
    exporter *e = context;
    const uint32_t *state = record_contents(r);
    if (!state || *state != SHAPE_READY)
        return;
    uint32_t ids[LIMIT_SDF_FIELDS];
    const physd_shape_def def = export_shape(e, &r->shape, ids);
    give(e, (order){.add_shape = {OP_ADD_SHAPE, {slot, PHYSD_ANY_GENERATION}, &def}});
    if (r->shape.geometry && !address_map_add(&e->shared, r->shape.geometry, slot))
        e->status = error_set(e->error, PHYSD_NO_MEMORY, "there is no memory to list the shapes");
}

static void give_body(void *context, uint32_t slot, const record *r) {
    exporter *e = context;
    const kept_body *k = record_contents(r);
    const physd_body_id id = {slot, PHYSD_ANY_GENERATION};
    if (!k)
        return;
    if (k->body.flags & BODY_CHARACTER) {
        give(e, (order){.add_character = {OP_ADD_CHARACTER, id, export_character(k)}});
        return;
    }
    physd_shape_def of_shape = {sizeof of_shape, PHYSD_SHAPE_SHARED,
                                .shape = {0, PHYSD_ANY_GENERATION}};
    uint32_t ids[LIMIT_SDF_FIELDS];
    if (!address_map_get(&e->shared, r->shape.geometry, &of_shape.shape.slot))
        of_shape = export_shape(e, &r->shape, ids);
    physd_body_def def = export_body(k);
    def.shape = &of_shape;
    give(e, (order){.add_body = {OP_ADD_BODY, id, def}});
}

static void give_joint(void *context, uint32_t slot, const record *r) {
    const kept_joint *j = record_contents(r);
    if (j)
        give(context,
             (order){.add_joint = {OP_ADD_JOINT, {slot, PHYSD_ANY_GENERATION}, export_joint(j)}});
}

static void give_field(exporter *e, const field_image *image) {
    const physd_field *f = &image->layout;
    physd_fix128 *values = calloc(f->count, sizeof *values);
    if (!values) {
        e->status = error_set(e->error, PHYSD_NO_MEMORY, "there is no memory for field %u", f->id);
        return;
    }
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

physd_status moment_each_order(const moment *m, order_visitor *visit, void *context,
                               physd_error *error) {
    static shelf_visitor *const givers[SHELVES] = {[SHELF_MATERIALS] = give_material,
                                                   [SHELF_SHAPES] = give_shape,
                                                   [SHELF_BODIES] = give_body,
                                                   [SHELF_JOINTS] = give_joint};
    const float_mode callers = float_mode_enter();
    const environment *env = &m->environment;
    exporter e = {.visit = visit, .context = context, .laws = &m->laws, .error = error};
    give(&e, (order){.set_gravity = {OP_SET_GRAVITY, env->gravity}});
    give(&e,
         (order){.set_speed_caps = {OP_SET_SPEED_CAPS, env->max_speed, env->max_angular_speed}});
    give(&e, (order){.set_bounds = {OP_SET_BOUNDS, env->bounds_min, env->bounds_max}});
    for (uint32_t i = 0; i < m->laws.field_count; i++)
        give_field(&e, m->laws.fields[i]);
    for (uint32_t kind = 0; kind < SHELVES; kind++)
        shelf_visit(m->shelves[kind], givers[kind], &e);
    for (uint32_t i = 0; i < m->laws.law_count; i++) {
        const kept_law *law = &m->laws.laws[i];
        give(&e, (order){.add_law = {OP_ADD_LAW, law->name, (const char *)law->settings->bytes}});
        if (e.status == PHYSD_OK && law->kind == PHYSD_TRAFFIC_KIND)
            e.status = export_traffic((physd_reader){law->state->bytes, law->state->size, 0}, visit,
                                      context, error);
    }
    address_map_free(&e.shared);
    float_mode_leave(callers);
    return e.status;
}
