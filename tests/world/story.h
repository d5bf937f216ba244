// A seeded run of a crowd with orders and questions of every kind, for the tests of time jumps.
#pragma once

#include "tests/world/crowd.h"

// A crowd with a few characters and a short history, in a world that fits it.
rig story_open(uint64_t seed);
rig story_open_empty(void);

// Some orders, which follow from the seed and the world's tick alone. Many are refused.
uint64_t story_meddle(rig *r, uint64_t seed);

// Meddles and steps. Returns a digest of all that came of it: refusals, answers, events, hashes,
// touches and loads, but neither generations nor epochs.
uint64_t story_run(rig *r, uint64_t seed, uint32_t ticks);

void rig_checkpoint(rig *r, op_code op, uint32_t name);
