// The scenes that time questions and explosions, with their checks. Nothing in them has moved, so
// both engines are asked about the same world.
#include "tools/bench/parts.h"

#include "server/base/math/trig.h"
#include "tools/bench/separation.h"

// ---- The field ----------------------------------------------------------------------------------

enum { FIELD_SIDE = 60, FIELD_GAP = 2 };

// From -1 to 1, and unrelated from one `k` to another.
static float noise(uint32_t i, uint32_t k) {
    uint32_t bits = (i * 8 + k) * 0x9E3779B9;
    bits = (bits ^ bits >> 15) * 0x85EBCA6B;
    return (float)((bits ^ bits >> 13) >> 8) / (1 << 23) - 1;
}

static point over_the_ground(double x, double z, float height) {
    return (point){x, (double)((float)terrain_height(x, z) + height), z};
}

static void turn_at_random(stage *s, uint32_t body) {
    s->bodies[body].rotation =
        quat_from_turn(vec3_scale((vec3){noise(body, 0), noise(body, 1), noise(body, 2)}, 2));
}

// Two layers of mixed bodies float over the terrain. The rays start between the heights given, and
// fall by `slope`.
static void build_field(stage *s, memory *m, stage_question question, uint32_t count, float lowest,
                        float highest, float slope, float length) {
    add_terrain(s, m);
    add_mixed(s, m, FIELD_SIDE, 2, FIELD_GAP, 0.8);
    for (uint32_t i = 1; i < s->body_count; i++) {
        const point p = s->bodies[i].position;
        s->bodies[i].position = over_the_ground(p.x, p.z, (float)p.y);
        turn_at_random(s, i);
    }
    s->question = question;
    s->ray_count = count;
    s->rays = must_allocate(m, count, sizeof *s->rays);
    for (uint32_t i = 0; i < count; i++) {
        const float half = FIELD_SIDE * FIELD_GAP / 2.f;
        const float height = lowest + (highest - lowest) * (noise(i, 3) + 1) / 2;
        const vec3 heading = vec3_direction((vec3){noise(i, 4), 0, noise(i, 5)});
        s->rays[i] = (physd_ray){
            over_the_ground((double)(half * noise(i, 6)), (double)(half * noise(i, 7)), height),
            vec3_direction((vec3){heading.x, -slope, heading.z}), length};
    }
}

// ---- Rays ---------------------------------------------------------------------------------------

static void build_sightlines(stage *s, memory *m) {
    build_field(s, m, STAGE_SIGHTLINE, 100000, 3.2f, 4, 0.05f, 30);
}

static void build_shots(stage *s, memory *m) {
    build_field(s, m, STAGE_SHOT, 100000, 0, 0, 0.05f, 30);
    for (uint32_t i = 0; i < s->ray_count; i++)
        s->rays[i].origin = s->bodies[stage_shooter(s, i)].position;
}

static verdict check_some_rays(const stage *s, outcome end) {
    const uint32_t wrong = count_wrong_rays(s, end, 101);
    return judge(wrong == 0, "%u rays differ", wrong);
}

// ---- Shapes and points --------------------------------------------------------------------------

static void build_sweeps(stage *s, memory *m) {
    build_field(s, m, STAGE_SWEEP, 10000, 3.5f, 4, 0.4f, 15);
    s->probe = add_shape(s, fibonacci_hull(m, (vec3){0.6f, 0.4f, 0.4f}));
}

static void build_overlaps(stage *s, memory *m) {
    build_field(s, m, STAGE_OVERLAP, 10000, 0.6f, 2.5f, 0, 0);
    s->probe = add_shape(s, fibonacci_hull(m, (vec3){3, 2, 2}));
}

static void build_closest(stage *s, memory *m) {
    build_field(s, m, STAGE_CLOSEST, 20000, 0.05f, 4, 0, 3);
    s->probe = add_shape(s, physd_sphere(STAGE_POINT_RADIUS));
}

// In metres. A sweep is judged by the gap that it leaves, on its way and at its end.
static float error_of(const stage *s, uint32_t index, float answer) {
    const physd_ray *ray = &s->rays[index];
    const bool sweeps = s->question == STAGE_SWEEP, found = answer < INFINITY;
    const float reached = min_f(answer, ray->max_distance),
                limit = sweeps ? 0.1f : ray->max_distance;
    const swept_shape probe = {&s->shapes[s->probe],
                               {point_sub(ray->origin, (point){0}), stage_probe_rotation(s, index)},
                               vec3_scale(ray->direction, sweeps ? reached : 0)};
    float least = limit, depths = 0;
    for (uint32_t body = 0; body < s->body_count; body++) {
        const float gap = separation_from(s, body, &probe, limit);
        least = min_f(least, gap);
        depths -= min_f(gap, 0);
    }
    if (s->question == STAGE_OVERLAP)
        return fabsf(answer - depths);
    if (sweeps)
        return !found ? -least : answer == 0 ? least : fabsf(least);
    return fabsf(reached - min_f(max_f(least + STAGE_POINT_RADIUS, 0), limit));
}

// Jolt rounds the corners of boxes and hulls, with a radius of 5 cm.
static verdict check_shapes(const stage *s, outcome end) {
    enum { CHECKED = 100 };
    float worst_error = 0;
    for (uint32_t i = 0; i < s->ray_count; i += s->ray_count / CHECKED + 1)
        worst_error = max_f(worst_error, error_of(s, i, end.distances[i]));
    return judge(worst_error < 0.05f, "off by %.4f", (double)worst_error);
}

// ---- Explosions ---------------------------------------------------------------------------------

enum { YARD_SIDE = 8, YARDS = 12, WALLS = YARDS * YARDS };

static point yard_center(uint32_t yard) {
    return (point){centred(yard % YARDS, YARDS, YARD_SIDE * FIELD_GAP), 0.8,
                   centred(yard / YARDS, YARDS, YARD_SIDE * FIELD_GAP)};
}

// Each yard has a blast in its middle, and a wall 2 m from that along X.
static void build_blasts(stage *s, memory *m) {
    add_floor(s, m);
    const uint32_t wall = add_shape(s, physd_box(0.2f, 3, YARD_SIDE * FIELD_GAP));
    s->question = STAGE_BLAST;
    s->rays = must_allocate(m, WALLS, sizeof *s->rays);
    for (uint32_t i = 0; i < WALLS; i++) {
        add_body(s, m, point_add(yard_center(i), (vec3){2, 0.7f, 0}), wall)->is_static = true;
        s->rays[s->ray_count++] = (physd_ray){yard_center(i), {0, 1, 0}, 6.8f};
    }
    add_mixed(s, m, YARDS * YARD_SIDE, 1, FIELD_GAP, 0.8);
    for (uint32_t i = 1 + WALLS; i < s->body_count; i++)
        turn_at_random(s, i);
}

// Outlines in square metres: of a cube of 0.8 m, a ball, a capsule and the hull of add_mixed. The
// masses are their volumes, at 1,000 kg a cubic metre.
static const struct {
    double least, most, mass;
} outlines[] = {{0.64, 1.11, 512}, {0.785, 0.786, 523.6}, {0.196, 0.497, 183.3}, {0.5, 0.7, 340}};

// The area follows from how far it has moved in one tick.
static bool is_thrown_right(const stage *s, outcome end, uint32_t body) {
    const point start = s->bodies[body].position, now = end.poses[body].position;
    const double pitch = YARD_SIDE * FIELD_GAP;
    const double x = start.x - pitch * (floor(start.x / pitch) + 0.5),
                 z = start.z - pitch * (floor(start.z / pitch) + 0.5);
    const double travel = hypot(now.x - start.x, now.z - start.z);
    if (x > 2 || hypot(x, z) > 7.5)
        return travel < 1e-4;
    const uint32_t kind = s->bodies[body].shape - 2;
    const double area = travel * STAGE_RATE_HZ * outlines[kind].mass / (double)STAGE_BLAST_IMPULSE;
    return hypot(x, z) > 6 ||
           (area > 0.9 * outlines[kind].least && area < 1.05 * outlines[kind].most &&
            (now.x - start.x) * x + (now.z - start.z) * z > 0);
}

static verdict check_blasts(const stage *s, outcome end) {
    uint32_t wrong = 0;
    for (uint32_t i = 1 + WALLS; i < s->body_count; i++)
        wrong += !is_thrown_right(s, end, i);
    return judge(wrong == 0, "%u bodies differ", wrong);
}

const benchmark question_benchmarks[] = {
    {"sightlines", build_sightlines, check_some_rays, 3, NULL},
    {"shots", build_shots, check_some_rays, 3, NULL},
    {"sweeps", build_sweeps, check_shapes, 3, NULL},
    {"overlaps", build_overlaps, check_shapes, 3, NULL},
    {"closest", build_closest, check_shapes, 3, NULL},
    {"blasts", build_blasts, check_blasts, 3, NULL},
    {0},
};
