// What a test needs to play the game: connections, checked calls, and a few stock bodies.
#pragma once

#include "client/physd.h"
#include "tests/support/daemon.h"

enum { PATIENCE_MS = 50000 }; // for what is bound to happen; the suites' time-out is a minute

#define POINT(x, y, z) ((physd_point){x, y, z})
#define VEC(x, y, z) ((physd_vec3){x, y, z})

// These two report the caller's line, and the connection's last error.
#define EXPECT(c, status, call) expect_status(c, status, call, #call, __FILE__, __LINE__)
#define MUST(c, call) EXPECT(c, PHYSD_OK, call)

void expect_status(const physd_connection *c, physd_status expected, physd_status got,
                   const char *call, const char *file, int line);

physd_connection *connect_with(physd_options options);
physd_connection *connect_to_daemon(void);
physd_connection *connect_embedded(void);
physd_connection *connect_to_host(const struct physd_host *host);

// Asserts that nothing was lost, and that no refusal is unread.
void disconnect(physd_connection *c);

// Waits until reads see all orders, and asserts that none was refused.
void settle(physd_connection *c);
void run_ticks(physd_connection *c, uint32_t ticks);

// Waits likewise, and asserts that the next refusal is this one.
physd_error expect_refusal(physd_connection *c, physd_status status, uint64_t order);

// Waits until reads see all that the physics has done so far, for whichever client.
void catch_up(physd_connection *c);
void await_clients(physd_connection *c, uint32_t count); // besides the caller

physd_journal_info journal_of(physd_connection *c); // after an update
physd_frame_info frame_of(const physd_connection *c);
physd_world_info world_of(const physd_connection *c);
physd_counter_values counters_of(physd_connection *c);
physd_body_state state_of(physd_connection *c, physd_body_id body);

// Takes the unread events up to the next one of this kind. False if there is none.
bool skip_to_event(physd_connection *c, physd_event_kind kind, physd_event *out);

bool same_body(physd_body_id a, physd_body_id b);

// 200 m across, with its top at y = 0.
physd_body_id add_ground(physd_connection *c, uint32_t slot);

// A dynamic unit cube of 1 kg.
physd_body_id add_cube(physd_connection *c, uint32_t slot, physd_point position);

// Unit cubes 2 m apart along X from the origin, in the slots from 0.
void add_static_row(physd_connection *c, uint32_t count);

// From 100 m above the place, straight down.
physd_ticket ask_down(physd_connection *c, double x, double z);
physd_hit await_hit(physd_connection *c, physd_ticket ticket);

physd_ticket ask_move(physd_connection *c, physd_body_id character, physd_vec3 delta);
physd_moved await_moved(physd_connection *c, physd_ticket ticket);

// A level mesh at y = 0 of `side` by `side` unit cells, from the origin along X and Z.
physd_shape_def make_floor_mesh(uint32_t side);
void free_mesh(const physd_shape_def *mesh);
