#include "server/runtime/flag.h"

#include "proto/error.h"
#include "proto/formats/words.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_HINTS = 64, TICK_DIGITS = 19 }; // 64 bits hold any number of that length

static bool is_digits(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

physd_status flag_read_number(const char *what, const char *text, uint32_t limit, uint32_t *out,
                              physd_error *error) {
    const unsigned long long number = strtoull(text, NULL, 10);
    if (!is_digits(text) || number < 1 || number > limit)
        return error_set(error, PHYSD_INVALID,
                         "%s must be a whole number from 1 to %u (got \"%.32s\")", what, limit,
                         text);
    *out = (uint32_t)number;
    return PHYSD_OK;
}

physd_status flag_check_tick(const char *what, const char *text, physd_error *error) {
    if (is_digits(text) && strlen(text) <= TICK_DIGITS)
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID, "%s must be a whole number (got \"%.32s\")", what, text);
}

static physd_status find(const flag *known, const char *word, const flag **out,
                         physd_error *error) {
    const size_t length = strcspn(word, "=");
    for (*out = known; (*out)->name; ++*out)
        if (strncmp((*out)->name, word, length) == 0 && !(*out)->name[length])
            return PHYSD_OK;
    const char *names[MOST_HINTS + 1] = {0};
    for (size_t i = 0; i < MOST_HINTS && known[i].name; i++)
        names[i] = known[i].name;
    return error_set(error, PHYSD_INVALID, "there is no flag %.60s; %s", word,
                     hint_for(word, names).text);
}

static physd_status append(const flag *f, const char *value, flag_texts *texts,
                           physd_error *error) {
    size_t count = 0;
    while (texts->all[count])
        count++;
    if (count == FLAG_MOST_TEXTS)
        return error_set(error, PHYSD_INVALID, "%s may be given at most %d times", f->name,
                         FLAG_MOST_TEXTS);
    texts->all[count] = value;
    return PHYSD_OK;
}

static physd_status set(const flag *f, const char *value, void *member, physd_error *error) {
    if (!value)
        return error_set(error, PHYSD_INVALID, "%s needs a value: %s %s", f->name, f->name,
                         f->value);
    if (f->kind == FLAG_NUMBER)
        return flag_read_number(f->name, value, UINT32_MAX, member, error);
    if (f->kind == FLAG_TEXTS)
        return append(f, value, member, error);
    *(const char **)member = value;
    return f->kind == FLAG_TICK ? flag_check_tick(f->name, value, error) : PHYSD_OK;
}

physd_status flag_take(const flag *known, char ***word, void *settings, const flag **taken,
                       physd_error *error) {
    TRY(find(known, strcmp(**word, "-h") == 0 ? "--help" : **word, taken, error));
    const flag *f = *taken;
    void *member = (char *)settings + f->offset;
    const char *equals = strchr(**word, '=');
    if (f->kind != FLAG_SWITCH)
        return set(f, equals ? equals + 1 : *++*word, member, error);
    if (equals)
        return error_set(error, PHYSD_INVALID, "%s takes no value", f->name);
    *(bool *)member = true;
    return PHYSD_OK;
}
