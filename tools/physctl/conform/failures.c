// The check that a failed substep leaves a law's state as it was. The kit cannot make a law fail,
// so it gives it every reason to, and watches each call.
#include "tools/physctl/conform/kit.h"

#include "proto/definitions.h"
#include "server/participant/law_api.h"

#include <stdio.h>

enum { SWOLLEN_STATES = 8 }; // for each law

// A law's substep has no room for a context, and a check has its process to itself.
static struct {
    trial *trial;
    world *world;
    physd_law watched[LIMIT_LAWS];
    const physd_law *real[LIMIT_LAWS];
    physd_law_host host;
    const char *hardship;
    uint32_t failures;
} watch;

static physd_law_result watched_substep(void *self, physd_substep *step) {
    const participant *p = ((law_substep *)step)->law;
    const uint32_t index = (uint32_t)(p->code - watch.watched);
    trial_note(watch.trial, watch.world, index, watch.hardship);
    blob *before = state_now(p);
    step->host = &watch.host;
    const physd_law_result result = watch.real[index]->substep(self, step);
    watch.failures += result != PHYSD_LAW_OK;
    if (result != PHYSD_LAW_OK && !watch.trial->finding->breach.status && !state_is(p, before))
        trial_breach(watch.trial, watch.world, index,
                     "changed its state in a substep that failed, when it %s", watch.hardship);
    blob_release(before);
    return result;
}

// ---- Hardships ----------------------------------------------------------------------------------

static void fill_fields(world *w, physd_fix even, physd_fix odd) {
    const field_list *fields = &w->laws.active.fields;
    for (uint32_t i = 0; i < fields->count; i++)
        for (uint32_t k = 0; k < fields->all[i]->view.count; k++)
            field_store(fields->all[i], k, k % 2 ? odd : even);
}

static void largest_fields(world *w) {
    fill_fields(w, PHYSD_FIX_MAX, PHYSD_FIX_MAX);
}

static void jagged_fields(world *w) {
    fill_fields(w, PHYSD_FIX_MIN, PHYSD_FIX_MAX);
}

static void apply(world *w, order o) {
    world_apply(w, &o, NULL, NULL, &(physd_error){0});
}

static void wild_bodies(world *w) {
    const float speed = (float)LIMIT_SPEED;
    apply(w, (order){.set_speed_caps = {OP_SET_SPEED_CAPS, speed, speed}});
    physd_body_def def = *(const physd_body_def *)body_def_schema.defaults;
    def.velocity = def.angular_velocity = (vec3){speed / 2, -speed / 2, speed / 2};
    def.mass = (float)LIMIT_MASS;
    const uint32_t changes =
        PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_ANGULAR_VELOCITY | PHYSD_SET_BODY_MASS;
    for (uint32_t slot = 0; slot < w->config.max_bodies; slot++)
        if (body_responds(&w->sim, slot))
            apply(w, (order){.set_body = {OP_SET_BODY, body_id(&w->sim, slot), def, changes}});
}

static void no_bodies(world *w) {
    for (uint32_t slot = 0; slot < w->config.max_bodies; slot++)
        if (has_body(&w->sim, slot))
            apply(w, (order){.remove = {OP_REMOVE, body_id(&w->sim, slot)}});
}

static physd_status refuse_push(physd_substep *step, uint32_t slot, const physd_fix3 *amount) {
    (void)step, (void)slot, (void)amount;
    return PHYSD_NOT_FOUND;
}

static void refused_forces(world *w) {
    (void)w;
    watch.host.add_force = watch.host.add_torque = refuse_push;
}

static physd_status refuse_buffer(physd_substep *step, uint32_t id, physd_buffer **out) {
    (void)step, (void)id, (void)out;
    return PHYSD_DENIED;
}

static void refused_writes(world *w) {
    (void)w;
    watch.host.get_buffer = refuse_buffer;
}

static const struct {
    const char *name;
    void (*impose)(world *w);
} hardships[] = {
    {"ran with every sample at the end of the range", largest_fields},
    {"ran with samples at both ends of the range", jagged_fields},
    {"ran with bodies at the limits of mass and speed", wild_bodies},
    {"ran with no bodies", no_bodies},
    {"had its forces refused", refused_forces},
    {"had its buffers refused", refused_writes},
};

// ---- The check ----------------------------------------------------------------------------------

static physd_status run_watched(world *w, const char *hardship, uint32_t ticks) {
    watch.hardship = hardship;
    for (uint32_t i = 0; i < law_count(w); i++) {
        watch.watched[i] = *(watch.real[i] = law_at(w, i)->code);
        watch.watched[i].substep = watched_substep;
        law_at(w, i)->code = &watch.watched[i];
    }
    trial_step(w, ticks);
    for (uint32_t i = 0; i < law_count(w); i++)
        law_at(w, i)->code = watch.real[i];
    watch.host = law_host;
    return watch.trial->finding->breach.status;
}

// Makes one word of a law's state nearly as large as can be. False if the law will not have that.
static bool swell_state(trial *t, participant *p, const blob *state) {
    blob *swollen = state->size >= 8 ? blob_create(state->bytes, state->size) : NULL;
    if (!swollen)
        return false;
    memset(swollen->bytes + 8 * trial_roll(t, state->size / 8), 0x7f, 8);
    const bool accepted = participant_check_state(p, swollen, NULL) == PHYSD_OK;
    if (accepted)
        participant_read_state(p, swollen);
    blob_release(swollen);
    return accepted;
}

physd_status check_failures(trial *t) {
    watch.trial = t;
    watch.host = law_host;
    saved_world *saved;
    TRY(trial_world(t, 0, &watch.world));
    TRY(run_watched(watch.world, "ran in the scene", t->ticks / 2));
    TRY(world_capture(watch.world, false, &saved, &t->finding->breach));
    TRY(run_watched(watch.world, "ran in the scene", t->ticks - t->ticks / 2));
    for (size_t i = 0; i < sizeof hardships / sizeof *hardships; i++) {
        TRY(trial_go_to(t, watch.world, saved));
        hardships[i].impose(watch.world);
        TRY(run_watched(watch.world, hardships[i].name, 2));
    }
    for (uint32_t i = 0; i < SWOLLEN_STATES * law_count(watch.world); i++) {
        const uint32_t law = i / SWOLLEN_STATES;
        TRY(trial_go_to(t, watch.world, saved));
        trial_note(t, watch.world, law, "was given a state with a huge number in it");
        if (swell_state(t, law_at(watch.world, law), saved->laws.laws[law].state))
            TRY(run_watched(watch.world, "ran after a law's state was given a huge number", 1));
    }
    if (watch.failures > 0)
        snprintf(t->finding->remark, sizeof t->finding->remark, "%u substeps failed",
                 watch.failures);
    else
        snprintf(t->finding->remark, sizeof t->finding->remark,
                 "nothing made a substep fail, so this says little");
    return PHYSD_OK;
}
