#include "proto/formats/reader.h"

#include "proto/check.h"
#include "proto/definitions.h"
#include "proto/error.h"
#include "proto/formats/words.h"
#include "proto/limit.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// ---- Refusals -----------------------------------------------------------------------------------

physd_status json_refuse(json_reader *r, const json_value *value, const char *format, ...) {
    *r->error = (physd_error){.status = PHYSD_INVALID};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(r->error->message, sizeof r->error->message, format, arguments);
    va_end(arguments);
    json_blame(r->document, value, r->error);
    return PHYSD_INVALID;
}

physd_status json_expected(json_reader *r, const json_value *value, const char *wanted) {
    if (json_is(value, JSON_OBJECT))
        return json_refuse(r, value, " must be %s (got an object)", wanted);
    if (json_is(value, JSON_LIST))
        return json_refuse(r, value, " must be %s (got a list of %u)%s", wanted, value->count,
                           count_with_decimal_commas(value->spelling) ? COMMA_QUESTION : "");
    if (json_is(value, JSON_TEXT))
        return json_refuse(r, value, " must be %s (got \"%.32s\")%s", wanted, value->text,
                           comma_advice(value->text));
    if (!value->length) // the value never was text
        return json_refuse(r, value, " must be %s (got %.15g)", wanted, value->number);
    return json_refuse(r, value, " must be %s (got %.*s)", wanted, (int)value->length,
                       value->spelling);
}

physd_status json_check_keys(json_reader *r, const json_value *object, const char *const *known,
                             const char *owner) {
    const bool parsed = object->length > 0; // then no key stands twice
    for (const json_value *member = object->items; member < json_end(object); member++) {
        if (name_index(member->key, known) < 0)
            return json_refuse(r, member, " is not a key of this %s; %s", owner,
                               hint_for(member->key, known).text);
        if (!parsed && json_member(object, member->key) != member)
            return json_refuse(r, member, " is given twice; keep one");
    }
    return PHYSD_OK;
}

// A member whose key is that one, or looks like it.
static const json_value *find_near(const json_value *object, const char *key) {
    for (const json_value *member = object->items; member < json_end(object); member++)
        if (same_name(member->key, key) || is_mistyped(member->key, key))
            return member;
    return NULL;
}

physd_status json_missing(json_reader *r, const json_value *object, const char *key,
                          const char *advice) {
    const json_value *near = find_near(object, key);
    if (near)
        return json_refuse(r, near, " is not a key here; did you mean \"%s\"?", key);
    return json_refuse(r, object, ".%s is missing%s", key, advice);
}

// ---- Values -------------------------------------------------------------------------------------

static physd_status read_definition(json_reader *r, const schema *s, const json_value *value,
                                    const void **out) {
    if (r->depth > LIMIT_NESTING)
        return json_refuse(r, value, " is nested more than %u deep", LIMIT_NESTING);
    void *definition = arena_take(r->memory, 1, s->size, r->error);
    if (!definition)
        return PHYSD_NO_MEMORY;
    *out = memcpy(definition, s->defaults, s->size);
    r->depth++;
    const physd_status status = s == &shape_def_schema
                                    ? json_read_shape(r, value, definition)
                                    : json_read_struct(r, s, value, (json_extras){0}, definition);
    r->depth--;
    return status;
}

physd_status json_read_value(json_reader *r, const field *f, const json_value *value, void *out) {
    if (f->kind == FIELD_POINTER) {
        TRY(read_definition(r, f->schema, value, out));
    } else if (f->kind == FIELD_STRUCT) {
        memcpy(out, f->schema->defaults, f->schema->size);
        TRY(f->schema == &child_schema
                ? json_read_child(r, value, out)
                : json_read_struct(r, f->schema, value, (json_extras){0}, out));
    } else if (f->gathers && json_is(value, JSON_OBJECT)) {
        TRY(json_copy_others(r, value, (const char *[]){NULL}, out));
    } else {
        TRY(json_read_plain(r, f, value, out));
    }

    field alone = *f;
    alone.name = "";
    alone.offset = alone.max_items = 0;
    if (field_check(&alone, out, r->error) == PHYSD_OK)
        return PHYSD_OK;
    if (f->kind == FIELD_STRUCT)
        error_prefix(r->error, ".");
    return json_blame(r->document, value, r->error);
}

// One slot may stand for a list of one.
static physd_status read_array(json_reader *r, const field *f, const json_value *list,
                               physd_array *out) {
    if (f->kind == FIELD_BYTE && json_is(list, JSON_OBJECT))
        return json_copy_value(r, list, out);
    if (f->kind == FIELD_BYTE && json_is(list, JSON_TEXT))
        return json_read_bytes(r, list, out);
    const bool single = f->kind == FIELD_ID && json_number(list, &(double){0});
    if (!single && !json_is(list, JSON_LIST))
        return json_expected(r, list, f->kind == FIELD_ID ? "a slot or a list of slots" : "a list");
    const uint32_t count = single ? 1 : list->count;
    if (count > f->max_items)
        return json_refuse(r, list, " must have at most %u items (got %u)", f->max_items, count);
    const uint32_t stride = field_value_size(f);
    char *items = arena_take(r->memory, count, stride, r->error);
    if (!items)
        return PHYSD_NO_MEMORY;
    *out = (physd_array){items, count, stride};
    for (uint32_t i = 0; i < count; i++)
        TRY(json_read_value(r, f, single ? list : &list->items[i], items + (size_t)i * stride));
    return PHYSD_OK;
}

// ---- Structs ------------------------------------------------------------------------------------

const field *schema_field(const schema *s, const char *name) {
    const field *f = s->fields;
    while (!same_name(f->name, name))
        f++;
    return f;
}

// The keys that one object may have.
typedef struct key_list {
    const char *keys[LIMIT_JSON_KEYS + 1];
    uint32_t count;
    const char *owner; // the op, or the variant if there is one
} key_list;

// Reads the type of a struct that has variants. Without one, any field may be given.
static physd_status choose_variant(json_reader *r, const schema *s, const json_value *object,
                                   variant *chosen, const char **name) {
    *chosen = (variant){.optional = ALL_FIELDS};
    const json_value *tag = s->variants ? json_member(object, s->fields[0].name) : NULL;
    if (!tag)
        return PHYSD_OK;
    uint32_t type = 0;
    TRY(json_read_value(r, &s->fields[0], tag, &type));
    *chosen = (variant){s->variants[type].required | 1, s->variants[type].optional};
    *name = s->fields[0].names[type];
    return PHYSD_OK;
}

static physd_status list_keys(json_reader *r, const schema *s, const json_value *object,
                              key_list *list) {
    variant v;
    TRY(choose_variant(r, s, object, &v, &list->owner));
    for (uint32_t i = 0; i < s->field_count; i++) {
        const field *f = &s->fields[i];
        if (field_is_marks(f) || !(f->required || (v.required | v.optional) >> i & 1))
            continue;
        if (field_is_inline(f))
            TRY(list_keys(r, f->schema, object, list));
        else if (list->count < LIMIT_JSON_KEYS)
            list->keys[list->count++] = f->name;
    }
    return PHYSD_OK;
}

// Most lists have a length that something else fixes, so that decimal commas cannot pass unseen.
// That of a shape's or a per-body field's samples is free, within the rules of the definition.
static physd_status check_commas(json_reader *r, const schema *s, const field *f,
                                 const json_value *object, void *definition) {
    const bool per_body = s == &field_def_schema &&
                          ((const physd_field_def *)definition)->layout == PHYSD_FIELD_PER_BODY;
    if (!f->max_items || !(per_body || (s == &shape_def_schema && f->kind == FIELD_REAL)))
        return PHYSD_OK;
    if (!per_body && ((const physd_shape_def *)definition)->columns == 2) // each pair is a row
        return PHYSD_OK;
    const json_value *list = json_member(object, f->name);
    physd_array *array = (void *)((char *)definition + f->offset);
    const uint32_t count = array->count;
    array->count = count_with_decimal_commas(list->spelling);
    const bool fits = array->count && s->check(definition, &(physd_error){0}) == PHYSD_OK;
    array->count = count;
    return fits ? json_refuse(r, list, " " DECIMAL_COMMAS) : PHYSD_OK;
}

// Sets a bit of `given` for each field that has a key in the object.
static physd_status read_fields(json_reader *r, const schema *s, const json_value *object,
                                field_mask filled, bool partial, void *out, field_mask *given) {
    variant v;
    TRY(choose_variant(r, s, object, &v, &(const char *){NULL}));
    field_mask marks = 0; // of the field before
    for (uint32_t i = 0; i < s->field_count; i++) {
        const field *f = &s->fields[i];
        void *place = (char *)out + f->offset;
        if (field_is_marks(f)) {
            memcpy(place, &marks, field_value_size(f));
            continue;
        }
        marks = 0;
        if (filled >> i & 1)
            continue;
        const json_value *value = json_member(object, f->name);
        if (field_is_inline(f)) {
            TRY(read_fields(r, f->schema, object, 0, partial || f->partial, place, &marks));
        } else if (f->schema == &medium_def_schema && json_is(value, JSON_NULL)) {
            marks = 1; // it takes the medium away
        } else if (value) {
            TRY(f->max_items ? read_array(r, f, value, place)
                             : json_read_value(r, f, value, place));
            marks = 1;
        } else if (!partial && (f->required || v.required >> i & 1)) {
            return json_refuse(r, object, ".%s is missing", f->name);
        }
        *given |= (field_mask)(marks != 0) << i;
    }
    for (field_mask left = *given; s->check && left; left &= left - 1)
        TRY(check_commas(r, s, first_field(s, left), object, out));
    return PHYSD_OK;
}

// Keys come first, so that a mistyped one is reported as that, and not as a missing one.
physd_status json_read_struct(json_reader *r, const schema *s, const json_value *object,
                              json_extras extras, void *out) {
    const bool is_empty_table = json_is(object, JSON_LIST) && !object->count && !object->length;
    if (!json_is(object, JSON_OBJECT) && !is_empty_table) // Lua's {}, which was never text
        return json_expected(r, object, "an object");
    key_list list = {.owner = s->name};
    if (extras.key)
        list.keys[list.count++] = extras.key;
    TRY(list_keys(r, s, object, &list));
    const field *last = s->field_count ? &s->fields[s->field_count - 1] : NULL;
    const json_value *whole = last && last->gathers ? find_near(object, last->name) : NULL;
    if (!last || !last->gathers || json_member(object, last->name) || json_is(whole, JSON_OBJECT))
        TRY(json_check_keys(r, object, list.keys, list.owner));
    else if (!json_member(object, s->fields[0].name)) // it says who knows the other keys
        return json_missing(r, object, s->fields[0].name, "");
    else
        TRY(json_copy_others(r, object, list.keys, (void *)((char *)out + last->offset)));
    return read_fields(r, s, object, extras.filled, false, out, &(field_mask){0});
}

physd_status json_read_order(json_reader *r, const json_value *object, json_extras extras,
                             order *out) {
    TRY(json_read_struct(r, &op_describe(out->op)->schema, object, extras, out));
    if (order_check(out, r->error) == PHYSD_OK)
        return PHYSD_OK;
    error_prefix(r->error, ".");
    return json_blame(r->document, object, r->error);
}
