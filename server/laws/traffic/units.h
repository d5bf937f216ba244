// Distances are whole units, so that cutting a path into other segments rounds nothing otherwise.
// Each agent counts them on an odometer, which wraps; only differences of readings mean anything.
#pragma once

#include "proto/base/min_max.h"
#include "proto/physd_traffic_types.h"

#define METRES_PER_UNIT PHYSD_DISTANCE_UNIT
#define UNITS_PER_METRE ((int32_t)(1 / METRES_PER_UNIT))

static inline int32_t span(uint32_t from, uint32_t to) {
    return (int32_t)(to - from);
}

static inline float metres(int32_t units) {
    return (float)units * METRES_PER_UNIT;
}

static inline uint32_t to_units(double distance) {
    return (uint32_t)(distance * UNITS_PER_METRE + 0.5);
}

static inline double to_metres(uint32_t units) {
    return (double)units / UNITS_PER_METRE;
}
