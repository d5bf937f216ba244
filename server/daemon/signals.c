#include "server/daemon/supervisor.h"

#include "proto/error.h"

#include <errno.h>
#include <string.h>
#include <sys/signalfd.h>

sigset_t signals_that_end(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    struct sigaction on_hang_up;
    if (sigaction(SIGHUP, NULL, &on_hang_up) != 0 || on_hang_up.sa_handler != SIG_IGN)
        sigaddset(&set, SIGHUP);
    return set;
}

physd_status signals_catch(bool supervised, int *descriptor, physd_error *error) {
    sigset_t caught = signals_that_end();
    if (supervised) {
        sigemptyset(&caught);
        sigaddset(&caught, SIGNAL_SUPERVISION);
    }
    sigaddset(&caught, SIGCHLD);
    sigset_t blocked = caught;
    sigaddset(&blocked, SIGPIPE); // a log that nobody reads any more is no reason to die
    sigaddset(&blocked, SIGXFSZ); // nor is a limit on the size of files
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    *descriptor = signalfd(-1, &caught, SFD_CLOEXEC);
    if (*descriptor < 0)
        return error_set(error, PHYSD_IO, "cannot catch signals: %s", strerror(errno));
    return PHYSD_OK;
}
