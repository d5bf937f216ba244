// Ghost collisions: seams, inner edges and near misses must leave a moving body alone.
#include "tests/world/rig.h"

TestSuite(ghost, .timeout = 120);

// Scenes are built upright about the origin, and then turned and moved as a whole.
typedef struct stage {
    rig rig;
    quat turn;
    point origin;
} stage;

static stage stage_open(dice *d, bool upright, float gravity) {
    stage s = {rig_open(), QUAT_IDENTITY, {0, 0, 0}};
    if (!upright) {
        s.turn = roll_rotation(d);
        s.origin = point_add(s.origin, roll_vec3(d, 2000));
    }
    rig_gravity(&s.rig, quat_rotate(s.turn, (vec3){0, -gravity, 0}));
    return s;
}

static uint32_t stage_add(stage *s, physd_body_def def) {
    def.position = point_add(s->origin, quat_rotate(s->turn, point_sub(def.position, (point){0})));
    def.rotation = quat_mul(s->turn, def.rotation);
    def.velocity = quat_rotate(s->turn, def.velocity);
    def.angular_velocity = quat_rotate(s->turn, def.angular_velocity);
    def.can_sleep = false;
    return rig_add(&s->rig, def);
}

static motion_row stage_body(const stage *s, uint32_t slot) {
    motion_row body = rig_body(&s->rig, slot);
    body.position =
        point_add((point){0}, quat_unrotate(s->turn, point_sub(body.position, s->origin)));
    body.velocity = quat_unrotate(s->turn, body.velocity);
    return body;
}

// ---- Floors -------------------------------------------------------------------------------------

typedef enum tile { TILE_BOX, TILE_HULL, TILE_BLOCK, TILE_FIELD, TILE_GRID, TILE_KINDS } tile;

enum { CELLS = 16, SAMPLES = (CELLS + 1) * (CELLS + 1), TRIANGLES = 2 * CELLS * CELLS };

typedef struct grid {
    float heights[SAMPLES];
    vec3 vertices[SAMPLES];
    physd_triangle triangles[TRIANGLES];
} grid;

// A square of ground from the origin to `length` in x and z, with hills of this height.
static physd_shape_def grid_shape(grid *g, bool as_mesh, float length, float hills) {
    const float spacing = length / CELLS;
    for (uint32_t i = 0, count = 0; i < SAMPLES; i++) {
        const uint32_t x = i % (CELLS + 1), z = i / (CELLS + 1);
        g->heights[i] = hills * trig_sin_cos(1.3f * (float)x).sin * trig_sin_cos((float)z).cos;
        g->vertices[i] = (vec3){(float)x * spacing, g->heights[i], (float)z * spacing};
        if (x < CELLS && z < CELLS) {
            g->triangles[count++] = (physd_triangle){{i, i + CELLS + 1, i + CELLS + 2}};
            g->triangles[count++] = (physd_triangle){{i, i + CELLS + 2, i + 1}};
        }
    }
    return as_mesh ? *SHAPE(MESH, .vertices = ARRAY(g->vertices), .triangles = ARRAY(g->triangles))
                   : *SHAPE(HEIGHTFIELD, .heights = ARRAY(g->heights), .columns = CELLS + 1,
                            .spacing = spacing);
}

// Its top reaches from `corner` for `length` in x and z.
static void add_tile(stage *s, tile kind, vec3 corner, float length, float friction) {
    static const physd_triangle sides[] = {
        {{0, 4, 5}}, {{0, 5, 1}}, {{2, 3, 7}}, {{2, 7, 6}}, {{0, 2, 6}}, {{0, 6, 4}},
        {{1, 5, 7}}, {{1, 7, 3}}, {{0, 1, 3}}, {{0, 3, 2}}, {{4, 6, 7}}, {{4, 7, 5}},
    };
    vec3 corners[8];
    for (uint32_t i = 0; i < 8; i++)
        corners[i] = (vec3){i & 1 ? length : 0, i & 2 ? -1 : 0, i & 4 ? length : 0};
    grid g;
    const physd_shape_def defs[] = {
        *BOX(length, 1, length),
        *SHAPE(HULL, .points = ARRAY(corners)),
        *SHAPE(MESH, .vertices = ARRAY(corners), .triangles = ARRAY(sides)),
        grid_shape(&g, kind == TILE_GRID, length, 0),
    };
    if (kind == TILE_BOX)
        corner = vec3_add(corner, (vec3){length / 2, -0.5f, length / 2});
    physd_body_def def = static_at(&defs[min_u32(kind, TILE_FIELD)], 0, 0, 0);
    def.position = point_add(def.position, corner);
    def.friction = friction;
    stage_add(s, def);
}

// Four tiles that meet at the origin. The two at positive x are higher by `step`.
static void add_tiles(stage *s, tile kind, float length, float step, float friction) {
    for (uint32_t i = 0; i < 4; i++)
        add_tile(s, kind, (vec3){i & 1 ? 0 : -length, i & 1 ? step : 0, i & 2 ? 0 : -length},
                 length, friction);
}

// ---- Sliding ------------------------------------------------------------------------------------

enum { SLIDER_KINDS = 6, SETTLING_TICKS = 20 };

// Stands at `at`, and reaches `half` to each side. The fifth lies on its side, across `heading`.
static uint32_t add_slider(stage *s, uint32_t kind, float half, vec3 at, float heading,
                           bool brief) {
    vec3 corners[8];
    for (uint32_t i = 0; i < 8; i++) {
        const float across = i & 2 ? half / 2 : half;
        corners[i] =
            (vec3){i & 1 ? across : -across, i & 2 ? half : -half, i & 4 ? across : -across};
    }
    const float whole = 2 * half;
    const physd_shape_def defs[SLIDER_KINDS] = {
        *SPHERE(half),          *BOX(whole, whole, whole), *CAPSULE(half, 3 * half),
        *CYLINDER(half, whole), *CYLINDER(half, whole),    *SHAPE(HULL, .points = ARRAY(corners)),
    };
    physd_body_def def = dynamic_at(&defs[kind], 0, 0, 0);
    def.position = point_add(def.position, (vec3){at.x, kind == 2 ? 1.5f * half : half, at.z});
    def.rotation = quat_mul(quat_from_turn((vec3){0, -heading, 0}),
                            quat_from_turn((vec3){kind == 4 ? PI / 2 : 0, 0, 0}));
    def.friction = 0;
    // On its tip a capsule topples from rounding alone, given a turned scene or a second or two.
    def.lock_rotation = kind == 2 && !brief;
    return stage_add(s, def);
}

static vec3 launch(stage *s, uint32_t slot, float heading, float speed) {
    const sin_cos way = trig_sin_cos(heading);
    const vec3 velocity = {speed * way.cos, 0, speed * way.sin};
    rig_step(&s->rig, SETTLING_TICKS);
    rig_impulse(&s->rig, slot, quat_rotate(s->turn, velocity));
    return velocity;
}

Test(ghost, sliders_cross_seams_and_inner_edges_undisturbed) {
    for (uint32_t seed = 0; seed < 1440; seed++) {
        dice d = {seed};
        stage s = stage_open(&d, seed % 7 < 3, (float)GRAVITY);
        const float half = (float[]){0.1f, 0.03f, 0.5f}[seed / 30 % 3];
        const float speed = (float[]){5, 0.2f, 1.5f, 25}[seed / 90 % 4];
        const float heading = seed % 11 < 4 ? 0 : roll(&d, -PI, PI);
        const float run = 2 * half + speed * roll(&d, 3, 4) * (float)DT;
        const sin_cos way = trig_sin_cos(heading);
        const float aside = seed % 13 < 3 ? 0 : roll(&d, -2, 2) * half;
        const vec3 start = {-run * way.cos - aside * way.sin, 0, -run * way.sin + aside * way.cos};
        add_tiles(&s, seed / SLIDER_KINDS % TILE_KINDS, 8, 0, 0);
        const uint32_t slot =
            add_slider(&s, seed % SLIDER_KINDS, half, start, seed % 2 ? heading : roll(&d, 0, PI),
                       seed % 7 < 3 && speed >= 5);
        const vec3 velocity = launch(&s, slot, heading, speed);
        const point from = stage_body(&s, slot).position;
        float bump = 0, spin = 0, drift = 0;
        for (uint32_t tick = 1; (float)tick * speed * (float)DT < 2 * run && tick < 400; tick++) {
            rig_step(&s.rig, 1);
            const motion_row body = stage_body(&s, slot);
            bump = max_f(bump, vec3_length(vec3_sub(body.velocity, velocity)));
            spin = max_f(spin, vec3_length(body.angular_velocity));
            drift = max_f(drift, vec3_length(vec3_reject(point_sub(body.position, from),
                                                         (vec3){way.cos, 0, way.sin})));
        }
        // A contact that is new starts cold, and may rock a slider by a few millimetres a second.
        const bool plain = half == 0.1f && speed == 5;
        cr_expect(bump < 0.01f && (plain ? spin < 0.01f : spin * half < 0.005f) &&
                      drift < (plain ? 0.001f : 0.002f),
                  "seed %u: bump %g, spin %g, drift %g", seed, (double)bump, (double)spin,
                  (double)drift);
        rig_close(&s.rig);
    }
}

static physd_hit cast_along(stage *s, uint32_t kind, float half, vec3 from, vec3 way) {
    const physd_ray ray = {point_add(s->origin, quat_rotate(s->turn, from)),
                           quat_rotate(s->turn, way), 9};
    order o = order_of((op_code[]){OP_ASK_CAST_SPHERE, OP_ASK_CAST_BOX, OP_ASK_CAST_CAPSULE}[kind]);
    if (kind == 0) {
        o.ask_cast_sphere.ray = ray;
        o.ask_cast_sphere.radius = half;
    } else if (kind == 1) {
        o.ask_cast_box.ray = ray;
        o.ask_cast_box.size = vec3_splat(2 * half);
        o.ask_cast_box.rotation = s->turn;
    } else {
        o.ask_cast_capsule.ray = ray;
        o.ask_cast_capsule.radius = half / 2;
        o.ask_cast_capsule.height = 2 * half;
        o.ask_cast_capsule.rotation = s->turn;
    }
    return *(const physd_hit *)rig_do(&s->rig, &o).items;
}

Test(ghost, a_cast_along_a_floor_hits_no_seam_but_any_real_step) {
    for (uint32_t seed = 0; seed < 900; seed++) {
        dice d = {seed};
        stage s = stage_open(&d, seed % 7 < 3, 0);
        const float half = (float[]){0.5f, 0.002f, 0.05f, 2}[seed / 15 % 4];
        const float step = seed / 60 % 3 == 2 ? 0.001f : 0;
        const sin_cos way = trig_sin_cos(seed % 11 < 4 ? 0 : roll(&d, -0.6f, 0.6f));
        add_tiles(&s, seed / 3 % TILE_KINDS, (float[]){8, 100}[seed / 180 % 2], step, 0);
        const physd_hit hit = cast_along(&s, seed % 3, half, (vec3){-4, half, roll(&d, -1, 1)},
                                         (vec3){way.cos, 0, way.sin});
        cr_expect(hit.found == (step > 0) && !hit.inside, "seed %u: hit %d at %g, inside %d", seed,
                  hit.found, (double)hit.distance, hit.inside);
        rig_close(&s.rig);
    }
}

Test(ghost, a_crate_that_stands_at_a_seam_can_be_pushed_over_it) {
    for (uint32_t seed = 0; seed < 60; seed++) {
        dice d = {seed};
        stage s = stage_open(&d, seed % 2, (float)GRAVITY);
        add_tiles(&s, seed % TILE_KINDS, 8, 0, 0);
        const float gap = (float[]){0, 0.001f, 0.008f}[seed % 3];
        const uint32_t slot = add_slider(&s, 1, 0.5f, (vec3){-0.5f - gap, 0, 2}, 0, false);
        rig_step(&s.rig, SETTLING_TICKS);
        for (uint32_t tick = 0; tick < 60; tick++) {
            rig_impulse(&s.rig, slot, quat_rotate(s.turn, (vec3){0.002f, 0, 0}));
            rig_step(&s.rig, 1);
        }
        cr_expect_float_eq(stage_body(&s, slot).velocity.x, 0.12f, 0.002f, "seed %u", seed);
        rig_close(&s.rig);
    }
}

Test(ghost, a_real_step_stops_a_crate) {
    for (uint32_t seed = 0; seed < 120; seed++) {
        dice d = {seed};
        stage s = stage_open(&d, seed % 2, (float)GRAVITY);
        add_tiles(&s, seed % TILE_KINDS, 8, 0.012f, 0);
        const uint32_t slot =
            add_slider(&s, 1, 0.25f, (vec3){-roll(&d, 0.3f, 0.5f), 0, roll(&d, -1, 1)}, 0, false);
        launch(&s, slot, 0, (float[]){0.3f, 0.6f, 1}[seed % 3]);
        rig_step(&s.rig, 90);
        cr_expect_lt(stage_body(&s, slot).position.x, -0.24, "seed %u", seed);
        rig_close(&s.rig);
    }
}

Test(ghost, balls_and_wheels_roll_over_seams_at_a_steady_speed) {
    for (uint32_t seed = 0; seed < 60; seed++) {
        dice d = {seed};
        stage s = stage_open(&d, seed % 3, (float)GRAVITY);
        add_tiles(&s, seed % TILE_KINDS, 8, 0, 0.5f);
        const float radius = roll(&d, 0.1f, 0.6f), speed = roll(&d, 1, 6);
        physd_body_def def = dynamic_at(seed % 2 ? SPHERE(radius) : CYLINDER(radius, 0.3f),
                                        -(double)speed, (double)radius, 0.1);
        def.rotation = quat_from_turn((vec3){PI / 2, 0, 0});
        def.velocity.x = speed;
        def.angular_velocity.z = -speed / radius;
        const uint32_t slot = stage_add(&s, def);
        rig_step(&s.rig, SETTLING_TICKS);
        float bump = 0;
        for (uint32_t tick = 0; tick < 80; tick++) {
            rig_step(&s.rig, 1);
            const vec3 velocity = stage_body(&s, slot).velocity;
            bump = max_f(bump, max_f(fabsf(velocity.y), fabsf(vec3_length(velocity) - speed)));
        }
        cr_expect_lt(bump, 0.01f, "seed %u: %g", seed, (double)bump);
        rig_close(&s.rig);
    }
}

// ---- Near misses and hard landings --------------------------------------------------------------

Test(ghost, a_body_that_passes_clear_is_not_touched) {
    for (uint32_t seed = 0; seed < 960; seed++) {
        dice d = {seed};
        stage s = stage_open(&d, seed % 5 < 2, 0);
        const float scale = seed / 16 % 2 ? 1 : 10, r = 0.02f * scale, half = 0.05f * scale;
        const float speed = (float[]){5, 0.3f, 60}[seed / 32 % 3];
        const physd_shape_def obstacles[] = {*BOX(2 * half, 2 * half, 2 * half), *SPHERE(half),
                                             *CYLINDER(half, 2 * half),
                                             *CAPSULE(half / 2, 2 * half)};
        const physd_shape_def passers[] = {*SPHERE(r), *BOX(2 * r, 2 * r, 2 * r),
                                           *CYLINDER(r, 2 * r), *CAPSULE(r / 2, 2 * r)};
        physd_body_def obstacle = static_at(&obstacles[seed % 4], 0, 0, 0);
        // A box is also passed over one of its edges, along it or across.
        const bool on_edge = seed % 4 == 0 && seed % 7 < 3;
        if (on_edge)
            obstacle.rotation =
                quat_from_turn(seed % 7 ? (vec3){0, 0, PI / 4} : (vec3){PI / 4, 0, 0});
        stage_add(&s, obstacle);
        const float run = 2 * half + speed * roll(&d, 2, 3) * (float)DT;
        const float height = (on_edge ? sqrtf(2) : 1) * half + r + 0.005f;
        physd_body_def def = dynamic_at(&passers[seed / 4 % 4], -(double)run, (double)height, 0);
        def.velocity.x = speed;
        const uint32_t slot = stage_add(&s, def);
        rig_step(&s.rig, (uint32_t)(2 * run / speed / (float)DT) + 1);
        const float change = vec3_length(vec3_sub(stage_body(&s, slot).velocity, def.velocity));
        cr_expect(change < 1e-4f && s.rig.event_count == 0, "seed %u: %g", seed, (double)change);
        rig_close(&s.rig);
    }
}

Test(ghost, capsules_dropped_on_the_vertices_of_hills_stay_above) {
    for (uint32_t seed = 0; seed < 8; seed++) {
        rig r = rig_open();
        grid g;
        const physd_shape_def ground = grid_shape(&g, seed % 2, CELLS, seed & 2 ? 0.6f : 0.01f);
        rig_add(&r, static_at(&ground, 0, 0, 0));
        for (uint32_t i = 0; i < 49; i++) {
            const uint32_t x = 5 + i % 7, z = 5 + i / 7;
            physd_body_def def = dynamic_at(CAPSULE(0.25f, 1.1f), x, 3, z);
            def.velocity.y = seed & 4 ? -roll(&(dice){i}, 10, 200) : 0;
            rig_add(&r, def);
        }
        rig_step(&r, 90);
        for (uint32_t slot = 1; slot <= 49; slot++) {
            const point at = rig_body(&r, slot).position;
            const bool over = at.x > 0 && at.x < CELLS && at.z > 0 && at.z < CELLS;
            cr_expect(!over || at.y > -0.6, "seed %u, capsule %u", seed, slot);
        }
        rig_close(&r);
    }
}
