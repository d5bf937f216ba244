// physctl load: opens the script, runs the loop that serves it, cleans up and reports.
#include "tools/physctl/load/load.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "tools/physctl/interrupt.h"

#include <errno.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define USUAL_PATIENCE_NS (30 * NS_PER_S)
// No bell rings for many clients at once, so the loop looks for answers. This is its resolution.
#define POLL_NS (50 * NS_PER_US)
#define IDLE_POLL_NS NS_PER_MS

// ---- The script ---------------------------------------------------------------------------------

// Standard output is the report's alone.
static int print_to_log(lua_State *lua) {
    const int count = lua_gettop(lua);
    fputs(isatty(STDERR_FILENO) ? "\r\033[K" : "", stderr);
    for (int i = 1; i <= count; i++) {
        fputs(i > 1 ? "\t" : "", stderr);
        fputs(luaL_tolstring(lua, i, NULL), stderr);
        lua_pop(lua, 1);
    }
    fputc('\n', stderr);
    return 0;
}

// `require` looks beside the script first, and math.random gives the same numbers every time.
static const char prelude[] = "package.path = ... .. '?.lua;' .. package.path; math.randomseed(1)";

// Like luaL_loadfile, it passes over a first line that starts with #. It also takes UTF-16.
static physd_status compile_script(lua_State *lua, const char *path, physd_error *error) {
    source file;
    TRY(source_read(path, LIMIT_SCRIPT_BYTES, &file, error));
    const char *code = file.text + source_start(&file);
    code += *code == '#' ? strcspn(code, "\r\n") : 0;
    const int status =
        luaL_loadbufferx(lua, code, strlen(code), lua_pushfstring(lua, "@%s", path), "t");
    lua_remove(lua, -2);
    free(file.text);
    return status == LUA_OK ? PHYSD_OK
                            : error_set(error, PHYSD_INVALID, "%s", lua_tostring(lua, -1));
}

static physd_status open_script(load *l, physd_error *error) {
    const char *path = l->results.script, *slash = strrchr(path, '/');
    snprintf(l->folder, sizeof l->folder, "%.*s", slash ? (int)(slash + 1 - path) : 2,
             slash ? path : "./");
    lua_State *lua = l->lua = needed(luaL_newstate());
    *(load **)lua_getextraspace(lua) = l;
    luaL_openlibs(lua);
    lua_register(lua, "print", print_to_log);
    test_api_open(lua);
    client_api_open(lua);
    luaL_loadstring(lua, prelude);
    lua_pushstring(lua, l->folder);
    lua_call(lua, 1, 0);

    l->script = task_create(l);
    return compile_script(l->script->thread, path, error);
}

// ---- The loop -----------------------------------------------------------------------------------

static void check_patience(load *l, uint64_t owed_since_ns, uint64_t now_ns) {
    physd_error why;
    if (interrupt_came())
        error_set(&why, PHYSD_GONE, "the test was interrupted");
    else if (owed_since_ns < now_ns && now_ns - owed_since_ns > l->patience_ns)
        error_set(&why, PHYSD_TIMEOUT,
                  "an order, a question or a tick is %g s overdue; is the daemon stopped or "
                  "overloaded, or is a group still open? test.patience allows more",
                  (double)l->patience_ns / NS_PER_S);
    else
        return;
    load_abort(l, &why);
}

static void run(load *l) {
    prctl(PR_SET_TIMERSLACK, 1UL);
    task_resume(l, l->script, 0);
    while (l->results.ending.status == PHYSD_OK) {
        tasks_wake_sleepers(l, clock_now_ns());
        const uint64_t owed_since_ns = clients_serve(l), now_ns = clock_now_ns();
        if (!l->script && !l->starting && owed_since_ns > l->last_set_up_ns)
            return;
        check_patience(l, owed_since_ns, now_ns);
        const uint64_t next_ns = stage_advance(l, owed_since_ns), idle_ns = clock_now_ns();
        const bool expecting = owed_since_ns != NEVER_NS || l->last_sent_ns >= now_ns;
        const uint64_t wake_ns = min_u64(min_u64(next_ns, tasks_next_wake_ns(l)),
                                         idle_ns + (expecting ? POLL_NS : IDLE_POLL_NS));
        if (wake_ns > idle_ns) {
            sleep_until(wake_ns);
            results_span(&l->results, 0, clock_now_ns() - idle_ns);
        }
    }
}

// ---- The reports --------------------------------------------------------------------------------

typedef struct report_path {
    char text[PATH_MAX];
} report_path;

// By default they are named after the script: storm.lua gives storm-report.json.
static report_path path_of_report(const invocation *call, const char *suffix) {
    const char *slash = strrchr(call->argument, '/'), *file = slash ? slash + 1 : call->argument;
    const char *dot = strrchr(file, '.');
    report_path path;
    if (call->report)
        snprintf(path.text, sizeof path.text, "%s%s", call->report, suffix);
    else
        snprintf(path.text, sizeof path.text, "%.*s-report%s",
                 (int)(dot ? (size_t)(dot - file) : strlen(file)), file, suffix);
    return path;
}

static physd_status cannot_write(const char *path, physd_error *error) {
    return error_set(error, PHYSD_IO, "cannot write %s: %s; --report names another place", path,
                     strerror(errno));
}

// So that a long test is not run in vain.
static physd_status check_report_folder(const invocation *call, physd_error *error) {
    const report_path path = path_of_report(call, ".json");
    report_path folder = path;
    char *slash = strrchr(folder.text, '/');
    if (slash)
        slash[1] = '\0';
    return access(slash ? folder.text : ".", W_OK) == 0 ? PHYSD_OK : cannot_write(path.text, error);
}

static physd_status save_report(const load *l, const char *suffix,
                                void (*report)(FILE *, const results *), physd_error *error) {
    const report_path path = path_of_report(l->call, suffix);
    FILE *file = fopen(path.text, "we");
    if (!file)
        return cannot_write(path.text, error);
    report(file, &l->results);
    const bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        return cannot_write(path.text, error);
    fputs("wrote ", stderr);
    print_harmless(stderr, path.text);
    fputc('\n', stderr);
    return PHYSD_OK;
}

// ---- The command --------------------------------------------------------------------------------

static void finish(load *l) {
    results *r = &l->results;
    physd_error why;
    if (r->current)
        stage_end(l);
    if (test_api_check_options(l, &why) != PHYSD_OK)
        load_abort(l, &why);
    if (!l->observer) {
        error_set(&why, PHYSD_INVALID, "it tests nothing, having no client and no stage");
        error_locate(&why, r->script, 0);
        load_abort(l, &why);
    }
    thresholds_complete(r);
    if (!l->observer || r->own_daemon || r->ending.status == PHYSD_DISCONNECTED ||
        ledger_undo(l, &why) == PHYSD_OK)
        return;
    if (r->ending.status != PHYSD_OK)
        mention("%s", why.message);
    load_abort(l, &why);
}

static void report(load *l) {
    results *r = &l->results;
    physd_error why;
    const bool worth_showing =
        r->ending.status == PHYSD_OK || (r->total.span_ns && r->ending.status != PHYSD_INVALID);
    if (!l->call->json && worth_showing)
        report_text(stdout, r);
    fflush(stdout);
    if (r->stage_count && (save_report(l, ".json", report_json, &why) != PHYSD_OK ||
                           save_report(l, ".html", report_html, &why) != PHYSD_OK))
        load_abort(l, &why);
    if (l->call->json)
        report_json(stdout, r);
}

physd_status command_load(const invocation *call, physd_error *error) {
    load *l = needed(calloc(1, sizeof *l));
    l->call = call;
    l->results.script = call->argument;
    l->patience_ns = USUAL_PATIENCE_NS;
    l->launched_ns = clock_now_ns();
    interrupt_catch();
    if (open_script(l, error) == PHYSD_OK && check_report_folder(call, error) == PHYSD_OK)
        run(l);
    else
        load_abort(l, error);
    lua_close(l->lua); // before the clients, which a finalizer of the script's may still call
    finish(l);
    clients_close(l);
    world_detach(l);
    report(l);

    const physd_status status = results_verdict(&l->results, error);
    results_free(&l->results);
    ledger_free(&l->ledger);
    tasks_free(l);
    free(l);
    return status;
}
