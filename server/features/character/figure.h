// A character's shape as it stands, and the measures of it that moving goes by.
#pragma once

#include "proto/definitions.h"
#include "server/collide/shapes/shape.h"

typedef struct character_figure {
    shape shape; // without a reference
    quat rotation;
    vec3 up;      // of unit length
    aabb upright; // its bounds in its own frame
    aabb bounds;  // and in world axes
    float radius; // half its least measure, which is the scale of a stride and of an escape
} character_figure;

static inline character_figure figure_of(shape s, vec3 up) {
    const quat rotation = character_rotation(up);
    const aabb upright = shape_bounds(&s, POSE_IDENTITY);
    return (character_figure){s,
                              rotation,
                              vec3_direction(up),
                              upright,
                              rotation.w == 1 && up.x == 0 && up.z == 0
                                  ? upright
                                  : shape_bounds(&s, (pose){.rotation = rotation}),
                              vec3_smallest(aabb_half(upright))};
}

// The point on its axis that is `height` above its feet, if its origin is at `center`.
static inline point figure_point(const character_figure *f, point center, float height) {
    return point_add(center, vec3_scale(f->up, f->upright.min.y + height));
}

// The centre of its round lower end, or else its feet. Carried rigidly, that stays just as far from
// its ground.
static inline point figure_ankle(const character_figure *f, point center) {
    return figure_point(f, center, shape_types[f->shape.type]->round ? f->radius : 0);
}
