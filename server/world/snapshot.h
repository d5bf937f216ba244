// A moment as the bytes of a file; docs/formats.md describes them. Safe on any thread.
#pragma once

#include "server/world/moment.h"

enum { SNAPSHOT_VERSION = 1 };

// The caller frees the bytes. Equal moments give equal bytes.
physd_status snapshot_write(const moment *m, void **bytes, size_t *size, physd_error *error);

// Reads bytes from anyone, aligned to 4. Those of another engine revision lose their caches.
physd_status snapshot_read(const void *bytes, size_t size, moment **out, physd_error *error);

// Whether a file starts as a snapshot does.
bool snapshot_is_one(const void *bytes, size_t size);
