// physctl load: a Lua script drives many clients from one thread.
//
// The script's own text and each of its actions run as tasks, which are coroutines. A task that
// waits holds up no other, so actions start when they were planned to, however slow the daemon is.
#pragma once

#include "shm/clock.h"
#include "tools/physctl/load/results.h"
#include "tools/physctl/port.h"

#include "proto/messages.h"

#include <lauxlib.h>
#include <limits.h>
#include <sys/types.h>

enum {
    MAX_CLIENTS = MAX_PEERS - 1, // the generator's own observer is one
    MAX_SCENARIOS = 32,
    MAX_TASKS = 1 << 17, // at about 1 KB each
    MAX_DAEMON_WORDS = 64,
};

typedef struct load load;
typedef struct task task;

// An order or a question that is under way.
typedef struct request {
    uint64_t number;
    uint64_t planned_ns, sent_ns;
    series series;
    bool timed;   // an action gave it during a stage
    task *waiter; // or NULL
} request;

// Oldest first.
typedef struct request_queue {
    request *ring;
    uint32_t first, count, capacity;
} request_queue;

typedef struct client {
    port port;
    uint64_t id;    // as the statistics know it
    uint32_t index; // in its scenario, from 1
    int object;     // in Lua's registry
    request_queue questions, orders;
    uint64_t given, taken; // orders; the world has published the ones that are taken
    uint64_t update_at_order;
    uint64_t group_tick;      // that its last group named, or 0
    uint64_t events_lost;     // as last counted
    task *frame_waiters;      // a list
    uint64_t frame_looked_at; // the serial of the last frame that they were shown
} client;

struct task {
    lua_State *thread;
    task *next;           // in whichever list it is in
    uint64_t planned_ns;  // when it should have run, had the generator no delay
    uint64_t order, tick; // that it waits for a frame to show
    bool is_action, is_start;
    bool waits; // it has yielded to the generator, which will resume it
};

// A figure that goes evenly from one value to another during a stage.
typedef struct ramp {
    double from, to;
} ramp;

typedef struct scenario {
    char name[NAME_SIZE];
    uint32_t first_client, client_count; // among all
    int action;                          // in Lua's registry
    double rate; // actions a second for each client, unless a stage says otherwise
    bool random; // at random moments, and not evenly

    // In this stage.
    ramp stage_rate, stage_clients;
    double next_s;    // since its start
    uint32_t turn;    // the client that acted last
    uint64_t started; // actions, in all stages
} scenario;

typedef struct task_pool {
    task *all;
    task **sleepers; // a heap, by planned time
    uint32_t count, sleeper_count;
    task *unused;
    task *running; // NULL outside Lua
} task_pool;

// One of the script's orders.
typedef struct order_mark {
    const client *by; // NULL for none
    uint64_t number;
} order_mark;

// What an add of the script's put into a slot, if it was not refused.
typedef struct claim {
    order_mark add;
    any_id id;
    slot_kind kind;
    uint64_t taken_at; // a serial by which the add was seen to be taken, or 0
} claim;

// An add or a removal of something that has a number but no generation, such as a road.
typedef struct numbered_op {
    const client *by;
    uint64_t first, last; // its order, or those of its group; `last` is 0 unless that was ended
    uint64_t tick;        // that its group waits for, or 0
    op_code removal;      // that undoes the add
    uint32_t number;
    uint32_t sequence;
    bool adds, refused;
} numbered_op;

// A setting of the world that the script has changed.
typedef struct override {
    bool given;
    order latest, undo;
} override;

typedef struct ledger {
    order_mark *last_adds[SLOT_KIND_COUNT]; // by slot
    uint32_t capacity[SLOT_KIND_COUNT], next[SLOT_KIND_COUNT];
    claim *claims; // oldest first
    size_t claim_count, claim_room;
    numbered_op *numbered_ops; // oldest first
    uint32_t numbered_op_count;
    uint32_t *law_hashes; // of the settings of each law that was added
    uint32_t law_count;
    bool brought_traffic; // a road was added to a world that had no traffic law
    override gravity, stepping;
} ledger;

typedef struct own_daemon {
    const char *words[MAX_DAEMON_WORDS]; // what the script wants on its command line
    uint32_t word_count;
    arena memory;
    pid_t pid; // or 0
} own_daemon;

typedef struct stage_plan {
    char name[NAME_SIZE];
    double seconds;
    bool warm_up;
    bool wanted; // the script has called for it
    uint64_t start_ns, end_ns;
    uint64_t closed_ns; // when its last action had started, or 0 before that
    uint64_t accounted_ns, next_moment_ns;
} stage_plan;

struct load {
    const invocation *call;
    char folder[PATH_MAX]; // the script's, with a closing slash
    lua_State *lua;
    task_pool tasks;
    task *script;          // its top level; NULL once that has ended
    uint32_t starting;     // `start` functions that have not returned
    uint32_t options_read; // a bit for each --set that it has asked for
    uint64_t patience_ns;

    own_daemon daemon;
    physd_connection *observer; // NULL until the script needs the world
    uint64_t last_serial, last_tick_number, last_tick;
    uint64_t last_sent_ns, last_set_up_ns; // a request: any, and one that no action gave
    client *clients[MAX_CLIENTS];
    ledger ledger;

    scenario scenarios[MAX_SCENARIOS];
    uint32_t scenario_count;
    stage_plan stage;
    uint64_t launched_ns, began_ns; // the script; its first stage
    unsigned short random[3];

    results results;
};

static inline load *load_of(lua_State *lua) {
    return *(load **)lua_getextraspace(lua);
}

// Cuts the test short. The first reason counts.
static inline void load_abort(load *l, const physd_error *why) {
    if (l->results.ending.status == PHYSD_OK)
        l->results.ending = *why;
}

// ---- tasks.c ------------------------------------------------------------------------------------

// NULL if there are MAX_TASKS already. The caller pushes a function and its arguments.
task *task_create(load *l);

// Runs it until it waits or ends. A Lua error aborts the test.
void task_resume(load *l, task *t, int arguments);

// The task that has called a function which may wait.
task *task_that_waits(lua_State *lua, const char *function);

void task_sleep(load *l, task *t, uint64_t until_ns);
void tasks_wake_sleepers(load *l, uint64_t now_ns);
uint64_t tasks_next_wake_ns(const load *l);
void tasks_free(load *l);

// The line of the script from which the running function was reached, or 0.
uint32_t script_line(lua_State *lua);

// ---- clients.c ----------------------------------------------------------------------------------

physd_status client_connect(load *l, const char *name, bool observer, uint32_t index, client **out,
                            physd_error *error);

// Has the client's last order timed, and seen through.
void client_track(load *l, client *c, series s);

// NULL unless that question is under way.
request *client_find_question(const client *c, physd_ticket ticket);

void client_count_refusals(load *l, client *c);
bool client_has_reached(const client *c, uint64_t order_number, uint64_t tick);

// Collects what has come for all clients, measures it, and resumes the tasks that waited for it.
// Returns since when the daemon has owed a request or a tick, or NEVER_NS.
uint64_t clients_serve(load *l);

void clients_close(load *l);

// ---- ledger.c -----------------------------------------------------------------------------------

void ledger_open(load *l);
bool ledger_draw(load *l, const client *c, slot_kind kind, uint32_t *slot);
void ledger_note(load *l, client *c, slot_kind kind, uint32_t slot);

// Makes a law's settings the script's own, before the order is given. The text lives in `memory`.
void ledger_mark_law(load *l, add_law_order *o, arena *memory);

// After the client has given it.
void ledger_note_order(load *l, const client *c, const order *o);
void ledger_note_refusal(load *l, const client *c, const physd_error *refusal);

// Removes what the script added, and puts back what it changed.
physd_status ledger_undo(load *l, physd_error *error);
void ledger_free(ledger *g);

// ---- world.c ------------------------------------------------------------------------------------

// Finds the daemon or starts one, unless that has been done.
physd_status world_attach(load *l, physd_error *error);
void world_detach(load *l);

// ---- stage.c ------------------------------------------------------------------------------------

// Begins the stage that the script has called for, starts the actions that are due, and resumes the
// script when all is done. Returns when it next has something to do.
uint64_t stage_advance(load *l, uint64_t owed_since_ns);

// Closes its figures, also if it was cut short.
void stage_end(load *l);

// ---- test_api.c and client_api.c: what scripts call ---------------------------------------------

void test_api_open(lua_State *lua);

// Refuses a --set that the script has not asked for.
physd_status test_api_check_options(const load *l, physd_error *error);

void client_api_open(lua_State *lua);

// Makes the client's Lua object, and pushes it.
void client_api_push_new(lua_State *lua, client *c);

// The questions of the port, without their "ask_". It ends with NULL.
port_names client_api_questions(void);
