#include "server/daemon/acceptor.h"

#include "proto/error.h"
#include "proto/version.h"
#include "server/daemon/log.h"
#include "shm/clock.h"
#include "shm/descriptor.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { REST_MS = 100 };

_Static_assert(MAX_SOCKETS + 8 < IO_MAX_REQUESTS, "each socket has a request under way");

// ---- Peer indices -------------------------------------------------------------------------------

// A client that reconnects gets its own index again, and with it what is held there.
static physd_status choose_index(const acceptor *a, const hello *h, uint32_t *out,
                                 physd_error *error) {
    *out = h->former_index - 1;
    const peer_state own = *out < MAX_PEERS ? service_peer_state(a->service, *out) : PEER_TAKEN;
    if (own == PEER_FREE ||
        (own == PEER_HELD && h->former_world == a->world && h->role == CLIENT_DRIVER))
        return PHYSD_OK;
    for (*out = 0; *out < MAX_PEERS; ++*out)
        if (service_peer_state(a->service, *out) == PEER_FREE && !lease_is_held(&a->leases, *out))
            return PHYSD_OK;
    return error_set(error, PHYSD_CAPACITY, "the world already has its limit of %d clients",
                     MAX_PEERS);
}

// The kernel does not say when a lock ends, so the leases of held peers are polled.
static void check_leases(acceptor *a) {
    const uint64_t now_ns = clock_now_ns();
    if (now_ns < a->lease_check_ns)
        return;
    a->lease_check_ns = NEVER_NS;
    for (uint32_t peer_index = 0; peer_index < MAX_PEERS; peer_index++) {
        if (service_peer_state(a->service, peer_index) != PEER_HELD)
            continue;
        if (lease_is_held(&a->leases, peer_index))
            a->lease_check_ns = now_ns + REST_MS * NS_PER_MS;
        else
            service_give_up_held(a->service, peer_index);
    }
}

// ---- One socket ---------------------------------------------------------------------------------

static void listen_to(acceptor *a, client_socket *c) {
    c->request.verb = c->greeted ? IO_READABLE : IO_RECEIVE;
    c->request.buffer = (char *)&c->hello + c->received;
    c->request.size = sizeof c->hello - c->received;
    a->io->start(a->io, &c->request);
}

// Its request then completes, and is handled as a hang-up.
static void shut_down(const client_socket *c) {
    shutdown(c->request.descriptor, SHUT_RDWR);
}

static void leave(acceptor *a, client_socket *c) {
    if (c->peer)
        service_hang_up(a->service, c->peer);
    close(c->request.descriptor);
    *c = (client_socket){0};
}

static physd_status check_hello(const acceptor *a, const client_socket *c, new_client *out,
                                physd_error *error) {
    TRY(greeting_check(c->hello.greeting, "the client", error));
    pid_t process = 0;
    TRY(access_check(&a->access, c->request.descriptor, &process, error));
    if (c->hello.orders > INT64_MAX) // the numbers would come round
        return error_set(error, PHYSD_INVALID, "no client can have given that many orders");
    if (c->hello.role > CLIENT_OBSERVER)
        return error_set(error, PHYSD_UNSUPPORTED, "there is no role %u", c->hello.role);
    *out = (new_client){c->hello.role, (uint32_t)process, c->hello.name, .orders = c->hello.orders};
    return choose_index(a, &c->hello, &out->index, error);
}

static void greet(acceptor *a, client_socket *c) {
    c->greeted = true;
    welcome w = {.greeting = {HANDSHAKE_MAGIC, PROTOCOL_VERSION},
                 .world = a->world,
                 .lifeline_word = a->lifeline_word};
    admission admitted;
    new_client who = {0};
    int lease = -1;
    if (check_hello(a, c, &who, &w.refusal) != PHYSD_OK ||
        lease_grant(&a->leases, who.index, &lease, &w.refusal) != PHYSD_OK ||
        service_admit(a->service, who, &admitted, &w, &w.refusal) != PHYSD_OK) {
        log_limited(LOG_CLIENTS, "refused a client: %s", w.refusal.message);
        welcome_send(c->request.descriptor, &w, NULL);
        shut_down(c);
    } else {
        c->peer = admitted.peer;
        admitted.descriptors.lease = lease;
        if (c->hello.former_world != a->world || c->hello.former_index != who.index + 1)
            w.orders_taken = 0;
        if (!welcome_send(c->request.descriptor, &w, &admitted.descriptors))
            shut_down(c);
        close(admitted.descriptors.channel);
    }
    close_if_open(lease);
}

// After the hello only attachments should come. Anything else is handled as a hang-up.
static bool take_attachment(const acceptor *a, const client_socket *c) {
    uint64_t number;
    int descriptor;
    return c->peer && attachment_receive(c->request.descriptor, &number, &descriptor) &&
           service_attach(a->service, c->peer, number, descriptor);
}

static void hear(acceptor *a, client_socket *c) {
    if (c->greeted ? !take_attachment(a, c) : c->request.result <= 0) {
        leave(a, c);
        return;
    }
    if (c->greeted) {
        listen_to(a, c);
        return;
    }
    // Another version's hello may be of another length, so its greeting is enough to go by.
    c->received += (size_t)c->request.result;
    if (c->received == sizeof c->hello || (c->received >= sizeof(greeting) &&
                                           greeting_check(c->hello.greeting, "", NULL) != PHYSD_OK))
        greet(a, c);
    listen_to(a, c);
}

// ---- Accepting ----------------------------------------------------------------------------------

// Frees descriptors by dropping the sockets that have sent no hello. A time-out would also catch a
// client that sits in a debugger.
static void shut_down_silent(const acceptor *a) {
    for (const client_socket *c = a->sockets; c < a->sockets + MAX_SOCKETS; c++)
        if (c->present && !c->greeted)
            shut_down(c);
}

static void add_socket(acceptor *a, int socket) {
    for (client_socket *c = a->sockets; c < a->sockets + MAX_SOCKETS; c++) {
        if (!c->present) {
            *c = (client_socket){.request = {.descriptor = socket}, .present = true};
            listen_to(a, c);
            return;
        }
    }
    close(socket);
    shut_down_silent(a);
}

static void accepted(acceptor *a, int result) {
    a->resting = result < 0 && result != -ECONNABORTED;
    if (result >= 0)
        add_socket(a, result);
    if (a->resting) {
        if (result != a->last_failure)
            log_limited(LOG_CLIENTS, "cannot accept a client: %s", strerror(-result));
        shut_down_silent(a);
    } else {
        a->io->start(a->io, &a->accepting);
    }
    a->last_failure = result;
}

void acceptor_open(acceptor *a, int listening_socket) {
    a->accepting = (io_request){.verb = IO_ACCEPT, .descriptor = listening_socket};
    check_leases(a);
    a->io->start(a->io, &a->accepting);
}

int acceptor_timeout_ms(const acceptor *a) {
    return a->resting || a->lease_check_ns != NEVER_NS ? REST_MS : -1;
}

void acceptor_handle(acceptor *a, io_request *done) {
    check_leases(a);
    if (done == &a->accepting) {
        accepted(a, done->result);
        return;
    }
    if (done)
        hear(a, (client_socket *)done);
    if (a->resting) {
        a->resting = false;
        a->io->start(a->io, &a->accepting);
    }
}

void acceptor_reap(acceptor *a) {
    physd_error reason;
    for (peer *p; (p = service_next_departure(a->service, &reason));) {
        if (reason.status != PHYSD_OK)
            log_limited(LOG_CLIENTS, "%s", reason.message);
        for (client_socket *c = a->sockets; c < a->sockets + MAX_SOCKETS; c++) {
            if (c->peer == p) {
                c->peer = NULL;
                shut_down(c);
            }
        }
        service_release(a->service, p);
    }
}

void acceptor_close(acceptor *a) {
    for (client_socket *c = a->sockets; c < a->sockets + MAX_SOCKETS; c++) {
        if (c->present) {
            shut_down(c);
            close(c->request.descriptor);
        }
    }
}
