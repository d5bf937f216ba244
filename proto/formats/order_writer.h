// Orders to JSON, by their schemas, in the form that reader.h reads back to the same bits.
#pragma once

#include "proto/formats/document.h"
#include "proto/formats/writer.h"
#include "proto/ops.h"

// Writes the members of an object that is open: those of the order's fields that say something.
void json_write_order(json_writer *w, const order *o);

// One value of the field's kind: one item, if the field is an array.
void json_write_value(json_writer *w, const char *key, const field *f, const void *value);

// As "0x" and 32 hex digits.
void json_write_fix_bits(json_writer *w, const char *key, physd_fix128 value);

void json_write_tree(json_writer *w, const char *key, const json_value *value);

// Writes the object that a text spells. False, with nothing written, if it spells none.
bool json_write_spelled(json_writer *w, const char *key, const char *text, size_t size);
