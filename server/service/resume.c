// After a recovery: taking up, from the journal's notes, what clients had left with the last
// daemon.
#include "server/service/parts.h"

#include "proto/error.h"

static physd_status resume_peer(service *s, const journal_note *n, physd_error *error) {
    const log_record r = note_record(n);
    peer_record record;
    record_copy(&r, &record, sizeof record);
    peer *p;
    TRY(roster_hold(s, note_number(n->key), &p, error));
    p->own_note.key = n->key;
    p->row.reserved_first = record.reserved_first;
    p->row.reserved_count = record.reserved_count;
    p->owned.takes_new_bodies = record.owns_new_bodies;
    return PHYSD_OK;
}

// PHYSD_GONE means that the note is of no more use, as that of an order which had not all come.
static physd_status resume(service *s, const journal_note *n, const recovery *r,
                           physd_error *error) {
    switch (note_record(n).kind) {
    case RECORD_PEER:
        return resume_peer(s, n, error);
    case RECORD_OWNED:
        return owned_bodies_resume(s, n, error);
    case RECORD_GROUP:
        // After a second crash, one that is due may be the cause.
        return group_resume(s, n, r->crashed_here_before ? r->tick + 1 : 0, error);
    case RECORD_SHAPE_BUILT:
        TRY(upload_resume(s, n, error));
        return PHYSD_GONE;
    case RECORD_MANUAL:
        return PHYSD_OK;
    default:
        return PHYSD_GONE;
    }
}

physd_status service_resume(service *s, recovery *r, physd_error *error) {
    world_set_generation_floor(s->world, r->generation_floor);
    for (journal_note *n = r->notes.first, *next; n; n = next) {
        next = n->next;
        s->note_count = max_u64(s->note_count, note_number(n->key));
        const physd_status status = resume(s, n, r, error);
        if (status == PHYSD_GONE)
            notes_forget(&r->notes, n);
        else
            TRY(status);
    }
    return PHYSD_OK;
}
