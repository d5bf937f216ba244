// What stands between a connection and a host's callbacks. Orders reach it as structs, through no
// ring. It publishes frames as the physics does, so that reads are the same in every place.
#pragma once

#include "client/connection.h"
#include "client/host/registry.h"
#include "client/host/staging.h"
#include "client/physd_host.h"
#include "shm/pace.h"

typedef struct host_body {
    uint64_t move;          // the order that it follows as a kinematic body, or 0
    uint64_t disturbed;     // the first tick after an order changed it
    float impact_threshold; // 0 for none
    uint32_t joints;
    bool owned; // it goes when the connection closes
} host_body;

typedef struct host_touch {
    uint64_t tick;      // at which it was last reported
    uint32_t next_free; // an index plus one, or 0
    uint32_t points;    // reported at that tick
    bool begun;
    uint64_t users[2]; // of a and b, at the last tick
} host_touch;

// The touches, found by their pair of slots. Their rows are in TABLE_TOUCH.
typedef struct touch_index {
    host_touch *all;
    hash_table by_slots;
    uint32_t used, free;
    bool orphaned; // some may be of bodies that have gone
} touch_index;

typedef struct host_group {
    struct host_group *next;
    uint64_t number; // of its begin_group; 0 while none is open
    uint64_t tick;
    bool has_tick;
    buffer records; // each after its order's number and its size
} host_group;

struct host {
    physd_host table;
    bool is_open;
    physd_connection *client;
    space space;

    registry registry;
    host_body *bodies;
    touch_index touches;
    buffer drives; // forces and kinematic moves that last
    bool owns_new_bodies;

    host_group group, *early_groups;
    buffer arena;   // for an order that was kept as a record
    buffer renewed; // the record of the order in hand, if its shape is of another release
    buffer answer;  // a reply, and its items

    staging staging;
    peer_row peer;
    pace pace;
    uint64_t bytes_copied;
};

typedef enum report_kind {
    REPORT_NEAREST,
    REPORT_HITS,
    REPORT_FOUND,
    REPORT_MOVED,
    REPORT_TOUCHES,
} report_kind;

struct physd_report {
    host *host;
    report_kind kind;
    const physd_filter *filter; // or NULL
    physd_hit nearest;
    bool failed; // for want of memory
};

static inline uint64_t host_tick(const host *h) {
    return h->staging.summary.tick;
}

static inline bool host_has_body(const host *h, uint32_t slot) {
    return slot < h->registry.capacities[SLOT_BODY] && h->registry.slots[SLOT_BODY][slot].present;
}

static inline physd_body_id host_body_id(const host *h, uint32_t slot) {
    return (physd_body_id){slot, h->registry.slots[SLOT_BODY][slot].generation};
}

// ---- host.c -------------------------------------------------------------------------------------

// Carries out an order, whatever group is open, and hands its answer or refusal to the connection.
void host_serve(host *h, const order *o, uint64_t number);

void host_refuse(host *h, uint64_t number, const physd_error *error);
uint64_t host_user(const host *h, physd_body_id body); // 0 for a zeroed id
void host_raise(host *h, physd_event event);
void host_publish(host *h);

// A place's `show`: runs the ticks that are due, and publishes what has changed.
void host_show(void *context);

// ---- support.c ----------------------------------------------------------------------------------

// Copies a table of any release, and refuses one that lacks what it cannot do without.
physd_status host_adopt_table(const physd_host *given, physd_host *out, physd_error *error);

// PHYSD_UNSUPPORTED, with what is missing, if the engine cannot do the checked order.
physd_status host_supports(const host *h, const order *o, physd_error *error);
physd_status host_lacks(const host *h, const char *what, physd_error *error);

// Words what a callback returned as a refusal.
physd_status host_explain(const host *h, physd_status status, physd_error *error);

// ---- changes.c ----------------------------------------------------------------------------------

// Of an order of ROLE_ORDER that is in the registry.
physd_status host_apply(host *h, const order *o, uint64_t number, physd_error *error);

void host_read_body(host *h, uint32_t slot);
void host_remove_body(host *h, uint32_t slot);

// Reads all that a tick has changed.
void host_read_world(host *h);

// ---- drives.c -----------------------------------------------------------------------------------

physd_status host_apply_force(host *h, const apply_force_order *o, physd_error *error);
physd_status host_move_kinematic(host *h, const move_kinematic_order *o, uint64_t number,
                                 physd_error *error);

// After a tick: stops the bodies that have arrived, and applies the forces that last.
void host_drive_on(host *h);

// ---- questions.c --------------------------------------------------------------------------------

physd_status host_answer(host *h, const order *o, uint64_t number, physd_error *error);

// ---- touches.c ----------------------------------------------------------------------------------

// Asks the engine what touches after a tick, and raises the events that follow from it.
void host_read_touches(host *h);

// Ends the touches of bodies that have gone.
void host_end_orphans(host *h);

// ---- groups.c -----------------------------------------------------------------------------------

// Keeps a checked order in the open group.
physd_status host_group_keep(host *h, const order *o, uint64_t number, physd_error *error);
void host_group_end(host *h, bool cancel);
void host_groups_apply_due(host *h);
void host_groups_free(host *h);
