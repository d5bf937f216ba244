// The scenes with people: ragdolls that fall on the terrain, puppets that walk in the air, and
// characters that walk the terrain.
#include "tools/bench/parts.h"

#include "server/base/math/trig.h"

// ---- Ragdolls -----------------------------------------------------------------------------------

typedef enum limb_shape { PELVIS, CHEST, HEAD, ARM, LEG, LIMB_SHAPES } limb_shape;

// Standing upright, about its hips. Each hangs from its parent at `anchor`.
typedef struct limb {
    limb_shape shape;
    vec3 center;
    uint32_t parent;
    vec3 anchor;
    float cone, lower, upper; // with no cone it is a hinge
} limb;

static const limb limbs[LIMBS] = {
    {PELVIS, .center = {0, 0, 0}},
    {CHEST, {0, 0.33f, 0}, 0, {0, 0.12f, 0}, 0.5f, -0.4f, 0.4f},
    {HEAD, {0, 0.7f, 0}, 1, {0, 0.56f, 0}, 0.6f, -0.8f, 0.8f},
    {ARM, {-0.28f, 0.35f, 0}, 1, {-0.28f, 0.5f, 0}, 1.4f, -0.8f, 0.8f},
    {ARM, {-0.28f, 0.03f, 0}, 3, {-0.28f, 0.19f, 0}, 0, -2.2f, 0.05f},
    {ARM, {0.28f, 0.35f, 0}, 1, {0.28f, 0.5f, 0}, 1.4f, -0.8f, 0.8f},
    {ARM, {0.28f, 0.03f, 0}, 5, {0.28f, 0.19f, 0}, 0, -2.2f, 0.05f},
    {LEG, {-0.1f, -0.33f, 0}, 0, {-0.1f, -0.11f, 0}, 0.9f, -0.4f, 0.4f},
    {LEG, {-0.1f, -0.77f, 0}, 7, {-0.1f, -0.55f, 0}, 0, -0.05f, 2.2f},
    {LEG, {0.1f, -0.33f, 0}, 0, {0.1f, -0.11f, 0}, 0.9f, -0.4f, 0.4f},
    {LEG, {0.1f, -0.77f, 0}, 9, {0.1f, -0.55f, 0}, 0, -0.05f, 2.2f},
};

enum { DOLL_COLUMNS = 20, DOLL_ROWS = 15 };

static void add_ragdoll(stage *s, memory *m, uint32_t first_shape, point place, quat turn) {
    const uint32_t first = s->body_count;
    for (const limb *l = limbs; l < limbs + LIMBS; l++) {
        add_body(s, m, point_add(place, quat_rotate(turn, l->center)), first_shape + l->shape)
            ->rotation = turn;
        if (l == limbs)
            continue;
        s->joints[s->joint_count++] = (stage_joint){
            .a = first + l->parent,
            .b = s->body_count - 1,
            .kind = l->cone > 0 ? STAGE_SHOULDER : STAGE_KNEE,
            .anchor = point_add(place, quat_rotate(turn, l->anchor)),
            .axis = quat_rotate(turn, l->cone > 0 ? (vec3){0, 1, 0} : (vec3){1, 0, 0}),
            .cone = l->cone,
            .lower = l->lower,
            .upper = l->upper,
        };
    }
}

// Returns the first of the limbs' shapes.
static uint32_t prepare_dolls(stage *s, memory *m) {
    const uint32_t first_shape = add_shape(s, physd_box(0.34f, 0.2f, 0.2f));
    add_shape(s, physd_box(0.4f, 0.42f, 0.22f));
    add_shape(s, physd_sphere(0.12f));
    add_shape(s, physd_capsule(0.05f, 0.32f));
    add_shape(s, physd_capsule(0.075f, 0.44f));
    s->joints = must_allocate(m, DOLL_COLUMNS * DOLL_ROWS * LIMBS, sizeof *s->joints);
    return first_shape;
}

void build_ragdolls(stage *s, memory *m) {
    add_terrain(s, m);
    const uint32_t first_shape = prepare_dolls(s, m);
    for (uint32_t i = 0; i < DOLL_COLUMNS * DOLL_ROWS; i++) {
        const point place = {centred(i % DOLL_COLUMNS, DOLL_COLUMNS, 4), 4 + i % 5,
                             centred(i / DOLL_COLUMNS, DOLL_ROWS, 4)};
        const vec3 turn = {(float)(i % 7) * 0.4f - 1.1f, (float)(i % 11) * 0.3f,
                           (float)(i % 3) * 0.5f - 0.4f};
        add_ragdoll(s, m, first_shape, place, quat_from_turn(turn));
    }
}

verdict check_ragdolls(const stage *s, outcome end) {
    const double depth = worst(s, end, buried);
    return judge(depth < 0 && end.peak < 0.05, "lowest %.3f above, gap %.3f", -depth, end.peak);
}

// ---- Puppets ------------------------------------------------------------------------------------

// The turn of each limb but the pelvis against its parent: mean + amplitude sin(2 pi (t + lead)).
static const struct {
    vec3 mean, amplitude;
    float lead;
} gait[LIMBS - 1] = {
    {{0.05f, 0, 0}, {0, 0.15f, 0.03f}, 0},    // chest
    {{0, 0, 0}, {0, -0.15f, -0.03f}, 0},      // head
    {{0, 0, -0.15f}, {-0.4f, 0, 0}, 0},       // an arm
    {{-0.5f, 0, 0}, {-0.25f, 0, 0}, -0.1f},   // its forearm
    {{0, 0, 0.15f}, {-0.4f, 0, 0}, 0.5f},     // the other
    {{-0.5f, 0, 0}, {-0.25f, 0, 0}, 0.4f},    //
    {{-0.1f, 0, -0.03f}, {0.45f, 0, 0}, 0},   // a thigh
    {{0.55f, 0, 0}, {0.5f, 0, 0}, -0.25f},    // its shin
    {{-0.1f, 0, 0.03f}, {0.45f, 0, 0}, 0.5f}, // the other
    {{0.55f, 0, 0}, {0.5f, 0, 0}, 0.25f},
};

static const physd_quat *walk_cycle(memory *m, uint32_t joint) {
    physd_quat *cycle = must_allocate(m, STAGE_CYCLE_TICKS, sizeof *cycle);
    for (uint32_t tick = 0; tick < STAGE_CYCLE_TICKS; tick++) {
        const float angle = 2 * PI * ((float)tick / STAGE_CYCLE_TICKS + gait[joint].lead);
        const float sine = trig_sin_cos(angle).sin; // libm's last bit may differ
        cycle[tick] =
            quat_from_turn(vec3_add_scaled(gait[joint].mean, gait[joint].amplitude, sine));
    }
    return cycle;
}

// Each hangs by a static pelvis, and is at its own point of the cycle.
void build_puppets(stage *s, memory *m) {
    const uint32_t first_shape = prepare_dolls(s, m);
    s->is_powered = true;
    for (uint32_t i = 0; i < DOLL_COLUMNS * DOLL_ROWS; i++) {
        const point place = {centred(i % DOLL_COLUMNS, DOLL_COLUMNS, 4), 2,
                             centred(i / DOLL_COLUMNS, DOLL_ROWS, 4)};
        add_ragdoll(s, m, first_shape, place, (quat){.w = 1});
        s->bodies[s->body_count - LIMBS].is_static = true;
    }
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const uint32_t doll = i / (LIMBS - 1), joint = i % (LIMBS - 1);
        s->joints[i].cycle = doll ? s->joints[joint].cycle : walk_cycle(m, joint);
        s->joints[i].phase = 7 * doll;
    }
}

// The mean angle between a limb's rotation against its parent and its target.
double degrees_off_target(const stage *s, outcome now) {
    double sum = 0;
    for (const stage_joint *j = s->joints; j < s->joints + s->joint_count; j++) {
        const quat wanted = quat_mul(now.poses[j->a].rotation, stage_target(j, now.tick));
        const quat off = quat_mul(quat_conjugate(wanted), now.poses[j->b].rotation);
        sum += 2 * atan2((double)vec3_length(quat_vector(off)), fabs((double)off.w));
    }
    return sum / s->joint_count * 180 / M_PI;
}

verdict check_puppets(const stage *s, outcome end) {
    return judge(end.mean < 5, "%.2f degrees off, gap %.4f", end.mean, widest_joint(s, end));
}

// ---- Hitboxes -----------------------------------------------------------------------------------

static const limb_pose *limb_cycle(memory *m) {
    limb_pose *cycle = must_allocate(m, STAGE_CYCLE_TICKS * LIMBS, sizeof *cycle);
    for (uint32_t i = 0; i < LIMBS; i++) {
        const limb *l = &limbs[i];
        const physd_quat *turns = i ? walk_cycle(m, i - 1) : NULL;
        for (size_t tick = 0; tick < STAGE_CYCLE_TICKS; tick++) {
            limb_pose *at = &cycle[tick * LIMBS + i];
            const limb_pose parent = cycle[tick * LIMBS + l->parent];
            at->rotation = turns ? quat_mul(parent.rotation, turns[tick]) : (quat){.w = 1};
            const vec3 to_anchor = quat_rotate(parent.rotation,
                                               vec3_sub(l->anchor, limbs[l->parent].center)),
                       to_center = quat_rotate(at->rotation, vec3_sub(l->center, l->anchor));
            at->offset = vec3_add(parent.offset, vec3_add(to_anchor, to_center));
        }
    }
    return cycle;
}

void add_hitboxes(stage *s, memory *m, uint32_t players) {
    const uint32_t first_shape = prepare_dolls(s, m);
    s->first_hitbox = s->body_count;
    s->hitbox_count = players * LIMBS;
    s->limb_cycle = limb_cycle(m);
    for (uint32_t i = 0; i < s->hitbox_count; i++) // until the first tick
        add_body(s, m, (point){i, 50, 0}, first_shape + limbs[i % LIMBS].shape);
}

// ---- Walkers ------------------------------------------------------------------------------------

enum { WALKER_COLUMNS = 25, WALKER_ROWS = 20, RAYS_EACH = 4 };

// Each starts on the ground, where four rays look out over the heads and down to the hills.
void build_walkers(stage *s, memory *m) {
    add_terrain(s, m);
    const uint32_t capsule = add_shape(s, physd_capsule(STAGE_WALKER_RADIUS, STAGE_WALKER_HEIGHT));
    s->first_walker = s->body_count;
    s->rays = must_allocate(m, WALKER_COLUMNS * WALKER_ROWS * RAYS_EACH, sizeof *s->rays);
    for (uint32_t i = 0; i < WALKER_COLUMNS * WALKER_ROWS; i++) {
        const double x = centred(i % WALKER_COLUMNS, WALKER_COLUMNS, 6),
                     z = centred(i / WALKER_COLUMNS, WALKER_ROWS, 6);
        const double y = (double)(float)terrain_height(x, z); // libm's last bit may differ
        add_body(s, m, (point){x, y + 0.92, z}, capsule);
        for (uint32_t k = 0; k < RAYS_EACH; k++) {
            const float heading = (float)i + (float)k * PI / 2;
            s->rays[s->ray_count++] =
                (physd_ray){{x, y + 2.2, z}, {cosf(heading), -0.15f, sinf(heading)}, 40};
        }
    }
}

static double off_the_ground(point start, point now) {
    return fabs(buried(start, now) + (double)STAGE_WALKER_HEIGHT / 2);
}

double furthest_off_the_ground(const stage *s, outcome now) {
    return worst(s, now, off_the_ground);
}

verdict check_walkers(const stage *s, outcome end) {
    double least = HUGE_VAL;
    for (uint32_t i = s->first_walker; i < s->body_count; i++)
        least = fmin(least, moved(s->bodies[i].position, end.poses[i].position));
    const uint32_t wrong = count_wrong_rays(s, end, 1);
    return judge(end.peak < 0.1 && least > 12 && wrong == 0, "%.3f off, went %.1f, %u rays differ",
                 end.peak, least, wrong);
}
