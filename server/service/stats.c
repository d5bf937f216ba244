#include "server/service/stats.h"

#include "server/service/parts.h"

#include <stdio.h>

// Dense around the periods of 240, 120, 60 and 30 Hz.
static const uint32_t bounds_us[PHYSD_TIMING_BUCKETS - 1] = {
    50,    100,   250,   500,   1000,  1500,  2000,  3000,   4167,   6000,   8333,    10000,
    12000, 14000, 16667, 20000, 25000, 33333, 50000, 100000, 200000, 500000, 1000000,
};

#define SHOW_TOTAL(st, member)                                                            \
    gauge_set((st)->segment, (st)->layout.timing, 0,                                      \
              (size_t)((const char *)&(st)->totals.member - (const char *)&(st)->totals), \
              (st)->totals.member)

static uint32_t list_capacities(const service *s, world_capacity *out) {
    uint32_t count = world_capacities(s->world, out);
    out[count++] = (world_capacity){"clients", "", s->roster.count, MAX_PEERS};
    return count;
}

void stats_open(service *s) {
    stats *st = &s->stats;
    *st = (stats){.segment = s->publisher.memory.fixed.bytes, .layout = s->publisher.layout.gauges};
    for (uint32_t i = 0; i < PHYSD_TIMING_BUCKETS; i++)
        st->totals.bounds_ns[i] =
            i < PHYSD_TIMING_BUCKETS - 1 ? bounds_us[i] * NS_PER_US : NEVER_NS;
    gauge_write(st->segment, st->layout.timing, 0, 1, &st->totals);

    world_capacity capacities[GAUGES_CAPACITIES];
    for (uint32_t i = list_capacities(s, capacities); i-- > 0;) {
        physd_capacity row = {.limit = capacities[i].limit};
        snprintf(row.name, sizeof row.name, "%s", capacities[i].name);
        snprintf(row.setting, sizeof row.setting, "%s", capacities[i].setting);
        gauge_write(st->segment, st->layout.capacities, i, 1, &row);
    }
}

// ---- Ticks --------------------------------------------------------------------------------------

static void lap(void *context, physd_stage ended) {
    stats *st = context;
    const uint64_t now_ns = clock_now_ns();
    st->tick.stage_ns[ended] += now_ns - st->lap_ns;
    st->tick.took_ns += now_ns - st->lap_ns;
    st->lap_ns = now_ns;
}

void stats_begin_tick(service *s, uint64_t planned_ns, uint64_t now_ns) {
    physd_tick_record *t = &s->stats.tick;
    if (t->due_ns)
        t->skipped = (uint32_t)((planned_ns - t->due_ns) * s->pace.rate_hz / NS_PER_S);
    else
        t->due_ns = now_ns;
    t->late_ns = now_ns - t->due_ns;
    s->stats.lap_ns = now_ns;
    world_set_stopwatch(s->world, (stopwatch){lap, &s->stats});
}

static uint32_t bucket_of(const physd_timing_totals *totals, uint64_t ns) {
    uint32_t bucket = 0;
    while (ns > totals->bounds_ns[bucket])
        bucket++;
    return bucket;
}

static void add_to_totals(stats *st, const physd_tick_record *t) {
    physd_timing_totals *totals = &st->totals;
    const uint32_t took = bucket_of(totals, t->took_ns), late = bucket_of(totals, t->late_ns);
    totals->took[took]++;
    totals->late[late]++;
    totals->took_ns += t->took_ns;
    totals->late_ns += t->late_ns;
    totals->clients_ns += t->clients_ns;
    totals->skipped += t->skipped;
    totals->ticks++;
    for (physd_stage stage = 0; stage < PHYSD_STAGES; stage++) {
        totals->stage_ns[stage] += t->stage_ns[stage];
        SHOW_TOTAL(st, stage_ns[stage]);
    }
    SHOW_TOTAL(st, took[took]);
    SHOW_TOTAL(st, late[late]);
    SHOW_TOTAL(st, took_ns);
    SHOW_TOTAL(st, late_ns);
    SHOW_TOTAL(st, clients_ns);
    SHOW_TOTAL(st, skipped);
    atomic_thread_fence(memory_order_release); // whoever sees the count finds that tick's record
    SHOW_TOTAL(st, ticks);
}

void stats_end_tick(service *s) {
    stats *st = &s->stats;
    const frame_summary *summary = &s->publisher.summary;
    lap(st, PHYSD_STAGE_PUBLISH);
    physd_tick_record *t = &st->tick;
    t->number = st->totals.ticks + 1;
    t->tick = summary->tick;
    t->bodies = summary->bodies;
    t->awake = summary->awake;
    t->contacts = summary->contacts;
    gauge_write(st->segment, st->layout.ticks, t->number, t->number, t);
    add_to_totals(st, t);
    *t = (physd_tick_record){0};
    world_set_stopwatch(s->world, (stopwatch){0});
}

// ---- Clients and capacities ---------------------------------------------------------------------

void stats_charge(stats *st, peer *p, uint64_t served_ns) {
    p->info.served_ns += served_ns;
    st->tick.clients_ns += served_ns;
}

static void show_client(const stats *st, peer *p) {
    physd_client_info *info = &p->info;
    const uint64_t given = atomic_load_explicit(&p->header->given, memory_order_relaxed);
    info->id = p->row.client_id;
    info->orders = p->taken;
    info->backlog = given > p->taken ? given - p->taken : 0;
    info->unread = p->replies.queued;
    if (!p->shown.id) {
        gauge_write(st->segment, st->layout.clients, p->index, info->id, info);
        p->shown = *info;
    }
#define SHOW(member)                                                                          \
    if (p->shown.member != info->member)                                                      \
    gauge_set(st->segment, st->layout.clients, p->index, offsetof(physd_client_info, member), \
              p->shown.member = info->member)
    SHOW(orders);
    SHOW(questions);
    SHOW(refusals);
    SHOW(backlog);
    SHOW(unread);
    SHOW(served_ns);
#undef SHOW
}

void stats_show(service *s) {
    const stats *st = &s->stats;
    for (uint32_t i = 0; i < s->roster.count; i++)
        show_client(st, s->roster.active[i]);
    world_capacity capacities[GAUGES_CAPACITIES];
    for (uint32_t i = list_capacities(s, capacities); i-- > 0;)
        gauge_set(st->segment, st->layout.capacities, i, offsetof(physd_capacity, used),
                  capacities[i].used);
}
