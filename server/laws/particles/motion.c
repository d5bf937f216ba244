// The forces on the particles, and a substep of their motion.
#include "server/laws/particles/particles.h"
#include "server/laws/swarm/obstacle.h"

// In epsilon over sigma squared: about that of two particles in a firm collision.
static const double wall_stiffness = 200;

// ---- Forces -------------------------------------------------------------------------------------

typedef struct pair_term {
    double energy;
    double force; // apart
} pair_term;

static pair_term lennard_jones(const particle_box *p, double inverse_distance) {
    const double s = p->sigma * inverse_distance, s3 = s * s * s, s6 = s3 * s3;
    return (pair_term){4 * p->epsilon * s6 * (s6 - 1),
                       24 * p->epsilon * s6 * (2 * s6 - 1) * inverse_distance};
}

// The force is shifted to reach zero at the cutoff, so that no pair makes a jump in energy there.
static void add_pair_forces(particle_box *p) {
    const pair_term at_cutoff = lennard_jones(p, 1 / p->cutoff);
    const double closest_squared = p->sigma * p->sigma / 4; // no collision comes this close
    double potential = 0, virial = 0;
    pair_walk walk = {.list = &p->cells};
    while (pair_walk_next(&walk)) {
        double3 sum = {0};
        for (const cell_partner *other = walk.partners; other < walk.end; other++) {
            const double distance = sqrt(max_d(other->distance_squared, closest_squared));
            const double inverse = 1 / distance;
            const pair_term term = lennard_jones(p, inverse);
            const double size = term.force - at_cutoff.force;
            const double3 force = other->offset * (size * inverse);
            sum += force;
            p->forces[other->index] -= force;
            potential += term.energy - at_cutoff.energy + (distance - p->cutoff) * at_cutoff.force;
            virial += size * distance;
        }
        p->forces[walk.point] += sum;
    }
    p->totals = (force_totals){potential, virial, walk.tested};
}

// A side that is not periodic is a spring, from half a sigma away.
static void add_wall_forces(particle_box *p, int axis) {
    const double stiffness = wall_stiffness * p->epsilon / (p->sigma * p->sigma);
    const double low = p->min[axis] + p->sigma / 2, high = p->max[axis] - p->sigma / 2;
    for (uint32_t i = 0; i < p->count; i++) {
        const double depth = clamp_d(p->positions[i][axis], low, high) - p->positions[i][axis];
        p->forces[i][axis] += stiffness * depth;
        p->totals.potential += stiffness * depth * depth / 2;
    }
}

void particles_find_forces(particle_box *p) {
    memset(p->forces, 0, p->count * sizeof *p->forces);
    cell_list_build(&p->cells, p->positions, p->count, p->cutoff);
    add_pair_forces(p);
    for (int axis = 0; axis < 3; axis++)
        if (!p->cells.periodic[axis])
            add_wall_forces(p, axis);
}

// ---- Temperature --------------------------------------------------------------------------------

double3 particles_mean(const double3 *values, uint32_t count) {
    double3 sum = {0};
    for (uint32_t i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / (double)count : sum;
}

double particles_temperature(const double3 *velocities, uint32_t count, double mass) {
    const double3 drift = particles_mean(velocities, count);
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += double3_dot(velocities[i] - drift, velocities[i] - drift);
    return count ? mass * sum / (3.0 * count) : 0;
}

void particles_rescale(double3 *velocities, uint32_t count, double scale, double3 drift) {
    const double3 mean = particles_mean(velocities, count);
    for (uint32_t i = 0; i < count; i++)
        velocities[i] = drift + (velocities[i] - mean) * scale;
}

static void run_thermostat(particle_box *p, double h) {
    if (p->thermostat.seconds == 0)
        return;
    const double now = particles_temperature(p->velocities, p->count, p->mass);
    const double next =
        now + (p->thermostat.temperature - now) * min_d(h / p->thermostat.seconds, 1);
    if (now > 0)
        particles_rescale(p->velocities, p->count, sqrt(clamp_d(next / now, 0, 4)),
                          particles_mean(p->velocities, p->count));
}

// ---- Bodies -------------------------------------------------------------------------------------

// An elastic collision, for each particle that overlaps the body and is closing on it.
static void bounce_off(particle_box *p, obstacle *o) {
    const double radius = p->sigma / 2;
    const physd_indices near =
        cell_list_within(&p->cells, o->min - double3_all(radius), o->max + double3_all(radius));
    for (uint32_t k = 0; k < near.count; k++) {
        double3 *velocity = &p->velocities[near.items[k]];
        obstacle_touch touch;
        if (!obstacle_touches(o, p->positions[near.items[k]], radius, &touch))
            continue;
        const double closing = touch.speed - double3_dot(*velocity, touch.normal);
        if (closing <= 0)
            continue;
        const double impulse = 2 * closing / (1 / p->mass + touch.mobility);
        *velocity += touch.normal * (obstacle_strike(o, &touch, impulse) / p->mass);
    }
}

static void meet_bodies(particle_box *p, physd_substep *step) {
    const physd_indices bodies =
        obstacles_near(step, p->positions, p->count, double3_all(p->sigma / 2), p->mask);
    for (uint32_t i = 0; i < bodies.count; i++) {
        obstacle o;
        if (!obstacle_begin(&o, step, bodies.items[i]))
            continue;
        bounce_off(p, &o);
        obstacle_end(&o);
    }
}

// ---- Velocity Verlet ----------------------------------------------------------------------------

bool particles_slow_down(double3 *velocity, double top_speed) {
    const double squared = double3_dot(*velocity, *velocity);
    if (squared <= top_speed * top_speed)
        return false;
    *velocity *= top_speed / sqrt(squared);
    return true;
}

static void kick(particle_box *p, double3 gravity, double seconds) {
    const double per_force = seconds / p->mass;
    for (uint32_t i = 0; i < p->count; i++) {
        p->velocities[i] += p->forces[i] * per_force + gravity * seconds;
        p->slowed += particles_slow_down(&p->velocities[i], p->top_speed);
    }
}

// Round to the other side, or back from a wall whose spring has not held it.
static void bring_back(particle_box *p, uint32_t i) {
    for (int axis = 0; axis < 3; axis++) {
        const double min = p->min[axis], max = p->max[axis], at = p->positions[i][axis];
        const double beyond = at - clamp_d(at, min, max);
        if (beyond == 0)
            continue;
        if (p->cells.periodic[axis]) {
            p->positions[i][axis] = (beyond > 0 ? min : max) + beyond;
        } else {
            p->positions[i][axis] = (beyond > 0 ? max : min) - beyond;
            p->velocities[i][axis] = -p->velocities[i][axis];
        }
    }
}

static void drift(particle_box *p, double seconds) {
    for (uint32_t i = 0; i < p->count; i++) {
        p->positions[i] += p->velocities[i] * seconds;
        if (!double3_within(p->positions[i], p->min, p->max))
            bring_back(p, i);
    }
}

physd_law_result particles_substep(void *self, physd_substep *step) {
    particle_box *p = self;
    const double3 gravity = double3_from_fix(step->gravity) * p->gravity_scale;
    const double dt = physd_fix_to_double(p->dt);
    meet_bodies(p, step);
    run_thermostat(p, physd_fix_to_double(step->h));
    for (uint64_t i = 0; i < step->inner_steps; i++) {
        kick(p, gravity, dt / 2);
        drift(p, dt);
        particles_find_forces(p);
        kick(p, gravity, dt / 2);
    }
    return PHYSD_LAW_OK;
}
