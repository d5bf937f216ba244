#include "shm/handshake.h"

#include "proto/error.h"
#include "proto/version.h"
#include "shm/clock.h"
#include "shm/descriptor.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

typedef union descriptor_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(welcome_descriptors))];
} descriptor_space;

physd_status greeting_check(greeting g, const char *other, physd_error *error) {
    if (g.magic != HANDSHAKE_MAGIC)
        return error_set(error, PHYSD_WRONG_VERSION, "%s does not speak the physd protocol", other);
    if (g.version != PROTOCOL_VERSION)
        return error_set(error, PHYSD_WRONG_VERSION,
                         "%s speaks protocol version %u, not %u; update the older of the two",
                         other, g.version, PROTOCOL_VERSION);
    return PHYSD_OK;
}

static bool send_with(int socket, struct iovec body, const void *descriptors, size_t their_size) {
    descriptor_space space = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};
    if (descriptors) {
        message.msg_control = &space;
        message.msg_controllen = sizeof space;
        space.header.cmsg_len = CMSG_LEN(their_size);
        space.header.cmsg_level = SOL_SOCKET;
        space.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&space.header), descriptors, their_size);
    }
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)body.iov_len;
}

bool welcome_send(int socket, const welcome *w, const welcome_descriptors *descriptors) {
    return send_with(socket, (struct iovec){(void *)w, sizeof *w}, descriptors,
                     sizeof *descriptors);
}

bool attachment_send(int socket, uint64_t order, int descriptor) {
    return send_with(socket, (struct iovec){&order, sizeof order}, &descriptor, sizeof descriptor);
}

bool attachment_receive(int socket, uint64_t *order, int *descriptor) {
    descriptor_space space;
    uint64_t number = 0;
    struct msghdr message = {.msg_iov = &(struct iovec){&number, sizeof number},
                             .msg_iovlen = 1,
                             .msg_control = &space,
                             .msg_controllen = CMSG_LEN(sizeof *descriptor)}; // room for one only
    const ssize_t got = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    const struct cmsghdr *header = got > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    *order = number;
    *descriptor = -1;
    if (header && header->cmsg_type == SCM_RIGHTS)
        memcpy(descriptor, CMSG_DATA(header), sizeof *descriptor);
    if (got == (ssize_t)sizeof number && (*descriptor >= 0 || message.msg_flags & MSG_CTRUNC))
        return true;
    close_if_open(*descriptor);
    return false;
}

void socket_set_deadline(int socket, int option, uint64_t end_ns) {
    // A time-out of zero would mean none at all, hence the microsecond.
    const uint64_t left_ns = end_ns - min_u64(clock_now_ns(), end_ns) + NS_PER_US;
    const struct timeval left = {(time_t)(left_ns / NS_PER_S),
                                 (suseconds_t)(left_ns % NS_PER_S / NS_PER_US)};
    setsockopt(socket, SOL_SOCKET, option, &left, sizeof left);
}

static physd_status receive(int socket, uint64_t end_ns, void *bytes, size_t size,
                            welcome_descriptors *descriptors, physd_error *error) {
    struct iovec rest = {bytes, size};
    while (rest.iov_len) {
        descriptor_space space;
        struct msghdr message = {.msg_iov = &rest,
                                 .msg_iovlen = 1,
                                 .msg_control = &space,
                                 .msg_controllen = sizeof space};
        if (end_ns != NEVER_NS)
            socket_set_deadline(socket, SO_RCVTIMEO, end_ns);
        const ssize_t got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
        if (got < 0 && errno == EINTR && clock_now_ns() < end_ns)
            continue;
        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            return error_set(error, PHYSD_TIMEOUT, "the daemon does not answer; is it stopped?");
        if (got <= 0)
            return error_set(error, PHYSD_NO_DAEMON, "the daemon hung up during the handshake");
        const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        if (header && header->cmsg_type == SCM_RIGHTS)
            memcpy(descriptors, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
        rest = (struct iovec){(char *)rest.iov_base + got, rest.iov_len - (size_t)got};
    }
    return PHYSD_OK;
}

physd_status welcome_receive(int socket, uint64_t end_ns, welcome *w,
                             welcome_descriptors *descriptors, physd_error *error) {
    *descriptors = (welcome_descriptors){-1, -1, -1};
    TRY(receive(socket, end_ns, &w->greeting, sizeof w->greeting, descriptors, error));
    TRY(greeting_check(w->greeting, "the daemon", error));
    TRY(receive(socket, end_ns, (char *)w + sizeof w->greeting, sizeof *w - sizeof w->greeting,
                descriptors, error));
    if (w->refusal.status != PHYSD_OK)
        return error_set(error, w->refusal.status, "%.*s", PHYSD_MESSAGE_SIZE - 1,
                         *w->refusal.message ? w->refusal.message
                                             : "the daemon refused the client, and gave no reason");
    if (descriptors->lease < 0)
        return error_set(error, PHYSD_IO,
                         "the daemon's descriptors did not arrive; are too many files open?");
    return PHYSD_OK;
}
