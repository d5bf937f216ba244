// A client's lease on its peer index: a lock on one byte of a folder, held through a descriptor
// that the client keeps for as long as its connection. The lock outlasts the daemon and ends with
// the client, so the next daemon can tell who may still come back. Until then no other client gets
// that index, which is the tag in the ids that its holder has made.
#pragma once

#include "proto/messages.h"

enum { LEASE_OF_DAEMON = MAX_PEERS }; // in place of a peer index

typedef struct leases {
    int folder;     // borrowed
    uint64_t first; // the byte of index 0
} leases;

// Worlds that share a folder need different names.
leases leases_in(int folder, const char *name);

// The descriptor is the caller's to pass on and close.
physd_status lease_grant(const leases *all, uint32_t peer_index, int *descriptor,
                         physd_error *error);

bool lease_is_held(const leases *all, uint32_t peer_index);
