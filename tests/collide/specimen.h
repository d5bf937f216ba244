// Random shapes, each with a plain model of itself to check the fast code against.
#pragma once

#include "server/base/math/dvec.h"
#include "server/collide/shapes/shape.h"

typedef struct dice {
    unsigned short state[3];
    bool varied; // its specimens are tapered, or made at another size and then scaled and mirrored
} dice;

float roll(dice *d, float low, float high);
vec3 roll_vector(dice *d, float reach);
vec3 roll_direction(dice *d);

// Of either sign along each axis.
vec3 roll_scale(dice *d, scaling rule);

// One in three is a number of quarter turns, or within a hair of it: shapes then meet flat.
quat roll_rotation(dice *d);

enum {
    PIECE_POINTS = 14,
    PIECE_PLANES = 64,
    SPECIMEN_PIECES = 72,
    SHAPE_TYPES = PHYSD_SHAPE_SHARED
};

// A primitive, or the hull of some points. Three points make a triangle.
typedef struct piece {
    physd_shape_def def;
    pose pose;
    uint32_t point_count, plane_count;
    vec3 points[PIECE_POINTS];
    dvec normals[PIECE_PLANES];
    double offsets[PIECE_PLANES];
} piece;

// Piece i is part i, and has the material i + 1.
typedef struct specimen {
    shape shape;
    uint32_t count;
    piece pieces[SPECIMEN_PIECES];
} specimen;

#define ARRAY_OF(items, count) ((physd_array){(items), (count), sizeof *(items)})

// Fails the test if the definition is refused.
shape must_create(physd_shape_def def);

// Within about `size` of its origin. Release its shape afterwards.
void specimen_make(specimen *s, dice *d, physd_shape_type type, float size);

// How far a piece of a shape that is at `at` reaches along a unit vector.
double piece_reach(const piece *p, pose at, dvec direction);

// Below 0 inside, 0 on the surface, and outside at most the distance.
double piece_height(const piece *p, pose at, vec3 where);
double specimen_height(const specimen *s, pose at, vec3 where);

// The distance of two pieces, or minus their overlap, by searching all directions. It may fall
// short.
double pieces_separation(const piece *a, pose at_a, const piece *b, pose at_b);

// The least gap of any two parts, by the narrow phase but without any tree or walk.
float least_gap(const specimen *a, pose at_a, const specimen *b, pose at_b);
