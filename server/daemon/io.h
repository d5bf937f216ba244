// Asynchronous requests for the control thread: on io_uring, or on poll where that is refused.
#pragma once

#include "server/runtime/disk.h"

typedef enum io_verb {
    IO_READABLE, // completes once a read would not block
    IO_ACCEPT,   // gives a socket that closes on exec
    IO_RECEIVE,  // gives a count of bytes; shutting the socket down completes it with 0
} io_verb;

// It belongs to the io from its start until its completion, and so does its buffer.
typedef struct io_request {
    io_verb verb;
    int descriptor;
    void *buffer;
    size_t size;
    int result; // or minus the errno
} io_request;

enum { IO_MAX_REQUESTS = 2048 }; // at a time

typedef struct io io;

struct io {
    const char *name;
    void (*start)(io *self, io_request *request);
    // The next request to complete, or NULL if none did in time. -1 waits for ever.
    io_request *(*wait)(io *self, int timeout_ms);
    void (*destroy)(io *self);
    disk_opener *open_disk; // for the threads that write files
};

// NULL on failure.
io *io_on_uring(physd_error *error);
io *io_on_poll(physd_error *error);

// It gives the plain disk if no ring is to be had.
disk_opener disk_open_uring;
