// The start and the end of a service's journal.
#include "server/service/parts.h"

#include "proto/error.h"

physd_status service_record(service *s, const journal_config *config, physd_error *error) {
    TRY(recorder_open(config, s->world, &s->publisher.header->doorbell, &s->recorder, error));
    recorder_poll(s->recorder, &s->publisher.summary.journal);
    return PHYSD_OK;
}

void service_end_journal(service *s) {
    // The next run must not find the bodies of a game that ended a moment before its daemon.
    for (uint32_t i = 0; i < s->roster.count; i++)
        if (atomic_load(&s->roster.seated[i]->hung_up))
            estate_settle(s, s->roster.seated[i], NEVER_NS);
    if (s->recorder)
        service_publish(s);
    recorder_close(s->recorder);
    s->recorder = NULL;
}

void service_salvage(service *s) {
    recorder_salvage(s->recorder);
}
