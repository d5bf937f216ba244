// The character controller: turns a wish to move into a move. It changes nothing in the world.
//
// A move is taken in parts that do not mix: out of any overlap, up, across, down. That is why
// gravity never slides a character down a walkable slope, and walking never lifts it up a steep
// one.
#pragma once

#include "server/features/character/character_queries.h"

enum { MAX_STRIDES = 32 }; // that a walk is cut into, each of which may take a step

// Where a move began, and where each of its parts and strides ended.
typedef struct trail {
    point points[MAX_STRIDES + 4];
    uint32_t count;
} trail;

typedef struct mover {
    character_queries character_queries;
    float ground_cosine; // of the steepest ground
    point center;
    surfaces touched; // at `center`
    bool grounded;
    surface ground;
    bool hit_wall, hit_ceiling;
    bool is_trapped; // in an overlap that it has no way out of
    crusher crusher;
    bool is_run_over; // its crusher is past its middle, and would now push it out behind
    uint32_t hit_count;
    surface hits[PHYSD_MOVE_HITS];
} mover;

// Takes in the surroundings at `center`, and finds the ground. It is to go about `distance`.
void mover_begin(mover *m, character_queries f, point center, float distance);

void mover_move(mover *m, vec3 delta, trail *out);

// Slides along what it feels, with no regard for up and down, and then feels all again. Returns
// whether that turned it aside.
bool mover_drift(mover *m, vec3 delta);

// Takes the shortest way out of any overlap. If there is none, it stays where it is.
void mover_escape(mover *m);

// Goes down to ground within `distance`, or stays where it is.
void mover_snap(mover *m, float distance);

// Where its weight bears on its ground.
point mover_foothold(const mover *m);

// Whether a surface is too steep to walk on, and stands against a level move.
bool mover_is_opposed(const mover *m, const surface *s, vec3 wish);
