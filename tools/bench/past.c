// The past: rays into it, keeping it, and one car that is stepped alone through it.
#include "tools/bench/parts.h"

#include "shm/clock.h"

// ---- Lag compensation ---------------------------------------------------------------------------

enum { RATE_HZ = 128, PLAYERS = 100, BOXES = 20, COUNT = PLAYERS * BOXES, RAYS = 200, TICKS = 384 };

typedef struct shooter_world {
    physd_connection *c;
    physd_body_id ids[COUNT];
    double tick_ns[TICKS], ray_ns, index_ns;
    uint32_t hits;
    bool teleports; // by one set_poses, where it would steer each hitbox
} shooter_world;

static void open_shooter(shooter_world *w, uint32_t threads, uint32_t history_ticks) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.rate_hz = RATE_HZ;
    options.threads = threads;
    physd_error error;
    *w = (shooter_world){0};
    if (physd_connect(&options, &w->c, &error) != PHYSD_OK)
        die("%s", error.message);
    const physd_shape_def limb = physd_capsule(0.08f, 0.4f);
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_KINEMATIC;
    def.shape = &limb;
    def.query_only = true;
    for (uint32_t i = 0; i < COUNT; i++) {
        def.position.x = i;
        must(w->c, physd_add_body(w->c, i, &def, &w->ids[i]));
    }
    must(w->c, physd_set_history(w->c, history_ticks, UINT64_MAX));
}

// Each player runs round a circle at 5 m/s.
static physd_point limb_position(uint32_t index, double tick) {
    const uint32_t player = index / BOXES, limb = index % BOXES, row = player / 10,
                   level = limb / 2;
    const double angle = player + tick / RATE_HZ;
    return (physd_point){8.0 * (player % 10) + 5 * cos(angle) + 0.3 * (limb % 2),
                         0.2 + 0.17 * level, 8.0 * row + 5 * sin(angle)};
}

static double time_tick(shooter_world *w, uint32_t tick) {
    static physd_point positions[COUNT];
    static physd_quat rotations[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        const double swing = sin(i + tick / 12.0) / 2;
        positions[i] = limb_position(i, tick);
        rotations[i] = (physd_quat){(float)sin(swing), 0, 0, (float)cos(swing)};
    }
    const uint64_t start = clock_now_ns();
    if (w->teleports)
        must(w->c, physd_set_poses(w->c, w->ids, positions, rotations, COUNT));
    for (uint32_t i = 0; !w->teleports && i < COUNT; i++)
        must(w->c, physd_move_kinematic(w->c, w->ids[i], &positions[i], &rotations[i], 1));
    must(w->c, physd_step(w->c, 1));
    must_settle(w->c);
    return (double)(clock_now_ns() - start);
}

static bool shoot(shooter_world *w, const physd_ray *ray, const physd_filter *filter) {
    physd_ticket ticket;
    physd_hit hit;
    must(w->c,
         physd_ask_raycast(w->c, ray->origin, ray->direction, ray->max_distance, filter, &ticket));
    must(w->c, physd_poll_hit(w->c, ticket, &hit, sizeof hit));
    return hit.found;
}

// Rays into the sky bring the indices of the last `lag` ticks up to date.
static void time_indexing(shooter_world *w, uint32_t tick, uint32_t lag) {
    physd_filter filter = physd_filter_defaults();
    const uint64_t start = clock_now_ns();
    for (uint32_t ago = 0; ago < lag + 8; ago += 8) {
        filter.at = tick - (ago < lag ? ago : lag);
        shoot(w, &(physd_ray){{0, 99, 0}, {0, 1, 0}, 1}, &filter);
    }
    w->index_ns += (double)(clock_now_ns() - start) / TICKS;
}

// Each shot comes from 15 m away, at a limb as it was up to `lag` ticks before `tick`.
static void time_shots(shooter_world *w, uint32_t tick, uint32_t lag) {
    physd_ray rays[RAYS];
    physd_filter filters[RAYS];
    for (uint32_t i = 0; i < RAYS; i++) {
        const uint32_t draw = (tick * RAYS + i) * 2654435761U;
        const double at = tick - lag * (draw >> 16) / 65536.0, heading = draw % 628 / 100.0;
        const physd_point target = limb_position(draw % COUNT, at);
        const physd_vec3 way = {(float)(15 * cos(heading)), (float)(target.y - 1.6),
                                (float)(15 * sin(heading))};
        rays[i] = (physd_ray){{target.x - (double)way.x, 1.6, target.z - (double)way.z}, way, 100};
        filters[i] = physd_filter_defaults();
        filters[i].at = lag > 0 ? at : PHYSD_NOW;
    }
    const uint64_t start = clock_now_ns();
    for (uint32_t i = 0; i < RAYS; i++)
        w->hits += shoot(w, &rays[i], &filters[i]);
    w->ray_ns += (double)(clock_now_ns() - start) / (RAYS * TICKS);
}

// The two worlds take turns, for TICKS ticks after `first`. Returns the last.
static uint32_t play(shooter_world *with, shooter_world *without, uint32_t first, uint32_t lag) {
    with->ray_ns = with->index_ns = without->ray_ns = with->hits = without->hits = 0;
    for (uint32_t tick = first + 1; tick <= first + TICKS; tick++) {
        with->tick_ns[tick % TICKS] = time_tick(with, tick);
        time_indexing(with, tick, lag);
        time_shots(with, tick, lag);
        without->tick_ns[tick % TICKS] = time_tick(without, tick);
        time_shots(without, tick, 0);
    }
    if (with->hits != RAYS * TICKS || without->hits != RAYS * TICKS)
        die("of %u aimed shots, %u hit in the past and %u live", RAYS * TICKS, with->hits,
            without->hits);
    return first + TICKS;
}

static void measure_shooter(const settings *set) {
    static shooter_world with, without;
    open_shooter(&with, set->threads, RATE_HZ);
    open_shooter(&without, set->threads, 0);
    uint32_t tick = 0;
    while (tick < 2 * RATE_HZ) {
        time_tick(&with, ++tick);
        time_tick(&without, tick);
    }
    tick = play(&with, &without, tick, RATE_HZ / 5);
    report_figure("the past", (figure){"a ray up to 200 ms back", "a live ray", with.ray_ns,
                                       without.ray_ns, .target = 2});
    tick = play(&with, &without, tick, RATE_HZ);
    report_figure("the past", (figure){"a ray up to 1 s back", "a live ray", with.ray_ns,
                                       without.ray_ns, .target = 2});
    const double plain_ns = percentile(without.tick_ns, TICKS, 0.5);
    report_figure("the past",
                  (figure){"a tick that keeps it", "a tick without it",
                           percentile(with.tick_ns, TICKS, 0.5), plain_ns, .target = 1.1});
    report_figure("the past", (figure){"indexing it for questions", "a tick without it",
                                       with.index_ns, .baseline = plain_ns});
    with.teleports = without.teleports = true;
    for (uint32_t i = 0; i < TICKS; i++) {
        with.tick_ns[i] = time_tick(&with, ++tick);
        without.tick_ns[i] = time_tick(&without, tick);
    }
    report_figure("the past", (figure){"one that keeps set_poses", "a tick without it",
                                       percentile(with.tick_ns, TICKS, 0.5),
                                       percentile(without.tick_ns, TICKS, 0.5), .target = 1.1});
    physd_close(with.c, 0, NULL);
    physd_close(without.c, 0, NULL);
}

// ---- One car ------------------------------------------------------------------------------------

enum { REPLAYED_TICKS = 24, ROUNDS = 240, SIDE = 32, LOOSE = 1000 };

// The bodies lie apart and never sleep, which makes the cheapest tick that so many can have. The
// car drives a circle round them.
static physd_vehicle_id open_yard(physd_connection *c, physd_body_id *car) {
    must(c, physd_add_static_box(c, 0, (physd_point){0, -1, 0}, (physd_vec3){400, 2, 400}, NULL));
    const physd_shape_def crate = physd_box(0.5f, 0.5f, 0.5f), chassis = physd_box(1.7f, 0.6f, 4);
    physd_body_def def = physd_body_defaults();
    def.shape = &crate;
    def.can_sleep = false;
    for (uint32_t i = 0; i < LOOSE; i++) {
        def.position =
            (physd_point){centred(i % SIDE, SIDE, 0.8), 0.25, centred(i / SIDE, SIDE, 0.8)};
        must(c, physd_add_body(c, 1 + i, &def, NULL));
    }
    def.shape = &chassis;
    def.mass = 1300;
    def.position = (physd_point){16, 0.55, -16};
    must(c, physd_add_body(c, 1 + LOOSE, &def, car));
    physd_wheel_def wheels[4];
    for (uint32_t i = 0; i < 4; i++)
        wheels[i] =
            physd_wheel_defaults(i % 2 ? -0.8f : 0.8f, -0.22f, i < 2 ? 1.35f : -1.35f, 0.33f);
    const physd_vehicle_def vehicle = physd_vehicle_defaults(*car, wheels, 4);
    physd_vehicle_id id;
    must(c, physd_add_vehicle(c, 0, &vehicle, &id));
    return id;
}

static void drive_at(physd_connection *c, physd_vehicle_id vehicle, uint32_t tick) {
    must(c, physd_drive(c, vehicle, 0.4f, 0.02f * sinf((float)tick / 20), 0, 0));
}

static physd_point position_of(physd_connection *c, physd_body_id body) {
    physd_body_state state;
    must(c, physd_body(c, body, &state, sizeof state));
    return state.position;
}

// As a predicting client does: after each tick, one group rewinds the car and gives its inputs
// again.
static void measure_car(const settings *set) {
    physd_connection *c = must_embed(set->threads, 0, 1);
    physd_body_id car;
    const physd_vehicle_id vehicle = open_yard(c, &car);
    must(c, physd_set_history(c, REPLAYED_TICKS, UINT64_MAX));
    figure f = {"24 ticks of one car", "a tick of the world", .target = 1};
    for (uint32_t now = 1; now <= REPLAYED_TICKS + ROUNDS; now++) {
        drive_at(c, vehicle, now - 1);
        const uint64_t start = clock_now_ns();
        must(c, physd_step(c, 1));
        must_settle(c);
        if (now <= REPLAYED_TICKS)
            continue;
        const physd_point before = position_of(c, car);
        const uint64_t middle = clock_now_ns();
        must(c, physd_begin_group(c));
        must(c, physd_rewind_bodies(c, &car, 1, now - REPLAYED_TICKS));
        for (uint32_t tick = now - REPLAYED_TICKS; tick < now; tick++) {
            drive_at(c, vehicle, tick);
            must(c, physd_step_bodies(c, 1));
        }
        must(c, physd_end_group(c));
        must_settle(c);
        f.ours += (double)(clock_now_ns() - middle) / ROUNDS;
        f.baseline += (double)(middle - start) / ROUNDS;
        const physd_point after = position_of(c, car);
        if (hypot(after.x - before.x, after.z - before.z) > 0.01)
            die("the car that was replayed to tick %u is over 1 cm off", now);
    }
    report_figure("the past", f);
    physd_close(c, 0, NULL);
}

void measure_past(const settings *set) {
    measure_shooter(set);
    measure_car(set);
}
