// The sections of materials, shapes, bodies and joints: an entry for each slot, by ascending slot.
#include "server/features/contact/state.h"
#include "server/world/snapshot/archive.h"

#include <string.h>

typedef enum entry_state { ENTRY_UNUSED, ENTRY_EMPTY, ENTRY_PRESENT } entry_state;

// The portable state of one kind, and beside it the solver's caches for the same entries.
typedef struct section_pair {
    archive *archive;
    saved_kind kind;
    stream *state, *caches; // `caches` may be NULL
} section_pair;

#define SELF material

static const state_field material_fields[] = {STATE_WITH(friction, 0.6f), STATE(restitution),
                                              STATE(rolling_resistance)};
static const state_record material_state[] = {STATE_RECORD(material_fields, 3, NULL), {0}};

static void pass_body(const section_pair *p, uint32_t slot, saved_body *k) {
    pass_state(p->state, body_state, k, slot);
    if (saved_character(k))
        pass_state(p->state, character_state, saved_character(k), slot);
    pass_state(p->state, label_state, k, slot);
    if (!p->caches)
        return;
    pass_state(p->caches, body_caches, k, slot);
    for (uint32_t i = 0; i < k->pair_count; i++)
        pass_state(p->caches, pair_caches, &saved_pairs(k)[i], slot);
    for (uint32_t i = 0; i < k->contact_count; i++)
        pass_state(p->caches, contact_caches, &k->contacts[i], slot);
}

// What follows from the rest is not stored, and so need not be trusted.
static void complete_body(const section_pair *p, uint32_t slot, record *r) {
    saved_body *k = (saved_body *)r->contents;
    k->body.generation = r->generation;
    k->body.shape = r->shape;
    check_body(p->state, slot, k);
    if (!stream_ok(p->state))
        return;
    k->brief.mass = body_weigh(&k->body, &k->rare);
    if (p->caches)
        check_caches(p->caches, slot, k);
    else
        saved_body_reset_caches(k);
}

static void pass_contents(const section_pair *p, uint32_t slot, record *r) {
    void *contents = r->contents;
    if (p->kind == SAVED_MATERIALS) {
        pass_state(p->state, material_state, contents, slot);
    } else if (p->kind == SAVED_SHAPES) {
        uint32_t *state = contents;
        PASS(p->state, *state);
        if (*state == SHAPE_READY)
            pass_shape(p->archive, p->state, &r->shape);
        else
            stream_require(p->state, *state == SHAPE_BUILDING, "a shape is in no known state");
    } else if (p->kind == SAVED_BODIES) {
        pass_shape(p->archive, p->state, &r->shape);
        pass_body(p, slot, contents);
    } else {
        pass_state(p->state, joint_state, contents, slot);
        if (p->caches)
            pass_state(p->caches, joint_caches, contents, slot);
    }
}

static void write_entry(void *context, uint32_t slot, const record *saved) {
    const section_pair *p = context;
    record *r = (record *)saved;
    PASS(p->state, slot);
    PASS(p->state, (uint8_t){!r ? ENTRY_UNUSED : r->present ? ENTRY_PRESENT : ENTRY_EMPTY});
    if (!r)
        return;
    PASS(p->state, r->generation);
    PASS(p->state, r->spent);
    if (r->present && p->kind == SAVED_BODIES) {
        PASS(p->caches, ((saved_body *)r->contents)->pair_count);
        PASS(p->caches, ((saved_body *)r->contents)->contact_count);
    }
    if (r->present)
        pass_contents(p, slot, r);
}

// Zeroed, and with room for what is about to be read. NULL after a failure.
static record *make_record(const section_pair *p, bool present) {
    static const size_t sizes[SAVED_KINDS] = {[SAVED_MATERIALS] = sizeof(material),
                                              [SAVED_SHAPES] = sizeof(uint32_t),
                                              [SAVED_JOINTS] = sizeof(saved_joint)};
    const bool is_body = present && p->kind == SAVED_BODIES;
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
    const size_t size = is_body   ? saved_body_size(pairs, contacts) + sizeof(character)
                        : present ? sizes[p->kind]
                                  : 0;
    record *r = record_create(NULL, size);
    if (!r) {
        stream_got_memory(p->state, false);
        return NULL;
    }
    memset(r->contents, 0, size);
    r->present = present;
    if (is_body) {
        ((saved_body *)r->contents)->pair_count = pairs;
        ((saved_body *)r->contents)->contact_count = contacts;
    }
    return r;
}

static void complete(const section_pair *p, uint32_t slot, record *r) {
    stream_require(p->state,
                   p->kind == SAVED_MATERIALS ||
                       (r->generation != 0 && r->generation != PHYSD_ANY_GENERATION),
                   "slot %u has no generation", slot);
    if (p->kind == SAVED_MATERIALS) {
        check_material(p->state, slot, (material *)r->contents);
    } else if (p->kind == SAVED_BODIES) {
        complete_body(p, slot, r);
    } else if (p->kind == SAVED_JOINTS) {
        saved_joint *k = (saved_joint *)r->contents;
        k->joint.generation = r->generation;
        check_joint(p->state, slot, k);
        if (stream_ok(p->state))
            joint_configure(&k->joint, &k->controls);
    }
}

static void read_entry(const section_pair *p, record_tree *into) {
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
        pass_contents(p, slot, r);
        if (stream_ok(p->state))
            complete(p, slot, r);
    }
    stream_got_memory(p->state, record_tree_put(into, slot, r, NULL));
}

void pass_slots(archive *a, saved_world *m, const saved_world *base) {
    static const char *const names[SAVED_KINDS][2] = {
        [SAVED_MATERIALS] = {"materials"},
        [SAVED_SHAPES] = {"shapes"},
        [SAVED_BODIES] = {"bodies", "body caches"},
        [SAVED_JOINTS] = {"joints", "joint caches"},
    };
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++) {
        section_pair p = {a, kind, archive_section(a, names[kind][0]), NULL};
        p.caches = names[kind][1] ? archive_cache(a, names[kind][1]) : NULL;
        const record_tree before = base ? base->records[kind] : (record_tree){0};
        if (!a->reading) {
            record_tree_compare(m->records[kind], before, write_entry, &p);
            continue;
        }
        m->records[kind] = record_tree_copy(before);
        while (stream_left(p.state) > 0)
            read_entry(&p, &m->records[kind]);
    }
}
