#include "server/collide/narrow/flat_ground.h"

// Only a hull can have a corner that is nearly lowest and yet not on its lowest face.
static float headroom_of(const convex *c, const support_face *face, vec3 up) {
    if (c->kind != CONVEX_HULL)
        return FLT_MAX;
    polytope_room room;
    const polytope *hull = convex_polytope(c, &room);
    const vec3 local_up = mat3_apply_transposed(&c->axes, up);
    const vec3 normal = mat3_apply_transposed(&c->axes, face->normal);
    const float in_face =
        vec3_dot(vec3_sub(face->corners[0], c->origin), face->normal) - FLAT_ANGLE * c->outer;
    float4 deepest = float4_splat(0), deepest_other = float4_splat(0);
    for (uint32_t i = 0; i < float4_count(hull->corner_count); i++) {
        const float4 depth = -vec3x4_dot(&hull->corners[i], local_up);
        deepest = lanes_max(deepest, depth);
        deepest_other = lanes_max(
            deepest_other, lanes_where(vec3x4_dot(&hull->corners[i], normal) < in_face, depth));
    }
    return float4_largest(deepest)[0] - float4_largest(deepest_other)[0];
}

static void find_ground_face(const part_pair *e, ground_face *s) {
    convex core = *e->b;
    if (convex_is_round(&core))
        core.half.x = 0;
    s->up = e->a->normal;
    convex_support_face(&core, vec3_neg(s->up), e->a, &s->core);
    s->headroom = headroom_of(e->b, &s->core, s->up);
}

// The planes that stand on a triangle's edges, and in the last lane its own. Only that one has a
// normal of unit length.
typedef struct prism {
    plane_x4 planes;
    float4 length_squared;
} prism;

INLINE prism prism_of(const convex *triangle) {
    const vec3 *p = triangle->corners, n = triangle->normal;
    const vec3x4 from = {{p[0].x, p[1].x, p[2].x, p[0].x},
                         {p[0].y, p[1].y, p[2].y, p[0].y},
                         {p[0].z, p[1].z, p[2].z, p[0].z}};
    const float4 x = __builtin_shufflevector(from.x, from.x, 1, 2, 0, 3) - from.x;
    const float4 y = __builtin_shufflevector(from.y, from.y, 1, 2, 0, 3) - from.y;
    const float4 z = __builtin_shufflevector(from.z, from.z, 1, 2, 0, 3) - from.z;
    const float4 last = {0, 0, 0, 1};
    const vec3x4 outward = {y * n.z - z * n.y + last * n.x, z * n.x - x * n.z + last * n.y,
                            x * n.y - y * n.x + last * n.z};
    return (prism){{outward, outward.x * from.x + outward.y * from.y + outward.z * from.z},
                   x * x + y * y + z * z};
}

// The least heights of the face over four planes.
INLINE float4 least_heights(const ground_face *s, const plane_x4 *planes) {
    float4 least = vec3x4_dot(&planes->normal, s->core.corners[0]);
    for (uint32_t i = 1; i < s->core.count; i++)
        least = lanes_min(least, vec3x4_dot(&planes->normal, s->core.corners[i]));
    return least - planes->offset;
}

bool collide_flat_ground(const part_pair *e, float bend, ground_face *s, part_contact *out) {
    const convex *triangle = e->a, *b = e->b;
    const vec3 normal = triangle->normal;
    if (bend > GENTLE_BEND || bend * b->outer > GENTLE_SLOPS * e->slop)
        return false;
    // A curved part has another lowest line for every direction.
    const float kept_for = b->type->curved ? 0 : 2 * GENTLE_BEND;
    const vec3 change = vec3_abs(vec3_sub(normal, s->up));
    float tilt = change.x + change.y + change.z; // at least the angle
    if (tilt > kept_for) {
        find_ground_face(e, s);
        tilt = 0;
    }
    const float leeway = (bend + tilt) * b->outer;
    const prism walls = prism_of(triangle);
    const float4 least = least_heights(s, &walls.planes);
    const float lowest = least[3] - b->radius;
    if (s->headroom < leeway || lowest < -e->slop - 2 * leeway)
        return false;

    out->set.count = 0;
    out->clearance = lowest - (b->kind == CONVEX_HULL ? leeway : 0);
    // A mover that is to land in this tick is taken where it will.
    const float closing = -vec3_dot(normal, e->motion);
    const float time = lowest > 0 && closing > lowest ? lowest / closing : 0;
    const vec3 shift = vec3_add_scaled(vec3_scale(e->motion, time), normal, -b->radius);
    const float overhang = overhang_for(b, normal, bend);
    const float4 beyond = least + vec3x4_dot(&walls.planes.normal, shift);
    const uint32_t beside =
        lanes_bits(beyond * lanes_abs(beyond) > walls.length_squared * (overhang * overhang)) & 7;
    if (lowest > e->margin || beside)
        return true;
    support_face moved;
    moved.count = s->core.count;
    for (uint32_t i = 0; i < moved.count; i++)
        moved.corners[i] = vec3_add(s->core.corners[i], shift);
    if (moved.count == 1)
        out->set.points[out->set.count++] = (manifold_point){moved.corners[0], beyond[3]};
    else
        points_over_triangle(triangle, &moved, overhang, e->margin, &out->set);
    for (uint32_t i = 0; i < out->set.count; i++)
        if (out->set.points[i].separation < -e->slop)
            return false;
    out->normal = normal;
    contact_rewind(e, time, out);
    return true;
}
