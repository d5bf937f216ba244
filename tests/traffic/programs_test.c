// Traffic through the real programs: the port, scene files, journals and the examples.
#include "tests/tools/run.h"
#include "tests/traffic/street.h"

#include <stdio.h>

TRAFFIC_SUITE(programs);

#define JUNCTION "tools/scenes/junction.json"

static void tell(const session *s, const char *line) {
    assert_says(session_ask(s, line).bytes, "'ok':");
}

Test(programs, the_port_builds_drives_and_inspects_traffic) {
    const session s = session_open("physctl", WORDS("port", "--embedded"), NULL);
    assert_says(session_ask(&s, "{'op': 'agents'}").bytes, "[]");
    tell(&s, "{'op': 'add_road', 'road': 0, 'centerline': [[0, 0, 0], [60, 0, 0]], 'lanes': 1}");
    tell(&s, "{'op': 'add_zone', 'zone': 3, 'road': 0, 'start': 20, 'end': 30, 'open': false, "
             "'policy': 'exclusive', 'layout': {'type': 'points', 'points': [[2, 0, 0]]}}");
    tell(&s, "{'op': 'add_agent', 'agent': 7, 'road': 0, 'distance': 10}");
    tell(&s, "{'op': 'add_agent', 'agent': 8, 'road': 0}");
    session_ask(&s, "{'op': 'step', 'ticks': 600}");
    const text held = session_ask(&s, "{'op': 'agent', 'agent': 7}");
    cr_assert(number_in(held.bytes, "distance", -1) == 25 &&
              number_in(held.bytes, "zone", -1) == 3);
    cr_assert_eq(number_in(held.bytes, "position", 2), 0);
    cr_assert_eq(number_in(held.bytes, "display_position", 2), 2);
    const text zones = session_ask(&s, "{'op': 'zones'}");
    assert_says(zones.bytes, "'occupancy': 1, 'queue': 1");
    assert_says(zones.bytes, "'holders': [{'cell': 0, 'agent': 7}]");
    assert_says(session_ask(&s, "{'op': 'agents'}").bytes, "'zone': null, 'cell': null");

    tell(&s, "{'op': 'set_zone', 'zone': 3, 'open': true}");
    session_ask(&s, "{'op': 'step', 'ticks': 900}");
    assert_says(session_ask(&s, "{'op': 'agent', 'agent': 7}").bytes, "'arrived': true");
    assert_says(session_ask(&s, "{'op': 'roads'}").bytes, "'length': 60");
    cr_assert_eq(session_close(&s).status, 0);
}

Test(programs, a_scene_gets_a_law_that_holds_it) {
    const path file = write_private_file(
        "large.json", requote("{'roads': [{'road': 100000, 'centerline': [[0, 0, 0], [9, 0, 0]]}],"
                              "'agents': [{'agent': 3000000, 'road': 100000}, {'road': 100000}]}")
                          .bytes);
    const session s = session_open("physctl", WORDS("port", "--embedded", file.text), NULL);
    assert_says(session_ask(&s, "{'op': 'agent', 'agent': 3000000}").bytes, "'road': 100000");
    assert_says(session_ask(&s, "{'op': 'agent', 'agent': 0}").bytes, "'road': 100000");
    cr_assert_eq(session_close(&s).status, 0);
}

Test(programs, the_example_fills_its_box_and_the_journal_of_that_replays) {
    const path journal = private_path("journal"), game = built_program("junction");
    const session s = session_open(
        "physd", WORDS(JUNCTION, "--manual", "--journal", journal.text, "--", game.text), NULL);
    const outcome run = session_close(&s);
    cr_assert_eq(run.status, 0, "%s", run.errors.bytes);
    assert_contains(run.output.bytes, "9 of 9 cells held, 3 queued");
    physctl(0, WORDS("replay", journal.text));
}

Test(programs, the_law_passes_the_conformance_kit) {
    physctl(0, WORDS("conform", JUNCTION));
}

// An agent is looked at only when its agenda says so, but after a rewind all are.
static void compare_after_rewinds(path city, uint32_t rounds) {
    physd_connection *c = open_scene(city.text);
    for (uint32_t round = 0; round < rounds; round++) {
        MUST(c, physd_checkpoint(c, 0));
        run_ticks(c, 37);
        const uint64_t hash = hash_of(c);
        MUST(c, physd_rewind(c, 0));
        run_ticks(c, 37);
        cr_assert_eq(hash_of(c), hash, "round %u", round);
    }
    disconnect(c);
}

Test(programs, a_crowded_city_goes_on_alike_after_each_rewind) {
    compare_after_rewinds(output_of("city", WORDS("4", "3", "700"), "city.json"), 100);
}

Test(programs, so_does_one_that_is_large_enough_for_the_prefetcher) {
    compare_after_rewinds(output_of("city", WORDS("8", "8", "4500"), "city.json"), 20);
}

Test(programs, a_generated_city_loads_and_everyone_in_it_keeps_moving_on) {
    enum { AGENTS = 200 };
    physd_connection *c = open_scene(output_of("city", WORDS("4", "3", "200"), "city.json").text);
    run_ticks(c, 300 * SECOND);
    const physd_traffic t = tables_at(c, 1);
    cr_assert(t.clock.roads == 34 && t.clock.agents == AGENTS && t.clock.zones > 0);
    uint32_t roads[AGENTS];
    bool went_on[AGENTS] = {0};
    for (uint32_t second = 0; second <= 120; second++, run_ticks(c, SECOND))
        for (uint32_t agent = 0; agent < AGENTS; agent++) {
            const uint32_t road = agent_of(c, agent).road;
            went_on[agent] |= second && road != roads[agent];
            roads[agent] = road;
        }
    for (uint32_t agent = 0; agent < AGENTS; agent++)
        cr_assert(went_on[agent], "agent %u is stuck on road %u", agent, roads[agent]);
    disconnect(c);
}
