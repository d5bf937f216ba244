#include "server/collide/narrow/manifold.h"

#include "server/collide/narrow/cluster.h"
#include "server/collide/narrow/cull.h"
#include "server/collide/narrow/flat_ground.h"
#include "server/collide/sdf/sdf.h"
#include "server/collide/shapes/part.h"

// A pair in a frame with the axes of `a` and the origin of `b`.
typedef struct gathering {
    const shape *a;
    vec3 origin;   // in the frame of a
    float padding; // around the path of a part of b
    float clearance;
    clusters found;

    // The parts that are in hand.
    convex of_a, of_b;
    part_name name_b;
    part_pair pair;
    ground_face ground;
    vec3 floors[FLOORS];
} gathering;

// Returns whether a triangle had to be turned over.
INLINE bool take_part(gathering *g, uint32_t slot) {
    part_place(&g->of_a, g->a, slot, g->origin);
    g->pair.slop = pair_slop(&g->of_a, &g->of_b);
    return g->of_a.kind == CONVEX_TRIANGLE && triangle_turn_to(&g->of_a, g->of_b.origin);
}

INLINE void keep(gathering *g, uint32_t slot, const part_contact *t) {
    g->clearance = min_f(g->clearance, t->clearance);
    if (t->set.count > 0) {
        g->found.slop = min_f(g->found.slop, g->pair.slop);
        clusters_add(&g->found, t, roundness_toward(&g->of_b, vec3_neg(t->normal)),
                     part_name_of(g->a, slot), g->name_b);
    }
}

// Remembers the triangle's plane if the mover is going along it, on it or above. Triangles that
// reach up to that floor by a corner alone would not know of it from their neighbours.
static void note_floor(gathering *g) {
    part_pair *e = &g->pair;
    const vec3 normal = g->of_a.normal;
    for (uint32_t i = 0; i < e->plane_count; i++)
        if (vec3_dot(g->floors[i], normal) > CLUSTER_COSINE)
            return;
    if (e->plane_count < FLOORS && fabsf(vec3_dot(normal, e->motion)) <= e->slop &&
        sat_faces(&g->of_a, &g->of_b, FLT_MAX).separation >= -e->slop)
        g->floors[e->plane_count++] = normal;
}

// Deals with the gentle triangles, and leaves the others in `slots`. Returns their count.
static uint32_t gather_gentle(gathering *g, uint32_t *slots, uint32_t count) {
    const uint8_t *bends = surface_bends(g->a);
    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
        take_part(g, slots[i]);
        if (g->of_a.kind != CONVEX_TRIANGLE) {
            slots[left++] = slots[i];
            continue;
        }
        const float bend =
            BEND_STEP * (float)(bends ? bends[slots[i]] : surface_bend(g->a, slots[i]));
        part_contact t;
        if (collide_flat_ground(&g->pair, bend, &g->ground, &t)) {
            keep(g, slots[i], &t);
        } else {
            note_floor(g);
            slots[left++] = slots[i];
        }
    }
    return left;
}

// Parts are fetched in batches, so that the waits for memory overlap.
static void gather(gathering *g) {
    enum { BATCH = 256 };
    const aabb path = aabb_grow(aabb_sweep(convex_bounds(&g->of_b), g->pair.motion), g->padding);
    part_walk walk;
    part_walk_begin(&walk, g->a, bounds_at(path, g->origin), (vec3){0});
    const round_path near = {&g->of_b, g->origin, .margin = g->pair.margin};
    part_walk_cull_round(&walk, &near);
    g->ground.up = (vec3){0};
    g->pair.plane_count = 0;
    for (uint32_t count = BATCH; count == BATCH;) {
        uint32_t slots[BATCH];
        for (count = 0; count < BATCH && part_walk_next(&walk, 0, &slots[count]);)
            count++;
        const uint32_t left =
            shape_types[g->a->type]->corners ? gather_gentle(g, slots, count) : count;
        for (uint32_t i = 0; i < left; i++) {
            const bool turned = take_part(g, slots[i]);
            part_contact t;
            if (g->of_a.kind == CONVEX_TRIANGLE)
                collide_triangle(&g->pair, (triangle_source){g->a, slots[i], g->origin, turned},
                                 &t);
            else if (g->of_a.kind == CONVEX_PLANE)
                collide_plane(&g->pair, &t);
            else
                collide_solids(&g->pair, &(collide_cache){0}, &t);
            keep(g, slots[i], &t);
        }
    }
}

// For a part whose centre is inside a signed-distance shape, where triangles would hold it in.
static void push_out(gathering *g) {
    float distance;
    part_contact t;
    t.normal = sdf_exit_direction(g->a, vec3_add(g->origin, g->of_b.origin), &distance);
    // The push goes through the centre, since the part has no face to lie on yet.
    const vec3 last = convex_support(&g->of_b, vec3_neg(t.normal));
    const float behind = vec3_dot(vec3_sub(g->of_b.origin, last), t.normal);
    t.set.count = 1;
    t.set.points[0] =
        (manifold_point){vec3_add_scaled(g->of_b.origin, t.normal, -behind), -distance - behind};
    clusters_add(&g->found, &t, 0, (part_name){0, g->a->material}, g->name_b);
}

collide_result collide_many_parts(const shape_pair *pair, manifold *out) {
    const pose b_in_a = pose_relative(pair->pose_a, pair->pose_b);
    gathering g;
    g.a = pair->a;
    g.origin = b_in_a.position;
    g.found.motion = quat_unrotate(pair->pose_a.rotation, pair->motion);
    g.pair = (part_pair){.a = &g.of_a,
                         .b = &g.of_b,
                         .motion = g.found.motion,
                         .margin = pair->margin,
                         .planes = g.floors};
    g.clearance = g.padding =
        max_f(pair->margin - vec3_length(pair->motion), min_f(pair->margin, PATH_PADDING));
    if (floats_over_mesh(g.a, pair->b, b_in_a, g.found.motion, g.padding))
        return (collide_result){0, g.padding};
    g.found.count = 0;
    g.found.slop = SLOP_MAX;

    for (uint32_t slot = 0; slot < solid_part_count(pair->b); slot++) {
        part_place_solid(&g.of_b, pair->b, slot, (pose){.rotation = b_in_a.rotation});
        g.name_b = part_name_of(pair->b, slot);
        if (sdf_contains(g.a, vec3_add(g.origin, g.of_b.origin)))
            push_out(&g);
        else
            gather(&g);
    }

    clusters_finish(&g.found, out);
    const pose frame = {pair->pose_b.position, pair->pose_a.rotation};
    for (manifold *m = out; m < out + g.found.count; m++) {
        m->normal = quat_rotate(frame.rotation, m->normal);
        for (uint32_t i = 0; i < m->count; i++)
            m->points[i].position = pose_apply(frame, m->points[i].position);
    }
    return (collide_result){g.found.count, g.found.count ? 0 : max_f(g.clearance, 0)};
}
