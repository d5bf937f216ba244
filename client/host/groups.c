// A group's orders wait in their wire form, so that the engine hears of all of them or of none.
#include "client/host/host.h"

#include "proto/codec/wire.h"

#include <stdlib.h>

typedef struct record_head {
    uint64_t number, size;
} record_head;

typedef struct member {
    size_t next; // the offset of the one after it
    uint64_t number;
    order order;
} member;

physd_status host_group_keep(host *h, const order *o, uint64_t number, physd_error *error) {
    const size_t size = order_encode(o, NULL, 0);
    record_head *head = buffer_ensure(&h->arena, wire_arena_bytes(size))
                            ? buffer_extend(&h->group.records, sizeof *head + padded(size))
                            : NULL;
    if (!head)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to keep the group");
    *head = (record_head){number, size};
    order_encode(o, head + 1, size);
    return PHYSD_OK;
}

// `m` begins zeroed.
static bool next_member(const host *h, const host_group *g, member *m) {
    if (m->next == g->records.size)
        return false;
    const record_head *head = (const void *)(g->records.bytes + m->next);
    m->number = head->number;
    m->next += sizeof *head + padded(head->size);
    order_decode(head + 1, head->size, (wire_arena){h->arena.bytes, h->arena.capacity}, &m->order,
                 NULL);
    return true;
}

// Leaves the number of the culprit in the error.
static physd_status rehearse(host *h, const host_group *g, physd_error *error) {
    physd_status status = PHYSD_OK;
    for (member m = {0}; status == PHYSD_OK && next_member(h, g, &m);) {
        *error->message = '\0';
        status = registry_enter(&h->registry, &m.order, error);
        const physd_shape_def *shape = order_shape(&m.order);
        if (status == PHYSD_OK && shape && shape->type != PHYSD_SHAPE_SHARED &&
            h->table.check_shape)
            status = host_explain(h, h->table.check_shape(h->table.engine, shape, error), error);
        error->order = m.number;
    }
    registry_undo(&h->registry);
    return status;
}

static void refuse_questions(host *h, const host_group *g, const physd_error *error) {
    for (member m = {0}; next_member(h, g, &m);)
        if (op_is_question(op_describe(m.order.op)))
            host_refuse(h, m.number, error);
}

static void apply(host *h, const host_group *g) {
    physd_error error;
    if (rehearse(h, g, &error) != PHYSD_OK) {
        const uint64_t culprit = error.order;
        error_prefix(&error, "the whole group was refused: ");
        host_refuse(h, culprit, &error);
        refuse_questions(h, g, &error);
        return;
    }
    for (member m = {0}; next_member(h, g, &m);)
        host_serve(h, &m.order, m.number);
    if (g->has_tick && g->tick < host_tick(h)) {
        error_set(&error, PHYSD_LATE, "the group for tick %llu came %llu ticks late",
                  (unsigned long long)g->tick, (unsigned long long)(host_tick(h) - g->tick));
        host_refuse(h, g->number, &error);
    }
}

static void settle(host *h, const host_group *g) {
    pending_group_settles(&h->client->pending, g->number, h->staging.summary.serial + 1);
    h->staging.changed = true;
}

// The early group takes the records with it.
static physd_status put_aside(host *h, physd_error *error) {
    host_group *early = malloc(sizeof *early);
    if (!early)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to keep an early group");
    host_group **link = &h->early_groups;
    while (*link && (*link)->tick <= h->group.tick)
        link = &(*link)->next;
    *early = h->group;
    early->next = *link;
    *link = early;
    h->group = (host_group){0};
    return PHYSD_OK;
}

void host_group_end(host *h, bool cancel) {
    host_group *g = &h->group;
    physd_error error;
    if (cancel) {
        error_set(&error, PHYSD_GONE, "the question's group was cancelled");
        refuse_questions(h, g, &error);
    } else if (!g->has_tick || g->tick <= host_tick(h)) {
        apply(h, g);
    } else if (put_aside(h, &error) == PHYSD_OK) {
        return;
    } else {
        host_refuse(h, g->number, &error);
        refuse_questions(h, g, &error);
    }
    settle(h, g);
    g->number = g->records.size = 0;
}

static void drop_first_early_group(host *h) {
    host_group *g = h->early_groups;
    h->early_groups = g->next;
    buffer_release(&g->records);
    free(g);
}

void host_groups_apply_due(host *h) {
    while (h->early_groups && h->early_groups->tick <= host_tick(h)) {
        apply(h, h->early_groups);
        settle(h, h->early_groups);
        drop_first_early_group(h);
    }
}

void host_groups_free(host *h) {
    buffer_release(&h->group.records);
    while (h->early_groups)
        drop_first_early_group(h);
}
