// Splits a pair of shapes into pairs of convex parts, in a frame that keeps their digits.
#include "server/collide/narrow/manifold.h"
#include "server/collide/narrow/part_contact.h"
#include "server/collide/shapes/part.h"

static void mirror(manifold *m) {
    for (uint32_t i = 0; i < m->count; i++) {
        manifold_point *p = &m->points[i];
        p->position = vec3_add_scaled(p->position, m->normal, -p->separation);
    }
    m->normal = vec3_neg(m->normal);
    const uint16_t material = m->material_a;
    m->material_a = m->material_b;
    m->material_b = material;
    const uint32_t part = m->part_a;
    m->part_a = m->part_b;
    m->part_b = part;
}

// `a` is the larger. The work is done about the origin of `b`.
static collide_result collide_convex(const shape_pair *pair, collide_cache *cache, manifold *out) {
    const vec3 origin = pair->pose_b.position;
    convex a, b;
    convex_place(&a, pair->a,
                 (pose){vec3_sub(pair->pose_a.position, origin), pair->pose_a.rotation});
    convex_place(&b, pair->b, (pose){.rotation = pair->pose_b.rotation});
    const part_pair e = {.a = &a,
                         .b = &b,
                         .motion = pair->motion,
                         .margin = pair->margin,
                         .slop = pair_slop(&a, &b)};
    part_contact t;
    if (a.kind == CONVEX_PLANE)
        collide_plane(&e, &t);
    else
        collide_solids(&e, cache, &t);
    if (t.set.count == 0)
        return (collide_result){0, max_f(t.clearance, 0)};
    out->normal = t.normal;
    out->material_a = pair->a->material;
    out->material_b = pair->b->material;
    out->part_a = out->part_b = 0;
    out->count = points_reduce(t.set.points, t.set.count, t.normal, e.slop, out->points);
    for (uint32_t i = 0; i < out->count; i++)
        out->points[i].position = vec3_add(out->points[i].position, origin);
    return (collide_result){1, 0};
}

collide_result collide_shapes(const shape_pair *pair, collide_cache *cache,
                              manifold out[MANIFOLDS_PER_PAIR]) {

    if (!shape_is_solid(pair->a) && !shape_is_solid(pair->b))
        return (collide_result){0, FLT_MAX};
    const bool mirrored = shape_goes_first(pair->b, pair->a);
    shape_pair exchanged;
    if (mirrored) {
        exchanged = (shape_pair){pair->b,      pair->a,      pair->pose_b,
                                 pair->pose_a, pair->margin, vec3_neg(pair->motion)};
        pair = &exchanged;
    }
    const collide_result result = shape_is_one_part(pair->a) && shape_is_convex(pair->b)
                                      ? collide_convex(pair, cache, out)
                                      : collide_many_parts(pair, out);
    for (uint32_t i = 0; mirrored && i < result.count; i++)
        mirror(&out[i]);
    return result;
}
