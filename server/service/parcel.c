#include "server/service/parcel.h"

#include "proto/check.h"
#include "proto/error.h"

#include <stdlib.h>

enum { POOL_FOOTPRINT = 8 << 20, LEAST_RECORD_BYTES = 256, LEAST_ARENA_BYTES = 1024 };

static physd_status read_order(parcel *p) {
    bool is_valid = false;
    const physd_status status =
        p->is_cut ? error_set(&p->fault, PHYSD_NO_MEMORY, "there is no memory to receive the order")
                  : order_unpack(p->record.bytes, p->record.size, &p->arena, &p->order, &is_valid,
                                 &p->fault);
    p->malformed = status == PHYSD_INVALID;
    if (status == PHYSD_NO_MEMORY) // its op still tells whether it has a ticket
        p->order.op = parcel_claimed_op(p);
    TRY(status);
    return is_valid ? PHYSD_OK : order_check(&p->order, &p->fault);
}

static void make_ready(parcel *p, physd_status status) {
    if (status == PHYSD_OK)
        status = order_build_shape(&p->order, &p->shape, &p->has_shape, &p->fault);
    p->fault.status = status;
    atomic_store_explicit(&p->stage, PARCEL_READY, memory_order_release);
}

void parcel_prepare(parcel *p) {
    make_ready(p, read_order(p));
}

// A few numbers are enough to have a solid sampled millions of times.
bool parcel_prepare_if_quick(parcel *p) {
    const physd_status status = read_order(p);
    const physd_shape_def *def = status == PHYSD_OK ? order_shape(&p->order) : NULL;
    if (def && def->source)
        return false;
    make_ready(p, status);
    return true;
}

static void build(task *self, bool stopping) {
    parcel *p = (parcel *)self;
    if (atomic_load(&p->stage) == PARCEL_DISCARDED)
        parcel_free(p);
    else if (!stopping)
        parcel_prepare(p);
}

void builder_give(task_thread *builder, parcel *p, parcel_stage job) {
    atomic_store(&p->stage, job);
    p->task.run = build;
    task_thread_give(builder, &p->task);
}

parcel *parcel_create(void) {
    parcel *p = calloc(1, sizeof *p);
    if (p && buffer_grow(&p->record, LEAST_RECORD_BYTES) &&
        buffer_grow(&p->arena, LEAST_ARENA_BYTES))
        return p;
    parcel_free(p);
    return NULL;
}

void parcel_clear(parcel *p) {
    if (p->has_shape)
        shape_release(&p->shape);
    p->has_shape = p->malformed = p->is_cut = false;
    p->record.size = p->done = 0;
    p->next = NULL;
    atomic_store_explicit(&p->stage, PARCEL_ARRIVING, memory_order_relaxed);
}

void parcel_free(parcel *p) {
    if (!p)
        return;
    parcel_clear(p);
    buffer_release(&p->record);
    buffer_release(&p->arena);
    free(p);
}

parcel *parcel_take(parcel_pool *pool) {
    parcel *p = pool->spare;
    if (!p)
        return parcel_create();
    pool->spare = p->next;
    pool->footprint -= parcel_footprint(p);
    p->next = NULL;
    return p;
}

parcel *parcel_with(parcel_pool *pool, const void *bytes, size_t size) {
    parcel *p = parcel_take(pool);
    if (p && buffer_extend(&p->record, size)) {
        memcpy(p->record.bytes, bytes, size);
        return p;
    }
    parcel_free(p);
    return NULL;
}

void parcel_give_back(parcel_pool *pool, parcel *p) {
    if (pool->footprint + parcel_footprint(p) > POOL_FOOTPRINT) {
        parcel_free(p);
        return;
    }
    parcel_clear(p);
    p->next = pool->spare;
    pool->spare = p;
    pool->footprint += parcel_footprint(p);
}

void parcel_pool_free(parcel_pool *pool) {
    while (pool->spare)
        parcel_free(parcel_take(pool));
}
