// Memory that is handed out piece by piece and freed all at once.
#pragma once

#include "proto/physd_types.h"

#include <stddef.h>

// A zeroed arena is an empty one.
typedef struct arena {
    struct arena_block *newest;
} arena;

// Zeroed room for `count` items, aligned for any type. NULL, with `error` set, if there is none.
void *arena_take(arena *a, size_t count, size_t size, physd_error *error);

// A copy of `text`, or NULL likewise.
char *arena_copy_text(arena *a, const char *text, physd_error *error);

// Leaves the arena empty, and fit for use.
void arena_free(arena *a);
