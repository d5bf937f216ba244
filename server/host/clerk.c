#include "server/host/clerk.h"

#include "server/base/thread.h"
#include "shm/clock.h"

static void do_errand(clerk *c, errand *e) {
    e->run(e, atomic_load(&c->stopping));
    bell_ring(c->finished);
}

static errand *take_oldest_first(clerk *c) {
    errand *oldest = NULL;
    for (errand *e = atomic_exchange(&c->errands, NULL), *older; e; e = older) {
        older = e->next;
        e->next = oldest;
        oldest = e;
    }
    return oldest;
}

static void *run(void *argument) {
    clerk *c = argument;
    for (;;) {
        const uint32_t seen = bell_read(&c->work);
        const bool stopping = atomic_load(&c->stopping);
        for (errand *e = take_oldest_first(c), *next; e; e = next) {
            next = e->next;
            do_errand(c, e);
        }
        if (stopping)
            return NULL;
        bell_wait(&c->work, seen, NEVER_NS);
    }
}

void clerk_give(clerk *c, errand *e) {
    if (!c->started && !(c->started = thread_create(&c->thread, c->name, run, c))) {
        do_errand(c, e); // a late tick is better than a lost order
        return;
    }
    e->next = atomic_load(&c->errands);
    while (!atomic_compare_exchange_weak(&c->errands, &e->next, e))
        continue;
    bell_ring(&c->work);
}

void clerk_stop(clerk *c) {
    if (!c->started)
        return;
    atomic_store(&c->stopping, true);
    bell_ring(&c->work);
    pthread_join(c->thread, NULL);
    c->started = false;
}
