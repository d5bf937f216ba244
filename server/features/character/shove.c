#include "server/features/character/shove.h"

#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/tuning.h"
#include "server/features/medium/medium.h"

// `normal` is toward the character.
static bool is_underfoot(const character *c, uint32_t slot, vec3 normal) {
    return c->ground == slot && vec3_dot(normal, c->ground_normal) > ON_TOP_COSINE;
}

vec3 carried_by(const body *carrier, point from) {
    if (carrier->turned == 0)
        return carrier->translation;
    const vec3 lever = vec3_add(point_sub(from, carrier->center), carrier->translation);
    const vec3 turned =
        quat_rotate(carrier->rotation, quat_unrotate(carrier->previous_rotation, lever));
    return vec3_add(carrier->translation, vec3_sub(turned, lever));
}

void character_take_impulse(simulation *sim, uint32_t slot, vec3 impulse) {
    character *c = &characters_of(sim)->all[slot];
    const vec3 felt = vec3_clamp_length(impulse, DEFAULT_MAX_SPEED * c->settings.mass);
    c->shove = vec3_add_scaled(c->shove, felt, 1 / c->settings.mass);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
}

// ---- Before the solver --------------------------------------------------------------------------

// Laws read the loads on a signed-distance collider from its contacts, and a braced character
// passes the weight of one on its head down to its own ground.
static bool needs_bracing(const simulation *sim, uint32_t slot) {
    const character *c = &characters_of(sim)->all[slot];
    FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[slot].pairs) {
        const body *other = &sim->bodies[sim->pairs.edges[e].other];
        if (other->type != PHYSD_BODY_STATIC && !(other->flags & (BODY_SENSOR | BODY_CHARACTER)))
            return true;
    }
    return !vec3_is_zero(c->knockback) ||
           (c->footing == FOOTING_GROUND && (sim->bodies[c->ground].shape.type == PHYSD_SHAPE_SDF ||
                                             slot_set_has(&sim->yielding.braced, c->ground)));
}

void character_brace(simulation *sim, uint32_t slot) {
    character *c = &characters_of(sim)->all[slot];
    if (needs_bracing(sim, slot) == c->braced)
        return;
    c->braced = !c->braced;
    slot_set_put(&sim->yielding.braced, slot, c->braced);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
    if (c->braced) {
        broad_phase_forget_pairs(sim, slot);
        island_wake(sim, slot);
    } else {
        pairs_prune(sim, slot, false);
    }
}

// Only dynamic ground cares which way the weight acts. On any other it must not start a slide.
void character_yield(simulation *sim, uint32_t slot) {
    const character *c = &characters_of(sim)->all[slot];
    vec3 up = {0};
    FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[slot].pairs) {
        const uint32_t other = sim->pairs.edges[e].other;
        if (character_stands_on(sim, slot, other))
            up =
                body_responds(sim, other) ? characters_of(sim)->figures[slot].up : c->ground_normal;
        if (!(sim->bodies[other].flags & BODY_SENSOR))
            slot_set_add(&sim->yielding.bodies, slot);
    }
    const bool weighs = c->braced && body_yields(sim, slot);
    const float gravity = weighs ? vec3_length(medium_gravity_at(sim, slot)) : 0;
    sim->yielding.all[slot] =
        (struct yielding_body){c->settings.mass, vec3_scale(up, -gravity), c->stride};
}

// A contact is a spring, and bears its load steadily only at the depth that it has sunk to.
static float loaded_gap(const simulation *sim, pair *p, const contact *fresh) {
    for (uint32_t i = 0; i < p->contact_count; i++) {
        const contact *old = pair_contact(&sim->pairs, p, i);
        if (old->impulse > 0 && vec3_dot(old->normal, fresh->normal) > INHERIT_COSINE)
            return min_f(old->gap, 0);
    }
    return 0;
}

static void set_gap(contact *k, float gap) {
    for (uint32_t i = 0; i < MANIFOLD_POINTS; i++)
        k->points[i].separation += gap - k->gap;
    k->gap = gap;
}

// On dynamic ground, which is the pair's b, it bears at one point, since more would keep that
// ground from turning. On the edge of a step it grips harder, to stay there.
static void plant_foot(const simulation *sim, const pair *p, contact *k) {
    const vec3 foothold = characters_of(sim)->all[p->a].foothold;
    const vec3 between = point_sub(sim->bodies[p->a].center, sim->bodies[p->b].center);
    for (uint32_t i = 0; i < MANIFOLD_POINTS; i++)
        k->points[i] = (contact_point){vec3_add(between, foothold), k->gap};
    k->count = 1;
    k->rolling_arm = 0;
    k->friction = max_f(k->friction, CHARACTER_GRIP) /
                  max_f(-vec3_dot(k->normal, characters_of(sim)->figures[p->a].up), 0.2f);
}

// Where its moves keep it out of the other body, or cannot, the solver is not to try: it takes what
// is within the skin as just touching.
static void adapt_contact(const simulation *sim, pair *p, uint32_t slot, contact *k) {
    const uint32_t other = p->a ^ p->b ^ slot;
    const vec3 normal = slot == p->b ? k->normal : vec3_neg(k->normal);
    const character *c = &characters_of(sim)->all[slot];
    const body *b = &sim->bodies[other];
    const bool bears = is_underfoot(c, other, normal);
    const bool crushes = !vec3_is_zero(c->crusher.normal) && body_is_level(b);
    if (k->gap < 2 * CHARACTER_SKIN &&
        (bears || crushes || b->type == PHYSD_BODY_STATIC || b->flags & BODY_CHARACTER))
        set_gap(k, bears ? loaded_gap(sim, p, k) : 0);
    if (!bears)
        return;
    k->restitution = 0;
    if (body_responds(sim, other))
        plant_foot(sim, p, k);
    if (vec3_length(c->knockback) > CHARACTER_KNOCKED_OVER)
        k->friction = 0;
}

void character_adapt_contacts(const simulation *sim, pair *p, contact *all, uint32_t count) {
    for (contact *k = all; k < all + count; k++) {
        if (sim->bodies[p->a].flags & BODY_CHARACTER)
            adapt_contact(sim, p, p->a, k);
        if (sim->bodies[p->b].flags & BODY_CHARACTER)
            adapt_contact(sim, p, p->b, k);
    }
}

// ---- After it -----------------------------------------------------------------------------------

// One of a character's contacts, as it sees it.
typedef struct press {
    contact *contact;
    uint32_t other;
    vec3 normal; // toward the character
    point point;
} press;

// What the contacts of one character come to.
typedef struct shoving {
    simulation *sim;
    uint32_t slot;
    const character *character;
    vec3 riding;  // its ground's velocity
    vec3 sliding; // its own over that
    vec3 walking; // that of its moves
    vec3 impulse; // of those that push it
    vec3 sum;     // of all impulses
    float total;  // and of their sizes
    float kept;   // the part of `sliding` that a body keeps up with
    bool is_pressed;
} shoving;

// By the other body's slot, since sums must owe nothing to the history of the pairs.
static void each_press(shoving *s, void (*visit)(shoving *, const press *)) {
    simulation *sim = s->sim;
    keyed *list = sim->active.arrivals;
    uint32_t count = 0;
    FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[s->slot].pairs)
        if (sim->pairs.all[edge_item(e)].contact_count > 0)
            list[count++] = (keyed){sim->pairs.edges[e].other, edge_item(e)};
    sort_keyed(list, sim->active.arrivals_spare, count);
    for (const keyed *item = list; item < list + count; item++) {
        pair *p = &sim->pairs.all[item->value];
        for (uint32_t i = 0; i < p->contact_count; i++) {
            contact *k = pair_contact(&sim->pairs, p, i);
            visit(s, &(press){k, (uint32_t)item->key,
                              p->b == s->slot ? k->normal : vec3_neg(k->normal),
                              point_add(sim->bodies[p->b].center, k->points[0].anchor)});
        }
    }
}

static bool can_push(const shoving *s, const press *p) {
    return s->sim->bodies[p->other].type != PHYSD_BODY_STATIC &&
           !is_underfoot(s->character, p->other, p->normal);
}

// To the solver it stood still, but it was walking away at u. The blow was then too hard by m u,
// for the reduced mass m of the two.
static void allow_for_walking(shoving *s, const press *p) {
    contact *k = p->contact;
    const float away = vec3_dot(s->walking, p->normal), mass = s->character->settings.mass;
    if (away <= 0 || k->impulse <= 0 || s->sim->bodies[p->other].flags & BODY_CHARACTER)
        return;
    const vec3 lever = point_sub(p->point, s->sim->bodies[p->other].center);
    const float mobility = 1 / mass + drive_mobility(s->sim, p->other, lever, p->normal);
    const float gained = max_f(vec3_dot(s->sliding, p->normal), 0);
    const float excess = min_f(min_f(away / mobility, gained * mass), k->impulse);
    const vec3 back = vec3_scale(p->normal, excess);
    drive_impulse(s->sim, p->other, back, vec3_cross(lever, back));
    s->sliding = vec3_add_scaled(s->sliding, back, -1 / mass);
    for (uint32_t i = 0; i < k->count; i++)
        k->impulses[i] *= 1 - excess / k->impulse;
    k->impulse -= excess;
    k->approach = max_f(k->approach - away, 0);
}

static void add_impulse(shoving *s, const press *p) {
    if (can_push(s, p)) {
        s->is_pressed |= p->contact->impulse > 0;
        allow_for_walking(s, p);
        s->impulse = vec3_add_scaled(s->impulse, p->normal, p->contact->impulse);
    }
    s->sum = vec3_add_scaled(s->sum, p->normal, p->contact->impulse);
    s->total += p->contact->impulse;
}

// A steered body stops between its moves, so its last tick says more than its velocity.
static vec3 velocity_at(const simulation *sim, uint32_t slot, point p) {
    const body *b = &sim->bodies[slot];
    return body_is_solved(sim, slot) ? body_velocity_at(b, p)
                                     : vec3_scale(carried_by(b, p), 1 / sim->dt);
}

// It has no momentum of its own, or it would not stop when asked to. But what follows it closely
// must not have to speed it up again in each tick.
static void keep_pace(shoving *s, const press *p) {
    const float own = vec3_dot(s->sliding, p->normal), gap = p->contact->gap;
    if (!can_push(s, p) || own <= 0 || gap > CONTACT_MARGIN)
        return;
    const float theirs =
        vec3_dot(vec3_sub(velocity_at(s->sim, p->other, p->point), s->riding), p->normal) -
        max_f(vec3_dot(s->walking, p->normal), 0) - max_f(gap, 0) / s->sim->dt;
    s->kept = max_f(s->kept, min_f(theirs / own, 1));
}

bool character_take_shove(simulation *sim, uint32_t slot, vec3 *slip) {
    character *c = &characters_of(sim)->all[slot];
    const outset *start = &characters_of(sim)->outsets[slot];
    const body *b = &sim->bodies[slot], *ground = &sim->bodies[c->ground];
    const bool rides_dynamic = c->footing == FOOTING_GROUND && body_responds(sim, c->ground);
    const point foothold = point_add(start->center, c->foothold);
    shoving s = {sim, slot, c, start->riding, .walking = vec3_scale(c->stride, 1 / sim->dt)};
    vec3 carried = vec3_scale(start->riding, sim->dt);
    if (rides_dynamic) {
        const vec3 belt = character_belt_velocity(sim, c);
        carried = vec3_add_scaled(carried_by(ground, foothold), belt, sim->dt);
        s.riding = vec3_add(body_velocity_at(ground, point_add(foothold, carried)), belt);
    }
    s.sliding = vec3_sub(b->velocity, s.riding);
    each_press(&s, add_impulse);
    c->squeezed |= (s.total - vec3_length(s.sum)) / 2 >
                   CHARACTER_CRUSH_ACCELERATION * c->settings.mass * sim->dt;
    const float speed = vec3_length(s.sliding);
    // Were it given just its ground's velocity, its mass would feed each tremor of a light body.
    if (rides_dynamic && speed < (s.is_pressed ? CHARACTER_LEAST_SHOVE : TREMOR_SPEED))
        c->lag = s.sliding;
    if (!vec3_is_zero(c->crusher.normal) || (!s.is_pressed && vec3_is_zero(start->sliding)))
        return s.is_pressed;

    *slip = vec3_sub(b->translation, carried);
    if (vec3_length(*slip) < CHARACTER_LEAST_SHOVE * sim->dt)
        *slip = (vec3){0};
    if (speed < CHARACTER_LEAST_SHOVE)
        return true;
    const vec3 gain = vec3_sub(s.sliding, start->sliding), way = vec3_direction(s.sliding);
    if (vec3_dot(gain, s.impulse) > 0)
        c->shove = vec3_add(c->shove, gain);
    each_press(&s, keep_pace);
    if (s.kept > 0)
        c->knockback =
            vec3_add_scaled(vec3_scale(s.sliding, s.kept), way, max_f(vec3_dot(s.walking, way), 0));
    return true;
}
