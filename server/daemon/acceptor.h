// The control socket's connections: accepting them, shaking hands, taking their files, and noticing
// when they hang up.
#pragma once

#include "proto/messages.h"
#include "server/daemon/access.h"
#include "server/daemon/io.h"
#include "server/daemon/lease.h"
#include "server/service/service.h"

typedef struct client_socket {
    io_request request; // always under way, while `present` is set
    bool present;
    bool greeted;
    hello hello;
    size_t received;
    peer *peer; // or NULL
} client_socket;

enum { MAX_SOCKETS = MAX_PEERS + 64 }; // the extra ones let a full daemon send refusals

// It begins zeroed, but for the first six members.
typedef struct acceptor {
    io *io;
    service *service;
    access_policy access;
    leases leases;
    uint64_t world; // its identity
    uint32_t lifeline_word;

    io_request accepting;
    bool resting; // accepting failed, as for want of descriptors, and is to be tried again
    int last_failure;
    uint64_t lease_check_ns; // when those of the held peers are looked at next; or NEVER_NS
    client_socket sockets[MAX_SOCKETS];
} acceptor;

void acceptor_open(acceptor *a, int listening_socket);

// How long the next wait may be. After it, pass on the completion, or NULL for none.
int acceptor_timeout_ms(const acceptor *a);
void acceptor_handle(acceptor *a, io_request *done);

// Frees the peers that the service is finished with.
void acceptor_reap(acceptor *a);

// After the io is destroyed.
void acceptor_close(acceptor *a);
