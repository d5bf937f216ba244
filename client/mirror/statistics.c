// Reads of the statistics, straight from the state segment.
#include "client/connection.h"

#include "client/results.h"

static const gauges_layout *gauges(const physd_connection *c) {
    return &c->place.welcome.state.gauges;
}

const char *physd_stage_name(physd_stage stage) {
    static const char *const stages[PHYSD_STAGES] = {
        [PHYSD_STAGE_PAIRS] = "pairs",     [PHYSD_STAGE_CONTACTS] = "contacts",
        [PHYSD_STAGE_ISLANDS] = "islands", [PHYSD_STAGE_SOLVE] = "solve",
        [PHYSD_STAGE_LAWS] = "laws",       [PHYSD_STAGE_SWEEP] = "sweep",
        [PHYSD_STAGE_SETTLE] = "settle",   [PHYSD_STAGE_PUBLISH] = "publish",
    };
    return (uint32_t)stage < PHYSD_STAGES ? stages[stage] : NULL;
}

void physd_timing(const physd_connection *c, physd_timing_totals *out, size_t size) {
    gauge_read(c->state, gauges(c)->timing, 0, 1, out, size);
}

uint32_t physd_ticks(const physd_connection *c, uint64_t after, physd_tick_record *ticks,
                     uint32_t capacity, size_t stride) {
    const section circle = gauges(c)->ticks;
    physd_timing_totals totals;
    physd_timing(c, &totals, sizeof totals);
    if (totals.ticks > circle.capacity)
        after = max_u64(after, totals.ticks - circle.capacity);
    uint32_t count = 0;
    while (after++ < totals.ticks && count < capacity)
        count += gauge_read(c->state, circle, after, after, (char *)ticks + count * stride, stride);
    return count;
}

physd_status physd_clients(physd_connection *c, physd_client_info *clients, uint32_t capacity,
                           size_t stride, uint32_t *count) {
    TRY(host_offers(c->place.host, HOST_STATISTICS, &c->error));
    results out = results_in(clients, capacity, stride);
    for (uint32_t peer_index = 0; peer_index < c->mirror.peers_used; peer_index++) {
        const uint64_t id = mirror_peer(&c->mirror, peer_index)->client_id;
        physd_client_info info;
        if (!id || !gauge_read(c->state, gauges(c)->clients, peer_index, id, &info, sizeof info))
            continue;
        info.is_caller = id == c->place.welcome.client_id;
        results_add(&out, &info, sizeof info);
    }
    return results_finish(&out, "clients", count, &c->error);
}

physd_status physd_capacities(physd_connection *c, physd_capacity *capacities, uint32_t capacity,
                              size_t stride, uint32_t *count) {
    TRY(host_offers(c->place.host, HOST_STATISTICS, &c->error));
    results out = results_in(capacities, capacity, stride);
    const section all = gauges(c)->capacities;
    physd_capacity row;
    for (uint32_t i = 0; i < all.capacity && gauge_read(c->state, all, i, 1, &row, sizeof row); i++)
        results_add(&out, &row, sizeof row);
    return results_finish(&out, "capacities", count, &c->error);
}
