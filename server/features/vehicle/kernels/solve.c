// Solving wheels and drivetrains, eight at a time.
#include "server/features/vehicle/kernels/chassis.h"
#include "server/features/vehicle/kernels/tyre.h"

// `two` is a constant in each copy, so that ground which does not respond costs nothing.
#define WITH_GROUND(function, c, ...) \
    ((c)->head.one_body ? function(__VA_ARGS__, false) : function(__VA_ARGS__, true))

// The last tick's forces go into the bodies' first warm start.
INLINE void prepare_wheels_on(solver *s, wheel_bundle *c, bool two) {
    prepare_axes(s, c, two);
    prepare_suspension(s, c, two);
    prepare_tyre(s, c);
    const wide3 last =
        wide3_scale(OF_WHEELS(c, shown.load).v,
                    lanes_where(lanes_less(-c->droop, c->deflection), lanes_splat(s->h)));
    ends v = gather_ends(s->moves, &c->head, two);
    set_impulse(c, &c->normal, &v, last.x, two);
    set_impulse(c, &c->forward, &v, last.y, two);
    set_impulse(c, &c->side, &v, last.z, two);
    scatter_ends(s->moves, &c->head, &v, two);
}

INLINE void bear_load(solver *s, wheel_bundle *c, ends *v, bool relax, bool two) {
    *v = gather_ends(s->velocities, &c->head, two);
    if (s->first_round && relax) {
        follow_body(s, c, two);
    } else if (s->first_round) {
        turn_tyre(c, v, two);
        aim_spring(c);
        c->first_speed = c->speed;
        c->distance += c->speed * s->h;
    }
    solve_suspension(s, c, v, relax, two);
}

INLINE void iterate(solver *s, wheel_bundle *c, uint32_t count, bool relax) {
    ends v[BATCH];
    tyre_step steps[BATCH];
    for (uint32_t i = 0; i < count; i++)
        WITH_GROUND(bear_load, &c[i], s, &c[i], &v[i], relax);
    for (uint32_t i = 0; i < count; i++)
        WITH_GROUND(find_grip, &c[i], s, &c[i], &v[i], &steps[i]);
    for (uint32_t i = 0; i < count; i++)
        apply_brake(s, &c[i], &steps[i]);
    for (uint32_t i = 0; i < count; i++)
        WITH_GROUND(apply_grip, &c[i], s, &c[i], &v[i], &steps[i], relax);
}

INLINE void prepare_wheels(solver *s, wheel_bundle *c) {
    if (c + 1 < wheels(s) + s->constraints[FEATURE_WHEEL].count)
        for (uint32_t lane = 0; lane < LANES; lane++)
            prefetch(c[1].head.items.at[lane], offsetof(wheel, def));
    WITH_GROUND(prepare_wheels_on, c, s, c);
}
INLINE void solve_wheels(solver *s, wheel_bundle *c, uint32_t count) {
    iterate(s, c, count, false);
}
INLINE void relax_wheels(solver *s, wheel_bundle *c, uint32_t count) {
    iterate(s, c, count, true);
}

INLINE void store_wheels(solver *s, wheel_bundle *c) {
    const places *items = &c->head.items;
    const wide3 before = OF_WHEELS(c, shown.pose).v;
    const wide3 steered = OF_WHEELS(c, contact.seconds).v;
    const lanes steer = lanes_atan2(steered.y, steered.z);
    const lanes turned = sane(c->distance / OF_WHEELS(c, shown.position).w);
    const lanes turns =
        lanes_clamp((before.z + turned) / (2 * PI), lanes_splat(-1e6f), lanes_splat(1e6f));
    const lanes whole = __builtin_convertvector(__builtin_convertvector(turns, lanes_mask), lanes);
    const lanes lift = lanes_clamp(c->deflection, -c->droop, c->travel) / c->cosine;
    const lanes per_speed = 1 / lanes_max(lanes_abs(c->road_speed), c->slow_speed);
    const lanes_mask down = lanes_positive(c->normal.impulse);
    scatter_sane(items, offsetof(wheel, shown.pose),
                 (wide4){{lift, steer, (turns - whole) * (2 * PI)}, c->speed});
    scatter_sane(items, offsetof(wheel, shown.change),
                 (wide4){{lift - before.x, steer - before.y, turned},
                         lanes_where(down, lanes_atan2(-c->side_speed * per_speed, LANES_ONE))});
    const wide3 impulses = {c->normal.impulse, c->forward.impulse, c->side.impulse};
    scatter_sane(items, offsetof(wheel, shown.load),
                 (wide4){wide3_scale(impulses, lanes_splat(s->inverse_h)),
                         lanes_where(down, (c->speed - c->road_speed) * per_speed)});
    const lanes road_speed = sane(c->road_speed);
    for (uint32_t lane = 0; lane < LANES; lane++)
        ((wheel *)items->at[lane])->road_speed = road_speed[lane];
}

KERNEL(prepare_all_wheels, wheels, prepare_wheels)
BATCH_KERNEL(solve_all_wheels, wheels, solve_wheels)
BATCH_KERNEL(relax_all_wheels, wheels, relax_wheels)
KERNEL(store_all_wheels, wheels, store_wheels)
KERNEL(prepare_all_chassis, chassis, prepare_chassis)
KERNEL(solve_all_chassis, chassis, solve_chassis)
KERNEL(relax_all_chassis, chassis, relax_chassis)
KERNEL(store_all_chassis, chassis, store_chassis)

DEFINE_KERNELS(vehicle_kernels) = {
    {prepare_all_wheels, solve_all_wheels, relax_all_wheels, .store = store_all_wheels},
    {prepare_all_chassis, solve_all_chassis, relax_all_chassis, .store = store_all_chassis}};
