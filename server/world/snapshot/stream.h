// Bytes that are being written or read.
//
// A section is described once, by a function that passes each of its values through a stream, and
// that function both writes and reads it. The first failure sticks, and reads give zeros from then
// on, so a run of passes needs no check between them.
#pragma once

#include "proto/error.h"
#include "server/state/table.h"

typedef struct stream {
    const char *name; // of its section
    bool reading;
    bool lacks_lengths; // as the records of version 1 do
    char *bytes;
    size_t at, size;
    physd_error *error; // shared by the streams of one file
} stream;

static inline bool stream_ok(const stream *s) {
    return s->error->status == PHYSD_OK;
}

// When reading: the bytes that are left, or 0 after a failure.
static inline size_t stream_left(const stream *s) {
    return stream_ok(s) ? s->size - s->at : 0;
}

// The next bytes, to be filled in or looked at. NULL after a failure.
void *stream_advance(stream *s, size_t size);

// Writing leaves `value` untouched, so it may be one that other threads read.
void pass_bytes(stream *s, void *value, size_t size);
void pass_bool(stream *s, bool *value);

// A number, or a vector of them.
#define PASS(s, value) pass_bytes(s, &(value), sizeof(value))

// The records of an object, each with its length. A field that a record is too short for takes its
// default, and a record that is too long is refused as a later release's. `slot` is for messages.
// With no stream, as for another engine's caches, it does nothing.
void pass_state(stream *s, const state_record *records, void *object, uint32_t slot);

// Unless the condition holds, fails as a damaged section. Returns whether all is still well.
__attribute__((format(printf, 3, 4))) bool stream_require(stream *s, bool condition,
                                                          const char *format, ...);

// Fails if an allocation did. Returns whether all is still well.
bool stream_got_memory(stream *s, bool got);
