#include "server/service/group.h"

#include "proto/error.h"
#include "proto/limit.h"
#include "server/service/apply.h"
#include "server/service/parts.h"

#include <stdlib.h>

enum { MAX_SPARE_GROUPS = 1024 };

// ---- Holding ------------------------------------------------------------------------------------

// An op that this release does not know may be a question too.
static bool may_have_ticket(const parcel *item) {
    const op_info *info = op_describe(item->order.op);
    return !info || op_is_question(info);
}

// Each ticket of a group that does not apply learns why.
static void tell_ticket(const group *g, const parcel *item) {
    if (g->fault.status != PHYSD_OK && may_have_ticket(item))
        peer_refuse(g->client, item->number, &g->fault);
}

static void empty(service *s, group *g) {
    for (parcel *item = g->first, *next; item; item = next) {
        next = item->next;
        tell_ticket(g, item);
        service_discard(s, item);
    }
    if (g->client) {
        g->client->held.groups -= g->burden.groups;
        g->client->held.bytes -= g->burden.bytes;
        g->client->held.questions -= g->burden.questions;
    }
    g->first = g->last = NULL;
    g->burden = (burden){0};
}

static burden sum_of(burden a, burden b) {
    return (burden){a.groups + b.groups, a.bytes + b.bytes, a.questions + b.questions};
}

static physd_status take_on(group *g, burden more, physd_error *error) {
    const burden held = sum_of(g->client->held, more);
    if (held.groups > LIMIT_GROUPS)
        return error_set(error, PHYSD_CAPACITY,
                         "at most %d groups of a client may wait; give it nearer to its tick",
                         LIMIT_GROUPS);
    if (held.bytes > (uint64_t)LIMIT_GROUP_MIB << 20)
        return error_set(error, PHYSD_CAPACITY,
                         "a client's groups may hold at most %d MiB; split this one",
                         LIMIT_GROUP_MIB);
    if (held.questions > LIMIT_GROUP_QUESTIONS)
        return error_set(error, PHYSD_CAPACITY,
                         "a client's groups may hold at most %d questions and rays; split this one",
                         LIMIT_GROUP_QUESTIONS);
    g->client->held = held;
    g->burden = sum_of(g->burden, more);
    return PHYSD_OK;
}

static burden burden_of(const parcel *item) {
    const order *o = &item->order;
    return (burden){.bytes = parcel_footprint(item),
                    .questions = o->op == OP_ASK_RAYCASTS ? max_u64(o->ask_raycasts.rays.count, 1)
                                                          : may_have_ticket(item)};
}

// The group's one refusal bears its culprit's number, unless that would go to a ticket.
static void fail(group *g, const parcel *culprit, const physd_error *error) {
    g->fault = *error;
    g->fault.order = culprit && !may_have_ticket(culprit) ? culprit->number : g->number;
    error_prefix(&g->fault, "the whole group was refused: ");
}

void group_begin(peer *p, uint64_t number, const begin_group_order *o) {
    p->group = (group){.client = p, .number = number, .tick = o->tick, .has_tick = o->has_tick};
}

static physd_status keep(service *s, peer *p, parcel *item, physd_error *error) {
    group *g = &p->group;
    TRY(take_on(g, burden_of(item), error));
    parcel *next = parcel_take(&s->parcels);
    if (!next)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to keep the order");
    p->parcel = next;
    *(g->last ? &g->last->next : &g->first) = item;
    g->last = item;
    return PHYSD_OK;
}

void group_add(service *s, peer *p) {
    group *g = &p->group;
    parcel *item = p->parcel;
    if (g->fault.status == PHYSD_OK &&
        (item->fault.status != PHYSD_OK || keep(s, p, item, &item->fault) != PHYSD_OK)) {
        fail(g, item, &item->fault);
        empty(s, g);
    }
    tell_ticket(g, item);
}

// ---- Applying -----------------------------------------------------------------------------------

// Returns PHYSD_PENDING, or else leaves the verdict in the group's fault.
static physd_status rehearse(service *s, group *g) {
    physd_status status = PHYSD_OK;
    physd_error error;
    for (const parcel *item = g->first; item && status == PHYSD_OK; item = item->next) {
        status = roster_check_slot(s, g->client, &item->order, &error);
        if (status == PHYSD_OK)
            status = world_rehearse(s->world, &item->order, parcel_shape(item), &error);
        if (status != PHYSD_OK && status != PHYSD_PENDING)
            fail(g, item, &error);
    }
    return status;
}

static void apply_all(service *s, group *g) {
    const uint64_t now = s->publisher.summary.tick; // before any rewind in it
    physd_error error;
    world_pass_rehearsal(s->world);
    for (parcel *item = g->first; item; item = item->next) {
        if (apply_parcel(s, g->client, item, &error) == PHYSD_OK)
            continue;
        if (item == g->first && !may_have_ticket(item)) { // nothing has changed yet
            fail(g, item, &error);
            return;
        }
        peer_refuse(g->client, item->number, &error);
    }
    if (g->has_tick && now > g->tick) {
        error_set(&error, PHYSD_LATE, "the group for tick %llu was applied late, at tick %llu",
                  (unsigned long long)g->tick, (unsigned long long)now);
        peer_refuse(g->client, g->number, &error);
    }
}

// Returns false, having done nothing, if the group has to wait for a shape.
static bool settle(service *s, group *g) {
    const physd_status status = g->fault.status == PHYSD_OK ? rehearse(s, g) : PHYSD_GONE;
    if (status == PHYSD_OK)
        apply_all(s, g);
    world_end_rehearsal(s->world);
    if (status == PHYSD_PENDING)
        return false;
    if (g->fault.order)
        peer_refuse(g->client, g->fault.order, &g->fault);
    empty(s, g);

    const uint64_t serial = s->publisher.summary.serial + 1;
    const reply head = {
        .kind = REPLY_SETTLED, .order = g->number, .count = 1, .total = 1, .stride = sizeof serial};
    peer_reply(g->client, &head, &serial);
    s->changed = true;
    return true;
}

// ---- Waiting for a tick -------------------------------------------------------------------------

static group *take_spare(service *s) {
    group *g = s->spare_groups;
    if (!g)
        return malloc(sizeof *g);
    s->spare_groups = g->next;
    s->spare_group_count--;
    return g;
}

static bool put_aside(service *s, group *g) {
    physd_error error;
    const physd_status status = take_on(g, (burden){.groups = 1, .bytes = sizeof *g}, &error);
    group *early = status == PHYSD_OK ? take_spare(s) : NULL;
    if (!early) {
        if (status == PHYSD_OK)
            error_set(&error, PHYSD_NO_MEMORY, "there is no memory to keep it until its tick");
        fail(g, NULL, &error);
        return false;
    }
    // Ticks mostly come in order, and then there is nothing to search.
    group *newest = s->newest_early;
    group **link = newest && newest->tick <= g->tick ? &newest->next : &s->early_groups;
    while (*link && (*link)->tick <= g->tick)
        link = &(*link)->next;
    *early = *g;
    early->next = *link;
    *link = s->newest_early = early;
    return true;
}

bool group_end(service *s, peer *p, const end_group_order *o) {
    group *g = &p->group;
    if (o->cancel) // with no number: the client needs no telling
        error_set(&g->fault, PHYSD_GONE, "the question's group was cancelled");
    const bool early =
        g->fault.status == PHYSD_OK && g->has_tick && g->tick > s->publisher.summary.tick;
    if (!(early && put_aside(s, g)) && !settle(s, g))
        return false;
    *g = (group){0};
    return true;
}

static void drop_early(service *s, group **link) {
    group *g = *link;
    *link = g->next;
    if (s->newest_early == g)
        s->newest_early = NULL;
    if (s->spare_group_count == MAX_SPARE_GROUPS) {
        free(g);
        return;
    }
    g->next = s->spare_groups;
    s->spare_groups = g;
    s->spare_group_count++;
}

void groups_apply_due(service *s) {
    s->jumped = false;
    group **link = &s->early_groups;
    while (*link && (*link)->tick <= s->publisher.summary.tick) {
        group *g = *link;
        if (settle(s, g))
            drop_early(s, link);
        else
            link = &g->next;
    }
}

// Those for the furthest ticks go, so that no client can crowd out what another left for soon.
static void limit_orphans(service *s, peer *newest) {
    uint64_t bytes = 0, lost = 0, first_tick = 0;
    for (group **link = &s->early_groups, *g; (g = *link);) {
        bytes += g->client ? 0 : g->burden.bytes;
        if (g->client || bytes <= (uint64_t)LIMIT_ORPHAN_MIB << 20) {
            link = &g->next;
            continue;
        }
        first_tick = lost++ ? first_tick : g->tick;
        empty(s, g);
        drop_early(s, link);
    }
    if (lost && newest->dropped.status == PHYSD_OK)
        error_set(&newest->dropped, PHYSD_CAPACITY,
                  "client %llu has left, and the waiting groups of such clients may hold %d MiB; "
                  "dropped %llu of them, from tick %llu on",
                  (unsigned long long)newest->row.visit, LIMIT_ORPHAN_MIB, (unsigned long long)lost,
                  (unsigned long long)first_tick);
}

void groups_forget_peer(service *s, peer *p) {
    p->group.client = NULL;
    empty(s, &p->group);
    if (p->held.groups == 0)
        return;
    p->held = (burden){0};
    for (group **link = &s->early_groups, *g; (g = *link);) {
        const bool is_its = g->client == p;
        if (is_its)
            g->client = NULL;
        if (is_its && p->estate.takes_new_bodies) { // nobody would be left to own what it adds
            empty(s, g);
            drop_early(s, link);
        } else {
            link = &g->next;
        }
    }
    limit_orphans(s, p);
}

void groups_free(service *s) {
    while (s->early_groups) {
        empty(s, s->early_groups);
        drop_early(s, &s->early_groups);
    }
    while (s->spare_groups)
        free(take_spare(s));
}
