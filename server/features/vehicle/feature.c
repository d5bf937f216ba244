// Vehicles as two features, one for each kind of constraint: their part in a body's life and in a
// tick.
#include "proto/capacity.h"
#include "server/dynamics/island_link.h"
#include "server/features/vehicle/bundle.h"

static void *create(const simulation *sim, memory *m) {
    const uint32_t count = vehicle_capacity(sim->config.max_bodies);
    vehicle_table *table = MEMORY_ARRAY(m, vehicle_table, 1);
    if (table)
        *table = (vehicle_table){.all = MEMORY_HOT_ARRAY(m, vehicle, count),
                                 .present = slot_set_create(m, count),
                                 .awake = slot_set_create(m, count),
                                 .due = slot_set_create(m, count)};
    return table;
}

// ---- Bodies -------------------------------------------------------------------------------------

static void wake_with_body(simulation *sim, uint32_t slot) {
    vehicle_table *table = vehicles_of(sim);
    if (table->present.count == 0 || !vehicle_on(sim, slot))
        return;
    slot_set_add(&table->awake, (uint32_t)(vehicle_on(sim, slot) - table->all));
    slot_set_add(&table->due, (uint32_t)(vehicle_on(sim, slot) - table->all));
}

// Ground that does not respond is in no island with what is parked on it.
static void wake_parked_on(simulation *sim, uint32_t slot) {
    const vehicle_table *table = vehicles_of(sim);
    if (table->awake.count == table->present.count || body_responds(sim, slot) ||
        wheels_ignore(sim, slot))
        return;
    tree_overlap near;
    tree_overlap_begin(&near, &sim->trees[TREE_MOVING],
                       aabb_grow(sim->bodies[slot].box, table->reach));
    for (uint32_t other; tree_overlap_next(&near, &other);) {
        vehicle *v = vehicle_on(sim, other);
        if (!v || body_is_awake(sim, other) || !body_responds(sim, other))
            continue;
        vehicle_tune(sim, v);
        if (vehicle_meets(sim, v, slot))
            island_wake_ring(sim, other);
    }
}

static void remove_with_body(simulation *sim, uint32_t slot) {
    if (vehicle_on(sim, slot))
        vehicle_remove(sim, (uint32_t)(vehicle_on(sim, slot) - vehicles_of(sim)->all));
}

// ---- Before the solver --------------------------------------------------------------------------

static void list_due(simulation *sim) {
    vehicle_table *table = vehicles_of(sim);
    if (table->awake.count < table->present.count)
        FOR_EACH_SLOT (slot, slot_set_list(&sim->drives.kinematic))
            wake_parked_on(sim, slot);
    slot_set_clear(&table->due);
    FOR_EACH_SLOT (slot, slot_set_list(&table->awake)) {
        if (body_is_awake(sim, table->all[slot].body))
            slot_set_add(&table->due, slot);
        else
            vehicle_follow_body(sim, slot); // it has been taken out of play
    }
}

typedef struct preparation {
    const simulation *sim;
    slot_list slots;
} preparation;

// Of a vehicle's many kilobytes, a tick uses the start and the wheels that it has.
static void prepare_some(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const preparation *p = context;
    vehicle *all = vehicles_of(p->sim)->all;
    for (uint32_t i = begin; i < end; i++) {
        const vehicle *next = &all[slot_ahead(p->slots, i + 1)],
                      *later = &all[slot_ahead(p->slots, i + 2)];
        prefetch(&all[slot_ahead(p->slots, i + 3)], offsetof(vehicle, settings.ratios));
        FOR_EACH_WHEEL (w, later)
            prefetch(w, sizeof *w);
        prefetch(&p->sim->bodies[later->body], sizeof(body));
        prefetch(&p->sim->rare_settings[later->body], sizeof(rare_settings));
        if (i + 1 < end) // or another thread may be writing them
            FOR_EACH_WHEEL (w, next)
                if (w->packet)
                    prefetch(w->packet, TREE_ITEM_BYTES);
        vehicle_prepare(p->sim, &all[p->slots.slots[i]]);
    }
}

// The ground that it wakes may be another vehicle, which is then due.
static void prepare_due(simulation *sim) {
    vehicle_table *table = vehicles_of(sim);
    while (table->due.count > 0) {
        preparation p = {sim, slot_set_take(&table->due)};
        workers_run(sim->workers, prepare_some, &p, 0, p.slots.count, 16);
        FOR_EACH_SLOT (slot, p.slots) {
            const vehicle *v = &table->all[slot];
            FOR_EACH_BIT (i, v->on_movable)
                if (body_responds(sim, v->wheels[i].shown.ground.slot))
                    island_wake_ring(sim, v->wheels[i].shown.ground.slot);
        }
    }
}

static void link_wheels(simulation *sim) {
    vehicle_table *table = vehicles_of(sim);
    FOR_EACH_SLOT (slot, slot_set_list(&table->awake)) {
        const vehicle *v = &table->all[slot];
        for (uint32_t i = 0; i < v->wheel_count; i++) {
            const uint32_t ground =
                v->on_movable >> i & 1 ? v->wheels[i].shown.ground.slot : v->body;
            sim->islands.edges[sim->islands.edge_count++] =
                (island_edge){body_responds(sim, ground) ? ground : v->body, v->body,
                              slot * PHYSD_MAX_WHEELS + i, 1, FEATURE_WHEEL};
            island_join(sim, v->body, ground, 1);
        }
    }
}

// An open throttle keeps it awake, and so does a tank's steering.
static void link_chassis(simulation *sim) {
    vehicle_table *table = vehicles_of(sim);
    FOR_EACH_SLOT (slot, slot_set_list(&table->awake)) {
        const vehicle *v = &table->all[slot];
        island_link(sim, (island_edge){v->body, v->body, slot, 1, FEATURE_VEHICLE}, v->body, 1);
        sim->islands.nodes[sim->briefs[v->body].node].restless |=
            (v->tuning.driven && v->controls.throttle != 0) ||
            (v->outline.type == PHYSD_VEHICLE_TRACKED && v->controls.steer != 0);
    }
}

// ---- The solver ---------------------------------------------------------------------------------

static void describe_wheels(const simulation *sim, constraint *all, uint32_t count) {
    for (constraint *c = all; c < all + count; c++) {
        vehicle *v = &vehicles_of(sim)->all[c->source.item / PHYSD_MAX_WHEELS];
        wheel *w = c->item = &v->wheels[c->source.item % PHYSD_MAX_WHEELS];
        c->firmness = c->mass_ratio = 1;
        c->upper = 1 << 1;
        if (c->phase != PHASE_STATIC)
            c->impulse = w->shown.load * sim->dt / (float)sim->config.substeps;
    }
}

static void describe_chassis(const simulation *sim, constraint *all, uint32_t count) {
    for (constraint *c = all; c < all + count; c++) {
        vehicle *v = c->item = &vehicles_of(sim)->all[c->source.item];
        prefetch(v, offsetof(vehicle, outline));
        c->firmness = c->mass_ratio = 1;
    }
}

static const constraint_kernels *wheel_kernels(void) {
    return &KERNELS(vehicle_kernels)->wheels;
}

static const constraint_kernels *chassis_kernels(void) {
    return &KERNELS(vehicle_kernels)->chassis;
}

// ---- After it -----------------------------------------------------------------------------------

static void come_to_rest(vehicle *v) {
    FOR_EACH_WHEEL (w, v) {
        w->shown.change = (wheel_pose){0};
        w->shown.speed = w->shown.slip_ratio = w->shown.slip_angle = w->road_speed = 0;
    }
    v->engine_speed = v->tuning.idle_speed;
    v->shift_seconds = 0;
}

static void end_tick(simulation *sim) {
    vehicle_table *table = vehicles_of(sim);
    FOR_EACH_SLOT (slot, slot_set_list(&table->awake)) {
        vehicle_mark_changed(sim, slot);
        if (body_is_awake(sim, table->all[slot].body))
            continue;
        come_to_rest(&table->all[slot]);
        vehicle_follow_body(sim, slot);
    }
}

const feature wheel_feature = {
    .on_tick = {[TICK_LINK] = link_wheels},
    .constraints = &(const constraint_kind){.phase = PHASE_INEQUALITY,
                                            .bundle_size = sizeof(wheel_bundle),
                                            .describe = describe_wheels,
                                            .kernels = wheel_kernels},
};

const feature vehicle_feature = {
    .create = create,
    .on_tick = {[TICK_BEGIN] = list_due,
                [TICK_COLLIDE] = prepare_due,
                [TICK_WAKE] = prepare_due,
                [TICK_LINK] = link_chassis,
                [TICK_END] = end_tick},
    .on_body = {[BODY_WOKE] = wake_with_body,
                [BODY_DRIVEN] = wake_parked_on,
                [BODY_JUMPED] = wake_parked_on,
                [BODY_REMOVED] = remove_with_body},
    .constraints = &(const constraint_kind){.phase = PHASE_INEQUALITY,
                                            .bundle_size = sizeof(chassis_bundle),
                                            .describe = describe_chassis,
                                            .kernels = chassis_kernels},
};
