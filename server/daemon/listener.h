// Claiming a world's name. Whoever holds the lock file owns the name, and so may remove a socket
// that a crashed daemon left behind. The kernel drops the lock with its holder.
#pragma once

#include "server/daemon/access.h"
#include "shm/address.h"

typedef struct listener {
    address address;
    access_policy access;
    int folder, lock, lease, socket; // or -1
} listener;

// Touches no file. Either may be NULL.
physd_status listener_prepare(listener *l, const char *name, const char *group, physd_error *error);

// `l` is prepared. It must be closed even after a failure.
physd_status listener_claim(listener *l, physd_error *error);

// Clients can connect from here on.
physd_status listener_listen(listener *l, physd_error *error);

// Removes both files. May be called again.
void listener_close(listener *l);
