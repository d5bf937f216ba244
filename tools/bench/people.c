// The scenes with people on the terrain: ragdolls that fall on it, and characters that walk it.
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

static const limb limbs[] = {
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

enum { LIMBS = sizeof limbs / sizeof *limbs, DOLL_COLUMNS = 20, DOLL_ROWS = 15 };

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

void build_ragdolls(stage *s, memory *m) {
    add_terrain(s, m);
    const uint32_t first_shape = add_shape(s, physd_box(0.34f, 0.2f, 0.2f));
    add_shape(s, physd_box(0.4f, 0.42f, 0.22f));
    add_shape(s, physd_sphere(0.12f));
    add_shape(s, physd_capsule(0.05f, 0.32f));
    add_shape(s, physd_capsule(0.075f, 0.44f));
    s->joints = must_allocate(m, DOLL_COLUMNS * DOLL_ROWS * LIMBS, sizeof *s->joints);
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
    const uint32_t wrong = count_wrong_rays(s, end);
    return judge(end.peak < 0.1 && least > 12 && wrong == 0, "%.3f off, went %.1f, %u rays differ",
                 end.peak, least, wrong);
}
