// The scripts of tests/fuzz/scripts, from which the targets make their seeds. Each is a short run
// for the JSON port, in a tiny world, that takes one snapshot halfway. No order of it is refused.
#pragma once

#include "proto/ops.h"
#include "tests/fuzz/target.h"

typedef struct script {
    const char *name;
    bytes text;
    const order *orders; // of the lines that are not the port's own calls
    uint32_t count;
    uint32_t halfway; // the index of the snapshot
} script;

// A mesh for scenes and lines to name.
#define OBJ_NAME "mesh.obj"
extern const bytes plain_obj;

// As UTF-16, for the caller to free.
bytes widened(bytes ascii);

// From the root of the repository.
void each_script(void (*visit)(const script *s));
