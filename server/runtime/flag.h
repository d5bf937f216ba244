// Command-line flags, as both programs read them: `--name VALUE` or `--name=VALUE`.
#pragma once

#include "proto/physd_types.h"

#include <stddef.h>

enum { FLAG_MOST_TEXTS = 64 };

// What a flag was given, each time that it was. It ends with NULL.
typedef struct flag_texts {
    const char *all[FLAG_MOST_TEXTS + 1];
} flag_texts;

typedef enum flag_kind {
    FLAG_SWITCH, // sets a bool
    FLAG_NUMBER, // a uint32_t above 0
    FLAG_TEXT,   // a const char *
    FLAG_TEXTS,  // a flag_texts
    FLAG_TICK,   // a const char * that holds a whole number from 0
} flag_kind;

// A table of them ends with a zeroed one.
typedef struct flag {
    const char *name, *value; // "--rate", "HZ"
    flag_kind kind;
    size_t offset;    // of what it sets, in the program's settings
    const char *note; // the program's own
} flag;

// Sets what the flag at `**word` stands for, and leaves `*word` at the last word that it used.
physd_status flag_take(const flag *known, char ***word, void *settings, const flag **taken,
                       physd_error *error);

// From 1 to `limit`.
physd_status flag_read_number(const char *what, const char *text, uint32_t limit, uint32_t *out,
                              physd_error *error);
physd_status flag_check_tick(const char *what, const char *text, physd_error *error);
