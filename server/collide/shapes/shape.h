// Shapes: making them, and their size and mass.
#pragma once

#include "server/collide/shapes/shape_type.h"

// The immutable, reference-counted data of a shape that is more than a few numbers.
typedef struct geometry geometry;

// A small value. Primitives are whole in it, so they need no allocation.
typedef struct shape {
    uint16_t type; // see shape_type.h; never PHYSD_SHAPE_SHARED
    uint16_t material;
    union {
        // Of a box, half its size. Of a sphere, capsule or cylinder, x is the radius; y is half the
        // length of the capsule's inner segment or of the cylinder's axis. Of a tapered one, x and
        // z are the radii at the bottom and the top, and y is half its whole height.
        vec3 half;
        vec3 scale; // of one that has a geometry; all 0 for none
    };
    geometry *geometry; // or NULL
} shape;

// Whether shape_create allocates and takes more than constant time.
bool shape_is_slow_to_build(const physd_shape_def *def);

// From a definition that passed order_check and is not PHYSD_SHAPE_SHARED. Safe on any thread; it
// sets the floating-point mode itself. The message names the cause: "points all lie in one plane".
physd_status shape_create(const physd_shape_def *def, shape *out, physd_error *error);

// Whether it is a compound that names shared shapes. It is then of no use until it is linked.
bool shape_is_unlinked(const shape *s);

// Gives a shared shape, without a reference.
typedef physd_status shape_finder(const void *context, physd_shape_id id, shape *out);

// The compound with its shared shapes, to which it holds references. It copies no hull or mesh.
physd_status shape_link(const shape *unlinked, shape_finder *find, const void *context, shape *out,
                        physd_error *error);

// Both are safe on any thread. The last release frees the geometry.
void shape_retain(const shape *s);
void shape_release(const shape *s);

// What would make it again. Its arrays last as long as the shape.
physd_shape_def shape_definition(const shape *s);

static inline shape shape_sphere(float radius) {
    return (shape){.type = PHYSD_SHAPE_SPHERE, .half = {radius, 0, 0}};
}
static inline shape shape_box(vec3 size) {
    return (shape){.type = PHYSD_SHAPE_BOX, .half = vec3_scale(size, 0.5f)};
}

// `height` is from tip to tip.
static inline shape shape_capsule(float radius, float height) {
    return (shape){.type = PHYSD_SHAPE_CAPSULE, .half = {radius, max_f(height / 2 - radius, 0), 0}};
}

static inline bool shape_is_solid(const shape *s) {
    return shape_types[s->type]->solid;
}
static inline bool shape_is_convex(const shape *s) {
    return shape_types[s->type]->convex;
}

// Whether it is convex or a plane. Two such meet in one manifold.
static inline bool shape_is_one_part(const shape *s) {
    return shape_types[s->type]->cast_ray;
}

static inline physd_shape_type shape_public_type(const shape *s) {
    return s->type % SHAPE_VARIANT;
}

// ---- Scale. One that is all 0 stands for none. --------------------------------------------------

// The message starts with "scale", and says what to use instead.
physd_status shape_check_scale(const shape *s, vec3 scale, physd_error *error);

// With the same geometry, to which it takes no reference. The scale has passed the check.
shape shape_scaled(const shape *s, vec3 scale);

static inline vec3 scale_factors(vec3 scale) {
    return vec3_is_zero(scale) ? vec3_splat(1) : scale;
}

static inline bool scale_mirrors(vec3 scale) {
    return scale.x * scale.y * scale.z < 0;
}

static inline vec3 scale_or_none(vec3 factors) {
    return factors.x == 1 && factors.y == 1 && factors.z == 1 ? (vec3){0} : factors;
}

// ---- Size and mass ------------------------------------------------------------------------------

aabb shape_bounds(const shape *s, pose at);

// The full lengths of a primitive that is not tapered; zero for any other shape.
vec3 primitive_size(const shape *s);

// From the surface of a solid or a signed-distance shape; below 0 inside.
static inline float shape_distance(const shape *s, vec3 p) {
    return shape_types[s->type]->distance(s, p);
}

// The same for equal shapes, on any machine.
uint64_t shape_hash(const shape *s);

typedef struct shape_mass {
    float volume;
    vec3 center;
    vec3 inertia; // the principal moments about the centre, for a mass of 1
    quat axes;    // from the principal frame to the shape's; the identity wherever that will do
} shape_mass;

// Of a solid.
shape_mass shape_mass_of(const shape *s);

typedef struct shape_extent {
    float outer;   // no point is further from the centre
    float turning; // one radian about the centre moves the surface outward by at most this
    float inner;   // half the thickness of the thinnest part; 0 for a surface
} shape_extent;

// About `center`, in the shape's frame. A sphere's `turning` about its own centre is 0.
shape_extent shape_extent_of(const shape *s, vec3 center);
