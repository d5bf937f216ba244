// Builds a tree from the top down, by the surface area heuristic over bins (Wald, 2007).
#include "server/collide/tree/tree_node.h"

enum {
    BINS = 12,
    // Below this level, ranges are simply halved, which bounds the height whatever the input.
    HEURISTIC_LEVELS = TREE_MAX_HEIGHT / 2,
    HEURISTIC_SPLITS = 3 * HEURISTIC_LEVELS, // as many, counted in halvings
};

typedef struct range {
    tree_entry *entries;
    uint32_t count;
    aabb box;
} range;

static range range_of(tree_entry *entries, uint32_t count) {
    aabb box = AABB_EMPTY;
    for (uint32_t i = 0; i < count; i++)
        box = aabb_union(box, entries[i].box);
    return (range){entries, count, box};
}

// Sorts entries into bins by their centres, along the axis on which those are most spread.
typedef struct binning {
    uint32_t axis;
    float start, scale;
} binning;

static binning binning_of(range r) {
    aabb centers = AABB_EMPTY;
    for (uint32_t i = 0; i < r.count; i++)
        centers = aabb_include(centers, aabb_center(r.entries[i].box));
    const vec3 spread = vec3_sub(centers.max, centers.min);
    const float widest = vec3_largest(spread);
    const uint32_t axis = spread.x == widest ? 0 : spread.y == widest ? 1 : 2;
    return (binning){axis, vec3_at(centers.min, axis), widest > 1e-9f ? BINS / widest : 0};
}

static uint32_t bin_of(binning b, const aabb *box) {
    const float center = (vec3_at(box->min, b.axis) + vec3_at(box->max, b.axis)) * 0.5f;
    return min_u32((uint32_t)((center - b.start) * b.scale), BINS - 1);
}

// area * count, with the count rounded up to the entries that are tested `together`, a power of
// two.
static float sah_cost(range r, uint32_t together) {
    return aabb_area(r.box) * (float)((r.count + together - 1) & -together);
}

// The first bin of the cheapest second half, with the boxes of both halves.
static uint32_t choose_split(range r, binning b, uint32_t together, range halves[2]) {
    range bins[BINS], above[BINS];
    for (uint32_t i = 0; i < BINS; i++)
        bins[i] = (range){.box = AABB_EMPTY};
    for (uint32_t i = 0; i < r.count; i++) {
        range *bin = &bins[bin_of(b, &r.entries[i].box)];
        bin->count++;
        bin->box = aabb_union(bin->box, r.entries[i].box);
    }
    above[BINS - 1] = bins[BINS - 1];
    for (uint32_t i = BINS - 2; i > 0; i--)
        above[i] = (range){.count = above[i + 1].count + bins[i].count,
                           .box = aabb_union(above[i + 1].box, bins[i].box)};

    range below = bins[0];
    uint32_t best = 0;
    float least = INFINITY;
    for (uint32_t i = 1; i < BINS; i++) {
        const float cost = sah_cost(below, together) + sah_cost(above[i], together);
        if (best == 0 || cost < least) {
            best = i;
            least = cost;
            halves[0] = below;
            halves[1] = above[i];
        }
        below = (range){.count = below.count + bins[i].count,
                        .box = aabb_union(below.box, bins[i].box)};
    }
    return best;
}

static void split(range r, bool by_heuristic, uint32_t together, range halves[2]) {
    const binning b = by_heuristic ? binning_of(r) : (binning){0};
    if (b.scale == 0) {
        halves[0] = range_of(r.entries, r.count / 2);
        halves[1] = range_of(r.entries + r.count / 2, r.count - r.count / 2);
        return;
    }
    const uint32_t cut = choose_split(r, b, together, halves);
    for (uint32_t i = 0, low = 0; i < r.count; i++) { // swapping always is quicker than branching
        const tree_entry entry = r.entries[i];
        r.entries[i] = r.entries[low];
        r.entries[low] = entry;
        low += bin_of(b, &entry.box) < cut;
    }
    halves[0].entries = r.entries;
    halves[1].entries = r.entries + halves[0].count;
}

// Splits the dearest part again and again, until there are eight or each fits in one node.
static uint32_t divide(range whole, bool by_heuristic, range parts[TREE_WIDTH]) {
    parts[0] = whole;
    uint32_t count = 1;
    for (; count < TREE_WIDTH; count++) {
        range *worst = NULL;
        float most = -1;
        for (range *part = parts; part < parts + count; part++) {
            const float cost = (float)part->count * (by_heuristic ? aabb_area(part->box) : 1);
            if (part->count > TREE_WIDTH && cost > most) {
                worst = part;
                most = cost;
            }
        }
        if (!worst)
            break;
        range halves[2];
        split(*worst, by_heuristic, 1, halves);
        *worst = halves[0];
        parts[count] = halves[1];
    }
    return count;
}

static void add_child(tree *t, uint32_t node, tree_entry entry) {
    node_append(t, node, entry);
    const bool is_item = entry.child & TREE_LEAF;
    tree_node *n = &t->nodes[node];
    n->items += is_item ? 1 : t->nodes[entry.child].items;
    n->height = (uint8_t)max_u32(n->height, is_item ? 1 : t->nodes[entry.child].height + 1U);
}

static void fill_node(tree *t, uint32_t node, range r, uint32_t level) {
    range parts[TREE_WIDTH];
    const uint32_t count = divide(r, level < HEURISTIC_LEVELS, parts);
    uint32_t spare = TREE_WIDTH - count;
    for (const range *part = parts; part < parts + count; part++) {
        if (part->count <= spare + 1) { // its entries fit right here
            spare = spare + 1 - part->count;
            for (uint32_t i = 0; i < part->count; i++)
                add_child(t, node, part->entries[i]);
        } else {
            const uint32_t child = node_allocate(t);
            fill_node(t, child, *part, level + 1);
            add_child(t, node, (tree_entry){part->box, child});
        }
    }
}

// Each build may push an untouched subtree a level down. Left alone, items that come in order would
// make a chain of the tree. So, as in a scapegoat tree, height <= 2 + log2(items).
static bool is_too_tall(const tree_node *n) {
    const uint32_t log2_items = 31 - (uint32_t)__builtin_clz(n->items);
    return n->height > 2 + log2_items;
}

// Lists a node's items and clean subtrees, and frees the nodes between. Returns the new count.
static uint32_t collect_entries(tree *t, uint32_t node, bool all, uint32_t count) {
    const tree_node *n = &t->nodes[node];
    for (uint32_t lane = 0; lane < n->count; lane++) {
        const uint32_t child = n->children[lane];
        if (child & TREE_LEAF || !(all || t->nodes[child].dirty || is_too_tall(&t->nodes[child]))) {
            t->entries[count++] = node_entry(n, lane);
        } else {
            count = collect_entries(t, child, all, count);
            node_free(t, child);
        }
    }
    return count;
}

void tree_rebuild(tree *t, bool all) {
    const uint32_t count = collect_entries(t, 0, all, t->staged);
    node_clear(&t->nodes[0]);
    fill_node(t, 0, range_of(t->entries, count), 0);
    const tree_node *root = &t->nodes[0];
    t->dirty = t->edit_steps = t->staged = 0;
    t->rebuilt += count;
    t->low_items = count == root->items ? count : min_u32(t->low_items, root->items);
    // Subtrees that grew one after the other overlap. A whole build at each doubling mends that.
    if (root->height >= TREE_MAX_HEIGHT || root->items / 2 > t->low_items)
        tree_rebuild(t, true);
}

bool tree_create(tree *t, uint32_t capacity) {
    *t = (tree){0};
    t->nodes = MEMORY_ARRAY(&t->memory, tree_node, (size_t)capacity + 1);
    t->places = MEMORY_ARRAY(&t->edit_memory, uint32_t, capacity);
    t->entries = MEMORY_WORK_ARRAY(&t->edit_memory, tree_entry, capacity);
    if (t->memory.failed || t->edit_memory.failed) {
        tree_destroy(t);
        return false;
    }
    node_allocate(t);
    return true;
}

bool tree_build(tree *t, const aabb *boxes, uint32_t count) {
    if (!tree_create(t, count))
        return false;
    t->places = NULL;
    t->item_count = count;
    for (uint32_t i = 0; i < count; i++)
        t->entries[i] = (tree_entry){boxes[i], i | TREE_LEAF};
    fill_node(t, 0, range_of(t->entries, count), 0);
    t->entries = NULL;
    memory_free(&t->edit_memory);
    return true;
}

void tree_destroy(tree *t) {
    memory_free(&t->memory);
    memory_free(&t->edit_memory);
    *t = (tree){0};
}

// ---- Clusters -----------------------------------------------------------------------------------

static void cluster_range(range r, uint32_t most, uint32_t splits, box_clusters *out) {
    if (r.count > most) {
        range halves[2];
        split(r, splits < HEURISTIC_SPLITS, most, halves);
        cluster_range(halves[0], most, splits + 1, out);
        cluster_range(halves[1], most, splits + 1, out);
        return;
    }
    const uint32_t start = out->starts[out->count];
    for (uint32_t i = 0; i < r.count; i++)
        out->items[start + i] = r.entries[i].child;
    out->starts[++out->count] = start + r.count;
}

bool tree_cluster(const aabb *boxes, uint32_t count, uint32_t most, memory *m, box_clusters *out) {
    tree_entry *entries = MEMORY_ARRAY(m, tree_entry, count);
    out->items = MEMORY_ARRAY(m, uint32_t, count);
    out->starts = MEMORY_ARRAY(m, uint32_t, (size_t)count + 1);
    out->count = 0;
    if (m->failed)
        return false;
    for (uint32_t i = 0; i < count; i++)
        entries[i] = (tree_entry){boxes[i], i};
    cluster_range(range_of(entries, count), most, 0, out);
    return true;
}
