// The history. Each tick is stored as its difference from the one before, unless the saved world
// before this one has the same tick.
#include "proto/limit.h"
#include "proto/rules.h"
#include "server/world/snapshot/archive.h"

#include <string.h>

#define SELF motion_history

static const state_field history_fields[] = {
    STATE_WITH(ticks, 1, RANGE(1, LIMIT_HISTORY_TICKS)), STATE(mask),
    STATE(count, RANGE(0, LIMIT_HISTORY_TICKS + 1)),     STATE(replay.tick),
    STATE(replay.count, RANGE(0, LIMIT_REWOUND_BODIES)),
};

const state_record history_state[] = {STATE_RECORD(history_fields, 0, NULL), {0}};

// ---- What was read ------------------------------------------------------------------------------

typedef struct survey {
    stream *stream;
    const past_tick *tick;
    uint32_t *body_slots; // that a world needs
} survey;

static void need_slot(const survey *s, uint32_t slot) {
    *s->body_slots = max_u32(*s->body_slots, slot + 1);
}

static void survey_body(void *context, uint32_t slot, const record *r) {
    const survey *s = context;
    const character *c = saved_character(record_contents(r));
    stream_require(s->stream,
                   (r ? r->generation : 0) == past_tick_motion(s->tick, slot)->generation,
                   "body %u is not the one that moved", slot);
    if (r)
        need_slot(s, c ? max_u32(slot, max_u32(c->ground, c->crusher.slot)) : slot);
}

static void survey_page(void *context, uint32_t page, const record *r) {
    const survey *s = context;
    if (!stream_require(s->stream, r && page < LIMIT_SLOTS / PAGE_MOTIONS, "a page is impossible"))
        return;
    need_slot(s, page * PAGE_MOTIONS);
    for (uint32_t slot = page * PAGE_MOTIONS; slot < (page + 1) * PAGE_MOTIONS; slot++)
        survey_body(context, slot, record_tree_get(s->tick->records[SAVED_BODIES], slot));
}

static void survey_force(void *context, uint32_t index, const record *r) {
    (void)index;
    need_slot(context, min_u32(((const lasting_force *)r->contents)->slot, LIMIT_SLOTS));
}

static void check_tick(stream *s, saved_world *saved, const past_tick *m, const past_tick *before) {
    survey all = {s, m, &saved->needs.slots[SAVED_BODIES]};
    record_tree_compare(m->records[PAST_MOTIONS], before->records[PAST_MOTIONS], survey_page, &all);
    record_tree_compare(m->records[SAVED_BODIES], before->records[SAVED_BODIES], survey_body, &all);
    record_tree_visit(m->records[PAST_FORCES], survey_force, &all);
}

// ---- Passing ------------------------------------------------------------------------------------

typedef struct history_sections {
    archive *archive;
    saved_world *saved;
    stream *state, *caches; // `caches` may be NULL
} history_sections;

static void pass_tick(const history_sections *h, past_tick *m, const past_tick *before) {
    static const uint32_t kinds[] = {PAST_MOTIONS, SAVED_BODIES, SAVED_JOINTS, SAVED_VEHICLES,
                                     PAST_FORCES};
    PASS(h->state, m->bytes);
    for (const uint32_t *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++)
        pass_past_records(h->archive, *kind, h->state, h->caches, &m->records[*kind],
                          before->records[*kind]);
    if (h->state->reading && stream_ok(h->state))
        check_tick(h->state, h->saved, m, before);
}

// NULL if it has no such tick.
static const past_tick *past_tick_of(const saved_world *m, uint64_t tick) {
    return m && tick <= m->info.tick && m->info.tick - tick < m->past.count
               ? motion_history_at(&m->past, m->info.tick, tick)
               : NULL;
}

static void pass_ticks(const history_sections *h, const saved_world *base) {
    motion_history *t = &h->saved->past;
    const past_tick *before = &(const past_tick){0};
    for (uint32_t i = 0; i < t->count; before = &t->past_ticks[i++]) {
        const past_tick *twin =
            past_tick_of(base, motion_history_first_tick(t, h->saved->info.tick) + i);
        bool is_shared = twin && memcmp(twin, &t->past_ticks[i], sizeof *twin) == 0;
        pass_bool(h->state, &is_shared);
        if (!is_shared) {
            pass_tick(h, &t->past_ticks[i], before);
        } else if (h->state->reading &&
                   stream_require(h->state, twin, "a shared tick is missing")) {
            t->past_ticks[i] = past_tick_copy(twin);
        }
    }
    pass_tick(h, &t->latest, before);
}

static void pass_replay(const history_sections *h) {
    body_replay *r = &h->saved->past.replay;
    const uint64_t now = h->saved->info.tick;
    stream_require(h->state, r->count == 0 || (r->tick < now && past_tick_of(h->saved, r->tick)),
                   "its rewound bodies are at a tick that it lacks");
    for (uint32_t i = 0; i < r->count; i++) {
        PASS(h->state, r->bodies[i]);
        if (h->state->reading &&
            stream_require(h->state,
                           r->bodies[i].slot < LIMIT_SLOTS &&
                               (i == 0 || r->bodies[i].slot > r->bodies[i - 1].slot),
                           "its rewound bodies are out of order"))
            need_slot(&(survey){.body_slots = &h->saved->needs.slots[SAVED_BODIES]},
                      r->bodies[i].slot);
    }
    if (h->caches)
        pass_past_records(h->archive, KEPT_CONTACTS, h->caches, NULL, &r->contacts,
                          (record_tree){0});
}

// Its counts stand only once there is room for what they count.
static void read_outline(stream *s, saved_world *m) {
    motion_history t = {0};
    pass_state(s, history_state, &t, 0);
    if (!stream_require(s, t.count <= t.ticks + 1 && (t.count == 0 || t.count - 1 <= m->info.tick),
                        "it has too many ticks"))
        return;
    m->past.past_ticks = t.past_ticks = recycler_take_zeroed(NULL, t.count * sizeof *t.past_ticks);
    m->past.replay.bodies = t.replay.bodies =
        recycler_take_zeroed(NULL, t.replay.count * sizeof *t.replay.bodies);
    if (stream_got_memory(s, t.past_ticks && t.replay.bodies))
        m->past = t;
}

void pass_history(archive *a, saved_world *m, const saved_world *base) {
    const history_sections h = {a, m, archive_section(a, "history"),
                                archive_cache(a, "history caches")};
    if (a->reading && stream_left(h.state) > 0)
        read_outline(h.state, m);
    else if (m->past.ticks > 0)
        pass_state(h.state, history_state, &m->past, 0);
    if (m->past.ticks == 0)
        return;
    pass_ticks(&h, base);
    pass_replay(&h);
}
