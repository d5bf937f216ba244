#include "server/dynamics/trim.h"

enum {
    LEAST_PEAK = 8192, // below it there is too little to gain
    CALM_SHARE = 8,    // calm is less than the peak over this
};

static void shed_tail(void *array, size_t used, size_t capacity, size_t size) {
    memory_shed((char *)array + used * size, (capacity - used) * size);
}

// These mean something only for a body that is awake.
static void shed_calm_motions(simulation *sim) {
    uint32_t from = 0;
    FOR_EACH_SLOT (slot, slot_set_list(&sim->awake)) {
        shed_tail(sim->calm_motions, from, slot, sizeof *sim->calm_motions);
        from = slot + 1;
    }
    shed_tail(sim->calm_motions, from, sim->config.max_bodies, sizeof *sim->calm_motions);
}

// False if there is no such step.
static bool shed(simulation *sim, memory *more, uint32_t step) {
    const active_pairs *r = &sim->active;
    switch (step) {
    case 0:
        shed_tail(sim->events.events, sim->events.count, sim->events.capacity, sizeof(physd_event));
        return true;
    case 1:
        shed_tail(r->entries, r->count, sim->config.max_contacts, sizeof *r->entries);
        shed_tail(r->spare, 0, sim->config.max_contacts, sizeof *r->spare);
        return true;
    case 2:
        shed_calm_motions(sim);
        return true;
    case 3:
        memory_shed(sim->search.candidates.room.bytes, sim->search.candidates.room.capacity);
        memory_shed(sim->search.crowd.room.bytes, sim->search.crowd.room.capacity);
        memory_shed(sim->search.claims.bytes, sim->search.claims.capacity);
        return true;
    default:
        step -= 4;
        return memory_shed_work(&sim->memory, &step) || memory_shed_work(more, &step) ||
               memory_shed_work(&sim->trees[TREE_MOVING].edit_memory, &step);
    }
}

void trim_when_calm(trimmer *t, simulation *sim, memory *more) {
    const uint32_t now = sim->awake.count + sim->active.count;
    t->peak = max_u32(t->peak, now);
    if (t->peak < LEAST_PEAK || now >= t->peak / CALM_SHARE)
        t->calm_ticks = t->step = 0;
    else if (++t->calm_ticks > sim->config.rate_hz / 2 && !shed(sim, more, t->step++))
        *t = (trimmer){0};
}
