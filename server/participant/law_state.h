// What a saved world keeps of the laws, the fields, the fault and the carries. It never changes,
// and shares with other saved worlds the states and the pages of fields that are the same in them.
#pragma once

#include "server/participant/participants.h"

typedef struct field_image {
    _Atomic uint32_t references;
    physd_field layout; // without values
    blob *pages[];      // of FIELD_PAGE physd_fix; NULL for zeros
} field_image;

typedef struct saved_law {
    uint32_t kind;
    char name[PHYSD_LAW_NAME_SIZE];
    blob *settings, *state;
} saved_law;

typedef struct saved_carry {
    carry carry;
    uint32_t slot;
} saved_carry;

// Zeroed, it is that of a world with none of them.
typedef struct law_state {
    saved_law *laws;
    field_image **fields; // by ascending id
    saved_carry *carries; // by ascending slot
    uint32_t law_count, field_count, carry_count;
    physd_fault fault;
} law_state;

// `spares` is the calling thread's recycler, or NULL. A law_state's arrays come from one too.

// All zeros. NULL if there is no memory.
field_image *field_image_create(const physd_field *layout, recycler *spares);
void field_image_release(field_image *image, recycler *spares); // takes NULL

// False if there is no memory. Either way it must be released.
bool law_state_take(participants *all, law_state *out, recycler *spares);
void law_state_release(law_state *k, recycler *spares);

// ---- restore.c ----------------------------------------------------------------------------------

// Refuses a state whose laws or fields are not the world's own, in the same order.
physd_status law_state_check_match(const participants *all, const law_state *k, physd_error *error);

// Does all that can fail: makes the laws and fields that the world lacks, and checks every state.
// They wait in `all->upcoming`, and the world is not changed.
physd_status law_state_prepare(participants *all, const law_state *k, physd_error *error);

// After it has been prepared.
void law_state_restore(participants *all, const law_state *k);
