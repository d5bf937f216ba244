// What a world and a client reserve follows their size, and stays out of a core dump.
#include "tests/support/game.h"

#include "client/physd_host.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

TestSuite(address_space, .fini = clean_up, .timeout = 60);

typedef struct space_mib {
    uint64_t reserved, dumped;
} space_mib;

static space_mib space_of(pid_t process) {
    char line[512];
    snprintf(line, sizeof line, "/proc/%d/smaps", process);
    FILE *file = fopen(line, "r");
    cr_assert(file);
    uint64_t size_kib = 0, reserved_kib = 0, dumped_kib = 0;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, "Size:", 5) == 0)
            reserved_kib += size_kib = strtoull(line + 5, NULL, 10);
        if (strncmp(line, "VmFlags:", 8) == 0 && strstr(line, " rd") && !strstr(line, " dd"))
            dumped_kib += size_kib;
    }
    fclose(file);
    return (space_mib){reserved_kib >> 10, dumped_kib >> 10};
}

static void play(physd_connection *c) {
    add_ground(c, PHYSD_FREE_SLOT);
    add_cube(c, PHYSD_FREE_SLOT, POINT(0, 0.5, 0));
    settle(c);
}

static void expect_connection_within(physd_options options, uint64_t mib) {
    const space_mib before = space_of(getpid());
    physd_connection *c = connect_with(options);
    play(c);
    const space_mib after = space_of(getpid());
    cr_expect_lt(after.reserved, before.reserved + mib, "%lu MiB",
                 after.reserved - before.reserved);
    cr_expect_lt(after.dumped, before.dumped + 32, "%lu MiB", after.dumped - before.dumped);
    disconnect(c);
}

static physd_options in_place(physd_place place, uint32_t max_bodies) {
    physd_options options = physd_options_defaults();
    options.place = place;
    options.max_bodies = max_bodies;
    return options;
}

static void expect_daemon_and_client_within(const char *max_bodies, uint64_t mib) {
    const daemon_process d = daemon_start(WORDS("--max-bodies", max_bodies));
    physd_connection *c = connect_to_daemon();
    play(c);
#ifndef __SANITIZE_ADDRESS__ // which reserves terabytes
    const space_mib space = space_of(d.pid);
    cr_expect_lt(space.reserved, mib, "%lu MiB", space.reserved);
    cr_expect_lt(space.dumped, 64, "%lu MiB", space.dumped);
#endif
    expect_connection_within(physd_options_defaults(), mib);
    disconnect(c);
    daemon_stop(&d);
}

Test(address_space, a_default_world_or_client_needs_under_a_gib) {
    expect_connection_within(in_place(PHYSD_PLACE_EMBEDDED, 0), 1024);
    expect_daemon_and_client_within("65536", 1024);
}

Test(address_space, one_of_64_bodies_needs_under_32_mib) {
    expect_connection_within(in_place(PHYSD_PLACE_EMBEDDED, 64), 32);
    expect_daemon_and_client_within("64", 32);
}

static physd_status add_body(void *engine, uint32_t slot, const physd_body_def *def,
                             physd_error *error) {
    (void)engine, (void)slot, (void)def, (void)error;
    return PHYSD_OK;
}

static void remove_body(void *engine, uint32_t slot) {
    (void)engine, (void)slot;
}

static void read_body(void *engine, uint32_t slot, physd_host_body *out) {
    (void)engine, (void)slot, (void)out;
}

Test(address_space, that_of_a_host_follows_its_bodies) {
    physd_offer_host(&(physd_host){.struct_size = sizeof(physd_host),
                                   .name = "idle",
                                   .shape_types = 1 << PHYSD_SHAPE_BOX,
                                   .body_members = UINT32_MAX,
                                   .add_body = add_body,
                                   .remove_body = remove_body,
                                   .read_body = read_body});
    expect_connection_within(in_place(PHYSD_PLACE_HOST, 0), 1024);
    expect_connection_within(in_place(PHYSD_PLACE_HOST, 64), 32);
}

#ifndef __SANITIZE_ADDRESS__ // whose own mappings would be in the way
Test(address_space, the_largest_world_starts) {
    const daemon_process d = daemon_start(WORDS("--manual", "--max-bodies", "16777216"));
    physd_connection *c = connect_to_daemon();
    const physd_body_id last = add_cube(c, 16777215, POINT(0, 0, 0));
    run_ticks(c, 2);
    cr_assert_lt(state_of(c, last).position.y, 0);
    disconnect(c);
    daemon_stop(&d);
}

static void allow_mib_more(pid_t process, uint64_t mib) {
    const struct rlimit limit = {(space_of(process).reserved + mib) << 20, RLIM_INFINITY};
    cr_assert_eq(prlimit(process, RLIMIT_AS, &limit, NULL), 0);
}

// The tables take over 100 MiB: in the law, in the state segment, and twice in the client.
Test(address_space, a_small_world_grows_for_large_tables_or_says_that_it_cannot) {
    static const char settings[] = "{\"max_agents\": 2000000}";
    const daemon_process d = daemon_start(WORDS("--manual", "--max-bodies", "64"));
    physd_connection *c = connect_to_daemon();
    allow_mib_more(getpid(), 20);
    physd_status status = PHYSD_OK;
    physd_error refusal = {0};
    bool lacked_room_to_publish = false;
    for (uint64_t mib = 50; status == PHYSD_OK; mib += 50) {
        allow_mib_more(d.pid, mib);
        MUST(c, physd_add_law(c, "traffic", settings));
        status = physd_sync(c, PATIENCE_MS);
        cr_assert(status || (physd_next_refusal(c, &refusal) && refusal.status == PHYSD_NO_MEMORY));
        lacked_room_to_publish |= strstr(refusal.message, "to publish") != NULL;
    }
    cr_assert(lacked_room_to_publish && status == PHYSD_NO_MEMORY && frame_of(c).stale);
    allow_mib_more(getpid(), 1024);
    settle(c);
    MUST(c, physd_find_law(c, PHYSD_TRAFFIC_KIND, &(uint32_t){0}));
    disconnect(c);
    daemon_stop(&d);
}

Test(address_space, an_order_fails_if_the_backlog_cannot_grow) {
    const daemon_process d = daemon_start(WORDS("--manual", "--max-bodies", "64"));
    physd_connection *c = connect_to_daemon();
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    freeze_child(d.pid);
    allow_mib_more(getpid(), 4);
    uint32_t given = 0;
    while (physd_set_position(c, cube, POINT(given, 0, 0)) == PHYSD_OK)
        given++;
    allow_mib_more(getpid(), 1024);
    cr_assert_eq(physd_last_error(c)->status, PHYSD_NO_MEMORY);
    kill(d.pid, SIGCONT);
    settle(c);
    cr_assert_eq(state_of(c, cube).position.x, given - 1);
    disconnect(c);
    daemon_stop(&d);
}
#endif
