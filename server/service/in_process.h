// What a service does only for a client in its own process.
#pragma once

#include "server/service/service.h"
#include "shm/frames_memory.h"

// The state segment, which that client reads through the service's own mappings.
frames_memory *service_state_memory(service *s);

// In the child of a fork, which has none of its threads. No errand may be awaited.
void service_forget_threads(service *s);
