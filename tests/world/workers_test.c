// What worker threads take over from the thread that starts them.
#include "server/base/workers.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

TestSuite(workers, .timeout = 60);

typedef struct inheritance {
    cpu_set_t cores;
    sigset_t blocked;
    stack_t signal_stack;
    atomic_bool noted;
} inheritance;

// The caller holds on to its item, so the other thread must take one.
static void note_inheritance(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)begin, (void)end;
    inheritance *out = context;
    if (worker == 1) {
        sched_getaffinity(0, sizeof out->cores, &out->cores);
        pthread_sigmask(SIG_BLOCK, NULL, &out->blocked);
        sigaltstack(NULL, &out->signal_stack);
        atomic_store(&out->noted, true);
    }
    while (!atomic_load(&out->noted))
        sched_yield();
}

static void inspect_worker(inheritance *out) {
    workers *pool = workers_create(2);
    cr_assert(pool);
    workers_run(pool, note_inheritance, out, 0, 2, 1);
    workers_destroy(pool);
}

Test(workers, of_a_pinned_thread_get_the_cores_of_the_process_and_no_others) {
    cpu_set_t process, one, callers;
    cr_assert_eq(sched_getaffinity(0, sizeof process, &process), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    inheritance worker = {0};
    inspect_worker(&worker);
    cr_expect(CPU_EQUAL(&worker.cores, &process));
    cr_assert_eq(sched_getaffinity(0, sizeof callers, &callers), 0);
    cr_expect(CPU_EQUAL(&callers, &one));
}

Test(workers, block_signals_but_not_their_own_faults) {
    inheritance worker = {0};
    inspect_worker(&worker);
    cr_expect(sigismember(&worker.blocked, SIGINT) && sigismember(&worker.blocked, SIGALRM));
    cr_expect(!sigismember(&worker.blocked, SIGSEGV) && !sigismember(&worker.blocked, SIGFPE));
    cr_expect_not(worker.signal_stack.ss_flags & SS_DISABLE,
                  "a stack overflow could not be handled");
}
