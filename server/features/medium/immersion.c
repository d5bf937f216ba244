#include "server/features/medium/immersion.h"

#include "server/collide/shapes/part.h"

pose immersion_pose_of(const immersion *m, uint32_t slot) {
    const body *b = &m->sim->bodies[slot];
    pose at = {vec3_add_scaled(point_sub(b->center, m->center), b->velocity, m->elapsed),
               b->rotation};
    if (!vec3_is_zero(b->angular_velocity))
        at.rotation =
            quat_mul(quat_from_turn(vec3_scale(b->angular_velocity, m->elapsed)), at.rotation);
    return at;
}

// Goes over the cells of a medium that are near a part.
typedef struct cell_walk {
    part_walk walk;
    pose at;
    uint32_t slot;
    convex cell;
} cell_walk;

static void cell_walk_begin(cell_walk *w, const immersion *m, uint32_t sensor, const convex *part) {
    w->at = immersion_pose_of(m, sensor);
    part_walk_begin(&w->walk, &m->sim->bodies[sensor].shape,
                    aabb_around(pose_unapply(w->at, part->origin), vec3_splat(part->outer)),
                    (vec3){0});
}

static bool cell_walk_next(cell_walk *w) {
    if (!part_walk_next(&w->walk, 0, &w->slot))
        return false;
    const shape *s = w->walk.items.shape;
    if (shape_is_one_part(s))
        convex_place(&w->cell, s, w->at);
    else
        part_place_solid(&w->cell, s, w->slot, w->at);
    return true;
}

// Takes the cells of the media that prevail out of the region, and the fluid's own earlier ones.
static bool subtract_rivals(const immersion *m, uint32_t first_medium, uint32_t cell,
                            const convex *part, region *r) {
    for (uint32_t rival = first_medium;; rival = medium_next(m->sim, m->visitor, rival)) {
        const bool is_own = rival == m->fluid;
        if (is_own && cell == 0)
            return true;
        cell_walk w;
        cell_walk_begin(&w, m, rival, part);
        while (cell_walk_next(&w))
            if ((!is_own || w.slot < cell) && !region_subtract(r, &w.cell, part))
                return false;
        if (is_own)
            return true;
    }
}

static shape_mass mass_of_part(const shape *s, uint32_t slot, pose at) {
    if (!shape_is_convex(s)) {
        compound_child room;
        const compound_child *child = child_of_solid(s, slot, &room);
        return mass_of_part(&child->shape, 0, pose_mul(at, child->pose));
    }
    shape_mass mass = shape_mass_of(s);
    mass.center = pose_apply(at, mass.center);
    mass.axes = quat_mul(at.rotation, mass.axes);
    return mass;
}

void immersion_each_piece(const immersion *m, piece_function *take, void *context) {
    const body *b = &m->sim->bodies[m->visitor];
    const pose at = {vec3_neg(quat_rotate(m->rotation, b->local_center)), m->rotation};
    const uint32_t first_medium =
        m->sim->media.count > 1 ? medium_next(m->sim, m->visitor, NO_MEDIUM) : m->fluid;
    for (uint32_t slot = 0; slot < solid_part_count(&b->shape); slot++) {
        convex part;
        part_place_solid(&part, &b->shape, slot, at);
        cell_walk w;
        cell_walk_begin(&w, m, m->fluid, &part);
        while (cell_walk_next(&w)) {
            region r;
            if (!region_begin(&r, &w.cell, &part) ||
                !subtract_rivals(m, first_medium, w.slot, &part, &r))
                continue;
            const shape_mass mass = mass_of_part(&b->shape, slot, at);
            submerged piece;
            if (submerge(&part, &mass, &r, m->up, &piece))
                take(context, &piece);
        }
    }
}
