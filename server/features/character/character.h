// Characters: kinematic capsules that a game walks through the world, and that their ground
// carries.
#pragma once

#include "server/features/features.h"

typedef struct impression impression;

// The members of its definition that a character keeps, each with the bit that changes it.
#define CHARACTER_SETTINGS(X)               \
    X(RADIUS, radius)                       \
    X(HEIGHT, height)                       \
    X(STEP_HEIGHT, step_height)             \
    X(MAX_SLOPE_DEGREES, max_slope_degrees) \
    X(SNAP_DISTANCE, snap_distance)         \
    X(PUSH_FORCE, push_force)

typedef struct character_settings {
#define AS_MEMBER(change, name) __typeof__((physd_character_def){0}.name)(name);
    CHARACTER_SETTINGS(AS_MEMBER)
#undef AS_MEMBER
} character_settings;

typedef enum footing {
    FOOTING_UNKNOWN, // until the next move or tick, by when the rest of a scene has been added
    FOOTING_GROUND,
    FOOTING_AIR,
} footing;

typedef struct character {
    character_settings settings;
    float pushed; // the impulse that it has spent since the last tick
    footing footing;
    uint32_t ground; // the slot that it stands on
    uint32_t ground_generation;
    vec3 ground_normal;
    vec3 stride; // how far its own moves have taken it since the last tick
    point start; // of this tick
} character;

typedef struct character_table {
    character *all; // by body slot
    impression *impressions;
    slot_set present;
    physd_moved moved; // the last answers
    physd_hit hit;
} character_table;

static inline character_table *characters_of(const simulation *sim) {
    return sim->feature_states[FEATURE_CHARACTER];
}

// Its moves are jumps between ticks, so what is jointed to it takes its speed from this. It holds
// until the tick has been solved, and is zero for other bodies.
static inline vec3 character_stride(const simulation *sim, uint32_t slot) {
    return sim->bodies[slot].flags & BODY_CHARACTER ? characters_of(sim)->all[slot].stride
                                                    : (vec3){0};
}

// `settings` with the members of `def` that `changes` names.
character_settings character_settings_with(character_settings settings,
                                           const physd_character_def *def, field_mask changes);

void character_add(simulation *sim, physd_body_id id, const physd_character_def *def);

// Whether it would fit with these settings and its feet where they are. If not, gives an obstacle.
bool character_fits(const simulation *sim, uint32_t slot, character_settings settings,
                    uint32_t *obstacle);
void character_change(simulation *sim, uint32_t slot, character_settings settings);

physd_moved character_move(simulation *sim, uint32_t slot, vec3 delta);

// What it would first run into, on its way from `origin`. What it only rests on does not count.
physd_hit character_cast(const simulation *sim, uint32_t slot, point origin, vec3 delta);
