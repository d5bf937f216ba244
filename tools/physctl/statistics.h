// The daemon's statistics, summed up for top, metrics and the port.
#pragma once

#include "proto/messages.h"
#include "shm/gauges.h"
#include "tools/physctl/histogram.h"
#include "tools/physctl/physctl.h"

// The last ticks. It is large.
typedef struct tick_window {
    physd_tick_record records[GAUGES_TICKS]; // oldest first
    uint32_t count;
    histogram work, late, tick;
    double stage_ms[PHYSD_STAGES], clients_ms; // means
    uint64_t overruns, skipped;
} tick_window;

void tick_window_read(const physd_connection *c, uint32_t ticks, tick_window *out);

typedef struct client_list {
    physd_client_info all[MAX_PEERS];
    uint32_t count;
} client_list;

void client_list_read(physd_connection *c, client_list *out);

typedef struct capacity_list {
    physd_capacity all[GAUGES_CAPACITIES];
    uint32_t count;
} capacity_list;

void capacity_list_read(physd_connection *c, capacity_list *out);

// The members of an open object: the last ten seconds' ticks, the capacities and the clients.
void write_statistics(json_writer *w, physd_connection *c);
