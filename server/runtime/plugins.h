// Loading laws from shared libraries.
#pragma once

#include "server/participant/catalogue.h"

typedef struct plugins {
    const physd_law *laws[CATALOGUE_SIZE + 1]; // ends with NULL
    uint32_t count;
} plugins;

// `paths` ends with NULL, and `out` begins zeroed. The libraries stay until the program ends.
// Refuses, with its path, one whose laws a world would refuse.
physd_status plugins_load(const char *const *paths, plugins *out, physd_error *error);
