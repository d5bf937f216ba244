// physctl check: builds a scene in a world of its own, which finds all that the daemon would.
#include "tools/physctl/physctl.h"

#include "proto/error.h"
#include "proto/formats/words.h"

physd_status command_check(const invocation *call, physd_error *error) {
    physd_connection *c = NULL;
    TRY(open_embedded(call->options, call->argument, &c, error));
    physd_world_info world;
    physd_world(c, &world, sizeof world);
    if (call->json) {
        json_writer w = {.stream = stdout};
        json_begin_object(&w, NULL);
        json_write_bool(&w, "ok", true);
        json_write_count(&w, "bodies", world.bodies);
        json_write_count(&w, "joints", world.joints);
        write_hash(&w, c);
        json_end_object(&w);
    } else {
        print_harmless(stdout, call->argument);
        printf(": ok, %u %s, %u %s\n", world.bodies, world.bodies == 1 ? "body" : "bodies",
               world.joints, world.joints == 1 ? "joint" : "joints");
    }
    return physd_close(c, PATIENCE_MS, error);
}
