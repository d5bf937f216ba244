#include "server/collide/narrow/ghost_contacts.h"

// The search for a level face: a normal n with separation(n) >= -slop all along the path, and the
// least closing speed, -(n . heading).
typedef struct level_search {
    const convex *a, *b;
    vec3 heading;        // of b
    float slop;          // how far it may be sunk
    float closing;       // along the heading, which a face must beat
    float receding;      // and the most that it may lead away
    float before, after; // it must stay clear from this many headings ago to this many ahead
    vec3 unlike;         // a normal that it must differ from, or 0
    bool found;
    separating_axis best;
} level_search;

static void try_plane(level_search *s, vec3 normal) {
    const float closing = -vec3_dot(normal, s->heading);
    if (closing >= s->closing || -closing > s->receding ||
        vec3_dot(normal, s->unlike) > ALIGNED_COSINE)
        return;
    const separating_axis axis = axis_along(s->a, s->b, normal);
    if (axis.separation + min_f(closing * s->before, -closing * s->after) < -s->slop)
        return;
    s->found = true;
    s->closing = closing;
    s->best = axis;
    s->best.of_face = true;
}

// Tries the faces of `c` that a point of the other part is clear of. `sign` turns them from a to
// b.
static void try_faces(level_search *s, const convex *c, vec3 of_other, float sign) {
    if (convex_is_round(c))
        return;
    if (c->kind == CONVEX_TRIANGLE || c->kind == CONVEX_PLANE) {
        try_plane(s, c->kind == CONVEX_PLANE ? c->axes.y : c->normal);
        return;
    }
    const vec3 local = convex_to_local(c, of_other);
    if (c->kind == CONVEX_HULL) {
        const vec3 heading = vec3_scale(mat3_apply_transposed(&c->axes, s->heading), sign);
        polytope_room room;
        const polytope *hull = convex_polytope(c, &room);
        for (uint32_t i = 0; i < float4_count(hull->face_count); i++) {
            const plane_x4 *planes = &hull->planes[i];
            const float4 closing = -vec3x4_dot(&planes->normal, heading);
            const float4 lowest =
                plane_heights(planes, local) + lanes_min(closing * s->before, -closing * s->after);
            FOR_EACH_BIT (lane, lanes_bits((lowest >= -s->slop) & (closing < s->closing)))
                try_plane(
                    s, vec3_scale(mat3_apply(&c->axes, vec3x4_get(&planes->normal, lane)), sign));
        }
        return;
    }
    const vec3 axes[3] = {c->axes.x, c->axes.y, c->axes.z};
    FOR_EACH_BIT (k, c->type->slabs)
        if (fabsf(vec3_at(local, k)) >= vec3_at(c->half, k) - s->slop)
            try_plane(s, vec3_scale(axes[k], sign * copysignf(1, vec3_at(local, k))));
}

static bool find_level(level_search *s, const part_pair *e, separating_axis axis) {
    const vec3 on_b = axis.of_face ? convex_support(s->b, vec3_neg(axis.normal)) : axis.point;
    try_faces(s, s->a, on_b, 1);
    for (uint32_t i = 0; i < e->plane_count; i++)
        try_plane(s, e->planes[i]);
    if (!s->found)
        try_faces(s, s->b,
                  axis.of_face ? convex_support(s->a, axis.normal) : axis_mirrored(axis).point, -1);

    return s->found;
}

// Follows the mover to where it touches. There it may turn out to be just level with a face.
static approach follow(const part_pair *e, separating_axis *axis, float *time) {
    if (!advance_to_contact(e->a, e->b, e->motion, LOOK_AHEAD, axis, time))
        return APPROACH_PASSES;
    const convex moved = convex_moved(e->b, vec3_scale(e->motion, *time));
    level_search s = {.a = e->a,
                      .b = &moved,
                      .heading = e->motion,
                      .slop = e->slop,
                      .closing = -vec3_dot(axis->normal, e->motion) - STILL,
                      .receding = FLT_MAX,
                      .before = *time};
    if (!find_level(&s, e, *axis))
        return APPROACH_MEETS;
    *axis = s.best;
    return APPROACH_SLIDES;
}

// The separation is not lowered, so the face does not lift a part that is sunk into its neighbour.
static approach slide_onto(separating_axis face, separating_axis *axis) {
    face.separation = max_f(face.separation, axis->separation);
    *axis = face;
    return APPROACH_SLIDES;
}

// A round part that is sunk into a floor meets a seam with a slightly tilted normal. The face's
// normal replaces it if |n . motion| <= leeway, which does not hold for a part that tips over.
static approach cross_seam(const part_pair *e, separating_axis *axis, float leeway) {
    const float tie = TIE_SHARE * e->slop;
    level_search s = {.a = e->a,
                      .b = e->b,
                      .heading = e->motion,
                      .slop = tie,
                      .closing = leeway,
                      .receding = leeway};
    const float slant = axis->separation < 0 ? GENTLE_BEND : SLIDING_SLOPE;
    if (axis->of_face || axis->separation > 2 * tie || !find_level(&s, e, *axis) ||
        vec3_length_squared(vec3_sub(s.best.normal, axis->normal)) > slant * slant)
        return APPROACH_MEETS;
    return slide_onto(s.best, axis);
}

// Two flat parts that meet edge to edge, like a crate and the next tile of the floor, could slide
// on along either face. A contact would bar one of the ways before they have chosen.
static bool meet_edge_to_edge(const part_pair *e, separating_axis axis) {
    if (convex_is_round(e->a) || convex_is_round(e->b))
        return false;
    level_search s = {.a = e->a,
                      .b = e->b,
                      .heading = vec3_neg(axis.normal),
                      .slop = e->slop,
                      .closing = SLIDING_SLOPE,
                      .receding = FLT_MAX};
    return find_level(&s, e, axis) && s.best.separation <= e->slop;
}

bool moves_level_with(const part_pair *e, separating_axis axis) {
    level_search s = {.a = e->a,
                      .b = e->b,
                      .heading = e->motion,
                      .slop = e->slop,
                      .closing = CAST_LEVEL_ANGLE,
                      .receding = CAST_LEVEL_ANGLE};
    return find_level(&s, e, axis);
}

approach choose_normal(const part_pair *e, separating_axis *axis, float *time) {
    *time = 0;
    const float speed = vec3_length(e->motion), closing = -vec3_dot(axis->normal, e->motion);
    const bool still = speed <= STILL, sliding = fabsf(closing) < SLIDING_SLOPE * speed;
    if (closing <= STILL) {
        if (!still && !sliding)
            return APPROACH_MEETS;
        if (meet_edge_to_edge(e, *axis))
            return APPROACH_PASSES;
        return cross_seam(e, axis, still ? STILL : max_f(fabsf(closing) / 2, FLAT_ANGLE * speed));
    }
    const float room = axis->separation - GRAZE;
    if (room * speed > closing * (speed + REUSE_TRAVEL))
        return APPROACH_MEETS;

    // A face that the mover slides on is not given up for the one that lies against it.
    level_search s = {.a = e->a,
                      .b = e->b,
                      .heading = e->motion,
                      .slop = e->slop,
                      .closing = closing / 2,
                      .receding = FLT_MAX,
                      .after = 1,
                      .unlike = sliding && axis->of_face ? axis->normal : (vec3){0}};
    if (find_level(&s, e, *axis)) // until they touch, whatever carries the mover goes on doing so
        return axis->separation < 0 ? slide_onto(s.best, axis) : APPROACH_PASSES;

    // The normal cannot change much unless the mover gets some way sideways before it arrives.
    // But the plane of a face may be much nearer than the face.
    const float sideways = sqrtf(max_f(speed * speed - closing * closing, 0));
    const bool may_miss = axis->of_face && axis->separation > e->slop;
    if (room > closing || (!may_miss && axis->separation * sideways <= e->slop * closing))
        return APPROACH_MEETS;
    return follow(e, axis, time);
}
