// How a connection reaches its physics. Beyond this, the library is the same in every place.
#pragma once

#include "client/physd.h"
#include "proto/ops.h"
#include "shm/frames_memory.h"
#include "shm/handshake.h"

typedef struct host host;

typedef struct place {
    physd_place kind;
    host *host; // in that place, it takes the orders in place of the rings; elsewhere NULL
    welcome welcome;
    frames_memory *state; // the two segments
    void *channel;

    void *context;
    void *peer; // the client, as physics in the same process knows it
    // For physics that runs on the caller's thread, or else NULL. `serve` works on the orders in
    // the ring, and says whether it got anywhere. `show` runs any due ticks, and publishes a frame.
    bool (*serve)(void *context);
    void (*show)(void *context);
    // Gives the physics its own copy of a descriptor, for the order of that number. Sets errno if
    // it fails.
    bool (*attach)(const struct place *self, uint64_t number, int descriptor);
    void (*close)(void *context);
} place;

// What a connection tells a new daemon of its time with an earlier one. Zeroed if it had none.
typedef struct former_connection {
    uint64_t orders; // that it gave
    uint64_t world;
    uint32_t peer_index; // plus 1
} former_connection;

// Opens the place that the options ask for, and notes why if that is not the daemon.
physd_status place_choose(physd_connection *c, physd_options options, former_connection former);

physd_status daemon_place_open(const physd_options *options, former_connection former, place *out,
                               physd_error *error);

// libphysd-embed has the real one, and libphysd one that refuses.
extern const bool embedded_place_is_linked;
physd_status embedded_place_open(const physd_options *options, place *out, physd_error *error);

// Lets a place mend what the child of a fork inherits of it.
// `in_child` runs before fork returns there, so it may do only what a signal handler may.
physd_status fork_watch(void *context, void (*in_child)(void *context), physd_error *error);

// Does nothing for a context that is not watched.
void fork_unwatch(const void *context);

// ---- The host place -----------------------------------------------------------------------------

// Fills in the connection's place, which has to be closed even after a failure.
physd_status host_place_open(const physd_options *given, physd_connection *c, physd_error *error);

// A checked order takes two steps, as the connection has to know its ticket before the answer
// comes. The first may fail the call. By the end of the second, the order is carried out, refused,
// or waiting in its group.
physd_status host_accept(host *h, const order *o, uint64_t number, physd_error *error);
void host_take(host *h, const order *o, uint64_t number);

// For the rest, `h` is NULL in the other places.

typedef enum host_read {
    HOST_TOUCHES,
    HOST_HASH,
    HOST_STATISTICS,
} host_read;

physd_status host_offers(const host *h, host_read read, physd_error *error);
bool host_keeps_its_own_time(const host *h);
uint64_t host_bytes_copied(const host *h);
