// The world as a question sees it at an earlier tick.
//
// A body that has not changed since is found in the world's own trees. Any other is a member of the
// index of that tick's span, and is made up from the ticks before and after.
#include "proto/poses.h"
#include "server/collide/sdf/sdf.h"
#include "server/world/state.h"

#include <string.h>

// ---- The indices --------------------------------------------------------------------------------

#define BALL_PADDING 0.05f // of its radius

// Shorter spans have tighter boxes, and longer ones take fewer builds.
static uint32_t span_ticks(const motion_history *t) {
    return max_u32(8, (t->ticks - 1) / (SPANS_MAX - 2) + 1);
}

void past_release_views(world_past *p) {
    for (uint32_t i = 0; p->spans && i < SPANS_MAX; i++)
        tree_destroy(&p->spans[i].tree);
    p->spans = NULL;
    memory_free(&p->span_memory);
}

// An answer may list two bodies of one slot: one of the past, and one of another layer.
static bool reserve_spans(world *w) {
    world_past *p = &w->past;
    const uint32_t bodies = w->config.max_bodies;
    memory *m = &p->span_memory;
    p->grown = slot_set_create(m, bodies);
    p->entering = slot_set_create(m, bodies);
    p->spans = MEMORY_ARRAY(m, span_index, SPANS_MAX);
    for (uint32_t i = 0; p->spans && i < SPANS_MAX; i++) {
        p->spans[i].members = slot_set_create_unlisted(m, bodies);
        p->spans[i].renewed = slot_set_create_unlisted(m, bodies);
        p->spans[i].balls = MEMORY_ARRAY(m, moving_ball, bodies);
        p->spans[i].pages = MEMORY_ARRAY(
            m, const body_motion *, (size_t)(bodies / PAGE_MOTIONS + 1) * (SPAN_TICKS_MAX + 1));
        m->failed |= !tree_create(&p->spans[i].tree, bodies);
    }
    if (!world_reserve_answers(w, m, 2 * bodies))
        past_release_views(p);
    return p->spans;
}

bool past_prepare_views(world *w) {
    return (w->past.spans || reserve_spans(w)) && past_catch_up(w);
}

// A body goes between two ticks with the later one's shape and centre of mass.
static float radius_between(const body_motion *from, const body_motion *to) {
    return to->radius + (from->radius != to->radius ? from->radius : 0);
}

// Takes in what differs between a tick of the span and a later one.
typedef struct survey {
    world_past *past;
    span_index *index;
    const past_tick *from;
    const body_motion **pages; // as in a view of `from`; NULL if the later one is not in the span
    uint32_t stride;
    uint16_t tick; // of `from`, in the span
} survey;

static point ball_center(const moving_ball *ball, float tick) {
    return point_add((point){0}, vec3_add_scaled(ball->center, ball->shift, tick));
}

// A ball that must grow gets room to spare, so that few have to again. Floats are coarse far from
// the origin.
static void enclose(const survey *s, uint32_t slot, const body_motion *m, float tick,
                    float radius) {
    moving_ball *ball = &s->index->balls[slot];
    if (!m->generation)
        return;
    const vec3 center = point_sub(m->center, (point){0});
    if (ball->radius == 0) {
        ball->center = vec3_add_scaled(center, ball->shift, -tick);
        slot_set_add(&s->past->entering, slot);
    }
    const float rounding = 4 * FLT_EPSILON * vec3_largest(vec3_abs(center));
    radius += vec3_length(point_sub(m->center, ball_center(ball, tick))) + rounding;
    if (radius < ball->radius)
        return;
    ball->radius = (1 + BALL_PADDING) * radius + 1e-3f;
    slot_set_add(&s->past->grown, slot);
}

// Its ball goes on as it moves from `from` to `to`, if it does so from the start of the span. Short
// teleports are how a game poses hitboxes.
static void admit(const survey *s, uint32_t slot, const body_motion *from, const body_motion *to) {
    if (slot_set_has(&s->index->members, slot))
        return;
    slot_set_add(&s->index->members, slot);
    const vec3 shift = point_sub(to->center, from->center);
    const bool moves = s->pages && s->tick == 0 && from->generation == to->generation &&
                       (from->teleports == to->teleports || vec3_length(shift) < to->radius);
    s->index->balls[slot] = (moving_ball){.shift = moves ? shift : (vec3){0}};
    enclose(s, slot, from, s->tick, from->radius);
}

static void follow(const survey *s, uint32_t slot, const body_motion *from, const body_motion *to) {
    moving_ball *ball = &s->index->balls[slot];
    if (ball->until != s->tick)
        ball->since = s->tick;
    ball->until = s->tick + 1;
    if (ball->since == s->tick || from->radius != to->radius)
        enclose(s, slot, from, s->tick, radius_between(from, to));
    enclose(s, slot, to, ball->until, radius_between(from, to));
}

static void survey_page(void *context, uint32_t page, const record *r) {
    const survey *s = context;
    const uint32_t first = page * PAGE_MOTIONS, all = (1U << PAGE_MOTIONS) - 1;
    const uint32_t members = (uint32_t)(s->index->members.words[first / 64] >> first % 64) & all;
    if (!r || (!s->pages && members == all))
        return;
    const body_motion *from = past_tick_page(s->from, page), *to = (const body_motion *)r->contents;
    for (uint32_t i = 0; i < PAGE_MOTIONS; i++) {
        if (!(members >> i & 1) &&
            !memcmp((const char *)&from[i], (const char *)&to[i], sizeof *to))
            continue;
        admit(s, first + i, &from[i], &to[i]);
        if (s->pages)
            follow(s, first + i, &from[i], &to[i]);
    }
    if (!s->pages)
        return;
    s->pages[(size_t)page * s->stride] = from;
    s->pages[(size_t)page * s->stride + 1] = to;
    s->index->pages_used = max_u32(s->index->pages_used, (page + 1) * s->stride);
}

static void survey_body(void *context, uint32_t slot, const record *r) {
    (void)r;
    const survey *s = context;
    const body_motion *m = past_tick_motion(s->from, slot);
    admit(s, slot, m, m);
    slot_set_add(&s->index->renewed, slot);
}

static void take_in(survey s, const past_tick *to) {
    record_tree_compare(to->records[PAST_MOTIONS], s.from->records[PAST_MOTIONS], survey_page, &s);
    record_tree_compare(to->records[SAVED_BODIES], s.from->records[SAVED_BODIES], survey_body, &s);
}

// The span that begins at `first` ends where the next begins.
static void update_index(world *w, span_index *index, uint64_t first) {
    world_past *p = &w->past;
    const motion_history *t = &p->kept;
    const uint64_t now = w->sim.tick, oldest = motion_history_first_tick(t, now);
    if (index->first != first || index->version < p->first_version || index->last < oldest) {
        slot_set_clear(&index->members);
        slot_set_clear(&index->renewed);
        tree_clear(&index->tree);
        memset(index->pages, 0, index->pages_used * sizeof(const body_motion *));
        index->pages_used = 0;
        index->first = first;
        index->last = max_u64(first, oldest);
    }
    const past_tick *m = motion_history_at(t, now, index->last);
    const uint32_t length = span_ticks(t);
    uint16_t tick = (uint16_t)(index->last - first);
    for (; tick < length && first + tick < now; tick++, m++)
        take_in((survey){p, index, m, index->pages + tick, length + 1, tick}, m + 1);
    take_in((survey){p, index, m, .tick = tick}, &t->latest);
    index->last = first + tick;
    index->version = p->version;

    FOR_EACH_SLOT (slot, slot_set_take(&p->grown)) {
        const moving_ball *ball = &index->balls[slot];
        const aabb start = aabb_around(ball->center, vec3_splat(ball->radius));
        (slot_set_has(&p->entering, slot) ? tree_stage : tree_move)(
            &index->tree, slot, aabb_sweep(start, vec3_scale(ball->shift, (float)length)));
    }
    slot_set_clear(&p->entering);
    tree_commit(&index->tree);
}

// ---- Bodies -------------------------------------------------------------------------------------

shape past_shape(const simulation *sim, uint32_t slot, const shape *saved) {
    shape s = *saved;
    if (s.type == PHYSD_SHAPE_SDF &&
        s.geometry == shape_original(&sim->bodies[slot].shape).geometry)
        s.geometry = sim->bodies[slot].shape.geometry;
    return s;
}

static const body_motion *motion_in(const past_view *v, const past_tick *m, uint32_t slot) {
    const body_motion *page = v->pages[(size_t)(slot / PAGE_MOTIONS) * v->stride + (m != v->start)];
    return page ? page + slot % PAGE_MOTIONS : past_tick_motion(m, slot);
}

static point origin_of(const past_tick *tick, uint32_t slot, const body_motion *m) {
    if (!(m->flags & BODY_OFF_CENTER))
        return m->center;
    const saved_body *k = past_tick_slot(tick, SAVED_BODIES, slot);
    return point_add(m->center, vec3_neg(quat_rotate(m->rotation, k->body.local_center)));
}

// As physd_interpolated_pose does: by the shape's origin, and a character without turning it.
static void interpolate(const past_view *v, uint32_t slot, const body_motion *from,
                        const body_motion *to, body *b) {
    if (!(b->flags & BODY_CHARACTER))
        b->rotation = rotation_between(from->rotation, to->rotation, v->fraction);
    b->center =
        point_between(origin_of(v->start, slot, from), origin_of(v->end, slot, to), v->fraction);
    if (to->flags & BODY_OFF_CENTER)
        b->center = point_add(b->center, quat_rotate(b->rotation, b->local_center));
}

// This spares most of the walk's items two reads from memory that is long out of the cache.
static bool misses_ball(const past_view *v, const nearby *walk, uint32_t slot, float reach) {
    const moving_ball *ball = &v->index->balls[slot];
    return v->ticks_in_span >= (float)ball->since && v->ticks_in_span < (float)ball->until &&
           !cast_may_meet(walk->path, reach, ball_center(ball, v->ticks_in_span),
                          ball->radius + walk->radius);
}

static bool fetch(const nearby *walk, uint32_t slot, float reach, body *out) {
    const past_view *v = (const past_view *)walk->past;
    const body *settings = &v->sim->bodies[slot];
    prefetch(&v->index->balls[slot - slot % PAGE_MOTIONS], PAGE_MOTIONS * sizeof(moving_ball));
    const body_motion *from = motion_in(v, v->start, slot), *to = motion_in(v, v->end, slot);
    prefetch(from, sizeof *from + CACHE_LINE / 2);
    prefetch(to, sizeof *to + CACHE_LINE / 2);
    if (walk->path && misses_ball(v, walk, slot, reach))
        return false;
    prefetch(&settings->layer, CACHE_LINE + 1);
    if (!to->generation || to->flags & BODY_DISABLED)
        return false;
    if (!motion_is_continuous(from, to))
        from = to;
    if (slot_set_has(&v->index->renewed, slot))
        settings = &((const saved_body *)past_tick_slot(v->end, SAVED_BODIES, slot))->body;
    out->center = to->center;
    out->rotation = to->rotation;
    out->generation = to->generation;
    out->flags = (uint8_t)to->flags;
    out->local_center = to->flags & BODY_OFF_CENTER ? settings->local_center : (vec3){0};
    out->layer = settings->layer;
    out->shape = past_shape(v->sim, slot, &settings->shape);
    out->extent = settings->extent;
    out->user = settings->user;
    if (memcmp((const char *)from, (const char *)to, offsetof(body_motion, velocity)) != 0)
        interpolate(v, slot, from, to, out);
    return true;
}

// The slot of a member may now have a body of another layer.
static bool replaces(const stand_ins *self, uint32_t slot) {
    const past_view *v = (const past_view *)self;
    const body *now = &v->sim->bodies[slot];
    return slot_set_has(&v->index->members, slot) &&
           (now->layer & v->mask || motion_in(v, v->end, slot)->generation == now->generation);
}

past_view past_view_at(world *w, uint64_t tick, float fraction) {
    world_past *p = &w->past;
    const uint32_t length = span_ticks(&p->kept);
    const uint64_t span = tick / length;
    span_index *index = &p->spans[span % SPANS_MAX];
    if (index->version != p->version || index->first != span * length)
        update_index(w, index, span * length);
    const past_tick *start = motion_history_at(&p->kept, w->sim.tick, tick);
    return (past_view){.stand_ins = {&index->tree, fetch, replaces},
                       .sim = &w->sim,
                       .index = index,
                       .mask = p->kept.mask,
                       .start = start,
                       .end = start + (fraction > 0),
                       .fraction = fraction,
                       .ticks_in_span = (float)(tick - index->first) + fraction,
                       .pages = index->pages + (tick - index->first),
                       .stride = length + 1};
}
