#include "server/features/character/cone.h"

// Keeps the longer, if `candidate` is open. Of two projections of one wish, that is the nearer.
static void consider(const cone *c, vec3 candidate, vec3 *best) {
    const float squared = vec3_length_squared(candidate), slack = 1e-4f * sqrtf(squared);
    if (squared <= vec3_length_squared(*best))
        return;
    for (uint32_t i = 0; i < c->count; i++)
        if (vec3_dot(candidate, c->normals[i]) < -slack)
            return;
    *best = candidate;
}

// It is the wish itself, or lies in one plane, or along the crease of two, or is zero.
vec3 cone_clip(const cone *c, vec3 wish) {
    vec3 best = {0};
    consider(c, wish, &best);
    for (uint32_t i = 0; i < c->count; i++) {
        consider(c, vec3_reject(wish, c->normals[i]), &best);
        for (uint32_t k = 0; k < i; k++) {
            const vec3 crease =
                vec3_normalize_or(vec3_cross(c->normals[i], c->normals[k]), (vec3){0});
            consider(c, vec3_scale(crease, vec3_dot(wish, crease)), &best);
        }
    }
    return best;
}
