// What the kernels share. Each file here is compiled once for each instruction set, named by ISA.
#pragma once

#include "server/dynamics/simulation.h"
#include "server/dynamics/solver/solver.h"
#include "server/dynamics/tuning.h"

// Defines a job that runs `body` on each bundle of a range of `array(s)`.
#define KERNEL(name, array, body)                                                    \
    static void name(void *context, uint32_t begin, uint32_t end, uint32_t worker) { \
        (void)worker;                                                                \
        solver *s = context;                                                         \
        for (uint32_t index = begin; index < end; index++)                           \
            body(s, &array(s)[index]);                                               \
    }

// Defines a job that runs `body` on each batch of a range, whose bundles must share no body.
#define BATCH_KERNEL(name, array, body)                                              \
    static void name(void *context, uint32_t begin, uint32_t end, uint32_t worker) { \
        (void)worker;                                                                \
        solver *s = context;                                                         \
        for (uint32_t index = begin; index < end; index += BATCH)                    \
            body(s, &array(s)[index], min_u32(end - index, BATCH));                  \
    }

#define ROWS(array, indices) places_in(array, sizeof *(array), indices)

INLINE velocity gather_velocity(velocity_row *rows, const uint32_t indices[LANES]) {
    const places at = ROWS(rows, indices);
    return (velocity){gather(&at, offsetof(velocity_row, linear)).v,
                      gather(&at, offsetof(velocity_row, spin)).v};
}

INLINE void scatter_velocity(velocity_row *rows, const uint32_t indices[LANES], velocity v) {
    const places at = ROWS(rows, indices);
    scatter(&at, offsetof(velocity_row, linear), (wide4){v.linear, v.linear.z});
    scatter(&at, offsetof(velocity_row, spin), (wide4){v.spin, v.spin.z});
}

INLINE velocity velocity_sub(velocity a, velocity b) {
    return (velocity){wide3_sub(a.linear, b.linear), wide3_sub(a.spin, b.spin)};
}

// a + b * s
INLINE velocity velocity_add_scaled(velocity a, velocity b, lanes s) {
    return (velocity){wide3_add_scaled(a.linear, b.linear, s), wide3_add_scaled(a.spin, b.spin, s)};
}

INLINE response gather_response(response_row *rows, const uint32_t indices[LANES]) {
    const places at = ROWS(rows, indices);
    const wide4 x = gather(&at, offsetof(response_row, columns[0]));
    const wide4 y = gather(&at, offsetof(response_row, columns[1]));
    const wide4 z = gather(&at, offsetof(response_row, columns[2]));
    return (response){{x.w, y.w, z.w}, {x.v, y.v, z.v}};
}

// The spin that a unit of angular impulse about `axis` gives.
INLINE wide3 arm_of(const wide3x3 *spin_to_world, wide3 axis) {
    return wide3x3_apply_transposed(spin_to_world, axis);
}

// The two bodies of each lane of a constraint.
typedef struct ends {
    velocity a, b;
} ends;

// `two` is a constant wherever these are used, so that a static partner costs nothing.
INLINE ends gather_ends(velocity_row *rows, const bundle_head *head, bool two) {
    return (ends){two ? gather_velocity(rows, head->rows[0]) : (velocity){WIDE3_ZERO, WIDE3_ZERO},
                  gather_velocity(rows, head->rows[1])};
}

INLINE void scatter_ends(velocity_row *rows, const bundle_head *head, const ends *v, bool two) {
    if (two)
        scatter_velocity(rows, head->rows[0], v->a);
    scatter_velocity(rows, head->rows[1], v->b);
}

INLINE wide3 relative_velocity(const ends *v, bool two) {
    return two ? wide3_sub(v->b.linear, v->a.linear) : v->b.linear;
}

INLINE lanes spin_speed(const arms *along, const ends *v, bool two) {
    const lanes of_b = wide3_dot(along->b, v->b.spin);
    return two ? of_b + wide3_dot(along->a, v->a.spin) : of_b;
}

INLINE void spin_up(ends *v, const arms *along, lanes impulse, bool two) {
    v->b.spin = wide3_add_scaled(v->b.spin, along->b, impulse);
    if (two)
        v->a.spin = wide3_add_scaled(v->a.spin, along->a, impulse);
}

// The speed along `one` that a unit of impulse along `other` makes by turning the bodies.
INLINE lanes spin_coupling(const arms *one, const arms *other, bool two) {
    const lanes of_b = wide3_dot(one->b, other->b);
    return two ? of_b + wide3_dot(one->a, other->a) : of_b;
}

// The last round is plain, so that it ends on what it solved for.
INLINE lanes overshoot(const solver *s, const bundle_head *head) {
    return s->last_round ? LANES_ONE : head->overshoot;
}

// Masses 18 orders of magnitude apart can overflow the solver. The bodies then stand still for the
// tick, and this keeps what overflowed from outliving it.
INLINE lanes sane(lanes a) {
    return lanes_where(lanes_less(lanes_abs(a), lanes_splat(1e18f)), a);
}

INLINE void scatter_sane(const places *p, size_t offset, wide4 a) {
    scatter(p, offset, (wide4){{sane(a.v.x), sane(a.v.y), sane(a.v.z)}, sane(a.w)});
}

// Less than any dynamic body has, and more than an immovable one.
#define LEAST_MOBILITY lanes_splat(1e-22f)
