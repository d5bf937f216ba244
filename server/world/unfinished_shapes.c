// Shared shapes that were still being built when a checkpoint was kept. Once one is finished, the
// checkpoint gets it too, wherever the world has gone meanwhile.
#include "server/world/state.h"

#include <string.h>

static bool is_unfinished(const record *r) {
    const uint32_t *state = record_contents(r);
    return state && *state == SHAPE_BUILDING;
}

// Another thread may be reading the moment, so a changed one is a copy.
static moment *copy_with_shape(moment *m, uint32_t slot, const shape *built, recycler *spares) {
    const record *old = shelf_get(m->shelves[SHELF_SHAPES], slot);
    moment *copy = moment_create(spares);
    record *r = copy ? record_create(spares, sizeof(uint32_t)) : NULL;
    if (!r) {
        moment_release_to(copy, spares);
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
    memcpy(&copy->info, &m->info, sizeof *m - offsetof(moment, info));
    copy->original = moment_retain(m->original ? m->original : m);
    copy->shelves[SHELF_SHAPES] = shelf_copy(m->shelves[SHELF_SHAPES]);
    if (shelf_put(&copy->shelves[SHELF_SHAPES], slot, r, spares))
        return copy;
    moment_release_to(copy, spares);
    return NULL;
}

physd_status history_finish_shape(history *h, physd_shape_id id, const shape *built,
                                  physd_error *error) {
    for (checkpoint *c = h->checkpoints; c < h->checkpoints + h->checkpoint_count; c++) {
        const record *r = shelf_get(c->moment->shelves[SHELF_SHAPES], id.slot);
        if (!is_unfinished(r) || !generation_matches(id.generation, r->generation))
            continue;
        moment *copy = copy_with_shape(c->moment, id.slot, built, &h->spares);
        if (!copy)
            return error_set(error, PHYSD_NO_MEMORY, "there is no memory to finish the shape");
        moment_release_to(c->moment, &h->spares);
        c->moment = copy;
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
        moment *m = moment_retain(w->history.checkpoints[i].moment);
        shelf_visit(m->shelves[SHELF_SHAPES], visit_if_unfinished, &(visitor){visit, context});
        moment_release(m);
    }
}
