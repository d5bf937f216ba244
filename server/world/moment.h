// A moment: all of a world at one tick. Checkpoints and snapshots are both made of these.
//
// It never changes, and shares with the world's other moments all that is the same in them. So
// capturing one, and going back to one, cost in proportion to what differs.
#pragma once

#include "server/world/world.h"

// Raise it with any change that alters the bits of a run, or the meaning of a solver's cache.
enum { ENGINE_REVISION = 2 };

typedef struct moment moment;

physd_status world_capture(world *w, bool with_checkpoints, moment **out, physd_error *error);

// If many bodies at rest have changed since the last capture, as all have before the first, does a
// slice of the next one's work. Returns whether more is left. The world may go on in between.
bool world_capture_ahead(world *w);

// Raises the epoch. If the moment was captured with its checkpoints, they replace the world's.
// Refuses, and changes nothing, if this world cannot hold it or steps at another rate, or
// does not have the same laws and fields.
physd_status world_restore(world *w, const moment *m, physd_error *error);

// The same for a world that is only starting, which makes the moment's laws and fields.
physd_status world_start_from(world *w, const moment *m, physd_error *error);

// The same for a replay, in which the world must go on to make the very generations that it made
// then. So it forgets those that it has used since.
physd_status world_reenact(world *w, const moment *m, physd_error *error);

// Tells the clients of a jump that the host has made by other means.
void world_begin_epoch(world *w, uint32_t epoch);

// ---- On any thread ------------------------------------------------------------------------------

moment *moment_retain(const moment *m);
void moment_release(moment *m); // `m` may be NULL

typedef struct moment_info {
    uint64_t tick, hash;
    world_config config; // of its world, but for the threads and the instruction set
    uint32_t revision;   // of the engine that ran it; with another, it does not resume bit for bit
} moment_info;

moment_info moment_describe(const moment *m);

// Of all that its slots have had, and `least`.
uint32_t moment_latest_generation(const moment *m, uint32_t least);
