// Takes from the connection what the panels show.
#include "tools/physctl/top/top.h"

#include "shm/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double fullness(const physd_capacity *c) {
    return c->limit ? (double)c->used / (double)c->limit : 0;
}

static int by_fullness(const void *left, const void *right) {
    const physd_capacity *a = left, *b = right;
    const double more = fullness(b) - fullness(a);
    return more != 0 ? (more > 0) - (more < 0) : strcmp(a->name, b->name);
}

// As finely as it is shown, so that the rows hold still.
static int by_load(const void *left, const void *right) {
    const client_rates *a = left, *b = right;
    const double more = round(1000 * b->served) - round(1000 * a->served);
    return more != 0 ? (int)more : (a->info.id > b->info.id) - (a->info.id < b->info.id);
}

// One that was not there before has come since, and began at zero.
static client_rates rates_of(const physd_client_info *now, const client_list *earlier,
                             double seconds) {
    physd_client_info then = {0};
    for (uint32_t i = 0; i < earlier->count; i++)
        if (earlier->all[i].id == now->id)
            then = earlier->all[i];
    client_rates rates = {.info = *now};
    if (seconds > 0) {
        rates.questions = (double)(now->questions - then.questions) / seconds;
        rates.orders = fmax(0, (double)(now->orders - then.orders) / seconds - rates.questions);
        rates.served = (double)(now->served_ns - then.served_ns) / NS_PER_S / seconds;
    }
    return rates;
}

// Rates are over the last second or two.
static void take_clients(readings *r, uint64_t now_ns) {
    client_list now;
    client_list_read(r->c, &now);
    while (now_ns - r->earlier_ns[1] >= NS_PER_S || !r->earlier_ns[0]) {
        r->earlier[0] = r->earlier[1];
        r->earlier_ns[0] = r->earlier_ns[1];
        r->earlier[1] = now;
        r->earlier_ns[1] = now_ns;
    }
    r->client_count = 0;
    for (uint32_t i = 0; i < now.count; i++)
        if (!now.all[i].is_caller)
            r->clients[r->client_count++] = rates_of(
                &now.all[i], &r->earlier[0], (double)(now_ns - r->earlier_ns[0]) / NS_PER_S);
    qsort(r->clients, r->client_count, sizeof *r->clients, by_load);
}

void readings_take(readings *r) {
    const uint64_t now_ns = clock_now_ns();
    physd_frame(r->c, &r->frame, sizeof r->frame);
    physd_world(r->c, &r->world, sizeof r->world);
    physd_journal(r->c, &r->journal, sizeof r->journal);
    physd_laws(r->c, r->laws, LIMIT_LAWS, sizeof *r->laws, &r->law_count);
    r->law_count = (uint32_t)min_u64(r->law_count, LIMIT_LAWS);
    if (physd_traffic_tables(r->c, 1, &r->traffic, sizeof r->traffic) != PHYSD_OK)
        r->traffic = (physd_traffic){0};
    const uint64_t due_ns = r->frame.faulted ? 0 : r->frame.deadline_ns;
    r->silent_s = due_ns && now_ns > due_ns ? (double)(now_ns - due_ns) / NS_PER_S : 0;
    tick_window_read(r->c, r->window_s * r->world.rate_hz, &r->ticks);
    capacity_list_read(r->c, &r->capacities);
    qsort(r->capacities.all, r->capacities.count, sizeof *r->capacities.all, by_fullness);
    take_clients(r, now_ns);
}
