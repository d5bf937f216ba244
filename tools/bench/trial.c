// Timing a scene on physd and on a peer, by turns.
#include "tools/bench/bench.h"

#include "shm/clock.h"

#include <string.h>

// One engine's runs of one scene.
typedef struct trial {
    const engine *engine;
    void *world;
    double means[MAX_RUNS], tails[MAX_RUNS];
    uint64_t hash;
    double peak, mean;
    verdict verdict;
} trial;

typedef struct workspace {
    double *times;
    physd_pose *poses;
    float *distances;
} workspace;

// All runs are alike, so only the last is measured, between its timed ticks.
static void time_ticks(trial *t, const benchmark *b, const stage *s, const settings *set,
                       uint32_t run, workspace space) {
    enum { SCATTER = 7919 }; // a prime, so that no body is kicked twice
    const uint32_t ticks = set->ticks;
    uint64_t kicked = 0;
    double total = 0;
    for (uint32_t tick = 0; tick < ticks; tick++) {
        const uint64_t start = clock_now_ns();
        for (uint32_t i = 0; i < s->kicks; i++) // the first body is the ground
            t->engine->kick(t->world, (uint32_t)(1 + kicked++ * SCATTER % (s->body_count - 1)));
        if (s->first_walker)
            t->engine->walk(t->world, tick);
        if (s->first_walker && !s->hitbox_count)
            t->engine->cast(t->world, space.distances);
        if (s->is_powered)
            t->engine->pose(t->world, tick);
        if (s->first_car)
            t->engine->drive(t->world);
        t->engine->step(t->world);
        if (s->hitbox_count) // rays are checked by the last poses, and here the tick changes those
            t->engine->cast(t->world, space.distances);
        space.times[tick] = (double)(clock_now_ns() - start) / NS_PER_MS;
        total += space.times[tick];
        if (b->measure && run == set->runs - 1) {
            t->engine->read(t->world, space.poses);
            const double value = b->measure(s, (outcome){.poses = space.poses, .tick = tick});
            t->peak = fmax(t->peak, value);
            t->mean += value / ticks;
        }
    }
    t->means[run] = total / ticks;
    t->tails[run] = percentile(space.times, ticks, 0.99);
}

// Rays by themselves change nothing, so all their runs share one world. A tick after blasts
// shows what they did.
static void run_trial(trial *t, const benchmark *b, const stage *s, const settings *set,
                      uint32_t run, workspace space) {
    const bool only_rays = s->ray_count && !s->first_walker, last = run == set->runs - 1;
    if (!t->world) {
        t->world = t->engine->create(s, set->threads);
        for (uint32_t tick = 0; tick < s->untimed_ticks; tick++)
            t->engine->step(t->world);
    }
    if (only_rays) {
        const uint64_t start = clock_now_ns();
        t->engine->cast(t->world, space.distances);
        t->means[run] = (double)(clock_now_ns() - start) / NS_PER_US / s->ray_count;
        if (s->question == STAGE_BLAST)
            t->engine->step(t->world);
    } else {
        time_ticks(t, b, s, set, run, space);
    }
    const uint64_t hash = t->engine->hash ? t->engine->hash(t->world) : 0;
    if (run > 0 && hash != t->hash)
        die("two runs of %s ended with different hashes", b->name);
    t->hash = hash;
    if (last) {
        t->engine->read(t->world, space.poses);
        t->verdict =
            b->check(s, (outcome){space.poses, space.distances, t->peak, t->mean, set->ticks - 1});
    }
    if (!only_rays || s->question == STAGE_BLAST || last) {
        t->engine->destroy(t->world);
        t->world = NULL;
    }
}

static engine_result result_of(trial *t, uint32_t runs) {
    return (engine_result){percentile(t->means, runs, 0.5), percentile(t->tails, runs, 0.5),
                           t->verdict};
}

scene_result run_scene(const benchmark *b, const settings *set) {
    memory m = {0};
    stage s = {0};
    b->build(&s, &m);
    const workspace space = {must_allocate(&m, set->ticks, sizeof(double)),
                             must_allocate(&m, s.body_count, sizeof(physd_pose)),
                             must_allocate(&m, s.ray_count + 1, sizeof(float))};
    memset(space.distances, 0, s.ray_count * sizeof(float)); // so that no run pays for its pages
    trial ours = {.engine = &our_engine}, theirs = {.engine = set->peer};
    for (uint32_t run = 0; run < set->runs; run++) {
        run_trial(&ours, b, &s, set, run, space);
        if (set->peer)
            run_trial(&theirs, b, &s, set, run, space);
    }
    memory_free(&m);
    return (scene_result){b->name, b->target, ours.hash, result_of(&ours, set->runs),
                          result_of(&theirs, set->runs)};
}
