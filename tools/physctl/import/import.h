// Turns a model from an art tool into the orders of a scene. It needs no running world.
#pragma once

#include "proto/formats/arena.h"
#include "proto/ops.h"

#include <stdio.h>

#define LIST_OF(type)                                         \
    struct {                                                  \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        uint32_t count;                                       \
    }

typedef struct import_options {
    double unit; // metres in one of the model's; or 0 for what its format says
    char up;     // 'y' or 'z'; or 0 likewise
} import_options;

enum { NOTE_NAMES = 8 };

// Something that the scene does not say as the model does, and the nodes that it concerns.
typedef struct import_note {
    const char *text;
    const char *names[NOTE_NAMES]; // the first of them
    uint32_t count;
} import_note;

typedef struct level {
    LIST_OF(order) orders; // which a world has taken, in this order
    LIST_OF(import_note) notes;
    arena memory; // holds all of it, and is the caller's to free, even after a failure
} level;

physd_status level_import(const char *path, import_options options, level *out, physd_error *error);

// Writes the scene. With a `folder`, which is relative to the folder `base`, the meshes and hulls
// go into OBJ files there.
physd_status level_write(const level *l, FILE *stream, int base, const char *folder,
                         physd_error *error);
