// physctl diff: where two journals or snapshots first differ, by which order, and in which fields.
#include "tools/physctl/physctl.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "server/runtime/snapshot_file.h"
#include "tools/physctl/diff/compare.h"
#include "tools/physctl/diff/parting.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

// ---- The two sides ------------------------------------------------------------------------------

typedef struct side {
    const char *path;
    bool is_journal;
    journal_reader reader;
    timeline timeline;
    saved_world *world; // a snapshot's, or a journal's at the moment that is compared
} side;

static physd_status read_journal(side *s, physd_error *error) {
    TRY(journal_reader_open(&s->reader, s->path, error));
    if (s->reader.catalog.flaw.status != PHYSD_OK)
        return (*error = s->reader.catalog.flaw).status;
    return timeline_read(&s->timeline, &s->reader.catalog, error);
}

static physd_status side_open(side *s, physd_error *error) {
    struct stat file;
    s->is_journal = stat(s->path, &file) == 0 && S_ISDIR(file.st_mode);
    if (!s->is_journal)
        return snapshot_load_path(AT_FDCWD, s->path, &s->world, error);
    return read_journal(s, error) == PHYSD_OK ? PHYSD_OK : error_locate(error, s->path, 0);
}

static void side_close(side *s) {
    saved_world_release(s->world);
    timeline_free(&s->timeline);
    world_destroy(s->reader.player.world);
    if (s->is_journal)
        journal_reader_close(&s->reader);
}

static physd_status play_to(const invocation *call, side *s, seek_goal goal, physd_error *error) {
    world_config config = world_config_defaults();
    config.laws = call->options.laws;
    catalog_configure(&s->reader.catalog, &config);
    player *p = &s->reader.player;
    p->purpose = PLAY_SERVE;
    TRY(world_create(&config, &p->world, error));
    TRY(journal_reader_approach(&s->reader, goal, error));
    TRY(player_run(p, goal.steps, error));
    return world_capture(p->world, false, &s->world, error);
}

static physd_status replay(const invocation *call, side *s, const moment *m, physd_error *error) {
    if (play_to(call, s, m->goal, error) != PHYSD_OK)
        return error_locate(error, s->path, 0);
    const player *p = &s->reader.player;
    physd_error note = p->difference;
    if (p->other_revision)
        player_explain_revision(p, &note);
    if (note.status != PHYSD_OK)
        mention("the fields of %s are a replay's, and %s", s->path, note.message);
    return PHYSD_OK;
}

// Its latest moment with the snapshot's hash, or else the first at that tick.
static physd_status replay_to_match(const invocation *call, side *s, saved_world_info wanted,
                                    physd_error *error) {
    const moment *best = NULL;
    for (const moment *m = timeline_begin(&s->timeline); m < timeline_end(&s->timeline); m++)
        if (m->tick == wanted.tick && (!best || m->hash == wanted.hash))
            best = m;
    if (!best)
        return error_set(error, PHYSD_OUT_OF_RANGE,
                         "%.128s has no tick %" PRIu64 ", which is the snapshot's", s->path,
                         wanted.tick);
    return replay(call, s, best, error);
}

// ---- Printing -----------------------------------------------------------------------------------

static void write_value(json_writer *w, const char *key, const difference *d, const void *value) {
    uint64_t number = 0;
    if (value)
        memcpy(&number, value, min_u32(d->size, sizeof number));
    if (!value) {
        json_write_null(w, key);
    } else if (d->kind == VALUE_UNSIGNED || d->kind == VALUE_BITS) {
        (d->kind == VALUE_BITS ? json_write_bits : json_write_count)(w, key, number);
    } else if (d->kind == VALUE_TEXT) {
        json_write_text(w, key, value);
    } else if (d->kind == VALUE_BYTES) {
        json_write_bytes(w, key, (physd_array){value, d->size, 1});
    } else {
        const size_t count = d->size / (d->kind == VALUE_FLOATS ? sizeof(float) : sizeof(double));
        if (count > 1)
            json_begin_list(w, key);
        for (size_t i = 0; i < count; i++)
            if (d->kind == VALUE_FLOATS)
                json_write_float(w, count > 1 ? NULL : key, ((const float *)value)[i]);
            else
                json_write_double(w, count > 1 ? NULL : key, ((const double *)value)[i]);
        if (count > 1)
            json_end_list(w);
    }
}

// The same calls give JSON, or lines for people with a value after each "<" and ">".
typedef struct report {
    json_writer w;
    bool is_json;
    uint64_t fields;
} report;

static const char *key_for(const report *r, uint32_t side_index) {
    if (r->is_json)
        return side_index ? "b" : "a";
    fputs(side_index ? "  > " : "  < ", stdout);
    return NULL;
}

static void print_field(void *context, const difference *d) {
    report *r = context;
    const bool has_slot = d->slot != SLOTLESS;
    r->fields++;
    if (r->is_json) {
        json_begin_object(&r->w, NULL);
        json_write_text(&r->w, "of", d->thing);
        if (has_slot)
            json_write_count(&r->w, "slot", d->slot);
        if (d->label)
            json_write_text(&r->w, "label", d->label);
        json_write_text(&r->w, "field", d->field);
    } else {
        fputs(d->thing, stdout);
        if (has_slot)
            printf(" %u", d->slot);
        if (d->label) {
            fputs(" (", stdout);
            print_harmless(stdout, d->label);
            putchar(')');
        }
        printf(": %s\n", d->field);
    }
    for (uint32_t i = 0; i < 2; i++)
        write_value(&r->w, key_for(r, i), d, d->values[i]);
    if (r->is_json)
        json_end_object(&r->w);
}

static physd_status print_orders(report *r, const unlike_orders *u, physd_error *error) {
    const uint64_t tick = u->moment->tick + (u->moment->kind == MOMENT_END);
    if (r->is_json) {
        json_begin_object(&r->w, NULL);
        json_write_count(&r->w, "tick", tick);
        json_write_count(&r->w, "index", u->index);
    } else {
        printf("order %zu of those before tick %" PRIu64 "\n", u->index, tick);
    }
    physd_status status = PHYSD_OK;
    for (uint32_t i = 0; i < 2 && status == PHYSD_OK; i++)
        status = write_recorded_order(&r->w, key_for(r, i), u->orders[i], error);
    if (r->is_json)
        json_end_object(&r->w);
    return status;
}

static void print_span(report *r, const char *key, const side *s, const uint64_t span[2]) {
    if (!r->is_json) {
        print_harmless(stdout, s->path);
        printf(" has ticks %" PRIu64 " to %" PRIu64 "\n", span[0], span[1]);
        return;
    }
    json_begin_list(&r->w, key);
    json_write_count(&r->w, NULL, span[0]);
    json_write_count(&r->w, NULL, span[1]);
    json_end_list(&r->w);
}

// ---- Comparing ----------------------------------------------------------------------------------

// Each of these prints what it finds, and leaves the gist of any difference in `verdict`.
static physd_status diff_worlds(report *r, const side sides[2], physd_error *verdict,
                                physd_error *error) {
    if (r->is_json)
        json_begin_list(&r->w, "fields");
    const physd_status status =
        compare_worlds(sides[0].world, sides[1].world, print_field, r, error);
    if (r->is_json)
        json_end_list(&r->w);
    if (r->fields == 0 || verdict->status != PHYSD_OK)
        return status;
    const uint64_t tick = min_u64(saved_world_describe(sides[0].world).tick,
                                  saved_world_describe(sides[1].world).tick);
    if (r->is_json)
        json_write_count(&r->w, "tick", tick);
    error_set(verdict, PHYSD_INVALID, "the worlds differ at tick %" PRIu64, tick);
    return status;
}

static void diff_spans(report *r, const side sides[2], physd_error *verdict) {
    uint64_t spans[2][2];
    for (uint32_t i = 0; i < 2; i++) {
        spans[i][0] = timeline_begin(&sides[i].timeline)->tick;
        spans[i][1] = timeline_end(&sides[i].timeline)[-1].tick;
    }
    const bool differ = memcmp(spans[0], spans[1], sizeof *spans) != 0;
    for (uint32_t i = 0; i < 2 && (differ || r->is_json); i++)
        print_span(r, i ? "ticks_b" : "ticks_a", &sides[i], spans[i]);
    if (differ)
        error_set(verdict, PHYSD_INVALID, "the journals do not cover the same ticks");
}

static physd_status diff_journals(const invocation *call, report *r, side sides[2],
                                  physd_error *verdict, physd_error *error) {
    parting p;
    diff_spans(r, sides, verdict);
    TRY(find_parting(&sides[0].timeline, &sides[1].timeline, &p, error));
    if (r->is_json) {
        json_write_count(&r->w, "agreeing", p.agreeing);
        if (p.moments[0])
            json_write_count(&r->w, "tick", p.moments[0]->tick);
        json_begin_list(&r->w, "orders");
    } else if (p.moments[0]) {
        printf("%" PRIu64 " ticks agree, and the first that differs is tick %" PRIu64 "\n",
               p.agreeing, p.moments[0]->tick);
    } else {
        printf("the hashes agree at all %" PRIu64 " ticks that both have\n", p.agreeing);
    }
    physd_status status = PHYSD_OK;
    for (uint32_t i = 0; i < p.order_count && status == PHYSD_OK; i++)
        status = print_orders(r, &p.orders[i], error);
    if (r->is_json)
        json_end_list(&r->w);
    if (p.order_count)
        error_set(verdict, PHYSD_INVALID, "the journals have different orders");
    if (status != PHYSD_OK || !p.moments[0])
        return status;
    error_set(verdict, PHYSD_INVALID, "the journals first differ at tick %" PRIu64,
              p.moments[0]->tick);
    for (uint32_t i = 0; i < 2; i++)
        TRY(replay(call, &sides[i], p.moments[i], error));
    return diff_worlds(r, sides, verdict, error);
}

static physd_status diff(const invocation *call, report *r, side sides[2], physd_error *verdict,
                         physd_error *error) {
    for (uint32_t i = 0; i < 2; i++)
        TRY(side_open(&sides[i], error));
    if (sides[0].is_journal && sides[1].is_journal)
        return diff_journals(call, r, sides, verdict, error);
    for (uint32_t i = 0; i < 2; i++)
        if (sides[i].is_journal)
            TRY(replay_to_match(call, &sides[i], saved_world_describe(sides[!i].world), error));
    TRY(diff_worlds(r, sides, verdict, error));
    if (!r->is_json && verdict->status == PHYSD_OK)
        printf("the worlds agree at tick %" PRIu64 "\n", saved_world_describe(sides[0].world).tick);
    return PHYSD_OK;
}

physd_status command_diff(const invocation *call, physd_error *error) {
    side sides[2] = {{.path = call->argument}, {.path = call->second_argument}};
    report r = {.w.stream = stdout, .is_json = call->json};
    physd_error verdict = {0};
    if (r.is_json)
        json_begin_object(&r.w, NULL);
    const physd_status status = diff(call, &r, sides, &verdict, error);
    if (r.is_json) {
        if (status == PHYSD_OK)
            json_write_bool(&r.w, "same", verdict.status == PHYSD_OK);
        else
            write_failure(&r.w, error);
        json_end_object(&r.w);
    }
    fflush(stdout);
    for (uint32_t i = 0; i < 2; i++)
        side_close(&sides[i]);
    return status != PHYSD_OK ? status : (*error = verdict).status;
}
