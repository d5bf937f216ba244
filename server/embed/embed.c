// The embedded place: the daemon's own service, in private memory, run on the caller's thread.
#include "client/place.h"

#include "proto/base/float_mode.h"
#include "proto/capacity.h"
#include "proto/error.h"
#include "server/service/service.h"
#include "shm/clock.h"

#include <fcntl.h>

const bool embedded_place_is_linked = true;

static bool serve(void *context) {
    FLOAT_MODE_SCOPE;
    service *s = context;
    const bell *doorbell = &service_state(s)->doorbell;
    service_resume_builds(s);
    while (!service_is_stopping(s)) {
        const uint32_t seen = bell_read(doorbell);
        const service_activity activity = service_serve(s);
        if (service_is_stopping(s))
            service_close(s, "the embedded world was stopped");
        if (activity != SERVICE_BUILDING)
            return activity == SERVICE_BUSY;
        // An answer is due by the time its ticket is returned, so this waits for the shape.
        bell_wait(doorbell, seen, NEVER_NS);
    }
    return false;
}

// The time is read once, so that ticks slower than the clock cannot keep the caller here.
static void show(void *context) {
    FLOAT_MODE_SCOPE;
    service *s = context;
    const uint64_t now_ns = clock_now_ns();
    while (service_keep_time(s, now_ns))
        continue;
    service_publish(s);
}

static bool attach(const place *self, uint64_t number, int descriptor) {
    const int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return own >= 0 && service_attach(self->context, self->peer, number, own);
}

static void go_on_in_child(void *context) {
    service_forget_threads(context);
}

static void destroy(void *context) {
    fork_unwatch(context);
    service_destroy(context);
}

static uint32_t given_or(uint32_t given, uint32_t otherwise) {
    return given ? given : otherwise;
}

static world_config configure(const physd_options *options) {
    world_config config = world_config_defaults();
    config.rate_hz = given_or(options->rate_hz, config.rate_hz);
    config.substeps = given_or(options->substeps, config.substeps);
    config.threads = given_or(options->threads, config.threads);
    config.max_bodies = given_or(options->max_bodies, config.max_bodies);
    config.max_contacts = given_or(options->max_contacts, config.max_contacts);
    config.max_joints = given_or(options->max_joints, default_joints(config.max_bodies));
    config.max_shapes = given_or(options->max_shapes, config.max_shapes);
    config.max_table_mib = given_or(options->max_table_mib, config.max_table_mib);
    config.laws = options->laws;
    return config;
}

physd_status embedded_place_open(const physd_options *options, place *out, physd_error *error) {
    FLOAT_MODE_SCOPE;
    const service_config config = {.world = configure(options),
                                   .manual = options->place == PHYSD_PLACE_EMBEDDED,
                                   .io = "none",
                                   .open_disk = disk_open_plain};
    service *s;
    TRY(service_create(&config, &s, error));
    service_start(s);

    welcome w = {0};
    admission admitted;
    const new_client who = {options->observer ? CLIENT_OBSERVER : CLIENT_DRIVER,
                            .name = options->client_name};
    physd_status status = service_admit(s, who, &admitted, &w, error);
    if (status == PHYSD_OK)
        status = fork_watch(s, go_on_in_child, error);
    if (status != PHYSD_OK) {
        service_destroy(s);
        return status;
    }
    service_state(s)->lifeline.words[w.lifeline_word] =
        1; // it lives for as long as its only reader
    *out = (place){.welcome = w,
                   .state = service_state_memory(s),
                   .channel = admitted.channel,
                   .context = s,
                   .peer = admitted.peer,
                   .attach = attach,
                   .serve = serve,
                   .show = show,
                   .close = destroy};
    return PHYSD_OK;
}
