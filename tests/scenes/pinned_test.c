// The state hash of every scene, pinned by engine revision. A change that alters the bits of a run
// must raise ENGINE_REVISION, and then put the lines that these tests print in pinned_hashes.txt.
#include "tests/scenes/showcase.h"

#include "server/world/saved_world.h"
#include "tools/bench/bench.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

TestSuite(pinned, .timeout = 600);

enum { SCENE_TICKS = 180, BENCHMARK_TICKS = 90 }; // by then all that is dropped has landed

static void expect_pinned(const char *name, uint64_t hash) {
    char wanted[128], line[128];
    snprintf(wanted, sizeof wanted, "%u %016" PRIx64 " %s\n", ENGINE_REVISION, hash, name);
    FILE *pins = fopen("tests/scenes/pinned_hashes.txt", "r");
    cr_assert(pins);
    bool found = false;
    while (!found && fgets(line, sizeof line, pins))
        found = strcmp(line, wanted) == 0;
    fclose(pins);
    cr_expect(found, "not pinned: %s", wanted);
}

Test(pinned, the_sample_scenes_keep_their_hashes) {
    glob_t files;
    cr_assert_eq(glob("tools/scenes/*.json", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        physd_connection *c = open_scene(files.gl_pathv[i]);
        run_ticks(c, SCENE_TICKS);
        expect_pinned(files.gl_pathv[i], frame_of(c).hash);
        disconnect(c);
    }
    globfree(&files);
}

// One without a target is another at a larger size.
Test(pinned, the_benchmark_scenes_keep_their_hashes) {
    for (const benchmark *b = benchmarks; b->name; b++) {
        memory m = {0};
        stage s = {0};
        b->build(&s, &m);
        void *w = our_engine.create(&s, 2);
        for (uint32_t tick = 0; tick < (b->target > 0 ? BENCHMARK_TICKS : 2); tick++) {
            if (s.first_walker)
                our_engine.walk(w, tick);
            if (s.is_powered)
                our_engine.pose(w, tick);
            if (s.first_car)
                our_engine.drive(w);
            our_engine.step(w);
        }
        expect_pinned(b->name, our_engine.hash(w));
        our_engine.destroy(w);
        memory_free(&m);
    }
}
