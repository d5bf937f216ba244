// A stack whose load is suddenly less does not spring up with the impulses that carried the old
// one.
#include "tests/world/rig.h"

TestSuite(unloading, .timeout = 60);

typedef enum change { MASS, DENSITY, SHAPE, TYPE, GRAVITY_SCALE, REMOVAL, WORLD_GRAVITY } change;

static void lighten(rig *r, uint32_t slot, change how) {
    physd_body_def def = dynamic_at(BOX(0.1f, 1, 0.1f), 0, 0, 0);
    def.density = 1;
    def.type = PHYSD_BODY_KINEMATIC;
    def.gravity_scale = 0.001f;
    const uint32_t changes[] = {PHYSD_SET_BODY_MASS, PHYSD_SET_BODY_DENSITY, PHYSD_SET_BODY_SHAPE,
                                PHYSD_SET_BODY_TYPE, PHYSD_SET_BODY_GRAVITY_SCALE};
    if (how == REMOVAL)
        rig_remove(r, slot);
    else if (how == WORLD_GRAVITY)
        rig_gravity(r, (vec3){0, -0.1f, 0});
    else
        rig_set(r, slot, changes[how], def);
}

// Cubes of 1,000 kg stand on `light` ones of 1 kg, and all the heavy ones are changed. The stack
// had sunk a little, and rises by that. At 0.1 m/s a body hops by half a millimetre.
static void expect_stillness(uint32_t light, uint32_t heavy, change how, bool can_sleep) {
    rig r = rig_open();
    rig_add_floor(&r);
    const uint32_t count = light + heavy;
    for (uint32_t i = 0; i < count; i++) {
        physd_body_def def = dynamic_at(CUBE, 0, 0.5 + i, 0);
        def.mass = i < light ? 1 : PHYSD_FROM_SHAPE;
        def.can_sleep = can_sleep;
        rig_add(&r, def);
    }
    rig_step(&r, 180);
    for (uint32_t i = light; i < count; i++)
        lighten(&r, 1 + i, how);
    double rise = 0, speed = 0;
    for (uint32_t tick = 0; tick < 60; tick++) {
        rig_step(&r, 1);
        for (uint32_t i = 0; i < (how == REMOVAL ? light : count); i++) {
            rise = fmax(rise, rig_body(&r, 1 + i).position.y - (0.5 + i));
            speed = fmax(speed, (double)rig_body(&r, 1 + i).velocity.y);
        }
    }
    const bool weightless = how == GRAVITY_SCALE || how == WORLD_GRAVITY;
    cr_expect((weightless || rise < 0.001) && speed < 0.1,
              "%u on %u, change %u: rose %g, at %g m/s", heavy, light, how, rise, speed);
    rig_close(&r);
}

Test(unloading, nothing_jumps) {
    for (change how = MASS; how <= WORLD_GRAVITY; how++) {
        expect_stillness(0, 2, how, true);
        expect_stillness(0, 2, how, false);
        expect_stillness(0, 5, how, false);
        expect_stillness(2, 1, how, false);
    }
}
