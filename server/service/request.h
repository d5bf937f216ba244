// One order on its way in: the record as it was copied out of a ring, and what is made of it.
#pragma once

#include "server/runtime/task_thread.h"
#include "server/runtime/unpack.h"
#include "server/service/recording.h"

#include <stdatomic.h>
#include <string.h>

typedef enum request_stage {
    REQUEST_ARRIVING,
    REQUEST_PREPARING, // a builder has it, and only the stage may be read
    REQUEST_READY,
    REQUEST_DISCARDED, // a builder is to free it
} request_stage;

typedef struct request {
    task task;
    _Atomic request_stage stage;
    struct request *next; // in a group or the pool
    uint64_t number;
    uint32_t done; // of an order that takes several turns: ticks run, or items answered
    buffer record;
    buffer arena;
    note_draft note; // in the journal, of a record that is long or is an upload

    order order;       // points into the two buffers; its op is 0 if the record names none
    physd_error fault; // of status PHYSD_OK for an order that passed its check
    bool malformed;    // no library would have written this record
    bool is_cut;       // there was memory only for its start
    bool has_shape;
    shape shape;
} request;

// Decodes and checks the whole record, builds any slow shape that it brings, and makes the request
// ready. Safe on any thread.
void request_prepare(request *p);

// The same for a small record, unless its shape takes long even so. Returns whether it is ready.
bool request_prepare_if_quick(request *p);

// The op that its record claims to be; 0 for an upload_marker, or for too short a record.
static inline uint32_t request_claimed_op(const request *p) {
    uint32_t op = 0;
    if (p->record.size >= sizeof op)
        memcpy(&op, p->record.bytes, sizeof op);
    return op;
}

// For a large one: has a builder take it to REQUEST_READY from REQUEST_PREPARING, or free it for
// REQUEST_DISCARDED. A builder that is stopping leaves it unprepared.
void builder_give(task_thread *builder, request *p, request_stage job);

// As world_apply takes it.
static inline const shape *request_shape(const request *p) {
    return p->has_shape ? &p->shape : NULL;
}

static inline size_t request_footprint(const request *p) {
    return sizeof *p + p->record.capacity + p->arena.capacity;
}

// NULL for want of memory. It has room for the orders that begin and end a group, which therefore
// cannot be refused for want of it.
request *request_create(void);

// Makes it ready for another record, and keeps its memory.
void request_clear(request *p);
void request_free(request *p);

// Spare requests, so that a steady flow of groups allocates nothing. It begins zeroed.
typedef struct request_pool {
    request *spare;
    size_t footprint;
} request_pool;

// Both give NULL for want of memory.
request *request_take(request_pool *pool);
request *request_with(request_pool *pool, const void *bytes, size_t size); // as its record
void request_give_back(request_pool *pool, request *p);
void request_pool_free(request_pool *pool);
