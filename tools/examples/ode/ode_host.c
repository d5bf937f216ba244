// ODE's world, its step and its questions, and the table that names them all.
#include "tools/examples/ode/ode_host.h"

#include "tools/examples/ode/engine.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_POINTS = 8 }; // of one pair

// ---- The world ----------------------------------------------------------------------------------

static physd_status open_world(void **engine, const physd_options *options, physd_error *error) {
    (void)error;
    ode_engine *e = calloc(1, sizeof *e);
    ode_body *bodies = calloc(options->max_bodies, sizeof *bodies);
    ode_contact *contacts = calloc(options->max_contacts, sizeof *contacts);
    if (!e || !bodies || !contacts || !dInitODE2(0)) {
        free(e);
        free(bodies);
        free(contacts);
        return PHYSD_NO_MEMORY;
    }
    dAllocateODEDataForThread((unsigned)dAllocateMaskAll);
    *e = (ode_engine){
        .world = dWorldCreate(),
        .space = dHashSpaceCreate(NULL),
        .contact_joints = dJointGroupCreate(0),
        .ray = dCreateRay(NULL, 1),
        .bodies = bodies,
        .contacts = contacts,
        .max_contacts = options->max_contacts,
    };
    dWorldSetQuickStepNumIterations(e->world, 10 * (int)options->substeps);
    dWorldSetContactSurfaceLayer(e->world, 0.001);
    dWorldSetContactMaxCorrectingVel(e->world, 0.1); // or a hard landing would bounce
    dWorldSetAutoDisableSteps(e->world, (int)options->rate_hz / 2);
    *engine = e;
    return PHYSD_OK;
}

static void close_world(void *engine) {
    ode_engine *e = engine;
    dGeomDestroy(e->ray);
    dJointGroupDestroy(e->contact_joints);
    dSpaceDestroy(e->space);
    dWorldDestroy(e->world);
    dCloseODE();
    free(e->bodies);
    free(e->contacts);
    free(e);
}

static void set_gravity(void *engine, physd_vec3 gravity) {
    const ode_engine *e = engine;
    dWorldSetGravity(e->world, XYZ(gravity));
    for (int i = 0; i < dSpaceGetNumGeoms(e->space); i++) {
        const ode_body *b = dGeomGetData(dSpaceGetGeom(e->space, i));
        if (b->def.type == PHYSD_BODY_DYNAMIC)
            dBodyEnable(b->body);
    }
}

// ---- Stepping -----------------------------------------------------------------------------------

static bool may_meet(const ode_body *a, const ode_body *b) {
    const bool senses = a->def.sensor != b->def.sensor;
    const bool stops = !a->def.sensor && !b->def.sensor &&
                       (a->def.type == PHYSD_BODY_DYNAMIC || b->def.type == PHYSD_BODY_DYNAMIC);
    return (senses || stops) && a->def.layer & b->def.mask && b->def.layer & a->def.mask &&
           (a->def.type != PHYSD_BODY_STATIC || b->def.type != PHYSD_BODY_STATIC);
}

// A joint would wake a static body, and join all that stand on it into one island.
static dBodyID jointed(const ode_body *b) {
    return b->def.type == PHYSD_BODY_STATIC ? NULL : b->body;
}

// `a` is not static. The feedback is then of the force on it.
static void add_point(ode_engine *e, const ode_body *a, const ode_body *b, dContactGeom point) {
    ode_contact *kept = &e->contacts[e->contact_count++];
    *kept = (ode_contact){.touch = {ode_slot(e, b->geom), ode_slot(e, a->geom),
                                    ode_point(point.pos), ode_vec3(point.normal), 0}};
    if (a->def.sensor || b->def.sensor)
        return;
    const dContact contact = {
        .surface = {.mode = dContactApprox1 | dContactBounce,
                    .mu = sqrt((double)(a->def.friction * b->def.friction)),
                    .bounce = (dReal)fmaxf(a->def.restitution, b->def.restitution),
                    .bounce_vel = 1},
        .geom = point,
    };
    dJointID joint = dJointCreateContact(e->world, e->contact_joints, &contact);
    dJointAttach(joint, a->body, jointed(b));
    dJointSetFeedback(joint, &kept->feedback);
}

// Pairs that sleep are collided too: ODE wakes a heap through its contact joints.
static void collide_pair(void *engine, dGeomID first, dGeomID second) {
    ode_engine *e = engine;
    const ode_body *a = dGeomGetData(first), *b = dGeomGetData(second);
    if (!may_meet(a, b))
        return;
    if (a->def.type == PHYSD_BODY_STATIC) {
        b = a;
        a = dGeomGetData(second);
    }
    dContactGeom points[MAX_POINTS];
    const int count = dCollide(a->geom, b->geom, MAX_POINTS, points, sizeof *points);
    for (int i = 0; i < count && e->contact_count < e->max_contacts; i++)
        add_point(e, a, b, points[i]);
}

static void step(void *engine, double seconds) {
    ode_engine *e = engine;
    e->contact_count = 0;
    e->step_seconds = seconds;
    dSpaceCollide(e->space, e, collide_pair);
    dWorldQuickStep(e->world, seconds);
    dJointGroupEmpty(e->contact_joints);
}

static void list_touches(void *engine, physd_report *touches) {
    const ode_engine *e = engine;
    for (const ode_contact *c = e->contacts; c < e->contacts + e->contact_count; c++) {
        physd_host_touch touch = c->touch;
        const dReal force = dCalcVectorDot3(c->feedback.f1, (dVector3){XYZ(touch.normal)});
        touch.impulse = (float)(force * e->step_seconds);
        physd_report_touch(touches, &touch, sizeof touch);
    }
}

// ---- Questions ----------------------------------------------------------------------------------

typedef struct probe {
    const ode_engine *engine;
    dGeomID geom;
    physd_report *report;
} probe;

// The library picks the nearest hit, and sorts.
static void try_probe(void *context, dGeomID first, dGeomID second) {
    const probe *p = context;
    dGeomID other = first == p->geom ? second : first;
    const uint32_t slot = ode_slot(p->engine, other);
    dContactGeom point;
    if (!physd_report_wants(p->report, slot) || !dCollide(p->geom, other, 1, &point, sizeof point))
        return;
    if (p->geom != p->engine->ray) {
        physd_report_body(p->report, slot);
        return;
    }
    const physd_hit hit = {.body.slot = slot,
                           .point = ode_point(point.pos),
                           .normal = ode_vec3(point.normal),
                           .distance = (float)point.depth,
                           .material = p->engine->bodies[slot].shape.material};
    physd_report_hit(p->report, &hit, sizeof hit);
}

static void cast_ray(void *engine, const physd_ray *ray, bool all, physd_report *hits) {
    (void)all;
    const ode_engine *e = engine;
    dGeomRaySetLength(e->ray, (dReal)ray->max_distance);
    dGeomRaySet(e->ray, XYZ(ray->origin), XYZ(ray->direction));
    dSpaceCollide2(e->ray, (dGeomID)e->space, &(probe){e, e->ray, hits}, try_probe);
}

static void overlap(void *engine, const physd_shape_def *shape, physd_point center,
                    physd_quat rotation, physd_report *bodies) {
    const ode_engine *e = engine;
    dGeomID geom = ode_make_geom(NULL, shape);
    dGeomSetPosition(geom, XYZ(center));
    dGeomSetQuaternion(geom, WXYZ(rotation));
    dSpaceCollide2(geom, (dGeomID)e->space, &(probe){e, geom, bodies}, try_probe);
    dGeomDestroy(geom);
}

const physd_host ode_host = {
    .struct_size = sizeof ode_host,
    .name = "ODE",
    .shape_types = 1 << PHYSD_SHAPE_SPHERE | 1 << PHYSD_SHAPE_BOX | 1 << PHYSD_SHAPE_CAPSULE |
                   1 << PHYSD_SHAPE_CYLINDER,
    .body_members = PHYSD_SET_BODY_TYPE | PHYSD_SET_BODY_SHAPE | PHYSD_SET_BODY_POSITION |
                    PHYSD_SET_BODY_ROTATION | PHYSD_SET_BODY_VELOCITY |
                    PHYSD_SET_BODY_ANGULAR_VELOCITY | PHYSD_SET_BODY_MASS | PHYSD_SET_BODY_DENSITY |
                    PHYSD_SET_BODY_FRICTION | PHYSD_SET_BODY_RESTITUTION | PHYSD_SET_BODY_LAYER |
                    PHYSD_SET_BODY_MASK | PHYSD_SET_BODY_SENSOR | PHYSD_SET_BODY_CAN_SLEEP,
    .open = open_world,
    .close = close_world,
    .step = step,
    .list_touches = list_touches,
    .add_body = ode_add_body,
    .set_body = ode_set_body,
    .remove_body = ode_remove_body,
    .read_body = ode_read_body,
    .apply_impulse = ode_apply_impulse,
    .apply_torque_impulse = ode_apply_torque_impulse,
    .apply_force = ode_apply_force,
    .set_gravity = set_gravity,
    .cast_ray = cast_ray,
    .overlap = overlap,
};
