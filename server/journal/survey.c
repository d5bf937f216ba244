// Reading a journal's logs through, to find what can be played.
#include "server/journal/catalog.h"

#include "proto/error.h"

// It begins zeroed, but for the first member.
typedef struct survey {
    catalog *catalog;
    buffer log;
    uint64_t steps;
} survey;

static physd_status note_tick(catalog *c, uint64_t tick, uint64_t *steps, physd_error *error) {
    tick_run *last = c->runs.size ? (tick_run *)(void *)(c->runs.bytes + c->runs.size) - 1 : NULL;
    if (!last || last->first_tick + last->count != tick) {
        if (!(last = buffer_extend(&c->runs, sizeof *last)))
            return error_set(error, PHYSD_NO_MEMORY, "there is no memory to index the journal");
        *last = (tick_run){.first_tick = tick, .steps = *steps};
    }
    last->count++;
    ++*steps;
    return PHYSD_OK;
}

// Goes on from the chapter's `end`. Only the ticks of a playable one are indexed.
static physd_status scan(survey *s, chapter *ch, bool playable, physd_error *error) {
    TRY(catalog_read_log(s->catalog, ch, UINT64_MAX, &s->log, error));
    log_cursor at = {ch->end, ch->end};
    bool is_eventful = false;
    log_record r;
    physd_status status;
    while ((status = log_next(&s->log, &at, &r, error)) == PHYSD_OK) {
        const bool is_heading = r.kind == RECORD_OPENING || r.kind == RECORD_MARK;
        ch->end = at.offset;
        ch->closed = r.kind == RECORD_CLOSING;
        is_eventful |= !is_heading && r.kind != RECORD_NOTE && r.kind != RECORD_NOTE_MORE;
        if (r.kind == RECORD_MARK || r.kind == RECORD_FRAME || ch->closed)
            ch->committed = at.offset;
        if (r.kind == RECORD_MARK)
            record_copy(&r, &ch->mark, sizeof ch->mark);
        if (r.kind == RECORD_FRAME)
            record_copy(&r, &ch->last, sizeof ch->last);
        if (r.kind == RECORD_FRAME && ch->last.flags & FRAME_STEPPED && playable)
            TRY(note_tick(s->catalog, ch->last.tick, &s->steps, error));
    }
    ch->is_damaged = status != PHYSD_GONE;
    if (is_eventful && ch->number >= s->catalog->latest.number)
        s->catalog->latest = *ch;
    return PHYSD_OK;
}

// Makes the block that the log lacks: the tail's transactions after the log's last mark, a new
// mark, and then the records of any transaction that was still open.
static physd_status rescue_tail(survey *s, chapter *ch, physd_error *error) {
    catalog *c = s->catalog;
    tail_mark mark = ch->mark;
    uint64_t end = mark.position;
    for (const tail_entry *e; (e = tail_next_checked(&c->tail, &end));)
        mark.position = tail_entry_commits(e) ? end : mark.position;
    const tail_header *file = (const void *)c->tail.bytes;
    if (end == ch->mark.position || file->identity != mark.identity)
        return PHYSD_OK;

    buffer *block = &c->rescue.block;
    block->size = LOG_BLOCK_HEADER_SIZE;
    for (uint64_t at = ch->mark.position; at < end;) {
        const tail_entry *e = tail_next(file, &at);
        if (e->record.kind < RECORD_PRIVATE)
            TRY(log_add_record(block, e->record.kind, 0, e + 1, e->record.size, error));
        if (at == mark.position)
            TRY(log_add_record(block, RECORD_MARK, 0, &mark, sizeof mark, error));
    }
    if (!block->bytes) { // a chapter was about to begin
        block->size = 0;
        return PHYSD_OK;
    }
    log_seal_block(block->bytes, block->size, ch->end);
    c->rescue.chapter = ch->number;
    c->rescue.offset = ch->end;
    return scan(s, ch, true, error);
}

// A power cut may leave any rubbish at a log's end, and then the next chapter is a recovery.
static void note_flaw(catalog *c, uint32_t index) {
    const chapter *ch = catalog_at(c, index);
    const bool is_last = index + 1 == catalog_count(c);
    const chapter_origin next = is_last ? 0 : ch[1].opening.origin;
    const bool damaged = ch->is_damaged && next != ORIGIN_RECOVERED;
    const bool incomplete = ch->end && next == ORIGIN_CONTINUED && !catalog_continues(c, index + 1);
    if (c->flaw.status != PHYSD_OK || !(damaged || incomplete))
        return;
    if (!ch->end)
        error_set(&c->flaw, PHYSD_INVALID, "%s is missing, or damaged at its start",
                  log_name(ch->number).text);
    else
        error_set(&c->flaw, PHYSD_INVALID, "what follows tick %llu of %s is %s",
                  (unsigned long long)ch->last.tick, log_name(ch->number).text,
                  damaged ? "damaged" : "missing");
}

static physd_status scan_all(survey *s, physd_error *error) {
    catalog *c = s->catalog;
    for (uint32_t i = 0; i < catalog_count(c);) {
        chapter *ch = catalog_at(c, i);
        const bool playable = chapter_stands_alone(ch) || catalog_continues(c, i);
        ch->steps = s->steps;
        if (ch->opening.origin)
            TRY(scan(s, ch, playable, error));
        note_flaw(c, i);
        // Before its first mark, a log may still lack some of its notes.
        if (playable && (ch->committed || chapter_stands_alone(ch)))
            i++;
        else
            catalog_forget(c, i, 1);
    }
    TRY(catalog_read_tail(c, error));
    return catalog_count(c) ? rescue_tail(s, catalog_last(c), error) : PHYSD_OK;
}

physd_status catalog_survey(catalog *c, physd_error *error) {
    survey s = {.catalog = c};
    const physd_status status = scan_all(&s, error);
    buffer_release(&s.log);
    return status;
}
