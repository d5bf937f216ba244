// The table `test` of a script.
#include "tools/physctl/load/load.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "tools/physctl/load/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NEEDED ((double)NAN)

#define MAX_RATE 1e7
#define MAX_SECONDS 604800.0 // a week

// For what shapes the test, and so cannot be done by an action in the middle of it.
static load *from_top_level(lua_State *lua, const char *function) {
    load *l = load_of(lua);
    if (!l->tasks.running || l->tasks.running != l->script)
        luaL_error(lua, "%s belongs at the top level of the script, not in an action", function);
    return l;
}

// For a failure that is not the script's own.
static void give_up(lua_State *lua, const physd_error *why) {
    if (why->status != PHYSD_CAPACITY)
        load_abort(load_of(lua), why);
    luaL_error(lua, "%s", why->message);
}

// ---- Before the test ----------------------------------------------------------------------------

static const char *value_of_setting(const char *setting, const char *name) {
    const size_t length = strlen(name);
    return strncmp(setting, name, length) == 0 && setting[length] == '=' ? setting + length + 1
                                                                         : NULL;
}

static int test_option(lua_State *lua) {
    load *l = load_of(lua);
    const char *name = luaL_checkstring(lua, 1), *value = NULL;
    const int type = lua_type(lua, 2);
    luaL_argexpected(lua, type == LUA_TNUMBER || type == LUA_TSTRING || type == LUA_TBOOLEAN, 2,
                     "a default number, string or boolean");
    lua_settop(lua, 2);
    for (uint32_t i = 0; l->call->settings.all[i]; i++)
        if (value_of_setting(l->call->settings.all[i], name)) {
            value = value_of_setting(l->call->settings.all[i], name);
            l->options_read |= 1U << i;
        }
    if (!value)
        return 1;
    if (type == LUA_TSTRING)
        lua_pushstring(lua, value);
    else if (type == LUA_TBOOLEAN && (strcmp(value, "true") == 0 || strcmp(value, "false") == 0))
        lua_pushboolean(lua, value[0] == 't');
    else if (type == LUA_TBOOLEAN || !lua_stringtonumber(lua, value))
        luaL_error(lua, "--set %s takes a %s (got \"%s\")", name, lua_typename(lua, type), value);
    return 1;
}

physd_status test_api_check_options(const load *l, physd_error *error) {
    for (uint32_t i = 0; l->call->settings.all[i]; i++)
        if (!(l->options_read >> i & 1))
            return error_set(error, PHYSD_INVALID,
                             "--set %.64s matches no test.option before the first stage of %s",
                             l->call->settings.all[i], l->results.script);
    return PHYSD_OK;
}

// Takes the string at the top of the stack.
static void add_daemon_word(lua_State *lua, own_daemon *d) {
    if (d->word_count == MAX_DAEMON_WORDS)
        luaL_error(lua, "test.daemon has too many settings");
    d->words[d->word_count++] =
        needed(arena_copy_text(&d->memory, lua_tostring(lua, -1), &(physd_error){0}));
    lua_pop(lua, 1);
}

// The settings are physd's own flags, and it is physd that checks them.
static int test_daemon(lua_State *lua) {
    load *l = from_top_level(lua, "test.daemon");
    luaL_checktype(lua, 1, LUA_TTABLE);
    if (l->observer)
        return luaL_error(lua, "test.daemon must come before the first client or stage");
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING || !(lua_isstring(lua, -1) || lua_isboolean(lua, -1)))
            return luaL_error(lua, "test.daemon takes settings such as {threads = 2, spin = true}");
        if (lua_type(lua, -1) == LUA_TNUMBER &&
            (double)lua_tointeger(lua, -1) == lua_tonumber(lua, -1)) {
            lua_pushinteger(lua, lua_tointeger(lua, -1)); // or 2^18 would be written 262144.0
            lua_replace(lua, -2);
        }
        const char *key = lua_tostring(lua, -2), *value = lua_tostring(lua, -1);
        if (strcmp(key, "name") == 0)
            return luaL_error(lua, "the world's name comes from physctl --name");
        if (!lua_toboolean(lua, -1))
            continue;
        if (strcmp(key, "scene") == 0 && value) {
            lua_pushfstring(lua, "%s%s", value[0] == '/' ? "" : l->folder, value);
        } else {
            lua_pushfstring(lua, "--%s", luaL_gsub(lua, key, "_", "-"));
            add_daemon_word(lua, &l->daemon);
            lua_pop(lua, 1);
            if (!value)
                continue;
            lua_pushvalue(lua, -1);
        }
        add_daemon_word(lua, &l->daemon);
    }
    return 0;
}

static int test_patience(lua_State *lua) {
    const double seconds = luaL_checknumber(lua, 1);
    luaL_argcheck(lua, seconds > 0 && seconds <= MAX_SECONDS, 1, "seconds above 0, up to a week");
    load_of(lua)->patience_ns = (uint64_t)(seconds * NS_PER_S);
    return 0;
}

static int test_threshold(lua_State *lua) {
    results *r = &from_top_level(lua, "test.threshold")->results;
    if (r->threshold_count == MAX_THRESHOLDS)
        return luaL_error(lua, "a script can have at most %d thresholds", MAX_THRESHOLDS);
    threshold *t = &r->thresholds[r->threshold_count];
    physd_error error;
    if (threshold_parse(luaL_checkstring(lua, 1), client_api_questions().all, t, &error))
        return luaL_error(lua, "%s", error.message);
    snprintf(t->stage, sizeof t->stage, "%s", luaL_optstring(lua, 2, ""));
    r->threshold_count++;
    return 0;
}

// ---- Clients ------------------------------------------------------------------------------------

// Pushes it too.
static client *connect_client(lua_State *lua, const char *name, bool observer, uint32_t index) {
    client *c = NULL;
    physd_error error;
    if (client_connect(load_of(lua), name, observer, index, &c, &error) != PHYSD_OK)
        give_up(lua, &error);
    client_api_push_new(lua, c);
    return c;
}

static int test_connect(lua_State *lua) {
    from_top_level(lua, "test.connect");
    if (lua_isnoneornil(lua, 1)) {
        lua_settop(lua, 0);
        lua_newtable(lua);
    }
    settings_check(lua, 1, "test.connect", KEYS("name", "observer"));
    connect_client(lua, settings_text(lua, 1, "name", "script"), settings_flag(lua, 1, "observer"),
                   1);
    return 1;
}

static scenario read_scenario(lua_State *lua, const load *l) {
    settings_check(lua, 1, "test.scenario",
                   KEYS("name", "clients", "rate", "random", "observer", "start", "action"));
    const double clients = settings_number(lua, 1, "clients", 1, 1, MAX_CLIENTS);
    if (clients != floor(clients))
        luaL_error(lua, "clients must be a whole number (got %f)", clients);
    scenario s = {.client_count = (uint32_t)clients,
                  .turn = (uint32_t)clients,
                  .rate = settings_number(lua, 1, "rate", 60, 0, MAX_RATE),
                  .random = settings_flag(lua, 1, "random")};
    snprintf(s.name, sizeof s.name, "%s", settings_text(lua, 1, "name", "client"));
    for (uint32_t i = 0; i < l->scenario_count; i++)
        if (strcmp(l->scenarios[i].name, s.name) == 0)
            luaL_error(lua, "there is a scenario named \"%s\" already", s.name);
    if (!settings_push(lua, 1, "action", LUA_TFUNCTION))
        luaL_error(lua, "action is missing: the function that each client runs over and over");
    s.action = luaL_ref(lua, LUA_REGISTRYINDEX);
    return s;
}

static int test_scenario(lua_State *lua) {
    load *l = from_top_level(lua, "test.scenario");
    if (l->scenario_count == MAX_SCENARIOS)
        return luaL_error(lua, "a script can have at most %d scenarios", MAX_SCENARIOS);
    scenario s = read_scenario(lua, l);
    const bool starts = settings_push(lua, 1, "start", LUA_TFUNCTION);
    const int start = lua_gettop(lua);
    s.first_client = l->results.clients;
    for (uint32_t i = 1; i <= s.client_count; i++) {
        connect_client(lua, lua_pushfstring(lua, "%s %d", s.name, (int)i),
                       settings_flag(lua, 1, "observer"), i);
        lua_pop(lua, 2);
    }
    l->scenarios[l->scenario_count++] = s;
    for (uint32_t i = 0; i < s.client_count && starts; i++) {
        task *t = task_create(l);
        if (!t)
            return luaL_error(lua, "%d actions are waiting, which is the limit", MAX_TASKS);
        t->is_start = true;
        t->planned_ns = clock_now_ns();
        l->starting++;
        lua_pushvalue(lua, start);
        lua_rawgeti(lua, LUA_REGISTRYINDEX, l->clients[s.first_client + i]->object);
        lua_xmove(lua, t->thread, 2);
        task_resume(l, t, 1);
    }
    return 0;
}

// ---- Stages -------------------------------------------------------------------------------------

// A number, or {from, to}.
static void read_ramp(lua_State *lua, int table, const char *key, double max, ramp *r) {
    const int type = lua_getfield(lua, table, key);
    if (type == LUA_TTABLE) {
        const bool pair = lua_rawlen(lua, -1) == 2;
        const bool numbers =
            lua_rawgeti(lua, -1, 1) == LUA_TNUMBER && lua_rawgeti(lua, -2, 2) == LUA_TNUMBER;
        *r = (ramp){lua_tonumber(lua, -2), lua_tonumber(lua, -1)};
        if (!pair || !numbers || !(r->from >= 0 && r->from <= max && r->to >= 0 && r->to <= max))
            luaL_error(lua, "%s must be a number or {from, to}, within 0 to %d", key, (int)max);
        lua_pop(lua, 2);
    } else if (type != LUA_TNIL) {
        r->from = r->to = settings_number(lua, table, key, NEEDED, 0, max);
    }
    lua_pop(lua, 1);
}

static void read_load(lua_State *lua, int table, scenario *s) {
    read_ramp(lua, table, "rate", MAX_RATE, &s->stage_rate);
    read_ramp(lua, table, "clients", s->client_count, &s->stage_clients);
}

// What the stage says of one scenario takes the place of what it says of all.
static void read_loads(lua_State *lua, load *l) {
    const char *names[MAX_SCENARIOS + 1] = {0};
    for (uint32_t i = 0; i < l->scenario_count; i++)
        names[i] = l->scenarios[i].name;
    const bool apart = settings_push(lua, 1, "scenarios", LUA_TTABLE);
    if (apart)
        settings_check(lua, -1, "scenarios", names);
    for (scenario *s = l->scenarios; s < l->scenarios + l->scenario_count; s++) {
        s->stage_rate = (ramp){s->rate, s->rate};
        s->stage_clients = (ramp){s->client_count, s->client_count};
        const int top = lua_gettop(lua);
        const bool own = apart && settings_push(lua, top, s->name, LUA_TTABLE);
        if (own)
            settings_check(lua, top + 1, s->name, KEYS("rate", "clients"));
        read_load(lua, own ? top + 1 : 1, s);
        lua_settop(lua, top);
    }
}

static int return_stage(lua_State *lua, int status, lua_KContext unused) {
    (void)status, (void)unused;
    const results *r = &load_of(lua)->results;
    lua_sink sink;
    json_writer w = writer_to_lua(lua, &sink);
    write_stage(&w, r, &r->stages[r->stage_count - 1]);
    return 1;
}

static int test_stage(lua_State *lua) {
    load *l = from_top_level(lua, "test.stage");
    settings_check(lua, 1, "test.stage",
                   KEYS("name", "seconds", "rate", "clients", "scenarios", "warm_up"));
    if (l->results.stage_count == MAX_STAGES)
        return luaL_error(lua, "a script can have at most %d stages", MAX_STAGES);
    stage_plan plan = {.wanted = true,
                       .seconds = settings_number(lua, 1, "seconds", NEEDED, 0.001, MAX_SECONDS),
                       .warm_up = settings_flag(lua, 1, "warm_up")};
    const char *numbered = lua_pushfstring(lua, "stage %d", (int)l->results.stage_count + 1);
    snprintf(plan.name, sizeof plan.name, "%s", settings_text(lua, 1, "name", numbered));
    read_loads(lua, l);
    physd_error error;
    if (test_api_check_options(l, &error) != PHYSD_OK || world_attach(l, &error) != PHYSD_OK)
        give_up(lua, &error);
    task_that_waits(lua, "test.stage");
    l->stage = plan;
    return lua_yieldk(lua, 0, 0, return_stage);
}

// ---- During the test ----------------------------------------------------------------------------

// An action keeps to its own schedule, so that the generator's delays do not add up in it.
static int test_sleep(lua_State *lua) {
    const double seconds = luaL_checknumber(lua, 1);
    luaL_argcheck(lua, seconds >= 0 && seconds <= MAX_SECONDS, 1, "seconds from 0 to a week");
    task *t = task_that_waits(lua, "test.sleep");
    const uint64_t from_ns = t->is_action ? t->planned_ns : clock_now_ns();
    task_sleep(load_of(lua), t, from_ns + (uint64_t)(seconds * NS_PER_S));
    return lua_yield(lua, 0);
}

static int test_now(lua_State *lua) {
    lua_pushnumber(lua, (double)(clock_now_ns() - load_of(lua)->launched_ns) / NS_PER_S);
    return 1;
}

static int test_check(lua_State *lua) {
    const char *message = luaL_optstring(lua, 2, "the check failed");
    if (!lua_toboolean(lua, 1))
        results_fail(&load_of(lua)->results, "check", script_line(lua), message);
    lua_settop(lua, 1);
    return 1;
}

static int test_result(lua_State *lua) {
    results *r = &load_of(lua)->results;
    finding next = {.value = luaL_checknumber(lua, 2)};
    snprintf(next.name, sizeof next.name, "%s", luaL_checkstring(lua, 1));
    uint32_t i = 0;
    while (i < r->finding_count && strcmp(r->findings[i].name, next.name) != 0)
        i++;
    if (i == MAX_FINDINGS)
        return luaL_error(lua, "a script can have at most %d results", MAX_FINDINGS);
    r->findings[i] = next;
    r->finding_count += i == r->finding_count;
    return 0;
}

// ---- The table ----------------------------------------------------------------------------------

static const luaL_Reg functions[] = {
    {"option", test_option},       {"daemon", test_daemon},   {"patience", test_patience},
    {"threshold", test_threshold}, {"connect", test_connect}, {"scenario", test_scenario},
    {"stage", test_stage},         {"sleep", test_sleep},     {"now", test_now},
    {"check", test_check},         {"result", test_result},   {NULL, NULL},
};

static int refuse_unknown(lua_State *lua) {
    const char *names[sizeof functions / sizeof *functions], *key = luaL_tolstring(lua, 2, NULL);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        names[i] = functions[i].name;
    return luaL_error(lua, "there is no test.%s; %s", key, hint_for(key, names).text);
}

void test_api_open(lua_State *lua) {
    luaL_newlib(lua, functions);
    lua_newtable(lua);
    lua_pushcfunction(lua, refuse_unknown);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_setglobal(lua, "test");
}
