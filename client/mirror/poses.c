// Poses in bulk, and between ticks.
#include "client/connection.h"

#include "client/results.h"
#include "proto/base/float_mode.h"
#include "proto/poses.h"

// Where the clock stops while a tick is late. At 1 a character would leap to its newest move.
#define NEARLY_ONE 0.9999f

physd_status connection_tick_fraction(physd_connection *c, float *fraction) {
    FLOAT_MODE_SCOPE;
    const frame_summary *s = &c->mirror.summary;
    if (*fraction == PHYSD_BY_CLOCK) {
        const uint64_t now_ns = max_u64(clock_now_ns(), s->planned_ns);
        const float passed = (float)(now_ns - s->planned_ns) * (float)s->rate_hz / NS_PER_S;
        *fraction = !s->deadline_ns ? 1 : passed < NEARLY_ONE ? passed : NEARLY_ONE;
    }
    if (!(*fraction >= 0 && *fraction <= 1))
        return error_set(&c->error, PHYSD_INVALID,
                         "fraction must be from 0 to 1, or PHYSD_BY_CLOCK (got %g)",
                         (double)*fraction);
    return PHYSD_OK;
}

// Turns a fraction of the last tick into one of the mirror's interval, which may hold more.
static physd_status fraction_of_interval(physd_connection *c, float *fraction) {
    TRY(connection_tick_fraction(c, fraction));
    if (c->mirror.interval_ticks > 1)
        *fraction = 1 - (1 - *fraction) / (float)c->mirror.interval_ticks;
    return PHYSD_OK;
}

static physd_point character_between(const mirror *m, uint32_t slot, physd_point newest,
                                     float fraction) {
    const mirror_body *body = &m->bodies[slot];
    if (body->interval == m->interval)
        return point_between(body->start_position, m->tick_positions[slot], fraction);
    if (body->interval + 1 == m->interval)
        return point_between(m->tick_positions[slot], newest, fraction);
    return newest;
}

static physd_pose mirrored_pose(const mirror *m, uint32_t slot, float fraction) {
    const mirror_body *body = &m->bodies[slot];
    physd_pose pose = m->poses[body->pose];
    if (fraction == 1)
        return pose;
    if (body->character) {
        pose.position = character_between(m, slot, pose.position, fraction);
    } else if (body->interval == m->interval && !body->jumped) {
        pose.position = point_between(body->start_position, pose.position, fraction);
        pose.rotation = rotation_between(body->start_rotation, pose.rotation, fraction);
    }
    return pose;
}

// Of an occupied slot. A pose that the caller has just set is shown as it is.
static physd_pose pose_of(const physd_connection *c, uint32_t slot, float fraction) {
    const pending_slot *entry = pending_find(&c->pending, SLOT_BODY, slot);
    const uint32_t placing = 1U << ASPECT_EXISTENCE | 1U << ASPECT_POSITION |
                             1U << ASPECT_ROTATION | (fraction == 1 ? 1U << ASPECT_MOVE : 0);
    if (!entry || !(entry->aspects & placing))
        return mirrored_pose(&c->mirror, slot, fraction);
    const physd_body_state body = pending_body(&c->pending, &c->mirror, slot);
    return (physd_pose){body.body, body.position, body.rotation};
}

static void add_pose_if_present(const physd_connection *c, uint32_t slot, float fraction,
                                results *out) {
    if (!pending_occupant(&c->pending, &c->mirror, SLOT_BODY, slot).present)
        return;
    const physd_pose pose = pose_of(c, slot, fraction);
    results_add(out, &pose, sizeof pose);
}

// Copies the mirror's array whole, and patches in the caller's changes. Returns false if that
// would leave a hole, or is not what the caller wants.
static bool copy_in_bulk(const physd_connection *c, results *out) {
    const mirror *m = &c->mirror;
    const pending_slots *changes = &c->pending.kinds[SLOT_BODY];
    if (out->stride != sizeof(physd_pose) || out->capacity < m->pose_count || !out->items ||
        c->pending.cleared_by)
        return false;
    for (uint32_t i = 0; i < changes->count; i++)
        if (!physd_has_body(c, physd_slot(changes->entries[i].slot)))
            return false;

    physd_pose *poses = memcpy(out->items, m->poses, m->pose_count * sizeof *poses);
    out->count = m->pose_count;
    for (uint32_t i = 0; i < changes->count; i++) {
        const uint32_t slot = changes->entries[i].slot;
        if (mirror_occupant(m, SLOT_BODY, slot).present)
            poses[m->bodies[slot].pose] = pose_of(c, slot, 1);
        else
            add_pose_if_present(c, slot, 1, out);
    }
    return true;
}

static void copy_one_by_one(const physd_connection *c, float fraction, results *out) {
    const mirror *m = &c->mirror;
    for (uint32_t i = 0; i < m->pose_count && !c->pending.cleared_by; i++) {
        const uint32_t slot = m->poses[i].body.slot;
        if (pending_find(&c->pending, SLOT_BODY, slot))
            continue;
        const physd_pose pose = mirrored_pose(m, slot, fraction);
        results_add(out, &pose, sizeof pose);
    }
    const pending_slots *changes = &c->pending.kinds[SLOT_BODY];
    for (uint32_t i = 0; i < changes->count; i++)
        add_pose_if_present(c, changes->entries[i].slot, fraction, out);
}

physd_status physd_interpolated_poses(physd_connection *c, float fraction, physd_pose *poses,
                                      uint32_t capacity, size_t stride, uint32_t *count) {
    TRY(fraction_of_interval(c, &fraction));
    results out = results_in(poses, capacity, stride);
    if (fraction != 1 || !copy_in_bulk(c, &out))
        copy_one_by_one(c, fraction, &out);
    return results_finish(&out, "poses", count, &c->error);
}

physd_status physd_poses(physd_connection *c, physd_pose *poses, uint32_t capacity, size_t stride,
                         uint32_t *count) {
    return physd_interpolated_poses(c, 1, poses, capacity, stride, count);
}

physd_status physd_interpolated_pose(physd_connection *c, physd_body_id body, float fraction,
                                     physd_pose *out, size_t size) {
    TRY(fraction_of_interval(c, &fraction));
    TRY(connection_find(c, SLOT_BODY, &ANY_ID(body)));
    const physd_pose pose = pose_of(c, body.slot, fraction);
    put_result(out, size, &pose, sizeof pose);
    return PHYSD_OK;
}

physd_status physd_changed_poses(physd_connection *c, physd_pose *poses, uint32_t capacity,
                                 size_t stride, uint32_t *count) {
    mirror *m = &c->mirror;
    results out = results_in(poses, capacity, stride);
    for (uint32_t i = 0; i < m->changed_count; i++)
        add_pose_if_present(c, m->changed[i], 1, &out);
    TRY(results_finish(&out, "changed poses", count, &c->error));
    while (m->changed_count)
        m->bodies[m->changed[--m->changed_count]].listed = false;
    return PHYSD_OK;
}
