// Replaying some bodies alone.
//
// Their state stays in the world, where any order can correct it. For each of their ticks, and each
// move of a character, they are copied onto the *stage*, a second simulation, together with what
// was near them then. The usual step or move runs there, and only they are copied back.
#include "server/dynamics/pairs/broad_phase.h"
#include "server/world/state.h"

#include <string.h>

// m: how far beyond its own motion a body looks for others, for contacts that are about to begin.
#define NEIGHBOUR_MARGIN 0.25f

// A loose neighbour of up to this many times the rewound bodies' mass gives way to them, within
// each tick. Held to its recorded path, a traffic cone would stop a car.
#define GIVING_MASS_RATIO 4

// A body apart from any simulation.
typedef struct loose_body {
    character character; // if it is one
    saved_body saved;
} loose_body;

void body_replay_release(world_past *p) {
    if (p->stage)
        simulation_destroy(p->stage);
    p->stage = NULL;
    memory_free(&p->stage_memory);
}

bool body_replay_prepare(world *w) {
    world_past *p = &w->past;
    if (!p->stage) {
        simulation_config config = w->sim.config;
        config.threads = 1;
        p->staged = slot_set_create(&p->stage_memory, config.max_bodies);
        p->staged_joints = slot_set_create(&p->stage_memory, config.max_joints);
        p->stage = MEMORY_ARRAY(&p->stage_memory, simulation, 1);
        if (!p->stage || !simulation_create(p->stage, &config) || p->stage_memory.failed)
            body_replay_release(p);
    }
    return p->stage && past_prepare_views(w);
}

bool body_replay_has(const body_replay *r, uint32_t slot, uint32_t generation) {
    for (const physd_body_id *id = r->bodies; id < r->bodies + r->count; id++)
        if (id->slot == slot)
            return id->generation == generation;
    return false;
}

// ---- Copying bodies -----------------------------------------------------------------------------

static void take_from(const simulation *sim, uint32_t slot, loose_body *out) {
    body_save(sim, slot, &out->saved);
    if (out->saved.body.flags & BODY_CHARACTER)
        out->character = characters_of(sim)->all[slot];
}

// As the tick left it, but as if that had not moved it.
static void take_from_tick(const past_tick *m, uint32_t slot, loose_body *out) {
    const saved_body *k = past_tick_slot(m, SAVED_BODIES, slot);
    const body_motion *then = past_tick_motion(m, slot);
    body *b = &out->saved.body;
    out->saved = *k;
    out->character = saved_character(k) ? *saved_character(k) : (character){0};
    memcpy(b, then, offsetof(body_motion, generation));
    b->teleports = then->teleports;
    b->previous_rotation = b->rotation;
    b->translation = (vec3){0};
    b->turned = 0;
    out->saved.sets &= (uint8_t)~IN_LOADED;
}

// Gives a body of the world the state of `from`. It keeps its settings, unless it is a character.
static void put_in_world(simulation *sim, uint32_t slot, loose_body *from) {
    body *b = &sim->bodies[slot];
    const body *next = &from->saved.body;
    const physd_body_def def = {.position = body_position(next)};
    if (b->flags & BODY_PARKED)
        body_change(sim, slot, &def, PHYSD_SET_BODY_POSITION, NULL);
    if (b->flags & next->flags & BODY_CHARACTER) {
        if (shape_hash(&b->shape) != shape_hash(&next->shape))
            body_change(sim, slot, &def, PHYSD_SET_BODY_SHAPE, &next->shape);
        from->character.braced = characters_of(sim)->all[slot].braced; // it goes with the pairs
        character_restore(sim, slot, &from->character);
    }
    memcpy(b, next, offsetof(body_motion, generation));
    if (!vec3_is_zero(vec3_sub(b->local_center, next->local_center)))
        b->center = point_add(def.position, quat_rotate(b->rotation, b->local_center));
    b->teleports = next->teleports;
    b->previous_rotation = next->previous_rotation;
    b->translation = next->translation;
    b->turned = next->turned;
    body_limit_velocity(sim, b);
    drive_replace(sim, slot, from->saved.sets & IN_LOADED ? &from->saved.load : NULL,
                  next->flags & BODY_STEERED ? &from->saved.target : NULL);
    body_note_placed(sim, slot);
    pairs_disturb(sim, slot);
    broad_phase_jump(sim, slot);
    island_wake(sim, slot);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
}

// Awake, and with the caches of a new body.
static void put_on_stage(const world *w, uint32_t slot, loose_body *from) {
    saved_body *k = &from->saved;
    body *b = &k->body;
    const quat previous_rotation = b->previous_rotation;
    const bool moves = b->type != PHYSD_BODY_STATIC && body_is_in_play(b);
    b->shape = past_shape(&w->sim, slot, &b->shape);
    b->travel = b->box_expiry = k->brief.horizon = 0;
    b->calm_ticks = 0;
    k->sets = (k->sets & IN_LOADED) | (moves ? IN_AWAKE : 0);
    saved_body_reset_caches(k);
    b->previous_rotation = previous_rotation;
    body_restore(w->past.stage, slot, k);
    from->character.braced = false;
    character_restore(w->past.stage, slot, b->flags & BODY_CHARACTER ? &from->character : NULL);
}

static void copy_joint(simulation *to, const simulation *from, uint32_t slot) {
    saved_joint k;
    joint_save(from, slot, &k);
    joint_restore(to, slot, &k);
}

static void copy_vehicle(simulation *to, const simulation *from, uint32_t body_slot) {
    const vehicle *v = vehicle_on(from, body_slot);
    if (v)
        vehicle_restore(to, (uint32_t)(v - vehicles_of(from)->all), v);
}

// Those of the staged bodies. Restoring a joint moves it within its bodies' lists, so they are
// listed first.
static slot_list list_joints(world *w) {
    const simulation *sim = &w->sim;
    slot_set *joints = &w->past.staged_joints;
    FOR_EACH_SLOT (slot, slot_set_list(&w->past.staged))
        FOR_EACH_EDGE (e, joints_of(sim)->edges, sim->bodies[slot].joints)
            slot_set_add(joints, edge_item(e));
    return slot_set_take(joints);
}

static void keep_contact(world *w, uint32_t index, kept_contact k) {
    w->past.lacked_memory |= !record_tree_put_copy(&w->past.kept.replay.contacts, index, &k,
                                                   sizeof k, &w->history.spares);
}

// ---- Rewinding ----------------------------------------------------------------------------------

// Its limits stay, since a group's dry run has checked the later orders against those.
static void rewind_joint(simulation *sim, const past_tick *m, uint32_t slot) {
    const record *r = record_tree_get(m->records[SAVED_JOINTS], slot);
    const saved_joint *then = record_contents(r);
    saved_joint now, next;
    joint_save(sim, slot, &now);
    if (!then || r->generation != now.joint.generation || !saved_joints_tie_alike(then, &now))
        return;
    memcpy(&next, then, saved_joint_size(&then->joint));
    next.controls.settings.lower = now.controls.settings.lower;
    next.controls.settings.upper = now.controls.settings.upper;
    next.controls.settings.collide = now.controls.settings.collide;
    joint_configure(&next.joint, &next.controls);
    joint_restore(sim, slot, &next);
}

// One whose wheels or gears have been rearranged since stays as it is.
static void rewind_vehicle(simulation *sim, const past_tick *m, const vehicle *now) {
    const uint32_t slot = (uint32_t)(now - vehicles_of(sim)->all);
    const vehicle *then = past_tick_slot(m, SAVED_VEHICLES, slot);
    if (then && then->generation == now->generation && then->body == now->body &&
        !memcmp(&then->outline, &now->outline, offsetof(vehicle_outline, bars_overlap)))
        vehicle_restore(sim, slot, then);
}

static void rewind_contacts(world *w, const past_tick *m) {
    uint32_t count = 0;
    FOR_EACH_SLOT (slot, slot_set_list(&w->past.staged)) {
        const saved_body *k = past_tick_slot(m, SAVED_BODIES, slot);
        const saved_contact *next = k->contacts;
        for (const saved_pair *p = saved_pairs(k); p < saved_pairs(k) + k->pair_count; p++)
            for (uint32_t i = 0; i < p->contact_count; i++)
                keep_contact(w, count++, (kept_contact){p->a, slot, *next++});
    }
}

static void rewind_force(void *context, uint32_t index, const record *r) {
    (void)index;
    world *w = context;
    const lasting_force *f = record_contents(r);
    if (slot_set_has(&w->past.staged, f->slot) && body_responds(&w->sim, f->slot) &&
        drive_acting_count(&w->sim) < w->config.max_bodies)
        drive_force(&w->sim, f->slot, f->force, f->torque, f->ticks_left);
}

void body_replay_rewind(world *w, const physd_array *bodies, uint64_t tick) {
    simulation *sim = &w->sim;
    motion_history *t = &w->past.kept;
    const past_tick *m = motion_history_at(t, sim->tick, tick);
    motion_history_end_replay(t, &w->history.spares);
    for (uint32_t i = 0; i < bodies->count; i++)
        slot_set_add(&w->past.staged, ((const physd_body_id *)array_item(bodies, i))->slot);
    FOR_EACH_SLOT (slot, list_joints(w))
        rewind_joint(sim, m, slot);
    FOR_EACH_SLOT (slot, slot_set_list(&w->past.staged)) {
        loose_body then;
        take_from_tick(m, slot, &then);
        drive_cancel(sim, slot);
        put_in_world(sim, slot, &then);
        if (vehicle_on(sim, slot))
            rewind_vehicle(sim, m, vehicle_on(sim, slot));
        if (tick < sim->tick) {
            t->replay.tick = tick;
            t->replay.bodies[t->replay.count++] = body_id(sim, slot);
        }
    }
    if (t->replay.count > 0)
        rewind_contacts(w, m);
    record_tree_visit(m->records[PAST_FORCES], rewind_force, w);
    slot_set_clear(&w->past.staged);
}

// ---- Neighbours ---------------------------------------------------------------------------------

// What the stage is being set for.
typedef struct staging {
    world *world;
    past_view view;
    bool steps; // else a character moves, between ticks
    float mass; // of the rewound bodies on it
} staging;

// Where a neighbour starts, and where the tick, if there is one, is to leave it.
typedef struct neighbour {
    point center;
    quat rotation;
    bool is_recorded; // at both ends
    bool goes_on;     // with a velocity, after the tick
    loose_body start;
} neighbour;

// A body that the tick found newly added or teleported is taken back along its velocity.
static void find_start(const staging *s, uint32_t slot, neighbour *n) {
    body *b = &n->start.saved.body;
    const body_motion *from = past_tick_motion(s->view.start, slot);
    const float dt = s->world->sim.dt;
    n->is_recorded = motion_is_continuous(from, past_tick_motion(s->view.end, slot));
    if (n->is_recorded) {
        memcpy(b, from, offsetof(body_motion, generation));
    } else {
        b->center = point_add(b->center, vec3_scale(b->velocity, -dt));
        b->rotation = quat_normalize(
            quat_mul(quat_from_turn(vec3_scale(b->angular_velocity, -dt)), b->rotation));
    }
}

// A move's answer tells how the ground moved in the tick before.
static void find_last_motion(const staging *s, uint32_t slot, body *b) {
    const past_tick *m = s->view.start;
    if (m == s->world->past.kept.past_ticks ||
        !motion_is_continuous(past_tick_motion(m - 1, slot), past_tick_motion(m, slot)))
        return;
    b->previous_rotation = past_tick_motion(m - 1, slot)->rotation;
    b->translation = point_sub(b->center, past_tick_motion(m - 1, slot)->center);
    b->turned =
        vec3_length(quat_to_turn(quat_mul(b->rotation, quat_conjugate(b->previous_rotation))));
}

// False if the slot had no body. One of another layer stands still where it is now. Another
// character is where its own moves, which come before the tick, took it.
static bool find_neighbour(const staging *s, uint32_t slot, neighbour *n) {
    const world *w = s->world;
    body *b = &n->start.saved.body;
    const bool is_kept = past_tick_motion(s->view.end, slot)->generation;
    if (is_kept) {
        take_from_tick(s->view.end, slot, &n->start);
    } else if (slot_set_has(&w->sim.present, slot) &&
               !(w->sim.bodies[slot].layer & w->past.kept.mask)) {
        take_from(&w->sim, slot, &n->start);
        b->velocity = b->angular_velocity = b->translation = (vec3){0};
        b->turned = 0;
    } else {
        return false;
    }
    n->center = b->center;
    n->rotation = b->rotation;
    n->is_recorded = false;
    n->goes_on = !vec3_is_zero(b->velocity) || !vec3_is_zero(b->angular_velocity);
    if (is_kept && !s->steps)
        find_last_motion(s, slot, b);
    else if (is_kept && b->type != PHYSD_BODY_STATIC && !(b->flags & BODY_CHARACTER))
        find_start(s, slot, n);
    return true;
}

// By its exact bounds, so that what comes on the stage owes nothing to the trees that offered it.
static bool passes_through(const neighbour *n, aabb region) {
    const body *b = &n->start.saved.body;
    const vec3 origin = vec3_neg(quat_rotate(n->rotation, b->local_center));
    aabb bounds = aabb_at(shape_bounds(&b->shape, (pose){origin, n->rotation}), n->center);
    if (n->is_recorded)
        bounds = aabb_union(bounds,
                            aabb_at(shape_bounds(&b->shape, body_pose(b, b->center)), b->center));
    return aabb_overlaps(bounds, region);
}

static bool is_ridden(const world *w, uint32_t ground) {
    const simulation *sim = &w->sim;
    const body_replay *r = &w->past.kept.replay;
    bool ridden = false;
    for (const physd_body_id *id = r->bodies; id < r->bodies + r->count; id++) {
        const vehicle *v = vehicle_on(sim, id->slot);
        for (uint32_t i = 0; v && i < v->wheel_count; i++)
            ridden |=
                v->wheels[i].shown.ground.generation && v->wheels[i].shown.ground.slot == ground;
        ridden |= sim->bodies[id->slot].flags & BODY_CHARACTER &&
                  character_stands_on(sim, id->slot, ground);
    }
    return ridden;
}

static bool gives_way(const staging *s, uint32_t slot, const neighbour *n) {
    const float mass = n->start.saved.brief.mass;
    return n->is_recorded && mass > 0 && mass <= GIVING_MASS_RATIO * s->mass &&
           !s->world->sim.bodies[slot].joints && !is_ridden(s->world, slot);
}

// It keeps its centre of mass, which is what its recorded path follows.
static void make_kinematic(saved_body *k) {
    k->body.type = PHYSD_BODY_KINEMATIC;
    k->body.inverse_mass = k->brief.mass = 0;
    k->body.inv_sqrt_inertia = vec3_splat(IMMOVABLE);
    k->body.locks = 0;
}

static void add_neighbour(const staging *s, uint32_t slot, neighbour *n) {
    saved_body *k = &n->start.saved;
    const bool is_steered = s->steps && k->body.type != PHYSD_BODY_STATIC &&
                            !(k->body.flags & BODY_CHARACTER) && !gives_way(s, slot, n);
    if (is_steered)
        make_kinematic(k);
    k->body.flags &= (uint8_t)~BODY_STEERED;
    k->sets &= (uint8_t)~IN_LOADED;
    k->rare.vehicle = 0;
    put_on_stage(s->world, slot, &n->start);
    if (!is_steered)
        return;
    drive_to(s->world->past.stage, slot, (kinematic_target){n->center, n->rotation, 1});
    if (n->goes_on) // it keeps the velocity that takes it there, where a target would stop it
        drive_replace(s->world->past.stage, slot, NULL, NULL);
}

static bool is_taken(const world *w, uint32_t slot) {
    return slot_set_has(&w->past.stage->present, slot) ||
           body_replay_has(&w->past.kept.replay, slot, w->sim.bodies[slot].generation);
}

// All that a body of the world may touch or stand on, in a tick or within `distance`.
static aabb region_of(const simulation *sim, uint32_t slot, float distance) {
    const body *b = &sim->bodies[slot];
    const character_settings *walks = &characters_of(sim)->all[slot].settings;
    float reach = b->extent.outer;
    if (b->flags & BODY_CHARACTER)
        reach += walks->step_height + walks->snap_distance;
    else if (vehicle_on(sim, slot))
        reach = max_f(reach, vehicle_reach(sim, vehicle_on(sim, slot)) - reach);
    reach += 2 * vec3_length(drive_expected_velocity(sim, slot)) * sim->dt;
    return aabb_at(aabb_around((vec3){0}, vec3_splat(reach + distance + NEIGHBOUR_MARGIN)),
                   b->center);
}

static void add_neighbours(const staging *s, uint32_t own, aabb region) {
    const world *w = s->world;
    const physd_filter filter = {.sensors = true, .mask = w->sim.bodies[own].mask};
    nearby walk;
    neighbour n;
    nearby_begin(&walk, &w->sim, &s->view.stand_ins, region, &filter);
    for (uint32_t slot; nearby_next(&walk, &slot);)
        if (!is_taken(w, slot) && find_neighbour(s, slot, &n) && !n.start.saved.rare.query_only &&
            passes_through(&n, region))
            add_neighbour(s, slot, &n);
    FOR_EACH_EDGE (e, joints_of(&w->sim)->edges, w->sim.bodies[own].joints) {
        const uint32_t slot = joints_of(&w->sim)->edges[e].other;
        if (!is_taken(w, slot) && find_neighbour(s, slot, &n))
            add_neighbour(s, slot, &n);
    }
}

// ---- The stage ----------------------------------------------------------------------------------

static bool is_on_stage(const world *w, uint32_t slot) {
    return slot_set_has(&w->past.stage->present, slot) &&
           w->past.stage->bodies[slot].generation == w->sim.bodies[slot].generation;
}

// Gears come last, when it is known which of their joints are there.
static void add_joints(world *w) {
    const joint_table *joints = joints_of(&w->sim);
    const slot_set *added = &joints_of(w->past.stage)->present;
    const slot_list all = list_joints(w);
    FOR_EACH_SLOT (slot, all)
        if (joints->all[slot].type != PHYSD_JOINT_GEAR &&
            is_on_stage(w, joints->all[slot].ends[0].body) &&
            is_on_stage(w, joints->all[slot].ends[1].body))
            copy_joint(w->past.stage, &w->sim, slot);
    FOR_EACH_SLOT (slot, all)
        if (joints->all[slot].type == PHYSD_JOINT_GEAR &&
            slot_set_has(added, joints->controls[slot].geared[0]) &&
            slot_set_has(added, joints->controls[slot].geared[1]))
            copy_joint(w->past.stage, &w->sim, slot);
}

static void add_ignored_pairs(const world *w, uint32_t slot) {
    const ignored_pairs *ignored = &w->sim.ignored;
    FOR_EACH_EDGE (e, ignored->edges, ignored->lists[slot])
        if (is_on_stage(w, ignored->edges[e].other))
            bodies_set_ignored(w->past.stage, slot, ignored->edges[e].other, true);
}

// It gets the rewound bodies whose boxes overlap `focus`. The stage has no bounds, since only
// the world parks a body.
static staging set_stage(world *w, bool steps, aabb focus) {
    const simulation *sim = &w->sim;
    simulation *stage = w->past.stage;
    const body_replay *r = &w->past.kept.replay;
    environment unbounded = sim->environment;
    unbounded.bounds_min = (point){-DBL_MAX, -DBL_MAX, -DBL_MAX};
    unbounded.bounds_max = (point){DBL_MAX, DBL_MAX, DBL_MAX};
    simulation_adopt_environment(stage, unbounded);
    stage->tick = sim->tick;
    stage->materials = sim->materials;
    stage->defined_materials = sim->defined_materials;

    staging s = {w, past_view_at(w, r->tick, steps ? 1 : 0), steps, 0};
    for (const physd_body_id *id = r->bodies; id < r->bodies + r->count; id++) {
        const body *b = &sim->bodies[id->slot];
        if (!slot_set_has(&sim->present, id->slot) || b->generation != id->generation ||
            !body_is_in_play(b) || !aabb_overlaps(b->box, focus))
            continue;
        loose_body now;
        take_from(sim, id->slot, &now);
        s.mass += b->flags & BODY_CHARACTER ? now.character.settings.mass : now.saved.brief.mass;
        put_on_stage(w, id->slot, &now);
        copy_vehicle(stage, sim, id->slot);
        if (vehicle_on(stage, id->slot)) // a correction is no teleport, which resets its drivetrain
            vehicle_on(stage, id->slot)->teleports = b->teleports;
        slot_set_add(&w->past.staged, id->slot);
    }
    return s;
}

static void finish_stage(world *w) {
    broad_phase_end_replacing(w->past.stage);
    add_joints(w);
    FOR_EACH_SLOT (slot, slot_set_list(&w->past.staged))
        add_ignored_pairs(w, slot);
    broad_phase_update(w->past.stage);
}

// A body is parked here only if its numbers are no longer finite. A joint that broke stays whole.
static void clear_stage(world *w) {
    simulation *stage = w->past.stage;
    FOR_EACH_SLOT (slot, slot_set_list(&joints_of(stage)->present))
        copy_joint(&w->sim, stage, slot);
    FOR_EACH_SLOT (slot, slot_set_take(&w->past.staged)) {
        if (stage->bodies[slot].flags & BODY_PARKED)
            continue;
        loose_body next;
        take_from(stage, slot, &next);
        put_in_world(&w->sim, slot, &next);
        copy_vehicle(&w->sim, stage, slot);
    }
    FOR_EACH_SLOT (slot, slot_set_list(&stage->present))
        body_remove(stage, slot);
    stage->events.count = 0;
}

void body_replay_apply(const request *r, void (*apply)(const request *r), uint32_t slot,
                       float distance) {
    world *w = r->world;
    const aabb region = region_of(&w->sim, slot, distance);
    const staging s = set_stage(w, false, region);
    add_neighbours(&s, slot, region);
    finish_stage(w);
    request staged = *r;
    staged.sim = w->past.stage;
    apply(&staged);
    clear_stage(w);
}

// ---- Stepping -----------------------------------------------------------------------------------

// The narrow phase then hands their impulses on to the contacts that it finds.
static void recall_contacts(simulation *stage, record_tree kept) {
    uint32_t index = 0;
    const kept_contact *k = record_contents(record_tree_get(kept, index));
    for (uint32_t i = 0; k && i < stage->active.count; i++) {
        active_pair *e = &stage->active.entries[i];
        pair *p = &stage->pairs.all[e->pair];
        const uint32_t most = e->sensor ? 0 : e->has_extra ? MANIFOLDS_PER_PAIR : 1;
        for (; k && pair_key(k->a, k->b) <= pair_key(e->a, e->b);
             k = record_contents(record_tree_get(kept, ++index))) {
            if (k->a != e->a || k->b != e->b || p->contact_count == most)
                continue;
            *pair_contact(&stage->pairs, p, p->contact_count) = k->saved.contact;
            e->contact_count = ++p->contact_count;
        }
    }
}

static void keep_contacts(world *w) {
    const simulation *stage = w->past.stage;
    record_tree_release(w->past.kept.replay.contacts, &w->history.spares);
    w->past.kept.replay.contacts = (record_tree){0};
    for (uint32_t i = 0, count = 0; i < stage->active.count; i++) {
        const active_pair *e = &stage->active.entries[i];
        for (uint32_t c = 0; c < e->contact_count; c++) {
            const contact *k = pair_contact(&stage->pairs, &stage->pairs.all[e->pair], c);
            keep_contact(w, count++, (kept_contact){e->a, e->b, {.contact = *k}});
        }
    }
}

void body_replay_step(world *w) {
    world_past *p = &w->past;
    body_replay *r = &p->kept.replay;
    const staging s = set_stage(w, true, aabb_around((vec3){0}, vec3_splat(FLT_MAX)));
    FOR_EACH_SLOT (slot, slot_set_list(&p->staged))
        add_neighbours(&s, slot, region_of(&w->sim, slot, 0));
    finish_stage(w);
    drive_spend_lasting_forces(&w->sim, &p->staged, p->stage);
    pair_search_run(p->stage);
    recall_contacts(p->stage, r->contacts);
    simulation_step(p->stage);
    p->lacked_memory |= (p->stage->shortages & SHORT_OF_MEMORY) != 0;
    keep_contacts(w);
    clear_stage(w);
    if (++r->tick == w->sim.tick)
        motion_history_end_replay(&p->kept, &w->history.spares);
}
