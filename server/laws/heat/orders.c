// What a client can tell a THRM between ticks. Each order reads all that it needs, and then acts.
#include "proto/error.h"
#include "server/laws/heat/heat.h"

static physd_fix read_temperature(physd_setting s, double fallback) {
    return physd_read_fix(s, "temperature", fallback, -HEAT_MAX_TEMPERATURE, HEAT_MAX_TEMPERATURE);
}

// Leaves the value as it is if the key is absent and not `required`.
static void update(physd_setting s, const char *key, bool required, double min, double max,
                   physd_fix *value) {
    if (required || physd_given(s, key))
        *value = physd_read_fix(s, key, PHYSD_REQUIRED, min, max);
}

// ---- Heaters ------------------------------------------------------------------------------------

void heat_read_heater(const heat_grid *g, physd_setting s, heater *h) {
    const physd_fix extreme = physd_fix_from_int(HEAT_MAX_TEMPERATURE);
    const bool fresh = block_size(h->cells) == 0;
    if (fresh || block_given(s))
        h->cells = block_read(s, &g->grid);
    update(s, "power", fresh, -HEAT_MAX_POWER, HEAT_MAX_POWER, &h->power);
    if (fresh || physd_fix_abs(h->temperature) == extreme)
        h->temperature = h->power < 0 ? -extreme : extreme;
    update(s, "temperature", false, -HEAT_MAX_TEMPERATURE, HEAT_MAX_TEMPERATURE, &h->temperature);
}

static physd_status set_heater(heat_grid *g, physd_request *request, physd_setting s) {
    const uint32_t index = physd_read_u32(s, "heater", PHYSD_REQUIRED, 0, HEAT_MAX_HEATERS - 1);
    heater h = g->heaters[index];
    heat_read_heater(g, s, &h);
    TRY(physd_request_status(request));
    g->heaters[index] = h;
    return PHYSD_OK;
}

// ---- Bodies -------------------------------------------------------------------------------------

// Where the slot is, or would go.
static heat_body *place_of(const heat_grid *g, uint32_t slot) {
    uint32_t low = 0, high = g->body_count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (g->bodies[middle].slot < slot)
            low = middle + 1;
        else
            high = middle;
    }
    return &g->bodies[low];
}

static size_t bytes_from(const heat_grid *g, const heat_body *b) {
    return (size_t)(g->bodies + g->body_count - b) * sizeof *b;
}

heat_body *heat_find_body(const heat_grid *g, uint32_t slot) {
    heat_body *b = place_of(g, slot);
    return b < g->bodies + g->body_count && b->slot == slot ? b : NULL;
}

void heat_put_body(heat_grid *g, const heat_body *body) {
    heat_body *at = place_of(g, body->slot);
    if (!heat_find_body(g, body->slot)) {
        memmove(at + 1, at, bytes_from(g, at));
        g->body_count++;
    }
    *at = *body;
}

void heat_forget_body(void *self, uint32_t slot) {
    heat_grid *g = self;
    heat_body *b = heat_find_body(g, slot);
    if (!b)
        return;
    memmove(b, b + 1, bytes_from(g, b + 1));
    g->body_count--;
}

heat_body heat_read_body(const heat_grid *g, physd_setting s) {
    const uint32_t slot = physd_read_u32(s, "body", PHYSD_REQUIRED, 0, g->slots - 1);
    const heat_body *old = heat_find_body(g, slot);
    heat_body b = old ? *old : (heat_body){.slot = slot};
    physd_fix temperature = old ? physd_fix_div(b.heat, b.capacity) : 0;
    update(s, "heat_capacity", !old, HEAT_MIN_CAPACITY, HEAT_MAX_BODY_CAPACITY, &b.capacity);
    update(s, "conductance", !old, 0, HEAT_MAX_POWER, &b.conductance);
    update(s, "power", false, -HEAT_MAX_POWER, HEAT_MAX_POWER, &b.power);
    update(s, "temperature", !old, -HEAT_MAX_TEMPERATURE, HEAT_MAX_TEMPERATURE, &temperature);
    if (!old || b.capacity != old->capacity || physd_given(s, "temperature"))
        b.heat = physd_fix_mul(b.capacity, temperature);
    return b;
}

static physd_status set_body(heat_grid *g, physd_request *request, physd_setting s) {
    const heat_body body = heat_read_body(g, s);
    TRY(physd_request_status(request));
    if (g->body_count == HEAT_MAX_BODIES && !heat_find_body(g, body.slot))
        return physd_refuse(request, PHYSD_CAPACITY,
                            "heat couples at most %d bodies; remove one first", HEAT_MAX_BODIES);
    heat_put_body(g, &body);
    return PHYSD_OK;
}

static physd_status remove_body(heat_grid *g, physd_request *request, physd_setting s) {
    const uint32_t slot = physd_read_u32(s, "body", PHYSD_REQUIRED, 0, g->slots - 1);
    TRY(physd_request_status(request));
    if (!heat_find_body(g, slot))
        return physd_refuse(request, PHYSD_NOT_FOUND, "body %u is not coupled to this heat", slot);
    heat_forget_body(g, slot);
    return PHYSD_OK;
}

// ---- Cells --------------------------------------------------------------------------------------

static physd_status add_heat(heat_grid *g, physd_request *request, physd_setting s) {
    const cell_block block = block_read(s, &g->grid);
    const physd_fix total = physd_read_fix(s, "heat", PHYSD_REQUIRED, -1e17, 1e17);
    TRY(physd_request_status(request));
    const physd_fix each = total / block_size(block);
    FOR_EACH_CELL (i, &g->grid, block) {
        const physd_fix capacity = heat_material_at(g, i)->capacity, heat = g->heat[i] + each;
        if ((each < 0 ? -heat : heat) > capacity * HEAT_MAX_TEMPERATURE)
            return physd_refuse(
                request, PHYSD_INVALID,
                "heat would take a cell to %.3g degrees; the limit is %d either way",
                physd_fix_to_double(heat) / physd_fix_to_double(capacity), HEAT_MAX_TEMPERATURE);
    }
    physd_fix left_over = total - each * block_size(block);
    FOR_EACH_CELL (i, &g->grid, block) {
        g->heat[i] += each + left_over;
        left_over = 0;
    }
    return PHYSD_OK;
}

static physd_status set_temperature(heat_grid *g, physd_request *request, physd_setting s) {
    const cell_block block = block_read(s, &g->grid);
    const physd_fix temperature = read_temperature(s, PHYSD_REQUIRED);
    TRY(physd_request_status(request));
    FOR_EACH_CELL (i, &g->grid, block)
        g->heat[i] = physd_fix_mul(heat_material_at(g, i)->capacity, temperature);
    return PHYSD_OK;
}

physd_status heat_order(void *self, physd_request *request) {
    static const char *const names[] = {"add_heat", "set_temperature", "set_heater",
                                        "set_body", "remove_body",     NULL};
    static physd_status (*const handlers[])(heat_grid *, physd_request *, physd_setting) = {
        add_heat, set_temperature, set_heater, set_body, remove_body};
    const physd_setting s = physd_request_json(request);
    return handlers[physd_read_choice(s, "type", PHYSD_REQUIRED, names)](self, request, s);
}
