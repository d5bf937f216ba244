// A journal's notes: records that are kept under a key until they are forgotten. They hold what a
// snapshot does not, such as a group that waits for its tick, and what is too long for one record,
// such as a mesh. Each log starts with the notes that are kept at the time.
#pragma once

#include "server/journal/log.h"

// A key has the kind of the note's record in its top byte, and is never 0.
enum { NOTE_NUMBER_BITS = 56 };

static inline uint64_t note_key(record_kind kind, uint64_t number) {
    return (uint64_t)kind << NOTE_NUMBER_BITS | number;
}

static inline uint64_t note_number(uint64_t key) {
    return key & ((UINT64_C(1) << NOTE_NUMBER_BITS) - 1);
}

typedef struct journal_note {
    uint64_t key;
    struct journal_note *previous, *next;
    buffer content;
} journal_note;

static inline log_record note_record(const journal_note *n) {
    return (log_record){(record_kind)(n->key >> NOTE_NUMBER_BITS), n->content.size,
                        n->content.bytes};
}

// It begins zeroed.
typedef struct notes {
    journal_note *first;
    void *tree; // of tsearch
    uint64_t bytes;
} notes;

// The key that a record of the four kinds about notes starts with.
uint64_t record_key(const log_record *r);

// Does what a record says about a note, if anything. Without memory, it forgets the note and fails.
physd_status notes_follow(notes *all, const log_record *r, physd_error *error);

journal_note *notes_find(const notes *all, uint64_t key);
void notes_forget(notes *all, journal_note *n); // `n` may be NULL
void notes_clear(notes *all);
