// Works out a fluid's forces on one body, from the pieces of it that are submerged.
#pragma once

#include "server/dynamics/solver/kernels/kernel.h"
#include "server/features/medium/bundle.h"
#include "server/features/medium/immersion.h"

// Here the lanes are the six numbers of one motion, and then a column for the drive.
enum { DRIVE = MOTIONS };

typedef struct forces {
    lanes drag[MOTIONS], waterplane[MOTIONS]; // by row
    vec3 inv_root_mass;
    mat3 spin_to_world;
    vec3 up, lift;
    vec3 carriage, flow, whirl; // at the centre of mass: the sensor's and the fluid's velocity
    float pressure;             // of drag, for each unit of squared speed
    float volume, area;
    vec3 moment;
    float second_moment;
} forces;

// The motion that an impulse and an angular impulse give, and `rate` in the column for the drive.
INLINE lanes motion_by(const forces *f, vec3 linear, vec3 angular, float rate) {
    const vec3 v = vec3_mul(linear, f->inv_root_mass);
    const vec3 spin = mat3_apply_transposed(&f->spin_to_world, angular);
    return (lanes){v.x, v.y, v.z, spin.x, spin.y, spin.z, rate, 0};
}

// Resists motion along a screw, relative to a frame that has this velocity and turns with the
// sensor.
INLINE void resist(const forces *f, lanes rows[MOTIONS], float strength, vec3 linear, vec3 angular,
                   vec3 frame) {
    const lanes arm =
        motion_by(f, linear, angular, vec3_dot(linear, frame) + vec3_dot(angular, f->whirl));
    const lanes weighted = arm * strength;
    UNROLLED
    for (uint32_t i = 0; i < MOTIONS; i++)
        rows[i] += arm * weighted[i];
}

// Drag is pressure on the leading faces of the piece's equivalent box. Turning about one axis moves
// the faces across each other axis, at the lever of the third.
static void add_piece(void *context, const submerged *piece) {
    forces *f = context;
    const vec3 axes[3] = {piece->axes.x, piece->axes.y, piece->axes.z};
    const vec3 a = vec3_scale(piece->areas, f->pressure), v = piece->variances;
    const vec3 turning = {a.y * v.z + a.z * v.y, a.z * v.x + a.x * v.z, a.x * v.y + a.y * v.x};
    UNROLLED
    for (uint32_t i = 0; i < 3; i++) {
        resist(f, f->drag, vec3_at(a, i), axes[i], vec3_cross(piece->center, axes[i]), f->flow);
        resist(f, f->drag, vec3_at(turning, i), (vec3){0}, axes[i], f->flow);
    }
    const waterplane *w = &piece->waterplane;
    if (w->area > 0) {
        const float stiffness = vec3_dot(f->lift, f->up) * w->area;
        resist(f, f->waterplane, stiffness, f->up, vec3_cross(w->center, f->up), f->carriage);
        for (uint32_t i = 0; i < 2; i++)
            resist(f, f->waterplane, stiffness, (vec3){0}, vec3_cross(w->radii[i], f->up),
                   f->carriage);
    }
    f->volume += piece->volume;
    f->area += w->area;
    f->moment = vec3_add_scaled(f->moment, piece->center, piece->volume);
    f->second_moment += piece->volume * (vec3_length_squared(piece->center) + v.x + v.y + v.z);
}

// Buoyancy could shoot a light sheet through its own thickness t in one substep, and so out of the
// fluid with more energy than it had. Such a body gets the drag at which its terminal speed,
// sqrt(2 g t / drag), is t / 2 h.
static float drag_for(const medium *fluid, const body *b, float gravity, float h) {
    const float thickness = 2 * b->extent.inner, fall = gravity * h * h;
    if (fluid->drag * thickness >= 8 * fall)
        return fluid->drag;
    const float rise = fall * fluid->density * shape_mass_of(&b->shape).volume * b->inverse_mass;
    return rise > thickness / 4 ? 8 * fall / thickness : fluid->drag;
}

static forces forces_on(const solver *s, const medium_bundle *b, uint32_t lane) {
    const simulation *sim = s->sim;
    const pair *p = (const pair *)b->head.items.at[lane];
    const body *sensor = &sim->bodies[p->a], *visitor = &sim->bodies[p->b];
    const medium *fluid = medium_of(sim, p->a);
    const body_bundle *moved = &s->bodies[b->head.rows[1][lane] / LANES];
    const uint32_t place = b->head.rows[1][lane] % LANES;
    const vec3 turn = wide3_lane(&moved->rotation.v, place);
    const vec3 against = vec3_scale(body_gravity(sim, p->b), -visitor->gravity_scale);
    const immersion m = {
        sim,
        p->b,
        p->a,
        point_add(visitor->center, wide3_lane(&moved->translation, place)),
        quat_mul((quat){turn.x, turn.y, turn.z, moved->rotation.w[place]}, visitor->rotation),
        (float)s->substep * s->h,
        vec3_normalize_or(against, (vec3){0, 1, 0})};
    const pose at = immersion_pose_of(&m, p->a);
    const vec3 carriage =
        vec3_add(sensor->velocity, vec3_cross(at.position, sensor->angular_velocity));
    forces f = {.inv_root_mass = wide3_lane(&b->inv_root_mass, lane),
                .spin_to_world = {wide3_lane(&b->spin_to_world.x, lane),
                                  wide3_lane(&b->spin_to_world.y, lane),
                                  wide3_lane(&b->spin_to_world.z, lane)},
                .up = m.up,
                .lift = vec3_scale(against, fluid->density),
                .carriage = carriage,
                .flow = vec3_add(carriage, quat_rotate(at.rotation, fluid->flow)),
                .whirl = sensor->angular_velocity,
                .pressure =
                    fluid->density * drag_for(fluid, visitor, vec3_length(against), s->h) / 2};
    immersion_each_piece(&m, add_piece, &f);
    return f;
}

INLINE void put_vector(wide3 *to, uint32_t lane, vec3 v) {
    to->x[lane] = v.x;
    to->y[lane] = v.y;
    to->z[lane] = v.z;
}

INLINE void put_resistance(resistance *to, uint32_t lane, const lanes rows[MOTIONS]) {
    UNROLLED
    for (uint32_t i = 0; i < MOTIONS; i++) {
        to->drive[i][lane] = rows[i][DRIVE];
        UNROLLED
        for (uint32_t j = 0; j <= i; j++)
            to->matrix[ENTRY(i, j)][lane] = rows[i][j];
    }
}

// A body that floats at the mean draught d bobs at w = sqrt(g / d), whatever it carries. So the
// damping ratio z takes a damping of 2 z / w times the stiffness. With at least h times it, that
// spring is implicit too.
static void put_forces(const solver *s, medium_bundle *b, uint32_t lane, const forces *f) {
    const shape_extent extent = s->sim->bodies[((const pair *)b->head.items.at[lane])->b].extent;
    const float per_volume = f->volume > 0 ? 1 / f->volume : 0;
    const float draught = f->area > 0 ? f->volume / f->area : 0, lift = vec3_dot(f->lift, f->up);
    const vec3 center = vec3_scale(f->moment, per_volume);
    const lanes buoyancy =
        motion_by(f, vec3_scale(f->lift, f->volume), vec3_cross(f->moment, f->lift), 0);
    UNROLLED
    for (uint32_t i = 0; i < MOTIONS; i++)
        b->buoyancy[i][lane] = buoyancy[i];
    put_resistance(&b->drag, lane, f->drag);
    put_resistance(&b->waterplane, lane, f->waterplane);
    const medium *fluid = medium_of(s->sim, ((const pair *)b->head.items.at[lane])->a);
    const float inverse_w = lift > 0 ? sqrtf(draught * fluid->density / lift) : 0;
    b->damping_time[lane] = max_f(2 * MEDIUM_WAVE_DAMPING * fluid->drag * inverse_w, s->h);
    put_vector(&b->lift, lane, f->lift);
    put_vector(&b->moment, lane, f->moment);
    put_vector(&b->center, lane, center);
    put_vector(&b->flow, lane, vec3_add(f->flow, vec3_cross(f->whirl, center)));
    put_vector(&b->carriage, lane, f->carriage);
    b->gyration[lane] = max_f(f->second_moment * per_volume - vec3_length_squared(center), 0);
    b->least_speed[lane] = MEDIUM_LINEAR_FROUDE * sqrtf(NOMINAL_GRAVITY * extent.outer);
    b->radius[lane] = extent.outer;
    b->leeway[lane] = f->volume == 0 ? 0
                      : f->area > 0  ? MEDIUM_RECYCLE_FRACTION * min_f(draught, extent.inner)
                                     : MEDIUM_RECYCLE_FRACTION * extent.inner;
}

// The lanes that repeat the first are due whenever it is.
static void refresh_forces(const solver *s, medium_bundle *b, uint32_t due) {
    FOR_EACH_BIT (lane, due) {
        if (lane > 0 && b->head.items.at[lane] == b->head.items.at[0])
            return;
        const forces f = forces_on(s, b, lane);
        put_forces(s, b, lane, &f);
        for (uint32_t copy = LANES - 1;
             lane == 0 && copy > 0 && b->head.items.at[copy] == b->head.items.at[0]; copy--)
            put_forces(s, b, copy, &f);
    }
}
