#include "server/collide/shapes/outline.h"

#include "server/collide/shapes/geometry.h"

enum { TRIANGLES_AT_ONCE = 2048 }; // about a tenth of a millisecond

typedef struct tracing {
    uint64_t key;
    sdf_walk walk;
    uint32_t *numbers; // by cell: 1 + the index of its vertex, or 0
    vec3 *vertices;
    physd_triangle *triangles;
    uint32_t room; // for triangles
} tracing;

uint64_t outline_key(const shape *s) {
    if (s->geometry && s->geometry->tracing)
        return s->geometry->tracing->key;
    return shape_hash(s) + (s->type == PHYSD_SHAPE_SDF ? s->geometry->sdf.vertex_hash : 0);
}

bool outline_begin(const shape *s, shape *out) {
    if (s->type != PHYSD_SHAPE_SDF) {
        shape_retain(s);
        *out = *s;
        return true;
    }
    const sdf_grid *grid = &s->geometry->sdf;
    const shape mesh = {.type = PHYSD_SHAPE_MESH,
                        .material = s->material,
                        .scale = s->scale,
                        .geometry = geometry_create()};
    geometry *g = mesh.geometry;
    if (!g)
        return false;
    // Twice what it needs now, in case the surface grows.
    const uint32_t room = min_u32(4 * grid->cut_count + TRIANGLES_AT_ONCE, LIMIT_VERTICES / 3);
    const tracing t = {
        .key = outline_key(s),
        .numbers = MEMORY_ARRAY(&g->memory, uint32_t, sdf_sample_count(grid)),
        .vertices = MEMORY_ARRAY(&g->memory, vec3, 3 * (size_t)room),
        .triangles = MEMORY_ARRAY(&g->memory, physd_triangle, room),
        .room = room,
    };
    g->tracing = MEMORY_ARRAY(&g->memory, tracing, 1);
    if (g->memory.failed) {
        shape_release(&mesh);
        return false;
    }
    *g->tracing = t;
    sdf_walk_begin(&g->tracing->walk, grid, s->geometry->bounds, (vec3){0});
    shape_retain(s);
    g->traced = *s;
    g->definition = (physd_shape_def){sizeof g->definition, PHYSD_SHAPE_MESH, s->material,
                                      .vertices = {t.vertices, 0, sizeof *t.vertices},
                                      .triangles = {t.triangles, 0, sizeof *t.triangles}};
    *out = mesh;
    return true;
}

static void add_triangle(tracing *t, physd_shape_def *mesh, uint32_t slot) {
    uint32_t cells[3];
    sdf_cells(t->walk.grid, slot, cells);
    for (uint32_t k = 0; k < 3; k++) {
        if (t->numbers[cells[k]] == 0) {
            t->vertices[mesh->vertices.count] = t->walk.grid->vertices[cells[k]];
            t->numbers[cells[k]] = ++mesh->vertices.count;
        }
        t->triangles[mesh->triangles.count].corners[k] = t->numbers[cells[k]] - 1;
    }
    mesh->triangles.count++;
}

bool outline_continue(const shape *outline) {
    tracing *t = outline->geometry ? outline->geometry->tracing : NULL;
    if (!t)
        return true;
    physd_shape_def *mesh = &outline->geometry->definition;
    for (uint32_t i = 0, slot; i < TRIANGLES_AT_ONCE; i++) {
        if (mesh->triangles.count == t->room || !sdf_walk_next(&t->walk, 0, &slot)) {
            if (mesh->triangles.count == 0) // a mesh cannot be empty, so it gets one of no area
                mesh->triangles.count = mesh->vertices.count = 1;
            t->room = mesh->triangles.count;
            return true;
        }
        if (sdf_is_cut(t->walk.grid, slot / 6, slot / 2 % 3))
            add_triangle(t, mesh, slot);
    }
    return false;
}
