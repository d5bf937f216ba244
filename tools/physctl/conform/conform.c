// physctl conform: runs each check of the kit in a process of its own, so that a law which crashes
// or hangs is a result like any other.
#include "tools/physctl/physctl.h"

#include "proto/definitions.h"
#include "proto/formats/words.h"
#include "server/participant/catalogue.h"
#include "tools/physctl/conform/kit.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_TICKS = 60, PATIENCE_S = 300 };

static const struct {
    const char *key, *title;
    kit_check *run;
} checks[] = {
    {"failure", "unchanged after a failure", check_failures},
    {"round_trip", "state round trip", check_round_trip},
    {"damage", "cut and altered states", check_damage},
    {"second_run", "same bits on a second run", check_second_run},
};

enum { CHECK_COUNT = sizeof checks / sizeof *checks };

// ---- Running ------------------------------------------------------------------------------------

static void explain_death(int status, finding *f) {
    f->doing[sizeof f->doing - 1] = 0;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        error_set(&f->breach, PHYSD_TIMEOUT, "no end after %d s, when %.180s", PATIENCE_S,
                  f->doing);
    else
        error_set(&f->breach, PHYSD_INVALID, "a crash (%.32s) when %.180s",
                  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited", f->doing);
}

static physd_status run_apart(kit_check *check, trial t, physd_error *error) {
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_S);
        check(&t);
        t.finding->finished = true;
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return error_set(error, PHYSD_IO, "cannot run a check: %s", strerror(errno));
    if (!t.finding->finished)
        explain_death(status, t.finding);
    return PHYSD_OK;
}

// A scene that does not load is the user's mistake, not a law's breach.
static physd_status check_scene(trial *t) {
    world *w;
    TRY(trial_world(t, 0, &w));
    if (law_count(w) > 0)
        return PHYSD_OK;
    return error_set(&t->finding->breach, PHYSD_INVALID,
                     "there is no law to check; give a scene that has one, or --law FILE.so");
}

// ---- Reporting ----------------------------------------------------------------------------------

static void print_findings(const finding *findings) {
    for (uint32_t i = 0; i < CHECK_COUNT; i++) {
        const finding *f = &findings[i];
        printf("%-27s %s: ", checks[i].title, f->breach.status ? "FAILED" : "ok");
        print_harmless(stdout, f->breach.status ? f->breach.message : f->remark);
        putchar('\n');
    }
}

static void write_findings(const finding *findings, uint32_t breaches) {
    json_writer w = {.stream = stdout};
    json_begin_object(&w, NULL);
    json_write_bool(&w, "ok", breaches == 0);
    for (uint32_t i = 0; i < CHECK_COUNT; i++) {
        const finding *f = &findings[i];
        json_begin_object(&w, checks[i].key);
        json_write_bool(&w, "ok", f->breach.status == PHYSD_OK);
        json_write_text(&w, "message", f->breach.status ? f->breach.message : f->remark);
        json_end_object(&w);
    }
    json_end_object(&w);
}

// Sets `breaches` once the checks have run. There is a finding for each, and one for the scene.
static physd_status run_kit(trial t, finding *findings, uint32_t *breaches, physd_error *error) {
    t.finding = &findings[CHECK_COUNT];
    TRY(run_apart(check_scene, t, error));
    if (t.finding->breach.status != PHYSD_OK)
        return (*error = t.finding->breach).status;
    for (uint32_t i = 0; i < CHECK_COUNT; i++) {
        t.finding = &findings[i];
        TRY(run_apart(checks[i].run, t, error));
        *breaches += findings[i].breach.status != PHYSD_OK;
    }
    return PHYSD_OK;
}

// ---- The scene ----------------------------------------------------------------------------------

// A floor, some bodies that fall on it, and each law of the plug-ins with no settings.
static scene plain_scene(const physd_law *const *laws) {
    enum { BODIES = 5 };
    static const physd_shape_def floor = {sizeof floor, PHYSD_SHAPE_BOX, .size = {40, 2, 40}},
                                 crate = {sizeof crate, PHYSD_SHAPE_BOX, .size = {1, 1, 1}},
                                 ball = {sizeof ball, PHYSD_SHAPE_SPHERE, .radius = 0.5f};
    static scene_entry entries[BODIES + CATALOGUE_SIZE];
    scene s = {.entries = entries};
    for (; s.count < BODIES; s.count++) {
        physd_body_def def = *(const physd_body_def *)body_def_schema.defaults;
        def.type = s.count == 0 ? PHYSD_BODY_STATIC : PHYSD_BODY_DYNAMIC;
        def.shape = s.count == 0 ? &floor : s.count % 2 ? &crate : &ball;
        def.position = (point){0.3 * s.count, 1.5 * s.count - 3, 0.1 * s.count};
        entries[s.count].order.add_body =
            (add_body_order){OP_ADD_BODY, {s.count, PHYSD_ANY_GENERATION}, def};
    }
    for (; *laws; laws++)
        entries[s.count++].order.add_law = (add_law_order){OP_ADD_LAW, (*laws)->name, NULL};
    return s;
}

static world_config config_for(const physd_options *o, const scene *s) {
    world_config c = world_config_defaults();
    c.rate_hz = o->rate_hz ? o->rate_hz : c.rate_hz;
    c.substeps = o->substeps ? o->substeps : c.substeps;
    c.max_bodies = scene_capacity(s->needs.bodies, o->max_bodies ? o->max_bodies : c.max_bodies);
    c.max_joints = scene_capacity(s->needs.joints, o->max_joints ? o->max_joints : c.max_joints);
    c.max_shapes = scene_capacity(s->needs.shapes, o->max_shapes ? o->max_shapes : c.max_shapes);
    c.max_contacts = o->max_contacts;
    c.max_table_mib = o->max_table_mib;
    c.simd = o->simd;
    c.laws = o->laws;
    return c;
}

static physd_status conform(const invocation *call, const scene *s, uint32_t *breaches,
                            physd_error *error) {
    const size_t size = (CHECK_COUNT + 1) * sizeof(finding);
    finding *findings = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (findings == MAP_FAILED)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for the findings");
    const trial t = {s, config_for(&call->options, s),
                     .ticks = call->kit_ticks ? call->kit_ticks : DEFAULT_TICKS};
    const physd_status status = run_kit(t, findings, breaches, error);
    if (status == PHYSD_OK && call->json)
        write_findings(findings, *breaches);
    else if (status == PHYSD_OK)
        print_findings(findings);
    munmap(findings, size);
    return status;
}

physd_status command_conform(const invocation *call, physd_error *error) {
    scene s = call->argument ? (scene){0} : plain_scene(call->options.laws);
    uint32_t breaches = 0;
    physd_status status = call->argument ? scene_load(call->argument, &s, error) : PHYSD_OK;
    if (status == PHYSD_OK)
        status = conform(call, &s, &breaches, error);
    scene_free(&s);
    if (status != PHYSD_OK && call->json) {
        json_writer w = {.stream = stdout};
        json_begin_object(&w, NULL);
        write_failure(&w, error);
        json_end_object(&w);
    }
    if (status != PHYSD_OK || breaches == 0)
        return status;
    return error_set(error, PHYSD_INVALID, "%u of %d checks failed", breaches, CHECK_COUNT);
}
