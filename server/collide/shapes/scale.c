// Scaling a shape. A primitive takes the scale into its sizes; any other keeps it beside its
// geometry.
#include "proto/check.h"
#include "proto/definitions.h"
#include "proto/error.h"
#include "server/collide/sdf/sdf.h"
#include "server/collide/shapes/convex.h"

shape shape_scaled(const shape *s, vec3 scale) {
    shape scaled = *s;
    const shape_type *type = shape_types[s->type];
    if (vec3_is_zero(scale))
        return scaled;
    if (s->type == PHYSD_SHAPE_PLANE) // which can only be turned over
        scale = (vec3){1, copysignf(1, scale.y), 1};
    if (s->geometry) {
        scaled.scale = scale_or_none(vec3_mul(scale_factors(s->scale), scale));
        return scaled;
    }
    const vec3 size = vec3_abs(scale);
    const vec3 half =
        vec3_mul(s->half, (vec3){size.x, type->scaling == SCALES_EVENLY ? size.x : size.y,
                                 type->scaling == SCALES_FREELY ? size.z : size.x});
    scaled.half = type->tapered && scale.y < 0 ? (vec3){half.z, half.y, half.x} : half;
    return scaled;
}

// ---- Children -----------------------------------------------------------------------------------

// A scale is M A, where M holds its signs and A its sizes. In the frame of a child whose rotation
// is R, the sizes are R^T A R, which shears the child unless it is diagonal.
static mat3 sizes_in_frame(quat rotation, vec3 scale) {
    const mat3 r = mat3_from_quat(rotation);
    const vec3 a = vec3_abs(scale);
    if (vec3_smallest(a) == vec3_largest(a))
        return (mat3){{a.x, 0, 0}, {0, a.x, 0}, {0, 0, a.x}};
    return (mat3){mat3_apply_transposed(&r, vec3_mul(a, r.x)),
                  mat3_apply_transposed(&r, vec3_mul(a, r.y)),
                  mat3_apply_transposed(&r, vec3_mul(a, r.z))};
}

static vec3 scale_of_child(const mat3 *sizes, vec3 scale) {
    return (vec3){copysignf(sizes->x.x, scale.x), copysignf(sizes->y.y, scale.y),
                  copysignf(sizes->z.z, scale.z)};
}

// With D = R^T A R, M A R = (M R M)(M D). M R M is a rotation about the mirrored axis.
compound_child child_scaled(const compound_child *child, vec3 scale) {
    const quat q = child->pose.rotation;
    const mat3 sizes = sizes_in_frame(q, scale);
    compound_child scaled = *child;
    scaled.shape = shape_scaled(&child->shape, scale_of_child(&sizes, scale));
    scaled.pose =
        (pose){vec3_mul(child->pose.position, scale),
               {q.x * copysignf(1, scale.y * scale.z), q.y * copysignf(1, scale.z * scale.x),
                q.z * copysignf(1, scale.x * scale.y), q.w}};
    return scaled;
}

// ---- Checks -------------------------------------------------------------------------------------

static bool are_alike(float a, float b) {
    return fabsf(fabsf(a) - fabsf(b)) <= SCALE_SKEW_SHARE * fabsf(a);
}

static physd_status check_evenness(const shape *s, vec3 scale, physd_error *error) {
    const scaling rule = shape_types[s->type]->scaling;
    if (rule == SCALES_FREELY ||
        (are_alike(scale.x, scale.z) && (rule == SCALES_X_AS_Z || are_alike(scale.x, scale.y))))
        return PHYSD_OK;
    return error_set(
        error, PHYSD_INVALID,
        "scale must be of one size along %s for the type \"%s\" (got [%g, %g, %g]); %s",
        rule == SCALES_EVENLY ? "all axes" : "X and Z",
        shape_def_schema.fields[0].names[shape_public_type(s)], (double)scale.x, (double)scale.y,
        (double)scale.z,
        s->type == PHYSD_SHAPE_SDF ? "scale its source instead" : "for a stretched one use a hull");
}

static physd_status check_child(const compound_child *child, vec3 scale, physd_error *error) {
    const mat3 m = sizes_in_frame(child->pose.rotation, scale);
    const float skew =
        max_f(m.x.y * m.x.y / (m.x.x * m.y.y),
              max_f(m.y.z * m.y.z / (m.y.y * m.z.z), m.z.x * m.z.x / (m.z.z * m.x.x)));
    if (skew > SCALE_SKEW_SHARE * SCALE_SKEW_SHARE)
        return error_set(error, PHYSD_INVALID,
                         "scale would shear child %u, which is turned against the axes; scale the "
                         "compound evenly, or make that child a hull or a mesh that is not turned",
                         child->part);
    if (shape_check_scale(&child->shape, scale_of_child(&m, scale), error) == PHYSD_OK)
        return PHYSD_OK;
    return error_prefix(error, "scale does not suit child %u, whose ", child->part);
}

static physd_status check_primitive(const shape *scaled, physd_error *error) {
    static const field whole = {"", FIELD_POINTER, .schema = &shape_def_schema};
    const physd_shape_def def = shape_definition(scaled), *pointer = &def;
    return field_check(&whole, &pointer, error) == PHYSD_OK
               ? PHYSD_OK
               : error_prefix(error, "scale goes too far: shape");
}

static float reach_of(const shape *s) {
    const aabb bounds = shape_own_bounds(s);
    return vec3_largest(vec3_max(vec3_abs(bounds.min), vec3_abs(bounds.max)));
}

// The thickness of a hull, or the length of any other.
static float least_size_of(const shape *s) {
    return 2 * (shape_is_convex(s) ? shape_extent_of(s, (vec3){0}).inner
                                   : vec3_largest(aabb_half(shape_own_bounds(s))));
}

static physd_status check_factors(vec3 scale, physd_error *error) {
    bool good = true;
    for (uint32_t k = 0; k < 3; k++) {
        const float size = fabsf(vec3_at(scale, k));
        good &= size >= (float)(1 / LIMIT_SCALE) && size <= (float)LIMIT_SCALE;
    }
    if (good)
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID,
                     "scale must be %g to %g along each axis, or minus that (got [%g, %g, %g])",
                     1 / LIMIT_SCALE, LIMIT_SCALE, (double)scale.x, (double)scale.y,
                     (double)scale.z);
}

physd_status shape_check_scale(const shape *s, vec3 scale, physd_error *error) {
    if (vec3_is_zero(scale))
        return PHYSD_OK;
    TRY(check_factors(scale, error));
    TRY(check_evenness(s, scale, error));
    const shape scaled = shape_scaled(s, scale);
    if (!s->geometry)
        return check_primitive(&scaled, error);
    if (sdf_fields_of(s).count > 0)
        return error_set(error, PHYSD_INVALID,
                         "scale is not for an sdf that names fields, which lie in the world; scale "
                         "its source, or change its spacing");
    const vec3 whole = scale_factors(scaled.scale);
    TRY(check_factors(whole, error));
    for (uint32_t i = 0; i < s->geometry->child_count; i++)
        TRY(check_child(&s->geometry->children[i], whole, error));
    if (reach_of(&scaled) > max_f(reach_of(s), (float)LIMIT_SIZE))
        return error_set(error, PHYSD_INVALID,
                         "scale goes too far: the shape would reach %g m; the limit is %g",
                         (double)reach_of(&scaled), LIMIT_SIZE);
    const float size = least_size_of(&scaled);
    if (size < (float)LIMIT_SIZE_MIN / 2 && size < least_size_of(s))
        return error_set(error, PHYSD_INVALID,
                         "scale goes too far: the shape would be %g m across; the least is %g",
                         (double)size, LIMIT_SIZE_MIN);
    return PHYSD_OK;
}
