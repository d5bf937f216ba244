// A client in a script. Its methods are the port's ops, and the port serves them, so whatever the
// port can do a script can. Only waiting is done here, by yielding.
#include "tools/physctl/load/load.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "tools/physctl/load/values.h"

#include <math.h>
#include <string.h>

#define CLIENT_TYPE "physd client"

// What is known of an op beforehand.
typedef struct method {
    const char *name;
    op_code order;         // 0 for a question, or a call of the port's own
    const char *first_key; // that a bare argument stands for, or NULL
    slot_kind adds;        // SLOT_KIND_COUNT if it adds nothing to a slot
    bool ticket_only;
    series series; // of its answers; SERIES_ANSWER until it has had one
} method;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *without_ask(const char *name) {
    return starts_with(name, "ask_") ? name + strlen("ask_") : name;
}

static const field *first_field_of_op(const char *name) {
    for (const port_call *call = port_calls; call->name; call++)
        if (strcmp(name, call->name) == 0)
            return call->fields;
    for (uint32_t op = 0; op < OP_END; op++) {
        const op_info *info = op_describe(op);
        if (info && strcmp(without_ask(name), without_ask(info->schema.name)) == 0)
            return info->schema.fields;
    }
    return NULL;
}

static op_code order_named(const char *name) {
    for (op_code op = 0; op < OP_END; op++) {
        const op_info *info = op_describe(op);
        if (info && (info->role == ROLE_ORDER || info->role == ROLE_CONTROL) &&
            strcmp(name, info->schema.name) == 0)
            return op;
    }
    return 0;
}

static method describe(const char *name) {
    const field *first = first_field_of_op(name);
    method m = {.name = name, .adds = SLOT_KIND_COUNT, .ticket_only = starts_with(name, "ask_")};
    m.order = order_named(name);
    m.first_key = first && first->kind != FIELD_STRUCT ? first->name : NULL;
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT && m.first_key; kind++)
        if (starts_with(name, "add_") && strcmp(m.first_key, slot_kind_describe(kind)->name) == 0)
            m.adds = kind;
    return m;
}

port_names client_api_questions(void) {
    const port_names names = port_list_names();
    port_names questions = {0};
    const char **next = questions.all;
    for (const char *const *name = names.all; *name; name++)
        if (starts_with(*name, "ask_"))
            *next++ = without_ask(*name);
    return questions;
}

static client *client_of(lua_State *lua) {
    client **c = luaL_testudata(lua, 1, CLIENT_TYPE);
    if (!c)
        luaL_error(lua, "a client's methods are called with a colon, as in client:step()");
    return *c; // NOLINT(clang-analyzer-core.NullDereference): luaL_error does not return
}

// ---- Serving ------------------------------------------------------------------------------------

// A mistake in the script ends the test. Any other failure is counted, and returned.
static int fail(lua_State *lua, const char *name, const physd_error *error) {
    load *l = load_of(lua);
    if (error->status == PHYSD_DISCONNECTED)
        load_abort(l, error);
    if (error->status == PHYSD_INVALID || error->status == PHYSD_DISCONNECTED)
        return luaL_error(lua, "%s: %s", name, error->message);
    results_fail(&l->results, status_name(error->status), script_line(lua), error->message);
    lua_pushnil(lua);
    lua_pushstring(lua, status_name(error->status));
    lua_pushstring(lua, error->message);
    return 3;
}

// An order is read here and not by the port, since the ledger must see it.
static physd_status give_order(load *l, client *c, op_code op, json_reader *r) {
    order o;
    order_init(&o, op);
    TRY(json_read_order(r, r->document->root, (json_extras){.key = "op"}, &o));
    if (op == OP_ADD_LAW)
        ledger_mark_law(l, &o.add_law, r->memory);
    TRY(port_give(&c->port, &o, false));
    ledger_note_order(l, c, &o);
    return PHYSD_OK;
}

// Pushes the answer, unless it fails.
static physd_status serve(lua_State *lua, client *c, const method *m, lua_document *d) {
    port *p = &c->port;
    document_add(d, "op", JSON_TEXT)->text = (char *)m->name;
    lua_sink sink;
    p->out = writer_to_lua(lua, &sink);
    arena memory = {0};
    json_reader r = {.document = &d->document, .memory = &memory, .error = &p->error};
    bool reads = false;
    const physd_status status =
        m->order ? give_order(load_of(lua), c, m->order, &r) : port_serve(p, &r, &reads);
    arena_free(&memory);
    if (status == PHYSD_OK)
        json_end_object(&p->out);
    else if (!reads)
        port_fail_group(p);
    results_count(&load_of(lua)->results, COUNT_LOST_EVENTS, p->events_dropped - c->events_lost);
    c->events_lost = p->events_dropped;
    return status;
}

// The ticket is at the top of the stack. Unlike the port's poll, this leaves the mirror as it is.
static int collect(lua_State *lua, int status, lua_KContext unused) {
    (void)status, (void)unused;
    port *p = &client_of(lua)->port;
    lua_sink sink;
    p->out = writer_to_lua(lua, &sink);
    physd_answer answer;
    if (port_collect(p, (physd_ticket)lua_tointeger(lua, -1), &answer) != PHYSD_OK)
        return fail(lua, "await", &p->error);
    json_end_object(&p->out);
    return 1;
}

static int await_ticket(lua_State *lua, client *c, const char *name) {
    request *e = client_find_question(c, (physd_ticket)lua_tointeger(lua, -1));
    if (!e)
        return collect(lua, LUA_OK, 0);
    if (e->waiter)
        return luaL_error(lua, "another action already awaits this ticket");
    if (c->port.group.open && e->number > c->port.group.first)
        return luaL_error(lua,
                          "%s would wait for ever inside a group; use an ask_ op, and await "
                          "its ticket after end_group",
                          name);
    e->waiter = task_that_waits(lua, name);
    return lua_yieldk(lua, 0, 0, collect);
}

// Gives an add that names no slot a free one. Returns the slot's node, or NULL if there is none.
static const json_value *choose_slot(load *l, client *c, const method *m, lua_document *d) {
    const json_value *given = json_member(d->document.root, m->first_key);
    uint32_t slot = 0;
    if (given || !ledger_draw(l, c, m->adds, &slot))
        return given;
    json_value *chosen = document_add(d, m->first_key, JSON_NUMBER);
    chosen->number = slot;
    return chosen;
}

// 0 if the arguments name none.
static uint64_t tick_in(const json_value *arguments) {
    const json_value *given = json_member(arguments, "tick");
    double tick = 0;
    return given && json_number(given, &tick) ? (uint64_t)fmin(tick, 0x1p63) : 0;
}

static int call_method(lua_State *lua) {
    method *m = lua_touserdata(lua, lua_upvalueindex(1));
    load *l = load_of(lua);
    client *c = client_of(lua);
    port *p = &c->port;
    if (lua_gettop(lua) > 2)
        return luaL_error(lua, "%s takes one table of named fields", m->name);
    if (strcmp(m->name, "refusals") == 0) // or the port would take them uncounted
        client_count_refusals(l, c);
    lua_document d;
    document_from_lua(lua, 2, m->first_key, &d);
    const json_value *slot = m->adds < SLOT_KIND_COUNT ? choose_slot(l, c, m, &d) : NULL;
    if (m->adds < SLOT_KIND_COUNT && !slot) {
        const slot_kind_info *kind = slot_kind_describe(m->adds);
        error_set(&p->error, PHYSD_CAPACITY, "no %s slot is free; raise %s", kind->name,
                  kind->setting);
        return fail(lua, m->name, &p->error);
    }
    const uint64_t before = physd_last_order(p->c);
    p->line = script_line(lua);
    if (serve(lua, c, m, &d) != PHYSD_OK)
        return fail(lua, m->name, &p->error);
    if (physd_last_order(p->c) == before)
        return 1;

    if (lua_getfield(lua, -1, "ticket") != LUA_TNIL) {
        if (m->series == SERIES_ANSWER)
            m->series = series_of_op(&l->results, without_ask(m->name));
        client_track(l, c, m->series);
        return m->ticket_only ? 1 : await_ticket(lua, c, m->name);
    }
    lua_pop(lua, 1);
    client_track(l, c, SERIES_ORDER);
    if (p->group.open && p->group.first == c->given)
        c->group_tick = tick_in(d.document.root);
    double number = 0;
    if (slot && json_number(slot, &number)) {
        ledger_note(l, c, m->adds, (uint32_t)number);
        lua_pushinteger(lua, (lua_Integer)number);
    }
    return 1;
}

// ---- Waiting ------------------------------------------------------------------------------------

static int method_await(lua_State *lua) {
    client *c = client_of(lua);
    lua_pushinteger(lua, luaL_checkinteger(lua, 2));
    return await_ticket(lua, c, "await");
}

static int answer_with_hash(lua_State *lua, int status, lua_KContext unused) {
    (void)status, (void)unused;
    lua_sink sink;
    json_writer w = writer_to_lua(lua, &sink);
    json_begin_object(&w, NULL);
    write_hash(&w, client_of(lua)->port.c);
    json_end_object(&w);
    return 1;
}

static int method_wait(lua_State *lua) {
    client *c = client_of(lua);
    uint64_t tick = 0;
    if (!lua_isnoneornil(lua, 2)) {
        settings_check(lua, 2, "wait", (const char *const[]){"tick", NULL});
        tick = (uint64_t)settings_number(lua, 2, "tick", 0, 0, 0x1p52);
    }
    if (c->port.group.open)
        return luaL_error(lua, "wait cannot be in a group; end that first");
    const uint64_t last_order = physd_last_order(c->port.c);
    physd_update(c->port.c);
    if (client_has_reached(c, last_order, tick))
        return answer_with_hash(lua, LUA_OK, 0);
    task *t = task_that_waits(lua, "wait");
    t->order = last_order;
    t->tick = tick;
    t->next = c->frame_waiters;
    c->frame_waiters = t;
    return lua_yieldk(lua, 0, 0, answer_with_hash);
}

// ---- The object ---------------------------------------------------------------------------------

// What is no method is `index`, `data` or a mistake.
static int index_client(lua_State *lua) {
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL)
        return 1;
    const char *key = luaL_tolstring(lua, 2, NULL);
    if (strcmp(key, "data") == 0)
        lua_getiuservalue(lua, 1, 1);
    else if (strcmp(key, "index") == 0)
        lua_pushinteger(lua, client_of(lua)->index);
    else
        luaL_error(lua, "a client has no \"%s\"; %s", key,
                   hint_for(key, port_list_names().all).text);
    return 1;
}

static int refuse_assignment(lua_State *lua) {
    return luaL_error(lua, "a client cannot be changed; keep what is yours in its table `data`");
}

void client_api_open(lua_State *lua) {
    luaL_newmetatable(lua, CLIENT_TYPE);
    lua_newtable(lua);
    const port_names names = port_list_names();
    for (const char *const *name = names.all; *name; name++) {
        *(method *)lua_newuserdatauv(lua, sizeof(method), 0) = describe(*name);
        lua_pushcclosure(lua, call_method, 1);
        lua_setfield(lua, -2, *name);
    }
    luaL_setfuncs(lua, (const luaL_Reg[]){{"await", method_await}, {"wait", method_wait}, {0}}, 0);
    lua_pushcclosure(lua, index_client, 1);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, refuse_assignment);
    lua_setfield(lua, -2, "__newindex");
    lua_pop(lua, 1);
}

void client_api_push_new(lua_State *lua, client *c) {
    *(client **)lua_newuserdatauv(lua, sizeof c, 1) = c;
    luaL_setmetatable(lua, CLIENT_TYPE);
    lua_newtable(lua);
    lua_setiuservalue(lua, -2, 1);
    lua_pushvalue(lua, -1);
    c->object = luaL_ref(lua, LUA_REGISTRYINDEX);
}
