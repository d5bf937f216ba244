// physctl stop: ends the daemon, and returns once it has gone.
#include "tools/physctl/physctl.h"

#include "proto/error.h"

#include <unistd.h>

// A wait for a tick ends at once in a faulted world, which is then looked at until it has gone.
static bool has_gone(physd_connection *c) {
    enum { PAUSE_MS = 5 };
    physd_status status = physd_wait(c, PHYSD_WAIT_TICK, UINT64_MAX, PATIENCE_MS);
    for (uint32_t waited = 0; status == PHYSD_FAULTED && waited < PATIENCE_MS; waited += PAUSE_MS) {
        usleep(PAUSE_MS * 1000);
        if (physd_update(c) == PHYSD_DISCONNECTED)
            return true;
    }
    return status == PHYSD_DISCONNECTED;
}

physd_status command_stop(const invocation *call, physd_connection *c, physd_error *error) {
    TRY(explained(c, physd_stop(c), error));
    if (!has_gone(c))
        return error_set(error, PHYSD_TIMEOUT, "the daemon has not stopped after %u seconds",
                         PATIENCE_MS / 1000);
    physd_update(c); // its last frame says how its journal ended
    physd_journal_info journal;
    physd_journal(c, &journal, sizeof journal);
    if (journal.state == PHYSD_JOURNAL_FAILING)
        return error_set(error, PHYSD_IO,
                         "the daemon has stopped, but could not save the world: %s",
                         journal.trouble.message);
    puts(call->json ? "{\"ok\": true}" : "stopped");
    return PHYSD_OK;
}
