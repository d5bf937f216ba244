// Sampling a shape, in three steps: which samples are inside; where the surface crosses between
// them; and how far each sample is from those places. So the seams within a compound, or where
// parts of a mesh overlap, leave no trace.
#include "server/collide/sdf/sdf.h"

#include "proto/sdf_rules.h"
#include "server/base/math/dvec.h"
#include "server/collide/cast/cast.h"
#include "server/collide/shapes/part.h"

// ---- Signs: -1 inside, 1 outside ----------------------------------------------------------------

static void sign_solid(sdf_grid *grid, const shape *source) {
    const grid_box interior = sdf_interior(grid);
    FOR_EACH_IN_BOX (at, interior) {
        const ray probe = {sdf_place(grid, vec3_of_index(at)), {0, 1, 0}, 0};
        grid->distances[grid_index(grid->strides, at)] =
            cast_ray(source, &probe, &(cast_hit){0}) ? -1 : 1;
    }
}

// A rasterizer's edge function, (to - from) x (column - from), seen from above. The ends are taken
// in one order, so that neighbours agree to the bit, and a column on the edge goes to just one.
static double edge_function(vec3 from, vec3 to, double x, double z) {
    if (from.x > to.x || (from.x == to.x && from.z > to.z))
        return -edge_function(to, from, x, z);
    const dvec a = dvec_from(from), b = dvec_from(to);
    const double area = (b.z - a.z) * (x - a.x) - (b.x - a.x) * (z - a.z);
    return area == 0 ? DBL_MIN : area;
}

// Going down each column, notes at the first sample below a triangle that it entered or left.
static void mark_columns(sdf_grid *grid, const vec3 corners[3]) {
    const vec3 p[3] = {sdf_locate(grid, corners[0]), sdf_locate(grid, corners[1]),
                       sdf_locate(grid, corners[2])};
    const aabb box = aabb_include(aabb_include((aabb){p[0], p[0]}, p[1]), p[2]);
    const vec3 most = vec3_of_index(sdf_interior(grid).high);
    const grid_box columns = {
        {(int32_t)clamp_f(box.min.x, 1, most.x), 0, (int32_t)clamp_f(box.min.z, 1, most.z)},
        {(int32_t)clamp_f(box.max.x, 1, most.x), 0, (int32_t)clamp_f(box.max.z, 1, most.z)}};
    FOR_EACH_IN_BOX (at, columns) {
        double area = 0, moment = 0;
        uint32_t positive = 0;
        for (uint32_t k = 0; k < 3; k++) {
            const vec3 from = p[next_corner(k)], to = p[next_corner(next_corner(k))];
            const double share = edge_function(from, to, at[0], at[2]);
            positive += share > 0;
            area += share;
            moment += share * (double)p[k].y;
        }
        if (positive % 3 != 0 || moment / area < 1)
            continue;
        const int32_t below[3] = {at[0], (int32_t)fmin(moment / area, (double)most.y), at[2]};
        grid->distances[grid_index(grid->strides, below)] += positive ? 1 : -1;
    }
}

// The winding number along a ray from above: +1 at a triangle that faces up, -1 at one that faces
// down, and inside where it is above 0. That suits closed meshes and open terrain alike. It never
// falls below 0, as it would at the ceiling of a room.
static void sign_surface(sdf_grid *grid, const shape *source) {
    grid_box box = sdf_interior(grid);
    FOR_EACH_IN_BOX (at, box)
        grid->distances[grid_index(grid->strides, at)] = 0;
    const bool mirrored = scale_mirrors(source->scale);
    part_walk walk;
    part_walk_begin(&walk, source, shape_own_bounds(source), (vec3){0});
    for (uint32_t slot; part_walk_next(&walk, 0, &slot);) {
        vec3 corners[3];
        part_corners(source, slot, corners);
        mark_columns(grid, mirrored ? (vec3[]){corners[0], corners[2], corners[1]} : corners);
    }
    const int32_t top = box.low[1] = box.high[1];
    FOR_EACH_IN_BOX (at, box) {
        float depth = 0, *sample = &grid->distances[grid_index(grid->strides, at)];
        for (int32_t y = top; y > 0; y--, sample -= grid->strides[1]) {
            depth = max_f(depth + *sample, 0);
            *sample = depth > 0 ? -1 : 1;
        }
    }
}

// ---- Distances ----------------------------------------------------------------------------------

// A bit of the surface, where it crosses an edge.
typedef struct disc {
    vec3 center, normal;
} disc;

typedef struct sampling {
    sdf_grid *grid;
    const shape *source;
    disc *discs; // from 1 on
    uint32_t disc_count;
    uint32_t *nearest; // by sample: a disc or 0, with OWN_DISC if that is on one of its own edges
} sampling;

#define OWN_DISC 0x80000000U

// In spacings. Discs of this radius cover a plane at any tilt.
#define DISC_RADIUS 0.9f

// Gives a sample a disc, if it has none or a further one. Its sign stays.
static void try_disc(sampling *s, const int32_t at[3], uint32_t name) {
    const uint32_t sample = grid_index(s->grid->strides, at);
    const disc *d = &s->discs[name & ~OWN_DISC];
    const vec3 offset = vec3_sub(sdf_place(s->grid, vec3_of_index(at)), d->center);
    const float height = vec3_dot(offset, d->normal);
    float *kept = &s->grid->distances[sample];
    const float spacing = s->grid->spacing, least = s->nearest[sample] ? fabsf(*kept) : FLT_MAX;
    if (fabsf(height) >= least)
        return;
    const float aside =
        max_f(vec3_length(vec3_reject(offset, d->normal)) - DISC_RADIUS * spacing, 0);
    const float distance = max_f(sqrtf(height * height + aside * aside), ROUNDING * spacing);
    if (distance < least) {
        *kept = copysignf(distance, *kept);
        s->nearest[sample] = name;
    }
}

// A ray meets nothing at the sides of open terrain, which are taken to be half way.
static disc disc_on_edge(const sampling *s, const int32_t at[3], uint32_t axis) {
    const sdf_grid *grid = s->grid;
    const bool faces_up = sdf_is_solid(grid, grid_index(grid->strides, at));
    const vec3 outward = vec3_along(axis, faces_up ? 1 : -1);
    const vec3 outer = sdf_place(grid, vec3_add(vec3_of_index(at), vec3_along(axis, faces_up)));
    const float slack = (float)SDF_CELL_SLACK * grid->spacing;
    const ray inward = {vec3_add_scaled(outer, outward, slack), vec3_neg(outward),
                        grid->spacing + 2 * slack};
    cast_hit hit;
    return cast_ray(s->source, &inward, &hit)
               ? (disc){hit.point, hit.normal}
               : (disc){vec3_add_scaled(outer, outward, -grid->spacing / 2), outward};
}

// With no room for discs yet, it only counts them.
static void find_discs(sampling *s) {
    s->disc_count = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        grid_box edges = sdf_interior(s->grid);
        edges.high[axis]--;
        FOR_EACH_IN_BOX (at, edges) {
            if (!sdf_is_cut(s->grid, grid_index(s->grid->strides, at), axis))
                continue;
            const uint32_t name = ++s->disc_count;
            if (!s->discs)
                continue;
            s->discs[name] = disc_on_edge(s, at, axis);
            int32_t other[3] = {at[0], at[1], at[2]};
            other[axis]++;
            try_disc(s, at, name | OWN_DISC);
            try_disc(s, other, name | OWN_DISC);
        }
    }
}

// A sweep of Danielsson's distance transform (1980): each sample tries its three predecessors'
// discs. `reversed` has a bit for each axis that is gone down.
static void propagate_discs(sampling *s, uint32_t reversed) {
    const sdf_grid *grid = s->grid;
    const grid_box interior = sdf_interior(grid);
    FOR_EACH_IN_BOX (step, interior) {
        int32_t at[3];
        for (uint32_t axis = 0; axis < 3; axis++)
            at[axis] = reversed >> axis & 1 ? grid->counts[axis] - 1 - step[axis] : step[axis];
        const uint32_t *own = &s->nearest[grid_index(grid->strides, at)];
        for (uint32_t axis = 0; axis < 3 && !(*own & OWN_DISC); axis++) {
            const uint32_t stride = grid->strides[axis];
            const uint32_t name = *(reversed >> axis & 1 ? own + stride : own - stride) & ~OWN_DISC;
            if (name != 0 && name != *own)
                try_disc(s, at, name);
        }
    }
}

bool sdf_sample(sdf_grid *grid, const shape *source) {
    (shape_is_solid(source) ? sign_solid : sign_surface)(grid, source);
    sampling s = {.grid = grid, .source = source};
    find_discs(&s);
    memory room = {0};
    s.discs = MEMORY_ARRAY(&room, disc, s.disc_count + 1);
    s.nearest = MEMORY_ARRAY(&room, uint32_t, sdf_sample_count(grid));
    const bool done = !room.failed;
    if (done) {
        find_discs(&s);
        static const uint8_t sweeps[] = {0, 7, 2, 5};
        for (uint32_t i = 0; i < sizeof sweeps; i++)
            propagate_discs(&s, sweeps[i]);
    }
    memory_free(&room);
    return done;
}
