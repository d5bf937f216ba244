#include "server/collide/narrow/steer.h"

// The search for a level face: one that the other piece is clear of, or sunk into by no more than
// it would be into a floor, and that it does not head into.
typedef struct level_search {
    const convex *a, *b;
    vec3 heading;        // of b
    float slop;          // how far it may be sunk
    float closing;       // along the heading, which a face must beat
    float receding;      // and the most that it may lead away
    float before, after; // it must stay clear from this many headings ago to this many ahead
    vec3 unlike;         // a normal that it must differ from, or 0
    bool found;
    gap best;
} level_search;

static void try_plane(level_search *s, vec3 normal) {
    const float closing = -vec3_dot(normal, s->heading);
    if (closing >= s->closing || -closing > s->receding ||
        vec3_dot(normal, s->unlike) > ALIGNED_COSINE)
        return;
    const gap g = gap_along(s->a, s->b, normal);
    if (g.separation + min_f(closing * s->before, -closing * s->after) < -s->slop)
        return;
    s->found = true;
    s->closing = closing;
    s->best = g;
    s->best.of_face = true;
}

// Tries the faces of `c` that a point of the other piece is clear of. `sign` turns them from a to
// b.
static void try_faces(level_search *s, const convex *c, vec3 of_other, float sign) {
    if (convex_is_round(c))
        return;
    if (c->kind == CONVEX_TRIANGLE) {
        try_plane(s, c->normal);
        return;
    }
    const vec3 local = convex_to_local(c, of_other);
    if (c->kind == CONVEX_HULL) {
        const vec3 heading = vec3_scale(mat3_apply_transposed(&c->axes, s->heading), sign);
        for (uint32_t i = 0; i < quads_for(c->hull->face_count); i++) {
            const plane_quad *planes = &c->hull->planes[i];
            const quad closing = -quad3_dot(&planes->normal, heading);
            const quad lowest =
                plane_heights(planes, local) + half_min(closing * s->before, -closing * s->after);
            FOR_EACH_BIT (lane, quad_bits((lowest >= -s->slop) & (closing < s->closing)))
                try_plane(s,
                          vec3_scale(mat3_apply(&c->axes, quad3_get(&planes->normal, lane)), sign));
        }
        return;
    }
    const vec3 axes[3] = {c->axes.x, c->axes.y, c->axes.z};
    FOR_EACH_BIT (k, c->type->slabs)
        if (fabsf(vec3_at(local, k)) >= vec3_at(c->half, k) - s->slop)
            try_plane(s, vec3_scale(axes[k], sign * copysignf(1, vec3_at(local, k))));
}

static bool find_level(level_search *s, const encounter *e, gap g) {
    const vec3 on_b = g.of_face ? convex_support(s->b, vec3_neg(g.normal)) : g.point;
    try_faces(s, s->a, on_b, 1);
    for (uint32_t i = 0; i < e->plane_count; i++)
        try_plane(s, e->planes[i]);
    if (!s->found)
        try_faces(s, s->b, g.of_face ? convex_support(s->a, g.normal) : gap_mirrored(g).point, -1);

    return s->found;
}

// Follows the mover to where it touches. There it may turn out to be just level with a face.
static course follow(const encounter *e, gap *g, float *time) {
    if (!gap_close(e->a, e->b, e->motion, LOOK_AHEAD, g, time))
        return COURSE_PASSES;
    const convex moved = convex_moved(e->b, vec3_scale(e->motion, *time));
    level_search s = {.a = e->a,
                      .b = &moved,
                      .heading = e->motion,
                      .slop = e->slop,
                      .closing = -vec3_dot(g->normal, e->motion) - STILL,
                      .receding = FLT_MAX,
                      .before = *time};
    if (!find_level(&s, e, *g))
        return COURSE_MEETS;
    *g = s.best;
    return COURSE_SLIDES;
}

// A face takes the mover on at the height that it has, and does not lift it.
static course slide_onto(gap face, gap *g) {
    face.separation = max_f(face.separation, g->separation);
    *g = face;
    return COURSE_SLIDES;
}

// A round shape that is sunk into a floor touches a seam just before and after it is over it, at a
// slight slant. It differs from one that tips over an edge by going along the face, not the slant.
static course cross_seam(const encounter *e, gap *g, float leeway) {
    const float tie = TIE_SHARE * e->slop;
    level_search s = {.a = e->a,
                      .b = e->b,
                      .heading = e->motion,
                      .slop = tie,
                      .closing = leeway,
                      .receding = leeway};
    const float slant = g->separation < 0 ? GENTLE_BEND : SLIDING_SLOPE;
    if (g->of_face || g->separation > 2 * tie || !find_level(&s, e, *g) ||
        vec3_length_squared(vec3_sub(s.best.normal, g->normal)) > slant * slant)
        return COURSE_MEETS;
    return slide_onto(s.best, g);
}

// Two flat pieces that meet edge to edge, like a crate and the next tile of the floor, could slide
// on along either face. A contact would bar one of the ways before they have chosen.
static bool meet_edge_to_edge(const encounter *e, gap g) {
    if (convex_is_round(e->a) || convex_is_round(e->b))
        return false;
    level_search s = {.a = e->a,
                      .b = e->b,
                      .heading = vec3_neg(g.normal),
                      .slop = e->slop,
                      .closing = SLIDING_SLOPE,
                      .receding = FLT_MAX};
    return find_level(&s, e, g) && s.best.separation <= e->slop;
}

course steer(const encounter *e, gap *g, float *time) {
    *time = 0;
    const float speed = vec3_length(e->motion), closing = -vec3_dot(g->normal, e->motion);
    const bool still = speed <= STILL, sliding = fabsf(closing) < SLIDING_SLOPE * speed;
    if (closing <= STILL) {
        if (!still && !sliding)
            return COURSE_MEETS;
        if (meet_edge_to_edge(e, *g))
            return COURSE_PASSES;
        return cross_seam(e, g, still ? STILL : max_f(fabsf(closing) / 2, FLAT_ANGLE * speed));
    }
    const float room = g->separation - GRAZE;
    if (room * speed > closing * (speed + REUSE_TRAVEL))
        return COURSE_MEETS;

    // A face that the mover slides on is not given up for the one that lies against it.
    level_search s = {.a = e->a,
                      .b = e->b,
                      .heading = e->motion,
                      .slop = e->slop,
                      .closing = closing / 2,
                      .receding = FLT_MAX,
                      .after = 1,
                      .unlike = sliding && g->of_face ? g->normal : (vec3){0}};
    if (find_level(&s, e, *g)) // until they touch, whatever carries the mover goes on doing so
        return g->separation < 0 ? slide_onto(s.best, g) : COURSE_PASSES;

    // The normal cannot change much unless the mover gets some way sideways before it arrives.
    const float sideways = sqrtf(max_f(speed * speed - closing * closing, 0));
    if (room > closing || g->separation * sideways <= e->slop * closing)
        return COURSE_MEETS;
    return follow(e, g, time);
}
