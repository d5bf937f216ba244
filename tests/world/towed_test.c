// What is jointed to a kinematic body or a character moves with it, and has its velocity.
#include "tests/world/mechanism.h"

TestSuite(towed, .timeout = 60);

enum { CARRIER = 1, LOAD };

static const vec3 VELOCITY = {3, 0, -1};

static rig open_carrier(bool is_character, physd_joint_type type) {
    rig r = open_weightless(60);
    if (is_character) {
        order o = order_of(OP_ADD_CHARACTER);
        o.add_character.body = slot_id(r.bodies++);
        rig_do(&r, &o);
    } else {
        physd_body_def def = dynamic_at(CUBE, 0, 0, 0);
        def.type = PHYSD_BODY_KINEMATIC;
        rig_add(&r, def);
    }
    add_part(&r, CUBE, 20, (point){-3, 0, 1}); // straight behind it
    rig_join(&r, joint_between(type, CARRIER, LOAD, (point){0}, ALONG_Y));
    return r;
}

// A character goes in two moves a tick.
static void advance(rig *r, bool is_character, uint32_t ticks) {
    const order move = {.ask_move_character = {OP_ASK_MOVE_CHARACTER, slot_id(CARRIER),
                                               vec3_scale(VELOCITY, (float)DT / 2)}};
    for (uint32_t tick = 0; tick < ticks; tick++) {
        for (uint32_t half = 0; is_character && half < 2; half++)
            rig_do(r, &move);
        if (!is_character)
            rig_move_kinematic(
                r, CARRIER,
                point_add(rig_body(r, CARRIER).position, vec3_scale(VELOCITY, (float)DT)),
                QUAT_IDENTITY, 1);
        rig_step(r, 1);
    }
}

Test(towed, it_keeps_its_place_has_the_velocity_and_flies_on_when_let_go) {
    static const physd_joint_type types[] = {PHYSD_JOINT_FIXED, PHYSD_JOINT_HINGE, PHYSD_JOINT_BALL,
                                             PHYSD_JOINT_DISTANCE};
    for (uint32_t i = 0; i < 8; i++) {
        const bool is_character = i >= 4;
        rig r = open_carrier(is_character, types[i % 4]);
        advance(&r, is_character, 30);
        expect_below(distance_between(rig_body(&r, CARRIER).position, (point){1.5, 0, -0.5}),
                     0.001);
        expect_below(distance_between(rig_body(&r, LOAD).position, (point){-1.5, 0, 0.5}), 0.002);
        expect_below(vec3_length(vec3_sub(rig_body(&r, LOAD).velocity, VELOCITY)), 0.02);
        rig_do(&r, &(order){.remove_joint = {OP_REMOVE_JOINT, joint_id(0)}});
        rig_step(&r, 30);
        expect_below(distance_between(rig_body(&r, LOAD).position, (point){0}), 0.02);
        rig_close(&r);
    }
}

Test(towed, it_stops_when_the_character_does) {
    rig r = open_carrier(true, PHYSD_JOINT_FIXED);
    advance(&r, true, 30);
    rig_step(&r, 2);
    expect_below(vec3_length(rig_body(&r, LOAD).velocity), 0.02);
    expect_below(distance_between(rig_body(&r, LOAD).position, (point){-1.5, 0, 0.5}), 0.002);
    rig_close(&r);
}

Test(towed, a_teleport_does_not_throw_it) {
    rig r = open_carrier(true, PHYSD_JOINT_FIXED);
    rig_do(&r, &(order){.set_character_position = {
                            OP_SET_CHARACTER_POSITION, slot_id(CARRIER), {50, 0, 0}}});
    rig_set(&r, LOAD, PHYSD_SET_BODY_POSITION, (physd_body_def){.position = {47, 0, 1}});
    rig_step(&r, 1);
    expect_below(vec3_length(rig_body(&r, LOAD).velocity), 0.001);
    rig_close(&r);
}
