// The JSON port: one answer for each line, in order. port.c reads the lines, port_orders.c gives
// the ops of the table to the world, and port_calls.c has the rest of the client's calls.
#pragma once

#include "proto/error.h"
#include "proto/formats/reader.h"
#include "tools/physctl/physctl.h"

enum {
    PORT_WINDOW = 128,      // orders that may be under way before their answers are written
    PORT_REFUSALS = 256,    // that are kept for the op `refusals`
    PORT_HISTORY = 1 << 16, // orders whose lines are remembered
};

typedef struct port {
    physd_connection *c;
    json_writer out;
    physd_error error; // of the line in hand
    uint64_t line;     // its number
    bool waits;
    bool stopped; // a line has ended the daemon

    // Orders that have been given and not yet answered. While more lines are at hand, the port
    // gives them too and then waits once for all, which no script can tell from waiting for each.
    uint64_t first_unanswered;
    uint32_t unanswered;

    struct {
        bool open;
        uint64_t first;      // the number of its first order
        physd_error failure; // of the first of its lines that was refused
    } group;

    // Refusals that came after their lines had been answered.
    physd_error refusals[PORT_REFUSALS];
    uint32_t refusal_count;
    uint64_t refusals_lost;

    uint64_t events_dropped;      // as last reported
    uint64_t lines[PORT_HISTORY]; // by order number
} port;

// What serves a line either fails, with the reason in `error`, or answers.

// Like TRY, for a call on the port's connection.
#define CALL(call) TRY(explained(p->c, call, &p->error))

// ---- port.c -------------------------------------------------------------------------------------

// Serves the root of the reader's document. Sets `reads` for an op that is known not to be an order
// or a question. An answer's object is left open.
physd_status port_serve(port *p, json_reader *r, bool *reads);

typedef struct port_names {
    const char *all[2 * OP_END + LIMIT_JSON_KEYS]; // ends with NULL
} port_names;

port_names port_list_names(void);

// ---- port_orders.c ------------------------------------------------------------------------------

// Writes the answers that are owed, and opens the object of this line's. port.c closes it.
json_writer *port_answer(port *p);

// Answers {"ok": true}.
physd_status port_ok(port *p);

// Waits for the orders that are owed an answer, and writes those.
void port_flush(port *p);

// Brings the mirror up to date, with all the lines so far if the port may wait for them.
physd_status port_catch_up(port *p);

// Gives an order or a question. `ticket_only` is for a question that was spelled with "ask_".
physd_status port_give(port *p, const order *o, bool ticket_only);

// Gives an order, waits for it, and fails if it was refused. It does not answer.
physd_status port_give_and_wait(port *p, const order *o);

// Polls a ticket, and answers unless that fails. PHYSD_PENDING is a failure here.
physd_status port_collect(port *p, physd_ticket ticket, physd_answer *answer);

// For an order that a typed call has just given, with `status`, when no answer was owed.
physd_status port_gave(port *p, physd_status status);

// Fails the open group, if there is one, with the error of the line in hand.
void port_fail_group(port *p);

// Moves the connection's refusals to the port's list.
void port_keep_refusals(port *p);

// The line that gave the order, or 0 if that is too long ago.
uint64_t port_line_of(const port *p, uint64_t order_number);

// ---- port_calls.c -------------------------------------------------------------------------------

// Like port_answer. The last frame of a daemon that has gone stays readable, and this says so.
json_writer *frame_answer(port *p, physd_status connection);

typedef struct call_arguments {
    physd_body_id body;
    physd_array bodies;
    physd_shape_id shape;
    physd_joint_id joint;
    physd_vehicle_id vehicle;
    physd_point position;
    physd_quat rotation;
    physd_vec3 size;
    float mass, fraction;
    uint64_t ticket, tick;
    uint32_t timeout_ms;
    uint32_t agent, scene;
    const char *file;
    uint32_t law;
    const char *name; // of a table or a channel
    double min, max;
} call_arguments;

typedef struct port_call {
    const char *name;
    physd_status (*serve)(port *p, const call_arguments *given);
    field fields[5]; // ends with one that has no name
    bool orders;     // else it reads
} port_call;

// Ends with one that has no name.
extern const port_call port_calls[];
extern const call_arguments call_defaults;

// ---- port_scenes.c ------------------------------------------------------------------------------

physd_status serve_load_scene(port *p, const call_arguments *given);
physd_status serve_unload_scene(port *p, const call_arguments *given);

// ---- port_traffic.c -----------------------------------------------------------------------------

physd_status serve_agents(port *p, const call_arguments *given);
physd_status serve_agent(port *p, const call_arguments *given);
physd_status serve_zones(port *p, const call_arguments *given);
physd_status serve_roads(port *p, const call_arguments *given);
physd_status serve_links(port *p, const call_arguments *given);
