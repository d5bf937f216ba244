// Volume, centre and inertia.
#include "server/base/math/dvec.h"
#include "server/collide/shapes/geometry.h"
#include "server/collide/tolerance.h"

// The integrals of 1, of r and of r times r transposed over a solid, from the point `base`.
typedef struct moments {
    dvec base;
    double volume;
    dvec first;
    double second[3][3];
} moments;

static void add_square(moments *m, dvec v, double weight) {
    const double at[3] = {v.x, v.y, v.z};
    for (uint32_t i = 0; i < 3; i++)
        for (uint32_t j = 0; j < 3; j++)
            m->second[i][j] += weight * at[i] * at[j];
}

// Jacobi's method: turns the frame about one axis at a time, until the matrix is diagonal in it.
static quat diagonalize(double a[3][3]) {
    enum { TURNS = 24 }; // it converges quadratically
    quat axes = QUAT_IDENTITY;
    const double negligible = INERTIA_SKEW_SHARE * (a[0][0] + a[1][1] + a[2][2]);
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        const uint32_t k = turn % 3, i = (k + 1) % 3, j = (k + 2) % 3;
        if (fabs(a[i][j]) <= negligible)
            continue;
        const double cotangent = (a[i][i] - a[j][j]) / (2 * a[i][j]); // of twice the angle
        const double tangent =
            copysign(1, cotangent) / (fabs(cotangent) + sqrt(cotangent * cotangent + 1));
        const double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
        const double ik = a[i][k], jk = a[j][k];
        a[i][i] += tangent * a[i][j];
        a[j][j] -= tangent * a[i][j];
        a[i][j] = a[j][i] = 0;
        a[i][k] = a[k][i] = cosine * ik + sine * jk;
        a[j][k] = a[k][j] = cosine * jk - sine * ik;
        float about[3] = {0};
        about[k] = (float)(sine / (1 + cosine));
        axes = quat_normalize(quat_mul(axes, (quat){about[0], about[1], about[2], 1}));
    }
    return axes;
}

static shape_mass mass_of_moments(moments m) {
    const dvec center = dvec_scale(m.first, 1 / m.volume);
    add_square(&m, center, -m.volume);
    const quat axes = diagonalize(m.second);
    const dvec spread =
        dvec_scale((dvec){m.second[0][0], m.second[1][1], m.second[2][2]}, 1 / m.volume);
    return (shape_mass){
        (float)m.volume, dvec_round(dvec_add_scaled(m.base, center, 1)),
        dvec_round((dvec){spread.y + spread.z, spread.z + spread.x, spread.x + spread.y}), axes};
}

// Sums the tetrahedra between one corner and the triangles of every face.
shape_mass polytope_mass(const polytope *p) {
    moments m = {.base = dvec_from(vec3x4_get(p->corners, 0))};
    for (uint32_t face = 0; face < p->face_count; face++) {
        const uint32_t start = p->face_starts[face];
        for (uint32_t i = start + 2; i < p->face_starts[face + 1]; i++) {
            const uint32_t fan[3] = {start, i - 1, i};
            dvec v[3], sum = {0};
            for (uint32_t k = 0; k < 3; k++) {
                v[k] = dvec_sub(dvec_from(vec3x4_get(p->corners, p->face_corners[fan[k]])), m.base);
                sum = dvec_add_scaled(sum, v[k], 1);
            }
            const double volume = dvec_dot(v[0], dvec_cross(v[1], v[2])) / 6;
            m.volume += volume;
            m.first = dvec_add_scaled(m.first, sum, volume / 4);
            add_square(&m, sum, volume / 20);
            for (uint32_t k = 0; k < 3; k++)
                add_square(&m, v[k], volume / 20);
        }
    }
    return mass_of_moments(m);
}

// Adds a solid's spread about its own centre, along its principal `axes`.
static void add_spread(moments *m, const mat3 *axes, vec3 inertia, double volume) {
    const dvec i = dvec_from(inertia);
    add_square(m, dvec_from(axes->x), volume * (i.y + i.z - i.x) / 2);
    add_square(m, dvec_from(axes->y), volume * (i.z + i.x - i.y) / 2);
    add_square(m, dvec_from(axes->z), volume * (i.x + i.y - i.z) / 2);
}

// The least moment of a needle is lost in the rounding of the others.
static shape_mass with_some_inertia(shape_mass mass) {
    mass.inertia = vec3_max(mass.inertia, vec3_splat(FLT_EPSILON * vec3_largest(mass.inertia)));
    return mass;
}

// The second moments C become S C S, and the volume grows by |det S|.
shape_mass mass_scaled(shape_mass mass, vec3 scale) {
    const mat3 own = mat3_from_quat(mass.axes);
    const mat3 axes = {vec3_mul(own.x, scale), vec3_mul(own.y, scale), vec3_mul(own.z, scale)};
    moments m = {.base = dvec_from(vec3_mul(mass.center, scale)),
                 .volume = (double)(mass.volume * fabsf(scale.x * scale.y * scale.z))};
    add_spread(&m, &axes, mass.inertia, m.volume);
    return with_some_inertia(mass_of_moments(m));
}

shape_mass compound_mass(const compound_child *children, uint32_t count) {
    moments m = {.base = dvec_from(children[0].pose.position)};
    for (const compound_child *child = children; child < children + count; child++) {
        const shape_mass mass = shape_mass_of(&child->shape);
        const double volume = (double)mass.volume;
        const dvec center = dvec_sub(dvec_from(pose_apply(child->pose, mass.center)), m.base);
        const mat3 axes = mat3_from_quat(quat_mul(child->pose.rotation, mass.axes));
        m.volume += volume;
        m.first = dvec_add_scaled(m.first, center, volume);
        add_square(&m, center, volume);
        add_spread(&m, &axes, mass.inertia, volume);
    }
    return with_some_inertia(mass_of_moments(m));
}

// A disc has the volume pi r^2 dy, and a mean x^2 of r^2 / 4. So every integrand is a polynomial of
// at most degree 4, for which Gauss-Legendre quadrature with three points is exact.
shape_mass lathe_mass(const lathe_piece *pieces, uint32_t count) {
    static const double nodes[] = {-0.7745966692414834, 0, 0.7745966692414834}; // sqrt(3 / 5)
    static const double weights[] = {5. / 9, 8. / 9, 5. / 9};
    moments m = {0};
    for (const lathe_piece *p = pieces; p < pieces + count; p++)
        for (uint32_t k = 0; k < 3; k++) {
            const double half = (p->to - p->from) / 2, y = p->from + half * (1 + nodes[k]);
            const double squared = p->a + (p->b + p->c * y) * y;
            const double volume = M_PI * squared * half * weights[k];
            m.volume += volume;
            m.first.y += volume * y;
            m.second[1][1] += volume * y * y;
            m.second[0][0] = m.second[2][2] += volume * squared / 4;
        }
    return mass_of_moments(m);
}

shape_mass tube_mass(float r, float h, bool capped) {
    const float tube = 2 * PI * r * r * h, ball = capped ? 4 * PI / 3 * r * r * r : 0;
    const float volume = tube + ball, of_tube = tube / volume, of_ball = ball / volume;
    const float along = r * r * (of_tube / 2 + 0.4f * of_ball);
    const float across =
        of_tube * (r * r / 4 + h * h / 3) + of_ball * (r * r * 0.4f + h * h + 0.75f * h * r);
    return (shape_mass){volume, {0, 0, 0}, {across, along, across}, QUAT_IDENTITY};
}

shape_mass shape_mass_of(const shape *s) {
    if (!s->geometry)
        return shape_types[s->type]->mass(s->half);
    return shape_is_scaled(s) ? mass_scaled(s->geometry->mass, s->scale) : s->geometry->mass;
}
