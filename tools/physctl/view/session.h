// One open page. It has a connection of its own, and asks for each frame when it is ready to draw
// it. So a slow page skips frames instead of queueing them, and a hidden one costs nothing.
#pragma once

#include "tools/physctl/physctl.h"
#include "tools/physctl/view/message.h"
#include "tools/physctl/view/records.h"

#include <cjson/cJSON.h>

enum { SESSION_FETCHES = 64 }; // shapes under way: no more than the page can build in a frame

#define NO_SLOT UINT32_MAX

typedef struct slice_wish {
    uint32_t wanted, field, axis, layer;
} slice_wish;

// What the page wants in a frame.
typedef struct wishes {
    physd_point focus; // what it looks at: floats are sent as seen from here
    uint32_t selected; // or NO_SLOT
    bool contacts, joints, casts;
    slice_wish slice;
} wishes;

typedef struct shown_bodies {
    struct shown_body *by_slot;
    uint32_t *present, *moving; // slots
    uint32_t present_count, moving_count;
} shown_bodies;

typedef struct shown_actors {
    buffer troupe, former; // as gathered in this round, and in the one before
    buffer by_number;
    uint64_t round;
    uint32_t first_slot;
} shown_actors;

typedef struct pavement {
    buffer section; // the last that was sent
    uint64_t made_ns;
    bool stale;
} pavement;

typedef struct shape_fetches {
    struct shape_fetch {
        physd_ticket ticket;
        uint32_t slot;
    } queue[SESSION_FETCHES];
    uint64_t asked, answered;
} shape_fetches;

typedef struct slice_fetch {
    slice_wish wish;
    physd_field_info field;
    physd_ticket ticket; // or 0
    uint64_t asked_ns;
    bool stale;
} slice_fetch;

// What a page has been told of one connection's world. It begins zeroed.
typedef struct sitting {
    physd_connection *c;
    bool controls; // may pause, step and seek

    // Of the frame in hand.
    wishes wishes;
    physd_world_info info;
    uint64_t serial;
    float fraction; // of its tick, at which to draw
    bool is_new;    // the page has not seen it, or not from this focus

    shown_bodies bodies;
    shown_actors actors;
    shape_fetches shapes;
    slice_fetch slice;
    pavement roads, zones;
    uint64_t last_tick;  // the number of the last tick record
    uint64_t last_order; // that changed the clock
    physd_ticket casts;  // or 0
    uint64_t casts_asked_ns;
    buffer joints, contacts, wheels; // the last such sections
    buffer scratch;                  // for the results of one read
} sitting;

typedef struct session {
    const invocation *call;
    sitting world;
    physd_error lost;  // why there is no connection
    uint64_t retry_ns; // when to look for the daemon again
    physd_error refusal;
    message reply;
} session;

// Makes `reply`. False for a request that no page would send, or for want of memory.
bool session_answer(session *s, const char *request, size_t size);
void session_free(session *s);

// Runs one of the client's reads of a list. The items last until the next; none, on a failure.
typedef physd_status list_read(const sitting *world, void *items, uint32_t capacity,
                               uint32_t *count);
void *read_list(sitting *world, list_read *read, size_t item_size, uint32_t *count);

static inline physd_vec3 seen_from(physd_point focus, physd_point p) {
    return (physd_vec3){(float)(p.x - focus.x), (float)(p.y - focus.y), (float)(p.z - focus.z)};
}

// ---- The parts of a frame -----------------------------------------------------------------------

// bodies.c
physd_status bodies_open(sitting *world, physd_error *error);
void bodies_close(sitting *world);
void send_bodies(sitting *world, message *m);

// actors.c
void send_actors(sitting *world, message *m);
void actors_close(sitting *world);
void write_selected_actor(json_writer *w, sitting *world);

// roads.c
void send_roads(sitting *world, message *m);

// fields.c
void send_slice(sitting *world, message *m);

// shapes.c
void fetch_shape(sitting *world, uint32_t slot, message *m);
void send_shapes(sitting *world, message *m);

// overlays.c
void send_joints(sitting *world, message *m);
void send_contacts(sitting *world, message *m);
void send_wheels(sitting *world, message *m);
void send_casts(sitting *world, message *m);
void send_ticks(sitting *world, message *m);
const physd_joint_state *read_joints(sitting *world, uint32_t *count);
const physd_contact *read_selected_contacts(sitting *world, uint32_t *count);

// report.c
void send_report(session *s);
