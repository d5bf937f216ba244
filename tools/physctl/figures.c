#include "tools/physctl/figures.h"

#include "proto/formats/words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

figure figure_count(uint64_t count) {
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    figure f = {0};
    char *next = f.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return f;
}

figure figure_brief(double value) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    uint32_t power = 0;
    for (; fabs(value) >= 999.5 && power < 4; power++)
        value /= 1000;
    figure f;
    snprintf(f.text, sizeof f.text, "%.3g%s", value, prefixes[power]);
    return f;
}

figure figure_ms(double ms) {
    figure f = {"-"};
    if (!isnan(ms))
        snprintf(f.text, sizeof f.text, "%.*f", ms < 1 ? 3 : ms < 10 ? 2 : ms < 100, ms);
    return f;
}

figure figure_value(double value) {
    if (value >= 0 && value < 0x1p53 && value == floor(value))
        return figure_count((uint64_t)value);
    figure f;
    snprintf(f.text, sizeof f.text, "%.4g", value);
    return f;
}

figure figure_bytes(uint64_t bytes) {
    figure f = figure_brief((double)bytes);
    const size_t digits = strspn(f.text, "0123456789.");
    const char prefix[2] = {f.text[digits]};
    snprintf(f.text + digits, sizeof f.text - digits, " %sB", prefix);
    return f;
}

harmless make_harmless(const char *text) {
    harmless h = {""};
    FILE *stream = fmemopen(h.text, sizeof h.text - 1, "w");
    if (stream) {
        print_harmless(stream, text);
        fclose(stream);
    }
    return h;
}
