#include "tests/support/game.h"

#include <criterion/criterion.h>

void expect_status(const physd_connection *c, physd_status expected, physd_status got,
                   const char *call, const char *file, int line) {
    if (got != expected) // a passing assertion costs a message to the runner
        cr_assert_fail("%s:%d: %s gave %s, not %s (last error: %s)", file, line, call,
                       physd_status_name(got), physd_status_name(expected),
                       physd_last_error(c)->message);
}

// ---- Connections --------------------------------------------------------------------------------

physd_connection *connect_with(physd_options options) {
    private_folder();
    options.timeout_ms = PATIENCE_MS;
    physd_connection *c;
    physd_error error = {0};
    cr_assert_eq(physd_connect(&options, &c, &error), PHYSD_OK, "%s", error.message);
    return c;
}

physd_connection *connect_to_daemon(void) {
    return connect_with(physd_options_defaults());
}

physd_connection *connect_embedded(void) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    return connect_with(options);
}

physd_connection *connect_to_host(const struct physd_host *host) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_HOST;
    options.host = host;
    return connect_with(options);
}

void settle(physd_connection *c) {
    MUST(c, physd_sync(c, PATIENCE_MS));
    physd_error refusal;
    if (physd_next_refusal(c, &refusal))
        cr_assert_fail("order %llu was refused: %s", (unsigned long long)refusal.order,
                       refusal.message);
}

void disconnect(physd_connection *c) {
    settle(c);
    physd_error error = {0};
    cr_assert_eq(physd_close(c, PATIENCE_MS, &error), PHYSD_OK, "%s", error.message);
}

void run_ticks(physd_connection *c, uint32_t ticks) {
    MUST(c, physd_step(c, ticks));
    settle(c);
}

// Asking makes a frame.
void catch_up(physd_connection *c) {
    await_hit(c, ask_down(c, 0, 0));
    settle(c);
}

// One that has hung up no longer counts, but keeps its index until the physics has taken what it
// left and removed what it owned.
void await_clients(physd_connection *c, uint32_t count) {
    for (uint32_t peers = 0; peers != count + 1 || world_of(c).clients != count;) {
        catch_up(c);
        physd_clients(c, NULL, 0, 0, &peers);
    }
}

physd_error expect_refusal(physd_connection *c, physd_status status, uint64_t order) {
    MUST(c, physd_sync(c, PATIENCE_MS));
    physd_error refusal;
    cr_assert(physd_next_refusal(c, &refusal), "nothing was refused");
    cr_assert(refusal.status == status && refusal.order == order,
              "order %llu was refused as %s: %s", (unsigned long long)refusal.order,
              physd_status_name(refusal.status), refusal.message);
    return refusal;
}

// ---- Reads --------------------------------------------------------------------------------------

physd_journal_info journal_of(physd_connection *c) {
    physd_journal_info info;
    MUST(c, physd_update(c));
    physd_journal(c, &info, sizeof info);
    return info;
}

physd_frame_info frame_of(const physd_connection *c) {
    physd_frame_info frame;
    physd_frame(c, &frame, sizeof frame);
    return frame;
}

physd_world_info world_of(const physd_connection *c) {
    physd_world_info world;
    physd_world(c, &world, sizeof world);
    return world;
}

physd_counter_values counters_of(physd_connection *c) {
    physd_counter_values counters;
    physd_counters(c, &counters, sizeof counters);
    return counters;
}

physd_body_state state_of(physd_connection *c, physd_body_id body) {
    physd_body_state state;
    MUST(c, physd_body(c, body, &state, sizeof state));
    return state;
}

bool skip_to_event(physd_connection *c, physd_event_kind kind, physd_event *out) {
    for (uint32_t count = 0;
         physd_contact_events(c, out, 1, sizeof *out, &count) == PHYSD_OK && count;)
        if (out->kind == kind)
            return true;
    return false;
}

bool same_body(physd_body_id a, physd_body_id b) {
    return a.slot == b.slot && a.generation == b.generation;
}

// ---- Stock bodies and questions -----------------------------------------------------------------

physd_body_id add_ground(physd_connection *c, uint32_t slot) {
    physd_body_id ground;
    MUST(c, physd_add_static_box(c, slot, POINT(0, -1, 0), VEC(200, 2, 200), &ground));
    return ground;
}

physd_body_id add_cube(physd_connection *c, uint32_t slot, physd_point position) {
    physd_body_id cube;
    MUST(c, physd_add_dynamic_box(c, slot, position, VEC(1, 1, 1), 1, &cube));
    return cube;
}

void add_static_row(physd_connection *c, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        MUST(c, physd_add_static_box(c, i, POINT(2.0 * i, 0, 0), VEC(1, 1, 1), NULL));
}

physd_ticket ask_down(physd_connection *c, double x, double z) {
    physd_ticket ticket;
    MUST(c, physd_ask_raycast(c, POINT(x, 100, z), VEC(0, -3, 0), 200, NULL, &ticket));
    return ticket;
}

physd_hit await_hit(physd_connection *c, physd_ticket ticket) {
    physd_hit hit;
    MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS));
    MUST(c, physd_poll_hit(c, ticket, &hit, sizeof hit));
    return hit;
}

physd_moved await_moved(physd_connection *c, physd_ticket ticket) {
    physd_moved moved;
    MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS));
    MUST(c, physd_poll_moved(c, ticket, &moved, sizeof moved));
    return moved;
}

physd_ticket ask_move(physd_connection *c, physd_body_id character, physd_vec3 delta) {
    physd_ticket ticket;
    MUST(c, physd_ask_move_character(c, character, delta, &ticket));
    return ticket;
}

physd_shape_def make_floor_mesh(uint32_t side) {
    const uint32_t row = side + 1;
    physd_vec3 *vertices = calloc((size_t)row * row, sizeof *vertices);
    physd_triangle *triangles = calloc((size_t)side * side, 2 * sizeof *triangles);
    if (!vertices || !triangles)
        abort();
    physd_triangle *next = triangles;
    for (uint32_t z = 0; z < row; z++) {
        for (uint32_t x = 0; x < row; x++) {
            const uint32_t at = z * row + x;
            vertices[at] = VEC((float)x, 0, (float)z);
            if (x < side && z < side) {
                *next++ = (physd_triangle){{at, at + row, at + 1}};
                *next++ = (physd_triangle){{at + 1, at + row, at + row + 1}};
            }
        }
    }
    return physd_mesh(vertices, row * row, triangles, 2 * side * side);
}

void free_mesh(const physd_shape_def *mesh) {
    free((void *)mesh->vertices.items);
    free((void *)mesh->triangles.items);
}
