#include "proto/schema.h"

#include "proto/error.h"

#include <string.h>

enum { LARGEST_DEFINITION = 1024 }; // in any release: a greater size was never filled in

static bool differs_from_default(const schema *s, const field *f, const void *object) {
    if (f->max_items)
        return ((const physd_array *)field_in(f, object))->count != 0;
    if (field_is_inline(f))
        return true;
    if (field_value_size(f) == sizeof(uint32_t)) // most are, and a constant size needs no call
        return memcmp(field_in(f, object), field_in(f, s->defaults), sizeof(uint32_t)) != 0;
    if (field_value_size(f) == sizeof(uint64_t))
        return memcmp(field_in(f, object), field_in(f, s->defaults), sizeof(uint64_t)) != 0;
    return memcmp(field_in(f, object), field_in(f, s->defaults), field_value_size(f)) != 0;
}

static variant variant_of(const schema *s, const void *object) {
    if (!s->variants)
        return (variant){.optional = ALL_FIELDS};
    const field *tag = &s->fields[0];
    const uint32_t type = *(const uint32_t *)field_in(tag, object);
    for (uint32_t known = 0; tag->names[known]; known++)
        if (known == type)
            return (variant){s->variants[type].required | 1, s->variants[type].optional};
    return (variant){.required = 1}; // the tag alone, which then fails its own check
}

field_mask schema_fields_given(const schema *s, const void *object, field_mask wanted) {
    const variant v = variant_of(s, object);
    field_mask given = v.required;
    for (uint32_t i = 0; i < s->field_count; i++) {
        const field *f = &s->fields[i];
        if (f->required || ((v.optional & wanted) >> i & 1 && differs_from_default(s, f, object)))
            given |= FIELD_BIT(i);
    }
    return given & wanted;
}

field_mask field_members_wanted(const field *f, const void *object) {
    return f->partial ? *(const field_mask *)field_in(f + 1, object) : ALL_FIELDS;
}

physd_status schema_adopt(const schema *s, const void *definition, void *out, physd_error *error) {
    if (!definition) {
        memcpy(out, s->defaults, s->size);
        return PHYSD_OK;
    }
    const uint32_t size = *(const uint32_t *)definition;
    if (size < 2 * sizeof size || size > LARGEST_DEFINITION)
        return error_set(error, PHYSD_INVALID,
                         "the %s has a struct_size of %u; start from its defaults", s->name, size);
    for (uint32_t at = s->size; at < size; at++)
        if (((const char *)definition)[at])
            return error_set(error, PHYSD_WRONG_VERSION,
                             "the %s sets a member of a later release, at byte %u; this library "
                             "knows only %u bytes of it",
                             s->name, at, s->size);
    memcpy(out, s->defaults, s->size);
    memcpy(out, definition, size < s->size ? size : s->size);
    memcpy(out, &s->size, sizeof s->size);
    return PHYSD_OK;
}
