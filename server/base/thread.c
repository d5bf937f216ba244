#include "server/base/thread.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// Linux keeps an affinity for each thread and none for the process. What taskset gave the process
// is therefore the main thread's affinity before the game has had time to change it.
static cpu_set_t process_cores;

__attribute__((constructor)) static void note_process_cores(void) {
    sched_getaffinity(getpid(), sizeof process_cores, &process_cores);
}

static bool caller_is_pinned(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1;
}

// A fault whose signal is blocked kills the process without running its crash handler.
static sigset_t all_signals_but_faults(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&signals, faults[i]);
    return signals;
}

typedef struct thread_job {
    void *(*run)(void *);
    void *argument;
} thread_job;

// A thread that has used up its stack can run a crash handler only on another.
static void *run_with_signal_stack(void *argument) {
    const thread_job job = *(thread_job *)argument;
    free(argument);
    char room[64 << 10];
    stack_t former;
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, &former);
    void *result = job.run(job.argument);
    sigaltstack(&former, NULL);
    return result;
}

bool thread_create(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    thread_job *job = malloc(sizeof *job);
    if (!job)
        return false;
    *job = (thread_job){run, argument};
    const sigset_t blocked = all_signals_but_faults();
    sigset_t callers;
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    const bool started = pthread_create(thread, NULL, run_with_signal_stack, job) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (!started) {
        free(job);
        return false;
    }
    pthread_setname_np(*thread, name);
    if (caller_is_pinned()) // the kernel still keeps the thread within a cpuset
        pthread_setaffinity_np(*thread, sizeof process_cores, &process_cores);
    return true;
}
