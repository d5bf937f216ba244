// Lets a place mend what the child of a fork inherits of it.
#pragma once

#include "proto/physd_types.h"

// `in_child` runs before fork returns there, so it may do only what a signal handler may.
physd_status fork_watch(void *context, void (*in_child)(void *context), physd_error *error);

// Does nothing for a context that is not watched.
void fork_unwatch(const void *context);
