// Joints as a feature: their part in a body's life and in a tick.
#include "server/dynamics/island_link.h"
#include "server/dynamics/tuning.h"
#include "server/features/joint/bundle.h"

static void *create(const simulation *sim, memory *m) {
    const uint32_t count = sim->config.max_joints;
    joint_table *joints = MEMORY_ARRAY(m, joint_table, 1);
    if (joints)
        *joints = (joint_table){.all = MEMORY_HOT_ARRAY(m, joint, count),
                                .controls = MEMORY_ARRAY(m, joint_controls, count),
                                .edges = MEMORY_ARRAY(m, edge, edges_for(count)),
                                .gears = MEMORY_ARRAY(m, uint32_t, count),
                                .gear_edges = MEMORY_ARRAY(m, edge, edges_for(count)),
                                .present = slot_set_create(m, count),
                                .awake = slot_set_create(m, count)};
    return joints;
}

// ---- Bodies -------------------------------------------------------------------------------------

static void wake_joints(simulation *sim, uint32_t slot) {
    FOR_EACH_EDGE (e, joints_of(sim)->edges, sim->bodies[slot].joints)
        slot_set_add(&joints_of(sim)->awake, edge_item(e));
}

// A body that does not respond is in no island with what hangs from it.
static void wake_partners(simulation *sim, uint32_t slot) {
    const edge *edges = joints_of(sim)->edges;
    FOR_EACH_EDGE (e, edges, sim->bodies[slot].joints)
        if (body_responds(sim, edges[e].other))
            island_wake_ring(sim, edges[e].other);
    wake_joints(sim, slot); // they were dropped, if it has been disabled
}

static void remove_joints(simulation *sim, uint32_t slot) {
    while (sim->bodies[slot].joints)
        joint_remove(sim, edge_item(sim->bodies[slot].joints));
}

static bool keeps_apart(const simulation *sim, uint32_t a, uint32_t b) {
    const bool by_a =
        edges_are_fewer(joints_of(sim)->edges, sim->bodies[a].joints, sim->bodies[b].joints);
    FOR_EACH_EDGE (e, joints_of(sim)->edges, sim->bodies[by_a ? a : b].joints)
        if (joints_of(sim)->edges[e].other == (by_a ? b : a) &&
            !joints_of(sim)->controls[edge_item(e)].settings.collide)
            return true;
    return false;
}

// ---- A tick -------------------------------------------------------------------------------------

static bool has_room(const joint_axis *limits, float position, float speed) {
    return (speed > 0 ? limits->upper - position : position - limits->lower) > 1e-3f;
}

// Whether a motor is to keep it moving, and has not run into a limit.
static bool is_driven(const simulation *sim, uint32_t slot) {
    const joint *j = &joints_of(sim)->all[slot];
    const joint_controls *c = &joints_of(sim)->controls[slot];
    if (!j->motorized)
        return false;
    if (j->type == PHYSD_JOINT_BALL)
        return has_room(&c->axes[AXIS_TWIST], j->coordinate, c->settings.motor_speed);
    for (const joint_axis *axis = c->axes; axis < c->axes + LOCKABLE_AXES; axis++)
        if (axis->motor_speed != 0 && axis->max_motor_force > 0 &&
            has_room(axis, axis->position, axis->motor_speed))
            return true;
    return false;
}

enum {
    WEIGHT = 2,           // the solver's memory for a joint, over that for a contact
    GEAR_SIDE_SHIFT = 31, // in the item of an island_edge
};

// The end that has it solved: one that responds, if either does.
static uint32_t own_end(const simulation *sim, const joint *j) {
    return j->ends[body_responds(sim, j->ends[1].body)].body;
}

// One on a disabled body holds nothing.
static bool is_enabled(const simulation *sim, const joint *j) {
    return !((sim->bodies[j->ends[0].body].flags | sim->bodies[j->ends[1].body].flags) &
             BODY_DISABLED);
}

static bool is_moving(const simulation *sim, const joint *j) {
    return body_is_awake(sim, j->ends[0].body) || body_is_awake(sim, j->ends[1].body);
}

static void wake_geared(simulation *sim) {
    joint_table *joints = joints_of(sim);
    if (joints->gear_count == 0)
        return;
    FOR_EACH_SLOT (slot, slot_set_list(&joints->awake)) {
        FOR_EACH_EDGE (e, joints->gear_edges,
                       is_moving(sim, &joints->all[slot]) ? joints->gears[slot] : 0) {
            const uint32_t *geared = joints->controls[edge_item(e)].geared;
            const uint32_t other = own_end(sim, &joints->all[geared[0] ^ geared[1] ^ slot]);
            slot_set_add(&joints->awake, edge_item(e));
            if (body_responds(sim, other))
                island_wake_ring(sim, other);
        }
    }
}

// A gear is two constraints in a row, one between the bodies of each of its joints. Returns whether
// it is solved.
static bool link_gear(simulation *sim, uint32_t slot) {
    const joint_table *joints = joints_of(sim);
    const joint *sides[] = {&joints->all[joints->controls[slot].geared[0]],
                            &joints->all[joints->controls[slot].geared[1]]};
    const uint32_t first = !body_responds(sim, own_end(sim, sides[0])),
                   own = own_end(sim, sides[first]);
    if (!body_responds(sim, own) || !body_is_awake(sim, own) || !is_enabled(sim, sides[0]) ||
        !is_enabled(sim, sides[1]))
        return false;
    for (uint32_t i = 0, side = first; i < 2; i++, side ^= 1) {
        const struct joint_end *ends = sides[side]->ends;
        sim->islands.edges[sim->islands.edge_count++] = (island_edge){
            ends[0].body, ends[1].body, slot | side << GEAR_SIDE_SHIFT, 1, FEATURE_JOINT};
        island_join(sim, own, ends[0].body, WEIGHT / 2);
        island_join(sim, own, ends[1].body, WEIGHT / 2);
    }
    return true;
}

static bool link_joint(simulation *sim, uint32_t slot) {
    const joint *j = &joints_of(sim)->all[slot];
    const uint32_t own = own_end(sim, j);
    if (!body_responds(sim, own) || !body_is_awake(sim, own) || !is_enabled(sim, j))
        return false;
    island_link(sim, (island_edge){j->ends[0].body, j->ends[1].body, slot, 1, FEATURE_JOINT}, own,
                WEIGHT);
    island_node *island = &sim->islands.nodes[sim->briefs[own].node];
    island->restless |= is_driven(sim, slot);
    island->takes_lane = true;
    return true;
}

static void link_joints(simulation *sim) {
    joint_table *joints = joints_of(sim);
    joints->has_breakable = false;
    const slot_list awake = slot_set_list(&joints->awake);
    for (uint32_t i = 0; i < awake.count; i++) {
        prefetch(&joints->all[slot_ahead(awake, i + 8)], sizeof(joint));
        const uint32_t slot = awake.slots[i];
        if (joints->all[slot].type == PHYSD_JOINT_GEAR ? link_gear(sim, slot)
                                                       : link_joint(sim, slot))
            joints->has_breakable |= joints->all[slot].breakable;
        else
            slot_set_remove(&joints->awake, slot);
    }
}

static void describe(const simulation *sim, constraint *all, uint32_t count) {
    for (constraint *c = all; c < all + count; c++) {
        c->variant = (uint8_t)(c->source.item >> GEAR_SIDE_SHIFT);
        c->item = &joints_of(sim)->all[c->source.item & ((1U << GEAR_SIDE_SHIFT) - 1)];
        c->impulse = ((const joint *)c->item)->steady_impulse;
    }
}

static const constraint_kernels *kernels(void) {
    return &KERNELS(joint_kernels)->stages;
}

static void note_loads(simulation *sim) {
    slot_set_add_all(&sim->changed[TABLE_LOAD], &joints_of(sim)->awake);
}

static void break_overloaded(simulation *sim) {
    if (!joints_of(sim)->has_breakable)
        return;
    FOR_EACH_SLOT (slot, slot_set_list(&joints_of(sim)->awake)) {
        const joint *j = &joints_of(sim)->all[slot];
        const joint_settings *limits = &joints_of(sim)->controls[slot].settings;
        if (!j->breakable || (vec3_length(j->force) <= limits->break_force &&
                              vec3_length(j->torque) <= limits->break_torque))
            continue;
        if (!slot_set_has(&joints_of(sim)->present, slot)) // a gear that went with its joint
            continue;
        const body *b = &sim->bodies[j->ends[1].body];
        simulation_raise(sim, (physd_event){
                                  .kind = PHYSD_EVENT_JOINT_BROKE,
                                  .a = body_id(sim, j->ends[0].body),
                                  .b = body_id(sim, j->ends[1].body),
                                  .point = point_add(b->center, pose_apply(body_pose(b, b->center),
                                                                           j->ends[1].position)),
                                  .normal = vec3_normalize_or(j->force, (vec3){0}),
                                  .impulse = vec3_length(j->force) * sim->dt,
                                  .subject = {slot, j->generation},
                              });
        joint_remove(sim, slot);
    }
}

const feature joint_feature = {
    .create = create,
    .on_tick = {[TICK_WAKE] = wake_geared,
                [TICK_LINK] = link_joints,
                [TICK_MOVED] = note_loads,
                [TICK_END] = break_overloaded},
    .on_body =
        {[BODY_WOKE] = wake_joints, [BODY_DRIVEN] = wake_partners, [BODY_REMOVED] = remove_joints},
    .keeps_apart = keeps_apart,
    .constraints =
        &(const constraint_kind){
            .phase = PHASE_EQUALITY, .plan = joints_plan, .describe = describe, .kernels = kernels},
};
