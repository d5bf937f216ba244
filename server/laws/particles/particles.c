// MDVV's settings, its state, and what it shows to the world.
#include "server/laws/particles/particles.h"

#include "server/laws/builtin.h"

enum { MAX_BATCHES = 256, MAX_INNER_STEPS = 16, DEFAULT_CAPACITY = 1 << 16 };

// In the particles' own time, sigma * sqrt(mass / epsilon): the longest step that follows a
// liquid's vibrations, and the one that is chosen if it can be.
static const double longest_step = 0.01, usual_step = 0.005;

// In sigmas. Two particles that close faster step too deep into each other, and gain energy.
static const double longest_move = 0.05;

// ---- Settings -----------------------------------------------------------------------------------

static void read_box(particle_box *p, physd_setting s) {
    p->min = double3_read(s, "min", PHYSD_REQUIRED, SWARM_FARTHEST);
    p->max = double3_read(s, "max", PHYSD_REQUIRED, SWARM_FARTHEST);
    p->cells.min = p->min;
    p->cells.size = p->max - p->min;
    const physd_setting periodic = physd_key(s, "periodic");
    const bool given = physd_given(periodic, NULL) && physd_read_count(periodic, 3, 3);
    for (uint32_t i = 0; i < 3; i++) {
        p->cells.periodic[i] = given && physd_read_bool(physd_item(periodic, i), NULL, false);
        const double shortest = p->cells.periodic[i] ? 2 * p->cutoff : p->sigma;
        if (p->cells.size[i] < shortest)
            physd_refuse_setting(s, "max", "must be at least %g above min along %c: %s (got %g)",
                                 shortest, 'x' + i,
                                 p->cells.periodic[i] ? "two cutoffs, to be periodic" : "one sigma",
                                 p->cells.size[i]);
    }
}

static void choose_step(particle_box *p, physd_setting s, physd_fix h) {
    const double substep = physd_fix_to_double(h) / (p->sigma * sqrt(p->mass / p->epsilon));
    const uint32_t steps =
        physd_read_u32(s, "inner_steps", clamp_d(ceil(substep / usual_step), 1, MAX_INNER_STEPS), 1,
                       MAX_INNER_STEPS);
    const double needed = ceil(substep / longest_step);
    if (needed > MAX_INNER_STEPS)
        physd_refuse_setting(s, "epsilon",
                             "needs %.0f inner steps a substep, of %d at most; lower it, or raise "
                             "mass, sigma or the world's substeps",
                             needed, MAX_INNER_STEPS);
    else if (needed > steps)
        physd_refuse_setting(s, "inner_steps", "must be at least %.0f for these particles (got %u)",
                             needed, steps);
    p->dt = h / steps;
    p->top_speed = longest_move * p->sigma / physd_fix_to_double(p->dt);
    p->top_temperature = p->mass * p->top_speed * p->top_speed / 3;
}

static void reserve(particle_box *p, physd_setup *setup) {
    p->positions = PHYSD_NEW(setup, double3, p->capacity);
    p->velocities = PHYSD_NEW(setup, double3, p->capacity);
    p->forces = PHYSD_NEW(setup, double3, p->capacity);
    p->sites.blocked = PHYSD_NEW(setup, bool, MAX_SITES);
    p->table = physd_add_table(setup, "particles", "position:f64*3 velocity:f32*3 radius:f32",
                               sizeof(particle_row), p->capacity);
    cell_list_reserve(&p->cells, setup, p->capacity);
}

static void *create(physd_setup *setup) {
    const physd_setting s = setup->settings;
    particle_box *p = PHYSD_NEW(setup, particle_box, 1);
    if (!p)
        return NULL;
    p->mass = physd_read_double(s, "mass", 1, 1e-6, 1e6);
    p->sigma = physd_read_double(s, "sigma", 1, 1e-3, 1e3);
    p->epsilon = physd_read_double(s, "epsilon", 1, 1e-12, 1e9);
    p->cutoff = p->sigma * physd_read_double(s, "cutoff", 2.5, 1.1, 5);
    p->gravity_scale = physd_read_double(s, "gravity_scale", 0, -1e3, 1e3);
    p->mask = swarm_read_mask(s);
    p->seed = physd_read_u32(s, "seed", 0, 0, UINT32_MAX);
    p->capacity = physd_read_u32(s, "max_particles", DEFAULT_CAPACITY, 1, PARTICLES_MAX);
    read_box(p, s);
    choose_step(p, s, setup->h);
    if (physd_given(s, "thermostat"))
        p->thermostat = particles_read_thermostat(p, physd_key(s, "thermostat"));
    reserve(p, setup);

    const physd_setting batches = physd_key(s, "particles");
    const uint32_t count = physd_read_count(batches, 0, MAX_BATCHES);
    for (uint32_t i = 0; i < count && !physd_refused(setup); i++)
        p->count += particles_stage(p, physd_item(batches, i), &p->seed);
    if (!physd_refused(setup))
        particles_find_forces(p);
    return p;
}

static physd_step_rule step_rule(const void *self) {
    const particle_box *p = self;
    return (physd_step_rule){PHYSD_STEP_FIXED, p->dt};
}

// ---- What it shows ------------------------------------------------------------------------------

static void observe(const void *self, physd_sink *sink) {
    static const char *const momentum[] = {"momentum_x", "momentum_y", "momentum_z"};
    const particle_box *p = self;
    const double3 drift = particles_mean(p->velocities, p->count), size = p->cells.size;
    const double temperature = particles_temperature(p->velocities, p->count, p->mass);
    const double kinetic = p->count * (3 * temperature + p->mass * double3_dot(drift, drift)) / 2;
    swarm_observe(sink, "particles", p->count);
    swarm_observe(sink, "energy", kinetic + p->totals.potential);
    swarm_observe(sink, "kinetic_energy", kinetic);
    swarm_observe(sink, "potential_energy", p->totals.potential);
    swarm_observe(sink, "temperature", temperature);
    swarm_observe(sink, "pressure",
                  (p->count * temperature + p->totals.virial / 3) / (size[0] * size[1] * size[2]));
    for (int i = 0; i < 3; i++)
        swarm_observe(sink, momentum[i], p->count * p->mass * drift[i]);
    swarm_observe(sink, "top_speed", p->top_speed);
    swarm_observe(sink, "slowed", (double)p->slowed);
    swarm_observe(sink, "pairs_tested", (double)p->totals.pairs_tested);
}

static void publish(void *self, bool afresh) {
    (void)afresh;
    const particle_box *p = self;
    particle_row *rows = p->table->rows;
    for (uint32_t i = 0; i < p->count; i++) {
        const double3 at = p->positions[i], v = p->velocities[i];
        rows[i] = (particle_row){
            {at[0], at[1], at[2]}, {(float)v[0], (float)v[1], (float)v[2]}, (float)(p->sigma / 2)};
    }
    p->table->count = p->count;
    physd_rows_changed(p->table, 0, p->count);
}

// ---- State: this head, then each particle's position and velocity as six doubles ----------------

typedef struct state_head {
    uint64_t count, seed, slowed;
    thermostat thermostat;
} state_head;

_Static_assert(sizeof(state_head) == 40, "snapshots hold it");

static void write_state(const void *self, physd_writer *out) {
    const particle_box *p = self;
    physd_put(out, &(state_head){p->count, p->seed, p->slowed, p->thermostat}, sizeof(state_head));
    for (uint32_t i = 0; i < p->count; i++) {
        double3_put(out, p->positions[i]);
        double3_put(out, p->velocities[i]);
    }
}

static physd_state_verdict check_state(const void *self, physd_reader *in, size_t *expected) {
    const particle_box *p = self;
    state_head head;
    physd_get(in, &head, sizeof head);
    if (head.count > p->capacity)
        return PHYSD_STATE_INVALID_VALUE;
    *expected = sizeof head + head.count * 2 * DOUBLE3_BYTES;
    if (in->size != *expected)
        return PHYSD_STATE_WRONG_LENGTH;
    const double3 fastest = double3_all(2 * p->top_speed);
    bool sound = in_range(head.thermostat.temperature, 0, p->top_temperature) &&
                 in_range(head.thermostat.seconds, 0, 1e6);
    for (uint32_t i = 0; sound && i < head.count; i++)
        sound = double3_within(double3_get(in), p->min, p->max) &&
                double3_within(double3_get(in), -fastest, fastest);
    return sound ? PHYSD_STATE_OK : PHYSD_STATE_INVALID_VALUE;
}

static void read_state(void *self, physd_reader *in) {
    particle_box *p = self;
    state_head head;
    physd_get(in, &head, sizeof head);
    p->count = (uint32_t)head.count;
    p->seed = head.seed;
    p->slowed = head.slowed;
    p->thermostat = head.thermostat;
    for (uint32_t i = 0; i < p->count; i++) {
        p->positions[i] = double3_get(in);
        p->velocities[i] = double3_get(in);
    }
    particles_find_forces(p);
}

const physd_law particles_law = {
    PHYSD_LAW_HEAD,
    .kind = PHYSD_KIND('M', 'D', 'V', 'V'),
    .name = "particles",
    .create = create,
    .substep = particles_substep,
    .step_rule = step_rule,
    .observe = observe,
    .write_state = write_state,
    .check_state = check_state,
    .read_state = read_state,
    .order = particles_order,
    .publish = publish,
};
