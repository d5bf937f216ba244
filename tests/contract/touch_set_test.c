// A game that keeps a set of touching pairs from events alone has the true set.
#include "tests/contract/contract.h"

#include <signal.h>
#include <stdlib.h>

CONTRACT_SUITE(touch_set);

enum { SLOTS = 48, MOST_PAIRS = 4096 };

typedef struct game {
    physd_connection *c;
    physd_touch pairs[MOST_PAIRS];
    uint32_t count;
    uint32_t seed;
} game;

static uint32_t roll(game *g, uint32_t sides) {
    return (uint32_t)rand_r(&g->seed) % sides;
}

// In either order; NULL if the game has no such pair.
static physd_touch *find(game *g, physd_body_id a, physd_body_id b) {
    for (physd_touch *p = g->pairs; p < g->pairs + g->count; p++)
        if ((same_body(p->a, a) && same_body(p->b, b)) ||
            (same_body(p->a, b) && same_body(p->b, a)))
            return p;
    return NULL;
}

static bool is_known(const physd_touch *pair, physd_body_id a, bool sensor) {
    return pair && same_body(pair->a, a) && pair->sensor == sensor;
}

static void take(game *g, const physd_event *e) {
    physd_touch *pair = find(g, e->a, e->b);
    if (e->kind == PHYSD_EVENT_BEGIN) {
        if (pair || g->count == MOST_PAIRS)
            cr_assert_fail("a second begin at tick %lu", e->tick);
        g->pairs[g->count++] = (physd_touch){e->a, e->b, .sensor = e->sensor};
    } else if (e->kind == PHYSD_EVENT_END) {
        if (!is_known(pair, e->a, e->sensor))
            cr_assert_fail("an end without a begin at tick %lu", e->tick);
        *pair = g->pairs[--g->count];
    }
}

// Returns whether more may be unread.
static bool read_some(game *g) {
    physd_event events[8];
    const uint32_t capacity = 1 + roll(g, 8);
    uint32_t count = 0;
    MUST(g->c, physd_contact_events(g->c, events, capacity, sizeof *events, &count));
    for (uint32_t i = 0; i < count; i++)
        take(g, &events[i]);
    return count == capacity;
}

static void expect_true_set(game *g) {
    static physd_touch truth[MOST_PAIRS];
    while (read_some(g))
        continue;
    uint32_t count = 0, known = 0;
    MUST(g->c, physd_all_contacts(g->c, truth, MOST_PAIRS, sizeof *truth, &count));
    for (const physd_touch *t = truth; t < truth + count; t++)
        known += is_known(find(g, t->a, t->b), t->a, t->sensor);
    cr_assert(known == count && g->count == count, "%u touch; the game has %u, and %u of those",
              count, g->count, known);
}

// ---- What happens to the world ------------------------------------------------------------------

static void add_box(physd_connection *c, uint32_t slot, physd_point position, bool sensor) {
    const physd_shape_def box = physd_box(1, 1, 1);
    physd_body_def def = physd_body_defaults();
    def.shape = &box;
    def.position = position;
    def.sensor = sensor;
    def.type = sensor ? PHYSD_BODY_STATIC : PHYSD_BODY_DYNAMIC;
    MUST(c, physd_add_body(c, slot, &def, NULL));
}

static void stir(game *g) {
    const uint32_t slot = 1 + roll(g, SLOTS - 1);
    const double x = 0.9 * roll(g, 4), z = 0.9 * roll(g, 4);
    if (!physd_has_body(g->c, physd_slot(slot)))
        add_box(g->c, slot, POINT(x, 0.5, z), roll(g, 5) == 0);
    else if (roll(g, 3) == 0)
        MUST(g->c, physd_remove(g->c, physd_slot(slot)));
    else
        MUST(g->c, physd_set_position(g->c, physd_slot(slot), POINT(x, 0.5, z)));
}

// Raises 72,000 events, which is more than a world of 1,024 slots keeps.
static void flood(physd_connection *c) {
    enum { CUBES = 900, ROUNDS = 40 };
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t i = 0; i < CUBES; i++) {
            const uint32_t x = i % 30, z = i / 30;
            add_cube(c, SLOTS + i, POINT(20 + 1.5 * x, 0.5, 20 + 1.5 * z));
        }
        MUST(c, physd_step(c, 1));
        for (uint32_t i = 0; i < CUBES; i++)
            MUST(c, physd_remove(c, physd_slot(SLOTS + i)));
    }
}

static void play(game *g, uint32_t turns) {
    const bool can_rewind = physd_where(g->c) != PHYSD_PLACE_HOST;
    add_ground(g->c, 0);
    for (uint32_t turn = 0; turn < turns; turn++) {
        for (uint32_t left = roll(g, 6); left > 0; left--)
            stir(g);
        if (turn % 150 == 100)
            flood(g->c);
        if (can_rewind && turn % 25 == 0)
            MUST(g->c, physd_checkpoint(g->c, 1));
        if (can_rewind && roll(g, 10) == 0)
            MUST(g->c, physd_rewind(g->c, 1));
        if (roll(g, 4) > 0)
            MUST(g->c, physd_step(g->c, 1 + roll(g, 3)));
        settle(g->c);
        if (roll(g, 4) == 0)
            expect_true_set(g);
        else
            read_some(g);
    }
    expect_true_set(g);
}

static void play_in(physd_options options, uint32_t seed) {
    static game g;
    options.max_bodies = 1024;
    g = (game){connect_with(options), .seed = seed};
    play(&g, 300);
    cr_assert_gt(counters_of(g.c).events_dropped, 0);
    disconnect(g.c);
}

Test(touch_set, through_losses_and_rewinds_embedded) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    for (uint32_t seed = 1; seed <= 3; seed++)
        play_in(options, seed);
}

Test(touch_set, through_losses_in_a_host) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_HOST;
    options.host = &relay_host;
    play_in(options, 4);
}

// The events that are unread, as begins less ends.
static int64_t read_balance(physd_connection *c) {
    int64_t balance = 0;
    physd_event e;
    for (uint32_t count; physd_contact_events(c, &e, 1, sizeof e, &count) == PHYSD_OK && count;)
        balance += (e.kind == PHYSD_EVENT_BEGIN) - (e.kind == PHYSD_EVENT_END);
    return balance;
}

Test(touch_set, for_a_prompt_reader_of_a_tick_with_more_events_than_are_kept) {
    enum { SIDE = 130, CUBES = SIDE * SIDE, SENSORS = 4, PAIRS = CUBES * SENSORS };
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.max_bodies = CUBES + SENSORS;
    physd_connection *c = connect_with(options);
    cr_assert_eq(read_balance(c), 0);
    for (uint32_t i = 0; i < CUBES; i++) {
        const uint32_t x = i % SIDE, z = i / SIDE;
        add_cube(c, i, POINT(2.0 * x, 0, 2.0 * z));
    }
    const physd_shape_def zone = physd_box(600, 9, 600);
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_STATIC;
    def.shape = &zone;
    def.sensor = true;
    for (uint32_t i = 0; i < SENSORS; i++)
        MUST(c, physd_add_body(c, CUBES + i, &def, NULL));
    run_ticks(c, 1);
    cr_assert_eq(read_balance(c), PAIRS);
    cr_assert_gt(counters_of(c).events_dropped, 0);
    MUST(c, physd_clear(c));
    settle(c);
    cr_assert_eq(read_balance(c), -PAIRS);
    disconnect(c);
}

Test(touch_set, for_a_late_client_and_through_reconnecting) {
    static game first = {.seed = 5}, late = {.seed = 6};
    daemon_process d = daemon_start(WORDS("--manual", "--max-bodies", "1024"));
    first.c = connect_to_daemon();
    play(&first, 120);
    late.c = connect_to_daemon();
    expect_true_set(&late);
    cr_assert_gt(late.count, 0);
    disconnect(late.c);

    kill(d.pid, SIGKILL);
    await_child(d.pid);
    d = daemon_start(WORDS("--manual"));
    MUST(first.c, physd_reconnect(first.c, PATIENCE_MS, NULL, 0));
    expect_true_set(&first);
    cr_assert_eq(first.count, 0);
    play(&first, 30);
    disconnect(first.c);
    daemon_stop(&d);
}
