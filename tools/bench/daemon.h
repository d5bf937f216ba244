// A real daemon in another process, in a folder of its own, and a connection to it.
#pragma once

#include "client/physd.h"

#include <sys/types.h>

typedef struct bench_daemon {
    pid_t pid;
    physd_connection *c;
    char folder[32];
} bench_daemon;

// `flag` may be NULL; a `value` of 0 is left out.
bench_daemon start_daemon(const char *path, const char *flag, uint32_t value);
void stop_daemon(bench_daemon d);

// All that is resident of a process, the shared segments included.
double resident_bytes(pid_t pid);
