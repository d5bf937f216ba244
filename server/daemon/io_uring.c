// The I/O thread's requests, served by io_uring.
#include "server/daemon/io.h"

#include "proto/error.h"

#include <errno.h>
#include <liburing.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

// Requests are submitted at each wait, and one completion starts only a few.
enum { SUBMISSION_ENTRIES = 32 };

typedef struct uring_io {
    io io;
    struct io_uring ring;
} uring_io;

static void start(io *self, io_request *request) {
    struct io_uring *ring = &((uring_io *)self)->ring;
    struct io_uring_sqe *entry;
    while (!(entry = io_uring_get_sqe(ring)))
        io_uring_submit(ring);
    if (request->verb == IO_READABLE)
        io_uring_prep_poll_add(entry, request->descriptor, POLLIN);
    else if (request->verb == IO_ACCEPT)
        io_uring_prep_accept(entry, request->descriptor, NULL, NULL, SOCK_CLOEXEC);
    else
        io_uring_prep_recv(entry, request->descriptor, request->buffer, request->size, 0);
    io_uring_sqe_set_data(entry, request);
}

static io_request *wait(io *self, int timeout_ms) {
    struct io_uring *ring = &((uring_io *)self)->ring;
    struct __kernel_timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000LL};
    struct io_uring_cqe *completion;
    io_uring_submit(ring);
    if (io_uring_wait_cqe_timeout(ring, &completion, timeout_ms < 0 ? NULL : &timeout) != 0)
        return NULL;
    io_request *request = io_uring_cqe_get_data(completion);
    request->result = completion->res;
    io_uring_cqe_seen(ring, completion);
    return request;
}

static void destroy(io *self) {
    io_uring_queue_exit(&((uring_io *)self)->ring);
    free(self);
}

// A sandbox may allow a ring to be set up and yet refuse its use, so one request is tried. Returns
// 0 or minus the errno.
static int set_up(struct io_uring *ring) {
    struct io_uring_params parameters = {.flags = IORING_SETUP_CQSIZE,
                                         .cq_entries = IO_MAX_REQUESTS};
    int result = io_uring_queue_init_params(SUBMISSION_ENTRIES, ring, &parameters);
    if (result < 0)
        return result;
    io_uring_prep_nop(io_uring_get_sqe(ring));
    // Kernels before 5.11 lack this feature, and would time a wait by a request of its own.
    result =
        parameters.features & IORING_FEAT_EXT_ARG ? io_uring_submit_and_wait(ring, 1) : -ENOSYS;
    if (result < 0) {
        io_uring_queue_exit(ring);
        return result;
    }
    io_uring_cq_advance(ring, 1);
    return 0;
}

io *io_on_uring(physd_error *error) {
    uring_io *self = calloc(1, sizeof *self);
    const int result = self ? set_up(&self->ring) : -ENOMEM;
    if (result < 0) {
        free(self);
        error_set(error, PHYSD_IO, "io_uring is not available: %s", strerror(-result));
        return NULL;
    }
    self->io = (io){"io_uring", start, wait, destroy, disk_open_uring};
    return &self->io;
}
