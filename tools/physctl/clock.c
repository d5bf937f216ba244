// physctl pause, resume, step and seek. Each prints the tick, and whether the clock runs.
#include "tools/physctl/physctl.h"

#include "proto/error.h"

#include <inttypes.h>
#include <stdlib.h>

static void print_clock(const invocation *call, const physd_connection *c) {
    physd_frame_info frame;
    physd_world_info world;
    physd_frame(c, &frame, sizeof frame);
    physd_world(c, &world, sizeof world);
    if (!call->json) {
        printf("%s at tick %" PRIu64 "\n", world.manual ? "paused" : "running", frame.tick);
        return;
    }
    json_writer w = {.stream = stdout};
    json_begin_object(&w, NULL);
    write_hash(&w, c);
    json_write_bool(&w, "manual", world.manual);
    json_end_object(&w);
}

physd_status command_pause(const invocation *call, physd_connection *c, physd_error *error) {
    TRY(await_order(c, physd_set_manual_stepping(c, true), PATIENCE_MS, error));
    print_clock(call, c);
    return PHYSD_OK;
}

physd_status command_resume(const invocation *call, physd_connection *c, physd_error *error) {
    TRY(await_order(c, physd_set_manual_stepping(c, false), PATIENCE_MS, error));
    print_clock(call, c);
    return PHYSD_OK;
}

physd_status command_step(const invocation *call, physd_connection *c, physd_error *error) {
    TRY(await_order(c, physd_step(c, call->number), PHYSD_FOREVER, error));
    print_clock(call, c);
    return PHYSD_OK;
}

physd_status command_seek(const invocation *call, physd_connection *c, physd_error *error) {
    TRY(await_order(c, physd_seek(c, strtoull(call->argument, NULL, 10)), PHYSD_FOREVER, error));
    print_clock(call, c);
    return PHYSD_OK;
}
