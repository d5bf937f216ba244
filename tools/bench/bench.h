// What the parts of the benchmark share.
#pragma once

#include "server/base/memory.h"
#include "tools/bench/report.h"
#include "tools/bench/stage.h"

typedef struct settings {
    uint32_t runs, threads, ticks;
    const engine *peer; // or NULL
    const char *daemon_path;
} settings;

// ---- scenes.c -----------------------------------------------------------------------------------

typedef struct outcome {
    const physd_pose *poses; // by body
    const float *distances;  // by ray
    double peak, mean;       // of the scene's measure, over all the timed ticks
    uint32_t tick;           // the last that was run
} outcome;

typedef struct benchmark {
    const char *name;
    void (*build)(stage *s, memory *m);
    verdict (*check)(const stage *s, outcome end);
    double target; // for the peer's time over ours; 0 for a scene that is run only when named
    double (*measure)(const stage *s, outcome now); // taken after every tick; or NULL
} benchmark;

// Ends with one that has no name.
extern const benchmark benchmarks[];

// NULL if there is none.
const benchmark *benchmark_named(const char *name);

void build_rollback(stage *s, memory *m);

// ---- questions.c --------------------------------------------------------------------------------

// These time questions in place of ticks. It ends as `benchmarks` does.
extern const benchmark question_benchmarks[];

// ---- people.c -----------------------------------------------------------------------------------

double furthest_off_the_ground(const stage *s, outcome now);

// ---- trial.c ------------------------------------------------------------------------------------

scene_result run_scene(const benchmark *b, const settings *set);

// ---- brute_force.c ------------------------------------------------------------------------------

// Tries one in `step` of the stage's rays against every body and triangle.
uint32_t count_wrong_rays(const stage *s, outcome end, uint32_t step);

// ---- ours.c -------------------------------------------------------------------------------------

extern const engine our_engine;

physd_connection *our_connection(void *world);

// An empty embedded world, with room for at least so many.
physd_connection *must_embed(uint32_t threads, uint32_t bodies, uint32_t joints);

// Adds the stage's bodies and joints to an empty world.
void set_stage(physd_connection *c, const stage *s);

// ---- The other figures, which each reports ------------------------------------------------------

void measure_threads(const settings *set);
void measure_scale(const settings *set);
void measure_growth(const settings *set);
void measure_heaps(const settings *set);
void measure_hubs(const settings *set);
void measure_media(const settings *set);
void measure_hitboxes(const settings *set);
void measure_memory(const settings *set);
void measure_rollback(const settings *set);
void measure_past(const settings *set);
void measure_laws(const settings *set);
void measure_models(const settings *set);
void measure_journal(const settings *set);
void measure_colliders(const settings *set);
void measure_observers(const settings *set);
void measure_streaming(const settings *set);
void measure_link(const settings *set);
void measure_downtown(const settings *set);
void measure_arterials(const settings *set);
void measure_metropolis(const settings *set);
void measure_scatter(const settings *set);
void measure_zones(const settings *set);

// ---- common.c -----------------------------------------------------------------------------------

enum { MAX_RUNS = 99 };

__attribute__((format(printf, 1, 2), noreturn)) void die(const char *format, ...);

// Dies with the connection's error unless the status is PHYSD_OK.
void must(const physd_connection *c, physd_status status);

// Waits for the orders so far, and dies if one was refused.
void must_settle(physd_connection *c);

// Zeroed; dies if there is no memory.
void *must_allocate(memory *m, size_t count, size_t size);

// The least value that this fraction of them do not exceed. Sorts them.
double percentile(double *values, uint32_t count, double fraction);
