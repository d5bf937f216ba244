#include "server/world/past/motion_history.h"

#include "server/features/character/state.h"
#include "server/features/joint/state.h"
#include "server/features/vehicle/state.h"
#include "server/state/hash.h"

#include <string.h>

past_tick past_tick_copy(const past_tick *m) {
    for (uint32_t kind = 0; kind < PAST_KINDS; kind++)
        record_tree_copy(m->records[kind]);
    return *m;
}

void past_tick_release(const past_tick *m, recycler *spares) {
    for (uint32_t kind = 0; kind < PAST_KINDS; kind++)
        record_tree_release(m->records[kind], spares);
}

typedef struct tally {
    uint32_t kind;
    uint64_t bytes;
} tally;

static size_t contents_size(uint32_t kind, const void *contents) {
    const saved_body *k = contents;
    switch (kind) {
    case SAVED_BODIES:
        return saved_body_size(k->pair_count, k->contact_count) + sizeof(character);
    case SAVED_JOINTS:
        return saved_joint_size(contents);
    case SAVED_VEHICLES:
        return saved_vehicle_size(contents);
    default:
        return kind == PAST_MOTIONS ? PAGE_MOTIONS * sizeof(body_motion) : sizeof(lasting_force);
    }
}

static void count_record(void *context, uint32_t slot, const record *r) {
    (void)slot;
    tally *t = context;
    if (r)
        t->bytes += sizeof *r + contents_size(t->kind, r->contents);
}

uint64_t past_tick_bytes(const past_tick *m, const past_tick *before) {
    tally t = {0};
    for (; t.kind < PAST_KINDS; t.kind++)
        record_tree_compare(m->records[t.kind], before->records[t.kind], count_record, &t);
    return t.bytes;
}

void motion_history_copy(motion_history *to, const motion_history *from) {
    to->ticks = from->ticks;
    to->mask = from->mask;
    for (to->count = 0; to->count < from->count; to->count++)
        to->past_ticks[to->count] = past_tick_copy(&from->past_ticks[to->count]);
    to->latest = past_tick_copy(&from->latest);
    const body_replay *r = &from->replay;
    to->replay = (body_replay){r->tick, to->replay.bodies, r->count, record_tree_copy(r->contacts)};
    for (uint32_t i = 0; i < r->count; i++)
        to->replay.bodies[i] = r->bodies[i];
}

void motion_history_drop_oldest(motion_history *t, uint32_t count, recycler *spares) {
    if (count == 0)
        return;
    for (uint32_t i = 0; i < count; i++)
        past_tick_release(&t->past_ticks[i], spares);
    t->count -= count;
    memmove(t->past_ticks, t->past_ticks + count, t->count * sizeof *t->past_ticks);
}

void motion_history_end_replay(motion_history *t, recycler *spares) {
    record_tree_release(t->replay.contacts, spares);
    t->replay = (body_replay){.bodies = t->replay.bodies};
}

void motion_history_empty(motion_history *t, recycler *spares) {
    motion_history_drop_oldest(t, t->count, spares);
    motion_history_end_replay(t, spares);
    past_tick_release(&t->latest, spares);
    *t = (motion_history){.past_ticks = t->past_ticks, .replay = t->replay};
}

uint64_t motion_history_hash(const motion_history *t) {
    const uint64_t words[] = {t->ticks, t->mask, t->replay.tick};
    uint64_t hash = t->ticks > 0 ? MIX(0, words) : 0;
    for (uint32_t i = 0; i < t->replay.count; i++)
        hash = MIX(hash, t->replay.bodies[i].slot);
    return hash;
}
