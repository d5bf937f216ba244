// The orders about checkpoints.
#include "proto/limit.h"
#include "server/world/state.h"

#include <string.h>

// All three have the name in the same place.
static uint32_t name_in(const request *r) {
    return r->order->checkpoint.checkpoint;
}

// Its index, or the count if there is none.
static uint32_t index_of(const request *r) {
    const history *h = &r->world->history;
    uint32_t index = 0;
    while (index < h->checkpoint_count && h->checkpoints[index].name != name_in(r))
        index++;
    return index;
}

static physd_status check_first(const request *r) {
    if (!r->dry_run->past_first)
        return PHYSD_OK;
    return error_set(r->error, PHYSD_INVALID, "%s must come first in its group",
                     op_describe(r->order->op)->schema.name);
}

static physd_status check_kept(const request *r) {
    const uint32_t index = index_of(r);
    if (index < r->world->history.checkpoint_count &&
        !slot_set_has(&r->world->staged.released_checkpoints, index))
        return PHYSD_OK;
    return error_set(r->error, PHYSD_NOT_FOUND, "there is no checkpoint %u", name_in(r));
}

// ---- Keeping ------------------------------------------------------------------------------------

// Only capturing shows whether there is memory for it.
static physd_status check_keep(const request *r) {
    history *h = &r->world->history;
    TRY(check_first(r));
    if (index_of(r) == LIMIT_CHECKPOINTS)
        return error_set(r->error, PHYSD_CAPACITY,
                         "%d checkpoints are kept already; release one, or use its name again",
                         LIMIT_CHECKPOINTS);
    saved_world_release_to(h->captured, &h->spares);
    h->captured = NULL;
    return world_capture(r->world, false, &h->captured, r->error);
}

static void keep(const request *r) {
    history *h = &r->world->history;
    const uint32_t index = index_of(r);
    if (index < h->checkpoint_count)
        saved_world_release_to(h->checkpoints[index].saved, &h->spares);
    else
        h->checkpoint_count++;
    h->checkpoints[index] = (checkpoint){name_in(r), h->captured};
    h->captured = NULL;
}

// ---- Rewinding ----------------------------------------------------------------------------------

static physd_status check_rewind(const request *r) {
    TRY(check_first(r));
    TRY(check_kept(r));
    const saved_world *m = r->world->history.checkpoints[index_of(r)].saved;
    if (r->dry_run->under_way) {
        r->world->staged.rewound = m;
        r->dry_run->rewound = m->records;
    }
    return law_state_prepare(&r->world->laws, &m->laws, r->error);
}

static void rewind_to(const request *r) {
    history_go_to(r->world, r->world->history.checkpoints[index_of(r)].saved);
}

// ---- Releasing ----------------------------------------------------------------------------------

static physd_status check_release(const request *r) {
    TRY(check_kept(r));
    if (r->dry_run->under_way)
        slot_set_add(&r->world->staged.released_checkpoints, index_of(r));
    return PHYSD_OK;
}

// The rest stay in the order kept, in which each is most like the one before.
static void release(const request *r) {
    history *h = &r->world->history;
    checkpoint *released = &h->checkpoints[index_of(r)];
    saved_world_release_to(released->saved, &h->spares);
    const checkpoint *last = &h->checkpoints[--h->checkpoint_count];
    memmove(released, released + 1, (size_t)(last - released) * sizeof *last);
}

const handler checkpoint_handlers[OP_END] = {
    [OP_CHECKPOINT] = {check_keep, keep},
    [OP_REWIND] = {check_rewind, rewind_to},
    [OP_RELEASE_CHECKPOINT] = {check_release, release},
};
