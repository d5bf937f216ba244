// A world's laws in the order registered, the rules between their ports and its fields, and the
// order in which they run.
#pragma once

#include "server/participant/participant.h"

typedef struct law_list {
    participant *all[LIMIT_LAWS];
    uint8_t run_order[LIMIT_LAWS]; // indices
    uint32_t count;
} law_list;

// A copy shares the laws and the fields themselves.
typedef struct law_set {
    law_list laws;
    field_list fields;
} law_set;

void law_set_copy(law_set *to, const law_set *from);
void law_set_clear(law_set *l);

// These take over the caller's reference. A refusal releases it, and changes nothing.
physd_status law_set_add_law(law_set *l, participant *p, physd_error *error);
physd_status law_set_add_field(law_set *l, shared_field *f, physd_error *error);

void law_set_remove_law(law_set *l, uint32_t index);
physd_status law_set_remove_field(law_set *l, uint32_t id, physd_error *error);

// Of a frame, for all its laws' tables.
uint64_t law_set_blocks(const law_set *l);
