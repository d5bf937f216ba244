// The groups that wait for their tick.
#pragma once

#include "server/service/group.h"

// It begins zeroed.
typedef struct schedule {
    buffer heap;   // a binary heap of `group *`, by tick and then by arrival
    group *spares; // so that a steady flow of groups allocates nothing
    uint32_t spare_count;
    uint64_t arrivals;
} schedule;

// Keeps a copy of the group, with what it holds. One that is new gets its `arrival`.
physd_status schedule_add(service *s, const group *g, physd_error *error);

// Applies those whose tick has come.
void schedule_apply_due(service *s);

// Its groups still apply, if there is room for them.
void schedule_forget_peer(service *s, peer *p);
void schedule_free(service *s);
