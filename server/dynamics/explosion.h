// An explosion pushes each dynamic body and character by the area that it shows to the centre.
#pragma once

#include "server/dynamics/simulation.h"

typedef struct explosion {
    point center;
    float radius;
    float impulse; // N s for each square metre
    float falloff; // the impulse fades to 0 over this much of the radius, at its end
    uint64_t mask; // the layers that it pushes; static bodies of any layer give cover
} explosion;

typedef void character_pusher(simulation *sim, uint32_t slot, vec3 impulse);

// `room` is an empty set of bodies, and is left so.
void explosion_apply(simulation *sim, const explosion *e, slot_set *room,
                     character_pusher *push_character);
