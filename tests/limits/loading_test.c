// Reading scenes, snapshots and journals, with each allocation failing in turn.
#include "tests/limits/sampler.h"

#include "proto/codec/wire.h"
#include "proto/error.h"
#include "server/journal/recovery.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

LIMITS_SUITE(loading);

// ---- Scenes -------------------------------------------------------------------------------------

static bool is_the_sampler(const scene *s) {
    bool same = s->count == sampler()->count;
    for (uint32_t i = 0; same && i < s->count; i++) {
        uint32_t ours[256], theirs[256];
        const size_t size = order_encode(&s->entries[i].order, ours, sizeof ours);
        same = size <= sizeof ours &&
               size == order_encode(&sampler()->entries[i].order, theirs, sizeof theirs) &&
               memcmp(ours, theirs, size) == 0;
    }
    return same;
}

static bool try_scene(trap t, void *context) {
    (void)context;
    scene s;
    physd_error error;
    trap_set(t);
    const physd_status status = scene_load(SAMPLER_PATH, &s, &error);
    const bool sprung = trap_lift();
    if (status == PHYSD_OK) {
        REQUIRE(t, is_the_sampler(&s), "it was read as another scene");
        scene_free(&s);
    } else {
        require_cause(t, &error);
        REQUIRE(t, error.status == status, error.message);
    }
    return sprung;
}

Test(loading, a_scene_and_its_obj_file) {
    sampler();
    cr_assert_gt(for_every_nth(TRAP_ALLOCATION, false, try_scene, NULL), 20);
}

// ---- Snapshots ----------------------------------------------------------------------------------

static bool try_restoring(trap t, void *context) {
    const physd_saved *saved = context;
    const path file = private_path("saved");
    physd_connection *c = open_whole_sampler();
    const uint64_t before = frame_of(c).hash;
    trap_set(t);
    const physd_status status = physd_restore_file(c, file.text, PATIENCE_MS, NULL, 0);
    const bool sprung = trap_lift();
    if (status != PHYSD_OK)
        require_cause(t, physd_last_error(c));
    catch_up(c);
    REQUIRE(t, frame_of(c).hash == (status == PHYSD_OK ? saved->hash : before), "");
    physd_close(c, 0, NULL);
    return sprung;
}

Test(loading, a_snapshot) {
    physd_connection *c = open_whole_sampler();
    run_ticks(c, 3);
    physd_saved saved;
    MUST(c, physd_snapshot_file(c, private_path("saved").text, PATIENCE_MS, &saved, sizeof saved));
    disconnect(c);
    cr_assert_gt(for_every_nth(TRAP_ALLOCATION, false, try_restoring, &saved), 50);
}

// ---- Journals -----------------------------------------------------------------------------------

static void refuse_report(const char *folder, const char *message) {
    trap_lift();
    cr_assert_fail("%s: a whole journal is said to be flawed: %s", folder, message);
}

// Its snapshot has the bodies and a checkpoint, and its log a law, a shape, a rewind and some
// ticks.
static uint64_t record_journal(const char *folder) {
    uint32_t first_law = 0;
    while (sampler()->entries[first_law].order.op != OP_ADD_LAW)
        first_law++;
    physd_connection *c = open_sampler(first_law);
    MUST(c, physd_checkpoint(c, 1));
    cr_assert_eq(mkdir(folder, S_IRWXU), 0);
    cr_assert_eq(begin_journal(c, folder, UINT32_MAX, refuse_report, NULL), PHYSD_OK);
    run_ticks(c, 1);
    MUST(c, physd_rewind(c, 1));
    MUST(c, give_entries(c, first_law, first_law + 1));
    const physd_shape_def mesh = make_floor_mesh(12);
    physd_shape_id id;
    MUST(c, physd_add_shape(c, 1, &mesh, &id));
    free_mesh(&mesh);
    while (physd_shape_ready(c, id) == PHYSD_PENDING)
        MUST(c, physd_update(c));
    MUST(c, give_heat(c));
    run_ticks(c, 2);
    const uint64_t hash = frame_of(c).hash;
    end_journal(c);
    disconnect(c);
    // The chapter that a clean stop ends with would leave nothing to play.
    cr_assert_eq(unlink(private_path("journal/00000002.snapshot").text), 0);
    cr_assert_eq(unlink(private_path("journal/00000002.log").text), 0);
    return hash;
}

// A daemon would go on from what this gives, so it must never be nearly right.
static bool try_recovering(trap t, void *context) {
    const path folder = private_path("journal");
    recovery found;
    physd_error error;
    trap_set(t);
    const physd_status status =
        journal_recover(folder.text, 0, small_config(), refuse_report, &found, &error);
    const bool sprung = trap_lift();
    if (status != PHYSD_OK)
        require_cause(t, &error);
    else
        REQUIRE(t, found.saved && saved_world_describe(found.saved).hash == *(uint64_t *)context,
                "");
    recovery_free(&found);
    return sprung;
}

Test(loading, a_journal) {
    const path folder = private_path("journal");
    uint64_t hash = record_journal(folder.text);
    const uint64_t digest = folder_digest(folder.text, "~");
    cr_assert_gt(for_every_nth(TRAP_ALLOCATION, false, try_recovering, &hash), 200);
    cr_assert_eq(folder_digest(folder.text, "~"), digest);
}

static physd_status play_through(journal_reader *r, world *w, physd_error *error) {
    TRY(journal_reader_open(r, private_path("journal").text, error));
    r->player.world = w;
    TRY(journal_reader_approach(r, (seek_goal){.steps = UINT64_MAX}, error));
    return player_run(&r->player, UINT64_MAX, error);
}

// A shortage must not pass for a difference, or for damage.
static bool try_replaying(trap t, void *context) {
    const world_config config = small_config();
    world *w = NULL;
    physd_error error = {0};
    REQUIRE(t, world_create(&config, &w, &error) == PHYSD_OK, error.message);
    journal_reader r;
    trap_set(t);
    const physd_status status = play_through(&r, w, &error);
    const bool sprung = trap_lift();
    if (status != PHYSD_OK)
        require_cause(t, &error);
    else
        REQUIRE(t, world_summarize(w).hash == *(uint64_t *)context, "");
    REQUIRE(t, r.player.difference.status == PHYSD_OK, r.player.difference.message);
    REQUIRE(t, r.catalog.flaw.status == PHYSD_OK, r.catalog.flaw.message);
    journal_reader_close(&r);
    world_destroy(w);
    return sprung;
}

Test(loading, a_replay) {
    uint64_t hash = record_journal(private_path("journal").text);
    cr_assert_gt(for_every_nth(TRAP_ALLOCATION, false, try_replaying, &hash), 100);
}
