#include "proto/check.h"
#include "proto/definitions.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

TestSuite(check, .timeout = 30);

static physd_shape_def shape_of(physd_shape_type type) {
    return (physd_shape_def){.struct_size = sizeof(physd_shape_def), .type = type, .radius = 1};
}

static order add_body(const physd_shape_def *shape) {
    order o;
    order_init(&o, OP_ADD_BODY);
    o.add_body.body = (physd_body_id){0, 1};
    o.add_body.def.shape = shape;
    return o;
}

static void expect_refusal(const order *o, const char *words) {
    physd_error error = {0};
    cr_expect_neq(order_check(o, &error), PHYSD_OK, "passed, in place of: %s", words);
    cr_expect(strstr(error.message, words), "\"%s\" lacks \"%s\"", error.message, words);
}

#define REFUSED(change, words)       \
    do {                             \
        order o = add_body(&sphere); \
        o.add_body.change;           \
        expect_refusal(&o, words);   \
    } while (0)

Test(check, a_bad_body_is_refused_by_its_field) {
    const physd_shape_def sphere = shape_of(PHYSD_SHAPE_SPHERE);
    const order good = add_body(&sphere);
    cr_assert_eq(order_check(&good, &(physd_error){0}), PHYSD_OK);
    REFUSED(def.position.y = (double)NAN, "position must be finite (got NaN)");
    REFUSED(def.velocity.z = INFINITY, "velocity must be finite (got infinity)");
    REFUSED(def.rotation.w = 0, "rotation must not be a zero quaternion");
    REFUSED(def.mass = 0, "mass must be above 0 (got 0)");
    REFUSED(def.restitution = 1.5f, "restitution must be at most 1 (got 1.5)");
    REFUSED(def.type = 3, "type has no value 3");
    REFUSED(def.locks = 64, "locks has no value 64");
    REFUSED(def.shape = NULL, "shape is missing");
    REFUSED(def.label = "123456789012345678901234567890123456789012345678", "at most 47 bytes");
    REFUSED(body.generation = 0, "body is an id that names nothing");
    REFUSED(body.slot = 1 << 24, "body is slot 16777216");
}

Test(check, a_bad_shape_is_refused_by_its_path) {
    physd_shape_def inner = shape_of(PHYSD_SHAPE_SPHERE), outer = shape_of(PHYSD_SHAPE_COMPOUND);
    const order o = add_body(&outer);
    expect_refusal(&o, "shape.children must not be empty");
    const physd_child child = {.shape = &inner, .rotation.w = 1};
    outer.children = (physd_array){&child, 1, sizeof child};
    inner.radius = -1;
    expect_refusal(&o, "shape.children[0].shape.radius must be above 0 (got -1)");
    inner = shape_of(PHYSD_SHAPE_CAPSULE);
    inner.height = 1;
    expect_refusal(&o, "at least twice the radius");
    inner = outer;
    expect_refusal(&o, "is nested more than 8 deep");
    outer.struct_size = 0;
    expect_refusal(&o, "start from its defaults");
}

Test(check, a_mesh_must_have_the_vertices_that_it_names) {
    const physd_vec3 vertices[3] = {{0, 0, 0}, {1, 0, 0}, {0, 0, 1}};
    const physd_triangle triangle = {{0, 1, 3}};
    physd_shape_def mesh = shape_of(PHYSD_SHAPE_MESH);
    mesh.vertices = (physd_array){vertices, 3, sizeof *vertices};
    mesh.triangles = (physd_array){&triangle, 1, sizeof triangle};
    const order o = add_body(&mesh);
    expect_refusal(&o, "shape.triangles[0] names vertex 3, but there are only 3");
    mesh.vertices.stride = 8;
    expect_refusal(&o, "shape.vertices must have a stride of at least 12");
}

Test(check, only_the_marked_members_of_a_change_count) {
    order o;
    order_init(&o, OP_SET_BODY);
    o.set_body.body = (physd_body_id){0, 1};
    o.set_body.def.friction = -1;
    o.set_body.changes = PHYSD_SET_BODY_VELOCITY;
    cr_assert_eq(order_check(&o, &(physd_error){0}), PHYSD_OK);
    o.set_body.changes |= PHYSD_SET_BODY_FRICTION;
    expect_refusal(&o, "friction must be at least 0 (got -1)");
    o.set_body.changes = FIELD_BIT(62);
    expect_refusal(&o, "changes has unknown bits");
}

typedef struct change_bit {
    uint64_t bit;
    const char *name; // in capitals
} change_bit;

#define BIT(NAME) \
    { PHYSD_SET_BODY_##NAME, #NAME }

static void expect_bits(const schema *s, const change_bit *bits, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        cr_expect_eq(bits[i].bit, FIELD_BIT(i), "%s is not bit %u", bits[i].name, i);
        cr_expect_eq(strcasecmp(bits[i].name, s->fields[i].name), 0, "the bit of %s marks %s",
                     bits[i].name, s->fields[i].name);
    }
}

Test(check, the_bits_of_a_body_change_follow_the_fields) {
    static const change_bit bits[] = {
        BIT(TYPE),
        BIT(SHAPE),
        BIT(POSITION),
        BIT(ROTATION),
        BIT(VELOCITY),
        BIT(ANGULAR_VELOCITY),
        BIT(MASS),
        BIT(DENSITY),
        BIT(CENTER_OFFSET),
        BIT(INERTIA),
        BIT(FRICTION),
        BIT(RESTITUTION),
        BIT(ROLLING_RESISTANCE),
        BIT(LINEAR_DAMPING),
        BIT(ANGULAR_DAMPING),
        BIT(GRAVITY_SCALE),
        BIT(SURFACE_VELOCITY),
        BIT(IMPACT_THRESHOLD),
        BIT(LAYER),
        BIT(MASK),
        BIT(USER),
        BIT(LABEL),
        BIT(LOCKS),
        BIT(LOCK_ROTATION),
        BIT(SENSOR),
        BIT(CAN_SLEEP),
        BIT(FAST),
        BIT(ENABLED),
        BIT(ASLEEP),
        BIT(GROUP),
        BIT(FRICTION_COMBINE),
        BIT(RESTITUTION_COMBINE),
        BIT(ONE_WAY),
        BIT(QUERY_ONLY),
        BIT(SCALE),
        BIT(MEDIUM),
    };
    cr_assert_eq(body_def_schema.field_count, sizeof bits / sizeof *bits);
    expect_bits(&body_def_schema, bits, sizeof bits / sizeof *bits);
}

#undef BIT
#define BIT(NAME) \
    { PHYSD_SET_JOINT_##NAME, #NAME }

Test(check, the_bits_of_a_joint_change_follow_the_fields) {
    static const change_bit bits[] = {
        BIT(LOWER),           BIT(UPPER),          BIT(CONE_ANGLE),  BIT(MOTOR_SPEED),
        BIT(MAX_MOTOR_FORCE), BIT(STIFFNESS),      BIT(DAMPING),     BIT(TARGET),
        BIT(LENGTH),          BIT(STEERING_ANGLE), BIT(BREAK_FORCE), BIT(BREAK_TORQUE),
        BIT(COLLIDE),
    };
    expect_bits(&joint_def_schema, bits, sizeof bits / sizeof *bits);
    static const change_bit later[] = {
        BIT(FREQUENCY),       BIT(DAMPING_RATIO), BIT(MAX_SPRING_FORCE),
        BIT(TARGET_ROTATION), BIT(SWING_LIMITS),  BIT(AXES),
        BIT(RATIO),
    };
    for (const change_bit *b = later; b < later + sizeof later / sizeof *later; b++)
        cr_expect_eq(strcasecmp(b->name, first_field(&joint_def_schema, b->bit)->name), 0, "%s",
                     b->name);
}
