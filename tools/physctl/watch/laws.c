// The subjects that the daemon has to be asked about: fields, and what laws observe.
#include "tools/physctl/watch/watch.h"

#include "proto/error.h"
#include "proto/limit.h"
#include "proto/schema.h"

#include <math.h>

// A large field is read in pieces, so that no tick waits for the whole. They may be of later ticks.
enum { PIECE = 1 << 14 };

// `asked` is the status of the ask. PHYSD_NOT_FOUND means that its subject has just been removed.
static physd_status fetch(watch *w, physd_status asked, physd_answer *answer, physd_error *error) {
    const physd_ticket ticket = physd_last_order(w->c);
    TRY(explained(w->c, asked, error));
    TRY(explained(w->c, physd_wait(w->c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS), error));
    TRY(explained(w->c, physd_poll(w->c, ticket, answer, sizeof *answer), error));
    w->tick = answer->tick;
    return PHYSD_OK;
}

// ---- Fields -------------------------------------------------------------------------------------

typedef struct sample {
    uint32_t index;
    physd_point position; // of its cell's centre, or of its body
    double value;
} sample;

typedef void sample_function(watch *w, const sample *s, void *context);

// Gives the sample its position. One for each body counts only where there is a body.
static bool admits_sample(watch *w, const physd_field_info *f, sample *s) {
    if (f->layout == PHYSD_FIELD_GRID) {
        const uint32_t row = s->index / f->counts[0], y = row % f->counts[1],
                       z = row / f->counts[1];
        s->position =
            (physd_point){f->origin.x + (s->index % f->counts[0] + 0.5) * f->cell,
                          f->origin.y + (y + 0.5) * f->cell, f->origin.z + (z + 0.5) * f->cell};
        return !(w->filter.given & (BY_LABEL | BY_AWAKE)) &&
               filter_admits_point(&w->filter, s->position);
    }
    physd_body_state body;
    if (!physd_has_body(w->c, physd_slot(s->index)) ||
        physd_body(w->c, physd_slot(s->index), &body, sizeof body) != PHYSD_OK)
        return false;
    s->position = body.position;
    return filter_admits_body(&w->filter, &body);
}

static physd_status each_sample(watch *w, const physd_field_info *f, sample_function *visit,
                                void *context, physd_error *error) {
    for (uint32_t first = 0; first < f->samples; first += PIECE) {
        const uint32_t count = f->samples - first < PIECE ? f->samples - first : PIECE;
        physd_answer answer = {0};
        const physd_status status = fetch(
            w, physd_ask_read_field(w->c, f->id, first, count, &(physd_ticket){0}), &answer, error);
        if (status != PHYSD_OK)
            return status == PHYSD_NOT_FOUND ? PHYSD_OK : status;
        static double values[PIECE]; // the answer lasts only until the next call
        for (uint32_t i = 0; i < count; i++)
            values[i] = physd_fix128_to_double(*(const physd_fix128 *)array_item(&answer.items, i));
        for (uint32_t i = 0; i < count; i++) {
            sample s = {.index = first + i, .value = values[i]};
            if (admits_sample(w, f, &s))
                visit(w, &s, context);
        }
    }
    return PHYSD_OK;
}

typedef struct field_list {
    physd_field_info all[LIMIT_FIELDS];
    uint32_t count;
} field_list;

static physd_status list_fields(watch *w, field_list *out, physd_error *error) {
    return explained(
        w->c, physd_fields(w->c, out->all, LIMIT_FIELDS, sizeof *out->all, &out->count), error);
}

typedef struct summary {
    uint32_t count;
    double min, max, sum;
} summary;

static void add_to_summary(watch *w, const sample *s, void *context) {
    (void)w;
    summary *so_far = context;
    *so_far = (summary){so_far->count + 1, fmin(so_far->min, s->value), fmax(so_far->max, s->value),
                        so_far->sum + s->value};
}

static void show_field(watch *w, const physd_field_info *f, summary s) {
    static const char *const keys[] = {"min", "mean", "max", "sum"};
    const double figures[] = {s.min, s.sum / s.count, s.max, s.sum};
    const char *mode = f->mode == PHYSD_FIELD_SUM ? "sum" : "replace";
    json_writer *json = watch_json_row(w);
    if (json) {
        json_write_count(json, "field", f->id);
        json_write_text(json, "mode", mode);
        json_write_text(json, "layout", f->layout == PHYSD_FIELD_GRID ? "grid" : "per_body");
        json_write_count(json, "samples", s.count);
        for (int i = 0; i < 4; i++)
            json_write_double(json, keys[i], figures[i]);
        json_end_object(json);
        return;
    }
    table_cell(&w->table, "%u", f->id);
    table_cell(&w->table, "%s", mode);
    if (f->layout == PHYSD_FIELD_GRID)
        table_cell(&w->table, "%u x %u x %u of %g m", f->counts[0], f->counts[1], f->counts[2],
                   f->cell);
    else
        table_cell(&w->table, "per body");
    table_cell(&w->table, "%u", s.count);
    for (int i = 0; i < 4; i++)
        table_cell(&w->table, s.count ? "%.6g" : "-", figures[i]);
}

static physd_status look_at_fields(watch *w, physd_error *error) {
    field_list fields;
    TRY(list_fields(w, &fields, error));
    for (uint32_t i = 0; i < fields.count; i++) {
        summary s = {.min = (double)NAN, .max = (double)NAN};
        TRY(each_sample(w, &fields.all[i], add_to_summary, &s, error));
        if (s.count || !w->filter.given)
            show_field(w, &fields.all[i], s);
    }
    return PHYSD_OK;
}

static void show_sample(watch *w, const sample *s, void *context) {
    (void)context;
    json_writer *json = watch_json_row(w);
    if (json) {
        json_write_count(json, "index", s->index);
        json_write_point(json, "position", s->position);
        json_write_double(json, "value", s->value);
        json_end_object(json);
        return;
    }
    table_cell(&w->table, "%u", s->index);
    watch_point_cells(w, s->position);
    table_cell(&w->table, "%.9g", s->value);
}

static physd_status look_at_samples(watch *w, physd_error *error) {
    field_list fields;
    TRY(list_fields(w, &fields, error));
    for (uint32_t i = 0; i < fields.count; i++)
        if (fields.all[i].id == w->filter.id)
            return each_sample(w, &fields.all[i], show_sample, NULL, error);
    return error_set(error, PHYSD_NOT_FOUND,
                     "there is no field %u; `physctl watch fields` lists them", w->filter.id);
}

static const subject samples_subject = {"samples", look_at_samples, BY_ANY,
                                        .heads = {"INDEX", "X", "Y", "Z", "VALUE"}};

const subject fields_subject = {
    "fields", look_at_fields, BY_ANY, .with_id = &samples_subject,
    .heads = {"FIELD", "<MODE", "<LAYOUT", "SAMPLES", "MIN", "MEAN", "MAX", "SUM"}};

// ---- Observations -------------------------------------------------------------------------------

// `o` is NULL for a law of a faulted world.
static void show_observation(watch *w, uint32_t law, const char *type, const physd_observation *o) {
    json_writer *json = watch_json_row(w);
    if (json) {
        json_write_count(json, "law", law);
        json_write_text(json, "type", type);
        if (o) {
            json_write_text(json, "channel", o->channel);
            json_write_double(json, "value", physd_fix128_to_double(o->value));
        } else {
            json_write_bool(json, "undecided", true);
        }
        json_end_object(json);
        return;
    }
    table_cell(&w->table, "%u", law);
    table_cell(&w->table, "%s", type);
    table_cell(&w->table, "%s", o ? o->channel : "-");
    table_cell(&w->table, o ? "%.9g" : "undecided", o ? physd_fix128_to_double(o->value) : 0);
}

static physd_status look_at_observations(watch *w, physd_error *error) {
    physd_law_info laws[LIMIT_LAWS];
    uint32_t count = 0;
    TRY(explained(w->c, physd_laws(w->c, laws, LIMIT_LAWS, sizeof *laws, &count), error));
    for (uint32_t law = 0; law < count; law++) {
        if (!filter_admits_id(&w->filter, law))
            continue;
        physd_answer answer = {0};
        const physd_status status =
            fetch(w, physd_ask_observe(w->c, law, &(physd_ticket){0}), &answer, error);
        if (status == PHYSD_UNDECIDED)
            show_observation(w, law, laws[law].type, NULL);
        else if (status != PHYSD_NOT_FOUND)
            TRY(status);
        for (uint32_t i = 0; status == PHYSD_OK && i < answer.items.count; i++) {
            const physd_observation *o = array_item(&answer.items, i);
            if (filter_admits_label(&w->filter, o->channel))
                show_observation(w, law, laws[law].type, o);
        }
    }
    return PHYSD_OK;
}

const subject observations_subject = {"observations", look_at_observations, BY_LABEL | BY_ID,
                                      .heads = {"LAW", "<TYPE", "<CHANNEL", "VALUE"}};
