#include "server/service/request.h"

#include "proto/check.h"
#include "proto/error.h"

#include <stdlib.h>

enum { POOL_FOOTPRINT = 8 << 20, LEAST_RECORD_BYTES = 256, LEAST_ARENA_BYTES = 1024 };

static physd_status read_order(request *p) {
    bool is_valid = false;
    const physd_status status =
        p->is_cut ? error_set(&p->fault, PHYSD_NO_MEMORY, "there is no memory to receive the order")
                  : order_unpack(p->record.bytes, p->record.size, &p->arena, &p->order, &is_valid,
                                 &p->fault);
    p->malformed = status == PHYSD_INVALID;
    if (status == PHYSD_NO_MEMORY) // its op still tells whether it has a ticket
        p->order.op = request_claimed_op(p);
    TRY(status);
    return is_valid ? PHYSD_OK : order_check(&p->order, &p->fault);
}

static void make_ready(request *p, physd_status status) {
    if (status == PHYSD_OK)
        status = order_build_shape(&p->order, &p->shape, &p->has_shape, &p->fault);
    p->fault.status = status;
    atomic_store_explicit(&p->stage, REQUEST_READY, memory_order_release);
}

void request_prepare(request *p) {
    make_ready(p, read_order(p));
}

// A few numbers are enough to have a solid sampled millions of times.
bool request_prepare_if_quick(request *p) {
    const physd_status status = read_order(p);
    const physd_shape_def *def = status == PHYSD_OK ? order_shape(&p->order) : NULL;
    if (def && def->source)
        return false;
    make_ready(p, status);
    return true;
}

static void build(task *self, bool stopping) {
    request *p = (request *)self;
    if (atomic_load(&p->stage) == REQUEST_DISCARDED)
        request_free(p);
    else if (!stopping)
        request_prepare(p);
}

void builder_give(task_thread *builder, request *p, request_stage job) {
    atomic_store(&p->stage, job);
    p->task.run = build;
    task_thread_give(builder, &p->task);
}

request *request_create(void) {
    request *p = calloc(1, sizeof *p);
    if (p && buffer_grow(&p->record, LEAST_RECORD_BYTES) &&
        buffer_grow(&p->arena, LEAST_ARENA_BYTES))
        return p;
    request_free(p);
    return NULL;
}

void request_clear(request *p) {
    if (p->has_shape)
        shape_release(&p->shape);
    p->has_shape = p->malformed = p->is_cut = false;
    p->record.size = p->done = 0;
    p->next = NULL;
    atomic_store_explicit(&p->stage, REQUEST_ARRIVING, memory_order_relaxed);
}

void request_free(request *p) {
    if (!p)
        return;
    request_clear(p);
    buffer_release(&p->record);
    buffer_release(&p->arena);
    free(p);
}

request *request_take(request_pool *pool) {
    request *p = pool->spare;
    if (!p)
        return request_create();
    pool->spare = p->next;
    pool->footprint -= request_footprint(p);
    p->next = NULL;
    return p;
}

request *request_with(request_pool *pool, const void *bytes, size_t size) {
    request *p = request_take(pool);
    if (p && buffer_extend(&p->record, size)) {
        memcpy(p->record.bytes, bytes, size);
        return p;
    }
    request_free(p);
    return NULL;
}

void request_give_back(request_pool *pool, request *p) {
    if (pool->footprint + request_footprint(p) > POOL_FOOTPRINT) {
        request_free(p);
        return;
    }
    request_clear(p);
    p->next = pool->spare;
    pool->spare = p;
    pool->footprint += request_footprint(p);
}

void request_pool_free(request_pool *pool) {
    while (pool->spare)
        request_free(request_take(pool));
}
