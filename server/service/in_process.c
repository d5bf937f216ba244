#include "server/service/in_process.h"

#include "server/service/parts.h"
#include "server/world/hosting.h"

frames_memory *service_state_memory(service *s) {
    return &s->publisher.memory;
}

// It starts a new thread with its next task.
static void forget_thread(task_thread *c) {
    c->started = false;
    c->tasks = NULL;
}

// What a builder was in the middle of cannot even be freed.
void service_forget_threads(service *s) {
    forget_thread(&s->shape_builder);
    forget_thread(&s->question_builder);
    forget_thread(&s->files.tasks);
    world_forget_threads(s->world);
    for (delivery *d = s->building.first; d; d = d->next) {
        if (d->parcel->stage != PARCEL_READY) {
            d->parcel->arena = (buffer){0};
            d->parcel->has_shape = false;
        }
    }
}

void service_resume_builds(service *s) {
    for (delivery *d = s->shape_builder.started ? NULL : s->building.first; d; d = d->next)
        if (d->parcel->stage != PARCEL_READY)
            builder_give(&s->shape_builder, d->parcel, PARCEL_PREPARING);
}
