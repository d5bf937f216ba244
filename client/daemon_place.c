// Finding a daemon, shaking hands with it, and mapping what it sends.
#include "client/place.h"

#include "proto/error.h"
#include "proto/version.h"
#include "shm/address.h"
#include "shm/descriptor.h"
#include "shm/segment.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

typedef struct daemon_place {
    int socket; // carries descriptors, and tells the daemon by closing that the client has gone
    int lease;  // as in welcome_descriptors
    segment state, channel;
} daemon_place;

static void hang_up(void *context) {
    daemon_place *d = context;
    close_if_open(d->socket);
    close_if_open(d->lease);
    segment_release(&d->state);
    segment_release(&d->channel);
    free(d);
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

static physd_status dial(int socket, const physd_options *options, physd_error *error) {
    // A time-out of zero would mean none at all, hence the microsecond.
    const struct timeval timeout = {options->timeout_ms / 1000,
                                    options->timeout_ms % 1000 * 1000 + 1};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);

    address a;
    TRY(address_find(options->name, &a, error));
    int folder;
    const physd_status status = address_open_folder(&a, &folder, error);
    if (status != PHYSD_OK)
        return status == PHYSD_NO_DAEMON ? nobody_there(&a, error) : status;
    const struct sockaddr_un path = address_socket(&a, folder);
    const int cause =
        TEMP_FAILURE_RETRY(connect(socket, (const struct sockaddr *)&path, sizeof path)) ? errno
                                                                                         : 0;
    close(folder);
    return cause ? connect_failure(&a, cause, error) : PHYSD_OK;
}

static physd_status shake_hands(daemon_place *d, const physd_options *options, former_visit former,
                                welcome *w, physd_error *error) {
    hello h = {
        .greeting = {HANDSHAKE_MAGIC, PROTOCOL_VERSION},
        .role = options->observer ? CLIENT_OBSERVER : CLIENT_DRIVER,
        .former_seat = former.seat,
        .orders = former.orders,
    };
    snprintf(h.name, sizeof h.name, "%s", options->client_name);
    send(d->socket, &h, sizeof h, MSG_NOSIGNAL); // if this fails, what comes back says why
    welcome_descriptors descriptors;
    physd_status status = welcome_receive(d->socket, w, &descriptors, error);
    d->lease = descriptors.lease;
    if (status == PHYSD_OK)
        status = segment_map(descriptors.state, w->state.size, SEGMENT_READ, &d->state, error);
    if (status == PHYSD_OK)
        status = segment_map(descriptors.channel, w->channel.size, SEGMENT_READ_WRITE, &d->channel,
                             error);
    close_if_open(descriptors.state);
    close_if_open(descriptors.channel);
    return status;
}

static physd_status reach(daemon_place *d, const physd_options *options, former_visit former,
                          welcome *w, physd_error *error) {
    d->lease = -1;
    d->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (d->socket < 0)
        return error_set(error, PHYSD_IO, "cannot make a socket: %s", strerror(errno));
    TRY(dial(d->socket, options, error));
    return shake_hands(d, options, former, w, error);
}

physd_status daemon_place_open(const physd_options *options, former_visit former, place *out,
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
                   .state = d->state.bytes,
                   .channel = d->channel.bytes,
                   .context = d,
                   .attach = attach,
                   .close = hang_up};
    return PHYSD_OK;
}
