#include "server/world/orders/prebuilt.h"

#include "proto/error.h"

#include <stdlib.h>

typedef struct prebuilt_item {
    struct prebuilt_item *next;
    participant *law;
    shared_field *field;
} prebuilt_item;

physd_status prebuilt_add(prebuilt *all, participant *law, shared_field *field,
                          physd_error *error) {
    prebuilt_item *kept = malloc(sizeof *kept);
    if (!kept)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to try the order");
    *kept = (prebuilt_item){NULL, law, field};
    ++*(law ? &law->references : &field->references);
    *(all->first ? &all->last->next : &all->first) = kept;
    all->last = kept;
    return PHYSD_OK;
}

static prebuilt_item take(prebuilt *all) {
    const prebuilt_item oldest = *all->first;
    free(all->first);
    all->first = oldest.next;
    return oldest;
}

participant *prebuilt_take_law(prebuilt *all) {
    return all->first && all->first->law ? take(all).law : NULL;
}

shared_field *prebuilt_take_field(prebuilt *all) {
    return all->first && all->first->field ? take(all).field : NULL;
}

void prebuilt_end_dry_run(const prebuilt *all) {
    for (const prebuilt_item *p = all->first; p; p = p->next)
        if (p->law)
            participant_end_rehearsal(p->law);
}

void prebuilt_clear(prebuilt *all) {
    while (all->first) {
        const prebuilt_item oldest = take(all);
        if (oldest.law)
            participant_release(oldest.law);
        else
            field_release(oldest.field);
    }
}
