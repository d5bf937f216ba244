// A plug-in that kills its process: at once on the order "fault", and in the next tick, by using
// up its stack, on "deep". It refuses "no", but not in a rehearsal. With $CRASH_REPORTER it
// handles its own fault, as a sanitizer would.
#include "proto/physd_law.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// Exits with 42 for a true fault, and with 43 for a signal that was sent.
static void report(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    _exit(info->si_code > 0 ? 42 : 43);
}

__attribute__((constructor)) static void install_reporter(void) {
    const struct sigaction action = {.sa_sigaction = report, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (getenv("CRASH_REPORTER"))
        sigaction(SIGSEGV, &action, NULL);
}

static void *create(physd_setup *setup) {
    return PHYSD_NEW(setup, bool, 1);
}

// NOLINTNEXTLINE(misc-no-recursion)
static uint64_t descend(const volatile uint64_t *above) {
    const volatile uint64_t depth = *above + 1;
    return depth ? descend(&depth) + depth : 0;
}

static physd_law_result substep(void *is_doomed, physd_substep *step) {
    (void)step;
    if (*(bool *)is_doomed)
        descend(&(uint64_t){0});
    return PHYSD_LAW_OK;
}

static physd_status take_order(void *is_doomed, physd_request *request) {
    if (request->size == sizeof "fault")
        raise(SIGSEGV);
    if (request->size == sizeof "no")
        return physd_refuse(request, PHYSD_INVALID, "no");
    *(bool *)is_doomed = true;
    return PHYSD_OK;
}

static physd_status rehearse(void *self, physd_request *request) {
    (void)self, (void)request;
    return PHYSD_OK;
}

static void end_rehearsal(void *self) {
    (void)self;
}

static const physd_law crash = {
    PHYSD_LAW_HEAD,     .kind = 0x63726173,  .name = "crash",      .create = create,
    .substep = substep, .order = take_order, .rehearse = rehearse, .end_rehearsal = end_rehearsal};

PHYSD_EXPORT_LAWS(&crash);
