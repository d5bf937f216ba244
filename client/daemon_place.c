// Finding a daemon, shaking hands with it, and mapping what it sends.
#include "client/place.h"

#include "proto/error.h"
#include "proto/version.h"
#include "shm/address.h"
#include "shm/clock.h"
#include "shm/descriptor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct daemon_place {
    int socket; // carries descriptors, and tells the daemon by closing that the client has gone
    welcome_descriptors received; // of which only the lease outlasts the handshake
    frames_memory state;
    segment channel;
} daemon_place;

static void close_descriptor(int *descriptor) {
    const int open = *descriptor;
    *descriptor = -1;
    close_if_open(open);
}

static void hang_up(void *context) {
    daemon_place *d = context;
    shutdown(d->socket, SHUT_RDWR); // also for a child that has its copy from a bare clone
    fork_unwatch(d);
    close_if_open(d->socket);
    close_if_open(d->received.lease);
    frames_memory_release(&d->state);
    segment_release(&d->channel);
    free(d);
}

// A forked child must neither keep the client alive nor write in its rings. Its channel is replaced
// by private memory that is marked closed, so its calls fail with no extra check in the library.
static void disconnect_child(void *context) {
    static const char close_reason[] =
        "the connection belongs to the process that forked this one; close it, and connect anew";
    daemon_place *d = context;
    close_descriptor(&d->socket);
    close_descriptor(&d->received.lease);
    channel_header *header = (void *)d->channel.bytes;
    if (!header || mmap(header, d->channel.size, PROT_READ | PROT_WRITE,
                        MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != header)
        return;
    memcpy(header->close_reason, close_reason, sizeof close_reason);
    header->closed = 1;
}

static bool attach(const place *self, uint64_t number, int descriptor) {
    return attachment_send(((const daemon_place *)self->context)->socket, number, descriptor);
}

static physd_status nobody_there(const address *a, physd_error *error) {
    return error_set(error, PHYSD_NO_DAEMON,
                     "no daemon serves the world \"%s\"; start one with `physd --name %s` (looked "
                     "in %s)",
                     a->name, a->name, a->folder);
}

static physd_status connect_failure(const address *a, int cause, physd_error *error) {
    if (cause == ENOENT || cause == ECONNREFUSED)
        return nobody_there(a, error);
    const physd_status status = cause == EACCES   ? PHYSD_DENIED
                                : cause == EAGAIN ? PHYSD_TIMEOUT
                                                  : PHYSD_IO;
    return error_set(error, status, "cannot connect to the world \"%s\": %s", a->name,
                     strerror(cause));
}

// Returns 0 or an errno. It waits only while the daemon's queue of callers is full.
static int connect_by(int socket, const struct sockaddr_un *path, uint64_t end_ns) {
    do {
        socket_set_deadline(socket, SO_SNDTIMEO, end_ns);
        if (connect(socket, (const struct sockaddr *)path, sizeof *path) == 0)
            return 0;
    } while (errno == EINTR && clock_now_ns() < end_ns);
    return errno == EINTR ? EAGAIN : errno;
}

static physd_status dial(int socket, const char *name, uint64_t end_ns, physd_error *error) {
    address a;
    TRY(address_find(name, &a, error));
    int folder;
    const physd_status status = address_open_folder(&a, &folder, error);
    if (status != PHYSD_OK)
        return status == PHYSD_NO_DAEMON ? nobody_there(&a, error) : status;
    const struct sockaddr_un path = address_socket(&a, folder);
    const int cause = connect_by(socket, &path, end_ns);
    close(folder);
    return cause ? connect_failure(&a, cause, error) : PHYSD_OK;
}

static physd_status shake_hands(daemon_place *d, const physd_options *options,
                                former_connection former, uint64_t end_ns, welcome *w,
                                physd_error *error) {
    hello h = {
        .greeting = {HANDSHAKE_MAGIC, PROTOCOL_VERSION},
        .role = options->observer ? CLIENT_OBSERVER : CLIENT_DRIVER,
        .former_index = former.peer_index,
        .orders = former.orders,
        .former_world = former.world,
    };
    snprintf(h.name, sizeof h.name, "%s", options->client_name);
    send(d->socket, &h, sizeof h, MSG_NOSIGNAL); // if this fails, what comes back says why
    physd_status status = welcome_receive(d->socket, end_ns, w, &d->received, error);
    if (status == PHYSD_OK)
        status = frames_memory_map(&d->state, &w->state.frames, d->received.state, error);
    if (status == PHYSD_OK)
        status = segment_map(d->received.channel, w->channel.size, SEGMENT_READ_WRITE, &d->channel,
                             error);
    close_descriptor(&d->received.state);
    close_descriptor(&d->received.channel);
    return status;
}

static physd_status reach(daemon_place *d, const physd_options *options, former_connection former,
                          welcome *w, physd_error *error) {
    d->socket = d->received.lease = -1;
    TRY(fork_watch(d, disconnect_child, error));
    d->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (d->socket < 0)
        return error_set(error, PHYSD_IO, "cannot make a socket: %s", strerror(errno));
    const uint64_t end_ns = clock_now_ns() + options->timeout_ms * NS_PER_MS;
    TRY(dial(d->socket, options->name, end_ns, error));
    return shake_hands(d, options, former, end_ns, w, error);
}

physd_status daemon_place_open(const physd_options *options, former_connection former, place *out,
                               physd_error *error) {
    daemon_place *d = calloc(1, sizeof *d);
    if (!d)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a connection");
    welcome w;
    const physd_status status = reach(d, options, former, &w, error);
    if (status != PHYSD_OK) {
        hang_up(d);
        return status;
    }
    *out = (place){.welcome = w,
                   .state = &d->state,
                   .channel = d->channel.bytes,
                   .context = d,
                   .attach = attach,
                   .close = hang_up};
    return PHYSD_OK;
}
