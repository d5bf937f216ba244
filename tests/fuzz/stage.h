// A service on this thread, with clients that write straight into their rings.
#pragma once

#include "server/daemon/origin.h"
#include "tests/fuzz/pieces.h"

typedef struct stage {
    origin origin;
    service *service;
    physd_error refusal; // of the start
} stage;

// Those of `physd` with no argument, but for a tiny world in manual stepping.
flags tiny_flags(void);

// Starts as the daemon does. It must be closed even after a refusal.
bool stage_open(stage *s, const flags *f, bool shared);
void stage_close(stage *s);

// Serves until nothing more can be done.
void stage_serve(const stage *s);

// Requires that a new client has its question answered.
void stage_prove(const stage *s);

typedef struct actor {
    peer *peer; // or NULL
    char *channel;
    channel_layout layout;
    ring orders, uploads, answers;
    uint64_t given;      // records
    uint32_t answered;   // questions
    physd_error refusal; // the last
    bool has_scribbled;  // so that its answers may be nonsense
} actor;

void actor_enter(actor *a, const stage *s, client_role role);

// Sends a record, serves, and reads the replies.
void actor_send(actor *a, const stage *s, bytes record);
void actor_give(actor *a, const stage *s, const order *o);
void actor_listen(actor *a);

// Gives a script's orders, but for those that need a file. None may be refused.
void actor_perform(actor *a, const stage *s, const order *orders, uint32_t count);
