// Writes the JSON Schema of scene files, in draft 7, which editors know best. It describes a scene
// as it is best spelled, and holds each value to its own limits; rules that tie values together are
// for physctl check.
#pragma once

#include "proto/formats/writer.h"
#include "proto/ops.h"
#include "proto/physd_law.h"

// Each of these writes members of an object that is open.

// ---- parts.c: what all schemas are made of
// -------------------------------------------------------

void schema_write_names(json_writer *w, const char *key, const char *const *names);

// A reference to a member of "definitions".
void schema_write_reference(json_writer *w, const char *prefix, const char *name);

// "if" the object has that name under `key`.
void schema_write_condition(json_writer *w, const char *key, const char *name);

// ---- fields.c -----------------------------------------------------------------------------------

// An object with the fields of `s`. The first may be left out if it is a `slot`.
void schema_write_struct(json_writer *w, const schema *s, bool slot);

// An object that names one of `ops`, which end with 0, under "op", and has its fields.
void schema_write_orders(json_writer *w, const op_code *ops);

// One value of the field's kind.
void schema_write_value(json_writer *w, const field *f);

// The definitions that fields point to.
void schema_write_definitions(json_writer *w);

// ---- laws.c -------------------------------------------------------------------------------------

// The definition "law", for an entry of a scene's laws, and one for the settings of each kind.
// `laws` ends with NULL.
physd_status schema_write_laws(json_writer *w, const physd_law *const *laws, physd_error *error);
