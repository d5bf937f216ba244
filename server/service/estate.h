// The bodies that a client owns, which are removed when it goes. The removals are orders like any
// other, so the journal has them, and a replay needs to know nothing of owners.
#pragma once

#include "server/service/service.h"
#include "shm/segment.h"

// It begins zeroed.
typedef struct estate {
    bool takes_new_bodies;
    segment since;       // a uint32_t for each body slot, for generation_is_owned
    uint32_t first, end; // the slots outside these have 0 there
} estate;

// Reserves its memory, unless it has that.
physd_status estate_open(const service *s, estate *e, physd_error *error);

// For own_new_bodies and own_body.
physd_status estate_serve(service *s, peer *p, const order *o, physd_error *error);

// The client has put this order into a group. Its body is noted as owned now, since all those of a
// large group could not be at once.
void estate_foresee(service *s, peer *p, const order *o);

// Takes up a note of RECORD_OWNED.
physd_status estate_resume(service *s, const journal_note *n, physd_error *error);

// The world has accepted this order of the client's. `p` may be NULL.
void estate_note(service *s, peer *p, const order *o);

static inline bool estate_is_settled(const estate *e) {
    return e->first == e->end;
}

// Removes a finished client's bodies: some, and then more until that time.
void estate_settle(service *s, peer *p, uint64_t until_ns);
