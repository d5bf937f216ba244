// What the server and the clients share: the packets, the level and the rules of motion.
#pragma once

#include "tools/examples/arena/channel.h"
#include "tools/examples/parts/example.h"

#include <math.h>

enum { RATE_HZ = 60, HISTORY_TICKS = 128, CLIENTS = 4 };
enum { BOTS = 32, CARS = 4, CRATES = 24, GRENADES = 4, RAGDOLLS = 4, LIMBS = 11, HEAD = 2 };

// Body slots, which are the same in every world. A player is a bot or a car.
enum {
    FIRST_CAR = BOTS,
    PLAYERS = FIRST_CAR + CARS,
    FIRST_CRATE = PLAYERS,
    FIRST_GRENADE = FIRST_CRATE + CRATES,
    FIRST_RAGDOLL = FIRST_GRENADE + GRENADES,
    REPLICATED = FIRST_RAGDOLL + RAGDOLLS * LIMBS, // the server sends the poses of all before this
    FIRST_HITBOX = REPLICATED,
    FIRST_OF_LEVEL = FIRST_HITBOX + BOTS * LIMBS,
};

enum { LAYER_LEVEL = 1, LAYER_BOT = 2, LAYER_THING = 4, LAYER_HITBOX = 8 };

// The server plays all the others itself.
static const uint32_t client_players[CLIENTS] = {0, 1, 2, FIRST_CAR};

// ---- Packets. A real game would pack these, and send only what has changed. ---------------------

typedef struct input {
    uint32_t tick; // it is obeyed once so many have run
    float heading; // of a bot, about Y from +Z
    float steer, throttle;
    bool jumps, fires;
    physd_ray shot;
    double shot_tick;  // the server's, with a fraction: what was on the screen
    uint32_t shot_hit; // the slot of the hitbox that the client hit, or 0; only for the figures
} input;

// Each packet repeats the latest inputs, so that a lost one costs nothing.
enum { INPUTS_SENT = 8 };

typedef struct snapshot {
    uint32_t tick;
    physd_pose poses[REPLICATED];

    // Of the player that it is sent to.
    physd_motion motion;
    float climb_speed;
    uint32_t touched_tick; // when anything but the level last got to it; only for the figures
} snapshot;

_Static_assert(sizeof(snapshot) <= PACKET_BYTES, "a snapshot is one packet");

// ---- game.c -------------------------------------------------------------------------------------

#define EVERYONE UINT32_MAX

// Simulates only that player, or EVERYONE. Other bodies are then proxies, which only shots meet.
void build_arena(physd_connection *c, uint32_t simulated);
physd_connection *embed_world(void);
physd_point spawn_point(uint32_t player, uint32_t life);

// Stands for a person at the controls.
input think(uint32_t player, uint32_t tick, physd_motion own);

// Gives a tick's orders for a player. A bot's ticket is for finish_move; a car has none.
physd_ticket obey(physd_connection *c, uint32_t player, const input *in, float *climb_speed);
physd_point finish_move(physd_connection *c, physd_ticket move, const input *in,
                        float *climb_speed);

// Has a kinematic body get there in the next tick, so that the way between can be interpolated.
void glide(physd_connection *c, uint32_t slot, physd_pose to);
void glide_hitboxes(physd_connection *c, uint32_t bot, physd_pose root, uint32_t tick);

// What the shooter's ray hit in the world as it was `at` that tick.
physd_hit shoot(physd_connection *c, uint32_t shooter, physd_ray ray, double at);

// Waits until reads see every order, and ends the program if one was refused.
void catch_up(physd_connection *c);
physd_motion motion_of(physd_connection *c, uint32_t slot);
void set_motion(physd_connection *c, uint32_t slot, physd_motion motion);

static inline bool is_hitbox(physd_hit hit) {
    return hit.found && hit.body.slot >= FIRST_HITBOX && hit.body.slot < FIRST_OF_LEVEL;
}

static inline physd_quat facing(float heading) {
    return (physd_quat){0, sinf(heading / 2), 0, cosf(heading / 2)};
}

static inline double distance(physd_point a, physd_point b) {
    return hypot(hypot(a.x - b.x, a.y - b.y), a.z - b.z);
}

#define TELEPORT_DISTANCE 2 // m in a tick

// ---- The two ends. Each returns its exit status. ------------------------------------------------

typedef struct settings {
    uint32_t frames, delay_ticks, loss_percent;
    bool is_fast, uses_daemon;
} settings;

int run_server(const settings *s, channel *to_clients);
int run_client(const settings *s, uint32_t player, channel *to_server);
