#include "server/service/replay.h"

#include "proto/error.h"
#include "server/service/parts.h"

#include <inttypes.h>

#define SEEK_SLICE_NS (10 * NS_PER_MS) // after which the clients are served again

physd_status replay_admits(const service *s, op_code op, physd_error *error) {
    if (!s->replay.reader || !(op_changes_world(op_describe(op)) || op == OP_RESTORE))
        return PHYSD_OK;
    return error_set(error, PHYSD_DENIED,
                     "this world is a replay, and %s would change it; to go on from here, take a "
                     "snapshot and start physd from that",
                     op_describe(op)->schema.name);
}

static void show_state(service *s) {
    const journal_reader *r = s->replay.reader;
    journal_summary *shown = &s->publisher.summary.journal;
    *shown = (journal_summary){.state = PHYSD_JOURNAL_REPLAYING,
                               .first_tick = r->first_tick,
                               .last_tick = r->last_tick,
                               .bytes = r->bytes,
                               .trouble = r->catalog.flaw};
    if (r->player.other_revision)
        player_explain_revision(&r->player, &shown->trouble);
    if (r->player.difference.status != PHYSD_OK)
        shown->trouble = r->player.difference;
    if (s->replay.end.status != PHYSD_OK && s->replay.end.status != PHYSD_OUT_OF_RANGE)
        shown->trouble = s->replay.end;
}

static void advance(service *s) {
    replay *r = &s->replay;
    if (r->end.status == PHYSD_OK && journal_reader_advance(r->reader, &r->end) == PHYSD_GONE)
        error_set(&r->end, PHYSD_OUT_OF_RANGE, "the journal ends at tick %" PRIu64,
                  world_summarize(s->world).tick);
}

void replay_step(service *s) {
    advance(s);
    s->pace.manual |= s->replay.end.status != PHYSD_OK;
    service_note_jump(s); // the tick may have held a rewind
    show_state(s);
}

static physd_status begin_seek(service *s, seek_goal goal, physd_error *error) {
    TRY(journal_reader_approach(s->replay.reader, goal, error));
    s->replay = (replay){.reader = s->replay.reader, .goal = goal, .seeking = true};
    return PHYSD_OK;
}

bool replay_work(service *s) {
    replay *r = &s->replay;
    if (!r->seeking)
        return false;
    const uint64_t until_ns = clock_now_ns() + SEEK_SLICE_NS;
    while (r->reader->player.at.steps < r->goal.steps && r->end.status == PHYSD_OK) {
        if (clock_now_ns() > until_ns)
            return true;
        advance(s);
    }
    r->seeking = false;
    world_begin_epoch(s->world, world_summarize(s->world).epoch + 1);
    service_note_jump(s);
    show_state(s);
    pace_restart(&s->pace, clock_now_ns());
    return true;
}

physd_status replay_seek(service *s, request *item, physd_error *error) {
    replay *r = &s->replay;
    if (!r->reader)
        return error_set(error, PHYSD_UNSUPPORTED,
                         "only a replay can seek; serve a journal with `physctl replay DIR "
                         "--serve`");
    if (!item->done) {
        seek_goal goal;
        TRY(journal_reader_find(r->reader, item->order.seek.tick, &goal, error));
        TRY(begin_seek(s, goal, error));
        item->done = true;
        replay_work(s);
    }
    if (r->seeking)
        return PHYSD_PENDING;
    return r->end.status == PHYSD_OK ? PHYSD_OK : (*error = r->end).status;
}

physd_status service_load_replay(service *s, journal_reader *r, seek_goal goal,
                                 physd_error *error) {
    r->player.world = s->world;
    r->player.purpose = PLAY_SERVE;
    s->replay.reader = r;
    s->pace.manual = true;
    TRY(begin_seek(s, goal, error));
    while (replay_work(s))
        continue;
    const physd_status end = s->replay.end.status;
    return end == PHYSD_OK || end == PHYSD_OUT_OF_RANGE ? PHYSD_OK
                                                        : (*error = s->replay.end).status;
}
