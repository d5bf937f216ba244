// Saved worlds to files and back. These block, so they are for any thread but the one that ticks.
#pragma once

#include "server/runtime/disk.h"
#include "server/world/saved_world.h"

// Replaces the content of a regular file, and returns once it is on the disk.
physd_status snapshot_store(disk *d, int file, const saved_world *m, physd_saved *saved,
                            physd_error *error);

// The caller releases the saved world.
physd_status snapshot_load(int file, saved_world **out, physd_error *error);

// The same, and describes it, and leaves the file's bytes in `content`, for the caller to release.
physd_status snapshot_load_into(int file, buffer *content, saved_world **out, physd_saved *saved,
                                physd_error *error);

// The same for a path from `folder`, which may be AT_FDCWD. The message names the path.
physd_status snapshot_load_path(int folder, const char *path, saved_world **out,
                                physd_error *error);

// By its first bytes. False for a file that cannot be read.
bool path_is_snapshot(const char *path);

// Gives `config` the rate and the substeps of a snapshot's world, and at least its capacities.
void config_make_room(world_config *config, world_config theirs);
