// Chains of slender links, which twist far more easily than they bend.
#include "tests/world/rig.h"

TestSuite(slender, .timeout = 120);

static point end_of(motion_row link, float reach) {
    return point_add(link.position, quat_rotate(link.rotation, (vec3){reach, 0, 0}));
}

static void let_swing(physd_joint_type type, uint32_t links, float length, float thickness) {
    rig r = rig_open();
    rig_add(&r, static_at(SPHERE(0.01f), 0, 0, 0));
    for (uint32_t i = 0; i < links; i++) {
        const double start = i * (double)length;
        physd_body_def def =
            dynamic_at(BOX(length, thickness, thickness), start + (double)length / 2, 0, 0);
        def.mask = 0;
        rig_join(&r,
                 joint_between(type, i, rig_add(&r, def), (point){start, 0, 0}, (vec3){0, 0, 1}));
    }
    double gap = 0, tilt = 0;
    for (uint32_t tick = 0; tick < 600; tick++) {
        rig_step(&r, 1);
        point anchor = {0};
        for (uint32_t slot = 1; slot <= links; slot++) {
            const motion_row link = rig_body(&r, slot);
            gap = fmax(gap, distance_between(anchor, end_of(link, -length / 2)));
            tilt = fmax(tilt, (double)(fabsf(link.rotation.x) + fabsf(link.rotation.y)));
            anchor = end_of(link, length / 2);
        }
    }
    cr_expect(gap < 0.05 && tilt < 0.001, "type %d, %u links of %g: gap %g, tilt %g", type, links,
              (double)length, gap, tilt);
    rig_close(&r);
}

Test(slender, a_chain_holds_together_and_stays_in_its_plane) {
    const physd_joint_type types[] = {PHYSD_JOINT_HINGE, PHYSD_JOINT_FIXED};
    for (uint32_t i = 0; i < 2; i++) {
        let_swing(types[i], 2, 1, 0.05f);
        let_swing(types[i], 5, 0.5f, 0.1f);
        let_swing(types[i], 10, 0.5f, 0.25f);
        let_swing(types[i], 10, 1, 0.05f);
        let_swing(types[i], 40, 0.1f, 0.03f);
    }
}
