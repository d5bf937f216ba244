// The laws and fields that a rehearsal has made, kept so that its orders need no memory to apply.
#pragma once

#include "server/participant/participant.h"

// First in, first out. It begins zeroed.
typedef struct props {
    struct prop *first, *last;
} props;

// Takes a reference to the law or to the field, whichever is not NULL.
physd_status props_keep(props *all, participant *law, shared_field *field, physd_error *error);

// These give the oldest with its reference, or NULL if it is not one of that kind.
participant *props_take_law(props *all);
shared_field *props_take_field(props *all);

// Tells the laws that were rehearsed on that it is over.
void props_end_rehearsal(const props *all);
void props_clear(props *all);
