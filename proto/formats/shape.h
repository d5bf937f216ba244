// The shorthands of a shape in JSON: a slot for a shared shape, a file for a mesh or a hull, and
// rows for a heightfield.
#pragma once

#include "proto/formats/reader.h"

// `out` holds the defaults. A file is found from the folder of the document, if it has one.
physd_status json_read_shape(json_reader *r, const json_value *value, physd_shape_def *out);
