#include "server/base/workers.h"

#include "proto/base/float_mode.h"
#include "server/base/memory.h"
#include "server/base/thread.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

// Waking a worker can take longer than the loop that it is woken for. So it spins for some 100
// microseconds after a loop, and for up to a millisecond or two while more are expected.
enum { SPINS = 4000, EXPECTANT_SPINS = 10 * SPINS };

// Each worker has a share of a loop's blocks, the same in every loop of that length, so that it
// finds its data in its own cache. When its share is done, it takes from the others'.
typedef struct worker {
    _Alignas(CACHE_LINE) _Atomic uint32_t unclaimed;
    uint32_t end_block;
    _Atomic bool asleep;
    uint32_t index;
    workers *pool;
    sem_t alarm;
    pthread_t thread;
} worker;

struct workers {
    // The loop. It is read only by the holder of a claimed block, so while it cannot change.
    job *run;
    void *context;
    uint32_t begin, end, grain;

    uint32_t count, started;
    memory memory;
    _Atomic bool stopping, expectant;
    _Alignas(CACHE_LINE) _Atomic uint32_t round;
    _Alignas(CACHE_LINE) _Atomic uint32_t unfinished;
    worker all[];
};

static void spin_once(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

static bool claim(worker *owner, uint32_t *block) {
    uint32_t left = atomic_load_explicit(&owner->unclaimed, memory_order_relaxed);
    while (left > 0)
        if (atomic_compare_exchange_weak(&owner->unclaimed, &left, left - 1)) {
            *block = owner->end_block - left;
            return true;
        }
    return false;
}

static void work(workers *pool, uint32_t self) {
    uint32_t done = 0;
    for (uint32_t i = 0; i < pool->count; i++)
        for (uint32_t block; claim(&pool->all[(self + i) % pool->count], &block); done++) {
            const uint32_t begin = pool->begin + block * pool->grain;
            const uint32_t end = pool->end - begin > pool->grain ? begin + pool->grain : pool->end;
            pool->run(pool->context, begin, end, self);
        }
    if (done)
        atomic_fetch_sub(&pool->unfinished, done);
}

// The flag and the round are sequentially consistent: either the worker sees the new round, or
// start_round sees the flag. Whoever lowers the flag decides whether the alarm rings.
static void await_round(worker *self, uint32_t seen) {
    const workers *pool = self->pool;
    for (uint32_t spin = 0, until = SPINS; spin < until && spin < EXPECTANT_SPINS; spin++) {
        if (atomic_load(&pool->round) != seen)
            return;
        if (atomic_load_explicit(&pool->expectant, memory_order_relaxed))
            until = spin + SPINS;
        spin_once();
    }
    atomic_store(&self->asleep, true);
    if (atomic_load(&self->pool->round) == seen || !atomic_exchange(&self->asleep, false))
        while (sem_wait(&self->alarm) != 0) {
        }
}

static void start_round(workers *pool) {
    atomic_fetch_add(&pool->round, 1);
    for (worker *w = pool->all + 1; w < pool->all + pool->started; w++)
        if (atomic_load(&w->asleep) && atomic_exchange(&w->asleep, false))
            sem_post(&w->alarm);
}

static void *worker_main(void *argument) {
    worker *self = argument;
    float_mode_enter();
    for (;;) {
        const uint32_t round = atomic_load(&self->pool->round);
        if (atomic_load(&self->pool->stopping))
            return NULL;
        work(self->pool, self->index);
        await_round(self, round);
    }
}

void workers_run(workers *pool, job *run, void *context, uint32_t begin, uint32_t end,
                 uint32_t grain) {
    if (!pool || pool->count == 1 || end - begin <= grain) {
        run(context, begin, end, 0);
        return;
    }
    pool->run = run;
    pool->context = context;
    pool->begin = begin;
    pool->end = end;
    pool->grain = grain;
    const uint64_t blocks = (end - begin + grain - 1) / grain;
    atomic_store_explicit(&pool->unfinished, (uint32_t)blocks, memory_order_relaxed);
    for (uint32_t i = 0, first = 0; i < pool->count; i++) {
        const uint32_t end_block = (uint32_t)(blocks * (i + 1) / pool->count);
        pool->all[i].end_block = end_block;
        atomic_store_explicit(&pool->all[i].unclaimed, end_block - first, memory_order_release);
        first = end_block;
    }
    start_round(pool);
    work(pool, 0);
    for (uint32_t spin = 0; atomic_load(&pool->unfinished) > 0; spin++) {
        if (spin < SPINS / 8)
            spin_once();
        else
            sched_yield(); // the last block's worker may be waiting for this very core
    }
}

void workers_expect_more(workers *pool, bool expectant) {
    atomic_store_explicit(&pool->expectant, expectant, memory_order_relaxed);
}

static void start_threads(workers *pool) {
    for (; pool->started < pool->count; pool->started++) {
        worker *w = &pool->all[pool->started];
        w->index = pool->started;
        w->pool = pool;
        if (sem_init(&w->alarm, 0, 0) != 0 ||
            !thread_create(&w->thread, "physd-worker", worker_main, w))
            break;
    }
}

workers *workers_create(uint32_t count) {
    memory m = {0};
    workers *pool = memory_array(&m, 1, sizeof *pool + count * sizeof(worker));
    if (!pool)
        return NULL;
    pool->memory = m;
    pool->count = count;
    pool->started = 1;
    start_threads(pool);
    if (pool->started == count)
        return pool;
    workers_destroy(pool);
    return NULL;
}

void workers_destroy(workers *pool) {
    if (!pool)
        return;
    atomic_store(&pool->stopping, true);
    start_round(pool);
    for (worker *w = pool->all + 1; w < pool->all + pool->started; w++) {
        pthread_join(w->thread, NULL);
        sem_destroy(&w->alarm);
    }
    memory m = pool->memory;
    memory_free(&m);
}
