#include "server/laws/swarm/obstacle.h"

// Of the world's caps. The rest is left for other laws that push the same body.
static const double share_of_caps = 0.25;

physd_indices obstacles_near(physd_substep *step, const double3 *points, uint32_t count,
                             double3 margin, uint64_t mask) {
    if (count == 0 || mask == 0)
        return (physd_indices){0};
    double3 min = points[0], max = points[0];
    for (uint32_t k = 1; k < count; k++)
        for (int i = 0; i < 3; i++) {
            min[i] = min_d(min[i], points[k][i]);
            max[i] = max_d(max[i], points[k][i]);
        }
    return physd_bodies_in(step, double3_to_fix(min - margin), double3_to_fix(max + margin), mask);
}

bool obstacle_begin(obstacle *o, physd_substep *step, uint32_t slot) {
    physd_law_body body;
    if (physd_get_body(step, slot, PHYSD_PART_ALL, &body) != PHYSD_OK)
        return false;
    *o = (obstacle){.step = step,
                    .slot = slot,
                    .min = double3_from_fix(body.min),
                    .max = double3_from_fix(body.max),
                    .center = double3_from_fix(body.center),
                    .velocity = double3_from_fix(body.velocity),
                    .spin = double3_from_fix(body.angular_velocity),
                    .inverse_mass = double3_from_fix(body.inverse_mass),
                    .spare_speed = share_of_caps * physd_fix_to_double(step->max_speed),
                    .spare_spin = share_of_caps * physd_fix_to_double(step->max_angular_speed)};
    for (int i = 0; i < 3; i++)
        o->inverse_inertia[i] = double3_from_fix(body.inverse_inertia[i]);
    return true;
}

static double3 spin_from(const obstacle *o, double3 angular_impulse) {
    return (double3){double3_dot(o->inverse_inertia[0], angular_impulse),
                     double3_dot(o->inverse_inertia[1], angular_impulse),
                     double3_dot(o->inverse_inertia[2], angular_impulse)};
}

bool obstacle_touches(const obstacle *o, double3 center, double radius, obstacle_touch *out) {
    physd_surface_point nearest;
    if (physd_nearest(o->step, o->slot, double3_to_fix(center), physd_fix_from_double(radius),
                      &nearest) != PHYSD_OK)
        return false;
    const double3 normal = double3_from_fix(nearest.normal);
    const double3 lever = double3_cross(double3_from_fix(nearest.point) - o->center, normal);
    *out = (obstacle_touch){
        .normal = normal,
        .lever = lever,
        .overlap = radius - physd_fix_to_double(nearest.distance),
        .speed = double3_dot(o->velocity, normal) + double3_dot(o->spin, lever),
        .mobility =
            double3_dot(normal, o->inverse_mass * normal) + double3_dot(lever, spin_from(o, lever)),
    };
    return out->overlap > 0;
}

double obstacle_strike(obstacle *o, const obstacle_touch *touch, double impulse) {
    const double3 push = o->inverse_mass * touch->normal, turn = spin_from(o, touch->lever);
    const double speed = sqrt(double3_dot(push, push)), spin = sqrt(double3_dot(turn, turn));
    if (speed * impulse > o->spare_speed)
        impulse = o->spare_speed / speed;
    if (spin * impulse > o->spare_spin)
        impulse = o->spare_spin / spin;
    o->spare_speed = max_d(o->spare_speed - speed * impulse, 0);
    o->spare_spin = max_d(o->spare_spin - spin * impulse, 0);
    o->velocity -= push * impulse;
    o->spin -= turn * impulse;
    o->impulse -= touch->normal * impulse;
    o->angular_impulse -= touch->lever * impulse;
    o->struck |= touch->mobility > 0;
    return impulse;
}

void obstacle_end(const obstacle *o) {
    if (!o->struck)
        return;
    const double h = physd_fix_to_double(o->step->h);
    physd_add_force(o->step, o->slot, double3_to_fix(o->impulse / h));
    physd_add_torque(o->step, o->slot, double3_to_fix(o->angular_impulse / h));
}
