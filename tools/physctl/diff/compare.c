#include "tools/physctl/diff/compare.h"

#include "server/features/contact/state.h"
#include "server/state/hash.h"
#include "server/world/snapshot/archive.h"

#include <stdio.h>
#include <string.h>

typedef struct comparison {
    const saved_world *worlds[2];
    difference_visitor *visit;
    void *context;
    difference next; // names the thing in hand
    bool found;
} comparison;

// ---- Values -------------------------------------------------------------------------------------

static void take_up(comparison *c, const char *thing, uint32_t slot) {
    c->next = (difference){.thing = thing, .slot = slot};
}

static void compare_values(comparison *c, const char *name, value_kind kind, size_t size,
                           const void *a, const void *b) {
    if (a == b || (a && b && memcmp(a, b, size) == 0))
        return;
    difference d = c->next;
    snprintf(d.field, sizeof d.field, "%s", name);
    d.kind = kind;
    d.size = (uint32_t)size;
    d.values[0] = a;
    d.values[1] = b;
    c->visit(c->context, &d);
    c->found = true;
}

static void compare_numbers(comparison *c, const char *name, value_kind kind, uint64_t a,
                            uint64_t b) {
    compare_values(c, name, kind, sizeof a, &a, &b);
}

// Returns whether both worlds have the thing.
static bool compare_presence(comparison *c, bool a, bool b) {
    compare_numbers(c, "present", VALUE_UNSIGNED, a, b);
    return a && b;
}

// ---- Tables of state ----------------------------------------------------------------------------

// Without the names of the structs that merely hold it.
static const char *short_name(const char *name) {
    static const char *const holders[] = {
        "body.",        "rare.",     "material.", "brief.",    "joint.",   "info.", "config.",
        "environment.", "controls.", "def.",      "settings.", "contact.", "shown."};
    for (size_t i = 0; i < sizeof holders / sizeof *holders; i++)
        if (strncmp(name, holders[i], strlen(holders[i])) == 0)
            return short_name(name + strlen(holders[i]));
    return name;
}

static bool counts(const state_field *f) {
    return !strstr(f->name, "generation") && !strstr(f->name, "config.max_") &&
           strcmp(f->name, "info.hash") != 0;
}

static value_kind kind_of(const state_field *f) {
    if (f->type != STATE_UNSIGNED)
        return f->type == STATE_DOUBLES ? VALUE_DOUBLES : VALUE_FLOATS;
    if (strcmp(f->name, "label.text") == 0)
        return VALUE_TEXT;
    if (f->size == sizeof(uint64_t) && !strstr(f->name, "tick"))
        return VALUE_BITS;
    return f->size <= sizeof(uint64_t) ? VALUE_UNSIGNED : VALUE_BYTES;
}

static const void *value_in(const void *object, const state_record *r, const state_field *f) {
    return object && (!r->applies || r->applies(object)) ? (const char *)object + f->offset : NULL;
}

// Either object may be NULL. `list` is NULL unless they are items of one.
static void compare_item(comparison *c, const char *list, uint32_t index,
                         const state_record *records, const void *a, const void *b) {
    for (const state_record *r = records; r->fields; r++) {
        for (const state_field *f = r->fields; f < r->fields + r->count; f++) {
            const void *ours = value_in(a, r, f), *theirs = value_in(b, r, f);
            if (ours == theirs || (ours && theirs && memcmp(ours, theirs, f->size) == 0))
                continue;
            char name[sizeof c->next.field];
            if (list)
                snprintf(name, sizeof name, "%s[%u].%s", list, index, short_name(f->name));
            if (counts(f))
                compare_values(c, list ? name : short_name(f->name), kind_of(f), f->size, ours,
                               theirs);
        }
    }
}

static void compare_state(comparison *c, const state_record *records, const void *a,
                          const void *b) {
    compare_item(c, NULL, 0, records, a, b);
}

#define ITEMS(first, count) ((physd_array){first, count, sizeof *(first)})

static void compare_list(comparison *c, const char *list, const state_record *records,
                         physd_array a, physd_array b) {
    compare_numbers(c, list, VALUE_UNSIGNED, a.count, b.count);
    for (uint32_t i = 0; i < min_u32(a.count, b.count); i++)
        compare_item(c, list, i, records, array_item(&a, i), array_item(&b, i));
}

// ---- What slots hold ----------------------------------------------------------------------------

typedef void record_comparer(comparison *c, const record *a, const record *b);

static void compare_material(comparison *c, const record *a, const record *b) {
    compare_state(c, material_state, a->contents, b->contents);
}

static void compare_shared_shape(comparison *c, const record *a, const record *b) {
    const bool a_is_built = *(const uint32_t *)a->contents == SHAPE_READY,
               b_is_built = *(const uint32_t *)b->contents == SHAPE_READY;
    compare_numbers(c, "built", VALUE_UNSIGNED, a_is_built, b_is_built);
    if (a_is_built && b_is_built)
        compare_numbers(c, "shape", VALUE_BITS, shape_hash(&a->shape), shape_hash(&b->shape));
}

static void compare_body(comparison *c, const record *a, const record *b) {
    const saved_body *p = record_contents(a), *q = record_contents(b);
    compare_numbers(c, "shape", VALUE_BITS, shape_hash(&p->body.shape), shape_hash(&q->body.shape));
    compare_state(c, body_state, p, q);
    compare_state(c, character_state, saved_character(p), saved_character(q));
    compare_state(c, label_state, p, q);
}

static void compare_body_caches(comparison *c, const record *a, const record *b) {
    const saved_body *p = record_contents(a), *q = record_contents(b);
    compare_state(c, body_caches, p, q);
    compare_list(c, "pairs", pair_caches, ITEMS(saved_pairs(p), p->pair_count),
                 ITEMS(saved_pairs(q), q->pair_count));
    compare_list(c, "contacts", contact_caches, ITEMS(p->contacts, p->contact_count),
                 ITEMS(q->contacts, q->contact_count));
}

static void compare_joint(comparison *c, const record *a, const record *b) {
    compare_state(c, joint_state, a->contents, b->contents);
}

static void compare_joint_caches(comparison *c, const record *a, const record *b) {
    compare_state(c, joint_caches, a->contents, b->contents);
}

static void compare_vehicle(comparison *c, const record *a, const record *b) {
    const vehicle *u = record_contents(a), *v = record_contents(b);
    const vehicle_settings *s = &u->settings, *t = &v->settings;
    compare_state(c, vehicle_state, u, v);
    compare_list(c, "wheels", wheel_state, ITEMS(u->wheels, u->wheel_count),
                 ITEMS(v->wheels, v->wheel_count));
    compare_list(c, "differentials", differential_state,
                 ITEMS(s->differentials, s->def.differentials.count),
                 ITEMS(t->differentials, t->def.differentials.count));
    compare_list(c, "anti_roll_bars", bar_state, ITEMS(s->bars, s->def.anti_roll_bars.count),
                 ITEMS(t->bars, t->def.anti_roll_bars.count));
}

static void note_end(void *end, uint32_t slot, const record *r) {
    (void)r;
    *(uint32_t *)end = max_u32(*(uint32_t *)end, slot + 1);
}

static const char *label_of(const saved_body *k) {
    return k && k->body.flags & BODY_LABELLED ? k->label.text : NULL;
}

static void compare_slots(comparison *c, saved_kind kind, const char *thing,
                          record_comparer *compare) {
    const record_tree ours = c->worlds[0]->records[kind], theirs = c->worlds[1]->records[kind];
    uint32_t end = 0;
    record_tree_compare(ours, theirs, note_end, &end);
    for (uint32_t slot = 0; slot < end; slot++) {
        const record *a = record_tree_get(ours, slot), *b = record_tree_get(theirs, slot);
        take_up(c, thing, slot);
        if (kind == SAVED_BODIES)
            c->next.label = label_of(record_contents(record_contents(a) ? a : b));
        if (compare_presence(c, record_contents(a), record_contents(b)))
            compare(c, a, b);
    }
}

// ---- Ignored pairs, whose slots mean nothing ----------------------------------------------------

typedef struct pair_set {
    comparison *comparison;
    hash_table counts; // by pair: in how many of the worlds it is
    uint32_t side;
    bool lacked_memory;
} pair_set;

static hash_key key_of(const ignored_pair *p) {
    return (hash_key){p->b, p->a};
}

static void count_pair(void *context, uint32_t slot, const record *r) {
    (void)slot;
    pair_set *s = context;
    const ignored_pair *p = record_contents(r);
    hash_entry *known = p ? hash_find(&s->counts, key_of(p)) : NULL;
    if (known)
        known->number++;
    else if (p)
        s->lacked_memory |= !hash_add(&s->counts, (hash_entry){key_of(p), {1}});
}

static void report_lone_pair(void *context, uint32_t slot, const record *r) {
    (void)slot;
    const pair_set *s = context;
    const ignored_pair *p = record_contents(r);
    if (!p || hash_find(&s->counts, key_of(p))->number > 1)
        return;
    take_up(s->comparison, "body", p->a);
    compare_values(s->comparison, "ignores", VALUE_UNSIGNED, sizeof p->b, s->side ? NULL : &p->b,
                   s->side ? &p->b : NULL);
}

static bool compare_ignored_pairs(comparison *c) {
    pair_set s = {.comparison = c};
    for (s.side = 0; s.side < 2; s.side++)
        record_tree_visit(c->worlds[s.side]->records[SAVED_IGNORED], count_pair, &s);
    for (s.side = 0; s.side < 2 && !s.lacked_memory; s.side++)
        record_tree_visit(c->worlds[s.side]->records[SAVED_IGNORED], report_lone_pair, &s);
    hash_free(&s.counts);
    return !s.lacked_memory;
}

// ---- Laws and fields ----------------------------------------------------------------------------

static void compare_blobs(comparison *c, const char *name, const blob *a, const blob *b) {
    compare_numbers(c, name, VALUE_BITS, XXH3_64bits(a->bytes, a->size),
                    XXH3_64bits(b->bytes, b->size));
}

static void compare_laws(comparison *c, const law_state *a, const law_state *b) {
    for (uint32_t i = 0; i < max_u32(a->law_count, b->law_count); i++) {
        take_up(c, "law", i);
        c->next.label = (i < a->law_count ? a : b)->laws[i].name;
        if (!compare_presence(c, i < a->law_count, i < b->law_count))
            continue;
        compare_numbers(c, "kind", VALUE_UNSIGNED, a->laws[i].kind, b->laws[i].kind);
        compare_blobs(c, "settings", a->laws[i].settings, b->laws[i].settings);
        compare_blobs(c, "state", a->laws[i].state, b->laws[i].state);
    }
}

static physd_fix sample_of(const field_image *image, uint32_t index) {
    const blob *page = image->pages[index / FIELD_PAGE];
    physd_fix value = 0;
    if (page)
        memcpy(&value, page->bytes + index % FIELD_PAGE * sizeof value, sizeof value);
    return value;
}

static uint64_t hash_layout(const physd_field *f) {
    const uint64_t hash = MIX((uint64_t)f->count << 16 | f->mode << 8 | f->layout, f->id);
    return f->layout == PHYSD_FIELD_GRID
               ? MIX(MIX(MIX(hash, f->grid.origin), f->grid.cell), f->grid.counts)
               : hash;
}

// Only the first sample that differs is named. Each is compared whole, and shown as a double.
static void compare_field(comparison *c, const field_image *a, const field_image *b) {
    compare_numbers(c, "layout", VALUE_BITS, hash_layout(&a->layout), hash_layout(&b->layout));
    const uint32_t count = min_u32(a->layout.count, b->layout.count);
    uint32_t i = 0;
    while (i < count && sample_of(a, i) == sample_of(b, i))
        i++;
    if (i == count)
        return;
    const double values[] = {physd_fix_to_double(sample_of(a, i)),
                             physd_fix_to_double(sample_of(b, i))};
    char name[32];
    snprintf(name, sizeof name, "samples[%u]", i);
    if (values[0] != values[1])
        compare_values(c, name, VALUE_DOUBLES, sizeof *values, &values[0], &values[1]);
    else
        compare_numbers(c, name, VALUE_BITS, (uint64_t)sample_of(a, i), (uint64_t)sample_of(b, i));
}

static void compare_fields(comparison *c, const law_state *a, const law_state *b) {
    for (uint32_t i = 0, j = 0; i < a->field_count || j < b->field_count;) {
        const uint64_t ours = i < a->field_count ? a->fields[i]->layout.id : UINT64_MAX,
                       theirs = j < b->field_count ? b->fields[j]->layout.id : UINT64_MAX;
        take_up(c, "field", (uint32_t)min_u64(ours, theirs));
        if (compare_presence(c, ours <= theirs, theirs <= ours))
            compare_field(c, a->fields[i], b->fields[j]);
        i += ours <= theirs;
        j += theirs <= ours;
    }
}

static uint64_t hash_carries(const law_state *k) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < k->carry_count; i++)
        hash = MIX(hash + k->carries[i].slot, k->carries[i].carry);
    return hash;
}

// ---- The whole ----------------------------------------------------------------------------------

physd_status compare_worlds(const saved_world *a, const saved_world *b, difference_visitor *visit,
                            void *context, physd_error *error) {
    comparison c = {{a, b}, visit, context, .next = {"world", .slot = SLOTLESS}};
    compare_state(&c, saved_world_state, a, b);
    compare_list(&c, "forces", lasting_force_state,
                 ITEMS(a->lasting_forces, a->lasting_force_count),
                 ITEMS(b->lasting_forces, b->lasting_force_count));
    compare_numbers(&c, "fault", VALUE_UNSIGNED, a->laws.fault.code, b->laws.fault.code);
    compare_numbers(&c, "carries", VALUE_BITS, hash_carries(&a->laws), hash_carries(&b->laws));
    take_up(&c, "history", SLOTLESS);
    compare_state(&c, history_state, &a->past, &b->past);
    compare_slots(&c, SAVED_MATERIALS, "material", compare_material);
    compare_slots(&c, SAVED_SHAPES, "shape", compare_shared_shape);
    compare_slots(&c, SAVED_BODIES, "body", compare_body);
    if (!compare_ignored_pairs(&c))
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to compare the worlds");
    compare_slots(&c, SAVED_JOINTS, "joint", compare_joint);
    compare_slots(&c, SAVED_VEHICLES, "vehicle", compare_vehicle);
    compare_laws(&c, &a->laws, &b->laws);
    compare_fields(&c, &a->laws, &b->laws);
    if (c.found || a->info.revision != ENGINE_REVISION || b->info.revision != ENGINE_REVISION)
        return PHYSD_OK;
    compare_slots(&c, SAVED_BODIES, "body", compare_body_caches);
    compare_slots(&c, SAVED_JOINTS, "joint", compare_joint_caches);
    take_up(&c, "world", SLOTLESS);
    if (!c.found)
        compare_numbers(&c, "hash", VALUE_BITS, a->info.hash, b->info.hash);
    return PHYSD_OK;
}
