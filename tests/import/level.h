// Imports a model, and runs its scene in the port. Bodies have their slots in the order of the
// nodes.
#pragma once

#include "tests/tools/run.h"

typedef struct imported {
    session port;
    text notes;
} imported;

// A file of tests/import/models, or any other if its name has a slash. `flags` ends with NULL.
imported level_open(const char *name, const char *const *flags);
void level_close(const imported *l);

#define NO_FLAGS ((const char *const[]){NULL})

void level_step(const imported *l, int ticks);
text level_body(const imported *l, int body);

// The answer to a ray that comes down from y = 20, and the height at which it hits.
text level_ray(const imported *l, double x, double z);
double level_height(const imported *l, double x, double z);

// Asserts on a number that the body reads as; with `index` not negative, an item of a list.
#define assert_reads(l, body, key, index, expected, within)                                      \
    cr_assert_float_eq(number_in(level_body(l, body).bytes, key, index), expected, within, "%s", \
                       level_body(l, body).bytes)

#define assert_height(l, x, expected) \
    cr_assert_float_eq(level_height(l, x, 0), expected, 1e-3, "%s", level_ray(l, x, 0).bytes)
