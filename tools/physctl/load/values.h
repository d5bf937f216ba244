// Lua's values as JSON's and back, with no text in between; and tables of named settings.
#pragma once

#include "proto/formats/parser.h"
#include "proto/formats/writer.h"

#include <lauxlib.h>

// A document whose nodes Lua owns. It borrows the strings of the table that it was made from.
typedef struct lua_document {
    json_document document;
    source source; // empty
    json_value *next_node;
    char *next_spelling;
} lua_document;

// Makes an object of the table at `index`, which may be none. With `bare_key`, any other value is
// taken as that key's. It may leave a value on the stack, which must stay while the document does.
void document_from_lua(lua_State *lua, int index, const char *bare_key, lua_document *out);

// There is room for two of these. The caller fills in the value.
json_value *document_add(lua_document *d, const char *key, json_type type);

enum { SINK_DEPTH = 16 };

typedef struct lua_sink {
    lua_State *lua;
    uint32_t depth;
    lua_Integer lengths[SINK_DEPTH]; // of the open lists
} lua_sink;

// What is written to it ends up on Lua's stack. Null is nil, but in a list it is false.
json_writer writer_to_lua(lua_State *lua, lua_sink *sink);

// ---- Settings: each raises a Lua error that names the key ---------------------------------------

// `known` ends with NULL.
void settings_check(lua_State *lua, int table, const char *owner, const char *const *known);

// `otherwise` is NAN for one that must be given.
double settings_number(lua_State *lua, int table, const char *key, double otherwise, double min,
                       double max);
bool settings_flag(lua_State *lua, int table, const char *key);
const char *settings_text(lua_State *lua, int table, const char *key, const char *otherwise);

// Pushes the value, which must be of this type or nil. Returns whether it was given.
bool settings_push(lua_State *lua, int table, const char *key, int type);
