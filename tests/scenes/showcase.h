// Runs the scenes of tools/scenes in an embedded world. Tests run from the root of the project.
#pragma once

#include "proto/formats/scene.h"
#include "server/base/math/vec.h"
#include "tests/support/game.h"

#include <criterion/criterion.h>

// A passing assertion costs a message to the runner, which is too much for every tick.
#define REQUIRE(condition, ...)          \
    do {                                 \
        if (!(condition))                \
            cr_assert_fail(__VA_ARGS__); \
    } while (0)

physd_connection *open_scene(const char *file);

// Runs it until nothing is awake, and asserts that this takes at most `ticks`.
void run_to_rest(physd_connection *c, uint32_t ticks);
