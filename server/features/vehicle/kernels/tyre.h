// Tyres and brakes.
//
// With each slip over its peak, and p the length of the two together, a tyre's force lies along
// them, and is 2 p / (1 + p^2) of its grip. Past the peak, the grip falls with the square of that.
//
// A slip is a sliding speed s over the road speed V, so for the part u of the grip that is used,
//
//     s = tau peak_slip u,   with tau = V (1 + p^2) / 2.
//
// That is a soft constraint, and is solved implicitly. At rest tau is 0, and the tyre sticks. When
// it slides, tau is whatever larger value gives |u| = 1.
#pragma once

#include "server/features/vehicle/kernels/suspension.h"

INLINE slip_curve_lanes curve_of(wide4 source) {
    return (slip_curve_lanes){source.v.x, source.v.y, source.v.z};
}

INLINE void prepare_tyre(const solver *s, wheel_bundle *c) {
    const wide4 along = OF_WHEELS(c, tuning.longitudinal), across = OF_WHEELS(c, tuning.lateral);
    const wide4 rating = OF_WHEELS(c, tuning.load_sensitivity),
                aids = OF_WHEELS(c, contact.least_lift);
    c->longitudinal = curve_of(along);
    c->lateral = curve_of(across);
    c->mass = along.w;
    c->inverse_mass = 1 / along.w;
    c->yielding = across.w;
    c->load_sensitivity = rating.v.x;
    c->rated_load = rating.v.y * s->h;
    c->inverse_sprung_mass = 1 / rating.v.z;
    c->slow_speed = rating.w;
    c->friction = OF_WHEELS(c, contact.normal).w;
    c->rolling_resistance = OF_WHEELS(c, contact.anchor).w;
    c->brake = OF_WHEELS(c, contact.ground_anchor).w * s->h;
    c->abs = aids.v.z;
    c->traction = aids.w;
    c->speed = OF_WHEELS(c, shown.pose).w;
    c->distance = c->yaw = LANES_ZERO;
}

// The slip angle is no larger than what a car turns in a long tick, so the tyre's axes turn with
// the body in every substep. Its arms stay, as they do in the body's frame.
INLINE void turn_tyre(wheel_bundle *c, ends *v, bool two) {
    const lanes yaw = lanes_clamp(c->yaw, lanes_splat(-0.5f), lanes_splat(0.5f));
    const lanes shrink = -0.5f * yaw * yaw;
    const wide3 forward = c->forward.direction, side = c->side.direction;
    const wide3 forward_change = wide3_add_scaled(wide3_scale(forward, shrink), side, yaw);
    const wide3 side_change = wide3_add_scaled(wide3_scale(side, shrink), forward, -yaw);
    c->forward.direction = wide3_add(forward, forward_change);
    c->side.direction = wide3_add(side, side_change);
    push_linearly(c, v,
                  wide3_add_scaled(wide3_scale(forward_change, c->forward.impulse), side_change,
                                   c->side.impulse),
                  two);
}

// ---- Brakes -------------------------------------------------------------------------------------

// A brake holds the rim at a speed, with an impulse between two bounds.
typedef struct brake {
    lanes speed, least, most;
} brake;

// That speed is 0. With ABS it is the one that gives the most grip, and so it is with traction
// control, which holds back no more than the drive gives.
INLINE brake brake_of(const wheel_bundle *c, lanes drive, lanes reference, lanes side_slip) {
    const lanes road = c->road_speed;
    const lanes rolling =
        c->rolling_resistance * c->normal.impulse + BEARING_FRICTION * c->rated_load;
    const lanes strength = c->brake + rolling;
    const lanes slip = c->longitudinal.peak_slip *
                       lanes_max(1 - c->yielding * lanes_abs(side_slip), lanes_splat(LEAST_SLIP));
    const lanes_mask eases = lanes_positive(c->abs) & lanes_less(c->slow_speed, lanes_abs(road));
    const lanes_mask ahead = lanes_positive(road);
    const brake braking = {lanes_where(eases, road * (1 - slip)),
                           lanes_where(~eases | ahead, -strength),
                           lanes_where(~(eases & ahead), strength)};

    const lanes drag = -lanes_clamp(c->first_speed * c->mass, -rolling, rolling);
    const lanes excess = -c->traction * lanes_max(c->traction * drive, LANES_ZERO);
    const lanes_mask pulls = lanes_positive(lanes_abs(c->traction));
    return (brake){lanes_select(pulls, road + c->traction * slip * reference, braking.speed),
                   lanes_select(pulls, drag + lanes_min(excess, LANES_ZERO), braking.least),
                   lanes_select(pulls, drag + lanes_max(excess, LANES_ZERO), braking.most)};
}

// ---- Slip ---------------------------------------------------------------------------------------

// One direction of a tyre. The part of `grip` that it uses is
// u = free_slip / (response + tau peak_slip).
typedef struct tyre_axis {
    lanes grip;      // the most impulse
    lanes free_slip; // the sliding speed without any
    lanes response;  // the speed that all of the grip takes from that
    lanes peak_slip;
} tyre_axis;

// At which this direction alone uses all of its grip.
INLINE lanes least_tau(const tyre_axis *t) {
    return (lanes_abs(t->free_slip) - t->response) / t->peak_slip;
}

INLINE lanes give_at(const tyre_axis *t, lanes tau) {
    return 1 / lanes_fma(tau, t->peak_slip, t->response);
}

typedef struct grip_used {
    lanes x, y, tau;
} grip_used;

// 1 / |u| is nearly linear in tau, so one step of Newton's method from below is enough.
INLINE grip_used use_grip(const tyre_axis *x, const tyre_axis *y, lanes tau) {
    const lanes give_x = give_at(x, tau), give_y = give_at(y, tau);
    const lanes ux = x->free_slip * give_x, uy = y->free_slip * give_y;
    const lanes squared = ux * ux + uy * uy;
    const lanes_mask slides = lanes_less(LANES_ONE, squared);
    if (!lanes_bits(slides))
        return (grip_used){ux, uy, tau};
    const lanes slope = ux * ux * x->peak_slip * give_x + uy * uy * y->peak_slip * give_y;
    tau += lanes_where(slides, (lanes_sqrt(squared) - 1) * squared / slope);
    const lanes sx = x->free_slip * give_at(x, tau), sy = y->free_slip * give_at(y, tau);
    const lanes scale = lanes_shrink(sx * sx + sy * sy, LANES_ONE);
    return (grip_used){lanes_select(slides, sx * scale, ux), lanes_select(slides, sy * scale, uy),
                       tau};
}

INLINE tyre_axis tyre_axis_of(const wheel_axis *axis, const slip_curve_lanes *curve, lanes speed,
                              lanes limit, lanes unworn) {
    const lanes grip =
        limit * lanes_fma(curve->peak_grip - curve->sliding_grip, unworn, curve->sliding_grip);
    return (tyre_axis){grip, axis->mobility * axis->impulse - speed, grip * axis->mobility,
                       curve->peak_slip};
}

// The wheel, its brake and its tyre are solved as one, in the three stages below.
typedef struct tyre_step {
    tyre_axis x, y;
    lanes tau;
    brake brake;
    lanes force;   // on its shaft
    lanes to_hold; // what the brake would give to hold the wheel, if the ground did nothing
} tyre_step;

INLINE void find_grip(const solver *s, wheel_bundle *c, const ends *v, tyre_step *t, bool two) {
    t->force = OF_WHEELS(c, shaft).v.z;
    const lanes road = c->road_speed = speed_along(c, &c->forward, v, two);
    const lanes sideways = c->side_speed = speed_along(c, &c->side, v, two);
    const lanes reference = lanes_max(lanes_abs(road), c->slow_speed);
    const lanes slip_x = (c->speed - road) / (c->longitudinal.peak_slip * reference),
                slip_y = sideways / (c->lateral.peak_slip * reference);
    const lanes p2 = lanes_min(slip_x * slip_x + slip_y * slip_y, lanes_splat(1e12f));
    const lanes past = lanes_max(p2, LANES_ONE), unworn = 4 * past / ((1 + past) * (1 + past));
    const lanes borne = c->normal.impulse, rated = c->rated_load;
    const lanes limit =
        c->friction * borne * rated / lanes_fma(c->load_sensitivity, borne - rated, rated);
    t->x = tyre_axis_of(&c->forward, &c->longitudinal, road, limit, unworn);
    t->y = tyre_axis_of(&c->side, &c->lateral, sideways, limit, unworn);
    t->tau = lanes_max(lanes_abs(road) * (1 + lanes_min(p2, LANES_ONE)) * 0.5f, lanes_splat(1e-9f));
    t->brake = brake_of(c, t->force * s->h, reference, slip_y);
}

// First as if the brake held, and if it cannot, with the wheel's own inertia under all that it
// gives.
INLINE void apply_brake(const solver *s, const wheel_bundle *c, tyre_step *t) {
    const brake *b = &t->brake;
    tyre_axis *x = &t->x;
    const lanes unbraked = lanes_fma(t->force * s->h, c->inverse_mass, c->first_speed);
    const tyre_axis held = {x->grip, x->free_slip + b->speed, x->response, x->peak_slip};
    t->to_hold = (b->speed - unbraked) * c->mass;
    t->tau = lanes_max(t->tau, least_tau(&t->y));
    const lanes needed =
        t->to_hold + x->grip * held.free_slip * give_at(&held, lanes_max(t->tau, least_tau(&held)));
    const lanes_mask slips = lanes_less(needed, b->least) | lanes_less(b->most, needed);
    const lanes braked =
        lanes_fma(lanes_clamp(needed, b->least, b->most), c->inverse_mass, unbraked);
    x->free_slip += lanes_select(slips, braked, b->speed);
    x->response += lanes_where(slips, x->grip * c->inverse_mass);
    t->tau = lanes_max(t->tau, least_tau(x));
}

// The shaft gets the result as a linear model. That errs on the soft side, which converges: it
// leaves out the brake, and takes it that all tyres push the body at once.
INLINE void apply_grip(const solver *s, wheel_bundle *c, ends *v, const tyre_step *t, bool relax,
                       bool two) {
    const brake *b = &t->brake;
    const tyre_axis *x = &t->x;
    const grip_used u = use_grip(x, &t->y, t->tau);
    set_impulse(c, &c->forward, v, u.x * x->grip, two);
    set_impulse(c, &c->side, v, u.y * t->y.grip, two);
    scatter_ends(s->velocities, &c->head, v, two);
    const lanes holding = t->to_hold + c->forward.impulse;
    c->speed =
        lanes_fma(lanes_clamp(holding, b->least, b->most) - holding, c->inverse_mass, b->speed);
    if (relax)
        return;
    const lanes spare = lanes_max(1 - u.x * u.x - u.y * u.y, LANES_ZERO);
    const lanes give =
        lanes_fma(x->grip, c->forward.mobility + c->inverse_sprung_mass, u.tau * x->peak_slip);
    const lanes compliance = give / lanes_fma(c->mass, give, x->grip * spare);
    scatter(&c->head.items, offsetof(wheel, shaft),
            (wide4){{c->speed - compliance * (t->force * s->h), compliance, t->force}, LANES_ZERO});
}
