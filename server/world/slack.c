#include "server/world/state.h"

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
static bool shed(world *w, uint32_t step) {
    simulation *sim = &w->sim;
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
        return memory_shed_work(&sim->memory, &step) || memory_shed_work(&w->memory, &step) ||
               memory_shed_work(&sim->trees[TREE_MOVING].edit_memory, &step);
    }
}

void slack_take_up(world *w) {
    slack *s = &w->slack;
    const uint32_t now = w->sim.awake.count + w->sim.active.count;
    s->peak = max_u32(s->peak, now);
    if (s->peak < LEAST_PEAK || now >= s->peak / CALM_SHARE)
        s->calm_ticks = s->step = 0;
    else if (++s->calm_ticks > w->config.rate_hz / 2 && !shed(w, s->step++))
        *s = (slack){0};
}
