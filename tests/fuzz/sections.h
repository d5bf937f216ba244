// Snapshot files as pieces, by the layout in docs/formats.md.
#pragma once

#include "tests/fuzz/pieces.h"

enum {
    PIECE_VERSIONS = 'V', // of the format and of the engine
    PIECE_SECTION = 'S',  // its name, its moment and its content
};

// Appends a true snapshot as pieces.
void append_sections(buffer *pieces, bytes file);

// Adds a piece to a file that begins empty, and is sealed again after each. Returns false for a
// piece that is not a snapshot's.
bool sections_add(buffer *file, piece p);
