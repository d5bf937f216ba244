// How a character senses the world: the surfaces that it touches, and the first that it would meet.
#pragma once

#include "server/dynamics/simulation.h"
#include "server/features/character/character.h"
#include "server/features/character/cone.h"

enum { MAX_NEIGHBOURS = 16 };

// All solid bodies in a box. They spare each question within it the search of the trees.
typedef struct neighbours {
    bool are_known;
    bool has_sensor;
    aabb box;
    uint32_t count;
    uint32_t slots[MAX_NEIGHBOURS];
} neighbours;

typedef enum felt_bodies {
    FEELS_ALL,
    FEELS_NO_CHARACTERS,
    FEELS_LEVEL,  // but for its carrier
    FEELS_STATIC, // and its carrier, if that is kinematic
} felt_bodies;

typedef struct character_queries {
    const simulation *sim;
    uint32_t self;
    const character_settings *settings;
    const character_figure *figure;
    felt_bodies feels;
    uint32_t carrier;
    neighbours neighbours;
    // What it lies in a heap of, and so does not feel: characters, and bodies below this mass.
    bool ignores_characters;
    float least_mass;
} character_queries;

static inline character_queries character_queries_of(const simulation *sim, uint32_t slot) {
    const character_table *table = characters_of(sim);
    return (character_queries){sim, slot, &table->all[slot].settings,
                               .figure = &table->figures[slot]};
}

// Once: notes the neighbours for a move of this length. No body may change while it has them.
void character_queries_expect(character_queries *f, point center, float distance);

typedef struct surface {
    vec3 normal; // toward the character
    float gap;   // below 0 where they overlap
    point point;
    uint32_t slot;
    uint32_t material;
} surface;

enum { MAX_SURFACES = CONE_PLANES };

// By slot.
typedef struct surfaces {
    surface all[MAX_SURFACES];
    uint32_t count;
} surfaces;

enum { IMPRESSION_SURFACES = 3 };

// What a capsule last felt of a mesh or the like. A move begins where the one before ended, and
// would feel the same. It is no state: all that it follows from is in it, so it cannot be stale.
struct impression {
    struct setting {
        point center;
        uint64_t geometry_hash;
        pose pose; // of the body, from the centre
        uint32_t slot;
        uint16_t type, material;
        vec3 half, up;
        float reach;
    } setting;
    uint32_t count;
    surface surfaces[IMPRESSION_SURFACES];
};

_Static_assert(sizeof(struct setting) == 96, "it is compared whole, so it has no padding");

// The surfaces within `reach` of its shape at `center`.
void feel_around(const character_queries *f, point center, float reach, surfaces *out);

// Moves its shape until it touches something that it would enter. `direction` is of unit length.
physd_hit feel_ahead(const character_queries *f, point center, vec3 direction, float distance);

physd_hit feel_below(const character_queries *f, point origin, float distance);

// Whether its shape, less a little, overlaps something; if so, the lowest such slot.
bool feel_overlap(const character_queries *f, point center, uint32_t *slot);

// Adds the sensors that it meets on the straight way between two places.
void feel_sensors(const character_queries *f, point from, point to, slot_set *met);
