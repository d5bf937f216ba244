// physd's bodies as ODE's.
#include "tools/examples/ode/engine.h"

#include <math.h>

enum { ALONG_Y = 2 }; // as dMassSetCapsule numbers the axes

static ode_body *body_in(void *engine, uint32_t slot) {
    return &((ode_engine *)engine)->bodies[slot];
}

// ---- Shapes and masses --------------------------------------------------------------------------

// ODE measures a capsule without its caps.
static dReal length_of(const physd_shape_def *s) {
    return (dReal)(s->type == PHYSD_SHAPE_CAPSULE ? s->height - 2 * s->radius : s->height);
}

dGeomID ode_make_geom(dSpaceID space, const physd_shape_def *shape) {
    const dReal radius = (dReal)shape->radius;
    switch (shape->type) {
    case PHYSD_SHAPE_SPHERE:
        return dCreateSphere(space, radius);
    case PHYSD_SHAPE_BOX:
        return dCreateBox(space, XYZ(shape->size));
    case PHYSD_SHAPE_CAPSULE:
        return dCreateCapsule(space, radius, length_of(shape));
    default:
        return dCreateCylinder(space, radius, length_of(shape));
    }
}

static void give_shape(ode_engine *e, ode_body *b, const physd_shape_def *shape) {
    if (b->geom)
        dGeomDestroy(b->geom);
    b->shape = *shape;
    b->geom = ode_make_geom(e->space, shape);
    dGeomSetData(b->geom, b);
    dGeomSetBody(b->geom, b->body);
    if (shape->type == PHYSD_SHAPE_CAPSULE ||
        shape->type == PHYSD_SHAPE_CYLINDER) // ODE's lie along Z
        dGeomSetOffsetQuaternion(b->geom, (dQuaternion){M_SQRT1_2, M_SQRT1_2, 0, 0});
}

static void give_mass(const ode_body *b) {
    const physd_shape_def *s = &b->shape;
    const dReal density = (dReal)b->def.density, radius = (dReal)s->radius;
    dMass mass;
    if (s->type == PHYSD_SHAPE_SPHERE)
        dMassSetSphere(&mass, density, radius);
    else if (s->type == PHYSD_SHAPE_BOX)
        dMassSetBox(&mass, density, XYZ(s->size));
    else if (s->type == PHYSD_SHAPE_CAPSULE)
        dMassSetCapsule(&mass, density, ALONG_Y, radius, length_of(s));
    else
        dMassSetCylinder(&mass, density, ALONG_Y, radius, length_of(s));
    if (b->def.mass > 0)
        dMassAdjust(&mass, (dReal)b->def.mass);
    dBodySetMass(b->body, &mass); // which also makes it dynamic
}

// ---- Adding, changing, removing -----------------------------------------------------------------

static void wake_the_other(void *changed, dGeomID first, dGeomID second) {
    const ode_body *other = dGeomGetData(first == changed ? second : first);
    if (other->def.type == PHYSD_BODY_DYNAMIC)
        dBodyEnable(other->body);
}

// ODE would leave them asleep in mid-air.
static void wake_neighbours(const ode_engine *e, const ode_body *b) {
    dSpaceCollide2(b->geom, (dGeomID)e->space, b->geom, wake_the_other);
}

static void keep_settings(physd_body_def *kept, const physd_body_def *def, uint32_t changes) {
#define KEEP(MEMBER, member) \
    (kept->member = changes & PHYSD_SET_BODY_##MEMBER ? def->member : kept->member)
    KEEP(TYPE, type);
    KEEP(MASS, mass);
    KEEP(DENSITY, density);
    KEEP(FRICTION, friction);
    KEEP(RESTITUTION, restitution);
    KEEP(LAYER, layer);
    KEEP(MASK, mask);
    KEEP(SENSOR, sensor);
    KEEP(CAN_SLEEP, can_sleep);
#undef KEEP
}

physd_status ode_set_body(void *engine, uint32_t slot, const physd_body_def *def, uint32_t changes,
                          physd_error *error) {
    (void)error;
    ode_body *b = body_in(engine, slot);
    if (b->geom)
        wake_neighbours(engine, b);
    keep_settings(&b->def, def, changes);
    if (changes & PHYSD_SET_BODY_SHAPE)
        give_shape(engine, b, def->shape);
    if (changes & PHYSD_SET_BODY_POSITION)
        dBodySetPosition(b->body, XYZ(def->position));
    if (changes & PHYSD_SET_BODY_ROTATION)
        dBodySetQuaternion(b->body, WXYZ(def->rotation));
    if (changes & PHYSD_SET_BODY_VELOCITY)
        dBodySetLinearVel(b->body, XYZ(def->velocity));
    if (changes & PHYSD_SET_BODY_ANGULAR_VELOCITY)
        dBodySetAngularVel(b->body, XYZ(def->angular_velocity));

    give_mass(b);
    if (b->def.type != PHYSD_BODY_DYNAMIC)
        dBodySetKinematic(b->body);
    dBodySetAutoDisableFlag(b->body, b->def.type == PHYSD_BODY_DYNAMIC && b->def.can_sleep);
    dBodyEnable(b->body);
    if (b->def.type == PHYSD_BODY_STATIC) {
        dBodySetLinearVel(b->body, 0, 0, 0);
        dBodySetAngularVel(b->body, 0, 0, 0);
        dBodyDisable(b->body);
    }
    return PHYSD_OK;
}

physd_status ode_add_body(void *engine, uint32_t slot, const physd_body_def *def,
                          physd_error *error) {
    ode_body *b = body_in(engine, slot);
    *b = (ode_body){.body = dBodyCreate(((ode_engine *)engine)->world)};
    dBodySetFiniteRotationMode(b->body, true);
    return ode_set_body(engine, slot, def, UINT32_MAX, error);
}

void ode_remove_body(void *engine, uint32_t slot) {
    const ode_body *b = body_in(engine, slot);
    wake_neighbours(engine, b);
    dGeomDestroy(b->geom);
    dBodyDestroy(b->body);
}

void ode_read_body(void *engine, uint32_t slot, physd_host_body *out) {
    dBodyID body = body_in(engine, slot)->body;
    const dReal *q = dBodyGetQuaternion(body);
    dMass mass;
    dBodyGetMass(body, &mass);
    out->position = ode_point(dBodyGetPosition(body));
    out->rotation = (physd_quat){(float)q[1], (float)q[2], (float)q[3], (float)q[0]};
    out->velocity = ode_vec3(dBodyGetLinearVel(body));
    out->angular_velocity = ode_vec3(dBodyGetAngularVel(body));
    out->mass = (float)mass.mass;
    out->asleep = !dBodyIsEnabled(body);
}

// ---- Pushing ------------------------------------------------------------------------------------

// ODE has only forces, which a question or a read would not see before the next step. All four
// shapes have their inertia along their own axes.
static void spin_up(dBodyID body, const dReal *impulse) {
    dMass mass;
    dBodyGetMass(body, &mass);
    dVector3 local, change;
    dBodyVectorFromWorld(body, impulse[0], impulse[1], impulse[2], local);
    dBodyVectorToWorld(body, local[0] / mass.I[0], local[1] / mass.I[5], local[2] / mass.I[10],
                       change);
    const dReal *w = dBodyGetAngularVel(body);
    dBodySetAngularVel(body, w[0] + change[0], w[1] + change[1], w[2] + change[2]);
    dBodyEnable(body);
}

void ode_apply_torque_impulse(void *engine, uint32_t slot, physd_vec3 impulse) {
    spin_up(body_in(engine, slot)->body, (dVector3){XYZ(impulse)});
}

void ode_apply_impulse(void *engine, uint32_t slot, physd_vec3 impulse, const physd_point *point) {
    dBodyID body = body_in(engine, slot)->body;
    const dVector3 j = {XYZ(impulse)};
    dMass mass;
    dBodyGetMass(body, &mass);
    dVector3 velocity, arm = {0}, moment;
    dAddScaledVectors3(velocity, dBodyGetLinearVel(body), j, 1, 1 / mass.mass);
    dBodySetLinearVel(body, velocity[0], velocity[1], velocity[2]);
    if (point)
        dSubtractVectors3(arm, (dVector3){XYZ(*point)}, dBodyGetPosition(body));
    dCalcVectorCross3(moment, arm, j);
    spin_up(body, moment);
}

void ode_apply_force(void *engine, uint32_t slot, physd_vec3 force, const physd_point *point) {
    dBodyID body = body_in(engine, slot)->body;
    dBodyEnable(body);
    if (point)
        dBodyAddForceAtPos(body, XYZ(force), XYZ(*point));
    else
        dBodyAddForce(body, XYZ(force));
}
