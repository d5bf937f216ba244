// Reads of vehicles, and of their wheels between ticks.
#include "client/connection.h"

#include "client/results.h"
#include "proto/base/float_mode.h"
#include "proto/poses.h"

// The caller's own removal of a body takes its vehicle with it.
static physd_status find_row(physd_connection *c, physd_vehicle_id id, const vehicle_row **row) {
    TRY(connection_find(c, SLOT_VEHICLE, &ANY_ID(id)));
    if (pending_decides(&c->pending, SLOT_VEHICLE, id.slot))
        return PHYSD_PENDING;
    *row = mirror_row(&c->mirror, TABLE_VEHICLE, id.slot);
    return physd_has_body(c, (*row)->body)
               ? PHYSD_OK
               : error_set(&c->error, PHYSD_NOT_FOUND, "the vehicle in slot %u went with its body",
                           id.slot);
}

static physd_vehicle_state vehicle_state_of(uint32_t slot, const vehicle_row *row) {
    return (physd_vehicle_state){{slot, row->generation},
                                 row->body,
                                 row->type,
                                 row->wheel_count,
                                 row->speed,
                                 row->rpm,
                                 row->gear,
                                 row->throttle,
                                 row->steer,
                                 row->brake,
                                 row->handbrake,
                                 .shifting = row->shifting};
}

physd_status physd_vehicle(physd_connection *c, physd_vehicle_id vehicle, physd_vehicle_state *out,
                           size_t size) {
    const vehicle_row *row = NULL;
    TRY(find_row(c, vehicle, &row));
    const physd_vehicle_state state = vehicle_state_of(vehicle.slot, row);
    put_result(out, size, &state, sizeof state);
    return PHYSD_OK;
}

physd_status physd_vehicles(physd_connection *c, physd_vehicle_state *vehicles, uint32_t capacity,
                            size_t stride, uint32_t *count) {
    results out = results_in(vehicles, capacity, stride);
    for (uint32_t slot = 0; slot < c->mirror.vehicles_used; slot++) {
        const vehicle_row *row = mirror_row(&c->mirror, TABLE_VEHICLE, slot);
        if (!row->wheel_count || pending_decides(&c->pending, SLOT_VEHICLE, slot) ||
            !physd_has_body(c, row->body))
            continue;
        const physd_vehicle_state state = vehicle_state_of(slot, row);
        results_add(&out, &state, sizeof state);
    }
    return results_finish(&out, "vehicles", count, &c->error);
}

// ---- Wheels -------------------------------------------------------------------------------------

static physd_vec3 cross(physd_vec3 a, physd_vec3 b) {
    return (physd_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static physd_vec3 unit(physd_vec3 v) {
    const float scale = 1 / __builtin_sqrtf(v.x * v.x + v.y * v.y + v.z * v.z + 1e-20f);
    return (physd_vec3){v.x * scale, v.y * scale, v.z * scale};
}

static physd_point moved(physd_point p, physd_vec3 by, float scale) {
    return (physd_point){p.x + (double)(by.x * scale), p.y + (double)(by.y * scale),
                         p.z + (double)(by.z * scale)};
}

static void add_contact(physd_wheel_state *w, const wheel_row *row) {
    const physd_vec3 axle = rotation_apply(w->rotation, (physd_vec3){1, 0, 0}), n = row->normal;
    const physd_vec3 forward = unit(cross(axle, n)), side = cross(n, forward);
    const float along = row->forward_force, across = row->side_force;
    w->point = moved(w->position, cross(axle, forward), row->radius);
    w->normal = n;
    w->force = (physd_vec3){n.x * row->load + forward.x * along + side.x * across,
                            n.y * row->load + forward.y * along + side.y * across,
                            n.z * row->load + forward.z * along + side.z * across};
    w->ground = row->ground;
    w->material = row->material;
    w->grounded = true;
}

// As it was `back` of a tick before the row's.
static physd_wheel_state wheel_state_of(const wheel_row *row, const physd_pose *body, float back) {
    const float lift = row->pose.lift - back * row->change.lift,
                steer = row->pose.steer - back * row->change.steer,
                angle = row->pose.angle - back * row->change.angle;
    const physd_vec3 hub = {row->position.x, row->position.y + lift, row->position.z};
    const physd_quat turn = rotation_product(rotation_about((physd_vec3){0, -1, 0}, steer),
                                             rotation_about((physd_vec3){1, 0, 0}, angle));
    physd_wheel_state w = {
        .position = moved(body->position, rotation_apply(body->rotation, hub), 1),
        .rotation = rotation_product(body->rotation, turn),
        .radius = row->radius,
        .width = row->width,
        .lift = lift,
        .steer = steer,
        .angular_velocity = row->speed / row->radius,
        .load = row->load,
        .slip_ratio = row->slip_ratio,
        .slip_angle = row->slip_angle,
    };
    if (row->ground.generation)
        add_contact(&w, row);
    return w;
}

physd_status physd_wheels(physd_connection *c, physd_vehicle_id vehicle, float fraction,
                          physd_wheel_state *wheels, uint32_t capacity, size_t stride,
                          uint32_t *count) {
    const mirror *m = &c->mirror;
    const vehicle_row *row = NULL;
    physd_pose pose;
    TRY(connection_tick_fraction(c, &fraction));
    TRY(find_row(c, vehicle, &row));
    TRY(physd_interpolated_pose(c, row->body, fraction, &pose, sizeof pose));
    FLOAT_MODE_SCOPE;
    const mirror_body *body = &m->bodies[row->body.slot];
    const float back = body->interval == m->interval && !body->jumped ? 1 - fraction : 0;
    results out = results_in(wheels, capacity, stride);
    for (uint32_t i = 0; i < row->wheel_count && i < PHYSD_MAX_WHEELS; i++) {
        const uint32_t index = wheel_row_index(mirror_capacity(m, TABLE_VEHICLE), vehicle.slot, i);
        const physd_wheel_state wheel =
            wheel_state_of(mirror_row(m, TABLE_WHEEL, index), &pose, back);
        results_add(&out, &wheel, sizeof wheel);
    }
    return results_finish(&out, "wheels", count, &c->error);
}
