#include "tools/examples/arena/game.h"

#include <stdio.h>
#include <stdlib.h>

#define DT (1.f / RATE_HZ)
#define TURN 6.2831853f
#define RING_ROAD 22 // m, its radius

// ---- Skeletons ----------------------------------------------------------------------------------

// A capsule that reaches from its anchor, up or down, and swings about X. Its anchor is given from
// its parent's.
typedef struct limb {
    uint32_t parent;
    physd_vec3 anchor;
    float radius, reach, swing;
} limb;

static const limb limbs[LIMBS] = {
    {0, {0, -0.05f, 0}, 0.12f, 0.26f, 0},        // pelvis
    {0, {0, 0.24f, 0}, 0.16f, 0.44f, 0.05f},     // chest
    {1, {0, 0.45f, 0}, 0.11f, 0.25f, 0},         // head
    {1, {-0.23f, 0.38f, 0}, 0.05f, -0.3f, 0.5f}, // an arm
    {3, {0, -0.3f, 0}, 0.045f, -0.3f, 0.7f},     {1, {0.23f, 0.38f, 0}, 0.05f, -0.3f, -0.5f},
    {5, {0, -0.3f, 0}, 0.045f, -0.3f, -0.7f},    {0, {-0.1f, 0, 0}, 0.08f, -0.42f, -0.5f}, // a leg
    {7, {0, -0.42f, 0}, 0.06f, -0.42f, -0.7f},   {0, {0.1f, 0, 0}, 0.08f, -0.42f, 0.5f},
    {9, {0, -0.42f, 0}, 0.06f, -0.42f, 0.7f},
};

// The point at `v` in the frame of a pose.
static physd_point point_on(physd_pose p, physd_vec3 v) {
    const physd_quat q = p.rotation;
    const physd_vec3 t = {2 * (q.y * v.z - q.z * v.y), 2 * (q.z * v.x - q.x * v.z),
                          2 * (q.x * v.y - q.y * v.x)};
    return (physd_point){p.position.x + (double)(v.x + q.w * t.x + q.y * t.z - q.z * t.y),
                         p.position.y + (double)(v.y + q.w * t.y + q.z * t.x - q.x * t.z),
                         p.position.z + (double)(v.z + q.w * t.z + q.x * t.y - q.y * t.x)};
}

// Stands for a game's animation. `stride` runs from -1 to 1, and the root turns only about Y.
static void pose_skeleton(physd_pose root, float stride, physd_pose poses[LIMBS]) {
    physd_pose anchors[LIMBS] = {root};
    for (uint32_t i = 0; i < LIMBS; i++) {
        const limb *l = &limbs[i];
        const float s = sinf(l->swing * stride / 2), c = cosf(l->swing * stride / 2);
        const physd_quat q = root.rotation, turned = {q.w * s, q.y * c, -q.y * s, q.w * c};
        anchors[i] = (physd_pose){.position = point_on(anchors[l->parent], l->anchor), turned};
        poses[i] = (physd_pose){.position = point_on(anchors[i], (physd_vec3){0, l->reach / 2, 0}),
                                turned};
    }
}

void glide(physd_connection *c, uint32_t slot, physd_pose to) {
    const physd_body_id body = physd_slot(slot);
    if (distance(motion_of(c, slot).position, to.position) > TELEPORT_DISTANCE)
        check(c, physd_set_poses(c, &body, &to.position, &to.rotation, 1));
    else
        check(c, physd_move_kinematic(c, body, &to.position, &to.rotation, 1));
}

void glide_hitboxes(physd_connection *c, uint32_t bot, physd_pose root, uint32_t tick) {
    physd_pose poses[LIMBS];
    pose_skeleton(root, sinf(TURN * (float)((tick + 7 * bot) % 40) / 40), poses);
    for (uint32_t i = 0; i < LIMBS; i++)
        glide(c, FIRST_HITBOX + bot * LIMBS + i, poses[i]);
}

// ---- The arena ----------------------------------------------------------------------------------

static physd_point on_circle(float radius, float angle, double height) {
    return (physd_point){(double)(radius * sinf(angle)), height, (double)(radius * cosf(angle))};
}

physd_point spawn_point(uint32_t player, uint32_t life) {
    return on_circle(8 + (float)(player % 4), TURN * (float)(player + 11 * life) / BOTS, 1);
}

static physd_body_def body_at(physd_point position, float mass, bool is_proxy) {
    physd_body_def def = physd_body_defaults();
    def.position = position;
    def.mass = mass;
    def.layer = LAYER_THING;
    def.type = is_proxy ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_DYNAMIC;
    def.query_only = is_proxy;
    return def;
}

static void add(physd_connection *c, uint32_t slot, physd_shape_def shape, physd_body_def def) {
    def.shape = &shape;
    check(c, physd_add_body(c, slot, &def, NULL));
}

// A floor, ramps to run over, and in the middle a deck that turns.
static void add_level(physd_connection *c) {
    physd_body_def def = physd_body_defaults();
    def.layer = LAYER_LEVEL;
    def.type = PHYSD_BODY_STATIC;
    def.friction = 1;
    add(c, FIRST_OF_LEVEL, physd_plane(), def);
    for (uint32_t i = 0; i < 6; i++) {
        def.position = on_circle(14, (float)i * TURN / 6, 0);
        def.rotation = (physd_quat){0.15f, 0, 0, 0.9887f};
        add(c, FIRST_OF_LEVEL + 2 + i, physd_box(3, 0.5f, 4), def);
    }
    def.type = PHYSD_BODY_KINEMATIC;
    def.position = (physd_point){0, 0.1, 0};
    def.rotation = facing(0);
    def.angular_velocity.y = 0.5f;
    add(c, FIRST_OF_LEVEL + 1, physd_cylinder(7, 0.2f), def);
}

static void add_limbs(physd_connection *c, uint32_t first, physd_body_def def) {
    physd_pose poses[LIMBS];
    pose_skeleton((physd_pose){.position = def.position, facing(0)}, 0, poses);
    for (uint32_t i = 0; i < LIMBS; i++) {
        const limb *l = &limbs[i];
        def.position = poses[i].position;
        add(c, first + i, physd_capsule(l->radius, fabsf(l->reach)), def);
        if (i == 0 || def.query_only)
            continue;
        physd_joint_def joint = physd_joint_defaults(
            PHYSD_JOINT_BALL, physd_slot(first + l->parent), physd_slot(first + i));
        joint.anchor = point_on(poses[i], (physd_vec3){0, -l->reach / 2, 0});
        joint.axis = (physd_vec3){0, 1, 0};
        joint.cone_angle = 1;
        joint.max_motor_force = 2; // friction
        check(c, physd_add_joint(c, first + i, &joint, NULL));
    }
}

static void add_car(physd_connection *c, uint32_t slot, bool is_proxy) {
    const float angle = TURN * (float)(slot - FIRST_CAR) / CARS;
    physd_body_def def = body_at(on_circle(RING_ROAD, angle, 0.6), 1300, is_proxy);
    def.rotation = facing(angle + TURN / 4);
    add(c, slot, physd_box(1.7f, 0.6f, 4), def);
    physd_wheel_def wheels[4];
    for (uint32_t i = 0; i < 4; i++)
        wheels[i] =
            physd_wheel_defaults(i % 2 ? -0.8f : 0.8f, -0.25f, i < 2 ? 1.35f : -1.35f, 0.33f);
    const physd_vehicle_def car = physd_vehicle_defaults(physd_slot(slot), wheels, 4);
    if (!is_proxy)
        check(c, physd_add_vehicle(c, slot - FIRST_CAR, &car, NULL));
}

void build_arena(physd_connection *c, uint32_t simulated) {
    const bool is_client = simulated != EVERYONE;
    add_level(c);
    for (uint32_t i = 0; i < BOTS; i++) {
        physd_character_def bot = physd_character_defaults();
        bot.position = spawn_point(i, 0);
        bot.layer = LAYER_BOT;
        if (!is_client || i == simulated)
            check(c, physd_add_character(c, i, &bot, NULL));
        physd_body_def hitbox = body_at(bot.position, 1, true);
        hitbox.layer = LAYER_HITBOX;
        add_limbs(c, FIRST_HITBOX + i * LIMBS, hitbox);
    }
    for (uint32_t i = FIRST_CAR; i < PLAYERS; i++)
        add_car(c, i, is_client && i != simulated);
    for (uint32_t i = 0; i < CRATES; i++) // some are on the road
        add(c, FIRST_CRATE + i, physd_box(0.8f, 0.8f, 0.8f),
            body_at(on_circle(i % 4 ? 18 : RING_ROAD, TURN * ((float)i + 2) / CRATES, 0.4), 15,
                    is_client));

    // Grenades and ragdolls are used by turns, and begin out of the way.
    for (uint32_t i = 0; i < GRENADES; i++)
        add(c, FIRST_GRENADE + i, physd_sphere(0.06f),
            body_at((physd_point){40, 0.06, i}, 0.4f, is_client));
    for (uint32_t i = 0; i < RAGDOLLS; i++)
        add_limbs(c, FIRST_RAGDOLL + i * LIMBS, body_at((physd_point){44, 1, 2 * i}, 6, is_client));
    check(c, physd_set_history(c, HISTORY_TICKS, UINT64_MAX));
    catch_up(c);
}

physd_connection *embed_world(void) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.max_bodies = 1024;
    physd_connection *c;
    physd_error error;
    if (physd_connect(&options, &c, &error) == PHYSD_OK)
        return c;
    fprintf(stderr, "arena: %s\n", error.message);
    exit(EXIT_FAILURE);
}

// ---- Playing ------------------------------------------------------------------------------------

// A bot runs to a new place every few seconds. A car follows the ring road.
input think(uint32_t player, uint32_t tick, physd_motion own) {
    const physd_point at = own.position;
    const uint32_t leg = (tick + 13 * player) / 150;
    const physd_point goal =
        player < BOTS
            ? on_circle(24 * chance(player, 2 * leg), TURN * chance(player, 2 * leg + 1), 0)
            : on_circle(RING_ROAD, (float)atan2(at.x, at.z) + 0.35f, 0);
    input in = {tick, .heading = (float)atan2(goal.x - at.x, goal.z - at.z)};
    if (player < BOTS) {
        in.throttle = (float)fmin(hypot(goal.x - at.x, goal.z - at.z), 1);
        in.jumps = chance(PLAYERS + player, tick) < 0.004f;
    } else {
        const float left =
            remainderf(in.heading - 2 * atan2f(own.rotation.y, own.rotation.w), TURN);
        in.steer = fmaxf(-1, fminf(1, -1.5f * left));
        in.throttle = hypotf(own.velocity.x, own.velocity.z) < 9 ? 0.6f : 0;
    }
    return in;
}

physd_ticket obey(physd_connection *c, uint32_t player, const input *in, float *climb_speed) {
    physd_ticket move = 0;
    if (player >= FIRST_CAR) {
        check(c, physd_drive(c, physd_vehicle_slot(player - FIRST_CAR), in->throttle, in->steer, 0,
                             0));
        return move;
    }
    *climb_speed -= 9.81f * DT;
    const float stride = 5 * in->throttle * DT;
    const physd_vec3 delta = {stride * sinf(in->heading), *climb_speed * DT,
                              stride * cosf(in->heading)};
    check(c, physd_ask_move_character(c, physd_slot(player), delta, &move));
    return move;
}

physd_point finish_move(physd_connection *c, physd_ticket move, const input *in,
                        float *climb_speed) {
    physd_moved moved;
    check(c, physd_wait(c, PHYSD_WAIT_TICKET, move, PHYSD_FOREVER));
    check(c, physd_poll_moved(c, move, &moved, sizeof moved));
    if (moved.grounded)
        *climb_speed = in->jumps ? 5 : 0;
    return moved.position;
}

// A tick that the history lacks makes it a miss.
physd_hit shoot(physd_connection *c, uint32_t shooter, physd_ray ray, double at) {
    physd_body_id own[LIMBS];
    for (uint32_t i = 0; i < LIMBS; i++)
        own[i] = physd_slot(FIRST_HITBOX + shooter * LIMBS + i);
    physd_filter filter = physd_excluding(own, LIMBS);
    filter.mask = ~(uint64_t)LAYER_BOT;
    filter.at = at;
    physd_ticket ticket;
    physd_hit hit;
    check(c, physd_ask_raycast(c, ray.origin, ray.direction, ray.max_distance, &filter, &ticket));
    check(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PHYSD_FOREVER));
    return physd_poll_hit(c, ticket, &hit, sizeof hit) == PHYSD_OK ? hit : (physd_hit){0};
}

void catch_up(physd_connection *c) {
    physd_error refusal;
    check(c, physd_sync(c, PHYSD_FOREVER));
    if (!physd_next_refusal(c, &refusal))
        return;
    fprintf(stderr, "arena: an order was refused: %s\n", refusal.message);
    exit(EXIT_FAILURE);
}

physd_motion motion_of(physd_connection *c, uint32_t slot) {
    const physd_body_id body = physd_slot(slot);
    physd_motion motion;
    check(c, physd_states(c, &body, 1, &motion, sizeof motion));
    return motion;
}

void set_motion(physd_connection *c, uint32_t slot, physd_motion motion) {
    physd_body_def def = physd_body_defaults();
    def.position = motion.position;
    def.rotation = motion.rotation;
    def.velocity = motion.velocity;
    def.angular_velocity = motion.angular_velocity;
    check(c, slot < BOTS
                 ? physd_set_character_position(c, physd_slot(slot), motion.position)
                 : physd_set_body(c, physd_slot(slot), &def,
                                  PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_ROTATION |
                                      PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_ANGULAR_VELOCITY));
}
