// Who is connected. The main thread makes and frees peers, and the tick thread serves them.
// They pass between the two on lists that take no lock.
#pragma once

#include "proto/messages.h"
#include "server/service/service.h"

typedef struct roster {
    peer *_Atomic arrivals;
    peer *_Atomic departures;

    // The main thread's.
    bool is_taken[MAX_PEERS];
    peer *held[MAX_PEERS]; // of clients that have yet to come back; or NULL
    channel_layout layout;
    uint64_t last_client_id;

    // The tick thread's.
    peer *active[MAX_PEERS];
    uint32_t count;
} roster;

// Before the start: the peer that stands in for a client of an earlier daemon, until that comes
// back or is given up. It is active, with a client id of 0.
physd_status roster_hold(service *s, uint64_t peer_index, peer **out, physd_error *error);

void roster_add_arrivals(service *s);

// Hands the finished peers back to the main thread.
void roster_reap(service *s);

// Refuses an add in a slot that another client has reserved. `client` may be NULL.
physd_status roster_check_slot(const service *s, const peer *client, const order *o,
                               physd_error *error);
physd_status roster_reserve(service *s, peer *p, const reserve_slots_order *o, physd_error *error);

void roster_free(service *s);
