#include "server/world/world.h"

#include "proto/base/float_mode.h"
#include "proto/base/isa.h"
#include "proto/capacity.h"
#include "server/features/orders.h"
#include "server/laws/builtin.h"
#include "server/laws/traffic/records.h"
#include "server/world/orders/laws.h"

// ---- Making one ---------------------------------------------------------------------------------

world_config world_config_defaults(void) {
    return (world_config){.rate_hz = 60,
                          .substeps = 4,
                          .threads = 1,
                          .max_bodies = DEFAULT_BODIES,
                          .max_joints = default_joints(DEFAULT_BODIES),
                          .max_shapes = DEFAULT_SHAPES,
                          .max_table_mib = 256};
}

static physd_status check_config(const world_config *c, physd_error *error) {
    const struct {
        const char *name;
        uint32_t value, most;
    } settings[] = {
        {"rate", c->rate_hz, 10000},
        {"substeps", c->substeps, SUBSTEPS_MAX},
        {"threads", c->threads, WORKERS_MAX},
        {"max-bodies", c->max_bodies, LIMIT_SLOTS},
        {"max-contacts", c->max_contacts, 8 * LIMIT_SLOTS},
        {"max-joints", c->max_joints, LIMIT_SLOTS},
        {"max-shapes", c->max_shapes, LIMIT_SLOTS},
        {"max-table-mib", c->max_table_mib, LIMIT_LAW_TABLE_MIB},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (settings[i].value < 1 || settings[i].value > settings[i].most)
            return error_set(error, PHYSD_INVALID, "%s must be from 1 to %u (got %u)",
                             settings[i].name, settings[i].most, settings[i].value);
    return isa_select(c->simd, error);
}

bool world_reserve_hits(world *w, uint32_t count) {
    if (!scratch_reserve(&w->hit_room, count * sizeof *w->hits))
        return false;
    w->hits = (physd_hit *)(void *)w->hit_room.bytes;
    return true;
}

bool world_reserve_answers(world *w, memory *m, uint32_t bodies) {
    physd_hit *unsorted = MEMORY_ARRAY(m, physd_hit, bodies);
    keyed *keys = MEMORY_ARRAY(m, keyed, 2 * (size_t)bodies);
    physd_body_id *found = MEMORY_ARRAY(m, physd_body_id, bodies);
    if (m->failed || !world_reserve_hits(w, bodies))
        return false;
    w->unsorted_hits = unsorted;
    w->hit_order = keys;
    w->hit_order_spare = keys + bodies;
    w->found = found;
    return true;
}

// Their set is empty except while a frame is made, so it can be replaced.
static bool reserve_law_blocks(void *context, uint32_t count) {
    world *w = context;
    if (count <= w->law_blocks.reserved)
        return true;
    memory m = {0};
    const slot_set set = slot_set_create(&m, count);
    if (m.failed || (w->law_blocks.reserve_in_caller &&
                     !w->law_blocks.reserve_in_caller(w->law_blocks.caller, count))) {
        memory_free(&m);
        return false;
    }
    memory_free(&w->law_blocks.memory);
    w->law_blocks.memory = m;
    w->law_blocks.reserved = count;
    w->unpublished[TABLE_LAW_BLOCK] = set;
    return true;
}

static void prepare_orders(world *w, memory *m) {
    static const slot_type *const types[] = {&body_slots, &shape_slots, &material_slots,
                                             FEATURE_SLOT_TYPES, NULL};
    static const handler *const tables[] = {
        body_handlers, shape_handlers, setting_handlers,    question_handlers, traffic_handlers,
        law_handlers,  field_handlers, checkpoint_handlers, FEATURE_HANDLERS,  past_handlers,
        NULL};
    for (const handler *const *table = tables; *table; table++)
        for (uint32_t op = 0; op < OP_END; op++)
            if ((*table)[op].check || (*table)[op].apply)
                w->handlers[op] = (*table)[op];
    for (const slot_type *const *type = types; *type; type++)
        dry_run_reserve(&w->dry_run, m, *type, &w->history.ids);
    w->staged.removed_bodies = slot_set_create(m, w->config.max_bodies);
    w->staged.body_shapes = MEMORY_ARRAY(m, shape_and_scale, w->config.max_bodies);
    w->staged.released_checkpoints = slot_set_create(m, LIMIT_CHECKPOINTS);
}

static void reserve(world *w, memory *m) {
    const uint32_t bodies = w->config.max_bodies, joints = w->config.max_joints,
                   shapes = w->config.max_shapes;
    w->traffic_order = memory_array(m, 1, TRAFFIC_ORDER_BYTES);
    participants_create(&w->laws, m, &w->sim, w->config.max_table_mib);
    w->laws.reserve_blocks = reserve_law_blocks;
    w->laws.context = w;
    w->laws.colliders = colliders_create(m, w->config.max_bodies, &w->unpublished[TABLE_BODY]);
    w->shapes = MEMORY_ARRAY(m, shared_shape, shapes);
    w->present_shapes = slot_set_create(m, shapes);
    w->sim.changed[TABLE_SHAPE] = slot_set_create(m, shapes);
    w->hash.bodies = MEMORY_ARRAY(m, struct body_hash, bodies);
    w->hash.joints = MEMORY_ARRAY(m, uint64_t, joints);
    w->hash.vehicles = MEMORY_ARRAY(m, uint64_t, vehicle_capacity(bodies));
    w->hash.shapes = MEMORY_ARRAY(m, uint64_t, shapes);
    for (uint32_t table = 0; table < TABLE_COUNT; table++)
        if (table != TABLE_LAW_BLOCK)
            w->unpublished[table] = slot_set_create(m, world_table_capacity(w, table));
    m->failed |= !world_reserve_answers(w, m, bodies);
    w->found_slots = slot_set_create(m, bodies);
    history_reserve(w, m);
    prepare_orders(w, m);
    if (w->config.threads > 1)
        m->failed |= !(w->no_threads = workers_create(1));
}

static physd_status learn_laws(world *w, world **out, physd_error *error) {
    physd_status status = catalogue_add(w->laws.catalogue, builtin_laws, error);
    if (status == PHYSD_OK)
        status = catalogue_add(w->laws.catalogue, w->config.laws, error);
    if (status == PHYSD_OK)
        *out = w;
    else
        world_destroy(w);
    return status;
}

physd_status world_create(const world_config *config, world **out, physd_error *error) {
    world_config c = *config;
    if (c.max_contacts == 0)
        c.max_contacts = default_contacts(c.max_bodies);
    if (c.max_table_mib == 0)
        c.max_table_mib = world_config_defaults().max_table_mib;
    TRY(check_config(&c, error));
    memory own = {0};
    world *w = MEMORY_ARRAY(&own, world, 1);
    if (w) {
        w->memory = own;
        w->config = c;
        FLOAT_MODE_SCOPE;
        const bool made = simulation_create(
            &w->sim, &(simulation_config){c.rate_hz, c.substeps, c.threads, c.max_bodies,
                                          c.max_contacts, c.max_joints, ALL_FEATURES});
        reserve(w, &w->memory);
        if (made && !w->memory.failed)
            return learn_laws(w, out, error);
        world_destroy(w);
    }
    return error_set(
        error, PHYSD_NO_MEMORY,
        "the system refused the memory or the threads for %u bodies and %u contacts on %u threads",
        c.max_bodies, c.max_contacts, c.threads);
}

void world_destroy(world *w) {
    if (!w)
        return;
    FOR_EACH_SLOT (slot, slot_set_list(&w->present_shapes))
        shape_release(&w->shapes[slot].shape);
    past_release(w);
    history_release(&w->history);
    participants_destroy(&w->laws);
    colliders_destroy(&w->laws.colliders);
    simulation_destroy(&w->sim);
    workers_destroy(w->no_threads);
    memory_free(&w->hit_room.memory);
    memory_free(&w->law_blocks.memory);
    memory own = w->memory;
    memory_free(&own);
}

// The old pool is left as it is, since destroying it would wait for its threads.
void world_forget_threads(world *w) {
    if (w->no_threads)
        w->sim.workers = w->no_threads;
    w->no_threads = NULL;
}

void world_set_law_block_reserver(world *w, law_block_reserver *reserve_in_caller, void *context) {
    w->law_blocks.reserve_in_caller = reserve_in_caller;
    w->law_blocks.caller = context;
}

void world_spread(const world *w, job *run, void *context, uint32_t count, uint32_t grain) {
    workers_run(w->sim.workers, run, context, 0, count, grain);
}

uint32_t world_table_capacity(const world *w, frame_table table) {
    const uint32_t vehicles = vehicle_capacity(w->config.max_bodies);
    const uint32_t capacities[TABLE_COUNT] = {
        [TABLE_MOTION] = w->config.max_bodies,
        [TABLE_BODY] = w->config.max_bodies,
        [TABLE_LABEL] = w->config.max_bodies,
        [TABLE_TOUCH] = w->config.max_contacts,
        [TABLE_SHAPE] = w->config.max_shapes,
        [TABLE_JOINT] = w->config.max_joints,
        [TABLE_LOAD] = w->config.max_joints,
        [TABLE_LAW] = LIMIT_LAWS,
        [TABLE_FIELD] = LIMIT_FIELDS,
        [TABLE_LAW_TABLE] = LIMIT_LAWS * LIMIT_LAW_TABLES,
        [TABLE_LAW_BLOCK] = w->laws.max_blocks,
        [TABLE_VEHICLE] = vehicles,
        [TABLE_WHEEL] = vehicles * PHYSD_MAX_WHEELS,
        [TABLE_MATERIAL] = LIMIT_MATERIALS,
    };
    return capacities[table];
}

// ---- Using it -----------------------------------------------------------------------------------

static inline physd_status serve(world *w, const order *o, const shape *built, world_answer *answer,
                                 physd_error *error, bool apply) {
    const handler h = w->handlers[o->op];
    if (!h.check && !h.apply)
        return error_set(error, PHYSD_UNSUPPORTED, "the world has no use for op %u", o->op);
    const request r = {o,     &w->sim, &w->dry_run, &w->history.ids, w,
                       built, answer,  error,       find_shape,      false};
    FLOAT_MODE_SCOPE;
    const physd_status status = h.check ? h.check(&r) : PHYSD_OK;
    if (status == PHYSD_OK && apply) {
        if (h.apply)
            h.apply(&r);
        world_reshape(w, RESHAPE_AND_WAKE);
    }
    if (built) {
        shape_release(&w->staged.linked);
        w->staged.linked = (shape){0};
    }
    return status;
}

physd_status world_apply(world *w, const order *o, const shape *built, world_answer *answer,
                         physd_error *error) {
    return serve(w, o, built, answer, error, true);
}

physd_status world_dry_run(world *w, const order *o, const shape *built, physd_error *error) {
    w->dry_run.under_way = true;
    const physd_status status = serve(w, o, built, NULL, error, false);
    w->dry_run.past_first = true;
    // Characters make way for each other, so their own orders change no obstacle.
    w->dry_run.rearranged |=
        op_changes_world(op_describe(o->op)) && !character_handlers[o->op].apply;
    return status;
}

void world_accept_dry_run(world *w) {
    end_law_dry_run(w);
    dry_run_reset(&w->dry_run);
    w->staged.rewound = NULL;
    w->past.is_drafted = false;
    w->staged.lasting_forces = w->staged.ignored_pairs = 0;
    slot_set_clear(&w->staged.removed_bodies);
    slot_set_clear(&w->staged.released_checkpoints);
}

void world_end_dry_run(world *w) {
    world_accept_dry_run(w);
    prebuilt_clear(&w->staged.prebuilt);
}

void world_set_stopwatch(world *w, stopwatch s) {
    w->sim.stopwatch = s;
}

bool world_is_faulted(const world *w) {
    return w->laws.fault.code != PHYSD_FAULT_NONE;
}

physd_status world_admit_tick(world *w, physd_error *error) {
    FLOAT_MODE_SCOPE;
    return participants_admit_tick(&w->laws, error);
}

physd_status world_step(world *w, physd_error *error) {
    TRY(world_admit_tick(w, error));
    history_note_changes(w);
    mark_pending_bodies(&w->sim, &w->history.dirty[SAVED_BODIES]); // the tick empties those sets
    trim_when_calm(&w->trimmer, &w->sim, &w->memory);
    FLOAT_MODE_SCOPE;
    simulation_step(&w->sim);
    const physd_status status = participants_end_tick(&w->laws, error);
    world_reshape(w, RESHAPE_AND_WAKE);
    const bool has_history = past_end_tick(w);
    TRY(status);
    if (!has_history)
        return error_set(error, PHYSD_NO_MEMORY,
                         "the history ran out of memory, so it lost ticks or a replay went wrong");
    if (w->sim.shortages & SHORT_OF_MEMORY)
        return error_set(error, PHYSD_NO_MEMORY,
                         "the solver ran out of memory, so some bodies stood still");
    if (w->sim.shortages & SHORT_OF_CONTACTS)
        return error_set(error, PHYSD_CAPACITY,
                         "there is no room for more pairs of nearby bodies (%u, a quarter of them "
                         "with meshes or compounds), so some do not collide; raise --max-contacts",
                         w->config.max_contacts);
    return PHYSD_OK;
}
