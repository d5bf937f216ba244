#include "server/participant/participants.h"

#include "proto/error.h"
#include "proto/fault.h"
#include "server/participant/law_api.h"

#include <xxhash.h>

enum { BLOCKS_IN_MIB = (1 << 20) / LAW_BLOCK, KEPT_TEXT_BYTES = 1 << 20 };

void participants_create(participants *all, memory *m, simulation *sim, uint32_t max_table_mib) {
    const simulation_config *c = &sim->config;
    *all = (participants){
        .sim = sim,
        .where = {substep_width(c->rate_hz, c->substeps), c->substeps, c->rate_hz, c->max_bodies},
        .catalogue = MEMORY_ARRAY(m, catalogue, 1),
        .forces = forces_create(m, sim),
        .shared = MEMORY_ARRAY(m, shared_values, LIMIT_LAWS * PHYSD_MAX_PORTS),
        .found = slot_set_create(m, c->max_bodies),
        .reader = MEMORY_ARRAY(m, settings, 1),
        .observations = MEMORY_ARRAY(m, physd_observation, LIMIT_CHANNELS),
        .max_blocks = max_table_mib * BLOCKS_IN_MIB,
        .tables = MEMORY_ARRAY(m, law_table *, LIMIT_LAWS * LIMIT_LAW_TABLES),
    };
}

void participants_destroy(participants *all) {
    law_set_clear(&all->active);
    law_set_clear(&all->upcoming);
    if (all->reader)
        settings_close(all->reader);
    memory_free(&all->samples.memory);
}

physd_status participants_insert(const participants *all, law_set *l, participant *p,
                                 physd_error *error) {
    TRY(law_set_add_law(l, p, error));
    const physd_status status = participants_check_room(all, l, error);
    if (status != PHYSD_OK)
        law_set_remove_law(l, l->laws.count - 1);
    return status;
}

physd_status participants_check_room(const participants *all, const law_set *l,
                                     physd_error *error) {
    const uint64_t blocks = law_set_blocks(l);
    if (blocks <= all->max_blocks)
        return all->reserve_blocks(all->context, (uint32_t)blocks)
                   ? PHYSD_OK
                   : error_set(error, PHYSD_NO_MEMORY,
                               "there is no memory to publish the laws' tables");
    return error_set(error, PHYSD_CAPACITY,
                     "the laws' tables need %u MiB, and this world has %u; --max-table-mib raises "
                     "that",
                     (uint32_t)((blocks + BLOCKS_IN_MIB - 1) / BLOCKS_IN_MIB),
                     all->max_blocks / BLOCKS_IN_MIB);
}

void participants_forget_body(participants *all, uint32_t slot) {
    const law_set *l = &all->active;
    slot_set_remove(&all->forces.carrying, slot);
    for (uint32_t i = 0; i < l->fields.count; i++)
        if (l->fields.all[i]->view.layout == PHYSD_FIELD_PER_BODY)
            field_store(l->fields.all[i], slot, 0);
    for (uint32_t i = 0; i < l->laws.count; i++) {
        participant *p = l->laws.all[i];
        if (p->code->forget_body) {
            p->code->forget_body(p->self, slot);
            participant_touch(p);
        }
    }
}

// ---- A substep ----------------------------------------------------------------------------------

static void raise_fault(participants *all, physd_fault fault) {
    if (all->fault.code == PHYSD_FAULT_NONE)
        all->fault = fault;
}

// Keeps the first sum to leave its range in `overflow`.
static void settle_writes(participants *all, uint32_t index, physd_fault *overflow) {
    const participant *p = all->active.laws.all[index];
    for (const physd_port *port = p->ports; port < p->ports + p->port_count; port++) {
        shared_field *f = fields_find(&all->active.fields, port->id);
        if (!f || port->access != PHYSD_ACCESS_WRITE)
            continue;
        if (p->stopped)
            field_discard_writes(f);
        else if (!field_accept_writes(f) && !overflow->code)
            *overflow = (physd_fault){.code = PHYSD_FAULT_FIELD, .field = port->id, .law = index};
    }
}

static void run_law(participants *all, uint32_t index, const physd_substep *common,
                    physd_fault *overflow) {
    participant *p = all->active.laws.all[index];
    if (p->stopped)
        return;
    law_substep step = {*common, all, p};
    step.public.inner_steps = p->inner_steps;
    const uint32_t shared = all->shared_count;
    const physd_law_result result = p->code->substep(p->self, &step.public);
    participant_touch(p);
    p->fresh = p->stopped = result != PHYSD_LAW_OK;
    forces_settle(&all->forces, !p->stopped);
    settle_writes(all, index, overflow);
    if (!p->stopped)
        return;
    all->shared_count = shared;
    const uint32_t tag = result == PHYSD_LAW_OUT_OF_RANGE ? result : PHYSD_LAW_INVALID_STATE;
    raise_fault(all, (physd_fault){PHYSD_FAULT_LAW, tag, p->code->kind, .law = index});
}

static void run_substep(void *context, uint32_t index) {
    participants *all = context;
    const law_set *l = &all->active;
    const physd_substep step = {
        .host = &law_host,
        .h = all->where.h,
        .index = index,
        .count = all->where.substeps,
        .tick = all->sim->tick,
        .gravity = fix3_from_vec3(all->sim->environment.gravity),
        .max_speed = physd_fix_from_double((double)all->sim->environment.max_speed),
        .max_angular_speed = physd_fix_from_double((double)all->sim->environment.max_angular_speed),
    };
    physd_fault overflow = {0};
    all->shared_count = 0;
    for (uint32_t turn = 0; turn < l->laws.count; turn++)
        run_law(all, l->laws.run_order[turn], &step, &overflow);

    for (uint32_t i = 0; i < l->fields.count; i++)
        (overflow.code ? field_cancel : field_commit)(l->fields.all[i]);
    raise_fault(all, overflow);

    uint32_t culprit;
    if (!forces_apply(&all->forces, &step, &culprit))
        raise_fault(all, (physd_fault){.code = PHYSD_FAULT_FORCE, .body = culprit});
}

void participants_rearranged(participants *all) {
    const bool any = all->active.laws.count > 0;
    all->sim->partitions.hook = (substep_hook){any ? run_substep : NULL, all};
    all->rearranged = true;
    if (!any)
        slot_set_clear(&all->forces.carrying);
}

// ---- A tick -------------------------------------------------------------------------------------

static physd_status report_fault(const participants *all, physd_status status, physd_error *error) {
    const law_list *laws = &all->active.laws;
    const physd_law *code = all->fault.law < laws->count ? laws->all[all->fault.law]->code : NULL;
    const char *name = code && code->kind == all->fault.kind ? code->name : NULL;
    return error_set(error, status, "in tick %llu, %s; the world stands still until clear_fault",
                     (unsigned long long)all->sim->tick, fault_describe(&all->fault, name).text);
}

physd_status participants_admit_tick(participants *all, physd_error *error) {
    if (all->fault.code != PHYSD_FAULT_NONE)
        return report_fault(all, PHYSD_FAULTED, error);
    for (uint32_t i = 0; i < all->active.laws.count; i++) {
        participant *p = all->active.laws.all[i];
        p->stopped = false;
        if (participant_check_step(p, all->where.h, error) != PHYSD_OK)
            return error_prefix(error, "law %u (%s): ", i, p->code->name);
    }
    return PHYSD_OK;
}

physd_status participants_end_tick(participants *all, physd_error *error) {
    if (all->reader->tree.text.capacity > KEPT_TEXT_BYTES) // not sooner: a group may count on it
        settings_close(all->reader);
    const law_set *l = &all->active;
    for (uint32_t i = 0; l->laws.count == 0 && i < l->fields.count; i++)
        field_commit(l->fields.all[i]); // a sum that nobody wrote is zero, also with no laws
    forces_end_tick(&all->forces);
    if (all->sim->diverged)
        raise_fault(all, (physd_fault){.code = PHYSD_FAULT_INTEGRATION});
    return all->fault.code ? report_fault(all, PHYSD_FAULT_RAISED, error) : PHYSD_OK;
}

uint64_t participants_hash(participants *all) {
    const law_set *l = &all->active;
    uint64_t sum = forces_hash(&all->forces);
    for (uint32_t i = 0; i < l->laws.count; i++)
        sum += XXH3_64bits_withSeed(&i, sizeof i, participant_hash(l->laws.all[i]));
    for (uint32_t i = 0; i < l->fields.count; i++)
        sum += field_hash(l->fields.all[i]);
    return sum + (all->fault.code ? XXH3_64bits(&all->fault, sizeof all->fault) : 0);
}
