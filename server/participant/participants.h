// All the laws of a world, and their turn at the head of each substep.
#pragma once

#include "server/participant/catalogue.h"
#include "server/participant/colliders.h"
#include "server/participant/forces.h"
#include "server/participant/law_set.h"

// Values that a law has shared in this substep.
typedef struct shared_values {
    const participant *writer;
    uint32_t port, count;
    const physd_fix *values;
} shared_values;

typedef struct participants {
    simulation *sim;
    law_environment where;
    catalogue *catalogue;
    law_set active;
    law_set upcoming; // for a restore or a rewind that has been checked
    physd_fault fault;
    forces forces;
    colliders colliders;

    // Within a substep.
    shared_values *shared;
    uint32_t shared_count;
    slot_set found; // by physd_bodies_in

    // For orders and answers.
    struct settings *reader;
    physd_observation *observations;
    scratch samples;

    // Publishing.
    uint32_t max_blocks;
    bool (*reserve_blocks)(void *context, uint32_t count); // before laws that need so many come
    void *context;
    bool rearranged; // laws have come or gone since the last frame
    law_table **tables;
    uint32_t table_count, shown_laws;
    physd_field_info shown_fields[LIMIT_FIELDS];
} participants;

// Nothing is usable if the memory has failed.
void participants_create(participants *all, memory *m, simulation *sim, uint32_t max_table_mib);
void participants_destroy(participants *all);

// Adds a law to a set of laws, the world's own or a copy, and takes over its reference.
physd_status participants_insert(const participants *all, law_set *l, participant *p,
                                 physd_error *error);

physd_status participants_check_room(const participants *all, const law_set *l, physd_error *error);

// After laws have been added to the world's own set of laws, or removed from it.
void participants_rearranged(participants *all);

// Between ticks.
void participants_forget_body(participants *all, uint32_t slot);

// Refuses a world that is faulted, or a law whose step no longer fits.
physd_status participants_admit_tick(participants *all, physd_error *error);

// After a tick that was admitted. PHYSD_FAULT_RAISED, or PHYSD_OK.
physd_status participants_end_tick(participants *all, physd_error *error);

// 0 if there are no laws, no fields and no fault.
uint64_t participants_hash(participants *all);

// ---- publish.c ----------------------------------------------------------------------------------

// Adds to the sets of the tables from TABLE_LAW to TABLE_FIELD, among those of all tables.
void participants_publish(participants *all, slot_set *changed);
void participants_read_row(const participants *all, frame_table table, uint32_t index, void *row);
void participants_read_blocks(const participants *all, const uint32_t *blocks, uint32_t count,
                              char *out);

// ---- contacts.c ---------------------------------------------------------------------------------

physd_array collider_contacts(physd_substep *step, uint32_t collider, uint32_t period);
physd_status body_distances(physd_substep *step, uint32_t slot, const physd_grid *grid, float *out);
