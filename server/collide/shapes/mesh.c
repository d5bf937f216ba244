// Building a mesh: welding its vertices, finding each triangle's neighbours, and putting the
// triangles under a tree by fours.
#include "proto/error.h"
#include "proto/schema.h"
#include "server/base/math/dvec.h"
#include "server/collide/shapes/part.h"

#include <stdlib.h>

typedef struct mesh_triangle {
    uint32_t corners[3];
    mesh_wings wings;
    uint32_t part; // the caller's number for it
    uint32_t material;
} mesh_triangle;

typedef struct mesh_builder {
    const physd_shape_def *def;
    memory scratch;
    vec3 *vertices;
    uint32_t *welded; // for each of the caller's vertices, the first that is in the same place
    mesh_triangle *triangles;
    aabb *boxes;
    uint32_t count; // of usable triangles
} mesh_builder;

// Only vertices in the very same place are joined. Moving any would open cracks elsewhere, and
// contacts cope with a seam.
static bool weld(mesh_builder *b) {
    const uint32_t count = b->def->vertices.count;
    uint32_t size = 2;
    while (size < 2 * count)
        size *= 2;
    uint32_t *table = MEMORY_ARRAY(&b->scratch, uint32_t, size); // of indices plus 1
    if (!table)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const vec3 v =
            vec3_add(*(const vec3 *)array_item(&b->def->vertices, i), (vec3){0}); // no -0
        b->vertices[i] = v;
        uint32_t at = (uint32_t)hash_words(0, &v, sizeof v) & (size - 1);
        while (table[at] && !vec3_is_zero(vec3_sub(b->vertices[table[at] - 1], v)))
            at = (at + 1) & (size - 1);
        if (!table[at])
            table[at] = i + 1;
        b->welded[i] = table[at] - 1;
    }
    return true;
}

static void corners_of(const mesh_builder *b, const mesh_triangle *t, vec3 corners[3]) {
    for (uint32_t k = 0; k < 3; k++)
        corners[k] = b->vertices[t->corners[k]];
}

static void keep_usable_triangles(mesh_builder *b) {
    const physd_shape_def *def = b->def;
    for (uint32_t i = 0; i < def->triangles.count; i++) {
        const uint32_t *given = ((const physd_triangle *)array_item(&def->triangles, i))->corners;
        const mesh_triangle t = {
            {b->welded[given[0]], b->welded[given[1]], b->welded[given[2]]},
            {{NO_WING, NO_WING, NO_WING}},
            i,
            def->materials.count ? *(const uint32_t *)array_item(&def->materials, i)
                                 : def->material,
        };
        vec3 corners[3];
        corners_of(b, &t, corners);
        if (dvec_length(triangle_area(corners)) <= (double)(TOUCHING * TOUCHING))
            continue;
        b->triangles[b->count] = t;
        b->boxes[b->count++] =
            aabb_include(aabb_include((aabb){corners[0], corners[0]}, corners[1]), corners[2]);
    }
}

// ---- Neighbours ---------------------------------------------------------------------------------

// One triangle's use of an edge, listed under the edge's lower vertex.
typedef struct edge_use {
    uint32_t higher; // vertex
    uint32_t side;   // the triangle times 3, plus the edge's first corner
} edge_use;

static int compare_uses(const void *left, const void *right) {
    const edge_use *a = left, *b = right;
    const uint64_t key_a = (uint64_t)a->higher << 32 | a->side;
    const uint64_t key_b = (uint64_t)b->higher << 32 | b->side;
    return (key_a > key_b) - (key_a < key_b);
}

static bool is_sliver(const mesh_builder *b, uint32_t triangle) {
    vec3 corners[3];
    corners_of(b, &b->triangles[triangle], corners);
    const double length = 2 * (double)vec3_largest(aabb_half(b->boxes[triangle]));
    return dvec_length(triangle_area(corners)) < SLIVER_SHARE * length * length;
}

static void give_wing(mesh_builder *b, uint32_t to_side, uint32_t from_side) {
    const uint32_t far_corner = next_corner(next_corner(from_side % 3));
    b->triangles[to_side / 3].wings.vertices[to_side % 3] =
        b->triangles[from_side / 3].corners[far_corner];
}

// Joins the triangles of each edge that has exactly two. Any other edge is a border.
static void join_pairs(mesh_builder *b, edge_use *uses, uint32_t count) {
    qsort(uses, count, sizeof *uses, compare_uses);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && uses[end].higher == uses[first].higher)
            end++;
        const uint32_t one = uses[first].side, other = uses[end - 1].side;
        if (end - first == 2 && !is_sliver(b, one / 3) && !is_sliver(b, other / 3)) {
            give_wing(b, one, other);
            give_wing(b, other, one);
        }
    }
}

static bool find_neighbours(mesh_builder *b) {
    const uint32_t vertex_count = b->def->vertices.count;
    uint32_t *starts = MEMORY_ARRAY(&b->scratch, uint32_t, vertex_count + 1);
    edge_use *uses = MEMORY_ARRAY(&b->scratch, edge_use, 3 * b->count);
    if (b->scratch.failed)
        return false;
    for (uint32_t side = 0; side < 3 * b->count; side++) {
        const uint32_t *corners = b->triangles[side / 3].corners;
        starts[min_u32(corners[side % 3], corners[next_corner(side % 3)])]++;
    }
    for (uint32_t v = 0; v < vertex_count; v++)
        starts[v + 1] += starts[v];
    for (uint32_t side = 0; side < 3 * b->count; side++) {
        const uint32_t *corners = b->triangles[side / 3].corners;
        const uint32_t from = corners[side % 3], to = corners[next_corner(side % 3)];
        uses[--starts[min_u32(from, to)]] = (edge_use){max_u32(from, to), side};
    }
    for (uint32_t v = 0; v < vertex_count; v++)
        join_pairs(b, &uses[starts[v]], starts[v + 1] - starts[v]);
    return true;
}

// ---- Packets ------------------------------------------------------------------------------------

// Returns the box of the members.
static aabb fill_packet(const mesh_builder *b, const uint32_t *members, uint32_t count,
                        triangle_packet *q, mesh_wings wings[FLOAT4_LANES]) {
    aabb box = AABB_EMPTY;
    for (uint32_t lane = 0; lane < FLOAT4_LANES; lane++) {
        const uint32_t member = members[min_u32(lane, count - 1)];
        const mesh_triangle *t = &b->triangles[member];
        for (uint32_t k = 0; k < 3; k++)
            vec3x4_set(&q->corners[k], lane, b->vertices[t->corners[k]]);
        q->parts[lane] = t->part;
        q->materials[lane] = (uint16_t)t->material;
        wings[lane] = t->wings;
        box = aabb_union(box, b->boxes[member]);
    }
    q->present = (1U << count) - 1;
    return box;
}

static bool lay_out(mesh_builder *b, geometry *g) {
    box_clusters fours;
    if (!tree_cluster(b->boxes, b->count, FLOAT4_LANES, &b->scratch, &fours))
        return false;
    triangle_packet *packets = MEMORY_HOT_ARRAY(&g->memory, triangle_packet, fours.count);
    mesh_wings *wings = MEMORY_ARRAY(&g->memory, mesh_wings, FLOAT4_LANES * fours.count);
    aabb *boxes = MEMORY_ARRAY(&b->scratch, aabb, fours.count);
    if (g->memory.failed || b->scratch.failed)
        return false;
    g->bounds = AABB_EMPTY;
    for (uint32_t i = 0; i < fours.count; i++) {
        boxes[i] =
            fill_packet(b, &fours.items[fours.starts[i]], fours.starts[i + 1] - fours.starts[i],
                        &packets[i], &wings[FLOAT4_LANES * i]);
        g->bounds = aabb_union(g->bounds, boxes[i]);
    }
    g->packets = packets;
    g->wings = wings;
    if (!tree_build(&g->tree, boxes, fours.count))
        return false;
    _Static_assert(sizeof *packets == TREE_ITEM_BYTES, "the tree fetches packets ahead");
    g->tree.items = (const char *)packets;
    return surface_measure_bends(g, PHYSD_SHAPE_MESH, FLOAT4_LANES * fours.count);
}

// ---- The whole ----------------------------------------------------------------------------------

static physd_status build(mesh_builder *b, geometry *g, physd_error *error) {
    const uint32_t vertex_count = b->def->vertices.count, triangle_count = b->def->triangles.count;
    g->vertices = b->vertices = MEMORY_ARRAY(&g->memory, vec3, vertex_count);
    b->triangles = MEMORY_ARRAY(&b->scratch, mesh_triangle, triangle_count);
    b->welded = MEMORY_ARRAY(&b->scratch, uint32_t, vertex_count);
    b->boxes = MEMORY_ARRAY(&b->scratch, aabb, triangle_count);
    if (g->memory.failed || b->scratch.failed || !weld(b))
        return geometry_out_of_memory(error);
    keep_usable_triangles(b);
    if (b->count == 0)
        return error_set(error, PHYSD_INVALID,
                         "triangles must include one that has an area (all %u are degenerate)",
                         triangle_count);
    if (!find_neighbours(b) || !lay_out(b, g))
        return geometry_out_of_memory(error);
    g->hash = hash_words(0, b->vertices, vertex_count * sizeof *b->vertices);
    g->hash = hash_words(g->hash, b->triangles, b->count * sizeof *b->triangles);
    return PHYSD_OK;
}

static physd_status mesh_build(const physd_shape_def *def, geometry *g, physd_error *error) {
    mesh_builder b = {.def = def};
    const physd_status status = build(&b, g, error);
    memory_free(&b.scratch);
    return status;
}

static part_name mesh_part_name(const shape *s, uint32_t slot) {
    const triangle_packet *q = &s->geometry->packets[slot / FLOAT4_LANES];
    return (part_name){q->parts[slot % FLOAT4_LANES], q->materials[slot % FLOAT4_LANES]};
}

static uint32_t mesh_wings_of(const geometry *g, uint32_t slot, vec3 wings[3]) {
    uint32_t present = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t wing = g->wings[slot].vertices[k];
        if (wing != NO_WING) {
            wings[k] = g->vertices[wing];
            present |= 1U << k;
        }
    }
    return present;
}

const shape_type mesh_type = {.in_packets = true,
                              .build = mesh_build,
                              .part_name = mesh_part_name,
                              .corners = mesh_corners,
                              .wings = mesh_wings_of};
