// The character controller: turns a wish to move into a move. It changes nothing in the world.
//
// A move is taken in parts that do not mix: out of any overlap, up, across, down. That is why
// gravity never slides a character down a walkable slope, and walking never lifts it up a steep
// one.
#pragma once

#include "server/features/character/character_queries.h"

enum { MAX_BUMPS = 8 };

typedef struct mover {
    character_queries character_queries;
    float ground_cosine; // of the steepest ground
    point center;
    surfaces touched; // at `center`
    bool grounded;
    surface ground;
    bool hit_wall, hit_ceiling;
    surface bumps[MAX_BUMPS]; // the dynamic bodies that it walked into
    uint32_t bump_count;
} mover;

// Takes in the surroundings at `center`, and finds the ground. It is to go about `distance`.
void mover_begin(mover *m, character_queries f, point center, float distance);

void mover_move(mover *m, vec3 delta);

// Slides along whatever is in the way, with no regard for up and down. If that turns it into its
// carrier, which it does not feel on the way, it comes back out.
void mover_drift(mover *m, vec3 delta);
