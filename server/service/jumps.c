// Jumps in time, as they concern the service.
#include "server/service/parts.h"

#include "proto/error.h"

void service_note_jump(service *s) {
    const world_summary now = world_summarize(s->world);
    s->publisher.summary.tick = now.tick;
    s->publisher.summary.epoch = now.epoch;
    s->changed = s->jumped = true;
}

static void land(service *s) {
    for (uint32_t slot = 0; slot < world_table_capacity(s->world, TABLE_SHAPE); slot++) {
        shape_row row;
        world_read_rows(s->world, TABLE_SHAPE, &slot, 1, &row);
        const physd_shape_id id = {slot, row.generation};
        if (row.state == SHAPE_BUILDING && !freight_brings(s, id))
            world_finish_shape(s->world, id, NULL);
    }
    service_note_jump(s);
    recorder_restored(s->recorder);
}

physd_status service_jump_to(service *s, const moment *m, physd_error *error) {
    TRY(world_restore(s->world, m, error));
    land(s);
    return PHYSD_OK;
}

physd_status service_load_moment(service *s, const moment *m, uint32_t epoch, physd_error *error) {
    TRY(world_start_from(s->world, m, error));
    land(s);
    world_begin_epoch(s->world, epoch);
    return PHYSD_OK;
}
