#include "server/dynamics/pairs/crowd.h"

#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/pairs/filter.h"
#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

enum { BOX_PADDED, BOX_TIGHT, BOXES };

// A bit for each kind of body. That of a heaped body is shifted left by KINDS.
enum {
    KIND_SENSOR = 1 << 0,
    KIND_STATIC = 1 << 1,
    KIND_KINEMATIC = 1 << 2,
    KIND_CHARACTER = 1 << 3,
    KIND_DYNAMIC = 1 << 4,
    KINDS = 5,
    KINDS_IMMOVABLE = KIND_STATIC | KIND_KINEMATIC | KIND_CHARACTER,
    KINDS_SENSED = KIND_KINEMATIC | KIND_CHARACTER | KIND_DYNAMIC,
};

// The union of all that is below it.
typedef struct crowd_node {
    aabb boxes[BOXES];
    uint64_t layer, mask;
    uint32_t kinds;
    uint32_t group; // that all are in, or 0
} crowd_node;

typedef struct crowd_leaf {
    uint32_t slot;
    vec3 velocity;
    uint8_t size_class;
    bool is_flying; // dynamic, and fast enough for a blast
    bool heaped, left_some_out;
} crowd_leaf;

static uint32_t kind_of(const body *b) {
    return b->flags & BODY_SENSOR          ? KIND_SENSOR
           : b->flags & BODY_CHARACTER     ? KIND_CHARACTER
           : b->type == PHYSD_BODY_DYNAMIC ? KIND_DYNAMIC
           : b->type == PHYSD_BODY_STATIC  ? KIND_STATIC
                                           : KIND_KINEMATIC;
}

// ---- The tree -----------------------------------------------------------------------------------

enum { CLASS_BITS = 7, CELL_BITS = 19, CLASS_OF_A_METRE = 64 };

// One more for each halving of the radius.
static uint32_t size_class(const body *b) {
    return (uint32_t)(CLASS_OF_A_METRE - ilogbf(b->extent.outer));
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

static crowd_leaf leaf_of(const simulation *sim, uint32_t slot) {
    const body *b = &sim->bodies[slot];
    const vec3 velocity = drive_expected_velocity(sim, slot);
    return (crowd_leaf){slot, velocity, (uint8_t)size_class(b),
                        .is_flying =
                            kind_of(b) == KIND_DYNAMIC && vec3_length(velocity) >= BLAST_SPEED};
}

static crowd_node node_of(const simulation *sim, const body *b) {
    const float margin = min_f(sim->contact_margin, b->extent.inner) / 2;
    const aabb tight = aabb_grow(shape_bounds(&b->shape, body_pose(b, b->center)), margin);
    return (crowd_node){{b->box, aabb_at(tight, b->center)},
                        b->layer,
                        b->mask,
                        kind_of(b),
                        sim->rare_settings[b - sim->bodies].group};
}

static crowd_node node_union(const crowd_node *a, const crowd_node *b) {
    return (crowd_node){{aabb_union(a->boxes[BOX_PADDED], b->boxes[BOX_PADDED]),
                         aabb_union(a->boxes[BOX_TIGHT], b->boxes[BOX_TIGHT])},
                        a->layer | b->layer,
                        a->mask | b->mask,
                        a->kinds | b->kinds,
                        a->group == b->group || !b->kinds ? a->group : 0};
}

bool crowd_build(simulation *sim) {
    crowd *c = &sim->search.crowd;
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
        c->leaves[i] = leaf_of(sim, (uint32_t)order[i].value);
        c->nodes[c->width + i] = node_of(sim, &sim->bodies[order[i].value]);
    }
    for (uint32_t i = c->count; i < c->width; i++)
        c->nodes[c->width + i] = (crowd_node){.boxes = {AABB_EMPTY, AABB_EMPTY}};
    for (size_t i = c->width - 1; i > 0; i--)
        c->nodes[i] = node_union(&c->nodes[2 * i], &c->nodes[2 * i + 1]);
    return true;
}

static bool overlaps_below(const crowd *c, uint32_t node, const aabb *box, uint32_t kinds) {
    return c->nodes[node].kinds & kinds && aabb_overlaps(c->nodes[node].boxes[BOX_PADDED], *box) &&
           (node >= c->width || overlaps_below(c, 2 * node, box, kinds) ||
            overlaps_below(c, 2 * node + 1, box, kinds));
}

bool crowd_overlaps(const crowd *c, aabb box, bool only_movable) {
    return overlaps_below(c, 1, &box, only_movable ? KIND_DYNAMIC | KIND_CHARACTER : UINT32_MAX);
}

// ---- Searching it -------------------------------------------------------------------------------

// Goes over the leaves that `probe` meets, other than `own`, those nearest to `start` first.
typedef struct search {
    const crowd *crowd;
    crowd_node probe; // with the kinds that are looked for
    uint32_t own, start, box;
    uint32_t depth, stack[32];
} search;

static search search_of(const crowd *c, uint32_t own, uint32_t box, uint32_t kinds) {
    search s = {c, c->nodes[c->width + own], own, own, box, 1, {1}};
    s.probe.kinds = kinds;
    return s;
}

INLINE bool search_next(search *s, uint32_t *leaf) {
    const crowd *c = s->crowd;
    while (s->depth > 0) {
        for (uint32_t node = s->stack[--s->depth];;) {
            const crowd_node *n = &c->nodes[node];
            if (!(n->kinds & s->probe.kinds) || !(n->layer & s->probe.mask) ||
                !(n->mask & s->probe.layer) || (n->group && n->group == s->probe.group) ||
                node == c->width + s->own ||
                !aabb_overlaps(n->boxes[s->box], s->probe.boxes[s->box]))
                break;
            if (node >= c->width) {
                *leaf = node - c->width;
                return true;
            }
            const uint32_t right = 2 * node + 1;
            const uint32_t middle = right << (__builtin_clz(right) - __builtin_clz(c->width));
            node = 2 * node + (c->width + s->start >= middle);
            s->stack[s->depth++] = node ^ 1;
        }
    }
    return false;
}

static bool finds_more_than(search s, uint32_t limit) {
    uint32_t count = 0;
    for (uint32_t leaf; count <= limit && search_next(&s, &leaf);)
        count++;
    return count > limit;
}

static const body *body_of(const simulation *sim, uint32_t leaf) {
    return &sim->bodies[sim->search.crowd.leaves[leaf].slot];
}

// ---- Who is heaped ------------------------------------------------------------------------------

// Whether it holds the ball of radius `extent.inner` about its centre.
static bool holds_its_centre(const simulation *sim, const body *b) {
    return shape_is_convex(&b->shape) && !shape_types[b->shape.type]->tapered &&
           (b->type == PHYSD_BODY_DYNAMIC
                ? vec3_is_zero(sim->rare_settings[b - sim->bodies].center_offset)
                : b->shape.type != PHYSD_SHAPE_HULL);
}

static float burying_depth(const body *a, const body *b, bool is_new) {
    return (is_new ? HEAP_STAY_DEPTH : HEAP_ENTER_DEPTH) * min_f(a->extent.inner, b->extent.inner);
}

// Cheap, and never wrong when it says yes: their inner balls overlap by more than `depth`, or they
// are copies of each other, perhaps of a mesh.
static bool plainly_overlap(const simulation *sim, const body *a, const body *b, float depth) {
    const float distance = vec3_length(point_sub(a->center, b->center));
    if (distance + depth < a->extent.inner + b->extent.inner && holds_its_centre(sim, a) &&
        holds_its_centre(sim, b))
        return true;
    return distance == 0 && shape_hash(&a->shape) == shape_hash(&b->shape) &&
           vec3_is_zero(quat_to_turn(quat_mul(a->rotation, quat_conjugate(b->rotation))));
}

static bool penetrate(const body *a, const body *b, float depth) {
    const float distance = vec3_length(point_sub(a->center, b->center));
    if (depth == 0 || distance + depth > a->extent.outer + b->extent.outer)
        return false;
    const shape_pair shapes = {
        &a->shape, &b->shape, body_pose(a, a->center), body_pose(b, a->center), 0, {0, 0, 0}};
    manifold manifolds[MANIFOLDS_PER_PAIR];
    const uint32_t count = collide_shapes(&shapes, &(collide_cache){0}, manifolds).count;
    for (const manifold *m = manifolds; m < manifolds + count; m++)
        for (uint32_t i = 0; i < m->count; i++)
            if (m->points[i].separation < -depth)
                return true;
    return false;
}

// Much smaller bodies bury nothing: a floor with posts sunk into it is no heap. A dynamic body that
// has had all its pairs where it now is was kept out of the others, so it needs no exact test.
static bool is_buried(const simulation *sim, search s, uint32_t most) {
    const uint32_t slot = sim->search.crowd.leaves[s.own].slot;
    const body *b = &sim->bodies[slot], *sample[HEAP_SAMPLE];
    const bool is_new = !aabb_overlaps(b->paired_box, s.probe.boxes[BOX_TIGHT]);
    uint32_t count = 0, deep = 0;
    for (uint32_t i = 0, leaf; i < HEAP_SAMPLE && deep <= most && search_next(&s, &leaf); i++) {
        const body *other = body_of(sim, leaf);
        if (2 * other->extent.outer < b->extent.outer ||
            bodies_are_exempt(sim, slot, sim->search.crowd.leaves[leaf].slot))
            continue;
        if (plainly_overlap(sim, b, other, burying_depth(b, other, is_new)))
            deep++;
        else if (is_new || b->type != PHYSD_BODY_DYNAMIC)
            sample[count++] = other;
    }
    for (uint32_t i = 0; i < count && deep <= most && deep + count - i > most; i++)
        deep += penetrate(b, sample[i], burying_depth(b, sample[i], is_new));
    return deep > most;
}

static bool fly_apart(const simulation *sim, uint32_t leaf, uint32_t other_leaf) {
    const crowd_leaf *a = &sim->search.crowd.leaves[leaf],
                     *b = &sim->search.crowd.leaves[other_leaf];
    if (!a->is_flying || !b->is_flying)
        return false;
    const vec3 offset = point_sub(sim->bodies[b->slot].center, sim->bodies[a->slot].center);
    return vec3_dot(vec3_sub(b->velocity, a->velocity), offset) >
           BLAST_RECEDING_SPEED * vec3_length(offset);
}

static bool is_in_blast(const simulation *sim, uint32_t own) {
    if (!sim->search.crowd.leaves[own].is_flying)
        return false;
    search s = search_of(&sim->search.crowd, own, BOX_PADDED, KIND_DYNAMIC);
    uint32_t receding = 0;
    for (uint32_t i = 0, leaf;
         i < CROWD_LIMIT && receding <= BLAST_RECEDING_COUNT && search_next(&s, &leaf); i++)
        receding += fly_apart(sim, own, leaf);
    return receding > BLAST_RECEDING_COUNT;
}

static bool is_heaped(const simulation *sim, uint32_t own) {
    const crowd *c = &sim->search.crowd;
    const uint32_t kind = c->nodes[c->width + own].kinds;
    const bool is_sensor = kind == KIND_SENSOR;
    if (c->partner_limit != UINT32_MAX &&
        finds_more_than(search_of(c, own, BOX_PADDED, is_sensor ? KINDS_SENSED : KIND_DYNAMIC),
                        c->partner_limit / (is_sensor ? SHORTAGE_STEP : 1)))
        return true;
    search peers = search_of(c, own, BOX_TIGHT, kind);
    if (kind == KIND_DYNAMIC)
        return is_in_blast(sim, own) || is_buried(sim, peers, HEAP_DYNAMIC_COUNT);
    peers.probe.layer = peers.probe.mask = UINT64_MAX; // they do not pair with each other anyway
    peers.probe.group = 0;
    if (!is_sensor)
        return is_buried(sim, peers, HEAP_IMMOVABLE_COUNT);
    peers.probe.boxes[BOX_TIGHT] = aabb_at((aabb){0}, body_of(sim, own)->center);
    return finds_more_than(search_of(c, own, BOX_PADDED, KINDS_SENSED), HEAP_LARGEST) &&
           finds_more_than(peers, HEAP_SENSOR_COUNT);
}

static void judge_leaves(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const simulation *sim = context;
    for (uint32_t own = begin; own < end; own++)
        sim->search.crowd.leaves[own].heaped = is_heaped(sim, own);
}

static void find_heaped(simulation *sim) {
    crowd *c = &sim->search.crowd;
    workers_run(sim->workers, judge_leaves, sim, 0, c->count, 64);
    slot_set_clear(&c->heaped);
    for (uint32_t i = 0; i < c->count; i++) {
        slot_set_put(&c->heaped, c->leaves[i].slot, c->leaves[i].heaped);
        c->nodes[c->width + i].kinds <<= c->leaves[i].heaped ? KINDS : 0;
    }
    for (size_t i = c->width - 1; i > 0; i--)
        c->nodes[i].kinds = c->nodes[2 * i].kinds | c->nodes[2 * i + 1].kinds;
}

// ---- Picking ------------------------------------------------------------------------------------

static void pick(simulation *sim, uint32_t leaf, uint32_t other_leaf) {
    uint32_t a = sim->search.crowd.leaves[leaf].slot, b = sim->search.crowd.leaves[other_leaf].slot;
    if ((body_is_active(sim, a) || body_is_active(sim, b)) && pair_is_wanted(sim, &a, &b))
        candidates_add(&sim->search.candidates, a, b);
}

// Of two bodies of a kind that both search like this, the first leaf reports their pair.
static void pick_all(simulation *sim, uint32_t own, uint32_t kinds) {
    const crowd *c = &sim->search.crowd;
    const uint32_t mutual = c->nodes[c->width + own].kinds & (KIND_DYNAMIC | KIND_CHARACTER);
    search s = search_of(c, own, BOX_PADDED, kinds);
    for (uint32_t leaf; search_next(&s, &leaf);)
        if (!(leaf < own && c->nodes[c->width + leaf].kinds == mutual) &&
            !aabb_overlaps(body_of(sim, own)->paired_box, body_of(sim, leaf)->paired_box))
            pick(sim, own, leaf);
}

// Takes each class of size whole or not at all, or all of a heap would pick the same few. Returns
// the first class that it left out, or UINT32_MAX.
static uint32_t pick_largest(simulation *sim, uint32_t own, uint32_t kinds) {
    const crowd_leaf *leaves = sim->search.crowd.leaves;
    search s = search_of(&sim->search.crowd, own, BOX_PADDED, kinds);
    s.start = 0;
    uint32_t found[HEAP_LARGEST + 1], count = 0;
    while (count <= HEAP_LARGEST && search_next(&s, &found[count]))
        count++;
    const uint32_t cut = count > HEAP_LARGEST ? leaves[found[HEAP_LARGEST]].size_class : UINT32_MAX;
    for (uint32_t i = 0; i < count && leaves[found[i]].size_class < cut; i++)
        pick(sim, own, found[i]);
    return cut;
}

enum { RANK_RADII = 16, RANK_STEPS = 1024 };

// Rises with the distance from `b`'s centre to `other`, by RANK_STEPS for each of `b`'s radii.
static uint64_t gap_rank(const body *b, const body *other) {
    const float gap = vec3_length(point_sub(other->center, b->center)) - other->extent.inner;
    return (uint64_t)((clamp_f(gap / b->extent.outer, -RANK_RADII, RANK_RADII) + RANK_RADII) *
                      RANK_STEPS);
}

// Equal distances go by the order of the leaves, so that not all of a heap pick the same few.
static void pick_nearest(simulation *sim, uint32_t own, uint32_t kinds) {
    const body *b = body_of(sim, own);
    search s = search_of(&sim->search.crowd, own, BOX_TIGHT, kinds);
    keyed found[HEAP_SAMPLE], spare[HEAP_SAMPLE];
    uint32_t count = 0;
    for (uint32_t i = 0, leaf; i < HEAP_SAMPLE && search_next(&s, &leaf); i++)
        if (!fly_apart(sim, own, leaf))
            found[count++] = (keyed){gap_rank(b, body_of(sim, leaf)) << 32 |
                                         (max_u32(leaf, own) - min_u32(leaf, own)),
                                     leaf};
    sort_keyed(found, spare, count);
    for (uint32_t i = 0, spent = 0; i < count && spent < HEAP_NEAREST; i++) {
        const uint32_t leaf = (uint32_t)found[i].value;
        const float distance = vec3_length(point_sub(body_of(sim, leaf)->center, b->center));
        spent += distance < b->extent.outer / 2 ? 2 * HEAP_DEEP_PICK_COST
                 : distance < b->extent.outer   ? HEAP_DEEP_PICK_COST
                                                : 1;
        pick(sim, own, leaf);
    }
}

// Returns whether it left some out. Smaller dynamic bodies pick for themselves.
static bool pick_few(simulation *sim, uint32_t own, uint32_t kinds) {
    const uint32_t cut = pick_largest(sim, own, kinds);
    if (cut == UINT32_MAX ||
        (kinds == KIND_DYNAMIC << KINDS && sim->search.crowd.leaves[own].size_class < cut))
        return false;
    pick_nearest(sim, own, kinds);
    return true;
}

// Each kind has its own picks, so that no heap of one takes the place of another.
static bool pick_for_dynamic(simulation *sim, uint32_t own) {
    const bool heaped = sim->search.crowd.leaves[own].heaped;
    pick_all(sim, own, KINDS_IMMOVABLE | (heaped ? 0 : KIND_DYNAMIC | KIND_DYNAMIC << KINDS));
    bool left_some_out = false;
    for (uint32_t kind = KIND_STATIC; kind <= (heaped ? KIND_DYNAMIC : KIND_CHARACTER); kind *= 2)
        if (sim->search.crowd.nodes[1].kinds & kind << KINDS)
            left_some_out |= pick_few(sim, own, kind << KINDS);
    return left_some_out;
}

// Those in a heap pass through each other, and search again until they have left it.
static bool pick_for_character(simulation *sim, uint32_t own) {
    const crowd_leaf *leaf = &sim->search.crowd.leaves[own];
    pick_all(sim, own,
             KIND_KINEMATIC | (slot_set_has(&sim->yielding.braced, leaf->slot) ? KIND_STATIC : 0) |
                 (leaf->heaped ? 0 : KIND_CHARACTER | KIND_CHARACTER << KINDS));
    return leaf->heaped;
}

typedef struct picking {
    simulation *sim;
    uint64_t most;
} picking;

static void pick_for_leaves(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const picking *p = context;
    simulation *sim = p->sim;
    for (uint32_t own = begin; own < end && sim->search.candidates.count <= p->most; own++) {
        crowd_leaf *leaf = &sim->search.crowd.leaves[own];
        const uint32_t kind = kind_of(body_of(sim, own));
        if (kind == KIND_DYNAMIC)
            leaf->left_some_out = pick_for_dynamic(sim, own);
        else if (kind == KIND_CHARACTER)
            leaf->left_some_out = pick_for_character(sim, own);
        else if (kind == KIND_SENSOR && leaf->heaped)
            leaf->left_some_out = pick_few(sim, own, KINDS_SENSED | KINDS_SENSED << KINDS);
        else if (kind == KIND_SENSOR)
            pick_all(sim, own, KINDS_SENSED | KINDS_SENSED << KINDS);
    }
}

void crowd_find_pairs(simulation *sim, uint64_t most) {
    find_heaped(sim);
    workers_run(sim->workers, pick_for_leaves, &(picking){sim, most}, 0, sim->search.crowd.count,
                64);
}

// ---- Giving pairs up ----------------------------------------------------------------------------

// A body keeps what it rests on, however many others have come nearer. On a heap of the level it
// would come to rest on all.
static bool is_resting(const simulation *sim, const active_pair *e) {
    const float inner = min_f(sim->bodies[e->a].extent.inner, sim->bodies[e->b].extent.inner);
    const contact *c = &sim->pairs.all[e->pair].first;
    return body_responds(sim, e->a) && e->contact_count > 0 && c->impulse > 0 &&
           c->gap > -HEAP_RESTING_DEPTH * inner;
}

static bool needs_picking(const simulation *sim, const active_pair *e) {
    const crowd *c = &sim->search.crowd;
    const body *a = &sim->bodies[e->a];
    return slot_set_has(&c->heaped, e->a) &&
           (a->flags & BODY_SENSOR || !(sim->bodies[e->b].flags & BODY_CHARACTER)) &&
           slot_set_has(kind_of(a) == KIND_DYNAMIC ? &c->heaped : &c->members, e->b) &&
           (body_lacks_pairs(a) || body_lacks_pairs(&sim->bodies[e->b])) &&
           (body_is_active(sim, e->a) || body_is_active(sim, e->b)) && !is_resting(sim, e);
}

static void destroy_unpicked(simulation *sim) {
    candidates_sort(&sim->search.candidates);
    active_pairs_list_stirred(sim);
    const keyed *next = sim->search.candidates.all, *end = next + sim->search.candidates.count;
    for (uint32_t i = 0; i < sim->active.count; i++) {
        const active_pair *e = &sim->active.entries[i];
        const uint64_t key = pair_key(e->a, e->b);
        while (next < end && next->key < key)
            next++;
        if ((next == end || next->key != key) && needs_picking(sim, e))
            pair_destroy(sim, e->pair);
    }
}

void crowd_end_search(simulation *sim) {
    const crowd *c = &sim->search.crowd;
    bool some_left_out = false;
    for (uint32_t i = 0; i < c->count; i++) {
        if (!c->leaves[i].left_some_out)
            continue;
        some_left_out = true;
        broad_phase_search_again(sim, c->leaves[i].slot);
        if (body_of(sim, i)->flags & BODY_SENSOR) { // it never wakes, if it is static
            broad_phase_forget_pairs(sim, c->leaves[i].slot);
            sim->shortages |= SHORT_OF_CONTACTS;
        }
    }
    if (some_left_out)
        destroy_unpicked(sim);
}
