#include "tests/world/story.h"

#include "proto/definitions.h"
#include "tests/world/mechanism.h"

#include <xxhash.h>

enum { BODIES = 70, SLOTS = 90, CHARACTERS = 4, JOINT_SLOTS = 16, SHARED_SHAPES = 3, VEHICLES = 6 };

#define MIX(digest, value) ((digest) = XXH3_64bits_withSeed(&(value), sizeof(value), digest))

rig story_open_empty(void) {
    world_config config = world_config_defaults();
    config.max_bodies = config.max_joints = 128;
    return rig_open_with(config);
}

static order character_at(uint32_t slot, point position) {
    static const vec3 corners[] = {
        {-0.4f, -0.9f, -0.3f}, {0.4f, -0.9f, -0.3f}, {0, -0.9f, 0.4f}, {0, 0.8f, 0}};
    static const physd_shape_def forms[] = {
        {sizeof *forms, PHYSD_SHAPE_CYLINDER, .radius = 0.3f, .height = 1.8f},
        {sizeof *forms, PHYSD_SHAPE_HULL, .points = {corners, 4, sizeof *corners}}};
    order o = order_of(OP_ADD_CHARACTER);
    o.add_character.body = slot_id(slot);
    o.add_character.def.position = position;
    o.add_character.def.mass = slot % 2 ? 80 : 3;
    o.add_character.def.up.x = slot % 3 == 0 ? 0.3f : 0;
    o.add_character.def.shape = slot % 2 ? NULL : &forms[slot / 2 % 2];
    return o;
}

rig story_open(uint64_t seed) {
    rig r = story_open_empty();
    crowd_add(&r, (crowd_plan){.bodies = BODIES, .spread = 6, .seed = seed});
    for (uint32_t i = 0; i < CHARACTERS; i++) {
        const order o = character_at(SLOTS + i, (point){i * 2.0 - 3, 1, 3});
        rig_do(&r, &o);
    }
    rig_do(&r, &(order){.set_history = {OP_SET_HISTORY, 8, UINT64_MAX}});
    return r;
}

void rig_checkpoint(rig *r, op_code op, uint32_t name) {
    rig_do(r, &(order){.checkpoint = {op, name}});
}

// ---- Orders -------------------------------------------------------------------------------------

static point roll_place(dice *d) {
    return point_add((point){0, 2, 0}, vec3_mul(roll_vec3(d, 5), (vec3){1, 0.3f, 1}));
}

// Those that the crowd lacks. One names two shared shapes, which may not be there.
static const physd_shape_def *roll_shape(dice *d, physd_shape_def *shared) {
    static const float heights[9] = {0, 0.2f, 0, 0.1f, 0.3f, 0, 0, 0, 0.2f};
    static const uint32_t holes[] = {2};
    static const physd_shape_def forms[] = {
        {sizeof *forms, PHYSD_SHAPE_CYLINDER, .radius = 0.4f, .height = 0.8f, .tapered = 1},
        {sizeof *forms, PHYSD_SHAPE_CAPSULE, .radius = 0.2f, .height = 1, .top_radius = 0.35f},
        {sizeof *forms, PHYSD_SHAPE_PLANE, .scale = {1, 2, 1}},
        {sizeof *forms, PHYSD_SHAPE_HEIGHTFIELD, .heights = {heights, 9, sizeof *heights},
         .columns = 3, .spacing = 1, .holes = {holes, 1, sizeof *holes}, .scale = {-1, 2, 1.5f}},
        {sizeof *forms, PHYSD_SHAPE_SHARED, .shape = {0, PHYSD_ANY_GENERATION}},
        {sizeof *forms, PHYSD_SHAPE_SHARED, .shape = {1, PHYSD_ANY_GENERATION},
         .scale = {0.7f, -0.7f, 0.7f}}};
    static const physd_child children[] = {{&forms[3], {0, -0.5f, 0}, {0, 0.6f, 0, 0.8f}},
                                           {&forms[0], {0, 0, 0.5f}, {0, 0, 0, 1}},
                                           {&forms[4], {0.4f, 0, 0}, {0.6f, 0, 0, 0.8f}},
                                           {&forms[5], {-0.4f, 0, 0}, {0, 0, 0, 1}}};
    static const physd_shape_def compounds[] = {
        {sizeof *forms, PHYSD_SHAPE_COMPOUND, .children = {children + 1, 3, sizeof *children}},
        {sizeof *forms, PHYSD_SHAPE_COMPOUND, .children = {children, 3, sizeof *children}}};
    const uint32_t kind = roll_below(d, 16);
    *shared = *SHAPE(SHARED, .shape = {roll_below(d, SHARED_SHAPES), PHYSD_ANY_GENERATION});
    return kind < 7    ? crowd_shape(kind)
           : kind < 11 ? &forms[kind - 7]
           : kind < 14 ? &compounds[kind == 13]
                       : shared;
}

static physd_body_def roll_body(dice *d, physd_shape_def *shared) {
    static const vec3 scales[] = {{1, 1, 1}, {1, 1, 1}, {-1.2f, 1.2f, 1.2f}, {0.8f, -1.5f, 0.8f}};
    physd_body_def def = dynamic_at(roll_shape(d, shared), 0, 0, 0);
    def.scale = scales[roll_below(d, 4)];
    def.position = roll_place(d);
    def.rotation = roll_rotation(d);
    def.type = roll_below(d, 4) ? PHYSD_BODY_DYNAMIC : 1 + roll_below(d, 2);
    def.sensor = roll_below(d, 6) == 0;
    def.mask = roll_below(d, 5) ? UINT64_MAX : 0;
    def.label = roll_below(d, 3) ? NULL : "labelled";
    def.linear_damping = def.angular_damping = 2; // so that some fall asleep
    def.surface_velocity.x = roll_below(d, 9) ? 0 : 1;
    def.group = roll_below(d, 3);
    def.one_way = roll_below(d, 6) ? (vec3){0} : roll_vec3(d, 1);
    def.friction_combine = def.restitution_combine = roll_below(d, PHYSD_COMBINE_MAXIMUM + 1);
    def.query_only = roll_below(d, 6) == 0;
    def.enabled = roll_below(d, 4) > 0;
    def.asleep = roll_below(d, 4) == 0;
    static const physd_medium_def media[] = {
        {sizeof *media, 3, {1, 0, 0}, 2, {PHYSD_NONE, PHYSD_NONE, PHYSD_NONE}},
        {sizeof *media, 1000, {0, 0, 0}, 1, {0, -5, 0}},
        {sizeof *media, PHYSD_NONE, {0, 0, 0}, 1, {1, 2, 0}}};
    static const physd_shape_def pool = {sizeof pool, PHYSD_SHAPE_BOX, .size = {6, 3, 6}};
    if (def.type != PHYSD_BODY_DYNAMIC && roll_below(d, 2)) {
        def.sensor = true;
        def.medium = &media[roll_below(d, 3)];
        def.shape = roll_below(d, 3) ? &pool : def.shape;
    }
    return def;
}

static order roll_setting(dice *d, const physd_shape_def *form) {
    const physd_shape_id id = {roll_below(d, SHARED_SHAPES), PHYSD_ANY_GENERATION};
    switch (roll_below(d, 12)) {
    case 0:
        return (order){.set_gravity = {OP_SET_GRAVITY, {0, roll(d, -12, -8), 0}}};
    case 1:
        return (order){.set_material = {id.slot % 2 ? OP_SET_MATERIAL : OP_ADD_MATERIAL, 1,
                                        roll(d, 0, 1), 0, 0}};
    case 2:
        return (order){
            .set_bounds = {OP_SET_BOUNDS, {-8, -5, -8}, {5.0 + roll_below(d, 5), 30, 8}}};
    case 3:
    case 4:
        return (order){.remove_shape = {OP_REMOVE_SHAPE, id}};
    default:
        return (order){.add_shape = {OP_ADD_SHAPE, id, form}};
    }
}

static physd_joint_def roll_joint(dice *d, uint32_t b, point anchor, vec3 axis) {
    static const physd_axis_def sprung = {
        sizeof sprung, -0.4f, 0.6f, .frequency = 2, .damping_ratio = 0.5f, .max_spring_force = 30};
    const physd_joint_type type = roll_below(d, PHYSD_JOINT_GEAR + 1);
    physd_joint_def def = joint_between(type, b - 1, b, anchor, axis);
    def.break_force = 200;
    if (type == PHYSD_JOINT_GENERIC)
        def.axes.y = def.axes.angular_x = def.axes.angular_z = &sprung;
    if (1 << type & MOVABLE_JOINTS)
        def.frequency = (float)roll_below(d, 3);
    if (type != PHYSD_JOINT_GEAR)
        return def;
    const uint32_t first = roll_below(d, JOINT_SLOTS);
    return gear_between(first, roll_below(d, JOINT_SLOTS), axis.x);
}

// What an order points to.
typedef struct borrowed {
    physd_shape_def shared;
    physd_joint_id joint;
    physd_body_id bodies[2];
    point positions[2];
    quat rotation;
    physd_wheel_def wheels[4];
} borrowed;

// Neighbouring slots lie near each other at first.
static order roll_for_two(dice *d, physd_body_id id, borrowed *room) {
    room->bodies[0] = id, room->bodies[1] = slot_id(id.slot - 1 - roll_below(d, 2));
    room->positions[0] = roll_place(d), room->positions[1] = roll_place(d);
    if (roll_below(d, 3) == 0)
        return (order){
            .set_poses = {OP_SET_POSES, ARRAY(room->bodies), ARRAY(room->positions), {0}}};
    return (order){.ignore_pair = {OP_IGNORE_PAIR, id, room->bodies[1], roll_below(d, 4) > 0}};
}

static order roll_vehicle_order(dice *d, physd_body_id body, borrowed *room) {
    static const uint32_t axle[] = {0, 1};
    static const float ratios[] = {3, 2, 1};
    static const physd_torque_point curve[] = {{1000, 0.5f}, {4000, 1}};
    static const physd_differential_def differential = {{axle, 2, sizeof *axle}, .lock = 0.5f};
    static const physd_anti_roll_bar_def bar = {{axle, 2, sizeof *axle}, .stiffness = 20};
    const physd_vehicle_id id = {roll_below(d, VEHICLES), PHYSD_ANY_GENERATION};
    physd_vehicle_def def = vehicle_def_defaults;
    def.type = roll_below(d, 4);
    def.body = body;
    def.wheels = (physd_array){room->wheels, def.type == PHYSD_VEHICLE_MOTORCYCLE ? 2 : 4,
                               sizeof *room->wheels};
    for (uint32_t i = 0; i < 4; i++) {
        room->wheels[i] = wheel_def_defaults;
        room->wheels[i].position = (vec3){i % 2 ? 0.6f : -0.6f, -0.5f, i % 3 ? 0.6f : -0.6f};
        room->wheels[i].radius = roll(d, 0.2f, 0.3f);
    }
    if (def.type == PHYSD_VEHICLE_CAR && roll_below(d, 2)) {
        def.engine.torque_curve = ARRAY(curve);
        def.gearbox.ratios = ARRAY(ratios);
        def.gearbox.manual = true;
        def.differentials = (physd_array){&differential, 1, sizeof differential};
        def.anti_roll_bars = (physd_array){&bar, 1, sizeof bar};
    }
    const vec3 controls = roll_vec3(d, 1);
    switch (roll_below(d, 8)) {
    case 0:
        return (order){.remove_vehicle = {OP_REMOVE_VEHICLE, id}};
    case 1:
        return (order){.set_vehicle = {OP_SET_VEHICLE, id, def, roll_below(d, 1 << 12)}};
    case 2:
    case 3:
    case 4:
        return (order){.add_vehicle = {OP_ADD_VEHICLE, id, def}};
    default:
        return (order){.drive = {OP_DRIVE, id, max_f(controls.x, 0), true, controls.y, true,
                                 controls.z > 0, true, .gear = 2, .has_gear = controls.z < -0.7f}};
    }
}

static order roll_order(dice *d, borrowed *room) {
    const physd_body_id id = slot_id(CROWD_FIRST + roll_below(d, SLOTS - CROWD_FIRST));
    const physd_body_id walker = slot_id(SLOTS + roll_below(d, CHARACTERS));
    const physd_joint_id joint = {roll_below(d, JOINT_SLOTS), PHYSD_ANY_GENERATION};
    const physd_body_def def = roll_body(d, &room->shared);
    const vec3 push = roll_vec3(d, 4);
    order o = order_of(OP_ASK_RAYCAST);
    if (roll_below(d, 8) == 0)
        return roll_vehicle_order(d, id, room);
    switch (roll_below(d, 16)) {
    case 0:
    case 1:
        return order_to_add(id.slot, def);
    case 2:
        return order_to_remove(roll_below(d, 8) ? id.slot : walker.slot);
    case 3:
        return (order){
            .set_body = {OP_SET_BODY, id, def,
                         roll_below(d, 2) ? PHYSD_SET_BODY_SCALE : PHYSD_SET_BODY_SHAPE}};
    case 4:
        if (roll_below(d, 4) == 0)
            return roll_for_two(d, id, room);
        return (order){.set_body = {OP_SET_BODY, id, def,
                                    FIELD_BIT(roll_below(d, body_def_schema.field_count)) |
                                        (push.x > 3 ? PHYSD_SET_BODY_MEDIUM : 0)}};
    case 5:
        if (push.y > 2)
            return (order){.explode = {OP_EXPLODE, def.position, 3, push.x, 1, UINT64_MAX}};
        return (order){.apply_impulse = {OP_APPLY_IMPULSE, id, .impulse = push}};
    case 6:
        return (order){
            .apply_force = {OP_APPLY_FORCE, id, push, def.position, 1, 1 + roll_below(d, 2) * 20}};
    case 7:
        return (order){
            .move_kinematic = {OP_MOVE_KINEMATIC, id, def.position, 1, def.rotation, 1, 40}};
    case 8:
        return (order){
            .add_joint = {OP_ADD_JOINT, joint, roll_joint(d, id.slot, def.position, push)}};
    case 9:
        room->joint = joint;
        room->rotation = def.rotation;
        return roll_below(d, 2) ? (order){.remove_joint = {OP_REMOVE_JOINT, joint}}
                                : order_to_pose(&room->joint, &room->rotation, 1);
    case 10:
        return roll_setting(d, def.shape);
    case 11:
        o = character_at(walker.slot + (push.z > 2), def.position);
        if (push.z <= 2)
            return o;
        return (order){.set_character = {OP_SET_CHARACTER, walker, o.add_character.def,
                                         (field_mask)PHYSD_SET_CHARACTER_MASS << roll_below(d, 3)}};
    case 12:
        o.ask_raycast.ray = (physd_ray){def.position, push, 50};
        return o;
    default:
        return (order){.ask_move_character = {
                           OP_ASK_MOVE_CHARACTER, walker, {push.x / 20, -0.2f, push.z / 20}}};
    }
}

// Takes a character, a body and its neighbour some ticks back, and replays them with other inputs.
static uint64_t replay_some(rig *r, dice *d, uint64_t now, uint64_t digest) {
    const uint32_t slot = CROWD_FIRST + roll_below(d, BODIES - 1), ticks = 1 + roll_below(d, 6);
    const physd_body_id bodies[] = {slot_id(SLOTS + roll_below(d, CHARACTERS)), slot_id(slot),
                                    slot_id(slot + 1)};
    const order back = {.rewind_bodies = {OP_REWIND_BODIES, ARRAY(bodies), now - ticks}};
    if (rig_try(r, &back, NULL) != PHYSD_OK)
        return digest;
    for (uint32_t i = 0; i < ticks; i++) {
        const order move = {
            .ask_move_character = {OP_ASK_MOVE_CHARACTER, bodies[0], roll_vec3(d, 0.2f)}};
        const physd_moved *moved = rig_do(r, &move).items;
        MIX(digest, moved->position);
        rig_do(r, &(order){.step_bodies = {OP_STEP_BODIES, 1}});
    }
    return digest;
}

uint64_t story_meddle(rig *r, uint64_t seed) {
    const uint64_t tick = world_summarize(r->world).tick;
    dice d = {XXH3_64bits_withSeed(&tick, sizeof tick, seed)};
    uint64_t digest = 0;
    for (uint32_t left = tick / 60 % 2 ? roll_below(&d, 20) == 0 : roll_below(&d, 4); left > 0;
         left--) {
        borrowed room;
        const order o = roll_order(&d, &room);
        world_answer answer = {0};
        const physd_status status = rig_try(r, &o, &answer);
        MIX(digest, status);
        if (o.op == OP_ASK_RAYCAST && status == PHYSD_OK) {
            const physd_hit *hit = answer.items;
            MIX(digest, hit->body.slot);
            MIX(digest, hit->point);
        } else if (o.op == OP_ASK_MOVE_CHARACTER && status == PHYSD_OK) {
            const physd_moved *moved = answer.items;
            MIX(digest, moved->position);
            MIX(digest, moved->ground_velocity);
            MIX(digest, moved->shove);
            for (uint32_t i = 0; i < moved->hit_count; i++) {
                physd_move_hit hit = moved->hits[i];
                hit.body.generation = 0;
                MIX(digest, hit);
            }
            MIX(digest, moved->crushed);
        }
    }
    return tick % 120 < 60 && roll_below(&d, 5) == 0 ? replay_some(r, &d, tick, digest) : digest;
}

// ---- What comes of them -------------------------------------------------------------------------

static uint64_t digest_changes(const rig *r, uint64_t digest) {
    const world_changes changes = world_take_changes(r->world);
    for (uint32_t i = 0; i < changes.event_count; i++) {
        const physd_event *e = &changes.events[i];
        const uint64_t parts[] = {e->kind, e->tick, e->a.slot, e->b.slot, e->subject.slot};
        MIX(digest, parts);
        MIX(digest, e->point);
        MIX(digest, e->impulse);
    }
    uint64_t touches = 0; // a sum, since their indices mean nothing
    for (uint32_t i = 0; i < changes.tables[TABLE_TOUCH].count; i++) {
        touch_row row;
        world_read_rows(r->world, TABLE_TOUCH, &changes.tables[TABLE_TOUCH].indices[i], 1, &row);
        row.a.generation = row.b.generation = 0;
        touches += row.a.slot == row.b.slot ? 0 : XXH3_64bits(&row, sizeof row);
    }
    for (uint32_t slot = 0; slot < JOINT_SLOTS; slot++) {
        const vec3 force = rig_joint(r, slot).present ? rig_load(r, slot).force : (vec3){0};
        MIX(digest, force);
    }
    const world_summary now = world_summarize(r->world);
    const uint64_t parts[] = {touches, now.tick, now.hash, now.awake, now.contacts, now.joints};
    return MIX(digest, parts);
}

uint64_t story_run(rig *r, uint64_t seed, uint32_t ticks) {
    uint64_t digest = 0;
    world_take_changes(r->world);
    for (uint32_t i = 0; i < ticks; i++) {
        if (world_step(r->world, &r->error) != PHYSD_OK)
            cr_assert_fail("%s", r->error.message);
        digest = digest_changes(r, digest + story_meddle(r, seed));
    }
    return digest;
}
