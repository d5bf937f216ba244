#include "proto/check.h"

#include "proto/error.h"
#include "proto/valid.h"

#include <float.h>
#include <math.h>
#include <string.h>

// The state of one walk over an order. A caller's definitions may point at each other in a loop.
typedef struct walk {
    physd_error *error;
    uint32_t depth;
    uint32_t definitions;
} walk;

// Messages are built from the inside out: a value says " must be...", and each level around it
// puts its own name in front.

__attribute__((cold)) static physd_status out_of_range(double value, double min, double max,
                                                       physd_error *error) {
    if (!isfinite(value))
        return error_set(error, PHYSD_INVALID, " must be finite (got %s)",
                         isnan(value) ? "NaN" : "infinity");
    if (value > max)
        return error_set(error, PHYSD_INVALID, " must be at most %.8g (got %.8g)", max, value);
    if (value <= 0 && min > 0 && min < 1)
        return error_set(error, PHYSD_INVALID, " must be above 0 (got %g)", value);
    return error_set(error, PHYSD_INVALID, " must be at least %.8g (got %.7g)", min, value);
}

// Finds the component that is at fault, by the rule for one of its kind.
static physd_status explain_range(field component, field_kind kind, const char *value,
                                  physd_error *error) {
    component.kind = kind;
    while (value_is_valid(&component, value))
        value += field_value_size(&component);
    const double number = kind == FIELD_U32    ? *(const uint32_t *)value
                          : kind == FIELD_REAL ? (double)*(const float *)value
                                               : double_at(value, 0);
    return out_of_range(number, component.min, component.max, error);
}

// Says what is wrong with a plain value that is not valid.
__attribute__((cold)) static physd_status explain(const field *f, const void *value,
                                                  physd_error *error) {
    const field finite = {.min = -(double)FLT_MAX, .max = (double)FLT_MAX};
    const any_id *id = value;
    switch (f->kind) {
    case FIELD_ENUM:
    case FIELD_FLAGS:
        return error_set(error, PHYSD_INVALID, " has no value %u", *(const uint32_t *)value);
    case FIELD_ID:
        if (id->generation == 0)
            return error_set(error, PHYSD_INVALID,
                             " is an id that names nothing (its generation is 0)");
        return error_set(error, PHYSD_OUT_OF_RANGE, " is slot %u, and no world has more than %u",
                         id->slot, LIMIT_SLOTS);
    case FIELD_DIRECTION:
    case FIELD_QUAT:
        if (!floats_are_within(value, f->kind == FIELD_QUAT ? 4 : 3, &finite))
            return explain_range(finite, FIELD_REAL, value, error);
        return error_set(error, PHYSD_INVALID, " must not be %s",
                         f->kind == FIELD_QUAT ? "a zero quaternion; no rotation is [0, 0, 0, 1]"
                                               : "zero");
    case FIELD_REAL:
    case FIELD_PAIR:
    case FIELD_VEC3:
        return explain_range(*f, FIELD_REAL, value, error);
    case FIELD_DOUBLE:
    case FIELD_POINT:
        return explain_range(*f, FIELD_DOUBLE, value, error);
    default:
        return explain_range(*f, FIELD_U32, value, error);
    }
}

static physd_status check_text(const char *text, const field *f, physd_error *error) {
    const size_t limit = (size_t)f->max;
    if (!text && f->required)
        return error_set(error, PHYSD_INVALID, " is missing");
    if (!text || strnlen(text, limit + 1) <= limit)
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID, " must be at most %zu bytes long", limit);
}

static physd_status check_struct(const schema *s, const void *object, field_mask wanted, walk *w);

static physd_status check_nested(const schema *s, const void *object, walk *w) {
    if (check_struct(s, object, ALL_FIELDS, w) == PHYSD_OK)
        return PHYSD_OK;
    return error_prefix(w->error, ".");
}

static physd_status check_definition(const schema *s, const void *definition, walk *w) {
    if (!definition)
        return error_set(w->error, PHYSD_INVALID, " is missing");
    if (w->depth > LIMIT_NESTING)
        return error_set(w->error, PHYSD_INVALID, " is nested more than %u deep", LIMIT_NESTING);
    if (w->definitions++ > LIMIT_CHILDREN)
        return error_set(w->error, PHYSD_INVALID, " is past the limit of %u children in all",
                         LIMIT_CHILDREN);
    any_definition own;
    if (schema_adopt(s, definition, &own, w->error) != PHYSD_OK)
        return error_prefix(w->error, ": ");
    w->depth++;
    const physd_status status = check_nested(s, &own, w);
    w->depth--;
    return status;
}

static physd_status check_value(const field *f, const void *value, walk *w) {
    switch (f->kind) {
    case FIELD_TEXT:
        return check_text(*(const char *const *)value, f, w->error);
    case FIELD_STRUCT:
        return check_nested(f->schema, value, w);
    case FIELD_POINTER:
        return check_definition(f->schema, *(const void *const *)value, w);
    default:
        return value_is_valid(f, value) ? PHYSD_OK : explain(f, value, w->error);
    }
}

// With a constant kind, so that the loop holds only that kind's rule.
ALWAYS_INLINE bool all_are_valid(field item, field_kind kind, physd_array array) {
    item.kind = kind;
    uint32_t i = 0;
    while (i < array.count && value_is_valid(&item, array_item(&array, i)))
        i++;
    return i == array.count;
}

// Of lists of ids, such as each ray of a batch may have.
static bool lists_are_valid(const field *f, physd_array lists) {
    bool valid = f->kind == FIELD_ID;
    for (uint32_t i = 0; valid && i < lists.count; i++) {
        const physd_array *list = array_item(&lists, i);
        valid = list->count == 0 ||
                (list->count <= f->max_items && list->items && list->stride == sizeof(any_id) &&
                 all_are_valid(*f, FIELD_ID, *list));
    }
    return valid;
}

// A quick pass over the kinds that come by the million, a column at a time. False decides nothing.
static bool items_are_valid(const field *f, physd_array array) {
    switch (f->kind) {
    case FIELD_U64:
        return true;
    case FIELD_ID:
        return all_are_valid(*f, FIELD_ID, array);
    case FIELD_REAL:
        return all_are_valid(*f, FIELD_REAL, array);
    case FIELD_VEC3:
        return all_are_valid(*f, FIELD_VEC3, array);
    case FIELD_DIRECTION:
        return all_are_valid(*f, FIELD_DIRECTION, array);
    case FIELD_POINT:
        return all_are_valid(*f, FIELD_POINT, array);
    default:
        break;
    }
    bool valid = f->kind == FIELD_STRUCT && !f->schema->variants && !f->schema->check;
    for (uint32_t i = 0; valid && i < f->schema->field_count; i++) {
        const field *member = &f->schema->fields[i];
        const physd_array column = {field_in(member, array.items), array.count, array.stride};
        valid =
            member->max_items ? lists_are_valid(member, column) : items_are_valid(member, column);
    }
    return valid;
}

static physd_status check_array(const field *f, const physd_array *array, bool may_be_empty,
                                walk *w) {
    if (array->count == 0)
        return may_be_empty ? PHYSD_OK : error_set(w->error, PHYSD_INVALID, " must not be empty");
    if (array->count > f->max_items)
        return error_set(w->error, PHYSD_INVALID, " must have at most %u items (got %u)",
                         f->max_items, array->count);
    if (!array->items)
        return error_set(w->error, PHYSD_INVALID, " has a count of %u and no items", array->count);
    if (f->kind == FIELD_BYTE)
        return array->stride == 1 ? PHYSD_OK
                                  : error_set(w->error, PHYSD_INVALID, " must have a stride of 1");
    if (array->stride < field_value_size(f) || array->stride % sizeof(uint32_t) != 0)
        return error_set(w->error, PHYSD_INVALID,
                         " must have a stride of at least %u, in whole words (got %u)",
                         field_value_size(f), array->stride);
    if (items_are_valid(f, *array))
        return PHYSD_OK;
    for (uint32_t i = 0; i < array->count; i++)
        if (check_value(f, array_item(array, i), w) != PHYSD_OK)
            return error_prefix(w->error, "[%u]", i);
    return PHYSD_OK;
}

static physd_status check_members(const field *f, const void *object, walk *w) {
    const field_mask wanted = field_members_wanted(f, object);
    if (f->partial && wanted >> f->schema->field_count)
        return error_set(w->error, PHYSD_INVALID, "%s has unknown bits (got %#llx)", f[1].name,
                         (unsigned long long)wanted);
    return check_struct(f->schema, field_in(f, object), wanted, w);
}

static physd_status check_field(const field *f, const void *object, bool may_be_empty, walk *w) {
    if (field_is_inline(f))
        return check_members(f, object, w);
    const void *value = field_in(f, object);
    const physd_status status =
        f->max_items ? check_array(f, value, may_be_empty, w) : check_value(f, value, w);
    return status == PHYSD_OK ? PHYSD_OK : error_prefix(w->error, "%s", f->name);
}

static physd_status check_struct(const schema *s, const void *object, field_mask wanted, walk *w) {
    // An array that a variant asks for is what the thing is made of, so it cannot be empty.
    const bool may_be_empty = !s->variants;
    for (field_mask given = schema_fields_given(s, object, wanted); given; given &= given - 1)
        TRY(check_field(first_field(s, given), object, may_be_empty, w));
    return s->check && wanted == ALL_FIELDS ? s->check(object, w->error) : PHYSD_OK;
}

physd_status field_check(const field *f, const void *object, physd_error *error) {
    return check_field(f, object, true, &(walk){.error = error});
}

physd_status order_check(const order *o, physd_error *error) {
    const op_info *info = op_describe(o->op);
    if (!info)
        return error_set(error, PHYSD_UNSUPPORTED, "there is no op %u", o->op);
    return check_struct(&info->schema, o, ALL_FIELDS, &(walk){.error = error});
}
