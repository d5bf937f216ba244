// One more order costs about the same in a world of ten times the size. The cost is counted in
// instructions, by single-stepping a forked copy of an embedded world.
#include "tests/support/game.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(work, .fini = clean_up, .timeout = 240);

enum { SMALL = 1000, LARGE = 10 * SMALL };

// Gives the order of this index. Returns whether that worked.
typedef bool job(physd_connection *c, uint32_t index);

static uint64_t count_instructions(job *run, physd_connection *c, uint32_t index) {
    const pid_t child = fork_child();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0 || raise(SIGSTOP) != 0)
            _exit(EXIT_FAILURE);
        _exit(run(c, index) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    uint64_t count = 0;
    for (siginfo_t info;
         waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT) == 0 && info.si_code == CLD_TRAPPED;
         count++)
        cr_assert_eq(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
    cr_assert_eq(await_child(child), EXIT_SUCCESS);
    return count;
}

static void expect_steady_cost(job *run) {
    physd_connection *c = connect_embedded();
    uint64_t small = 0;
    for (uint32_t i = 0; i < LARGE; i++) {
        if (i == SMALL)
            small = count_instructions(run, c, i);
        cr_assert(run(c, i));
    }
    const uint64_t large = count_instructions(run, c, LARGE);
    cr_expect_lt(large, small + small / 4, "%llu instructions, against %llu",
                 (unsigned long long)large, (unsigned long long)small);
    disconnect(c);
}

// As `physctl check` builds a scene: a frame for each body, and never a tick.
static bool add_box(physd_connection *c, uint32_t index) {
    const uint32_t column = index % 100, row = index / 100;
    return physd_add_static_box(c, index, POINT(2.0 * column, 0, 2.0 * row), VEC(1, 1, 1), NULL) ==
               PHYSD_OK &&
           physd_wait(c, PHYSD_WAIT_ORDER, physd_last_order(c), PATIENCE_MS) == PHYSD_OK;
}

Test(work, of_a_body_does_not_grow_with_those_added_since_the_last_tick) {
    expect_steady_cost(add_box);
}

// Neighbours swap ticks, so a group of even index belongs just before the one that came last. A
// sorted list would be walked to its end for it.
static bool give_group(physd_connection *c, uint32_t index) {
    return physd_begin_group_at(c, 2 + ((index + 1) ^ 1)) == PHYSD_OK &&
           physd_set_gravity(c, VEC(0, -1, 0)) == PHYSD_OK && physd_end_group(c) == PHYSD_OK;
}

Test(work, of_a_group_out_of_tick_order_does_not_grow_with_those_that_wait) {
    expect_steady_cost(give_group);
}
