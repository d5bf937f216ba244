// Each stage is a loop of its own, so that the processor can overlap the long chains of its rounds.
#include "server/laws/traffic/strides.h"

#include "proto/quads.h"

#define HEADWAY_SECONDS 0.7f
#define CREEP_SPEED 0.05f // below which a follower does not bother to close up

#define FLOATS(array) (*(floats *)&s->array[i])
#define INTS(array) (*(ints *)&s->array[i])

#define FOR_EACH_GROUP(i, present) \
    for (size_t i = 0; (i) < PHYSD_AGENT_BLOCK && (present) >> (i); (i) += GROUP)

INLINE floats only_if(ints mask, floats value) {
    return (floats)(mask & (ints)value);
}

INLINE ints low_half(floats pair) {
    return (ints)pair & UINT16_MAX;
}

INLINE ints high_half(floats pair) {
    return (ints)((words)pair >> 16);
}

INLINE ints spans(floats from, floats to) {
    return (ints)((words)to - (words)from);
}

INLINE floats in_metres(ints units) {
    return TO_FLOATS(units) * METRES_PER_UNIT;
}

// A mover's columns. Odometers and pairs of halves stay in the floats that they were loaded as.
enum { ODOMETER, SPEED_AND_FLAGS, SIZES, BRAKING };
// Those of an outlook's first quad, and of its third.
enum { END, LIMITS, SLOW_STOP, ACCELERATION };
enum { MILESTONE, REST_UNTIL, ARC_ORIGIN, ARC_END };
// Those of a row.
enum { ARC, OFFSET, SPEEDS, LANES };

// Below 0 where it has the flag.
INLINE ints flagged(square movers, mover_flag flag) {
    return (ints)((words)movers.at[SPEED_AND_FLAGS] << (__builtin_clz(flag) - 16));
}

// Memory delivers a line in a few dozen instructions, so each stage asks for its share of a later
// block.
INLINE void fetch(const void *rows, size_t from, size_t to) {
    UNROLLED
    for (size_t at = from * GROUP; at < to * GROUP; at += 64)
        __builtin_prefetch((const char *)rows + at, 0, 2);
}

// ---- Whom they follow ---------------------------------------------------------------------------

typedef struct allowances {
    ints room;
    floats follow;
    ints heaped; // below 0 where the follower is
} allowances;

INLINE square leaders_of(const mover *movers, const outlook *o, size_t which) {
    square rows;
    UNROLLED
    for (size_t k = 0; k < 4; k++)
        rows.at[k] = quads_load(&movers[o[k].leaders[which].agent],
                                &movers[o[k + LAST].leaders[which].agent]);
    return transposed(rows);
}

// As mover_follow does for one that has no abreast stretch.
INLINE allowances behind(square own, square ahead, floats offset, float dt) {
    const words at = (words)spans(own.at[ODOMETER], ahead.at[ODOMETER]) + (words)offset;
    const words half = (words)low_half(own.at[SIZES]) << SIZE_SHIFT;
    const words tail = at - ((words)low_half(ahead.at[SIZES]) << SIZE_SHIFT), room = tail - half;
    const words clear = room - ((words)high_half(own.at[SIZES]) << SIZE_SHIFT);
    const floats speed = TO_FLOATS(low_half(ahead.at[SPEED_AND_FLAGS])) * PHYSD_SPEED_UNIT;
    const ints lag = TO_INTS(LAG(speed, dt)) & (low_half(own.at[SPEED_AND_FLAGS]) == 0);
    return (allowances){
        .room = (ints)(room - (words)lag),
        .follow = in_metres((ints)clear) +
                  BRAKING_DISTANCE(speed, most(own.at[BRAKING], ahead.at[BRAKING])),
        .heaped = (ints)(~at & ((tail + half) | (room & (words)flagged(ahead, MOVER_HEAPED)))),
    };
}

INLINE ints fewest(ints a, ints b) {
    return choose(a < b, a, b);
}

static void plan(const platoon *p, strides *restrict s) {
    const mover *movers = p->movers;
    const uint64_t present = p->present;
    uint64_t irregular = 0, behind_queue = 0;
    FOR_EACH_GROUP (i, present) {
        const outlook *o = &p->outlooks[p->first + i], *coming = &p->outlooks[p->coming + i];
        UNROLLED
        for (size_t k = 0; k < GROUP; k++)
            __builtin_prefetch(&movers[coming[k].leaders[0].agent]);
        const square own = columns_load(&movers[p->first + i], sizeof *movers);
        const square path = columns_load(&o->end, sizeof *o),
                     offsets = columns_load(o->leaders, sizeof *o);
        const square nearest = leaders_of(movers, o, 0);
        const square further = leaders_of(movers, o, 1);
        const allowances first = behind(own, nearest, offsets.at[1], p->dt);
        const allowances second = behind(own, further, offsets.at[3], p->dt);
        const ints room = spans(own.at[ODOMETER], path.at[END]);
        INTS(room) = fewest(room, fewest(first.room, second.room));
        INTS(heaped) = ((first.heaped | second.heaped) < 0) & (own.at[BRAKING] > 0);
        FLOATS(follow) = least(first.follow, second.follow);
        FLOATS(stop) = least(in_metres(room), FLOATS(follow));
        INTS(speed) = low_half(own.at[SPEED_AND_FLAGS]);
        FLOATS(limits) = path.at[LIMITS];
        INTS(slow_room) = spans(own.at[ODOMETER], path.at[SLOW_STOP]);
        FLOATS(acceleration) = path.at[ACCELERATION];
        FLOATS(braking) = own.at[BRAKING];
        irregular |= signs(flagged(own, MOVER_ABREAST) | flagged(own, MOVER_CROWDED) |
                           flagged(nearest, MOVER_HEAPED) | flagged(further, MOVER_HEAPED))
                     << i;
        behind_queue |= signs(flagged(nearest, MOVER_QUEUED) & ~flagged(own, MOVER_ASLEEP)) << i;
    }
    s->irregular = irregular & present;
    s->behind_queue = behind_queue & present;
}

// ---- How fast they go ---------------------------------------------------------------------------

// The highest speed at the end of the step from which, after `delay`, braking halts an agent within
// `room` metres of where it is now. This is the safe speed of Gipps's car-following model.
INLINE floats speed_to_stop_in(floats room, floats speed, floats braking, float delay, float dt) {
    const floats lag = braking * (delay + dt / 2);
    const floats left = most(room - speed * (dt / 2), (floats){0});
    return root(lag * lag + 2 * braking * left) - lag;
}

// An agent brakes harder than it likes only where something was put in its way, and then as evenly
// as it can. Half a step of delay lets the last step take it from any speed to none.
INLINE floats next_speed(const strides *s, size_t i, floats speed, floats room, float dt) {
    const floats braking = FLOATS(braking), loss = braking * dt;
    const floats slowing = speed_to_stop_in(in_metres(INTS(slow_room)), speed, braking, dt / 2, dt);
    const floats limit =
        least(most(slowing, TO_FLOATS(high_half(FLOATS(limits))) * PHYSD_SPEED_UNIT),
              TO_FLOATS(low_half(FLOATS(limits))) * PHYSD_SPEED_UNIT);
    const floats following = speed_to_stop_in(FLOATS(follow), speed, braking, HEADWAY_SECONDS, dt);
    const floats wanted = least(limit, only_if(following >= CREEP_SPEED, following));
    const floats liked = most(least(wanted, speed + FLOATS(acceleration) * dt), speed - loss);

    const floats safe = speed_to_stop_in(FLOATS(stop), speed, braking, dt / 2, dt);
    const floats left = room - speed * (dt / 2);
    const floats even = speed - speed * speed * dt / (2 * most(left, (floats){0} + 1e-9f));
    return least(liked, most(only_if((safe * dt >= 2 * METRES_PER_UNIT) & (room > 0), safe),
                             only_if(safe < speed - 1.5f * loss, even)));
}

// The speed changes evenly over a step, so that what is drawn between steps is smooth. An absent
// agent has no room, and so stays as it is.
static void solve(const platoon *p, strides *restrict s) {
    const float dt = p->dt, units_per_speed = PHYSD_SPEED_UNIT * UNITS_PER_METRE * dt;
    const uint64_t present = p->present;
    FOR_EACH_GROUP (i, present) {
        fetch(&p->outlooks[p->later + i], 0, 32);
        const ints room = INTS(room) & (INTS(room) > 0), speed = INTS(speed);
        const floats wanted =
            next_speed(s, i, TO_FLOATS(speed) * PHYSD_SPEED_UNIT, in_metres(room), dt);
        const ints next = TO_INTS(most(wanted, (floats){0}) * (1 / PHYSD_SPEED_UNIT));
        const ints advance = TO_INTS(TO_FLOATS(speed + next) * (units_per_speed / 2) + 0.5f);

        // If that would touch, the two speeds share what there is room for.
        const ints touches = advance > room + 1;
        const ints sum = TO_INTS(TO_FLOATS(room & touches) * (2 / units_per_speed));
        INTS(first) = choose(touches & (sum < speed), sum, speed);
        INTS(next) = choose(touches, sum - INTS(first), next);

        // The last hair's breadth is less than the least speed would cover, and is simply taken.
        const ints hair = (INTS(next) == 0) & ((int32_t)units_per_speed + 4);
        INTS(advance) = choose(advance + hair >= room, room, advance);
    }
}

// ---- Moving them --------------------------------------------------------------------------------

// A step counts a change of lane down, and the last one ends it.
INLINE floats count_down(floats lanes) {
    const words left = (words)lanes >> 24;
    const ints goes_on = (left > 1) & (left != PHYSD_NOT_STEPPED);
    return (floats)choose(goes_on, (ints)((words)lanes - (1U << 24)),
                          (ints)lanes & UINT8_MAX << 16);
}

INLINE uint32_t total(words v) {
    uint32_t sum = 0;
    for (int i = 0; i < GROUP; i++)
        sum += v[i];
    return sum;
}

static void move(const platoon *p, strides *restrict s, motion_sums *sums) {
    static const uint32_t counting[8] __attribute__((aligned(32))) = {0, 1, 2, 3, 4, 5, 6, 7};
    const uint64_t present = p->present;
    mover *m = &p->movers[p->first];
    physd_agent_row *row = &p->rows[p->first];
    const outlook *o = &p->outlooks[p->first];
    words odometers = {0}, speeds = {0}, agents = *(const words *)counting + p->first;
    ints changed = {0};
    uint64_t off_arc = 0;
    FOR_EACH_GROUP (i, present) {
        fetch(&p->outlooks[p->later + i], 32, sizeof *o);
        fetch(&p->rows[p->later + i], 0, sizeof *row);
        square own = columns_load(&m[i], sizeof *m), shown = columns_load(&row[i], sizeof *row);
        const square marks = columns_load(&o[i].milestone, sizeof *o), was = shown;
        const ints into_arc = spans(marks.at[ARC_ORIGIN], own.at[ODOMETER]);
        const ints past_arc = spans(marks.at[ARC_END], own.at[ODOMETER]);
        shown.at[OFFSET] = in_metres(into_arc);
        shown.at[SPEEDS] = (floats)((words)INTS(first) | (words)INTS(next) << 16);
        shown.at[LANES] = count_down(shown.at[LANES]);
        columns_store(&row[i], sizeof *row, shown);
        UNROLLED
        for (size_t k = OFFSET; k <= LANES; k++)
            changed |= (ints)shown.at[k] ^ (ints)was.at[k];

        // A step that touches a link is told from there; any other, from where it began.
        const ints at_link = flagged(own, MOVER_AT_LINK) < 0;
        off_arc |= signs(choose(at_link, past_arc + INTS(advance) > 0, past_arc >= 0)) << i;

        const ints flags = (ints)own.at[SPEED_AND_FLAGS] & ~(MOVER_HEAPED << 16 | UINT16_MAX);
        const ints heaped = INTS(heaped) & MOVER_HEAPED << 16;
        own.at[ODOMETER] = (floats)((words)own.at[ODOMETER] + (words)INTS(advance));
        own.at[SPEED_AND_FLAGS] = (floats)(flags | heaped | INTS(next));
        columns_store(&m[i], sizeof *m, own);
        odometers += (words)INTS(advance) * MOTION_KEY(agents);
        speeds += (words)(INTS(next) - INTS(speed)) * MOTION_KEY(agents);
        agents += GROUP;
    }
    sums->odometers += total(odometers);
    sums->speeds += total(speeds);
    s->off_arc = off_arc & present;
    s->astir = signs(changed != 0) || s->off_arc;
}

static void look_ahead(const platoon *p, const strides *restrict s, agenda *next) {
    const uint64_t present = p->present;
    const mover *m = &p->movers[p->first];
    const outlook *o = &p->outlooks[p->first];
    const float dt = p->dt;
    agenda a = {.stale = next->stale};
    FOR_EACH_GROUP (i, present) {
        fetch(&p->movers[p->later + i], 0, sizeof *m);
        const square own = columns_load(&m[i], sizeof *m),
                     path = columns_load(&o[i].end, sizeof *o);
        const square marks = columns_load(&o[i].milestone, sizeof *o);
        const floats speed = TO_FLOATS(INTS(next)) * PHYSD_SPEED_UNIT + FLOATS(acceleration) * dt;
        const floats lookahead =
            least(LOOKAHEAD(speed, FLOATS(braking), dt), (floats){0} + LONGEST_LOOKAHEAD);
        const ints near =
            spans(own.at[ODOMETER], path.at[END]) <= TO_INTS(lookahead / METRES_PER_UNIT);
        const ints dwells =
            flagged(own, MOVER_DWELLING) & (ints)(p->next_tick - (words)marks.at[REST_UNTIL]);
        const ints reach = INTS(advance) & (flagged(own, MOVER_AT_LINK) < 0);
        a.due |= signs(~spans(marks.at[MILESTONE], own.at[ODOMETER])) << i;
        const ints halts = flagged(own, MOVER_HALTING) & -INTS(next);
        a.near |= signs(near & ~(dwells | halts | flagged(own, MOVER_ASLEEP))) << i;
        a.patient |= signs(flagged(own, MOVER_PATIENT)) << i;
        a.changing |= signs(flagged(own, MOVER_CHANGING)) << i;
        a.leaving |= signs(spans(own.at[ODOMETER], marks.at[ARC_END]) <= reach) << i;
    }
    a.due &= present;
    a.near &= present;
    a.leaving &= present & ~s->off_arc;
    *next = a;
}

static void take(const platoon *p, strides *s, agenda *next, motion_sums *sums) {
    solve(p, s);
    move(p, s, sums);
    look_ahead(p, s, next);
}

DEFINE_KERNELS(stride_kernels) = {plan, take};
