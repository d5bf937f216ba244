#include "server/participant/participant.h"

#include "proto/error.h"
#include "server/participant/law_api.h"

#include <xxhash.h>

enum { DIVISIBLE = 720720 }; // the least that 1 to 16 divide: 4e-14 s, in units of 2^-64

physd_fix substep_width(uint32_t rate_hz, uint32_t substeps) {
    return (PHYSD_FIX_ONE / rate_hz / substeps + DIVISIBLE / 2) / DIVISIBLE * DIVISIBLE;
}

static physd_status no_memory(physd_error *error, const char *what) {
    error_set(error, PHYSD_NO_MEMORY, "there is no memory for %s", what);
    return PHYSD_NO_MEMORY;
}

// ---- Making one ---------------------------------------------------------------------------------

static physd_status read_settings(participant *p, const law_environment *where,
                                  const field_list *fields, bool is_saved, physd_error *error) {
    law_setup setup = {
        .public = {&law_host, {0}, where->h, where->substeps, where->rate_hz, where->max_bodies},
        .law = p,
        .settings.is_saved = is_saved,
    };
    setup.public.settings =
        settings_open(&setup.settings, (const char *)p->settings->bytes, p->settings->size, fields);
    if (!physd_refused(&setup.public))
        p->self = p->code->create(&setup.public);
    if (!p->self && !physd_refused(&setup.public))
        error_set(&setup.settings.mistake, PHYSD_INVALID, "its create failed, and gave no reason");
    const physd_status status = settings_verdict(&setup.settings, error);
    settings_close(&setup.settings);
    return status;
}

// Sorts them, and drops repeats.
static physd_status read_ports(participant *p, physd_error *error) {
    physd_port given[PHYSD_MAX_PORTS];
    const uint32_t count = p->code->ports ? p->code->ports(p->self, given) : 0;
    if (count > PHYSD_MAX_PORTS)
        return error_set(error, PHYSD_CAPACITY, "it has %u ports, and a law may have %d", count,
                         PHYSD_MAX_PORTS);
    for (const physd_port *port = given; port < given + count; port++) {
        if ((uint32_t)port->access > PHYSD_ACCESS_READ_COMMITTED)
            return error_set(error, PHYSD_INVALID, "its port %u has no such access as %u", port->id,
                             port->access);
        if (participant_declares(p, port->id, port->access))
            continue;
        uint32_t at = p->port_count++;
        for (; at > 0 && p->ports[at - 1].id > port->id; at--)
            p->ports[at] = p->ports[at - 1];
        p->ports[at] = *port;
    }
    return PHYSD_OK;
}

static size_t write_state(const participant *p, void *bytes, size_t capacity) {
    physd_writer out = {bytes, capacity, 0};
    if (p->code->write_state)
        p->code->write_state(p->self, &out);
    return out.size;
}

physd_status participant_create(const physd_law *code, blob *settings_text, bool is_saved,
                                const law_environment *where, const field_list *fields,
                                participant **out, physd_error *error) {
    memory own = {0};
    participant *p = MEMORY_ARRAY(&own, participant, 1);
    if (!p)
        return no_memory(error, "it");
    *p = (participant){.code = code,
                       .settings = settings_text,
                       .references = 1,
                       .fresh = true,
                       .publishes_afresh = true,
                       .memory = own};
    settings_text->references++;
    participant_touch(p);
    physd_status status = read_settings(p, where, fields, is_saved, error);
    if (status == PHYSD_OK)
        status = read_ports(p, error);
    if (status == PHYSD_OK)
        status = participant_check_step(p, where->h, error);
    if (status == PHYSD_OK && !code->hash && !scratch_reserve(&p->bytes, write_state(p, NULL, 0)))
        status = no_memory(error, "hashing its state");
    if (status == PHYSD_OK)
        *out = p;
    else
        participant_release(p);
    return status;
}

void participant_release(participant *p) {
    if (--p->references > 0)
        return;
    if (p->self && p->code->destroy)
        p->code->destroy(p->self);
    blob_release(p->settings);
    blob_release(p->saved);
    memory_free(&p->bytes.memory);
    memory own = p->memory;
    memory_free(&own);
}

physd_status participant_check_step(participant *p, physd_fix h, physd_error *error) {
    const physd_step_rule rule =
        p->code->step_rule ? p->code->step_rule(p->self) : (physd_step_rule){0};
    p->inner_steps = 1;
    if (rule.stepping != PHYSD_STEP_FIXED)
        return PHYSD_OK;
    if (rule.dt <= 0)
        return error_set(error, PHYSD_INVALID, "its fixed step must be above 0 (got %g s)",
                         physd_fix_to_double(rule.dt));
    if (h % rule.dt != 0)
        return error_set(error, PHYSD_INVALID,
                         "its fixed step of %.15g s does not divide the substep of %.15g s; any "
                         "number of steps up to 16 does",
                         physd_fix_to_double(rule.dt), physd_fix_to_double(h));
    p->inner_steps = (uint64_t)(h / rule.dt);
    return PHYSD_OK;
}

bool participant_declares(const participant *p, uint32_t port, physd_access access) {
    for (uint32_t i = 0; i < p->port_count; i++)
        if (p->ports[i].id == port && p->ports[i].access == access)
            return true;
    return false;
}

void participant_touch(participant *p) {
    p->unhashed = p->unpublished = true;
    blob_release(p->saved);
    p->saved = NULL;
}

// ---- State --------------------------------------------------------------------------------------

blob *participant_state(participant *p, recycler *spares) {
    if (!p->saved) {
        p->saved = blob_create_from(spares, NULL, write_state(p, NULL, 0));
        if (p->saved)
            write_state(p, p->saved->bytes, p->saved->size);
    }
    return p->saved;
}

physd_status participant_check_bytes(const participant *p, physd_reader state, physd_error *error) {
    size_t expected = 0;
    physd_state_verdict verdict = state.size == 0 ? PHYSD_STATE_OK : PHYSD_STATE_WRONG_LENGTH;
    if (p->code->check_state)
        verdict = p->code->check_state(p->self, &state, &expected);
    if (verdict == PHYSD_STATE_OK)
        return PHYSD_OK;
    if (verdict == PHYSD_STATE_WRONG_LENGTH)
        return error_set(error, PHYSD_INVALID,
                         "its state has the wrong length: expected %zu bytes, found %zu", expected,
                         state.size);
    return error_set(error, PHYSD_INVALID, "its state holds an invalid value");
}

physd_status participant_check_state(const participant *p, const blob *state, physd_error *error) {
    return participant_check_bytes(p, (physd_reader){state->bytes, state->size, 0}, error);
}

void participant_read_bytes(participant *p, physd_reader state) {
    if (p->code->read_state)
        p->code->read_state(p->self, &state);
    participant_touch(p);
    p->fresh = p->publishes_afresh = true;
}

void participant_read_state(participant *p, blob *state) {
    blob_retain(state);
    participant_read_bytes(p, (physd_reader){state->bytes, state->size, 0});
    p->saved = state;
}

// A state that has outgrown its room, when there is no more, counts by its size until there is.
static uint64_t hash_state(participant *p) {
    p->unhashed = false;
    if (p->code->hash)
        return p->code->hash(p->self);
    const size_t size = write_state(p, p->bytes.bytes, p->bytes.capacity);
    if (size > p->bytes.capacity) {
        p->unhashed = !scratch_reserve(&p->bytes, size);
        if (p->unhashed)
            return size;
        write_state(p, p->bytes.bytes, size);
    }
    return size ? XXH3_64bits(p->bytes.bytes, size) : 0;
}

// The settings are left out, as their spelling is no part of the state.
uint64_t participant_hash(participant *p) {
    if (p->unhashed)
        p->hash = XXH3_64bits_withSeed(&p->code->kind, sizeof p->code->kind, hash_state(p));
    return p->hash;
}

// ---- Requests -----------------------------------------------------------------------------------

static law_request open_request(law_message given, physd_error *error) {
    error->status = PHYSD_OK;
    return (law_request){.public = {&law_host, given.bytes.items, given.bytes.count},
                         .fields = given.fields,
                         .error = error,
                         .settings = given.reader};
}

static physd_status close_request(law_request *r, physd_status status) {
    if (status == PHYSD_OK)
        return PHYSD_OK;
    if (r->error->status == PHYSD_OK)
        error_set(r->error, status, "the law refused, and gave no reason");
    // PHYSD_PENDING would hold up the client for good.
    return r->error->status = status == PHYSD_PENDING ? PHYSD_INVALID : status;
}

physd_status participant_order(participant *p, physd_status (*call)(void *, physd_request *),
                               law_message given, physd_error *error) {
    law_request r = open_request(given, error);
    return close_request(&r, call(p->self, &r.public));
}

void participant_end_rehearsal(participant *p) {
    if (p->rehearsed)
        p->code->end_rehearsal(p->self);
    p->rehearsed = false;
}

physd_status participant_ask(participant *p, law_message given, physd_array *answer,
                             physd_error *error) {
    for (;;) {
        physd_writer out = {(unsigned char *)p->bytes.bytes, p->bytes.capacity, 0};
        law_request r = open_request(given, error);
        TRY(close_request(&r, p->code->ask(p->self, &r.public, &out)));
        *answer = (physd_array){out.bytes, (uint32_t)out.size, 1};
        if (out.size <= out.capacity)
            return PHYSD_OK;
        if (out.size > LIMIT_LAW_BYTES)
            return error_set(error, PHYSD_CAPACITY,
                             "the answer takes %zu bytes, and the limit is %d MiB; ask for less",
                             out.size, LIMIT_LAW_BYTES >> 20);
        if (!scratch_reserve(&p->bytes, out.size))
            return no_memory(error, "so long an answer");
    }
}

physd_status participant_observe(const participant *p, physd_observation *out, uint32_t *count,
                                 physd_error *error) {
    law_sink sink = {{&law_host}, out, 0};
    if (p->code->observe)
        p->code->observe(p->self, &sink.public);
    *count = sink.count;
    if (sink.count <= LIMIT_CHANNELS)
        return PHYSD_OK;
    return error_set(error, PHYSD_CAPACITY, "the law has %u channels, and may have %d", sink.count,
                     LIMIT_CHANNELS);
}
