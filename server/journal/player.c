#include "server/journal/player.h"

#include "proto/check.h"
#include "proto/error.h"
#include "server/runtime/unpack.h"
#include "server/world/snapshot.h"

#include <inttypes.h>

void player_free(player *p) {
    buffer_release(&p->log);
    buffer_release(&p->arena);
    notes_clear(&p->notes);
}

static const chapter *chapter_in_hand(const player *p) {
    return catalog_at(p->catalog, p->at.chapter);
}

// ---- Differences --------------------------------------------------------------------------------

// Hashes are compared only for this engine revision, and only up to the first difference.
static bool is_comparing(const player *p) {
    return chapter_in_hand(p)->opening.revision == ENGINE_REVISION &&
           p->difference.status == PHYSD_OK;
}

static void compare(player *p, uint64_t tick, uint64_t hash) {
    if (!is_comparing(p))
        return;
    const world_summary now = world_summarize(p->world);
    p->compared++;
    if (now.tick == tick && now.hash == hash)
        return;
    p->differing_tick = tick;
    error_set(&p->difference, PHYSD_INVALID,
              "the replay first differs at tick %" PRIu64 ": its hash is %016" PRIx64
              ", and the journal has %016" PRIx64,
              tick, now.hash, hash);
}

static void note_refusal(player *p, const physd_error *refusal) {
    if (!is_comparing(p) || p->at.cursor.offset > chapter_in_hand(p)->committed)
        return;
    p->differing_tick = world_summarize(p->world).tick;
    p->differs_by_refusing = true;
    error_set(&p->difference, PHYSD_INVALID,
              "the replay first differs at tick %" PRIu64 ", where an order is now refused: %.150s",
              p->differing_tick, refusal->message);
}

void player_explain_revision(const player *p, physd_error *out) {
    error_set(out, PHYSD_WRONG_VERSION,
              "the journal was written by engine revision %u, and this is revision %u, so the "
              "hashes may differ and are not compared",
              p->other_revision, ENGINE_REVISION);
}

// ---- Records ------------------------------------------------------------------------------------

static physd_status read_order(player *p, const char *bytes, size_t size, order *out,
                               physd_error *error) {
    TRY(order_unpack(bytes, size, &p->arena, out, &(bool){0}, error));
    return order_check(out, error);
}

static physd_status play_order(player *p, const log_record *r, physd_error *error) {
    order o;
    TRY(read_order(p, r->bytes, r->size, &o, error));
    const physd_status status = order_build_and_apply(p->world, &o, error);
    if (status == PHYSD_PENDING)
        return error_set(error, status, "its shape is not built");
    return op_changes_world(op_describe(o.op)) ? status : PHYSD_OK;
}

static physd_status play_shape(player *p, const log_record *r, physd_error *error) {
    physd_shape_id id;
    record_copy(r, &id, sizeof id);
    if (r->kind == RECORD_SHAPE_CLAIMED)
        return claim_shape_slot(p->world, id, error);
    if (id.slot >= world_table_capacity(p->world, TABLE_SHAPE))
        return error_set(error, PHYSD_OUT_OF_RANGE, "there is no shape slot %u", id.slot);
    order o;
    shape made;
    bool built = false;
    if (r->size > sizeof id) {
        TRY(read_order(p, r->bytes + sizeof id, r->size - sizeof id, &o, error));
        TRY(order_build_shape(&o, &made, &built, error));
    }
    const physd_status status = world_finish_shape(p->world, id, built ? &made : NULL, error);
    if (built)
        shape_release(&made);
    return status;
}

static physd_status play_restore(player *p, const log_record *r, physd_error *error) {
    saved_world *m = NULL;
    TRY(snapshot_read(r->bytes, r->size, &m, error));
    const physd_status status = world_restore(p->world, m, error);
    saved_world_release(m);
    return status;
}

static physd_status play_group(player *p, log_record r, physd_error *error) {
    for (group_cursor group = group_cursor_open(r); group_take_order(&group, &r);)
        TRY(play_order(p, &r, error));
    return PHYSD_OK;
}

// Kinds that a later release adds are passed over.
static physd_status play_change(player *p, log_record r, physd_error *error) {
    if (r.kind == RECORD_RECALL) {
        const journal_note *n = notes_find(&p->notes, record_key(&r));
        if (!n)
            return error_set(error, PHYSD_NOT_FOUND, "the log lacks the order");
        r = note_record(n);
    }
    switch (r.kind) {
    case RECORD_ORDER:
        return play_order(p, &r, error);
    case RECORD_GROUP:
        return play_group(p, r, error);
    case RECORD_SHAPE_CLAIMED:
    case RECORD_SHAPE_BUILT:
        return play_shape(p, &r, error);
    case RECORD_RESTORE:
        return play_restore(p, &r, error);
    default:
        return PHYSD_OK;
    }
}

// Fails only for want of memory, which is no difference. The player must then enter a chapter
// again.
static physd_status play(player *p, const log_record *r, bool *ends_tick, physd_error *error) {
    physd_error refusal;
    physd_status status = PHYSD_OK;
    if (r->kind == RECORD_STEP) {
        status = world_step(p->world, &refusal); // whatever else ran short did so then too
    } else if (r->kind == RECORD_FRAME) {
        frame_note frame;
        record_copy(r, &frame, sizeof frame);
        compare(p, frame.tick, frame.hash);
        *ends_tick = frame.flags & FRAME_STEPPED;
    } else {
        status = play_change(p, *r, &refusal);
    }
    if (status == PHYSD_NO_MEMORY) {
        p->at.cursor = (log_cursor){0};
        return (*error = refusal).status;
    }
    if (status != PHYSD_OK && r->kind != RECORD_STEP)
        note_refusal(p, &refusal);
    return PHYSD_OK;
}

// ---- Chapters -----------------------------------------------------------------------------------

static void turn_to(player *p, uint32_t index) {
    const chapter *ch = catalog_at(p->catalog, index);
    p->at = (play_position){.chapter = index, .steps = ch->steps};
    if (ch->opening.revision != ENGINE_REVISION)
        p->other_revision = ch->opening.revision;
    compare(p, ch->opening.tick, ch->opening.hash);
}

physd_status player_enter_by(player *p, uint32_t index, const saved_world *start,
                             physd_error *error) {
    if (world_reenact(p->world, start, error) != PHYSD_OK)
        return error_locate(error, snapshot_name(catalog_at(p->catalog, index)->number).text, 0);
    turn_to(p, index);
    return PHYSD_OK;
}

physd_status player_enter(player *p, uint32_t index, physd_error *error) {
    saved_world *start = NULL;
    TRY(catalog_read_snapshot(p->catalog, catalog_at(p->catalog, index), &start, error));
    const physd_status status = player_enter_by(p, index, start, error);
    saved_world_release(start);
    return status;
}

// A replay that cannot be exact loads each chapter's snapshot, so that its error does not add up.
static physd_status next_chapter(player *p, physd_error *error) {
    const uint32_t next = p->at.chapter + 1;
    if (next == catalog_count(p->catalog))
        return error_set(error, PHYSD_GONE, "the journal ends here");
    if (!catalog_continues(p->catalog, next) ||
        (!is_comparing(p) && p->purpose != PLAY_RECOVER &&
         chapter_stands_alone(catalog_at(p->catalog, next))))
        return player_enter(p, next, error);
    turn_to(p, next);
    return PHYSD_OK;
}

static size_t end_of_play(const player *p) {
    const chapter *ch = chapter_in_hand(p);
    return p->purpose == PLAY_CHECK ? ch->end : ch->committed;
}

static physd_status follow_notes(const player *p, bool forgets, notes *all, physd_error *error) {
    log_cursor at = {0};
    for (log_record r; at.offset < end_of_play(p) && log_next(&p->log, &at, &r, NULL) == PHYSD_OK;)
        if (forgets || r.kind != RECORD_FORGET)
            TRY(notes_follow(all, &r, error));
    return PHYSD_OK;
}

static physd_status load_log(player *p, physd_error *error) {
    const chapter *ch = chapter_in_hand(p);
    if (p->loaded == ch->number + 1)
        return PHYSD_OK;
    p->loaded = 0;
    notes_clear(&p->notes);
    TRY(catalog_read_log(p->catalog, ch, UINT64_MAX, &p->log, error));
    TRY(follow_notes(p, false, &p->notes, error));
    world_set_generation_floor(p->world, ch->opening.generation_floor);
    p->loaded = ch->number + 1;
    return PHYSD_OK;
}

physd_status player_notes(player *p, notes *out, physd_error *error) {
    TRY(load_log(p, error));
    return follow_notes(p, true, out, error);
}

static physd_status next_record(player *p, log_record *out, physd_error *error) {
    while (p->at.cursor.offset >= end_of_play(p))
        TRY(next_chapter(p, error));
    TRY(load_log(p, error));
    if (log_next(&p->log, &p->at.cursor, out, error) == PHYSD_OK)
        return PHYSD_OK;
    return error_set(error, PHYSD_IO, "%s has changed while it was played",
                     log_name(chapter_in_hand(p)->number).text);
}

physd_status player_advance(player *p, physd_error *error) {
    log_record r = {0};
    for (bool ends_tick = false; !ends_tick;) {
        TRY(next_record(p, &r, error));
        TRY(play(p, &r, &ends_tick, error));
    }
    p->at.steps++;
    return PHYSD_OK;
}

physd_status player_run(player *p, uint64_t steps, physd_error *error) {
    physd_status status = PHYSD_OK;
    while (status == PHYSD_OK && p->at.steps < steps &&
           (p->difference.status == PHYSD_OK || p->purpose != PLAY_CHECK)) {
        status = player_advance(p, error);
        world_take_changes(p->world);
    }
    return status == PHYSD_GONE ? PHYSD_OK : status;
}
