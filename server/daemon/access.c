#include "server/daemon/access.h"

#include "proto/error.h"

#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

physd_status access_policy_make(const char *group, access_policy *out, physd_error *error) {
    *out = (access_policy){geteuid(), ACCESS_NO_GROUP};
    if (!group)
        return PHYSD_OK;
    const struct group *named = getgrnam(group);
    const bool is_number = *group && !group[strspn(group, "0123456789")];
    const unsigned long long number = named ? named->gr_gid : strtoull(group, NULL, 10);
    if ((!named && !is_number) || number >= ACCESS_NO_GROUP)
        return error_set(error, PHYSD_INVALID, "--group: there is no group \"%.60s\"", group);
    out->group = (gid_t)number;
    return PHYSD_OK;
}

static bool has_supplementary_group(int socket, gid_t wanted) {
    socklen_t size = 0;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0 || errno != ERANGE)
        return false;
    gid_t *groups = malloc(size);
    bool found = false;
    if (groups && getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
        for (size_t i = 0; i < size / sizeof *groups; i++)
            found |= groups[i] == wanted;
    free(groups);
    return found;
}

physd_status access_check(const access_policy *g, int socket, pid_t *process, physd_error *error) {
    struct ucred who;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof who}) != 0)
        return error_set(error, PHYSD_DENIED, "cannot tell who is connecting: %s", strerror(errno));
    *process = who.pid;
    if (who.uid == g->user)
        return PHYSD_OK;
    if (g->group == ACCESS_NO_GROUP)
        return error_set(error, PHYSD_DENIED,
                         "user %u may not connect: only the daemon's own user, %u, may, unless "
                         "--group admits others",
                         who.uid, g->user);
    if (who.gid == g->group || has_supplementary_group(socket, g->group))
        return PHYSD_OK;
    return error_set(error, PHYSD_DENIED,
                     "user %u may not connect: only user %u and the members of group %u may",
                     who.uid, g->user, g->group);
}
