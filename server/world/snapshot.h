// A saved world as the bytes of a file; docs/formats.md describes them. Safe on any thread.
#pragma once

#include "server/world/saved_world.h"

enum { SNAPSHOT_VERSION = 2 };

// The caller frees the bytes. Equal saved worlds give equal bytes.
physd_status snapshot_write(const saved_world *m, void **bytes, size_t *size, physd_error *error);

// Reads bytes from anyone, aligned to 4. Those of another engine revision lose their caches.
physd_status snapshot_read(const void *bytes, size_t size, saved_world **out, physd_error *error);

// Whether a file starts as a snapshot does.
bool snapshot_is_one(const void *bytes, size_t size);
