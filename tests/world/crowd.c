#include "tests/world/crowd.h"

#include <stdlib.h>

#define SHAPE_OF(kind, ...) \
    { sizeof(physd_shape_def), PHYSD_SHAPE_##kind, __VA_ARGS__ }
#define LIST(items) \
    { items, sizeof(items) / sizeof *(items), sizeof *(items) }

static const vec3 gem[] = {{0.5f, 0, 0},     {-0.4f, 0.1f, 0}, {0, 0.5f, 0},
                           {0, -0.3f, 0.1f}, {0, 0, 0.45f},    {0.1f, 0, -0.4f}};
static const physd_shape_def bar = SHAPE_OF(BOX, .size = {0.9f, 0.2f, 0.2f}),
                             knob = SHAPE_OF(SPHERE, .radius = 0.25f);
static const physd_child mallet[] = {{&bar, {0, 0, 0}, {0, 0, 0, 1}},
                                     {&knob, {0.4f, 0.1f, 0}, {0, 0, 0, 1}}};
static const physd_shape_def shapes[] = {
    SHAPE_OF(SPHERE, .radius = 0.4f),
    SHAPE_OF(BOX, .size = {0.8f, 0.5f, 0.6f}),
    SHAPE_OF(CAPSULE, .radius = 0.2f, .height = 1),
    SHAPE_OF(CYLINDER, .radius = 0.35f, .height = 0.5f),
    SHAPE_OF(HULL, .points = LIST(gem)),
    SHAPE_OF(COMPOUND, .children = LIST(mallet)),
    SHAPE_OF(BOX, .size = {0.7f, 0.7f, 0.7f}),
};

const physd_shape_def *crowd_shape(uint32_t slot) {
    return &shapes[slot % (sizeof shapes / sizeof *shapes)];
}

static void add_level(rig *r) {
    enum { SIDE = 41 };
    float heights[SIDE * SIDE];
    for (int32_t z = 0; z < SIDE; z++)
        for (int32_t x = 0; x < SIDE; x++)
            heights[z * SIDE + x] = (float)((x - 20) * (x - 20) + (z - 20) * (z - 20)) * 0.02f - 1;
    rig_add(r,
            static_at(SHAPE(HEIGHTFIELD, .heights = ARRAY(heights), .columns = SIDE, .spacing = 2),
                      -40, 0, -40));
    const vec3 corners[] = {{0, -1, -2}, {0, -1, 2}, {4, 0.5f, -2}, {4, 0.5f, 2}};
    const physd_triangle faces[] = {{{0, 1, 3}}, {{0, 3, 2}}};
    rig_add(r,
            static_at(SHAPE(MESH, .vertices = ARRAY(corners), .triangles = ARRAY(faces)), 1, 0, 0));
    physd_body_def paddle = dynamic_at(BOX(3, 1, 0.3f), -2, -0.3, 0);
    paddle.type = PHYSD_BODY_KINEMATIC;
    paddle.angular_velocity.y = 1.5f;
    rig_add(r, paddle);
}

// By its slot alone, so that the order of adding changes nothing about it.
static physd_body_def body_for(crowd_plan plan, uint32_t slot) {
    dice d = {plan.seed * 1000003 + slot / 2};
    const vec3 place = roll_vec3(&d, plan.spread);
    physd_body_def def = dynamic_at(crowd_shape(slot), (double)place.x + slot % 2,
                                    5 + (double)roll(&d, -4, 4), (double)place.z);
    def.position.y += (double)(place.x * place.x + place.z * place.z) * 0.005;
    def.rotation = roll_rotation(&d);
    def.velocity = roll_vec3(&d, slot % 31 == 0 ? 60 : 3);
    def.angular_velocity = roll_vec3(&d, 6);
    def.mass = slot % 53 == 0 ? 40 : roll(&d, 1, 3);
    def.restitution = slot % 5 == 0 ? 0.5f : 0;
    def.rolling_resistance = slot % 3 == 0 ? 0.05f : 0;
    def.impact_threshold = slot % 4 == 0 ? 3 : 0;
    def.fast = slot % 31 == 0;
    def.sensor = slot % 47 == 0;
    return def;
}

static void add_joints(rig *r, crowd_plan plan) {
    for (uint32_t slot = 4, i = 0; slot + 1 < r->bodies; slot += 8, i++) {
        const point anchor = point_add(body_for(plan, slot).position, (vec3){0.5f, 0, 0});
        physd_joint_def def = joint_between(i % 6, slot, slot + 1, anchor, (vec3){1, 0.2f, 0});
        if (def.type != PHYSD_JOINT_FIXED && i % 4 != 0) {
            def.lower = def.type == PHYSD_JOINT_DISTANCE ? 0.2f : -0.5f;
            def.upper = 0.7f;
            def.stiffness = i % 4 == 1 ? 50 : 0;
            def.max_motor_force = i % 4 == 2 ? 2 : 0;
        }
        def.break_force = i % 5 == 0 ? 150 : PHYSD_NONE;
        rig_join(r, def);
    }
}

void crowd_add(rig *r, crowd_plan plan) {
    add_level(r);
    uint32_t *slots = calloc(plan.bodies, sizeof *slots);
    cr_assert_not_null(slots);
    dice d = {plan.shuffle};
    for (uint32_t i = 0; i < plan.bodies; i++) {
        const uint32_t at = plan.shuffle > 1 ? roll_below(&d, i + 1) : i;
        slots[i] = slots[at];
        slots[at] = CROWD_FIRST + (plan.shuffle == 1 ? plan.bodies - 1 - i : i);
    }
    for (uint32_t i = 0; i < plan.bodies; i++) {
        const order o = order_to_add(slots[i], body_for(plan, slots[i]));
        rig_do(r, &o);
    }
    free(slots);
    r->bodies += plan.bodies;
    add_joints(r, plan);
}
