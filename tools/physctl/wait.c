// physctl wait: returns once a daemon that is starting takes clients.
#include "tools/physctl/physctl.h"

#include <unistd.h>

physd_status command_wait(const invocation *call, physd_error *error) {
    enum { USUAL_SECONDS = 10, PAUSE_MS = 10 };
    uint64_t left_ms = 1000 * (uint64_t)(call->argument ? call->number : USUAL_SECONDS);
    physd_connection *c = NULL;
    for (physd_status status; (status = physd_connect(&call->options, &c, error)) != PHYSD_OK;) {
        if (status != PHYSD_NO_DAEMON || left_ms == 0)
            return status;
        usleep(PAUSE_MS * 1000);
        left_ms -= PAUSE_MS;
    }
    physd_close(c, 0, NULL);
    puts(call->json ? "{\"ok\": true}" : "ready");
    return PHYSD_OK;
}
