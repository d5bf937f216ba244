// A substep of THRM: sources, heaters and bodies once, then conduction in inner steps.
#include "server/laws/heat/heat.h"

static uint32_t stride_along(const physd_grid *grid, int axis) {
    return physd_grid_index(grid, axis == 0, axis == 1, axis == 2);
}

// The cells that have a neighbour on their upper side along the axis.
static cell_block below_faces(const physd_grid *grid, int axis) {
    cell_block b = block_whole(grid);
    b.end[axis]--;
    return b;
}

static cell_block along_side(const physd_grid *grid, int side) {
    cell_block b = block_whole(grid);
    const int axis = side / 2;
    b.first[axis] = side % 2 ? b.end[axis] - 1 : 0;
    b.end[axis] = b.first[axis] + 1;
    return b;
}

// ---- Conductances, in W/K -----------------------------------------------------------------------

// Two half cells in series.
static double between(const heat_grid *g, const heat_material *a, const heat_material *b) {
    const double sum = a->conductivity + b->conductivity, cell = physd_fix_to_double(g->grid.cell);
    return sum > 0 ? 2 * a->conductivity * b->conductivity / sum * cell : 0;
}

// Half a cell, then the film.
static double to_outside(const heat_grid *g, const heat_material *m, const heat_side *side) {
    const double cell = physd_fix_to_double(g->grid.cell);
    if (!side->open || m->conductivity == 0)
        return 0;
    return cell * cell / (cell / 2 / m->conductivity + side->resistance);
}

static double conductance_around(const heat_grid *g, uint32_t cell) {
    const heat_material *m = heat_material_at(g, cell);
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t stride = stride_along(&g->grid, axis), count = g->grid.counts[axis];
        const uint32_t at = cell / stride % count;
        sum += at > 0 ? between(g, m, heat_material_at(g, cell - stride))
                      : to_outside(g, m, &g->sides[2 * axis]);
        sum += at + 1 < count ? between(g, m, heat_material_at(g, cell + stride))
                              : to_outside(g, m, &g->sides[2 * axis + 1]);
    }
    return sum;
}

// Forward Euler is stable while dt < C / G in every cell. Past half of that the finest ripple
// flips its sign at each step, and a law that answers the temperature a substep late would feed it.
double heat_steps_needed(const heat_grid *g, double h) {
    double fastest = 0;
    for (uint32_t i = 0; i < g->cells; i++) {
        const double rate =
            conductance_around(g, i) / physd_fix_to_double(heat_material_at(g, i)->capacity);
        fastest = rate > fastest ? rate : fastest;
    }
    return 2 * h * fastest;
}

void heat_prepare_faces(heat_grid *g, double dt) {
    for (heat_material *m = g->materials; m < g->materials + g->material_count; m++) {
        for (uint32_t i = 0; i < g->material_count; i++)
            m->to_material[i] = physd_fix_from_double(between(g, m, &g->materials[i]) * dt);
        for (int i = 0; i < HEAT_SIDES; i++)
            m->to_side[i] = physd_fix_from_double(to_outside(g, m, &g->sides[i]) * dt);
    }
}

// ---- Heat that comes in -------------------------------------------------------------------------

static bool sources_fit(const heat_grid *g, const physd_field *sources, physd_indices cells) {
    for (const uint32_t *cell = cells.items; cell < cells.items + cells.count; cell++) {
        const physd_fix most = heat_material_at(g, *cell)->capacity * HEAT_FAULT_TEMPERATURE;
        const physd_fix amount = sources->values[*cell];
        if (amount > most - g->heat[*cell] || amount < -most - g->heat[*cell])
            return false;
    }
    return true;
}

static physd_law_result take_sources(heat_grid *g, physd_substep *step) {
    const physd_field *sources;
    if (physd_get_field(step, g->source_field, &sources) != PHYSD_OK)
        return PHYSD_LAW_INVALID_STATE;
    const physd_indices cells = physd_nonzero_samples(step, sources);
    if (!sources_fit(g, sources, cells))
        return PHYSD_LAW_OUT_OF_RANGE;
    for (const uint32_t *cell = cells.items; cell < cells.items + cells.count; cell++) {
        g->heat[*cell] += sources->values[*cell];
        g->received.sources = physd_fix_add(g->received.sources, sources->values[*cell]);
    }
    return PHYSD_LAW_OK;
}

// Adds as much of `amount` as does not take the heat past `limit`.
static void supply(heat_grid *g, physd_fix *heat, physd_fix amount, physd_fix limit) {
    const physd_fix room = limit - *heat;
    amount = amount > 0 ? physd_fix_max(0, physd_fix_min(amount, room))
                        : physd_fix_min(0, physd_fix_max(amount, room));
    *heat += amount;
    g->received.heaters = physd_fix_add(g->received.heaters, amount);
}

static void run_heater(heat_grid *g, const heater *h, physd_fix seconds) {
    if (h->power == 0 || block_size(h->cells) == 0)
        return;
    const physd_fix each = physd_fix_mul(h->power, seconds) / block_size(h->cells);
    FOR_EACH_CELL (i, &g->grid, h->cells)
        supply(g, &g->heat[i], each,
               physd_fix_mul(heat_material_at(g, i)->capacity, h->temperature));
}

// Each cell meets its share of the body by a backward Euler step, which cannot overshoot.
static void exchange(heat_grid *g, heat_body *b, physd_substep *step) {
    const physd_fix limit = b->capacity * HEAT_MAX_TEMPERATURE;
    supply(g, &b->heat, physd_fix_mul(b->power, step->h), b->power > 0 ? limit : -limit);

    const double passes = physd_fix_to_double(physd_fix_mul(b->conductance, step->h));
    physd_law_body body;
    if (passes == 0 || physd_get_body(step, b->slot, PHYSD_PART_EXTENT, &body) != PHYSD_OK)
        return;
    const cell_block under = block_under(&g->grid, body.min, body.max);
    const double resistance =
        block_size(under) * (1 / passes + 1 / physd_fix_to_double(b->capacity));
    const physd_fix temperature = physd_fix_div(b->heat, b->capacity);
    FOR_EACH_CELL (i, &g->grid, under) {
        const double inverse = physd_fix_to_double(heat_material_at(g, i)->inverse_capacity);
        const physd_fix moved = physd_fix_mul(physd_fix_from_double(1 / (resistance + inverse)),
                                              temperature - heat_temperature_at(g, i));
        g->heat[i] += moved;
        b->heat -= moved;
    }
}

// ---- Conduction ---------------------------------------------------------------------------------

static void take_temperatures(const heat_grid *g, physd_fix *temperatures) {
    for (uint32_t i = 0; i < g->cells; i++)
        temperatures[i] = heat_temperature_at(g, i);
}

static void conduct_along(heat_grid *g, int axis, const physd_fix *temperatures) {
    const uint32_t stride = stride_along(&g->grid, axis);
    const cell_block lower = below_faces(&g->grid, axis);
    const uint8_t *material_of = g->material_of;
    physd_fix *heat = g->heat;
    FOR_EACH_CELL (i, &g->grid, lower) {
        const uint32_t j = i + stride;
        const physd_fix moved =
            physd_fix_mul(g->materials[material_of[i]].to_material[material_of[j]],
                          temperatures[i] - temperatures[j]);
        heat[i] -= moved;
        heat[j] += moved;
    }
}

static void conduct_through(heat_grid *g, int side, const physd_fix *temperatures) {
    const cell_block edge = along_side(&g->grid, side);
    FOR_EACH_CELL (i, &g->grid, edge) {
        const physd_fix moved = physd_fix_mul(heat_material_at(g, i)->to_side[side],
                                              g->sides[side].temperature - temperatures[i]);
        g->heat[i] += moved;
        g->received.boundaries = physd_fix_add(g->received.boundaries, moved);
    }
}

static void conduct(heat_grid *g, physd_fix *temperatures) {
    take_temperatures(g, temperatures);
    for (int axis = 0; axis < 3; axis++)
        conduct_along(g, axis, temperatures);
    for (int side = 0; side < HEAT_SIDES; side++)
        if (g->sides[side].open)
            conduct_through(g, side, temperatures);
}

// ---- The substep --------------------------------------------------------------------------------

// The field keeps its values, so there is work only at the start, or if a client has set it.
static bool show_capacities(const heat_grid *g, physd_substep *step) {
    physd_buffer *out;
    const physd_field *shown;
    if (physd_get_field(step, g->capacity_field, &shown) != PHYSD_OK ||
        physd_get_buffer(step, g->capacity_field, &out) != PHYSD_OK)
        return false;
    const physd_indices changed = physd_changed_samples(step, shown);
    for (const uint32_t *cell = changed.items; cell < changed.items + changed.count; cell++)
        if (shown->values[*cell] != heat_material_at(g, *cell)->capacity)
            *physd_sample(out, *cell) = heat_material_at(g, *cell)->capacity;
    return true;
}

// Once the sources fit, nothing can fail: no later stage makes a new extreme of temperature.
physd_law_result heat_substep(void *self, physd_substep *step) {
    heat_grid *g = self;
    physd_buffer *out;
    if (physd_get_buffer(step, g->temperature_field, &out) != PHYSD_OK ||
        (g->has_capacities && !show_capacities(g, step)))
        return PHYSD_LAW_INVALID_STATE;
    const physd_law_result result = g->has_sources ? take_sources(g, step) : PHYSD_LAW_OK;
    if (result != PHYSD_LAW_OK)
        return result;

    for (const heater *h = g->heaters; h < g->heaters + HEAT_MAX_HEATERS; h++)
        run_heater(g, h, step->h);
    for (heat_body *b = g->bodies; b < g->bodies + g->body_count; b++)
        exchange(g, b, step);
    physd_fix *temperatures = physd_all_samples(out);
    for (uint32_t i = 0; i < g->inner_steps; i++)
        conduct(g, temperatures);
    take_temperatures(g, temperatures);
    return PHYSD_LAW_OK;
}
