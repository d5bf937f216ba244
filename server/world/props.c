#include "server/world/props.h"

#include "proto/error.h"

#include <stdlib.h>

typedef struct prop {
    struct prop *next;
    participant *law;
    shared_field *field;
} prop;

physd_status props_keep(props *all, participant *law, shared_field *field, physd_error *error) {
    prop *kept = malloc(sizeof *kept);
    if (!kept)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to try the order");
    *kept = (prop){NULL, law, field};
    ++*(law ? &law->references : &field->references);
    *(all->first ? &all->last->next : &all->first) = kept;
    all->last = kept;
    return PHYSD_OK;
}

static prop take(props *all) {
    const prop oldest = *all->first;
    free(all->first);
    all->first = oldest.next;
    return oldest;
}

participant *props_take_law(props *all) {
    return all->first && all->first->law ? take(all).law : NULL;
}

shared_field *props_take_field(props *all) {
    return all->first && all->first->field ? take(all).field : NULL;
}

void props_end_rehearsal(const props *all) {
    for (const prop *p = all->first; p; p = p->next)
        if (p->law)
            participant_end_rehearsal(p->law);
}

void props_clear(props *all) {
    while (all->first) {
        const prop oldest = take(all);
        if (oldest.law)
            participant_release(oldest.law);
        else
            field_release(oldest.field);
    }
}
