// All of a world at one tick. Checkpoints and snapshots are both made of these.
//
// It never changes, and shares with the others of its world all that is the same in them. So
// capturing one, and going back to one, cost in proportion to what differs.
#pragma once

#include "server/world/world.h"

// Raise it with any change that alters the bits of a run, or the meaning of a solver's cache.
enum { ENGINE_REVISION = 3 };

typedef struct saved_world saved_world;

physd_status world_capture(world *w, bool with_checkpoints, saved_world **out, physd_error *error);

// If many bodies at rest have changed since the last capture, as all have before the first, does a
// slice of the next one's work. Returns whether more is left. The world may go on in between.
bool world_capture_ahead(world *w);

// Raises the epoch. If the saved world was captured with its checkpoints, they replace the world's.
// Refuses, and changes nothing, if this world cannot hold it or steps at another rate, or
// does not have the same laws and fields.
physd_status world_restore(world *w, const saved_world *m, physd_error *error);

// The same for a world that is only starting, which makes the saved world's laws and fields.
physd_status world_start_from(world *w, const saved_world *m, physd_error *error);

// The same for a replay, in which the world must go on to make the very generations that it made
// then. So it forgets those that it has used since.
physd_status world_reenact(world *w, const saved_world *m, physd_error *error);

// Tells the clients of a jump that the caller has made by other means.
void world_begin_epoch(world *w, uint32_t epoch);

// ---- On any thread ------------------------------------------------------------------------------

saved_world *saved_world_retain(const saved_world *m);
void saved_world_release(saved_world *m); // `m` may be NULL

typedef struct saved_world_info {
    uint64_t tick, hash;
    world_config config; // of its world, but for the threads and the instruction set
    uint32_t revision;   // of the engine that ran it; with another, it does not resume bit for bit
} saved_world_info;

saved_world_info saved_world_describe(const saved_world *m);

// Of all that its slots have had, and `least`.
uint32_t saved_world_latest_generation(const saved_world *m, uint32_t least);
