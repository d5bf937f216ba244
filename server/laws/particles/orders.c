// Adding and removing particles, and setting their temperature.
#include "proto/error.h"
#include "server/laws/particles/particles.h"

// In sigmas. The first is where the potential is lowest; at the second it is 6.6 epsilon.
static const double rest_spacing = 1.122462048309373, least_spacing = 0.9;

typedef struct span {
    double3 min, max;
} span;

// `position`, or `min` and `max`, which default to the box's.
static span read_span(const particle_box *p, physd_setting s) {
    const bool single = physd_given(s, "position");
    const char *min_key = single ? "position" : "min", *max_key = single ? "position" : "max";
    span where = {p->min, p->max};
    if (physd_given(s, min_key))
        where.min = double3_read(s, min_key, 0, SWARM_FARTHEST);
    if (physd_given(s, max_key))
        where.max = double3_read(s, max_key, 0, SWARM_FARTHEST);
    if (!double3_within(where.min, p->min, p->max))
        physd_refuse_setting(s, min_key, "is outside the particles' box");
    else if (!double3_within(where.max, where.min, p->max))
        physd_refuse_setting(s, max_key, "must be inside the particles' box, and not below min");
    else
        return where;
    return (span){p->min, p->min};
}

// ---- Adding -------------------------------------------------------------------------------------

static void block_around(particle_box *p, double3 point) {
    const double clearance = least_spacing * p->sigma;
    const int nx = p->cells.periodic[0], ny = p->cells.periodic[1], nz = p->cells.periodic[2];
    for (int z = -nz; z <= nz; z++)
        for (int y = -ny; y <= ny; y++)
            for (int x = -nx; x <= nx; x++)
                sites_block(&p->sites, point + (double3){x, y, z} * p->cells.size, clearance);
}

// Fills the free sites from the bottom up. `wanted` is 0 for all of them.
static uint32_t place(particle_box *p, physd_setting s, uint32_t wanted) {
    uint32_t free_sites = 0;
    for (uint32_t i = 0; i < p->count; i++)
        block_around(p, p->positions[i]);
    for (uint32_t i = 0; i < p->sites.count; i++)
        free_sites += !p->sites.blocked[i];
    const uint32_t count = wanted ? wanted : free_sites;
    if (count == 0 || count > free_sites) {
        physd_refuse_setting(s, physd_given(s, "position") ? "position" : "count",
                             "asks for more than there is room for: %u of the %u sites are free",
                             free_sites, p->sites.count);
        return 0;
    }
    if (count > p->capacity - p->count) {
        physd_refuse_setting(s, "count", "would make %u particles; raise max_particles from %u",
                             p->count + count, p->capacity);
        return 0;
    }
    for (uint32_t site = 0, placed = 0; placed < count; site++)
        if (!p->sites.blocked[site])
            p->positions[p->count + placed++] = sites_position(&p->sites, site);
    return count;
}

// Irwin-Hall: twelve uniform draws, less 6, are nearly normal with a variance of 1.
static double random_normal(uint64_t *seed) {
    double sum = -6;
    for (int i = 0; i < 12; i++)
        sum += splitmix_random(seed);
    return sum;
}

// Maxwell's distribution, scaled to just that temperature and that drift.
static void thermalize(const particle_box *p, double3 *velocities, uint32_t count,
                       double temperature, double3 drift, uint64_t *seed) {
    for (uint32_t i = 0; i < count; i++) {
        velocities[i] = (double3){0};
        for (int axis = 0; axis < 3; axis++)
            velocities[i][axis] = random_normal(seed);
    }
    const double drawn = particles_temperature(velocities, count, p->mass);
    particles_rescale(velocities, count, drawn > 0 ? sqrt(temperature / drawn) : 0, drift);
    for (uint32_t i = 0; i < count; i++)
        particles_slow_down(&velocities[i], p->top_speed);
}

static double read_temperature(const particle_box *p, physd_setting s, double fallback) {
    const double temperature = physd_read_double(s, "temperature", fallback, 0, 1e12);
    if (temperature > p->top_temperature)
        physd_refuse_setting(
            s, "temperature",
            "must be at most %g J for a step this long; raise inner_steps (got %g)",
            p->top_temperature, temperature);
    return temperature;
}

uint32_t particles_stage(particle_box *p, physd_setting s, uint64_t *seed) {
    const span where = read_span(p, s);
    const uint32_t wanted =
        physd_given(s, "count") ? physd_read_u32(s, "count", 1, 1, PARTICLES_MAX) : 0;
    const double spacing = physd_read_double(s, "spacing", rest_spacing * p->sigma,
                                             least_spacing * p->sigma, SWARM_FARTHEST);
    const double temperature = read_temperature(p, s, 0);
    const double3 drift = double3_read(s, "velocity", 0, p->top_speed);
    if (!sites_lay(&p->sites, where.min, where.max, spacing)) {
        physd_refuse_setting(
            s, "spacing", "gives more than %d sites; widen it, or narrow min and max", MAX_SITES);
        return 0;
    }
    const uint32_t count = place(p, s, wanted);
    thermalize(p, p->velocities + p->count, count, temperature, drift, seed);
    return count;
}

static physd_status add_particles(particle_box *p, physd_request *request, physd_setting s) {
    uint64_t seed = p->seed;
    const uint32_t count = particles_stage(p, s, &seed);
    TRY(physd_request_status(request));
    p->seed = seed;
    p->count += count;
    particles_find_forces(p);
    return PHYSD_OK;
}

// ---- The other orders ---------------------------------------------------------------------------

static physd_status remove_particles(particle_box *p, physd_request *request, physd_setting s) {
    const double3 min = double3_read(s, "min", -SWARM_FARTHEST, SWARM_FARTHEST);
    const double3 max = double3_read(s, "max", SWARM_FARTHEST, SWARM_FARTHEST);
    if (!double3_within(min, min, max))
        physd_refuse_setting(s, "max", "must not be below min");
    TRY(physd_request_status(request));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < p->count; i++) {
        if (double3_within(p->positions[i], min, max))
            continue;
        p->positions[kept] = p->positions[i];
        p->velocities[kept++] = p->velocities[i];
    }
    p->count = kept;
    particles_find_forces(p);
    return PHYSD_OK;
}

static physd_status set_temperature(particle_box *p, physd_request *request, physd_setting s) {
    const double temperature = read_temperature(p, s, PHYSD_REQUIRED);
    TRY(physd_request_status(request));
    thermalize(p, p->velocities, p->count, temperature, particles_mean(p->velocities, p->count),
               &p->seed);
    return PHYSD_OK;
}

thermostat particles_read_thermostat(const particle_box *p, physd_setting s) {
    const double seconds = physd_read_double(s, "seconds", 1, 0, 1e6);
    return (thermostat){read_temperature(p, s, seconds > 0 ? PHYSD_REQUIRED : 0), seconds};
}

static physd_status set_thermostat(particle_box *p, physd_request *request, physd_setting s) {
    const thermostat wanted = particles_read_thermostat(p, s);
    TRY(physd_request_status(request));
    p->thermostat = wanted;
    return PHYSD_OK;
}

physd_status particles_order(void *self, physd_request *request) {
    static const char *const names[] = {"add_particles", "remove_particles", "set_temperature",
                                        "set_thermostat", NULL};
    static physd_status (*const handlers[])(particle_box *, physd_request *, physd_setting) = {
        add_particles, remove_particles, set_temperature, set_thermostat};
    const physd_setting s = physd_request_json(request);
    return handlers[physd_read_choice(s, "type", PHYSD_REQUIRED, names)](self, request, s);
}
