// Turns a partition's constraints into coloured bundles.
#include "server/dynamics/solver/solver.h"

#include "server/dynamics/island_link.h"
#include "server/dynamics/solver/carver.h"
#include "server/dynamics/tuning.h"

enum { GRAIN = 512 }; // constraints: a few microseconds of work

typedef struct plan {
    solver *solver;
    constraint *constraints;
    keyed *order, *spare;
    row_state *rows;
    uint32_t count, row_count, bundle_count;
    uint32_t colored; // the inequalities, which come first
    uint32_t shares;  // that each colour is cut into, by rows
} plan;

// ---- Memory -------------------------------------------------------------------------------------

// For the present counts as upper bounds. Each constraint may need a stand-in, and a colour.
static void carve_plan(carver *c, void *context) {
    plan *p = context;
    CARVE(c, p->constraints, p->count);
    CARVE(c, p->order, p->count);
    CARVE(c, p->spare, p->count);
    CARVE(c, p->rows, p->row_count + p->count);
    CARVE(c, p->solver->slots, p->row_count + p->count + LANES);
    CARVE(c, p->solver->colors, p->count);
    CARVE(c, p->solver->hubs, 2 * p->count / HUB_CONTACTS);
}

static void carve_bundles(carver *c, void *context) {
    const plan *p = context;
    solver *s = p->solver;
    const size_t rows = (size_t)s->body_count * LANES;
    CARVE(c, s->velocities, rows);
    CARVE(c, s->moves, rows);
    CARVE(c, s->responses, rows);
    CARVE(c, s->bodies, s->body_count);
    if (p->colored < p->count)
        CARVE(c, s->shifts, rows);
    for (bundle_array *a = s->constraints; a < s->constraints + FEATURES_MAX; a++)
        if (a->count > 0)
            a->bundles = carve(c, a->count + BATCH, a->kind->bundle_size); // kernels look ahead
    CARVE(c, s->approaches, rows);
    CARVE(c, s->lags, rows);
    CARVE(c, s->impact_times, rows);
}

// ---- Constraints --------------------------------------------------------------------------------

static uint32_t add_row(plan *p, uint32_t slot) {
    const float mass = p->solver->sim->briefs[slot].mass;
    p->solver->slots[p->row_count] = slot;
    p->rows[p->row_count] = (row_state){.mass = mass, .burden = mass, .reach = STRAIN_REACH};
    return p->row_count++;
}

static uint32_t row_for(plan *p, const island_edge *e, uint32_t slot) {
    const simulation *sim = p->solver->sim;
    return edge_moves(sim, e, slot) ? sim->briefs[slot].node : add_row(p, slot);
}

static void add_constraints(plan *p, const island_edge *e) {
    const simulation *sim = p->solver->sim;
    const phase usual = p->solver->constraints[e->feature].kind->phase;
    const bool is_still =
        usual == PHASE_INEQUALITY &&
        (e->a == e->b || (!body_responds(sim, e->a) && !body_is_awake(sim, e->a)));
    for (uint32_t part = 0; part < e->count; part++) {
        const uint32_t a = is_still ? NO_ROW : row_for(p, e, e->a);
        p->constraints[p->count++] = (constraint){.rows = {a, row_for(p, e, e->b)},
                                                  .source = {e->item, part},
                                                  .feature = e->feature % FEATURES_MAX,
                                                  .phase = (is_still ? PHASE_STATIC : usual) & 3};
    }
}

// The part that waits for memory, and that threads can share.
static void describe(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const plan *p = context;
    constraint *first = p->constraints + begin;
    p->solver->constraints[first->feature].kind->describe(p->solver->sim, first, end - begin);
}

static void list_constraints(plan *p, const partition *part) {
    solver *s = p->solver;
    const simulation *sim = s->sim;
    p->count = p->row_count = 0;
    for (uint32_t i = 0; i < part->member_count; i++)
        add_row(p, sim->partitions.members[part->first_member + i]);
    for (uint32_t i = 0; sim->yielding.bodies.count > 0 && i < part->member_count; i++)
        if (body_yields(sim, s->slots[i]))
            p->rows[i].mass = p->rows[i].burden = sim->yielding.all[s->slots[i]].mass;
    const uint32_t *index = sim->partitions.edges + part->first_edge,
                   *end = index + part->edge_count;
    while (index < end) {
        const uint32_t first = p->count, id = sim->islands.edges[*index].feature;
        s->constraints[id].kind = sim->config.features[id]->constraints;
        s->constraints[id].kernels = s->constraints[id].kind->kernels();
        for (; index < end && sim->islands.edges[*index].feature == id; index++)
            add_constraints(p, &sim->islands.edges[*index]);
        workers_run(s->pool, describe, p, first, p->count, GRAIN);
        if (s->constraints[id].kind->phase != PHASE_EQUALITY)
            p->colored = p->count;
    }
    s->member_count = part->member_count;
    s->row_count = p->row_count;
}

static void pad_rows(plan *p) {
    solver *s = p->solver;
    p->row_count = s->row_count;
    s->body_count = (s->row_count + LANES - 1) / LANES;
    for (uint32_t row = s->row_count; row < s->body_count * LANES; row++)
        s->slots[row] = s->slots[0];
}

// ---- Colours ------------------------------------------------------------------------------------

// A constraint's key has, from the top: its strain, phase and feature, its colour, and its variant.
enum {
    VARIANT_BITS = 4,
    FEATURE_SHIFT = 40,
    PHASE_SHIFT = 44,
    STRAIN_SHIFT = 46,
    MASK_COLORS = 32
};

// The lowest colour that neither body has. A body in more colours than a mask holds counts on.
static uint32_t take_color(row_state *a, row_state *b, const constraint *c) {
    uint32_t *used_a = &a->used[c->strain > 0][c->phase],
             *used_b = &b->used[c->strain > 0][c->phase];
    const uint32_t unused = ~(*used_a | *used_b);
    if (!unused) {
        a->spilled = b->spilled = max_u32(a->spilled, b->spilled) + 1;
        return MASK_COLORS + a->spilled;
    }
    *used_a |= unused & -unused;
    *used_b |= unused & -unused;
    return (uint32_t)__builtin_ctz(unused);
}

// Threads take their parts of each colour in order. With the colours cut by rows, each thread keeps
// meeting the same bodies, which then stay in its cache.
static void sort_by_color(plan *p) {
    const uint64_t share_scale = ((uint64_t)p->shares << 32) / p->row_count;
    for (uint32_t i = 0; i < p->colored; i++) {
        const constraint *c = &p->constraints[i];
        row_state *b = &p->rows[c->rows[1]], *a = c->rows[0] == NO_ROW ? b : &p->rows[c->rows[0]];
        const uint64_t shade =
            (uint64_t)take_color(a, b, c) * p->shares + (c->rows[1] * share_scale >> 32);
        const uint64_t turn = (uint64_t)c->strain << STRAIN_SHIFT |
                              (uint64_t)c->phase << PHASE_SHIFT |
                              (uint64_t)c->feature << FEATURE_SHIFT;
        p->order[i] = (keyed){turn | shade << VARIANT_BITS | c->variant, i};
    }
    sort_keyed(p->order, p->spare, p->colored);
}

// ---- Bundles ------------------------------------------------------------------------------------

static uint8_t feature_of(uint64_t key) {
    return key >> FEATURE_SHIFT & 15;
}

static bundle_head *head_of(const bundle_array *a, uint32_t index) {
    return (bundle_head *)(a->bundles + index * a->kind->bundle_size);
}

static uint32_t bundle_end(const plan *p, uint32_t first) {
    const uint64_t key = p->order[first].key;
    uint32_t end = min_u32(first + LANES, p->colored);
    while (p->order[end - 1].key >> VARIANT_BITS != key >> VARIANT_BITS)
        end--;
    return end;
}

static bool is_same_color(const plan *p, uint64_t key, uint64_t other) {
    const uint64_t shades = (1ULL << FEATURE_SHIFT) - 1;
    return key >> FEATURE_SHIFT == other >> FEATURE_SHIFT &&
           ((key & shades) >> VARIANT_BITS) / p->shares ==
               ((other & shades) >> VARIANT_BITS) / p->shares;
}

// Lists them in `spare`: the first constraint of each, and its index among its feature's.
static void count_bundles(plan *p) {
    solver *s = p->solver;
    for (uint32_t i = 0; i < p->colored; i = bundle_end(p, i)) {
        const uint64_t key = p->order[i].key, before = p->order[i - (i > 0)].key;
        uint32_t *count = &s->constraints[feature_of(key)].count;
        p->spare[p->bundle_count++] = (keyed){i, *count};
        s->most_rounds = strain_rounds(key >> STRAIN_SHIFT & 7);
        if (i == 0 || (before != key && !is_same_color(p, before, key)))
            s->colors[s->color_count++] =
                (color){.begin = *count,
                        .rounds = (uint16_t)s->most_rounds,
                        .feature = feature_of(key),
                        .splits = (key >> PHASE_SHIFT & 3) == PHASE_SPLIT};
        s->colors[s->color_count - 1].end = ++*count;
    }
}

static void fill_head(const plan *p, uint32_t first, uint32_t end, bundle_head *head) {
    const constraint *lead = &p->constraints[p->order[first].value];
    head->variant = lead->variant;
    head->landing = 0;
    head->one_body = lead->rows[0] == NO_ROW;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const constraint *c =
            first + lane < end ? &p->constraints[p->order[first + lane].value] : lead;
        head->rows[0][lane] = c->rows[0];
        head->rows[1][lane] = c->rows[1];
        head->items.at[lane] = c->item;
        head->firmness[lane] = c->firmness;
        head->overshoot[lane] = c->mass_ratio;
        head->landing |= (uint8_t)(c->lands << lane);
    }
    // Over-relaxation brings the rounds that a mass ratio needs down to its square root, and this
    // is the best factor for it (Young, 1950).
    if (lead->strain)
        head->overshoot =
            lanes_min(2 / (1 + 1 / lanes_sqrt(head->overshoot)), lanes_splat(OVERSHOOT_MAX));
}

static void fill_bundles(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const plan *p = context;
    for (const keyed *bundle = p->spare + begin; bundle < p->spare + end; bundle++) {
        const uint32_t first = (uint32_t)bundle->key;
        fill_head(p, first, bundle_end(p, first),
                  head_of(&p->solver->constraints[feature_of(p->order[first].key)],
                          (uint32_t)bundle->value));
    }
}

static bool plan_equalities(const plan *p) {
    for (const constraint *c = p->constraints; c < p->constraints + p->colored; c++) {
        for (uint32_t side = c->phase == PHASE_STATIC; side < 2; side++) {
            row_state *row = &p->rows[c->rows[side]];
            row->rounds = max_u32(row->rounds, strain_rounds(c->strain));
        }
    }
    for (const hub *h = p->solver->hubs; h < p->solver->hubs + p->solver->hub_count; h++)
        for (uint32_t row = h->first_part; row < h->first_part + h->part_count; row++)
            p->rows[h->row].rounds = max_u32(p->rows[h->row].rounds, p->rows[row].rounds);
    const constraint *first = p->constraints + p->colored;
    return p->solver->constraints[first->feature].kind->plan(p->solver, first,
                                                             p->count - p->colored, p->rows);
}

bool solver_plan(solver *s, const simulation *sim, const partition *part, workers *pool) {
    memset(s, 0, offsetof(solver, rooms));
    s->sim = sim;
    s->pool = pool;
    s->weight = part->weight;
    s->subdivision = part->subdivision;
    s->h = sim->dt / (float)(sim->config.substeps * s->subdivision);
    s->inverse_h = 1 / s->h;
    plan p = {.solver = s,
              .count = part->weight - part->member_count,
              .row_count = part->member_count,
              .shares = pool ? sim->config.threads : 1};
    if (!carve_from(&s->rooms[ROOM_PLAN], carve_plan, &p))
        return false;
    list_constraints(&p, part);
    strain_constraints(s, p.constraints, p.count, p.rows);
    hubs_find(s, p.constraints, p.colored, p.rows);
    pad_rows(&p);
    sort_by_color(&p);
    count_bundles(&p);
    if (!carve_from(&s->rooms[ROOM_BUNDLES], carve_bundles, &p))
        return false;
    workers_run(pool, fill_bundles, &p, 0, p.bundle_count, GRAIN / LANES);
    return p.colored == p.count || plan_equalities(&p);
}
