// A law's settings while it reads them: the first mistake, and the keys that it has asked for.
#pragma once

#include "proto/formats/parser.h"
#include "server/base/memory.h"
#include "server/participant/field.h"

enum { SETTINGS_DEPTH = 32, SETTINGS_NAMES = 256, SETTINGS_NAME_BYTES = 32 * SETTINGS_NAMES };

// What a physd_setting names: a value that a law has asked for, whether it is there or not.
typedef struct setting_node {
    const json_value *value; // NULL if it is absent, or has not been asked for
    const char *key;         // NULL for an item of a list
    uint32_t parent, index;  // and its place there
    uint32_t decimal_count;  // of a list that may be spelled with decimal commas, if so read; or 0
} setting_node;

// It begins zeroed. One that is opened again uses the same memory.
typedef struct settings {
    scratch copy; // of the text, which the parser may change
    source source;
    json_document tree;
    setting_node *nodes; // one for each place in the tree, and then the absent ones
    uint32_t node_count, node_capacity;
    const field_list *fields;
    bool is_saved; // a law was once made from this text, so it must read as it did then
    physd_error mistake;
    uint32_t missing;                  // the node that the mistake is the lack of, or 0
    const char *names[SETTINGS_NAMES]; // copies of the keys that were asked for in vain
    uint32_t name_count, name_bytes;
    char spellings[SETTINGS_NAME_BYTES];
} settings;

// Returns the root. A text that is no JSON object is the first mistake.
physd_setting settings_open(settings *s, const char *text, size_t size, const field_list *fields);

// The first mistake, or else a key that was never asked for.
physd_status settings_verdict(settings *s, physd_error *error);
void settings_close(settings *s);

// The members of physd_law_host.
physd_setting setting_key(physd_setting s, const char *key);
physd_setting setting_item(physd_setting s, uint32_t index);
bool setting_given(physd_setting s);
uint32_t setting_count(physd_setting s, uint32_t min, uint32_t max);
double setting_number(physd_setting s, double fallback, double min, double max, bool whole);
bool setting_flag(physd_setting s, bool fallback);
const char *setting_text(physd_setting s, const char *fallback);
uint32_t setting_choice(physd_setting s, double fallback, const char *const *names);
const physd_field *setting_field(physd_setting s, physd_field_layout layout);
__attribute__((format(printf, 2, 3))) void setting_refuse(physd_setting s, const char *format, ...);
bool setting_refused(physd_setting s);
