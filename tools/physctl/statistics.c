#include "tools/physctl/statistics.h"

#include "shm/clock.h"

#include <string.h>

void tick_window_read(const physd_connection *c, uint32_t ticks, tick_window *out) {
    physd_timing_totals totals;
    physd_world_info world;
    physd_timing(c, &totals, sizeof totals);
    physd_world(c, &world, sizeof world);
    ticks = (uint32_t)min_u64(min_u64(ticks, GAUGES_TICKS), totals.ticks);
    memset(&out->count, 0, sizeof *out - offsetof(tick_window, count));
    out->count = physd_ticks(c, totals.ticks - ticks, out->records, ticks, sizeof *out->records);
    for (const physd_tick_record *t = out->records; t < out->records + out->count; t++) {
        histogram_add(&out->work, t->took_ns);
        histogram_add(&out->late, t->late_ns);
        histogram_add_tick(&out->tick, t, world.rate_hz);
        for (physd_stage stage = 0; stage < PHYSD_STAGES; stage++)
            out->stage_ms[stage] += (double)t->stage_ns[stage] / NS_PER_MS / out->count;
        out->clients_ms += (double)t->clients_ns / NS_PER_MS / out->count;
        out->overruns += t->skipped > 0;
        out->skipped += t->skipped;
    }
}

// A later daemon may have more than these have room for.

void client_list_read(physd_connection *c, client_list *out) {
    physd_clients(c, out->all, MAX_PEERS, sizeof *out->all, &out->count);
    out->count = (uint32_t)min_u64(out->count, MAX_PEERS);
}

void capacity_list_read(physd_connection *c, capacity_list *out) {
    physd_capacities(c, out->all, GAUGES_CAPACITIES, sizeof *out->all, &out->count);
    out->count = (uint32_t)min_u64(out->count, GAUGES_CAPACITIES);
}

// ---- JSON ---------------------------------------------------------------------------------------

static void write_ticks(json_writer *w, const physd_connection *c) {
    static tick_window window;
    physd_world_info world;
    physd_world(c, &world, sizeof world);
    tick_window_read(c, 10 * world.rate_hz, &window);
    write_times(w, "work", &window.work);
    write_times(w, "late", &window.late);
    write_times(w, "tick", &window.tick);
    json_write_count(w, "overruns", window.overruns);
    json_write_count(w, "skipped", window.skipped);
    json_begin_object(w, "split");
    for (physd_stage stage = 0; physd_stage_name(stage); stage++)
        json_write_float(w, physd_stage_name(stage), (float)window.stage_ms[stage]);
    json_write_float(w, "clients", (float)window.clients_ms);
    json_end_object(w);
}

static void write_client(json_writer *w, const physd_client_info *client) {
    json_begin_object(w, NULL);
    json_write_count(w, "id", client->id);
    json_write_text(w, "name", client->name);
    json_write_count(w, "pid", client->pid);
    json_write_bool(w, "observer", client->observer);
    json_write_bool(w, "caller", client->is_caller);
    json_write_count(w, "orders", client->orders);
    json_write_count(w, "questions", client->questions);
    json_write_count(w, "refusals", client->refusals);
    json_write_count(w, "backlog", client->backlog);
    json_write_count(w, "unread", client->unread);
    json_write_double(w, "served_ms", (double)client->served_ns / NS_PER_MS);
    json_end_object(w);
}

void write_statistics(json_writer *w, physd_connection *c) {
    write_ticks(w, c);
    capacity_list capacities;
    capacity_list_read(c, &capacities);
    json_begin_list(w, "capacities");
    for (const physd_capacity *each = capacities.all; each < capacities.all + capacities.count;
         each++) {
        json_begin_object(w, NULL);
        json_write_text(w, "name", each->name);
        json_write_count(w, "used", each->used);
        json_write_count(w, "limit", each->limit);
        json_write_text(w, "setting", each->setting);
        json_end_object(w);
    }
    json_end_list(w);
    client_list clients;
    client_list_read(c, &clients);
    json_begin_list(w, "clients");
    for (uint32_t i = 0; i < clients.count; i++)
        write_client(w, &clients.all[i]);
    json_end_list(w);
}

physd_status command_statistics(const invocation *call, physd_connection *c, physd_error *error) {
    (void)call, (void)error;
    json_writer w = {.stream = stdout};
    json_begin_object(&w, NULL);
    write_statistics(&w, c);
    json_end_object(&w);
    return PHYSD_OK;
}
