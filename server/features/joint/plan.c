// Finds the structures among a partition's joints, and lays their trees and loops out in bundles.
// The order within a structure depends on its slots alone.
#include "server/features/joint/plan.h"

#include "server/base/union_find.h"
#include "server/dynamics/solver/carver.h"
#include "server/features/joint/tuning.h"

enum { FOREST_JOINTS = 320 }; // fill most of a 512 KiB cache

// ---- Trees --------------------------------------------------------------------------------------

static bool is_gear(const joint *j) {
    return j->type == PHYSD_JOINT_GEAR;
}

INLINE void list_joint(joint_plan *p, const constraint *c, joint_role role, uint32_t child) {
    joint *j = c->item;
    p->joints[p->count++] = (planned_joint){{child, c->rows[0] ^ c->rows[1] ^ child},
                                            j,
                                            p->vertices[child].height,
                                            (uint16_t)((j->type + 1U) << 8 | j->locks),
                                            j->axes_used,
                                            (uint8_t)role,
                                            c->variant,
                                            child == c->rows[0]};
    p->has_tuned |= j->tuned;
}

// Kruskal's method: a joint closes a loop if those before it already connect its ends.
static void span_trees(joint_plan *p, const constraint *all, uint32_t count) {
    vertex *v = p->vertices;
    for (uint32_t row = 0; row < p->row_count; row++)
        v[row] = (vertex){.tree = row, .root = row};
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *ends = all[i].rows;
        if (is_gear(all[i].item) || !union_find_join(UNION_FIND(v, tree), ends[0], ends[1])) {
            list_joint(p, &all[i], ROLE_LOOP, ends[1]);
            continue;
        }
        for (uint32_t side = 0; side < 2; side++) {
            v[ends[side]].degree++;
            v[ends[side]].joints ^= i;
        }
    }
}

// A structure is a tree, with those that gears tie to it. A gear's two sides are listed in a row.
static void join_geared(joint_plan *p) {
    vertex *v = p->vertices;
    for (uint32_t row = 0; row < p->row_count; row++)
        v[row].structure = v[row].tree = v[v[row].tree].tree;
    for (const planned_joint *j = p->joints; j < p->joints + p->count; j++) {
        if (!is_gear(j->joint))
            continue;
        union_find_join(UNION_FIND(v, structure), j->rows[CHILD], j->rows[PARENT]);
        if (j > p->joints && j[-1].joint == j->joint)
            union_find_join(UNION_FIND(v, structure), j->rows[CHILD], j[-1].rows[CHILD]);
    }
}

// A tree hangs from its first end that does not respond, or else from its heaviest body. From here
// on, `tree` and `structure` are the lowest rows themselves.
static void choose_roots(joint_plan *p) {
    for (uint32_t row = 0; row < p->row_count; row++) {
        vertex *v = &p->vertices[row];
        v->structure = p->vertices[v->structure].structure;
        if (v->degree == 0)
            continue;
        uint32_t *root = &p->vertices[v->tree].root;
        const float mass = p->masses[row].mass, root_mass = p->masses[*root].mass;
        if (root_mass > 0 && (mass == 0 || mass > root_mass))
            *root = row;
        vertex *whole = &p->vertices[v->structure];
        whole->mass += mass;
        whole->rounds = max_u32(whole->rounds, p->masses[row].rounds);
    }
}

// Takes leaves off until only the roots are left. A leaf's one joint is the xor of those it has.
static void peel_trees(joint_plan *p, const constraint *all) {
    vertex *v = p->vertices;
    for (uint32_t first = 0; first < p->row_count; first++) {
        const uint32_t root = v[v[first].tree].root;
        for (uint32_t row = first; v[row].degree == 1 && row != root;) {
            const constraint *c = &all[v[row].joints];
            list_joint(p, c, ROLE_BRANCH, row);
            vertex *child = &v[row], *parent = &v[row ^= c->rows[0] ^ c->rows[1]];
            child->degree--;
            parent->degree--;
            parent->joints ^= child->joints;
            parent->height = max_u32(parent->height, child->height + 1);
            if (parent->degree == 0 && p->masses[row].mass > 0)
                p->joints[p->count++] =
                    (planned_joint){{row, row}, .height = parent->height, .role = ROLE_ROOT};
        }
    }
}

// ---- Forests ------------------------------------------------------------------------------------

static vertex *structure_of(const joint_plan *p, const planned_joint *j) {
    return &p->vertices[p->vertices[j->rows[CHILD]].structure];
}

static void measure_structures(const joint_plan *p) {
    const solver *s = p->solver;
    for (const planned_joint *j = p->joints; j < p->joints + p->count; j++) {
        vertex *whole = structure_of(p, j);
        whole->joint_count++;
        whole->loop_count += j->role == ROLE_LOOP;
        const body *b = &s->sim->bodies[s->slots[j->rows[CHILD]]],
                   *parent = &s->sim->bodies[s->slots[j->rows[PARENT]]];
        whole->turn_squared = max_f(whole->turn_squared, vec3_length_squared(b->angular_velocity));
        whole->slide_squared = max_f(whole->slide_squared,
                                     vec3_length_squared(vec3_sub(b->velocity, parent->velocity)));
        if (p->masses[j->rows[CHILD]].mass == 0)
            continue;
        const vec3 offset =
            point_sub(b->center, s->sim->bodies[s->slots[whole - p->vertices]].center);
        whole->size_squared = max_f(whole->size_squared, vec3_length_squared(offset) +
                                                             b->extent.outer * b->extent.outer);
    }
}

static bool is_mesh(const vertex *whole) {
    return whole->loop_count > MESH_LOOPS;
}

static float calm_speed(const joint_plan *p, const vertex *whole) {
    return (is_mesh(whole) ? MESH_CALM_TURN : CALM_TURN) / p->solver->sim->dt;
}

static bool is_calm(const joint_plan *p, const vertex *whole) {
    const float speed = calm_speed(p, whole);
    return max_f(whole->turn_squared, whole->slide_squared / min_f(whole->size_squared, 1)) <=
           speed * speed;
}

// A structure is solved as often as its most strained contact. Those with like rounds are a colour.
static void group_structures(joint_plan *p) {
    solver *s = p->solver;
    for (uint32_t row = 0; row < p->row_count; row++)
        if (p->vertices[row].joint_count > 0)
            p->wholes[p->structure_count++] =
                (keyed){p->vertices[row].rounds * 2 + is_calm(p, &p->vertices[row]), row};
    sort_keyed(p->wholes, p->spare, p->structure_count);
    for (uint32_t i = 0, joints = 0, index = 0; i < p->structure_count; i++) {
        vertex *whole = &p->vertices[p->wholes[i].value];
        const bool new_color = i == 0 || p->wholes[i].key / 2 != p->wholes[i - 1].key / 2;
        if (new_color)
            s->colors[s->color_count++] = (color){.begin = p->forest_count,
                                                  .rounds = (uint16_t)max_u32(whole->rounds, 1),
                                                  .feature = FEATURE_JOINT};
        if (new_color || p->wholes[i].key != p->wholes[i - 1].key ||
            (joints >= FOREST_JOINTS && index >= LANES)) {
            s->colors[s->color_count - 1].end = ++p->forest_count;
            joints = index = 0;
        }
        whole->forest = p->forest_count - 1;
        whole->index = index++;
        joints += whole->joint_count;
        s->most_rounds = max_u32(s->most_rounds, s->colors[s->color_count - 1].rounds);
    }
}

// ---- Bundles ------------------------------------------------------------------------------------

enum { FOREST_SHIFT = 40, HEIGHT_SHIFT = 16, LOOP_HEIGHT = (1 << 24) - 1 };

static uint32_t bundle_end(const joint_plan *p, uint32_t first) {
    uint32_t end = min_u32(first + LANES, p->count);
    while (p->order[end - 1].key != p->order[first].key)
        end--;
    return end;
}

static void sort_joints(joint_plan *p) {
    for (uint32_t i = 0; i < p->count; i++) {
        const planned_joint *j = &p->joints[i];
        const uint64_t height = j->role == ROLE_LOOP ? LOOP_HEIGHT : j->height;
        p->order[i] = (keyed){(uint64_t)structure_of(p, j)->forest << FOREST_SHIFT |
                                  height << HEIGHT_SHIFT | j->layout,
                              i};
    }
    sort_keyed(p->order, p->spare, p->count);
    for (uint32_t i = 0; i < p->count; i = bundle_end(p, i))
        p->bundle_count++;
}

static void fill_bundle(const joint_plan *p, uint32_t first, uint32_t count, joint_bundle *b) {
    const planned_joint *lead = &p->joints[p->order[first].value];
    b->lane_count = (uint8_t)count;
    b->role = lead->role;
    b->type = lead->joint ? lead->joint->type : 0;
    b->locks = lead->joint ? lead->joint->locks : 0;
    uint32_t sides = 0, axes_used = 0;
    for (uint32_t lane = 0, source = 0; lane < LANES; lane++) {
        const planned_joint *j = &p->joints[p->order[first + source].value];
        source = source + 1 < count ? source + 1 : 0;
        b->rows[CHILD][lane] = j->rows[CHILD];
        b->rows[PARENT][lane] = j->rows[PARENT];
        b->structures[lane] = structure_of(p, j)->index;
        b->items.at[lane] = (char *)j->joint;
        b->sign[lane] = j->flipped ? -1 : 1;
        sides |= (uint32_t)j->side << lane;
        axes_used |= j->axes_used;
    }
    b->sides = (uint8_t)sides;
    b->axes_used = (uint8_t)axes_used;
}

static structure new_structure(const joint_plan *p, const vertex *v) {
    return (structure){
        .linear_pivot = PIVOT_REDUNDANT / v->mass,
        .angular_pivot = PIVOT_REDUNDANT / (v->mass * v->size_squared),
        .inverse_size = 1 / min_f(sqrtf(v->size_squared), 1),
        .loop_correction = is_mesh(v) ? MESH_CORRECTION : 1,
        .solves = is_mesh(v) ? min_u32(LOOP_WORK / v->joint_count / 2, NEWTON_ITERATIONS)
                             : NEWTON_ITERATIONS,
        .is_mesh = is_mesh(v),
        .calm_speed = calm_speed(p, v),
        .calm = is_calm(p, v),
        .iterations =
            min_u32(max_u32(LOOP_WORK / v->joint_count, LOOP_ITERATIONS_MIN), LOOP_ITERATIONS_MAX),
    };
}

static void fill_forests(const joint_plan *p) {
    memset(p->forests, 0, p->forest_count * sizeof *p->forests);
    memset(p->nodes, 0, p->row_count * sizeof *p->nodes);
    joint_bundle *b = p->bundles;
    for (uint32_t i = 0; i < p->count; i += b++->lane_count) {
        forest *f = &p->forests[p->order[i].key >> FOREST_SHIFT];
        fill_bundle(p, i, bundle_end(p, i) - i, b);
        f->trees = f->trees ? f->trees : b;
        f->end = b + 1;
        b->forest = f;
        f->loops = b->role == ROLE_LOOP ? f->loops : f->end;
    }
    for (const keyed *k = p->wholes; k < p->wholes + p->structure_count; k++) {
        const vertex *whole = &p->vertices[k->value];
        forest *f = &p->forests[whole->forest];
        f->structures = p->structures + (k - p->wholes) - whole->index;
        f->structures[f->structure_count++] = new_structure(p, whole);
        f->nodes = p->nodes;
        f->calm = is_calm(p, whole);
        f->rounds = whole->rounds;
    }
}

// For the present count as an upper bound. Each joint may need a root.
static void carve_plan(carver *c, void *context) {
    joint_plan *p = context;
    CARVE(c, p->vertices, p->row_count);
    CARVE(c, p->composites, p->row_count);
    CARVE(c, p->joints, 2 * (size_t)p->count);
    CARVE(c, p->wholes, p->count);
    CARVE(c, p->order, 2 * (size_t)p->count);
    CARVE(c, p->spare, 2 * (size_t)p->count);
}

static void carve_forests(carver *c, void *context) {
    joint_plan *p = context;
    CARVE(c, p->forests, p->forest_count);
    CARVE(c, p->structures, p->structure_count);
    CARVE(c, p->nodes, p->row_count);
    CARVE(c, p->bundles, p->bundle_count);
}

bool joints_plan(solver *s, const constraint *all, uint32_t count, const row_state *rows) {
    joint_plan p = {.solver = s, .masses = rows, .row_count = s->row_count, .count = count};
    if (!carve_from(&s->rooms[ROOM_EQUALITY_PLAN], carve_plan, &p))
        return false;
    p.count = 0;
    span_trees(&p, all, count);
    join_geared(&p);
    choose_roots(&p);
    peel_trees(&p, all);
    if (p.has_tuned)
        joints_tune(&p);
    measure_structures(&p);
    group_structures(&p);
    sort_joints(&p);
    if (!carve_from(&s->rooms[ROOM_EQUALITY_BUNDLES], carve_forests, &p))
        return false;
    fill_forests(&p);
    s->constraints[FEATURE_JOINT].bundles = (char *)p.forests;
    s->constraints[FEATURE_JOINT].count = p.forest_count;
    return true;
}
