// Heightfields: a grid of samples whose triangles are made up as they are needed.
//
// A cell is split from its corner at (1, 0) to that at (0, 1). Its second triangle is the first,
// turned half way round the middle of the cell.
#include "proto/schema.h"
#include "server/collide/shapes/part.h"

static bool is_hole(const heightfield *f, uint32_t cell) {
    return f->holes && f->holes[cell / 8] >> cell % 8 & 1;
}

static bool punch_holes(const physd_array *cells, geometry *g) {
    const size_t size = (g->field.columns * g->field.rows + 31) / 32 * sizeof(uint32_t);
    uint8_t *holes = MEMORY_ARRAY(&g->memory, uint8_t, size);
    if (!holes)
        return false;
    for (uint32_t i = 0; i < cells->count; i++) {
        const uint32_t cell = *(const uint32_t *)array_item(cells, i);
        holes[cell / 8] |= (uint8_t)(1 << cell % 8);
    }
    g->field.holes = holes;
    g->hash = hash_words(g->hash, holes, size);
    return true;
}

static physd_status heightfield_build(const physd_shape_def *def, geometry *g, physd_error *error) {
    float *heights = MEMORY_ARRAY(&g->memory, float, def->heights.count);
    uint16_t *materials =
        def->materials.count ? MEMORY_ARRAY(&g->memory, uint16_t, def->materials.count) : NULL;
    if (g->memory.failed)
        return geometry_out_of_memory(error);
    const uint32_t columns = def->columns, rows = def->heights.count / columns;
    g->field = (heightfield){columns, rows, def->spacing, heights, materials, NULL};
    g->bounds =
        (aabb){{0, FLT_MAX, 0},
               {(float)(columns - 1) * def->spacing, -FLT_MAX, (float)(rows - 1) * def->spacing}};
    for (uint32_t i = 0; i < def->heights.count; i++) {
        memcpy(&heights[i], array_item(&def->heights, i), sizeof *heights);
        g->bounds = aabb_include(g->bounds, (vec3){0, heights[i], 0});
    }
    g->hash = hash_words(columns, &def->spacing, sizeof def->spacing);
    g->hash = hash_words(g->hash, heights, def->heights.count * sizeof *heights);
    for (uint32_t i = 0; i < def->materials.count; i++) {
        const uint32_t *material = array_item(&def->materials, i);
        materials[i] = (uint16_t)*material;
        g->hash = hash_words(g->hash, material, sizeof *material);
    }
    const bool measured =
        (def->holes.count == 0 || punch_holes(&def->holes, g)) &&
        surface_measure_bends(g, PHYSD_SHAPE_HEIGHTFIELD, 2 * (columns - 1) * (rows - 1));
    return measured ? PHYSD_OK : geometry_out_of_memory(error);
}

// ---- Triangles ----------------------------------------------------------------------------------

typedef struct grid_step {
    int32_t x, z;
} grid_step;

// Fetches the samples at three steps from the right angle of a triangle. Returns a bit for each one
// that is in the field.
static uint32_t samples_around(const heightfield *f, uint32_t slot, const grid_step steps[3],
                               vec3 out[3]) {
    const uint32_t cell = slot / 2, second = slot % 2;
    const uint32_t x = cell % (f->columns - 1) + second, z = cell / (f->columns - 1) + second;
    const int32_t sign = second ? -1 : 1;
    uint32_t present = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t column = x + sign * steps[k].x, row = z + sign * steps[k].z;
        if (column < f->columns && row < f->rows) {
            out[k] = (vec3){(float)column * f->spacing, f->heights[row * f->columns + column],
                            (float)row * f->spacing};
            present |= 1U << k;
        }
    }
    return present;
}

static void heightfield_corners(const geometry *g, uint32_t slot, vec3 corners[3]) {
    samples_around(&g->field, slot, (const grid_step[]){{0, 0}, {0, 1}, {1, 0}}, corners);
}

// The first edge has the next cell along X beyond it, and the last the next along Z.
static uint32_t heightfield_wings(const geometry *g, uint32_t slot, vec3 wings[3]) {
    const heightfield *f = &g->field;
    uint32_t present =
        samples_around(f, slot, (const grid_step[]){{-1, 1}, {1, 1}, {1, -1}}, wings);
    if (!f->holes)
        return present;
    const uint32_t cell = slot / 2, row = f->columns - 1;
    if (present & 1 && is_hole(f, slot % 2 ? cell + 1 : cell - 1))
        present ^= 1;
    if (present & 4 && is_hole(f, slot % 2 ? cell + row : cell - row))
        present ^= 4;
    return present;
}

static part_name heightfield_part_name(const shape *s, uint32_t slot) {
    const uint16_t *materials = s->geometry->field.materials;
    return (part_name){slot, materials ? materials[slot / 2] : s->material};
}

// ---- Walking ------------------------------------------------------------------------------------

enum { ALONG, ACROSS, UP };

static void to_walk_axes(const grid_walk *walk, vec3 v, double out[3]) {
    out[ALONG] = (double)(walk->along_z ? v.z : v.x);
    out[ACROSS] = (double)(walk->along_z ? v.x : v.z);
    out[UP] = (double)v.y;
}

typedef struct span {
    double from, to;
} span;

// Narrows a span of distances to those at which the box overlaps `range` on one axis.
static span while_within(const grid_walk *walk, uint32_t axis, span range, span s) {
    const double speed = walk->direction[axis];
    const double ahead = range.from - walk->high[axis], behind = range.to - walk->low[axis];
    if (speed == 0)
        return ahead <= 0 && behind >= 0 ? s : (span){1, 0};
    const double from = (speed > 0 ? ahead : behind) / speed;
    const double to = (speed > 0 ? behind : ahead) / speed;
    return (span){from > s.from ? from : s.from, to < s.to ? to : s.to};
}

// What the box covers of one axis over a span of distances.
static span covered(const grid_walk *walk, uint32_t axis, span s) {
    const double speed = walk->direction[axis];
    return (span){walk->low[axis] + speed * (speed > 0 ? s.from : s.to),
                  walk->high[axis] + speed * (speed > 0 ? s.to : s.from)};
}

static int32_t cell_at(const grid_walk *walk, uint32_t axis, double position) {
    const heightfield *f = walk->field;
    const double last = (walk->along_z == (axis == ALONG) ? f->rows : f->columns) - 2;
    const double cell = position / (double)f->spacing;
    return (int32_t)(cell < 0 ? 0 : cell > last ? last : cell);
}

static void heightfield_begin_walk(item_walk *items) {
    const geometry *g = items->shape->geometry;
    const vec3 direction = items->direction;
    aabb start = items->start;
    grid_walk *walk = &items->grid;
    items->kind = WALK_GRID;
    *walk = (grid_walk){
        .field = &g->field, .along_z = fabsf(direction.z) >= fabsf(direction.x), .last_cell = -1};
    // Triangles are tested in floats, relative to the start.
    const vec3 offset = vec3_max(vec3_abs(vec3_sub(start.min, g->bounds.max)),
                                 vec3_abs(vec3_sub(start.max, g->bounds.min)));
    start = aabb_grow(start, ROUNDING * vec3_largest(offset));
    to_walk_axes(walk, start.min, walk->low);
    to_walk_axes(walk, start.max, walk->high);
    to_walk_axes(walk, direction, walk->direction);

    double low[3], high[3];
    to_walk_axes(walk, g->bounds.min, low);
    to_walk_axes(walk, g->bounds.max, high);
    span inside = {0, (double)FLT_MAX};
    for (uint32_t axis = 0; axis < 3; axis++)
        inside = while_within(walk, axis, (span){low[axis], high[axis]}, inside);
    walk->enter = inside.from;
    walk->leave = inside.to;

    const span strips = covered(walk, ALONG, inside);
    walk->step = walk->direction[ALONG] < 0 ? -1 : 1;
    walk->strip = cell_at(walk, ALONG, walk->step > 0 ? strips.from : strips.to) - walk->step;
    walk->last_strip = inside.from > inside.to
                           ? walk->strip
                           : cell_at(walk, ALONG, walk->step > 0 ? strips.to : strips.from);
}

static bool next_strip(grid_walk *walk, double max_distance) {
    if (walk->strip == walk->last_strip)
        return false;
    walk->strip += walk->step;
    const double spacing = (double)walk->field->spacing;
    const span over =
        while_within(walk, ALONG, (span){walk->strip * spacing, (walk->strip + 1) * spacing},
                     (span){walk->enter, walk->leave < max_distance ? walk->leave : max_distance});
    if (over.from > max_distance)
        return false;
    const span cells = covered(walk, ACROSS, over), heights = covered(walk, UP, over);
    walk->cell = cell_at(walk, ACROSS, cells.from);
    walk->last_cell = over.from > over.to ? -1 : cell_at(walk, ACROSS, cells.to);
    walk->bottom = (float)heights.from;
    walk->top = (float)heights.to;
    return true;
}

bool grid_walk_next(grid_walk *walk, float max_distance, uint32_t *slot) {
    if (walk->waiting) {
        *slot = walk->waiting;
        walk->waiting = 0;
        return true;
    }
    const heightfield *f = walk->field;
    do {
        while (walk->cell <= walk->last_cell) {
            const uint32_t x = walk->along_z ? walk->cell : walk->strip;
            const uint32_t z = walk->along_z ? walk->strip : walk->cell;
            walk->cell++;
            const float *near = &f->heights[z * f->columns + x], *far = near + f->columns;
            if (max_f(max_f(near[0], near[1]), max_f(far[0], far[1])) >= walk->bottom &&
                min_f(min_f(near[0], near[1]), min_f(far[0], far[1])) <= walk->top &&
                !is_hole(f, z * (f->columns - 1) + x)) {
                *slot = 2 * (z * (f->columns - 1) + x);
                walk->waiting = *slot + 1;
                return true;
            }
        }
    } while (next_strip(walk, (double)max_distance));
    return false;
}

const shape_type heightfield_type = {
    .build = heightfield_build,
    .part_name = heightfield_part_name,
    .begin_walk = heightfield_begin_walk,
    .corners = heightfield_corners,
    .wings = heightfield_wings,
};
