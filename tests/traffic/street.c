#include "tests/traffic/street.h"

#include "tests/tools/run.h"

#include <string.h>

void expect_reason(physd_connection *c, physd_status got, physd_status status, const char *reason,
                   int line) {
    physd_error error = *physd_last_error(c);
    if (got == PHYSD_OK) {
        MUST(c, physd_sync(c, PATIENCE_MS));
        cr_assert(physd_next_refusal(c, &error), "line %d: it was accepted", line);
    }
    cr_assert(error.status == status && strstr(error.message, reason), "line %d: %s: %s", line,
              physd_status_name(error.status), error.message);
}

uint64_t hash_of(physd_connection *c) {
    settle(c);
    return frame_of(c).hash;
}

path output_of(const char *program, const char *const *arguments, const char *name) {
    const session s = session_open(program, arguments, NULL);
    const path file = private_path(name);
    FILE *out = fopen(file.text, "w");
    cr_assert_not_null(out);
    for (int byte; (byte = getc(s.output)) != EOF;)
        putc(byte, out);
    fclose(out);
    const outcome run = session_close(&s);
    cr_assert_eq(run.status, 0, "%s", run.errors.bytes);
    return file;
}

// ---- Building -----------------------------------------------------------------------------------

void add_road(physd_connection *c, uint32_t road, physd_point from, physd_point to,
              uint32_t lanes) {
    const physd_point ends[] = {from, to};
    physd_road_def def = physd_road_defaults(ends, 2);
    def.lanes = lanes;
    MUST(c, physd_add_road(c, road, &def));
}

void add_straight(physd_connection *c, double length, uint32_t lanes) {
    add_road(c, 0, POINT(0, 0, 0), POINT(length, 0, 0), lanes);
}

void add_bend(physd_connection *c, uint32_t road, double radius, double angle, uint32_t lanes) {
    physd_point points[65];
    for (int i = 0; i <= 64; i++)
        points[i] = POINT(radius * sin(angle * i / 64), 0, radius * cos(angle * i / 64));
    physd_road_def def = physd_road_defaults(points, 65);
    def.lanes = lanes;
    MUST(c, physd_add_road(c, road, &def));
}

void add_link(physd_connection *c, uint32_t link, uint32_t from, uint32_t from_lane, uint32_t to,
              uint32_t to_lane, uint32_t priority) {
    physd_link_def def = physd_link_defaults(from, to);
    def.from_lane = from_lane;
    def.to_lane = to_lane;
    def.priority = priority;
    MUST(c, physd_add_link(c, link, &def));
}

physd_agent_def bike(uint32_t lane, float distance) {
    physd_agent_def def = physd_agent_defaults(0, distance);
    def.lane = lane;
    def.length = 2;
    return def;
}

void add_bike(physd_connection *c, uint32_t agent, uint32_t lane, float distance) {
    const physd_agent_def def = bike(lane, distance);
    MUST(c, physd_add_agent(c, agent, &def));
}

physd_zone_def box(float start, float end, const physd_layout_def *layout) {
    physd_zone_def def = physd_zone_defaults(0, start, end, layout);
    def.policy = PHYSD_ZONE_EXCLUSIVE;
    def.gated = true;
    return def;
}

// ---- Reading ------------------------------------------------------------------------------------

physd_traffic tables_at(physd_connection *c, float fraction) {
    physd_traffic t;
    MUST(c, physd_traffic_tables(c, fraction, &t, sizeof t));
    return t;
}

physd_agent_state agent_of(physd_connection *c, uint32_t agent) {
    settle(c);
    const physd_traffic t = tables_at(c, 1);
    physd_agent_state state = {0};
    REQUIRE(physd_agent(&t, agent, &state, sizeof state), "there is no agent %u", agent);
    return state;
}

physd_zone_state zone_of(physd_connection *c, uint32_t zone) {
    settle(c);
    const physd_traffic t = tables_at(c, 1);
    physd_zone_state state = {0};
    REQUIRE(physd_zone(&t, zone, &state, sizeof state), "there is no zone %u", zone);
    return state;
}

physd_point cell_of(physd_connection *c, uint32_t zone, uint32_t cell) {
    settle(c);
    const physd_traffic t = tables_at(c, 1);
    physd_point position = {0};
    REQUIRE(physd_cell_position(&t, zone, cell, &position), "zone %u has no cell %u", zone, cell);
    return position;
}

double apart(physd_point a, physd_point b) {
    return hypot(hypot(a.x - b.x, a.z - b.z), a.y - b.y);
}

// Each frame is drawn relative to the last, so that floats' rounding stays out of the differences.
smoothness draw_for(physd_connection *c, uint32_t agent, double seconds) {
    enum { RATE = 144 };
    smoothness worst = {0};
    physd_point at = agent_of(c, agent).display_position, velocity = {0};
    for (uint32_t frame = 1, ticks = 0; frame <= seconds * RATE; frame++) {
        for (; ticks * RATE < frame * SECOND; ticks++)
            run_ticks(c, 1);
        const physd_traffic t = tables_at(c, 1 - (float)(ticks * RATE - frame * SECOND) / RATE);
        physd_transform drawn;
        physd_agent_state state = {0};
        physd_scatter(&t, at, agent, 1, &drawn);
        physd_agent(&t, agent, &state, sizeof state);
        const physd_point moved = {(double)drawn.position.x, (double)drawn.position.y,
                                   (double)drawn.position.z};
        at = POINT(at.x + moved.x, at.y + moved.y, at.z + moved.z);
        REQUIRE(apart(at, state.display_position) < 1e-4 && isfinite(drawn.heading),
                "frame %u is drawn %g m from where it is inspected", frame,
                apart(at, state.display_position));

        const physd_point now = {moved.x * RATE, moved.y * RATE, moved.z * RATE};
        worst.speed = fmax(worst.speed, apart(now, POINT(0, 0, 0)));
        worst.acceleration = fmax(worst.acceleration, frame > 1 ? apart(now, velocity) * RATE : 0);
        worst.offset = fmax(worst.offset, apart(at, state.position));
        velocity = now;
    }
    return worst;
}
