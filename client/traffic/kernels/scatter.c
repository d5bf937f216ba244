// The scatter transform in bulk.
//
// A block of agents is first sketched with no branch, as if all were on straight arcs and in no
// zone. That leaves a bit for each that needs more, and asks for the rows that those need. They are
// put right one block later, when the rows have come.
#include "client/traffic/scatter.h"
#include "proto/quads.h"

#include <float.h>

enum {
    BLOCK = PHYSD_AGENT_BLOCK,
    ROWS_AHEAD = 4 * BLOCK, // how many agents early their own rows are asked for
    STREAMED_BLOCKS = 1024, // a result of 1 MiB would only push other things out of the cache
};

#define FETCH(object) __builtin_prefetch(&(object))

// Those of a block that have seats, side by side. The rest of their last group is filled up.
typedef struct __attribute__((aligned(64))) sitters {
    uint32_t arc[BLOCK + GROUP], arc_start[BLOCK + GROUP];
    float along[BLOCK + GROUP], weight[BLOCK + GROUP];
    const physd_zone_row *zone[BLOCK + GROUP];
    const physd_zone_span_row *span[BLOCK + GROUP];
    uint32_t place[BLOCK]; // in the block
    uint32_t count;
} sitters;

typedef struct __attribute__((aligned(64))) sketch {
    float4 drawn[BLOCK];
    float along[BLOCK], across[BLOCK]; // as of a spot
    sitters sitters;
    uint32_t first; // agent
    step_phase phase;
    uint64_t strays; // that are not within their row's arc, or are no agents
    uint64_t bent, seated;
    physd_transform *owed; // where `drawn` has yet to be streamed to, or NULL
} sketch;

INLINE uint32_t lowest(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits);
}

// ---- The sketch ---------------------------------------------------------------------------------

INLINE void locate(const physd_traffic *t, sketch *restrict s) {
    const step_phase phase = s->phase;
    const float per_shift_step = 1 / (float)t->clock.shift_steps;
    const physd_agent_row *rows = t->agents + s->first;
    const physd_seat *seats = t->seats + s->first;
    uint64_t unseated = 0;
    for (size_t i = 0; i < BLOCK; i += GROUP, rows += GROUP, seats += GROUP) {
        FETCH(rows[ROWS_AHEAD]);
        FETCH(rows[ROWS_AHEAD + LAST]);
        FETCH(seats[ROWS_AHEAD]);
        const square own = columns_load(rows, sizeof *rows);
        const words lanes = (words)own.at[3], shift_left = lanes >> 24;
        const words speeds = (words)own.at[2] & (words)(shift_left != PHYSD_NOT_STEPPED);
        const floats advance = TO_FLOATS(speeds & UINT16_MAX) * phase.by_speed +
                               TO_FLOATS(speeds >> 16) * phase.by_next_speed;
        const floats left = (TO_FLOATS(shift_left) - phase.part) * per_shift_step;
        const floats shift = TO_FLOATS((ints)(lanes << 16) >> 16) * SMOOTHSTEP(left);
        *(floats *)&s->along[i] = own.at[1] + advance;
        *(floats *)&s->across[i] = TO_FLOATS(lanes >> 16 & UINT8_MAX) + shift;
        unseated |= signs((ints)quads_load(seats, seats + LAST) == (int32_t)PHYSD_NO_SEAT) << i;
    }
    s->seated = ~unseated;
}

// An eye in each quad.
typedef struct eyes {
    floats rounded, residue;
} eyes;

// Draws an agent in each quad. Returns their arcs' last quads, which end in the length and the tag.
INLINE floats draw_agents(const physd_arc_row *arcs, const physd_agent_row *row, floats along,
                          floats across, eyes from, float4 *drawn) {
    const physd_arc_row *a = &arcs[row[0].arc], *b = &arcs[row[LAST].arc];
    const ints xyz = (ints)quads_repeat((float4)(int4){-1, -1, -1, 0});
    const floats residue = (floats)((ints)quads_load(a->residue, b->residue) & xyz);
    const floats origin =
        (quads_load(a->origin, b->origin) - from.rounded) + (residue - from.residue);
    const floats ends = quads_load(a->across, b->across);
    const floats aside = SHUFFLE(ends, (floats){0}, 0, 4, 1, 5) * across;
    quads_store(drawn, drawn + LAST, origin + (quads_load(a->slope, b->slope) * along + aside));
    return ends;
}

INLINE void stream(physd_transform *out, const float4 *drawn) {
    UNROLLED
    for (size_t k = 0; k < GROUP; k++)
        quad_stream(&out[k], drawn[k]);
}

// What the sketch last held leaves bit by bit, since a burst of such stores would stall the loads.
INLINE void draw_straight(const physd_traffic *t, const eye *one, sketch *restrict s) {
    const eyes from = {quads_repeat(one->rounded), quads_repeat(one->residue)};
    const physd_arc_row *arcs = t->arcs;
    const physd_agent_row *rows = t->agents + s->first;
    const physd_agent_row *later = t->agent_rows - s->first >= 2 * BLOCK ? rows + BLOCK : rows;
    physd_transform *owed = s->owed;
    uint64_t within = 0, bent = 0;
    for (size_t i = 0; i < BLOCK; i += GROUP, rows += GROUP, later += GROUP) {
        UNROLLED
        for (uint32_t k = 0; k < GROUP; k += 2) // neighbours mostly share an arc
            FETCH(arcs[later[k].arc]);
        const floats along = *(floats *)&s->along[i], across = *(floats *)&s->across[i];
        float4 *drawn = &s->drawn[i];
        if (owed)
            stream(owed + i, drawn);
        const square ends = transposed((square){{
            draw_agents(arcs, rows + 0, SPREAD(along, 0), SPREAD(across, 0), from, drawn + 0),
            draw_agents(arcs, rows + 1, SPREAD(along, 1), SPREAD(across, 1), from, drawn + 1),
            draw_agents(arcs, rows + 2, SPREAD(along, 2), SPREAD(across, 2), from, drawn + 2),
            draw_agents(arcs, rows + 3, SPREAD(along, 3), SPREAD(across, 3), from, drawn + 3),
        }});
        within |= signs((along < ends.at[2]) & ~(ints)along) << i;
        bent |= signs((ints)ends.at[3]) << i;
    }
    s->strays = ~within;
    s->bent = bent & within;
    s->seated &= within;
}

_Static_assert((int32_t)PHYSD_ARC_BENT < 0, "it is read as a sign");

INLINE void list_sitters(const physd_traffic *t, sketch *restrict s) {
    const physd_agent_row *rows = t->agents + s->first;
    const physd_seat *seats = t->seats + s->first;
    sitters *all = &s->sitters;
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
    memset(&all->arc[n], 0, sizeof(words));
    memset(&all->arc_start[n], 0, sizeof(words));
    memset(&all->along[n], 0, sizeof(floats));
    UNROLLED
    for (size_t k = 0; k < GROUP; k++) {
        all->zone[n + k] = t->zones;
        all->span[n + k] = t->zone_spans;
    }
}

// The block to sketch next. Each steps one tick after the one before it.
typedef struct cursor {
    uint32_t first; // agent
    uint32_t ticks_into_step;
} cursor;

static void sketch_block(const physd_traffic *t, const eye *from, cursor *next, sketch *s) {
    s->first = next->first;
    s->phase = phase_after(t, next->ticks_into_step);
    next->first += BLOCK;
    next->ticks_into_step =
        (next->ticks_into_step ? next->ticks_into_step : t->clock.step_ticks) - 1;
    locate(t, s);
    draw_straight(t, from, s);
    for (uint64_t left = s->bent; left; left &= left - 1)
        FETCH(t->bends[t->agents[s->first + lowest(left)].arc]);
    list_sitters(t, s);
}

// ---- The rest -----------------------------------------------------------------------------------

// Returns a bit for each whose zone fades, or who has left it and so may be in its next.
INLINE uint64_t weigh(sitters *all) {
    uint64_t doubtful = 0;
    for (size_t n = 0; n < all->count; n += GROUP) {
        square zones, middles, residues, starts;
        UNROLLED
        for (size_t k = 0; k < 4; k++) {
            const physd_zone_span_row *a = all->span[n + k], *b = all->span[n + k + LAST];
            zones.at[k] = quads_load(all->zone[n + k], all->zone[n + k + LAST]);
            middles.at[k] = quads_load(a->middle, b->middle);
            residues.at[k] = quads_load(a->residue, b->residue);
            starts.at[k] = quads_load(&a->start, &b->start);
        }
        const ints entry = (ints)transposed(zones).at[2], exit = (ints)transposed(zones).at[3];
        const floats length = transposed(middles).at[3], blend = transposed(residues).at[3];
        const words start = (words)transposed(starts).at[0], fade = (words)transposed(starts).at[2];

        const ints arc = *(ints *)&all->arc[n], elsewhere = (arc < entry) | (arc > exit);
        const floats in = TO_FLOATS(*(words *)&all->arc_start[n] - start) * PHYSD_DISTANCE_UNIT +
                          *(floats *)&all->along[n];
        const floats depth = (floats)((ints)most(least(in, length - in), (floats){0}) & ~elsewhere);
        const floats part = depth / most(most(blend, depth), (floats){0} + FLT_MIN);
        *(floats *)&all->weight[n] = SMOOTHSTEP(part);
        doubtful |= signs((in >= length) | (fade != 0)) << n;
    }
    return all->count < BLOCK ? doubtful & (((uint64_t)1 << all->count) - 1) : doubtful;
}

static void finish_block(const physd_traffic *t, const eye *one, sketch *restrict s) {
    const physd_agent_row *rows = t->agents + s->first;
    const physd_seat *seats = t->seats + s->first;
    const physd_cell_row *cells = t->cells;
    const eye from = *one;
    for (uint64_t left = s->bent; left; left &= left - 1) {
        const uint32_t i = lowest(left);
        s->drawn[i] += bend_at(&t->bends[rows[i].arc], s->along[i], s->across[i]);
    }
    sitters *all = &s->sitters;
    for (uint64_t left = weigh(all); left; left &= left - 1)
        s->strays |= (uint64_t)1 << all->place[lowest(left)];
    for (size_t n = 0, count = all->count; n < count; n++) {
        const size_t i = all->place[n];
        const physd_cell_row *cell = &cells[all->zone[n]->first_cell + physd_seat_cell(seats[i])];
        s->drawn[i] = toward(s->drawn[i], all->span[n], cell, all->weight[n], from);
    }
    for (uint64_t left = s->strays; left; left &= left - 1)
        s->drawn[lowest(left)] = scatter_one(t, s->first + lowest(left), s->phase, one);
}

static void scatter_blocks(const physd_traffic *t, const eye *from, uint32_t first_block,
                           uint32_t blocks, physd_transform *out) {
    const bool streams = blocks >= STREAMED_BLOCKS && (uintptr_t)out % sizeof *out == 0;
    sketch sketches[2];
    sketches[0].owed = sketches[1].owed = NULL;
    cursor next = {first_block * BLOCK, scatter_ticks_into_step(t, first_block * BLOCK)};
    sketch_block(t, from, &next, &sketches[0]);
    for (uint32_t i = 0; i < blocks; i++, out += BLOCK) {
        if (i + 1 < blocks)
            sketch_block(t, from, &next, &sketches[(i + 1) % 2]);
        sketch *s = &sketches[i % 2];
        finish_block(t, from, s);
        if (streams && i + 2 < blocks)
            s->owed = out;
        else
            memcpy(out, s->drawn, sizeof s->drawn);
    }
    if (streams)
        quads_end_stream();
}

DEFINE_KERNELS(scatter_kernels) = {scatter_blocks};
