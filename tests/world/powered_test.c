// A ragdoll of 11 parts that follows the targets of its joints.
#include "tests/world/mechanism.h"

TestSuite(powered, .timeout = 120);

enum { JOINTS = 10, PELVIS = 1, CHEST, LEFT_FOREARM = 5 };

// Each hangs from its parent at `anchor`, and turns about X by mean + amplitude sin(2 pi (t +
// phase)).
static const struct limb {
    uint32_t parent;
    physd_joint_type type;
    vec3 size;
    float mass;
    point center, anchor;
    float mean, amplitude, phase;
} limbs[JOINTS] = {
#define BALL PHYSD_JOINT_BALL
#define HINGE PHYSD_JOINT_HINGE
#define ARM \
    { 0.1f, 0.3f, 0.1f }
#define LEG \
    { 0.14f, 0.44f, 0.14f }
    {1, BALL, {0.36f, 0.42f, 0.22f}, 24, {0, 0.32, 0}, {0, 0.1, 0}, 0.05f, 0.05f, 0},
    {2, PHYSD_JOINT_GENERIC, {0.2f, 0.2f, 0.2f}, 5, {0, 0.66, 0}, {0, 0.54, 0}, 0, 0.1f, 0.5f},
    {2, BALL, ARM, 2.5f, {0.24, 0.36, 0}, {0.24, 0.48, 0}, 0, 0.4f, 0.5f},
    {4, HINGE, ARM, 2, {0.24, 0.06, 0}, {0.24, 0.21, 0}, -0.9f, 0.25f, 0.4f},
    {2, BALL, ARM, 2.5f, {-0.24, 0.36, 0}, {-0.24, 0.48, 0}, 0, 0.4f, 0},
    {6, HINGE, ARM, 2, {-0.24, 0.06, 0}, {-0.24, 0.21, 0}, -0.9f, 0.25f, 0.9f},
    {1, BALL, LEG, 8, {0.09, -0.32, 0}, {0.09, -0.1, 0}, -0.1f, 0.45f, 0},
    {8, HINGE, LEG, 5, {0.09, -0.77, 0}, {0.09, -0.54, 0}, 0.55f, 0.5f, 0.75f},
    {1, BALL, LEG, 8, {-0.09, -0.32, 0}, {-0.09, -0.1, 0}, -0.1f, 0.45f, 0.5f},
    {10, HINGE, LEG, 5, {-0.09, -0.77, 0}, {-0.09, -0.54, 0}, 0.55f, 0.5f, 0.25f},
};

static physd_axis_def muscle(float strength) {
    physd_axis_def axis = free_axis();
    axis.frequency = 12;
    axis.max_spring_force = strength;
    return axis;
}

// The pelvis is welded to the post.
static rig open_puppet(void) {
    rig r = open_weightless(60);
    rig_gravity(&r, (vec3){0, (float)-GRAVITY, 0});
    add_part(&r, BOX(0.32f, 0.2f, 0.2f), 11, (point){0});
    const physd_axis_def axis = muscle(200);
    for (const struct limb *l = limbs; l < limbs + JOINTS; l++) {
        const uint32_t part = add_part(&r, SHAPE(BOX, .size = l->size), l->mass, l->center);
        physd_joint_def def = joint_between(l->type, l->parent, part, l->anchor, ALONG_X);
        if (l->type == PHYSD_JOINT_GENERIC) {
            def.axes.angular_x = def.axes.angular_y = def.axes.angular_z = &axis;
        } else {
            def.frequency = axis.frequency;
            def.max_spring_force = axis.max_spring_force;
        }
        rig_join(&r, def);
    }
    rig_join(&r, joint_between(PHYSD_JOINT_FIXED, POST, PELVIS, (point){0}, ALONG_X));
    return r;
}

// Runs a tick towards the pose of that moment. Returns the mean error, in degrees.
static double step_towards(rig *r, float seconds) {
    physd_joint_id joints[JOINTS];
    quat targets[JOINTS];
    for (uint32_t i = 0; i < JOINTS; i++) {
        const struct limb *l = &limbs[i];
        const float wave = l->amplitude * sinf(2 * PI * (seconds + l->phase));
        joints[i] = joint_id(i);
        targets[i] = quat_from_turn((vec3){l->mean + wave, l->type == HINGE ? 0 : wave / 3, 0});
    }
    const order o = order_to_pose(joints, targets, JOINTS);
    rig_do(r, &o);
    rig_step(r, 1);
    double sum = 0;
    for (uint32_t i = 0; i < JOINTS; i++)
        sum += angle_between(quat_mul(rig_body(r, limbs[i].parent).rotation, targets[i]),
                             rig_body(r, CHEST + i).rotation);
    return sum / JOINTS * 180 / M_PI;
}

static double walk(rig *r, uint32_t ticks) {
    double sum = 0;
    for (uint32_t i = 0; i < ticks; i++)
        sum += step_towards(r, (float)world_summarize(r->world).tick / 60);
    return sum / ticks;
}

static double chest_lean(const rig *r) {
    return angle_between(rig_body(r, CHEST).rotation, QUAT_IDENTITY);
}

Test(powered, it_follows_a_walk_and_reels_from_a_hit_and_recovers) {
    rig r = open_puppet();
    walk(&r, 30);
    expect_below(walk(&r, 120), 5);
    expect_below(chest_lean(&r), 0.15);
    rig_impulse(&r, CHEST, (vec3){0, 0, -200});
    double most = 0;
    for (uint32_t tick = 0; tick < 90; tick++) {
        walk(&r, 1);
        most = fmax(most, chest_lean(&r));
    }
    cr_expect_gt(most, 0.5, "it leans by only %g", most);
    expect_below(walk(&r, 60), 5);
    expect_below(chest_lean(&r), 0.15);
    rig_close(&r);
}

// With the same orders, it moves exactly as one whose springs were taken out.
Test(powered, with_no_strength_it_is_limp) {
    rig r[2] = {open_puppet(), open_puppet()};
    const physd_axis_def axes[2] = {muscle(0), free_axis()};
    for (uint32_t k = 0; k < 2; k++) {
        walk(&r[k], 30);
        physd_joint_def def = joint_between(BALL, 0, 1, (point){0}, ALONG_X);
        def.max_spring_force = 0;
        def.axes.angular_x = def.axes.angular_y = def.axes.angular_z = &axes[k];
        const uint32_t change = k ? PHYSD_SET_JOINT_FREQUENCY : PHYSD_SET_JOINT_MAX_SPRING_FORCE;
        for (uint32_t i = 0; i < JOINTS; i++)
            rig_set_joint(&r[k], i,
                          limbs[i].type == PHYSD_JOINT_GENERIC ? PHYSD_SET_JOINT_AXES : change,
                          def);
        cr_expect_gt(walk(&r[k], 90), 20);
    }
    for (uint32_t part = CHEST; part < CHEST + JOINTS; part++)
        expect_below(
            distance_between(rig_body(&r[0], part).position, rig_body(&r[1], part).position), 0);
    rig_close(&r[0]);
    rig_close(&r[1]);
}

Test(powered, it_sleeps_while_its_pose_is_the_same_and_wakes_for_another) {
    rig r = open_puppet();
    for (uint32_t part = PELVIS; part < CHEST + JOINTS; part++)
        rig_set(&r, part, PHYSD_SET_BODY_CAN_SLEEP, (physd_body_def){.can_sleep = true});
    for (uint32_t tick = 0; tick < 120; tick++)
        step_towards(&r, 0.3f);
    expect_below(step_towards(&r, 0.3f), 1);
    cr_expect(is_asleep(rig_body(&r, LEFT_FOREARM)));
    step_towards(&r, 0.4f);
    cr_expect_not(is_asleep(rig_body(&r, LEFT_FOREARM)));
    rig_close(&r);
}

Test(powered, a_pose_is_set_whole_or_not_at_all) {
    rig r = open_puppet();
    const quat turned[] = {{0.3f, 0, 0, 1}, {0.3f, 0, 0, 1}};
    const physd_joint_id missing[] = {joint_id(0), joint_id(40)},
                         welded[] = {joint_id(0), joint_id(JOINTS)};
    expect_refused_with(&r, order_to_pose(missing, turned, 2),
                        "joints[1]: there is no joint in slot 40");
    expect_refused_with(&r, order_to_pose(welded, turned, 2),
                        "joints[1]: joint 10 is a fixed joint");
    expect_refused_with(&r, order_to_pose(welded, &(quat){0}, 1),
                        "rotations[0] must not be a zero");
    order o = order_to_pose(welded, turned, 1);
    o.set_joint_targets.rotations.count = 2;
    expect_refused_with(&r, o, "rotations must have one item for each of joints: 1 (got 2)");
    o.set_joint_targets.rotations.count = 1;
    const uint64_t before = rig_hash(&r);
    rig_do(&r, &o);
    cr_expect_neq(rig_hash(&r), before);
    rig_close(&r);
}
