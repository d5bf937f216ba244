// Finds out which settings a law has, by watching it read them.
//
// A law declares none: its `create` asks for each, with its limits and its default. So the survey
// plays the world and makes up the answers, over and over, and notes what is asked. It changes a
// few answers at a time and keeps those that get no less far, which leads it past the law's own
// checks and into each list and each branch.
#pragma once

#include "proto/formats/arena.h"
#include "proto/physd_law.h"

typedef enum setting_kind {
    SETTING_ANY, // the law only asks whether it is given
    SETTING_OBJECT,
    SETTING_LIST,
    SETTING_NUMBER,
    SETTING_FLAG,
    SETTING_TEXT,
    SETTING_CHOICE,
} setting_kind;

// A limit or a default. One that depends on other settings or on the world is not `steady`.
typedef struct finding {
    double value;
    bool seen, steady;
} finding;

enum { SURVEY_SETTINGS = 1 << 10, SURVEY_CHOICES = 64 };

// One stands for all the items of a list.
typedef struct found_setting {
    const char *key; // NULL for the items
    uint32_t parent;
    setting_kind kind;
    finding min, max, fallback; // of a list, those of its length
    const char *choices[SURVEY_CHOICES + 1];
    bool fractional;
    bool optional;       // it has a default, or the law asks whether it is given
    uint32_t asked_in;   // so many of the runs that the law accepted
    uint32_t entered_in; // in so many of those, it asked for something inside this
} found_setting;

typedef struct survey {
    found_setting all[SURVEY_SETTINGS]; // the root is first, and a parent precedes its children
    uint32_t count;
    arena memory;
} survey;

// The same law always gives the same survey. Either way, the caller frees `memory`.
physd_status survey_law(const physd_law *law, survey *out, physd_error *error);

// Whether the law asked for it, and had no default, in every run that it accepted.
static inline bool survey_requires(const survey *s, const found_setting *f) {
    return !f->optional && f->kind != SETTING_OBJECT && f->asked_in > 0 &&
           f->asked_in == s->all[f->parent].entered_in;
}
