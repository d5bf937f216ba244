#include "tests/world/rig.h"

#include "proto/check.h"
#include "proto/definitions.h"
#include "server/world/snapshot.h"

#include <stdlib.h>

rig rig_open_with(world_config config) {
    rig r = {.events = calloc(RIG_EVENTS, sizeof(physd_event))};
    cr_assert_not_null(r.events);
    cr_assert_eq(world_create(&config, &r.world, &r.error), PHYSD_OK, "%s", r.error.message);
    return r;
}

rig rig_open(void) {
    return rig_open_at(world_config_defaults().rate_hz);
}

rig rig_open_at(uint32_t rate_hz) {
    world_config config = world_config_defaults();
    config.max_bodies = config.max_joints = 2048;
    config.rate_hz = rate_hz;
    return rig_open_with(config);
}

void rig_close(rig *r) {
    world_destroy(r->world);
    free(r->events);
}

// ---- Definitions --------------------------------------------------------------------------------

physd_body_def dynamic_at(const physd_shape_def *s, double x, double y, double z) {
    physd_body_def def = *(const physd_body_def *)body_def_schema.defaults;
    def.shape = s;
    def.position = (point){x, y, z};
    def.mass = 1;
    def.friction = 0.5f;
    return def;
}

physd_body_def static_at(const physd_shape_def *s, double x, double y, double z) {
    physd_body_def def = dynamic_at(s, x, y, z);
    def.type = PHYSD_BODY_STATIC;
    return def;
}

physd_joint_def joint_between(physd_joint_type type, uint32_t a, uint32_t b, point anchor,
                              vec3 axis) {
    physd_joint_def def = *(const physd_joint_def *)joint_def_schema.defaults;
    def.type = type;
    def.a = slot_id(a);
    def.b = slot_id(b);
    def.anchor = anchor;
    def.axis = axis;
    return def;
}

physd_joint_def gear_between(uint32_t joint_a, uint32_t joint_b, float ratio) {
    physd_joint_def def = *(const physd_joint_def *)joint_def_schema.defaults;
    def.type = PHYSD_JOINT_GEAR;
    def.joint_a = joint_id(joint_a);
    def.joint_b = joint_id(joint_b);
    def.ratio = ratio;
    return def;
}

physd_axis_def free_axis(void) {
    return *(const physd_axis_def *)axis_def_schema.defaults;
}

// ---- Orders -------------------------------------------------------------------------------------

order order_of(op_code op) {
    order o;
    order_init(&o, op);
    return o;
}

order order_to_add(uint32_t slot, physd_body_def def) {
    return (order){.add_body = {OP_ADD_BODY, slot_id(slot), def}};
}

order order_to_remove(uint32_t slot) {
    return (order){.remove = {OP_REMOVE, slot_id(slot)}};
}

physd_status rig_try(rig *r, const order *o, world_answer *answer) {
    physd_status status = order_check(o, &r->error);
    const physd_shape_def *def = order_shape(o);
    const bool slow = status == PHYSD_OK && def && shape_is_slow_to_build(def);
    shape built = {0};
    if (slow)
        status = shape_create(def, &built, &r->error);
    if (status != PHYSD_OK)
        return status;
    status = world_apply(r->world, o, slow ? &built : NULL, answer, &r->error);
    shape_release(&built);
    return status;
}

// A passing Criterion assertion is slow, so those on busy paths are made only on failure.
world_answer rig_do(rig *r, const order *o) {
    world_answer answer = {0};
    if (rig_try(r, o, &answer) != PHYSD_OK)
        cr_assert_fail("%s: %s", op_describe(o->op)->schema.name, r->error.message);
    return answer;
}

uint32_t rig_add(rig *r, physd_body_def def) {
    const order o = order_to_add(r->bodies, def);
    rig_do(r, &o);
    return r->bodies++;
}

uint32_t rig_add_floor(rig *r) {
    return rig_add(r, static_at(BOX(1000, 2, 1000), 0, -1, 0));
}

void rig_set(rig *r, uint32_t slot, uint64_t changes, physd_body_def def) {
    rig_do(r, &(order){.set_body = {OP_SET_BODY, slot_id(slot), def, changes}});
}

void rig_remove(rig *r, uint32_t slot) {
    const order o = order_to_remove(slot);
    rig_do(r, &o);
}

void rig_impulse(rig *r, uint32_t slot, vec3 impulse) {
    rig_do(r,
           &(order){.apply_impulse = {OP_APPLY_IMPULSE, slot_id(slot), impulse, {0, 0, 0}, false}});
}

void rig_move_kinematic(rig *r, uint32_t slot, point position, quat rotation, uint32_t ticks) {
    rig_do(r, &(order){.move_kinematic = {OP_MOVE_KINEMATIC, slot_id(slot), position, true,
                                          rotation, true, ticks}});
}

void rig_gravity(rig *r, vec3 gravity) {
    rig_do(r, &(order){.set_gravity = {OP_SET_GRAVITY, gravity}});
}

uint32_t rig_join(rig *r, physd_joint_def def) {
    rig_do(r, &(order){.add_joint = {OP_ADD_JOINT, {r->joints, PHYSD_ANY_GENERATION}, def}});
    return r->joints++;
}

void rig_set_joint(rig *r, uint32_t slot, uint64_t changes, physd_joint_def def) {
    rig_do(r, &(order){.set_joint = {OP_SET_JOINT, {slot, PHYSD_ANY_GENERATION}, def, changes}});
}

static void collect_events(rig *r) {
    const world_changes changes = world_take_changes(r->world);
    for (uint32_t i = 0; i < changes.event_count && r->event_count < RIG_EVENTS; i++)
        r->events[r->event_count++] = changes.events[i];
}

void rig_step(rig *r, uint32_t ticks) {
    collect_events(r);
    for (uint32_t i = 0; i < ticks; i++) {
        if (world_step(r->world, &r->error) != PHYSD_OK)
            cr_assert_fail("%s", r->error.message);
        collect_events(r);
    }
}

// ---- Reads --------------------------------------------------------------------------------------

motion_row rig_body(const rig *r, uint32_t slot) {
    motion_row row;
    world_read_rows(r->world, TABLE_MOTION, &slot, 1, &row);
    return row;
}

load_row rig_load(const rig *r, uint32_t joint) {
    load_row row;
    world_read_rows(r->world, TABLE_LOAD, &joint, 1, &row);
    return row;
}

joint_row rig_joint(const rig *r, uint32_t slot) {
    joint_row row;
    world_read_rows(r->world, TABLE_JOINT, &slot, 1, &row);
    return row;
}

uint64_t rig_hash(const rig *r) {
    return world_summarize(r->world).hash;
}

physd_hit rig_ray(rig *r, point origin, vec3 direction, float max_distance) {
    order o = order_of(OP_ASK_RAYCAST);
    o.ask_raycast.ray = (physd_ray){origin, direction, max_distance};
    return *(const physd_hit *)rig_do(r, &o).items;
}

uint32_t rig_count(rig *r, physd_event_kind kind, uint32_t one, uint32_t other) {
    collect_events(r);
    uint32_t count = 0;
    for (const physd_event *e = r->events; e < r->events + r->event_count; e++)
        count += e->kind == kind && ((e->a.slot == one && e->b.slot == other) ||
                                     (e->a.slot == other && e->b.slot == one));
    return count;
}

physd_event rig_last(rig *r, physd_event_kind kind) {
    collect_events(r);
    for (uint32_t i = r->event_count; i-- > 0;)
        if (r->events[i].kind == kind)
            return r->events[i];
    cr_assert_fail("there was no event of kind %d", kind);
    return (physd_event){0};
}

void expect_between(const char *what, const char *file, int line, double actual, double expected,
                    double under, double over) {
    cr_expect(actual >= expected - under && actual <= expected + over,
              "%s:%d: %s is %.7g, not in %.7g to %.7g", file, line, what, actual, expected - under,
              expected + over);
}

void expect_snapshot_reads(rig *r) {
    saved_world *written, *read = NULL;
    void *bytes;
    size_t size;
    cr_assert_eq(world_capture(r->world, false, &written, &r->error), PHYSD_OK);
    cr_assert_eq(snapshot_write(written, &bytes, &size, &r->error), PHYSD_OK);
    cr_assert_eq(snapshot_read(bytes, size, &read, &r->error), PHYSD_OK, "%s", r->error.message);
    saved_world_release(written);
    saved_world_release(read);
    free(bytes);
}

// ---- Chance -------------------------------------------------------------------------------------

uint32_t roll_below(dice *d, uint32_t count) {
    d->state = d->state * 6364136223846793005U + 1442695040888963407U; // Knuth's MMIX
    return (uint32_t)((d->state >> 32) * count >> 32);
}

float roll(dice *d, float low, float high) {
    return low + (high - low) * (float)roll_below(d, 1 << 24) / (1 << 24);
}

vec3 roll_vec3(dice *d, float reach) {
    const float x = roll(d, -reach, reach), y = roll(d, -reach, reach);
    return (vec3){x, y, roll(d, -reach, reach)};
}

quat roll_rotation(dice *d) {
    return quat_from_turn(roll_vec3(d, 3));
}
