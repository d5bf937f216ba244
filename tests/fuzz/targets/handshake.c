// The handshake, from both sides: guests say anything to the daemon's acceptor, and the client
// library gets a spoiled welcome. The library trusts a daemon's layout as it does its frames, so
// that stays.
#include "client/physd.h"
#include "proto/version.h"
#include "server/daemon/acceptor.h"
#include "shm/address.h"
#include "tests/fuzz/fence.h"
#include "tests/fuzz/stage.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PIECE_GUEST = 'G', // who acts from here on; it connects if it has to
    PIECE_SAY = 'S',   // a count of descriptors, and the bytes that they go with
    PIECE_HANG_UP = 'H',
    PIECE_LIBRARY = 'L', // likewise a count for its welcome, and the damage to that
};

enum { GUESTS = 3, MAX_DESCRIPTORS = 4 };

WRAP(welcome_send);
WRAP(welcome_receive);

static struct {
    stage stage;
    acceptor acceptor;
    struct sockaddr_un address;
    const piece *spoiling; // the next welcome; or NULL
} house;

static void say(int socket, bytes words, const int *descriptors, uint8_t count) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))];
    } space = {.bytes = {0}};
    const size_t size = count % (MAX_DESCRIPTORS + 1) * sizeof(int);
    space.header = (struct cmsghdr){CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&space.header), descriptors, size);
    const struct msghdr message = {.msg_iov = &(struct iovec){(void *)words.start, words.size},
                                   .msg_iovlen = 1,
                                   .msg_control = &space,
                                   .msg_controllen = size ? CMSG_SPACE(size) : 0};
    sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

// ---- The daemon's side --------------------------------------------------------------------------

static void attend(void) {
    acceptor *l = &house.acceptor;
    for (io_request *done; (done = l->io->wait(l->io, 0));)
        acceptor_handle(l, done);
    stage_serve(&house.stage);
    acceptor_reap(l);
}

static int open_house(int folder) {
    const flags f = tiny_flags();
    REQUIRE(stage_open(&house.stage, &f, true), "%s", house.stage.refusal.message);
    service_state(house.stage.service)->lifeline.words[0] = 1;
    address a;
    REQUIRE(address_find("fuzz", &a, NULL) == PHYSD_OK, "there is no address");
    house.address = address_socket(&a, folder);
    const int door = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    REQUIRE(bind(door, (void *)&house.address, sizeof house.address) == 0 && listen(door, 8) == 0,
            "cannot listen in %s", fence_folder());
    house.acceptor = (acceptor){.io = io_on_poll(NULL),
                                .service = house.stage.service,
                                .access = {geteuid(), ACCESS_NO_GROUP},
                                .leases = leases_in(folder, "fuzz")};
    acceptor_open(&house.acceptor, door);
    return door;
}

// ---- The library's side -------------------------------------------------------------------------

bool __wrap_welcome_send(int socket, const welcome *w, const welcome_descriptors *descriptors) {
    if (!house.spoiling || !descriptors)
        return __real_welcome_send(socket, w, descriptors);
    piece p = *house.spoiling;
    uint8_t count;
    piece_take(&p, &count, sizeof count);
    welcome spoiled = *w;
    buffer sent = {(char *)&spoiled, .size = sizeof spoiled, .capacity = sizeof spoiled};
    damage(&sent, p);
    memcpy(&spoiled.peer_index, &w->peer_index, sizeof *w - offsetof(welcome, peer_index));
    const int files[MAX_DESCRIPTORS] = {descriptors->state, descriptors->channel,
                                        descriptors->lease, socket};
    say(socket, bytes_of(&sent), files, count);
    return sent.size == sizeof spoiled;
}

// The daemon has no thread, so it gets its turn when the library would wait for it.
physd_status __wrap_welcome_receive(int socket, uint64_t end_ns, welcome *w,
                                    welcome_descriptors *descriptors, physd_error *error) {
    attend();
    return __real_welcome_receive(socket, end_ns, w, descriptors, error);
}

static physd_status visit_with_library(physd_error *error) {
    physd_options options = physd_options_defaults();
    options.name = "fuzz";
    options.timeout_ms = 0;
    physd_connection *c = NULL;
    const physd_status status = physd_connect(&options, &c, error);
    require_reason(status, error);
    physd_close(c, 0, NULL);
    return status;
}

// ---- An input -----------------------------------------------------------------------------------

static void act(int *guest, int file, piece p) {
    if (p.kind == PIECE_LIBRARY) {
        house.spoiling = &p;
        visit_with_library(&(physd_error){0});
        house.spoiling = NULL;
    } else if (p.kind == PIECE_HANG_UP && *guest) {
        close(*guest);
        *guest = 0;
    } else if (p.kind == PIECE_SAY) {
        if (!*guest) {
            *guest = socket(AF_UNIX, SOCK_STREAM, 0);
            REQUIRE(connect(*guest, (void *)&house.address, sizeof house.address) == 0,
                    "the door is shut");
        }
        uint8_t count;
        piece_take(&p, &count, sizeof count);
        say(*guest, p.content, (int[MAX_DESCRIPTORS]){file, file, file, file}, count);
    }
    attend();
}

static uint64_t open_descriptors(void) {
    uint64_t set = 0;
    for (int i = 0; i < 64; i++)
        set |= (uint64_t)(fcntl(i, F_GETFD) >= 0) << i;
    return set;
}

static void run(bytes input) {
    const uint64_t before = open_descriptors();
    const int folder = open(".", O_PATH | O_CLOEXEC), door = open_house(folder);
    int guests[GUESTS] = {0};
    uint8_t acting = 0;
    for (piece next; piece_next(&input, &next);) {
        if (next.kind == PIECE_GUEST)
            piece_take(&next, &acting, sizeof acting);
        act(&guests[acting % GUESTS], folder, next);
    }
    physd_error error;
    REQUIRE(visit_with_library(&error) == PHYSD_OK, "a bystander cannot connect: %s",
            error.message);
    for (uint32_t i = 0; i < GUESTS; i++)
        act(&guests[i], folder, (piece){.kind = PIECE_HANG_UP});
    house.acceptor.io->destroy(house.acceptor.io);
    acceptor_close(&house.acceptor);
    stage_close(&house.stage);
    close(door);
    close(folder);
    REQUIRE(open_descriptors() == before, "a descriptor is left open");
}

static void sow(void) {
    buffer seed = {0};
    for (uint8_t role = 0; role <= (uint8_t)CLIENT_OBSERVER; role++) {
        const hello h = {{HANDSHAKE_MAGIC, PROTOCOL_VERSION}, .role = role, .name = "guest"};
        append_piece(&seed, PIECE_GUEST, &role, 1);
        append_piece(&seed, PIECE_SAY, "\0", 1);
        append(&seed, &h, sizeof h);
        append_piece(&seed, PIECE_SAY, "\1", 1);
        append(&seed, &(uint64_t){1}, sizeof(uint64_t));
        append_piece(&seed, PIECE_HANG_UP, NULL, 0);
    }
    seed_write("guests", bytes_of(&seed));
    seed.size = 0;
    append_piece(&seed, PIECE_LIBRARY, "\2\x08\0\0\0\0\0\0\0\0\0", 11);
    seed_write("library", bytes_of(&seed));
    buffer_release(&seed);
}

const fuzz_target target = {run, sow, .takes_orders = false};
