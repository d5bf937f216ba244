#include "server/daemon/ticker.h"

#include "proto/error.h"
#include "server/base/thread.h"

#include <sys/eventfd.h>
#include <sys/prctl.h>

static void *run(void *argument) {
    ticker *t = argument;
    prctl(PR_SET_TIMERSLACK, 1UL); // by default every sleep may end 50 microseconds late
    const bell *doorbell = &service_state(t->service)->doorbell;
    for (;;) {
        const uint32_t seen = bell_read(doorbell);
        if (atomic_load(&t->stopping) || service_is_stopping(t->service))
            break;
        const uint64_t wake_ns = service_turn(t->service);
        if (wake_ns && !t->spin)
            bell_wait(doorbell, seen, wake_ns);
    }
    atomic_store(&t->ended, true);
    eventfd_write(t->news, 1);
    return NULL;
}

physd_status ticker_start(ticker *t, physd_error *error) {
    if (!thread_create(&t->thread, "physd-tick", run, t))
        return error_set(error, PHYSD_IO, "cannot start the tick thread");
    return PHYSD_OK;
}

void ticker_stop(ticker *t) {
    atomic_store(&t->stopping, true);
    bell_ring(&service_state(t->service)->doorbell);
    pthread_join(t->thread, NULL);
}
