// What the viewer's page is sent: one binary message for each of its requests. A message is a run
// of sections, each a kind, a size and that many bytes, padded to 8. tools/viewer/page/wire.ts
// reads them. Both ends are built together, so the layout has no versions.
#pragma once

#include "proto/formats/writer.h"
#include "shm/buffer.h"

typedef enum section_kind {
    SECTION_RESET,    // empty: forget the world, as all of it follows
    SECTION_REPORT,   // JSON
    SECTION_REMOVED,  // slots
    SECTION_BODIES,   // body_record
    SECTION_MOTIONS,  // motion_record
    SECTION_SHAPE,    // see shapes.c
    SECTION_JOINTS,   // joint_record
    SECTION_CONTACTS, // the focus, then contact_record
    SECTION_CASTS,    // the focus, then cast_record
    SECTION_TICKS,    // tick_record
    SECTION_ROADS,    // the focus, then piece_record
    SECTION_ZONES,    // likewise
    SECTION_SLICE,    // see fields.c
    SECTION_WHEELS,   // the focus, then wheel_record
} section_kind;

// It begins zeroed. A want of memory sticks, so that a whole message needs one check.
typedef struct message {
    buffer bytes;
    size_t section; // where the open one's contents start
    bool failed;
} message;

void message_begin(message *m, section_kind kind);
void message_add(message *m, const void *data, size_t size);
void message_end(message *m);

// The same, but an empty section is left out.
void message_end_unless_empty(message *m);

#define MESSAGE_ADD(m, type, ...) message_add(m, &(type){__VA_ARGS__}, sizeof(type))

// A section of one JSON object, whose members `write` gives.
void message_add_json(message *m, section_kind kind, void (*write)(json_writer *w, void *context),
                      void *context);

// Takes the last section back if it equals `previous`, and otherwise remembers it there.
void message_drop_repeat(message *m, buffer *previous);
