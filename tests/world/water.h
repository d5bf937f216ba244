// What the tests of media share.
#pragma once

#include "proto/definitions.h"
#include "tests/world/rig.h"

#define WATER 1000.0 // kg/m^3

// It lasts to the end of the enclosing block.
#define MEDIUM(...) ((physd_medium_def[]){medium_with((physd_medium_def){__VA_ARGS__})})

// What is left at 0 gets its default.
static inline physd_medium_def medium_with(physd_medium_def given) {
    physd_medium_def def = medium_def_defaults;
    def.density = given.density > 0 ? given.density : def.density;
    def.drag = given.drag > 0 ? given.drag : def.drag;
    def.gravity = vec3_is_zero(given.gravity) ? def.gravity : given.gravity;
    def.flow = given.flow;
    return def;
}

static inline physd_body_def filled_at(const physd_medium_def *m, const physd_shape_def *s,
                                       double x, double y, double z) {
    physd_body_def def = static_at(s, x, y, z);
    def.sensor = true;
    def.medium = m;
    return def;
}

// Its surface is at y = 0.
static inline uint32_t add_lake(rig *r, const physd_medium_def *m) {
    return rig_add(r, filled_at(m, BOX(2000, 200, 2000), 0, -100, 0));
}

// `share` is its density over that of water.
static inline physd_body_def afloat_at(const physd_shape_def *s, double share, double x, double y,
                                       double z) {
    physd_body_def def = dynamic_at(s, x, y, z);
    def.mass = PHYSD_FROM_SHAPE;
    def.density = (float)(share * WATER);
    return def;
}

// Returns the seconds that it took, or a great many.
static inline double run_to_sleep(rig *r, uint32_t slot, uint32_t rate_hz, uint32_t most_seconds) {
    for (uint32_t second = 1; second <= most_seconds; second++) {
        rig_step(r, rate_hz);
        if (is_asleep(rig_body(r, slot)))
            return second;
    }
    return HUGE_VAL;
}
