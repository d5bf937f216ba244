// The control socket's connections: accepting them, shaking hands, taking their files, and noticing
// when they hang up.
#pragma once

#include "proto/messages.h"
#include "server/daemon/gate.h"
#include "server/daemon/io.h"
#include "server/daemon/lease.h"
#include "server/service/service.h"

typedef struct guest {
    io_request request; // always under way, while the guest is present
    bool present;
    bool greeted;
    hello hello;
    size_t received;
    peer *peer; // or NULL
} guest;

enum { LOBBY_GUESTS = MAX_PEERS + 64 }; // those past the seats are there to be told why not

// It begins zeroed, but for the first six members.
typedef struct lobby {
    io *io;
    service *service;
    gate gate;
    leases leases;
    uint64_t world; // its identity
    uint32_t lifeline_word;

    io_request accepting;
    bool resting; // accepting failed, as for want of descriptors, and is to be tried again
    int last_failure;
    uint64_t lease_check_ns; // when those of the held seats are looked at next; or NEVER_NS
    guest guests[LOBBY_GUESTS];
} lobby;

void lobby_open(lobby *l, int listening_socket);

// How long the next wait may be. After it, pass on the completion, or NULL for none.
int lobby_timeout_ms(const lobby *l);
void lobby_handle(lobby *l, io_request *done);

// Frees the peers that the service is finished with.
void lobby_see_off(lobby *l);

// After the io is destroyed.
void lobby_close(lobby *l);
