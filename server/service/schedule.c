#include "server/service/schedule.h"

#include "proto/error.h"
#include "proto/limit.h"
#include "server/service/parts.h"

#include <stdlib.h>

enum { MAX_SPARES = 1024 };

// ---- The heap -----------------------------------------------------------------------------------

static group **groups_of(const schedule *all) {
    return (group **)(void *)all->heap.bytes;
}

static size_t count_of(const schedule *all) {
    return all->heap.size / sizeof(group *);
}

static bool comes_before(const group *a, const group *b) {
    return a->tick != b->tick ? a->tick < b->tick : a->arrival < b->arrival;
}

// The heap has room for it.
static void push(schedule *all, group *g) {
    group **heap = groups_of(all);
    size_t i = count_of(all);
    for (; i > 0 && comes_before(g, heap[(i - 1) / 2]); i = (i - 1) / 2)
        heap[i] = heap[(i - 1) / 2];
    heap[i] = g;
    all->heap.size += sizeof(group *);
}

static group *pop(schedule *all) {
    group **heap = groups_of(all);
    all->heap.size -= sizeof(group *);
    const size_t count = count_of(all);
    group *first = heap[0], *last = heap[count];
    size_t i = 0;
    for (size_t child; (child = 2 * i + 1) < count; i = child) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (comes_before(last, heap[child]))
            break;
        heap[i] = heap[child];
    }
    heap[i] = last;
    return first;
}

// ---- Coming and going ---------------------------------------------------------------------------

static void record_waiting(service *s, const group *g) {
    const struct {
        record_header header;
        waiting_record note;
    } record = {
        {RECORD_WAITING, sizeof record.note},
        {g->tick, g->arrival, g->number, .peer_index = g->client ? g->client->index + 1 : 0}};
    if (g->note.key)
        recorder_put(s->recorder, RECORD_NOTE_MORE, g->note.key, &record, sizeof record);
}

physd_status schedule_add(service *s, const group *g, physd_error *error) {
    schedule *all = &s->schedule;
    group *copy = NULL;
    if (all->heap.size < all->heap.capacity || buffer_grow(&all->heap, all->heap.size + 1))
        copy = all->spares ? all->spares : malloc(sizeof *copy);
    if (!copy)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to keep it until its tick");
    if (copy == all->spares) {
        all->spares = copy->next;
        all->spare_count--;
    }
    *copy = *g;
    copy->arrival = g->arrival ? g->arrival : all->arrivals + 1;
    all->arrivals = max_u64(all->arrivals, copy->arrival);
    push(all, copy);
    record_waiting(s, copy);
    return PHYSD_OK;
}

static void discard(service *s, group *g) {
    schedule *all = &s->schedule;
    group_empty(s, g);
    if (all->spare_count == MAX_SPARES) {
        free(g);
        return;
    }
    g->next = all->spares;
    all->spares = g;
    all->spare_count++;
}

void schedule_apply_due(service *s) {
    schedule *all = &s->schedule;
    s->jumped = false;
    group *unready = NULL; // they wait for a shape
    while (count_of(all) && groups_of(all)[0]->tick <= s->publisher.summary.tick &&
           recorder_has_room(s->recorder, NULL)) {
        group *g = pop(all);
        if (group_settle(s, g)) {
            discard(s, g);
        } else {
            g->next = unready;
            unready = g;
        }
    }
    for (; unready; unready = unready->next)
        push(all, unready);
}

// ---- Clients that leave -------------------------------------------------------------------------

static int by_turn(const void *a, const void *b) {
    const group *p = *(group *const *)a, *q = *(group *const *)b;
    return comes_before(q, p) - comes_before(p, q);
}

// Orphans are the groups of clients that have left. Those for the latest ticks are dropped first,
// so that no client can crowd out another's that are due soon. A sorted array is still a heap.
static void limit_orphans(service *s, peer *newest) {
    schedule *all = &s->schedule;
    group **heap = groups_of(all);
    qsort(heap, count_of(all), sizeof(group *), by_turn);
    uint64_t bytes = 0, kept = 0, lost = 0, first_tick = 0;
    for (size_t i = 0; i < count_of(all); i++) {
        group *g = heap[i];
        bytes += g->client ? 0 : g->usage.bytes;
        if (g->client || bytes <= (uint64_t)LIMIT_ORPHAN_MIB << 20) {
            heap[kept++] = g;
            continue;
        }
        first_tick = lost++ ? first_tick : g->tick;
        discard(s, g);
    }
    all->heap.size = kept * sizeof(group *);
    if (newest->dropped.status == PHYSD_OK)
        error_set(&newest->dropped, PHYSD_CAPACITY,
                  "client %llu has left, and the waiting groups of such clients may hold %d MiB; "
                  "dropped %llu of them, from tick %llu on",
                  (unsigned long long)newest->row.client_id, LIMIT_ORPHAN_MIB,
                  (unsigned long long)lost, (unsigned long long)first_tick);
}

void schedule_forget_peer(service *s, peer *p) {
    schedule *all = &s->schedule;
    if (p->held.groups == 0)
        return;
    p->held = (group_usage){0};
    const size_t count = count_of(all);
    uint64_t orphan_bytes = 0;
    all->heap.size = 0; // it is built again in place
    for (size_t i = 0; i < count; i++) {
        group *g = groups_of(all)[i];
        if (g->client == p) {
            g->client = NULL;
            if (p->owned.takes_new_bodies) { // nobody would be left to own what it adds
                discard(s, g);
                continue;
            }
            record_waiting(s, g);
        }
        orphan_bytes += g->client ? 0 : g->usage.bytes;
        push(all, g);
    }
    if (orphan_bytes > (uint64_t)LIMIT_ORPHAN_MIB << 20)
        limit_orphans(s, p);
}

void schedule_free(service *s) {
    schedule *all = &s->schedule;
    for (size_t i = 0; i < count_of(all); i++)
        discard(s, groups_of(all)[i]);
    for (group *g = all->spares, *next; g; g = next) {
        next = g->next;
        free(g);
    }
    buffer_release(&all->heap);
}
