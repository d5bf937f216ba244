// The solver's workers on small islands and on one large one, while another thread writes out and
// releases the saved worlds that the world goes on sharing.
#include "proto/definitions.h"
#include "server/world/snapshot.h"
#include "tests/race/race.h"

#include <pthread.h>
#include <unistd.h>

enum { SIDE = 26, LONERS = 600, TICKS = 6 };

static void give(world *w, order o) {
    CHECK(world_apply(w, &o, NULL, NULL, &(physd_error){0}) == PHYSD_OK);
}

static physd_body_id add(world *w, uint32_t slot, physd_body_type type, vec3 size, point at) {
    const physd_body_id id = {slot, PHYSD_ANY_GENERATION};
    physd_body_def def = *(const physd_body_def *)body_def_schema.defaults;
    def.type = type;
    def.shape = &(physd_shape_def){sizeof(physd_shape_def), PHYSD_SHAPE_BOX, .size = size};
    def.position = at;
    give(w, (order){.add_body = {OP_ADD_BODY, id, def}});
    return id;
}

// A raft of touching, jointed cubes, and cubes by themselves.
static world *make_world(uint32_t threads) {
    world_config config = world_config_defaults();
    config.threads = threads;
    config.max_bodies = config.max_joints = 2048;
    world *w = NULL;
    CHECK(world_create(&config, &w, NULL) == PHYSD_OK);
    const vec3 cube = {1, 1, 1};
    add(w, 0, PHYSD_BODY_STATIC, (vec3){4000, 2, 4000}, (point){0, -1, 0});
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        const uint32_t x = i % SIDE, z = i / SIDE;
        physd_joint_def def = *(const physd_joint_def *)joint_def_schema.defaults;
        def.b = add(w, 1 + i, PHYSD_BODY_DYNAMIC, cube, (point){x, 0.5, z});
        def.a = (physd_body_id){i, PHYSD_ANY_GENERATION};
        if (x > 0)
            give(w, (order){.add_joint = {OP_ADD_JOINT, {i, PHYSD_ANY_GENERATION}, def}});
    }
    for (uint32_t i = 0; i < LONERS; i++)
        add(w, 1 + SIDE * SIDE + i, PHYSD_BODY_DYNAMIC, cube, (point){2.0 * i, 0.51, -5});
    return w;
}

static void *write_out(void *kept) {
    void *bytes = NULL;
    size_t size = 0;
    CHECK(snapshot_write(kept, &bytes, &size, NULL) == PHYSD_OK);
    saved_world_release(kept);
    free(bytes);
    return NULL;
}

static uint64_t run(uint32_t threads) {
    world *w = make_world(threads);
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        saved_world *kept = NULL;
        pthread_t writer;
        CHECK(world_capture(w, false, &kept, NULL) == PHYSD_OK);
        CHECK(pthread_create(&writer, NULL, write_out, kept) == 0);
        CHECK(world_step(w, NULL) == PHYSD_OK);
        give(w, (order){.checkpoint = {OP_CHECKPOINT, 0}});
        give(w, (order){.rewind = {OP_REWIND, 0}});
        pthread_join(writer, NULL);
    }
    const uint64_t hash = world_summarize(w).hash;
    world_destroy(w);
    return hash;
}

int main(void) {
    alarm(RACE_TIMEOUT_S);
    CHECK(run(4) == run(1));
    return 0;
}
