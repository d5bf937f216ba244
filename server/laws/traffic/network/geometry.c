// A centreline is a polyline, and distances are measured along it. Each corner is rounded by a
// parabola over the same distances, so a point that advances evenly never changes velocity at once.
// The mitred offset to the right is rounded alike, and so the same holds in every lane.
#include "server/laws/traffic/network/geometry.h"

#include <string.h>

#define LONGEST_ARC 64.0 // m; a float is good to 4 micrometres there
#define CORNER_CUT 0.5   // m: the most by which a rounded corner misses its point
#define LEAST_STEP 0.01  // m, between two points in plan
#define LONGEST_LINK 4e3 // m
#define STRAIGHT 1e-7    // m or radians: a bend that adds less than this is none
#define HALF_TURN 3.14159265358979323846

typedef physd_point vector;

static vector add_scaled(vector a, vector b, double times) {
    return (vector){a.x + b.x * times, a.y + b.y * times, a.z + b.z * times};
}

static vector scaled(vector a, double times) {
    return (vector){a.x * times, a.y * times, a.z * times};
}

static vector lerp(vector a, vector b, double part) {
    return add_scaled(a, add_scaled(b, a, -1), part);
}

static double dot(vector a, vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static double norm(vector a) {
    return __builtin_sqrt(dot(a, a));
}

static vector right_of(vector forward) {
    const double level = norm((vector){forward.x, 0, forward.z});
    return level > 0 ? (vector){-forward.z / level, 0, forward.x / level} : (vector){0};
}

// The turn about Y from one direction to another. Four half-angle steps, tan(a / 2) = y / (x +
// |r|), leave an angle small enough for five terms of the arctangent's series.
static double turn_between(vector a, vector b) {
    double along = a.x * b.x + a.z * b.z;
    const double across = a.z * b.x - a.x * b.z;
    if (across * across <= 1e-12 * along * along)
        return along < 0 ? HALF_TURN : 0;
    for (int i = 0; i < 4; i++)
        along += __builtin_sqrt(along * along + across * across);
    const double t = across / along, t2 = t * t;
    return 16 * t * (1 - t2 * (1. / 3 - t2 * (1. / 5 - t2 * (1. / 7 - t2 / 9))));
}

// ---- One arc ------------------------------------------------------------------------------------

// A quadratic Bezier curve of places, and another of the way from one lane to the next.
typedef struct piece {
    vector at[3], across[3];
    double start, length;
} piece;

// a + b u + c u^2
typedef struct quadratic {
    vector a, b, c;
} quadratic;

static quadratic quadratic_of(const vector controls[3], double length) {
    const vector first = add_scaled(controls[1], controls[0], -1),
                 second = add_scaled(controls[2], controls[1], -1);
    return (quadratic){controls[0], scaled(first, 2 / length),
                       scaled(add_scaled(second, first, -1), 1 / (length * length))};
}

static quadratic quadratic_sum(quadratic p, quadratic q, double times) {
    return (quadratic){add_scaled(p.a, q.a, times), add_scaled(p.b, q.b, times),
                       add_scaled(p.c, q.c, times)};
}

static void put_arc(const piece *p, const arc_plan *plan, uint32_t index) {
    const double length = p->length;
    const quadratic across = quadratic_of(p->across, length);
    const quadratic lane =
        quadratic_sum(quadratic_of(p->at, length), across, -(double)plan->middle_lane);
    const vector first = add_scaled(p->at[1], p->at[0], -1),
                 second = add_scaled(p->at[2], p->at[1], -1);
    const double half = turn_between(first, add_scaled(first, second, 1));
    const double whole = turn_between(first, second);
    const double turn = (4 * half - whole) / length,
                 twist = (2 * whole - 4 * half) / (length * length);
    const bool bent =
        (norm(across.b) + (norm(across.c) + norm(lane.c) + __builtin_fabs(twist)) * length) *
            length >
        STRAIGHT;

    physd_arc_row *arc = &plan->out.arcs[index];
    *arc = (physd_arc_row){
        .origin[3] = (float)turn_between((vector){.z = 1}, first),
        .start = to_units(p->start),
        .slope = {(float)lane.b.x, (float)lane.b.y, (float)lane.b.z, (float)turn},
        .across = {(float)across.a.x, (float)across.a.z},
        .length = (float)length,
        .tag = plan->tag | (bent ? PHYSD_ARC_BENT : 0),
    };
    physd_point_to_floats(lane.a, arc->origin, arc->residue);
    const physd_bend_row bend = {
        {(float)lane.c.x, (float)lane.c.y, (float)lane.c.z, (float)twist},
        {{(float)across.b.x, (float)across.b.z}, {(float)across.c.x, (float)across.c.z}},
    };
    plan->out.bends[index] = bent ? bend : (physd_bend_row){0};
}

uint32_t arcs_find(const physd_arc_row *arcs, uint32_t first, uint32_t last, int32_t position) {
    while (first < last) {
        const uint32_t middle = last - (last - first) / 2;
        if ((int32_t)arcs[middle].start <= position)
            first = middle;
        else
            last = middle - 1;
    }
    return first;
}

static vector vector_of(const float *xyz) {
    return (vector){(double)xyz[0], (double)xyz[1], (double)xyz[2]};
}

static vector level_vector_of(const float *xz) {
    return (vector){(double)xz[0], 0, (double)xz[1]};
}

static quadratic lane_of(arc_rows rows, float lane) {
    const physd_arc_row *arc = rows.arcs;
    const physd_bend_row *bend = arc->tag & PHYSD_ARC_BENT ? rows.bends : &(physd_bend_row){0};
    const quadratic first = {physd_point_from_floats(arc->origin, arc->residue),
                             vector_of(arc->slope), vector_of(bend->curve)};
    const quadratic across = {level_vector_of(arc->across), level_vector_of(bend->veer[0]),
                              level_vector_of(bend->veer[1])};
    return quadratic_sum(first, across, (double)lane);
}

bearing arc_bearing(arc_rows rows, double u, float lane, float middle_lane) {
    const quadratic own = lane_of(rows, lane), middle = lane_of(rows, middle_lane);
    const vector forward = add_scaled(middle.b, middle.c, 2 * u);
    const double pace = norm(forward);
    return (bearing){
        .at = add_scaled(own.a, add_scaled(own.b, own.c, u), u),
        .forward = pace > 0 ? scaled(forward, 1 / pace) : middle.b,
    };
}

// ---- Roads --------------------------------------------------------------------------------------

uint32_t centerline_tidy(const void *points, uint32_t count, physd_point *out) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        memcpy(&out[kept], (const char *)points + i * sizeof *out, sizeof *out);
        const vector step = add_scaled(out[kept], out[kept ? kept - 1 : 0], -1);
        kept += kept == 0 || !(norm((vector){step.x, 0, step.z}) < LEAST_STEP);
    }
    return kept;
}

double centerline_length(const physd_point *points, uint32_t count) {
    double length = 0;
    for (uint32_t i = 1; i < count; i++)
        length += norm(add_scaled(points[i], points[i - 1], -1));
    return length;
}

typedef struct corner {
    vector at, across;
    double reach; // of its rounding, to either side
} corner;

static corner corner_at(const physd_point *points, uint32_t count, uint32_t i, double lane_width) {
    const vector in = add_scaled(points[i], points[i ? i - 1 : 0], -1);
    const vector out = add_scaled(points[i + 1 < count ? i + 1 : i], points[i], -1);
    const vector before = right_of(in), after = right_of(out);
    // A hairpin's mitre would be endless, so its lanes draw together instead.
    const double opening = 1 + dot(before, after);
    const vector mitre = scaled(add_scaled(before, after, 1), opening > 0.5 ? 1 / opening : 2);
    corner c = {points[i], scaled(mitre, -lane_width), 0};
    if (i == 0 || i + 1 == count)
        return c;
    const double kink = norm(add_scaled(scaled(out, 1 / norm(out)), in, -1 / norm(in)));
    if (kink > 1e-9)
        c.reach = min_d(min_d(min_d(norm(in), norm(out)), LONGEST_ARC) / 2, 4 * CORNER_CUT / kink);
    return c;
}

static void set_control(piece *p, int i, const corner *from, const corner *to, double part) {
    p->at[i] = lerp(from->at, to->at, part);
    p->across[i] = lerp(from->across, to->across, part);
}

uint32_t centerline_cut(const physd_point *points, uint32_t count, const arc_plan *plan) {
    const double lane_width = plan ? (double)plan->lane_widths[0] : 0;
    uint32_t made = 0;
    double distance = 0;
    piece rounding = {0};
    corner from = corner_at(points, count, 0, lane_width);
    for (uint32_t i = 1; i < count; i++) {
        const corner to = corner_at(points, count, i, lane_width);
        const double length = norm(add_scaled(to.at, from.at, -1));
        set_control(&rounding, 2, &from, &to, from.reach / length);
        if (from.reach > 0 && plan)
            put_arc(&rounding, plan, made);
        made += from.reach > 0;

        const double straight = length - from.reach - to.reach;
        const uint32_t parts = (uint32_t)((straight - 1e-6) / LONGEST_ARC + 1);
        for (uint32_t k = 0; plan && k < parts; k++) {
            piece p = {.length = straight / parts};
            p.start = distance + from.reach + k * p.length;
            for (int j = 0; j < 3; j++)
                set_control(&p, j, &from, &to, (from.reach + (k + j / 2.) * p.length) / length);
            put_arc(&p, plan, made + k);
        }
        made += parts;

        distance += length;
        rounding = (piece){.start = distance - to.reach, .length = 2 * to.reach};
        set_control(&rounding, 0, &from, &to, 1 - to.reach / length);
        set_control(&rounding, 1, &from, &to, 1);
        from = to;
    }
    if (plan)
        plan->out.arcs[made - 1].tag |= PHYSD_ARC_LAST;
    return made;
}

// ---- Links --------------------------------------------------------------------------------------

// As in a biarc: two curves whose four legs are equally long, so that the pace is 1 at each joint.
static double leg_of_link(bearing from, bearing to) {
    const vector chord = add_scaled(to.at, from.at, -1),
                 both = add_scaled(from.forward, to.forward, 1);
    const double along = dot(chord, both), square = dot(chord, chord);
    const double root = along + __builtin_sqrt(along * along + (4 - dot(both, both)) * square);
    const double leg = min_d(root > 1e-9 ? square / root : norm(chord), norm(chord));
    return leg > 1e-4 ? min_d(leg, LONGEST_LINK / 4) : 1e-4;
}

double link_cut(bearing from, bearing to, const arc_plan *plan) {
    const double leg = leg_of_link(from, to);
    const vector a = add_scaled(from.at, from.forward, leg),
                 b = add_scaled(to.at, to.forward, -leg);
    const vector middle = lerp(a, b, 0.5);
    const vector first = scaled(right_of(from.forward), -(double)plan->lane_widths[0]);
    const vector last = scaled(right_of(to.forward), -(double)plan->lane_widths[1]);
    const vector halfway = lerp(first, last, 0.5);
    const piece halves[] = {
        {{from.at, a, middle}, {first, first, halfway}, 0, 2 * leg},
        {{middle, b, to.at}, {halfway, last, last}, 2 * leg, 2 * leg},
    };
    double turn = 1e-9;
    for (int i = 0; i < 2; i++) {
        put_arc(&halves[i], plan, i);
        const double own = turn_between(i ? to.forward : from.forward, add_scaled(b, a, -1));
        turn = own > turn ? own : -own > turn ? -own : turn;
    }
    plan->out.arcs[1].tag |= PHYSD_ARC_LAST;
    // Lanes that all but touch are simply joined, and the turn is that of the roads.
    return leg < LEAST_STEP ? 1e9 : 2 * leg / turn;
}
