#include "server/journal/notes.h"

#include "proto/error.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

uint64_t record_key(const log_record *r) {
    uint64_t key;
    record_copy(r, &key, sizeof key);
    return key;
}

static int by_key(const void *a, const void *b) {
    const journal_note *p = a, *q = b;
    return (p->key > q->key) - (p->key < q->key);
}

journal_note *notes_find(const notes *all, uint64_t key) {
    journal_note *const *found = tfind(&(journal_note){.key = key}, &all->tree, by_key);
    return found ? *found : NULL;
}

void notes_forget(notes *all, journal_note *n) {
    if (!n)
        return;
    tdelete(n, &all->tree, by_key);
    *(n->previous ? &n->previous->next : &all->first) = n->next;
    if (n->next)
        n->next->previous = n->previous;
    all->bytes -= n->content.size;
    buffer_release(&n->content);
    free(n);
}

void notes_clear(notes *all) {
    while (all->first)
        notes_forget(all, all->first);
}

// Most notes never grow, so a new one gets no more room than it needs.
static journal_note *create(notes *all, uint64_t key, size_t size) {
    journal_note *n = malloc(sizeof *n);
    if (!n)
        return NULL;
    *n = (journal_note){key, .next = all->first,
                        .content = {malloc(size + 1), .capacity = size + 1}};
    if (!n->content.bytes || !tsearch(n, &all->tree, by_key)) {
        free(n->content.bytes);
        free(n);
        return NULL;
    }
    if (all->first)
        all->first->previous = n;
    return all->first = n;
}

physd_status notes_follow(notes *all, const log_record *r, physd_error *error) {
    if (r->kind < RECORD_NOTE || r->kind > RECORD_FORGET || r->size < sizeof(uint64_t))
        return PHYSD_OK;
    const uint64_t key = record_key(r);
    const size_t size = r->size - sizeof key;
    journal_note *n = notes_find(all, key);
    if (r->kind != RECORD_NOTE_MORE) {
        notes_forget(all, n);
        n = r->kind == RECORD_NOTE ? create(all, key, size) : NULL;
    }
    if (!n && r->kind != RECORD_NOTE)
        return PHYSD_OK;
    void *room = n ? buffer_extend(&n->content, size) : NULL;
    if (!room) {
        notes_forget(all, n);
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for the journal's notes");
    }
    memcpy(room, r->bytes + sizeof key, size);
    all->bytes += size;
    return PHYSD_OK;
}
