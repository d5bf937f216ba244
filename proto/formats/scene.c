#include "proto/formats/scene.h"

#include "proto/base/min_max.h"
#include "proto/capacity.h"
#include "proto/error.h"
#include "proto/formats/reader.h"
#include "proto/formats/repeats.h"
#include "proto/limit.h"

#include <stdlib.h>
#include <string.h>

// The ranges of slots. Lists that share one, as bodies and characters do, share its free slots.
typedef enum slot_space {
    SPACE_NONE,   // a setting, not a list
    SPACE_ORDERS, // a list whose entries have no slots
    SPACE_MATERIALS,
    SPACE_SHAPES,
    SPACE_BODIES,
    SPACE_JOINTS,
    SPACE_VEHICLES,
    SPACE_ROADS,
    SPACE_LINKS,
    SPACE_ZONES,
    SPACE_AGENTS,
    SPACE_COUNT,
} slot_space;

// A key of the scene. A list has an entry for each order, whose first field is its slot. A setting
// is one order: an object of its fields, or the value alone if it has only one.
typedef struct section {
    const char *key;
    op_code op;
    slot_space space;
} section;

// In the order in which they are applied.
static const section sections[] = {
    // Settings.
    {"gravity", OP_SET_GRAVITY, SPACE_NONE},
    {"bounds", OP_SET_BOUNDS, SPACE_NONE},
    {"speed_caps", OP_SET_SPEED_CAPS, SPACE_NONE},
    // Lists.
    {"materials", OP_SET_MATERIAL, SPACE_MATERIALS},
    {"fields", OP_ADD_FIELD, SPACE_ORDERS},
    {"shapes", OP_ADD_SHAPE, SPACE_SHAPES},
    {"bodies", OP_ADD_BODY, SPACE_BODIES},
    {"characters", OP_ADD_CHARACTER, SPACE_BODIES},
    {"joints", OP_ADD_JOINT, SPACE_JOINTS},
    {"vehicles", OP_ADD_VEHICLE, SPACE_VEHICLES},
    {"laws", OP_ADD_LAW, SPACE_ORDERS},
    {"roads", OP_ADD_ROAD, SPACE_ROADS},
    {"links", OP_ADD_LINK, SPACE_LINKS},
    {"zones", OP_ADD_ZONE, SPACE_ZONES},
    {"agents", OP_ADD_AGENT, SPACE_AGENTS},
    {"orders", 0, SPACE_ORDERS},
    // Last, so that its first tick has all of the scene.
    {"history", OP_SET_HISTORY, SPACE_NONE},
};

// None of them fills a slot, so the lists above say all that a world needs room for.
const op_code scene_named_ops[] = {
    OP_SET_BODY,
    OP_APPLY_IMPULSE,
    OP_APPLY_TORQUE_IMPULSE,
    OP_APPLY_FORCE,
    OP_APPLY_LOAD,
    OP_PARK,
    OP_MOVE_KINEMATIC,
    OP_REMOVE_SHAPE,
    OP_LAW_ORDER,
    OP_SET_LAW_STATE,
    OP_EXPLODE,
    OP_IGNORE_PAIR,
    OP_DRIVE,
    0,
};

enum { SECTION_COUNT = sizeof sections / sizeof *sections };

typedef struct slots {
    uint8_t *taken;     // a bit for each
    uint32_t next_free; // none below it is
    uint32_t end;       // one more than the highest that is taken
} slots;

typedef struct loader {
    json_reader reader;
    scene *scene;
    slots spaces[SPACE_COUNT];
    repeats from_files;
} loader;

// ---- Slots --------------------------------------------------------------------------------------

static const section *section_for(op_code op) {
    for (const section *s = sections; s < sections + SECTION_COUNT; s++)
        if (s->op == op)
            return s;
    return section_for(0);
}

static const field *slot_field(const section *s) {
    return &op_describe(s->op)->schema.fields[0];
}

static bool is_taken(const slots *space, uint32_t slot) {
    return space->taken[slot / 8] >> slot % 8 & 1;
}

static physd_status open_space(slots *space, physd_error *error) {
    if (!space->taken)
        space->taken = calloc(LIMIT_SLOTS / 8, 1);
    return space->taken
               ? PHYSD_OK
               : error_set(error, PHYSD_NO_MEMORY, "there is no memory for the scene's slots");
}

static void reserve_slot(slots *space, uint32_t slot) {
    space->taken[slot / 8] |= (uint8_t)(1U << slot % 8);
}

static void take(slots *space, uint32_t slot) {
    reserve_slot(space, slot);
    if (space->end <= slot)
        space->end = slot + 1;
}

// Takes the slots that entries name, so that no earlier entry is given one of them.
static physd_status take_named_slots(loader *l, const section *s, const json_value *list) {
    json_reader *r = &l->reader;
    if (!json_is(list, JSON_LIST))
        return json_expected(r, list, "a list");
    if (s->space == SPACE_ORDERS)
        return PHYSD_OK;
    slots *space = &l->spaces[s->space];
    TRY(open_space(space, r->error));
    for (const json_value *entry = list->items; entry < json_end(list); entry++) {
        const json_value *named = json_member(entry, slot_field(s)->name);
        if (!named)
            continue;
        physd_body_id id = {0}; // a slot that is a plain number fills its first word
        TRY(json_read_value(r, slot_field(s), named, &id));
        if (is_taken(space, id.slot)) {
            error_set(r->error, PHYSD_SLOT_TAKEN, " is slot %u, which an earlier entry has taken",
                      id.slot);
            return json_blame(r->document, named, r->error);
        }
        take(space, id.slot);
    }
    return PHYSD_OK;
}

static physd_status give_free_slot(loader *l, const section *s, const json_value *entry, order *o) {
    const field *f = slot_field(s);
    slots *space = &l->spaces[s->space];
    const uint32_t last = f->kind == FIELD_ID ? LIMIT_SLOTS - 1 : (uint32_t)f->max;
    while (space->next_free <= last &&
           (space->next_free < f->min || is_taken(space, space->next_free)))
        space->next_free++;
    if (space->next_free > last)
        return json_refuse(&l->reader, entry, " finds no free slot; the last is %u", last);
    take(space, space->next_free);
    const physd_body_id id = {space->next_free, PHYSD_ANY_GENERATION};
    memcpy((char *)o + f->offset, &id, field_value_size(f));
    return PHYSD_OK;
}

// ---- Entries ------------------------------------------------------------------------------------

static scene_entry *add_entry(loader *l, const section *s, const json_value *value, uint32_t index,
                              op_code op) {
    scene_entry *entry = &l->scene->entries[l->scene->count++];
    *entry = (scene_entry){.key = s->key, .index = index};
    entry->line = json_line(l->reader.document, value);
    order_init(&entry->order, op);
    return entry;
}

static physd_status read_setting(loader *l, const section *s, const json_value *value) {
    order *o = &add_entry(l, s, value, SCENE_NO_INDEX, s->op)->order;
    const schema *fields = &op_describe(s->op)->schema;
    if (fields->field_count > 1)
        return json_read_order(&l->reader, value, (json_extras){0}, o);
    return json_read_value(&l->reader, fields->fields, value, (char *)o + fields->fields->offset);
}

static physd_status read_op(json_reader *r, const json_value *entry, op_code *out) {
    if (!json_is(entry, JSON_OBJECT))
        return json_expected(r, entry, "an object");
    const json_value *name = json_member(entry, "op");
    if (!name)
        return json_missing(r, entry, "op", "");
    const char *names[sizeof scene_named_ops / sizeof *scene_named_ops] = {0};
    uint32_t i = 0;
    for (; scene_named_ops[i]; i++)
        names[i] = op_describe(scene_named_ops[i])->schema.name;
    TRY(json_read_value(r, &(field){.kind = FIELD_ENUM, .names = names}, name, &i));
    *out = scene_named_ops[i];
    return PHYSD_OK;
}

static physd_status read_list(loader *l, const section *s, const json_value *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        const json_value *entry = &list->items[i];
        op_code op = s->op;
        if (!op)
            TRY(read_op(&l->reader, entry, &op));
        order *o = &add_entry(l, s, entry, i, op)->order;
        const bool unnamed = s->space != SPACE_ORDERS && json_is(entry, JSON_OBJECT) &&
                             !json_member(entry, slot_field(s)->name);
        if (unnamed)
            TRY(give_free_slot(l, s, entry, o));
        TRY(json_read_order(&l->reader, entry, (json_extras){s->op ? NULL : "op", unnamed}, o));
    }
    return PHYSD_OK;
}

// ---- Bodies -------------------------------------------------------------------------------------

static void reserve_named_shape(slots *space, const json_value *owner) {
    const json_value *shape = json_member(owner, "shape"), *inner = json_member(shape, "shape");
    const json_value *children = json_member(shape, "children");
    double slot = 0;
    if (shape && json_number(inner ? inner : shape, &slot) && slot >= 0 && slot < LIMIT_SLOTS)
        reserve_slot(space, (uint32_t)slot);
    for (uint32_t i = 0; children && i < children->count; i++)
        reserve_named_shape(space, &children->items[i]);
}

// A body or a child that names a missing shared shape must not come upon a temporary one.
static physd_status reserve_named_shapes(loader *l, const json_value *bodies) {
    slots *space = &l->spaces[SPACE_SHAPES];
    TRY(open_space(space, l->reader.error));
    for (const json_value *body = bodies->items; body < json_end(bodies); body++)
        reserve_named_shape(space, body);
    return PHYSD_OK;
}

static physd_status share_shape(loader *l, const section *s, const repeat *run, uint32_t length) {
    scene_entry *entry = add_entry(l, s, run->shape, run->index, OP_ADD_SHAPE);
    add_shape_order *o = &entry->order.add_shape;
    entry->is_temporary = true;
    TRY(give_free_slot(l, section_for(OP_ADD_SHAPE), run->shape, &entry->order));
    TRY(json_read_value(&l->reader, schema_field(&op_describe(OP_ADD_SHAPE)->schema, "geometry"),
                        run->shape, &o->geometry));
    for (uint32_t i = 0; i < length; i++)
        repeat_replace(&run[i], o->shape.slot);
    return PHYSD_OK;
}

// Bodies keep a shape whose slot is freed, so the world ends up as if each had brought its own.
static physd_status read_bodies(loader *l, const section *s, const json_value *list) {
    const repeats all = l->from_files;
    scene *out = l->scene;
    const scene_entry *shared = out->entries + out->count;
    if (all.count > 1)
        TRY(reserve_named_shapes(l, list));
    for (uint32_t i = 0, length; i < all.count; i += length)
        if ((length = repeats_run(all, i)) > 1)
            TRY(share_shape(l, s, &all.all[i], length));
    scene_entry *bodies = out->entries + out->count;
    TRY(read_list(l, s, list));
    for (uint32_t i = 0, length; i < all.count; i += length) {
        if ((length = repeats_run(all, i)) == 1)
            continue;
        for (uint32_t k = i; k < i + length; k++)
            bodies[all.all[k].index].written_shape = shared->order.add_shape.geometry;
        scene_entry *removal = &out->entries[out->count++];
        *removal = *shared;
        removal->order =
            (order){.remove_shape = {OP_REMOVE_SHAPE, shared++->order.add_shape.shape}};
    }
    return PHYSD_OK;
}

// ---- The file -----------------------------------------------------------------------------------

// The version comes first: a later one may have keys that this one does not know.
static physd_status check_outline(json_reader *r, const json_value *root) {
    const json_value *given = json_member(root, "version");
    uint32_t version = SCENE_VERSION;
    if (given)
        TRY(json_read_value(r, &(field){.kind = FIELD_U32, .min = 1, .max = UINT32_MAX}, given,
                            &version));
    if (version > SCENE_VERSION) {
        error_set(r->error, PHYSD_WRONG_VERSION,
                  " is %u, and this physd reads scenes up to version %u", version, SCENE_VERSION);
        return json_blame(r->document, given, r->error);
    }
    const char *keys[SECTION_COUNT + 3] = {"version"};
    for (uint32_t i = 0; i < SECTION_COUNT; i++)
        keys[i + 1] = sections[i].key;
    keys[SECTION_COUNT + 1] = "$schema"; // for editors
    return json_check_keys(r, root, keys, "scene");
}

static physd_status read_section(loader *l, const section *s, const json_value *value) {
    if (s->space == SPACE_NONE)
        return read_setting(l, s, value);
    return s->op == OP_ADD_BODY ? read_bodies(l, s, value) : read_list(l, s, value);
}

static physd_status read_scene(loader *l, const json_value *root) {
    TRY(check_outline(&l->reader, root));
    size_t count = 1; // for the law that its traffic may need
    for (const section *s = sections; s < sections + SECTION_COUNT; s++) {
        const json_value *value = json_member(root, s->key);
        if (value && s->space != SPACE_NONE)
            TRY(take_named_slots(l, s, value));
        count += value && s->space != SPACE_NONE ? value->count : 1;
    }
    TRY(repeats_find(&l->reader, json_member(root, "bodies"), &l->from_files));
    count += l->from_files.count; // two or more of them make two entries
    scene *out = l->scene;
    out->path = arena_copy_text(&out->memory, l->reader.document->source->path, l->reader.error);
    out->entries = arena_take(&out->memory, count, sizeof *out->entries, l->reader.error);
    if (!out->path || !out->entries)
        return PHYSD_NO_MEMORY;
    for (const section *s = sections; s < sections + SECTION_COUNT; s++) {
        const json_value *value = json_member(root, s->key);
        if (value)
            TRY(read_section(l, s, value));
    }
    const uint32_t vehicles = l->spaces[SPACE_VEHICLES].end;
    const uint32_t for_vehicles = vehicles > LEAST_VEHICLES ? vehicles * BODIES_PER_VEHICLE : 0;
    out->needs = (scene_needs){.bodies = max_u32(l->spaces[SPACE_BODIES].end, for_vehicles),
                               .shapes = l->spaces[SPACE_SHAPES].end,
                               .joints = l->spaces[SPACE_JOINTS].end};
    return scene_make_room_for_traffic(out, l->reader.error);
}

physd_status scene_read(source *text, scene *out, physd_error *error) {
    *out = (scene){0};
    json_document document;
    loader l = {.reader = {.document = &document, .memory = &out->memory, .error = error},
                .scene = out};
    physd_status status = json_parse(text, &document, error);
    if (status == PHYSD_OK)
        status = read_scene(&l, document.root);
    for (uint32_t i = 0; i < SPACE_COUNT; i++)
        free(l.spaces[i].taken);
    json_free(&document);
    if (status != PHYSD_OK)
        scene_free(out);
    return status;
}

physd_status scene_load(const char *path, scene *out, physd_error *error) {
    *out = (scene){0};
    source file;
    TRY(source_read(path, LIMIT_SCENE_BYTES, &file, error));
    const physd_status status = scene_read(&file, out, error);
    free(file.text);
    return status;
}

void scene_free(scene *s) {
    arena_free(&s->memory);
    *s = (scene){0};
}

uint32_t scene_capacity(uint32_t needed, uint32_t capacity) {
    if (needed <= capacity)
        return capacity;
    const uint32_t roomy = needed + needed / 4;
    return roomy < LIMIT_SLOTS ? roomy : LIMIT_SLOTS;
}

uint32_t scene_table_mib(const scene *s, uint32_t mib) {
    const uint32_t roomy = mib + s->needs.table_mib;
    return roomy < LIMIT_LAW_TABLE_MIB || mib > LIMIT_LAW_TABLE_MIB ? roomy : LIMIT_LAW_TABLE_MIB;
}

physd_status scene_blame(const scene *s, uint32_t entry, physd_error *error) {
    const scene_entry *e = &s->entries[entry];
    if (e->index == SCENE_NO_INDEX)
        error_prefix(error, "%s: ", e->key);
    else
        error_prefix(error, "%s[%u]: ", e->key, e->index);
    return error_locate(error, s->path, e->line);
}

scene_key scene_key_for(op_code op) {
    const section *s = section_for(op);
    return (scene_key){s->key, s->op, s->space != SPACE_NONE, s->space > SPACE_ORDERS};
}

bool scene_key_at(uint32_t index, scene_key *out) {
    if (index >= SECTION_COUNT)
        return false;
    *out = scene_key_for(sections[index].op);
    return true;
}
