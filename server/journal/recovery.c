#include "server/journal/recovery.h"

#include "proto/error.h"
#include "server/journal/player.h"
#include "server/runtime/disk.h"
#include "shm/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

// A power cut or a full disk may have kept this many out of the journal, after clients saw them.
enum {
    UNRECORDED_JUMPS = 1 << 10,
    UNRECORDED_GENERATIONS = 1 << 14, // of one slot
};

uint64_t random_identity(void) {
    uint64_t identity;
    if (getrandom(&identity, sizeof identity, GRND_NONBLOCK) != sizeof identity)
        identity = clock_now_ns();
    return identity | 1;
}

physd_status journal_claim(const char *path, int *lock, physd_error *error) {
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return error_set(error, PHYSD_IO, "cannot make the journal's folder: %s", strerror(errno));
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0 || access(path, W_OK) != 0)
        return error_set(error, PHYSD_IO, "cannot use the journal's folder: %s", strerror(errno));
    if (!file_lock(*lock))
        return error_set(error, PHYSD_NAME_IN_USE, "another daemon is writing this journal");
    tail_await_saving(*lock, true);
    return PHYSD_OK;
}

// Zeroed if there is no tail.
static const tail_header *tail_of(const catalog *c) {
    static const tail_header none;
    return c->tail.size < sizeof none ? &none : (const void *)c->tail.bytes;
}

// A journal without a snapshot holds no world only if its first daemon died before it was ready.
static physd_status check_unused(catalog *c, journal_reporter *report, physd_error *error) {
    const uint32_t count = catalog_count(c);
    bool had_snapshot = false;
    for (uint32_t i = 0; i < count; i++) {
        const chapter *ch = catalog_at(c, i);
        had_snapshot |= ch->opening.origin > ORIGIN_STARTED ||
                        faccessat(c->folder, snapshot_name(ch->number).text, F_OK, 0) == 0;
    }
    TRY(catalog_survey(c, error));
    if (had_snapshot || c->latest.number || tail_of(c)->seen)
        return error_set(error, PHYSD_INVALID,
                         "the journal's snapshots are missing or empty, so its world cannot be "
                         "recovered; put them back, or move the folder away to start afresh");
    if (count)
        report(c->path, "the journal has no snapshot and no tick, so the world starts afresh");
    return PHYSD_OK;
}

// Leaves first in the catalog the newest chapter whose snapshot can be read, and gives that. Gives
// NULL if the journal never got as far as a snapshot.
static physd_status find_start(catalog *c, journal_reporter *report, saved_world **out,
                               physd_error *error) {
    bool any = false;
    for (uint32_t i = catalog_count(c); i-- > 0;) {
        const chapter *ch = catalog_at(c, i);
        if (!ch->snapshot_bytes)
            continue;
        any = true;
        const physd_status status =
            ch->opening.origin
                ? catalog_read_snapshot(c, ch, out, error)
                : error_set(error, PHYSD_INVALID, "%s cannot be read", log_name(ch->number).text);
        if (status != PHYSD_INVALID) {
            catalog_forget(c, 0, i);
            return status;
        }
        report(c->path, error->message);
    }
    *out = NULL;
    return any ? error_set(error, PHYSD_INVALID,
                           "no chapter of the journal can be read; move the folder away to start "
                           "afresh")
               : check_unused(c, report, error);
}

static physd_status keep_only_continuations(catalog *c, physd_error *error) {
    TRY(catalog_survey(c, error));
    uint32_t count = 1;
    while (count < catalog_count(c) && catalog_continues(c, count))
        count++;
    catalog_forget(c, count, catalog_count(c) - count);
    return PHYSD_OK;
}

// Where only hashes differ, the orders still give a world that is very near to the lost one.
static physd_status judge(const player *p, journal_reporter *report, physd_error *error) {
    const catalog *c = p->catalog;
    if (p->differs_by_refusing)
        return (*error = p->difference).status;
    if (c->flaw.status != PHYSD_OK)
        report(c->path, c->flaw.message);
    if (p->difference.status != PHYSD_OK)
        report(c->path, p->difference.message);
    if (p->other_revision) {
        player_explain_revision(p, error);
        report(c->path, error->message);
    }
    return PHYSD_OK;
}

static physd_status play_to_the_end(const catalog *c, const saved_world *start, world_config config,
                                    journal_reporter *report, recovery *out, physd_error *error) {
    player p = {.catalog = c, .purpose = PLAY_RECOVER};
    catalog_configure(c, &config);
    TRY(world_create(&config, &p.world, error));
    physd_status status = player_enter_by(&p, 0, start, error);
    if (status == PHYSD_OK)
        status = player_run(&p, UINT64_MAX, error);
    if (status == PHYSD_OK)
        status = judge(&p, report, error);
    if (status == PHYSD_OK)
        status = player_notes(&p, &out->notes, error);
    if (status == PHYSD_OK)
        status = world_capture(p.world, true, &out->saved, error);
    player_free(&p);
    world_destroy(p.world);
    return status;
}

// Clients saw more than the `last` chapter has if the tail says so, or else a later log does. If
// the tail was never saved, nobody knows.
static bool report_gap(const catalog *c, const chapter *last, uint64_t tick,
                       journal_reporter *report) {
    const tail_header *t = tail_of(c);
    const bool is_unsaved = t->identity && !t->capacity;
    const bool has_all_of_tail =
        t->identity && t->identity == last->mark.identity && t->seen <= last->mark.position;
    physd_error gap;
    if (!has_all_of_tail && (t->seen || c->latest.number > last->number))
        error_set(&gap, PHYSD_GONE,
                  "the journal has a gap: the world had got to tick %" PRIu64
                  ", and what happened after tick %" PRIu64 " is lost",
                  t->seen ? t->tick : c->latest.last.tick, tick);
    else if (is_unsaved)
        error_set(&gap, PHYSD_GONE,
                  "the journal may have a gap: its tail was not saved, as after a power cut or a "
                  "kill of all processes, so whatever followed tick %" PRIu64 " is lost",
                  tick);
    else
        return false;
    report(c->path, gap.message);
    return true;
}

static void count_orders(const tail_header *t, tail_mark end, uint64_t orders[MAX_PEERS]) {
    memcpy(orders, t->orders, sizeof t->orders);
    if (t->identity == end.identity && t->newest.position <= end.position &&
        t->newest.peer_index < MAX_PEERS)
        orders[t->newest.peer_index] = max_u64(orders[t->newest.peer_index], t->newest.number);
}

static physd_status recover(catalog *c, const saved_world *start, world_config config,
                            journal_reporter *report, recovery *out, physd_error *error) {
    const chapter newest = *catalog_last(c);
    TRY(keep_only_continuations(c, error));
    TRY(play_to_the_end(c, start, config, report, out, error));
    const chapter *last = catalog_last(c);
    out->tick = saved_world_describe(out->saved).tick;
    out->scene = last->opening.scene;
    out->world = last->opening.world;
    out->has_gap = report_gap(c, last, out->tick, report);
    if (!out->has_gap)
        count_orders(tail_of(c), last->mark, out->orders);
    out->crashed = !last->closed || last->number != newest.number || out->has_gap;
    out->crashed_here_before = out->crashed && last->opening.crash_tick == out->tick + 1;
    out->epoch = (uint32_t)max_u64(last->last.epoch, newest.opening.epoch) +
                 (out->crashed ? UNRECORDED_JUMPS : 1);
    out->generation_floor =
        generation_latest(last->opening.generation_floor, newest.opening.generation_floor);
    if (out->crashed)
        out->generation_floor = saved_world_latest_generation(out->saved, out->generation_floor) +
                                (UNRECORDED_GENERATIONS << ID_TAG_BITS);
    out->rescue = c->rescue;
    c->rescue = (rescue){0};
    return PHYSD_OK;
}

void recovery_free(recovery *r) {
    saved_world_release(r->saved);
    r->saved = NULL;
    notes_clear(&r->notes);
    buffer_release(&r->rescue.block);
}

physd_status journal_recover(const char *path, uint64_t scene, world_config config,
                             journal_reporter *report, recovery *out, physd_error *error) {
    *out = (recovery){.scene = scene};
    catalog c;
    saved_world *start = NULL;
    physd_status status = catalog_open(&c, path, error);
    if (status == PHYSD_OK)
        status = find_start(&c, report, &start, error);
    if (status == PHYSD_OK && start && scene && catalog_at(&c, 0)->opening.scene != scene)
        status = error_set(error, PHYSD_INVALID,
                           "this is the journal of another scene; leave the scene out to go on "
                           "with the journal, or name another folder to start afresh");
    if (status == PHYSD_OK && start)
        status = recover(&c, start, config, report, out, error);
    saved_world_release(start);
    catalog_close(&c);
    return status;
}
