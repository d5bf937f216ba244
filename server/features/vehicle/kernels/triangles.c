// Where a wheel rests on triangles, in closed form. Each half of a register has four of them and
// one wheel, and works in that wheel's frame.
#include "server/features/vehicle/tuning.h"
#include "server/features/vehicle/wheel_cast.h"

#define ALL(value) ((value) - (vfloat){0})

typedef struct vectors {
    vfloat x, y, z;
} vectors;

INLINE vectors difference(vectors a, vectors b) {
    return (vectors){a.x - b.x, a.y - b.y, a.z - b.z};
}

INLINE vfloat dot(vectors a, vectors b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

// One float of each half's wheel, in all lanes of that half.
#define OF_CASTS(a, b, member) SPREAD(a, b, offsetof(wheel_cast, member) / sizeof(float))
#define SPREAD(a, b, i)                                                                      \
    SHUFFLE(load_halves((const float *)(a) + (i) / 4 * 4, (const float *)(b) + (i) / 4 * 4), \
            (vfloat){0}, (i) % 4, (i) % 4, (i) % 4, (i) % 4)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define VECTOR_OF_CASTS(a, b, member) \
    ((vectors){OF_CASTS(a, b, member.x), OF_CASTS(a, b, member.y), OF_CASTS(a, b, member.z)})
// NOLINTEND(bugprone-macro-parentheses)

typedef struct wheel_sizes {
    vfloat radius, half_width, highest;
} wheel_sizes;

// The lift at which each lane touches, and where: from the wheel's centre.
typedef struct touches {
    vfloat lift;
    vectors point;
} touches;

// The part of an edge that is within the wheel's width is a segment in its plane. On the point
// (y, z) the centre rests at y + sqrt(r^2 - z^2), which is highest where the radius is square to
// the segment, or else at its nearer end.
INLINE void touch_edge(const wheel_sizes *w, vectors from, vectors to, touches *best) {
    const vectors d = difference(to, from);
    const vfloat tiny = ALL(1e-12f), zero = {0};
    const vfloat per_x = 1 / lanes_select(lanes_abs(d.x) > tiny, d.x, tiny);
    const vfloat left = (w->half_width - from.x) * per_x, right = (-w->half_width - from.x) * per_x;
    const vfloat first = lanes_max(lanes_min(left, right), zero),
                 last = lanes_min(lanes_max(left, right), ALL(1));
    const vfloat dz = lanes_select(lanes_abs(d.z) > tiny, d.z, tiny);
    const vfloat square = w->radius * d.y / lanes_sqrt(d.y * d.y + dz * dz);
    const vfloat t = lanes_clamp((lanes_negate_where(dz < 0, square) - from.z) / dz, first, last);
    const vfloat y = from.y + d.y * t, z = from.z + d.z * t;
    const vfloat depth = lanes_sqrt(lanes_max(w->radius * w->radius - z * z, zero));
    const vint higher = (first <= last) & (depth > LEAST_COSINE * w->radius) & (y < w->highest) &
                        (y + depth > best->lift);
    *best = (touches){lanes_select(higher, y + depth, best->lift),
                      {lanes_select(higher, from.x + d.x * t, best->point.x),
                       lanes_select(higher, -depth, best->point.y),
                       lanes_select(higher, z, best->point.z)}};
}

// Whether each triangle, seen from above, covers a point. `winding` has the sign of its area there.
INLINE vint covers(const vectors corners[3], vectors p, vfloat winding) {
    vint inside = ~(vint){0};
    UNROLLED
    for (uint32_t k = 0; k < 3; k++) {
        const vectors edge = difference(corners[(k + 1) % 3], corners[k]);
        inside &= (edge.z * (p.x - corners[k].x) - edge.x * (p.z - corners[k].z)) * winding >= 0;
    }
    return inside;
}

typedef struct rests {
    touches on;
    vectors normal; // of the triangle, of any length
    vint flush;     // it is as good as on the face
} rests;

// The wheel rests on a triangle's plane with the lowest point of a rim. If the triangle does not
// cover that point, it can only hold the wheel lower, by an edge.
INLINE rests rest_on(const wheel_sizes *w, const vectors p[3], vint present) {
    const vectors u = difference(p[1], p[0]), v = difference(p[2], p[0]);
    const vfloat winding = u.z * v.x - u.x * v.z, none = ALL(-FLT_MAX);
    const vectors n = {lanes_negate_where(winding < 0, u.y * v.z - u.z * v.y), lanes_abs(winding),
                       lanes_negate_where(winding < 0, u.x * v.y - u.y * v.x)};
    const vfloat in_plane = lanes_sqrt(n.y * n.y + n.z * n.z) + 1e-30f;
    const vfloat on_plane =
        (dot(n, p[0]) + w->half_width * lanes_abs(n.x) + w->radius * in_plane) / (n.y + 1e-30f);
    const vfloat scale = -w->radius / in_plane;
    const vectors rim = {lanes_negate_where(n.x > 0, w->half_width), n.y * scale, n.z * scale};
    const vint on_face = covers(p, rim, winding) & (on_plane + rim.y < w->highest);
    touches best = {lanes_select(on_face, on_plane, none), rim};
    UNROLLED
    for (uint32_t k = 0; k < 3; k++)
        touch_edge(w, p[k], p[(k + 1) % 3], &best);
    present &= n.y * n.y > LEAST_COSINE * LEAST_COSINE * dot(n, n);
    best.lift = lanes_select(present, best.lift, none);
    return (rests){best, n, on_plane - best.lift < SEAM_DEPTH * w->radius};
}

INLINE rests try_both(const wheel_trial *low, const wheel_trial *high) {
    const wheel_cast *a = low->wheel, *b = high->wheel;
    vectors p[3];
    UNROLLED
    for (uint32_t k = 0; k < 3; k++) {
        const vec3x4 *c = &low->corners[k], *d = &high->corners[k];
        const vectors given = {load_halves(&c->x, &d->x), load_halves(&c->y, &d->y),
                               load_halves(&c->z, &d->z)};
        const vectors offset = difference(given, VECTOR_OF_CASTS(a, b, center));
        p[k] = (vectors){dot(offset, VECTOR_OF_CASTS(a, b, axes.x)),
                         dot(offset, VECTOR_OF_CASTS(a, b, axes.y)),
                         dot(offset, VECTOR_OF_CASTS(a, b, axes.z))};
    }
    static const int32_t bits[] = {1, 2, 4, 8, 16, 32, 64, 128};
    const int32_t present = (int32_t)(low->present | high->present << FLOAT4_LANES);
    const wheel_sizes w = {OF_CASTS(a, b, radius), OF_CASTS(a, b, half_width),
                           OF_CASTS(a, b, highest)};
    return rest_on(&w, p, ((vint)load_halves(bits, bits + FLOAT4_LANES) & present) != 0);
}

static void try_all(wheel_trial *trials, uint32_t count) {
    enum { HALVES = SIMD_WIDTH / FLOAT4_LANES };
    for (uint32_t first = 0; first < count; first += HALVES) {
        const uint32_t last = min_u32(first + HALVES, count) - 1;
        const rests r = try_both(&trials[first], &trials[last]);
        vfloat top = lanes_max(r.on.lift, SHUFFLE(r.on.lift, r.on.lift, 2, 3, 0, 1));
        top = lanes_max(top, SHUFFLE(top, top, 1, 0, 3, 2));
        const uint32_t highest = lanes_bits(~(r.on.lift < top));
        const vectors normal = {lanes_where(r.flush, r.normal.x),
                                lanes_select(r.flush, r.normal.y, -r.on.point.y),
                                lanes_select(r.flush, r.normal.z, -r.on.point.z)};
        for (wheel_trial *t = &trials[first]; t <= &trials[last]; t++) {
            const uint32_t start = FLOAT4_LANES * (uint32_t)(t - &trials[first]);
            t->lane = (uint32_t)__builtin_ctz(highest >> start);
            const uint32_t i = start + t->lane;
            t->hit = (wheel_hit){r.on.lift[i],
                                 {r.on.point.x[i], r.on.point.y[i], r.on.point.z[i]},
                                 {normal.x[i], normal.y[i], normal.z[i]},
                                 .on_face = r.flush[i]};
        }
    }
}

DEFINE_KERNELS(wheel_trial_kernels) = {try_all};
