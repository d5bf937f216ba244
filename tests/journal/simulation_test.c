// The whole system from one seed: several clients give random orders and questions to a journaling
// daemon, with checkpoints, rewinds, snapshots, restores, disconnects and restarts. A model says
// which ids must work. PHYSD_TEST_SEED=7 runs another seed, and PHYSD_TEST_ROUNDS=9999 a longer
// run.
//
// Each client's burst of orders is taken before the next begins, so a seed always gives one run.
#include "tests/journal/playroom.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

JOURNAL_SUITE(simulation);

enum { CLIENTS = 3, SLOTS = 24, MEMORIES = 3, IDS = 4096 };

// What the world must be like.
typedef struct model {
    bool exists;
    uint64_t tick, hash; // the hash only for one that is kept
    uint32_t occupants[SLOTS];
} model;

typedef struct client {
    physd_connection *c;
    physd_frame_info seen;
    uint32_t event_epoch;
} client;

typedef struct simulation {
    uint64_t seed, round;
    unsigned short random[3];
    daemon_process daemon;
    client clients[CLIENTS];
    model now, checkpoints[MEMORIES], snapshots[MEMORIES];
    int files[MEMORIES];
    uint32_t epoch, newest[SLOTS];
    physd_body_id ids[IDS]; // the last that were issued
    uint32_t id_count;
} simulation;

#define HOLDS(s, invariant)                                                               \
    ({                                                                                    \
        if (!(invariant))                                                                 \
            cr_assert_fail("PHYSD_TEST_SEED=%llu, round %llu: %s does not hold",          \
                           (unsigned long long)(s)->seed, (unsigned long long)(s)->round, \
                           #invariant);                                                   \
    })

static uint32_t below(simulation *s, uint32_t bound) {
    return (uint32_t)nrand48(s->random) % bound;
}

static physd_point anywhere(simulation *s) {
    const uint32_t n = below(s, 1000000);
    return POINT(n % 100 * 0.04, 1 + n % 9973 * 4e-4, n % 101 * 0.04);
}

static bool lives(const simulation *s, physd_body_id id) {
    return id.generation && s->now.occupants[id.slot] == id.generation;
}

// Half of the time one that lives, and else any that was ever issued.
static physd_body_id some_id(simulation *s) {
    const uint32_t slot = below(s, SLOTS);
    if (s->now.occupants[slot] && below(s, 2))
        return (physd_body_id){slot, s->now.occupants[slot]};
    return s->ids[below(s, (uint32_t)min_u64(s->id_count, IDS))];
}

// ---- Actions: each returns the number of refusals that it must cause ----------------------------

static physd_body_id issue(simulation *s, physd_connection *c, uint32_t slot) {
    const physd_shape_def shapes[] = {physd_sphere(0.5f), physd_box(1, 0.6f, 0.8f),
                                      physd_cylinder(0.4f, 1), physd_cone(0.4f, 1)};
    physd_body_def def = physd_body_defaults();
    def.shape = &shapes[below(s, 4)];
    def.scale.y = below(s, 2) ? 1 : -1;
    def.position = anywhere(s);
    physd_body_id id;
    HOLDS(s, physd_add_body(c, slot, &def, &id) == PHYSD_OK);
    return id;
}

static uint32_t add(simulation *s, physd_connection *c) {
    const uint32_t slot = below(s, SLOTS);
    if (s->now.occupants[slot])
        physd_remove(c, physd_slot(slot));
    const physd_body_id id = s->ids[s->id_count++ % IDS] = issue(s, c, slot);
    HOLDS(s, id.generation > s->newest[slot]);
    s->now.occupants[slot] = s->newest[slot] = id.generation;
    return 0;
}

static uint32_t remove_one(simulation *s, physd_connection *c) {
    const physd_body_id id = some_id(s);
    const bool lived = lives(s, id);
    physd_remove(c, id);
    if (lived)
        s->now.occupants[id.slot] = 0;
    return !lived;
}

// One stale id spoils the whole group.
static uint32_t push_two(simulation *s, physd_connection *c) {
    const physd_body_id a = some_id(s), b = some_id(s);
    physd_begin_group(c);
    physd_apply_impulse(c, a, VEC(100, 900, 0), NULL);
    physd_apply_force(c, b, VEC(0, 5000, -900), NULL, 1 + below(s, 30));
    physd_end_group(c);
    return !lives(s, a) || !lives(s, b);
}

static uint32_t step(simulation *s, physd_connection *c) {
    const uint32_t ticks = 1 + below(s, 8);
    physd_step(c, ticks);
    s->now.tick += ticks;
    return 0;
}

static uint32_t ask(simulation *s, physd_connection *c) {
    const physd_point at = anywhere(s);
    const physd_ticket ticket = ask_down(c, at.x, at.z);
    physd_hit hit = await_hit(c, ticket);
    HOLDS(s, hit.found && hit.tick == s->now.tick && hit.epoch == s->epoch);
    HOLDS(s, hit.body.slot == SLOTS || lives(s, hit.body));
    HOLDS(s, physd_poll_hit(c, ticket, &hit, sizeof hit) == PHYSD_GONE);
    return 0;
}

static physd_frame_info synced_frame(simulation *s, physd_connection *c) {
    HOLDS(s, physd_sync(c, PATIENCE_MS) == PHYSD_OK);
    return frame_of(c);
}

static uint32_t keep(simulation *s, physd_connection *c) {
    const uint32_t name = below(s, MEMORIES);
    physd_checkpoint(c, name);
    s->now.hash = synced_frame(s, c).hash;
    s->checkpoints[name] = s->now;
    return 0;
}

static uint32_t release(simulation *s, physd_connection *c) {
    const uint32_t name = below(s, MEMORIES);
    const bool existed = s->checkpoints[name].exists;
    physd_release_checkpoint(c, name);
    s->checkpoints[name].exists = false;
    return !existed;
}

// Half of the time the next orders follow before the client has seen the jump.
static void arrive(simulation *s, physd_connection *c, const model *then) {
    s->now = *then;
    s->epoch++;
    if (below(s, 2))
        HOLDS(s, synced_frame(s, c).hash == then->hash);
}

static uint32_t rewind_to(simulation *s, physd_connection *c) {
    const uint32_t name = below(s, MEMORIES);
    physd_rewind(c, name);
    if (s->checkpoints[name].exists)
        arrive(s, c, &s->checkpoints[name]);
    return !s->checkpoints[name].exists;
}

static uint32_t save(simulation *s, physd_connection *c) {
    const uint32_t which = below(s, MEMORIES);
    physd_ticket ticket = 0;
    physd_saved saved;
    physd_snapshot(c, s->files[which], &ticket);
    physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS);
    HOLDS(s, physd_poll_saved(c, ticket, &saved, sizeof saved) == PHYSD_OK);
    HOLDS(s, saved.tick == s->now.tick);
    s->now.hash = saved.hash;
    s->snapshots[which] = s->now;
    return 0;
}

static uint32_t load(simulation *s, physd_connection *c) {
    const uint32_t which = below(s, MEMORIES);
    physd_ticket ticket = 0;
    HOLDS(s, physd_restore(c, s->files[which], &ticket) == PHYSD_OK);
    if (s->snapshots[which].exists)
        arrive(s, c, &s->snapshots[which]);
    physd_forget(c, ticket);
    return 0;
}

// ---- Invariants ---------------------------------------------------------------------------------

static void check_events(simulation *s, client *who) {
    physd_event e;
    for (uint32_t n = 0; physd_contact_events(who->c, &e, 1, sizeof e, &n) == PHYSD_OK && n;) {
        HOLDS(s, e.epoch == who->event_epoch + (e.kind == PHYSD_EVENT_TIME_JUMP));
        who->event_epoch = e.epoch;
    }
    HOLDS(s, who->event_epoch == s->epoch);
}

static void check_mirror(simulation *s, client *who, physd_connection *author) {
    physd_connection *c = who->c;
    HOLDS(s, physd_update(c) == PHYSD_OK);
    const physd_frame_info frame = frame_of(c);
    HOLDS(s, frame.serial >= who->seen.serial && frame.hash == frame_of(author).hash);
    HOLDS(s, frame.tick == s->now.tick && frame.epoch == s->epoch);
    who->seen = frame;
    for (uint32_t i = 0; i < min_u64(s->id_count, IDS); i++)
        HOLDS(s, physd_has_body(c, s->ids[i]) == lives(s, s->ids[i]));
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        HOLDS(s, physd_has_body(c, physd_slot(slot)) == (s->now.occupants[slot] != 0));
        if (!s->now.occupants[slot])
            continue;
        const physd_body_state mine = state_of(c, physd_slot(slot)),
                               theirs = state_of(author, physd_slot(slot));
        HOLDS(s, !mine.pending && isfinite(mine.position.y) && mine.position.y > -1);
        HOLDS(s, mine.position.x == theirs.position.x && mine.shape == theirs.shape);
        uint32_t touches[2];
        physd_contacts(c, mine.body, NULL, 0, 0, &touches[0]);
        physd_contacts(author, mine.body, NULL, 0, 0, &touches[1]);
        HOLDS(s, touches[0] == touches[1]);
    }
    check_events(s, who);
}

// ---- The run ------------------------------------------------------------------------------------

static void join(client *who) {
    who->c = connect_to_daemon();
    who->seen = frame_of(who->c);
    who->event_epoch = who->seen.epoch;
}

// It leaves a question and an open group behind, neither of which may count.
static void leave(simulation *s, client *who) {
    ask_down(who->c, 0, 0);
    physd_begin_group(who->c);
    physd_clear(who->c);
    HOLDS(s, physd_close(who->c, PATIENCE_MS, NULL) == PHYSD_OK);
}

static void start(simulation *s) {
    s->daemon = START_JOURNALING("--journal-every", "100", "--threads", below(s, 2) ? "1" : "2");
    for (client *who = s->clients; who < s->clients + CLIENTS; who++)
        join(who);
    HOLDS(s, s->clients[0].seen.epoch >= s->epoch);
    s->epoch = s->clients[0].seen.epoch;
}

static uint64_t stop(simulation *s) {
    HOLDS(s, physd_update(s->clients[0].c) == PHYSD_OK);
    const uint64_t hash = frame_of(s->clients[0].c).hash;
    for (client *who = s->clients; who < s->clients + CLIENTS; who++)
        leave(s, who);
    daemon_stop(&s->daemon);
    return hash;
}

static void play_round(simulation *s) {
    static uint32_t (*const actions[])(simulation *, physd_connection *) = {
        add, add, add,  remove_one, push_two,  push_two,  step, step, step,
        ask, ask, keep, release,    rewind_to, rewind_to, save, load};
    client *who = &s->clients[below(s, CLIENTS)];
    HOLDS(s, physd_update(who->c) == PHYSD_OK);
    uint32_t refusals = 0;
    for (uint32_t left = 1 + below(s, 8); left > 0; left--)
        refusals += actions[below(s, sizeof actions / sizeof *actions)](s, who->c);
    synced_frame(s, who->c);
    for (physd_error refusal; physd_next_refusal(who->c, &refusal); refusals--)
        HOLDS(s, refusals > 0 && refusal.status == PHYSD_NOT_FOUND);
    HOLDS(s, refusals == 0);
    for (client *other = s->clients; other < s->clients + CLIENTS; other++)
        if (other == who || below(s, 2))
            check_mirror(s, other, who->c);

    if (below(s, 20) == 0) {
        leave(s, who);
        join(who);
    } else if (below(s, 100) == 0) {
        const uint64_t hash = stop(s);
        start(s);
        HOLDS(s, s->clients[0].seen.hash == hash);
    }
}

static uint64_t setting(const char *name, uint64_t usual) {
    const char *given = getenv(name);
    return given ? strtoull(given, NULL, 10) : usual;
}

Test(simulation, invariants_hold_and_the_journal_replays) {
    static simulation run;
    simulation *s = &run;
    s->seed = setting("PHYSD_TEST_SEED", 1);
    memcpy(s->random, &s->seed, sizeof s->random);
    s->now.exists = true;
    for (int i = 0; i < MEMORIES; i++)
        s->files[i] = memfd_create("snapshot", MFD_CLOEXEC);
    start(s);
    add_ground(s->clients[0].c, SLOTS);
    add(s, s->clients[0].c);
    settle(s->clients[0].c);
    for (const uint64_t rounds = setting("PHYSD_TEST_ROUNDS", 400); s->round < rounds; s->round++)
        play_round(s);
    const uint64_t hash = stop(s);

    const session again = session_open("physctl", WORDS("replay", journal_path(), "--json"), NULL);
    const outcome end = session_close(&again);
    HOLDS(s, end.status == 0 && hash_in(end.output.bytes) == hash);
}
