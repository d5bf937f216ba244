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

vec3 medium_gravity_at(const simulation *sim, uint32_t visitor) {
    for (uint32_t m = NO_MEDIUM; (m = medium_next(sim, visitor, m)) != NO_MEDIUM;) {
        const body *sensor = &sim->bodies[m];
        const vec3 center = pose_unapply(body_pose(sensor, sim->bodies[visitor].center), (vec3){0});
        if (medium_of(sim, m)->has_gravity && shape_distance(&sensor->shape, center) <= 0)
            return quat_rotate(sensor->rotation, medium_of(sim, m)->gravity);
    }
    return sim->environment.gravity;
}
