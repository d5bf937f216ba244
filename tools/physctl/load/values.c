#include "tools/physctl/load/values.h"

#include "proto/formats/words.h"
#include "tools/physctl/figures.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// ---- From Lua -----------------------------------------------------------------------------------

enum {
    MAX_DEPTH = 40, // past what nested compounds need; a table that holds itself ends here
    SPARE_NODES = 2,
    SPELLING_SIZE = 24,
    SMALL_NODES = 64,
};

// Counts the value at the top of the stack and all that is in it, and refuses what JSON has not.
static void measure(lua_State *lua, const char *key, uint32_t depth, uint32_t *count) {
    const int type = lua_type(lua, -1);
    size_t length = 0;
    if (++*count > LIMIT_JSON_VALUES || depth > MAX_DEPTH)
        luaL_error(lua, "%s is too large or too deep; does a table hold itself?", key);
    if (type == LUA_TSTRING && strlen(lua_tolstring(lua, -1, &length)) != length)
        luaL_error(lua, "%s has a zero byte in it", key);
    if (type == LUA_TNUMBER && isnan(lua_tonumber(lua, -1)))
        luaL_error(lua, "%s is not a number (got NaN)", key);
    if (type == LUA_TSTRING || type == LUA_TNUMBER || type == LUA_TBOOLEAN)
        return;
    if (type != LUA_TTABLE)
        luaL_error(lua, "%s cannot be a %s", key, luaL_typename(lua, -1));
    luaL_checkstack(lua, 4, key);
    const lua_Integer items = depth ? (lua_Integer)lua_rawlen(lua, -1) : 0;
    lua_Integer found = 0;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1), found++) {
        const lua_Integer place = lua_isinteger(lua, -2) ? lua_tointeger(lua, -2) : 0;
        if (items ? place < 1 || place > items : lua_type(lua, -2) != LUA_TSTRING)
            luaL_error(lua,
                       depth ? "%s must be a list with no gaps, or have only named keys"
                             : "%s must have only named keys",
                       key);
        measure(lua, items ? key : lua_tostring(lua, -2), depth + 1, count);
    }
    if (found < items)
        luaL_error(lua, "%s has a gap: one of its items is nil", key);
}

// The reader looks at a value's spelling only to quote it, and for numbers too long for a double.
static void spell(lua_document *d, json_value *node, uint64_t value) {
    node->spelling = d->next_spelling;
    node->length = (uint32_t)snprintf(d->next_spelling, SPELLING_SIZE, "%" PRIu64, value);
    d->next_spelling += SPELLING_SIZE;
}

// Lua's integers are signed, so bits such as ~2 are negative. A tick or a size must stay so.
static void convert_number(lua_State *lua, lua_document *d, json_value *node) {
    static const char *const bit_sets[] = {"layer", "mask", "user", NULL};
    const double value = node->number = lua_tonumber(lua, -1);
    const lua_Integer integer = lua_tointeger(lua, -1); // 0 unless it is one, as 2^60 is
    if (integer >= INT64_C(1) << 53 ||
        (integer < 0 && node->key && name_index(node->key, bit_sets) >= 0))
        spell(d, node, (uint64_t)integer);
    else if (value >= 0x1p63 && value < 0x1p64)
        spell(d, node, (uint64_t)value);
}

static json_value convert(lua_State *lua, lua_document *d, const char *key);

static void convert_table(lua_State *lua, lua_document *d, json_value *node) {
    const uint32_t items = node->count = (uint32_t)lua_rawlen(lua, -1);
    if (!items)
        for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
            node->count++;
    node->type = node->count > items ? JSON_OBJECT : JSON_LIST;
    json_value *item = node->items = d->next_node;
    d->next_node += node->count;
    for (uint32_t i = 1; i <= items; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, -1, i);
        *item++ = convert(lua, d, NULL);
    }
    if (!items)
        for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
            *item++ = convert(lua, d, lua_tostring(lua, -2));
}

static json_value convert(lua_State *lua, lua_document *d, const char *key) {
    json_value node = {JSON_NUMBER, .key = key, .spelling = ""};
    const int type = lua_type(lua, -1);
    if (type == LUA_TTABLE) {
        convert_table(lua, d, &node);
    } else if (type == LUA_TSTRING) {
        node.type = JSON_TEXT;
        node.text = lua_tostring(lua, -1);
    } else if (type == LUA_TBOOLEAN) {
        node.type = JSON_BOOL;
        node.number = lua_toboolean(lua, -1);
        node.spelling = node.number != 0 ? "true" : "false";
        node.length = (uint32_t)strlen(node.spelling);
    } else {
        convert_number(lua, d, &node);
    }
    return node;
}

// Most calls are small, and share one block, so that they leave the collector nothing to do.
static void *take_memory(lua_State *lua, uint32_t nodes) {
    static const char key = 0;
    const size_t each = sizeof(json_value) + SPELLING_SIZE;
    if (nodes > SMALL_NODES)
        return lua_newuserdatauv(lua, nodes * each, 0);
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &key) == LUA_TNIL) {
        lua_newuserdatauv(lua, SMALL_NODES * each, 0);
        lua_copy(lua, -1, -2);
        lua_rawsetp(lua, LUA_REGISTRYINDEX, &key);
    }
    return lua_touserdata(lua, -1);
}

void document_from_lua(lua_State *lua, int index, const char *bare_key, lua_document *out) {
    const bool given = !lua_isnoneornil(lua, index), bare = given && !lua_istable(lua, index);
    if (bare && !bare_key)
        luaL_typeerror(lua, index, "table");
    uint32_t nodes = SPARE_NODES + 1;
    if (given) {
        lua_pushvalue(lua, index);
        measure(lua, bare ? bare_key : "the argument", 0, &nodes);
        lua_pop(lua, 1);
    }
    // The root, the spare nodes and then the root's members, which can thus grow downwards.
    json_value *root = take_memory(lua, nodes), *members = root + 1 + SPARE_NODES;
    *out = (lua_document){.document = {&out->source, root, .size = nodes},
                          .next_node = members + bare,
                          .next_spelling = (char *)(root + nodes)};
    *root = (json_value){JSON_OBJECT, bare, .items = members, .spelling = ""};
    if (given) {
        lua_pushvalue(lua, index);
        *(bare ? members : root) = convert(lua, out, bare ? bare_key : NULL);
        lua_pop(lua, 1);
    }
    root->type = JSON_OBJECT; // an empty table too
}

json_value *document_add(lua_document *d, const char *key, json_type type) {
    json_value *root = d->document.root;
    root->count++;
    *--root->items = (json_value){type, .key = key, .spelling = ""};
    return root->items;
}

// ---- To Lua -------------------------------------------------------------------------------------

static void push_value(lua_State *lua, const json_token *t) {
    switch (t->kind) {
    case TOKEN_BEGIN_OBJECT:
        lua_createtable(lua, 0, 2);
        break;
    case TOKEN_BEGIN_LIST:
        lua_createtable(lua, 3, 0);
        break;
    case TOKEN_COUNT:
        lua_pushinteger(lua, (lua_Integer)t->count);
        break;
    case TOKEN_REAL:
        lua_pushnumber(lua, t->real);
        break;
    case TOKEN_TEXT:
        lua_pushstring(lua, t->text);
        break;
    default:
        lua_pushboolean(lua, (int)t->count);
    }
}

// A table goes into its parent when it opens, and a copy stays on the stack until it closes.
static void take_token(void *context, const json_token *t) {
    lua_sink *s = context;
    lua_State *lua = s->lua;
    if (t->kind == TOKEN_END && --s->depth)
        lua_pop(lua, 1);
    if (t->kind == TOKEN_END || (t->kind == TOKEN_NULL && t->key))
        return;
    const bool opens = t->kind == TOKEN_BEGIN_OBJECT || t->kind == TOKEN_BEGIN_LIST;
    push_value(lua, t);
    if (s->depth) {
        if (opens)
            lua_pushvalue(lua, -1);
        if (t->key)
            lua_setfield(lua, -2 - opens, t->key);
        else
            lua_rawseti(lua, -2 - opens, ++s->lengths[s->depth - 1]);
    }
    if (opens && s->depth == SINK_DEPTH)
        luaL_error(lua, "the answer is nested more than %d deep", SINK_DEPTH);
    else if (opens)
        s->lengths[s->depth++] = 0;
}

json_writer writer_to_lua(lua_State *lua, lua_sink *sink) {
    luaL_checkstack(lua, SINK_DEPTH + 8, "an answer");
    sink->lua = lua;
    sink->depth = 0;
    return (json_writer){.sink = take_token, .context = sink};
}

// ---- Settings -----------------------------------------------------------------------------------

void settings_check(lua_State *lua, int table, const char *owner, const char *const *known) {
    table = lua_absindex(lua, table);
    if (!lua_istable(lua, table))
        luaL_error(lua, "%s must be a table of settings (got %s)", owner,
                   luaL_typename(lua, table));
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 2)) {
        const char *key = luaL_tolstring(lua, -2, NULL), *const *name = known;
        while (*name && strcmp(*name, key) != 0)
            name++;
        if (!*name)
            luaL_error(lua, "%s has no \"%s\"; %s", owner, key, hint_for(key, known).text);
    }
}

bool settings_push(lua_State *lua, int table, const char *key, int type) {
    const int found = lua_getfield(lua, table, key);
    if (found != LUA_TNIL && found != type)
        luaL_error(lua, "%s must be a %s (got a %s)", key, lua_typename(lua, type),
                   lua_typename(lua, found));
    return found == type;
}

double settings_number(lua_State *lua, int table, const char *key, double otherwise, double min,
                       double max) {
    const bool given = settings_push(lua, table, key, LUA_TNUMBER);
    const double value = given ? lua_tonumber(lua, -1) : otherwise;
    if (!given && isnan(otherwise))
        luaL_error(lua, "%s is missing", key);
    if (!(value >= min && value <= max))
        luaL_error(lua, "%s must be from %s to %s (got %s)", key, figure_value(min).text,
                   figure_value(max).text, lua_tostring(lua, -1));
    lua_pop(lua, 1);
    return value;
}

bool settings_flag(lua_State *lua, int table, const char *key) {
    const bool value = settings_push(lua, table, key, LUA_TBOOLEAN) && lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return value;
}

// The table keeps the string alive.
const char *settings_text(lua_State *lua, int table, const char *key, const char *otherwise) {
    const char *text =
        settings_push(lua, table, key, LUA_TSTRING) ? lua_tostring(lua, -1) : otherwise;
    lua_pop(lua, 1);
    return text;
}
