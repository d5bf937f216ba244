#include "server/runtime/task_thread.h"

#include "server/base/thread.h"
#include "shm/clock.h"

static void do_task(task_thread *c, task *e) {
    e->run(e, atomic_load(&c->stopping));
    bell_ring(c->finished);
}

static task *take_oldest_first(task_thread *c) {
    task *oldest = NULL;
    for (task *e = atomic_exchange(&c->tasks, NULL), *older; e; e = older) {
        older = e->next;
        e->next = oldest;
        oldest = e;
    }
    return oldest;
}

static void *run(void *argument) {
    task_thread *c = argument;
    for (;;) {
        const uint32_t seen = bell_read(&c->work);
        const bool stopping = atomic_load(&c->stopping);
        for (task *e = take_oldest_first(c), *next; e; e = next) {
            next = e->next;
            do_task(c, e);
        }
        if (stopping)
            return NULL;
        bell_wait(&c->work, seen, NEVER_NS);
    }
}

void task_thread_give(task_thread *c, task *e) {
    if (!c->started && !(c->started = thread_create(&c->thread, c->name, run, c))) {
        do_task(c, e); // a late tick is better than a lost order
        return;
    }
    e->next = atomic_load(&c->tasks);
    while (!atomic_compare_exchange_weak(&c->tasks, &e->next, e))
        continue;
    bell_ring(&c->work);
}

void task_thread_stop(task_thread *c) {
    if (!c->started)
        return;
    atomic_store(&c->stopping, true);
    bell_ring(&c->work);
    pthread_join(c->thread, NULL);
    c->started = false;
}
