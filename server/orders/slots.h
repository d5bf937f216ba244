// Slots as a check sees them: as they are, or, in a dry run, as the orders before would leave them.
//
// A check looks at a slot only through its view, and notes what its order does to that. Outside a
// dry run a note is dropped, since the order itself follows at once.
#pragma once

#include "server/orders/request.h"

// Every view begins with this.
typedef struct slot_view {
    uint32_t generation;
    uint32_t serial; // tells the occupants within one dry run apart; 0 for one from before it
    bool present;
} slot_view;

typedef struct slot_type {
    saved_kind kind;
    const char *noun, *flag; // that raises the capacity
    size_t view_size;
    // Fills in a view from the world, or from what it has been rewound to.
    void (*look)(const request *r, uint32_t slot, void *view);
    // In a dry run: whether it has gone with something else. May be NULL.
    bool (*is_orphaned)(const request *r, const void *view);
} slot_type;

// What the slot held in the world that the dry run has been rewound to; or NULL.
static inline const void *rewound_slot(const request *r, saved_kind kind, uint32_t slot) {
    return r->dry_run->rewound ? record_contents(record_tree_get(r->dry_run->rewound[kind], slot))
                               : NULL;
}

void view_slot(const request *r, const slot_type *type, uint32_t slot, void *view);
void note_slot(const request *r, const slot_type *type, uint32_t slot, const void *view);

// `name` is that of the order's field.
physd_status check_slot_range(const request *r, const slot_type *type, uint32_t slot,
                              const char *name);

// Refuses a slot out of range, an empty one and a stale generation.
physd_status find_slot(const request *r, const slot_type *type, any_id id, const char *name,
                       void *view);

// The same, and notes that it is empty. `view` is only room.
physd_status vacate_slot(const request *r, const slot_type *type, any_id id, void *view);

// Refuses a slot that is out of range or taken. Else begins the view of its new occupant.
physd_status claim_slot(const request *r, const slot_type *type, any_id id, void *view);

void dry_run_reserve(dry_run *d, memory *m, const slot_type *type, const slot_ids *ids);
void dry_run_note_clear(dry_run *d);
void dry_run_reset(dry_run *d);

// ---- Bodies, which most orders name -------------------------------------------------------------

typedef struct body_view {
    slot_view slot;
    uint8_t type;
    bool solid, character, has_vehicle;
    bool reshaped; // by the dry run, which then holds its shape and scale, or a character's draft
    bool has_inside, sensor, filled; // with a medium
} body_view;

extern const slot_type body_slots;

physd_status find_body(const request *r, physd_body_id id, const char *name, body_view *view);

// For the `apply` of an add: the id with its generation settled.
physd_body_id new_body_id(const request *r, physd_body_id asked);
