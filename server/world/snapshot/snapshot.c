// The sections of a snapshot, in their order. After the world itself come its checkpoints, each as
// its difference from the one before it.
#include "server/world/snapshot.h"

#include "proto/base/float_mode.h"
#include "proto/limit.h"
#include "proto/rules.h"
#include "server/world/snapshot/archive.h"

#define SELF saved_world

static const state_field world_fields[] = {
    STATE(info.tick),
    STATE(info.hash),
    STATE(info.config.rate_hz),
    STATE(info.config.substeps),
    STATE(info.config.max_bodies),
    STATE(info.config.max_contacts),
    STATE(info.config.max_joints),
    STATE(info.config.max_shapes),
    STATE(environment.gravity),
    STATE(environment.bounds_min),
    STATE(environment.bounds_max),
    STATE(environment.max_speed),
    STATE(environment.max_angular_speed),
};

#undef SELF
#define SELF lasting_force

static const state_field force_fields[] = {
    STATE(slot),
    STATE_WITH(ticks_left, 1, RANGE(1, UINT32_MAX)),
    STATE(force, WITHIN(MAX_FORCE)),
    STATE(torque, WITHIN(MAX_FORCE)),
};

const state_record saved_world_state[] = {STATE_RECORD(world_fields, 13, NULL), {0}};
const state_record lasting_force_state[] = {STATE_RECORD(force_fields, 4, NULL), {0}};

static void pass_forces(stream *s, saved_world *m) {
    if (s->reading) {
        uint32_t count = 0;
        for (stream ahead = *s; stream_left(&ahead) > 0; count++)
            pass_state(&ahead, lasting_force_state, &(lasting_force){0}, count);
        m->lasting_forces = recycler_take_zeroed(NULL, count * sizeof *m->lasting_forces);
        m->lasting_force_count = stream_got_memory(s, m->lasting_forces) ? count : 0;
    }
    for (uint32_t i = 0; i < m->lasting_force_count; i++)
        pass_state(s, lasting_force_state, &m->lasting_forces[i], i);
}

static void pass_saved_world(archive *a, saved_world *m, const saved_world *base) {
    stream *whole = archive_section(a, "world");
    pass_state(whole, saved_world_state, m, a->index);
    pass_slots(a, m, base);
    pass_forces(archive_section(a, "forces"), m);
    pass_laws(a, m, base);
    if (a->reading) {
        m->info.revision = a->revision;
        m->info.config.threads = 1;
        check_world(whole, m);
    }
    pass_history(a, m, base);
}

static void read_checkpoint_list(stream *s, saved_world *m) {
    uint32_t count;
    PASS(s, count);
    if (!stream_require(s, count <= LIMIT_CHECKPOINTS, "it lists too many"))
        return;
    m->checkpoints = recycler_take_zeroed(NULL, count * sizeof *m->checkpoints);
    if (!m->checkpoints)
        stream_got_memory(s, false);
    for (uint32_t i = 0; m->checkpoints && i < count; i++) {
        m->checkpoints[m->checkpoint_count++].saved = saved_world_create(NULL);
        stream_got_memory(s, m->checkpoints[i].saved);
    }
}

static void pass_checkpoints(archive *a, saved_world *m) {
    stream *s = archive_section(a, "checkpoints");
    if (a->reading && stream_left(s) > 0)
        read_checkpoint_list(s, m);
    else if (m->checkpoints)
        PASS(s, m->checkpoint_count);
    const saved_world *base = m;
    for (uint32_t i = 0; m->checkpoints && i < m->checkpoint_count && stream_ok(s); i++) {
        PASS(s, m->checkpoints[i].name);
        a->index++;
        pass_saved_world(a, m->checkpoints[i].saved, base);
        base = m->checkpoints[i].saved;
    }
}

static void pass_all(archive *a, saved_world *m) {
    FLOAT_MODE_SCOPE;
    geometries_open(a);
    pass_saved_world(a, m, NULL);
    pass_checkpoints(a, m);
    geometries_close(a);
}

physd_status snapshot_write(const saved_world *m, void **bytes, size_t *size, physd_error *error) {
    archive a;
    archive_begin_writing(&a, 1 + m->checkpoint_count);
    pass_all(&a, (saved_world *)m);
    archive_end_writing(&a, bytes, size);
    return archive_close(&a, error);
}

physd_status snapshot_read(const void *bytes, size_t size, saved_world **out, physd_error *error) {
    saved_world *m = saved_world_create(NULL);
    if (!m)
        return error_set(error, PHYSD_NO_MEMORY, "there is not enough memory for the snapshot");
    archive a;
    archive_begin_reading(&a, bytes, size);
    pass_all(&a, m);
    archive_end_reading(&a);
    if (a.error.status == PHYSD_OK)
        *out = m;
    else
        saved_world_release(m);
    return archive_close(&a, error);
}
