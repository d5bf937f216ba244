// The scatter transform in bulk.
//
// A block of agents is first drawn with no branch, as if all were on straight arcs and in no
// zone. That leaves a bit for each that needs more, and asks for the rows that those need. They are
// put right one block later, when the rows have come.
#include "client/traffic/scatter.h"

#include <float.h>

enum {
    BLOCK = PHYSD_AGENT_BLOCK,
    ROWS_AHEAD = 4 * BLOCK, // how many agents early their own rows are asked for
    STREAMED_BLOCKS = 1024, // a result of 1 MiB would only push other things out of the cache
};

#define FETCH(object) __builtin_prefetch(&(object))

// Those of a block that have seats, side by side. The rest of their last register is filled up.
typedef struct __attribute__((aligned(64))) seated_agents {
    uint32_t arc[BLOCK + SIMD_WIDTH], arc_start[BLOCK + SIMD_WIDTH];
    float along[BLOCK + SIMD_WIDTH], weight[BLOCK + SIMD_WIDTH];
    const physd_zone_row *zone[BLOCK + SIMD_WIDTH];
    const physd_zone_span_row *span[BLOCK + SIMD_WIDTH];
    uint32_t place[BLOCK]; // in the block
    uint32_t count;
} seated_agents;

typedef struct __attribute__((aligned(64))) first_pass {
    float4 drawn[BLOCK];
    float along[BLOCK], across[BLOCK]; // as in a lane_spot
    seated_agents seated_agents;
    uint32_t first; // agent
    step_phase phase;
    uint64_t irregular; // that are not within their row's arc, or are no agents
    uint64_t bent, seated;
    physd_transform *unstreamed; // where `drawn` has yet to be streamed to, or NULL
} first_pass;

#define SPREAD(v, lane) SHUFFLE(v, v, lane, lane, lane, lane)

INLINE vfloat repeat(float4 v) {
    return load_halves(&v, &v);
}

INLINE uint32_t lowest(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits);
}

// ---- The first pass -----------------------------------------------------------------------------

INLINE void locate(const physd_traffic *t, first_pass *restrict s) {
    const step_phase phase = s->phase;
    const float per_shift_step = 1 / (float)t->clock.shift_steps;
    const physd_agent_row *rows = t->agents + s->first;
    const physd_seat *seats = t->seats + s->first;
    uint64_t unseated = 0;
    for (size_t i = 0; i < BLOCK; i += SIMD_WIDTH, rows += SIMD_WIDTH, seats += SIMD_WIDTH) {
        FETCH(rows[ROWS_AHEAD]);
        FETCH(rows[ROWS_AHEAD + HIGH_HALF]);
        FETCH(seats[ROWS_AHEAD]);
        const simd_tile own = columns_load(rows, sizeof *rows);
        const vuint lane_bits = (vuint)own.at[3], shift_left = lane_bits >> 24;
        const vuint speeds = (vuint)own.at[2] & (vuint)(shift_left != PHYSD_NOT_STEPPED);
        const vfloat advance = TO_VFLOAT(speeds & UINT16_MAX) * phase.by_speed +
                               TO_VFLOAT(speeds >> 16) * phase.by_next_speed;
        const vfloat left = (TO_VFLOAT(shift_left) - phase.part) * per_shift_step;
        const vfloat shift = TO_VFLOAT((vint)(lane_bits << 16) >> 16) * SMOOTHSTEP(left);
        *(vfloat *)&s->along[i] = own.at[1] + advance;
        *(vfloat *)&s->across[i] = TO_VFLOAT(lane_bits >> 16 & UINT8_MAX) + shift;
        unseated |= (uint64_t)lanes_bits((vint)load_halves(seats, seats + HIGH_HALF) ==
                                         (int32_t)PHYSD_NO_SEAT)
                    << i;
    }
    s->seated = ~unseated;
}

// The origin, in each half.
typedef struct split_origins {
    vfloat rounded, residue;
} split_origins;

// Draws an agent in each half. Returns their arcs' last 16 bytes, which end in the length and the
// tag.
INLINE vfloat draw_agents(const physd_arc_row *arcs, const physd_agent_row *row, vfloat along,
                          vfloat across, split_origins from, float4 *drawn) {
    const physd_arc_row *a = &arcs[row[0].arc], *b = &arcs[row[HIGH_HALF].arc];
    const vint xyz = (vint)repeat((float4)(int4){-1, -1, -1, 0});
    const vfloat residue = (vfloat)((vint)load_halves(a->residue, b->residue) & xyz);
    const vfloat origin =
        (load_halves(a->origin, b->origin) - from.rounded) + (residue - from.residue);
    const vfloat ends = load_halves(a->across, b->across);
    const vfloat aside = SHUFFLE(ends, (vfloat){0}, 0, 4, 1, 5) * across;
    store_halves(drawn, drawn + HIGH_HALF,
                 origin + (load_halves(a->slope, b->slope) * along + aside));
    return ends;
}

INLINE void stream(physd_transform *out, const float4 *drawn) {
    UNROLLED
    for (size_t k = 0; k < SIMD_WIDTH; k++)
        float4_stream((float *)&out[k], drawn[k]);
}

// The last block is streamed out along the way, since a burst of such stores would stall the loads.
INLINE void draw_straight(const physd_traffic *t, const split_origin *one, first_pass *restrict s) {
    const split_origins from = {repeat(one->rounded), repeat(one->residue)};
    const physd_arc_row *arcs = t->arcs;
    const physd_agent_row *rows = t->agents + s->first;
    const physd_agent_row *later = t->agent_rows - s->first >= 2 * BLOCK ? rows + BLOCK : rows;
    physd_transform *unstreamed = s->unstreamed;
    uint64_t within = 0, bent = 0;
    for (size_t i = 0; i < BLOCK; i += SIMD_WIDTH, rows += SIMD_WIDTH, later += SIMD_WIDTH) {
        UNROLLED
        for (uint32_t k = 0; k < SIMD_WIDTH; k += 2) // neighbours mostly share an arc
            FETCH(arcs[later[k].arc]);
        const vfloat along = *(vfloat *)&s->along[i], across = *(vfloat *)&s->across[i];
        float4 *drawn = &s->drawn[i];
        if (unstreamed)
            stream(unstreamed + i, drawn);
        const simd_tile ends = tile_transpose((simd_tile){{
            draw_agents(arcs, rows + 0, SPREAD(along, 0), SPREAD(across, 0), from, drawn + 0),
            draw_agents(arcs, rows + 1, SPREAD(along, 1), SPREAD(across, 1), from, drawn + 1),
            draw_agents(arcs, rows + 2, SPREAD(along, 2), SPREAD(across, 2), from, drawn + 2),
            draw_agents(arcs, rows + 3, SPREAD(along, 3), SPREAD(across, 3), from, drawn + 3),
        }});
        within |= (uint64_t)lanes_bits((along < ends.at[2]) & ~(vint)along) << i;
        bent |= (uint64_t)lanes_bits((vint)ends.at[3]) << i;
    }
    s->irregular = ~within;
    s->bent = bent & within;
    s->seated &= within;
}

_Static_assert((int32_t)PHYSD_ARC_BENT < 0, "it is read as a sign");

INLINE void list_seated(const physd_traffic *t, first_pass *restrict s) {
    const physd_agent_row *rows = t->agents + s->first;
    const physd_seat *seats = t->seats + s->first;
    seated_agents *all = &s->seated_agents;
    size_t n = 0;
    for (uint64_t left = s->seated; left; left &= left - 1, n++) {
        const size_t i = lowest(left), zone = physd_seat_zone(seats[i]);
        all->place[n] = (uint32_t)i;
        all->arc[n] = rows[i].arc;
        all->arc_start[n] = t->arcs[rows[i].arc].start;
        all->along[n] = s->along[i];
        all->zone[n] = &t->zones[zone];
        all->span[n] = &t->zone_spans[zone];
        FETCH(t->zones[zone]);
        FETCH(t->zone_spans[zone].middle);
        FETCH(t->zone_spans[zone].fade_ticks);
    }
    all->count = (uint32_t)n;
    memset(&all->arc[n], 0, sizeof(vuint));
    memset(&all->arc_start[n], 0, sizeof(vuint));
    memset(&all->along[n], 0, sizeof(vfloat));
    UNROLLED
    for (size_t k = 0; k < SIMD_WIDTH; k++) {
        all->zone[n + k] = t->zones;
        all->span[n + k] = t->zone_spans;
    }
}

// The block to begin next. Each steps one tick after the one before it.
typedef struct cursor {
    uint32_t first; // agent
    uint32_t ticks_into_step;
} cursor;

static void begin_block(const physd_traffic *t, const split_origin *from, cursor *next,
                        first_pass *s) {
    s->first = next->first;
    s->phase = phase_after(t, next->ticks_into_step);
    next->first += BLOCK;
    next->ticks_into_step =
        (next->ticks_into_step ? next->ticks_into_step : t->clock.step_ticks) - 1;
    locate(t, s);
    draw_straight(t, from, s);
    for (uint64_t left = s->bent; left; left &= left - 1)
        FETCH(t->bends[t->agents[s->first + lowest(left)].arc]);
    list_seated(t, s);
}

// ---- The rest -----------------------------------------------------------------------------------

// Returns a bit for each whose zone fades, or who has left it and so may be in its next.
INLINE uint64_t weigh_seats(seated_agents *all) {
    uint64_t doubtful = 0;
    for (size_t n = 0; n < all->count; n += SIMD_WIDTH) {
        simd_tile zones, middles, residues, starts;
        UNROLLED
        for (size_t k = 0; k < 4; k++) {
            const physd_zone_span_row *a = all->span[n + k], *b = all->span[n + k + HIGH_HALF];
            zones.at[k] = load_halves(all->zone[n + k], all->zone[n + k + HIGH_HALF]);
            middles.at[k] = load_halves(a->middle, b->middle);
            residues.at[k] = load_halves(a->residue, b->residue);
            starts.at[k] = load_halves(&a->start, &b->start);
        }
        const vint entry = (vint)tile_transpose(zones).at[2],
                   exit = (vint)tile_transpose(zones).at[3];
        const vfloat length = tile_transpose(middles).at[3], blend = tile_transpose(residues).at[3];
        const vuint start = (vuint)tile_transpose(starts).at[0],
                    fade = (vuint)tile_transpose(starts).at[2];

        const vint arc = *(vint *)&all->arc[n], elsewhere = (arc < entry) | (arc > exit);
        const vfloat in = TO_VFLOAT(*(vuint *)&all->arc_start[n] - start) * PHYSD_DISTANCE_UNIT +
                          *(vfloat *)&all->along[n];
        const vfloat depth =
            (vfloat)((vint)lanes_max(lanes_min(in, length - in), (vfloat){0}) & ~elsewhere);
        const vfloat part = depth / lanes_max(lanes_max(blend, depth), (vfloat){0} + FLT_MIN);
        *(vfloat *)&all->weight[n] = SMOOTHSTEP(part);
        doubtful |= (uint64_t)lanes_bits((in >= length) | (fade != 0)) << n;
    }
    return all->count < BLOCK ? doubtful & (((uint64_t)1 << all->count) - 1) : doubtful;
}

static void finish_block(const physd_traffic *t, const split_origin *one, first_pass *restrict s) {
    const physd_agent_row *rows = t->agents + s->first;
    const physd_seat *seats = t->seats + s->first;
    const physd_cell_row *cells = t->cells;
    const split_origin from = *one;
    for (uint64_t left = s->bent; left; left &= left - 1) {
        const uint32_t i = lowest(left);
        s->drawn[i] += bend_at(&t->bends[rows[i].arc], s->along[i], s->across[i]);
    }
    seated_agents *all = &s->seated_agents;
    for (uint64_t left = weigh_seats(all); left; left &= left - 1)
        s->irregular |= (uint64_t)1 << all->place[lowest(left)];
    for (size_t n = 0, count = all->count; n < count; n++) {
        const size_t i = all->place[n];
        const physd_cell_row *cell = &cells[all->zone[n]->first_cell + physd_seat_cell(seats[i])];
        s->drawn[i] = toward(s->drawn[i], all->span[n], cell, all->weight[n], from);
    }
    for (uint64_t left = s->irregular; left; left &= left - 1)
        s->drawn[lowest(left)] = scatter_one(t, s->first + lowest(left), s->phase, one);
}

static void scatter_blocks(const physd_traffic *t, const split_origin *from, uint32_t first_block,
                           uint32_t blocks, physd_transform *out) {
    const bool streams = blocks >= STREAMED_BLOCKS && (uintptr_t)out % sizeof *out == 0;
    first_pass passes[2];
    passes[0].unstreamed = passes[1].unstreamed = NULL;
    cursor next = {first_block * BLOCK, scatter_ticks_into_step(t, first_block * BLOCK)};
    begin_block(t, from, &next, &passes[0]);
    for (uint32_t i = 0; i < blocks; i++, out += BLOCK) {
        if (i + 1 < blocks)
            begin_block(t, from, &next, &passes[(i + 1) % 2]);
        first_pass *s = &passes[i % 2];
        finish_block(t, from, s);
        if (streams && i + 2 < blocks)
            s->unstreamed = out;
        else
            memcpy(out, s->drawn, sizeof s->drawn);
    }
    if (streams)
        stream_fence();
}

DEFINE_KERNELS(scatter_kernels) = {scatter_blocks};
