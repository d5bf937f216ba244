#include "server/service/service.h"

#include "server/service/parts.h"
#include "server/world/world.h"

frames_memory *service_state_memory(service *s) {
    return &s->publisher.memory;
}

// It starts a new thread with its next task.
static void forget_thread(task_thread *c) {
    c->started = false;
    c->tasks = NULL;
}

// A half-built shape is in an unknown state, so its memory is leaked rather than freed.
void service_forget_threads(service *s) {
    forget_thread(&s->shape_builder);
    forget_thread(&s->question_builder);
    forget_thread(&s->files.tasks);
    world_forget_threads(s->world);
    for (upload *u = s->building.first; u; u = u->next) {
        if (u->request->stage != REQUEST_READY) {
            u->request->arena = (buffer){0};
            u->request->has_shape = false;
        }
    }
}

void service_resume_builds(service *s) {
    for (upload *u = s->shape_builder.started ? NULL : s->building.first; u; u = u->next)
        if (u->request->stage != REQUEST_READY)
            builder_give(&s->shape_builder, u->request, REQUEST_PREPARING);
}
