#include "server/world/snapshot/stream.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool stream_require(stream *s, bool condition, const char *format, ...) {
    if (condition || !stream_ok(s))
        return stream_ok(s);
    char cause[PHYSD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(s->error, PHYSD_INVALID, "the snapshot's section \"%s\" is damaged: %s", s->name,
              cause);
    return false;
}

bool stream_got_memory(stream *s, bool got) {
    if (!got && stream_ok(s))
        error_set(s->error, PHYSD_NO_MEMORY, "there is not enough memory for the snapshot");
    return got && stream_ok(s);
}

static void make_room(stream *s, size_t size) {
    const size_t capacity = 2 * s->size + size + 256;
    char *grown = realloc(s->bytes, capacity);
    if (grown) {
        s->bytes = grown;
        s->size = capacity;
    }
    stream_got_memory(s, grown);
}

void *stream_advance(stream *s, size_t size) {
    if (s->reading)
        stream_require(s, size <= s->size - s->at, "it ends too soon");
    else if (stream_ok(s) && size >= s->size - s->at)
        make_room(s, size);
    if (!stream_ok(s))
        return NULL;
    s->at += size;
    return s->bytes ? s->bytes + s->at - size : NULL;
}

void pass_bytes(stream *s, void *value, size_t size) {
    void *place = stream_advance(s, size);
    if (place)
        memcpy(s->reading ? value : place, s->reading ? place : value, size);
    else if (s->reading)
        memset(value, 0, size);
}

void pass_bool(stream *s, bool *value) {
    uint8_t byte = !s->reading && *value;
    PASS(s, byte);
    if (s->reading)
        *value = byte != 0;
}

// ---- Records ------------------------------------------------------------------------------------

static uint16_t record_size(const state_record *r, uint32_t count) {
    uint16_t size = 0;
    for (uint32_t i = 0; i < count; i++)
        size += r->fields[i].size;
    return size;
}

// Added fields at their defaults are left off the end, so an earlier release can read a world that
// makes no use of them.
static void write_record(stream *s, const state_record *r, const char *object) {
    uint32_t count = r->count;
    while (count > r->count_in_version_1 && state_is_default(&r->fields[count - 1], object))
        count--;
    uint16_t size = record_size(r, count);
    PASS(s, size);
    char *to = stream_advance(s, size);
    for (const state_field *f = r->fields; to && f < r->fields + count; to += f++->size)
        memcpy(to, object + f->offset, f->size);
}

static void read_record(stream *s, const state_record *r, char *object, uint32_t slot) {
    uint16_t left = 0;
    if (s->lacks_lengths)
        left = record_size(r, r->count_in_version_1);
    else
        PASS(s, left);
    const char *from = stream_advance(s, left);
    for (const state_field *f = r->fields; stream_ok(s) && f < r->fields + r->count; f++) {
        if (left >= f->size) {
            memcpy(object + f->offset, from, f->size);
            from += f->size;
            left -= f->size;
        } else if (stream_require(s, left == 0, "entry %u ends within its %s", slot, f->name)) {
            state_set_default(f, object);
        }
        if (!state_is_sound(f, object))
            stream_require(s, false, "entry %u has an impossible %s", slot, f->name);
    }
    if (left > 0 && stream_ok(s))
        error_set(s->error, PHYSD_WRONG_VERSION,
                  "entry %u of the snapshot's section \"%s\" has fields that this physd does not "
                  "know; use a newer physd",
                  slot, s->name);
}

void pass_state(stream *s, const state_record *records, void *object, uint32_t slot) {
    for (const state_record *r = records; s && r->fields && stream_ok(s); r++) {
        if (r->applies && !r->applies(object))
            continue;
        if (s->reading)
            read_record(s, r, object, slot);
        else
            write_record(s, r, object);
    }
}
