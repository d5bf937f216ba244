// physctl replay: runs a journal again and checks its hashes, or has a daemon serve it.
#include "tools/physctl/physctl.h"

#include "proto/error.h"
#include "server/journal/reader.h"
#include "tools/physctl/sibling.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// ---- Usage --------------------------------------------------------------------------------------

physd_status check_seek(const invocation *call, physd_error *error) {
    return call->argument ? flag_check_tick("a tick", call->argument, error) : PHYSD_OK;
}

physd_status check_replay(const invocation *call, physd_error *error) {
    const physd_options *o = &call->options;
    if (o->rate_hz || o->substeps || o->max_bodies || o->max_contacts || o->max_joints ||
        o->max_shapes || o->max_table_mib)
        return error_set(error, PHYSD_INVALID,
                         "a replay has the rate, the substeps and the capacities of its journal");
    return PHYSD_OK;
}

// ---- Serving ------------------------------------------------------------------------------------

static physd_status become_daemon(const invocation *call, physd_error *error) {
    char threads[16];
    snprintf(threads, sizeof threads, "%u", call->options.threads);
    const char *const given[][2] = {
        {"--replay", call->argument},
        {"--until", call->until},
        {"--name", call->options.name},
        {"--simd", call->options.simd},
        {"--threads", call->options.threads ? threads : NULL},
    };
    const char *words[2 * (sizeof given / sizeof *given + FLAG_MOST_TEXTS) + 2] = {"physd"};
    const char **next = words + 1;
    for (size_t i = 0; i < sizeof given / sizeof *given; i++) {
        if (given[i][1]) {
            *next++ = given[i][0];
            *next++ = given[i][1];
        }
    }
    for (const char *const *plugin = call->plugins.all; *plugin; plugin++) {
        *next++ = "--law";
        *next++ = *plugin;
    }
    become_physd(words);
    return error_set(error, PHYSD_IO, "cannot start physd, beside physctl or in $PATH: %s",
                     strerror(errno));
}

// ---- Checking -----------------------------------------------------------------------------------

static void mention_gaps(const journal_reader *r) {
    const catalog *c = &r->catalog;
    physd_error note;
    for (uint32_t i = 0; i <= r->player.at.chapter; i++) {
        const chapter *ch = catalog_at(c, i);
        const chapter_origin next = i + 1 < catalog_count(c) ? ch[1].opening.origin : 0;
        if (next == ORIGIN_RESUMED)
            error_set(&note, PHYSD_OK, "ticks %" PRIu64 " to %" PRIu64 " could not be recorded",
                      ch->last.tick + 1, ch[1].opening.tick);
        else if (!ch->closed && !ch->is_damaged && next != ORIGIN_CONTINUED)
            error_set(&note, PHYSD_OK, "after tick %" PRIu64 " the daemon crashed%s", ch->last.tick,
                      next ? "" : ", or is still running");
        else
            continue;
        mention("%s", note.message);
    }
    if (r->player.other_revision) {
        player_explain_revision(&r->player, &note);
        mention("%s", note.message);
    }
}

static void print_result(const invocation *call, const journal_reader *r, uint64_t first_tick) {
    const player *p = &r->player;
    const world_summary end = world_summarize(p->world);
    if (call->json) {
        json_writer w = {.stream = stdout};
        json_begin_object(&w, NULL);
        json_write_bool(&w, "ok", true);
        write_state_hash(&w, end.tick, end.hash);
        json_write_count(&w, "first_tick", first_tick);
        json_write_count(&w, "ticks", p->at.steps);
        json_write_count(&w, "hashes", p->compared);
        json_write_bool(&w, "exact", !p->other_revision);
        json_end_object(&w);
        return;
    }
    printf("played %" PRIu64 " ticks, from tick %" PRIu64 " to tick %" PRIu64 ", hash %016" PRIx64,
           p->at.steps, first_tick, end.tick, end.hash);
    if (p->compared)
        printf("; all %" PRIu64 " hashes agree", p->compared);
    putchar('\n');
}

static physd_status check(const invocation *call, journal_reader *r, physd_error *error) {
    seek_goal goal = {.steps = UINT64_MAX};
    if (call->until)
        TRY(journal_reader_find(r, strtoull(call->until, NULL, 10), &goal, error));
    world_config config = world_config_defaults();
    config.threads = call->options.threads ? call->options.threads : 1;
    config.simd = call->options.simd;
    config.laws = call->options.laws;
    catalog_configure(&r->catalog, &config);
    player *p = &r->player;
    p->purpose = PLAY_CHECK;
    TRY(world_create(&config, &p->world, error));
    TRY(player_enter(p, 0, error));
    TRY(player_run(p, goal.steps, error));
    if (p->difference.status != PHYSD_OK)
        return (*error = p->difference).status;
    if (goal.is_start)
        TRY(player_enter(p, goal.chapter, error));
    if (r->catalog.flaw.status != PHYSD_OK && !call->until)
        return (*error = r->catalog.flaw).status;
    if (r->catalog.flaw.status != PHYSD_OK)
        mention("%s", r->catalog.flaw.message);
    mention_gaps(r);
    print_result(call, r, catalog_at(&r->catalog, 0)->opening.tick);
    return PHYSD_OK;
}

physd_status command_replay(const invocation *call, physd_error *error) {
    if (call->serve)
        return become_daemon(call, error);
    journal_reader r;
    physd_status status = journal_reader_open(&r, call->argument, error);
    if (status == PHYSD_OK)
        status = check(call, &r, error);
    world_destroy(r.player.world);
    journal_reader_close(&r);
    return status == PHYSD_OK ? PHYSD_OK : error_locate(error, call->argument, 0);
}
