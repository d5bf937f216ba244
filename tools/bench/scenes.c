// The scenes, each with the check that says whether an engine still got it right.
#include "tools/bench/parts.h"

#include "server/base/math/trig.h"

#include <string.h>

// ---- Stacks -------------------------------------------------------------------------------------

static void build_pyramids(stage *s, memory *m) {
    add_pyramids(s, m, 10, 10, 10);
}

static void build_more_pyramids(stage *s, memory *m) {
    add_pyramids(s, m, 40, 25, 10);
}

static double furthest_moved(const stage *s, outcome now) {
    return worst(s, now, moved);
}

static verdict check_pyramids(__attribute__((unused)) const stage *s, outcome end) {
    return judge(end.peak <= 0.02, "moved %.4f", end.peak);
}

static void build_wall(stage *s, memory *m) {
    add_pyramids(s, m, 1, 1, 60);
}

static verdict check_wall(__attribute__((unused)) const stage *s, outcome end) {
    return judge(end.peak <= 0.3, "moved %.4f", end.peak);
}

// The deck lies on the ground, and weighs as much as its load.
static void build_ferry(stage *s, memory *m) {
    enum { ACROSS = 25, ALONG = 40 };
    add_floor(s, m);
    add_body(s, m, (physd_point){0, 0.25, 0},
             add_shape(s, physd_box(1.6f * ALONG, 0.5f, 1.25f * ACROSS)));
    const uint32_t crate = add_shape(s, physd_box(1, 1, 1));
    for (uint32_t i = 0; i < ACROSS * ALONG; i++) {
        const double x = centred(i % ALONG, ALONG, 1.6), z = centred(i / ALONG, ACROSS, 1.25);
        add_body(s, m, (physd_point){x, 1, z}, crate);
    }
}

static double sag(const stage *s, outcome now) {
    return worst(s, now, sunk);
}

static verdict check_ferry(__attribute__((unused)) const stage *s, outcome end) {
    return judge(end.peak < 0.005, "sunk %.4f", end.peak);
}

// ---- The pile, and rays into it -----------------------------------------------------------------

static void add_walls(stage *s, memory *m, int32_t apart) {
    const uint32_t along_z = add_shape(s, physd_box(1, 40, (float)(2 * apart + 1)));
    const uint32_t along_x = add_shape(s, physd_box((float)(2 * apart + 1), 40, 1));
    for (int32_t side = -apart; side <= apart; side += 2 * apart) {
        add_body(s, m, (physd_point){side, 20, 0}, along_z)->is_static = true;
        add_body(s, m, (physd_point){0, 20, side}, along_x)->is_static = true;
    }
}

static void build_pile(stage *s, memory *m) {
    add_floor(s, m);
    add_walls(s, m, 14);
    add_mixed(s, m, 20, 20, 1.25, 1);
}

static verdict check_pile(const stage *s, outcome end) {
    uint32_t count = 0, outside = 0;
    double heights = 0;
    for (uint32_t i = 0; i < s->body_count; i++) {
        const physd_point p = end.poses[i].position;
        if (s->bodies[i].is_static)
            continue;
        count++;
        outside += !(fabs(p.x) < 13.5 && fabs(p.z) < 13.5 && p.y > 0);
        heights += p.y;
    }
    const double mean = heights / count;
    return judge(outside == 0 && mean >= 3.5 && mean <= 4.2, "height %.2f, %u out", mean, outside);
}

static void build_rays(stage *s, memory *m) {
    enum { SIDE = 400 };
    build_pile(s, m);
    s->untimed_ticks = 300;
    s->ray_count = SIDE * SIDE;
    s->rays = must_allocate(m, s->ray_count, sizeof *s->rays);
    for (uint32_t i = 0; i < s->ray_count; i++) {
        const double gap = 24.0 / (SIDE - 1);
        const double x = centred(i % SIDE, SIDE, gap), z = centred(i / SIDE, SIDE, gap);
        const physd_vec3 way = {(float)(-z / 2), -40, (float)(x / 2)};
        s->rays[i] = (physd_ray){{x, 30, z}, way, hypotf(hypotf(way.x, way.z), way.y)};
    }
}

static verdict check_rays(const stage *s, outcome end) {
    const uint32_t wrong = count_wrong_rays(s, end, 1);
    return judge(wrong == 0, "%u rays differ", wrong);
}

// ---- Terrain ------------------------------------------------------------------------------------

static void build_terrain(stage *s, memory *m) {
    add_terrain(s, m);
    add_mixed(s, m, 40, 2, 4, 4);
}

// Each lies on dozens of triangles.
static void build_boulders(stage *s, memory *m) {
    enum { SIDE = 30 };
    add_terrain(s, m);
    const uint32_t ball = add_shape(s, physd_sphere(2)), box = add_shape(s, physd_box(4, 1.5f, 2));
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        add_body(s, m, (physd_point){centred(i % SIDE, SIDE, 6), 6, centred(i / SIDE, SIDE, 6)},
                 i % 2 ? box : ball);
}

verdict check_terrain(const stage *s, outcome end) {
    const double depth = worst(s, end, buried);
    return judge(depth < 0, "lowest %.3f above", -depth);
}

// ---- The net, bridges and chains ----------------------------------------------------------------

static void join(stage *s, uint32_t a, uint32_t b) {
    const physd_point p = s->bodies[a].position, q = s->bodies[b].position;
    if (!s->bodies[a].is_static || !s->bodies[b].is_static)
        s->joints[s->joint_count++] =
            (stage_joint){a, b, .anchor = {(p.x + q.x) / 2, 0, (p.z + q.z) / 2}};
}

static void build_net(stage *s, memory *m) {
    enum { SIDE = 70 };
    s->passes_through = true;
    s->joints = must_allocate(m, 2 * SIDE * SIDE, sizeof *s->joints);
    const uint32_t sphere = add_shape(s, physd_sphere(0.4f));
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        const uint32_t x = i % SIDE, z = i / SIDE;
        const bool rim = x == 0 || z == 0 || x == SIDE - 1 || z == SIDE - 1;
        add_body(s, m, (physd_point){centred(x, SIDE, 1), 0, centred(z, SIDE, 1)}, sphere)
            ->is_static = rim;
        if (x)
            join(s, i - 1, i);
        if (z)
            join(s, i - SIDE, i);
    }
}

static verdict check_net(__attribute__((unused)) const stage *s, outcome end) {
    return judge(end.peak < 2.5, "sag %.2f", end.peak);
}

static void build_bridges(stage *s, memory *m) {
    enum { BRIDGES = 60, PLANKS = 40 };
    s->joints = must_allocate(m, BRIDGES * (PLANKS + 1), sizeof *s->joints);
    const uint32_t plank = add_shape(s, physd_box(0.9f, 0.1f, 2));
    for (uint32_t bridge = 0; bridge < BRIDGES; bridge++) {
        for (uint32_t x = 0; x <= PLANKS + 1; x++) {
            add_body(s, m, (physd_point){x, 0, 4 * bridge}, plank)->is_static =
                x == 0 || x > PLANKS;
            if (x)
                s->joints[s->joint_count++] = (stage_joint){
                    .a = s->body_count - 2,
                    .b = s->body_count - 1,
                    .kind = STAGE_KNEE,
                    .anchor = {x - 0.5, 0, 4 * bridge},
                    .axis = {0, 0, 1},
                    .lower = -0.8f,
                    .upper = 0.8f,
                };
        }
    }
}

static verdict check_bridges(const stage *s, outcome end) {
    return judge(end.peak < 0.001, "sag %.2f, gap %.5f", sag(s, end), end.peak);
}

// Each lies straight, at its own slant, and lands on one end.
static void build_chains(stage *s, memory *m) {
    enum { COLUMNS = 20, ROWS = 15, LINKS = 10 };
    const vec3 size = {0.5f, 0.25f, 0.25f};
    add_terrain(s, m);
    const uint32_t hull = add_shape(s, fibonacci_hull(m, size)),
                   box = add_shape(s, physd_box(size.x, size.y, size.z));
    s->joints = must_allocate(m, COLUMNS * ROWS * LINKS, sizeof *s->joints);
    for (uint32_t i = 0; i < COLUMNS * ROWS; i++) {
        const point middle = {centred(i % COLUMNS, COLUMNS, 7), 5 + i % 4,
                              centred(i / COLUMNS, ROWS, 7)};
        const quat turn =
            quat_from_turn((vec3){0, (float)(i % 11) * 0.25f, (float)(i % 7) * 0.2f - 0.6f});
        const vec3 along = quat_rotate(turn, (vec3){size.x, 0, 0});
        for (uint32_t k = 0; k < LINKS; k++) {
            const point place = point_add(middle, vec3_scale(along, (float)centred(k, LINKS, 1)));
            add_body(s, m, place, k % 2 ? box : hull)->rotation = turn;
            if (k)
                s->joints[s->joint_count++] =
                    (stage_joint){s->body_count - 2, s->body_count - 1,
                                  .anchor = point_add(place, vec3_scale(along, -0.5f))};
        }
    }
}

static verdict check_chains(const stage *s, outcome end) {
    const double depth = worst(s, end, buried);
    return judge(depth < 0 && end.peak < 0.01, "lowest %.3f above, gap %.4f", -depth, end.peak);
}

// ---- Cars ---------------------------------------------------------------------------------------

void add_ring_of_cars(stage *s, memory *m, uint32_t chassis, uint32_t radius, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const float heading = 2 * PI * (float)i / (float)count;
        const quat turn = quat_from_turn((vec3){0, heading, 0});
        point at = point_add((point){0}, quat_rotate(turn, (vec3){-(float)radius, 0, 0}));
        const vec3 tilt = {
            (float)(terrain_height(at.x, at.z - 0.5) - terrain_height(at.x, at.z + 0.5)), 0,
            (float)(terrain_height(at.x + 0.5, at.z) - terrain_height(at.x - 0.5, at.z))};
        at.y = terrain_height(at.x, at.z) + 0.65;
        add_body(s, m, at, chassis)->rotation = quat_mul(quat_from_turn(tilt), turn);
    }
    s->car_count += count;
}

// On circles 4 m apart about the origin, and about 11 m behind each other.
static void build_cars(stage *s, memory *m) {
    enum { CARS = 1000 };
    add_terrain(s, m);
    const uint32_t chassis = add_shape(s, physd_box(1.7f, 0.6f, 4));
    s->first_car = s->body_count;
    for (uint32_t radius = 20, left = CARS; left > 0; radius += 4) {
        const uint32_t count = min_u32(radius * 4 / 7, left);
        add_ring_of_cars(s, m, chassis, radius, count);
        left -= count;
    }
}

static double off_its_circle(physd_point start, physd_point now) {
    return fabs(hypot(now.x, now.z) - hypot(start.x, start.z));
}

// One that leans by 45 degrees counts as lost.
double furthest_off_its_circle(const stage *s, outcome now) {
    for (uint32_t i = s->first_car; i < s->body_count; i++)
        if (quat_rotate(now.poses[i].rotation, (vec3){0, 1, 0}).y < 0.7f)
            return HUGE_VAL;
    return worst(s, now, off_its_circle);
}

verdict check_cars(const stage *s, outcome end) {
    const double least = -worst(s, end, held_back), seconds = (end.tick + 1.0) / STAGE_RATE_HZ;
    return judge(end.peak < 1 && least > fmin(seconds - 2, 10), "off by %.2f, went %.0f", end.peak,
                 least);
}

// ---- Sleepers -----------------------------------------------------------------------------------

static void build_sleepers(stage *s, memory *m) {
    enum { SIDE = 316 };
    s->sleeps = true;
    s->untimed_ticks = 120;
    s->kicks = 10;
    add_floor(s, m);
    const uint32_t cube = add_shape(s, physd_box(1, 1, 1));
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        const physd_point place = {centred(i % SIDE, SIDE, 3), 0.5, centred(i / SIDE, SIDE, 3)};
        add_body(s, m, place, cube);
    }
}

// A kicked cube rises by 1.27 m, so one is lost if it is further away, or in the ground. If none is
// near the top of its flight, the kicks did nothing.
static verdict check_sleepers(const stage *s, outcome end) {
    const double most = worst(s, end, moved), depth = worst(s, end, sunk);
    return judge(most > 1 && most < 1.5 && depth < 0.5, "moved %.2f, sunk %.3f", most, depth);
}

// The pit stands beside the sleepers, and what is in it never sleeps.
void build_rollback(stage *s, memory *m) {
    enum { ROW = 250, SLEEPERS = 100000, PIT = 7 };
    s->sleeps = true;
    add_floor(s, m);
    const uint32_t cube = add_shape(s, physd_box(1, 1, 1));
    for (uint32_t i = 0; i < SLEEPERS; i++) {
        const uint32_t x = i % ROW, z = i / ROW;
        add_body(s, m, (physd_point){20 + 1.8 * x, 0.5, centred(z, SLEEPERS / ROW, 2)}, cube);
    }
    add_walls(s, m, PIT);
    s->first_restless = s->body_count;
    add_mixed(s, m, 10, 10, 1.25, 1);
}

const benchmark benchmarks[] = {
    {"pyramids", build_pyramids, check_pyramids, 10, furthest_moved},
    {"wall", build_wall, check_wall, 8, furthest_moved},
    {"pile", build_pile, check_pile, 7, NULL},
    {"terrain", build_terrain, check_terrain, 3.6, NULL},
    {"net", build_net, check_net, 3, sag},
    {"sleepers", build_sleepers, check_sleepers, 5, NULL},
    {"rays", build_rays, check_rays, 3, NULL},
    {"ragdolls", build_ragdolls, check_ragdolls, 3, widest_joint},
    {"walkers", build_walkers, check_walkers, 3, furthest_off_the_ground},
    {"bridges", build_bridges, check_bridges, 2.5, widest_joint},
    {"boulders", build_boulders, check_terrain, 2.5, NULL},
    {"ferry", build_ferry, check_ferry, 3, sag},
    {"chains", build_chains, check_chains, 3, widest_joint},
    {"puppets", build_puppets, check_puppets, 3, degrees_off_target},
    {"cars", build_cars, check_cars, 3, furthest_off_its_circle},
    {"match", build_match, check_match, 3, worst_of_match},
    {"pyramids10", build_more_pyramids, check_pyramids, 0, furthest_moved},
    {0},
};

const benchmark *benchmark_named(const char *name) {
    for (const benchmark *b = benchmarks; b->name; b++)
        if (strcmp(b->name, name) == 0)
            return b;
    return NULL;
}
