// What the scenes are built from, and the measures that their checks take.
#pragma once

#include "tools/bench/bench.h"

#include <math.h>

uint32_t add_shape(stage *s, physd_shape_def shape);
stage_body *add_body(stage *s, memory *m, physd_point position, uint32_t shape);

// The place of item `i` of `count` that lie `gap` apart about 0.
double centred(uint32_t i, uint32_t count, double gap);

void add_floor(stage *s, memory *m);

// Pyramids one cube deep, 12 apart, on the ground.
void add_pyramids(stage *s, memory *m, uint32_t columns, uint32_t rows, uint32_t base);

// Of 16 points, spread evenly over an ellipsoid of that size.
physd_shape_def fibonacci_hull(memory *m, physd_vec3 size);

// Layers of n by n cubes, spheres, capsules and hulls.
void add_mixed(stage *s, memory *m, uint32_t n, uint32_t layers, double gap, double bottom);

double terrain_height(double x, double z);
void add_terrain(stage *s, memory *m);

__attribute__((format(printf, 2, 3))) verdict judge(bool right, const char *format, ...);

// The largest measure of any body that can move. NaN counts as the largest of all.
double worst(const stage *s, outcome end, double (*measure)(physd_point start, physd_point now));

double moved(physd_point start, physd_point now);
double held_back(physd_point start, physd_point now); // minus that
double sunk(physd_point start, physd_point now);
double buried(physd_point start, physd_point now); // under the terrain

// The furthest that the two sides of a joint have come apart.
double widest_joint(const stage *s, outcome end);

// scenes.c
verdict check_terrain(const stage *s, outcome end);
double furthest_off_its_circle(const stage *s, outcome now);
verdict check_cars(const stage *s, outcome end);

// Evenly, on the terrain, about the origin.
void add_ring_of_cars(stage *s, memory *m, uint32_t chassis, uint32_t radius, uint32_t count);

// match.c
void build_match(stage *s, memory *m);
double worst_of_match(const stage *s, outcome now);
verdict check_match(const stage *s, outcome end);

// people.c
enum { LIMBS = 11 };

// The limbs of the puppets, with their walk as the stage's limb_cycle.
void add_hitboxes(stage *s, memory *m, uint32_t players);
void build_ragdolls(stage *s, memory *m);
verdict check_ragdolls(const stage *s, outcome end);
void build_puppets(stage *s, memory *m);
double degrees_off_target(const stage *s, outcome now);
verdict check_puppets(const stage *s, outcome end);
void build_walkers(stage *s, memory *m);
verdict check_walkers(const stage *s, outcome end);
