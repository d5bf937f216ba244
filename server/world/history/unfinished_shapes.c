// Shared shapes that were still being built when a checkpoint was kept. Once one is finished, the
// checkpoint gets it too, wherever the world has gone meanwhile.
#include "server/world/state.h"

#include <string.h>

static bool is_unfinished(const record *r) {
    const uint32_t *state = record_contents(r);
    return state && *state == SHAPE_BUILDING;
}

// Another thread may be reading the saved world, so a changed one is a copy.
static saved_world *copy_with_shape(saved_world *m, uint32_t slot, const shape *built,
                                    recycler *spares) {
    const record *old = record_tree_get(m->records[SAVED_SHAPES], slot);
    saved_world *copy = saved_world_create(spares);
    record *r = copy ? record_create(spares, sizeof(uint32_t)) : NULL;
    if (!r) {
        saved_world_release_to(copy, spares);
        return NULL;
    }
    r->generation = old->generation;
    r->spent = old->spent;
    r->present = r->finished_later = built;
    if (built) {
        *(uint32_t *)r->contents = SHAPE_READY;
        r->shape = *built;
        shape_retain(built);
    }
    memcpy(&copy->info, &m->info, sizeof *m - offsetof(saved_world, info));
    copy->original = saved_world_retain(m->original ? m->original : m);
    copy->records[SAVED_SHAPES] = record_tree_copy(m->records[SAVED_SHAPES]);
    if (record_tree_put(&copy->records[SAVED_SHAPES], slot, r, spares))
        return copy;
    saved_world_release_to(copy, spares);
    return NULL;
}

physd_status history_finish_shape(history *h, physd_shape_id id, const shape *built,
                                  physd_error *error) {
    for (checkpoint *c = h->checkpoints; c < h->checkpoints + h->checkpoint_count; c++) {
        const record *r = record_tree_get(c->saved->records[SAVED_SHAPES], id.slot);
        if (!is_unfinished(r) || !generation_matches(id.generation, r->generation))
            continue;
        saved_world *copy = copy_with_shape(c->saved, id.slot, built, &h->spares);
        if (!copy)
            return error_set(error, PHYSD_NO_MEMORY, "there is no memory to finish the shape");
        saved_world_release_to(c->saved, &h->spares);
        c->saved = copy;
    }
    return PHYSD_OK;
}

typedef struct visitor {
    void (*visit)(void *context, physd_shape_id id);
    void *context;
} visitor;

static void visit_if_unfinished(void *context, uint32_t slot, const record *r) {
    const visitor *v = context;
    if (is_unfinished(r))
        v->visit(v->context, (physd_shape_id){slot, r->generation});
}

void world_each_unfinished_shape(world *w, void (*visit)(void *context, physd_shape_id id),
                                 void *context) {
    FOR_EACH_SLOT (slot, slot_set_list(&w->present_shapes))
        if (w->shapes[slot].row.state == SHAPE_BUILDING)
            visit(context, (physd_shape_id){slot, w->shapes[slot].row.generation});
    for (uint32_t i = 0; i < w->history.checkpoint_count; i++) {
        saved_world *m = saved_world_retain(w->history.checkpoints[i].saved);
        record_tree_visit(m->records[SAVED_SHAPES], visit_if_unfinished,
                          &(visitor){visit, context});
        saved_world_release(m);
    }
}
