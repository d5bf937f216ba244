// A thread for errands that would hold up a tick. It starts with its first errand, and runs them in
// the order given. Handing one over takes no lock.
#pragma once

#include "shm/bell.h"

#include <pthread.h>
#include <stdbool.h>

// Stands first in the struct that says what to do. It is the clerk's until `run` is called.
typedef struct errand {
    void (*run)(struct errand *self, bool stopping);
    struct errand *next;
} errand;

// It begins zeroed, but for the first two members.
typedef struct clerk {
    const char *name;
    bell *finished; // rung after each errand
    bell work;
    errand *_Atomic errands; // the newest first
    _Atomic bool stopping;
    bool started;
    pthread_t thread;
} clerk;

void clerk_give(clerk *c, errand *e);

// Returns when all errands have been run, those that had not begun with `stopping` set.
void clerk_stop(clerk *c);
