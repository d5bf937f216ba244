// THRM's state as bytes: the count of bodies (u32), the ledger, the heaters (a block as six u32,
// power, temperature), each cell's heat, and the bodies (slot as u32, then four numbers).
#include "server/laws/heat/heat.h"

enum {
    FIX_BYTES = sizeof(physd_fix128),
    HEAD_BYTES = sizeof(uint32_t) + 3 * FIX_BYTES,
    HEATER_BYTES = sizeof(cell_block) + 2 * FIX_BYTES,
    BODY_BYTES = sizeof(uint32_t) + 4 * FIX_BYTES,
};

void heat_write_state(const void *self, physd_writer *out) {
    const heat_grid *g = self;
    const heat_ledger *in = &g->received;
    physd_put(out, &g->body_count, sizeof g->body_count);
    physd_put_fixes(out, (physd_fix[]){in->sources, in->heaters, in->boundaries}, 3);
    for (const heater *h = g->heaters; h < g->heaters + HEAT_MAX_HEATERS; h++) {
        physd_put(out, &h->cells, sizeof h->cells);
        physd_put_fixes(out, (physd_fix[]){h->power, h->temperature}, 2);
    }
    physd_put_fixes(out, g->heat, g->cells);
    for (const heat_body *b = g->bodies; b < g->bodies + g->body_count; b++) {
        physd_put(out, &b->slot, sizeof b->slot);
        physd_put_fixes(out, (physd_fix[]){b->capacity, b->conductance, b->power, b->heat}, 4);
    }
}

static heater get_heater(physd_reader *in) {
    heater h;
    physd_get(in, &h.cells, sizeof h.cells);
    h.power = physd_get_fix(in);
    h.temperature = physd_get_fix(in);
    return h;
}

static heat_body get_body(physd_reader *in) {
    heat_body b;
    physd_get(in, &b.slot, sizeof b.slot);
    b.capacity = physd_get_fix(in);
    b.conductance = physd_get_fix(in);
    b.power = physd_get_fix(in);
    b.heat = physd_get_fix(in);
    return b;
}

static bool within(physd_fix value, double min, double max) {
    return value >= physd_fix_from_double(min) && value <= physd_fix_from_double(max);
}

// Rounding may leave a hair more than the limit, and twice as much still overflows nothing.
static bool holds(physd_fix heat, physd_fix capacity) {
    return physd_fix_magnitude(heat) <= (physd_ufix)capacity * 2 * HEAT_FAULT_TEMPERATURE;
}

static bool is_sound_heater(const heat_grid *g, heater h) {
    return block_is_within(h.cells, &g->grid) && within(h.power, -HEAT_MAX_POWER, HEAT_MAX_POWER) &&
           within(h.temperature, -HEAT_MAX_TEMPERATURE, HEAT_MAX_TEMPERATURE);
}

static bool is_sound_body(const heat_grid *g, heat_body b) {
    return b.slot < g->slots && within(b.capacity, HEAT_MIN_CAPACITY, HEAT_MAX_BODY_CAPACITY) &&
           within(b.conductance, 0, HEAT_MAX_POWER) &&
           within(b.power, -HEAT_MAX_POWER, HEAT_MAX_POWER) && holds(b.heat, b.capacity);
}

physd_state_verdict heat_check_state(const void *self, physd_reader *in, size_t *expected) {
    const heat_grid *g = self;
    uint32_t bodies;
    physd_get(in, &bodies, sizeof bodies);
    *expected = HEAD_BYTES + HEAT_MAX_HEATERS * HEATER_BYTES + (size_t)g->cells * FIX_BYTES +
                (size_t)bodies * BODY_BYTES;
    if (in->size != *expected)
        return PHYSD_STATE_WRONG_LENGTH;

    bool sound = bodies <= HEAT_MAX_BODIES;
    in->at = HEAD_BYTES;
    for (uint32_t i = 0; sound && i < HEAT_MAX_HEATERS; i++)
        sound = is_sound_heater(g, get_heater(in));
    for (uint32_t i = 0; sound && i < g->cells; i++)
        sound = holds(physd_get_fix(in), heat_material_at(g, i)->capacity);
    for (uint32_t i = 0, least_slot = 0; sound && i < bodies; i++) {
        const heat_body b = get_body(in);
        sound = b.slot >= least_slot && is_sound_body(g, b);
        least_slot = b.slot + 1;
    }
    return sound ? PHYSD_STATE_OK : PHYSD_STATE_INVALID_VALUE;
}

void heat_read_state(void *self, physd_reader *in) {
    heat_grid *g = self;
    physd_get(in, &g->body_count, sizeof g->body_count);
    g->received.sources = physd_get_fix(in);
    g->received.heaters = physd_get_fix(in);
    g->received.boundaries = physd_get_fix(in);
    for (uint32_t i = 0; i < HEAT_MAX_HEATERS; i++)
        g->heaters[i] = get_heater(in);
    physd_get_fixes(in, g->heat, g->cells);
    for (uint32_t i = 0; i < g->body_count; i++)
        g->bodies[i] = get_body(in);
}
