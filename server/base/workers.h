// Threads that help the caller through a loop.
//
// The caller never waits for a worker to turn up: it takes whatever has not been claimed. So a
// worker that is asleep, or whose core the game is using, costs nothing but its help.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { WORKERS_MAX = 64 };

typedef struct workers workers;

// Does the items from `begin` up to `end`. No two calls at a time have the same `worker`.
typedef void job(void *context, uint32_t begin, uint32_t end, uint32_t worker);

// `count` includes the caller, who is worker 0. NULL if the system refuses.
workers *workers_create(uint32_t count);
void workers_destroy(workers *pool);

// Returns when all items are done, in blocks of `grain`. With no pool, the caller does them all.
void workers_run(workers *pool, job *run, void *context, uint32_t begin, uint32_t end,
                 uint32_t grain);

// While this is set, a worker that has helped with one loop stays awake for longer.
void workers_expect_more(workers *pool, bool expectant);
