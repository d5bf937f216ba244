#include "server/collide/narrow/cluster.h"

// Of the clusters and one newcomer, which is last, the one that another replaces best. A move of
// length `reach` meets plane i at most reach |n_i - n_k| + s_k - s_i sooner than plane k, for
// separations s. By depth alone, a ball in a snug hollow would keep one side's and never rest.
static uint32_t least_needed(const clusters *c, vec3 normal, float deepest) {
    enum { PLANES = MANIFOLDS_PER_PAIR + 1 };
    vec3 normals[PLANES];
    float separations[PLANES];
    for (uint32_t i = 0; i < PLANES; i++) {
        normals[i] = i < MANIFOLDS_PER_PAIR ? c->items[i].normal : normal;
        separations[i] = i < MANIFOLDS_PER_PAIR ? c->items[i].deepest : deepest;
    }
    const float reach = vec3_length(c->motion) + c->slop;
    uint32_t least = 0;
    float least_worth = FLT_MAX;
    for (uint32_t i = 0; i < PLANES; i++)
        for (uint32_t k = 0; k < PLANES; k++) {
            const float worth = reach * vec3_length(vec3_sub(normals[i], normals[k])) +
                                separations[k] - separations[i];
            if (k != i && worth <= least_worth) {
                least_worth = worth;
                least = i;
            }
        }
    return least;
}

// The cluster that a contact belongs to, which is empty if it is new; NULL if there is no room.
static cluster *cluster_for(clusters *c, vec3 normal, float deepest, part_name a, part_name b) {
    cluster *nearest = NULL;
    float best = CLUSTER_COSINE;
    for (cluster *item = c->items; item < c->items + c->count; item++) {
        const float cosine = vec3_dot(item->normal, normal);
        // A fast mover would go far into a slope that was merged with the flat before it.
        const float lost = fabsf(vec3_dot(vec3_sub(item->normal, normal), c->motion));
        if (cosine > best && lost <= c->slop && item->a.material == a.material &&
            item->b.material == b.material) {
            best = cosine;
            nearest = item;
        }
    }
    if (nearest)
        return nearest;
    const uint32_t index =
        c->count < MANIFOLDS_PER_PAIR ? c->count++ : least_needed(c, normal, deepest);
    if (index == MANIFOLDS_PER_PAIR)
        return NULL;
    cluster *fresh = &c->items[index];
    fresh->normal = normal;
    fresh->deepest = fresh->roundness = FLT_MAX;
    fresh->a = a;
    fresh->b = b;
    fresh->set.count = 0;
    return fresh;
}

void clusters_add(clusters *c, const part_contact *t, float roundness, part_name a, part_name b) {
    float deepest = FLT_MAX;
    for (uint32_t i = 0; i < t->set.count; i++)
        deepest = min_f(deepest, t->set.points[i].separation);
    cluster *item = cluster_for(c, t->normal, deepest, a, b);
    if (!item)
        return;
    // A point on a round side goes round with its normal, which must pass through the axis.
    point_set *set = &item->set;
    if (deepest < item->deepest) {
        for (manifold_point *p = set->points; p < set->points + set->count; p++)
            p->position =
                vec3_add_scaled(p->position, vec3_sub(item->normal, t->normal), item->roundness);
        item->deepest = deepest;
        item->normal = t->normal;
        item->a = a;
        item->b = b;
    }
    item->roundness = min_f(item->roundness, roundness);
    const vec3 shift = vec3_scale(vec3_sub(t->normal, item->normal), roundness);
    for (uint32_t i = 0; i < t->set.count; i++) {
        if (set->count == POINT_SET_SIZE) {
            manifold_point kept[MANIFOLD_POINTS];
            set->count = points_reduce(set->points, set->count, item->normal, c->slop, kept);
            memcpy(set->points, kept, set->count * sizeof *kept);
        }
        set->points[set->count++] = (manifold_point){vec3_add(t->set.points[i].position, shift),
                                                     t->set.points[i].separation};
    }
}

void clusters_finish(const clusters *c, manifold *out) {
    for (const cluster *item = c->items; item < c->items + c->count; item++, out++) {
        out->normal = item->normal;
        out->material_a = item->a.material;
        out->material_b = item->b.material;
        out->part_a = item->a.number;
        out->part_b = item->b.number;
        out->count =
            points_reduce(item->set.points, item->set.count, out->normal, c->slop, out->points);
    }
}
