// The parent of a daemon and of its game. It holds nothing but their process ids, so it can outlive
// either: it passes signals on to the game, and starts a daemon that has crashed again.
#pragma once

#include <stdbool.h>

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
