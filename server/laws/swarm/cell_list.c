#include "server/laws/swarm/cell_list.h"

#include "proto/base/simd.h"

// In a box that would need more, the cells are wider than the reach.
enum { MAX_CELLS = 1 << 24 };

void cell_list_reserve(cell_list *list, physd_setup *setup, uint32_t capacity) {
    // Across periodic sides of two cells, one cell can be ahead of another in four ways.
    const size_t near = (size_t)capacity * 4 + FLOAT4_LANES;
    list->rank_of_cell = PHYSD_NEW(setup, uint32_t, MAX_CELLS);
    list->occupied = PHYSD_NEW(setup, uint32_t, capacity);
    list->starts = PHYSD_NEW(setup, uint32_t, capacity + 1);
    list->members = PHYSD_NEW(setup, uint32_t, capacity);
    list->rank_of_point = PHYSD_NEW(setup, uint32_t, capacity);
    list->near.images = PHYSD_NEW(setup, double3, near);
    for (int i = 0; i < 3; i++)
        list->near.as_floats[i] = PHYSD_NEW(setup, float, near);
    list->near.indices = PHYSD_NEW(setup, uint32_t, near);
    list->found = PHYSD_NEW(setup, uint32_t, near);
    list->partners = PHYSD_NEW(setup, cell_partner, near);
}

// ---- Sorting ------------------------------------------------------------------------------------

static void choose_cells(cell_list *list, double reach) {
    uint32_t *n = list->counts;
    list->reach = reach;
    for (int i = 0; i < 3; i++)
        n[i] = (uint32_t)clamp_d(list->size[i] / reach, 1, 1 << 20);
    while ((uint64_t)n[0] * n[1] * n[2] > MAX_CELLS)
        n[n[0] >= n[1] && n[0] >= n[2] ? 0 : n[1] >= n[2] ? 1 : 2] /= 2;
    double widest = reach;
    for (int i = 0; i < 3; i++) {
        list->per_metre[i] = n[i] > 1 ? n[i] / list->size[i] : 0;
        widest = max_d(widest, list->size[i] / n[i]);
    }
    list->float_reach = (float)(reach + 1e-5 * widest);
}

// The second half of the 27 cells in a cube, less those that a flat box cannot have.
static void choose_ahead(cell_list *list) {
    const uint32_t *n = list->counts;
    list->ahead_count = 0;
    for (int k = CELLS_AHEAD + 1; k < 27; k++) {
        const int by[3] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
        if ((!by[0] || n[0] > 1) && (!by[1] || n[1] > 1) && (!by[2] || n[2] > 1))
            memcpy(list->ahead[list->ahead_count++], by, sizeof by);
    }
}

static uint32_t coordinate(const cell_list *list, double3 point, int axis) {
    const double at = (point[axis] - list->min[axis]) * list->per_metre[axis];
    return (uint32_t)clamp_d(at, 0, list->counts[axis] - 1);
}

static uint32_t cell_at(const cell_list *list, uint32_t x, uint32_t y, uint32_t z) {
    return (z * list->counts[1] + y) * list->counts[0] + x;
}

void cell_list_build(cell_list *list, const double3 *points, uint32_t count, double reach) {
    for (uint32_t i = 0; i < list->occupied_count; i++)
        list->rank_of_cell[list->occupied[i]] = 0;
    choose_cells(list, reach);
    choose_ahead(list);
    list->points = points;
    list->point_count = count;

    uint32_t occupied = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t cell =
            cell_at(list, coordinate(list, points[i], 0), coordinate(list, points[i], 1),
                    coordinate(list, points[i], 2));
        if (!list->rank_of_cell[cell]) {
            list->occupied[occupied] = cell;
            list->starts[occupied] = 0;
            list->rank_of_cell[cell] = ++occupied;
        }
        list->rank_of_point[i] = list->rank_of_cell[cell] - 1;
        list->starts[list->rank_of_point[i]]++;
    }
    list->occupied_count = occupied;

    // Counts become ends, and filling each cell from its end makes them starts.
    for (uint32_t i = 1; i < occupied; i++)
        list->starts[i] += list->starts[i - 1];
    list->starts[occupied] = count;
    for (uint32_t i = count; i-- > 0;)
        list->members[--list->starts[list->rank_of_point[i]]] = i;
}

// ---- The points in a box ------------------------------------------------------------------------

static uint32_t keep_within(cell_list *list, uint32_t first, uint32_t end, double3 min, double3 max,
                            uint32_t count) {
    for (uint32_t i = first; i < end; i++)
        if (double3_within(list->points[list->members[i]], min, max))
            list->found[count++] = list->members[i];
    return count;
}

physd_indices cell_list_within(cell_list *list, double3 min, double3 max) {
    uint32_t low[3], high[3], cells = 1, count = 0;
    for (int i = 0; i < 3; i++) {
        low[i] = coordinate(list, min, i);
        high[i] = coordinate(list, max, i);
        cells *= high[i] - low[i] + 1;
    }
    if (cells > list->point_count)
        return (physd_indices){list->found, keep_within(list, 0, list->point_count, min, max, 0)};
    for (uint32_t z = low[2]; z <= high[2]; z++)
        for (uint32_t y = low[1]; y <= high[1]; y++)
            for (uint32_t x = low[0]; x <= high[0]; x++) {
                const uint32_t rank = list->rank_of_cell[cell_at(list, x, y, z)];
                if (rank)
                    count = keep_within(list, list->starts[rank - 1], list->starts[rank], min, max,
                                        count);
            }
    return (physd_indices){list->found, count};
}

// ---- Pairs --------------------------------------------------------------------------------------

static inline void gather_cell(cell_list *list, uint32_t rank, const double shift[3]) {
    cell_neighbours *near = &list->near;
    uint32_t count = near->count;
    for (uint32_t k = list->starts[rank], end = list->starts[rank + 1]; k < end; k++, count++) {
        const uint32_t index = list->members[k];
        near->indices[count] = index;
        for (int i = 0; i < 3; i++) {
            near->images[count][i] = list->points[index][i] + shift[i];
            near->as_floats[i][count] = (float)(near->images[count][i] - near->images[0][i]);
        }
    }
    near->count = count;
}

// Moves to the next cell along an axis, and round a periodic side. False if there is none.
static inline bool step_along(const cell_list *list, int axis, int by, uint32_t *at,
                              double *shift) {
    *at += (uint32_t)by;
    if (*at < list->counts[axis])
        return true;
    *at = by > 0 ? 0 : list->counts[axis] - 1;
    *shift = by * list->size[axis];
    return list->periodic[axis];
}

static void gather(cell_list *list, uint32_t rank) {
    const uint32_t *n = list->counts, cell = list->occupied[rank];
    const uint32_t home[3] = {cell % n[0], cell / n[0] % n[1], cell / n[0] / n[1]};
    list->near.count = 0;
    gather_cell(list, rank, (double[3]){0});
    list->near.own = list->near.count;
    for (uint32_t k = 0; k < list->ahead_count; k++) {
        const int *by = list->ahead[k];
        uint32_t x = home[0], y = home[1], z = home[2];
        double shift[3] = {0};
        if (!step_along(list, 0, by[0], &x, &shift[0]) ||
            !step_along(list, 1, by[1], &y, &shift[1]) ||
            !step_along(list, 2, by[2], &z, &shift[2]))
            continue;
        const uint32_t other = list->rank_of_cell[cell_at(list, x, y, z)];
        if (other)
            gather_cell(list, other - 1, shift);
    }
}

// Lists at least the neighbours after `own` that are within reach. Most are too far, and no branch
// could guess which, so they are tried four at a time and packed by a table.
static uint32_t find_candidates(cell_list *list, uint32_t own) {
    static const int4 packed[] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                  {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                  {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t how_many[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    const float *x = list->near.as_floats[0], *y = list->near.as_floats[1],
                *z = list->near.as_floats[2];
    const float x0 = x[own], y0 = y[own], z0 = z[own],
                limit = list->float_reach * list->float_reach;
    uint32_t *found = list->found, count = 0;
    const uint32_t end = list->near.count;
    for (uint32_t k = own + 1; k < end; k += FLOAT4_LANES) {
        const float4 dx = float4_load(&x[k]) - x0;
        const float4 dy = float4_load(&y[k]) - y0;
        const float4 dz = float4_load(&z[k]) - z0;
        const uint32_t near = lanes_bits(dx * dx + dy * dy + dz * dz < limit);
        float4_store(&found[count], (float4)(packed[near] + (int32_t)k));
        count += how_many[near];
    }
    while (count > 0 && found[count - 1] >= end) // left there by an earlier cell
        count--;
    return count;
}

static uint32_t find_partners(cell_list *list, uint32_t own) {
    const double3 *images = list->near.images;
    const double limit = list->reach * list->reach;
    uint32_t count = 0;
    for (uint32_t i = 0, end = find_candidates(list, own); i < end; i++) {
        const uint32_t k = list->found[i];
        cell_partner *partner = &list->partners[count];
        partner->offset = images[own] - images[k];
        partner->distance_squared = double3_dot(partner->offset, partner->offset);
        partner->index = list->near.indices[k];
        count += partner->distance_squared < limit;
    }
    return count;
}

bool pair_walk_next(pair_walk *walk) {
    cell_list *list = walk->list;
    if (walk->next_cell == 0 || walk->next_own == list->near.own) {
        if (walk->next_cell == list->occupied_count)
            return false;
        gather(list, walk->next_cell++);
        walk->next_own = 0;
    }
    const uint32_t own = walk->next_own++;
    walk->point = list->near.indices[own];
    walk->partners = list->partners;
    walk->end = list->partners + find_partners(list, own);
    walk->tested += list->near.count - own - 1;
    return true;
}
