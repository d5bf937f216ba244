// The rest of a vehicle: the air on it, a motorcycle's balance, and the drivetrain.
//
// The drivetrain is solved directly, once in a substep, after the wheels have given their shafts
// linear models. Those are combined up the tree of differentials, the clutch is solved against the
// one that is left, and its impulse is shared out on the way down. The wheels take it as they
// relax.
#pragma once

#include "server/dynamics/solver/kernels/kernel.h"
#include "server/features/vehicle/bundle.h"

// The four floats from `member` on, of each lane's vehicle.
#define OF_VEHICLES(c, member) gather(&(c)->head.items, offsetof(vehicle, member))

INLINE chassis_bundle *chassis(const solver *s) {
    return (chassis_bundle *)s->constraints[FEATURE_VEHICLE].bundles;
}

// ---- Differentials ------------------------------------------------------------------------------

typedef struct shaft_lanes {
    lanes free_speed, compliance, force;
} shaft_lanes;

INLINE shaft_lanes gather_shafts(const places *at) {
    const wide3 v = gather(at, 0).v;
    return (shaft_lanes){v.x, v.y, v.z};
}

INLINE void scatter_shafts(const places *at, shaft_lanes shafts) {
    scatter(at, 0, (wide4){{shafts.free_speed, shafts.compliance, shafts.force}, LANES_ZERO});
}

typedef struct differential_lanes {
    places input, outputs[2];
    shaft_lanes a, b;
    lanes split, lock, preload, lead;
} differential_lanes;

// A lane that has fewer works on `spare`.
INLINE void gather_differentials(differential_lanes *d, const chassis_bundle *c, uint32_t index,
                                 differential *spare) {
    spare->input = (shaft){.compliance = 1};
    for (uint32_t lane = 0; lane < LANES; lane++) {
        vehicle *v = (vehicle *)c->head.items.at[lane];
        const bool has_it = index < v->tuning.differential_count;
        differential *own = has_it ? &v->differentials[index] : spare;
        d->input.at[lane] = (char *)own;
        for (uint32_t side = 0; side < 2; side++)
            d->outputs[side].at[lane] = (has_it ? (char *)v : (char *)spare) + own->outputs[side];
    }
    const wide4 settings = gather(&d->input, offsetof(differential, split));
    d->a = gather_shafts(&d->outputs[0]);
    d->b = gather_shafts(&d->outputs[1]);
    d->split = settings.v.x;
    d->lock = settings.v.y;
    d->preload = settings.v.z;
    d->lead = settings.w;
}

// How much faster than the second a unit of impulse makes the first output, if it is open.
INLINE lanes imbalance(const differential_lanes *d) {
    return d->a.compliance * d->split - d->b.compliance * (1 - d->split);
}

// The impulse that it would have to move to the first output, to hold that at its lead.
INLINE lanes locking_impulse(const differential_lanes *d, lanes impulse) {
    return (d->b.free_speed - d->a.free_speed + d->lead - imbalance(d) * impulse) /
           (d->a.compliance + d->b.compliance);
}

INLINE lanes most_moved(const differential_lanes *d, lanes impulse, float h) {
    return d->preload * h + d->lock * lanes_abs(impulse) * 0.5f;
}

// It is taken to stay locked, or slipping, as it would be under the last substep's force.
INLINE void combine(const differential_lanes *d, float h) {
    const lanes force = d->a.force + d->b.force, impulse = force * h, rest = 1 - d->split;
    const lanes wanted = locking_impulse(d, impulse), most = most_moved(d, impulse, h);
    const lanes ca = d->a.compliance, cb = d->b.compliance;
    const lanes open = d->split * d->split * ca + rest * rest * cb;
    const lanes speed = d->split * d->a.free_speed + rest * d->b.free_speed + open * impulse +
                        imbalance(d) * lanes_clamp(wanted, -most, most);
    const lanes compliance =
        lanes_select(lanes_less(lanes_abs(wanted), most), ca * cb / (ca + cb), open);
    scatter_shafts(&d->input, (shaft_lanes){speed - compliance * impulse, compliance, force});
}

INLINE void share_out(differential_lanes *d, const solver *s) {
    const lanes force = gather_shafts(&d->input).force, impulse = force * s->h;
    const lanes most = most_moved(d, impulse, s->h);
    const lanes moved = lanes_clamp(locking_impulse(d, impulse), -most, most);
    d->a.force = sane(d->split * force + moved * s->inverse_h);
    d->b.force = sane(force - d->a.force);
    scatter_shafts(&d->outputs[0], d->a);
    scatter_shafts(&d->outputs[1], d->b);
}

// ---- The engine and the clutch ------------------------------------------------------------------

// The clutch ties the engine to the output, within its strength. It slips so as not to drag the
// engine below its bite, but always passes half the torque. The limiter cuts the torque, as far as
// that keeps the engine to its greatest speed.
INLINE void solve_clutch(const solver *s, chassis_bundle *c) {
    const wide4 engine = OF_VEHICLES(c, inputs.inverse_inertia),
                clutch = OF_VEHICLES(c, inputs.clutch_torque);
    const lanes give = engine.v.x, fired = engine.v.y * s->h, ratio = engine.w;
    const lanes strength = clutch.v.x * s->h, bite = clutch.v.y, idle = clutch.v.z,
                limit = clutch.w;
    const lanes firing = lanes_fma(fired, give, c->engine_speed),
                coasting = lanes_fma(engine.v.z * s->h, give, c->engine_speed);
    shaft_lanes output = gather_shafts(&c->outputs);
    const lanes speed = ratio * output.free_speed,
                compliance = lanes_fma(ratio * ratio, output.compliance, LEAST_MOBILITY);
    const lanes mass = 1 / (give + compliance);
    const lanes tied = lanes_max(lanes_min((firing - speed) * mass, (limit - speed) / compliance),
                                 (coasting - speed) * mass);
    const lanes above_bite = (firing - bite) / (give + LEAST_MOBILITY);
    const lanes most = lanes_clamp(lanes_max(above_bite, fired * 0.5f), LANES_ZERO, strength);
    const lanes impulse = lanes_clamp(tied, -strength, most);
    c->engine_speed = lanes_max(
        lanes_max(lanes_min(firing - impulse * give, limit), coasting - impulse * give), idle);
    output.force = sane(ratio * impulse * s->inverse_h);
    scatter_shafts(&c->outputs, output);
}

INLINE void solve_drivetrain(const solver *s, chassis_bundle *c) {
    differential spare = {0};
    differential_lanes all[PHYSD_MAX_WHEELS - 1];
    const uint32_t count = c->differential_count;
    for (uint32_t i = 0; i < count; i++) {
        gather_differentials(&all[i], c, i, &spare);
        combine(&all[i], s->h);
    }
    solve_clutch(s, c);
    for (uint32_t i = count; i-- > 0;)
        share_out(&all[i], s);
}

// ---- Balance ------------------------------------------------------------------------------------

// An implicit spring of limited strength.
INLINE void solve_lean(const solver *s, chassis_bundle *c) {
    const wide3 spring = OF_VEHICLES(c, inputs.lean_stiffness).v;
    velocity v = gather_velocity(s->velocities, c->head.rows[1]);
    const lanes mobility = wide3_dot(c->lean_arm, c->lean_arm), most = spring.z * s->h;
    const lanes damping = (spring.y + spring.x * s->h) * s->h;
    const lanes unloaded = wide3_dot(c->lean_arm, v.spin) - mobility * c->lean_impulse;
    const lanes impulse = lanes_clamp(-(spring.x * s->h * c->lean_error + damping * unloaded) /
                                          (1 + damping * mobility),
                                      -most, most);
    v.spin = wide3_add_scaled(v.spin, c->lean_arm, impulse - c->lean_impulse);
    c->lean_impulse = impulse;
    scatter_velocity(s->velocities, c->head.rows[1], v);
}

// ---- Stages -------------------------------------------------------------------------------------

// What is put into the first warm start is repeated in every substep, so the air needs no more.
INLINE void prepare_chassis(const solver *s, chassis_bundle *c) {
    const response r = gather_response(s->responses, c->head.rows[1]);
    const wide4 lean = OF_VEHICLES(c, inputs.lean_axis),
                spring = OF_VEHICLES(c, inputs.lean_stiffness);
    c->differential_count = 0;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        vehicle *v = (vehicle *)c->head.items.at[lane];
        c->differential_count = max_u32(c->differential_count, v->tuning.differential_count);
        c->outputs.at[lane] = (char *)v + v->tuning.output;
        c->engine_speed[lane] = v->engine_speed;
        prefetch(v->differentials, 3 * sizeof(differential));
    }
    c->leans = lanes_bits(lanes_positive(spring.v.z));
    c->lean_arm = arm_of(&r.spin_to_world, lean.v);
    c->lean_error = lean.w;
    c->lean_impulse = lanes_where(lanes_positive(spring.v.z), spring.w * s->h);
    velocity warm = gather_velocity(s->moves, c->head.rows[1]);
    const wide3 air = wide3_scale(OF_VEHICLES(c, inputs.air_force).v, lanes_splat(s->h));
    warm.linear = wide3_add_product(warm.linear, air, r.inverse_mass);
    warm.spin = wide3_add_scaled(warm.spin, c->lean_arm, c->lean_impulse);
    scatter_velocity(s->moves, c->head.rows[1], warm);
}

INLINE void solve_chassis(const solver *s, chassis_bundle *c) {
    if (s->last_round)
        solve_drivetrain(s, c);
    if (c->leans)
        solve_lean(s, c);
}

INLINE void relax_chassis(const solver *s, chassis_bundle *c) {
    if (c->leans && s->first_round)
        c->lean_error +=
            wide3_dot(c->lean_arm, gather_velocity(s->moves, c->head.rows[1]).spin) * s->h;
}

INLINE void store_chassis(const solver *s, chassis_bundle *c) {
    const lanes speed = sane(c->engine_speed), torque = sane(c->lean_impulse * s->inverse_h) + 0;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        vehicle *v = (vehicle *)c->head.items.at[lane];
        v->engine_speed = speed[lane];
        v->lean_torque = torque[lane];
    }
}
