// The world as a question sees it at an earlier tick.
//
// A body that has not changed since is found in the world's own trees. Any other is a member of the
// index of that tick's span, and is made up from the ticks before and after.
#include "proto/poses.h"
#include "server/collide/sdf/sdf.h"
#include "server/world/state.h"

#include <string.h>

// ---- The indices --------------------------------------------------------------------------------

// Shorter spans have tighter boxes, and longer ones take fewer builds.
static uint32_t span_ticks(const motion_history *t) {
    return max_u32(4, (t->ticks - 1) / (SPANS_MAX - 2) + 1);
}

void past_release_views(world_past *p) {
    for (uint32_t i = 0; p->spans && i < SPANS_MAX; i++)
        tree_destroy(&p->spans[i].tree);
    p->spans = NULL;
    memory_free(&p->span_memory);
}

static bool reserve_spans(world_past *p, uint32_t bodies) {
    memory *m = &p->span_memory;
    p->grown = slot_set_create(m, bodies);
    p->entering = slot_set_create(m, bodies);
    p->spans = MEMORY_ARRAY(m, span_index, SPANS_MAX);
    for (uint32_t i = 0; p->spans && i < SPANS_MAX; i++) {
        p->spans[i].members = slot_set_create_unlisted(m, bodies);
        p->spans[i].boxes = MEMORY_ARRAY(m, aabb, bodies);
        m->failed |= !tree_create(&p->spans[i].tree, bodies);
    }
    if (m->failed)
        past_release_views(p);
    return p->spans;
}

bool past_prepare_views(world *w) {
    return (w->past.spans || reserve_spans(&w->past, w->config.max_bodies)) && past_catch_up(w);
}

// Takes in what differs between a tick of the span and a later one.
typedef struct survey {
    world_past *past;
    span_index *index;
    const past_tick *from;
    bool ends_in_span;
} survey;

static void include(const survey *s, uint32_t slot, const body_motion *m, float radius) {
    if (!m->generation)
        return;
    aabb *box = &s->index->boxes[slot];
    if (box->min.x > box->max.x)
        slot_set_add(&s->past->entering, slot);
    *box = aabb_union(*box, aabb_at(aabb_around((vec3){0}, vec3_splat(radius)), m->center));
    slot_set_add(&s->past->grown, slot);
}

static void admit(const survey *s, uint32_t slot, const body_motion *m) {
    if (slot_set_has(&s->index->members, slot))
        return;
    slot_set_add(&s->index->members, slot);
    s->index->boxes[slot] = AABB_EMPTY;
    include(s, slot, m, m->radius);
}

static void survey_page(void *context, uint32_t page, const record *r) {
    const survey *s = context;
    const uint32_t first = page * PAGE_MOTIONS, all = (1U << PAGE_MOTIONS) - 1;
    const uint32_t members = (uint32_t)(s->index->members.words[first / 64] >> first % 64) & all;
    if (!r || (!s->ends_in_span && members == all))
        return;
    const body_motion *from = past_tick_page(s->from, page), *to = (const body_motion *)r->contents;
    for (uint32_t slot = first; slot < first + PAGE_MOTIONS; slot++, from++, to++) {
        if (memcmp((const char *)from, (const char *)to, sizeof *to) == 0)
            continue;
        admit(s, slot, from);
        if (!s->ends_in_span)
            continue;
        if (from->radius == to->radius) {
            include(s, slot, to, to->radius);
        } else { // it takes the way between them with the later shape and centre of mass
            include(s, slot, from, from->radius + to->radius);
            include(s, slot, to, from->radius + to->radius);
        }
    }
}

static void survey_body(void *context, uint32_t slot, const record *r) {
    (void)r;
    const survey *s = context;
    admit(s, slot, past_tick_motion(s->from, slot));
}

static void take_in(world_past *p, span_index *index, const past_tick *from, const past_tick *to) {
    survey s = {p, index, from, to != &p->kept.latest};
    record_tree_compare(to->records[PAST_MOTIONS], from->records[PAST_MOTIONS], survey_page, &s);
    record_tree_compare(to->records[SAVED_BODIES], from->records[SAVED_BODIES], survey_body, &s);
}

// The span that begins at `first` ends where the next begins.
static void update_index(world *w, span_index *index, uint64_t first) {
    world_past *p = &w->past;
    const motion_history *t = &p->kept;
    const uint64_t now = w->sim.tick, oldest = motion_history_first_tick(t, now);
    if (index->first != first || index->version < p->first_version || index->last < oldest) {
        slot_set_clear(&index->members);
        tree_clear(&index->tree);
        index->first = first;
        index->last = max_u64(first, oldest);
    }
    const past_tick *m = motion_history_at(t, now, index->last);
    for (; index->last < min_u64(first + span_ticks(t), now); index->last++, m++)
        take_in(p, index, m, m + 1);
    take_in(p, index, m, &t->latest);
    index->version = p->version;

    FOR_EACH_SLOT (slot, slot_set_take(&p->grown))
        (slot_set_has(&p->entering, slot) ? tree_stage : tree_move)(&index->tree, slot,
                                                                    index->boxes[slot]);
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

static point origin_of(const body_motion *m, const saved_body *k) {
    return vec3_is_zero(k->body.local_center)
               ? m->center
               : point_add(m->center, vec3_neg(quat_rotate(m->rotation, k->body.local_center)));
}

// As physd_interpolated_pose does: by the shape's origin, and a character without turning it.
static void interpolate(const past_view *v, uint32_t slot, const body_motion *to,
                        const saved_body *k, body *b) {
    const body_motion *from = past_tick_motion(v->start, slot);
    if (!motion_is_continuous(from, to) ||
        memcmp((const char *)from, (const char *)to, offsetof(body_motion, velocity)) == 0)
        return;
    const point start = origin_of(from, past_tick_slot(v->start, SAVED_BODIES, slot));
    if (!(b->flags & BODY_CHARACTER))
        b->rotation = rotation_between(from->rotation, to->rotation, v->fraction);
    b->center = point_between(start, origin_of(to, k), v->fraction);
    if (!vec3_is_zero(b->local_center))
        b->center = point_add(b->center, quat_rotate(b->rotation, b->local_center));
}

static bool fetch(const stand_ins *self, uint32_t slot, body *out) {
    const past_view *v = (const past_view *)self;
    const body_motion *m = past_tick_motion(v->end, slot);
    if (!m->generation || m->flags & BODY_DISABLED)
        return false;
    const saved_body *k = past_tick_slot(v->end, SAVED_BODIES, slot);
    *out = k->body;
    out->shape = past_shape(v->sim, slot, &k->body.shape);
    out->center = m->center;
    out->rotation = m->rotation;
    if (v->start != v->end)
        interpolate(v, slot, m, k, out);
    return true;
}

// The slot of a member may now have a body of another layer.
static bool replaces(const stand_ins *self, uint32_t slot) {
    const past_view *v = (const past_view *)self;
    const body *now = &v->sim->bodies[slot];
    return slot_set_has(&v->index->members, slot) &&
           (past_tick_motion(v->latest, slot)->generation ||
            past_tick_motion(v->end, slot)->generation == now->generation);
}

past_view past_view_at(world *w, uint64_t tick, float fraction) {
    world_past *p = &w->past;
    const uint32_t length = span_ticks(&p->kept);
    const uint64_t span = tick / length;
    span_index *index = &p->spans[span % SPANS_MAX];
    if (index->version != p->version || index->first != span * length)
        update_index(w, index, span * length);
    const past_tick *start = motion_history_at(&p->kept, w->sim.tick, tick);
    return (past_view){{&index->tree, fetch, replaces}, &w->sim, index, &p->kept.latest, start,
                       start + (fraction > 0),          fraction};
}
