// Where the daemon's world comes from: nothing, a scene, a snapshot, a recovery or a replay.
#pragma once

#include "proto/formats/scene.h"
#include "server/daemon/flags.h"
#include "server/service/service.h"

// It begins zeroed, but for the first two members.
typedef struct origin {
    bool is_restart;                  // by the supervisor, after a crash
    void (*keep_tail)(const tail *t); // as in a journal_config
    scene scene;
    saved_world *saved; // of a snapshot or a recovery, in place of the scene
    recovery recovery;
    uint64_t world; // its identity: the journal's, or else a new one
    bool is_recovered;
    bool is_replay;
    journal_reader reader;
    seek_goal goal;
    int journal_lock; // or 0
} origin;

// Does all that is slow, and starts no lasting thread.
physd_status origin_read(origin *o, const flags *f, physd_error *error);

// Makes the configuration fit what was read.
void origin_configure(const origin *o, service_config *config);

// Loads the world, and starts its journal.
physd_status origin_load(origin *o, const flags *f, service *s, disk_opener *open_disk,
                         physd_error *error);

// Leaves the journal to the next daemon.
void origin_unlock(origin *o);

// After the service is destroyed.
void origin_close(origin *o);
