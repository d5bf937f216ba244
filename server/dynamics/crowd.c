#include "server/dynamics/crowd.h"

#include "server/dynamics/broad_phase.h"
#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

enum { BOX_PADDED, BOX_TIGHT, BOXES };

// The union of all that is below it.
typedef struct crowd_node {
    aabb boxes[BOXES];
    uint64_t layer, mask;
    uint32_t roles; // a bit for each pair_role
} crowd_node;

typedef struct crowd_leaf {
    uint32_t slot;
    uint8_t size_class;
    bool left_some_out;
} crowd_leaf;

uint32_t crowd_limit(const body *b) {
    const float limit = CROWD_PER_SLENDERNESS * b->extent.outer / max_f(b->extent.inner, 1e-6f);
    return (uint32_t)clamp_f(limit, CROWD_LIMIT_MIN, CROWD_LIMIT_MAX);
}

// ---- The tree -----------------------------------------------------------------------------------

enum { CLASS_BITS = 7, CELL_BITS = 19, CLASS_OF_THE_LEVEL = 0, CLASS_OF_A_METRE = 64 };

// The kinematic parts of the level come first. Then it is one more for each halving of the radius.
static uint32_t size_class(const body *b) {
    return body_is_level(b) ? CLASS_OF_THE_LEVEL
                            : (uint32_t)(CLASS_OF_A_METRE - ilogbf(b->extent.outer));
}

// The class, and then the Morton code of the centre, in cells a sixteenth as large as the class.
// The offset puts the origin, where most happens, on no border between large cells.
static uint64_t sort_key(const body *b) {
    const double scale = ldexp(16, -ilogbf(b->extent.outer));
    const double center[3] = {b->center.x, b->center.y, b->center.z};
    uint64_t key = (uint64_t)size_class(b) << 3 * CELL_BITS;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint64_t cell = (uint64_t)(int64_t)(center[axis] * scale) + (1U << CELL_BITS) / 3;
        for (uint32_t bit = 0; bit < CELL_BITS; bit++)
            key |= (cell >> bit & 1) << (3 * bit + axis);
    }
    return key;
}

_Static_assert(CLASS_BITS + 3 * CELL_BITS <= 64, "a sort key holds both");

static crowd_node node_of(const simulation *sim, const body *b) {
    const float margin = min_f(sim->contact_margin, b->extent.inner) / 2;
    const aabb tight = aabb_grow(shape_bounds(&b->shape, body_pose(b, b->center)), margin);
    return (crowd_node){
        {b->box, aabb_at(tight, b->center)}, b->layer, b->mask, 1U << pair_role_of(b)};
}

static crowd_node node_union(const crowd_node *a, const crowd_node *b) {
    return (crowd_node){{aabb_union(a->boxes[BOX_PADDED], b->boxes[BOX_PADDED]),
                         aabb_union(a->boxes[BOX_TIGHT], b->boxes[BOX_TIGHT])},
                        a->layer | b->layer,
                        a->mask | b->mask,
                        a->roles | b->roles};
}

bool crowd_build(simulation *sim) {
    crowd *c = &sim->crowd;
    const slot_list members = slot_set_list(&c->members);
    c->count = members.count;
    for (c->width = 1; c->width < c->count;)
        c->width *= 2;
    const size_t each = 2 * sizeof(crowd_node) + 2 * sizeof(keyed) + sizeof(crowd_leaf);
    if (!scratch_reserve(&c->room, c->width * each))
        return false;
    c->nodes = (crowd_node *)c->room.bytes;
    keyed *order = (keyed *)(c->nodes + 2 * (size_t)c->width), *spare = order + c->width;
    c->leaves = (crowd_leaf *)(spare + c->width);

    for (uint32_t i = 0; i < c->count; i++)
        order[i] = (keyed){sort_key(&sim->bodies[members.slots[i]]), members.slots[i]};
    sort_keyed(order, spare, c->count);
    for (uint32_t i = 0; i < c->count; i++) {
        const body *b = &sim->bodies[order[i].value];
        c->leaves[i] = (crowd_leaf){(uint32_t)order[i].value, (uint8_t)size_class(b), false};
        c->nodes[c->width + i] = node_of(sim, b);
    }
    for (uint32_t i = c->count; i < c->width; i++)
        c->nodes[c->width + i] = (crowd_node){.boxes = {AABB_EMPTY, AABB_EMPTY}};
    for (size_t i = c->width - 1; i > 0; i--)
        c->nodes[i] = node_union(&c->nodes[2 * i], &c->nodes[2 * i + 1]);
    return true;
}

static bool overlaps_below(const crowd *c, uint32_t node, const aabb *box) {
    return aabb_overlaps(c->nodes[node].boxes[BOX_PADDED], *box) &&
           (node >= c->width || overlaps_below(c, 2 * node, box) ||
            overlaps_below(c, 2 * node + 1, box));
}

bool crowd_overlaps(const crowd *c, aabb box) {
    return overlaps_below(c, 1, &box);
}

// ---- Picking ------------------------------------------------------------------------------------

// For the first `limit` leaves that could pair with the leaf `own`, nearest to `start` first.
typedef struct search {
    const crowd *crowd;
    uint32_t own, start, limit;
    uint32_t box, roles;
    uint32_t count;
    keyed found[CROWD_LIMIT_MAX]; // the value is the leaf; the second half is for sorting
} search;

static void search_below(search *s, uint32_t node, uint32_t first, uint32_t width) {
    const crowd_node *n = &s->crowd->nodes[node], *own = &s->crowd->nodes[s->crowd->width + s->own];
    if (s->count == s->limit || n == own || !(n->roles & s->roles) || !(n->layer & own->mask) ||
        !(n->mask & own->layer) || !aabb_overlaps(n->boxes[s->box], own->boxes[s->box]))
        return;
    if (width == 1) {
        s->found[s->count++].value = first;
        return;
    }
    const uint32_t half = width / 2, near = s->start >= first + half;
    search_below(s, 2 * node + near, first + near * half, half);
    search_below(s, 2 * node + !near, first + !near * half, half);
}

static void search_from(search *s, uint32_t start, uint32_t box, uint32_t limit) {
    s->start = start;
    s->box = box;
    s->limit = limit;
    s->count = 0;
    search_below(s, 1, 0, s->crowd->width);
}

static const crowd_leaf *found_leaf(const search *s, uint32_t index) {
    return &s->crowd->leaves[s->found[index].value];
}

static void pick(simulation *sim, uint32_t a, uint32_t b) {
    if ((body_is_active(sim, a) || body_is_active(sim, b)) && pair_is_wanted(sim, &a, &b))
        candidates_add(&sim->candidates, a, b);
}

// Takes each class of size whole or not at all, or all of a heap would pick the same few. Returns
// whether that has reached its own class. The smaller bodies pick for themselves.
static bool pick_largest(simulation *sim, search *s) {
    const crowd_leaf *own = &s->crowd->leaves[s->own];
    search_from(s, 0, BOX_PADDED, CROWD_LARGEST + 1);
    const uint32_t cut =
        s->count == s->limit ? found_leaf(s, s->count - 1)->size_class : UINT32_MAX;
    for (uint32_t i = 0; i < min_u32(s->count, CROWD_LARGEST); i++) {
        const crowd_leaf *other = found_leaf(s, i);
        if (other->size_class < cut || other->size_class == CLASS_OF_THE_LEVEL)
            pick(sim, own->slot, other->slot);
    }
    return own->size_class < cut;
}

// Rises with the distance from `b`'s centre to `other`, in steps of a thousandth of `b`'s radius.
static uint64_t gap_rank(const body *b, const body *other) {
    enum { RADII = 16, STEPS = 1024 }; // either way
    const float gap = vec3_length(point_sub(other->center, b->center)) - other->extent.inner;
    return (uint64_t)((clamp_f(gap / b->extent.outer, -RADII, RADII) + RADII) * STEPS);
}

// Equal distances go by the order of the leaves, so that not all of a heap pick the same few.
static void pick_nearest(simulation *sim, search *s) {
    const uint32_t slot = s->crowd->leaves[s->own].slot;
    const body *b = &sim->bodies[slot];
    const uint32_t limit = crowd_limit(b), picks = limit / CROWD_PICK_RATIO;
    search_from(s, s->own, BOX_TIGHT, limit / 2);
    for (uint32_t i = 0; i < s->count; i++) {
        const uint32_t leaf = (uint32_t)s->found[i].value;
        s->found[i].key = gap_rank(b, &sim->bodies[found_leaf(s, i)->slot]) << 32 |
                          (max_u32(leaf, s->own) - min_u32(leaf, s->own));
    }
    sort_keyed(s->found, s->found + CROWD_LIMIT_MAX / 2, s->count);
    for (uint32_t i = 0; i < min_u32(s->count, picks); i++)
        pick(sim, slot, found_leaf(s, i)->slot);
}

static void pick_for_leaves(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    simulation *sim = context;
    search s = {.crowd = &sim->crowd};
    for (s.own = begin; s.own < end; s.own++) {
        crowd_leaf *own = &sim->crowd.leaves[s.own];
        s.roles = pair_roles_met_by(pair_role_of(&sim->bodies[own->slot]));
        own->left_some_out = !pick_largest(sim, &s);
        if (own->left_some_out)
            pick_nearest(sim, &s);
    }
}

void crowd_pick(simulation *sim) {
    workers_run(sim->workers, pick_for_leaves, sim, 0, sim->crowd.count, 64);
}

// ---- Giving pairs up ----------------------------------------------------------------------------

// A body keeps what it rests on, however many others have come nearer.
static bool is_resting(const simulation *sim, const roster_entry *e) {
    const float inner = min_f(sim->bodies[e->a].extent.inner, sim->bodies[e->b].extent.inner);
    const contact *c = &sim->pairs.all[e->pair].first;
    return e->contact_count > 0 && c->impulse > 0 && c->gap > -CROWD_RESTING_DEPTH * inner;
}

static bool needs_picking(const simulation *sim, const roster_entry *e) {
    return slot_set_has(&sim->crowd.members, e->a) && slot_set_has(&sim->crowd.members, e->b) &&
           (body_lacks_pairs(&sim->bodies[e->a]) || body_lacks_pairs(&sim->bodies[e->b])) &&
           (body_is_active(sim, e->a) || body_is_active(sim, e->b)) && !is_resting(sim, e);
}

static void destroy_unpicked(simulation *sim) {
    candidates_sort(&sim->candidates);
    roster_list_stirred(sim);
    const keyed *next = sim->candidates.all, *end = next + sim->candidates.count;
    for (uint32_t i = 0; i < sim->roster.count; i++) {
        const roster_entry *e = &sim->roster.entries[i];
        const uint64_t key = pair_key(e->a, e->b);
        while (next < end && next->key < key)
            next++;
        if ((next == end || next->key != key) && needs_picking(sim, e))
            pair_destroy(sim, e->pair);
    }
}

void crowd_end_search(simulation *sim) {
    const crowd *c = &sim->crowd;
    bool some_left_out = false;
    for (uint32_t i = 0; i < c->count; i++) {
        if (c->leaves[i].left_some_out)
            broad_phase_search_again(sim, c->leaves[i].slot);
        some_left_out |= c->leaves[i].left_some_out;
    }
    if (some_left_out)
        destroy_unpicked(sim);
}
