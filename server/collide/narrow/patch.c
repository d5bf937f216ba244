// Finding the side that a piece turns in a direction.
#include "server/collide/narrow/patch.h"

static void box_patch(const convex *box, vec3 direction, patch *out) {
    const vec3 local = mat3_apply_transposed(&box->axes, direction), size = vec3_abs(local);
    const vec3 axes[3] = {box->axes.x, box->axes.y, box->axes.z};
    const uint32_t i = size.z > max_f(size.x, size.y) ? 2 : size.y > size.x;
    const uint32_t j = next_corner(i), k = next_corner(j);
    const float side = copysignf(1, vec3_at(local, i));
    out->normal = vec3_scale(axes[i], side);
    const vec3 center = vec3_add_scaled(box->origin, out->normal, vec3_at(box->half, i));
    const vec3 u = vec3_scale(axes[j], vec3_at(box->half, j));
    const vec3 v = vec3_scale(axes[k], vec3_at(box->half, k) * side);
    const vec3 ahead = vec3_add(center, u), behind = vec3_sub(center, u);
    out->count = 4;
    out->corners[0] = vec3_add(ahead, v);
    out->corners[1] = vec3_add(behind, v);
    out->corners[2] = vec3_sub(behind, v);
    out->corners[3] = vec3_sub(ahead, v);
}

// The best aligned of the faces around the foremost corner, so that the corner is in the patch.
static void hull_patch(const convex *c, vec3 direction, patch *out) {
    const polytope *hull = c->hull;
    const vec3 local = mat3_apply_transposed(&c->axes, direction);
    const uint32_t foremost = polytope_support(hull, local);
    uint32_t face = 0;
    float best = -FLT_MAX;
    for (uint32_t i = hull->corner_starts[foremost]; i < hull->corner_starts[foremost + 1]; i++) {
        const float cosine = vec3_dot(polytope_normal(hull, hull->corner_faces[i]), local);
        face = cosine > best ? hull->corner_faces[i] : face;
        best = max_f(cosine, best);
    }
    const uint8_t *corners = &hull->face_corners[hull->face_starts[face]];
    const uint32_t count = hull->face_starts[face + 1] - hull->face_starts[face];
    const uint32_t stride = count <= PATCH_CORNERS ? 1 : count / (PATCH_CORNERS - 1) + 1;
    out->normal = mat3_apply(&c->axes, polytope_normal(hull, face));
    out->count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (stride == 1 || i % stride == 0 || corners[i] == foremost)
            out->corners[out->count++] = convex_from_local(c, quad3_get(hull->corners, corners[i]));
}

// An octagon on the rim. Its first corner is where the rim matters most: beside a small neighbour,
// where two more close in, or else at the foremost point. A cap that lies flat keeps its corners
// where they are from tick to tick.
static void cap_patch(const convex *c, vec3 direction, const convex *other, patch *out) {
    const float radius = c->half.x;
    const vec3 normal = vec3_scale(c->axes.y, copysignf(1, vec3_dot(c->axes.y, direction)));
    const vec3 center = vec3_add_scaled(c->origin, normal, c->half.y);
    const vec3 lean = vec3_reject(direction, normal);
    vec3 first = c->axes.x;
    float near_sine = SQRT_HALF;
    if (other->kind != CONVEX_TRIANGLE && other->outer < SQRT_HALF * radius) {
        first = vec3_normalize_or(vec3_reject(vec3_sub(other->origin, center), normal), first);
        near_sine = other->outer / radius;
    } else if (vec3_length(lean) * radius > TIE_SHARE * pair_slop(other, c)) {
        first = vec3_normalize_or(lean, first);
    }
    first = vec3_normalize_or(vec3_reject(first, normal), c->axes.x);
    const float near_cosine = sqrtf(1 - near_sine * near_sine);
    const float cosines[8] = {1, near_cosine, 0, -SQRT_HALF, -1, -SQRT_HALF, 0, near_cosine};
    const float sines[8] = {0, near_sine, 1, SQRT_HALF, 0, -SQRT_HALF, -1, -near_sine};
    const vec3 u = vec3_scale(first, radius), v = vec3_cross(normal, u);
    out->normal = normal;
    out->count = 8;
    for (uint32_t i = 0; i < 8; i++)
        out->corners[i] = vec3_add_scaled(vec3_add_scaled(center, u, cosines[i]), v, sines[i]);
}

// The spine, moved out to the surface.
static void side_patch(const convex *c, vec3 outward, patch *out) {
    const vec3 center = vec3_add_scaled(c->origin, outward, c->half.x);
    out->normal = (vec3){0};
    out->count = c->half.y > 0 ? 2 : 1;
    out->corners[0] = vec3_add_scaled(center, c->axes.y, -c->half.y);
    out->corners[1] = vec3_add_scaled(center, c->axes.y, c->half.y);
}

static void triangle_patch(const convex *c, vec3 direction, patch *out) {
    const bool front = vec3_dot(c->normal, direction) >= 0;
    out->normal = front ? c->normal : vec3_neg(c->normal);
    out->count = 3;
    out->corners[0] = c->corners[0];
    out->corners[1] = c->corners[front ? 1 : 2];
    out->corners[2] = c->corners[front ? 2 : 1];
}

void patch_facing(const convex *c, vec3 direction, const convex *other, patch *out) {
    switch (c->kind) {
    case CONVEX_BOX:
        box_patch(c, direction, out);
        break;
    case CONVEX_HULL:
        hull_patch(c, direction, out);
        break;
    case CONVEX_TRIANGLE:
        triangle_patch(c, direction, out);
        break;
    case CONVEX_CYLINDER:
        if (roundness_toward(c, direction) == 0)
            cap_patch(c, direction, other, out);
        else
            side_patch(c, vec3_normalize_or(vec3_reject(direction, c->axes.y), c->axes.x), out);
        break;
    default:
        side_patch(c, direction, out);
    }
}
