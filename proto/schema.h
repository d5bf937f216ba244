// Describes a C struct field by field. Validation, the wire form and the JSON form of every order
// are loops over such a description.
#pragma once

#include "proto/physd_traffic_types.h"
#include "proto/physd_types.h"

#include <stddef.h>
#include <string.h>

typedef enum field_kind {
    FIELD_BOOL,
    FIELD_U32,
    FIELD_U64,
    FIELD_ENUM,  // a uint32_t that indexes `names`
    FIELD_FLAGS, // a uint32_t whose bits index `names`
    FIELD_REAL,  // float
    FIELD_PAIR,  // a struct of two floats
    FIELD_VEC3,
    FIELD_DIRECTION, // a physd_vec3 that is not zero
    FIELD_POINT,
    FIELD_QUAT,
    FIELD_ID,
    FIELD_TRIANGLE,
    FIELD_COUNTS, // three uint32_t, by axis
    FIELD_DOUBLE,
    FIELD_FIX,    // physd_fix128
    FIELD_BYTE,   // only in an array, with a stride of 1; in JSON an object stands for its own text
    FIELD_TEXT,   // const char *
    FIELD_STRUCT, // described by `schema`; see field_is_inline
    FIELD_POINTER, // to a definition described by `schema`; an object of its own in JSON
    // These say what was given of the field before them. They have no key in JSON, where the
    // presence of keys says the same.
    FIELD_MARKS,   // a uint32_t: 1 if a plain field was
    FIELD_CHANGES, // a field_mask of the members of a partial struct
} field_kind;

typedef struct schema schema;

// Bit i stands for field i of a schema.
typedef uint64_t field_mask;
#define FIELD_BIT(index) ((field_mask)1 << (index))
#define ALL_FIELDS UINT64_MAX

typedef struct field {
    const char *name;
    field_kind kind;
    uint32_t offset;
    bool required;
    bool partial;             // a struct of which only the marked members count
    bool nested;              // a struct that is an object of its own in JSON
    bool gathers;             // a text: in JSON, the object of all keys that no other field has
    uint32_t max_items;       // if not 0, the field is a physd_array of its kind
    double min, max;          // of a number, or of each component
    const char *const *names; // ends with NULL
    const schema *schema;
} field;

// For a struct whose first field is a type that decides which others count.
typedef struct variant {
    field_mask required, optional;
} variant;

struct schema {
    const char *name;
    uint32_t size;
    uint32_t field_count; // at most 63; fields are only ever appended
    const field *fields;
    const void *defaults;
    const variant *variants; // by the value of the first field; or NULL
    // Rules that tie fields together; or NULL. Runs after each field has passed by itself.
    physd_status (*check)(const void *object, physd_error *error);
    bool dense; // its fields are plain values in whole words, in order, with no padding
};

// The bytes of one value of the field: of one item, if it is an array.
static inline uint32_t field_value_size(const field *f) {
    static const uint8_t sizes[] = {
        [FIELD_BOOL] = sizeof(bool),
        [FIELD_U32] = sizeof(uint32_t),
        [FIELD_U64] = sizeof(uint64_t),
        [FIELD_ENUM] = sizeof(uint32_t),
        [FIELD_FLAGS] = sizeof(uint32_t),
        [FIELD_REAL] = sizeof(float),
        [FIELD_PAIR] = 2 * sizeof(float),
        [FIELD_VEC3] = sizeof(physd_vec3),
        [FIELD_DIRECTION] = sizeof(physd_vec3),
        [FIELD_POINT] = sizeof(physd_point),
        [FIELD_QUAT] = sizeof(physd_quat),
        [FIELD_ID] = sizeof(physd_body_id),
        [FIELD_TRIANGLE] = sizeof(physd_triangle),
        [FIELD_TEXT] = sizeof(const char *),
        [FIELD_POINTER] = sizeof(const void *),
        [FIELD_MARKS] = sizeof(uint32_t),
        [FIELD_CHANGES] = sizeof(field_mask),
        [FIELD_COUNTS] = 3 * sizeof(uint32_t),
        [FIELD_DOUBLE] = sizeof(double),
        [FIELD_FIX] = sizeof(physd_fix128),
        [FIELD_BYTE] = 1,
    };
    return f->kind == FIELD_STRUCT ? f->schema->size : sizes[f->kind];
}

// At a size that is not constant, memcpy becomes a string instruction that is slow to start.
static inline void value_copy(void *to, const void *from, size_t size) {
    if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(physd_vec3))
        memcpy(to, from, sizeof(physd_vec3));
    else if (size == sizeof(physd_point))
        memcpy(to, from, sizeof(physd_point));
    else
        memcpy(to, from, size);
}

static inline const void *field_in(const field *f, const void *object) {
    return (const char *)object + f->offset;
}

static inline const void *array_item(const physd_array *array, uint32_t index) {
    return (const char *)array->items + (size_t)index * array->stride;
}

// Whether it is a struct whose keys, in JSON, stand among those of its parent.
static inline bool field_is_inline(const field *f) {
    return f->kind == FIELD_STRUCT && !f->max_items && !f->nested;
}

static inline bool field_is_marks(const field *f) {
    return f->kind == FIELD_MARKS || f->kind == FIELD_CHANGES;
}

// The first field of a mask that is not empty.
static inline const field *first_field(const schema *s, field_mask mask) {
    return &s->fields[__builtin_ctzll(mask)];
}

// The fields of `object` that say something: those of its variant that are required or differ from
// their defaults, and are among `wanted`.
field_mask schema_fields_given(const schema *s, const void *object, field_mask wanted);

// The members of the struct field `f` of `object` that count: the marked ones if it is partial.
field_mask field_members_wanted(const field *f, const void *object);

// Room for any definition that a field may point to.
typedef union any_definition {
    physd_shape_def shape;
    physd_layout_def layout;
    physd_axis_def axis;
    physd_medium_def medium;
} any_definition;

// Copies a caller's definition, of whatever release, over the defaults. NULL gives the defaults.
physd_status schema_adopt(const schema *s, const void *definition, void *out, physd_error *error);
