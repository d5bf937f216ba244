// What the tests of traffic share. They go through the client library, as a game does.
#pragma once

#include "tests/contract/contract.h"
#include "tests/scenes/showcase.h"

#define NOBODY PHYSD_NO_INDEX
#define NUMBERS(...) \
    physd_numbers((const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)

enum { SECOND = 60, STEP = 4 }; // in ticks

#define TRAFFIC_SUITE(suite) TestSuite(suite, .fini = clean_up, .timeout = 120)

// The body that follows gets an embedded world as `c`, and must leave no refusal unread.
#define TRAFFIC_TEST(suite, rule)                 \
    static void rule(physd_connection *c);        \
    Test(suite, rule) {                           \
        physd_connection *c = connect_embedded(); \
        rule(c);                                  \
        disconnect(c);                            \
    }                                             \
    static void rule(physd_connection *c)

// Expects the order that `call` gives to be refused, at once or by the world, with this in the
// message, and to change nothing.
#define REFUSED(c, status, text, call)                      \
    do {                                                    \
        const uint64_t hash_before = hash_of(c);            \
        expect_reason(c, call, status, text, __LINE__);     \
        cr_assert_eq(hash_of(c), hash_before, "%s", #call); \
    } while (0)

void expect_reason(physd_connection *c, physd_status got, physd_status status, const char *reason,
                   int line);
uint64_t hash_of(physd_connection *c);

// Runs a built program, which must succeed, into a private file of this name.
path output_of(const char *program, const char *const *arguments, const char *name);

// ---- Building. Lanes are 3.5 m wide, and the limit is 14 m/s ------------------------------------

void add_road(physd_connection *c, uint32_t road, physd_point from, physd_point to, uint32_t lanes);

// Road 0, from the origin along X. Its right is +Z.
void add_straight(physd_connection *c, double length, uint32_t lanes);

// A left turn of this radius about the origin, from (0, 0, radius), in 64 pieces.
void add_bend(physd_connection *c, uint32_t road, double radius, double angle, uint32_t lanes);

void add_link(physd_connection *c, uint32_t link, uint32_t from, uint32_t from_lane, uint32_t to,
              uint32_t to_lane, uint32_t priority);

// 2 m long, on road 0.
physd_agent_def bike(uint32_t lane, float distance);
void add_bike(physd_connection *c, uint32_t agent, uint32_t lane, float distance);

// Exclusive on road 0, with a closed gate.
physd_zone_def box(float start, float end, const physd_layout_def *layout);

// ---- Reading ------------------------------------------------------------------------------------

physd_traffic tables_at(physd_connection *c, float fraction);

// These wait for the orders so far, and assert that there is such a thing.
physd_agent_state agent_of(physd_connection *c, uint32_t agent);
physd_zone_state zone_of(physd_connection *c, uint32_t zone);
physd_point cell_of(physd_connection *c, uint32_t zone, uint32_t cell);

double apart(physd_point a, physd_point b);

// The worst that a renderer would see of one agent.
typedef struct smoothness {
    double speed;        // m/s
    double acceleration; // m/s^2, from one frame's velocity to the next
    double offset;       // m, from the simulated position
} smoothness;

// Runs the world for that long, and draws the agent at 144 Hz through physd_scatter.
smoothness draw_for(physd_connection *c, uint32_t agent, double seconds);
