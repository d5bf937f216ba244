// What a service does only for a client in its own process.
#pragma once

#include "server/service/service.h"
#include "shm/frames_memory.h"

// The state segment, which that client reads through the service's own mappings.
frames_memory *service_state_memory(service *s);

// In the child of a fork, which has none of its threads. Between calls only a shared shape can be
// building. This starts no thread, as the child may be about to exec.
void service_forget_threads(service *s);

// Starts again the builds that the above has cut off, if any.
void service_resume_builds(service *s);
