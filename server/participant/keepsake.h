// What a moment keeps of the laws, the fields, the fault and the carries. It never changes, and
// shares with other moments the states and the pages of fields that are the same in them.
#pragma once

#include "server/participant/participants.h"

typedef struct field_image {
    _Atomic uint32_t references;
    physd_field layout; // without values
    blob *pages[];      // of FIELD_PAGE physd_fix; NULL for zeros
} field_image;

typedef struct kept_law {
    uint32_t kind;
    char name[PHYSD_LAW_NAME_SIZE];
    blob *settings, *state;
} kept_law;

typedef struct kept_carry {
    carry carry;
    uint32_t slot;
} kept_carry;

// Zeroed, it is that of a world with none of them.
typedef struct keepsake {
    kept_law *laws;
    field_image **fields; // by ascending id
    kept_carry *carries;  // by ascending slot
    uint32_t law_count, field_count, carry_count;
    physd_fault fault;
} keepsake;

// `spares` is the calling thread's recycler, or NULL. A keepsake's arrays come from one too.

// All zeros. NULL if there is no memory.
field_image *field_image_create(const physd_field *layout, recycler *spares);
void field_image_release(field_image *image, recycler *spares); // takes NULL

// False if there is no memory. Either way it must be released.
bool keepsake_take(participants *all, keepsake *out, recycler *spares);
void keepsake_release(keepsake *k, recycler *spares);

// ---- restore.c ----------------------------------------------------------------------------------

// Refuses a keepsake whose laws or fields are not the world's own, in the same order.
physd_status keepsake_check_match(const participants *all, const keepsake *k, physd_error *error);

// Does all that can fail: makes the laws and fields that the world lacks, and checks every state.
// They wait in `all->upcoming`, and the world is not changed.
physd_status keepsake_prepare(participants *all, const keepsake *k, physd_error *error);

// After it has been prepared.
void keepsake_put_back(participants *all, const keepsake *k);
