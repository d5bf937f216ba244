// What the service tells its journal. A change is recorded before any client can see it. Whatever
// is too long for that is first copied into a note, a piece each turn.
#pragma once

#include "server/service/service.h"

// A note that is being written. It begins zeroed.
typedef struct note_draft {
    uint64_t key; // or 0 while there is none
    size_t done;  // of what recording_copy is given
} note_draft;

// Also a question to a law, which could crash it.
static inline bool op_is_recorded(const op_info *info) {
    return op_changes_world(info) || info->role == ROLE_OBSERVED || info->role == ROLE_BYTES;
}

// Whether the client may cause more records now. NULL is for work in the background, which leaves
// the clients their shares.
bool recording_has_room(service *s, peer *p);

// Adds 8 bytes of `head`, unless that is NULL, and then `bytes` to the note, which it begins if
// need be. Returns false if it has to be called again in a later turn.
bool recording_copy(service *s, peer *p, note_draft *note, record_kind kind, const void *head,
                    const buffer *bytes);

// Opens a transaction in which the note takes effect.
void recording_recall(service *s, note_draft note);
void recording_forget(service *s, note_draft *note);

// After a client has changed what a peer_record holds.
void recording_peer(service *s, peer *p);
