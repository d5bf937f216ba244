// physctl snapshot and restore. Each prints the tick and the hash.
#include "tools/physctl/physctl.h"

#include "proto/error.h"
#include "proto/formats/words.h"

#include <inttypes.h>

static void print_saved(const invocation *call, const char *verb, const physd_saved *saved) {
    if (!saved->exact)
        fprintf(stderr,
                "physctl: the snapshot was written by another engine revision (%u), so the hashes "
                "may differ from that run's\n",
                saved->revision);
    if (call->json) {
        json_writer w = {.stream = stdout};
        json_begin_object(&w, NULL);
        write_saved(&w, saved);
        json_end_object(&w);
        return;
    }
    print_harmless(stdout, call->argument);
    printf(": %s tick %" PRIu64 ", hash %016" PRIx64 ", %" PRIu64 " bytes\n", verb, saved->tick,
           saved->hash, saved->bytes);
}

physd_status command_snapshot(const invocation *call, physd_connection *c, physd_error *error) {
    physd_saved saved;
    TRY(explained(c, physd_snapshot_file(c, call->argument, PHYSD_FOREVER, &saved, sizeof saved),
                  error));
    print_saved(call, "saved", &saved);
    return PHYSD_OK;
}

physd_status command_restore(const invocation *call, physd_connection *c, physd_error *error) {
    physd_saved saved;
    TRY(explained(c, physd_restore_file(c, call->argument, PHYSD_FOREVER, &saved, sizeof saved),
                  error));
    print_saved(call, "restored", &saved);
    return PHYSD_OK;
}
