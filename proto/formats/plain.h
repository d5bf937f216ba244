// The JSON form of each kind of field that holds no struct.
#pragma once

#include "proto/formats/reader.h"

// Converts the value without loss, or refuses it. Its range is not yet checked.
physd_status json_read_plain(json_reader *r, const field *f, const json_value *value, void *out);

// From a string of "0x" and two hex digits for each byte.
physd_status json_read_bytes(json_reader *r, const json_value *value, physd_array *out);
