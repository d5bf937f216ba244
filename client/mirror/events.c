#include "client/mirror/events.h"

#include "client/connection.h"
#include "client/results.h"

void events_start(event_reader *r, const frame_summary *frame) {
    r->next = frame->events;
    r->lost_before = frame->events_lost;
    r->has_gap = true;
}

// Events are read from the shared circle only when they are wanted, so unwanted ones cost nothing.
static uint64_t oldest_readable(const physd_connection *c) {
    return max_u64(c->events.next, frames_oldest_event(&c->frames));
}

uint64_t events_dropped(const physd_connection *c) {
    const event_reader *r = &c->events;
    return r->missed + (oldest_readable(c) - r->next) +
           (c->mirror.summary.events_lost - r->lost_before);
}

void events_inherit(physd_connection *next, physd_connection *old) {
    event_reader *r = &next->events;
    const uint64_t oldest = oldest_readable(old);
    r->missed = events_dropped(old) + (max_u64(old->mirror.summary.events, oldest) - oldest);
    const frame_summary *now = &next->mirror.summary;
    r->jump = (physd_event){PHYSD_EVENT_TIME_JUMP, now->epoch, .tick = now->tick};
    r->owes_jump = true;
    const hash_table no_pairs = r->begun, no_users = r->users;
    r->begun = old->events.begun;
    r->users = old->events.users;
    old->events.begun = no_pairs;
    old->events.users = no_users;
}

// ---- Begins and ends ----------------------------------------------------------------------------

typedef enum pair_flag {
    PAIR_SWAPPED = 1 << 0, // its `a` is the second of its key
    PAIR_SENSOR = 1 << 1,
    PAIR_MARKED = 1 << 2, // it has been found in the frame of the touch_diff
} pair_flag;

typedef union pair_key {
    physd_body_id ids[2];
    hash_key key;
} pair_key;

// The key is the same whichever of the two comes first.
static hash_entry pair_entry(physd_body_id a, physd_body_id b, bool sensor) {
    const bool swapped = b.slot < a.slot;
    return (hash_entry){(pair_key){{swapped ? b : a, swapped ? a : b}}.key,
                        {(swapped ? PAIR_SWAPPED : 0) | (sensor ? PAIR_SENSOR : 0)}};
}

// The user bits are kept for an end that has to be inferred, when its bodies may have gone.
static bool note_begun(event_reader *r, const physd_event *e) {
    if (((e->user_a || e->user_b) && !hash_reserve(&r->users, r->users.count + 2)) ||
        !hash_add(&r->begun, pair_entry(e->a, e->b, e->sensor)))
        return false;
    if (e->user_a)
        hash_add(&r->users, (hash_entry){(pair_key){{e->a, e->b}}.key, .bits = e->user_a});
    if (e->user_b)
        hash_add(&r->users, (hash_entry){(pair_key){{e->b, e->a}}.key, .bits = e->user_b});
    return true;
}

static uint64_t take_user(event_reader *r, physd_body_id own, physd_body_id other) {
    hash_entry *entry = hash_find(&r->users, (pair_key){{own, other}}.key);
    const uint64_t user = entry ? entry->bits : 0;
    if (entry)
        hash_remove(&r->users, entry);
    return user;
}

// Forgets a pair that has begun, and returns the end for it.
static physd_event note_ended(event_reader *r, hash_entry *entry, uint32_t epoch, uint64_t tick) {
    const pair_key pair = {.key = entry->key};
    const bool swapped = entry->number & PAIR_SWAPPED, sensor = entry->number & PAIR_SENSOR;
    const physd_body_id a = pair.ids[swapped], b = pair.ids[!swapped];
    hash_remove(&r->begun, entry);
    physd_event end = {PHYSD_EVENT_END, epoch, tick, a, b, .sensor = sensor};
    end.user_a = take_user(r, a, b);
    end.user_b = take_user(r, b, a);
    return end;
}

// An event that the physics did not raise, or that was lost.
static void infer(results *out, physd_event event) {
    results_add(out, &event, sizeof event);
}

// Hands on the next event, or else the begin or end that has to come before it. Like the other
// steps, it gives one event at most, and returns false for want of memory.
static bool take_next(physd_connection *c, results *out) {
    event_reader *r = &c->events;
    union {
        physd_event event;
        uint64_t words[FRAMES_MAX_STRIDE / sizeof(uint64_t)];
    } copy;
    if (!frames_read_event(&c->frames, r->next, &copy)) {
        const uint64_t next = min_u64(oldest_readable(c), c->mirror.summary.events);
        r->missed += next - r->next;
        r->next = next;
        r->has_gap = true;
        return true;
    }
    const physd_event *e = &copy.event;
    if (e->kind == PHYSD_EVENT_BEGIN || e->kind == PHYSD_EVENT_END) {
        const hash_entry pair = pair_entry(e->a, e->b, e->sensor);
        hash_entry *entry = hash_find(&r->begun, pair.key);
        if (e->kind == PHYSD_EVENT_END && entry && (entry->number & ~PAIR_MARKED) == pair.number) {
            note_ended(r, entry, e->epoch, e->tick);
        } else if (entry) {
            infer(out, note_ended(r, entry, e->epoch, e->tick));
            return true;
        } else if (!note_begun(r, e)) {
            return false;
        } else if (e->kind == PHYSD_EVENT_END) {
            infer(out,
                  (physd_event){PHYSD_EVENT_BEGIN, e->epoch, e->tick, e->a, e->b,
                                .sensor = e->sensor, .user_a = e->user_a, .user_b = e->user_b});
            return true;
        }
    }
    results_add(out, e, sizeof *e);
    r->next++;
    return true;
}

// ---- Closing a gap ------------------------------------------------------------------------------

static void start_diff(event_reader *r, const mirror *m) {
    hash_table *begun = &r->begun;
    r->diff = (touch_diff){.serial = m->summary.serial, .ended = begun->count};
    for (uint32_t i = 0, left = begun->count; left > 0; i++) {
        if (begun->entries[i].key.first) {
            begun->entries[i].number &= ~PAIR_MARKED;
            left--;
        }
    }
    for (uint32_t i = 0; i < m->touches_used && r->diff.ended > 0; i++) {
        const touch_row *row = mirror_row(m, TABLE_TOUCH, i);
        const hash_entry pair = pair_entry(row->a, row->b, row->sensor);
        hash_entry *entry = row->a.generation ? hash_find(begun, pair.key) : NULL;
        if (entry && entry->number == pair.number) {
            entry->number |= PAIR_MARKED;
            r->diff.ended--;
        }
    }
}

// The ends come first, for a game that knows its pairs by their slots.
static bool take_difference(event_reader *r, const mirror *m, results *out) {
    touch_diff *d = &r->diff;
    const frame_summary *now = &m->summary;
    if (d->serial != now->serial)
        start_diff(r, m);
    if (d->ended > 0) {
        hash_entry *entry = &r->begun.entries[d->next_entry];
        while (!entry->key.first || entry->number & PAIR_MARKED)
            entry = &r->begun.entries[++d->next_entry];
        infer(out, note_ended(r, entry, now->epoch, now->tick));
        d->ended--;
        return true;
    }
    for (; d->next_row < m->touches_used; d->next_row++) {
        const touch_row *row = mirror_row(m, TABLE_TOUCH, d->next_row);
        const hash_entry pair = pair_entry(row->a, row->b, row->sensor);
        if (!row->a.generation || hash_find(&r->begun, pair.key))
            continue;
        const body_row *a = mirror_row(m, TABLE_BODY, row->a.slot),
                       *b = mirror_row(m, TABLE_BODY, row->b.slot);
        const physd_event begin = {PHYSD_EVENT_BEGIN,
                                   now->epoch,
                                   now->tick,
                                   row->a,
                                   row->b,
                                   row->point,
                                   row->normal,
                                   .sensor = row->sensor,
                                   .user_a = a->user,
                                   .user_b = b->user,
                                   .part_a = row->part_a,
                                   .part_b = row->part_b};
        if (!note_begun(r, &begin))
            return false;
        infer(out, begin);
        return true;
    }
    r->has_gap = false;
    return true;
}

physd_status physd_contact_events(physd_connection *c, physd_event *events, uint32_t capacity,
                                  size_t stride, uint32_t *count) {
    event_reader *r = &c->events;
    const frame_summary *now = &c->mirror.summary;
    r->has_gap |= r->lost != now->events_lost || r->epoch != now->epoch;
    r->lost = now->events_lost;
    r->epoch = now->epoch;

    results out = results_in(events, capacity, stride);
    if (r->owes_jump && capacity) {
        infer(&out, r->jump);
        r->owes_jump = false;
    }
    bool has_memory = true;
    while (has_memory && out.count < capacity && (r->next < now->events || r->has_gap))
        has_memory =
            r->next < now->events ? take_next(c, &out) : take_difference(r, &c->mirror, &out);
    *count = out.count;
    if (has_memory || out.count > 0)
        return PHYSD_OK;
    return error_set(&c->error, PHYSD_NO_MEMORY, "there is no memory to keep track of touches");
}
