// A JSON text as a flat tree. The world reads its laws' settings itself, so that a game which
// embeds it needs no JSON library, and so that every build reads the same numbers.
#pragma once

#include "proto/physd_types.h"
#include "server/base/memory.h"

typedef enum json_type {
    JSON_ABSENT, // a value that was asked for, and is not there
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_TEXT,
    JSON_LIST,
    JSON_OBJECT,
} json_type;

typedef struct json_node {
    const char *key; // NULL for an item of a list
    union {
        double number; // also of a bool
        const char *text;
        struct {
            uint32_t first, count; // its children lie together
        };
    };
    uint32_t parent, index; // and its place there
    uint32_t decimal_count; // of a list that may be spelled with decimal commas, if so read; or 0
    uint8_t type;           // json_type
    bool asked;
} json_node;

typedef struct json_nodes {
    json_node *all;
    uint32_t count, capacity;
} json_nodes;

enum { JSON_ROOT = 0 };

// It begins zeroed, and keeps its memory from one text to the next.
typedef struct json_tree {
    json_nodes nodes;
    json_nodes open; // the children so far of the lists and objects that are being read
    scratch text;    // a copy, which holds the keys and texts
} json_tree;

// The text must be one object. Either way the tree must be freed.
physd_status json_tree_parse(json_tree *tree, const char *text, size_t size, physd_error *error);
void json_tree_free(json_tree *tree);

// False if there is no memory.
bool json_nodes_append(json_nodes *nodes, json_node node);
