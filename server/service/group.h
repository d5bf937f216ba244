// Groups: orders that are held until the last has come, rehearsed, and applied all or none.
#pragma once

#include "server/service/parcel.h"
#include "server/service/service.h"

// What groups hold, as it counts against the limits.
typedef struct burden {
    uint64_t groups, bytes, questions;
} burden;

typedef struct group {
    struct group *next; // among the early ones
    peer *client;       // NULL once it has left; a group that it finished still applies
    uint64_t number;    // of its begin_group
    uint64_t tick;
    bool has_tick;
    parcel *first, *last;
    burden burden;
    physd_error fault; // the first, with the number to report it under
} group;

void group_begin(peer *p, uint64_t number, const begin_group_order *o);

// Takes the peer's parcel into its open group, and leaves it another.
void group_add(service *s, peer *p);

// Applies the open group, refuses it, or puts it aside for its tick. Returns false, having done
// nothing, if it needs a shared shape that is not built yet.
bool group_end(service *s, peer *p, const end_group_order *o);

// Applies the early groups whose tick has come.
void groups_apply_due(service *s);

// Its finished groups still apply, if there is room for them.
void groups_forget_peer(service *s, peer *p);
void groups_free(service *s);
