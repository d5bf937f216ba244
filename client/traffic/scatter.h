// The pieces of the scatter transform, for drawing in bulk and for inspecting one agent. A float4
// is x, y, z and the heading.
#pragma once

#include "client/physd.h"
#include "proto/base/isa.h"
#include "proto/base/simd.h"

#include <string.h>

// The point that positions are relative to, in the two parts that rows have.
typedef struct split_origin {
    float4 rounded, residue;
} split_origin;

// How far an agent's block is into its step, and what its two speeds have made of that time.
typedef struct step_phase {
    float part;
    float by_speed, by_next_speed; // metres for each unit
} step_phase;

// A place on the network.
typedef struct lane_spot {
    uint32_t arc, lane;
    float along;      // metres into the arc
    float across;     // the lane as it is drawn, which is fractional during a change
    bool before_link; // to which its row is relative
} lane_spot;

split_origin split_origin_of(physd_point origin);
uint32_t scatter_ticks_into_step(const physd_traffic *t, uint32_t agent);
lane_spot scatter_locate(const physd_traffic *t, const physd_agent_row *row, step_phase phase);
float4 scatter_on_lane(const physd_traffic *t, lane_spot at, split_origin from);
float4 scatter_toward_cell(const physd_traffic *t, uint32_t agent, lane_spot at, float4 on_lane,
                           split_origin from);

// All of the above, for any number below `agent_rows`.
float4 scatter_one(const physd_traffic *t, uint32_t agent, step_phase phase,
                   const split_origin *from);

typedef struct scatter_kernels {
    // The same bits for one or more whole blocks of agents.
    void (*blocks)(const physd_traffic *t, const split_origin *from, uint32_t first_block,
                   uint32_t blocks, physd_transform *out);
} scatter_kernels;

DECLARE_KERNELS(scatter_kernels);

// ---- Terms that the kernel shares ---------------------------------------------------------------

static inline step_phase phase_after(const physd_traffic *t, uint32_t ticks_into_step) {
    const float part = ((float)ticks_into_step + t->fraction) / (float)t->clock.step_ticks;
    const float whole = part * t->clock.step_seconds * PHYSD_SPEED_UNIT;
    return (step_phase){part, whole * (1 - part / 2), whole * part / 2};
}

static inline step_phase scatter_phase(const physd_traffic *t, uint32_t agent) {
    return phase_after(t, scatter_ticks_into_step(t, agent));
}

// For t from 0 to 1, and for vectors too.
#define SMOOTHSTEP(t) ((t) * (t) * (3 - 2 * (t)))

// Both rows have another member after their residue.
static inline float4 relative_to(split_origin from, const float *rounded, const float *residue) {
    const float4 small = (float4)((int4)float4_load(residue) & (int4){-1, -1, -1, 0});
    return (float4_load(rounded) - from.rounded) + (small - from.residue);
}

// Two floats as (x, 0, z, 0).
static inline float4 load_xz(const void *xz) {
    typedef double pairs __attribute__((vector_size(16)));
    double both;
    memcpy(&both, xz, sizeof both);
    return __builtin_shufflevector((float4)(pairs){both, 0}, (float4){0}, 0, 4, 1, 5);
}

static inline float4 bend_at(const physd_bend_row *bend, float along, float across) {
    const float4 veer = load_xz(bend->veer[0]) + load_xz(bend->veer[1]) * along;
    return (float4_load(bend->curve) * along + veer * across) * along;
}

static inline float4 toward(float4 on_lane, const physd_zone_span_row *span,
                            const physd_cell_row *cell, float weight, split_origin from) {
    const float4 target = relative_to(from, span->middle, span->residue) + load_xz(cell);
    return on_lane + (float4)((int4)((target - on_lane) * weight) & (int4){-1, 0, -1, 0});
}
