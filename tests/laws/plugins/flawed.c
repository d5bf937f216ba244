// A plug-in that breaks the contract in the one way that its setting `flaw` names.
#include "proto/physd_law.h"

#include <signal.h>

typedef enum flaw {
    SOUND,
    FAILS_AT_TICK_3, // which is within the contract
    SPOILS_ON_FAILURE,
    HIDES_STATE,
    KEEPS_ON_READ,
    MISREADS,
    TAKES_CUT_STATE,
    READS_PAST_END,
    CHANGES_IN_CHECK,
    TRUSTS_INDEX,
    USES_A_STATIC,
} flaw;

static const char *const flaws[] = {
    "none",
    "fails_at_tick_3",
    "spoils_on_failure",
    "hides_state",
    "keeps_on_read",
    "misreads",
    "takes_cut_state",
    "reads_past_end",
    "changes_in_check",
    "trusts_index",
    "uses_a_static",
    NULL,
};

typedef struct counter {
    struct {
        uint64_t calls, phase, origin;
    } state;
    uint64_t hidden;
    flaw flaw;
} counter;

enum { PHASES = 4 };

static void *create(physd_setup *setup) {
    static uint64_t made;
    counter *c = PHYSD_NEW(setup, counter, 1);
    if (c) {
        c->flaw = physd_read_choice(setup->settings, "flaw", SOUND, flaws);
        c->state.origin = c->flaw == USES_A_STATIC ? made++ : 0;
    }
    return c;
}

static physd_law_result substep(void *self, physd_substep *step) {
    counter *c = self;
    if (c->state.phase >= PHASES)
        raise(SIGSEGV); // as an index out of bounds might, but surely
    if (c->flaw == FAILS_AT_TICK_3 && step->tick == 3 && step->index == 2)
        return PHYSD_LAW_INVALID_STATE;
    c->state.calls += c->flaw == SPOILS_ON_FAILURE;
    const physd_fix3 force = {.x = physd_fix_from_int((int64_t)(c->hidden % 7))};
    if (physd_add_force(step, 1, force) != PHYSD_OK)
        return PHYSD_LAW_INVALID_STATE;
    c->state.calls++;
    c->state.phase = (c->state.phase + 1) % PHASES;
    c->hidden = c->flaw == HIDES_STATE || c->flaw == KEEPS_ON_READ ? c->hidden + 1 : 0;
    return PHYSD_LAW_OK;
}

static void observe(const void *self, physd_sink *sink) {
    physd_observe(sink, "calls", physd_fix_from_int((int64_t)((const counter *)self)->state.calls));
}

static void write_state(const void *self, physd_writer *out) {
    const counter *c = self;
    physd_put(out, &c->state, sizeof c->state);
}

static physd_state_verdict check_state(const void *self, physd_reader *in, size_t *expected) {
    counter *c = (counter *)self, found;
    *expected = sizeof c->state;
    if (c->flaw == READS_PAST_END)
        memcpy(&found.state, in->bytes, sizeof found.state);
    else
        physd_get(in, &found.state, sizeof found.state);
    c->state.calls += c->flaw == CHANGES_IN_CHECK && found.state.calls != c->state.calls;
    if (found.state.phase >= PHASES && c->flaw != TRUSTS_INDEX)
        return PHYSD_STATE_INVALID_VALUE;
    const bool fits = c->flaw == TAKES_CUT_STATE ? in->size <= *expected : in->size == *expected;
    return fits ? PHYSD_STATE_OK : PHYSD_STATE_WRONG_LENGTH;
}

static void read_state(void *self, physd_reader *in) {
    counter *c = self;
    physd_get(in, &c->state, sizeof c->state);
    c->state.calls += c->flaw == MISREADS;
    if (c->flaw == KEEPS_ON_READ)
        c->hidden += c->state.calls;
}

static const physd_law flawed = {
    PHYSD_LAW_HEAD,
    .kind = 99,
    .name = "flawed",
    .create = create,
    .substep = substep,
    .observe = observe,
    .write_state = write_state,
    .check_state = check_state,
    .read_state = read_state,
};

PHYSD_EXPORT_LAWS(&flawed);
