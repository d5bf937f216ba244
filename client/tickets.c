#include "client/tickets.h"

#include "proto/error.h"

#include <string.h>

// Less waste than this is not worth closing up.
enum { SPARE_TICKETS = 1024, SPARE_BYTES = 256 << 10 };

tickets tickets_reserve(space *s, size_t first_bytes) {
    tickets t = {
        .list_room =
            space_buffer(s, first_bytes, (2 * TICKETS_MAX + SPARE_TICKETS + 1) * sizeof(question)),
        .store = space_buffer(s, first_bytes, (size_t)TICKETS_STORE_MIB << 20),
    };
    t.list = (question *)(void *)t.list_room.bytes;
    return t;
}

void tickets_release(tickets *t) {
    buffer_release(&t->list_room);
    buffer_release(&t->store);
}

physd_status tickets_make_room(tickets *t, physd_error *error) {
    if (t->live == TICKETS_MAX)
        return error_set(error, PHYSD_CAPACITY,
                         "%d tickets are out, which is the limit; poll or forget some",
                         TICKETS_MAX);
    if (!buffer_ensure(&t->list_room, (t->count + 1) * sizeof *t->list))
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for another ticket");
    t->list = (question *)(void *)t->list_room.bytes;
    return PHYSD_OK;
}

void tickets_issue(tickets *t, uint64_t number, op_role role) {
    if (t->live == 0) {
        t->count = 0;
    } else if (t->count >= 2 * t->live + SPARE_TICKETS) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < t->count; i++)
            if (t->list[i].state != TICKET_SPENT)
                t->list[kept++] = t->list[i];
        t->count = kept;
    }
    t->list[t->count++] =
        (question){.number = number, .state = TICKET_WAITING, .role = (uint8_t)role};
    t->live++;
    t->asked++;
}

question *tickets_find(const tickets *t, uint64_t number) {
    if (t->count == 0 || number < t->list[0].number || number > t->list[t->count - 1].number)
        return NULL;
    // Numbers rise by one at least, which leaves nothing to search in an unbroken run of asks.
    const uint64_t last = t->count - 1;
    const uint64_t low = last - min_u64(t->list[last].number - number, last);
    const uint64_t high = min_u64(number - t->list[0].number, last);
    question *found = t->list + low;
    for (uint64_t left = high - low + 1; left > 1; left -= left / 2)
        found += found[left / 2].number <= number ? left / 2 : 0;
    return found->number == number && found->state != TICKET_SPENT ? found : NULL;
}

static size_t stored_size(const reply *head) {
    return sizeof *head + padded((size_t)head->total * head->stride);
}

static bool is_stored(const question *asked) {
    return (asked->state == TICKET_ARRIVING || asked->state == TICKET_ANSWERED) &&
           !asked->crowded_out;
}

// The ticket that still wants the stored answer, or NULL.
static question *owner_of(const tickets *t, size_t offset) {
    const reply *head = (const void *)(t->store.bytes + offset);
    question *owner = tickets_find(t, head->order);
    return owner && is_stored(owner) && owner->offset == offset ? owner : NULL;
}

static void close_up_store(tickets *t) {
    size_t kept = 0;
    for (size_t offset = t->unexpired, size; kept < t->live_bytes; offset += size) {
        size = stored_size((const void *)(t->store.bytes + offset));
        question *owner = owner_of(t, offset);
        if (!owner)
            continue;
        memmove(t->store.bytes + kept, t->store.bytes + offset, size);
        owner->offset = (uint32_t)kept;
        kept += size;
    }
    t->store.size = kept;
    t->unexpired = 0;
}

static void unstore(tickets *t, question *asked, ticket_state state) {
    if (is_stored(asked))
        t->live_bytes -= stored_size(tickets_answer(t, asked));
    asked->state = (uint8_t)state;
}

static void start_answer(tickets *t, question *asked, const reply *head) {
    unstore(t, asked, TICKET_WAITING); // a refusal may follow the first parts of an answer
    if (t->live_bytes == 0 || t->store.size > 2 * t->live_bytes + SPARE_BYTES)
        close_up_store(t);
    asked->offset = (uint32_t)t->store.size;
    asked->state = TICKET_ARRIVING;
    asked->crowded_out = !buffer_extend(&t->store, stored_size(head));
    t->live_bytes += asked->crowded_out ? 0 : stored_size(head);
}

// The parts of one answer may be of several epochs, as they may be of several ticks.
static void stamp_epoch(op_role role, const reply *head, char *items) {
    if (head->kind != REPLY_ANSWER ||
        !(role == ROLE_HIT || role == ROLE_HITS || role == ROLE_OVERLAPS || role == ROLE_MOVED))
        return;
    const size_t at =
        role == ROLE_MOVED ? offsetof(physd_moved, epoch) : offsetof(physd_hit, epoch);
    for (uint32_t i = 0; i < head->count; i++)
        memcpy(items + (size_t)i * head->stride + at, &head->epoch, sizeof head->epoch);
}

void tickets_take(tickets *t, question *asked, const reply *head, const void *items) {
    const bool last = head->first + head->count == head->total;
    t->answered += last;
    if (asked->state == TICKET_FORGOTTEN) {
        if (last)
            tickets_spend(t, asked);
        return;
    }
    if (head->first == 0)
        start_answer(t, asked, head);
    if (last)
        asked->state = TICKET_ANSWERED;
    if (asked->crowded_out)
        return;
    char *answer = t->store.bytes + asked->offset;
    memcpy(answer, head, sizeof *head);
    char *part = answer + sizeof *head + (size_t)head->first * head->stride;
    stamp_epoch(asked->role, head, memcpy(part, items, (size_t)head->count * head->stride));
}

void tickets_spend(tickets *t, question *spent) {
    unstore(t, spent, TICKET_SPENT);
    t->live--;
}

void tickets_forget(tickets *t, question *unwanted) {
    if (ticket_is_pending(unwanted))
        unstore(t, unwanted, TICKET_FORGOTTEN);
    else
        tickets_spend(t, unwanted);
}

void tickets_expire(tickets *t, uint64_t steps) {
    while (t->unexpired < t->store.size) {
        const reply *head = (const void *)(t->store.bytes + t->unexpired);
        question *owner = owner_of(t, t->unexpired);
        if (owner && !(owner->state == TICKET_ANSWERED && answer_has_expired(head, steps)))
            return;
        if (owner)
            tickets_spend(t, owner);
        t->unexpired += stored_size(head);
    }
}
