#include "tests/vehicles/garage.h"

static design box_design(vec3 size, float height, float mass) {
    design d = {.shape = *BOX(size.x, size.y, size.z), .def = vehicle_def_defaults};
    d.body = dynamic_at(NULL, 0, (double)height, 0);
    d.body.mass = mass;
    d.body.linear_damping = d.body.angular_damping = 0;
    return d;
}

void design_add_wheel(design *d, float x, float y, float z, float radius) {
    physd_wheel_def *w = &d->wheels[d->wheel_count++];
    *w = wheel_def_defaults;
    w->position = (vec3){x, y, z};
    w->radius = radius;
}

static void add_axle(design *d, float gauge, float z, float radius) {
    design_add_wheel(d, gauge / 2, radius - (float)d->body.position.y, z, radius);
    design_add_wheel(d, -gauge / 2, radius - (float)d->body.position.y, z, radius);
}

design car_design(float scale) {
    design d = box_design(vec3_scale((vec3){1.7f, 0.6f, 4}, scale), HEIGHT * scale,
                          MASS * scale * scale * scale);
    add_axle(&d, TRACK * scale, WHEELBASE / 2 * scale, RADIUS * scale);
    add_axle(&d, TRACK * scale, -WHEELBASE / 2 * scale, RADIUS * scale);
    return d;
}

design plain_car_design(void) {
    design d = car_design(1);
    d.def.drag_area = 0;
    for (uint32_t i = 0; i < d.wheel_count; i++) {
        d.wheels[i].max_steer = i < 2 ? 0.6f : 0;
        d.wheels[i].driven = i >= 2;
        d.wheels[i].rolling_resistance = 0;
    }
    return d;
}

design truck_design(void) {
    design d = box_design((vec3){2.4f, 1, 9}, 1.1f, 18000);
    for (uint32_t i = 0; i < 4; i++)
        add_axle(&d, 2.2f, (float[]){3.4f, 2.1f, -2, -3.3f}[i], 0.5f);
    return d;
}

design tank_design(void) {
    design d = box_design((vec3){3, 1, 6}, 1, 40000);
    d.def.type = PHYSD_VEHICLE_TRACKED;
    for (uint32_t i = 0; i < 7; i++)
        add_axle(&d, 3, 0.75f * (3 - (float)i), 0.35f);
    return d;
}

design motorcycle_design(void) {
    design d = box_design((vec3){0.35f, 0.6f, 1.4f}, 0.65f, 260);
    d.def.type = PHYSD_VEHICLE_MOTORCYCLE;
    design_add_wheel(&d, 0, -0.34f, 0.72f, 0.31f);
    design_add_wheel(&d, 0, -0.34f, -0.72f, 0.31f);
    return d;
}

// ---- Driving ------------------------------------------------------------------------------------

track track_open_empty(uint32_t rate_hz) {
    return (track){rig_open_at(rate_hz), .rate_hz = rate_hz};
}

track track_open(uint32_t rate_hz, float friction) {
    track t = track_open_empty(rate_hz);
    physd_body_def floor = static_at(BOX(20000, 2, 20000), 0, -1, 0);
    floor.friction = friction;
    rig_add(&t.r, floor);
    return t;
}

order order_to_mount(uint32_t slot, uint32_t body, const design *d) {
    order o = {.add_vehicle = {OP_ADD_VEHICLE, {slot, PHYSD_ANY_GENERATION}, d->def}};
    o.add_vehicle.def.body = slot_id(body);
    o.add_vehicle.def.wheels = (physd_array){d->wheels, d->wheel_count, sizeof *d->wheels};
    return o;
}

void track_add(track *t, const design *d) {
    physd_body_def body = d->body;
    body.shape = &d->shape;
    t->body = rig_add(&t->r, body);
    t->vehicle = t->vehicle_count++;
    const order o = order_to_mount(t->vehicle, t->body, d);
    rig_do(&t->r, &o);
}

order order_to_drive(uint32_t slot, float throttle, float steer, float brake, float handbrake) {
    return (order){.drive = {OP_DRIVE,
                             {slot, PHYSD_ANY_GENERATION},
                             throttle,
                             true,
                             steer,
                             true,
                             brake,
                             true,
                             handbrake,
                             .has_handbrake = true}};
}

void track_drive(track *t, float throttle, float steer, float brake, float handbrake) {
    const order o = order_to_drive(t->vehicle, throttle, steer, brake, handbrake);
    rig_do(&t->r, &o);
}

void track_run(track *t, double seconds) {
    rig_step(&t->r, (uint32_t)fmax(seconds * t->rate_hz + 0.5, 1));
}

void track_cruise(track *t, float speed, float steer, double seconds) {
    for (uint32_t i = 0; i < (uint32_t)fmax(seconds * t->rate_hz + 0.5, 1); i++) {
        const float lack = speed - track_vehicle(t).speed;
        track_drive(t, clamp_f(0.12f + 0.5f * lack, 0.001f, 1), steer, 0, 0);
        rig_step(&t->r, 1);
    }
}

// ---- Reads --------------------------------------------------------------------------------------

motion_row track_body(const track *t) {
    return rig_body(&t->r, t->body);
}

vehicle_row track_vehicle(const track *t) {
    vehicle_row row;
    world_read_rows(t->r.world, TABLE_VEHICLE, &t->vehicle, 1, &row);
    return row;
}

wheel_row track_wheel(const track *t, uint32_t index) {
    wheel_row row;
    index = wheel_row_index(world_table_capacity(t->r.world, TABLE_VEHICLE), t->vehicle, index);
    world_read_rows(t->r.world, TABLE_WHEEL, &index, 1, &row);
    return row;
}

float track_speed(const track *t) {
    return vec3_length(track_body(t).velocity);
}

float track_heading(const track *t) {
    const vec3 nose = quat_rotate(track_body(t).rotation, (vec3){0, 0, 1});
    return atan2f(-nose.x, nose.z);
}

float track_upright(const track *t) {
    return quat_rotate(track_body(t).rotation, (vec3){0, 1, 0}).y;
}

float track_sideslip(const track *t) {
    const vec3 v = quat_unrotate(track_body(t).rotation, track_body(t).velocity);
    return fabsf(atan2f(v.x, v.z));
}
