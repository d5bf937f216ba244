// One order on its way in: the record as it was copied out of a ring, and what is made of it.
#pragma once

#include "server/runtime/task_thread.h"
#include "server/runtime/unpack.h"
#include "server/service/recording.h"

#include <stdatomic.h>
#include <string.h>

typedef enum parcel_stage {
    PARCEL_ARRIVING,
    PARCEL_PREPARING, // a builder has it, and only the stage may be read
    PARCEL_READY,
    PARCEL_DISCARDED, // a builder is to free it
} parcel_stage;

typedef struct parcel {
    task task;
    _Atomic parcel_stage stage;
    struct parcel *next; // in a group or the pool
    uint64_t number;
    uint32_t done; // of an order that takes several turns: ticks run, or items answered
    buffer record;
    buffer arena;
    note_draft note; // in the journal, of a record that is long or is freight

    order order;       // points into the two buffers; its op is 0 if the record names none
    physd_error fault; // of status PHYSD_OK for an order that passed its check
    bool malformed;    // no library would have written this record
    bool is_cut;       // there was memory only for its start
    bool has_shape;
    shape shape;
} parcel;

// Decodes and checks the whole record, builds any slow shape that it brings, and makes the parcel
// ready. Safe on any thread.
void parcel_prepare(parcel *p);

// The same for a small record, unless its shape takes long even so. Returns whether it is ready.
bool parcel_prepare_if_quick(parcel *p);

// The op that its record claims to be; 0 for a freight note, or for too short a record.
static inline uint32_t parcel_claimed_op(const parcel *p) {
    uint32_t op = 0;
    if (p->record.size >= sizeof op)
        memcpy(&op, p->record.bytes, sizeof op);
    return op;
}

// For a large one: has a builder take it to PARCEL_READY from PARCEL_PREPARING, or free it for
// PARCEL_DISCARDED. A builder that is stopping leaves it unprepared.
void builder_give(task_thread *builder, parcel *p, parcel_stage job);

// As world_apply takes it.
static inline const shape *parcel_shape(const parcel *p) {
    return p->has_shape ? &p->shape : NULL;
}

static inline size_t parcel_footprint(const parcel *p) {
    return sizeof *p + p->record.capacity + p->arena.capacity;
}

// NULL for want of memory. It has room for the orders that begin and end a group, which therefore
// cannot be refused for want of it.
parcel *parcel_create(void);

// Makes it ready for another record, and keeps its memory.
void parcel_clear(parcel *p);
void parcel_free(parcel *p);

// Spare parcels, so that a steady flow of groups allocates nothing. It begins zeroed.
typedef struct parcel_pool {
    parcel *spare;
    size_t footprint;
} parcel_pool;

// Both give NULL for want of memory.
parcel *parcel_take(parcel_pool *pool);
parcel *parcel_with(parcel_pool *pool, const void *bytes, size_t size); // as its record
void parcel_give_back(parcel_pool *pool, parcel *p);
void parcel_pool_free(parcel_pool *pool);
