// Finds the bodies of a scene that have the same shape from a file, so that it can be built once.
#pragma once

#include "proto/formats/reader.h"

// The shape of one body.
typedef struct repeat {
    json_value *shape;
    uint32_t index; // in the list of bodies
} repeat;

// Those that are spelled alike stand together, in the order of the file.
typedef struct repeats {
    repeat *all;
    uint32_t count;
} repeats;

// Lists the shapes that name a file. `bodies` may be NULL.
physd_status repeats_find(json_reader *r, const json_value *bodies, repeats *out);

// How many are spelled like the one at `first`, from there on.
uint32_t repeats_run(repeats list, uint32_t first);

// Changes the document, so that the body names a shared shape instead.
void repeat_replace(const repeat *one, uint32_t shared_slot);
