#include "server/features/character/mover.h"

#include "server/base/math/trig.h"
#include "server/dynamics/tuning.h"

enum {
    MAX_SLIDES = 6,   // surfaces met in one part of a move
    MAX_STRIDES = 32, // that a walk is cut into, each of which may take a step
    MAX_ESCAPES = 8,  // of half a radius each, out of an overlap
};

#define NEGLIGIBLE 1e-6f // m

static const vec3 down = {0, -1, 0};

static vec3 level(vec3 v) {
    return (vec3){v.x, 0, v.z};
}

static float above(point p, point reference) {
    return (float)(p.y - reference.y);
}

static point feet_of(const mover *m) {
    return point_add(m->center, vec3_scale(down, m->character_queries.settings.height / 2));
}

static bool is_walkable(const mover *m, vec3 normal) {
    return normal.y >= m->ground_cosine;
}

static bool is_ceiling(vec3 normal) {
    return normal.y < -0.7f;
}

// ---- Going straight -----------------------------------------------------------------------------

static void go_to(mover *m, point center) {
    m->center = center;
    feel_around(&m->character_queries, center, CHARACTER_SKIN, &m->touched);
}

static void go_to_hit(mover *m, vec3 direction, const physd_hit *hit) {
    if (hit->distance > NEGLIGIBLE)
        go_to(m, point_add(m->center, vec3_scale(direction, hit->distance)));
    const uint32_t at = min_u32(m->touched.count, MAX_SURFACES - 1);
    m->touched.all[at] = (surface){hit->normal, 0, hit->point, hit->body.slot, hit->material};
    m->touched.count = at + 1;
}

// Returns the part of `delta` that was left when something got in the way.
static float advance(mover *m, vec3 delta) {
    const float length = vec3_length(delta);
    if (length < NEGLIGIBLE)
        return 0;
    const vec3 direction = vec3_scale(delta, 1 / length);
    const physd_hit hit = feel_ahead(&m->character_queries, m->center, direction, length);
    if (!hit.found) {
        go_to(m, point_add(m->center, delta));
        return 0;
    }
    go_to_hit(m, direction, &hit);
    return 1 - hit.distance / length;
}

static cone cone_of_touched(const mover *m) {
    cone open = {.count = m->touched.count};
    for (uint32_t i = 0; i < open.count; i++)
        open.normals[i] = m->touched.all[i].normal;
    return open;
}

// ---- Ground -------------------------------------------------------------------------------------

// The capsule's round foot meets the edge of a step at a steep angle. What tells that from a slope
// or a post is walkable ground just beyond it, no more than a step above `base`.
static bool find_tread(const mover *m, const surface *brink, point base, point *tread) {
    const character_settings *s = &m->character_queries.settings;
    const float headroom = s->step_height + CHARACTER_SKIN - above(brink->point, base);
    if (headroom < 0 || brink->normal.y < -0.01f)
        return false;
    const vec3 inward = vec3_normalize_or(vec3_neg(level(brink->normal)), (vec3){0});
    const float depths[] = {0.02f, 0.2f, 0.5f}; // in radii, for edges that are rounded or bevelled
    for (uint32_t i = 0; i < sizeof depths / sizeof *depths; i++) {
        const point from = point_add(
            brink->point, vec3_add_scaled((vec3){0, headroom, 0}, inward, depths[i] * s->radius));
        const physd_hit hit =
            feel_below(&m->character_queries, from, headroom + depths[i] * s->radius);
        if (hit.inside)
            return false;
        if (hit.found && is_walkable(m, hit.normal)) {
            *tread = hit.point;
            tread->y = above(hit.point, brink->point) > 0 ? hit.point.y : brink->point.y;
            return true;
        }
    }
    return false;
}

// Half way up a step. With no floor within a step below, the edge is a cliff's, and it slides off.
static bool is_perched_on(const mover *m, const surface *brink) {
    if (brink->normal.y <= 0.01f)
        return false;
    const point foot = {m->center.x, brink->point.y, m->center.z};
    const physd_hit floor = feel_below(&m->character_queries, foot,
                                       m->character_queries.settings.step_height +
                                           m->character_queries.settings.radius / 2);
    return floor.found && is_walkable(m, floor.normal) &&
           find_tread(m, brink, feet_of(m), &(point){0});
}

// The most level surface that bears it. Steep faces bear it too, if they wedge it between them.
static void find_ground(mover *m) {
    const surface *best = NULL, *bearing = NULL;
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
        best = !best || s->normal.y > best->normal.y ? s : best;
    if (best && is_walkable(m, best->normal))
        bearing = best;
    for (uint32_t i = 0; !bearing && i < m->touched.count; i++)
        bearing = is_perched_on(m, &m->touched.all[i]) ? &m->touched.all[i] : NULL;
    if (!bearing && best) {
        const cone open = cone_of_touched(m);
        bearing = vec3_length(cone_clip(&open, down)) < 0.05f ? best : NULL;
    }
    m->grounded = bearing != NULL;
    if (bearing)
        m->ground = *bearing;
}

// Goes down to ground within `distance`, or stays where it is.
static void snap(mover *m, float distance) {
    find_ground(m);
    if (m->grounded)
        return;
    const physd_hit hit = feel_ahead(&m->character_queries, m->center, down, distance);
    if (!hit.found)
        return;
    const point before = m->center;
    go_to_hit(m, down, &hit);
    find_ground(m);
    if (!m->grounded)
        go_to(m, before);
}

// ---- Across -------------------------------------------------------------------------------------

// Lets a level move rise or fall with the floors and ceilings. False if they close on it.
static bool follow_floors(const mover *m, vec3 *move) {
    float lowest = m->grounded && is_walkable(m, m->ground.normal) ? -INFINITY : 0,
          highest = INFINITY;
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++) {
        if (is_walkable(m, s->normal))
            lowest = max_f(lowest, -vec3_dot(*move, s->normal) / s->normal.y);
        else if (is_ceiling(s->normal))
            highest = min_f(highest, -vec3_dot(*move, s->normal) / s->normal.y);
    }
    const float length = vec3_length(*move);
    move->y = min_f(lowest == -INFINITY ? 0 : lowest, highest);
    *move = vec3_clamp_length(*move, length);
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
        if ((is_walkable(m, s->normal) || s->normal.y < 0) &&
            vec3_dot(*move, s->normal) < -1e-3f * length)
            return false;
    return true;
}

// The level normal of the line along which a leaning surface meets the ground that is walked on.
static vec3 foot_of_wall(const mover *m, vec3 normal) {
    if (!m->grounded || !is_walkable(m, m->ground.normal))
        return level(normal);
    return level(vec3_add_scaled(normal, m->ground.normal, -normal.y / m->ground.normal.y));
}

// What is too steep to walk on counts as an upright wall; where there is no way between floor and
// ceiling, so do they.
static vec3 walkable_move(const mover *m, vec3 wish) {
    for (uint32_t squeezed = 0; squeezed < 2; squeezed++) {
        cone open = {0};
        for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
            if ((squeezed && fabsf(s->normal.y) < 0.9999f) ||
                !(is_walkable(m, s->normal) || is_ceiling(s->normal)))
                open.normals[open.count++] = vec3_normalize_or(
                    squeezed ? level(s->normal) : foot_of_wall(m, s->normal), (vec3){0});
        vec3 move = cone_clip(&open, wish);
        if (follow_floors(m, &move))
            return move;
    }
    return (vec3){0};
}

static bool opposes(const mover *m, const surface *s, vec3 wish) {
    return !is_walkable(m, s->normal) && vec3_dot(s->normal, wish) < -1e-3f * vec3_length(wish);
}

static void note_bump(mover *m, const surface *s) {
    for (uint32_t i = 0; i < m->bump_count; i++)
        if (m->bumps[i].slot == s->slot)
            return;
    if (m->bump_count < MAX_BUMPS && body_responds(m->character_queries.sim, s->slot))
        m->bumps[m->bump_count++] = *s;
}

// Returns whether a wall held it back; if so, gives the lowest that did.
static bool slide_across(mover *m, vec3 wish, surface *wall) {
    bool held = false;
    float left = 1;
    for (uint32_t i = 0; i < MAX_SLIDES && left > 0; i++) {
        for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++) {
            if (!opposes(m, s, wish))
                continue;
            note_bump(m, s);
            if (!held || s->normal.y > wall->normal.y)
                *wall = *s;
            held = true;
        }
        left *= advance(m, walkable_move(m, vec3_scale(wish, left)));
    }
    return held;
}

// Up by just enough, across, and down again. It counts only if it ends on ground within a step.
static bool step_over(mover *m, vec3 wish, const surface *wall) {
    const point base = m->ground.point, start = m->center;
    point tread;
    if (!find_tread(m, wall, base, &tread))
        return false;
    advance(m, (vec3){0, max_f(above(tread, feet_of(m)), 0) + 2 * CHARACTER_SKIN, 0});
    m->grounded = false;
    m->hit_wall |= slide_across(m, wish, &(surface){0});
    snap(m, above(m->center, start) + m->character_queries.settings.snap_distance);
    return m->grounded && above(m->ground.point, base) <=
                              m->character_queries.settings.step_height + 2 * CHARACTER_SKIN;
}

static void stride(mover *m, vec3 wish) {
    const mover before = *m;
    surface wall;
    if (!slide_across(m, wish, &wall))
        return;
    mover stepped = before;
    if (before.grounded && step_over(&stepped, wish, &wall) &&
        vec3_dot(point_sub(stepped.center, m->center), wish) > 1e-3f * vec3_length_squared(wish)) {
        for (uint32_t i = 0; i < m->bump_count; i++)
            note_bump(&stepped, &m->bumps[i]);
        *m = stepped;
    } else {
        m->hit_wall = true;
    }
}

static void walk(mover *m, vec3 wish) {
    const float strides =
        min_f(ceilf(vec3_length(wish) / m->character_queries.settings.radius), MAX_STRIDES);
    for (uint32_t i = 0; i < (uint32_t)strides; i++) {
        const bool was_grounded = m->grounded;
        stride(m, vec3_scale(wish, 1 / strides));
        if (was_grounded)
            snap(m, m->character_queries.settings.snap_distance);
    }
}

// ---- Up and down --------------------------------------------------------------------------------

static bool is_under_ceiling(const mover *m) {
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
        if (is_ceiling(s->normal))
            return true;
    return false;
}

static bool is_stopped(mover *m, vec3 wish) {
    if (wish.y > 0)
        return m->hit_ceiling = is_under_ceiling(m);
    find_ground(m);
    return m->grounded;
}

static void slide(mover *m, vec3 wish, bool stops) {
    float left = 1;
    for (uint32_t i = 0; i < MAX_SLIDES && left > 0 && !(stops && is_stopped(m, wish)); i++) {
        const cone open = cone_of_touched(m);
        left *= advance(m, cone_clip(&open, vec3_scale(wish, left)));
    }
}

// ---- Out of an overlap --------------------------------------------------------------------------

static float depth_of(const mover *m, const surface *s) {
    return -s->gap - (body_responds(m->character_queries.sim, s->slot) ? CHARACTER_DENT : 0);
}

static bool is_overlapping(const mover *m) {
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
        if (depth_of(m, s) > CHARACTER_SKIN / 2)
            return true;
    return false;
}

// What yields to no other: 2 for a static body, 0 for a character, and 1 for the rest.
static uint32_t firmness_of(const body *b) {
    return b->type == PHYSD_BODY_STATIC ? 2 : !(b->flags & BODY_CHARACTER);
}

// The shortest way out of all the surfaces at once (Hildreth's method). Where there is none, the
// firmest have the last word: a press may squeeze a character, but not push it through a wall, nor
// may a mob push it through a door.
static vec3 way_out(const mover *m, const surfaces *near) {
    enum { SWEEPS = 24 };
    float pushes[MAX_SURFACES] = {0};
    uint32_t firmness[MAX_SURFACES], least = 1;
    for (uint32_t i = 0; i < near->count; i++) {
        firmness[i] = firmness_of(&m->character_queries.sim->bodies[near->all[i].slot]);
        least = min_u32(least, firmness[i]);
    }
    vec3 way = {0};
    for (uint32_t sweep = 0; sweep < (3 - least) * SWEEPS; sweep++) {
        for (uint32_t i = 0; i < near->count; i++) {
            const surface *s = &near->all[i];
            if (firmness[i] < least + sweep / SWEEPS)
                continue;
            const float change =
                max_f(depth_of(m, s) - vec3_dot(way, s->normal), sweep < SWEEPS ? -pushes[i] : 0);
            pushes[i] += change;
            way = vec3_add_scaled(way, s->normal, change);
        }
    }
    return way;
}

static void escape(mover *m) {
    const float reach = m->character_queries.settings.radius / 2;
    for (uint32_t i = 0; i < MAX_ESCAPES && is_overlapping(m); i++) {
        surfaces near;
        feel_around(&m->character_queries, m->center, reach, &near);
        const vec3 way = vec3_clamp_length(way_out(m, &near), reach);
        if (vec3_length(way) < CHARACTER_SKIN / 10)
            return;
        go_to(m, point_add(m->center, way));
        find_ground(m);
    }
}

// ---- The whole ----------------------------------------------------------------------------------

void mover_begin(mover *m, character_queries f, point center, float distance) {
    m->character_queries = f;
    character_queries_expect(&m->character_queries, center, distance);
    m->ground_cosine =
        trig_sin_cos(f.settings.max_slope_degrees * (PI / 180)).cos - CHARACTER_SLOPE_SLACK;
    m->hit_wall = m->hit_ceiling = false;
    m->bump_count = 0;
    go_to(m, center);
    find_ground(m);
}

// Returns how far along `across` an overhang has turned it, which the walk must not add again.
static float rise(mover *m, float height, vec3 across) {
    const point start = m->center;
    m->grounded = false;
    slide(m, (vec3){0, height, 0}, true);
    return max_f(vec3_dot(point_sub(m->center, start), vec3_normalize_or(across, (vec3){0})), 0);
}

void mover_move(mover *m, vec3 delta) {
    // The last move may have grazed something by the skin. Undoing that must not add to its speed.
    const point start = m->center;
    escape(m);
    const float grazed = min_f(vec3_length(level(point_sub(m->center, start))), CHARACTER_SKIN);
    const vec3 across = level(delta);
    const float turned = delta.y > 0 ? rise(m, delta.y, across) : 0;
    walk(m, vec3_clamp_length(across, max_f(vec3_length(across) - grazed - turned, 0)));
    if (delta.y < 0)
        slide(m, (vec3){0, delta.y, 0}, true);
    if (delta.y <= 0)
        find_ground(m);
}

void mover_drift(mover *m, vec3 delta) {
    const point goal = point_add(m->center, delta);
    slide(m, delta, false);
    if (vec3_length(point_sub(m->center, goal)) < NEGLIGIBLE)
        return;
    m->character_queries.carried = false;
    go_to(m, m->center);
    escape(m);
}
