// Turns a group's pairs and joints into coloured bundles.
#include "server/dynamics/solver.h"

#include "server/dynamics/link.h"
#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

enum {
    WAVE_BUNDLES = 256, // fewer stay in the cache from round to round as they are
    GRAIN = 512,        // links: a few microseconds of work
};

typedef struct plan {
    solver *solver;
    link *links;
    keyed *order, *spare;
    row_state *rows;
    uint32_t link_count, row_count;
    uint32_t shares; // that each colour is cut into, by rows
    bool has_joints;
} plan;

// ---- Memory -------------------------------------------------------------------------------------

// Hands out parts of a block. With no block it only adds up their sizes.
typedef struct carver {
    char *block;
    size_t used;
} carver;

static void *carve(carver *c, size_t count, size_t size) {
    void *part = c->block ? c->block + c->used : NULL;
    c->used += (count * size + CACHE_LINE - 1) & ~(size_t)(CACHE_LINE - 1);
    return part;
}

#define CARVE(c, array, count) ((array) = carve(c, count, sizeof *(array)))

// For the present counts as upper bounds. Each link may need a stand-in, and a colour.
static void carve_plan(carver *c, plan *p) {
    CARVE(c, p->links, p->link_count);
    CARVE(c, p->order, p->link_count);
    CARVE(c, p->spare, p->link_count);
    CARVE(c, p->rows, p->row_count + p->link_count);
    CARVE(c, p->solver->slots, p->row_count + p->link_count + LANES);
    CARVE(c, p->solver->colors, p->link_count);
}

static void carve_bundles(carver *c, plan *p) {
    solver *s = p->solver;
    const size_t rows = (size_t)s->body_count * LANES;
    CARVE(c, s->velocities, rows);
    CARVE(c, s->moves, rows);
    CARVE(c, s->responses, rows);
    CARVE(c, s->shifts, s->joint_count ? rows : 0);
    CARVE(c, s->bodies, s->body_count);
    CARVE(c, s->contacts, s->contact_count);
    CARVE(c, s->joints, s->joint_count + BATCH); // the kernels look a batch ahead
    CARVE(c, s->axes, (size_t)s->joint_count * JOINT_AXES);
    if (s->most_rounds == 1 || s->joint_count + s->contact_count < WAVE_BUNDLES)
        return;
    CARVE(c, s->contact_spans, s->contact_count);
    CARVE(c, s->joint_spans, s->joint_count);
    CARVE(c, s->progress, (size_t)s->most_rounds * s->color_count);
}

static bool lay_out(scratch *room, void (*layout)(carver *, plan *), plan *p) {
    carver measure = {0};
    layout(&measure, p);
    if (!scratch_reserve(room, measure.used))
        return false;
    layout(&(carver){room->bytes, 0}, p);
    return true;
}

// ---- Links --------------------------------------------------------------------------------------

static uint32_t add_row(plan *p, uint32_t slot) {
    const float mass = p->solver->sim->briefs[slot].mass;
    p->solver->slots[p->row_count] = slot;
    p->rows[p->row_count] = (row_state){.mass = mass, .burden = mass, .structure = p->row_count};
    return p->row_count++;
}

static uint32_t row_for(plan *p, uint32_t slot) {
    const simulation *sim = p->solver->sim;
    return body_responds(sim, slot) ? sim->briefs[slot].node : add_row(p, slot);
}

static void link_joint(plan *p, joint *j) {
    const uint32_t a = row_for(p, j->ends[0].body), b = row_for(p, j->ends[1].body);
    p->links[p->link_count++] = (link){
        .rows = {a, b},
        .item = j,
        .firmness = 1,
        .firmest = j->firmness > 0 ? j->firmness * JOINT_FIRMING : FLT_MAX,
        .phase = PHASE_JOINTS,
        .kind = j->type,
    };
    p->has_joints = true;
}

static void link_pair(plan *p, const tie *t) {
    const simulation *sim = p->solver->sim;
    const bool is_still = !body_responds(sim, t->a) && !body_is_awake(sim, t->a);
    for (uint32_t i = 0; i < t->contact_count; i++) {
        p->links[p->link_count++] = (link){
            .rows = {is_still ? NO_ROW : row_for(p, t->a), sim->briefs[t->b].node},
            .item = pair_contact(&sim->pairs, &sim->pairs.all[t->item], i),
            .firmness = is_still ? STATIC_FIRMNESS : 1,
            .firmest = FLT_MAX,
            .phase = is_still ? PHASE_STATIC : PHASE_CONTACTS,
        };
    }
}

// The part that waits for memory, and that threads can share.
static void read_contacts(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const plan *p = context;
    static const uint8_t kinds[1 + MANIFOLD_POINTS] = {[1] = 3, [2] = 2};
    for (uint32_t i = begin; i < end; i++) {
        link *l = &p->links[i];
        if (l->phase == PHASE_JOINTS)
            return; // they come last
        prefetch(p->links[min_u32(i + 12, end - 1)].item, sizeof(contact));
        const contact *c = l->item;
        l->idle = c->gap > c->closing + p->solver->sim->contact_margin / 2;
        l->kind = kinds[c->count];
    }
}

static void make_links(plan *p, const group *g) {
    const simulation *sim = p->solver->sim;
    const uint32_t *ties = sim->groups.ties + g->first_tie;
    p->link_count = p->row_count = 0;
    for (uint32_t i = 0; i < g->member_count; i++)
        add_row(p, sim->groups.members[g->first_member + i]);
    for (uint32_t i = 0; i < g->tie_count; i++) {
        const tie *t = &sim->islands.ties[ties[i]];
        if (t->contact_count > 0) {
            link_pair(p, t);
        } else {
            prefetch(&sim->joints[sim->islands.ties[ties[min_u32(i + 8, g->tie_count - 1)]].item],
                     sizeof(joint));
            link_joint(p, &sim->joints[t->item]);
        }
    }
    solver *s = p->solver;
    workers_run(s->pool, read_contacts, p, 0, p->link_count, GRAIN);
    s->member_count = g->member_count;
    s->body_count = (p->row_count + LANES - 1) / LANES;
    for (uint32_t row = p->row_count; row < s->body_count * LANES; row++)
        s->slots[row] = s->slots[0];
}

// ---- Colours ------------------------------------------------------------------------------------

enum { KIND_BITS = 3, PHASE_SHIFT = 40, STRAIN_SHIFT = 42, MASK_COLORS = 32 };

// The lowest colour that neither body has. A body in more colours than a mask holds counts on.
static uint32_t take_color(row_state *a, row_state *b, const link *l) {
    uint32_t *used_a = &a->used[l->strain > 0][l->phase],
             *used_b = &b->used[l->strain > 0][l->phase];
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
    for (uint32_t i = 0; i < p->link_count; i++) {
        const link *l = &p->links[i];
        row_state *b = &p->rows[l->rows[1]], *a = l->rows[0] == NO_ROW ? b : &p->rows[l->rows[0]];
        const uint64_t shade =
            (uint64_t)take_color(a, b, l) * p->shares + (l->rows[1] * share_scale >> 32);
        const uint64_t turn = (uint64_t)l->strain << STRAIN_SHIFT | (uint64_t)l->phase
                                                                        << PHASE_SHIFT;
        p->order[i] = (keyed){turn | shade << KIND_BITS | l->kind, i};
    }
    sort_keyed(p->order, p->spare, p->link_count);
}

// ---- Bundles ------------------------------------------------------------------------------------

static bool is_joint(uint64_t key) {
    return (key >> PHASE_SHIFT & 3) == PHASE_JOINTS;
}

// Joints of one type go together. Contacts of any size do, the largest first.
static uint32_t bundle_end(const plan *p, uint32_t first) {
    const uint64_t key = p->order[first].key;
    const uint32_t ignored = is_joint(key) ? 0 : KIND_BITS;
    uint32_t end = min_u32(first + LANES, p->link_count);
    while (p->order[end - 1].key >> ignored != key >> ignored)
        end--;
    return end;
}

static bool is_same_color(const plan *p, uint64_t key, uint64_t other) {
    const uint64_t shades = (1ULL << PHASE_SHIFT) - 1;
    return key >> PHASE_SHIFT == other >> PHASE_SHIFT &&
           ((key & shades) >> KIND_BITS) / p->shares == ((other & shades) >> KIND_BITS) / p->shares;
}

// Lists them in `spare`: the first link of each, and its index among the joints or the contacts.
static void count_bundles(plan *p) {
    static const uint8_t rounds[1 + STRAIN_LEVELS] = {1, STRAIN_ROUNDS};
    solver *s = p->solver;
    for (uint32_t i = 0; i < p->link_count; i = bundle_end(p, i)) {
        const uint64_t key = p->order[i].key, before = p->order[i - (i > 0)].key;
        uint32_t *count = is_joint(key) ? &s->joint_count : &s->contact_count;
        p->spare[s->joint_count + s->contact_count] = (keyed){i, *count};
        s->most_rounds = rounds[key >> STRAIN_SHIFT];
        if (i == 0 || (before != key && !is_same_color(p, before, key)))
            s->colors[s->color_count++] = (color){
                .begin = *count, .rounds = (uint16_t)s->most_rounds, .joints = is_joint(key)};
        s->colors[s->color_count - 1].end = ++*count;
    }
}

static void fill_head(const plan *p, uint32_t first, uint32_t end, bundle_head *head) {
    const link *lead = &p->links[p->order[first].value];
    head->kind = is_joint(p->order[first].key) ? lead->kind : MANIFOLD_POINTS - lead->kind;
    head->one_body = lead->rows[0] == NO_ROW;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const link *l = first + lane < end ? &p->links[p->order[first + lane].value] : lead;
        head->rows[0][lane] = l->rows[0];
        head->rows[1][lane] = l->rows[1];
        head->items.at[lane] = l->item;
        head->firmness[lane] = l->firmness;
        head->overshoot[lane] = l->mass_ratio;
    }
    // Over-relaxation brings the rounds that a mass ratio needs down to its square root, and this
    // is the best factor for it (Young, 1950).
    if (lead->strain)
        head->overshoot = 2 / (1 + 1 / lanes_sqrt(head->overshoot));
}

static void fill_bundles(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const plan *p = context;
    for (const keyed *bundle = p->spare + begin; bundle < p->spare + end; bundle++) {
        const uint32_t first = (uint32_t)bundle->key;
        fill_head(p, first, bundle_end(p, first),
                  is_joint(p->order[first].key) ? &p->solver->joints[bundle->value].head
                                                : &p->solver->contacts[bundle->value].head);
    }
}

// A stand-in belongs to one constraint, so it ties nothing.
static span span_of(const solver *s, const bundle_head *head, uint32_t first_after) {
    span rows = {.first = first_after};
    for (uint32_t side = 0; side < 2; side++) {
        for (uint32_t lane = 0; lane < LANES; lane++) {
            const uint32_t row = head->rows[side][lane];
            rows.first = min_u32(rows.first, row);
            rows.last = max_u32(rows.last, row < s->member_count ? row : 0);
        }
    }
    return rows;
}

static void find_spans(const solver *s) {
    for (const color *c = s->colors; c < s->colors + s->color_count; c++) {
        span *spans = c->joints ? s->joint_spans : s->contact_spans;
        for (uint32_t i = c->end, first = NO_ROW; i-- > c->begin; first = spans[i].first)
            spans[i] = span_of(s, c->joints ? &s->joints[i].head : &s->contacts[i].head, first);
    }
}

bool solver_plan(solver *s, const simulation *sim, const group *g, workbench *bench,
                 workers *pool) {
    *s = (solver){.sim = sim, .pool = pool};
    plan p = {.solver = s,
              .link_count = g->weight - g->member_count,
              .row_count = g->member_count,
              .shares = pool ? sim->config.threads : 1};
    if (!lay_out(&bench->plan, carve_plan, &p))
        return false;
    make_links(&p, g);
    strain_links(p.links, p.link_count, p.rows, g->member_count, p.has_joints);

    sort_by_color(&p);
    count_bundles(&p);
    if (!lay_out(&bench->bundles, carve_bundles, &p))
        return false;
    workers_run(pool, fill_bundles, &p, 0, s->joint_count + s->contact_count, GRAIN / LANES);
    if (s->progress)
        find_spans(s);
    return true;
}
