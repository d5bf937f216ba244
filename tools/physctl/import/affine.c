#include "tools/physctl/import/affine.h"

dvec affine_vector(affine a, dvec v) {
    return dvec_add_scaled(dvec_add_scaled(dvec_scale(a.axes[0], v.x), a.axes[1], v.y), a.axes[2],
                           v.z);
}

dvec affine_point(affine a, dvec p) {
    return dvec_add_scaled(a.origin, affine_vector(a, p), 1);
}

affine affine_mul(affine outer, affine inner) {
    affine product = {.origin = affine_point(outer, inner.origin)};
    for (uint32_t k = 0; k < 3; k++)
        product.axes[k] = affine_vector(outer, inner.axes[k]);
    return product;
}

affine affine_scaled(affine a, dvec scale) {
    return affine_mul(a, (affine){.axes = {{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}}});
}

affine affine_from_quat(const double q[4]) {
    const double x = q[0], y = q[1], z = q[2], w = q[3], s = 2 / (x * x + y * y + z * z + w * w);
    return (affine){.axes = {{1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)},
                             {s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)},
                             {s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)}}};
}

dvec affine_signs(affine a) {
    if (dvec_dot(dvec_cross(a.axes[0], a.axes[1]), a.axes[2]) >= 0)
        return (dvec){1, 1, 1};
    const double x = dvec_normalize(a.axes[0]).x, y = dvec_normalize(a.axes[1]).y,
                 z = dvec_normalize(a.axes[2]).z;
    return x <= y && x <= z ? (dvec){-1, 1, 1} : y <= z ? (dvec){1, -1, 1} : (dvec){1, 1, -1};
}

// Gram-Schmidt, from the first two axes in turn that span a plane.
affine affine_rigid(affine a, dvec signs) {
    const affine proper = affine_scaled(a, signs);
    affine rigid = AFFINE_IDENTITY;
    rigid.origin = a.origin;
    for (uint32_t i = 0; i < 3; i++) {
        const dvec u = dvec_normalize(proper.axes[i]);
        const dvec normal = dvec_cross(u, dvec_normalize(proper.axes[(i + 1) % 3]));
        if (dvec_length(normal) > 1e-9) {
            rigid.axes[i] = u;
            rigid.axes[(i + 2) % 3] = dvec_normalize(normal);
            rigid.axes[(i + 1) % 3] = dvec_cross(dvec_normalize(normal), u);
            break;
        }
    }
    return rigid;
}

affine affine_inverse(affine rigid) {
    const dvec x = rigid.axes[0], y = rigid.axes[1], z = rigid.axes[2];
    affine inverse = {.axes = {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}}};
    inverse.origin = affine_vector(inverse, dvec_scale(rigid.origin, -1));
    return inverse;
}

// Shepperd's method: row i below is 4 q_i q, and the one with the largest q_i loses least.
quat affine_quat(affine rigid) {
    const dvec x = rigid.axes[0], y = rigid.axes[1], z = rigid.axes[2];
    const double rows[4][4] = {{1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y},
                               {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                               {z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                               {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}};
    uint32_t best = 3;
    for (uint32_t i = 0; i < 3; i++)
        best = rows[i][i] > rows[best][best] ? i : best;
    const double *q = rows[best];
    // Adding 0 turns -0 into 0.
    return quat_normalize(
        (quat){(float)q[0] + 0, (float)q[1] + 0, (float)q[2] + 0, (float)q[3] + 0});
}

bool affine_is_near(affine a, affine b) {
    const double rounding = 1e-6;
    bool near = dvec_length(dvec_sub(a.origin, b.origin)) <= rounding;
    for (uint32_t k = 0; k < 3; k++)
        near &= dvec_length(dvec_sub(a.axes[k], b.axes[k])) <= rounding * dvec_length(b.axes[k]);
    return near;
}
