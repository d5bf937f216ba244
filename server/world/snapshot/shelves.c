// The sections that hold a moment's shelves: an entry for each slot, by ascending slot.
#include "proto/limit.h"
#include "server/world/snapshot/archive.h"

#include <string.h>

typedef enum entry_state { ENTRY_UNUSED, ENTRY_EMPTY, ENTRY_PRESENT } entry_state;

// A shelf's portable state, and beside it the solver's caches for the same entries.
typedef struct passage {
    archive *archive;
    shelf_kind kind;
    stream *state, *caches; // `caches` may be NULL
} passage;

// ---- Bodies -------------------------------------------------------------------------------------

static void pass_body_settings(stream *s, body *b, body_quirks *q) {
    PASS(s, b->type);
    PASS(s, b->flags);
    PASS(s, q->mass);
    PASS(s, b->density);
    PASS(s, q->center_offset);
    PASS(s, q->inertia);
    PASS(s, q->locks);
    PASS(s, q->lock_rotation);
    PASS(s, b->material.friction);
    PASS(s, b->material.restitution);
    PASS(s, b->material.rolling_resistance);
    PASS(s, b->linear_damping);
    PASS(s, b->angular_damping);
    PASS(s, b->gravity_scale);
    PASS(s, q->surface_velocity);
    PASS(s, q->impact_threshold);
    PASS(s, b->layer);
    PASS(s, b->mask);
    PASS(s, b->user);
}

static void pass_character(stream *s, character *c) {
    PASS(s, c->settings.radius);
    PASS(s, c->settings.height);
    PASS(s, c->settings.step_height);
    PASS(s, c->settings.max_slope_degrees);
    PASS(s, c->settings.snap_distance);
    PASS(s, c->settings.push_force);
    PASS(s, c->pushed);
    PASS(s, c->footing);
    PASS(s, c->ground);
    PASS(s, c->ground_generation);
    PASS(s, c->ground_normal);
}

// Passes some bits of a word as a byte.
static void pass_bits(stream *s, uint32_t *word, uint8_t bits) {
    uint8_t byte = (uint8_t)(*word & bits);
    PASS(s, byte);
    if (s->reading)
        *word |= byte & bits;
}

static void pass_body_state(stream *s, kept_body *k) {
    body *b = &k->body;
    pass_body_settings(s, b, &k->quirks);
    PASS(s, b->center);
    PASS(s, b->rotation);
    PASS(s, b->velocity);
    PASS(s, b->angular_velocity);
    PASS(s, b->teleports);
    PASS(s, b->calm_ticks);
    pass_bits(s, &k->standing, STANDING_AWAKE | STANDING_LOADED);
    if (kept_body_sleeps(k))
        PASS(s, b->next_sleeper);
    if (b->calm_ticks > 0 && b->type == PHYSD_BODY_DYNAMIC) {
        PASS(s, k->calm.shift);
        PASS(s, k->calm.turn);
    }
    if (k->standing & STANDING_LOADED) {
        PASS(s, k->load.force);
        PASS(s, k->load.torque);
    }
    if (b->flags & BODY_STEERED) {
        PASS(s, k->target.position);
        PASS(s, k->target.rotation);
        PASS(s, k->target.ticks_left);
    }
    if (b->flags & BODY_CHARACTER)
        pass_character(s, &k->character);
    if (b->flags & BODY_LABELLED)
        PASS(s, k->label.text);
}

static void pass_contact(stream *s, contact *c) {
    PASS(s, c->count);
    pass_bool(s, &c->heeded);
    pass_bool(s, &c->conveys);
    PASS(s, c->impulse);
    PASS(s, c->gap);
    PASS(s, c->approach);
    PASS(s, c->closing);
    PASS(s, c->normal);
    PASS(s, c->offset);
    PASS(s, c->friction);
    PASS(s, c->restitution);
    PASS(s, c->rolling_arm);
    PASS(s, c->belt_velocity);
    PASS(s, c->points);
    PASS(s, c->impulses);
    PASS(s, c->slide_impulse);
    PASS(s, c->twist_impulse);
    PASS(s, c->roll_impulse);
}

static void pass_body_caches(stream *s, kept_body *k) {
    body *b = &k->body;
    pass_bits(s, &k->standing, STANDING_STIRRED | STANDING_NUDGED | STANDING_BOXED);
    PASS(s, b->previous_rotation);
    PASS(s, b->translation);
    PASS(s, b->turned);
    PASS(s, b->travel);
    PASS(s, k->brief.horizon);
    PASS(s, b->box_expiry);
    PASS(s, b->box);
    PASS(s, b->paired_box);
    for (kept_pair *p = kept_pairs(k); p < kept_pairs(k) + k->pair_count; p++) {
        PASS(s, p->a);
        PASS(s, p->contact_count);
        pass_bool(s, &p->sensor);
        pass_bool(s, &p->touching);
        pass_bool(s, &p->has_extra);
        PASS(s, p->expiry);
        PASS(s, p->cache.feature);
    }
    for (uint32_t i = 0; i < k->contact_count; i++)
        pass_contact(s, &k->contacts[i]);
}

// What follows from the rest is not stored, and so need not be trusted.
static void complete_body(const passage *p, uint32_t slot, record *r) {
    kept_body *k = (kept_body *)r->contents;
    k->body.generation = r->generation;
    k->body.shape = r->shape;
    check_body(p->state, slot, k);
    if (!stream_ok(p->state))
        return;
    k->brief.mass = body_weigh(&k->body, &k->quirks);
    if (p->caches)
        check_caches(p->caches, slot, k);
    else
        kept_body_start_afresh(k);
}

// ---- Joints -------------------------------------------------------------------------------------

static void pass_joint_state(stream *s, kept_joint *k) {
    joint *j = &k->joint;
    PASS(s, j->type);
    for (uint32_t side = 0; side < 2; side++) {
        PASS(s, j->ends[side].body);
        PASS(s, j->ends[side].position);
        PASS(s, *(side ? &j->ends[1].rotation : &k->controls.unsteered));
    }
    PASS(s, k->controls.settings);
    PASS(s, j->force);
    PASS(s, j->torque);
    PASS(s, j->coordinate);
}

static void pass_joint_caches(stream *s, kept_joint *k) {
    PASS(s, k->joint.firmness);
    PASS(s, k->joint.impulses);
    for (uint32_t i = 0; i < JOINT_AXES; i++)
        PASS(s, k->controls.axes[i].impulses);
}

// ---- Entries ------------------------------------------------------------------------------------

static void pass_contents(const passage *p, record *r) {
    void *contents = r->contents;
    if (p->kind == SHELF_MATERIALS) {
        material *m = contents;
        PASS(p->state, m->friction);
        PASS(p->state, m->restitution);
        PASS(p->state, m->rolling_resistance);
    } else if (p->kind == SHELF_SHAPES) {
        uint32_t *state = contents;
        PASS(p->state, *state);
        if (*state == SHAPE_READY)
            pass_shape(p->archive, p->state, &r->shape);
        else
            stream_require(p->state, *state == SHAPE_BUILDING, "a shape is in no known state");
    } else if (p->kind == SHELF_BODIES) {
        pass_shape(p->archive, p->state, &r->shape);
        pass_body_state(p->state, contents);
        if (p->caches)
            pass_body_caches(p->caches, contents);
    } else {
        pass_joint_state(p->state, contents);
        if (p->caches)
            pass_joint_caches(p->caches, contents);
    }
}

static void write_entry(void *context, uint32_t slot, const record *kept) {
    const passage *p = context;
    record *r = (record *)kept;
    PASS(p->state, slot);
    PASS(p->state, (uint8_t){!r ? ENTRY_UNUSED : r->present ? ENTRY_PRESENT : ENTRY_EMPTY});
    if (!r)
        return;
    PASS(p->state, r->generation);
    PASS(p->state, r->spent);
    if (r->present && p->kind == SHELF_BODIES) {
        PASS(p->caches, ((kept_body *)r->contents)->pair_count);
        PASS(p->caches, ((kept_body *)r->contents)->contact_count);
    }
    if (r->present)
        pass_contents(p, r);
}

// Zeroed, and with room for what is about to be read. NULL after a failure.
static record *make_record(const passage *p, bool present) {
    static const size_t sizes[SHELVES] = {[SHELF_MATERIALS] = sizeof(material),
                                          [SHELF_SHAPES] = sizeof(uint32_t),
                                          [SHELF_JOINTS] = sizeof(kept_joint)};
    const bool is_body = present && p->kind == SHELF_BODIES;
    uint32_t pairs = 0, contacts = 0;
    if (is_body && p->caches) {
        PASS(p->caches, pairs);
        PASS(p->caches, contacts);
        if (!stream_require(p->caches,
                            (uint64_t)pairs * 16 + (uint64_t)contacts * 128 <=
                                stream_left(p->caches),
                            "it ends too soon"))
            return NULL;
    }
    const size_t size = is_body ? kept_body_size(pairs, contacts) : present ? sizes[p->kind] : 0;
    record *r = record_create(NULL, size);
    if (!r) {
        stream_got_memory(p->state, false);
        return NULL;
    }
    memset(r->contents, 0, size);
    r->present = present;
    if (is_body) {
        ((kept_body *)r->contents)->pair_count = pairs;
        ((kept_body *)r->contents)->contact_count = contacts;
    }
    return r;
}

static void complete(const passage *p, uint32_t slot, record *r) {
    stream_require(p->state,
                   p->kind == SHELF_MATERIALS ||
                       (r->generation != 0 && r->generation != PHYSD_ANY_GENERATION),
                   "slot %u has no generation", slot);
    if (p->kind == SHELF_MATERIALS) {
        check_material(p->state, slot, (material *)r->contents);
    } else if (p->kind == SHELF_BODIES) {
        complete_body(p, slot, r);
    } else if (p->kind == SHELF_JOINTS) {
        kept_joint *k = (kept_joint *)r->contents;
        k->joint.generation = r->generation;
        check_joint(p->state, slot, k);
        if (stream_ok(p->state))
            joint_configure(&k->joint, &k->controls);
    }
}

static void read_entry(const passage *p, shelf *into) {
    uint32_t slot;
    uint8_t state;
    PASS(p->state, slot);
    PASS(p->state, state);
    if (!stream_require(p->state, slot < LIMIT_SLOTS && state <= ENTRY_PRESENT,
                        "an entry is impossible"))
        return;
    record *r = state == ENTRY_UNUSED ? NULL : make_record(p, state == ENTRY_PRESENT);
    if (r) {
        PASS(p->state, r->generation);
        PASS(p->state, r->spent);
    }
    if (r && r->present) {
        pass_contents(p, r);
        complete(p, slot, r);
    }
    stream_got_memory(p->state, shelf_put(into, slot, r, NULL));
}

void pass_shelves(archive *a, moment *m, const moment *base) {
    static const char *const names[SHELVES][2] = {
        [SHELF_MATERIALS] = {"materials"},
        [SHELF_SHAPES] = {"shapes"},
        [SHELF_BODIES] = {"bodies", "body caches"},
        [SHELF_JOINTS] = {"joints", "joint caches"},
    };
    for (uint32_t kind = 0; kind < SHELVES; kind++) {
        passage p = {a, kind, archive_section(a, names[kind][0]), NULL};
        p.caches = names[kind][1] ? archive_cache(a, names[kind][1]) : NULL;
        const shelf before = base ? base->shelves[kind] : (shelf){0};
        if (!a->reading) {
            shelf_compare(m->shelves[kind], before, write_entry, &p);
            continue;
        }
        m->shelves[kind] = shelf_copy(before);
        while (stream_left(p.state) > 0)
            read_entry(&p, &m->shelves[kind]);
    }
}
