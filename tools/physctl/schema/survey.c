#include "tools/physctl/schema/survey.h"

#include "proto/error.h"
#include "server/base/memory.h"
#include "server/participant/participant.h"

#include <math.h>

enum {
    PATIENCE = 1000,      // runs in a row that teach nothing, after which the survey ends
    MOST_RUNS = 20000,    // for a law that always has something new, or accepts nothing
    GRID_SIDE = 4,        // of the fields that the law is given
    WORLD = 0,            // the root's answer picks the world's rate, size and cell
    ACCEPTED = INT32_MAX, // as the progress of a run
};

// One call of `create`. A physd_setting's node is the index of its setting, plus SURVEY_SETTINGS
// times a number that tells it from its like in the other items of the lists around it.
typedef struct run {
    physd_setup setup;
    survey *survey;
    uint32_t answers[SURVEY_SETTINGS]; // the seed of each setting's value
    bool asked[SURVEY_SETTINGS], entered[SURVEY_SETTINGS];
    uint32_t progress; // the questions before the first refusal
    bool refused, learned, overflowed;
    memory memory;
} run;

// Chris Wellons's lowbias32.
static uint32_t scramble(uint32_t x) {
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

static found_setting *setting_of(physd_setting s) {
    return &((run *)s.document)->survey->all[s.node % SURVEY_SETTINGS];
}

// The answer to one question about the setting, from 0 to `choices` less 1.
static uint32_t pick(physd_setting s, uint32_t question, uint32_t choices) {
    const run *r = s.document;
    return scramble(scramble(r->answers[s.node % SURVEY_SETTINGS] + question) ^ s.node) % choices;
}

// ---- Taking notes -------------------------------------------------------------------------------

static found_setting *note_kind(physd_setting s, setting_kind kind) {
    run *r = s.document;
    found_setting *f = setting_of(s);
    r->learned |= f->kind != kind;
    r->progress += !r->refused;
    f->kind = kind;
    return f;
}

static void note_flag(physd_setting s, bool *flag, bool holds) {
    ((run *)s.document)->learned |= holds && !*flag;
    *flag |= holds;
}

// After a refusal, a law's limits may follow from values that it would never accept.
static void note_value(physd_setting s, finding *f, double value) {
    run *r = s.document;
    if (r->refused || (f->seen && (!f->steady || f->value == value)))
        return;
    *f = (finding){value, .seen = true, .steady = !f->seen};
    r->learned = true;
}

static void note_fallback(physd_setting s, double fallback) {
    note_flag(s, &setting_of(s)->optional, fallback != PHYSD_REQUIRED);
    note_value(s, &setting_of(s)->fallback, fallback);
}

static const char *keep_text(run *r, const char *text) {
    const char *copy = arena_copy_text(&r->survey->memory, text, NULL);
    r->overflowed |= !copy;
    return copy ? copy : "";
}

static physd_setting child_of(physd_setting s, const char *key, uint32_t index) {
    run *r = s.document;
    survey *all = r->survey;
    const uint32_t parent = s.node % SURVEY_SETTINGS;
    note_kind(s, key ? SETTING_OBJECT : SETTING_LIST);
    uint32_t i = parent + 1;
    while (i < all->count && (all->all[i].parent != parent || !all->all[i].key != !key ||
                              (key && strcmp(all->all[i].key, key) != 0)))
        i++;
    if (i == SURVEY_SETTINGS) {
        r->overflowed = true;
        return s;
    }
    if (i == all->count)
        all->all[all->count++] = (found_setting){.key = key ? keep_text(r, key) : NULL, parent};
    r->asked[i] = r->entered[parent] = true;
    s.node = (s.node / SURVEY_SETTINGS * 7 + index) * SURVEY_SETTINGS + i;
    return s;
}

// ---- Playing the world --------------------------------------------------------------------------

static physd_setting give_key(physd_setting s, const char *key) {
    return child_of(s, key, 0);
}

static physd_setting give_item(physd_setting s, uint32_t index) {
    return child_of(s, NULL, index);
}

static bool say_given(physd_setting s) {
    note_fallback(s, (double)NAN);
    return pick(s, 0, 2);
}

static uint32_t give_count(physd_setting s, uint32_t min, uint32_t max) {
    found_setting *f = note_kind(s, SETTING_LIST);
    note_flag(s, &f->optional, min == 0);
    note_value(s, &f->min, min);
    note_value(s, &f->max, max);
    const uint32_t more = pick(s, 1, 3);
    return more <= max - min ? min + more : max;
}

// Small numbers, so that no law has much work to do, and points fall inside boxes.
static double give_number(physd_setting s, double fallback, double min, double max, bool whole) {
    static const double modest[] = {0, 0.5, 1, 2, 4};
    found_setting *f = note_kind(s, SETTING_NUMBER);
    note_flag(s, &f->fractional, !whole);
    note_value(s, &f->min, min);
    note_value(s, &f->max, max);
    note_fallback(s, fallback);
    if (fallback != PHYSD_REQUIRED && pick(s, 2, 2))
        return fallback;
    const double value = modest[pick(s, 3, sizeof modest / sizeof *modest)];
    return fmin(fmax(whole ? floor(value) : value, min), max);
}

static bool give_flag(physd_setting s, bool fallback) {
    note_kind(s, SETTING_FLAG);
    note_fallback(s, fallback);
    return pick(s, 4, 2);
}

static const char *give_text(physd_setting s, const char *fallback) {
    note_flag(s, &note_kind(s, SETTING_TEXT)->optional, fallback);
    return fallback ? fallback : "text";
}

static uint32_t give_choice(physd_setting s, double fallback, const char *const *names) {
    run *r = s.document;
    found_setting *f = note_kind(s, SETTING_CHOICE);
    note_fallback(s, fallback);
    uint32_t count = 0;
    for (; names[count]; count++) {
        uint32_t i = 0;
        while (f->choices[i] && strcmp(f->choices[i], names[count]) != 0)
            i++;
        r->overflowed |= i == SURVEY_CHOICES;
        if (i < SURVEY_CHOICES && !f->choices[i])
            f->choices[i] = keep_text(r, names[count]);
    }
    return count ? pick(s, 5, count) : 0;
}

// All have one grid, and each has an id of its own.
static const physd_field *give_field(physd_setting s, physd_field_layout layout) {
    static const physd_field stand_in;
    run *r = s.document;
    give_number(s, PHYSD_REQUIRED, 0, UINT32_MAX, true);
    const uint32_t count =
        layout == PHYSD_FIELD_GRID ? GRID_SIDE * GRID_SIDE * GRID_SIDE : r->setup.max_bodies;
    physd_field *field = MEMORY_ARRAY(&r->memory, physd_field, 1);
    const physd_fix *zeros = MEMORY_ARRAY(&r->memory, physd_fix, count);
    if (r->memory.failed)
        return &stand_in;
    const physd_grid grid = {.cell = PHYSD_FIX_ONE << pick(r->setup.settings, 0, 2),
                             .counts = {GRID_SIDE, GRID_SIDE, GRID_SIDE}};
    *field = (physd_field){s.node, pick(s, 6, 2), layout, count, grid, zeros};
    return field;
}

static void take_refusal(physd_setting s, const char *format, ...) {
    (void)format;
    ((run *)s.document)->refused = true;
}

static bool say_refused(physd_setting s) {
    const run *r = s.document;
    return r->refused || r->overflowed || r->memory.failed;
}

static void *give_memory(physd_setup *setup, size_t count, size_t size) {
    return memory_array(&((run *)setup)->memory, count, size);
}

static physd_table *give_table(physd_setup *setup, const char *name, const char *columns,
                               uint32_t stride, uint32_t capacity) {
    (void)name, (void)columns;
    physd_table *table = give_memory(setup, 1, sizeof *table);
    void *rows = give_memory(setup, capacity, stride);
    if (!table || !rows)
        return NULL;
    *table = (physd_table){setup->host, rows, stride, capacity, 0};
    return table;
}

static void ignore_rows(physd_table *table, uint32_t first, uint32_t count) {
    (void)table, (void)first, (void)count;
}

static const physd_law_host host = {
    .key = give_key,
    .item = give_item,
    .given = say_given,
    .count = give_count,
    .number = give_number,
    .flag = give_flag,
    .text = give_text,
    .choice = give_choice,
    .field = give_field,
    .refuse_setting = take_refusal,
    .refused = say_refused,
    .allocate = give_memory,
    .add_table = give_table,
    .rows_changed = ignore_rows,
};

// ---- The search ---------------------------------------------------------------------------------

static void try_answers(const physd_law *law, run *r) {
    const physd_setting root = {&host, r, WORLD};
    const uint32_t rate_hz = 60 << pick(root, 1, 2), substeps = 4 << pick(root, 2, 2);
    r->setup = (physd_setup){&host,    root,    substep_width(rate_hz, substeps),
                             substeps, rate_hz, 16 << pick(root, 3, 2)};
    void *self = law->create(&r->setup);
    if (self && law->destroy)
        law->destroy(self);
    if (!self || say_refused(root))
        return;
    r->progress = ACCEPTED;
    for (uint32_t i = 0; i < r->survey->count; i++) {
        found_setting *f = &r->survey->all[i];
        const bool was_required = survey_requires(r->survey, f);
        r->learned |= was_required && r->entered[f->parent] && !r->asked[i];
    }
    for (uint32_t i = 0; i < r->survey->count; i++) {
        found_setting *f = &r->survey->all[i];
        r->learned |= r->asked[i] && f->asked_in == 0;
        f->asked_in += r->asked[i];
        f->entered_in += r->entered[i] || i == WORLD;
    }
}

physd_status survey_law(const physd_law *law, survey *out, physd_error *error) {
    *out = (survey){.all[0].kind = SETTING_OBJECT, .count = 1};
    run best = {0};
    uint32_t dice = 0;
    for (uint32_t runs = 0, idle = 0; idle < PATIENCE && runs < MOST_RUNS; runs++) {
        run r = {.survey = out};
        const uint32_t odds = 2 << runs % 4; // against a change of each answer
        for (uint32_t i = 0; i < out->count; i++)
            r.answers[i] = scramble(++dice) % odds ? best.answers[i] : scramble(++dice);
        try_answers(law, &r);
        const bool starved = r.memory.failed;
        memory_free(&r.memory);
        if (starved)
            return error_set(error, PHYSD_NO_MEMORY, "there is no memory to try the law %s",
                             law->name);
        if (r.overflowed)
            return error_set(error, PHYSD_CAPACITY,
                             "the law %s has more than %d settings, or %d choices for one",
                             law->name, SURVEY_SETTINGS, SURVEY_CHOICES);
        idle = r.learned ? 0 : idle + (r.progress == ACCEPTED);
        if (r.progress >= best.progress)
            best = r;
    }
    return PHYSD_OK;
}
