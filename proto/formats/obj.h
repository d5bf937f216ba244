// Reads the vertices and faces of a Wavefront OBJ file as one mesh. Groups, normals, texture
// coordinates and materials are passed over.
#pragma once

#include "proto/formats/arena.h"

typedef struct obj_mesh {
    physd_array vertices;    // of physd_vec3
    physd_array triangles;   // of physd_triangle, in the order of the faces; may be empty
    physd_array hull_points; // the vertices, less those that only lines and curves name
} obj_mesh;

// An error names the file and the line.
physd_status obj_load(const char *path, arena *memory, obj_mesh *out, physd_error *error);

// The files that have been read into one arena. NULL is an empty one.
typedef struct obj_cache obj_cache;

// As obj_load, but reads each path only once. The path must last as long as the cache.
physd_status obj_load_cached(obj_cache **cache, const char *path, arena *memory, obj_mesh *out,
                             physd_error *error);

enum { LIMIT_FACE_CORNERS = 1 << 12 };

// Cuts a face into triangles that keep its winding and its outline, also where it is concave.
// Writes `count - 2` triangles for 3 to LIMIT_FACE_CORNERS corners, which index `vertices`.
void polygon_triangulate(const physd_vec3 *vertices, const uint32_t *corners, uint32_t count,
                         physd_triangle *triangles);
