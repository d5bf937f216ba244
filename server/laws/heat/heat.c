// What THRM shows to the world.
#include "server/laws/heat/heat.h"

#include "server/laws/builtin.h"

static physd_step_rule step_rule(const void *self) {
    (void)self;
    return (physd_step_rule){.stepping = PHYSD_STEP_SUBCYCLE};
}

static uint32_t ports(const void *self, physd_port *out) {
    const heat_grid *g = self;
    uint32_t count = 0;
    out[count++] = (physd_port){g->temperature_field, PHYSD_ACCESS_WRITE};
    if (g->has_sources)
        out[count++] = (physd_port){g->source_field, PHYSD_ACCESS_READ_COMMITTED};
    if (g->has_capacities) {
        out[count++] = (physd_port){g->capacity_field, PHYSD_ACCESS_WRITE};
        out[count++] = (physd_port){g->capacity_field, PHYSD_ACCESS_READ_COMMITTED};
    }
    return count;
}

static void observe(const void *self, physd_sink *sink) {
    const heat_grid *g = self;
    physd_fix heat = 0, body_heat = 0, sum = 0, min = PHYSD_FIX_MAX, max = PHYSD_FIX_MIN;
    for (uint32_t i = 0; i < g->cells; i++) {
        const physd_fix temperature = heat_temperature_at(g, i);
        heat += g->heat[i];
        sum += temperature;
        min = physd_fix_min(min, temperature);
        max = physd_fix_max(max, temperature);
    }
    for (uint32_t i = 0; i < g->body_count; i++)
        body_heat += g->bodies[i].heat;
    physd_observe(sink, "heat", heat);
    physd_observe(sink, "body_heat", body_heat);
    physd_observe(sink, "min_temperature", min);
    physd_observe(sink, "mean_temperature", sum / (g->cells ? g->cells : 1));
    physd_observe(sink, "max_temperature", max);
    physd_observe(sink, "from_sources", g->received.sources);
    physd_observe(sink, "from_heaters", g->received.heaters);
    physd_observe(sink, "from_boundaries", g->received.boundaries);
    physd_observe(sink, "inner_steps", physd_fix_from_int(g->inner_steps));
}

static void publish(void *self, bool afresh) {
    (void)afresh;
    const heat_grid *g = self;
    heat_body_row *row = g->body_table->rows;
    for (const heat_body *b = g->bodies; b < g->bodies + g->body_count; b++)
        *row++ = (heat_body_row){b->slot,
                                 (float)physd_fix_to_double(physd_fix_div(b->heat, b->capacity))};
    g->body_table->count = g->body_count;
    physd_rows_changed(g->body_table, 0, g->body_count);
}

const physd_law heat_law = {
    PHYSD_LAW_HEAD,
    .kind = PHYSD_KIND('T', 'H', 'R', 'M'),
    .name = "heat",
    .create = heat_create,
    .substep = heat_substep,
    .step_rule = step_rule,
    .ports = ports,
    .observe = observe,
    .forget_body = heat_forget_body,
    .write_state = heat_write_state,
    .check_state = heat_check_state,
    .read_state = heat_read_state,
    .order = heat_order,
    .publish = publish,
};
