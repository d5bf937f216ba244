// Solving fluids, eight bodies at a time. bundle.h has the equation.
#include "server/features/features.h"
#include "server/features/medium/kernels/forces.h"

#define EACH_MOTION(i) \
    UNROLLED           \
    for (uint32_t i = 0; (i) < MOTIONS; (i)++)

typedef union motion {
    velocity parts;
    lanes at[MOTIONS];
} motion;

INLINE medium_bundle *media(const solver *s) {
    return (medium_bundle *)s->constraints[FEATURE_MEDIUM].bundles;
}

INLINE motion motion_of(const medium_bundle *b, velocity v) {
    return (motion){{wide3_mul(v.linear, b->root_mass), v.spin}};
}

INLINE velocity velocity_of(const medium_bundle *b, motion y) {
    return (velocity){wide3_mul(y.parts.linear, b->inv_root_mass), y.parts.spin};
}

// Of the submerged volume through the fluid, as a root mean square.
INLINE lanes speed_through(const medium_bundle *b, velocity v) {
    const wide3 turning = wide3x3_apply(&b->spin_to_world, v.spin);
    const wide3 drift = wide3_sub(wide3_add(v.linear, wide3_cross(turning, b->center)), b->flow);
    const lanes squared = wide3_dot(drift, drift) + b->gyration * wide3_dot(turning, turning);
    return lanes_max(lanes_sqrt(squared), b->least_speed);
}

// ---- The equation of a substep ------------------------------------------------------------------

// Its pivots are at least 1, which rounding must not undo.
static void factor(medium_bundle *b, float h) {
    const lanes of_drag = b->speed * h, of_waterplane = b->damping_time * h;
    EACH_MOTION(i) {
        b->push[i] = b->buoyancy[i] * h + of_drag * b->drag.drive[i] +
                     of_waterplane * b->waterplane.drive[i];
        lanes row[MOTIONS]; // of L D
        UNROLLED
        for (uint32_t j = 0; j <= i; j++) {
            const lanes entry = of_drag * b->drag.matrix[ENTRY(i, j)] +
                                of_waterplane * b->waterplane.matrix[ENTRY(i, j)];
            row[j] = entry;
            UNROLLED
            for (uint32_t k = 0; k < j; k++)
                row[j] -= row[k] * b->factors[ENTRY(j, k)];
            b->factors[ENTRY(i, j)] = j < i ? row[j] * b->factors[ENTRY(j, j)]
                                            : 1 / (1 + lanes_max(row[j], entry * 1e-5f));
        }
    }
}

INLINE motion substitute(const medium_bundle *b, motion y) {
    EACH_MOTION(i) {
        y.at[i] += b->push[i];
        UNROLLED
        for (uint32_t j = 0; j < i; j++)
            y.at[i] -= b->factors[ENTRY(i, j)] * y.at[j];
    }
    EACH_MOTION(step) {
        const uint32_t i = MOTIONS - 1 - step;
        y.at[i] *= b->factors[ENTRY(i, i)];
        UNROLLED
        for (uint32_t j = i + 1; j < MOTIONS; j++)
            y.at[i] -= b->factors[ENTRY(j, i)] * y.at[j];
    }
    return y;
}

INLINE motion without_fluid(const medium_bundle *b, velocity v) {
    motion y = motion_of(b, v);
    EACH_MOTION(i)
    y.at[i] -= b->impulse[i];
    return y;
}

// Drag needs the speed at the end of the substep. Where drag rules, that goes inversely with the
// speed that is assumed, so the geometric mean of a guess and its outcome is exact. Where it is
// weak, that mean is the midpoint rule.
INLINE void settle_speed(const solver *s, medium_bundle *b) {
    const motion y = without_fluid(b, gather_velocity(s->velocities, b->head.rows[1]));
    b->speed = lanes_sqrt(b->speed * speed_through(b, velocity_of(b, substitute(b, y))));
    factor(b, s->h);
}

// Extrapolates buoyancy over the last move: the waterplane adds volume, and the old volume turns
// with the body.
INLINE void follow_move(const solver *s, medium_bundle *b) {
    const velocity v = gather_velocity(s->moves, b->head.rows[1]);
    const motion y = motion_of(b, v);
    const wide3 turn = wide3_scale(wide3x3_apply(&b->spin_to_world, v.spin), lanes_splat(s->h));
    const wide3 swing = wide3_cross(turn, b->moment);
    const motion tilt = {{WIDE3_ZERO, arm_of(&b->spin_to_world, wide3_cross(swing, b->lift))}};
    EACH_MOTION(i) {
        lanes rate = b->waterplane.drive[i];
        EACH_MOTION(j)
        rate -= b->waterplane.matrix[j < i ? ENTRY(i, j) : ENTRY(j, i)] * y.at[j];
        b->buoyancy[i] += rate * s->h + tilt.at[i];
    }
    b->leeway -=
        wide3_length(wide3_sub(v.linear, b->carriage)) * s->h + wide3_length(turn) * b->radius;
    refresh_forces(s, b, lanes_bits(~lanes_positive(b->leeway)));
    b->speed = speed_through(b, v);
    factor(b, s->h);
}

// ---- Stages -------------------------------------------------------------------------------------

INLINE void prepare_bundle(solver *s, medium_bundle *b) {
    const response r = gather_response(s->responses, b->head.rows[1]);
    const wide3 w = b->inv_root_mass = (wide3){
        lanes_sqrt(r.inverse_mass.x), lanes_sqrt(r.inverse_mass.y), lanes_sqrt(r.inverse_mass.z)};
    b->root_mass =
        (wide3){lanes_inverse_above(w.x, LANES_ZERO), lanes_inverse_above(w.y, LANES_ZERO),
                lanes_inverse_above(w.z, LANES_ZERO)};
    b->spin_to_world = r.spin_to_world;
    memset(b->impulse, 0, sizeof b->impulse);
    refresh_forces(s, b, (1U << LANES) - 1);
    b->speed = speed_through(b, gather_velocity(s->velocities, b->head.rows[1]));
}

static void apply_fluid(solver *s, medium_bundle *b) {
    const velocity v = gather_velocity(s->velocities, b->head.rows[1]);
    const motion without = without_fluid(b, v), with = substitute(b, without);
    motion change;
    EACH_MOTION(i) {
        const lanes impulse = with.at[i] - without.at[i];
        change.at[i] = impulse - b->impulse[i];
        b->impulse[i] = impulse;
    }
    scatter_velocity(s->velocities, b->head.rows[1],
                     velocity_add_scaled(v, velocity_of(b, change), LANES_ONE));
}

// It has no impulse of the last tick to start from, so it goes ahead of the other constraints.
INLINE void start_bundle(solver *s, medium_bundle *b) {
    factor(b, s->h);
    apply_fluid(s, b);
}

INLINE void solve_bundle(solver *s, medium_bundle *b) {
    if (s->first_round) {
        if (s->substep > 0)
            follow_move(s, b);
        settle_speed(s, b);
    }
    apply_fluid(s, b);
}

KERNEL(prepare_media, media, prepare_bundle)
KERNEL(start_media, media, start_bundle)
KERNEL(solve_media, media, solve_bundle)
KERNEL(relax_media, media, apply_fluid)

DEFINE_KERNELS(medium_kernels) = {{prepare_media, solve_media, relax_media, .start = start_media}};
