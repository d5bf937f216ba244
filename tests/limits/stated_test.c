// Each limit of docs/limits.md on what an order may say, or a connection may hold. The figures are
// written out, so that they cannot drift from the page unnoticed.
#include "tests/limits/sampler.h"

#include "client/submit.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

LIMITS_SUITE(stated);

#define EXPECT_REFUSED(c, status, call, words)                \
    do {                                                      \
        EXPECT(c, status, call);                              \
        assert_contains(physd_last_error(c)->message, words); \
    } while (0)

static void expect_last_refused(physd_connection *c, physd_status status, const char *words) {
    assert_contains(expect_refusal(c, status, physd_last_order(c)).message, words);
}

// A refusal that looked at any item of these would crash, so it is a quick one.
static const void *unreadable(void) {
    return mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// ---- Shapes, grids and questions ----------------------------------------------------------------

static void expect_shape_refused(physd_connection *c, physd_shape_def def, const char *words) {
    EXPECT_REFUSED(c, PHYSD_INVALID, physd_add_shape(c, 0, &def, NULL), words);
}

Test(stated, too_large_a_shape_is_refused_before_it_is_read) {
    physd_connection *c = open_sampler(0);
    const void *none = unreadable();
    static const physd_vec3 corner;
    expect_shape_refused(c, physd_hull(none, 1048577), "points must have at most 1048576");
    expect_shape_refused(c, physd_compound(none, 1025), "children must have at most 1024");
    expect_shape_refused(c, physd_mesh(none, 16777217, none, 1),
                         "vertices must have at most 16777216");
    expect_shape_refused(c, physd_mesh(&corner, 1, none, 16777217),
                         "triangles must have at most 16777216");
    expect_shape_refused(c, physd_heightfield(none, 16777217, 2, 1),
                         "heights must have at most 16777216");
    expect_shape_refused(c, physd_box(1, 1, 100001), "size must be at most 100000");

    const physd_shape_def ball = physd_sphere(1);
    physd_shape_def grid = physd_sdf(&ball, 1);
    grid.size = VEC(4097, 1, 1);
    expect_shape_refused(c, grid, "the limit is 16777216 in all and 4096 on a side");
    grid.size = VEC(257, 256, 256);
    expect_shape_refused(c, grid, "257 by 256 by 256");

    physd_shape_def loop;
    const physd_child itself = {.shape = &loop, .rotation.w = 1};
    loop = physd_compound(&itself, 1);
    expect_shape_refused(c, loop, "nested more than 8 deep");
    cr_assert_eq(physd_last_order(c), 0);
    disconnect(c);
}

Test(stated, so_is_too_large_a_question_field_or_road) {
    physd_connection *c = open_sampler(0);
    const void *none = unreadable();
    physd_ticket ticket;
    EXPECT_REFUSED(c, PHYSD_INVALID,
                   physd_ask_raycasts(c, none, 262145, sizeof(physd_ray), NULL, &ticket),
                   "rays must have at most 262144");
    const physd_filter filter = physd_excluding(none, 1025);
    EXPECT_REFUSED(c, PHYSD_INVALID,
                   physd_ask_overlap_sphere(c, POINT(0, 0, 0), 1, &filter, &ticket),
                   "exclude must have at most 1024");
    EXPECT_REFUSED(c, PHYSD_INVALID,
                   physd_ask_move_character(c, physd_slot(0), VEC(10001, 0, 0), &ticket),
                   "delta must be at most 10000");
    EXPECT_REFUSED(c, PHYSD_INVALID, physd_step(c, 16777217), "ticks must be at most 16777216");
    EXPECT_REFUSED(c, PHYSD_INVALID, physd_set_material(c, 4096, 1, 0, 0), "at most 4095");
    EXPECT_REFUSED(c, PHYSD_INVALID, physd_law_order(c, 0, none, (64 << 20) + 1),
                   "at most 67108864");
    physd_field_def def = grid_field(257, 256, 256);
    EXPECT_REFUSED(c, PHYSD_INVALID, physd_add_field(c, 0, &def), "16777216");
    const physd_road_def road = physd_road_defaults(none, 65537);
    EXPECT_REFUSED(c, PHYSD_INVALID, physd_add_road(c, 0, &road), "at most 65536");
    cr_assert_eq(physd_last_order(c), 0);
    disconnect(c);
}

// ---- A world ------------------------------------------------------------------------------------

Test(stated, a_full_world_names_the_flag_that_raises_its_capacity) {
    physd_connection *c = open_sampler(0);
    const physd_shape_def ball = physd_sphere(1);
    const physd_joint_def rod =
        physd_joint_defaults(PHYSD_JOINT_BALL, physd_slot(0), physd_slot(1));
    add_cube(c, 0, POINT(0, 0, 0));
    for (uint32_t i = 0; i < 16; i++) {
        if (i > 0)
            add_cube(c, PHYSD_FREE_SLOT, POINT(2.0 * i, 0, 0));
        MUST(c, physd_add_shape(c, PHYSD_FREE_SLOT, &ball, NULL));
        MUST(c, physd_apply_force(c, physd_slot(0), VEC(1, 0, 0), NULL, 2));
    }
    for (uint32_t i = 0; i < 16; i++)
        MUST(c, physd_add_joint(c, PHYSD_FREE_SLOT, &rod, NULL));
    EXPECT_REFUSED(c, PHYSD_CAPACITY,
                   physd_add_static_box(c, PHYSD_FREE_SLOT, POINT(0, 0, 0), VEC(1, 1, 1), NULL),
                   "bodies");
    EXPECT_REFUSED(c, PHYSD_CAPACITY, physd_add_shape(c, PHYSD_FREE_SLOT, &ball, NULL), "shapes");
    EXPECT_REFUSED(c, PHYSD_CAPACITY, physd_add_joint(c, PHYSD_FREE_SLOT, &rod, NULL), "joints");
    MUST(c, physd_apply_force(c, physd_slot(0), VEC(1, 0, 0), NULL, 2));
    expect_last_refused(c, PHYSD_CAPACITY, "--max-bodies");
    MUST(c, physd_add_law(c, "traffic", NULL));
    expect_last_refused(c, PHYSD_CAPACITY, "--max-table-mib");
    disconnect(c);

    physd_options options = small_options();
    options.max_bodies = 16777217;
    physd_error error;
    cr_assert_eq(physd_connect(&options, &c, &error), PHYSD_INVALID);
    assert_contains(error.message, "max-bodies must be from 1 to 16777216");
}

Test(stated, a_world_holds_64_laws_and_256_fields) {
    physd_connection *c = open_sampler(0);
    for (uint32_t i = 0; i <= 64; i++)
        MUST(c, physd_add_law(c, "drag_medium", "{\"mass\": 1}"));
    expect_last_refused(c, PHYSD_CAPACITY, "at most 64 laws");
    const physd_field_def def = grid_field(8, 8, 8);
    for (uint32_t i = 0; i <= 256; i++)
        MUST(c, physd_add_field(c, i, &def));
    expect_last_refused(c, PHYSD_CAPACITY, "at most 256 fields");
    disconnect(c);
}

// ---- Files --------------------------------------------------------------------------------------

Test(stated, too_large_a_snapshot_is_refused_before_it_is_read) {
    physd_connection *c = open_sampler(0);
    const path file = private_path("saved");
    MUST(c, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
    cr_assert_eq(truncate(file.text, (16LL << 30) + 1), 0);
    EXPECT_REFUSED(c, PHYSD_CAPACITY, physd_restore_file(c, file.text, PATIENCE_MS, NULL, 0),
                   "saved: it takes 17179869185 bytes, and the limit is 16 GiB");
    disconnect(c);
}

Test(stated, so_is_too_large_an_obj_file) {
    cr_assert_eq(truncate(write_private_file("level.obj", "v 0 0 0\n").text, (1 << 30) + 1), 0);
    const path file = write_private_file(
        "level.json",
        "{\"shapes\": [{\"geometry\": {\"type\": \"mesh\", \"file\": \"level.obj\"}}]}");
    physd_error error;
    cr_assert_neq(scene_load(file.text, &(scene){0}, &error), PHYSD_OK);
    assert_contains(error.message, "1024 MiB");
}

// ---- A connection -------------------------------------------------------------------------------

Test(stated, tickets_and_files_in_flight_are_counted) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    freeze_child(d.pid);
    physd_ticket ticket;
    const int file = memfd_create("snapshot", MFD_CLOEXEC);
    for (int i = 0; i < 16; i++)
        MUST(c, physd_snapshot(c, file, &ticket));
    EXPECT_REFUSED(c, PHYSD_CAPACITY, physd_snapshot(c, file, &ticket),
                   "16 snapshots and restores");
    for (int i = 16; i < 4194304; i++)
        MUST(c, physd_ask_recent_casts(c, &ticket));
    EXPECT_REFUSED(c, PHYSD_CAPACITY, physd_ask_recent_casts(c, &ticket),
                   "4194304 tickets are out");
    MUST(c, physd_set_gravity(c, VEC(0, 0, 0)));
    physd_close(c, 0, NULL);
}

static physd_ticket ask_rays(physd_connection *c, uint32_t count) {
    physd_ray *rays = calloc(count, sizeof *rays);
    for (uint32_t i = 0; rays && i < count; i++)
        rays[i] = (physd_ray){.direction.y = 1, .max_distance = 1};
    physd_ticket ticket;
    MUST(c, physd_ask_raycasts(c, rays, count, sizeof *rays, NULL, &ticket));
    free(rays);
    return ticket;
}

static physd_status poll_any(physd_connection *c, physd_ticket ticket) {
    MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS));
    return physd_poll(c, ticket, &(physd_answer){0}, sizeof(physd_answer));
}

// No tick can run within a group, so this bounds how long a client's questions can put one off.
Test(stated, the_questions_of_a_clients_groups_are_counted_together) {
    physd_connection *c = open_sampler(0);
    MUST(c, physd_begin_group_at(c, 1));
    const physd_ticket most = ask_rays(c, 262144);
    MUST(c, physd_end_group(c));
    for (int round = 0; round < 2; round++) {
        MUST(c, physd_begin_group(c));
        const physd_ticket one_more = ask_down(c, 0, 0);
        MUST(c, physd_end_group(c));
        if (round == 1) {
            MUST(c, poll_any(c, one_more));
            break;
        }
        EXPECT_REFUSED(c, PHYSD_CAPACITY, poll_any(c, one_more), "at most 262144 questions");
        expect_refusal(c, PHYSD_CAPACITY, one_more - 1);
        run_ticks(c, 1);
        MUST(c, poll_any(c, most));
    }
    disconnect(c);
}

Test(stated, waiting_groups_are_counted_even_if_they_are_empty) {
    physd_connection *c = open_sampler(0);
    for (uint32_t i = 0; i <= 262144; i++) {
        MUST(c, physd_begin_group_at(c, 1 + i));
        MUST(c, physd_end_group(c));
    }
    assert_contains(expect_refusal(c, PHYSD_CAPACITY, physd_last_order(c) - 1).message,
                    "at most 262144 groups");
    run_ticks(c, 1);
    MUST(c, physd_begin_group_at(c, 9));
    MUST(c, physd_end_group(c));
    disconnect(c);
}

// Decoding one of these takes room for the largest order, though it touches none.
Test(stated, a_clients_groups_hold_1_gib) {
    static const char bytes[600 << 10];
    physd_connection *c = open_sampler(0);
    MUST(c, physd_begin_group(c));
    for (int i = 0; i < 80; i++)
        MUST(c, physd_law_order(c, 0, bytes, sizeof bytes));
    MUST(c, physd_end_group(c));
    MUST(c, physd_sync(c, PATIENCE_MS));
    physd_error refusal;
    cr_assert(physd_next_refusal(c, &refusal));
    assert_contains(refusal.message, "at most 1024 MiB");
    disconnect(c);
}

Test(stated, answers_do_not_pile_up_without_end) {
    enum { FITTING = 16 }; // of 16 MiB each
    physd_connection *c = open_sampler(0);
    physd_field_def def = grid_field(1024, 1024, 1);
    MUST(c, physd_add_field(c, 0, &def));
    physd_ticket tickets[FITTING + 2];
    MUST(c, physd_begin_group(c));
    for (int i = 0; i < FITTING + 2; i++) {
        MUST(c, physd_ask_read_field(c, 0, 0, 0, &tickets[i]));
        if (i < FITTING - 1)
            MUST(c, physd_forget(c, tickets[i]));
    }
    MUST(c, physd_end_group(c));
    MUST(c, poll_any(c, tickets[FITTING - 1]));
    EXPECT_REFUSED(c, PHYSD_CAPACITY, poll_any(c, tickets[FITTING + 1]), "fill the 256 MiB");
    disconnect(c);
}
