// Orders that last for several ticks, made of what any engine has: forces for one step, and
// velocities.
#include "client/host/host.h"

#include "proto/poses.h"

typedef struct drive {
    physd_body_id body;
    uint32_t ticks_left;
    uint64_t move; // the order of a kinematic move, or 0 for a force
    bool has_point;
    physd_vec3 force;
    physd_point point; // a move's goal, or where a force acts as seen from the body's position
    physd_quat rotation;
} drive;

static const motion_row *motion_of(const host *h, physd_body_id body) {
    return staging_row(&h->staging, TABLE_MOTION, body.slot);
}

static physd_point shifted(physd_point p, physd_point by, double times) {
    return (physd_point){p.x + times * by.x, p.y + times * by.y, p.z + times * by.z};
}

static physd_status keep(host *h, drive d, physd_error *error) {
    drive *kept = buffer_extend(&h->drives, sizeof d);
    if (!kept)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for an order that lasts");
    *kept = d;
    return PHYSD_OK;
}

// ---- Forces -------------------------------------------------------------------------------------

static void exert(host *h, const drive *d) {
    const physd_point at = shifted(motion_of(h, d->body)->position, d->point, 1);
    if (h->registry.slots[SLOT_BODY][d->body.slot].type == PHYSD_BODY_DYNAMIC)
        h->table.apply_force(h->table.engine, d->body.slot, d->force, d->has_point ? &at : NULL);
}

physd_status host_apply_force(host *h, const apply_force_order *o, physd_error *error) {
    const drive d = {
        .body = host_body_id(h, o->body.slot),
        .ticks_left = o->ticks,
        .has_point = o->has_point,
        .force = o->force,
        .point = shifted(o->point, motion_of(h, o->body)->position, -1),
    };
    if (o->ticks > 1)
        TRY(keep(h, d, error));
    exert(h, &d);
    return PHYSD_OK;
}

// ---- Kinematic moves ----------------------------------------------------------------------------

// For t from 0 to 1, since libphysd has no libm: three halvings of the angle, then Gregory's
// series.
static double arctangent(double t) {
    for (int i = 0; i < 3; i++)
        t /= 1 + __builtin_sqrt(1 + t * t);
    return 8 * t * (1 - t * t * (1.0 / 3 - t * t * (1.0 / 5 - t * t / 7)));
}

// The angular velocity that turns a into b by the shorter arc, `per_second` times a second.
static physd_vec3 turn_rate(physd_quat a, physd_quat b, double per_second) {
    const double x = (double)(a.w * b.x - b.w * a.x + a.y * b.z - a.z * b.y),
                 y = (double)(a.w * b.y - b.w * a.y + a.z * b.x - a.x * b.z),
                 z = (double)(a.w * b.z - b.w * a.z + a.x * b.y - a.y * b.x),
                 w = (double)(a.w * b.w + a.x * b.x + a.y * b.y + a.z * b.z);
    const double sine = __builtin_sqrt(x * x + y * y + z * z);
    if (sine == 0)
        return (physd_vec3){0};
    const double angle = 4 * arctangent(sine / (1 + __builtin_fabs(w)));
    const double scale = (w < 0 ? -angle : angle) * per_second / sine;
    return (physd_vec3){(float)(x * scale), (float)(y * scale), (float)(z * scale)};
}

physd_status host_move_kinematic(host *h, const move_kinematic_order *o, uint64_t number,
                                 physd_error *error) {
    const motion_row *now = motion_of(h, o->body);
    const drive d = {
        .body = host_body_id(h, o->body.slot),
        .ticks_left = o->ticks,
        .move = number,
        .point = o->has_position ? o->position : now->position,
        .rotation = o->has_rotation ? rotation_of_any_length(o->rotation) : now->rotation,
    };
    const double per_second = (double)h->pace.rate_hz / o->ticks;
    const physd_point way = shifted(d.point, now->position, -1);
    physd_body_def def = physd_body_defaults();
    def.velocity = (physd_vec3){(float)(way.x * per_second), (float)(way.y * per_second),
                                (float)(way.z * per_second)};
    def.angular_velocity = turn_rate(now->rotation, d.rotation, per_second);
    TRY(keep(h, d, error));
    TRY(h->table.set_body(h->table.engine, d.body.slot, &def,
                          PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_ANGULAR_VELOCITY, error));
    h->bodies[d.body.slot].move = number;
    host_read_body(h, d.body.slot);
    return PHYSD_OK;
}

// The engine's own integration has brought it only very near.
static void arrive(host *h, const drive *d) {
    physd_body_def def = physd_body_defaults();
    def.position = d->point;
    def.rotation = d->rotation;
    h->table.set_body(h->table.engine, d->body.slot, &def,
                      PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_ROTATION | PHYSD_SET_BODY_VELOCITY |
                          PHYSD_SET_BODY_ANGULAR_VELOCITY,
                      &(physd_error){0});
    host_read_body(h, d->body.slot);
}

void host_drive_on(host *h) {
    drive *all = (void *)h->drives.bytes;
    size_t kept = 0;
    for (size_t i = 0; i < h->drives.size / sizeof *all; i++) {
        drive d = all[i];
        if (!registry_has(&h->registry, SLOT_BODY, ANY_ID(d.body)) ||
            (d.move && d.move != h->bodies[d.body.slot].move))
            continue;
        if (--d.ticks_left)
            all[kept++] = d;
        if (d.move && !d.ticks_left)
            arrive(h, &d);
        else if (!d.move && d.ticks_left)
            exert(h, &d);
    }
    h->drives.size = kept * sizeof *all;
}
