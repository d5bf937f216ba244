#include "server/service/recording.h"

#include "proto/error.h"
#include "server/service/parts.h"

enum { PIECES_A_TURN = 16 }; // about a tenth of a millisecond

// ---- Notes --------------------------------------------------------------------------------------

bool recording_has_room(service *s, peer *p) {
    uint64_t no_share = UINT64_MAX;
    return recorder_has_room(s->recorder, p ? &p->journal_bytes : &no_share) || s->stopping;
}

static void copy_piece(service *s, note_draft *note, record_kind kind, const void *head,
                       const char *bytes, size_t size) {
    char piece[sizeof(uint64_t) + RECORDER_PIECE];
    if (head) {
        memcpy(piece, head, sizeof(uint64_t));
        memcpy(piece + sizeof(uint64_t), bytes, size);
    }
    const bool begins = !note->key;
    if (begins)
        note->key = note_key(kind, ++s->note_count);
    recorder_put(s->recorder, begins ? RECORD_NOTE : RECORD_NOTE_MORE, note->key,
                 head ? piece : bytes, size + (head ? sizeof(uint64_t) : 0));
}

bool recording_copy(service *s, peer *p, note_draft *note, record_kind kind, const void *head,
                    const buffer *bytes) {
    const size_t size = bytes->size & -sizeof(uint32_t); // only a malformed record has more
    if (!s->recorder || (note->done && note->done == size))
        return true;
    for (uint32_t i = 0; i < PIECES_A_TURN; i++) {
        if (!recording_has_room(s, p))
            return false;
        const size_t piece = min_u64(size - note->done, RECORDER_PIECE);
        copy_piece(s, note, kind, note->done ? NULL : head, bytes->bytes + note->done, piece);
        note->done += piece;
        if (note->done == size)
            return true;
    }
    bell_ring(&s->publisher.header->doorbell); // so that the next turn comes at once
    return false;
}

void recording_recall(service *s, note_draft note) {
    recorder_attempt(s->recorder, RECORD_RECALL, note.key, NULL, 0);
}

void recording_forget(service *s, note_draft *note) {
    if (note->key)
        recorder_put(s->recorder, RECORD_FORGET, note->key, NULL, 0);
    *note = (note_draft){0};
}

void recording_peer(service *s, peer *p) {
    const peer_record record = {p->row.reserved_first, p->row.reserved_count,
                                p->owned.takes_new_bodies};
    p->own_note.key = note_key(RECORD_PEER, p->index);
    recorder_put(s->recorder, RECORD_NOTE, p->own_note.key, &record, sizeof record);
}

// ---- The start and the end ----------------------------------------------------------------------

physd_status service_record(service *s, const journal_config *config, physd_error *error) {
    TRY(recorder_open(config, s->world, &s->publisher.header->doorbell, &s->recorder, error));
    recorder_poll(s->recorder, &s->publisher.summary.journal);
    return PHYSD_OK;
}

physd_status service_end_journal(service *s, physd_error *error) {
    if (!s->recorder)
        return PHYSD_OK;
    s->stopping = true;
    uploads_finish(s);
    // The next run must not find the bodies of a game that ended a moment before its daemon.
    for (uint32_t i = 0; i < s->roster.count; i++)
        if (atomic_load(&s->roster.active[i]->hung_up))
            owned_bodies_remove(s, s->roster.active[i], NEVER_NS);
    service_publish(s);
    journal_summary *journal = &s->publisher.summary.journal;
    recorder_close(s->recorder, journal);
    s->recorder = NULL;
    s->changed = true;
    if (journal->state != PHYSD_JOURNAL_FAILING)
        return PHYSD_OK;
    *error = journal->trouble;
    return error_prefix(error, "the world could not be saved: ");
}
