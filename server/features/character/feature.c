// Characters as a feature: their part in a tick, in which they are carried and shoved.
#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/pairs/filter.h"
#include "server/features/character/footing.h"
#include "server/features/character/shove.h"

// ---- Before the solver --------------------------------------------------------------------------

static bool has_same_ground(const simulation *sim, uint32_t slot) {
    const character *c = &characters_of(sim)->all[slot];
    const body *ground = &sim->bodies[c->ground];
    return slot_set_has(&sim->present, c->ground) && ground->generation == c->ground_generation &&
           !slot_set_has(&sim->stirred, c->ground) && bodies_collide(sim, slot, c->ground);
}

// On dynamic ground it is in that ground's island, and following its tremors must not keep both
// awake.
static bool only_follows_island(const simulation *sim, uint32_t slot) {
    const character *c = &characters_of(sim)->all[slot];
    return c->footing == FOOTING_GROUND && body_responds(sim, c->ground) &&
           body_is_awake(sim, slot) && vec3_is_zero(c->knockback);
}

static vec3 riding_velocity(const simulation *sim, uint32_t slot) {
    const character *c = &characters_of(sim)->all[slot];
    const body *ground = &sim->bodies[c->ground];
    if (!footing_may_carry(sim, c) || ground->flags & BODY_CHARACTER)
        return (vec3){0};
    const point center = sim->bodies[slot].center;
    const point at = body_responds(sim, c->ground)
                         ? point_add(center, c->foothold)
                         : figure_ankle(&characters_of(sim)->figures[slot], center);
    return vec3_add(body_velocity_at(ground, at), character_belt_velocity(sim, c));
}

// Its knockback, less what its own moves have already made of that.
static vec3 sliding_velocity(const simulation *sim, const character *c) {
    if (vec3_is_zero(c->knockback))
        return (vec3){0};
    const float walked = vec3_dot(c->stride, c->knockback) /
                         (sim->dt * max_f(vec3_length_squared(c->knockback), FLT_MIN));
    return vec3_scale(c->knockback, 1 - clamp_f(walked, 0, 1));
}

// Gives each character its ground's velocity, so that what rides beside it does not run into it.
static void begin_tick(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_list(&characters_of(sim)->present)) {
        character *c = &characters_of(sim)->all[slot];
        body *b = &sim->bodies[slot];
        if (!body_is_in_play(b))
            continue;
        if (c->footing == FOOTING_UNKNOWN ||
            (c->footing == FOOTING_GROUND && !has_same_ground(sim, slot)))
            footing_find(sim, slot);
        if (c->pushed != 0 || !vec3_is_zero(c->lag) || !vec3_is_zero(c->knockback))
            slot_set_add(&sim->changed[TABLE_MOTION], slot);
        c->pushed = 0;
        character_brace(sim, slot);
        const outset start = {b->center, riding_velocity(sim, slot), sliding_velocity(sim, c)};
        characters_of(sim)->outsets[slot] = start;
        const vec3 lag = only_follows_island(sim, slot) ? c->lag : (vec3){0};
        const vec3 velocity = vec3_add(start.riding, vec3_add(start.sliding, lag));
        if (vec3_is_zero(vec3_sub(velocity, b->velocity)))
            continue;
        b->velocity = velocity;
        slot_set_add(&sim->nudged, slot);
        if (!only_follows_island(sim, slot))
            island_wake(sim, slot);
    }
}

static void collide(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_list(&characters_of(sim)->present))
        if (sim->bodies[slot].pairs)
            character_yield(sim, slot);
}

// ---- After it -----------------------------------------------------------------------------------

// With its ground, as far as walls allow. If they turn it into that ground, it comes back out.
static void carry(simulation *sim, uint32_t slot, vec3 way, mover *m) {
    character_queries f = character_queries_of(sim, slot);
    f.feels = vec3_is_zero(way) ? FEELS_ALL : FEELS_LEVEL;
    f.carrier = characters_of(sim)->all[slot].ground;
    mover_begin(m, f, characters_of(sim)->outsets[slot].center, vec3_length(way));
    if (vec3_is_zero(way))
        return;
    if (mover_drift(m, way))
        mover_escape(m);
    const body *ground = &sim->bodies[f.carrier];
    if (ground->turned > 0) // a flat foot is left on one edge
        mover_snap(m, 2 * ground->turned * sim->bodies[slot].extent.outer);
}

// The solver has seen to all that moves, but its contacts with the level hold only near by. A slip
// that would leave it trapped is not taken.
static void slip_by(simulation *sim, uint32_t slot, vec3 slip, mover *m) {
    const character *c = &characters_of(sim)->all[slot];
    const point before = m->center;
    character_queries f = character_queries_of(sim, slot);
    if (!vec3_is_zero(slip)) {
        f.feels = FEELS_STATIC;
        f.carrier = c->footing == FOOTING_GROUND ? c->ground : slot;
        mover_begin(m, f, before, vec3_length(slip));
        mover_drift(m, slip);
        if (c->footing == FOOTING_GROUND && vec3_dot(slip, c->ground_normal) < 2 * CHARACTER_SKIN)
            mover_snap(m, c->settings.snap_distance);
    }
    mover_escape(m);
    if (vec3_is_zero(slip) || !m->is_trapped)
        return;
    const crusher found = m->crusher;
    mover_begin(m, character_queries_of(sim, slot), before, 0);
    m->is_trapped = true;
    m->crusher = found;
}

static void stay_put(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    b->center = characters_of(sim)->outsets[slot].center;
    b->velocity = b->translation = (vec3){0};
    broad_phase_jump(sim, slot);
}

static void end_tick_of(simulation *sim, uint32_t slot) {
    character *c = &characters_of(sim)->all[slot];
    body *b = &sim->bodies[slot];
    const outset *start = &characters_of(sim)->outsets[slot];
    const bool was_solved = body_yields(sim, slot) && body_is_awake(sim, slot);
    vec3 slip = {0};
    bool is_pressed = !vec3_is_zero(c->crusher.normal) && body_is_awake(sim, c->crusher.slot);
    c->knockback = c->lag = (vec3){0};
    if (was_solved)
        is_pressed |= character_take_shove(sim, slot, &slip);
    const vec3 way = footing_carried(sim, slot, start->center);
    if (!is_pressed && vec3_is_zero(way) && vec3_is_zero(start->riding) &&
        vec3_is_zero(start->sliding)) {
        if (was_solved)
            stay_put(sim, slot);
        return;
    }
    mover m;
    carry(sim, slot, way, &m);
    if (is_pressed)
        slip_by(sim, slot, slip, &m);
    c->squeezed |= m.is_trapped;
    const uint32_t ground = c->ground;
    footing_take(sim, slot, &m);
    const vec3 shift = point_sub(m.center, start->center);
    if (was_solved) {
        b->translation = shift;
        b->velocity = vec3_add(riding_velocity(sim, slot), c->knockback);
    }
    if (!vec3_is_zero(shift) &&
        !(only_follows_island(sim, slot) && ground == c->ground && vec3_is_zero(slip)))
        island_wake(sim, slot);
}

// One that has a knockback is braced.
static bool may_have_moved(const simulation *sim, uint32_t slot) {
    const character *c = &characters_of(sim)->all[slot];
    return sim->bodies[slot].pairs || c->braced || footing_may_carry(sim, c);
}

static void end_tick(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_list(&characters_of(sim)->present)) {
        character *c = &characters_of(sim)->all[slot];
        if (body_is_in_play(&sim->bodies[slot]) && may_have_moved(sim, slot))
            end_tick_of(sim, slot);
        if (!vec3_is_zero(c->stride))
            slot_set_add(&sim->changed[TABLE_MOTION], slot);
        c->stride = (vec3){0};
    }
}

static void stop_yielding(simulation *sim) {
    slot_set_clear(&sim->yielding.bodies);
}

static void *create(const simulation *sim, memory *m) {
    const uint32_t count = sim->config.max_bodies;
    character_table *characters = MEMORY_ARRAY(m, character_table, 1);
    if (characters)
        *characters = (character_table){.all = MEMORY_ARRAY(m, character, count),
                                        .figures = MEMORY_ARRAY(m, character_figure, count),
                                        .outsets = MEMORY_ARRAY(m, outset, count),
                                        .impressions = MEMORY_ARRAY(m, impression, count),
                                        .drafts = MEMORY_ARRAY(m, character_draft, count),
                                        .present = slot_set_create(m, count),
                                        .crossed = slot_set_create(m, count)};
    return characters;
}

static void forget(simulation *sim, uint32_t slot) {
    footing_lose(sim, slot);
    slot_set_remove(&characters_of(sim)->present, slot);
    slot_set_remove(&sim->yielding.braced, slot);
}

const feature character_feature = {
    .create = create,
    .on_tick = {[TICK_BEGIN] = begin_tick,
                [TICK_COLLIDE] = collide,
                [TICK_MOVED] = end_tick,
                [TICK_END] = stop_yielding},
    .on_body = {[BODY_JUMPED] = footing_lose, [BODY_REMOVED] = forget},
};
