// The world's side of physd_law.h: the table of calls, and what lies behind each struct that a law
// is handed. Each begins with its public part.
#pragma once

#include "server/participant/participant.h"
#include "server/participant/settings.h"

extern const physd_law_host law_host;

typedef struct law_setup {
    physd_setup public;
    participant *law;
    settings settings;
} law_setup;

typedef struct law_request {
    physd_request public;
    const field_list *fields;
    physd_error *error;
    bool is_json; // the law has asked to read it so
    physd_setting root;
    settings *settings;
} law_request;

typedef struct law_sink {
    physd_sink public;
    physd_observation *observations;
    uint32_t count; // may pass LIMIT_CHANNELS
} law_sink;

typedef struct law_substep {
    physd_substep public;
    struct participants *all;
    participant *law;
} law_substep;

// ---- Calls that move amounts between layouts, with their total kept exactly ---------------------

physd_remap_status remap_grid(const physd_grid *from, const physd_fix *amounts, uint32_t count,
                              const physd_grid *to, physd_fix *out, uint32_t out_count);

physd_remap_status remap_bodies(physd_substep *step, const uint32_t *slots,
                                const physd_fix *amounts, uint32_t count, const physd_grid *to,
                                physd_fix *out, uint32_t out_count, uint32_t *culprit);
