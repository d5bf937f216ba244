#include "tests/contract/relay.h"

#include "tests/support/game.h"

enum { ROOM = 1 << 16, SCRATCH_SHAPE = 4095 };

// ---- Orders -------------------------------------------------------------------------------------

// Waits for the order that was just given, and says what came of it.
static physd_status outcome(physd_connection *c, physd_status status, physd_error *error) {
    if (status != PHYSD_OK)
        return (*error = *physd_last_error(c)).status;
    MUST(c, physd_sync(c, PATIENCE_MS));
    return physd_next_refusal(c, error) ? error->status : PHYSD_OK;
}

static void surely(physd_connection *c, physd_status status) {
    MUST(c, status);
    settle(c);
}

static physd_status open_world(void **engine, const physd_options *given, physd_error *error) {
    physd_options options = *given;
    options.place = PHYSD_PLACE_EMBEDDED;
    return physd_connect(&options, (physd_connection **)engine, error);
}

static void close_world(void *c) {
    disconnect(c);
}

static void step(void *c, double seconds) {
    (void)seconds;
    run_ticks(c, 1);
}

// The inner world has generations of its own.
static physd_body_def with_inner_shape(const physd_body_def *def, physd_shape_def *room) {
    physd_body_def inner = *def;
    if (def->shape && def->shape->type == PHYSD_SHAPE_SHARED) {
        *room = physd_shared(physd_shape_slot(def->shape->shape.slot));
        inner.shape = room;
    }
    return inner;
}

static physd_status add_body(void *c, uint32_t slot, const physd_body_def *def,
                             physd_error *error) {
    physd_shape_def shape;
    const physd_body_def inner = with_inner_shape(def, &shape);
    return outcome(c, physd_add_body(c, slot, &inner, NULL), error);
}

static physd_status set_body(void *c, uint32_t slot, const physd_body_def *def, uint32_t changes,
                             physd_error *error) {
    physd_shape_def shape;
    const physd_body_def inner = with_inner_shape(def, &shape);
    return outcome(c, physd_set_body(c, physd_slot(slot), &inner, changes), error);
}

static void remove_body(void *c, uint32_t slot) {
    surely(c, physd_remove(c, physd_slot(slot)));
}

static void apply_impulse(void *c, uint32_t slot, physd_vec3 impulse, const physd_point *point) {
    surely(c, physd_apply_impulse(c, physd_slot(slot), impulse, point));
}

static void apply_torque_impulse(void *c, uint32_t slot, physd_vec3 impulse) {
    surely(c, physd_apply_torque_impulse(c, physd_slot(slot), impulse));
}

static void apply_force(void *c, uint32_t slot, physd_vec3 force, const physd_point *point) {
    surely(c, physd_apply_force(c, physd_slot(slot), force, point, 1));
}

static void set_gravity(void *c, physd_vec3 gravity) {
    surely(c, physd_set_gravity(c, gravity));
}

static void set_speed_caps(void *c, float max_speed, float max_angular_speed) {
    surely(c, physd_set_speed_caps(c, max_speed, max_angular_speed));
}

static void set_bounds(void *c, physd_point min, physd_point max) {
    surely(c, physd_set_bounds(c, min, max));
}

static void set_material(void *c, uint32_t material, float friction, float restitution,
                         float rolling_resistance) {
    surely(c, physd_set_material(c, material, friction, restitution, rolling_resistance));
}

// It waits for the build, which may yet be refused.
static physd_status add_shape(void *c, uint32_t slot, const physd_shape_def *def,
                              physd_error *error) {
    physd_status status = outcome(c, physd_add_shape(c, slot, def, NULL), error);
    while (status == PHYSD_OK && physd_shape_ready(c, physd_shape_slot(slot)) == PHYSD_PENDING) {
        physd_update(c);
        status = outcome(c, PHYSD_OK, error);
    }
    return status;
}

static void remove_shape(void *c, uint32_t slot) {
    surely(c, physd_remove_shape(c, physd_shape_slot(slot)));
}

static physd_status check_shape(void *c, const physd_shape_def *def, physd_error *error) {
    if (def->type < PHYSD_SHAPE_HULL)
        return PHYSD_OK;
    const physd_status status = add_shape(c, SCRATCH_SHAPE, def, error);
    if (status == PHYSD_OK)
        remove_shape(c, SCRATCH_SHAPE);
    return status;
}

static physd_status add_joint(void *c, uint32_t slot, const physd_joint_def *def,
                              physd_error *error) {
    physd_joint_def inner = *def;
    inner.a = physd_slot(def->a.slot);
    inner.b = physd_slot(def->b.slot);
    return outcome(c, physd_add_joint(c, slot, &inner, NULL), error);
}

static physd_status set_joint(void *c, uint32_t slot, const physd_joint_def *def, uint32_t changes,
                              physd_error *error) {
    return outcome(c, physd_set_joint(c, physd_joint_slot(slot), def, changes), error);
}

static void remove_joint(void *c, uint32_t slot) {
    if (physd_has_joint(c, physd_joint_slot(slot))) // or it broke
        surely(c, physd_remove_joint(c, physd_joint_slot(slot)));
}

static physd_status add_character(void *c, uint32_t slot, const physd_character_def *def,
                                  physd_error *error) {
    return outcome(c, physd_add_character(c, slot, def, NULL), error);
}

static physd_status set_character(void *c, uint32_t slot, const physd_character_def *def,
                                  uint32_t changes, physd_error *error) {
    return outcome(c, physd_set_character(c, physd_slot(slot), def, changes), error);
}

// ---- Reads --------------------------------------------------------------------------------------

static void read_body(void *c, uint32_t slot, physd_host_body *out) {
    const physd_body_state s = state_of(c, physd_slot(slot));
    *out = (physd_host_body){s.position, s.rotation, s.velocity, s.angular_velocity,
                             s.mass,     s.asleep,   s.parked,   .grounded = s.grounded};
}

static void read_joint(void *c, uint32_t slot, physd_host_joint *out) {
    physd_joint_state s;
    out->broken = physd_joint(c, physd_joint_slot(slot), &s, sizeof s) != PHYSD_OK;
    if (!out->broken)
        *out = (physd_host_joint){s.position_a, s.position_b, s.rotation_a, s.rotation_b,
                                  s.force,      s.torque,     s.coordinate, .broken = false};
}

static void list_moved(void *c, physd_report *bodies) {
    static physd_pose poses[ROOM];
    uint32_t count = 0;
    MUST(c, physd_changed_poses(c, poses, ROOM, sizeof *poses, &count));
    for (uint32_t i = 0; i < count; i++)
        physd_report_body(bodies, poses[i].body.slot);
}

static bool lies_still(physd_connection *c, physd_body_id body) {
    const physd_body_state s = state_of(c, body);
    return s.asleep || s.type == PHYSD_BODY_STATIC;
}

static void list_touches(void *c, physd_report *touches) {
    static physd_touch all[ROOM];
    uint32_t count = 0;
    MUST(c, physd_all_contacts(c, all, ROOM, sizeof *all, &count));
    for (const physd_touch *t = all; t < all + count; t++) {
        const physd_host_touch touch = {t->a.slot, t->b.slot, t->point, t->normal, t->impulse};
        if (!lies_still(c, t->a) || !lies_still(c, t->b))
            physd_report_touch(touches, &touch, sizeof touch);
    }
}

// ---- Questions ----------------------------------------------------------------------------------

static physd_array items_of(physd_connection *c, physd_ticket ticket) {
    physd_answer answer;
    MUST(c, physd_poll(c, ticket, &answer, sizeof answer));
    return answer.items;
}

static physd_filter everything(void) {
    physd_filter filter = physd_filter_defaults();
    filter.sensors = true;
    return filter;
}

static void report_hits(physd_connection *c, physd_ticket ticket, physd_report *report) {
    const physd_array hits = items_of(c, ticket);
    for (const physd_hit *hit = hits.items; hit < (physd_hit *)hits.items + hits.count; hit++)
        if (hit->found)
            physd_report_hit(report, hit, sizeof *hit);
}

static void cast_ray(void *c, const physd_ray *ray, bool all, physd_report *hits) {
    (void)all;
    const physd_filter filter = everything();
    physd_ticket t = 0;
    MUST(c, physd_ask_raycast_all(c, ray->origin, ray->direction, ray->max_distance, &filter, &t));
    report_hits(c, t, hits);
}

static physd_hit nearest(physd_connection *c, physd_ray r, const physd_shape_def *s, physd_quat q,
                         const physd_filter *f) {
    physd_ticket t = 0;
    if (s->type == PHYSD_SHAPE_SPHERE)
        MUST(c, physd_ask_cast_sphere(c, r.origin, r.direction, r.max_distance, s->radius, f, &t));
    else if (s->type == PHYSD_SHAPE_BOX)
        MUST(c, physd_ask_cast_box(c, r.origin, r.direction, r.max_distance, s->size, q, f, &t));
    else
        MUST(c, physd_ask_cast_capsule(c, r.origin, r.direction, r.max_distance, s->radius,
                                       s->height, q, f, &t));
    return await_hit(c, t);
}

// As an engine does that finds only the nearest hit: it looks again, past what is not wanted.
static void cast_shape(void *c, const physd_ray *ray, const physd_shape_def *shape,
                       physd_quat rotation, physd_report *hits) {
    physd_body_id unwanted[16];
    for (uint32_t count = 0; count < 16; count++) {
        physd_filter filter = physd_excluding(unwanted, count);
        filter.sensors = true;
        const physd_hit hit = nearest(c, *ray, shape, rotation, &filter);
        if (hit.found)
            physd_report_hit(hits, &hit, sizeof hit);
        if (!hit.found || physd_report_wants(hits, hit.body.slot))
            return;
        unwanted[count] = hit.body;
    }
}

// Backwards, and each twice.
static void overlap(void *c, const physd_shape_def *shape, physd_point center, physd_quat rotation,
                    physd_report *bodies) {
    const physd_filter filter = everything();
    physd_ticket t = 0;
    MUST(c, shape->type == PHYSD_SHAPE_BOX
                ? physd_ask_overlap_box(c, center, shape->size, rotation, &filter, &t)
                : physd_ask_overlap_sphere(c, center, shape->radius, &filter, &t));
    const physd_array found = items_of(c, t);
    for (uint32_t i = 2 * found.count; i-- > 0;)
        physd_report_body(bodies, ((const physd_body_id *)found.items)[i / 2].slot);
}

static void move_character(void *c, uint32_t slot, physd_vec3 delta, physd_moved *out) {
    *out = await_moved(c, ask_move(c, physd_slot(slot), delta));
    settle(c);
}

static void cast_character(void *c, uint32_t slot, physd_point origin, physd_vec3 delta,
                           physd_report *hits) {
    physd_ticket t = 0;
    MUST(c, physd_ask_cast_character(c, physd_slot(slot), origin, delta, &t));
    report_hits(c, t, hits);
}

const physd_host relay_host = {
    .struct_size = sizeof relay_host,
    .name = "the relay",
    .shape_types = UINT32_MAX,
    .body_members = UINT32_MAX,
    .joint_types = UINT32_MAX,
    .joint_members = UINT32_MAX,
    .character_members = UINT64_MAX,
    .open = open_world,
    .close = close_world,
#define HAS(callback) .callback = (callback)
    HAS(add_body),
    HAS(remove_body),
    HAS(read_body),
    HAS(step),
    HAS(list_moved),
    HAS(list_touches),
    HAS(set_body),
    HAS(apply_impulse),
    HAS(apply_torque_impulse),
    HAS(apply_force),
    HAS(set_gravity),
    HAS(set_speed_caps),
    HAS(set_bounds),
    HAS(set_material),
    HAS(cast_ray),
    HAS(cast_shape),
    HAS(overlap),
    HAS(check_shape),
    HAS(add_shape),
    HAS(remove_shape),
    HAS(add_joint),
    HAS(set_joint),
    HAS(remove_joint),
    HAS(read_joint),
    HAS(add_character),
    HAS(set_character),
    HAS(move_character),
    HAS(cast_character),
};
