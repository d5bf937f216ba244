// How full the world is.
#include "server/world/state.h"

#include <string.h>

static uint32_t in_use(const index_pool *pool) {
    return pool->capacity - pool_room(pool);
}

uint32_t world_capacities(const world *w, world_capacity *out) {
    const simulation *sim = &w->sim;
    const pair_table *pairs = &sim->pairs;
    const world_capacity all[] = {
        {"bodies", "--max-bodies", sim->present.count, w->config.max_bodies},
        {"pairs", "--max-contacts", in_use(&pairs->pool), pairs->pool.capacity},
        {"mesh_pairs", "--max-contacts", in_use(&pairs->extra_pool), pairs->extra_pool.capacity},
        {"joints", "--max-joints", joints_of(sim)->present.count, w->config.max_joints},
        {"shapes", "--max-shapes", w->present_shapes.count, w->config.max_shapes},
        {"laws", "", w->laws.active.laws.count, LIMIT_LAWS},
        {"fields", "", w->laws.active.fields.count, LIMIT_FIELDS},
        {"law_table_blocks", "--max-table-mib", (uint32_t)law_set_blocks(&w->laws.active),
         w->laws.max_blocks},
        {"lasting_forces", "--max-bodies", drive_acting_count(sim), w->config.max_bodies},
    };
    _Static_assert(sizeof all / sizeof *all <= WORLD_MAX_CAPACITIES, "the caller has room");
    memcpy(out, all, sizeof all);
    return sizeof all / sizeof *all;
}
