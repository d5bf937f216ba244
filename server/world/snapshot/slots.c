// The sections of materials, shapes, bodies, joints and vehicles: an entry for each slot, by
// ascending slot.
#include "proto/rules.h"
#include "server/features/contact/state.h"
#include "server/world/snapshot/archive.h"

#include <string.h>

typedef enum entry_state { ENTRY_UNUSED, ENTRY_EMPTY, ENTRY_PRESENT } entry_state;

// The portable state of one kind, and beside it the solver's caches for the same entries.
typedef struct section_pair {
    archive *archive;
    uint32_t kind;          // a saved_kind, or one of the history's
    stream *state, *caches; // `caches` may be NULL
} section_pair;

#define SELF material

static const state_field material_fields[] = {STATE_WITH(friction, 0.6f), STATE(restitution),
                                              STATE(rolling_resistance)};
const state_record material_state[] = {STATE_RECORD(material_fields, 3, NULL), {0}};

#undef SELF
#define SELF ignored_pair

static const state_field ignored_fields[] = {STATE(a), STATE(b)};
static const state_record ignored_state[] = {STATE_RECORD(ignored_fields, 2, NULL), {0}};

#undef SELF
#define SELF body_motion

static const state_field occupant_fields[] = {STATE(generation)};

static const state_field motion_fields[] = {
    STATE(center, WITHIN(MAX_LENGTH)),
    STATE_WITH(rotation, {.w = 1}),
    STATE(velocity, WITHIN(MAX_LENGTH)),
    STATE(angular_velocity, WITHIN(MAX_LENGTH)),
    STATE(radius, RANGE(0, MAX_LENGTH)),
    STATE(teleports),
    STATE(flags),
};

static bool is_occupied(const void *m) {
    return ((const body_motion *)m)->generation;
}

static const state_record motion_state[] = {
    STATE_RECORD(occupant_fields, 0, NULL), STATE_RECORD(motion_fields, 0, is_occupied), {0}};

// ---- What an occupied slot holds ----------------------------------------------------------------

// Each of these passes a record's contents. After reading them, it checks them and works out what
// follows from them, which is not stored and so need not be trusted.
static bool has_read(const section_pair *p) {
    return p->state->reading && stream_ok(p->state);
}

static void pass_material(const section_pair *p, uint32_t slot, record *r) {
    pass_state(p->state, material_state, r->contents, slot);
    if (has_read(p))
        check_material(p->state, slot, (material *)r->contents);
}

static void pass_shared_shape(const section_pair *p, uint32_t slot, record *r) {
    uint32_t *state = (uint32_t *)r->contents;
    PASS(p->state, *state);
    if (*state == SHAPE_READY)
        pass_shape(p->archive, p->state, &r->shape);
    else
        stream_require(p->state, *state == SHAPE_BUILDING, "shape %u is in no known state", slot);
}

static void pass_body(const section_pair *p, uint32_t slot, record *r) {
    saved_body *k = (saved_body *)r->contents;
    shape given = body_given_shape(&k->body, &k->rare);
    pass_shape(p->archive, p->state, p->state->reading ? &r->shape : &given);
    pass_state(p->state, body_state, k, slot);
    if (saved_character(k))
        pass_state(p->state, character_state, saved_character(k), slot);
    pass_state(p->state, label_state, k, slot);
    pass_state(p->caches, body_caches, k, slot);
    for (uint32_t i = 0; i < k->pair_count; i++)
        pass_state(p->caches, pair_caches, &saved_pairs(k)[i], slot);
    for (uint32_t i = 0; i < k->contact_count; i++)
        pass_state(p->caches, contact_caches, &k->contacts[i], slot);
    if (!has_read(p))
        return;
    k->body.generation = r->generation;
    if (!require_scale(p->state, &r->shape, k->rare.scale))
        return;
    body_take_shape(&k->body, &k->rare, &r->shape);
    if (!check_body(p->state, slot, k))
        return;
    k->brief.mass = body_weigh(&k->body, &k->rare);
    if (p->caches)
        check_caches(p->caches, slot, k);
    else
        saved_body_reset_caches(k);
}

static void pass_joint(const section_pair *p, uint32_t slot, record *r) {
    saved_joint *k = (saved_joint *)r->contents;
    pass_state(p->state, joint_state, k, slot);
    pass_state(p->caches, joint_caches, k, slot);
    if (!has_read(p) || !check_joint(p->state, slot, k))
        return;
    k->joint.generation = r->generation;
    joint_configure(&k->joint, &k->controls);
}

static void pass_ignored(const section_pair *p, uint32_t index, record *r) {
    pass_state(p->state, ignored_state, r->contents, index);
}

static void pass_vehicle(const section_pair *p, uint32_t slot, record *r) {
    vehicle *v = (vehicle *)r->contents;
    vehicle_settings *s = &v->settings;
    pass_state(p->state, vehicle_state, v, slot);
    if (!stream_ok(p->state)) // nor may its counts be
        return;
    FOR_EACH_WHEEL (w, v)
        pass_state(p->state, wheel_state, w, slot);
    for (uint32_t i = 0; i < s->def.differentials.count; i++)
        pass_state(p->state, differential_state, &s->differentials[i], slot);
    for (uint32_t i = 0; i < s->def.anti_roll_bars.count; i++)
        pass_state(p->state, bar_state, &s->bars[i], slot);
    if (!has_read(p) || !check_vehicle(p->state, slot, v))
        return;
    v->generation = r->generation;
    vehicle_configure(v);
    stream_require(p->state, saved_vehicle_is_sound(v), "vehicle %u is in a gear that it lacks",
                   slot);
}

static void pass_motions(const section_pair *p, uint32_t page, record *r) {
    for (uint32_t i = 0; i < PAGE_MOTIONS; i++)
        pass_state(p->state, motion_state, (body_motion *)r->contents + i, page * PAGE_MOTIONS + i);
}

static void pass_force(const section_pair *p, uint32_t index, record *r) {
    pass_state(p->state, lasting_force_state, r->contents, index);
}

static void pass_contact(const section_pair *p, uint32_t index, record *r) {
    kept_contact *k = (kept_contact *)r->contents;
    PASS(p->state, k->a);
    PASS(p->state, k->b);
    pass_state(p->state, contact_caches, &k->saved, index);
}

static const struct {
    const char *section, *cache_section;
    size_t size; // without a body's pairs
    void (*pass)(const section_pair *p, uint32_t slot, record *r);
} kinds[] = {
    [SAVED_MATERIALS] = {"materials", NULL, sizeof(material), pass_material},
    [SAVED_SHAPES] = {"shapes", NULL, sizeof(uint32_t), pass_shared_shape},
    [SAVED_BODIES] = {"bodies", "body caches", sizeof(saved_body) + sizeof(character), pass_body},
    [SAVED_JOINTS] = {"joints", "joint caches", sizeof(saved_joint), pass_joint},
    [SAVED_IGNORED] = {"ignored pairs", NULL, sizeof(ignored_pair), pass_ignored},
    [SAVED_VEHICLES] = {"vehicles", NULL, sizeof(vehicle), pass_vehicle},
    [PAST_MOTIONS] = {NULL, NULL, PAGE_MOTIONS * sizeof(body_motion), pass_motions},
    [PAST_FORCES] = {NULL, NULL, sizeof(lasting_force), pass_force},
    [KEPT_CONTACTS] = {NULL, NULL, sizeof(kept_contact), pass_contact},
};

// ---- Entries ------------------------------------------------------------------------------------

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
        kinds[p->kind].pass(p, slot, r);
}

// Zeroed, and with room for what is about to be read. NULL after a failure.
static record *make_record(const section_pair *p, bool present) {
    const bool has_pairs = present && p->kind == SAVED_BODIES && p->caches;
    uint32_t pairs = 0, contacts = 0;
    if (has_pairs) {
        PASS(p->caches, pairs);
        PASS(p->caches, contacts);
        const uint64_t least = (uint64_t)pairs * 16 + (uint64_t)contacts * 128; // in the file
        if (!stream_require(p->caches, least <= stream_left(p->caches), "it ends too soon"))
            return NULL;
    }
    const size_t size = (present ? kinds[p->kind].size : 0) + pairs * sizeof(saved_pair) +
                        contacts * sizeof(saved_contact);
    record *r = record_create(NULL, size);
    if (!r) {
        stream_got_memory(p->state, false);
        return NULL;
    }
    memset(r->contents, 0, size);
    r->present = present;
    if (has_pairs) {
        ((saved_body *)r->contents)->pair_count = pairs;
        ((saved_body *)r->contents)->contact_count = contacts;
    }
    return r;
}

// The history has no record of an empty slot.
static void read_entry(const section_pair *p, uint32_t slot, bool may_be_empty, record_tree *into) {
    uint8_t state;
    PASS(p->state, state);
    if (!stream_require(p->state,
                        slot < LIMIT_SLOTS && state <= ENTRY_PRESENT &&
                            (may_be_empty || state != ENTRY_EMPTY),
                        "an entry is impossible"))
        return;
    record *r = state == ENTRY_UNUSED ? NULL : make_record(p, state == ENTRY_PRESENT);
    if (r) {
        PASS(p->state, r->generation);
        PASS(p->state, r->spent);
    }
    if (r && r->present) {
        const bool has_generation = r->generation != 0 && r->generation != PHYSD_ANY_GENERATION;
        stream_require(p->state,
                       has_generation || p->kind == SAVED_MATERIALS || p->kind == SAVED_IGNORED ||
                           p->kind >= SAVED_KINDS,
                       "slot %u has no generation", slot);
        kinds[p->kind].pass(p, slot, r);
    }
    stream_got_memory(p->state, record_tree_put(into, slot, r, NULL));
}

void pass_slots(archive *a, saved_world *m, const saved_world *base) {
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++) {
        section_pair p = {a, kind, archive_section(a, kinds[kind].section), NULL};
        p.caches = kinds[kind].cache_section ? archive_cache(a, kinds[kind].cache_section) : NULL;
        const record_tree before = base ? base->records[kind] : (record_tree){0};
        if (!a->reading) {
            record_tree_compare(m->records[kind], before, write_entry, &p);
            continue;
        }
        m->records[kind] = record_tree_copy(before);
        for (uint32_t slot; stream_left(p.state) > 0;) {
            PASS(p.state, slot);
            read_entry(&p, slot, true, &m->records[kind]);
        }
    }
}

void pass_past_records(archive *a, uint32_t kind, stream *state, stream *caches,
                       record_tree *records, record_tree base) {
    section_pair p = {a, kind, state, caches};
    uint32_t slot = UINT32_MAX; // which ends them
    if (a->reading)
        *records = record_tree_copy(base);
    else
        record_tree_compare(*records, base, write_entry, &p);
    for (PASS(state, slot); slot != UINT32_MAX && stream_ok(state); PASS(state, slot))
        read_entry(&p, slot, false, records);
}
