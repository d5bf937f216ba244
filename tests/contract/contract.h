// A rule of the contract is written once, and runs against a real daemon, an embedded world and two
// hosts. All start empty and in manual stepping.
#pragma once

#include "tests/contract/relay.h"
#include "tests/support/game.h"
#include "tools/examples/ode/ode_host.h"

#include <criterion/criterion.h>
#include <math.h>

#define CONTRACT_SUITE(suite) TestSuite(suite, .fini = clean_up, .timeout = 60)

#define IN_PROCESS(suite, rule, test, connection) \
    Test(suite, test) {                           \
        physd_connection *c = connection;         \
        rule(c);                                  \
        disconnect(c);                            \
    }

// The body that follows gets the connection as `c`, and must leave no refusal unread. This form is
// for what the host place has no callbacks for.
#define CONTRACT(suite, rule)                                     \
    static void rule(physd_connection *c);                        \
    Test(suite, rule##_in_the_daemon) {                           \
        const daemon_process d = daemon_start(WORDS("--manual")); \
        physd_connection *c = connect_to_daemon();                \
        rule(c);                                                  \
        disconnect(c);                                            \
        daemon_stop(&d);                                          \
    }                                                             \
    IN_PROCESS(suite, rule, rule##_embedded, connect_embedded())  \
    static void rule(physd_connection *c)

// Also in a host that has every callback.
#define HOSTED_CONTRACT(suite, rule)                                        \
    static void rule(physd_connection *c);                                  \
    IN_PROCESS(suite, rule, rule##_in_a_host, connect_to_host(&relay_host)) \
    CONTRACT(suite, rule)

// And in ODE too: the rule needs only what that example supports.
#define COMMON_CONTRACT(suite, rule)                                   \
    static void rule(physd_connection *c);                             \
    IN_PROCESS(suite, rule, rule##_in_ode, connect_to_host(&ode_host)) \
    HOSTED_CONTRACT(suite, rule)

#define ASSERT_NEAR(value, expected, tolerance)                                                  \
    cr_assert(fabs((double)(value) - (double)(expected)) <= (tolerance), "%s is %.9g, not %.9g", \
              #value, (double)(value), (double)(expected))

#define LAST_MESSAGE(c) (physd_last_error(c)->message)

static inline void await(physd_connection *c, physd_ticket ticket) {
    MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS));
}

static inline void switch_gravity_off(physd_connection *c) {
    MUST(c, physd_set_gravity(c, VEC(0, 0, 0)));
}
