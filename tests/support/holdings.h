// What a process holds, as /proc tells it.
#pragma once

#include <sys/types.h>

typedef struct holdings {
    long descriptors, mappings, threads;
    long shared_mappings;        // of memfds
    long memory_kib, shared_kib; // resident: its own, and that of the memfds
} holdings;

holdings holdings_of(pid_t process);
