// JSON that is passed on as text, for a law to read: its settings, its orders and its questions.
#pragma once

#include "proto/formats/reader.h"

// In bytes, of a value that was parsed.
size_t json_spelling_length(const json_document *document, const cJSON *value);

// A copy of an object, as it was spelled.
physd_status json_copy_value(json_reader *r, const cJSON *value, physd_array *out);

// The text of an object of those members whose keys are not among `own`, which ends with NULL.
physd_status json_copy_others(json_reader *r, const cJSON *object, const char *const *own,
                              const char **out);
