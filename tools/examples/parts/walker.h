// A scripted character that goes round the course of playground.json.
#pragma once

#include "tools/examples/parts/example.h"

// The slots that the scene names, and one that it leaves free.
enum { WALKER, FERRY, TURNTABLE, CONVEYOR, GOAL, CRATE, PLATFORM, BOAT, TOP_CRATE, GRENADE = 63 };

typedef enum gait {
    GAIT_WALK,
    GAIT_CROUCH,
    GAIT_JUMP,  // once, and walk on
    GAIT_HOP,   // straight up, until it has landed
    GAIT_THROW, // a grenade there, and stand until it goes off
    GAIT_RIDE,  // stand still, and be taken there
    GAIT_HAIL,  // stand still until the ferry is coming in there
    GAIT_TRY,   // walk for three seconds, wherever that ends
} gait;

typedef struct leg {
    gait gait;
    double x, z;
    const char *feat; // what it has done by the end
} leg;

// Starts zeroed.
typedef struct walker {
    uint32_t leg;
    float leg_seconds;
    float climb_speed;
    physd_ticket move; // under way, or 0
    physd_moved moved; // the last answer
} walker;

// Plays a frame. Returns the leg that this has finished, or NULL.
const leg *walker_play(walker *w, physd_connection *c);
bool walker_is_done(const walker *w);

// Sends the ferry off when it is due. `crossings` starts at 0.
void run_ferry(physd_connection *c, uint64_t *crossings);
