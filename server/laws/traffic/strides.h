// The steps of a block of agents, which a kernel works out together and with no branch. What it
// cannot do so, it leaves in masks, with a bit for each agent.
#pragma once

#include "proto/isa.h"
#include "server/laws/traffic/mover.h"

// Who will need a look of their own in their next step. It may name more than do, but no fewer.
typedef struct agenda {
    uint64_t stale;   // their outlooks must be drawn again
    uint64_t due;     // they have passed their milestones
    uint64_t near;    // to where their paths end, and awake
    uint64_t patient; // the flag, like the next
    uint64_t changing;
    uint64_t leaving; // their arcs. This one is only a hint
} agenda;

// Sums over all agents, each times its key. The keys are odd, so any one change shows.
typedef struct motion_sums {
    uint32_t odometers, speeds;
} motion_sums;

// For a word or a vector of them.
#define MOTION_KEY(agent) ((((agent) + 1) * 0x9e3779b1U ^ ((agent) + 1) * 0x9e3779b1U >> 15) | 1)

typedef struct __attribute__((aligned(64))) strides {
    // Each agent's allowance, and what else its step depends on.
    int32_t room[PHYSD_AGENT_BLOCK];
    float stop[PHYSD_AGENT_BLOCK], follow[PHYSD_AGENT_BLOCK];
    int32_t speed[PHYSD_AGENT_BLOCK], limits[PHYSD_AGENT_BLOCK], slow_room[PHYSD_AGENT_BLOCK];
    float acceleration[PHYSD_AGENT_BLOCK], braking[PHYSD_AGENT_BLOCK];

    int32_t heaped[PHYSD_AGENT_BLOCK]; // all ones for one that is to get that flag

    // The results. The speed at the start differs only after a dead stop.
    int32_t first[PHYSD_AGENT_BLOCK], next[PHYSD_AGENT_BLOCK], advance[PHYSD_AGENT_BLOCK];

    uint64_t irregular;    // `plan` has not allowed for their stretch, more leaders, or a heap
    uint64_t behind_queue; // their first leader waits for a cell
    uint64_t off_arc;      // `take` has left their rows with an arc that they are past
    bool astir;            // `take` has changed a row
} strides;

// The arrays are those of all agents. In a block that has any, absent agents are all zeros.
typedef struct platoon {
    mover *movers;
    const outlook *outlooks;
    physd_agent_row *rows;
    uint32_t first;         // agent
    uint32_t coming, later; // the first agents of two blocks to fetch, in the order of their turns
    uint64_t present;
    float dt;
    uint32_t next_tick; // of its next step
} platoon;

typedef struct stride_kernels {
    void (*plan)(const platoon *p, strides *s);
    // Moves the agents, writes their rows, and sets all of the agenda but for `stale`.
    void (*take)(const platoon *p, strides *s, agenda *next, motion_sums *sums);
} stride_kernels;

DECLARE_KERNELS(stride_kernels);
