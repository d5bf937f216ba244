// What laws see of signed-distance colliders: their contacts, and the distances of any body.
#include "server/dynamics/solver/lockstep.h"
#include "server/participant/law_api.h"
#include "server/participant/participants.h"

// The points of one contact that bear a load. Each has its share of the friction.
static physd_law_contact *list_points(const simulation *sim, const pair *p, const contact *c,
                                      physd_law_contact *out) {
    float total = 0;
    for (uint32_t i = 0; i < c->count; i++)
        total += c->impulses[i];
    if (!(total > 0))
        return out;
    const bool asleep = !body_is_awake(sim, p->b);
    const point center = lockstep_placement(sim, p->b).center;
    const vec3 offset = point_sub(center, lockstep_placement(sim, p->a).center);
    const vec3 spin_a = lockstep_angular_velocity(sim, p->a);
    const vec3 spin = vec3_sub(lockstep_angular_velocity(sim, p->b), spin_a);
    vec3 drift = vec3_sub(lockstep_velocity(sim, p->b), lockstep_velocity(sim, p->a));
    drift = vec3_sub(drift, vec3_add(vec3_cross(spin_a, offset), c->belt_velocity));
    for (uint32_t i = 0; i < c->count; i++) {
        if (c->impulses[i] <= 0)
            continue;
        const vec3 anchor = c->points[i].anchor;
        *out++ = (physd_law_contact){
            .collider = p->a,
            .body = p->b,
            .asleep = asleep,
            .point = fix3_from_point(point_add(center, anchor)),
            .normal = fix3_from_vec3(c->normal),
            .impulse = physd_fix_from_double((double)c->impulses[i]),
            .friction_impulse =
                fix3_from_vec3(vec3_scale(c->slide_impulse, c->impulses[i] / total)),
            .slip =
                fix3_from_vec3(vec3_reject(vec3_add(drift, vec3_cross(spin, anchor)), c->normal)),
        };
    }
    return out;
}

// The collider is never dynamic, so it is the `a` of all its pairs that have contacts.
physd_array collider_contacts(physd_substep *step, uint32_t collider, uint32_t period) {
    participants *all = ((law_substep *)step)->all;
    simulation *sim = all->sim;
    physd_array list = {.stride = sizeof(physd_law_contact)};
    if (!has_body(sim, collider) || sim->bodies[collider].shape.type != PHYSD_SHAPE_SDF)
        return list;
    uint32_t count;
    size_t contacts;
    const keyed *pairs = pairs_list_contacts(sim, collider, period, &count, &contacts);
    if (!scratch_reserve(&all->colliders.contacts, contacts * MANIFOLD_POINTS * list.stride)) {
        sim->shortages |= SHORT_OF_MEMORY;
        return list;
    }
    physd_law_contact *const first = (physd_law_contact *)all->colliders.contacts.bytes;
    physd_law_contact *end = first;
    for (uint32_t i = 0; i < count; i++) {
        pair *p = &sim->pairs.all[pairs[i].value];
        lockstep_show_impulses(sim, p->b);
        for (uint32_t k = 0; k < p->contact_count; k++)
            end = list_points(sim, p, pair_contact(&sim->pairs, p, k), end);
    }
    list.items = first;
    list.count = (uint32_t)(end - first);
    return list;
}

physd_status body_distances(physd_substep *step, uint32_t slot, const physd_grid *grid,
                            float *out) {
    const simulation *sim = ((law_substep *)step)->all->sim;
    if (!has_body(sim, slot))
        return PHYSD_NOT_FOUND;
    const body *b = &sim->bodies[slot];
    if (!shape_types[b->shape.type]->distance)
        return PHYSD_UNSUPPORTED;
    const placement at = lockstep_placement(sim, slot);
    const vec3 corner = point_sub(point_from_fix3(grid->origin), at.center);
    const vec3 start = vec3_add(quat_unrotate(at.rotation, corner), b->local_center);
    const mat3 axes = mat3_from_quat(quat_conjugate(at.rotation));
    const float cell = (float)physd_fix_to_double(grid->cell);
    const float farthest = (float)LIMIT_DISTANCE;
    for (uint32_t z = 0; z < grid->counts[2]; z++)
        for (uint32_t y = 0; y < grid->counts[1]; y++)
            for (uint32_t x = 0; x < grid->counts[0]; x++) {
                const vec3 within = {(float)x + 0.5f, (float)y + 0.5f, (float)z + 0.5f};
                const vec3 p = vec3_add_scaled(start, mat3_apply(&axes, within), cell);
                *out++ =
                    vec3_largest(vec3_abs(p)) < farthest ? shape_distance(&b->shape, p) : farthest;
            }
    return PHYSD_OK;
}
