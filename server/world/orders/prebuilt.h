// The laws, fields and shapes that a dry run has made, so that its orders need no memory to apply.
#pragma once

#include "server/collide/shapes/shape.h"
#include "server/participant/participant.h"

// First in, first out. It begins zeroed.
typedef struct prebuilt {
    struct prebuilt_item *first, *last;
} prebuilt;

// Takes a reference to the law or to the field, whichever is not NULL.
physd_status prebuilt_add(prebuilt *all, participant *law, shared_field *field, physd_error *error);
physd_status prebuilt_add_shape(prebuilt *all, const shape *s, physd_error *error);

// These give the oldest with its reference, or NULL if it is not one of that kind.
participant *prebuilt_take_law(prebuilt *all);
shared_field *prebuilt_take_field(prebuilt *all);
shape prebuilt_take_shape(prebuilt *all); // or one without a geometry

// Tells the laws that took part in the dry run that it is over.
void prebuilt_end_dry_run(const prebuilt *all);
void prebuilt_clear(prebuilt *all);
