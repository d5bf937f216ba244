#include "server/journal/reader.h"

#include "proto/error.h"

#include <inttypes.h>

static const tick_run *runs_of(const journal_reader *r, size_t *count) {
    *count = r->catalog.runs.size / sizeof(tick_run);
    return (const void *)r->catalog.runs.bytes;
}

static void span(journal_reader *r, uint64_t first, uint64_t last) {
    r->first_tick = min_u64(r->first_tick, first);
    r->last_tick = max_u64(r->last_tick, last);
}

physd_status journal_reader_open(journal_reader *r, const char *path, physd_error *error) {
    *r = (journal_reader){.first_tick = UINT64_MAX, .player.catalog = &r->catalog};
    catalog *c = &r->catalog;
    TRY(catalog_open(c, path, error));
    TRY(catalog_survey(c, error));
    if (catalog_count(c) == 0 && c->flaw.status != PHYSD_OK)
        return (*error = c->flaw).status;
    if (catalog_count(c) == 0)
        return error_set(error, PHYSD_NOT_FOUND,
                         "there is no journal here: no log with its snapshot, as "
                         "`physd --journal` writes them");
    for (uint32_t i = 0; i < catalog_count(c); i++) {
        const chapter *ch = catalog_at(c, i);
        r->bytes += ch->log_bytes + ch->snapshot_bytes;
        if (chapter_stands_alone(ch))
            span(r, ch->opening.tick, ch->opening.tick);
    }
    size_t count;
    const tick_run *runs = runs_of(r, &count);
    for (size_t i = 0; i < count; i++)
        span(r, runs[i].first_tick, runs[i].first_tick + runs[i].count - 1);
    return PHYSD_OK;
}

void journal_reader_close(journal_reader *r) {
    for (uint32_t i = 0; i < READER_BOOKMARKS; i++)
        saved_world_release(r->bookmarks[i].saved);
    player_free(&r->player);
    catalog_close(&r->catalog);
}

physd_status journal_reader_find(const journal_reader *r, uint64_t tick, seek_goal *out,
                                 physd_error *error) {
    size_t count;
    const tick_run *runs = runs_of(r, &count);
    while (count-- > 0) {
        if (tick - runs[count].first_tick < runs[count].count) {
            *out = (seek_goal){.steps = runs[count].steps + (tick - runs[count].first_tick) + 1};
            return PHYSD_OK;
        }
    }
    for (uint32_t i = catalog_count(&r->catalog); i-- > 0;) {
        const chapter *ch = catalog_at(&r->catalog, i);
        if (chapter_stands_alone(ch) && ch->opening.tick == tick) {
            *out = (seek_goal){.steps = ch->steps, .is_start = true, .chapter = i};
            return PHYSD_OK;
        }
    }
    return error_set(error, PHYSD_OUT_OF_RANGE,
                     "the journal has no tick %" PRIu64 "; it has ticks %" PRIu64 " to %" PRIu64
                     "%s",
                     tick, r->first_tick, r->last_tick,
                     tick > r->first_tick && tick < r->last_tick ? ", but time jumps there" : "");
}

physd_status journal_reader_approach(journal_reader *r, seek_goal goal, physd_error *error) {
    player *p = &r->player;
    if (goal.is_start)
        return player_enter(p, goal.chapter, error);
    uint32_t index = catalog_count(&r->catalog) - 1;
    const chapter *ch = catalog_at(&r->catalog, index);
    for (; !(chapter_stands_alone(ch) && ch->steps < goal.steps); ch--)
        index--;
    const bookmark *nearest = NULL;
    for (const bookmark *b = r->bookmarks; b < r->bookmarks + READER_BOOKMARKS; b++)
        if (b->saved && b->at.steps >= (nearest ? nearest->at.steps : ch->steps) &&
            b->at.steps <= goal.steps)
            nearest = b;

    const bool has_begun = p->at.cursor.offset != 0;
    if (has_begun && p->at.steps < goal.steps &&
        p->at.steps >= (nearest ? nearest->at.steps : ch->steps))
        return PHYSD_OK;
    if (!nearest)
        return player_enter(p, index, error);
    TRY(world_reenact(p->world, nearest->saved, error));
    p->at = nearest->at;
    return PHYSD_OK;
}

physd_status journal_reader_advance(journal_reader *r, physd_error *error) {
    player *p = &r->player;
    TRY(player_advance(p, error));
    bookmark *b = &r->bookmarks[p->at.steps / READER_BOOKMARK_STEPS % READER_BOOKMARKS];
    saved_world *here = NULL;
    if (p->at.steps % READER_BOOKMARK_STEPS == 0 && b->at.steps != p->at.steps &&
        world_capture(p->world, true, &here, &(physd_error){0}) == PHYSD_OK) {
        saved_world_release(b->saved);
        *b = (bookmark){here, p->at};
    }
    return PHYSD_OK;
}
