// A law's settings while it reads them: the first mistake, and the keys that it has asked for.
#pragma once

#include "server/participant/field.h"
#include "server/participant/json_tree.h"

enum { SETTINGS_NAMES = 256, SETTINGS_NAME_BYTES = 32 * SETTINGS_NAMES };

// It begins zeroed. One that is opened again uses the same memory.
typedef struct settings {
    json_tree tree;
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
