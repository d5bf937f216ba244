// All that crosses the socket: the client's hello, and the daemon's welcome with its descriptors.
// After that the client sends only the files of its orders, and hangs up when it goes.
#pragma once

#include "shm/clock.h"
#include "shm/layout.h"

#define HANDSHAKE_MAGIC UINT32_C(0x64736870) // "phsd"

// Starts both messages, in every version of the protocol.
typedef struct greeting {
    uint32_t magic;
    uint32_t version;
} greeting;

typedef enum client_role {
    CLIENT_DRIVER,
    CLIENT_OBSERVER,
} client_role;

typedef struct hello {
    greeting greeting;
    uint64_t features; // that the client knows; there are none yet
    uint32_t role;     // client_role
    char name[PHYSD_CLIENT_NAME_SIZE];
    uint32_t former_index; // plus 1, if it is reconnecting; else 0
    uint64_t orders;       // that it gave before it had to reconnect; the numbers go on from there
    uint64_t former_world;
} hello;

// It only grows at its end, and a client reads as much of it as it knows.
typedef struct welcome {
    greeting greeting;
    physd_error refusal; // of status PHYSD_OK for a client that is let in
    uint64_t features;   // that both sides know
    uint64_t client_id;  // tells this client from all that had its peer index before
    uint64_t world;      // tells this world from all others; a recovery keeps it
    uint64_t
        orders_taken; // from this client, by an earlier daemon whose journal this one has recovered
    uint32_t peer_index; // its row in the table of peers
    uint32_t lifeline_word;
    state_layout state;
    channel_layout channel;
} welcome;

typedef struct welcome_descriptors {
    int state, channel;
    int lease; // the client keeps it open while it is connected, to keep its peer index
} welcome_descriptors;

// Makes a send or a receive that begins now give up at `end_ns`. `option` is SO_SNDTIMEO or
// SO_RCVTIMEO. The kernel starts the time-out afresh after a signal, so set it before each try.
void socket_set_deadline(int socket, int option, uint64_t end_ns);

// Never blocks. `descriptors` is NULL for a refusal.
bool welcome_send(int socket, const welcome *w, const welcome_descriptors *descriptors);

// Waits until `end_ns`, which may be NEVER_NS. Returns the daemon's refusal, if it is one. The
// caller closes the descriptors that are not -1, whatever the status.
physd_status welcome_receive(int socket, uint64_t end_ns, welcome *w,
                             welcome_descriptors *descriptors, physd_error *error);

// Sends a descriptor ahead of the order of that number. Never blocks, and sets errno if it fails.
bool attachment_send(int socket, uint64_t order, int descriptor);

// Never blocks. False if the client has hung up, or sent anything else. The descriptor is -1 if
// this process had no room for it.
bool attachment_receive(int socket, uint64_t *order, int *descriptor);

// `other` says who sent it: "the client".
physd_status greeting_check(greeting g, const char *other, physd_error *error);
