// Choosing a contact's normal by where the pair is going, so that nothing bumps on a ghost.
//
// A contact is a plane that holds for a whole tick. The plane between the nearest points is wrong
// for a mover that is only passing: it stands across the path although the shape does not. But any
// plane between two shapes keeps them apart, so there is a choice.
#pragma once

#include "server/collide/narrow/gap.h"

// Two pieces, of which `b` moves.
typedef struct encounter {
    const convex *a, *b;
    vec3 motion;
    float margin;
    float slop;
    // Normals of more faces that may have `a` behind them: those of the triangles around it.
    const vec3 *planes;
    uint32_t plane_count;
} encounter;

typedef enum course {
    COURSE_PASSES, // the pair needs no contact in this tick
    COURSE_MEETS,  // at its nearest points
    COURSE_SLIDES, // onto a face that it is level with
} course;

// Takes the gap as it is now. Leaves the one to hold the pair by, as it will be after `time` ticks.
course steer(const encounter *e, gap *g, float *time);
