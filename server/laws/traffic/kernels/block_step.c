// One step of car following for a block of agents, in lanes.
//
// Each stage is a loop of its own, so that the processor can overlap the long chains of its rounds.
#include "server/laws/traffic/block_step.h"

#include "proto/base/simd.h"

#define HEADWAY_SECONDS 0.7f
#define CREEP_SPEED 0.05f // below which a follower does not bother to close up

#define FLOATS(array) (*(vfloat *)&s->array[i])
#define INTS(array) (*(vint *)&s->array[i])

#define FOR_EACH_REGISTER(i, present) \
    for (size_t i = 0; (i) < PHYSD_AGENT_BLOCK && (present) >> (i); (i) += SIMD_WIDTH)

INLINE vint low_u16(vfloat pair) {
    return (vint)pair & UINT16_MAX;
}

INLINE vint high_u16(vfloat pair) {
    return (vint)((vuint)pair >> 16);
}

INLINE vint spans(vfloat from, vfloat to) {
    return (vint)((vuint)to - (vuint)from);
}

INLINE vfloat in_metres(vint units) {
    return TO_VFLOAT(units) * METRES_PER_UNIT;
}

// An agent_state's columns. Odometers and pairs of halves stay in the floats that they were loaded
// as.
enum { ODOMETER, SPEED_AND_FLAGS, SIZES, BRAKING };
// Those of a horizon's first 16 bytes, and of its third.
enum { END, LIMITS, SLOW_STOP, ACCELERATION };
enum { EXPIRY, REST_UNTIL, ARC_ORIGIN, ARC_END };
// Those of a row.
enum { ARC, OFFSET, SPEEDS, LANE_BITS };

// Below 0 where it has the flag.
INLINE vint flagged(simd_tile states, agent_flag flag) {
    return (vint)((vuint)states.at[SPEED_AND_FLAGS] << (__builtin_clz(flag) - 16));
}

// Memory delivers a line in a few dozen instructions, so each stage asks for its share of a later
// block.
INLINE void fetch(const void *rows, size_t from, size_t to) {
    UNROLLED
    for (size_t at = from * SIMD_WIDTH; at < to * SIMD_WIDTH; at += 64)
        __builtin_prefetch((const char *)rows + at, 0, 2);
}

// ---- Whom they follow ---------------------------------------------------------------------------

typedef struct allowances {
    vint room;
    vfloat follow;
    vint overlaps; // below 0 where the follower is
} allowances;

INLINE simd_tile leaders_of(const agent_state *states, const horizon *o, size_t which) {
    simd_tile rows;
    UNROLLED
    for (size_t k = 0; k < 4; k++)
        rows.at[k] = load_halves(&states[o[k].leaders[which].agent],
                                 &states[o[k + HIGH_HALF].leaders[which].agent]);
    return tile_transpose(rows);
}

// As follow_leader does for one that has no abreast stretch.
INLINE allowances behind(simd_tile own, simd_tile ahead, vfloat offset, float dt) {
    const vuint at = (vuint)spans(own.at[ODOMETER], ahead.at[ODOMETER]) + (vuint)offset;
    const vuint half = (vuint)low_u16(own.at[SIZES]) << SIZE_SHIFT;
    const vuint tail = at - ((vuint)low_u16(ahead.at[SIZES]) << SIZE_SHIFT), room = tail - half;
    const vuint clear = room - ((vuint)high_u16(own.at[SIZES]) << SIZE_SHIFT);
    const vfloat speed = TO_VFLOAT(low_u16(ahead.at[SPEED_AND_FLAGS])) * PHYSD_SPEED_UNIT;
    const vint lag = TO_VINT(LAG(speed, dt)) & (low_u16(own.at[SPEED_AND_FLAGS]) == 0);
    return (allowances){
        .room = (vint)(room - (vuint)lag),
        .follow = in_metres((vint)clear) +
                  BRAKING_DISTANCE(speed, lanes_max(own.at[BRAKING], ahead.at[BRAKING])),
        .overlaps = (vint)(~at & ((tail + half) | (room & (vuint)flagged(ahead, AGENT_OVERLAPS)))),
    };
}

static void plan(const agent_block *p, block_step *restrict s) {
    const agent_state *states = p->states;
    const uint64_t present = p->present;
    uint64_t irregular = 0, behind_queue = 0;
    FOR_EACH_REGISTER(i, present) {
        const horizon *o = &p->horizons[p->first + i], *coming = &p->horizons[p->coming + i];
        UNROLLED
        for (size_t k = 0; k < SIMD_WIDTH; k++)
            __builtin_prefetch(&states[coming[k].leaders[0].agent]);
        const simd_tile own = columns_load(&states[p->first + i], sizeof *states);
        const simd_tile path = columns_load(&o->end, sizeof *o),
                        offsets = columns_load(o->leaders, sizeof *o);
        const simd_tile nearest = leaders_of(states, o, 0);
        const simd_tile further = leaders_of(states, o, 1);
        const allowances first = behind(own, nearest, offsets.at[1], p->dt);
        const allowances second = behind(own, further, offsets.at[3], p->dt);
        const vint room = spans(own.at[ODOMETER], path.at[END]);
        INTS(room) = vint_min(room, vint_min(first.room, second.room));
        INTS(overlaps) = ((first.overlaps | second.overlaps) < 0) & (own.at[BRAKING] > 0);
        FLOATS(follow) = lanes_min(first.follow, second.follow);
        FLOATS(stop) = lanes_min(in_metres(room), FLOATS(follow));
        INTS(speed) = low_u16(own.at[SPEED_AND_FLAGS]);
        FLOATS(limits) = path.at[LIMITS];
        INTS(slow_room) = spans(own.at[ODOMETER], path.at[SLOW_STOP]);
        FLOATS(acceleration) = path.at[ACCELERATION];
        FLOATS(braking) = own.at[BRAKING];
        irregular |= (uint64_t)lanes_bits(
                         flagged(own, AGENT_ABREAST) | flagged(own, AGENT_MORE_LEADERS) |
                         flagged(nearest, AGENT_OVERLAPS) | flagged(further, AGENT_OVERLAPS))
                     << i;
        behind_queue |=
            (uint64_t)lanes_bits(flagged(nearest, AGENT_QUEUED) & ~flagged(own, AGENT_ASLEEP)) << i;
    }
    s->irregular = irregular & present;
    s->behind_queue = behind_queue & present;
}

// ---- How fast they go ---------------------------------------------------------------------------

// The highest speed at the end of the step from which, after `delay`, braking halts an agent within
// `room` metres of where it is now. This is the safe speed of Gipps's car-following model:
//
//     v' = sqrt(l^2 + 2 b (room - v dt / 2)) - l,  with l = b (delay + dt / 2)
INLINE vfloat speed_to_stop_in(vfloat room, vfloat speed, vfloat braking, float delay, float dt) {
    const vfloat lag = braking * (delay + dt / 2);
    const vfloat left = lanes_max(room - speed * (dt / 2), (vfloat){0});
    return lanes_sqrt(lag * lag + 2 * braking * left) - lag;
}

// The speed keeps within [v - b dt, v + a dt], unless something was put in the agent's way. Then it
// slows at the constant v^2 / (2 room) that stops it in time. Half a step of delay lets the last
// step take it from any speed to none.
INLINE vfloat next_speed(const block_step *s, size_t i, vfloat speed, vfloat room, float dt) {
    const vfloat braking = FLOATS(braking), loss = braking * dt;
    const vfloat slowing = speed_to_stop_in(in_metres(INTS(slow_room)), speed, braking, dt / 2, dt);
    const vfloat limit =
        lanes_min(lanes_max(slowing, TO_VFLOAT(high_u16(FLOATS(limits))) * PHYSD_SPEED_UNIT),
                  TO_VFLOAT(low_u16(FLOATS(limits))) * PHYSD_SPEED_UNIT);
    const vfloat following = speed_to_stop_in(FLOATS(follow), speed, braking, HEADWAY_SECONDS, dt);
    const vfloat wanted = lanes_min(limit, lanes_where(following >= CREEP_SPEED, following));
    const vfloat liked =
        lanes_max(lanes_min(wanted, speed + FLOATS(acceleration) * dt), speed - loss);

    const vfloat safe = speed_to_stop_in(FLOATS(stop), speed, braking, dt / 2, dt);
    const vfloat left = room - speed * (dt / 2);
    const vfloat even = speed - speed * speed * dt / (2 * lanes_max(left, (vfloat){0} + 1e-9f));
    return lanes_min(liked,
                     lanes_max(lanes_where((safe * dt >= 2 * METRES_PER_UNIT) & (room > 0), safe),
                               lanes_where(safe < speed - 1.5f * loss, even)));
}

// The speed changes evenly over a step, so that what is drawn between steps is smooth. An absent
// agent has no room, and so stays as it is.
static void solve(const agent_block *p, block_step *restrict s) {
    const float dt = p->dt, units_per_speed = PHYSD_SPEED_UNIT * UNITS_PER_METRE * dt;
    const uint64_t present = p->present;
    FOR_EACH_REGISTER(i, present) {
        fetch(&p->horizons[p->later + i], 0, 32);
        const vint room = INTS(room) & (INTS(room) > 0), speed = INTS(speed);
        const vfloat wanted =
            next_speed(s, i, TO_VFLOAT(speed) * PHYSD_SPEED_UNIT, in_metres(room), dt);
        const vint next = TO_VINT(lanes_max(wanted, (vfloat){0}) * (1 / PHYSD_SPEED_UNIT));
        const vint advance = TO_VINT(TO_VFLOAT(speed + next) * (units_per_speed / 2) + 0.5f);

        // If that would touch, the two speeds share what there is room for.
        const vint touches = advance > room + 1;
        const vint sum = TO_VINT(TO_VFLOAT(room & touches) * (2 / units_per_speed));
        INTS(first) = vint_select(touches & (sum < speed), sum, speed);
        INTS(next) = vint_select(touches, sum - INTS(first), next);

        // A remainder that even the least speed would overshoot is covered at once.
        const vint remainder = (INTS(next) == 0) & ((int32_t)units_per_speed + 4);
        INTS(advance) = vint_select(advance + remainder >= room, room, advance);
    }
}

// ---- Moving them --------------------------------------------------------------------------------

// A step counts a change of lane down, and the last one ends it.
INLINE vfloat count_down(vfloat lane_bits) {
    const vuint left = (vuint)lane_bits >> 24;
    const vint goes_on = (left > 1) & (left != PHYSD_NOT_STEPPED);
    return (vfloat)vint_select(goes_on, (vint)((vuint)lane_bits - (1U << 24)),
                               (vint)lane_bits & UINT8_MAX << 16);
}

INLINE uint32_t total(vuint v) {
    uint32_t sum = 0;
    for (int i = 0; i < SIMD_WIDTH; i++)
        sum += v[i];
    return sum;
}

static void move(const agent_block *p, block_step *restrict s, motion_sums *sums) {
    static const uint32_t counting[8] __attribute__((aligned(32))) = {0, 1, 2, 3, 4, 5, 6, 7};
    const uint64_t present = p->present;
    agent_state *m = &p->states[p->first];
    physd_agent_row *row = &p->rows[p->first];
    const horizon *o = &p->horizons[p->first];
    vuint odometers = {0}, speeds = {0}, agents = *(const vuint *)counting + p->first;
    vint changed = {0};
    uint64_t off_arc = 0;
    FOR_EACH_REGISTER(i, present) {
        fetch(&p->horizons[p->later + i], 32, sizeof *o);
        fetch(&p->rows[p->later + i], 0, sizeof *row);
        simd_tile own = columns_load(&m[i], sizeof *m), shown = columns_load(&row[i], sizeof *row);
        const simd_tile marks = columns_load(&o[i].expiry, sizeof *o), was = shown;
        const vint into_arc = spans(marks.at[ARC_ORIGIN], own.at[ODOMETER]);
        const vint past_arc = spans(marks.at[ARC_END], own.at[ODOMETER]);
        shown.at[OFFSET] = in_metres(into_arc);
        shown.at[SPEEDS] = (vfloat)((vuint)INTS(first) | (vuint)INTS(next) << 16);
        shown.at[LANE_BITS] = count_down(shown.at[LANE_BITS]);
        columns_store(&row[i], sizeof *row, shown);
        UNROLLED
        for (size_t k = OFFSET; k <= LANE_BITS; k++)
            changed |= (vint)shown.at[k] ^ (vint)was.at[k];

        // A step that touches a link is published relative to it; any other, to its first arc.
        const vint at_link = flagged(own, AGENT_AT_LINK) < 0;
        off_arc |=
            (uint64_t)lanes_bits(vint_select(at_link, past_arc + INTS(advance) > 0, past_arc >= 0))
            << i;

        const vint flags = (vint)own.at[SPEED_AND_FLAGS] & ~(AGENT_OVERLAPS << 16 | UINT16_MAX);
        const vint overlaps = INTS(overlaps) & AGENT_OVERLAPS << 16;
        own.at[ODOMETER] = (vfloat)((vuint)own.at[ODOMETER] + (vuint)INTS(advance));
        own.at[SPEED_AND_FLAGS] = (vfloat)(flags | overlaps | INTS(next));
        columns_store(&m[i], sizeof *m, own);
        odometers += (vuint)INTS(advance) * MOTION_KEY(agents);
        speeds += (vuint)(INTS(next) - INTS(speed)) * MOTION_KEY(agents);
        agents += SIMD_WIDTH;
    }
    sums->odometers += total(odometers);
    sums->speeds += total(speeds);
    s->off_arc = off_arc & present;
    s->rows_changed = lanes_bits(changed != 0) || s->off_arc;
}

static void look_ahead(const agent_block *p, const block_step *restrict s, worklist *next) {
    const uint64_t present = p->present;
    const agent_state *m = &p->states[p->first];
    const horizon *o = &p->horizons[p->first];
    const float dt = p->dt;
    worklist a = {.stale = next->stale};
    FOR_EACH_REGISTER(i, present) {
        fetch(&p->states[p->later + i], 0, sizeof *m);
        const simd_tile own = columns_load(&m[i], sizeof *m),
                        path = columns_load(&o[i].end, sizeof *o);
        const simd_tile marks = columns_load(&o[i].expiry, sizeof *o);
        const vfloat speed = TO_VFLOAT(INTS(next)) * PHYSD_SPEED_UNIT + FLOATS(acceleration) * dt;
        const vfloat lookahead =
            lanes_min(LOOKAHEAD(speed, FLOATS(braking), dt), (vfloat){0} + LONGEST_LOOKAHEAD);
        const vint near =
            spans(own.at[ODOMETER], path.at[END]) <= TO_VINT(lookahead / METRES_PER_UNIT);
        const vint dwells =
            flagged(own, AGENT_DWELLING) & (vint)(p->next_tick - (vuint)marks.at[REST_UNTIL]);
        const vint reach = INTS(advance) & (flagged(own, AGENT_AT_LINK) < 0);
        a.due |= (uint64_t)lanes_bits(~spans(marks.at[EXPIRY], own.at[ODOMETER])) << i;
        const vint halts = flagged(own, AGENT_HALTING) & -INTS(next);
        a.near |= (uint64_t)lanes_bits(near & ~(dwells | halts | flagged(own, AGENT_ASLEEP))) << i;
        a.retrying |= (uint64_t)lanes_bits(flagged(own, AGENT_RETRIES)) << i;
        a.changing |= (uint64_t)lanes_bits(flagged(own, AGENT_CHANGING)) << i;
        a.leaving |= (uint64_t)lanes_bits(spans(own.at[ODOMETER], marks.at[ARC_END]) <= reach) << i;
    }
    a.due &= present;
    a.near &= present;
    a.leaving &= present & ~s->off_arc;
    *next = a;
}

static void take(const agent_block *p, block_step *s, worklist *next, motion_sums *sums) {
    solve(p, s);
    move(p, s, sums);
    look_ahead(p, s, next);
}

DEFINE_KERNELS(block_step_kernels) = {plan, take};
