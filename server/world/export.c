#include "server/world/export.h"

#include "proto/definitions.h"
#include "server/world/kept.h"

static const char *label_of(const kept_body *k) {
    return k->body.flags & BODY_LABELLED ? k->label.text : NULL;
}

// The velocity of a body that is being steered follows from its target.
physd_body_def export_body(const kept_body *k) {
    const body *b = &k->body;
    const body_quirks *q = &k->quirks;
    const bool steered = b->flags & BODY_STEERED;
    return (physd_body_def){
        .struct_size = sizeof(physd_body_def),
        .type = b->type,
        .position = body_position(b),
        .rotation = b->rotation,
        .velocity = steered ? (vec3){0} : b->velocity,
        .angular_velocity = steered ? (vec3){0} : b->angular_velocity,
        .mass = q->mass == 0 ? PHYSD_FROM_SHAPE : q->mass,
        .density = b->density,
        .center_offset = q->center_offset,
        .inertia = vec3_is_zero(q->inertia) ? vec3_splat(PHYSD_FROM_SHAPE) : q->inertia,
        .friction = b->material.friction,
        .restitution = b->material.restitution,
        .rolling_resistance = b->material.rolling_resistance,
        .linear_damping = b->linear_damping,
        .angular_damping = b->angular_damping,
        .gravity_scale = b->gravity_scale,
        .surface_velocity = q->surface_velocity,
        .impact_threshold = q->impact_threshold,
        .layer = b->layer,
        .mask = b->mask,
        .user = b->user,
        .label = label_of(k),
        .locks = q->locks,
        .lock_rotation = q->lock_rotation,
        .sensor = b->flags & BODY_SENSOR,
        .can_sleep = b->flags & BODY_CAN_SLEEP,
        .fast = b->flags & BODY_FAST,
    };
}

physd_character_def export_character(const kept_body *k) {
    const character_settings *s = &k->character.settings;
    return (physd_character_def){
        .struct_size = sizeof(physd_character_def),
        .radius = s->radius,
        .height = s->height,
        .step_height = s->step_height,
        .max_slope_degrees = s->max_slope_degrees,
        .snap_distance = s->snap_distance,
        .push_force = s->push_force,
        .position = k->body.center,
        .layer = k->body.layer,
        .mask = k->body.mask,
        .user = k->body.user,
        .label = label_of(k),
    };
}

physd_joint_def export_joint(const kept_joint *k) {
    const joint *j = &k->joint;
    physd_joint_def def = joint_def_with(&k->controls.settings);
    def.type = j->type;
    def.a = (physd_body_id){j->ends[0].body, PHYSD_ANY_GENERATION};
    def.b = (physd_body_id){j->ends[1].body, PHYSD_ANY_GENERATION};
    def.local = true;
    def.position_a = j->ends[0].position;
    def.position_b = j->ends[1].position;
    def.rotation_a = k->controls.unsteered;
    def.rotation_b = j->ends[1].rotation;
    return def;
}
