#include "proto/formats/writer.h"

#include "proto/formats/words.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// Returns whether there is a sink, which then has had the token.
static bool send_to_sink(const json_writer *w, json_token token) {
    if (w->sink)
        w->sink(w->context, &token);
    return w->sink;
}

static void print_quoted(FILE *stream, const char *text) {
    fputc('"', stream);
    while (*text) {
        const size_t length = utf8_length(text);
        const uint8_t first = (uint8_t)text[0];
        if (length == 0)
            fputs("\\ufffd", stream);
        else if (first == '"' || first == '\\')
            fprintf(stream, "\\%c", first);
        else if (utf8_is_control(text))
            fprintf(stream, "\\u%04x", (uint8_t)text[length - 1]);
        else
            fwrite(text, 1, length, stream);
        text += length ? length : 1;
    }
    fputc('"', stream);
}

static void break_line(const json_writer *w) {
    fprintf(w->stream, "\n%*s", 2 * (int)w->tall_depth, "");
}

static void begin_value(json_writer *w, const char *key) {
    const bool tall = w->tall_depth > 0 && w->tall_depth == w->depth;
    if (w->needs_comma)
        fputs(tall ? "," : ", ", w->stream);
    if (tall)
        break_line(w);
    if (key) {
        print_quoted(w->stream, key);
        fputs(": ", w->stream);
    }
}

// Writes the last of a value's text.
static void end_value(json_writer *w, const char *text) {
    fputs(text, w->stream);
    w->needs_comma = w->depth > 0;
    if (w->depth == 0)
        fputc('\n', w->stream);
}

static void write_word(json_writer *w, const char *key, const char *word) {
    begin_value(w, key);
    end_value(w, word);
}

static void open_bracket(json_writer *w, const char *key, char bracket) {
    if (!send_to_sink(
            w, (json_token){bracket == '{' ? TOKEN_BEGIN_OBJECT : TOKEN_BEGIN_LIST, .key = key})) {
        begin_value(w, key);
        fputc(bracket, w->stream);
    }
    w->depth++;
    w->needs_comma = false;
}

static void close_bracket(json_writer *w, const char *bracket) {
    w->depth--;
    if (w->tall_depth > w->depth) {
        w->tall_depth--;
        break_line(w);
    }
    if (!send_to_sink(w, (json_token){.kind = TOKEN_END}))
        end_value(w, bracket);
}

void json_begin_object(json_writer *w, const char *key) {
    open_bracket(w, key, '{');
}

void json_end_object(json_writer *w) {
    close_bracket(w, "}");
}

void json_begin_list(json_writer *w, const char *key) {
    open_bracket(w, key, '[');
}

void json_end_list(json_writer *w) {
    close_bracket(w, "]");
}

void json_begin_tall_object(json_writer *w, const char *key) {
    json_begin_object(w, key);
    w->tall_depth++;
}

void json_begin_tall_list(json_writer *w, const char *key) {
    json_begin_list(w, key);
    w->tall_depth++;
}

void json_write_null(json_writer *w, const char *key) {
    if (!send_to_sink(w, (json_token){TOKEN_NULL, .key = key}))
        write_word(w, key, "null");
}

void json_write_bool(json_writer *w, const char *key, bool value) {
    if (!send_to_sink(w, (json_token){TOKEN_BOOL, key, .count = value}))
        write_word(w, key, value ? "true" : "false");
}

void json_write_count(json_writer *w, const char *key, uint64_t value) {
    if (send_to_sink(w, (json_token){TOKEN_COUNT, key, .count = value}))
        return;
    char word[24];
    snprintf(word, sizeof word, "%" PRIu64, value);
    write_word(w, key, word);
}

void json_write_bits(json_writer *w, const char *key, uint64_t value) {
    char word[24];
    snprintf(word, sizeof word, "0x%" PRIx64, value);
    json_write_text(w, key, word);
}

void json_write_bytes(json_writer *w, const char *key, physd_array bytes) {
    begin_value(w, key);
    fputs("\"0x", w->stream);
    for (uint32_t i = 0; i < bytes.count; i++)
        fprintf(w->stream, "%02x", ((const uint8_t *)bytes.items)[i]);
    end_value(w, "\"");
}

// The search starts at the digits that always survive, since %g drops the zeros of a shorter
// number. No program of ours sets a locale, so the decimal mark is a point.
static void write_number(json_writer *w, const char *key, double value, bool single) {
    if (send_to_sink(w, (json_token){TOKEN_REAL, key, .real = value}))
        return;
    char word[32] = "null";
    for (int digits = single ? FLT_DIG : DBL_DIG; isfinite(value) && digits <= DBL_DECIMAL_DIG;
         digits++) {
        snprintf(word, sizeof word, "%.*g", digits, value);
        const double back = strtod(word, NULL);
        if (single ? (float)back == (float)value : back == value)
            break;
    }
    write_word(w, key, word);
}

void json_write_float(json_writer *w, const char *key, float value) {
    write_number(w, key, (double)value, true);
}

void json_write_double(json_writer *w, const char *key, double value) {
    write_number(w, key, value, false);
}

void json_write_text(json_writer *w, const char *key, const char *text) {
    if (send_to_sink(w, (json_token){TOKEN_TEXT, key, .text = text}))
        return;
    begin_value(w, key);
    print_quoted(w->stream, text);
    end_value(w, "");
}

static void write_tuple(json_writer *w, const char *key, const double *values, uint32_t count,
                        bool single) {
    json_begin_list(w, key);
    for (uint32_t i = 0; i < count; i++)
        write_number(w, NULL, values[i], single);
    json_end_list(w);
}

void json_write_vec3(json_writer *w, const char *key, physd_vec3 v) {
    write_tuple(w, key, (double[]){(double)v.x, (double)v.y, (double)v.z}, 3, true);
}

void json_write_point(json_writer *w, const char *key, physd_point p) {
    write_tuple(w, key, (double[]){p.x, p.y, p.z}, 3, false);
}

void json_write_quat(json_writer *w, const char *key, physd_quat q) {
    write_tuple(w, key, (double[]){(double)q.x, (double)q.y, (double)q.z, (double)q.w}, 4, true);
}
