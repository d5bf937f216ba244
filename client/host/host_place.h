// The host place, as the rest of the library sees it.
#pragma once

#include "client/physd.h"
#include "proto/ops.h"

typedef struct host host;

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
