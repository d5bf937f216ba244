#include "client/place.h"

#include "proto/error.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct watch {
    struct watch *next;
    void *context;
    void (*in_child)(void *context);
} watch;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // held across a fork
static watch *watches;
static bool has_handlers;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static void run_in_child(void) {
    for (const watch *w = watches; w; w = w->next)
        w->in_child(w->context);
    unlock();
}

static void install_handlers(void) {
    has_handlers = pthread_atfork(lock, unlock, run_in_child) == 0;
}

physd_status fork_watch(void *context, void (*in_child)(void *context), physd_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    watch *w = has_handlers ? malloc(sizeof *w) : NULL;
    if (!w)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a connection");
    lock();
    *w = (watch){watches, context, in_child};
    watches = w;
    unlock();
    return PHYSD_OK;
}

void fork_unwatch(const void *context) {
    lock();
    watch **at = &watches;
    while (*at && (*at)->context != context)
        at = &(*at)->next;
    watch *w = *at;
    if (w)
        *at = w->next;
    unlock();
    free(w);
}
