// Finds the pieces of a body that one fluid holds.
#pragma once

#include "server/features/medium/medium.h"
#include "server/features/medium/submerged.h"

// A body and a fluid at some moment of the tick.
typedef struct immersion {
    const simulation *sim;
    uint32_t visitor, fluid; // slots
    point center;            // of the visitor's mass, which all else is relative to
    quat rotation;
    float elapsed; // seconds of the tick, for which kinematic media have moved on
    vec3 up;
} immersion;

typedef void piece_function(void *context, const submerged *piece);

// Where a medium's sensor is.
pose immersion_pose_of(const immersion *m, uint32_t slot);

// There is a piece for each part of the body and each cell of the fluid that have any in common.
void immersion_each_piece(const immersion *m, piece_function *take, void *context);
