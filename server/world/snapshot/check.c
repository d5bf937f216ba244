// What must be true of a world that was read, beyond the limits of each field in its table. A
// checksum shows accidents; these stop a file that was made to harm the world. Settings are held to
// the limits of their orders.
#include "proto/check.h"
#include "server/world/snapshot/archive.h"

#include <stdlib.h>

static bool require_order(stream *s, const char *noun, uint32_t slot, order o) {
    physd_error cause = {0};
    return stream_ok(s) && stream_require(s, order_check(&o, &cause) == PHYSD_OK, "%s %u: %s", noun,
                                          slot, cause.message);
}

// ---- Records ------------------------------------------------------------------------------------

void check_material(stream *s, uint32_t slot, const material *m) {
    require_order(s, "material", slot,
                  (order){.set_material = {OP_SET_MATERIAL, slot, m->friction, m->restitution,
                                           m->rolling_resistance}});
}

bool check_body(stream *s, uint32_t slot, const saved_body *k) {
    const physd_body_id id = {slot, PHYSD_ANY_GENERATION};
    if (!stream_require(s, saved_body_is_sound(k), "body %u is of no possible kind", slot))
        return false;
    physd_body_def def = body_definition(&k->body, k->rare, &k->label);
    def.shape = &(physd_shape_def){sizeof(physd_shape_def), PHYSD_SHAPE_SPHERE, .radius = 1};
    def.medium = medium_definition(&k->rare.medium, &(physd_medium_def){0});
    def.position = (point){0};
    def.velocity = def.angular_velocity = (vec3){0};
    require_order(s, "body", slot, (order){.add_body = {OP_ADD_BODY, id, def}});
    if (!(k->body.flags & BODY_CHARACTER))
        return stream_ok(s);
    physd_character_def settings = character_definition(k);
    settings.position = (point){0};
    return require_order(s, "character", slot,
                         (order){.add_character = {OP_ADD_CHARACTER, id, settings}});
}

void check_caches(stream *s, uint32_t slot, const saved_body *k) {
    stream_require(s, aabb_overlaps(k->body.box, k->body.box), "body %u has an impossible box",
                   slot);
    uint64_t contacts = 0;
    for (uint32_t i = 0; i < k->pair_count; i++) {
        const saved_pair *p = &saved_pairs(k)[i];
        stream_require(s, i == 0 || p->a > p[-1].a, "the pairs of body %u are out of order", slot);
        contacts += p->contact_count;
    }
    stream_require(s, contacts == k->contact_count, "body %u miscounts its contacts", slot);
}

bool check_joint(stream *s, uint32_t slot, const saved_joint *k) {
    stream_require(s, saved_joint_is_sound(k), "joint %u has impossible ends or limits", slot);
    physd_axis_def axes[GENERIC_AXES];
    physd_joint_def def = joint_definition(k, axes);
    def.position_a = def.position_b = (vec3){0};
    def.length = PHYSD_NONE; // measured, not given, it can pass its limit
    return require_order(s, "joint", slot,
                         (order){.add_joint = {OP_ADD_JOINT, {slot, PHYSD_ANY_GENERATION}, def}});
}

bool check_vehicle(stream *s, uint32_t slot, const vehicle *v) {
    vehicle_def_room room;
    const drive_order drive = vehicle_drive_order(v, slot);
    return require_order(s, "vehicle", slot, (order){.drive = drive}) &&
           require_order(s, "vehicle", slot,
                         (order){.add_vehicle = {OP_ADD_VEHICLE, drive.vehicle,
                                                 vehicle_definition(v, &room)}});
}

// ---- The whole ----------------------------------------------------------------------------------

typedef struct survey {
    stream *stream;
    saved_world *saved;
    saved_kind kind;
    uint32_t *rings; // by slot: 1 + the lowest slot of its sleeping island, or 0
} survey;

static const saved_body *body_in(const survey *s, uint32_t slot) {
    return slot < LIMIT_SLOTS
               ? record_contents(record_tree_get(s->saved->records[SAVED_BODIES], slot))
               : NULL;
}

static void count_slot(void *context, uint32_t slot, const record *r) {
    const survey *s = context;
    if (r->present)
        s->saved->needs.slots[s->kind] = slot + 1;
}

static void follow_ring(const survey *s, uint32_t first) {
    for (uint32_t slot = first;;) {
        s->rings[slot] = first + 1;
        slot = body_in(s, slot)->body.next_sleeper;
        const saved_body *next = body_in(s, slot);
        if (slot == first ||
            !stream_require(s->stream, next && saved_body_sleeps(next) && !s->rings[slot],
                            "body %u sleeps in no whole island", first))
            return;
    }
}

static void survey_pair(const survey *s, uint32_t slot, const body *b, const saved_pair *p) {
    const saved_body *other = body_in(s, p->a);
    const bool convex =
        other && shape_is_one_part(&other->body.shape) && shape_is_one_part(&b->shape);
    const uint32_t most = p->sensor ? 0 : convex ? 1 : MANIFOLDS_PER_PAIR;
    stream_require(s->stream,
                   other && pair_roles_fit(&other->body, p->a, b, slot) &&
                       p->sensor == !!(other->body.flags & BODY_SENSOR) &&
                       p->contact_count <= most && p->has_extra == (most > 1),
                   "bodies %u and %u cannot be a pair", p->a, slot);
    s->saved->needs.pairs++;
    s->saved->needs.extra_pairs += most > 1;
}

static void survey_mount(const survey *s, uint32_t slot, const saved_body *k) {
    const vehicle *v =
        record_contents(record_tree_get(s->saved->records[SAVED_VEHICLES], k->rare.vehicle - 1));
    stream_require(s->stream, v && v->body == slot && k->body.type == PHYSD_BODY_DYNAMIC,
                   "body %u cannot have vehicle %u", slot, k->rare.vehicle - 1);
}

static void survey_body(void *context, uint32_t slot, const record *r) {
    const survey *s = context;
    const saved_body *k = record_contents(r);
    if (!k)
        return;
    if (saved_body_sleeps(k) && !s->rings[slot])
        follow_ring(s, slot);
    if (k->rare.vehicle)
        survey_mount(s, slot, k);
    for (uint32_t i = 0; i < k->pair_count; i++)
        survey_pair(s, slot, &k->body, &saved_pairs(k)[i]);
    uint32_t *slots = &s->saved->needs.slots[SAVED_BODIES];
    if (saved_character(k)) // whose ground may have been removed
        *slots = max_u32(*slots, saved_character(k)->ground + 1);
}

static void survey_joint(void *context, uint32_t slot, const record *r) {
    const survey *s = context;
    const saved_joint *k = record_contents(r);
    if (!k)
        return;
    const uint32_t a = k->joint.ends[0].body, b = k->joint.ends[1].body;
    const saved_body *first = body_in(s, a), *second = body_in(s, b);
    stream_require(
        s->stream,
        first && second &&
            (first->brief.mass == 0 || second->brief.mass == 0 || s->rings[a] == s->rings[b]),
        "joint %u ties bodies that are missing or in two islands", slot);
    for (uint32_t side = 0; k->joint.type == PHYSD_JOINT_GEAR && side < 2; side++) {
        const record *on =
            record_tree_get(s->saved->records[SAVED_JOINTS], k->controls.geared[side]);
        stream_require(s->stream, saved_gear_fits(k, side, record_contents(on)),
                       "gear %u lacks a joint to turn", slot);
    }
}

static void survey_ignored(void *context, uint32_t index, const record *r) {
    const survey *s = context;
    const ignored_pair *p = record_contents(r);
    if (!p)
        return;
    stream_require(s->stream, p->a < p->b && body_in(s, p->a) && body_in(s, p->b),
                   "ignored pair %u lacks a body", index);
    s->saved->ignored_count++;
}

static void survey_vehicle(void *context, uint32_t slot, const record *r) {
    const survey *s = context;
    const vehicle *v = record_contents(r);
    const saved_body *k = v ? body_in(s, v->body) : NULL;
    stream_require(s->stream, !v || (k && k->rare.vehicle == slot + 1), "vehicle %u lacks its body",
                   slot);
}

static void survey_forces(const survey *s) {
    const saved_world *m = s->saved;
    for (uint32_t i = 0; i < m->lasting_force_count; i++) {
        const lasting_force *f = &m->lasting_forces[i];
        const saved_body *k = body_in(s, f->slot);
        stream_require(s->stream, k && k->brief.mass > 0, "the force on body %u is impossible",
                       f->slot);
    }
    s->saved->needs.lasting_forces = m->lasting_force_count;
}

void check_world(stream *s, saved_world *m) {
    const environment *e = &m->environment;
    require_order(s, "world", 0, (order){.set_gravity = {OP_SET_GRAVITY, e->gravity}});
    require_order(
        s, "world", 0,
        (order){.set_speed_caps = {OP_SET_SPEED_CAPS, e->max_speed, e->max_angular_speed}});
    require_order(s, "world", 0,
                  (order){.set_bounds = {OP_SET_BOUNDS, e->bounds_min, e->bounds_max}});
    if (!stream_ok(s))
        return;
    survey all = {.stream = s, .saved = m};
    for (all.kind = 0; all.kind < SAVED_KINDS; all.kind++)
        record_tree_visit(m->records[all.kind], count_slot, &all);
    all.rings = calloc((size_t)m->needs.slots[SAVED_BODIES] + 1, sizeof *all.rings);
    if (!all.rings) {
        stream_got_memory(s, false);
        return;
    }
    record_tree_visit(m->records[SAVED_BODIES], survey_body, &all);
    record_tree_visit(m->records[SAVED_JOINTS], survey_joint, &all);
    record_tree_visit(m->records[SAVED_IGNORED], survey_ignored, &all);
    record_tree_visit(m->records[SAVED_VEHICLES], survey_vehicle, &all);
    survey_forces(&all);
    free(all.rings);
}
