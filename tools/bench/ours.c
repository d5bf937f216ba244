// physd as an engine of the benchmark. An embedded world runs the daemon's own tick, from draining
// the order ring to publishing the frame, on the calling thread.
#include "tools/bench/bench.h"

#include "proto/base/min_max.h"
#include "proto/schema.h"

#include <math.h>

enum { WALKER_LAYER = 4 };

typedef struct our_world {
    physd_connection *c;
    const stage *stage;
    memory memory;
    physd_joint_id *joints; // of a powered stage, with room for their targets
    physd_quat *targets;
} our_world;

static void add_walker(physd_connection *c, const stage *s, uint32_t slot) {
    physd_character_def def = physd_character_defaults();
    def.position = s->bodies[slot].position;
    if (s->hitbox_count)
        def.layer = WALKER_LAYER;
    def.radius = STAGE_WALKER_RADIUS;
    def.height = STAGE_WALKER_HEIGHT;
    def.step_height = def.snap_distance = STAGE_WALKER_STEP;
    must(c, physd_add_character(c, slot, &def, NULL));
}

static void add_car(physd_connection *c, uint32_t slot, uint32_t vehicle, physd_body_def body) {
    physd_wheel_def wheels[4];
    for (uint32_t i = 0; i < 4; i++) {
        wheels[i] = physd_wheel_defaults(0, 0, 0, STAGE_WHEEL_RADIUS);
        wheels[i].position = stage_wheel(i);
        wheels[i].travel = STAGE_WHEEL_TRAVEL;
        wheels[i].max_steer = i < 2 ? STAGE_CAR_LOCK : 0;
        wheels[i].driven = true;
    }
    const physd_vehicle_def def = physd_vehicle_defaults(physd_slot(slot), wheels, 4);
    body.mass = STAGE_CAR_MASS;
    must(c, physd_add_body(c, slot, &body, NULL));
    must(c, physd_add_vehicle(c, vehicle, &def, NULL));
}

static void add_bodies(physd_connection *c, const stage *s) {
    for (uint32_t i = 0; i < s->shape_count; i++)
        must(c, physd_add_shape(c, i, &s->shapes[i], NULL));
    for (uint32_t i = 0; i < s->body_count; i++) {
        if (s->first_walker && i >= s->first_walker) {
            add_walker(c, s, i);
            continue;
        }
        const physd_shape_def shape = physd_shared(physd_shape_slot(s->bodies[i].shape));
        physd_body_def def = physd_body_defaults();
        def.type = s->bodies[i].is_static ? PHYSD_BODY_STATIC : PHYSD_BODY_DYNAMIC;
        def.shape = &shape;
        def.position = s->bodies[i].position;
        def.rotation = s->bodies[i].rotation;
        def.density = STAGE_DENSITY;
        def.friction = STAGE_FRICTION;
        def.can_sleep = s->sleeps && (!s->first_restless || i < s->first_restless);
        def.layer = s->question == STAGE_SHOT && s->bodies[i].is_static ? 2 : 1;
        def.mask = s->passes_through ? 0 : UINT64_MAX;
        def.query_only = stage_is_hitbox(s, i);
        if (def.query_only)
            def.type = PHYSD_BODY_KINEMATIC;
        if (stage_is_car(s, i))
            add_car(c, i, i - s->first_car, def);
        else
            must(c, physd_add_body(c, i, &def, NULL));
    }
}

static void add_joints(physd_connection *c, const stage *s) {
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const stage_joint *joint = &s->joints[i];
        physd_joint_def def =
            physd_joint_defaults(joint->kind == STAGE_KNEE ? PHYSD_JOINT_HINGE : PHYSD_JOINT_BALL,
                                 physd_slot(joint->a), physd_slot(joint->b));
        def.anchor = joint->anchor;
        if (joint->kind != STAGE_BALL) {
            def.axis = joint->axis;
            def.lower = joint->lower;
            def.upper = joint->upper;
        }
        if (joint->kind == STAGE_SHOULDER)
            def.cone_angle = joint->cone;
        if (joint->cycle) {
            def.frequency = STAGE_MUSCLE_HZ;
            def.suspension_axis = (physd_vec3){0, 0, 1};
        }
        must(c, physd_add_joint(c, i, &def, NULL));
    }
}

void set_stage(physd_connection *c, const stage *s) {
    add_bodies(c, s);
    add_joints(c, s);
    must_settle(c);
}

physd_connection *our_connection(void *world) {
    return ((our_world *)world)->c;
}

physd_connection *must_embed(uint32_t threads, uint32_t bodies, uint32_t joints) {
    enum { USUAL_BODIES = 1 << 16 };
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.rate_hz = STAGE_RATE_HZ;
    options.threads = threads;
    options.max_bodies = bodies > USUAL_BODIES ? bodies : 0;
    options.max_joints = joints;
    physd_connection *c;
    physd_error error;
    if (physd_connect(&options, &c, &error) != PHYSD_OK)
        die("%s", error.message);
    return c;
}

static void *create(const stage *s, uint32_t threads) {
    memory m = {0};
    our_world *w = must_allocate(&m, 1, sizeof *w);
    if (s->is_powered) {
        w->joints = must_allocate(&m, s->joint_count, sizeof *w->joints);
        w->targets = must_allocate(&m, s->joint_count, sizeof *w->targets);
    }
    w->c = must_embed(threads, s->body_count, s->joint_count);
    w->stage = s;
    w->memory = m;
    set_stage(w->c, s);
    return w;
}

static void destroy(void *world) {
    our_world w = *(our_world *)world;
    physd_close(w.c, 0, NULL);
    memory_free(&w.memory);
}

static void kick(void *world, uint32_t body) {
    physd_connection *c = our_connection(world);
    physd_body_def def = physd_body_defaults();
    def.velocity.y = STAGE_KICK_SPEED;
    must(c, physd_set_body(c, physd_slot(body), &def, PHYSD_SET_BODY_VELOCITY));
}

static void pose_hitboxes(const our_world *w, uint32_t tick) {
    const stage *s = w->stage;
    physd_point walkers[STAGE_MAX_HITBOXES], positions[STAGE_MAX_HITBOXES];
    physd_quat rotations[STAGE_MAX_HITBOXES];
    physd_body_id ids[STAGE_MAX_HITBOXES];
    for (uint32_t i = s->first_walker; i < s->body_count; i++)
        must(w->c, physd_character_position(w->c, physd_slot(i), &walkers[i - s->first_walker]));
    s->animate(s, tick, walkers, positions, rotations);
    for (uint32_t i = 0; i < s->hitbox_count; i++)
        ids[i] = physd_slot(s->first_hitbox + i);
    must(w->c, physd_set_poses(w->c, ids, positions, rotations, s->hitbox_count));
}

static void walk(void *world, uint32_t tick) {
    const our_world *w = world;
    const float dt = 1.f / STAGE_RATE_HZ;
    for (uint32_t i = w->stage->first_walker; i < w->stage->body_count; i++) {
        bool grounded = false;
        must(w->c, physd_character_grounded(w->c, physd_slot(i), &grounded));
        const physd_vec3 v = stage_walk_velocity(i, tick, grounded);
        physd_ticket ticket = 0;
        physd_moved moved;
        must(w->c, physd_ask_move_character(w->c, physd_slot(i),
                                            (physd_vec3){v.x * dt, v.y * dt, v.z * dt}, &ticket));
        must(w->c, physd_poll_moved(w->c, ticket, &moved, sizeof moved));
    }
    if (w->stage->hitbox_count)
        pose_hitboxes(w, tick);
}

// A target is in the joint's frame, whose Y is the world's Z.
static void set_targets(void *world, uint32_t tick) {
    const our_world *w = world;
    for (uint32_t i = 0; i < w->stage->joint_count; i++) {
        const physd_vec3 x = w->stage->joints[i].axis;
        const physd_quat q = stage_target(&w->stage->joints[i], tick);
        w->joints[i] = physd_joint_slot(i);
        w->targets[i] = (physd_quat){q.x * x.x + q.y * x.y, q.z, q.x * x.y - q.y * x.x, q.w};
    }
    must(w->c, physd_set_joint_targets(w->c, w->joints, w->targets, w->stage->joint_count));
}

static void drive(void *world) {
    const our_world *w = world;
    for (uint32_t i = w->stage->first_car; stage_is_car(w->stage, i); i++) {
        const physd_vehicle_id id = physd_vehicle_slot(i - w->stage->first_car);
        physd_vehicle_state car;
        physd_pose pose;
        must(w->c, physd_vehicle(w->c, id, &car, sizeof car));
        must(w->c, physd_interpolated_pose(w->c, car.body, 1, &pose, sizeof pose));
        const stage_controls k =
            stage_drive(&w->stage->bodies[i], pose.position, pose.rotation, car.speed);
        must(w->c, physd_drive(w->c, id, k.throttle, k.steer, k.brake, 0));
    }
}

static void step(void *world) {
    const our_world *w = world;
    must(w->c, physd_step(w->c, 1));
    if (w->stage->car_count) // their drivers read the mirror
        must(w->c, physd_update(w->c));
}

enum { BATCH = 1024 };

static physd_status ask_shots(const our_world *w, uint32_t first, uint32_t count,
                              physd_ticket *ticket) {
    physd_filtered_ray shots[BATCH];
    physd_body_id shooters[BATCH];
    for (uint32_t i = 0; i < count; i++) {
        shooters[i] = physd_slot(stage_shooter(w->stage, first + i));
        shots[i] = (physd_filtered_ray){w->stage->rays[first + i],
                                        stage_shoots_through_walls(first + i) ? 1 : UINT64_MAX,
                                        {&shooters[i], 1, sizeof *shooters}};
    }
    return physd_ask_filtered_raycasts(w->c, shots, count, sizeof *shots, NULL, ticket);
}

// Of `count` rays, which is 1 unless they go in batches.
static physd_status ask(const our_world *w, uint32_t first, uint32_t count, physd_ticket *ticket) {
    const physd_ray *ray = &w->stage->rays[first];
    const physd_shape_def probe = physd_shared(physd_shape_slot(w->stage->probe));
    const physd_filter filter = {
        sizeof filter, .at = PHYSD_NOW, .any = w->stage->question == STAGE_SIGHTLINE,
        .mask = w->stage->hitbox_count ? ~(uint64_t)WALKER_LAYER : UINT64_MAX};
    switch (w->stage->question) {
    case STAGE_SHOT:
        return ask_shots(w, first, count, ticket);
    case STAGE_SWEEP:
        return physd_ask_cast_shape(w->c, ray->origin, ray->direction, ray->max_distance, &probe,
                                    stage_probe_rotation(w->stage, first), NULL, ticket);
    case STAGE_OVERLAP:
        return physd_ask_overlap_shape(w->c, &probe, ray->origin,
                                       stage_probe_rotation(w->stage, first), NULL, ticket);
    case STAGE_CLOSEST:
        return physd_ask_closest_point(w->c, ray->origin, ray->max_distance, NULL, ticket);
    default:
        return physd_ask_raycasts(w->c, ray, count, sizeof *ray, &filter, ticket);
    }
}

static void take_answer(const our_world *w, physd_ticket ticket, float *distances) {
    const stage_question question = w->stage->question;
    physd_answer answer;
    must(w->c, physd_poll(w->c, ticket, &answer, sizeof answer));
    *distances = 0;
    for (uint32_t i = 0; i < answer.items.count; i++) {
        const physd_hit *hit = array_item(&answer.items, i);
        if (question == STAGE_OVERLAP)
            *distances -= hit->distance;
        else
            distances[i] = !hit->found ? INFINITY : question == STAGE_SIGHTLINE ? 0 : hit->distance;
    }
}

static void cast(void *world, float *distances) {
    const our_world *w = world;
    const stage *s = w->stage;
    const uint32_t batch = s->question <= STAGE_SHOT ? BATCH : 1;
    for (uint32_t first = 0; first < s->ray_count; first += batch) {
        const physd_ray *ray = &s->rays[first];
        if (s->question == STAGE_BLAST) {
            must(w->c,
                 physd_explode(w->c, ray->origin, ray->max_distance, STAGE_BLAST_IMPULSE, 0, 1));
            continue;
        }
        physd_ticket ticket = 0;
        must(w->c, ask(w, first, min_u32(s->ray_count - first, batch), &ticket));
        take_answer(w, ticket, distances + first);
    }
    if (s->question == STAGE_BLAST)
        must_settle(w->c);
}

static void read_poses(void *world, physd_pose *poses) {
    const our_world *w = world;
    must_settle(w->c);
    physd_world_info info;
    physd_world(w->c, &info, sizeof info);
    if (info.shortage.status != PHYSD_OK)
        die("%s", info.shortage.message);
    for (uint32_t i = 0; i < w->stage->body_count; i++)
        must(w->c, physd_interpolated_pose(w->c, physd_slot(i), 1, &poses[i], sizeof *poses));
}

static uint64_t hash(void *world) {
    physd_connection *c = our_connection(world);
    must_settle(c);
    uint64_t value = 0;
    must(c, physd_hash(c, &value, NULL));
    return value;
}

const engine our_engine = {"physd", create, destroy, kick,       walk, set_targets,
                           drive,   step,   cast,    read_poses, hash};
