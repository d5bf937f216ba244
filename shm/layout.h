// What lies in the two kinds of segment: the state, which all clients read, and a client's channel.
#pragma once

#include "shm/bell.h"
#include "shm/frames.h"
#include "shm/gauges.h"
#include "shm/lifeline.h"
#include "shm/ring.h"

// The start of the state segment. What changes at another pace is on other cache lines.
typedef struct state_header {
    alignas(128) lifeline lifeline;
    alignas(128) bell doorbell; // the physics sleeps on this
    alignas(128) _Atomic uint64_t steps;
    _Atomic uint64_t loop_ns;
    alignas(128) _Atomic uint64_t loops;
    _Atomic uint64_t turn_ns; // when the last of those began
} state_header;

typedef struct state_layout {
    gauges_layout gauges;
    frames_layout frames;
} state_layout;

// The start of a channel. The client can write all of it, so the physics believes none of it.
typedef struct channel_header {
    alignas(128) _Atomic uint32_t closed; // set after `close_reason`
    char close_reason[PHYSD_MESSAGE_SIZE];
    alignas(128) _Atomic uint32_t waiting; // the client wants the bell rung when there is news
    bell bell;
    alignas(128) _Atomic uint64_t given; // the number of its last order, for the statistics alone
} channel_header;

typedef enum channel_ring {
    CHANNEL_ORDERS,
    CHANNEL_ANSWERS,
    CHANNEL_UPLOADS, // large shared shapes, which would otherwise hold up the orders behind them
    CHANNEL_RING_COUNT,
} channel_ring;

typedef struct channel_layout {
    uint64_t size;
    section rings[CHANNEL_RING_COUNT]; // of bytes
} channel_layout;

static inline ring channel_ring_at(void *base, const channel_layout *layout, channel_ring which) {
    return ring_at((char *)base + layout->rings[which].offset, layout->rings[which].capacity);
}
