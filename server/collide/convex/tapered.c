// The tapered cylinder, which is a cone or a frustum of one, and the tapered capsule. Each is the
// convex hull of its two ends: discs for the one, and balls for the other.
#include "server/base/math/dvec.h"
#include "server/collide/cast/ray_interval.h"
#include "server/collide/narrow/support_face.h"

static vec3 tapered_half(const physd_shape_def *def) {
    return (vec3){def->radius, def->height / 2, def->top_radius};
}

// The straight side in a plane through the axis: all points at a distance r from the axis with
// r cosine + y sine = offset, from one height to another.
typedef struct side {
    double cosine, sine, offset, from, to;
} side;

static side side_of_discs(vec3 half) {
    const dvec h = dvec_from(half);
    const double length = sqrt((h.x - h.z) * (h.x - h.z) + 4 * h.y * h.y),
                 cosine = 2 * h.y / length;
    return (side){cosine, (h.x - h.z) / length, cosine * (h.x + h.z) / 2, -h.y, h.y};
}

// It is tangent to both balls, whose centres are at r_bottom - h and h - r_top.
static side side_of_balls(vec3 half) {
    const dvec h = dvec_from(half);
    const double apart = 2 * h.y - h.x - h.z;
    const double sine = apart > fabs(h.x - h.z) ? (h.x - h.z) / apart : copysign(1, h.x - h.z);
    return (side){sqrt(1 - sine * sine), sine, h.x + (h.x - h.y) * sine, h.x - h.y + h.x * sine,
                  h.y - h.z + h.z * sine};
}

// ---- Mass ---------------------------------------------------------------------------------------

static lathe_piece piece_of_side(side s) {
    if (s.cosine == 0) // one ball is inside the other
        return (lathe_piece){0};
    const double at_0 = s.offset / s.cosine, slope = -s.sine / s.cosine;
    return (lathe_piece){s.from, s.to, at_0 * at_0, 2 * at_0 * slope, slope * slope};
}

static lathe_piece piece_of_ball(double from, double to, double center, double radius) {
    return (lathe_piece){from, to, radius * radius - center * center, 2 * center, -1};
}

static shape_mass discs_mass(vec3 half) {
    const lathe_piece whole = piece_of_side(side_of_discs(half));
    return lathe_mass(&whole, 1);
}

static shape_mass balls_mass(vec3 half) {
    const dvec h = dvec_from(half);
    const side s = side_of_balls(half);
    return lathe_mass((lathe_piece[]){piece_of_ball(-h.y, s.from, h.x - h.y, h.x), piece_of_side(s),
                                      piece_of_ball(s.to, h.y, h.y - h.z, h.z)},
                      3);
}

// ---- Rays and distances -------------------------------------------------------------------------

// A point is within the side if cosine^2 r^2 - (offset - sine y)^2 <= 0, which along a ray is
// a t^2 + 2 b t + c. That holds in two cones, tip to tip, and the heights pick ours.
static ray_interval side_interval(side s, const ray *r) {
    const float middle = (float)(s.from + s.to) / 2;
    const ray_interval between = slab_interval(r->origin.y - middle, r->direction.y,
                                               (float)(s.to - s.from) / 2, (vec3){0, 1, 0});
    const dvec d = dvec_from(r->direction), start = dvec_from(r->origin);
    const double skipped = -dvec_dot(start, d); // to keep the digits of a ray from afar
    const dvec p = dvec_add_scaled(start, d, skipped);
    const double k = s.cosine * s.cosine, room = s.offset - s.sine * p.y, loss = s.sine * d.y;
    const double a = k * (d.x * d.x + d.z * d.z) - loss * loss;
    const double b = k * (p.x * d.x + p.z * d.z) + room * loss;
    const double c = k * (p.x * p.x + p.z * p.z) - room * room;
    const double discriminant = b * b - a * c;
    if (a == 0 && b == 0)
        return c <= 0 ? between : MISS;
    if (discriminant < 0 && a > 0)
        return MISS;
    // The form of the roots that cancels nothing. The first is where the quadratic falls.
    const double root = sqrt(fmax(discriminant, 0)), q = b < 0 ? root - b : -root - b;
    const double near = q == 0 ? 0 : c / q, far = q / (a == 0 ? -DBL_MIN : a);
    double enter = b < 0 ? near : far, leave = b < 0 ? far : near;
    if (a <= 0 && loss < 0) // steeper than the side, and toward the wide end
        leave = (double)INFINITY;
    else if (a <= 0)
        enter = -(double)INFINITY;
    const dvec at = fabs(enter) < LIMIT_DISTANCE ? dvec_add_scaled(p, d, enter) : p;
    const dvec outward = dvec_scale(dvec_normalize((dvec){at.x, 0, at.z}), s.cosine);
    return intersect((ray_interval){(float)(skipped + enter), (float)(skipped + leave),
                                    dvec_round((dvec){outward.x, s.sine, outward.z})},
                     between);
}

static bool discs_cast_ray(const shape *s, const ray *r, cast_hit *hit) {
    return hit_on_entering(side_interval(side_of_discs(s->half), r), r, hit);
}

// Of two parts of one convex shape.
static ray_interval unite(ray_interval a, ray_interval b) {
    if (a.enter > a.leave || b.enter > b.leave)
        return a.enter > a.leave ? b : a;
    ray_interval earlier = b.enter < a.enter ? b : a;
    earlier.leave = max_f(a.leave, b.leave);
    return earlier;
}

static bool balls_cast_ray(const shape *s, const ray *r, cast_hit *hit) {
    const vec3 o = r->origin, h = s->half;
    const side straight = side_of_balls(h);
    ray_interval inside = ball_interval((vec3){o.x, o.y + h.y - h.x, o.z}, r->direction, h.x);
    inside = unite(inside, ball_interval((vec3){o.x, o.y - h.y + h.z, o.z}, r->direction, h.z));
    if (straight.cosine > 0)
        inside = unite(inside, side_interval(straight, r));
    return hit_on_entering(inside, r, hit);
}

// The way out to a point from the nearest of the surface, in the plane of X and Y.
typedef struct way_out {
    vec3 normal;
    float distance; // below 0 inside
} way_out;

static vec3 in_meridian(vec3 p) {
    return (vec3){vec3_length((vec3){p.x, 0, p.z}), p.y, 0};
}

// Inside, or over the nearest of the side and the caps, it is by that. Else it is from a rim.
static way_out out_of_discs(vec3 h, vec3 at) {
    const side s = side_of_discs(h);
    const vec3 across = {(float)s.cosine, (float)s.sine, 0}, along = {-across.y, across.x, 0};
    const vec3 from_bottom = {at.x - h.x, at.y + h.y, 0}, from_top = {at.x - h.z, at.y - h.y, 0};
    const way_out by_side = {across, vec3_dot(from_bottom, across)};
    const way_out by_cap = {{0, copysignf(1, at.y), 0}, fabsf(at.y) - h.y};
    const way_out best = by_cap.distance > by_side.distance ? by_cap : by_side;
    const bool past_bottom = from_bottom.x > 0 && vec3_dot(from_bottom, along) < 0;
    const bool past_top = from_top.x > 0 && vec3_dot(from_top, along) > 0;
    if (best.distance <= 0 || !(past_bottom || past_top))
        return best;
    const vec3 from_rim = past_bottom ? from_bottom : from_top;
    return (way_out){vec3_normalize_or(from_rim, across), vec3_length(from_rim)};
}

// The shape is all the balls between its two. The nearest is the one below the side's normal.
static way_out out_of_balls(vec3 h, vec3 at) {
    const side s = side_of_balls(h);
    const vec3 across = {(float)s.cosine, (float)s.sine, 0};
    const float bottom = h.x - h.y, below = at.x * across.y / max_f(across.x, FLT_EPSILON);
    const float center = clamp_f(at.y - below, bottom, max_f(h.y - h.z, bottom));
    const vec3 from_center = {at.x, at.y - center, 0};
    return (way_out){center == at.y - below ? across : vec3_normalize_or(from_center, across),
                     vec3_length(from_center) - (h.x - (center - bottom) * across.y)};
}

static float discs_distance(const shape *s, vec3 p) {
    return out_of_discs(s->half, in_meridian(p)).distance;
}

static float balls_distance(const shape *s, vec3 p) {
    return out_of_balls(s->half, in_meridian(p)).distance;
}

separating_axis tapered_and_sphere(const convex *a, const convex *sphere) {
    const vec3 at = in_meridian(convex_to_local(a, sphere->origin));
    const way_out out = a->type->slabs ? out_of_discs(a->half, at) : out_of_balls(a->half, at);
    const vec3 radial = radial_toward(a, vec3_sub(sphere->origin, a->origin));
    const vec3 normal = vec3_add_scaled(vec3_scale(radial, out.normal.x), a->axes.y, out.normal.y);
    return (separating_axis){normal, out.distance - sphere->radius,
                             vec3_add_scaled(sphere->origin, normal, -sphere->radius),
                             a->type->slabs && out.normal.x == 0, 0};
}

// ---- As parts, with the wide end down -----------------------------------------------------------

static void measure(convex *c, side s) {
    if (c->half.z > c->half.x) {
        c->half = (vec3){c->half.z, c->half.y, c->half.x};
        c->axes = (mat3){c->axes.x, vec3_neg(c->axes.y), vec3_neg(c->axes.z)};
    }
    c->side_cosine = (float)s.cosine;
    c->side_sine = (float)fabs(s.sine);
}

static void discs_measure(convex *c, const shape *s) {
    const side straight = side_of_discs(s->half);
    measure(c, straight);
    c->inner = min_f(c->half.y, (float)straight.offset);
    c->outer = vec3_length((vec3){c->half.x, c->half.y, 0});
}

static void balls_measure(convex *c, const shape *s) {
    measure(c, side_of_balls(s->half));
    c->inner = -balls_distance(s, (vec3){0});
    c->outer = c->half.y;
}

static vec3 further_of(vec3 bottom, vec3 top, vec3 direction) {
    return vec3_dot(vec3_sub(top, bottom), direction) > 0 ? top : bottom;
}

static vec3 discs_support(const convex *c, vec3 direction) {
    const vec3 h = c->half, out = vec3_normalize_or((vec3){direction.x, 0, direction.z}, (vec3){0});
    return further_of((vec3){out.x * h.x, -h.y, out.z * h.x}, (vec3){out.x * h.z, h.y, out.z * h.z},
                      direction);
}

static vec3 balls_support(const convex *c, vec3 direction) {
    const vec3 h = c->half, out = vec3_normalize_or(direction, (vec3){0});
    return further_of(vec3_add_scaled((vec3){0, h.x - h.y, 0}, out, h.x),
                      vec3_add_scaled((vec3){0, h.y - h.z, 0}, out, h.z), direction);
}

static aabb tapered_bounds(const convex *c) {
    return (aabb){{core_support(c, (vec3){-1, 0, 0}).x, core_support(c, (vec3){0, -1, 0}).y,
                   core_support(c, (vec3){0, 0, -1}).z},
                  {core_support(c, (vec3){1, 0, 0}).x, core_support(c, (vec3){0, 1, 0}).y,
                   core_support(c, (vec3){0, 0, 1}).z}};
}

static float discs_reach(const convex *c) {
    const vec3 h = c->half, from = convex_to_local(c, (vec3){0});
    const float across = vec3_length((vec3){from.x, 0, from.z});
    return max_f(vec3_length((vec3){across + h.x, from.y + h.y, 0}),
                 vec3_length((vec3){across + h.z, from.y - h.y, 0}));
}

static vec3 ball_center(const convex *c, bool top) {
    return vec3_add_scaled(c->origin, c->axes.y,
                           top ? c->half.y - c->half.z : c->half.x - c->half.y);
}

static float balls_reach(const convex *c) {
    return max_f(vec3_length(ball_center(c, false)) + c->half.x,
                 vec3_length(ball_center(c, true)) + c->half.z);
}

static bool faces_cap(const convex *c, vec3 direction) {
    const float along = vec3_dot(direction, c->axes.y);
    return (along < 0 || c->half.z > 0) &&
           fabsf(along) > vec3_dot(direction, tapered_side(c, direction));
}

// The radius at the end that is foremost, or between them where the side lies flat.
static float balls_roundness(const convex *c, vec3 normal) {
    if (faces_side(c, normal))
        return (c->half.x + c->half.z) / 2;
    return vec3_dot(normal, c->axes.y) > c->side_sine ? c->half.z : c->half.x;
}

static float discs_roundness(const convex *c, vec3 normal) {
    return faces_cap(c, normal) ? 0 : balls_roundness(c, normal);
}

static void line_face(vec3 bottom, vec3 top, support_face *out) {
    out->normal = (vec3){0};
    out->count = 2;
    out->corners[0] = bottom;
    out->corners[1] = top;
}

static void discs_face(const convex *c, vec3 direction, const convex *other, support_face *out) {
    const vec3 h = c->half, up = c->axes.y;
    const vec3 outward = radial_toward(c, direction);
    if (faces_cap(c, direction))
        cap_face(c, vec3_dot(direction, up) < 0 ? h.x : h.z, direction, other, out);
    else
        line_face(vec3_add_scaled(vec3_add_scaled(c->origin, up, -h.y), outward, h.x),
                  vec3_add_scaled(vec3_add_scaled(c->origin, up, h.y), outward, h.z), out);
}

static void balls_face(const convex *c, vec3 direction, const convex *other, support_face *out) {
    (void)other;
    line_face(vec3_add_scaled(ball_center(c, false), direction, c->half.x),
              vec3_add_scaled(ball_center(c, true), direction, c->half.z), out);
}

static separating_axis discs_test_faces(const convex *a, const convex *b, float limit) {
    (void)limit;
    const separating_axis bottom = axis_of_plane(b, vec3_neg(a->axes.y), a->origin, a->half.y);
    return a->half.z > 0 ? axis_wider(bottom, axis_of_plane(b, a->axes.y, a->origin, a->half.y))
                         : bottom;
}

static bool discs_cover(const convex *c, vec3 p) {
    const float radius = p.y < 0 ? c->half.x : c->half.z;
    return p.x * p.x + p.z * p.z <= radius * radius;
}

static separating_axis no_faces(const convex *a, const convex *b, float limit) {
    (void)a, (void)b, (void)limit;
    return NO_AXIS;
}

static bool covers_nothing(const convex *c, vec3 p) {
    (void)c, (void)p;
    return false;
}

#define TAPERED_TYPE                                                                  \
    .solid = true, .convex = true, .curved = true, .revolved = true, .tapered = true, \
    .dimensions = 3, .least_half = {0, 4e-4f, 0}, .half = tapered_half, .bounds = tapered_bounds

const shape_type tapered_cylinder_type = {
    TAPERED_TYPE,
    .slabs = 1 << 1,
    .scaling = SCALES_X_AS_Z,
    .mass = discs_mass,
    .cast_ray = discs_cast_ray,
    .distance = discs_distance,
    .measure = discs_measure,
    .reach = discs_reach,
    .support = discs_support,
    .face = discs_face,
    .roundness = discs_roundness,
    .test_faces = discs_test_faces,
    .covers = discs_cover,
};

const shape_type tapered_capsule_type = {
    TAPERED_TYPE,
    .scaling = SCALES_EVENLY,
    .mass = balls_mass,
    .cast_ray = balls_cast_ray,
    .distance = balls_distance,
    .measure = balls_measure,
    .reach = balls_reach,
    .support = balls_support,
    .face = balls_face,
    .roundness = balls_roundness,
    .test_faces = no_faces,
    .covers = covers_nothing,
};
