// Groups: orders that are held until the last has come, checked in a dry run, and applied all or
// none.
#pragma once

#include "server/service/request.h"
#include "server/service/service.h"

// What groups hold, as it counts against the limits.
typedef struct group_usage {
    uint64_t groups, bytes, questions;
} group_usage;

typedef struct group {
    struct group *next; // in a list of the schedule's
    peer *client;       // NULL once it has left; a group that it finished still applies
    uint64_t number;    // of its begin_group
    uint64_t tick;
    uint64_t arrival;       // in the schedule
    uint64_t yielded_to_ns; // the deadline of the tick that it has let go first, or 0
    bool has_tick;
    note_draft note;
    request *first, *last;
    group_usage usage;
    physd_error fault; // the first, with the number to report it under
} group;

void group_begin(peer *p, uint64_t number, const begin_group_order *o);

// Copies the peer's request into the journal's note of its open group, as recording_copy does.
bool group_record(service *s, peer *p);

// Takes the peer's request into its open group, and leaves it another.
void group_add(service *s, peer *p);

// Nothing can interrupt a group, so a large one that would delay the next tick lets that go first,
// and then has all the time until the one after. `end` is the number of its end_group.
bool group_yields_to_tick(const service *s, group *g, uint64_t end);

// Applies the open group, refuses it, or puts it aside for its tick. Returns false, having done
// nothing, if it needs a shared shape that is not built yet.
bool group_end(service *s, peer *p, const end_group_order *o);

// The same for a group whose tick has come.
bool group_settle(service *s, group *g);

// Lets go of all that it holds.
void group_empty(service *s, group *g);

// Puts a group from a journal aside again. PHYSD_GONE means that it was never finished, or is for a
// tick before `first_tick`.
physd_status group_resume(service *s, const journal_note *n, uint64_t first_tick,
                          physd_error *error);

// Its open group goes, and those that it has finished are left to the schedule.
void groups_forget_peer(service *s, peer *p);
