// Writing snapshots, journals and scenes, with each allocation and each write failing in turn.
#include "tests/limits/sampler.h"

#include "server/journal/recovery.h"
#include "tests/tools/run.h"

// Each header has a patience of its own.
#define PATIENCE_MS PHYSCTL_PATIENCE_MS
#include "tools/physctl/physctl.h"
#undef PATIENCE_MS

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

LIMITS_SUITE(saving);

static void starve_and_fill_up(trial *run, void *context) {
    cr_assert_gt(for_every_nth(TRAP_ALLOCATION, false, run, context), 20);
    cr_assert_gt(for_every_nth(TRAP_WRITE, false, run, context), 3);
    cr_assert_gt(for_every_nth(TRAP_WRITE, true, run, context), 3);
}

// ---- Snapshots ----------------------------------------------------------------------------------

// The digest of the folder shows both the file and any litter beside it.
static uint64_t save_over_old_file(trap t, bool *sprung) {
    const path file = write_private_file("saved", "what an earlier run left");
    const uint64_t old_digest = folder_digest(private_folder(), "~");
    physd_connection *c = open_whole_sampler();
    const uint64_t hash = frame_of(c).hash;
    trap_set(t);
    const physd_status status = physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0);
    *sprung = trap_lift();
    if (status != PHYSD_OK) {
        require_cause(t, physd_last_error(c));
        REQUIRE(t, strstr(physd_last_error(c)->message, file.text), physd_last_error(c)->message);
        REQUIRE(t, folder_digest(private_folder(), "~") == old_digest, "the folder has changed");
        MUST(c, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
    }
    catch_up(c);
    REQUIRE(t, frame_of(c).hash == hash, "the world has changed");
    physd_close(c, 0, NULL);
    return folder_digest(private_folder(), "~");
}

static bool try_snapshot(trap t, void *context) {
    bool sprung;
    REQUIRE(t, save_over_old_file(t, &sprung) == *(uint64_t *)context, "the file is another");
    return sprung;
}

Test(saving, a_snapshot) {
    uint64_t digest = save_over_old_file((trap){.nth = UINT32_MAX}, &(bool){false});
    starve_and_fill_up(try_snapshot, &digest);
}

// ---- Journals -----------------------------------------------------------------------------------

// A reporter has no context, and is called on the journal's thread.
static _Atomic uint32_t troubles, vague_troubles;

static void count_report(const char *folder, const char *message) {
    (void)folder;
    troubles++;
    vague_troubles += !strstr(message, "No space left") && !strstr(message, "memory") &&
                      !strstr(message, "being recorded again");
}

enum { FRAMES = 3 };

typedef struct run {
    uint64_t hashes[FRAMES]; // of all the frames that it can be recovered at
    physd_error refusal;     // to start
    bool showed_trouble;
} run;

// An order may be what runs short.
static bool was_refused(physd_connection *c) {
    MUST(c, physd_sync(c, PATIENCE_MS));
    return physd_next_refusal(c, &(physd_error){0});
}

static run record_run(physd_connection *c, float gravity) {
    static const physd_fix128 values[3000]; // a record that goes into a note
    run r = {.hashes[0] = frame_of(c).hash};
    if (begin_journal(c, private_path("journal").text, 1, count_report, &r.refusal) != PHYSD_OK)
        return r;
    MUST(c, physd_set_gravity(c, VEC(0, gravity, 0)));
    settle(c);
    r.hashes[1] = frame_of(c).hash;
    do
        MUST(c, physd_set_field(c, 99, values, sizeof values / sizeof *values));
    while (was_refused(c));
    run_ticks(c, 1);
    r.hashes[2] = frame_of(c).hash;
    physd_journal_info journal;
    physd_journal(c, &journal, sizeof journal);
    r.showed_trouble = journal.trouble.status != PHYSD_OK;
    end_journal(c);
    return r;
}

static physd_connection *open_warm_world(void) {
    static const physd_fix128 values[3000];
    physd_connection *c = open_sampler(0);
    physd_field_def def = grid_field(30, 10, 10);
    def.values = (physd_array){values, sizeof values / sizeof *values, sizeof *values};
    MUST(c, physd_add_field(c, 99, &def));
    add_cube(c, 0, POINT(0, 0, 0));
    run_ticks(c, 1);
    return c;
}

static void expect_only_gaps(const char *folder, const char *message) {
    (void)folder;
    assert_contains(message, "the journal has a gap");
}

static uint64_t recovered_hash(trap t, bool *has_gap) {
    recovery found;
    physd_error error = {0};
    journal_recover(private_path("journal").text, 0, small_config(), expect_only_gaps, &found,
                    &error);
    REQUIRE(t, found.saved, error.message);
    const uint64_t hash = saved_world_describe(found.saved).hash;
    *has_gap = found.has_gap;
    recovery_free(&found);
    return hash;
}

// Its two chapters are kept in a folder of their own, and each try gets links to their files.
typedef struct earlier_run {
    uint64_t digest, hash;
    run next; // as it goes when nothing fails
} earlier_run;

static void start_from_earlier_run(void) {
    const int folder = open(private_path("journal").text, O_RDONLY | O_CLOEXEC);
    const int earlier = open(private_path("earlier").text, O_RDONLY | O_CLOEXEC);
    for (uint64_t number = 1; number < 18; number++) {
        const file_name names[] = {log_name(number), snapshot_name(number)};
        for (uint32_t i = 0; i < 2; i++) {
            unlinkat(folder, names[i].text, 0);
            if (number <= 2)
                linkat(earlier, names[i].text, folder, names[i].text, 0);
        }
    }
    unlinkat(folder, TAIL_NAME, 0);
    close(folder);
    close(earlier);
}

// The world goes on as it would have. What the journal then recovers is a state that there truly
// was, and the last one unless it has told of trouble.
static bool try_journal(trap t, void *context) {
    const earlier_run *earlier = context;
    const path folder = private_path("journal");
    physd_connection *c = open_warm_world();
    troubles = 0;
    trap_set(t);
    const run r = record_run(c, -2);
    const bool sprung = trap_lift();
    physd_close(c, 0, NULL);
    const bool told = troubles || r.showed_trouble || r.refusal.status != PHYSD_OK;
    if (r.refusal.status != PHYSD_OK)
        require_cause(t, &r.refusal);
    else
        REQUIRE(t, memcmp(r.hashes, earlier->next.hashes, sizeof r.hashes) == 0, "");
    bool has_gap;
    const uint64_t hash = recovered_hash(t, &has_gap);
    REQUIRE(t, has_gap == (hash != r.hashes[2] && r.refusal.status == PHYSD_OK),
            "a loss is not named, or one is that there was not");
    REQUIRE(t, vague_troubles == 0, "a report does not name the cause");
    REQUIRE(t,
            hash == r.hashes[2] ||
                (told && (hash == r.hashes[1] || hash == r.hashes[0] || hash == earlier->hash)),
            "it recovers another world");
    REQUIRE(t,
            t.kind == TRAP_WRITE ||
                folder_digest(folder.text, snapshot_name(2).text) == earlier->digest,
            "only a full disk may cost earlier chapters");
    start_from_earlier_run();
    REQUIRE(t, folder_digest(folder.text, "~") == earlier->digest,
            "litter is left, or an earlier file has changed");
    return sprung;
}

static run record_untroubled_run(float gravity) {
    physd_connection *c = open_warm_world();
    const run r = record_run(c, gravity);
    disconnect(c);
    cr_assert(r.refusal.status == PHYSD_OK && !r.showed_trouble && troubles == 0);
    return r;
}

Test(saving, a_journal) {
    const path folder = private_path("journal");
    cr_assert_eq(mkdir(folder.text, S_IRWXU), 0);
    earlier_run earlier = {.hash = record_untroubled_run(-1).hashes[2]};
    cr_assert(rename(folder.text, private_path("earlier").text) == 0 &&
              mkdir(folder.text, S_IRWXU) == 0);
    start_from_earlier_run();
    earlier.digest = folder_digest(folder.text, "~");
    earlier.next = record_untroubled_run(-2);
    start_from_earlier_run();
    starve_and_fill_up(try_journal, &earlier);
}

// ---- Scenes -------------------------------------------------------------------------------------

static path save_sampler(void) {
    const path file = private_path("saved");
    physd_connection *c = open_whole_sampler();
    MUST(c, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
    disconnect(c);
    return file;
}

static physd_status export_to_file(physd_error *error) {
    const path snapshot = private_path("saved");
    if (!freopen(private_path("scene").text, "w", stdout))
        abort();
    const physd_status status = command_export(&(invocation){.argument = snapshot.text}, error);
    fflush(stdout);
    return status;
}

static bool try_export(trap t, void *context) {
    physd_error error;
    trap_set(t);
    const physd_status status = export_to_file(&error);
    const bool sprung = trap_lift();
    if (status != PHYSD_OK)
        require_cause(t, &error);
    else
        REQUIRE(t, folder_digest(private_folder(), "~") == *(uint64_t *)context, "another scene");
    return sprung;
}

Test(saving, a_scene) {
    save_sampler();
    cr_assert_eq(export_to_file(&(physd_error){0}), PHYSD_OK);
    uint64_t digest = folder_digest(private_folder(), "~");
    cr_assert_gt(for_every_nth(TRAP_ALLOCATION, false, try_export, &digest), 100);
}

// The C library does the writing, a block at a time, so a limit on the file's size stands in.
Test(saving, a_scene_that_is_cut_off_at_any_write_is_a_failure) {
    const path snapshot = save_sampler(), program = built_program("physctl");
    const path output = private_path("scene"), errors = private_path("errors");
    int status = EXIT_FAILURE;
    for (rlim_t room = 1024; status != EXIT_SUCCESS; room += 1024) {
        const pid_t child = fork_child();
        if (child == 0) {
            signal(SIGXFSZ, SIG_IGN);
            if (freopen(output.text, "w", stdout) && freopen(errors.text, "w", stderr) &&
                setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, room}) == 0)
                execl(program.text, "physctl", "export", snapshot.text, (char *)NULL);
            _exit(127);
        }
        status = await_child(child);
        const text said = daemon_log(&(daemon_process){.log = errors});
        if (status != EXIT_SUCCESS || room == 1024)
            assert_contains(said.bytes, "cannot write the output: File too large");
    }
    physctl(0, WORDS("check", output.text));
}
