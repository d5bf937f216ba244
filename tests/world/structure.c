#include "tests/world/structure.h"

structure structure_open(uint32_t rate_hz) {
    world_config config = world_config_defaults();
    config.rate_hz = rate_hz;
    config.max_bodies = config.max_joints = 2 * STRUCTURE_BODIES;
    structure s = {.rig = rig_open_with(config), .rate_hz = rate_hz};
    physd_body_def post = static_at(SPHERE(0.01f), 0, 0, 0);
    post.mask = 0;
    rig_add(&s.rig, post);
    return s;
}

physd_body_def loose_at(const physd_shape_def *s, point position, float mass) {
    physd_body_def def = dynamic_at(s, position.x, position.y, position.z);
    def.mass = mass;
    def.mask = 0;
    def.can_sleep = false;
    return def;
}

uint32_t structure_add(structure *s, physd_body_def def) {
    const uint32_t slot = rig_add(&s->rig, def);
    const vec3 q = vec3_mul(def.shape->size, def.shape->size);
    s->masses[slot] = (double)def.mass;
    s->moments[slot] = def.shape->type == PHYSD_SHAPE_SPHERE
                           ? vec3_splat(0.4f * def.mass * def.shape->radius * def.shape->radius)
                           : vec3_scale((vec3){q.y + q.z, q.z + q.x, q.x + q.y}, def.mass / 12);
    return slot;
}

// The integrator's velocity is that of half a substep ago, when a rising structure was lower. A
// substep of jointed bodies is at most 1/240 s, so this never overstates the energy.
double structure_energy(const structure *s) {
    double kinetic = 0, moment = 0, rise = 0;
    for (uint32_t slot = 1; slot < s->rig.bodies; slot++) {
        const motion_row b = rig_body(&s->rig, slot);
        const vec3 w = quat_unrotate(b.rotation, b.angular_velocity);
        kinetic += (double)vec3_dot(w, vec3_mul(w, s->moments[slot])) / 2 +
                   s->masses[slot] * (double)vec3_length_squared(b.velocity) / 2;
        moment += s->masses[slot] * b.position.y;
        rise += s->masses[slot] * (double)b.velocity.y / 480;
    }
    return kinetic - (double)world_summarize(s->rig.world).gravity.y * (moment - fmax(rise, 0));
}

pose structure_offset(const structure *s, uint32_t joint) {
    const joint_row j = rig_joint(&s->rig, joint);
    const motion_row a = rig_body(&s->rig, j.a.slot), b = rig_body(&s->rig, j.b.slot);
    return pose_relative(
        pose_mul((pose){.rotation = a.rotation}, (pose){j.positions[0], j.rotations[0]}),
        pose_mul((pose){point_sub(b.position, a.position), b.rotation},
                 (pose){j.positions[1], j.rotations[1]}));
}
