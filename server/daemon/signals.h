// The signals that end a daemon.
#pragma once

#include "proto/physd_types.h"

#include <signal.h>

// From a daemon to its supervisor it means "ready", and the other way "stop".
#define SIGNAL_SUPERVISION SIGRTMIN

// SIGINT, SIGTERM, and SIGHUP unless that is ignored, as it is under nohup.
sigset_t signals_that_end(void);

// Gives a signalfd for those and for SIGCHLD. A supervised daemon ends only at its
// supervisor's word, so that a signal to the whole process group leaves the game its world. Call it
// before any thread is started, so that none of them takes a signal.
physd_status signals_catch(bool supervised, int *descriptor, physd_error *error);
