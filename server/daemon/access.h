// Who may connect: the daemon's own user, and the members of one group if a flag names it.
#pragma once

#include "proto/physd_types.h"

#include <sys/types.h>

#define ACCESS_NO_GROUP ((gid_t)-1) // which chown takes for "as it is"

typedef struct access_policy {
    uid_t user;
    gid_t group;
} access_policy;

// `group` is a name or a number, or NULL for none.
physd_status access_policy_make(const char *group, access_policy *out, physd_error *error);

// Goes by what the kernel recorded of the other end as it connected.
physd_status access_check(const access_policy *g, int socket, pid_t *process, physd_error *error);
