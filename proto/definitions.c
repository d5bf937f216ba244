#include "proto/definitions.h"

#include "proto/error.h"
#include "proto/rules.h"
#include "proto/sdf_rules.h"

// ---- Shapes -------------------------------------------------------------------------------------

#define SELF physd_shape_def

// A row for each type: its name, whether it is a solid, the fields that it must and may have, and
// the rule that ties them together.
#define SHAPE_TYPES(ROW)                                                                          \
    ROW(SPHERE, "sphere", true, HAS_RADIUS, HAS_MATERIAL, NULL)                                   \
    ROW(BOX, "box", true, HAS_SIZE, HAS_MATERIAL, NULL)                                           \
    ROW(CAPSULE, "capsule", true, HAS_RADIUS | HAS_HEIGHT, HAS_MATERIAL | HAS_TOP, check_capsule) \
    ROW(CYLINDER, "cylinder", true, HAS_RADIUS | HAS_HEIGHT, HAS_MATERIAL | HAS_TOP, NULL)        \
    ROW(HULL, "hull", true, HAS_POINTS, HAS_MATERIAL, NULL)                                       \
    ROW(COMPOUND, "compound", true, HAS_CHILDREN, HAS_MATERIAL, NULL)                             \
    ROW(MESH, "mesh", false, HAS_VERTICES | HAS_TRIANGLES, HAS_MATERIAL | HAS_MATERIALS,          \
        check_mesh)                                                                               \
    ROW(HEIGHTFIELD, "heightfield", false, HAS_HEIGHTS | HAS_COLUMNS | HAS_SPACING,               \
        HAS_MATERIAL | HAS_MATERIALS | HAS_HOLES, check_heightfield)                              \
    ROW(SHARED, "shared", false, HAS_SHAPE, 0, NULL)                                              \
    ROW(SDF, "sdf", false, HAS_SPACING,                                                           \
        HAS_MATERIAL | HAS_DISTANCES | HAS_COLUMNS | HAS_ROWS | HAS_ORIGIN | HAS_SOURCE |         \
            HAS_SIZE | HAS_FIELDS,                                                                \
        check_sdf)                                                                                \
    ROW(PLANE, "plane", false, 0, HAS_MATERIAL, NULL)

#define AS_NAME(type, name, solid, must, may, check) [PHYSD_SHAPE_##type] = (name),
#define AS_SOLID(type, name, solid, must, may, check) [PHYSD_SHAPE_##type] = (solid),
#define AS_VARIANT(type, name, solid, must, may, check) \
    [PHYSD_SHAPE_##type] = {must, (may) | HAS_SCALE},
#define AS_CHECK(type, name, solid, must, may, check) [PHYSD_SHAPE_##type] = (check),

static const char *const shape_types[] = {SHAPE_TYPES(AS_NAME) NULL};

bool shape_type_is_solid(physd_shape_type type) {
    static const bool solid[] = {SHAPE_TYPES(AS_SOLID)};
    return solid[type];
}

static const field shape_fields[] = {
    MEMBER(ENUM, type, .names = shape_types, .required = true),
    MEMBER(U32, material, MATERIAL),
    MEMBER(REAL, radius, SIZE),
    MEMBER(REAL, height, SIZE),
    MEMBER(VEC3, size, SIZE),
    MEMBER(VEC3, points, WITHIN(LIMIT_SIZE), .max_items = LIMIT_HULL_POINTS),
    MEMBER(STRUCT, children, .schema = &child_schema, .max_items = LIMIT_CHILDREN),
    MEMBER(VEC3, vertices, WITHIN(LIMIT_SIZE), .max_items = LIMIT_VERTICES),
    MEMBER(TRIANGLE, triangles, .max_items = LIMIT_VERTICES),
    MEMBER(U32, materials, MATERIAL, .max_items = LIMIT_VERTICES),
    MEMBER(REAL, heights, WITHIN(LIMIT_SIZE), .max_items = LIMIT_VERTICES),
    MEMBER(U32, columns, RANGE(2, LIMIT_VERTICES)),
    MEMBER(REAL, spacing, SIZE),
    MEMBER(ID, shape),
    MEMBER(REAL, distances, WITHIN(LIMIT_SIZE), .max_items = LIMIT_SDF_SAMPLES),
    MEMBER(U32, rows, RANGE(1, LIMIT_SDF_SIDE)),
    MEMBER(VEC3, origin, WITHIN(LIMIT_SIZE)),
    MEMBER(POINTER, source, .schema = &shape_def_schema),
    MEMBER(U32, fields, RANGE(0, UINT32_MAX), .max_items = LIMIT_SDF_FIELDS),
    MEMBER(U32, holes, ANY, .max_items = LIMIT_VERTICES),
    MEMBER(REAL, top_radius, RANGE(0, LIMIT_SIZE)),
    MEMBER(MARKS, tapered),
    MEMBER(VEC3, scale, WITHIN(LIMIT_SCALE)),
};

enum {
    HAS_MATERIAL = 1 << 1,
    HAS_RADIUS = 1 << 2,
    HAS_HEIGHT = 1 << 3,
    HAS_SIZE = 1 << 4,
    HAS_POINTS = 1 << 5,
    HAS_CHILDREN = 1 << 6,
    HAS_VERTICES = 1 << 7,
    HAS_TRIANGLES = 1 << 8,
    HAS_MATERIALS = 1 << 9,
    HAS_HEIGHTS = 1 << 10,
    HAS_COLUMNS = 1 << 11,
    HAS_SPACING = 1 << 12,
    HAS_SHAPE = 1 << 13,
    HAS_DISTANCES = 1 << 14,
    HAS_ROWS = 1 << 15,
    HAS_ORIGIN = 1 << 16,
    HAS_SOURCE = 1 << 17,
    HAS_FIELDS = 1 << 18,
    HAS_HOLES = 1 << 19,
    HAS_TOP = 3 << 20,
    HAS_SCALE = 1 << 22,
};

static const variant shape_variants[] = {SHAPE_TYPES(AS_VARIANT)};

static physd_status check_materials(const physd_shape_def *def, uint32_t needed, const char *part,
                                    physd_error *error) {
    if (def->materials.count == 0 || def->materials.count == needed)
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID, "materials must have one item for each %s: %u (got %u)",
                     part, needed, def->materials.count);
}

static physd_status check_mesh(const physd_shape_def *def, physd_error *error) {
    for (uint32_t i = 0; i < def->triangles.count; i++) {
        const physd_triangle *triangle = array_item(&def->triangles, i);
        for (uint32_t k = 0; k < 3; k++)
            if (triangle->corners[k] >= def->vertices.count)
                return error_set(error, PHYSD_INVALID,
                                 "triangles[%u] names vertex %u, but there are only %u", i,
                                 triangle->corners[k], def->vertices.count);
    }
    return check_materials(def, def->triangles.count, "triangle", error);
}

static physd_status check_heightfield(const physd_shape_def *def, physd_error *error) {
    const uint32_t rows = def->heights.count / def->columns;
    if (rows < 2 || rows * def->columns != def->heights.count)
        return error_set(error, PHYSD_INVALID,
                         "heights must be 2 or more whole rows of %u (got %u samples)",
                         def->columns, def->heights.count);
    const double span = (double)def->spacing * ((rows > def->columns ? rows : def->columns) - 1);
    if (span > LIMIT_SIZE)
        return error_set(error, PHYSD_INVALID, "spacing makes the field %g m long; the limit is %g",
                         span, LIMIT_SIZE);
    const uint32_t cells = (rows - 1) * (def->columns - 1);
    for (uint32_t i = 0; i < def->holes.count; i++) {
        const uint32_t *cell = array_item(&def->holes, i);
        if (*cell >= cells)
            return error_set(error, PHYSD_INVALID,
                             "holes[%u] names cell %u, but the cells are 0 to %u", i, *cell,
                             cells - 1);
    }
    return check_materials(def, cells, "cell", error);
}

physd_status check_capsule_height(float radius, float height, physd_error *error) {
    if (height >= 2 * radius)
        return PHYSD_OK;
    return error_set(
        error, PHYSD_INVALID,
        "height is from tip to tip, so it must be at least twice the radius: %g (got %g)",
        2 * (double)radius, (double)height);
}

static physd_status check_capsule(const physd_shape_def *def, physd_error *error) {
    const float widest = def->top_radius > def->radius ? def->top_radius : def->radius;
    return check_capsule_height(widest, def->height, error);
}

static physd_status check_shape(const void *object, physd_error *error) {
    static physd_status (*const checks[])(const SELF *, physd_error *) = {SHAPE_TYPES(AS_CHECK)};
    const physd_shape_def *def = object;
    return checks[def->type] ? checks[def->type](def, error) : PHYSD_OK;
}

static const physd_shape_def shape_defaults = {.struct_size = sizeof(SELF)};

const schema shape_def_schema = {
    DESCRIBE("shape", shape_fields, shape_defaults),
    .variants = shape_variants,
    .check = check_shape,
};

#undef SELF
#define SELF physd_child

static const field child_fields[] = {
    MEMBER(POINTER, shape, .schema = &shape_def_schema, .required = true),
    MEMBER(VEC3, position, WITHIN(LIMIT_SIZE)),
    MEMBER(QUAT, rotation),
};

static physd_status check_child(const void *object, physd_error *error) {
    const physd_shape_type type = ((const physd_child *)object)->shape->type;
    if (type != PHYSD_SHAPE_PLANE && type != PHYSD_SHAPE_SDF)
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID, "shape " NO_CHILD);
}

bool shape_def_names_shared(const physd_shape_def *def) {
    for (uint32_t i = 0; def->type == PHYSD_SHAPE_COMPOUND && i < def->children.count; i++)
        if (shape_def_names_shared(((const physd_child *)array_item(&def->children, i))->shape))
            return true;
    return def->type == PHYSD_SHAPE_SHARED;
}

static const physd_child child_defaults = {.rotation.w = 1};

const schema child_schema = {DESCRIBE("child", child_fields, child_defaults), .check = check_child};

// ---- Media --------------------------------------------------------------------------------------

#undef SELF
#define SELF physd_medium_def

static const field medium_fields[] = {
    MEMBER(REAL, density, RANGE(0, LIMIT_DENSITY)),
    MEMBER(VEC3, flow, WITHIN(LIMIT_SPEED)),
    MEMBER(REAL, drag, RANGE(0, LIMIT_COEFFICIENT)),
    MEMBER(VEC3, gravity, WITHIN(LIMIT_GRAVITY)),
};

const physd_medium_def medium_def_defaults = {
    .struct_size = sizeof(SELF),
    .density = PHYSD_NONE,
    .drag = 1,
    .gravity = {PHYSD_NONE, PHYSD_NONE, PHYSD_NONE},
};

static physd_status check_medium(const void *object, physd_error *error) {
    const physd_medium_def *def = object;
    const bool flows = def->flow.x != 0 || def->flow.y != 0 || def->flow.z != 0;
    const bool drags = def->drag > 0 && def->drag != medium_def_defaults.drag;
    if (medium_def_density(def) > 0 || !(flows || drags))
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID,
                     "%s needs a density above 0 to act, such as 1000 for water or 1.2 for air",
                     flows ? "flow" : "drag");
}

const schema medium_def_schema = {DESCRIBE("medium", medium_fields, medium_def_defaults),
                                  .check = check_medium};

physd_medium_kind medium_def_kind(const physd_medium_def *def) {
    physd_medium_def own;
    schema_adopt(&medium_def_schema, def, &own, NULL);
    return def ? medium_kind_of(medium_def_density(&own), medium_def_has_gravity(&own))
               : PHYSD_MEDIUM_NONE;
}

const char *medium_kind_name(physd_medium_kind kind) {
    static const char *const names[] = {NULL, "liquid", "gas", "gravity"};
    return kind <= PHYSD_MEDIUM_GRAVITY ? names[kind] : NULL;
}

// ---- Bodies -------------------------------------------------------------------------------------

#undef SELF
#define SELF physd_body_def

static const char *const body_types[] = {"dynamic", "static", "kinematic", NULL};
static const char *const axes[] = {"x", "y", "z", "angular_x", "angular_y", "angular_z", NULL};
static const char *const combines[] = {"default",  "geometric", "average", "minimum",
                                       "multiply", "maximum",   NULL};

// Field i is bit i of the PHYSD_SET_BODY_ bits, so a new one takes the next bit, with no gap.
static const field body_fields[] = {
    MEMBER(ENUM, type, .names = body_types),
    MEMBER(POINTER, shape, .schema = &shape_def_schema, .required = true),
    MEMBER(POINT, position, WITHIN(LIMIT_POSITION)),
    MEMBER(QUAT, rotation),
    MEMBER(VEC3, velocity, WITHIN(LIMIT_SPEED)),
    MEMBER(VEC3, angular_velocity, WITHIN(LIMIT_SPEED)),
    MEMBER(REAL, mass, RANGE(LIMIT_MASS_MIN, LIMIT_MASS)),
    MEMBER(REAL, density, RANGE(LIMIT_DENSITY_MIN, LIMIT_DENSITY)),
    MEMBER(VEC3, center_offset, WITHIN(LIMIT_SIZE)),
    MEMBER(VEC3, inertia, RANGE(LIMIT_INERTIA_MIN, LIMIT_INERTIA)),
    MEMBER(REAL, friction, RANGE(0, LIMIT_COEFFICIENT)),
    MEMBER(REAL, restitution, RANGE(0, 1)),
    MEMBER(REAL, rolling_resistance, RANGE(0, 1)),
    MEMBER(REAL, linear_damping, RANGE(0, LIMIT_COEFFICIENT)),
    MEMBER(REAL, angular_damping, RANGE(0, LIMIT_COEFFICIENT)),
    MEMBER(REAL, gravity_scale, WITHIN(LIMIT_COEFFICIENT)),
    MEMBER(VEC3, surface_velocity, WITHIN(LIMIT_SPEED)),
    MEMBER(REAL, impact_threshold, RANGE(0, LIMIT_FORCE)),
    MEMBER(U64, layer),
    MEMBER(U64, mask),
    MEMBER(U64, user),
    MEMBER(TEXT, label, .max = PHYSD_LABEL_SIZE - 1),
    MEMBER(FLAGS, locks, .names = axes),
    MEMBER(BOOL, lock_rotation),
    MEMBER(BOOL, sensor),
    MEMBER(BOOL, can_sleep),
    MEMBER(BOOL, fast),
    MEMBER(BOOL, enabled),
    MEMBER(BOOL, asleep),
    MEMBER(U32, group, ANY),
    MEMBER(ENUM, friction_combine, .names = combines),
    MEMBER(ENUM, restitution_combine, .names = combines),
    MEMBER(VEC3, one_way, WITHIN(LIMIT_SIZE)),
    MEMBER(BOOL, query_only),
    MEMBER(VEC3, scale, WITHIN(LIMIT_SCALE)),
    MEMBER(POINTER, medium, .schema = &medium_def_schema),
};

const physd_body_def body_def_defaults = {
    .struct_size = sizeof(SELF),
    .rotation.w = 1,
    .mass = PHYSD_FROM_SHAPE,
    .density = 1000,
    .inertia = {PHYSD_FROM_SHAPE, PHYSD_FROM_SHAPE, PHYSD_FROM_SHAPE},
    .friction = 0.6f,
    .gravity_scale = 1,
    .layer = 1,
    .mask = UINT64_MAX,
    .can_sleep = true,
    .enabled = true,
    .scale = {1, 1, 1},
};

const schema body_def_schema = {DESCRIBE("body definition", body_fields, body_def_defaults)};

// ---- Characters ---------------------------------------------------------------------------------

#undef SELF
#define SELF physd_character_def

// In the order of the bits of physd_character_change.
static const field character_fields[] = {
    MEMBER(REAL, radius, CHARACTER_SIZE),
    MEMBER(REAL, height, CHARACTER_SIZE),
    MEMBER(REAL, step_height, RANGE(0, LIMIT_CHARACTER)),
    MEMBER(REAL, max_slope_degrees, RANGE(0, 89)),
    MEMBER(REAL, snap_distance, RANGE(0, LIMIT_CHARACTER)),
    MEMBER(REAL, push_force, RANGE(0, LIMIT_FORCE)),
    MEMBER(POINT, position, WITHIN(LIMIT_POSITION)),
    MEMBER(U64, layer),
    MEMBER(U64, mask),
    MEMBER(U64, user),
    MEMBER(TEXT, label, .max = PHYSD_LABEL_SIZE - 1),
    MEMBER(REAL, mass, RANGE(LIMIT_MASS_MIN, LIMIT_MASS)),
    MEMBER(DIRECTION, up),
    MEMBER(POINTER, shape, .schema = &shape_def_schema),
};

static physd_status check_character(const void *object, physd_error *error) {
    const physd_character_def *def = object;
    return check_capsule_height(def->radius, def->height, error);
}

const physd_character_def character_def_defaults = {
    .struct_size = sizeof(SELF),
    .radius = 0.3f,
    .height = 1.8f,
    .step_height = 0.3f,
    .max_slope_degrees = 45,
    .snap_distance = 0.3f,
    .push_force = 1000,
    .layer = 1,
    .mask = UINT64_MAX,
    .mass = 80,
    .up = {0, 1, 0},
};

// (Y x up, |up| + Y . up). Upside down, that sum is found without cancellation.
physd_quat character_rotation(physd_vec3 up) {
    const double x = (double)up.x, y = (double)up.y, z = (double)up.z, across = x * x + z * z;
    if (across == 0)
        return y > 0 ? (physd_quat){.w = 1} : (physd_quat){.z = 1};
    const double length = __builtin_sqrt(across + y * y);
    const double w = y > 0 ? length + y : across / (length - y);
    const double scale = 1 / __builtin_sqrt(across + w * w);
    return (physd_quat){(float)(z * scale), 0, (float)(-x * scale), (float)(w * scale)};
}

const schema character_def_schema = {
    DESCRIBE("character definition", character_fields, character_def_defaults),
    .check = check_character};

// ---- Questions ----------------------------------------------------------------------------------

#undef SELF
#define SELF physd_filter

static const field filter_fields[] = {
    MEMBER(BOOL, sensors),
    MEMBER(U64, mask),
    MEMBER(ID, exclude, .max_items = LIMIT_EXCLUDE),
    MEMBER(BOOL, any),
    MEMBER(DOUBLE, at, WITHIN(PHYSD_NOW)),
};

static const physd_filter filter_defaults = {
    .struct_size = sizeof(SELF), .mask = UINT64_MAX, .at = PHYSD_NOW};

const schema filter_schema = {DESCRIBE("filter", filter_fields, filter_defaults)};

#undef SELF
#define SELF physd_field_def

static const char *const field_layouts[] = {"per_body", "grid", NULL};
static const char *const field_modes[] = {"replace", "sum", NULL};

static const field field_def_fields[] = {
    MEMBER(ENUM, layout, .names = field_layouts),
    MEMBER(ENUM, mode, .names = field_modes),
    MEMBER(FIX, values, .max_items = LIMIT_SAMPLES),
    MEMBER(U32, samples, ANY),
    MEMBER(POINT, origin, WITHIN(LIMIT_POSITION)),
    MEMBER(DOUBLE, cell, RANGE(1e-9, LIMIT_POSITION)),
    MEMBER(COUNTS, counts, RANGE(1, LIMIT_SAMPLES)),
};

enum {
    HAS_CONTENTS = 3 << 1,
    HAS_SAMPLES = 1 << 3,
    HAS_CORNER = 1 << 4,
    HAS_CELLS = 3 << 5,
};

static const variant field_variants[] = {
    [PHYSD_FIELD_PER_BODY] = {0, HAS_CONTENTS | HAS_SAMPLES},
    [PHYSD_FIELD_GRID] = {HAS_CELLS, HAS_CONTENTS | HAS_CORNER},
};

static physd_status check_field_def(const void *object, physd_error *error) {
    const physd_field_def *def = object;
    const uint32_t *n = def->counts;
    if (def->layout != PHYSD_FIELD_GRID || (double)n[0] * n[1] * n[2] <= LIMIT_SAMPLES)
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID,
                     "counts make a grid of %u x %u x %u cells, and a field has at most %u samples",
                     n[0], n[1], n[2], LIMIT_SAMPLES);
}

static const physd_field_def field_def_defaults = {.struct_size = sizeof(SELF),
                                                   .layout = PHYSD_FIELD_GRID};

const schema field_def_schema = {DESCRIBE("field", field_def_fields, field_def_defaults),
                                 .variants = field_variants, .check = check_field_def};

#undef SELF
#define SELF physd_ray

// A filtered ray begins with the same.
#define RAY_MEMBER(kind_, name_, ...) \
    { .name = #name_, .kind = FIELD_##kind_, .offset = offsetof(physd_ray, name_), __VA_ARGS__ }
#define RAY_FIELDS                                                       \
    RAY_MEMBER(POINT, origin, WITHIN(LIMIT_POSITION), .required = true), \
        RAY_MEMBER(DIRECTION, direction, .required = true),              \
        RAY_MEMBER(REAL, max_distance, RANGE(0, LIMIT_DISTANCE))

static const field ray_fields[] = {RAY_FIELDS};

static const physd_ray ray_defaults = {.max_distance = (float)LIMIT_DISTANCE};

const schema ray_schema = {DESCRIBE("ray", ray_fields, ray_defaults), .dense = true};

#undef SELF
#define SELF physd_filtered_ray

static const field filtered_ray_fields[] = {
    RAY_FIELDS,
    MEMBER(U64, mask),
    MEMBER(ID, exclude, .max_items = LIMIT_EXCLUDE),
};

static const physd_filtered_ray filtered_ray_defaults = {.ray.max_distance = (float)LIMIT_DISTANCE,
                                                         .mask = UINT64_MAX};

const schema filtered_ray_schema = {
    DESCRIBE("filtered ray", filtered_ray_fields, filtered_ray_defaults)};
