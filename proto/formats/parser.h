// The one JSON grammar: of scenes, the port, and the settings and orders of laws. It needs only
// libc, so that a game which embeds the world links no JSON library.
//
// It also takes JSON as people write it: comments (//, # and /* */), a comma after the last item,
// spaces that are not ASCII, True and NULL, +1 and .5. All but the numbers are made standard in the
// source itself, where every value keeps its place, so that a spelling can be passed on as it is.
#pragma once

#include "proto/formats/document.h"

enum {
    LIMIT_JSON_VALUES = 1 << 25,
    LIMIT_JSON_KEYS = 128, // of one object
    LIMIT_JSON_DEPTH = 1000,
};

// The source must be one object. The document borrows it. After a failure there is nothing to free.
physd_status json_parse(source *text, json_document *out, physd_error *error);

typedef struct json_options {
    uint32_t max_depth;
    bool any_bytes; // a text need not be UTF-8, nor end on its line
    bool any_keys;  // an object may have any number of them, and one twice
} json_options;

// The same into a document that is zeroed or has been used. It allocates only for a source that
// needs more room than any before, and must be freed even after a failure.
physd_status json_parse_into(json_document *document, source *text, json_options options,
                             physd_error *error);

void json_free(json_document *document);

// Returns the end of the spaces and comments at `text`, which are all spaces afterwards.
char *json_skip_space(char *text);
