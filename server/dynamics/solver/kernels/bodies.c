// Bodies in the solver: in, through the substeps, and out.
#include "server/dynamics/solver/kernels/kernel.h"

static const uint32_t in_a_row[LANES] = {0, 1, 2, 3, 4, 5, 6, 7};

INLINE body_bundle *bodies(const solver *s) {
    return s->bodies;
}

INLINE uint32_t first_row(const solver *s, const body_bundle *b) {
    return (uint32_t)(b - s->bodies) * LANES;
}

// ---- In -----------------------------------------------------------------------------------------

// The first three lines of each body of the next bundle.
INLINE void prefetch_bodies(const solver *s, uint32_t row) {
    for (uint32_t lane = 0; row + LANES < s->body_count * LANES && lane < LANES; lane++)
        prefetch(&s->sim->bodies[s->slots[row + LANES + lane]], offsetof(body, box));
}

// exp(-damping h), to the second order, and never below 0.
INLINE lanes kept_by(lanes damping, float h) {
    const lanes x = damping * h;
    return 1 / (1 + x * (1 + 0.5f * x));
}

INLINE wide3 gravity_on(const solver *s, const uint32_t *slots) {
    const wide3 of_world = wide3_splat(s->sim->environment.gravity);
    if (s->sim->drives.gravity_shifted.count == 0)
        return of_world;
    const places at = ROWS(s->sim->drives.gravity_shifts, slots);
    return wide3_add(of_world, gather(&at, 0).v);
}

INLINE void add_loads(const solver *s, body_bundle *b, const response *r, const uint32_t *slots) {
    const places at = ROWS(s->sim->drives.loads, slots);
    const lanes h = lanes_splat(s->h);
    const wide3 impulse = wide3_scale(gather(&at, offsetof(load, force)).v, h);
    b->gain.linear = wide3_add_product(b->gain.linear, impulse, r->inverse_mass);
    b->gain.spin = arm_of(&r->spin_to_world, wide3_scale(gather(&at, offsetof(load, torque)).v, h));
}

INLINE void note_gyroscopes(body_bundle *b, wide4 axes, wide3 inv_sqrt_inertia,
                            lanes_mask turns_freely) {
    const lanes least =
        lanes_min(inv_sqrt_inertia.x, lanes_min(inv_sqrt_inertia.y, inv_sqrt_inertia.z));
    const lanes most =
        lanes_max(inv_sqrt_inertia.x, lanes_max(inv_sqrt_inertia.y, inv_sqrt_inertia.z));
    b->gyroscopic = lanes_less(least * 1.0001f, most) & turns_freely;
    if (!lanes_bits(b->gyroscopic))
        return;
    const wide3 squared = wide3_mul(inv_sqrt_inertia, inv_sqrt_inertia);
    b->principal_axes = axes;
    const wide3 m = b->moments = (wide3){1 / squared.x, 1 / squared.y, 1 / squared.z};
    b->imbalance = wide3_mul((wide3){m.y - m.z, m.z - m.x, m.x - m.y}, squared);
}

_Static_assert(offsetof(body, locks) == offsetof(body, calm_ticks) + 8,
               "it is their group's third");

// `value` along each world axis whose lock is off. `lock_x` is the bit of the first.
INLINE wide3 unless_locked(lanes_mask locks, int32_t lock_x, lanes value) {
    return (wide3){lanes_where((locks & lock_x) == 0, value),
                   lanes_where((locks & lock_x * 2) == 0, value),
                   lanes_where((locks & lock_x * 4) == 0, value)};
}

// Projects the rows of the locked axes out of the others, as body_spin_to_world does.
static wide3x3 with_locks(wide3x3 s, lanes_mask locks) {
    wide3 rows[3] = {{s.x.x, s.y.x, s.z.x}, {s.x.y, s.y.y, s.z.y}, {s.x.z, s.y.z, s.z.z}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        const lanes_mask is_locked = (locks & PHYSD_LOCK_ANGULAR_X << axis) != 0;
        const wide3 locked = rows[axis];
        const lanes scale = -lanes_inverse_above(wide3_dot(locked, locked), LANES_ZERO);
        for (uint32_t i = 0; i < 3; i++) {
            const wide3 rest =
                wide3_add_scaled(rows[i], locked, wide3_dot(rows[i], locked) * scale);
            rows[i] = wide3_select(is_locked, i == axis ? WIDE3_ZERO : rest, rows[i]);
        }
    }
    return (wide3x3){{rows[0].x, rows[1].x, rows[2].x},
                     {rows[0].y, rows[1].y, rows[2].y},
                     {rows[0].z, rows[1].z, rows[2].z}};
}

INLINE void load_bundle(solver *s, body_bundle *b) {
    const uint32_t row = first_row(s, b);
    prefetch_bodies(s, row);
    const environment *world = &s->sim->environment;
    const places at = ROWS(s->sim->bodies, s->slots + row);
    const wide4 settings = gather(&at, offsetof(body, inverse_mass));
    const lanes gravity_scale = settings.v.y, linear_damping = settings.v.z,
                angular_damping = settings.w;
    const wide3 inv_sqrt_inertia = gather(&at, offsetof(body, inv_sqrt_inertia)).v;
    const lanes_mask locks = (lanes_mask)gather(&at, offsetof(body, calm_ticks)).v.z;
    const wide3 mass = unless_locked(locks, PHYSD_LOCK_X, settings.v.x);
    const wide3 turning = gather(&at, offsetof(body, angular_velocity)).v;
    const lanes_mask dynamic = lanes_less(lanes_splat(IMMOVABLE), inv_sqrt_inertia.x);
    // The arms of an immovable body are so short that their products are denormal, which is slow.
    // One that does not turn needs none.
    const lanes_mask turns = dynamic | lanes_positive(wide3_dot(turning, turning));
    const wide3 scales = wide3_select(turns, inv_sqrt_inertia, WIDE3_ZERO);
    const lanes_mask turns_freely = locks < PHYSD_LOCK_ANGULAR_X;
    const wide4 axes = wide4_mul(gather(&at, offsetof(body, rotation)),
                                 gather(&at, offsetof(body, principal_axes)));
    const wide3x3 turn = wide3x3_from_quat(axes);
    response r = {mass,
                  {wide3_scale(turn.x, scales.x), wide3_scale(turn.y, scales.y),
                   wide3_scale(turn.z, scales.z)}};
    if (lanes_bits(~turns_freely))
        r.spin_to_world = with_locks(r.spin_to_world, locks);
    const places responses = ROWS(s->responses + row, in_a_row);
    scatter(&responses, offsetof(response_row, columns[0]), (wide4){r.spin_to_world.x, mass.x});
    scatter(&responses, offsetof(response_row, columns[1]), (wide4){r.spin_to_world.y, mass.y});
    scatter(&responses, offsetof(response_row, columns[2]), (wide4){r.spin_to_world.z, mass.z});

    const wide3 local = wide3x3_apply_transposed(&turn, turning);
    b->first_spin = (wide3){local.x / inv_sqrt_inertia.x, local.y / inv_sqrt_inertia.y,
                            local.z / inv_sqrt_inertia.z};
    scatter_velocity(s->velocities + row, in_a_row,
                     (velocity){gather(&at, offsetof(body, velocity)).v, b->first_spin});
    memset(s->moves + row, 0, LANES * sizeof *s->moves);

    const wide3 fall = wide3_scale(gravity_on(s, s->slots + row), gravity_scale * s->h);
    b->spin_to_world = r.spin_to_world;
    b->gain.linear = (wide3){lanes_where(lanes_positive(mass.x), fall.x),
                             lanes_where(lanes_positive(mass.y), fall.y),
                             lanes_where(lanes_positive(mass.z), fall.z)};
    b->gain.spin = WIDE3_ZERO;
    if (s->sim->drives.loaded.count > 0)
        add_loads(s, b, &r, s->slots + row);
    b->linear_keep = kept_by(lanes_where(dynamic, linear_damping), s->h);
    b->angular_keep = kept_by(lanes_where(dynamic, angular_damping), s->h);
    b->max_speed = lanes_select(dynamic, lanes_splat(world->max_speed), lanes_splat(1e9f));
    b->max_angular_speed =
        lanes_select(dynamic, lanes_splat(world->max_angular_speed), lanes_splat(1e9f));
    b->rotation = (wide4){WIDE3_ZERO, LANES_ONE};
    b->translation = WIDE3_ZERO;
    b->turned = LANES_ZERO;
    note_gyroscopes(b, axes, inv_sqrt_inertia, turns_freely);
}

// ---- Substeps -----------------------------------------------------------------------------------

INLINE wide3 within_cap(wide3 value, wide3 measured, lanes cap) {
    const lanes squared = wide3_dot(measured, measured);
    const lanes_mask over = lanes_less(cap * cap, squared);
    return lanes_bits(over)
               ? wide3_select(over, wide3_scale(value, lanes_shrink(squared, cap)), value)
               : value;
}

// Adds gravity, forces and damping, and then again what the constraints did last time.
INLINE void accelerate_bundle(solver *s, body_bundle *b) {
    const uint32_t row = first_row(s, b);
    velocity v = gather_velocity(s->velocities + row, in_a_row);
    const velocity warm = s->substep == 0 ? gather_velocity(s->moves + row, in_a_row)
                                          : velocity_sub(v, b->unconstrained);
    v.linear = wide3_add_scaled(b->gain.linear, v.linear, b->linear_keep);
    v.spin = wide3_add_scaled(b->gain.spin, v.spin, b->angular_keep);
    v.linear = within_cap(v.linear, v.linear, b->max_speed);
    v.spin = within_cap(v.spin, wide3x3_apply(&b->spin_to_world, v.spin), b->max_angular_speed);
    b->unconstrained = v;
    scatter_velocity(s->velocities + row, in_a_row,
                     (velocity){wide3_add(v.linear, warm.linear), wide3_add(v.spin, warm.spin)});
}

// A rotation by (w h / 2, 1) falls a little short of the angle w h. This is the h that makes up.
INLINE lanes stretched(float h, wide3 angular_velocity) {
    const lanes squared =
        lanes_min(wide3_dot(angular_velocity, angular_velocity) * (h * h / 4), LANES_ONE);
    return h + squared * (h / 3 + squared * (2 * h / 15));
}

INLINE wide4 rotation_by(wide3 angular_velocity, float h) {
    return wide4_normalize(
        (wide4){wide3_scale(angular_velocity, stretched(h, angular_velocity) * 0.5f), LANES_ONE});
}

// What impacts did is no constraint's doing, to be repeated.
INLINE void conclude_bundle(solver *s, body_bundle *b) {
    const uint32_t row = first_row(s, b);
    const velocity change = velocity_sub(gather_velocity(s->velocities + row, in_a_row),
                                         gather_velocity(s->approaches + row, in_a_row));
    if (s->substep > 0)
        b->unconstrained = velocity_add_scaled(b->unconstrained, change, LANES_ONE);
    lanes time;
    const lanes end = LANES_ONE;
    memcpy(&time, s->impact_times + row, sizeof time);
    memcpy(s->impact_times + row, &end, sizeof end);
    scatter_velocity(s->lags + row, in_a_row,
                     velocity_add_scaled(gather_velocity(s->lags + row, in_a_row), change, -time));
}

INLINE void rebound_bundle(solver *s, body_bundle *b) {
    const velocity lag = gather_velocity(s->lags + first_row(s, b), in_a_row);
    const wide3 turning = wide3x3_apply(&b->spin_to_world, lag.spin);
    b->turned += wide3_length(turning) * s->h;
    b->rotation = wide4_mul(rotation_by(turning, s->h), b->rotation);
    b->translation = wide3_add_scaled(b->translation, lag.linear, lanes_splat(s->h));
}

// Euler's equations by the implicit midpoint rule, which keeps both the energy and the angular
// momentum. For a spin too wild for its iteration to converge, the effect is left out.
// Gives the angular velocity to turn by, and returns the spin afterwards.
INLINE wide3 tumble(const body_bundle *b, float h, wide3 *angular_velocity) {
    const wide4 axes = wide4_mul(b->rotation, b->principal_axes);
    const wide3 before = wide4_rotate(wide4_conjugate(axes), *angular_velocity);
    const wide3 rates = wide3_scale(b->imbalance, stretched(h, before) * 0.5f);
    wide3 middle = before;
    for (uint32_t i = 0; i < 5; i++)
        middle = wide3_add_product(
            before, rates, (wide3){middle.y * middle.z, middle.z * middle.x, middle.x * middle.y});
    wide3 after = wide3_sub(wide3_add(middle, middle), before);

    const lanes energy = wide3_dot(before, wide3_mul(before, b->moments));
    const lanes energy_after = wide3_dot(after, wide3_mul(after, b->moments));
    const lanes_mask converged = lanes_less(lanes_abs(energy_after - energy), energy * 0.1f);
    middle = wide3_select(converged, middle, before);
    after = wide3_select(
        converged,
        wide3_scale(after, lanes_sqrt(energy * lanes_inverse_above(energy_after, LANES_ZERO))),
        before);
    *angular_velocity = wide4_rotate(axes, middle);
    const wide3 world = wide4_rotate(wide4_mul(axes, rotation_by(middle, h)), after);
    return wide3_mul(wide3x3_apply_transposed(&b->spin_to_world, world), b->moments);
}

INLINE void move_bundle(solver *s, body_bundle *b) {
    const uint32_t row = first_row(s, b);
    const velocity v = gather_velocity(s->velocities + row, in_a_row);
    memcpy(s->moves + row, s->velocities + row, LANES * sizeof *s->moves);
    wide3 angular_velocity = wide3x3_apply(&b->spin_to_world, v.spin);
    const lanes angle = wide3_length(angular_velocity) * s->h;

    const lanes_mask tumbles = b->gyroscopic & lanes_less(lanes_splat(GYROSCOPIC_TURN), angle);
    if (lanes_bits(tumbles)) {
        wide3 mean = angular_velocity;
        const wide3 spin = wide3_select(tumbles, tumble(b, s->h, &mean), v.spin);
        angular_velocity = wide3_select(tumbles, mean, angular_velocity);
        b->unconstrained.spin = wide3_add(b->unconstrained.spin, wide3_sub(spin, v.spin));
        scatter_velocity(s->velocities + row, in_a_row, (velocity){v.linear, spin});
    }
    b->turned += angle;
    b->rotation = wide4_mul(rotation_by(angular_velocity, s->h), b->rotation);
    b->translation = wide3_add_scaled(b->translation, v.linear, lanes_splat(s->h));
    if (s->shifts) {
        const places shifts = ROWS(s->shifts + row, in_a_row);
        scatter(&shifts, offsetof(shift_row, rotation), b->rotation);
        scatter(&shifts, offsetof(shift_row, translation), (wide4){b->translation, LANES_ZERO});
    }
}

// ---- Out ----------------------------------------------------------------------------------------

// Also turns -0 into 0: the sign of a zero is all that the other lanes of a bundle can affect.
INLINE lanes flushed(lanes a) {
    return lanes_where(lanes_less(lanes_splat(SPEED_EPSILON), lanes_abs(a)), a);
}

INLINE wide3 all_flushed(wide3 v) {
    return (wide3){flushed(v.x), flushed(v.y), flushed(v.z)};
}

// Adding this, not converting the spin back, leaves a free body's angular velocity as it was.
INLINE wide3 angular_change(const body_bundle *b, wide3 spin) {
    return wide3x3_apply(&b->spin_to_world, wide3_sub(spin, b->first_spin));
}

static vec3 angular_velocity_of(const solver *s, uint32_t row) {
    const float *spin = s->velocities[row].spin;
    const wide3 change =
        angular_change(&s->bodies[row / LANES], wide3_splat((vec3){spin[0], spin[1], spin[2]}));
    return vec3_add(s->sim->bodies[s->slots[row]].angular_velocity,
                    wide3_lane(&change, row % LANES));
}

static float turning_energy(const body *b, quat rotation) {
    const vec3 w = quat_unrotate(quat_mul(rotation, b->principal_axes), b->angular_velocity);
    const vec3 r = b->inv_sqrt_inertia;
    return vec3_length_squared((vec3){w.x / r.x, w.y / r.y, w.z / r.z});
}

// With one axis locked there is no gyroscopic term, yet the inertia about the other two changes.
static void keep_turning_energy(body *b) {
    const float before = turning_energy(b, b->previous_rotation),
                after = turning_energy(b, b->rotation);
    if (__builtin_popcount(b->locks / PHYSD_LOCK_ANGULAR_X) == 1 && after > 0)
        b->angular_velocity = vec3_scale(b->angular_velocity, sqrtf(before / after));
}

INLINE void store_bundle(solver *s, body_bundle *b) {
    const uint32_t row = first_row(s, b);
    if (row >= s->member_count)
        return;
    prefetch_bodies(s, row);
    // Stand-ins and padding are other threads' business.
    const uint32_t count = min_u32(s->member_count - row, LANES);
    uint32_t slots[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++)
        slots[lane] = s->slots[lane < count ? row + lane : row];
    const places at = ROWS(s->sim->bodies, slots);
    const velocity v = gather_velocity(s->velocities + row, in_a_row);

    const wide3 change = angular_change(b, v.spin);
    const wide3 turning = wide3_add(gather(&at, offsetof(body, angular_velocity)).v, change);
    const wide3 angular = all_flushed(within_cap(turning, turning, b->max_angular_speed));
    const wide3 linear = all_flushed(within_cap(v.linear, v.linear, b->max_speed));
    const wide3 translation = all_flushed(b->translation);
    const wide4 turned =
        wide4_normalize(wide4_mul(b->rotation, gather(&at, offsetof(body, rotation))));
    const wide4 rotation = {all_flushed(turned.v), flushed(turned.w)};
    const lanes speeds = wide3_dot(v.linear, v.linear) + wide3_dot(turning, turning);
    const lanes moved = wide3_dot(b->translation, b->translation) + b->turned * b->turned;
    const uint32_t finite = lanes_bits(lanes_less(speeds, lanes_splat(FLT_MAX)) &
                                       lanes_less(moved, lanes_splat(WILD_MOVE * WILD_MOVE)));

    for (uint32_t lane = 0; lane < count; lane++) {
        body *out = (body *)at.at[lane];
        const bool sound = finite >> lane & 1;
        out->previous_rotation = out->rotation;
        out->velocity = sound ? wide3_lane(&linear, lane) : (vec3){0};
        out->angular_velocity = sound ? wide3_lane(&angular, lane) : (vec3){0};
        out->translation = sound ? wide3_lane(&translation, lane) : (vec3){0};
        out->turned = sound ? b->turned[lane] : 0;
        out->center = point_add(out->center, out->translation);
        if (out->turned > 0)
            out->rotation = (quat){rotation.v.x[lane], rotation.v.y[lane], rotation.v.z[lane],
                                   rotation.w[lane]};
        if (out->locks >= PHYSD_LOCK_ANGULAR_X && out->turned > 0)
            keep_turning_energy(out);
    }
}

KERNEL(load_bodies, bodies, load_bundle)
KERNEL(conclude_bodies, bodies, conclude_bundle)
KERNEL(rebound_bodies, bodies, rebound_bundle)
KERNEL(accelerate_bodies, bodies, accelerate_bundle)
KERNEL(move_bodies, bodies, move_bundle)
KERNEL(store_bodies, bodies, store_bundle)

DEFINE_KERNELS(body_kernels) = {load_bodies,        accelerate_bodies, move_bodies,
                                store_bodies,       conclude_bodies,   rebound_bodies,
                                angular_velocity_of};
