// For experiments on joints: bodies that touch nothing and never sleep, about a static post.
#pragma once

#include "proto/joint.h"
#include "tests/world/rig.h"

#include <string.h>

#define ALONG_X ((vec3){1, 0, 0})
#define ALONG_Y ((vec3){0, 1, 0})
#define ALONG_Z ((vec3){0, 0, 1})

enum { POST };

static inline rig open_weightless(uint32_t rate_hz) {
    rig r = rig_open_at(rate_hz);
    physd_body_def post = static_at(SPHERE(0.01f), 0, 0, 0);
    post.mask = 0;
    rig_add(&r, post);
    rig_gravity(&r, (vec3){0});
    return r;
}

static inline uint32_t add_part(rig *r, const physd_shape_def *s, float mass, point at) {
    physd_body_def def = dynamic_at(s, at.x, at.y, at.z);
    def.mass = mass;
    def.mask = 0;
    def.can_sleep = false;
    return rig_add(r, def);
}

static inline void load_part(rig *r, uint32_t slot, vec3 force, vec3 torque, uint32_t ticks) {
    rig_do(r, &(order){.apply_load = {OP_APPLY_LOAD, slot_id(slot), force, torque, ticks}});
}

static inline order order_to_join(uint32_t slot, physd_joint_def def) {
    return (order){.add_joint = {OP_ADD_JOINT, joint_id(slot), def}};
}

static inline order order_to_pose(const physd_joint_id *joints, const quat *rotations,
                                  uint32_t count) {
    return (order){.set_joint_targets = {OP_SET_JOINT_TARGETS,
                                         {joints, count, sizeof *joints},
                                         {rotations, count, sizeof *rotations}}};
}

static inline double angle_between(quat a, quat b) {
    const quat q = quat_mul(quat_conjugate(a), b);
    return 2 * atan2((double)vec3_length(quat_vector(q)), fabs((double)q.w));
}

// It must be refused with these words, and change nothing.
static inline void expect_refused_with(rig *r, order o, const char *words) {
    const uint64_t before = rig_hash(r);
    cr_expect_neq(rig_try(r, &o, NULL), PHYSD_OK, "not refused: %s", words);
    cr_expect(strstr(r->error.message, words), "\"%s\" lacks \"%s\"", r->error.message, words);
    cr_expect_eq(rig_hash(r), before);
}
