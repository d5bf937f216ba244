// Structs from JSON, by their schemas. No op and no field has code of its own here.
//
// Every key that is given is checked, and an error names its file, line and path.
#pragma once

#include "proto/formats/arena.h"
#include "proto/formats/parser.h"
#include "proto/ops.h"

typedef struct json_reader {
    const json_document *document;
    arena *memory; // for what the results point to; they do not point into the document
    physd_error *error;
    uint32_t depth;          // of the definitions being read
    struct obj_cache *files; // that it has read
} json_reader;

// The part of an object that the caller sees to.
typedef struct json_extras {
    const char *key;   // one that the object may have besides its fields, or NULL
    field_mask filled; // bit i: field i is set already, and is neither read nor missed
} json_extras;

// The field of that name, which must exist.
const field *schema_field(const schema *s, const char *name);

// `out` holds the defaults, as from order_init.
physd_status json_read_struct(json_reader *r, const schema *s, const json_value *object,
                              json_extras extras, void *out);

// The same for an order, which then also passes order_check.
physd_status json_read_order(json_reader *r, const json_value *object, json_extras extras,
                             order *out);

// One value of the field's kind: one item, if the field is an array.
physd_status json_read_value(json_reader *r, const field *f, const json_value *value, void *out);

// Refuses a key of `object` that is not among `known`, which ends with NULL. `owner` completes
// "is not a key of this".
physd_status json_check_keys(json_reader *r, const json_value *object, const char *const *known,
                             const char *owner);

// For an object whose other keys cannot be checked without this one. Names a key that looks like
// it, or else says that it is missing, and then the advice.
__attribute__((cold)) physd_status json_missing(json_reader *r, const json_value *object,
                                                const char *key, const char *advice);

// Raises PHYSD_INVALID with a message that goes on from the value's path.
__attribute__((format(printf, 3, 4), cold)) physd_status
json_refuse(json_reader *r, const json_value *value, const char *format, ...);

// Raises "PATH must be `wanted` (got ...)".
__attribute__((cold)) physd_status json_expected(json_reader *r, const json_value *value,
                                                 const char *wanted);

// ---- The parts of the reader: plain.c, verbatim.c and shape.c -----------------------------------

// Converts the value without loss, or refuses it. Its range is not yet checked.
physd_status json_read_plain(json_reader *r, const field *f, const json_value *value, void *out);

// From a string of "0x" and two hex digits for each byte.
physd_status json_read_bytes(json_reader *r, const json_value *value, physd_array *out);

// A copy of an object, as it was spelled.
physd_status json_copy_value(json_reader *r, const json_value *value, physd_array *out);

// The text of an object of those members whose keys are not among `own`, which ends with NULL.
physd_status json_copy_others(json_reader *r, const json_value *object, const char *const *own,
                              const char **out);

// `out` holds the defaults. A file is found from the folder of the document, if it has one.
physd_status json_read_shape(json_reader *r, const json_value *value, physd_shape_def *out);
physd_status json_read_child(json_reader *r, const json_value *value, physd_child *out);
