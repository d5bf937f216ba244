// The daemon's command line.
#pragma once

#include "server/runtime/flag.h"
#include "server/world/world.h"

#include <stdio.h>

typedef struct flags {
    world_config world;
    bool sets_rate, sets_substeps, sets_joints, tunes_journal;
    const char *scene;            // or a snapshot; or NULL
    const char *name;             // or NULL
    const char *io;               // "io_uring" or "poll"; NULL for the first that works
    const char *group;            // whose members may connect too; or NULL
    char **game;                  // its words, ending with NULL; or NULL
    const char *journal, *replay; // folders, or NULL
    uint32_t journal_mib, journal_ticks;
    const char *until; // digits, or NULL
    flag_texts plugins;
    bool manual, spin;
    bool help, version;
} flags;

// Whether a number suits the world is for the world to say.
physd_status flags_parse(char **arguments, flags *out, physd_error *error);

void flags_print_help(FILE *stream);
