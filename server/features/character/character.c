#include "server/features/character/character.h"

#include "proto/definitions.h"
#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/tuning.h"
#include "server/features/character/mover.h"

static character_queries character_queries_of(const simulation *sim, uint32_t slot) {
    return (character_queries){
        .sim = sim, .self = slot, .settings = characters_of(sim)->all[slot].settings};
}

// ---- Settings -----------------------------------------------------------------------------------

#define TAKE(change, name)                      \
    if (changes & PHYSD_SET_CHARACTER_##change) \
        settings.name = def->name;

character_settings character_settings_with(character_settings settings,
                                           const physd_character_def *def, field_mask changes) {
    CHARACTER_SETTINGS(TAKE)
    return settings;
}

void character_add(simulation *sim, physd_body_id id, const physd_character_def *def) {
    physd_body_def rest = body_def_defaults;
    const shape capsule = shape_capsule(def->radius, def->height);
    rest.type = PHYSD_BODY_KINEMATIC;
    rest.position = def->position;
    rest.layer = def->layer;
    rest.mask = def->mask;
    rest.user = def->user;
    rest.label = def->label;
    body_add(sim, id, &rest, &capsule);
    sim->bodies[id.slot].flags |= BODY_CHARACTER;
    characters_of(sim)->all[id.slot] =
        (character){.settings = character_settings_with((character_settings){0}, def, ALL_FIELDS)};
    slot_set_add(&characters_of(sim)->present, id.slot);
}

static point center_at_height(const simulation *sim, uint32_t slot, float height) {
    point center = sim->bodies[slot].center;
    center.y += ((double)height - (double)characters_of(sim)->all[slot].settings.height) / 2;
    return center;
}

bool character_fits(const simulation *sim, uint32_t slot, character_settings settings,
                    uint32_t *obstacle) {
    character_queries f = character_queries_of(sim, slot);
    if (settings.radius <= f.settings.radius && settings.height <= f.settings.height)
        return true;
    f.settings = settings;
    return !feel_overlap(&f, center_at_height(sim, slot, settings.height), obstacle);
}

void character_change(simulation *sim, uint32_t slot, character_settings settings) {
    character *c = &characters_of(sim)->all[slot];
    const physd_body_def moved = {.position = center_at_height(sim, slot, settings.height)};
    const shape capsule = shape_capsule(settings.radius, settings.height);
    const bool resized =
        settings.radius != c->settings.radius || settings.height != c->settings.height;
    character changed = *c; // its feet stay where they are, and so does its footing
    changed.settings = settings;
    if (resized)
        body_change(sim, slot, &moved, PHYSD_SET_BODY_SHAPE | PHYSD_SET_BODY_POSITION, &capsule);
    *c = changed;
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
}

// ---- Where it stands ----------------------------------------------------------------------------

static void lose_footing(simulation *sim, uint32_t slot) {
    if (!(sim->bodies[slot].flags & BODY_CHARACTER))
        return;
    characters_of(sim)->all[slot].footing = FOOTING_UNKNOWN;
    characters_of(sim)->all[slot].ground = 0;
}

// Unlike a teleport, this is smoothed over in drawing, and keeps the contacts that it can.
static void take_place(simulation *sim, uint32_t slot, const mover *m) {
    body *b = &sim->bodies[slot];
    character *c = &characters_of(sim)->all[slot];
    c->footing = m->grounded ? FOOTING_GROUND : FOOTING_AIR;
    c->ground = m->grounded ? m->ground.slot : 0;
    c->ground_generation = sim->bodies[c->ground].generation;
    c->ground_normal = m->grounded ? m->ground.normal : (vec3){0};
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
    const float distance = vec3_length(point_sub(m->center, b->center));
    if (distance == 0)
        return;
    b->center = m->center;
    b->travel += (double)(distance + RECYCLE_DISTANCE); // the solver has not seen this move
    broad_phase_jump(sim, slot);
    island_wake(sim, slot);
}

// The centre of the capsule's lower end. Carried rigidly, it stays just as far from its ground.
static point ankle_of(const character *c, point center) {
    center.y -= (double)(c->settings.height / 2 - c->settings.radius);
    return center;
}

static vec3 belt_velocity(const simulation *sim, uint32_t ground, vec3 normal) {
    return vec3_reject(
        quat_rotate(sim->bodies[ground].rotation, sim->rare_settings[ground].surface_velocity),
        normal);
}

// How far the ground took a point along in the last tick.
static vec3 carried_by(const simulation *sim, const character *c, point from) {
    const body *ground = &sim->bodies[c->ground];
    vec3 way = vec3_add_scaled(ground->translation, belt_velocity(sim, c->ground, c->ground_normal),
                               sim->dt);
    if (ground->turned > 0) {
        const vec3 lever = vec3_add(point_sub(from, ground->center), ground->translation);
        way = vec3_add(way, vec3_sub(quat_rotate(ground->rotation,
                                                 quat_unrotate(ground->previous_rotation, lever)),
                                     lever));
    }
    return way;
}

// ---- Moving -------------------------------------------------------------------------------------

// Brings what it walked into up to its own speed, as far as its strength goes. It pushes at the
// height of the body's centre, so that a crate slides rather than tips.
static void push(simulation *sim, uint32_t slot, const surface *bump, vec3 delta) {
    character *c = &characters_of(sim)->all[slot];
    const body *b = &sim->bodies[bump->slot];
    const vec3 direction =
        vec3_normalize_or((vec3){-bump->normal.x, 0, -bump->normal.z}, (vec3){0});
    const point at = {bump->point.x, b->center.y, bump->point.z};
    const vec3 lever = point_sub(at, b->center);
    const float mobility = drive_mobility(sim, bump->slot, lever, direction);
    const float lacking =
        vec3_dot(delta, direction) / sim->dt +
        vec3_dot(vec3_sub(sim->bodies[slot].velocity, body_velocity_at(b, at)), direction);
    const float strength = c->settings.push_force * sim->dt - c->pushed;
    if (mobility <= 0 || lacking <= 0 || strength <= 0)
        return;
    const float impulse = min_f(lacking / mobility, strength);
    c->pushed += impulse;
    drive_impulse(sim, bump->slot, vec3_scale(direction, impulse),
                  vec3_scale(vec3_cross(lever, direction), impulse));
}

physd_moved character_move(simulation *sim, uint32_t slot, vec3 delta) {
    character *c = &characters_of(sim)->all[slot];
    physd_moved moved = {.body = body_id(sim, slot),
                         .tick = sim->tick,
                         .position = sim->bodies[slot].center,
                         .found = true};
    if (sim->bodies[slot].flags & BODY_PARKED)
        return moved;
    mover m;
    mover_begin(&m, character_queries_of(sim, slot), moved.position, vec3_length(delta));
    mover_move(&m, delta);
    take_place(sim, slot, &m);
    c->stride = vec3_add(c->stride, point_sub(m.center, moved.position));
    for (uint32_t i = 0; i < m.bump_count; i++)
        push(sim, slot, &m.bumps[i], delta);

    moved.position = m.center;
    moved.wall = m.hit_wall;
    moved.ceiling = m.hit_ceiling;
    moved.grounded = m.grounded;
    if (m.grounded) {
        // A steered body stops between its moves, so its last tick says more than its velocity.
        const body *ground = &sim->bodies[c->ground];
        moved.ground = body_id(sim, c->ground);
        moved.ground_normal = m.ground.normal;
        moved.ground_velocity = vec3_scale(carried_by(sim, c, ankle_of(c, m.center)), 1 / sim->dt);
        moved.ground_angular_velocity = vec3_scale(body_last_turn(ground), 1 / sim->dt);
        moved.ground_material = m.ground.material;
    }
    return moved;
}

physd_hit character_cast(const simulation *sim, uint32_t slot, point origin, vec3 delta) {
    const character_queries f = character_queries_of(sim, slot);
    const vec3 direction = vec3_normalize_or(delta, (vec3){0, -1, 0});
    uint32_t inside;
    if (feel_overlap(&f, origin, &inside))
        return (physd_hit){.body = body_id(sim, inside),
                           .tick = sim->tick,
                           .point = origin,
                           .normal = vec3_neg(direction),
                           .found = true,
                           .inside = true,
                           .user = sim->bodies[inside].user};
    return vec3_is_zero(delta) ? (physd_hit){.tick = sim->tick}
                               : feel_ahead(&f, origin, direction, vec3_length(delta));
}

// ---- Being carried ------------------------------------------------------------------------------

static bool has_same_ground(const simulation *sim, const character *c) {
    const body *ground = &sim->bodies[c->ground];
    return slot_set_has(&sim->present, c->ground) && ground->generation == c->ground_generation &&
           !slot_set_has(&sim->stirred, c->ground);
}

static void look_down(simulation *sim, uint32_t slot, point center) {
    mover m;
    mover_begin(&m, character_queries_of(sim, slot), center, 0);
    take_place(sim, slot, &m);
}

// Gives each character its ground's velocity, so that what rides beside it does not run into it.
static void begin_tick(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_list(&characters_of(sim)->present)) {
        character *c = &characters_of(sim)->all[slot];
        body *b = &sim->bodies[slot];
        if (b->flags & BODY_PARKED)
            continue;
        if (c->footing == FOOTING_UNKNOWN ||
            (c->footing == FOOTING_GROUND && !has_same_ground(sim, c)))
            look_down(sim, slot, b->center);
        if (c->pushed != 0)
            slot_set_add(&sim->changed[TABLE_MOTION], slot);
        c->pushed = 0;
        c->start = b->center;
        const body *ground = &sim->bodies[c->ground];
        const bool rides = c->footing == FOOTING_GROUND && !(ground->flags & BODY_CHARACTER);
        const physd_body_def riding = {
            .velocity = rides ? vec3_add(body_velocity_at(ground, ankle_of(c, b->center)),
                                         belt_velocity(sim, c->ground, c->ground_normal))
                              : (vec3){0}};
        if (!vec3_is_zero(vec3_sub(riding.velocity, b->velocity)))
            body_change(sim, slot, &riding, PHYSD_SET_BODY_VELOCITY, NULL);
    }
}

// Takes each along with its ground, as far as walls allow.
static void end_tick(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_list(&characters_of(sim)->present)) {
        character *c = &characters_of(sim)->all[slot];
        if (!vec3_is_zero(c->stride))
            slot_set_add(&sim->changed[TABLE_MOTION], slot);
        c->stride = (vec3){0};
        if (c->footing != FOOTING_GROUND || sim->bodies[slot].flags & BODY_PARKED)
            continue;
        const vec3 way = carried_by(sim, c, ankle_of(c, c->start));
        if (vec3_is_zero(way) && vec3_is_zero(sim->bodies[slot].velocity))
            continue;
        character_queries f = character_queries_of(sim, slot);
        f.carried = true;
        f.carrier = c->ground;
        mover m;
        mover_begin(&m, f, c->start, vec3_length(way));
        mover_drift(&m, way);
        look_down(sim, slot, m.center);
    }
}

static void *create(const simulation *sim, memory *m) {
    const uint32_t count = sim->config.max_bodies;
    character_table *characters = MEMORY_ARRAY(m, character_table, 1);
    if (characters)
        *characters = (character_table){.all = MEMORY_ARRAY(m, character, count),
                                        .impressions = MEMORY_ARRAY(m, impression, count),
                                        .present = slot_set_create(m, count)};
    return characters;
}

static void forget(simulation *sim, uint32_t slot) {
    slot_set_remove(&characters_of(sim)->present, slot);
}

const feature character_feature = {
    .create = create,
    .on_tick = {[TICK_BEGIN] = begin_tick, [TICK_MOVED] = end_tick},
    .on_body = {[BODY_JUMPED] = lose_footing, [BODY_REMOVED] = forget},
};
