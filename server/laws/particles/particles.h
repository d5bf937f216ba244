// MDVV: Lennard-Jones particles in a box, by velocity Verlet. See docs/laws-particles.md.
#pragma once

#include "server/laws/swarm/cell_list.h"
#include "server/laws/swarm/sites.h"

enum { PARTICLES_MAX = 1 << 20 };

// Pulls the temperature toward its own, by Berendsen's scaling of velocities.
typedef struct thermostat {
    double temperature; // J
    double seconds;     // 0 when it is off
} thermostat;

// What comes out of working out the forces. It follows from the positions.
typedef struct force_totals {
    double potential, virial; // J
    uint64_t pairs_tested;
} force_totals;

typedef struct particle_row {
    double position[3];
    float velocity[3];
    float radius;
} particle_row;

typedef struct particle_box {
    double3 min, max;
    double mass, sigma, epsilon, cutoff;
    double gravity_scale;
    double top_speed, top_temperature; // that the step can follow
    physd_fix dt;
    uint64_t mask;
    uint32_t capacity;
    physd_table *table;
    sites sites;

    uint32_t count;
    double3 *positions, *velocities;
    thermostat thermostat;
    uint64_t seed;
    uint64_t slowed; // how often a particle was held to the top speed

    // Always those of the present positions.
    cell_list cells;
    double3 *forces;
    force_totals totals;
} particle_box;

// ---- motion.c -----------------------------------------------------------------------------------

// To be called whenever positions have changed.
void particles_find_forces(particle_box *p);

double3 particles_mean(const double3 *values, uint32_t count);

// In J: two thirds of the mean kinetic energy, less that of the common drift.
double particles_temperature(const double3 *velocities, uint32_t count, double mass);

// Scales how the velocities differ from their mean, which becomes `drift`.
void particles_rescale(double3 *velocities, uint32_t count, double scale, double3 drift);

// Returns whether it had to.
bool particles_slow_down(double3 *velocity, double top_speed);

physd_law_result particles_substep(void *self, physd_substep *step);

// ---- orders.c -----------------------------------------------------------------------------------

// Puts a batch after the particles, without counting it in, and returns its size. A lack of room
// is the setting's mistake.
uint32_t particles_stage(particle_box *p, physd_setting s, uint64_t *seed);

thermostat particles_read_thermostat(const particle_box *p, physd_setting s);

physd_status particles_order(void *self, physd_request *request);
