#include "tests/fuzz/watch.h"

#include "proto/error.h"
#include "server/base/memory.h"
#include "server/runtime/task_thread.h"
#include "server/world/snapshot.h"
#include "tests/fuzz/target.h"

#include <math.h>
#include <stdlib.h>

// Much that is legal takes minutes. Nearly all of that needs much memory too, and is refused for
// the lack of it, which tries those refusals as well.
enum { MAX_TICKS = 12, MAX_SLOTS = 256, FEW_ITEMS = 4096, MAX_ARRAY_BYTES = 128 << 10 };

WRAP(memory_array);
WRAP(memory_hot_array);
WRAP(task_thread_give);
WRAP(world_create);
WRAP(world_destroy);
WRAP(world_apply);
WRAP(world_restore);
WRAP(world_start_from);
WRAP(world_admit_tick);
WRAP(world_step);
WRAP(world_take_changes);

static struct {
    uint32_t ticks;
    bool creating; // a world, whose own arrays are not limited
    bool tries_snapshots;
} watch;

void watch_begin(void) {
    watch.ticks = 0;
    watch.tries_snapshots = false;
}

void watch_for_snapshots(void) {
    watch.tries_snapshots = true;
}

// ---- Keeping it small ---------------------------------------------------------------------------

world_config tiny_config(void) {
    world_config config = world_config_defaults();
    config.max_bodies = 24;
    config.max_contacts = 96;
    config.max_joints = config.max_shapes = 8;
    config.max_table_mib = 1;
    return config;
}

world *tiny_world(void) {
    const world_config config = tiny_config();
    world *w = NULL;
    physd_error error;
    REQUIRE(world_create(&config, &w, &error) == PHYSD_OK, "%s", error.message);
    return w;
}

physd_status __wrap_world_create(const world_config *config, world **out, physd_error *error) {
    if (config->max_bodies > MAX_SLOTS || config->max_joints > MAX_SLOTS ||
        config->max_shapes > MAX_SLOTS || config->max_contacts > 8 * MAX_SLOTS)
        return error_set(error, PHYSD_NO_MEMORY, "so large a world is too slow to fuzz");
    watch.creating = true;
    const physd_status status = __real_world_create(config, out, error);
    watch.creating = false;
    return status;
}

static size_t granted(size_t count, size_t size) {
    const bool is_small = count <= FEW_ITEMS || size <= MAX_ARRAY_BYTES / count;
    return is_small || watch.creating ? count : SIZE_MAX;
}

void *__wrap_memory_array(memory *m, size_t count, size_t size) {
    return __real_memory_array(m, granted(count, size), size);
}

// Whatever their settings, laws keep vast tables of flags and indices, and room for one long road.
void *__wrap_memory_hot_array(memory *m, size_t count, size_t size) {
    const bool is_sparse = size <= sizeof(uint32_t) || count == PHYSD_MAX_ROAD_POINTS;
    return __real_memory_hot_array(m, is_sparse ? count : granted(count, size), size);
}

physd_status __wrap_world_admit_tick(world *w, physd_error *error) {
    if (watch.ticks < MAX_TICKS)
        return __real_world_admit_tick(w, error);
    return error_set(error, PHYSD_DENIED, "the input has had its ticks");
}

// With no thread, an input takes the same way every time.
void __wrap_task_thread_give(task_thread *c, task *e) {
    e->run(e, false);
    bell_ring(c->finished);
}

// ---- Refusals -----------------------------------------------------------------------------------

static physd_status verdict(world *w, world_summary before, physd_status status,
                            const physd_error *error) {
    if (status == PHYSD_OK || status == PHYSD_PENDING)
        return status;
    require_reason(status, error);
    const world_summary now = world_summarize(w);
    REQUIRE(now.hash == before.hash && now.tick == before.tick && now.epoch == before.epoch,
            "the world changed, and yet refused: %s", error->message);
    return status;
}

physd_status __wrap_world_apply(world *w, const order *o, const shape *built, world_answer *answer,
                                physd_error *error) {
    const world_summary before = world_summarize(w);
    TRY(verdict(w, before, __real_world_apply(w, o, built, answer, error), error));
    const op_info *info = op_describe(o->op);
    REQUIRE(op_changes_world(info) || world_summarize(w).hash == before.hash,
            "%s changed the world", info->schema.name);
    return PHYSD_OK;
}

physd_status __wrap_world_restore(world *w, const saved_world *m, physd_error *error) {
    const world_summary before = world_summarize(w);
    return verdict(w, before, __real_world_restore(w, m, error), error);
}

physd_status __wrap_world_start_from(world *w, const saved_world *m, physd_error *error) {
    const world_summary before = world_summarize(w);
    return verdict(w, before, __real_world_start_from(w, m, error), error);
}

// ---- Ticks --------------------------------------------------------------------------------------

physd_status __wrap_world_step(world *w, physd_error *error) {
    TRY(world_admit_tick(w, error));
    watch.ticks++;
    const physd_status status = __real_world_step(w, error);
    require_reason(status, error);
    REQUIRE(world_summarize(w).fault.code != PHYSD_FAULT_INTEGRATION, "%s", error->message);
    return status;
}

static bool is_finite(physd_point p, physd_vec3 u, physd_vec3 v, float w) {
    return isfinite(p.x) && isfinite(p.y) && isfinite(p.z) && isfinite(u.x) && isfinite(u.y) &&
           isfinite(u.z) && isfinite(v.x) && isfinite(v.y) && isfinite(v.z) && isfinite(w);
}

static bool row_is_finite(const world *w, frame_table table, uint32_t index) {
    union {
        motion_row motion;
        touch_row touch;
        load_row load;
        wheel_row wheel;
        char largest[LAW_BLOCK];
    } row;
    world_read_rows(w, table, &index, 1, &row);
    const physd_quat q = row.motion.rotation;
    switch (table) {
    case TABLE_MOTION:
        return is_finite(row.motion.position, row.motion.velocity, row.motion.angular_velocity,
                         q.x + q.y + q.z + q.w);
    case TABLE_TOUCH:
        return is_finite(row.touch.point, row.touch.normal, row.touch.normal, row.touch.impulse);
    case TABLE_LOAD:
        return is_finite((physd_point){0}, row.load.force, row.load.torque, row.load.coordinate);
    case TABLE_WHEEL:
        return is_finite(
            (physd_point){0}, row.wheel.normal,
            (physd_vec3){row.wheel.pose.lift, row.wheel.pose.steer, row.wheel.pose.angle},
            row.wheel.load);
    default:
        return true;
    }
}

world_changes __wrap_world_take_changes(world *w) {
    const world_changes changes = __real_world_take_changes(w);
    for (frame_table table = 0; table < TABLE_COUNT; table++)
        for (uint32_t i = 0; i < changes.tables[table].count; i++)
            REQUIRE(row_is_finite(w, table, changes.tables[table].indices[i]),
                    "row %u of table %u is not finite", changes.tables[table].indices[i], table);
    for (uint32_t i = 0; i < changes.event_count; i++) {
        const physd_event *e = &changes.events[i];
        REQUIRE(is_finite(e->point, e->normal, e->normal, e->impulse),
                "an event of kind %u is not finite", e->kind);
    }
    return changes;
}

void tick_and_read(world *w, uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        world_step(w, &(physd_error){0});
        world_take_changes(w);
    }
}

// ---- The end of a world -------------------------------------------------------------------------

static saved_world *through_a_snapshot(world *w) {
    saved_world *captured = NULL, *read = NULL;
    void *file = NULL;
    size_t size = 0;
    physd_error error;
    physd_status status = world_capture(w, true, &captured, &error);
    if (status == PHYSD_OK)
        status = snapshot_write(captured, &file, &size, &error);
    if (status == PHYSD_OK)
        status = snapshot_read(file, size, &read, &error);
    REQUIRE(status == PHYSD_OK || status == PHYSD_NO_MEMORY, "%s", error.message);
    free(file);
    saved_world_release(captured);
    return read;
}

static void compare_with_twin(world *w, const saved_world *m) {
    const world_config config = saved_world_describe(m).config;
    world *twin = NULL;
    physd_error error;
    REQUIRE(world_create(&config, &twin, &error) == PHYSD_OK, "%s", error.message);
    const physd_status status = world_start_from(twin, m, &error);
    REQUIRE(status == PHYSD_OK || status == PHYSD_NO_MEMORY, "%s", error.message);
    for (uint32_t ticks = 0; status == PHYSD_OK && ticks < 2; ticks++) {
        watch.ticks = 0;
        tick_and_read(w, ticks);
        tick_and_read(twin, ticks);
        REQUIRE(world_summarize(w).hash == world_summarize(twin).hash,
                "a world differs from its snapshot after %u ticks", ticks);
    }
    __real_world_destroy(twin);
}

void __wrap_world_destroy(world *w) {
    saved_world *m = w && watch.tries_snapshots && watch.ticks ? through_a_snapshot(w) : NULL;
    if (m)
        compare_with_twin(w, m);
    saved_world_release(m);
    __real_world_destroy(w);
}
