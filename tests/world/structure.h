// Jointed bodies whose energy and gaps a test can work out for itself.
#pragma once

#include "tests/world/rig.h"

enum { STRUCTURE_BODIES = 256 };

typedef struct structure {
    rig rig;
    uint32_t rate_hz;
    double masses[STRUCTURE_BODIES];
    vec3 moments[STRUCTURE_BODIES];
} structure;

// Slot 0 is a static post at the origin.
structure structure_open(uint32_t rate_hz);

// It meets nothing, and never sleeps.
physd_body_def loose_at(const physd_shape_def *s, point position, float mass);

// The definition must be of a sphere or a box, and have a mass.
uint32_t structure_add(structure *s, physd_body_def def);

double structure_energy(const structure *s);

// b's frame as seen from a's.
pose structure_offset(const structure *s, uint32_t joint);
