#include "server/service/in_process.h"

#include "server/service/parts.h"
#include "server/world/hosting.h"

frames_memory *service_state_memory(service *s) {
    return &s->publisher.memory;
}

// Each clerk starts a new thread with its next errand.
void service_forget_threads(service *s) {
    s->shape_builder.started = s->question_builder.started = s->files.clerk.started = false;
    world_forget_threads(s->world);
}
