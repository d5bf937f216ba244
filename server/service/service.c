// Making and unmaking a service. Its turns are in turn.c.
#include "server/service/parts.h"

#include "proto/error.h"

#include <stdlib.h>

enum { LARGE_FOOTPRINT = 1 << 20 };

physd_status service_create(const service_config *config, service **out, physd_error *error) {
    service *s = calloc(1, sizeof *s);
    if (!s)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a world");
    s->config = *config;
    s->pace = (pace){.rate_hz = config->world.rate_hz, .manual = config->manual};
    physd_status status = world_create(&config->world, &s->world, error);
    if (status == PHYSD_OK)
        status = publisher_open(&s->publisher, s->world, config, error);
    if (status != PHYSD_OK) {
        service_destroy(s);
        return status;
    }
    s->shape_builder = s->question_builder = s->files.tasks =
        (task_thread){.name = "physd-builder", .finished = &s->publisher.header->doorbell};
    s->files.tasks.name = "physd-files";
    stats_open(s);
    *out = s;
    return PHYSD_OK;
}

physd_status service_load(service *s, const order *o, physd_error *error) {
    return order_build_and_apply(s->world, o, error);
}

void service_close(service *s, const char *close_reason) {
    roster_add_arrivals(s);
    service_publish(s);
    for (uint32_t i = 0; i < s->roster.count; i++)
        peer_close(s->roster.active[i], close_reason);
}

void service_destroy(service *s) {
    s->stopping = true;
    task_thread_stop(&s->shape_builder);
    task_thread_stop(&s->question_builder);
    roster_free(s);
    schedule_free(s);
    uploads_free(s);
    files_free(s);
    request_pool_free(&s->requests);
    publisher_close(&s->publisher);
    if (s->world)
        world_destroy(s->world);
    free(s);
}

void service_discard(service *s, request *p) {
    if (request_footprint(p) > LARGE_FOOTPRINT && !s->stopping)
        builder_give(&s->shape_builder, p, REQUEST_DISCARDED);
    else
        request_give_back(&s->requests, p);
}

state_header *service_state(const service *s) {
    return s->publisher.header;
}

bool service_is_stopping(const service *s) {
    return s->stopping;
}

bool service_next_notice(service *s, notice_kind kind, physd_error *out) {
    struct notice *n = &s->notices[kind];
    if (!atomic_load(&n->unread))
        return false;
    *out = n->message;
    atomic_store(&n->unread, false);
    return true;
}
