// The steps of a block of agents, which a kernel works out together and with no branch. What it
// cannot do so, it leaves in masks, with a bit for each agent.
#pragma once

#include "proto/base/isa.h"
#include "server/laws/traffic/following.h"

// Who will need scalar code in their next step. It may name more than do, but no fewer.
typedef struct worklist {
    uint64_t stale;    // their horizons must be refreshed
    uint64_t due;      // they have passed their horizons' expiries
    uint64_t near;     // to where their paths end, and awake
    uint64_t retrying; // the flag, like the next
    uint64_t changing;
    uint64_t leaving; // their arcs. This one is only a hint
} worklist;

// Sums over all agents, each times its key. The keys are odd, so any one change shows.
typedef struct motion_sums {
    uint32_t odometers, speeds;
} motion_sums;

// For a word or a vector of them.
#define MOTION_KEY(agent) ((((agent) + 1) * 0x9e3779b1U ^ ((agent) + 1) * 0x9e3779b1U >> 15) | 1)

typedef struct __attribute__((aligned(64))) block_step {
    // Each agent's allowance, and what else its step depends on.
    int32_t room[PHYSD_AGENT_BLOCK];
    float stop[PHYSD_AGENT_BLOCK], follow[PHYSD_AGENT_BLOCK];
    int32_t speed[PHYSD_AGENT_BLOCK], limits[PHYSD_AGENT_BLOCK], slow_room[PHYSD_AGENT_BLOCK];
    float acceleration[PHYSD_AGENT_BLOCK], braking[PHYSD_AGENT_BLOCK];

    int32_t overlaps[PHYSD_AGENT_BLOCK]; // all ones for one that is to get that flag

    // The results. The speed at the start differs only after a dead stop.
    int32_t first[PHYSD_AGENT_BLOCK], next[PHYSD_AGENT_BLOCK], advance[PHYSD_AGENT_BLOCK];

    uint64_t irregular;    // `plan` has not allowed for their stretch, more leaders, or overlaps
    uint64_t behind_queue; // their first leader waits for a cell
    uint64_t off_arc;      // `take` has left their rows with an arc that they are past
    bool rows_changed;     // `take` has changed a row
} block_step;

// The arrays are those of all agents. In a block that has any, absent agents are all zeros.
typedef struct agent_block {
    agent_state *states;
    const horizon *horizons;
    physd_agent_row *rows;
    uint32_t first;         // agent
    uint32_t coming, later; // the first agents of two blocks to fetch, in the order of their turns
    uint64_t present;
    float dt;
    uint32_t next_tick; // of its next step
} agent_block;

typedef struct block_step_kernels {
    void (*plan)(const agent_block *p, block_step *s);
    // Moves the agents, writes their rows, and sets all of the worklist but for `stale`.
    void (*take)(const agent_block *p, block_step *s, worklist *next, motion_sums *sums);
} block_step_kernels;

DECLARE_KERNELS(block_step_kernels);
