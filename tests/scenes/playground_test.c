#include "tests/scenes/showcase.h"

#include "tools/examples/parts/walker.h"

#include <string.h>

TestSuite(playground, .fini = clean_up, .timeout = 120);

#define SCENE "tools/scenes/playground.json"

// ---- The course ---------------------------------------------------------------------------------

Test(playground, the_walker_completes_its_course) {
    physd_connection *c = open_scene(SCENE);
    walker w = {0};
    uint64_t crossings = 0, grounds = 0;
    while (!walker_is_done(&w)) {
        REQUIRE(w.leg_seconds < 10, "it is stuck in leg %u", w.leg);
        run_ticks(c, 1);
        run_ferry(c, &crossings);
        const leg *finished = walker_play(&w, c);
        const physd_point at = w.moved.position;
        grounds |= (uint64_t)w.moved.grounded << w.moved.ground.slot;
        REQUIRE(!w.moved.found || at.y > 0.49, "it fell into the pit");
        if (finished && strstr(finished->feat, "stairs"))
            cr_assert_float_eq(at.y, 1.9, 0.005);
        if (finished && finished->gait == GAIT_HOP)
            cr_assert(w.moved.ground.slot == PLATFORM && fabs(at.y - 1.9) < 0.005, "at %g", at.y);
        if (finished && finished->gait == GAIT_THROW)
            cr_assert_float_eq(state_of(c, physd_slot(TOP_CRATE)).position.x, 4, 0.01);
        if (finished && finished->gait == GAIT_TRY)
            cr_assert(w.moved.wall && at.x > -7 && at.y < 0.91, "it climbed to %g", at.y);
    }
    cr_assert(grounds >> FERRY & grounds >> TURNTABLE & grounds >> CONVEYOR & 1);
    cr_assert_lt(state_of(c, physd_slot(CRATE)).position.x, -1.5);
    cr_assert_gt(state_of(c, physd_slot(TOP_CRATE)).position.x, 5.5);
    const physd_body_state boat = state_of(c, physd_slot(BOAT));
    cr_assert(boat.asleep && quat_rotate(boat.rotation, VEC(0, 1, 0)).y > 0.995f);
    cr_assert(boat.position.y > 0.65 && boat.position.y < 0.72, "it floats at %g", boat.position.y);
    uint32_t arrivals = 0;
    for (physd_event event; skip_to_event(c, PHYSD_EVENT_BEGIN, &event);)
        arrivals += event.sensor && event.a.slot == GOAL && event.b.slot == WALKER;
    cr_assert_geq(arrivals, 1);
    disconnect(c);
}

// ---- At random ----------------------------------------------------------------------------------

// The scene's layers. The ground is its two sheets, of which no part overhangs.
enum { LAYER_LEVEL = 1, LAYER_MACHINES = 2, LAYER_GROUND = 8 };

#define RADIUS 0.3f
#define TOLERANCE 0.005f // m

typedef struct rambler {
    physd_connection *c;
    unsigned short dice[3];
    float height, climb_speed;
    vec3 velocity;
    physd_moved moved;
} rambler;

static float roll(rambler *r, float low, float high) {
    return low + (high - low) * (float)erand48(r->dice);
}

static bool once_in(rambler *r, float moves) {
    return roll(r, 0, moves) < 1;
}

static physd_filter on_layers(uint64_t mask) {
    physd_filter filter = physd_filter_defaults();
    filter.mask = mask;
    return filter;
}

static physd_hit look(physd_connection *c, point from, float up, uint64_t layers) {
    const physd_filter filter = on_layers(layers);
    physd_ticket ticket;
    MUST(c, physd_ask_raycast(c, from, VEC(0, up, 0), 100, &filter, &ticket));
    return await_hit(c, ticket);
}

// Fills the capsule with spheres, so as to share no code with the controller's own casts.
static bool overlaps(const rambler *r, point center, uint64_t layers, physd_body_id *body) {
    enum { SPHERES = 9 };
    const physd_filter filter = on_layers(layers);
    uint32_t count = 0;
    for (uint32_t i = 0; i < SPHERES && !count; i++) {
        const float up = (r->height - 2 * RADIUS) * ((float)i / (SPHERES - 1) - 0.5f);
        physd_ticket ticket;
        physd_body_id found[16] = {0};
        MUST(r->c, physd_ask_overlap_sphere(r->c, point_add(center, VEC(0, up, 0)),
                                            RADIUS - TOLERANCE, &filter, &ticket));
        MUST(r->c, physd_poll_found(r->c, ticket, found, 16, &count));
        *body = found[0];
    }
    return count > 0;
}

// To a clear spot, a little above whatever is there.
static void teleport(rambler *r) {
    point spot;
    do {
        const float x = roll(r, -11.6f, 11.6f), z = roll(r, -11.6f, 11.6f);
        spot = look(r->c, POINT((double)x, 6, (double)z), -1, LAYER_LEVEL).point;
        spot.y += (double)(r->height / 2 + roll(r, 0, 1.5f));
    } while (overlaps(r, spot, LAYER_LEVEL | LAYER_MACHINES, &(physd_body_id){0}));
    MUST(r->c, physd_set_character_position(r->c, physd_slot(WALKER), spot));
    r->climb_speed = 0;
}

static void change_height(rambler *r) {
    physd_character_def def = physd_character_defaults();
    if (r->height == def.height)
        def.height = roll(r, 0.6f, 1.2f);
    MUST(r->c, physd_set_character(r->c, physd_slot(WALKER), &def, PHYSD_SET_CHARACTER_HEIGHT));
    physd_error refusal;
    if (physd_next_refusal(r->c, &refusal))
        REQUIRE(refusal.status == PHYSD_NO_ROOM, "%s", refusal.message);
    else
        r->height = def.height;
}

static void ramble(rambler *r) {
    const float dt = 1.f / 60;
    if (once_in(r, 300))
        teleport(r);
    if (once_in(r, 100))
        change_height(r);
    if (once_in(r, 30)) {
        const float heading = roll(r, -PI, PI), speed = roll(r, 0, once_in(r, 10) ? 60 : 8);
        r->velocity = VEC(speed * cosf(heading), 0, speed * sinf(heading));
    }
    if (r->moved.grounded && once_in(r, 60))
        r->climb_speed = roll(r, 2, 7);
    r->climb_speed -= 9.81f * dt;
    r->velocity.y = r->climb_speed;
    r->moved = await_moved(r->c, ask_move(r->c, physd_slot(WALKER), vec3_scale(r->velocity, dt)));
    if (r->moved.grounded || r->moved.ceiling)
        r->climb_speed = 0;
}

// The ferry can squeeze the walker against the pit's side, so only the level is judged.
static void judge(const rambler *r, uint32_t seed, uint32_t move) {
    const point at = state_of(r->c, physd_slot(WALKER)).position;
    physd_body_id body;
    const char *fault = overlaps(r, at, LAYER_LEVEL, &body)       ? "inside"
                        : look(r->c, at, 1, LAYER_GROUND).found   ? "under"
                        : !look(r->c, at, -1, LAYER_GROUND).found ? "outside"
                                                                  : NULL;
    REQUIRE(!fault, "seed %u, move %u: it is %s the level (body %u) at %.6f, %.6f, %.6f, height %g",
            seed, move, fault, body.slot, at.x, at.y, at.z, (double)r->height);
}

// $PHYSD_TEST_SEED gives another walk.
Test(playground, a_random_walker_never_ends_inside_or_under_the_level) {
    enum { MOVES = 100000, SIDE = 24 };
    const char *given = getenv("PHYSD_TEST_SEED");
    const uint32_t seed = given ? (uint32_t)strtoul(given, NULL, 10) : 1;
    rambler r = {.c = open_scene(SCENE),
                 .dice = {0x330E, (uint16_t)seed, (uint16_t)(seed >> 16)},
                 .height = 1.8f};
    uint64_t crossings = 0;
    bool visited[SIDE][SIDE] = {0};
    uint32_t squares = 0, grounded = 0;
    for (uint32_t move = 0; move < MOVES; move++) {
        ramble(&r);
        judge(&r, seed, move);
        run_ferry(r.c, &crossings);
        run_ticks(r.c, 1);
        if (!vec3_is_zero(r.moved.ground_velocity))
            judge(&r, seed, move);
        bool *square = &visited[(int)(r.moved.position.x + SIDE / 2.0)]
                               [(int)(r.moved.position.z + SIDE / 2.0)];
        squares += !*square;
        *square = true;
        grounded += r.moved.grounded;
    }
    cr_assert(squares > SIDE * SIDE * 95 / 100 && grounded > MOVES / 3,
              "%u squares, grounded %u times", squares, grounded);
    disconnect(r.c);
}
