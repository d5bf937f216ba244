// Reading glTF's JSON. A value of the wrong kind is refused with its path. An object may be NULL,
// and then has no members.
#pragma once

#include "tools/physctl/import/importer.h"

#define KHR_BODIES "KHR_physics_rigid_bodies"
#define KHR_SHAPES "KHR_implicit_shapes"
#define OMI_BODY "OMI_physics_body"
#define OMI_SHAPE "OMI_physics_shape"
#define OMI_JOINT "OMI_physics_joint"
#define OMI_GRAVITY "OMI_physics_gravity"

#define ANIMATIONS_NOTE "animations are left out, so each node stays where the file puts it"

// ---- gltf_values.c ------------------------------------------------------------------------------

// The message goes on from the value's path.
__attribute__((format(printf, 3, 4))) _Noreturn void
gltf_refuse(importer *im, const json_value *value, const char *format, ...);

const json_value *gltf_expect(importer *im, const json_value *value, json_type type);

// NULL if it is absent.
const json_value *gltf_get(importer *im, const json_value *object, const char *key, json_type type);
const json_value *gltf_need(importer *im, const json_value *object, const char *key,
                            json_type type);
const json_value *gltf_extension(importer *im, const json_value *object, const char *name);

double gltf_number(importer *im, const json_value *object, const char *key, double usual);
bool gltf_bool(importer *im, const json_value *object, const char *key);
dvec gltf_vector(importer *im, const json_value *object, const char *key, dvec usual);
affine gltf_rotation(importer *im, const json_value *object, const char *key);

// False, with `out` as it was, if the key is absent.
bool gltf_numbers(importer *im, const json_value *object, const char *key, uint32_t count,
                  double *out);

// The index of the text among `names`, which ends with NULL; or `usual` if the key is absent.
int gltf_choice(importer *im, const json_value *object, const char *key, const char *const *names,
                int usual);

uint32_t gltf_index(importer *im, const json_value *value, uint32_t count);

// The object in `list` whose index is under the key. NULL if that is absent, or -1.
const json_value *gltf_item(importer *im, const json_value *object, const char *key,
                            const json_value *list);

// That of an item of the list; or its place, as in "nodes[3]".
const char *gltf_name(importer *im, const json_value *list, const json_value *item);

// Notes each member that is not among `known`, which are words between spaces.
void gltf_note_others(importer *im, const model_node *node, const json_value *object,
                      const char *what, const char *known);

static inline uint32_t gltf_count(const json_value *list) {
    return list ? list->count : 0;
}

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

// ---- gltf.c -------------------------------------------------------------------------------------

// One of the lists at the top of the file, or in an extension there if that is not NULL.
const json_value *gltf_list(importer *im, const char *extension, const char *key);

model_node *gltf_node(importer *im, const json_value *index);
const model_mesh *gltf_mesh(importer *im, const json_value *index);
uint32_t gltf_material(importer *im, const json_value *primitive);

// ---- gltf_shapes.c ------------------------------------------------------------------------------

// The shape that `geometry` names, at the node. False if it names none, or one that is left out.
bool gltf_collider(importer *im, model_node *node, const json_value *geometry, bool is_omi,
                   model_collider *out);
