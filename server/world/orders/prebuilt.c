#include "server/world/orders/prebuilt.h"

#include "proto/error.h"

#include <stdlib.h>

typedef struct prebuilt_item {
    struct prebuilt_item *next;
    participant *law;
    shared_field *field;
    shape shape;
} prebuilt_item;

static physd_status add(prebuilt *all, prebuilt_item item, physd_error *error) {
    prebuilt_item *kept = malloc(sizeof *kept);
    if (!kept)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to try the order");
    *kept = item;
    *(all->first ? &all->last->next : &all->first) = kept;
    all->last = kept;
    return PHYSD_OK;
}

physd_status prebuilt_add(prebuilt *all, participant *law, shared_field *field,
                          physd_error *error) {
    TRY(add(all, (prebuilt_item){.law = law, .field = field}, error));
    ++*(law ? &law->references : &field->references);
    return PHYSD_OK;
}

physd_status prebuilt_add_shape(prebuilt *all, const shape *s, physd_error *error) {
    TRY(add(all, (prebuilt_item){.shape = *s}, error));
    shape_retain(s);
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

shape prebuilt_take_shape(prebuilt *all) {
    return all->first && all->first->shape.geometry ? take(all).shape : (shape){0};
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
        else if (oldest.field)
            field_release(oldest.field);
        else
            shape_release(&oldest.shape);
    }
}
