// A journal's three threads: the one that ticks records, another writes the log, and a third saves
// the saved worlds that the world goes on sharing. The journal must then replay.
#include "proto/codec/wire.h"
#include "server/journal/reader.h"
#include "server/journal/recorder.h"
#include "server/runtime/unpack.h"
#include "tests/race/race.h"

#include <unistd.h>

enum { TICKS = 400, BODIES = 8, LARGE_HULL = 1300 }; // it all but fills a record

static void ignore(const char *path, const char *message) {
    (void)path, (void)message;
}

static void give(world *w, recorder *r, const order *o) {
    buffer record = {0};
    CHECK(order_build_and_apply(w, o, &(physd_error){0}) == PHYSD_OK);
    CHECK(buffer_extend(&record, order_encode(o, NULL, 0)));
    order_encode(o, record.bytes, record.size);
    recorder_put(r, RECORD_ORDER, 0, record.bytes, record.size);
    buffer_release(&record);
}

static void replace_body(world *w, recorder *r, uint32_t tick) {
    static physd_vec3 points[LARGE_HULL] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const physd_body_id id = {tick % BODIES, PHYSD_ANY_GENERATION};
    const physd_shape_def hull = {sizeof hull, PHYSD_SHAPE_HULL,
                                  .points = {points, tick % 50 ? 4 : LARGE_HULL, sizeof *points}};
    if (tick >= BODIES)
        give(w, r, &(order){.remove = {OP_REMOVE, id}});
    order add;
    order_init(&add, OP_ADD_BODY);
    add.add_body.body = id;
    add.add_body.def.shape = &hull;
    add.add_body.def.position.x = 3.0 * id.slot;
    give(w, r, &add);
}

static uint64_t record_run(world *w, const char *folder) {
    const journal_config config = {.path = folder,
                                   .budget_bytes = 1 << 30,
                                   .chapter_ticks = 10,
                                   .open_disk = disk_open_plain,
                                   .report = ignore};
    bell doorbell = {0};
    recorder *r = NULL;
    physd_error error;
    CHECK(recorder_open(&config, w, &doorbell, &r, &error) == PHYSD_OK);
    frame_summary frame = {0};
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        replace_body(w, r, tick);
        recorder_put(r, RECORD_STEP, 0, NULL, 0);
        CHECK(world_step(w, &error) == PHYSD_OK);
        frame.tick = world_summarize(w).tick;
        frame.hash = world_summarize(w).hash;
        recorder_frame(r, &frame);
        recorder_poll(r, &frame.journal);
        CHECK(frame.journal.state != PHYSD_JOURNAL_FAILING);
        usleep(200);
    }
    recorder_close(r, &frame.journal);
    return frame.hash;
}

int main(void) {
    alarm(RACE_TIMEOUT_S);
    char folder[] = "/tmp/physd-test-XXXXXX";
    CHECK(mkdtemp(folder));
    world_config config = world_config_defaults();
    config.max_bodies = config.max_joints = config.max_shapes = BODIES;
    world *w = NULL;
    physd_error error;
    CHECK(world_create(&config, &w, &error) == PHYSD_OK);
    const uint64_t hash = record_run(w, folder);

    journal_reader r;
    CHECK(journal_reader_open(&r, folder, &error) == PHYSD_OK);
    r.player.world = w;
    CHECK(player_enter(&r.player, 0, &error) == PHYSD_OK);
    CHECK(player_run(&r.player, UINT64_MAX, &error) == PHYSD_OK);
    CHECK(r.player.at.steps == TICKS && r.player.difference.status == PHYSD_OK);
    CHECK(world_summarize(w).hash == hash);
    for (uint32_t i = 0; i < catalog_count(&r.catalog); i++) {
        const uint64_t number = catalog_at(&r.catalog, i)->number;
        unlinkat(r.catalog.folder, log_name(number).text, 0);
        unlinkat(r.catalog.folder, snapshot_name(number).text, 0);
    }
    journal_reader_close(&r);
    world_destroy(w);
    return rmdir(folder);
}
