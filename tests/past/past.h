// What the tests of history and of replaying share.
#pragma once

#include "server/world/snapshot.h"
#include "tests/world/story.h"

#include <stdlib.h>

static inline order order_to_keep(uint32_t ticks, uint64_t mask) {
    return (order){.set_history = {OP_SET_HISTORY, ticks, mask}};
}

static inline void keep_history(rig *r, uint32_t ticks, uint64_t mask) {
    const order o = order_to_keep(ticks, mask);
    rig_do(r, &o);
}

static inline uint64_t tick_of(const rig *r) {
    return world_summarize(r->world).tick;
}

// Straight down from y = 20.
static inline order order_to_look(double x, double z, double at) {
    order o = order_of(OP_ASK_RAYCAST);
    o.ask_raycast.ray = (physd_ray){{x, 20, z}, {0, -1, 0}, 40};
    o.ask_raycast.filter.at = at;
    return o;
}

static inline physd_hit look_down(rig *r, double x, double z, double at) {
    const order o = order_to_look(x, z, at);
    return *(const physd_hit *)rig_do(r, &o).items;
}

static inline void expect_refusal(rig *r, order o, physd_status status, const char *words) {
    cr_expect_eq(rig_try(r, &o, &(world_answer){0}), status, "%s", words);
    cr_expect_not_null(strstr(r->error.message, words), "%s", r->error.message);
}

// Through a snapshot's bytes, with its checkpoints. Returns their size.
static inline size_t copy_world(rig *from, rig *to) {
    saved_world *m;
    void *bytes;
    size_t size;
    cr_assert_eq(world_capture(from->world, true, &m, &from->error), PHYSD_OK);
    cr_assert_eq(snapshot_write(m, &bytes, &size, &from->error), PHYSD_OK);
    saved_world_release(m);
    cr_assert_eq(snapshot_read(bytes, size, &m, &to->error), PHYSD_OK, "%s", to->error.message);
    cr_assert_eq(world_restore(to->world, m, &to->error), PHYSD_OK, "%s", to->error.message);
    saved_world_release(m);
    free(bytes);
    return size;
}
