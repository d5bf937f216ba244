// Characters: kinematic bodies that a game walks through the world, that their ground carries, and
// that other bodies shove.
#pragma once

#include "server/features/character/figure.h"
#include "server/features/features.h"

typedef struct impression impression;

// The members of its definition that a character keeps, each with the bit that changes it.
#define CHARACTER_SETTINGS(X)               \
    X(RADIUS, radius)                       \
    X(HEIGHT, height)                       \
    X(STEP_HEIGHT, step_height)             \
    X(MAX_SLOPE_DEGREES, max_slope_degrees) \
    X(SNAP_DISTANCE, snap_distance)         \
    X(PUSH_FORCE, push_force)               \
    X(MASS, mass)                           \
    X(UP, up)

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

// A body that presses a character against others, so that it has no way out.
typedef struct crusher {
    vec3 normal; // toward the character, as it first pressed; zero if there is none
    uint32_t slot;
} crusher;

// All of its state. See state.c.
typedef struct character {
    character_settings settings;
    float pushed; // the impulse that it has spent since the last tick
    footing footing;
    uint32_t ground; // the slot that it stands on
    uint32_t ground_generation;
    vec3 ground_normal;
    vec3 stride; // how far its own moves have taken it since the last tick

    vec3 foothold;  // from its centre to where it bears on dynamic ground
    vec3 lag;       // the velocity over that ground which the solver has yet to take from it
    vec3 knockback; // its velocity over the ground, for as long as a body keeps up with it
    vec3 shove;     // what that has gained since its last move
    crusher crusher;
    bool squeezed; // since its last move
    bool braced;   // see `yielding`
} character;

// How a character began this tick.
typedef struct outset {
    point center;
    vec3 riding;  // its ground's velocity
    vec3 sliding; // and its own over that
} outset;

// A character as the orders of a dry run would leave it.
typedef struct character_draft {
    character_settings settings;
    character_figure figure;
    point center;
    bool is_placed; // else it cannot be known what will be around it
} character_draft;

// The arrays are by body slot.
typedef struct character_table {
    character *all;
    character_figure *figures; // which follow from the settings and the body's shape
    outset *outsets;
    impression *impressions;
    character_draft *drafts;
    slot_set present;
    slot_set crossed;  // the sensors along one move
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

static inline bool character_stands_on(const simulation *sim, uint32_t slot, uint32_t ground) {
    const character *c = &characters_of(sim)->all[slot];
    return c->footing == FOOTING_GROUND && c->ground == ground;
}

// That of its ground's skin.
static inline vec3 character_belt_velocity(const simulation *sim, const character *c) {
    return vec3_reject(quat_rotate(sim->bodies[c->ground].rotation,
                                   sim->rare_settings[c->ground].surface_velocity),
                       c->ground_normal);
}

// `settings` with the members of `def` that `changes` names.
character_settings character_settings_with(character_settings settings,
                                           const physd_character_def *def, field_mask changes);

// These two take their own reference to the shape.
void character_add(simulation *sim, physd_body_id id, const physd_character_def *def, shape s);
void character_change(simulation *sim, uint32_t slot, const character_draft *to);

// Whether it would fit like this. If not, gives an obstacle. Other characters would make way.
bool character_fits(const simulation *sim, uint32_t slot, const character_draft *as,
                    uint32_t *obstacle);

void character_move(simulation *sim, uint32_t slot, vec3 delta, physd_moved *out);

// What it would first run into, on its way from `origin`. What it only rests on does not count.
physd_hit character_cast(const simulation *sim, uint32_t slot, point origin, vec3 delta);
