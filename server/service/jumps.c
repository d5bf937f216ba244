// Jumps in time, as they concern the service.
#include "server/service/parts.h"

#include "proto/error.h"

void service_note_jump(service *s) {
    const world_summary now = world_summarize(s->world);
    s->publisher.summary.tick = now.tick;
    s->publisher.summary.epoch = now.epoch;
    s->changed = s->jumped = true;
}

static void give_up_unless_coming(void *context, physd_shape_id id) {
    if (!upload_is_coming(context, id))
        upload_give_up(context, id);
}

static void land(service *s) {
    world_each_unfinished_shape(s->world, give_up_unless_coming, s);
    service_note_jump(s);
}

physd_status service_jump_to(service *s, const saved_world *m, note_draft file,
                             physd_error *error) {
    recording_recall(s, file);
    const physd_status status = world_restore(s->world, m, error);
    if (status == PHYSD_OK)
        land(s);
    else
        recorder_retract(s->recorder);
    recorder_commit(s->recorder);
    return status;
}

physd_status service_load_saved(service *s, const saved_world *m, recovery *r, physd_error *error) {
    TRY(world_start_from(s->world, m, error));
    if (r)
        TRY(service_resume(s, r, error));
    land(s);
    world_begin_epoch(s->world, r ? r->epoch : 1);
    return PHYSD_OK;
}
