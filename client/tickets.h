// The questions that a connection has asked, and the answers that it has not collected yet.
#pragma once

#include "client/space.h"
#include "proto/messages.h"

typedef enum ticket_state {
    TICKET_WAITING,
    TICKET_FORGOTTEN, // but its answer is still to come
    TICKET_ARRIVING,  // part of its answer is in the store
    TICKET_ANSWERED,
    TICKET_SPENT,
} ticket_state;

typedef struct question {
    uint64_t number;
    uint32_t offset;  // of its answer in the store
    uint8_t state;    // ticket_state
    uint8_t role;     // op_role
    bool crowded_out; // the store had no room for its answer
} question;

static inline bool ticket_is_pending(const question *asked) {
    return asked->state == TICKET_WAITING || asked->state == TICKET_ARRIVING;
}

enum {
    TICKETS_MAX = 1 << 22,
    TICKETS_STORE_MIB = 1024,
};

// Spent tickets and their answers stay where they are until they outweigh the others.
typedef struct tickets {
    question *list; // ascending
    buffer list_room;
    uint32_t count, live;
    buffer store; // of answers as they came: a reply, then all of its items
    size_t live_bytes;
    size_t unexpired; // no answer before this offset is live
    uint64_t asked, answered;
} tickets;

tickets tickets_reserve(space *s, size_t first_bytes);
void tickets_release(tickets *t);

static inline bool tickets_have_room(const tickets *t) {
    return t->live < TICKETS_MAX && t->count < t->list_room.capacity / sizeof *t->list;
}

// For one more. May move the others.
physd_status tickets_make_room(tickets *t, physd_error *error);

// There must be room.
void tickets_issue(tickets *t, uint64_t number, op_role role);

// NULL for a number that is no live ticket's.
question *tickets_find(const tickets *t, uint64_t number);

// Stores a reply, or part of one. May move the answers that are already there.
void tickets_take(tickets *t, question *asked, const reply *head, const void *items);

static inline const reply *tickets_answer(const tickets *t, const question *answered) {
    return (const void *)(t->store.bytes + answered->offset);
}

static inline bool answer_has_expired(const reply *answer, uint64_t steps) {
    return steps >= answer->steps + ANSWER_LIFE_STEPS;
}

// Its answer stays readable until the next tickets_take.
void tickets_spend(tickets *t, question *spent);
void tickets_forget(tickets *t, question *unwanted);
void tickets_expire(tickets *t, uint64_t steps);
