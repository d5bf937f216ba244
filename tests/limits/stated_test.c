// Each limit of docs/limits.md on what an order may say, or a world or a file may hold. The figures
// are written out, so that they cannot drift from the page unnoticed.
#include "tests/limits/sampler.h"

#include "proto/physd_law.h"
#include "tests/tools/run.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

LIMITS_SUITE(stated);

static void expect_last_refused(physd_connection *c, physd_status status, const char *words) {
    assert_contains(expect_refusal(c, status, physd_last_order(c)).message, words);
}

// A refusal that looked at any item of these would crash, so it is a quick one.
static const void *unreadable(void) {
    return mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// ---- Values -------------------------------------------------------------------------------------

// The limit itself is taken, and a thousandth past it is not.
#define EXPECT_LIMIT(c, limit, past, call, words)      \
    do {                                               \
        double value = limit;                          \
        MUST(c, call);                                 \
        value *= 1 + (past)*1e-3;                      \
        EXPECT_REFUSED(c, PHYSD_INVALID, call, words); \
    } while (0)

enum { BELOW = -1, ABOVE = 1 };

static physd_status set_member(physd_connection *c, size_t offset, uint32_t change, double value) {
    physd_body_def def = physd_body_defaults();
    memcpy((char *)&def + offset, &(float){(float)value}, sizeof(float));
    return physd_set_body(c, physd_slot(0), &def, change);
}

#define SET(member, NAME) \
    set_member(c, offsetof(physd_body_def, member), PHYSD_SET_BODY_##NAME, value)

static physd_status set_cube(physd_connection *c, double side) {
    const physd_shape_def cube = physd_box((float)side, (float)side, (float)side);
    physd_body_def def = physd_body_defaults();
    def.shape = &cube;
    return physd_set_body(c, physd_slot(0), &def, PHYSD_SET_BODY_SHAPE);
}

Test(stated, a_value_may_reach_its_limit_and_not_pass_it) {
    physd_connection *c = open_sampler(0);
    const physd_body_id body = add_cube(c, 0, POINT(0, 0, 0));
    physd_ticket ticket;
    EXPECT_LIMIT(c, 1e7, ABOVE, physd_set_position(c, body, POINT(0, 0, value)), "position must");
    EXPECT_LIMIT(c, -1e7, ABOVE, physd_set_position(c, body, POINT(value, 0, 0)), "position must");
    EXPECT_LIMIT(c, 1e-3, BELOW, set_cube(c, value), "size must");
    EXPECT_LIMIT(c, 1e5, ABOVE, set_cube(c, value), "size must");
    EXPECT_LIMIT(c, 1e8, ABOVE,
                 physd_ask_raycast(c, POINT(0, 0, 0), VEC(0, 1, 0), (float)value, NULL, &ticket),
                 "max_distance must");
    EXPECT_LIMIT(c, 1e-3, BELOW, SET(density, DENSITY), "density must");
    EXPECT_LIMIT(c, 1e6, ABOVE, SET(density, DENSITY), "density must");
    EXPECT_LIMIT(c, 1e12, ABOVE, SET(mass, MASS), "mass must");
    EXPECT_LIMIT(c, 1e-6, BELOW, SET(mass, MASS), "mass must");
    EXPECT_LIMIT(c, 1e5, ABOVE, SET(velocity, VELOCITY), "velocity must");
    EXPECT_LIMIT(c, 1e5, ABOVE, SET(angular_velocity, ANGULAR_VELOCITY), "angular_velocity must");
    EXPECT_LIMIT(c, 1e15, ABOVE, physd_apply_impulse(c, body, VEC((float)value, 0, 0), NULL),
                 "impulse must");
    EXPECT_LIMIT(c, 1e15, ABOVE, physd_apply_torque_impulse(c, body, VEC(0, (float)value, 0)),
                 "impulse must");
    EXPECT_LIMIT(c, 1e15, ABOVE, physd_apply_force(c, body, VEC(0, 0, (float)value), NULL, 1),
                 "force must");
    EXPECT_LIMIT(c, -1e4, ABOVE, physd_set_gravity(c, VEC(0, (float)value, 0)), "gravity must");

    // All of that at once, on the lightest body.
    run_ticks(c, 2);
    const physd_point p = state_of(c, body).position;
    cr_assert(isfinite(p.x + p.y + p.z) && !frame_of(c).faulted);
    disconnect(c);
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
    grid.fields = physd_numbers(none, 9);
    expect_shape_refused(c, grid, "fields must have at most 8");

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
    physd_agent_def agent = physd_agent_defaults(0, 0);
    agent.route = physd_numbers(none, 65537);
    EXPECT_REFUSED(c, PHYSD_INVALID, physd_add_agent(c, 0, &agent),
                   "route must have at most 65536");
    cr_assert_eq(physd_last_order(c), 0);
    disconnect(c);
}

// Each child is within its limits, and 43 of 12 MiB are not.
Test(stated, an_order_takes_at_most_512_mib) {
    enum { POINTS = 1048576, CHILDREN = 43 };
    physd_connection *c = open_sampler(0);
    physd_vec3 *points = calloc(POINTS, sizeof *points);
    const physd_shape_def hull = physd_hull(points, POINTS);
    physd_child children[CHILDREN];
    for (int i = 0; i < CHILDREN; i++)
        children[i] = (physd_child){.shape = &hull, .rotation.w = 1};
    expect_shape_refused(c, physd_compound(children, CHILDREN), "516 MiB; the limit is 512");
    free(points);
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
}

Test(stated, a_setting_past_its_limit_is_named) {
    const struct {
        size_t member;
        uint32_t most;
        const char *name;
    } settings[] = {
        {offsetof(physd_options, rate_hz), 10000, "rate"},
        {offsetof(physd_options, substeps), 64, "substeps"},
        {offsetof(physd_options, threads), 64, "threads"},
        {offsetof(physd_options, max_bodies), 16777216, "max-bodies"},
        {offsetof(physd_options, max_contacts), 134217728, "max-contacts"},
        {offsetof(physd_options, max_joints), 16777216, "max-joints"},
        {offsetof(physd_options, max_shapes), 16777216, "max-shapes"},
        {offsetof(physd_options, max_table_mib), 16384, "max-table-mib"},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        physd_options options = small_options();
        memcpy((char *)&options + settings[i].member, &(uint32_t){settings[i].most + 1},
               sizeof(uint32_t));
        physd_connection *c;
        physd_error error;
        cr_assert_eq(physd_connect(&options, &c, &error), PHYSD_INVALID);
        char words[64];
        snprintf(words, sizeof words, "%s must be from 1 to %u ", settings[i].name,
                 settings[i].most);
        assert_contains(error.message, words);
    }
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

// ---- A law --------------------------------------------------------------------------------------

// Its state is the number of ports that it claims.
static void *create_glutton(physd_setup *setup) {
    uint32_t *ports = physd_allocate(setup, 1, sizeof *ports);
    const uint32_t tables = physd_read_u32(setup->settings, "tables", 0, 0, 99);
    for (uint32_t i = 0; i < tables; i++)
        physd_add_table(setup, (char[]){(char)('a' + i), 0}, "", 4, 1);
    if (ports)
        *ports = physd_read_u32(setup->settings, "ports", 0, 0, 99);
    return ports;
}

static physd_law_result do_nothing(void *self, physd_substep *step) {
    (void)self, (void)step;
    return PHYSD_LAW_OK;
}

static uint32_t claim_ports(const void *self, physd_port *ports) {
    memset(ports, 0, PHYSD_MAX_PORTS * sizeof *ports);
    return *(const uint32_t *)self;
}

static void observe_too_much(const void *self, physd_sink *sink) {
    (void)self;
    for (int i = 0; i < 1025; i++)
        physd_observe(sink, "again", 0);
}

static physd_status answer_too_much(const void *self, physd_request *request, physd_writer *out) {
    (void)self, (void)request;
    out->size = (64 << 20) + 1;
    return PHYSD_OK;
}

Test(stated, a_law_that_wants_too_much_is_told_the_limit) {
    static const physd_law glutton = {PHYSD_LAW_HEAD,
                                      .kind = 0x474c5554,
                                      .name = "glutton",
                                      .create = create_glutton,
                                      .substep = do_nothing,
                                      .ports = claim_ports,
                                      .observe = observe_too_much,
                                      .ask = answer_too_much};
    physd_options options = small_options();
    options.laws = (const physd_law *const[]){&glutton, NULL};
    physd_connection *c = connect_with(options);
    MUST(c, physd_add_law(c, "glutton", "{\"tables\": 17}"));
    expect_last_refused(c, PHYSD_CAPACITY, "more than 16 tables");
    MUST(c, physd_add_law(c, "glutton", "{\"ports\": 65}"));
    expect_last_refused(c, PHYSD_CAPACITY, "a law may have 64");
    MUST(c, physd_add_law(c, "glutton", "{\"tables\": 16, \"ports\": 64}"));
    physd_ticket ticket = 0;
    MUST(c, physd_ask_observe(c, 0, &ticket));
    EXPECT_REFUSED(c, PHYSD_CAPACITY, poll_any(c, ticket), "may have 1024");
    MUST(c, physd_ask_law(c, 0, NULL, 0, &ticket));
    EXPECT_REFUSED(c, PHYSD_CAPACITY, poll_any(c, ticket), "the limit is 64 MiB");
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

static void expect_scene_refused(const char *content, const char *words) {
    physd_error error;
    cr_assert_neq(scene_load(write_private_file("level.json", content).text, &(scene){0}, &error),
                  PHYSD_OK);
    assert_contains(error.message, words);
}

// `start`, and then `part` so many times. The caller frees it.
static char *repeated(const char *start, const char *part, size_t times) {
    char *whole = malloc(strlen(start) + times * strlen(part) + 1);
    if (!whole)
        abort();
    for (char *end = stpcpy(whole, start); times > 0; times--)
        end = stpcpy(end, part);
    return whole;
}

Test(stated, so_is_too_large_an_obj_file_face_or_scene) {
    static const char level[] =
        "{\"shapes\": [{\"geometry\": {\"type\": \"mesh\", \"file\": \"level.obj\"}}]}";
    char *face = repeated("v 0 0 0\nf", " 1", 4097);
    const path file = write_private_file("level.obj", face);
    free(face);
    expect_scene_refused(level, "4096 corners");
    cr_assert_eq(truncate(file.text, (1 << 30) + 1), 0);
    expect_scene_refused(level, "1024 MiB");
    char *values = repeated("{\"bodies\": [", "[[[[[[[[[[[[[[[[", 33554432 / 16);
    expect_scene_refused(values, "33554432 values");
    free(values);
}

// The line is a hole in a sparse file.
Test(stated, too_long_a_line_of_the_port_is_refused_and_the_next_is_answered) {
    const path script = write_private_file("script", "{\"op\": \"step\"}\n");
    cr_assert_eq(truncate(script.text, 257 << 20), 0);
    FILE *end = fopen(script.text, "a");
    cr_assert(end && fputs("\n{\"op\": \"step\"}\n", end) >= 0 && fclose(end) == 0);
    const session port = session_open("physctl", WORDS("port", "--embedded"), script.text);
    assert_says(session_read(&port).bytes, "'tick': 1");
    assert_says(session_read(&port).bytes, "longer than the limit of 256 MiB");
    assert_says(session_read(&port).bytes, "'tick': 2");
    session_close(&port);
}
