// The tree against brute force, through random edits and awkward layouts.
#include "server/collide/tree/tree.h"

#include <criterion/criterion.h>

TestSuite(tree, .timeout = 60);

enum { ITEMS = 3000 };

typedef struct model {
    tree tree;
    aabb boxes[ITEMS];
    bool present[ITEMS];
    unsigned short seed[3];
} model;

static float uniform(model *m, float low, float high) {
    return low + (high - low) * (float)erand48(m->seed);
}

static vec3 somewhere(model *m, float reach) {
    const float x = uniform(m, -reach, reach), y = uniform(m, -reach, reach);
    return (vec3){x, y, uniform(m, -reach, reach)};
}

static aabb some_box(model *m, float size) {
    const vec3 center = somewhere(m, 30);
    return aabb_around(center, vec3_abs(somewhere(m, size)));
}

static void expect_overlaps(const model *m, aabb box) {
    uint8_t seen[ITEMS] = {0};
    tree_overlap query;
    tree_overlap_begin(&query, &m->tree, box);
    for (uint32_t item; tree_overlap_next(&query, &item);)
        seen[item]++;
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < ITEMS; i++)
        wrong += seen[i] != (m->present[i] && aabb_overlaps(box, m->boxes[i]));
    cr_assert_eq(wrong, 0);
}

// By how much of its length the segment is in the box; below 0 if it misses.
static double time_inside(aabb box, vec3 from, vec3 delta) {
    double enter = 0, leave = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double start = (double)vec3_at(from, axis), step = (double)vec3_at(delta, axis);
        const double a = ((double)vec3_at(box.min, axis) - start) / step;
        const double b = ((double)vec3_at(box.max, axis) - start) / step;
        enter = fmax(enter, fmin(a, b));
        leave = fmin(leave, fmax(a, b));
    }
    return leave - enter;
}

static void expect_cast(const model *m, vec3 from, vec3 delta, float radius) {
    uint8_t seen[ITEMS] = {0};
    tree_cast query;
    tree_cast_begin(&query, &m->tree, aabb_around(from, vec3_splat(radius)), delta);
    for (uint32_t item; tree_cast_next(&query, 1, &item);)
        seen[item]++;
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < ITEMS; i++) {
        const double inside =
            m->present[i] ? time_inside(aabb_grow(m->boxes[i], radius), from, delta) : -1;
        wrong += inside >= 0 ? seen[i] != 1 : inside < -1e-3 && seen[i];
    }
    cr_assert_eq(wrong, 0);
}

// Contacts are made in the order of the items, so it is part of the equal bits.
static void expect_order_of_generic_build(const model *m, aabb box, vec3 delta) {
    const tree_kernels *builds[] = {KERNELS(tree_kernels), &tree_kernels_generic};
    tree_overlap overlaps[2];
    tree_cast casts[2];
    for (uint32_t k = 0; k < 2; k++) {
        tree_overlap_begin(&overlaps[k], &m->tree, box);
        tree_cast_begin(&casts[k], &m->tree, box, delta);
    }
    uint32_t wrong = 0;
    for (bool more = true; more;) {
        uint32_t items[2][2] = {{ITEMS, ITEMS}, {ITEMS, ITEMS}};
        more = false;
        for (uint32_t k = 0; k < 2; k++) {
            more |= builds[k]->overlap_next(&overlaps[k], &items[k][0]);
            more |= builds[k]->cast_next(&casts[k], 1, &items[k][1]);
        }
        wrong += items[0][0] != items[1][0] || items[0][1] != items[1][1];
    }
    cr_assert_eq(wrong, 0);
}

static void expect_queries(model *m) {
    expect_overlaps(m, some_box(m, 12));
    const vec3 from = somewhere(m, 30);
    vec3 delta = somewhere(m, 60);
    expect_order_of_generic_build(m, some_box(m, 6), delta);
    expect_cast(m, from, delta, 1.5f);
    delta.y = 0;
    expect_cast(m, from, delta, 0);
}

static void edit(model *m, uint32_t item) {
    if (!m->present[item]) {
        m->boxes[item] = some_box(m, 2);
        tree_insert(&m->tree, item, m->boxes[item]);
        m->present[item] = true;
    } else if (uniform(m, 0, 1) < 0.4f) {
        tree_remove(&m->tree, item);
        m->present[item] = false;
    } else {
        m->boxes[item] = aabb_around(vec3_add(aabb_center(m->boxes[item]), somewhere(m, 1)),
                                     aabb_half(m->boxes[item]));
        tree_move(&m->tree, item, m->boxes[item]);
    }
}

Test(tree, queries_match_brute_force_through_edits) {
    static model m = {.seed = {1, 2, 3}};
    cr_assert(tree_create(&m.tree, ITEMS));
    for (uint32_t round = 0; round < 400; round++) {
        const float among = round < 100 ? 20 : ITEMS - 1;
        for (uint32_t i = 0; i < 150; i++)
            edit(&m, (uint32_t)uniform(&m, 0, among));
        tree_rebuild_if_due(&m.tree);
        expect_queries(&m);
    }
    tree_destroy(&m.tree);
}

Test(tree, built_at_once_matches_brute_force) {
    static model m = {.seed = {4, 5, 6}};
    for (uint32_t i = 0; i < ITEMS; i++) {
        m.boxes[i] = some_box(&m, 2);
        m.present[i] = true;
    }
    cr_assert(tree_build(&m.tree, m.boxes, ITEMS));
    for (uint32_t round = 0; round < 200; round++)
        expect_queries(&m);
    tree_destroy(&m.tree);
}

Test(tree, stays_shallow_for_equal_and_ever_further_boxes) {
    static model m;
    cr_assert(tree_create(&m.tree, ITEMS));
    for (uint32_t i = 0; i < ITEMS; i++) {
        const float x = i < ITEMS / 2 ? 0 : powf(1.01f, (float)i - ITEMS / 2.f);
        m.boxes[i] = aabb_around((vec3){x, 0, 0}, vec3_splat(0.001f));
        m.present[i] = true;
        tree_insert(&m.tree, i, m.boxes[i]);
    }
    expect_overlaps(&m, aabb_around((vec3){0}, vec3_splat(1e7f)));
    for (uint32_t i = 0; i < ITEMS; i++) {
        tree_remove(&m.tree, i);
        m.present[i] = false;
    }
    expect_overlaps(&m, aabb_around((vec3){0}, vec3_splat(1e7f)));
    tree_destroy(&m.tree);
}

// Row by row, as a level is added or restored. Returns the entries rebuilt for each item.
static double upkeep_of_grid(uint32_t side) {
    tree t;
    cr_assert(tree_create(&t, side * side));
    for (uint32_t z = 0; z < side; z++) {
        for (uint32_t x = 0; x < side; x++) {
            const vec3 center = {3 * (float)x, 0, 3 * (float)z};
            tree_insert(&t, z * side + x, aabb_around(center, vec3_splat(0.5f)));
            tree_rebuild_if_due(&t);
        }
    }
    const double upkeep = (double)t.rebuilt / (side * side);
    tree_destroy(&t);
    return upkeep;
}

// From 10,000 items to ten times as many, a logarithm grows by a quarter.
Test(tree, upkeep_for_each_item_hardly_grows_with_their_number) {
    const double few = upkeep_of_grid(100), many = upkeep_of_grid(316);
    cr_expect_lt(many, 1.5 * few, "%.1f for each, after %.1f", many, few);
}

static bool is_wide(void *context, aabb box) {
    (void)context;
    return box.max.x - box.min.x > 3;
}

static bool count_visit(void *context, uint32_t item) {
    ((uint8_t *)context)[item]++;
    return true;
}

Test(tree, a_walk_visits_just_the_items_that_it_admits) {
    static model m = {.seed = {7, 8, 9}};
    for (uint32_t i = 0; i < ITEMS; i++)
        m.boxes[i] = some_box(&m, 2);
    cr_assert(tree_build(&m.tree, m.boxes, ITEMS));
    uint8_t seen[ITEMS] = {0};
    cr_expect(tree_walk(&m.tree, (tree_visitor){is_wide, count_visit, seen}));
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < ITEMS; i++)
        wrong += seen[i] != is_wide(NULL, m.boxes[i]);
    cr_expect_eq(wrong, 0);
    tree_destroy(&m.tree);
}
