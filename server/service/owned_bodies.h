// The bodies that a client owns, which are removed when it goes. The removals are orders like any
// other, so the journal has them, and a replay needs to know nothing of owners.
#pragma once

#include "server/service/service.h"
#include "shm/segment.h"

// It begins zeroed.
typedef struct owned_bodies {
    bool takes_new_bodies;
    segment since;       // a uint32_t for each body slot, for generation_is_owned
    uint32_t first, end; // the slots outside these have 0 there
} owned_bodies;

// Reserves its memory, unless it has that.
physd_status owned_bodies_open(const service *s, owned_bodies *e, physd_error *error);

// For own_new_bodies and own_body.
physd_status owned_bodies_serve(service *s, peer *p, const order *o, physd_error *error);

// The client has put this order into a group. Its body is noted as owned now, since all those of a
// large group could not be at once.
void owned_bodies_foresee(service *s, peer *p, const order *o);

// Takes up a note of RECORD_OWNED.
physd_status owned_bodies_resume(service *s, const journal_note *n, physd_error *error);

// The world has accepted this order of the client's. `p` may be NULL.
void owned_bodies_note(service *s, peer *p, const order *o);

static inline bool owned_bodies_are_gone(const owned_bodies *e) {
    return e->first == e->end;
}

// Removes a finished client's bodies: some, and then more until that time.
void owned_bodies_remove(service *s, peer *p, uint64_t until_ns);
