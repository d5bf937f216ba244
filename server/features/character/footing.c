#include "server/features/character/footing.h"

#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/tuning.h"
#include "server/features/character/shove.h"

void footing_unload(simulation *sim, uint32_t slot) {
    const character *c = &characters_of(sim)->all[slot];
    if (c->footing == FOOTING_GROUND && body_responds(sim, c->ground))
        pairs_unload(sim, slot, c->settings.mass);
}

void footing_lose(simulation *sim, uint32_t slot) {
    if (!(sim->bodies[slot].flags & BODY_CHARACTER))
        return;
    character *c = &characters_of(sim)->all[slot];
    footing_unload(sim, slot);
    c->footing = FOOTING_UNKNOWN;
    c->ground = 0;
    c->knockback = (vec3){0};
    c->crusher = (crusher){0};
}

// A ball or a can would be a treadmill underfoot. So on what is smaller than its foot it bears at
// the centre or the axis, whose turning neither moves it nor takes its weight.
static bool is_clutter(const simulation *sim, uint32_t slot, uint32_t ground) {
    const body *b = &sim->bodies[ground];
    const float across = shape_types[b->shape.type]->revolved
                             ? max_f(b->shape.half.x, b->shape.half.z)
                             : b->extent.outer;
    return body_responds(sim, ground) && across < characters_of(sim)->figures[slot].radius;
}

static point foothold_of(const simulation *sim, uint32_t slot, const mover *m) {
    const body *b = &sim->bodies[m->ground.slot];
    if (!is_clutter(sim, slot, m->ground.slot))
        return mover_foothold(m);
    const vec3 axis = quat_rotate(b->rotation, (vec3){0, 1, 0});
    const float along = b->extent.outer < m->character_queries.figure->radius
                            ? 0
                            : vec3_dot(point_sub(m->ground.point, b->center), axis);
    return point_add(b->center, vec3_scale(axis, along));
}

bool footing_take(simulation *sim, uint32_t slot, const mover *m) {
    body *b = &sim->bodies[slot];
    character *c = &characters_of(sim)->all[slot];
    const footing now = m->grounded ? FOOTING_GROUND : FOOTING_AIR;
    const uint32_t ground = m->grounded ? m->ground.slot : 0;
    const bool changes_ground = now != c->footing || ground != c->ground;
    if (changes_ground)
        footing_unload(sim, slot);
    c->footing = now;
    c->ground = ground;
    c->ground_generation = sim->bodies[ground].generation;
    c->ground_normal = m->grounded ? m->ground.normal : (vec3){0};
    c->foothold = m->grounded && body_responds(sim, ground)
                      ? point_sub(foothold_of(sim, slot, m), m->center)
                      : (vec3){0};
    c->crusher = m->crusher;
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
    const float distance = vec3_length(point_sub(m->center, b->center));
    if (distance == 0 && !(changes_ground && b->pairs))
        return false;
    b->center = m->center;
    b->travel += (double)(distance + RECYCLE_DISTANCE); // the solver has not seen this move
    broad_phase_jump(sim, slot);
    return true;
}

void footing_find(simulation *sim, uint32_t slot) {
    mover m;
    mover_begin(&m, character_queries_of(sim, slot), sim->bodies[slot].center, 0);
    if (footing_take(sim, slot, &m))
        island_wake(sim, slot);
}

vec3 footing_carried(const simulation *sim, uint32_t slot, point center) {
    const character *c = &characters_of(sim)->all[slot];
    if (!footing_may_carry(sim, c))
        return (vec3){0};
    const point at = is_clutter(sim, slot, c->ground)
                         ? point_add(center, c->foothold)
                         : figure_ankle(&characters_of(sim)->figures[slot], center);
    return vec3_add_scaled(carried_by(&sim->bodies[c->ground], at), character_belt_velocity(sim, c),
                           sim->dt);
}
