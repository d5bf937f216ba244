// Characters: kinematic capsules that a game walks through the world, and that their ground
// carries.
#pragma once

#include "server/features/features.h"

typedef struct impression impression;

typedef struct character_settings {
    float radius, height, step_height, max_slope_degrees, snap_distance, push_force;
} character_settings;

typedef enum footing {
    FOOTING_UNKNOWN, // until the next move or tick, by when the rest of a scene has been added
    FOOTING_GROUND,
    FOOTING_AIR,
} footing;

typedef struct character {
    // This much is hashed.
    character_settings settings;
    float pushed; // the impulse that it has spent since the last tick
    footing footing;
    uint32_t ground; // the slot that it stands on

    uint32_t ground_generation;
    vec3 ground_normal;
    point start; // of this tick
} character;

typedef struct character_table {
    character *all; // by body slot
    impression *impressions;
    slot_set present;
} character_table;

static inline character_table *characters_of(const simulation *sim) {
    return sim->feature_states[FEATURE_CHARACTER];
}

// `settings` with the members of `def` that `changes` names.
character_settings character_settings_with(character_settings settings,
                                           const physd_character_def *def, field_mask changes);

// `rest` is a definition with the defaults for all that a character's does not say.
void character_add(simulation *sim, physd_body_id id, const physd_character_def *def,
                   physd_body_def rest);

// Whether it would fit with these settings and its feet where they are. If not, gives an obstacle.
bool character_fits(const simulation *sim, uint32_t slot, character_settings settings,
                    uint32_t *obstacle);
void character_change(simulation *sim, uint32_t slot, character_settings settings);

physd_moved character_move(simulation *sim, uint32_t slot, vec3 delta);

// What it would first run into, on its way from `origin`. What it only rests on does not count.
physd_hit character_cast(const simulation *sim, uint32_t slot, point origin, vec3 delta);
