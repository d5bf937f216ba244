// The sections of a snapshot, in their order. After the moment itself come its checkpoints, each as
// its difference from the moment before it.
#include "server/world/snapshot.h"

#include "proto/float_mode.h"
#include "proto/limit.h"
#include "server/world/snapshot/archive.h"

#include <stdlib.h>

static void pass_world(stream *s, moment *m) {
    PASS(s, m->info.tick);
    PASS(s, m->info.hash);
    PASS(s, m->info.config.rate_hz);
    PASS(s, m->info.config.substeps);
    PASS(s, m->info.config.max_bodies);
    PASS(s, m->info.config.max_contacts);
    PASS(s, m->info.config.max_joints);
    PASS(s, m->info.config.max_shapes);
    PASS(s, m->environment.gravity);
    PASS(s, m->environment.bounds_min);
    PASS(s, m->environment.bounds_max);
    PASS(s, m->environment.max_speed);
    PASS(s, m->environment.max_angular_speed);
}

static void pass_forces(stream *s, moment *m) {
    enum { FORCE_BYTES = 32 };
    if (s->reading) {
        const size_t count = stream_left(s) / FORCE_BYTES;
        m->lasting_forces = recycler_take_zeroed(NULL, count * sizeof *m->lasting_forces);
        m->lasting_force_count = stream_got_memory(s, m->lasting_forces) ? (uint32_t)count : 0;
    }
    for (uint32_t i = 0; i < m->lasting_force_count; i++) {
        PASS(s, m->lasting_forces[i].slot);
        PASS(s, m->lasting_forces[i].ticks_left);
        PASS(s, m->lasting_forces[i].force);
        PASS(s, m->lasting_forces[i].torque);
    }
}

static void pass_moment(archive *a, moment *m, const moment *base) {
    stream *whole = archive_section(a, "world");
    pass_world(whole, m);
    pass_shelves(a, m, base);
    pass_forces(archive_section(a, "forces"), m);
    pass_laws(a, m, base);
    if (!a->reading)
        return;
    m->info.revision = a->revision;
    m->info.config.threads = 1;
    check_moment(whole, m);
}

static void read_checkpoint_list(stream *s, moment *m) {
    uint32_t count;
    PASS(s, count);
    if (!stream_require(s, count <= LIMIT_CHECKPOINTS, "it lists too many"))
        return;
    m->checkpoints = recycler_take_zeroed(NULL, count * sizeof *m->checkpoints);
    if (!m->checkpoints)
        stream_got_memory(s, false);
    for (uint32_t i = 0; m->checkpoints && i < count; i++) {
        m->checkpoints[m->checkpoint_count++].moment = moment_create(NULL);
        stream_got_memory(s, m->checkpoints[i].moment);
    }
}

static void pass_checkpoints(archive *a, moment *m) {
    stream *s = archive_section(a, "checkpoints");
    if (a->reading && stream_left(s) > 0)
        read_checkpoint_list(s, m);
    else if (m->checkpoints)
        PASS(s, m->checkpoint_count);
    const moment *base = m;
    for (uint32_t i = 0; m->checkpoints && i < m->checkpoint_count && stream_ok(s); i++) {
        PASS(s, m->checkpoints[i].name);
        a->index++;
        pass_moment(a, m->checkpoints[i].moment, base);
        base = m->checkpoints[i].moment;
    }
}

static void pass_all(archive *a, moment *m) {
    const float_mode callers = float_mode_enter();
    geometries_open(a);
    pass_moment(a, m, NULL);
    pass_checkpoints(a, m);
    geometries_close(a);
    float_mode_leave(callers);
}

physd_status snapshot_write(const moment *m, void **bytes, size_t *size, physd_error *error) {
    archive a;
    archive_begin_writing(&a, 1 + m->checkpoint_count);
    pass_all(&a, (moment *)m);
    archive_end_writing(&a, bytes, size);
    return archive_close(&a, error);
}

physd_status snapshot_read(const void *bytes, size_t size, moment **out, physd_error *error) {
    moment *m = moment_create(NULL);
    if (!m)
        return error_set(error, PHYSD_NO_MEMORY, "there is not enough memory for the snapshot");
    archive a;
    archive_begin_reading(&a, bytes, size);
    pass_all(&a, m);
    archive_end_reading(&a);
    if (a.error.status == PHYSD_OK)
        *out = m;
    else
        moment_release(m);
    return archive_close(&a, error);
}
