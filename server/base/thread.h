// Starts physd's own threads, which may live in a game's process.
#pragma once

#include <pthread.h>
#include <stdbool.h>

// The thread blocks all signals but those of its own faults, has a stack for their handlers, and
// does not share the core of a caller that is pinned to one. `name` has at most 15 bytes. False if
// the system refuses.
bool thread_create(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
