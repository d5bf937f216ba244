#include "server/daemon/lobby.h"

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

_Static_assert(LOBBY_GUESTS + 8 < IO_MAX_REQUESTS, "each guest has a request under way");

// ---- Seats --------------------------------------------------------------------------------------

// A client that reconnects gets its own seat again, and with it what is held there.
static physd_status choose_seat(const lobby *l, const hello *h, uint32_t *out, physd_error *error) {
    *out = h->former_seat - 1;
    const seat_state own = *out < MAX_PEERS ? service_seat(l->service, *out) : SEAT_TAKEN;
    if (own == SEAT_FREE ||
        (own == SEAT_HELD && h->former_world == l->world && h->role == CLIENT_DRIVER))
        return PHYSD_OK;
    for (*out = 0; *out < MAX_PEERS; ++*out)
        if (service_seat(l->service, *out) == SEAT_FREE && !lease_is_held(&l->leases, *out))
            return PHYSD_OK;
    return error_set(error, PHYSD_CAPACITY, "the world already has its limit of %d clients",
                     MAX_PEERS);
}

// The kernel does not say when a lock ends, so this looks.
static void check_leases(lobby *l) {
    const uint64_t now_ns = clock_now_ns();
    if (now_ns < l->lease_check_ns)
        return;
    l->lease_check_ns = NEVER_NS;
    for (uint32_t seat = 0; seat < MAX_PEERS; seat++) {
        if (service_seat(l->service, seat) != SEAT_HELD)
            continue;
        if (lease_is_held(&l->leases, seat))
            l->lease_check_ns = now_ns + REST_MS * NS_PER_MS;
        else
            service_give_up_seat(l->service, seat);
    }
}

// ---- One guest ----------------------------------------------------------------------------------

static void listen_to(lobby *l, guest *g) {
    g->request.verb = g->greeted ? IO_READABLE : IO_RECEIVE;
    g->request.buffer = (char *)&g->hello + g->received;
    g->request.size = sizeof g->hello - g->received;
    l->io->start(l->io, &g->request);
}

// Its request then completes, and the guest leaves as any other does.
static void show_out(const guest *g) {
    shutdown(g->request.descriptor, SHUT_RDWR);
}

static void leave(lobby *l, guest *g) {
    if (g->peer)
        service_hang_up(l->service, g->peer);
    close(g->request.descriptor);
    *g = (guest){0};
}

static physd_status check_guest(const lobby *l, const guest *g, visitor *out, physd_error *error) {
    TRY(greeting_check(g->hello.greeting, "the client", error));
    pid_t process = 0;
    TRY(gate_admits(&l->gate, g->request.descriptor, &process, error));
    if (g->hello.orders > INT64_MAX) // the numbers would come round
        return error_set(error, PHYSD_INVALID, "no client can have given that many orders");
    if (g->hello.role > CLIENT_OBSERVER)
        return error_set(error, PHYSD_UNSUPPORTED, "there is no role %u", g->hello.role);
    *out = (visitor){g->hello.role, (uint32_t)process, g->hello.name, .orders = g->hello.orders};
    return choose_seat(l, &g->hello, &out->seat, error);
}

static void greet(lobby *l, guest *g) {
    g->greeted = true;
    welcome w = {.greeting = {HANDSHAKE_MAGIC, PROTOCOL_VERSION},
                 .world = l->world,
                 .lifeline_word = l->lifeline_word};
    admission admitted;
    visitor who = {0};
    int lease = -1;
    if (check_guest(l, g, &who, &w.refusal) != PHYSD_OK ||
        lease_grant(&l->leases, who.seat, &lease, &w.refusal) != PHYSD_OK ||
        service_admit(l->service, who, &admitted, &w, &w.refusal) != PHYSD_OK) {
        log_rationed(LOG_VISITS, "refused a client: %s", w.refusal.message);
        welcome_send(g->request.descriptor, &w, NULL);
        show_out(g);
    } else {
        g->peer = admitted.peer;
        admitted.descriptors.lease = lease;
        if (g->hello.former_world != l->world || g->hello.former_seat != who.seat + 1)
            w.orders_taken = 0;
        if (!welcome_send(g->request.descriptor, &w, &admitted.descriptors))
            show_out(g);
        close(admitted.descriptors.channel);
    }
    close_if_open(lease);
}

// After the hello only attachments should come. Anything else ends the visit as a hang-up would.
static bool take_attachment(const lobby *l, const guest *g) {
    uint64_t number;
    int descriptor;
    return g->peer && attachment_receive(g->request.descriptor, &number, &descriptor) &&
           service_attach(l->service, g->peer, number, descriptor);
}

static void hear(lobby *l, guest *g) {
    if (g->greeted ? !take_attachment(l, g) : g->request.result <= 0) {
        leave(l, g);
        return;
    }
    if (g->greeted) {
        listen_to(l, g);
        return;
    }
    // Another version's hello may be of another length, so its greeting is enough to go by.
    g->received += (size_t)g->request.result;
    if (g->received == sizeof g->hello || (g->received >= sizeof(greeting) &&
                                           greeting_check(g->hello.greeting, "", NULL) != PHYSD_OK))
        greet(l, g);
    listen_to(l, g);
}

// ---- The door -----------------------------------------------------------------------------------

// No time-out does this, as it would also catch a client that sits in a debugger.
static void show_out_the_silent(const lobby *l) {
    for (const guest *g = l->guests; g < l->guests + LOBBY_GUESTS; g++)
        if (g->present && !g->greeted)
            show_out(g);
}

static void let_in(lobby *l, int socket) {
    for (guest *g = l->guests; g < l->guests + LOBBY_GUESTS; g++) {
        if (!g->present) {
            *g = (guest){.request = {.descriptor = socket}, .present = true};
            listen_to(l, g);
            return;
        }
    }
    close(socket);
    show_out_the_silent(l);
}

static void accepted(lobby *l, int result) {
    l->resting = result < 0 && result != -ECONNABORTED;
    if (result >= 0)
        let_in(l, result);
    if (l->resting) {
        if (result != l->last_failure)
            log_rationed(LOG_VISITS, "cannot accept a client: %s", strerror(-result));
        show_out_the_silent(l);
    } else {
        l->io->start(l->io, &l->accepting);
    }
    l->last_failure = result;
}

void lobby_open(lobby *l, int listening_socket) {
    l->accepting = (io_request){.verb = IO_ACCEPT, .descriptor = listening_socket};
    check_leases(l);
    l->io->start(l->io, &l->accepting);
}

int lobby_timeout_ms(const lobby *l) {
    return l->resting || l->lease_check_ns != NEVER_NS ? REST_MS : -1;
}

void lobby_handle(lobby *l, io_request *done) {
    check_leases(l);
    if (done == &l->accepting) {
        accepted(l, done->result);
        return;
    }
    if (done)
        hear(l, (guest *)done);
    if (l->resting) {
        l->resting = false;
        l->io->start(l->io, &l->accepting);
    }
}

void lobby_see_off(lobby *l) {
    physd_error reason;
    for (peer *p; (p = service_next_departure(l->service, &reason));) {
        if (reason.status != PHYSD_OK)
            log_rationed(LOG_VISITS, "%s", reason.message);
        for (guest *g = l->guests; g < l->guests + LOBBY_GUESTS; g++) {
            if (g->peer == p) {
                g->peer = NULL;
                show_out(g);
            }
        }
        service_release(l->service, p);
    }
}

void lobby_close(lobby *l) {
    for (guest *g = l->guests; g < l->guests + LOBBY_GUESTS; g++) {
        if (g->present) {
            show_out(g);
            close(g->request.descriptor);
        }
    }
}
