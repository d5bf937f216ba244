// The parent of a daemon and of its game. It holds nothing but their process ids, so it can outlive
// either: it passes signals on to the game, and starts a daemon that has crashed again.
#pragma once

#include "proto/physd_types.h"

#include <signal.h>

// A daemon's exit status after a stop at which its journal could not save the world.
enum { EXIT_UNSAVED = 3 };

// Returns, as fork does, more than once. In each daemon that it starts, it returns true, and
// says whether the game is already running. In the supervisor it returns false when all is over,
// with the status to exit with.
//
// `game` ends with NULL, and its first word is looked up in $PATH. It gets $PHYSD_NAME.
bool supervise(char *const *game, const char *world_name, bool *is_restart, int *exit_status);

// For such a daemon, once clients can connect.
void supervisor_tell_ready(void);

// ---- The signals that end a daemon --------------------------------------------------------------

// From a daemon to its supervisor it means "ready", and the other way "stop".
#define SIGNAL_SUPERVISION SIGRTMIN

// SIGINT, SIGTERM, and SIGHUP unless that is ignored, as it is under nohup.
sigset_t signals_that_end(void);

// Gives a signalfd for those and for SIGCHLD. A supervised daemon ends only at its
// supervisor's word, so that a signal to the whole process group leaves the game its world. Call it
// before any thread is started, so that none of them takes a signal.
physd_status signals_catch(bool supervised, int *descriptor, physd_error *error);
