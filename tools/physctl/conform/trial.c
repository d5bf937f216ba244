// What the checks share.
#include "tools/physctl/conform/kit.h"

#include "server/runtime/unpack.h"

#include <stdarg.h>
#include <stdio.h>

physd_status trial_world(trial *t, uint32_t ticks, world **out) {
    physd_error *error = &t->finding->breach;
    snprintf(t->finding->doing, sizeof t->finding->doing, "a law was running in the scene");
    TRY(world_create(&t->config, out, error));
    for (uint32_t i = 0; i < t->scene->count; i++)
        if (order_build_and_apply(*out, &t->scene->entries[i].order, error) != PHYSD_OK)
            return t->scene->path ? scene_blame(t->scene, i, error) : error->status;
    trial_step(*out, ticks);
    return PHYSD_OK;
}

void trial_step(world *w, uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        world_step(w, &(physd_error){0});
        w->laws.fault = (physd_fault){0};
        world_take_changes(w);
    }
}

physd_status trial_go_to(trial *t, world *w, const saved_world *m) {
    for (uint32_t i = 0; i < law_count(w); i++)
        participant_touch(law_at(w, i));
    return world_start_from(w, m, &t->finding->breach);
}

blob *state_now(const participant *p) {
    physd_writer measure = {0};
    if (p->code->write_state)
        p->code->write_state(p->self, &measure);
    blob *state = blob_create(NULL, measure.size);
    if (!state)
        abort();
    if (p->code->write_state)
        p->code->write_state(p->self, &(physd_writer){state->bytes, state->size, 0});
    return state;
}

bool state_is(const participant *p, const blob *expected) {
    blob *found = state_now(p);
    const bool same = blob_equals(found, expected);
    blob_release(found);
    return same;
}

// Knuth's multiplier for MMIX.
uint64_t trial_roll(trial *t, uint64_t bound) {
    t->dice = t->dice * 6364136223846793005ULL + 1442695040888963407ULL;
    return (t->dice >> 24) % bound;
}

void trial_note(trial *t, const world *w, uint32_t law, const char *doing) {
    snprintf(t->finding->doing, sizeof t->finding->doing, "law %u (%s) %s", law,
             law_at(w, law)->code->name, doing);
}

physd_status trial_breach(trial *t, const world *w, uint32_t law, const char *format, ...) {
    physd_error *breach = &t->finding->breach;
    *breach = (physd_error){.status = PHYSD_INVALID};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(breach->message, sizeof breach->message, format, arguments);
    va_end(arguments);
    error_prefix(breach, "law %u (%s) ", law, law_at(w, law)->code->name);
    return PHYSD_INVALID;
}
