#include "server/features/character/character.h"

#include "server/collide/cast/cast.h"
#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/pairs/touch.h"
#include "server/features/character/footing.h"

// ---- Settings -----------------------------------------------------------------------------------

#define TAKE(change, name)                      \
    if (changes & PHYSD_SET_CHARACTER_##change) \
        settings.name = def->name;

character_settings character_settings_with(character_settings settings,
                                           const physd_character_def *def, field_mask changes) {
    CHARACTER_SETTINGS(TAKE)
    return settings;
}

void character_add(simulation *sim, physd_body_id id, const physd_character_def *def, shape s) {
    character_table *table = characters_of(sim);
    table->figures[id.slot] = figure_of(s, def->up);
    physd_body_def rest = body_def_defaults;
    rest.type = PHYSD_BODY_KINEMATIC;
    rest.position = def->position;
    rest.rotation = table->figures[id.slot].rotation;
    rest.layer = def->layer;
    rest.mask = def->mask;
    rest.user = def->user;
    rest.label = def->label;
    body_add(sim, id, &rest, &s);
    sim->bodies[id.slot].flags |= BODY_CHARACTER;
    table->all[id.slot] =
        (character){.settings = character_settings_with((character_settings){0}, def, ALL_FIELDS)};
    slot_set_add(&table->present, id.slot);
}

bool character_fits(const simulation *sim, uint32_t slot, const character_draft *as,
                    uint32_t *obstacle) {
    const character_queries f = {sim, slot, &as->settings, &as->figure,
                                 .feels = FEELS_NO_CHARACTERS};
    return !feel_overlap(&f, as->center, obstacle);
}

// Turning it is no teleport, since on a planet it happens in every tick.
void character_change(simulation *sim, uint32_t slot, const character_draft *to) {
    body *b = &sim->bodies[slot];
    character *c = &characters_of(sim)->all[slot];
    const bool turns = !vec3_is_zero(vec3_sub(to->settings.up, c->settings.up));
    const bool changes_mass = to->settings.mass != c->settings.mass;
    const bool reshapes = shape_hash(&to->figure.shape) != shape_hash(&b->shape);
    if (changes_mass)
        footing_unload(sim, slot);
    character changed = *c; // its feet stay where they are, and so does its footing
    changed.settings = to->settings;
    if (reshapes) {
        body_change(sim, slot, &(physd_body_def){.position = to->center},
                    PHYSD_SET_BODY_SHAPE | PHYSD_SET_BODY_POSITION, &to->figure.shape);
    }
    *c = changed;
    characters_of(sim)->figures[slot] = figure_of(b->shape, c->settings.up);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
    if (turns) {
        b->previous_rotation = b->rotation = quat_normalize(to->figure.rotation);
        pairs_disturb(sim, slot);
        broad_phase_jump(sim, slot);
    }
    if (turns || changes_mass)
        island_wake(sim, slot);
    if ((turns || !vec3_is_zero(c->foothold)) && body_is_in_play(b))
        footing_find(sim, slot);
}

// ---- Moving -------------------------------------------------------------------------------------

// Brings what it walked into up to its own speed, as far as its strength goes. It pushes at the
// height of the body's centre, so that a crate slides rather than tips. Its ground takes the
// reaction, so a passenger cannot push the truck that it rides in.
static void push(simulation *sim, uint32_t slot, const surface *bump, vec3 delta) {
    character *c = &characters_of(sim)->all[slot];
    const body *b = &sim->bodies[bump->slot];
    const vec3 up = characters_of(sim)->figures[slot].up;
    const vec3 direction = vec3_normalize_or(vec3_reject(vec3_neg(bump->normal), up), (vec3){0});
    const vec3 lever = vec3_reject(point_sub(bump->point, b->center), up);
    const float mobility = drive_mobility(sim, bump->slot, lever, direction);
    const vec3 velocity = body_velocity_at(b, point_add(b->center, lever));
    const float lacking = vec3_dot(delta, direction) / sim->dt +
                          vec3_dot(vec3_sub(sim->bodies[slot].velocity, velocity), direction);
    const float strength = c->settings.push_force * sim->dt - c->pushed;
    const bool grounded = c->footing == FOOTING_GROUND;
    if (mobility <= 0 || lacking <= 0 || strength <= 0 || (grounded && c->ground == bump->slot))
        return;
    const float impulse = min_f(lacking / mobility, strength);
    c->pushed += impulse;
    drive_impulse(sim, bump->slot, vec3_scale(direction, impulse),
                  vec3_scale(vec3_cross(lever, direction), impulse));
    if (!grounded)
        return;
    const vec3 reaction = vec3_scale(direction, -impulse / sim->dt);
    const point foothold = point_add(sim->bodies[slot].center, c->foothold);
    drive_force(sim, c->ground, reaction,
                vec3_cross(point_sub(foothold, sim->bodies[c->ground].center), reaction), 1);
}

static bool is_touching(const simulation *sim, uint32_t slot, uint32_t other) {
    FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[slot].pairs)
        if (sim->pairs.edges[e].other == other)
            return sim->pairs.all[edge_item(e)].touching;
    return false;
}

// The next tick sees the sensors that it has left or ends in. The rest of its way begins and ends
// here.
static void cross_sensors(simulation *sim, const character_queries *f, const trail *way) {
    if (f->neighbours.are_known && !f->neighbours.has_sensor)
        return;
    slot_set *crossed = &characters_of(sim)->crossed;
    for (uint32_t i = 1; i < way->count; i++)
        feel_sensors(f, way->points[i - 1], way->points[i], crossed);
    const body *b = &sim->bodies[f->self];
    FOR_EACH_SLOT (slot, slot_set_take(crossed)) {
        const body *sensor = &sim->bodies[slot];
        if (is_touching(sim, f->self, slot) ||
            shapes_overlap(&sensor->shape, &b->shape,
                           pose_relative(body_pose(sensor, b->center), body_pose(b, b->center))))
            continue;
        touch_raise_crossing(sim, slot, f->self);
    }
}

static void report_ground(const simulation *sim, uint32_t slot, const mover *m, physd_moved *out) {
    out->ground = body_id(sim, m->ground.slot);
    out->ground_normal = m->ground.normal;
    out->ground_material = m->ground.material;
    if (!footing_may_carry(sim, &characters_of(sim)->all[slot]))
        return;
    // A steered body stops between its moves, so its last tick says more than its velocity.
    out->ground_velocity = vec3_scale(footing_carried(sim, slot, m->center), 1 / sim->dt);
    out->ground_angular_velocity =
        vec3_scale(body_last_turn(&sim->bodies[m->ground.slot]), 1 / sim->dt);
}

void character_move(simulation *sim, uint32_t slot, vec3 delta, physd_moved *out) {
    character *c = &characters_of(sim)->all[slot];
    const point start = sim->bodies[slot].center;
    *out = (physd_moved){
        .body = body_id(sim, slot), .tick = sim->tick, .position = start, .found = true};
    if (!body_is_in_play(&sim->bodies[slot]))
        return;
    mover m;
    trail way;
    mover_begin(&m, character_queries_of(sim, slot), start, vec3_length(delta));
    mover_move(&m, delta, &way);
    if (footing_take(sim, slot, &m))
        island_wake(sim, slot);
    c->stride = vec3_add(c->stride, point_sub(m.center, start));
    cross_sensors(sim, &m.character_queries, &way);
    const vec3 across = vec3_reject(delta, m.character_queries.figure->up);
    for (const surface *s = m.hits; s < m.hits + m.hit_count; s++) {
        out->hits[out->hit_count++] = (physd_move_hit){
            body_id(sim, s->slot), sim->bodies[s->slot].user, s->point, s->normal, s->material};
        if (body_responds(sim, s->slot) && mover_is_opposed(&m, s, across))
            push(sim, slot, s, across);
    }
    out->position = m.center;
    out->wall = m.hit_wall;
    out->ceiling = m.hit_ceiling;
    out->crushed = m.is_trapped || c->squeezed;
    out->shove = c->shove;
    out->grounded = m.grounded;
    if (m.grounded)
        report_ground(sim, slot, &m, out);
    c->squeezed = false;
    c->shove = (vec3){0};
}

physd_hit character_cast(const simulation *sim, uint32_t slot, point origin, vec3 delta) {
    const character_queries f = character_queries_of(sim, slot);
    const vec3 direction = vec3_normalize_or(delta, vec3_neg(f.figure->up));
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
