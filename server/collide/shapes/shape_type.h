// The table of shape types. A row says what a type is and holds what can be done with it, and
// stands at the end of the type's own file.
#pragma once

#include "server/base/math/aabb.h"

struct cast_hit;
struct convex;
struct geometry;
struct item_walk;
struct ray;
struct shape;
struct support_face;

// A shape's type is its physd_shape_type, or for a few forms of those that plus SHAPE_VARIANT.
// Snapshots hold these numbers.
enum {
    SHAPE_VARIANT = 32,
    SHAPE_TAPERED_CAPSULE = SHAPE_VARIANT + PHYSD_SHAPE_CAPSULE,
    SHAPE_TAPERED_CYLINDER = SHAPE_VARIANT + PHYSD_SHAPE_CYLINDER,
    SHAPE_MIXED_COMPOUND = SHAPE_VARIANT + PHYSD_SHAPE_COMPOUND, // with a surface in it
};

// The axes along which a scale must be of one size.
typedef enum scaling { SCALES_FREELY, SCALES_X_AS_Z, SCALES_EVENLY } scaling;

typedef struct shape_type {
    bool solid;      // it has a mass. The others are surfaces, which meet only solids
    bool convex;     // it is a solid, and its own one part
    bool round;      // it is a segment along Y, or a point, grown by a radius
    bool curved;     // it collides by GJK on `support`, as all but round parts and polytopes must
    bool revolved;   // about Y, with a largest radius of half.x
    bool tapered;    // it is revolved, with another radius at each end
    bool in_packets; // its triangles are stored four together
    uint8_t slabs;   // a bit for each axis along which it ends in flat faces, at -half and half
    scaling scaling;

    // A primitive is whole in the first `dimensions` numbers of `half`. Any other type has `build`,
    // which fills in a zeroed geometry from that geometry's memory.
    uint8_t dimensions;
    vec3 least_half; // that a valid definition gives, less a rounding
    vec3 (*half)(const physd_shape_def *def);
    struct shape_mass (*mass)(vec3 half);
    physd_status (*build)(const physd_shape_def *def, struct geometry *g, physd_error *error);

    // In the shape's frame. Only a shape of one part has `cast_ray`: the distance, normal and
    // `inside`.
    bool (*cast_ray)(const struct shape *s, const struct ray *r, struct cast_hit *hit);
    float (*distance)(const struct shape *s, vec3 p); // below 0 inside

    // Of a convex part; see convex.h, separating_axis.h and support_face.h.
    void (*measure)(struct convex *c, const struct shape *s); // sets `inner`, `outer` and `radius`
    aabb (*bounds)(const struct convex *c);
    float (*reach)(const struct convex *c); // the core's greatest distance from the frame's origin
    // In its own frame, if core_support has no case for it.
    vec3 (*support)(const struct convex *c, vec3 direction);
    void (*face)(const struct convex *c, vec3 direction, const struct convex *other,
                 struct support_face *out);
    float (*roundness)(const struct convex *c, vec3 normal); // if it is curved
    // If it is not round. `covers` takes a point on the plane of a face, in the part's own frame.
    struct separating_axis (*test_faces)(const struct convex *a, const struct convex *b,
                                         float limit);
    bool (*covers)(const struct convex *c, vec3 p);

    // Of a shape with many parts; see part.h. Without `begin_walk`, its tree is searched. The
    // last three know nothing of the shape's scale.
    struct part_name (*part_name)(const struct shape *s, uint32_t slot);
    void (*begin_walk)(struct item_walk *walk);
    void (*corners)(const struct geometry *g, uint32_t slot, vec3 corners[3]);
    uint32_t (*wings)(const struct geometry *g, uint32_t slot, vec3 wings[3]);
} shape_type;

extern const shape_type sphere_type, box_type, capsule_type, cylinder_type, hull_type,
    compound_type, mesh_type, heightfield_type, sdf_type, plane_type, tapered_capsule_type,
    tapered_cylinder_type, mixed_compound_type;
extern const shape_type triangle_type, scaled_hull_type; // of parts, and never of a shape

static const shape_type *const shape_types[] = {
    [PHYSD_SHAPE_SPHERE] = &sphere_type,
    [PHYSD_SHAPE_BOX] = &box_type,
    [PHYSD_SHAPE_CAPSULE] = &capsule_type,
    [PHYSD_SHAPE_CYLINDER] = &cylinder_type,
    [PHYSD_SHAPE_HULL] = &hull_type,
    [PHYSD_SHAPE_COMPOUND] = &compound_type,
    [PHYSD_SHAPE_MESH] = &mesh_type,
    [PHYSD_SHAPE_HEIGHTFIELD] = &heightfield_type,
    [PHYSD_SHAPE_SDF] = &sdf_type,
    [PHYSD_SHAPE_PLANE] = &plane_type,
    [SHAPE_TAPERED_CAPSULE] = &tapered_capsule_type,
    [SHAPE_TAPERED_CYLINDER] = &tapered_cylinder_type,
    [SHAPE_MIXED_COMPOUND] = &mixed_compound_type,
};

// Any number may be asked.
static inline bool shape_type_is_primitive(uint32_t type) {
    return type < sizeof shape_types / sizeof *shape_types && shape_types[type] &&
           !shape_types[type]->build;
}
