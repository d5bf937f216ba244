// The caller's own changes that no frame reflects yet, laid over the mirror so that they show at
// once. Each aspect of a slot remembers the order that set it, and lapses when that is settled.
// So a refusal needs no undoing, and a body that is steered every frame still shows its real place.
#pragma once

#include "client/mirror/mirror.h"

typedef enum aspect {
    ASPECT_EXISTENCE, // all that a shape or a joint has
    ASPECT_POSITION,
    ASPECT_ROTATION,
    ASPECT_VELOCITY,
    ASPECT_ANGULAR_VELOCITY,
    ASPECT_TYPE,
    ASPECT_SHAPE,
    ASPECT_MASS,
    ASPECT_LAYER,
    ASPECT_MASK,
    ASPECT_USER,
    ASPECT_SENSOR,
    ASPECT_MEDIUM,
    ASPECT_LABEL,
    ASPECT_GROUP,
    ASPECT_ENABLED,
    ASPECT_QUERY_ONLY,
    ASPECT_ASLEEP,
    ASPECT_INERTIA, // and the centre of mass
    ASPECT_MOVE,    // how a character's move ended, once that is polled
    ASPECT_COUNT,
} aspect;

typedef struct pending_slot {
    uint32_t slot;
    uint32_t aspects; // a bit for each that counts
    occupant occupant;
    uint64_t set_by[ASPECT_COUNT];
    physd_body_state body;
    physd_point moved_to; // apart from `body`, since a later teleport may yet be cancelled
    bool grounded;
} pending_slot;

typedef struct pending_slots {
    pending_slot *entries; // dense
    uint32_t count;
    uint32_t *entry_of_slot; // its index plus one, or 0
} pending_slots;

// The physics takes a group's orders long before it may apply them.
typedef struct pending_group {
    uint64_t first, last; // order numbers
    uint64_t serial;      // of the first frame that shows its outcome; UINT64_MAX until known
} pending_group;

enum { PENDING_MAX_GROUPS = 1 << 22 };

typedef struct pending {
    pending_slots kinds[SLOT_KIND_COUNT];
    uint64_t cleared_by;   // a `clear` that hides all that is in the mirror, or 0
    pending_group *groups; // ascending
    uint32_t group_count;
    buffer group_room;
} pending;

pending pending_reserve(space *s, const mirror *m, size_t first_bytes);

physd_status pending_make_room_for_group(pending *p, physd_error *error);

// Predicts what an order that was just sent will do.
void pending_note(pending *p, mirror *m, const order *o, order_subject subject, uint64_t number);

// Shows the outcome of the move `number`, unless the mirror, which has taken `orders`, already
// does.
void pending_note_move(pending *p, mirror *m, const physd_moved *moved, uint64_t number,
                       uint64_t orders);

void pending_group_settles(pending *p, uint64_t first, uint64_t serial);

// Drops what the mirror, which has taken `orders` of them, now shows for itself.
void pending_lapse(pending *p, mirror *m, uint64_t orders);

// ---- The mirror with the changes laid over it ---------------------------------------------------

static inline const pending_slot *pending_find(const pending *p, slot_kind kind, uint32_t slot) {
    const pending_slots *slots = &p->kinds[kind];
    const uint32_t entry = slots->count ? slots->entry_of_slot[slot] : 0;
    return entry ? &slots->entries[entry - 1] : NULL;
}

static inline bool pending_has(const pending_slot *entry, aspect a) {
    return entry->aspects & 1U << a;
}

// Whether it is the caller's own add or remove that decides who is in the slot.
static inline bool pending_decides(const pending *p, slot_kind kind, uint32_t slot) {
    const pending_slot *entry = pending_find(p, kind, slot);
    return entry && pending_has(entry, ASPECT_EXISTENCE);
}

occupant pending_occupant(const pending *p, const mirror *m, slot_kind kind, uint32_t slot);

// Whether the id, of any slot, names something. If so, gives it its true generation.
bool pending_resolve(const pending *p, const mirror *m, slot_kind kind, any_id *id);

// Of a slot that is occupied.
physd_body_state pending_body(const pending *p, const mirror *m, uint32_t slot);
