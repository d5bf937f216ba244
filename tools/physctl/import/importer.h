// What the stages of an import share. A reader makes a tree of nodes; glTF's physics and the marks
// on names gather colliders into bodies; and those become orders.
//
// All memory is the importer's, so a mistake in the model leaves by longjmp from any depth.
#pragma once

#include "proto/base/hash_table.h"
#include "proto/formats/document.h"
#include "tools/physctl/import/affine.h"
#include "tools/physctl/import/import.h"

#include <setjmp.h>

enum { LIMIT_NODE_DEPTH = 1000 };

typedef struct model_mesh {
    const vec3 *vertices;
    const physd_triangle *triangles;
    const uint32_t *materials; // one for each triangle; or NULL, if all have `material`
    uint32_t vertex_count, triangle_count, material;
    hash_key digest; // of all that
} model_mesh;

typedef struct placed_mesh {
    model_mesh mesh;
    affine at;
} placed_mesh;

typedef struct model_node {
    const char *name;
    struct model_node *parent;
    LIST_OF(struct model_node *) children;
    affine local, world;
    dvec signs;             // -1 for each axis of `world` that counts as mirrored
    const model_mesh *mesh; // or NULL
    const json_value *json; // in glTF
    bool in_scene;
    bool is_skipped;  // by a mark on it or above it
    bool is_replaced; // other colliders stand for its mesh
    bool has_physics;
    struct model_body *body;   // that it is the origin of
    struct model_body *sensor; // that its trigger is a part of
} model_node;

typedef struct model_collider {
    const model_node *node;
    physd_shape_def def;    // a primitive; or only the type, and any material that overrides
    const model_mesh *mesh; // of a mesh or a hull
    affine at;              // in the world
    dvec signs;
} model_collider;

typedef struct model_body {
    const model_node *node;
    physd_body_def def; // less its shape, pose and label
    affine frame;       // rigid
    LIST_OF(model_collider) colliders;
    bool gathers; // the colliders of the nodes below it
    bool has_center;
    dvec center;                // of mass, in the world
    struct model_body *carrier; // of a trigger that moves
    physd_body_id id;           // zeroed until it is in the scene
} model_body;

typedef struct importer {
    const char *path;
    level *level;
    physd_error *error;
    jmp_buf failure;

    source file, json_text;
    json_document json;
    const struct aiScene *library_scene;

    LIST_OF(model_node *) nodes; // of the scene; each comes after its parent
    LIST_OF(model_body *) bodies;
    LIST_OF(struct built_shape *) shapes;
    LIST_OF(const char *) systems; // of glTF's filters: number i has the layer 2 << i
    model_node *gltf_nodes;        // by index, whether in the scene or not
    const model_mesh **gltf_meshes;
    model_body *ground; // for joints that hold on to the world
    bool has_physics;
    uint32_t material_count, shape_count, body_count, joint_count;
    hash_table memo, welds;
} importer;

// ---- importer.c ---------------------------------------------------------------------------------

// Leaves with the error as it is.
_Noreturn void give_up(importer *im);

// The node, here and below, may be NULL.
__attribute__((format(printf, 3, 4))) _Noreturn void refuse(importer *im, const model_node *node,
                                                            const char *format, ...);

// Tells the user. Notes with the same text make one.
__attribute__((format(printf, 3, 4))) void note(importer *im, const model_node *node,
                                                const char *format, ...);

__attribute__((returns_nonnull)) void *take(importer *im, size_t count, size_t size);
__attribute__((format(printf, 2, 3))) char *take_text(importer *im, const char *format, ...);

// The items, or a copy of them, with room for one more.
__attribute__((returns_nonnull)) void *with_room(importer *im, void *items, uint32_t count,
                                                 size_t size);

#define APPEND(im, list, ...)                                                        \
    ((list).items = with_room(im, (list).items, (list).count, sizeof *(list).items), \
     (list).items[(list).count] = (__VA_ARGS__), (list).count++)

hash_key digest_of(const void *bytes, size_t size, hash_key seed);

typedef enum memo_kind {
    MEMO_NOTE,
    MEMO_MATERIAL,
    MEMO_MESH,
    MEMO_SHAPE,
    MEMO_NODE,
    MEMO_SUBTREE,
    MEMO_PIECES,
} memo_kind;

// What is remembered under those bytes, which starts as zero. It stays put until the next call.
hash_entry *memo(importer *im, memo_kind kind, const void *bytes, size_t size);

// Checks the order, and adds it to the level.
void add_order(importer *im, const model_node *node, const order *o);

// Puts the node, whose parent is there already, into the scene.
void add_node(importer *im, model_node *node, affine root);

// These return its slot. One that has only a look is known by its name.
uint32_t add_material(importer *im, const char *name, float friction, float restitution);
uint32_t material_named(importer *im, const char *name);

// ---- The readers --------------------------------------------------------------------------------

// library.c, which alone knows assimp. It reads `file` in place of the one at the path.
void library_read_nodes(importer *im, const char *format, source file, import_options options);
// The file has a node for each mesh of the model, and those fill in `gltf_meshes`.
void library_read_gltf_meshes(importer *im, const char *format, source file);
void library_close(importer *im);

void gltf_read(importer *im, import_options options);

// From the model's axes and unit to ours, where the user has named them.
affine root_transform(import_options options);

// ---- mesh.c -------------------------------------------------------------------------------------

// One mesh of all their triangles, with each vertex once. NULL if there are none.
const model_mesh *mesh_join(importer *im, const model_node *node, const placed_mesh *parts,
                            uint32_t count);

typedef LIST_OF(const model_mesh *) mesh_list;

// Its connected components.
mesh_list mesh_pieces(importer *im, const model_mesh *mesh);

// ---- Bodies -------------------------------------------------------------------------------------

// A static one at the node, with no colliders yet.
model_body *add_body(importer *im, const model_node *node);

// The nearest body at or above the node that gathers colliders, or NULL.
model_body *body_around(const model_node *node);

void marks_skip_nodes(importer *im);
void physics_gather(importer *im);
void marks_gather(importer *im);

// Adds its orders, unless it is static and none of its colliders has any extent.
void body_emit(importer *im, model_body *b);
void joints_emit(importer *im);

// A collider as a child of a compound, with its volume and its centre in the body's frame.
typedef struct fitted_shape {
    physd_child child; // whose shape is NULL if the collider has no extent
    float volume;
    vec3 center;
} fitted_shape;

fitted_shape shape_fit(importer *im, const model_body *b, model_collider c);
void shapes_release(importer *im);
