// The check of states that are cut, too long or altered. An altered one may well be a sound state;
// a law that accepts it must then hold just that, and run on without a crash.
#include "tools/physctl/conform/kit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CUTS = 48,
    ALTERATIONS = 256,
    RUNS = 24,         // of the altered states that are accepted, so many also run a tick
    BUDGET = 64 << 20, // bytes that a law is asked to check; a large state gets fewer tries
    LONGEST_EXCESS = 64,
};

typedef struct victim {
    trial *trial;
    world *world;
    const saved_world *saved;
    uint32_t law;
    const blob *state;
    unsigned char *fence; // a page that cannot be read starts here
    uint32_t refused, accepted;
} victim;

// The copy ends at the fence, so that reading past its end is a crash.
static unsigned char *fenced_copy(const victim *v, size_t size) {
    memset(v->fence - size, 0, size);
    return memcpy(v->fence - size, v->state->bytes, size < v->state->size ? size : v->state->size);
}

static physd_state_verdict judge(const victim *v, const unsigned char *bytes, size_t size) {
    const participant *p = law_at(v->world, v->law);
    return p->code->check_state(p->self, &(physd_reader){bytes, size, 0}, &(size_t){0});
}

static physd_status try_length(victim *v, size_t size) {
    if (size == v->state->size || judge(v, fenced_copy(v, size), size) != PHYSD_STATE_OK) {
        v->refused += size != v->state->size;
        return PHYSD_OK;
    }
    return trial_breach(v->trial, v->world, v->law, "accepts %zu bytes of a state that has %zu",
                        size, v->state->size);
}

// Counts and sizes tend to come first, so half of the damage is done there.
static size_t alter(trial *t, unsigned char *bytes, size_t size) {
    const size_t at = trial_roll(t, trial_roll(t, 2) && size > 64 ? 64 : size);
    const size_t length = 1U << trial_roll(t, 4);
    if (trial_roll(t, 2))
        bytes[at] ^= (unsigned char)(1U << trial_roll(t, 8));
    else
        memset(bytes + at, trial_roll(t, 2) ? 0xff : 0x7f, length < size - at ? length : size - at);
    return at;
}

static physd_status try_alteration(victim *v) {
    const size_t size = v->state->size;
    unsigned char *bytes = fenced_copy(v, size);
    const size_t at = alter(v->trial, bytes, size);
    trial_note(v->trial, v->world, v->law, "was checking an altered state");
    if (judge(v, bytes, size) != PHYSD_STATE_OK) {
        v->refused++;
        return PHYSD_OK;
    }
    participant *p = law_at(v->world, v->law);
    if (!state_is(p, v->state))
        return trial_breach(v->trial, v->world, v->law, "changes its state in check_state");
    trial_note(v->trial, v->world, v->law, "was given an altered state that it had accepted");
    blob *altered = blob_create(bytes, size);
    if (!altered)
        abort();
    participant_read_state(p, altered);
    const bool holds = state_is(p, altered);
    blob_release(altered);
    if (!holds)
        return trial_breach(v->trial, v->world, v->law,
                            "accepts a state that was altered at byte %zu, and then holds another",
                            at);
    if (v->accepted++ < RUNS)
        trial_step(v->world, 1);
    return trial_go_to(v->trial, v->world, v->saved);
}

static physd_status damage(victim *v) {
    const size_t size = v->state->size, page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t room = (size + LONGEST_EXCESS + page - 1) / page * page;
    unsigned char *bytes =
        mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED || mprotect(bytes + room, page, PROT_NONE) != 0)
        return error_set(&v->trial->finding->breach, PHYSD_NO_MEMORY,
                         "there is no memory to check");
    v->fence = bytes + room;

    trial_note(v->trial, v->world, v->law, "was checking a state of the wrong length");
    const size_t tries = 8 + BUDGET / room;
    for (size_t step = 1; step <= LONGEST_EXCESS; step *= 4) {
        TRY(try_length(v, size + step));
        TRY(try_length(v, size > step ? size - step : 0));
    }
    for (size_t i = 0; size > 0 && i < CUTS && i < tries; i++)
        TRY(try_length(v, i == 0 ? 0 : trial_roll(v->trial, size)));
    for (size_t i = 0; size > 0 && i < ALTERATIONS && i < tries; i++)
        TRY(try_alteration(v));
    return PHYSD_OK;
}

physd_status check_damage(trial *t) {
    victim v = {.trial = t};
    saved_world *saved;
    TRY(trial_world(t, t->ticks / 2, &v.world));
    TRY(world_capture(v.world, false, &saved, &t->finding->breach));
    v.saved = saved;
    for (v.law = 0; v.law < law_count(v.world); v.law++) {
        v.state = saved->laws.laws[v.law].state;
        if (law_at(v.world, v.law)->code->check_state)
            TRY(damage(&v));
    }
    snprintf(t->finding->remark, sizeof t->finding->remark, "%u refused, %u held as they were",
             v.refused, v.accepted);
    return PHYSD_OK;
}
