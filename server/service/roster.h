// Who is connected. The host makes and frees peers, and the thread that runs the turns serves them.
// They pass between the two on lists that take no lock.
#pragma once

#include "proto/messages.h"
#include "server/service/service.h"

typedef struct roster {
    peer *_Atomic arrivals;
    peer *_Atomic departures;

    // The host's.
    bool seat_taken[MAX_PEERS];
    peer *held[MAX_PEERS]; // of clients that have yet to come back; or NULL
    channel_layout layout;
    uint64_t visits;

    // The turns'.
    peer *seated[MAX_PEERS];
    uint32_t count;
} roster;

// Before the start: the peer that stands in for a client of an earlier daemon, until that comes
// back or is given up. It is seated, and has no visit.
physd_status roster_hold_seat(service *s, uint64_t seat, peer **out, physd_error *error);

void roster_seat_arrivals(service *s);

// Hands the finished peers back to the host.
void roster_see_off(service *s);

// Refuses an add in a slot that another client has reserved. `client` may be NULL.
physd_status roster_check_slot(const service *s, const peer *client, const order *o,
                               physd_error *error);
physd_status roster_reserve(service *s, peer *p, const reserve_slots_order *o, physd_error *error);

void roster_free(service *s);
