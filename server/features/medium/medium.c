#include "server/features/medium/medium.h"

bool medium_prevails(const simulation *sim, uint32_t slot, uint32_t over) {
    const float density = medium_of(sim, slot)->density, other = medium_of(sim, over)->density;
    const float size = sim->bodies[slot].extent.outer, other_size = sim->bodies[over].extent.outer;
    return density != other     ? density > other
           : size != other_size ? size < other_size
                                : slot < over;
}

uint32_t medium_next(const simulation *sim, uint32_t visitor, uint32_t after) {
    uint32_t next = NO_MEDIUM;
    FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[visitor].pairs) {
        const uint32_t slot = sim->pairs.edges[e].other;
        if (slot_set_has(&sim->media, slot) &&
            (after == NO_MEDIUM || medium_prevails(sim, after, slot)) &&
            (next == NO_MEDIUM || medium_prevails(sim, slot, next)))
            next = slot;
    }
    return next;
}
