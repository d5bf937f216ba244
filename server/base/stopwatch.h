// How a world's caller times the stages of a tick, though the world reads no clock.
#pragma once

#include "proto/physd_types.h"

typedef struct stopwatch {
    void (*lap)(void *context, physd_stage ended); // may be NULL
    void *context;
} stopwatch;

// The time since the last lap belongs to `ended`. A stage may come up several times in a tick.
static inline void stopwatch_lap(const stopwatch *s, physd_stage ended) {
    if (s->lap)
        s->lap(s->context, ended);
}
