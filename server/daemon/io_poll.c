// The I/O thread's requests, served by poll where io_uring is refused.
#include "server/daemon/io.h"

#include "proto/error.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

typedef struct poll_io {
    io io;
    struct pollfd watches[IO_MAX_REQUESTS]; // keep their events until they are served
    io_request *requests[IO_MAX_REQUESTS];
    uint32_t count;
} poll_io;

static void start(io *self, io_request *request) {
    poll_io *p = (poll_io *)self;
    p->watches[p->count] = (struct pollfd){.fd = request->descriptor, .events = POLLIN};
    p->requests[p->count++] = request;
}

static int perform(const io_request *request) {
    ssize_t result = 0;
    if (request->verb == IO_ACCEPT)
        result = accept4(request->descriptor, NULL, NULL, SOCK_CLOEXEC);
    else if (request->verb == IO_RECEIVE)
        result = recv(request->descriptor, request->buffer, request->size, MSG_DONTWAIT);
    return result < 0 ? -errno : (int)result;
}

static io_request *complete_one(poll_io *p) {
    for (uint32_t i = 0; i < p->count; i++) {
        if (!p->watches[i].revents)
            continue;
        p->watches[i].revents = 0;
        io_request *request = p->requests[i];
        request->result = perform(request);
        if (request->result == -EAGAIN)
            continue;
        p->watches[i] = p->watches[--p->count];
        p->requests[i] = p->requests[p->count];
        return request;
    }
    return NULL;
}

static io_request *wait(io *self, int timeout_ms) {
    poll_io *p = (poll_io *)self;
    io_request *request = complete_one(p);
    if (!request && poll(p->watches, p->count, timeout_ms) > 0)
        request = complete_one(p);
    return request;
}

static void destroy(io *self) {
    free(self);
}

io *io_on_poll(physd_error *error) {
    poll_io *self = calloc(1, sizeof *self);
    if (!self) {
        error_set(error, PHYSD_NO_MEMORY, "there is no memory to watch the sockets");
        return NULL;
    }
    self->io = (io){"poll", start, wait, destroy, disk_open_plain};
    return &self->io;
}
