// The scene that is a whole game: a level, props, cars, and characters with hitboxes who shoot at
// each other. Nothing is in the way of the characters or the cars, so that the checks of their own
// scenes hold.
#include "tools/bench/parts.h"

#include "server/base/math/trig.h"

enum { PLAYERS = 32, RAYS = 200, WALLS = 40, STACKS = 100, STACK_HEIGHT = 3, CARS_EACH_RING = 4 };

static point on_terrain(double x, double z, double height) {
    return (point){x, (double)(float)terrain_height(x, z) + height,
                   z}; // libm's last bit may differ
}

static point start_of(uint32_t player) {
    return on_terrain(centred(player % 8, 8, 4), centred(player / 8, 4, 8), 0.92);
}

// ---- Building -----------------------------------------------------------------------------------

// Whether a player comes within 3.5 m of it in the first 6 s.
static bool is_in_the_way(point spot, uint32_t first_walker) {
    for (uint32_t player = 0; player < PLAYERS; player++) {
        point at = start_of(player);
        for (uint32_t tick = 0; tick < 6 * STAGE_RATE_HZ; tick += 10) {
            if (hypot(at.x - spot.x, at.z - spot.z) < 3.5)
                return true;
            at = point_add(at, vec3_scale(stage_walk_velocity(first_walker + player, tick, true),
                                          10.f / STAGE_RATE_HZ));
        }
    }
    return false;
}

// On a sunflower's spiral, from the middle outward.
static point next_free_spot(uint32_t *index, uint32_t first_walker) {
    for (;;) {
        const float radius = 2.2f * sqrtf((float)++*index);
        const vec3 at = quat_rotate(quat_from_turn((vec3){0, 2.39996f * (float)(*index % 377), 0}),
                                    (vec3){radius, 0, 0});
        const point spot = on_terrain((double)at.x, (double)at.z, 0);
        if (!is_in_the_way(spot, first_walker))
            return spot;
    }
}

// Walls, and stacks of two crates and a rock.
static void add_cover(stage *s, memory *m, uint32_t first_walker) {
    const uint32_t wall = add_shape(s, physd_box(2.5f, 4, 0.4f)),
                   crate = add_shape(s, physd_box(0.9f, 0.5f, 0.9f)),
                   rock = add_shape(s, fibonacci_hull(m, (vec3){0.8f, 0.3f, 0.8f}));
    for (uint32_t i = 0, index = 0; i < WALLS + STACKS; i++) {
        const point spot = next_free_spot(&index, first_walker);
        const bool is_wall = i * WALLS % (WALLS + STACKS) < WALLS;
        for (uint32_t k = 0; k < (is_wall ? 1 : STACK_HEIGHT); k++) {
            stage_body *b = add_body(s, m, point_add(spot, (vec3){0, 0.4f + 0.52f * (float)k, 0}),
                                     is_wall                ? wall
                                     : k < STACK_HEIGHT - 1 ? crate
                                                            : rock);
            b->rotation = quat_from_turn((vec3){0, (float)(i % 7), 0});
            b->is_static = is_wall;
        }
    }
}

// Each shoots from above its head at another's chest, and misses by up to 40 cm.
static void animate(const stage *s, uint32_t tick, const physd_point *players,
                    physd_point *positions, physd_quat *rotations) {
    for (uint32_t i = 0; i < s->hitbox_count; i++) {
        const uint32_t player = i / LIMBS, phase = (tick + 7 * player) % STAGE_CYCLE_TICKS;
        const limb_pose *limb = &s->limb_cycle[phase * LIMBS + i % LIMBS];
        positions[i] = point_add(players[player], limb->offset);
        rotations[i] = limb->rotation;
    }
    for (uint32_t i = 0; i < RAYS; i++) {
        const uint32_t shot = tick * RAYS + i, target = (i + 1 + shot % (PLAYERS - 1)) % PLAYERS;
        const vec3 miss = {(float)centred(shot % 5, 5, 0.2),
                           (float)centred(shot % 7, 7, 0.13) + 0.3f,
                           (float)centred(shot % 3, 3, 0.2)};
        const point muzzle = point_add(players[i % PLAYERS], (vec3){0, 1, 0});
        s->rays[i] = (physd_ray){muzzle, vec3_add(point_sub(players[target], muzzle), miss), 100};
    }
}

void build_match(stage *s, memory *m) {
    const uint32_t first_walker =
        1 + WALLS + STACKS * STACK_HEIGHT + PLAYERS * LIMBS + 2 * CARS_EACH_RING;
    add_terrain(s, m);
    add_cover(s, m, first_walker);
    add_hitboxes(s, m, PLAYERS);
    s->animate = animate;
    const uint32_t chassis = add_shape(s, physd_box(1.7f, 0.6f, 4));
    s->first_car = s->body_count;
    for (uint32_t radius = 56; radius <= 60; radius += 4)
        add_ring_of_cars(s, m, chassis, radius, CARS_EACH_RING);
    const uint32_t capsule = add_shape(s, physd_capsule(STAGE_WALKER_RADIUS, STAGE_WALKER_HEIGHT));
    s->first_walker = s->body_count;
    for (uint32_t i = 0; i < PLAYERS; i++)
        add_body(s, m, start_of(i), capsule);
    s->rays = must_allocate(m, s->ray_count = RAYS, sizeof *s->rays);
}

// ---- Checking -----------------------------------------------------------------------------------

// Some of its bodies, as a scene of their own.
typedef struct part {
    stage stage;
    outcome outcome;
} part;

static part part_of(const stage *s, outcome whole, uint32_t first, uint32_t count) {
    whole.poses += first;
    return (part){{.bodies = s->bodies + first, .body_count = count}, whole};
}

// As a part of what `cars` and `walkers` allow, which is 1 m and 0.1 m.
double worst_of_match(const stage *s, outcome now) {
    const part cars = part_of(s, now, s->first_car, s->car_count),
               players = part_of(s, now, s->first_walker, PLAYERS);
    return fmax(furthest_off_its_circle(&cars.stage, cars.outcome),
                furthest_off_the_ground(&players.stage, players.outcome) / 0.1);
}

verdict check_match(const stage *s, outcome end) {
    const part props = part_of(s, end, 0, s->first_hitbox),
               cars = part_of(s, end, s->first_car, s->car_count),
               players = part_of(s, end, s->first_walker, PLAYERS);
    const uint32_t wrong = count_wrong_rays(s, end, 1);
    const bool right = check_terrain(&props.stage, props.outcome).right &&
                       check_cars(&cars.stage, cars.outcome).right &&
                       -worst(&players.stage, players.outcome, held_back) > 12;
    return judge(right && wrong == 0, "%.2f of the limits, %u rays differ", end.peak, wrong);
}
