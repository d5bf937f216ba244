// One law in a world: its code, its state, and what the world notes of it.
#pragma once

#include "server/participant/blob.h"
#include "server/participant/field.h"
#include "server/participant/table.h"

// What a law is told of its world when it is made.
typedef struct law_environment {
    physd_fix h;
    uint32_t substeps, rate_hz, max_bodies;
} law_environment;

typedef struct participant {
    const physd_law *code; // of this release's size
    void *self;
    blob *settings;
    uint32_t references;

    physd_port ports[PHYSD_MAX_PORTS]; // by id
    uint32_t port_count;
    uint64_t inner_steps;

    law_table *tables[LIMIT_LAW_TABLES];
    uint32_t table_count;

    bool stopped;   // it has failed in this tick
    bool fresh;     // it has not run since it was made or restored
    bool rehearsed; // and is owed an end_rehearsal
    bool unhashed, unpublished, publishes_afresh;
    uint64_t hash;
    blob *saved;   // its state, or NULL if that has changed since it was last asked for
    scratch bytes; // its state for hashing, or its last answer

    memory memory;
} participant;

// 1 / (rate * substeps), rounded to a multiple of lcm(1..16), so that inner steps divide it
// exactly.
physd_fix substep_width(uint32_t rate_hz, uint32_t substeps);

// Takes its own reference to the settings. The message does not name the law. `is_saved` is for the
// settings of a law that once was made, whose spelling is not questioned again.
physd_status participant_create(const physd_law *code, blob *settings, bool is_saved,
                                const law_environment *where, const field_list *fields,
                                participant **out, physd_error *error);
void participant_release(participant *p);

// Asks for its step rule, and refuses one that does not fit `h`.
physd_status participant_check_step(participant *p, physd_fix h, physd_error *error);

bool participant_declares(const participant *p, uint32_t port, physd_access access);

// After each call that may have changed its state.
void participant_touch(participant *p);

// ---- State --------------------------------------------------------------------------------------

// Borrowed until it is touched. NULL if there is no memory.
blob *participant_state(participant *p, recycler *spares);

// Only a state that has passed the check may be read. The law keeps the blob, to share with
// saved worlds.
physd_status participant_check_state(const participant *p, const blob *state, physd_error *error);
void participant_read_state(participant *p, blob *state);

// The same for bytes that it only borrows.
physd_status participant_check_bytes(const participant *p, physd_reader state, physd_error *error);
void participant_read_bytes(participant *p, physd_reader state);

uint64_t participant_hash(participant *p);

// ---- Requests -----------------------------------------------------------------------------------

// A law's order or question, and what the law may look at as it reads that.
typedef struct law_message {
    physd_array bytes;
    const field_list *fields;
    struct settings *reader; // for a law that takes the bytes as JSON
} law_message;

// `call` is its `order` or its `rehearse`.
physd_status participant_order(participant *p, physd_status (*call)(void *, physd_request *),
                               law_message given, physd_error *error);

// Ends its rehearsal, if it is owed that.
void participant_end_rehearsal(participant *p);

// The answer lasts until the next call on the participant.
physd_status participant_ask(participant *p, law_message given, physd_array *answer,
                             physd_error *error);

// `out` has room for LIMIT_CHANNELS.
physd_status participant_observe(const participant *p, physd_observation *out, uint32_t *count,
                                 physd_error *error);
