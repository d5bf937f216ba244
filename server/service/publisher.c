#include "server/service/publisher.h"

#include "proto/base/isa.h"
#include "proto/capacity.h"
#include "proto/error.h"
#include "server/world/world.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { RUNS_A_TURN = 16 }; // that one thread publishes: some 20 microseconds

_Static_assert((int)STATE_TABLE_COUNT <= FRAMES_MAX_TABLES && sizeof(physd_event) % 8 == 0,
               "frames can carry these");

static state_layout lay_out(const world *w) {
    state_layout layout = {0};
    section *tables = layout.frames.tables;
    tables[STATE_TABLE_PEERS] = (section){.stride = sizeof(peer_row), .capacity = MAX_PEERS};
    for (frame_table t = 0; t < TABLE_COUNT; t++)
        tables[STATE_TABLE_WORLD + t] =
            (section){.stride = frame_row_size(t), .capacity = world_table_capacity(w, t)};
    const uint32_t bodies = world_table_capacity(w, TABLE_MOTION);
    layout.frames.events =
        (section){.stride = sizeof(physd_event), .capacity = event_capacity(bodies)};
    layout.frames.growing_table = STATE_TABLE_LAW_BLOCKS;
    layout.frames.first_span = first_log_span(bodies);

    size_t size = sizeof(state_header);
    layout.gauges = gauges_lay_out(MAX_PEERS, &size);
    frames_lay_out(&layout.frames, size);
    return layout;
}

static frame_summary settings_of(const world *w, const service_config *config) {
    frame_summary summary = {
        .rate_hz = config->world.rate_hz,
        .substeps = config->world.substeps,
        .threads = config->world.threads,
        .max_bodies = world_table_capacity(w, TABLE_MOTION),
        .max_contacts = world_table_capacity(w, TABLE_TOUCH),
        .max_joints = world_table_capacity(w, TABLE_JOINT),
        .max_shapes = world_table_capacity(w, TABLE_SHAPE),
    };
    snprintf(summary.simd, sizeof summary.simd, "%s", isa_name());
    snprintf(summary.io, sizeof summary.io, "%s", config->io);
    return summary;
}

static bool reserve_law_blocks(void *frames, uint32_t count) {
    return frames_reserve_rows(frames, count);
}

physd_status publisher_open(publisher *p, world *w, const service_config *config,
                            physd_error *error) {
    p->world = w;
    p->descriptor = -1;
    p->layout = lay_out(w);
    p->summary = settings_of(w, config);
    const frames_layout *frames = &p->layout.frames;
    TRY(config->shared ? frames_memory_create(&p->memory, frames, &p->descriptor, error)
                       : frames_memory_reserve(&p->memory, frames, error));
    p->header = (void *)p->memory.fixed.bytes;
    p->frames = frame_writer_at(&p->memory, frames);
    world_set_law_block_reserver(w, reserve_law_blocks, &p->frames);
    return PHYSD_OK;
}

void publisher_close(publisher *p) {
    if (p->world && p->descriptor >= 0)
        close(p->descriptor);
    frames_memory_release(&p->memory);
}

void publisher_set_peer(publisher *p, uint32_t peer_index, peer_row row) {
    if (memcmp(&p->peers[peer_index], &row, sizeof row) == 0)
        return;
    p->peers[peer_index] = row;
    if (!p->peer_changed[peer_index])
        p->changed_peers[p->changed_peer_count++] = peer_index;
    p->peer_changed[peer_index] = true;
}

static void read_rows(void *context, uint32_t table, const uint32_t *indices, uint32_t count,
                      void *rows) {
    const publisher *p = context;
    if (table != STATE_TABLE_PEERS) {
        world_read_rows(p->world, table - STATE_TABLE_WORLD, indices, count, rows);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        ((peer_row *)rows)[i] = p->peers[indices[i]];
}

static void spread(void *context, frame_job *run, void *work, uint32_t count) {
    const publisher *p = context;
    world_spread(p->world, run, work, count, RUNS_A_TURN);
}

static void summarize(publisher *p) {
    const world_summary now = world_summarize(p->world);
    frame_summary *summary = &p->summary;
    summary->serial++;
    summary->tick = now.tick;
    summary->hash = now.hash;
    summary->epoch = now.epoch;
    summary->abandoned_generation = now.abandoned_generation;
    summary->generation_floor = now.generation_floor;
    summary->bodies = now.bodies;
    summary->awake = now.awake;
    summary->contacts = now.contacts;
    summary->joints = now.joints;
    summary->gravity = now.gravity;
    summary->fault = now.fault;
}

void publisher_publish(publisher *p) {
    summarize(p);
    const world_changes changes = world_take_changes(p->world);
    frames_publish_events(&p->frames, changes.events, changes.event_count);
    p->summary.events = p->frames.events;
    p->summary.events_lost += changes.events_lost;

    frame_source source = {
        .summary = &p->summary,
        .summary_size = sizeof p->summary,
        .changed[STATE_TABLE_PEERS] = {p->changed_peers, p->changed_peer_count},
        .read_rows = read_rows,
        .spread = spread,
        .context = p,
    };
    for (frame_table t = 0; t < TABLE_COUNT; t++) {
        source.changed[STATE_TABLE_WORLD + t].indices = changes.tables[t].indices;
        source.changed[STATE_TABLE_WORLD + t].count = changes.tables[t].count;
    }
    frames_publish(&p->frames, &source);

    while (p->changed_peer_count)
        p->peer_changed[p->changed_peers[--p->changed_peer_count]] = false;
}
