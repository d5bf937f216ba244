#include "server/daemon/manager.h"

#include "server/daemon/log.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

static struct {
    struct sockaddr_un address;
    socklen_t size; // 0 if there is none
} manager;

void manager_find(void) {
    const char *name = getenv("NOTIFY_SOCKET");
    if (!name || !*name)
        return;
    const size_t length = strlen(name);
    if ((*name == '/' || *name == '@') && length < sizeof manager.address.sun_path) {
        manager.address.sun_family = AF_UNIX;
        memcpy(manager.address.sun_path, name, length);
        if (*name == '@') // stands for the zero that starts an abstract name
            manager.address.sun_path[0] = 0;
        manager.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    } else {
        log_line("$NOTIFY_SOCKET must start with / or @, and be under %zu bytes; it is ignored",
                 sizeof manager.address.sun_path);
    }
    unsetenv("NOTIFY_SOCKET");
}

void manager_tell(const char *notice) {
    if (!manager.size)
        return;
    // A manager's queue can be full for a moment while a system boots.
    const struct timeval patience = {.tv_sec = 5};
    const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sender < 0 ||
        setsockopt(sender, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
        sendto(sender, notice, strlen(notice), MSG_NOSIGNAL,
               (const struct sockaddr *)&manager.address, manager.size) < 0)
        log_line("cannot send %s to $NOTIFY_SOCKET: %s", notice, strerror(errno));
    if (sender >= 0)
        close(sender);
}
