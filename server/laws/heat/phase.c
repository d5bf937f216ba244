// PHAS: melting, freezing and boiling, as a source of latent heat for THRM. See docs/laws-heat.md.
//
// The state is the latent heat that each cell holds: 0 when solid, `fusion` when liquid, and
// `fusion + vaporization` when vapour. In between, whatever heat takes the cell off its melting or
// boiling point is moved into that store, through THRM's source field.
#include "server/laws/builtin.h"
#include "server/laws/heat/block.h"

enum { MAX_REGIONS = 64, MAX_CELLS = 1 << 21 };

// A collider is rebuilt wherever its field changes, so what is shown moves in this many steps.
enum { SHOWN_STEPS = 64 };

// In J, of the whole grid.
static const double most_latent_heat = 1e18;

// A field that the law may have been given to write to.
typedef struct outlet {
    uint32_t id;
    bool given;
} outlet;

typedef struct phase_grid {
    uint32_t temperature_field, source_field, capacity_field;
    outlet phase_field, melt_field;
    physd_fix melt_depth;
    physd_fix melting_point, boiling_point;
    physd_fix mass, fusion, vaporization; // of a cell: kg, J and J
    uint32_t *cells, count;               // those that hold the substance, ascending
    physd_fix *latent;                    // for each of them
} phase_grid;

// ---- Settings -----------------------------------------------------------------------------------

static outlet read_outlet(physd_setting s, const char *key, const physd_grid *grid,
                          const phase_grid *p) {
    if (!physd_given(s, key))
        return (outlet){0};
    const uint32_t id = block_read_field(s, key, PHYSD_FIELD_REPLACE, grid)->id;
    if (id == p->temperature_field || id == p->capacity_field ||
        (p->phase_field.given && id == p->phase_field.id))
        physd_refuse_setting(s, key, "must be a field of its own, and field %u is not", id);
    return (outlet){id, true};
}

static physd_grid read_fields(phase_grid *p, physd_setting s) {
    const physd_field *first = block_read_field(s, "temperature_field", PHYSD_FIELD_REPLACE, NULL);
    const physd_grid grid = first->grid;
    p->temperature_field = first->id;
    if (first->count > MAX_CELLS)
        physd_refuse_setting(s, "temperature_field", "has %u cells; phase takes at most %d",
                             first->count, MAX_CELLS);
    p->source_field = block_read_field(s, "source_field", PHYSD_FIELD_SUM, &grid)->id;
    p->capacity_field = block_read_field(s, "capacity_field", PHYSD_FIELD_REPLACE, &grid)->id;
    if (p->capacity_field == p->temperature_field)
        physd_refuse_setting(s, "capacity_field", "must not be temperature_field");
    p->phase_field = read_outlet(s, "phase_field", &grid, p);
    p->melt_field = read_outlet(s, "melt_field", &grid, p);
    return grid;
}

static physd_fix read_latent_heat(physd_setting s, const char *key, double fallback, double mass,
                                  uint32_t cells) {
    const double heat = mass * physd_read_double(s, key, fallback, 1e-3, 1e9);
    if (heat < 1e-9 || heat * cells > most_latent_heat)
        physd_refuse_setting(s, key,
                             "comes to %g J a cell; it must be from 1e-9 to %g on this grid", heat,
                             most_latent_heat / cells);
    return physd_fix_from_double(heat);
}

// The defaults are water's.
static void read_substance(phase_grid *p, physd_setting s, const physd_grid *grid) {
    const uint32_t cells = block_size(block_whole(grid));
    const double cell = physd_fix_to_double(grid->cell);
    const double mass = physd_read_double(s, "density", 1000, 1e-3, 1e6) * cell * cell * cell;
    if (mass * cells > 1e18)
        physd_refuse_setting(s, "density", "gives the grid %g kg; the limit is 1e18", mass * cells);
    p->mass = physd_fix_from_double(mass);
    p->fusion = read_latent_heat(s, "heat_of_fusion", 334e3, mass, cells);
    p->vaporization = read_latent_heat(s, "heat_of_vaporization", 2257e3, mass, cells);
    p->melting_point = physd_read_fix(s, "melting_point", 0, -1e4, 1e4);
    p->boiling_point = physd_read_fix(s, "boiling_point", 100, -1e4, 1e4);
    if (p->boiling_point <= p->melting_point)
        physd_refuse_setting(s, "boiling_point", "must be above melting_point, %g (got %g)",
                             physd_fix_to_double(p->melting_point),
                             physd_fix_to_double(p->boiling_point));
    p->melt_depth = physd_read_fix(s, "melt_depth", 4 * cell, 0, 1e5);
}

// Paints the regions on the whole grid, and then closes up the cells that hold nothing.
static void read_regions(phase_grid *p, physd_setting list, const physd_grid *grid) {
    static const char *const names[] = {"solid", "liquid", "vapor", "none", NULL};
    const physd_fix none = -1, latent_of[] = {0, p->fusion, p->fusion + p->vaporization, none};
    const uint32_t regions = physd_read_count(list, 0, MAX_REGIONS);
    const uint32_t cells = block_size(block_whole(grid));
    for (uint32_t i = 0; i < cells; i++)
        p->latent[i] = regions ? none : 0;
    for (uint32_t k = 0; k < regions; k++) {
        const physd_setting region = physd_item(list, k);
        const cell_block block = block_read(region, grid);
        const physd_fix latent = latent_of[physd_read_choice(region, "phase", 0, names)];
        FOR_EACH_CELL (i, grid, block)
            p->latent[i] = latent;
    }
    for (uint32_t i = 0; i < cells; i++) {
        p->cells[p->count] = i;
        p->latent[p->count] = p->latent[i];
        p->count += p->latent[i] != none;
    }
}

static void *create(physd_setup *setup) {
    phase_grid *p = PHYSD_NEW(setup, phase_grid, 1);
    if (!p)
        return NULL;
    const physd_grid grid = read_fields(p, setup->settings);
    if (physd_refused(setup))
        return NULL;
    read_substance(p, setup->settings, &grid);
    p->cells = PHYSD_NEW(setup, uint32_t, block_size(block_whole(&grid)));
    p->latent = PHYSD_NEW(setup, physd_fix, block_size(block_whole(&grid)));
    if (!physd_refused(setup))
        read_regions(p, physd_key(setup->settings, "regions"), &grid);
    return p;
}

static uint32_t ports(const void *self, physd_port *out) {
    const phase_grid *p = self;
    uint32_t count = 0;
    out[count++] = (physd_port){p->temperature_field, PHYSD_ACCESS_READ_COMMITTED};
    out[count++] = (physd_port){p->capacity_field, PHYSD_ACCESS_READ_COMMITTED};
    out[count++] = (physd_port){p->source_field, PHYSD_ACCESS_READ_COMMITTED};
    out[count++] = (physd_port){p->source_field, PHYSD_ACCESS_WRITE};
    if (p->phase_field.given)
        out[count++] = (physd_port){p->phase_field.id, PHYSD_ACCESS_WRITE};
    if (p->melt_field.given)
        out[count++] = (physd_port){p->melt_field.id, PHYSD_ACCESS_WRITE};
    return count;
}

// ---- The substep --------------------------------------------------------------------------------

typedef struct heat_fields {
    const physd_field *temperatures, *capacities, *sources;
} heat_fields;

// The heat that a cell has above that temperature, counting the sources that THRM has yet to add.
static physd_fix excess_over(physd_fix point, const heat_fields *in, uint32_t cell,
                             bool *overflow) {
    const physd_fix above = physd_fix_sub_checked(in->temperatures->values[cell], point, overflow);
    const physd_fix heat = physd_fix_mul_checked(in->capacities->values[cell], above, overflow);
    return physd_fix_add_checked(heat, in->sources->values[cell], overflow);
}

// Most cells are, and this spares them the products.
static bool is_settled(const phase_grid *p, physd_fix latent, physd_fix temperature) {
    if (temperature <= p->melting_point)
        return latent == 0;
    return latent == p->fusion + (temperature <= p->boiling_point ? 0 : p->vaporization);
}

// Half of the excess, since some of it is conducted away before this reaches THRM. Taking all of
// it would ring where conduction is fast.
static physd_fix uptake(const phase_grid *p, physd_fix latent, const heat_fields *in, uint32_t cell,
                        bool *overflow) {
    const physd_fix to_liquid = p->fusion - latent, temperature = in->temperatures->values[cell];
    if (in->sources->values[cell] == 0 && is_settled(p, latent, temperature))
        return 0;
    if (to_liquid >= 0) {
        const physd_fix excess = excess_over(p->melting_point, in, cell, overflow);
        if (to_liquid > 0 || excess < 0)
            return physd_fix_max(-latent, physd_fix_min(excess / 2, to_liquid));
    }
    const physd_fix excess = excess_over(p->boiling_point, in, cell, overflow);
    return physd_fix_max(to_liquid, physd_fix_min(excess / 2, to_liquid + p->vaporization));
}

// From 0 for solid through 1 for liquid to 2 for vapour.
static physd_fix phase_of(const phase_grid *p, physd_fix latent) {
    if (latent == 0 || latent == p->fusion)
        return latent ? PHYSD_FIX_ONE : 0;
    const physd_fix phase =
        latent < p->fusion ? physd_fix_div(latent, p->fusion)
                           : PHYSD_FIX_ONE + physd_fix_div(latent - p->fusion, p->vaporization);
    return phase - phase % (PHYSD_FIX_ONE / SHOWN_STEPS);
}

static void show(physd_buffer *out, uint32_t cell, physd_fix value) {
    if (out && out->values[cell] != value)
        *physd_sample(out, cell) = value;
}

static void show_phases(const phase_grid *p, physd_buffer *phases, physd_buffer *melt) {
    for (uint32_t i = 0; (phases || melt) && i < p->count; i++) {
        const physd_fix phase = phase_of(p, p->latent[i]);
        show(phases, p->cells[i], phase);
        show(melt, p->cells[i], physd_fix_mul(p->melt_depth, physd_fix_min(phase, PHYSD_FIX_ONE)));
    }
}

// The fields that show the phase are written once a tick.
static bool open_outlet(physd_substep *step, outlet field, physd_buffer **out) {
    *out = NULL;
    return !field.given || step->index + 1 < step->count ||
           physd_get_buffer(step, field.id, out) == PHYSD_OK;
}

static physd_law_result substep(void *self, physd_substep *step) {
    phase_grid *p = self;
    heat_fields in;
    physd_buffer *released, *phases, *melt;
    if (physd_get_field(step, p->temperature_field, &in.temperatures) != PHYSD_OK ||
        physd_get_field(step, p->capacity_field, &in.capacities) != PHYSD_OK ||
        physd_get_field(step, p->source_field, &in.sources) != PHYSD_OK ||
        physd_get_buffer(step, p->source_field, &released) != PHYSD_OK ||
        !open_outlet(step, p->phase_field, &phases) || !open_outlet(step, p->melt_field, &melt))
        return PHYSD_LAW_INVALID_STATE;

    bool overflow = false;
    for (uint32_t i = 0; i < p->count; i++) {
        const uint32_t cell = p->cells[i];
        if (in.capacities->values[cell] > 0) // else THRM has not run yet
            show(released, cell, -uptake(p, p->latent[i], &in, cell, &overflow));
    }
    if (overflow)
        return PHYSD_LAW_OUT_OF_RANGE;
    for (uint32_t i = 0; i < p->count; i++)
        p->latent[i] -= released->values[p->cells[i]];
    show_phases(p, phases, melt);
    return PHYSD_LAW_OK;
}

static void observe(const void *self, physd_sink *sink) {
    const phase_grid *p = self;
    physd_fix latent = 0, of_fusion = 0;
    for (uint32_t i = 0; i < p->count; i++) {
        latent += p->latent[i];
        of_fusion += physd_fix_min(p->latent[i], p->fusion);
    }
    const physd_fix molten = physd_fix_mul(p->mass, physd_fix_div(of_fusion, p->fusion));
    const physd_fix vapor =
        physd_fix_mul(p->mass, physd_fix_div(latent - of_fusion, p->vaporization));
    physd_observe(sink, "solid_mass", p->mass * p->count - molten);
    physd_observe(sink, "liquid_mass", molten - vapor);
    physd_observe(sink, "vapor_mass", vapor);
    physd_observe(sink, "latent_heat", latent);
}

// ---- State: the latent heat of each cell that holds the substance -------------------------------

static void write_state(const void *self, physd_writer *out) {
    const phase_grid *p = self;
    physd_put_fixes(out, p->latent, p->count);
}

static physd_state_verdict check_state(const void *self, physd_reader *in, size_t *expected) {
    const phase_grid *p = self;
    *expected = p->count * sizeof(physd_fix128);
    if (in->size != *expected)
        return PHYSD_STATE_WRONG_LENGTH;
    for (uint32_t i = 0; i < p->count; i++) {
        const physd_fix latent = physd_get_fix(in);
        if (latent < 0 || latent > p->fusion + p->vaporization)
            return PHYSD_STATE_INVALID_VALUE;
    }
    return PHYSD_STATE_OK;
}

static void read_state(void *self, physd_reader *in) {
    phase_grid *p = self;
    physd_get_fixes(in, p->latent, p->count);
}

const physd_law phase_law = {
    PHYSD_LAW_HEAD,
    .kind = PHYSD_KIND('P', 'H', 'A', 'S'),
    .name = "phase_change",
    .create = create,
    .substep = substep,
    .ports = ports,
    .observe = observe,
    .write_state = write_state,
    .check_state = check_state,
    .read_state = read_state,
};
