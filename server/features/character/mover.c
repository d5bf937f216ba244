#include "server/features/character/mover.h"

#include "server/base/math/trig.h"
#include "server/dynamics/tuning.h"

enum {
    MAX_SLIDES = 6,  // surfaces met in one part of a move
    MAX_ESCAPES = 8, // of half a radius each, out of an overlap
};

#define NEGLIGIBLE 1e-6f // m

static vec3 upward(const mover *m, float height) {
    return vec3_scale(m->character_queries.figure->up, height);
}

static float rise_of(const mover *m, vec3 v) {
    return vec3_dot(v, m->character_queries.figure->up);
}

static vec3 level(const mover *m, vec3 v) {
    return vec3_reject(v, m->character_queries.figure->up);
}

static float above(const mover *m, point p, point reference) {
    return rise_of(m, point_sub(p, reference));
}

static point feet_of(const mover *m) {
    return figure_point(m->character_queries.figure, m->center, 0);
}

static bool is_walkable(const mover *m, vec3 normal) {
    return rise_of(m, normal) >= m->ground_cosine;
}

static bool is_ceiling(const mover *m, vec3 normal) {
    return rise_of(m, normal) < -0.7f;
}

// A curved or faceted body is hit again only where it faces another way.
static void note_hit(mover *m, const surface *s) {
    for (const surface *hit = m->hits; hit < m->hits + m->hit_count; hit++)
        if (hit->slot == s->slot && vec3_dot(hit->normal, s->normal) > 0.9f)
            return;
    if (m->hit_count < PHYSD_MOVE_HITS)
        m->hits[m->hit_count++] = *s;
}

// ---- Going straight -----------------------------------------------------------------------------

// The nearest way out of a crusher turns round once that is past the character's middle.
static void drop_far_side_of_crusher(mover *m) {
    uint32_t kept = 0;
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
        if (s->slot != m->crusher.slot || s->gap > -CHARACTER_MISFIT ||
            vec3_dot(s->normal, m->crusher.normal) > -0.5f)
            m->touched.all[kept++] = *s;
    m->is_run_over = kept < m->touched.count;
    m->touched.count = kept;
}

static void go_to(mover *m, point center) {
    m->center = center;
    feel_around(&m->character_queries, center, CHARACTER_SKIN, &m->touched);
    if (!vec3_is_zero(m->crusher.normal))
        drop_far_side_of_crusher(m);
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
    const float radius = m->character_queries.figure->radius;
    const float headroom =
        m->character_queries.settings->step_height + CHARACTER_SKIN - above(m, brink->point, base);
    if (headroom < 0 || rise_of(m, brink->normal) < -0.01f)
        return false;
    const vec3 inward = vec3_normalize_or(vec3_neg(level(m, brink->normal)), (vec3){0});
    const float depths[] = {0.02f, 0.2f, 0.5f}; // in radii, for edges that are rounded or bevelled
    for (uint32_t i = 0; i < sizeof depths / sizeof *depths; i++) {
        const point from = point_add(
            brink->point, vec3_add_scaled(upward(m, headroom), inward, depths[i] * radius));
        const physd_hit hit =
            feel_below(&m->character_queries, from, headroom + depths[i] * radius);
        if (hit.inside)
            return false;
        if (hit.found && is_walkable(m, hit.normal)) {
            *tread = above(m, hit.point, brink->point) > 0 ? hit.point : brink->point;
            return true;
        }
    }
    return false;
}

// Half way up a step. With no floor within a step below, the edge is a cliff's, and it slides off.
static bool is_perched_on(const mover *m, const surface *brink) {
    if (rise_of(m, brink->normal) <= 0.01f)
        return false;
    const point foot = point_add(m->center, upward(m, above(m, brink->point, m->center)));
    const physd_hit floor = feel_below(&m->character_queries, foot,
                                       m->character_queries.settings->step_height +
                                           m->character_queries.figure->radius / 2);
    return floor.found && is_walkable(m, floor.normal) &&
           find_tread(m, brink, feet_of(m), &(point){0});
}

// The most level surface that bears it. Steep faces bear it too, if they wedge it between them.
static void find_ground(mover *m) {
    const surface *best = NULL, *bearing = NULL;
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
        best = !best || rise_of(m, s->normal) > rise_of(m, best->normal) ? s : best;
    if (best && is_walkable(m, best->normal))
        bearing = best;
    for (uint32_t i = 0; !bearing && i < m->touched.count; i++)
        bearing = is_perched_on(m, &m->touched.all[i]) ? &m->touched.all[i] : NULL;
    if (!bearing && best) {
        const cone open = cone_of_touched(m);
        bearing = vec3_length(cone_clip(&open, upward(m, -1))) < 0.05f ? best : NULL;
    }
    m->grounded = bearing != NULL;
    if (bearing)
        m->ground = *bearing;
}

void mover_snap(mover *m, float distance) {
    find_ground(m);
    if (m->grounded)
        return;
    const vec3 down = upward(m, -1);
    const physd_hit hit = feel_ahead(&m->character_queries, m->center, down, distance);
    if (!hit.found)
        return;
    const point before = m->center;
    go_to_hit(m, down, &hit);
    find_ground(m);
    if (!m->grounded)
        go_to(m, before);
}

// A flat foot bears on one edge or another as its ground rocks, so its middle counts instead.
point mover_foothold(const mover *m) {
    const character_figure *f = m->character_queries.figure;
    if (shape_types[f->shape.type]->round)
        return m->ground.point;
    const physd_hit under =
        feel_below(&m->character_queries, figure_point(f, m->center, f->radius), 3 * f->radius);
    return under.found && under.body.slot == m->ground.slot ? under.point : m->ground.point;
}

// ---- Across -------------------------------------------------------------------------------------

// Lets a level move rise or fall with the floors and ceilings. False if they close on it.
static bool follow_floors(const mover *m, vec3 *move) {
    float lowest = m->grounded && is_walkable(m, m->ground.normal) ? -INFINITY : 0,
          highest = INFINITY;
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++) {
        if (is_walkable(m, s->normal))
            lowest = max_f(lowest, -vec3_dot(*move, s->normal) / rise_of(m, s->normal));
        else if (is_ceiling(m, s->normal))
            highest = min_f(highest, -vec3_dot(*move, s->normal) / rise_of(m, s->normal));
    }
    const float length = vec3_length(*move);
    const vec3 climb = upward(m, min_f(lowest == -INFINITY ? 0 : lowest, highest));
    *move = vec3_clamp_length(vec3_add(*move, climb), length);
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
        if ((is_walkable(m, s->normal) || rise_of(m, s->normal) < 0) &&
            vec3_dot(*move, s->normal) < -1e-3f * length)
            return false;
    return true;
}

// The level normal of the line along which a leaning surface meets the ground that is walked on.
static vec3 foot_of_wall(const mover *m, vec3 normal) {
    if (!m->grounded || !is_walkable(m, m->ground.normal))
        return level(m, normal);
    return level(m, vec3_add_scaled(normal, m->ground.normal,
                                    -rise_of(m, normal) / rise_of(m, m->ground.normal)));
}

// What is too steep to walk on counts as an upright wall; where there is no way between floor and
// ceiling, so do they.
static vec3 walkable_move(const mover *m, vec3 wish) {
    for (uint32_t squeezed = 0; squeezed < 2; squeezed++) {
        cone open = {0};
        for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
            if ((squeezed && fabsf(rise_of(m, s->normal)) < 0.9999f) ||
                !(is_walkable(m, s->normal) || is_ceiling(m, s->normal)))
                open.normals[open.count++] = vec3_normalize_or(
                    squeezed ? level(m, s->normal) : foot_of_wall(m, s->normal), (vec3){0});
        vec3 move = cone_clip(&open, wish);
        if (follow_floors(m, &move))
            return move;
    }
    return (vec3){0};
}

bool mover_is_opposed(const mover *m, const surface *s, vec3 wish) {
    return !is_walkable(m, s->normal) && vec3_dot(s->normal, wish) < -1e-3f * vec3_length(wish);
}

// Returns whether a wall held it back; if so, gives the lowest that did.
static bool slide_across(mover *m, vec3 wish, surface *wall) {
    bool held = false;
    float left = 1;
    for (uint32_t i = 0; i < MAX_SLIDES && left > 0; i++) {
        for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++) {
            if (!mover_is_opposed(m, s, wish))
                continue;
            note_hit(m, s);
            if (!held || rise_of(m, s->normal) > rise_of(m, wall->normal))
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
    go_to(m, start);
    advance(m, upward(m, max_f(above(m, tread, feet_of(m)), 0) + 2 * CHARACTER_SKIN));
    m->grounded = false;
    m->hit_wall |= slide_across(m, wish, &(surface){0});
    mover_snap(m, above(m, m->center, start) + m->character_queries.settings->snap_distance);
    return m->grounded && above(m, m->ground.point, base) <=
                              m->character_queries.settings->step_height + 2 * CHARACTER_SKIN;
}

static void stride(mover *m, vec3 wish) {
    const point start = m->center;
    const uint32_t earlier_hits = m->hit_count;
    surface wall;
    if (!slide_across(m, wish, &wall))
        return;
    mover stepped = *m;
    stepped.center = start;
    stepped.hit_count = earlier_hits;
    if (m->grounded && step_over(&stepped, wish, &wall) &&
        vec3_dot(point_sub(stepped.center, m->center), wish) > 1e-3f * vec3_length_squared(wish)) {
        for (const surface *hit = m->hits; hit < m->hits + m->hit_count; hit++)
            if (body_responds(m->character_queries.sim, hit->slot)) // it pushes those, even so
                note_hit(&stepped, hit);
        *m = stepped;
    } else {
        m->hit_wall = true;
    }
}

static void walk(mover *m, vec3 wish, trail *out) {
    const float strides =
        min_f(ceilf(vec3_length(wish) / m->character_queries.figure->radius), MAX_STRIDES);
    for (uint32_t i = 0; i < (uint32_t)strides; i++) {
        const bool was_grounded = m->grounded;
        stride(m, vec3_scale(wish, 1 / strides));
        if (was_grounded)
            mover_snap(m, m->character_queries.settings->snap_distance);
        out->points[out->count++] = m->center;
    }
}

// ---- Up and down --------------------------------------------------------------------------------

static float slide_once(mover *m, vec3 wish) {
    const cone open = cone_of_touched(m);
    return advance(m, cone_clip(&open, wish));
}

// Returns whether one of them is a ceiling.
static bool note_hits_against(mover *m, vec3 wish) {
    bool has_ceiling = false;
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++) {
        if (vec3_dot(s->normal, wish) < -0.01f * vec3_length(wish))
            note_hit(m, s);
        has_ceiling |= is_ceiling(m, s->normal);
    }
    return has_ceiling;
}

// Returns how far along `across` an overhang has turned it, which the walk must not add again.
static float rise(mover *m, vec3 wish, vec3 across) {
    const point start = m->center;
    m->grounded = false;
    float left = 1;
    for (uint32_t i = 0; i < MAX_SLIDES && left > 0; i++) {
        m->hit_ceiling = note_hits_against(m, wish);
        left *= m->hit_ceiling ? 0 : slide_once(m, vec3_scale(wish, left));
    }
    return max_f(vec3_dot(point_sub(m->center, start), vec3_normalize_or(across, (vec3){0})), 0);
}

static void fall(mover *m, vec3 wish) {
    find_ground(m);
    float left = 1;
    for (uint32_t i = 0; i < MAX_SLIDES && left > 0 && !m->grounded; i++) {
        note_hits_against(m, wish);
        left *= slide_once(m, vec3_scale(wish, left));
        find_ground(m);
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

// Only the level can trap it, and bodies that are heavier than it.
static bool traps(const mover *m, const surface *s) {
    const simulation *sim = m->character_queries.sim;
    return depth_of(m, s) > CHARACTER_MISFIT &&
           (body_is_level(&sim->bodies[s->slot]) ||
            sim->briefs[s->slot].mass > m->character_queries.settings->mass);
}

static bool is_held(const mover *m) {
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
        if (traps(m, s))
            return true;
    return false;
}

// The deepest of those that can move.
static crusher find_crusher(const mover *m) {
    const surface *found = NULL;
    for (const surface *s = m->touched.all; s < m->touched.all + m->touched.count; s++)
        if (traps(m, s) && m->character_queries.sim->bodies[s->slot].type != PHYSD_BODY_STATIC &&
            (!found || s->gap < found->gap))
            found = s;
    return found ? (crusher){found->normal, found->slot} : (crusher){0};
}

static void push_out(mover *m) {
    const float reach = m->character_queries.figure->radius / 2;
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

// One that has got further than its radius is deep in something, and on its way out.
void mover_escape(mover *m) {
    m->is_trapped = m->is_run_over;
    if (m->is_run_over)
        return;
    if (!is_overlapping(m)) {
        m->crusher = (crusher){0};
        return;
    }
    const point start = m->center;
    const crusher suspect = find_crusher(m), known = m->crusher;
    m->crusher = suspect;
    push_out(m);
    m->is_trapped =
        m->is_run_over ||
        (is_held(m) && (!vec3_is_zero(known.normal) || vec3_length(point_sub(m->center, start)) <
                                                           m->character_queries.figure->radius));
    m->crusher = !m->is_trapped ? (crusher){0} : vec3_is_zero(known.normal) ? suspect : known;
    if (vec3_is_zero(m->crusher.normal))
        return;
    go_to(m, start);
    find_ground(m);
}

// ---- The whole ----------------------------------------------------------------------------------

void mover_begin(mover *m, character_queries f, point center, float distance) {
    m->character_queries = f;
    character_queries_expect(&m->character_queries, center, distance);
    m->ground_cosine =
        trig_sin_cos(f.settings->max_slope_degrees * (PI / 180)).cos - CHARACTER_SLOPE_SLACK;
    m->hit_wall = m->hit_ceiling = m->is_trapped = m->is_run_over = false;
    m->crusher = characters_of(f.sim)->all[f.self].crusher;
    m->hit_count = 0;
    go_to(m, center);
    find_ground(m);
}

// Off the axes, rounding gives a level move a trace of rise, which is no jump.
void mover_move(mover *m, vec3 delta, trail *out) {
    const point start = out->points[0] = m->center;
    mover_escape(m);
    out->points[1] = m->center;
    // The last move may have grazed something by the skin. Undoing that must not add to its speed.
    const float grazed = min_f(vec3_length(level(m, point_sub(m->center, start))), CHARACTER_SKIN);
    const float height = rise_of(m, delta), trace = 1e-5f * vec3_length(delta);
    const vec3 across = level(m, delta);
    const float turned = height > trace ? rise(m, upward(m, height), across) : 0;
    const bool was_grounded = m->grounded;
    out->points[2] = m->center;
    out->count = 3;
    if (vec3_length(across) > trace)
        walk(m, vec3_clamp_length(across, max_f(vec3_length(across) - grazed - turned, 0)), out);
    if (height <= trace)
        fall(m, upward(m, height < -trace ? height : 0));
    if (m->grounded && !was_grounded)
        note_hit(m, &m->ground);
    out->points[out->count++] = m->center;
}

bool mover_drift(mover *m, vec3 delta) {
    const point goal = point_add(m->center, delta);
    float left = 1;
    for (uint32_t i = 0; i < MAX_SLIDES && left > 0; i++)
        left *= slide_once(m, vec3_scale(delta, left));
    m->character_queries.feels = FEELS_ALL;
    go_to(m, m->center);
    find_ground(m);
    return vec3_length(point_sub(m->center, goal)) >= NEGLIGIBLE;
}
