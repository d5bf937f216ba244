// Keeps the published rows of agents and zones in line with their state.
#pragma once

#include "server/laws/traffic/traffic.h"

// Finds the arc and the offset for the agent's step, which began at `from` and has been taken.
void rows_locate(traffic *t, uint32_t agent, uint32_t from);

// Where the step that its row shows began.
static inline uint32_t rows_step_start(const traffic *t, uint32_t agent) {
    const float offset = ROWS(t, ROWS_AGENTS, physd_agent_row)[agent].offset;
    return t->horizons[agent].arc_origin + (uint32_t)(int32_t)(offset * UNITS_PER_METRE);
}

// Shows an agent that an order has put somewhere, standing there until its next step.
void rows_put_down(traffic *t, uint32_t agent);

// Begins to draw it over from one lane of a road to another.
void rows_shift(traffic *t, uint32_t agent, uint32_t from, uint32_t to);

void rows_show_seats(traffic *t, uint32_t agent);
void rows_show_last_road(traffic *t, uint32_t agent, bool last);
void rows_show_zone_detail(traffic *t, uint32_t zone_id);
void rows_show_clock(traffic *t);
