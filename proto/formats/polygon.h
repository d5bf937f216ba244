// Cuts a face into triangles that keep its winding and its outline, also where it is concave.
#pragma once

#include "proto/physd_types.h"

enum { LIMIT_FACE_CORNERS = 1 << 12 };

// Writes `count - 2` triangles for 3 to LIMIT_FACE_CORNERS corners, which index `vertices`.
void polygon_triangulate(const physd_vec3 *vertices, const uint32_t *corners, uint32_t count,
                         physd_triangle *triangles);
