// JSON that is passed on as text, for a law to read: its settings, its orders and its questions.
#pragma once

#include "proto/formats/reader.h"

// A copy of an object, as it was spelled.
physd_status json_copy_value(json_reader *r, const json_value *value, physd_array *out);

// The text of an object of those members whose keys are not among `own`, which ends with NULL.
physd_status json_copy_others(json_reader *r, const json_value *object, const char *const *own,
                              const char **out);
