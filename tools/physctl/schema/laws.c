// The schemas of laws' settings, from a survey of each law.
#include "tools/physctl/schema/schema.h"

#include "proto/error.h"
#include "tools/physctl/schema/survey.h"

#include <math.h>
#include <stdlib.h>

static void write_setting(json_writer *w, const survey *s, uint32_t index);

static void write_finding(json_writer *w, const char *key, finding f) {
    if (f.steady && isfinite(f.value))
        json_write_double(w, key, f.value);
}

static void write_child(json_writer *w, const char *key, const survey *s, uint32_t index) {
    bool holds_object = false;
    for (uint32_t i = index; i < s->count; i++)
        holds_object |=
            (i == index || s->all[i].parent == index) && s->all[i].kind == SETTING_OBJECT;
    (holds_object && w->tall_depth == w->depth ? json_begin_tall_object : json_begin_object)(w,
                                                                                             key);
    write_setting(w, s, index);
    json_end_object(w);
}

// The key of the object that follows `last` in the alphabet, or NULL. The order in which the survey
// met them is a matter of chance.
static const found_setting *next_key(const survey *s, uint32_t object, const found_setting *last) {
    const found_setting *next = NULL;
    for (const found_setting *f = s->all + object + 1; f < s->all + s->count; f++)
        if (f->parent == object && f->key && (!last || strcmp(f->key, last->key) > 0) &&
            (!next || strcmp(f->key, next->key) < 0))
            next = f;
    return next;
}

// Where the law accepted nothing, it may have had more to ask.
static void write_object(json_writer *w, const survey *s, uint32_t index) {
    json_write_text(w, "type", "object");
    (w->tall_depth == w->depth ? json_begin_tall_object : json_begin_object)(w, "properties");
    if (index == 0)
        json_write_bool(w, "type", true); // the settings may stand in the law's own entry
    for (const found_setting *f = NULL; (f = next_key(s, index, f));)
        write_child(w, f->key, s, (uint32_t)(f - s->all));
    json_end_object(w);
    json_write_bool(w, "additionalProperties", s->all[index].entered_in == 0);
    json_begin_list(w, "required");
    for (const found_setting *f = NULL; (f = next_key(s, index, f));)
        if (survey_requires(s, f))
            json_write_text(w, NULL, f->key);
    json_end_list(w);
}

static void write_list(json_writer *w, const survey *s, uint32_t index) {
    json_write_text(w, "type", "array");
    write_finding(w, "minItems", s->all[index].min);
    write_finding(w, "maxItems", s->all[index].max);
    for (uint32_t i = index + 1; i < s->count; i++)
        if (s->all[i].parent == index && !s->all[i].key)
            write_child(w, "items", s, i);
}

static void write_setting(json_writer *w, const survey *s, uint32_t index) {
    const found_setting *f = &s->all[index];
    const bool has_default = f->key && f->optional && f->fallback.steady;
    switch (f->kind) {
    case SETTING_OBJECT:
        write_object(w, s, index);
        break;
    case SETTING_LIST:
        write_list(w, s, index);
        break;
    case SETTING_NUMBER:
        json_write_text(w, "type", f->fractional ? "number" : "integer");
        write_finding(w, "minimum", f->min);
        write_finding(w, "maximum", f->max);
        if (has_default)
            write_finding(w, "default", f->fallback);
        break;
    case SETTING_FLAG:
        json_write_text(w, "type", "boolean");
        if (has_default && isfinite(f->fallback.value))
            json_write_bool(w, "default", f->fallback.value != 0);
        break;
    case SETTING_TEXT:
        json_write_text(w, "type", "string");
        break;
    case SETTING_CHOICE:
        schema_write_names(w, "enum", f->choices);
        break;
    case SETTING_ANY:
        break;
    }
}

static physd_status write_settings(json_writer *w, const physd_law *law, physd_error *error) {
    survey *s = malloc(sizeof *s);
    if (!s)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to survey the laws");
    const physd_status status = survey_law(law, s, error);
    char name[sizeof "law_" + PHYSD_LAW_NAME_SIZE];
    snprintf(name, sizeof name, "law_%s", law->name);
    if (status == PHYSD_OK)
        write_child(w, name, s, 0);
    arena_free(&s->memory);
    free(s);
    return status;
}

// The settings stand beside the type, or under a key of their own, as physctl export writes them.
static void write_either_form(json_writer *w, const physd_law *law) {
    json_begin_object(w, "if");
    schema_write_names(w, "required", (const char *[]){"settings", NULL});
    json_end_object(w);
    json_begin_object(w, "then");
    json_write_count(w, "maxProperties", 2);
    json_begin_object(w, "properties");
    json_begin_object(w, "settings");
    schema_write_reference(w, "law_", law->name);
    json_end_object(w);
    json_end_object(w);
    json_end_object(w);
    json_begin_object(w, "else");
    schema_write_reference(w, "law_", law->name);
    json_end_object(w);
}

// A type that is not among the laws may be a plug-in's, so it passes, with any settings.
static void write_entry(json_writer *w, const physd_law *const *laws) {
    json_write_text(w, "type", "object");
    json_begin_object(w, "properties");
    json_begin_object(w, "type");
    json_write_text(w, "type", "string");
    json_begin_list(w, "examples");
    for (const physd_law *const *law = laws; *law; law++)
        json_write_text(w, NULL, (*law)->name);
    json_end_list(w);
    json_end_object(w);
    json_end_object(w);
    schema_write_names(w, "required", (const char *[]){"type", NULL});
    json_begin_tall_list(w, "allOf");
    for (; *laws; laws++) {
        json_begin_tall_object(w, NULL);
        schema_write_condition(w, "type", (*laws)->name);
        json_begin_object(w, "then");
        write_either_form(w, *laws);
        json_end_object(w);
        json_end_object(w);
    }
    json_end_list(w);
}

physd_status schema_write_laws(json_writer *w, const physd_law *const *laws, physd_error *error) {
    json_begin_tall_object(w, "law");
    write_entry(w, laws);
    json_end_object(w);
    for (; *laws; laws++)
        TRY(write_settings(w, *laws, error));
    return PHYSD_OK;
}
