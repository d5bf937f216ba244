// What must be true of a moment that was read. A checksum shows accidents; these stop a file that
// was made to harm the world. Settings are held to the limits of their orders. State may outgrow
// those in an honest run, so it is held only to what arithmetic can bear.
#include "proto/check.h"
#include "proto/limit.h"
#include "server/world/export.h"
#include "server/world/snapshot/archive.h"

#include <stdlib.h>
#include <string.h>

#define FAR 1e10f    // m, m/s and rad/s
#define MIGHTY 1e30f // N and N m
#define SOLVED 1e18f // no result of the solver is larger

static bool is_within(vec3 v, float limit) {
    return fabsf(v.x) <= limit && fabsf(v.y) <= limit && fabsf(v.z) <= limit;
}

static bool is_place(point p) {
    return fabs(p.x) <= (double)FAR && fabs(p.y) <= (double)FAR && fabs(p.z) <= (double)FAR;
}

static bool is_rotation(quat q) {
    return fabsf(vec3_length_squared(quat_vector(q)) + q.w * q.w - 1) < 1e-3f;
}

static void require_order(stream *s, const char *noun, uint32_t slot, order o) {
    physd_error cause = {0};
    if (stream_ok(s))
        stream_require(s, order_check(&o, &cause) == PHYSD_OK, "%s %u: %s", noun, slot,
                       cause.message);
}

// ---- Records ------------------------------------------------------------------------------------

void check_material(stream *s, uint32_t slot, const material *m) {
    require_order(s, "material", slot,
                  (order){.set_material = {OP_SET_MATERIAL, slot, m->friction, m->restitution,
                                           m->rolling_resistance}});
}

static bool has_sound_role(const kept_body *k) {
    const body *b = &k->body;
    const bool in_play = b->type != PHYSD_BODY_STATIC && !(b->flags & BODY_PARKED);
    return b->flags < BODY_FLAGS_END && k->quirks.lock_rotation <= 1 &&
           (b->type != PHYSD_BODY_DYNAMIC || shape_is_solid(&b->shape)) &&
           (in_play || !(k->standing & STANDING_AWAKE)) &&
           (!(k->standing & STANDING_LOADED) || b->type == PHYSD_BODY_DYNAMIC) &&
           (!(b->flags & (BODY_STEERED | BODY_CHARACTER)) || b->type == PHYSD_BODY_KINEMATIC) &&
           (!(b->flags & BODY_CHARACTER) || b->shape.type == PHYSD_SHAPE_CAPSULE) &&
           memchr(k->label.text, 0, sizeof k->label.text);
}

static bool has_sound_motion(const kept_body *k) {
    const body *b = &k->body;
    return is_place(b->center) && is_rotation(b->rotation) && is_within(b->velocity, FAR) &&
           is_within(b->angular_velocity, FAR) && is_within(k->load.force, MIGHTY) &&
           is_within(k->load.torque, MIGHTY) &&
           (!(b->flags & BODY_STEERED) ||
            (is_place(k->target.position) && is_rotation(k->target.rotation) &&
             k->target.ticks_left > 0));
}

void check_body(stream *s, uint32_t slot, const kept_body *k) {
    const physd_body_id id = {slot, PHYSD_ANY_GENERATION};
    if (!stream_require(s, has_sound_role(k), "body %u is of no possible kind", slot) ||
        !stream_require(s, has_sound_motion(k), "body %u has an impossible pose or motion", slot))
        return;
    physd_body_def def = export_body(k);
    def.shape = &(physd_shape_def){sizeof(physd_shape_def), PHYSD_SHAPE_SPHERE, .radius = 1};
    def.position = (point){0};
    def.velocity = def.angular_velocity = (vec3){0};
    require_order(s, "body", slot, (order){.add_body = {OP_ADD_BODY, id, def}});
    if (!(k->body.flags & BODY_CHARACTER))
        return;
    const character *c = &k->character;
    physd_character_def settings = export_character(k);
    settings.position = (point){0};
    require_order(s, "character", slot, (order){.add_character = {OP_ADD_CHARACTER, id, settings}});
    stream_require(s,
                   c->footing <= FOOTING_AIR && c->ground < LIMIT_SLOTS &&
                       is_within(c->ground_normal, 2) && fabsf(c->pushed) <= MIGHTY,
                   "character %u has an impossible footing", slot);
}

// These are the numbers that clients are shown. The solver sees to it that no other does harm.
static bool is_sound_contact(const contact *c) {
    bool is_sound = c->count >= 1 && c->count <= MANIFOLD_POINTS && is_within(c->normal, 2) &&
                    is_within((vec3){c->impulse, c->gap, c->approach}, SOLVED);
    for (uint32_t i = 0; i < MANIFOLD_POINTS; i++)
        is_sound &=
            is_within(c->points[i].anchor, FAR) && c->impulses[i] >= 0 && c->impulses[i] <= SOLVED;
    return is_sound;
}

void check_caches(stream *s, uint32_t slot, const kept_body *k) {
    const body *b = &k->body;
    stream_require(s,
                   is_rotation(b->previous_rotation) && is_within(b->translation, FAR) &&
                       b->turned >= 0 && b->turned <= FAR && is_within(b->box.min, 2 * FAR) &&
                       is_within(b->box.max, 2 * FAR) && aabb_overlaps(b->box, b->box),
                   "body %u has an impossible box or last motion", slot);
    uint64_t contacts = 0;
    for (uint32_t i = 0; i < k->pair_count; i++) {
        const kept_pair *p = &kept_pairs(k)[i];
        stream_require(s, p->a < LIMIT_SLOTS && (i == 0 || p->a > p[-1].a),
                       "the pairs of body %u are out of order", slot);
        contacts += p->contact_count;
    }
    stream_require(s, contacts == k->contact_count, "body %u miscounts its contacts", slot);
    for (uint32_t i = 0; i < k->contact_count; i++)
        stream_require(s, is_sound_contact(&k->contacts[i]), "a contact of body %u is impossible",
                       slot);
}

void check_joint(stream *s, uint32_t slot, const kept_joint *k) {
    physd_joint_def def = export_joint(k);
    stream_require(s,
                   is_rotation(def.rotation_a) && is_rotation(def.rotation_b) &&
                       is_within(def.position_a, FAR) && is_within(def.position_b, FAR) &&
                       def.a.slot < LIMIT_SLOTS && def.b.slot < LIMIT_SLOTS &&
                       def.a.slot != def.b.slot && def.lower <= def.upper &&
                       k->controls.settings.collide <= 1 &&
                       (def.type != PHYSD_JOINT_DISTANCE || (def.length >= 0 && def.length <= FAR)),
                   "joint %u has impossible ends or limits", slot);
    stream_require(s,
                   is_within(k->joint.force, SOLVED) && is_within(k->joint.torque, SOLVED) &&
                       fabsf(k->joint.coordinate) <= SOLVED,
                   "joint %u has an impossible load", slot);
    def.position_a = def.position_b = (vec3){0};
    def.length = PHYSD_NONE; // measured, not given, it can pass its limit
    require_order(s, "joint", slot,
                  (order){.add_joint = {OP_ADD_JOINT, {slot, PHYSD_ANY_GENERATION}, def}});
}

// ---- The whole ----------------------------------------------------------------------------------

typedef struct survey {
    stream *stream;
    moment *moment;
    shelf_kind kind;
    uint32_t *rings; // by slot: 1 + the lowest slot of its sleeping island, or 0
} survey;

static const kept_body *body_in(const survey *s, uint32_t slot) {
    return slot < LIMIT_SLOTS ? record_contents(shelf_get(s->moment->shelves[SHELF_BODIES], slot))
                              : NULL;
}

static void note_slot(void *context, uint32_t slot, const record *r) {
    const survey *s = context;
    if (r->present)
        s->moment->needs.slots[s->kind] = slot + 1;
}

static void follow_ring(const survey *s, uint32_t first) {
    for (uint32_t slot = first;;) {
        s->rings[slot] = first + 1;
        slot = body_in(s, slot)->body.next_sleeper;
        const kept_body *next = body_in(s, slot);
        if (slot == first ||
            !stream_require(s->stream, next && kept_body_sleeps(next) && !s->rings[slot],
                            "body %u sleeps in no whole island", first))
            return;
    }
}

static void survey_pair(const survey *s, uint32_t slot, const body *b, const kept_pair *p) {
    const kept_body *other = body_in(s, p->a);
    const bool convex = other && shape_is_convex(&other->body.shape) && shape_is_convex(&b->shape);
    const uint32_t most = p->sensor ? 0 : convex ? 1 : MANIFOLDS_PER_PAIR;
    stream_require(s->stream,
                   other && pair_roles_fit(&other->body, p->a, b, slot) &&
                       p->sensor == !!(other->body.flags & BODY_SENSOR) &&
                       p->contact_count <= most && p->has_extra == (most > 1),
                   "bodies %u and %u cannot be a pair", p->a, slot);
    s->moment->needs.pairs++;
    s->moment->needs.extra_pairs += most > 1;
}

static void survey_body(void *context, uint32_t slot, const record *r) {
    const survey *s = context;
    const kept_body *k = record_contents(r);
    if (!k)
        return;
    if (kept_body_sleeps(k) && !s->rings[slot])
        follow_ring(s, slot);
    for (uint32_t i = 0; i < k->pair_count; i++)
        survey_pair(s, slot, &k->body, &kept_pairs(k)[i]);
    uint32_t *slots = &s->moment->needs.slots[SHELF_BODIES];
    *slots = max_u32(*slots, k->character.ground + 1); // which may have been removed
}

static void survey_joint(void *context, uint32_t slot, const record *r) {
    const survey *s = context;
    const kept_joint *k = record_contents(r);
    if (!k)
        return;
    const uint32_t a = k->joint.ends[0].body, b = k->joint.ends[1].body;
    const kept_body *first = body_in(s, a), *second = body_in(s, b);
    stream_require(
        s->stream,
        first && second &&
            (first->brief.mass == 0 || second->brief.mass == 0 || s->rings[a] == s->rings[b]),
        "joint %u ties bodies that are missing or in two islands", slot);
}

static void survey_forces(const survey *s) {
    const moment *m = s->moment;
    for (uint32_t i = 0; i < m->lasting_force_count; i++) {
        const lasting_force *f = &m->lasting_forces[i];
        const kept_body *k = body_in(s, f->slot);
        stream_require(s->stream,
                       k && k->brief.mass > 0 && f->ticks_left > 0 && is_within(f->force, MIGHTY) &&
                           is_within(f->torque, MIGHTY),
                       "the force on body %u is impossible", f->slot);
    }
    s->moment->needs.lasting_forces = m->lasting_force_count;
}

void check_moment(stream *s, moment *m) {
    const environment *e = &m->environment;
    require_order(s, "moment", 0, (order){.set_gravity = {OP_SET_GRAVITY, e->gravity}});
    require_order(
        s, "moment", 0,
        (order){.set_speed_caps = {OP_SET_SPEED_CAPS, e->max_speed, e->max_angular_speed}});
    require_order(s, "moment", 0,
                  (order){.set_bounds = {OP_SET_BOUNDS, e->bounds_min, e->bounds_max}});
    if (!stream_ok(s))
        return;
    survey all = {.stream = s, .moment = m};
    for (all.kind = 0; all.kind < SHELVES; all.kind++)
        shelf_visit(m->shelves[all.kind], note_slot, &all);
    all.rings = calloc((size_t)m->needs.slots[SHELF_BODIES] + 1, sizeof *all.rings);
    if (!all.rings) {
        stream_got_memory(s, false);
        return;
    }
    shelf_visit(m->shelves[SHELF_BODIES], survey_body, &all);
    shelf_visit(m->shelves[SHELF_JOINTS], survey_joint, &all);
    survey_forces(&all);
    free(all.rings);
}
