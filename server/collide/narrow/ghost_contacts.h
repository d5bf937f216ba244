// Avoids ghost collisions, by choosing a speculative contact's normal from the pair's motion.
//
// A contact is a plane that holds for a whole tick. The plane between the closest points is wrong
// for a part that only passes: it stands across the path although the shape does not. But any
// separating plane keeps two shapes apart, so there is a choice.
#pragma once

#include "server/collide/narrow/separating_axis.h"

// Two parts, of which `b` moves.
typedef struct part_pair {
    const convex *a, *b;
    vec3 motion;
    float margin;
    float slop;
    // Normals of more faces that may have `a` behind them: those of the triangles around it.
    const vec3 *planes;
    uint32_t plane_count;
} part_pair;

typedef enum approach {
    APPROACH_PASSES, // the pair needs no contact in this tick
    APPROACH_MEETS,  // at its nearest points
    APPROACH_SLIDES, // onto a face that it is level with
} approach;

// Takes the present axis. Leaves the one to hold the pair by, as it will be after `time` ticks.
approach choose_normal(const part_pair *e, separating_axis *axis, float *time);

// Whether `b` moves along the plane of some face, which it is clear of to within the
// slop. It can then only graze `a`. The motion is of unit length, and `axis` is where they touch.
bool moves_level_with(const part_pair *e, separating_axis axis);
