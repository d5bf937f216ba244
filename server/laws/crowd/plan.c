#include "server/laws/crowd/plan.h"

#include "server/laws/swarm/swarm.h"

enum { CELLS_PER_BUCKET = 8 }; // along a side

static const double shortest_segment = 1e-3; // m

// ---- Grids --------------------------------------------------------------------------------------

static plan_grid grid_over(const floor_plan *plan, double cell) {
    const double2 cells = (plan->max - plan->min) / cell;
    return (plan_grid){plan->min, cell, (uint32_t)ceil(cells[0]), (uint32_t)ceil(cells[1])};
}

static uint32_t coordinate(const plan_grid *grid, int axis, double at) {
    return (uint32_t)clamp_d((at - grid->min[axis]) / grid->cell, 0,
                             (axis ? grid->rows : grid->columns) - 1);
}

uint32_t plan_cell_of(const plan_grid *grid, double2 point) {
    return coordinate(grid, 1, point[1]) * grid->columns + coordinate(grid, 0, point[0]);
}

double2 plan_center(const plan_grid *grid, uint32_t cell) {
    const uint32_t row = cell / grid->columns;
    return grid->min + ((double2){cell % grid->columns, row} + 0.5) * grid->cell;
}

typedef void cell_visitor(floor_plan *plan, uint32_t segment, uint32_t cell);

// Visits at least the cells that come within `reach` of the segment, row by row.
static void visit_near(floor_plan *plan, const plan_grid *grid, uint32_t segment, double reach,
                       cell_visitor *visit) {
    const double2 a = plan->segments[segment].a, b = plan->segments[segment].b, run = b - a;
    const uint32_t last_row = coordinate(grid, 1, max_d(a[1], b[1]) + reach);
    for (uint32_t row = coordinate(grid, 1, min_d(a[1], b[1]) - reach); row <= last_row; row++) {
        const double below = grid->min[1] + row * grid->cell - reach - a[1];
        const double above = below + grid->cell + 2 * reach;
        const double x0 = run[1] == 0 ? a[0] : a[0] + run[0] * clamp_d(below / run[1], 0, 1);
        const double x1 = run[1] == 0 ? b[0] : a[0] + run[0] * clamp_d(above / run[1], 0, 1);
        const uint32_t last = coordinate(grid, 0, max_d(x0, x1) + reach);
        for (uint32_t column = coordinate(grid, 0, min_d(x0, x1) - reach); column <= last; column++)
            visit(plan, segment, row * grid->columns + column);
    }
}

// ---- Settings -----------------------------------------------------------------------------------

double2 plan_read_point(const floor_plan *plan, physd_setting s, const char *key) {
    const double2 point = double2_read(s, key, SWARM_FARTHEST);
    if (double2_within(point, plan->min, plan->max))
        return point;
    physd_refuse_setting(s, key, "must be in the crowd's area, [%g, %g] to [%g, %g] (got [%g, %g])",
                         plan->min[0], plan->min[1], plan->max[0], plan->max[1], point[0],
                         point[1]);
    return plan->min;
}

static void read_area(floor_plan *plan, physd_setting s) {
    plan->min = double2_read(s, "min", SWARM_FARTHEST);
    plan->max = double2_read(s, "max", SWARM_FARTHEST);
    const double cell = physd_read_double(s, "route_cell", 0.2, 0.05, 100);
    const double2 size = plan->max - plan->min;
    const double cells = ceil(size[0] / cell) * ceil(size[1] / cell);
    if (size[0] < 1 || size[1] < 1) {
        physd_refuse_setting(s, "max", "must be at least 1 m above min along x and z");
    } else if (cells > PLAN_MAX_CELLS) {
        physd_refuse_setting(
            s, "route_cell",
            "of %g m makes %.0f cells, of %d at most; raise it, or shrink the area", cell, cells,
            PLAN_MAX_CELLS);
    } else {
        plan->grid = grid_over(plan, cell);
        plan->buckets = grid_over(plan, max_d(cell * CELLS_PER_BUCKET, 1));
    }
}

static void read_wall(floor_plan *plan, physd_setting s, uint32_t wall) {
    const physd_setting points = physd_key(s, "points");
    const uint32_t count = physd_read_count(points, 2, PLAN_MAX_SEGMENTS + 1);
    const uint32_t first = plan->segment_count;
    plan->open[wall] = physd_read_bool(s, "open", false);
    if (count < 2)
        return;
    if (first + count - 1 > PLAN_MAX_SEGMENTS) {
        physd_refuse_setting(s, "points", "take the walls past %d segments", PLAN_MAX_SEGMENTS);
        return;
    }
    double2 a = plan_read_point(plan, physd_item(points, 0), NULL);
    for (uint32_t i = 1; i < count; i++) {
        const double2 b = plan_read_point(plan, physd_item(points, i), NULL);
        if (double2_length(b - a) < shortest_segment)
            physd_refuse_setting(physd_item(points, i), NULL, "repeats the point before it");
        plan->segments[first + i - 1] = (wall_segment){a, b, wall, first + i, i > 1};
        a = b;
    }
    plan->segment_count += count - 1;
    plan->segments[first].follows = double2_length(a - plan->segments[first].a) == 0;
    plan->segments[plan->segment_count - 1].next =
        plan->segments[first].follows ? first : PLAN_NO_SEGMENT;
}

static void count_in_bucket(floor_plan *plan, uint32_t segment, uint32_t bucket) {
    (void)segment;
    plan->bucket_starts[bucket]++;
}

static void put_in_bucket(floor_plan *plan, uint32_t segment, uint32_t bucket) {
    plan->bucket_segments[--plan->bucket_starts[bucket]] = segment;
}

// Counts become ends, and filling each bucket from its end makes them starts.
static void fill_buckets(floor_plan *plan, physd_setup *setup, double reach) {
    const uint32_t buckets = plan_cell_count(&plan->buckets);
    for (uint32_t i = 0; i < plan->segment_count; i++)
        visit_near(plan, &plan->buckets, i, reach, count_in_bucket);
    for (uint32_t i = 1; i <= buckets; i++)
        plan->bucket_starts[i] += plan->bucket_starts[i - 1];
    plan->bucket_segments = PHYSD_NEW(setup, uint32_t, plan->bucket_starts[buckets]);
    for (uint32_t i = plan->segment_count; plan->bucket_segments && i-- > 0;)
        visit_near(plan, &plan->buckets, i, reach, put_in_bucket);
}

void plan_create(floor_plan *plan, physd_setup *setup, double reach) {
    const physd_setting walls = physd_key(setup->settings, "walls");
    read_area(plan, setup->settings);
    plan->wall_count = physd_read_count(walls, 0, PLAN_MAX_SEGMENTS);
    plan->segments = PHYSD_NEW(setup, wall_segment, PLAN_MAX_SEGMENTS);
    plan->open = PHYSD_NEW(setup, uint8_t, plan->wall_count);
    plan->bucket_starts = PHYSD_NEW(setup, uint32_t, plan_cell_count(&plan->buckets) + 1);
    plan->cuts = PHYSD_NEW(setup, uint8_t, plan_cell_count(&plan->grid));
    plan->clearances = PHYSD_NEW(setup, float, plan_cell_count(&plan->grid));
    for (uint32_t i = 0; i < plan->wall_count && !physd_refused(setup); i++)
        read_wall(plan, physd_item(walls, i), i);
    if (!physd_refused(setup))
        fill_buckets(plan, setup, reach);
}

// ---- Walls --------------------------------------------------------------------------------------

static void survey_cell(floor_plan *plan, uint32_t segment, uint32_t cell) {
    const double2 a = plan->segments[segment].a, b = plan->segments[segment].b;
    const double2 center = plan_center(&plan->grid, cell);
    const float clearance = (float)double2_length(double2_away(a, b, center));
    if (clearance < plan->clearances[cell])
        plan->clearances[cell] = clearance;
    if (double2_crosses(a, b, center, plan_center(&plan->grid, cell + 1)) &&
        (cell + 1) % plan->grid.columns != 0)
        plan->cuts[cell] |= PLAN_CUT_X;
    if (double2_crosses(a, b, center, plan_center(&plan->grid, cell + plan->grid.columns)))
        plan->cuts[cell] |= PLAN_CUT_Z;
}

void plan_survey(floor_plan *plan) {
    for (uint32_t i = 0; i < plan_cell_count(&plan->grid); i++) {
        plan->cuts[i] = 0;
        plan->clearances[i] = PLAN_BERTH;
    }
    plan->closed_segments = 0;
    for (uint32_t i = 0; i < plan->segment_count; i++) {
        if (plan->open[plan->segments[i].wall])
            continue;
        visit_near(plan, &plan->grid, i, max_d(PLAN_BERTH, plan->grid.cell), survey_cell);
        plan->closed_segments++;
    }
}

physd_indices plan_segments_near(const floor_plan *plan, double2 point) {
    const uint32_t *start = &plan->bucket_starts[plan_cell_of(&plan->buckets, point)];
    return (physd_indices){plan->bucket_segments + start[0], start[1] - start[0]};
}

bool plan_in_sight(const floor_plan *plan, double2 from, double2 to) {
    for (const wall_segment *s = plan->segments; s < plan->segments + plan->segment_count; s++)
        if (!plan->open[s->wall] && double2_crosses(s->a, s->b, from, to))
            return false;
    return true;
}
