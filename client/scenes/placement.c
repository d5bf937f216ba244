#include "client/scenes/placement.h"

#include "proto/base/float_mode.h"
#include "proto/error.h"
#include "proto/limit.h"
#include "proto/poses.h"

#include <stdlib.h>

#define AXIS_TOLERANCE 1e-8 // sin^2 of the angle within which two directions count as parallel

// ---- The frame ----------------------------------------------------------------------------------

// In doubles, so that a body a kilometre from the scene's origin is placed as well as a near one.
placement placement_at(physd_point position, physd_quat rotation, uint32_t salt) {
    FLOAT_MODE_SCOPE;
    const double x = (double)rotation.x, y = (double)rotation.y, z = (double)rotation.z,
                 w = (double)rotation.w, s = 2 / (x * x + y * y + z * z + w * w);
    return (placement){
        position,
        rotation_of_any_length(rotation),
        {{1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)},
         {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)},
         {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)}},
        .salt = salt,
    };
}

void placement_reset(placement *p) {
    hash_free(&p->names);
    arena_free(&p->scratch);
    free(p->materials);
    p->materials = NULL;
}

static physd_point turned(const placement *p, physd_point v) {
    const double(*m)[3] = p->matrix;
    return (physd_point){m[0][0] * v.x + m[0][1] * v.y + m[0][2] * v.z,
                         m[1][0] * v.x + m[1][1] * v.y + m[1][2] * v.z,
                         m[2][0] * v.x + m[2][1] * v.y + m[2][2] * v.z};
}

static physd_point widened(physd_vec3 v) {
    return (physd_point){(double)v.x, (double)v.y, (double)v.z};
}

static physd_vec3 narrowed(physd_point v) {
    return (physd_vec3){(float)v.x, (float)v.y, (float)v.z};
}

static void place_vector(const placement *p, physd_vec3 *v) {
    *v = narrowed(turned(p, widened(*v)));
}

static void place_point(const placement *p, physd_point *at) {
    if (at->x == (double)PHYSD_NONE)
        return;
    const physd_point v = turned(p, *at);
    *at = (physd_point){p->position.x + v.x, p->position.y + v.y, p->position.z + v.z};
}

static void place_rotation(const placement *p, physd_quat *q) {
    *q = rotation_product(p->rotation, *q);
}

// A lock is along a world axis, so the span of the locked axes must turn onto that of others. Each
// world axis then has a squared projection on it of 0 or 1.
static physd_status place_locks(const placement *p, uint32_t *locks, physd_error *error) {
    uint32_t placed = 0;
    for (uint32_t bit = 0; *locks && bit < 6; bit++) {
        const double *row = p->matrix[bit % 3];
        double projection = 0;
        for (uint32_t axis = 0; axis < 3; axis++)
            projection += *locks >> (bit / 3 * 3 + axis) & 1 ? row[axis] * row[axis] : 0;
        if (projection > AXIS_TOLERANCE && projection < 1 - AXIS_TOLERANCE)
            return error_set(error, PHYSD_INVALID,
                             "locks are along the world's axes, and the scene's rotation turns "
                             "these off them; use a joint, or turn it by right angles");
        placed |= (uint32_t)(projection > 0.5) << bit;
    }
    *locks = placed;
    return PHYSD_OK;
}

static physd_point direction_of(physd_vec3 given) {
    const physd_point v = widened(given);
    const double length = __builtin_sqrt(v.x * v.x + v.y * v.y + v.z * v.z);
    return (physd_point){v.x / length, v.y / length, v.z / length};
}

// Where the two axes are parallel, the world takes the Y that the shortest arc from X to the axis
// leaves. That does not turn with the scene, so it is written out first.
static void place_joint_axes(const placement *p, physd_joint_def *def) {
    const physd_point x = direction_of(def->axis), y = direction_of(def->suspension_axis);
    const double cosine = x.x * y.x + x.y * y.y + x.z * y.z;
    if (1 - cosine * cosine < AXIS_TOLERANCE && def->type != PHYSD_JOINT_WHEEL) {
        const double share = x.x > -1 ? x.y / (1 + x.x) : 0;
        def->suspension_axis = narrowed((physd_point){-x.y, 1 - share * x.y, -share * x.z});
    }
    place_vector(p, &def->axis);
    place_vector(p, &def->suspension_axis);
}

// ---- Names --------------------------------------------------------------------------------------

static hash_key key_of(slot_kind kind, uint32_t number) {
    return (hash_key){kind + 1, number};
}

static physd_status remember(placement *p, hash_key key, uint64_t bits, physd_error *error) {
    return hash_add(&p->names, (hash_entry){key, .bits = bits})
               ? PHYSD_OK
               : error_set(error, PHYSD_NO_MEMORY, "there is no memory for the scene's ids");
}

// `id` is of any of the kinds of id.
static physd_status place_id(const placement *p, slot_kind kind, void *id, physd_error *error) {
    any_id written;
    memcpy(&written, id, sizeof written);
    const hash_entry *found = hash_find(&p->names, key_of(kind, written.slot));
    if (!found)
        return error_set(error, PHYSD_NOT_FOUND, "the scene has no %s in slot %u before this entry",
                         slot_kind_describe(kind)->name, written.slot);
    memcpy(id, &(any_id){(uint32_t)found->bits, (uint32_t)(found->bits >> 32)}, sizeof(any_id));
    return PHYSD_OK;
}

// Two copies of a ragdoll must collide, so each group is renamed after the slot of its first body.
static physd_status place_group(placement *p, uint32_t *group, uint32_t slot, physd_error *error) {
    const hash_key key = key_of(SLOT_KIND_COUNT, *group);
    const hash_entry *known = hash_find(&p->names, key);
    if (known) {
        *group = (uint32_t)known->bits;
        return PHYSD_OK;
    }
    *group = 1U << 31 | (p->salt + p->group_count++) * LIMIT_SLOTS | slot;
    return remember(p, key, *group, error);
}

// ---- Shapes -------------------------------------------------------------------------------------

static physd_status place_shape(placement *p, const physd_shape_def **shape, physd_error *error);

// The reader's arrays are dense.
static void *copy_items(placement *p, physd_array *array, physd_error *error) {
    void *copy = arena_take(&p->scratch, array->count, array->stride, error);
    if (copy)
        array->items = memcpy(copy, array->items, (size_t)array->count * array->stride);
    return copy;
}

static physd_status place_materials(placement *p, physd_shape_def *def, physd_error *error) {
    def->material = p->materials[def->material];
    if (def->materials.count == 0)
        return PHYSD_OK;
    uint32_t *all = copy_items(p, &def->materials, error);
    for (uint32_t i = 0; all && i < def->materials.count; i++)
        all[i] = p->materials[all[i]];
    return all ? PHYSD_OK : PHYSD_NO_MEMORY;
}

static physd_status place_children(placement *p, physd_array *children, physd_error *error) {
    physd_child *all = copy_items(p, children, error);
    for (uint32_t i = 0; all && i < children->count; i++)
        TRY(place_shape(p, &all[i].shape, error));
    return all ? PHYSD_OK : PHYSD_NO_MEMORY;
}

static physd_status place_shape(placement *p, const physd_shape_def **shape, physd_error *error) {
    physd_shape_def *def = arena_take(&p->scratch, 1, sizeof *def, error);
    if (!def)
        return PHYSD_NO_MEMORY;
    *shape = memcpy(def, *shape, sizeof *def);
    if (def->type == PHYSD_SHAPE_SHARED)
        TRY(place_id(p, SLOT_SHAPE, &def->shape, error));
    if (def->children.count)
        TRY(place_children(p, &def->children, error));
    if (def->source)
        TRY(place_shape(p, &def->source, error));
    return p->materials ? place_materials(p, def, error) : PHYSD_OK;
}

const physd_shape_def **placement_shape(order *o) {
    switch (o->op) {
    case OP_ADD_SHAPE:
        return &o->add_shape.geometry;
    case OP_ADD_BODY:
        return &o->add_body.def.shape;
    case OP_SET_BODY:
        return &o->set_body.def.shape;
    case OP_ADD_CHARACTER:
        return &o->add_character.def.shape;
    default:
        return NULL;
    }
}

// ---- Orders -------------------------------------------------------------------------------------

// What is left to rewrite of an order, once its subject and its shape are done.
typedef physd_status placer(placement *p, order *o, physd_error *error);

#define PLACER(name)                                               \
    static physd_status name(__attribute__((unused)) placement *p, \
                             __attribute__((unused)) order *o,     \
                             __attribute__((unused)) physd_error *error)

PLACER(place_nothing_more) {
    return PHYSD_OK;
}

PLACER(place_material) {
    const set_material_order m = o->set_material;
    o->add_material =
        (add_material_order){OP_ADD_MATERIAL, p->materials ? p->materials[m.material] : m.material,
                             m.friction, m.restitution, m.rolling_resistance};
    return PHYSD_OK;
}

PLACER(place_body) {
    physd_body_def *def = o->op == OP_ADD_BODY ? &o->add_body.def : &o->set_body.def;
    place_point(p, &def->position);
    place_rotation(p, &def->rotation);
    place_vector(p, &def->velocity);
    place_vector(p, &def->angular_velocity);
    TRY(place_locks(p, &def->locks, error));
    return def->group ? place_group(p, &def->group, order_subject_of(o).id.slot, error) : PHYSD_OK;
}

PLACER(place_character) {
    place_point(p, &o->add_character.def.position);
    place_vector(p, &o->add_character.def.up);
    return PHYSD_OK;
}

PLACER(place_joint) {
    physd_joint_def *def = &o->add_joint.def;
    if (def->type == PHYSD_JOINT_GEAR) {
        TRY(place_id(p, SLOT_JOINT, &def->joint_a, error));
        return place_id(p, SLOT_JOINT, &def->joint_b, error);
    }
    place_point(p, &def->anchor);
    place_point(p, &def->anchor_b);
    place_joint_axes(p, def);
    TRY(place_id(p, SLOT_BODY, &def->a, error));
    return place_id(p, SLOT_BODY, &def->b, error);
}

PLACER(place_vehicle) {
    return place_id(p, SLOT_BODY, &o->add_vehicle.def.body, error);
}

PLACER(place_pair) {
    return place_id(p, SLOT_BODY, &o->ignore_pair.b, error);
}

PLACER(place_impulse) {
    place_vector(p, &o->apply_impulse.impulse);
    place_point(p, &o->apply_impulse.point);
    return PHYSD_OK;
}

PLACER(place_torque_impulse) {
    place_vector(p, &o->apply_torque_impulse.impulse);
    return PHYSD_OK;
}

PLACER(place_force) {
    place_vector(p, &o->apply_force.force);
    place_point(p, &o->apply_force.point);
    return PHYSD_OK;
}

PLACER(place_load) {
    place_vector(p, &o->apply_load.force);
    place_vector(p, &o->apply_load.torque);
    return PHYSD_OK;
}

PLACER(place_move) {
    place_point(p, &o->move_kinematic.position);
    place_rotation(p, &o->move_kinematic.rotation);
    return PHYSD_OK;
}

PLACER(place_park) {
    place_point(p, &o->park.position);
    return PHYSD_OK;
}

PLACER(place_explosion) {
    place_point(p, &o->explode.center);
    return PHYSD_OK;
}

static placer *const placers[OP_END] = {
    [OP_SET_MATERIAL] = place_material,
    [OP_ADD_SHAPE] = place_nothing_more,
    [OP_REMOVE_SHAPE] = place_nothing_more,
    [OP_ADD_BODY] = place_body,
    [OP_SET_BODY] = place_body,
    [OP_ADD_CHARACTER] = place_character,
    [OP_ADD_JOINT] = place_joint,
    [OP_ADD_VEHICLE] = place_vehicle,
    [OP_DRIVE] = place_nothing_more,
    [OP_IGNORE_PAIR] = place_pair,
    [OP_APPLY_IMPULSE] = place_impulse,
    [OP_APPLY_TORQUE_IMPULSE] = place_torque_impulse,
    [OP_APPLY_FORCE] = place_force,
    [OP_APPLY_LOAD] = place_load,
    [OP_MOVE_KINEMATIC] = place_move,
    [OP_PARK] = place_park,
    [OP_EXPLODE] = place_explosion,
};

bool placement_takes(op_code op) {
    return placers[op];
}

physd_status placement_rewrite(placement *p, order *o, any_id added, physd_error *error) {
    FLOAT_MODE_SCOPE;
    const order_subject subject = order_subject_of(o);
    const physd_shape_def **shape = placement_shape(o);
    if (shape && *shape)
        TRY(place_shape(p, shape, error));
    if (op_adds(o->op))
        TRY(remember(p, key_of(subject.kind, subject.id.slot),
                     (uint64_t)added.generation << 32 | added.slot, error));
    if (subject.kind != SLOT_KIND_COUNT)
        TRY(place_id(p, subject.kind, (char *)o + subject.offset, error));
    return placers[o->op](p, o, error);
}
