// It is among the tests of traffic, which alone reach every table of kernels.
#include "client/traffic/scatter.h"
#include "server/features/contact/bundle.h"
#include "server/features/joint/bundle.h"
#include "tests/traffic/street.h"

#include <sys/mman.h>
#include <unistd.h>

TRAFFIC_SUITE(isa);

#if defined(__x86_64__)

// Traffic's own header has names that clash with the solver's.
extern const char block_step_kernels_avx2[sizeof(void (*)(void))];

// After this, a call through the table crashes the test.
static void erase(const void *table, size_t size) {
    const size_t lead = (uintptr_t)table % (size_t)sysconf(_SC_PAGESIZE);
    char *page = (char *)table - lead;
    cr_assert_eq(mprotect(page, lead + size, PROT_READ | PROT_WRITE), 0);
    explicit_bzero(page + lead, size);
}

#define ERASE(table) erase(&(table), sizeof(table))

Test(isa, with_generic_chosen_no_kernel_runs_in_avx2) {
    ERASE(tree_kernels_avx2);
    ERASE(body_kernels_avx2);
    ERASE(contact_kernels_avx2);
    ERASE(joint_kernels_avx2);
    ERASE(block_step_kernels_avx2);
    ERASE(scatter_kernels_avx2);
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.simd = "generic";
    physd_connection *c = connect_with(options);

    add_ground(c, 0);
    const physd_body_id lower = add_cube(c, 1, POINT(0, 1, 0)),
                        upper = add_cube(c, 2, POINT(0, 3, 0));
    const physd_joint_def weld = physd_joint_defaults(PHYSD_JOINT_FIXED, lower, upper);
    MUST(c, physd_add_joint(c, 0, &weld, NULL));
    add_straight(c, 1000, 1);
    for (uint32_t agent = 0; agent < PHYSD_AGENT_BLOCK; agent++)
        add_bike(c, agent, 0, 10 * (float)agent);
    run_ticks(c, 2 * SECOND);

    ASSERT_NEAR(state_of(c, lower).position.y, 0.5, 0.01);
    ASSERT_NEAR(await_hit(c, ask_down(c, 0, 0)).point.y, 3, 0.01);
    physd_transform drawn[PHYSD_AGENT_BLOCK];
    const physd_traffic tables = tables_at(c, 1);
    physd_scatter(&tables, POINT(0, 0, 0), 0, PHYSD_AGENT_BLOCK, drawn);
    cr_assert_gt(drawn[0].position.x, 1);
    disconnect(c);
}

#endif
