// Random jointed structures, with loops, locks, limits and mass ratios up to 10,000.
#include "tests/world/structure.h"

#include <stdlib.h>

TestSuite(linkage, .timeout = 600);

enum { MOST_BODIES = 14, MOST_LOOPS = 3 };

typedef struct linkage {
    structure structure;
    physd_joint_def joints[2 * STRUCTURE_BODIES];
    float size; // of a body
} linkage;

static void join_at_random(linkage *l, dice *d, uint32_t a, uint32_t b) {
    static const physd_joint_type types[] = {
        PHYSD_JOINT_BALL,   PHYSD_JOINT_BALL,  PHYSD_JOINT_HINGE,    PHYSD_JOINT_HINGE,
        PHYSD_JOINT_SLIDER, PHYSD_JOINT_FIXED, PHYSD_JOINT_DISTANCE, PHYSD_JOINT_WHEEL};
    rig *r = &l->structure.rig;
    const point from = rig_body(r, a).position, to = rig_body(r, b).position;
    const point anchor = point_add(
        from, vec3_add(vec3_scale(point_sub(to, from), 0.5f), roll_vec3(d, 0.2f * l->size)));
    const bool swap = roll_below(d, 2);
    const vec3 axis = vec3_direction(roll_vec3(d, 1));
    physd_joint_def def =
        joint_between(types[roll_below(d, 8)], swap ? b : a, swap ? a : b, anchor, axis);
    def.suspension_axis =
        def.type == PHYSD_JOINT_WHEEL ? vec3_perpendicular(def.axis) : def.suspension_axis;
    const bool slides = def.type == PHYSD_JOINT_SLIDER || def.type == PHYSD_JOINT_WHEEL;
    if (def.type == PHYSD_JOINT_DISTANCE) {
        def.anchor = swap ? to : from;
        def.length = (float)distance_between(from, to);
        if (roll_below(d, 2)) { // a rope
            def.lower = 0;
            def.upper = def.length * roll(d, 1, 1.3f);
        }
    } else if (slides || (def.type != PHYSD_JOINT_FIXED && roll_below(d, 2))) {
        def.lower = -roll(d, 0, slides ? 0.5f * l->size : 1.5f);
        def.upper = roll(d, 0, slides ? 0.5f * l->size : 1.5f);
        if (def.type == PHYSD_JOINT_BALL)
            def.cone_angle = roll(d, 0.2f, 1.5f);
    }
    l->joints[rig_join(r, def)] = def;
}

// Its bodies follow those that are there. Where there is gravity, it hangs from the post.
static void add_linkage(linkage *l, dice *d, uint32_t count, bool hangs) {
    rig *r = &l->structure.rig;
    const uint32_t base = r->bodies - 1;
    const bool extremes = roll_below(d, 2);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t pick = roll_below(d, 2) || i == 0 ? i : 1 + roll_below(d, i),
                       parent = pick ? base + pick : 0;
        const vec3 size = vec3_scale(vec3_add(vec3_splat(0.6f), roll_vec3(d, 0.4f)), l->size);
        const float mass = powf(10, extremes ? 4.f * (float)roll_below(d, 2) : roll(d, 0, 4));
        const vec3 away = vec3_scale(vec3_direction(roll_vec3(d, 1)), l->size);
        physd_body_def def = loose_at(BOX(size.x, size.y, size.z),
                                      point_add(rig_body(r, parent).position, away), mass);
        def.rotation = roll_rotation(d);
        def.locks = roll_below(d, 8) == 0 ? roll_below(d, 64) : 0;
        def.velocity = roll_vec3(d, 2 * l->size);
        const uint32_t slot = structure_add(&l->structure, def);
        if (hangs || parent != 0)
            join_at_random(l, d, parent, slot);
    }
    for (uint32_t loops = roll_below(d, MOST_LOOPS + 1); loops > 0; loops--) {
        const uint32_t a = !hangs + roll_below(d, count + hangs), b = 1 + roll_below(d, count);
        if (a != b)
            join_at_random(l, d, a ? base + a : 0, base + b);
    }
}

static linkage roll_linkage(uint64_t seed) {
    static const uint32_t rates[] = {60, 60, 30, 120};
    dice d = {seed * 0x9E3779B97F4A7C15};
    linkage l = {.structure = structure_open(rates[roll_below(&d, 4)])};
    l.size = powf(10, roll(&d, -0.5f, 0.5f));
    const uint32_t count = 2 + roll_below(&d, MOST_BODIES - 1);
    const bool hangs = roll_below(&d, 4);
    if (!hangs)
        rig_gravity(&l.structure.rig, (vec3){0});
    add_linkage(&l, &d, count, hangs);
    return l;
}

static float beyond(float value, float lower, float upper) {
    return max_f(max_f(lower - value, value - upper), 0);
}

// How far a joint is from what it allows, in sizes of a body or in radians.
static float violation(const linkage *l, uint32_t slot) {
    const physd_joint_def *def = &l->joints[slot];
    const pose offset = structure_offset(&l->structure, slot);
    const vec3 p = offset.position, x = quat_rotate(offset.rotation, (vec3){1, 0, 0});
    const float swing = acosf(min_f(x.x, 1)), turn = vec3_length(quat_to_turn(offset.rotation)),
                twist = 2 * atanf(offset.rotation.x / offset.rotation.w),
                apart = vec3_length(p) / l->size;
    switch (def->type) {
    case PHYSD_JOINT_BALL:
        return max_f(apart, max_f(swing - def->cone_angle, beyond(twist, def->lower, def->upper)));
    case PHYSD_JOINT_HINGE:
        return max_f(apart, max_f(swing, beyond(twist, def->lower, def->upper)));
    case PHYSD_JOINT_SLIDER:
        return max_f(turn,
                     vec3_length((vec3){beyond(p.x, def->lower, def->upper), p.y, p.z}) / l->size);
    case PHYSD_JOINT_WHEEL:
        return max_f(swing,
                     vec3_length((vec3){p.x, beyond(p.y, def->lower, def->upper), p.z}) / l->size);
    case PHYSD_JOINT_DISTANCE:
        return (def->lower == 0 ? vec3_length(p) - def->upper
                                : fabsf(vec3_length(p) - def->length)) /
               l->size;
    default:
        return max_f(apart, turn);
    }
}

// Where a mechanism straightens, a heavy body flings a light one at 100 m/s or more, and their
// joint opens for a tick or two. The unit of energy is that of lifting it all by the size of a
// body.
Test(linkage, none_gains_energy_or_comes_apart) {
    const char *first = getenv("PHYSD_TEST_SEED"), *rounds = getenv("PHYSD_TEST_ROUNDS");
    const uint64_t begin = first ? strtoull(first, NULL, 10) : 1;
    for (uint64_t seed = begin; seed < begin + (rounds ? strtoull(rounds, NULL, 10) : 100);
         seed++) {
        linkage l = roll_linkage(seed);
        structure *s = &l.structure;
        double mass = 0;
        for (uint32_t i = 1; i < s->rig.bodies; i++)
            mass += s->masses[i];
        const double scale =
            mass * (double)l.size *
            (-(double)world_summarize(s->rig.world).gravity.y + 2 * (double)l.size);
        double start = 0, gain = 0, mean = 0;
        float worst = 0;
        for (uint32_t tick = 0; tick < 4 * s->rate_hz; tick++) {
            rig_step(&s->rig, 1);
            const double energy = structure_energy(s);
            start = tick == 0 ? energy : start; // the first makes the velocities fit the joints
            gain = fmax(gain, (energy - start) / scale);
            float off = 0;
            for (uint32_t i = 0; i < s->rig.joints; i++)
                off = max_f(off, violation(&l, i));
            worst = max_f(worst, off);
            mean += (double)off / (4 * s->rate_hz);
        }
        cr_expect(gain < 0.025 && mean < 0.01 && worst < 0.25f,
                  "seed %llu gains %g, and is off by %g, at most %g", (unsigned long long)seed,
                  gain, mean, (double)worst);
        rig_close(&s->rig);
    }
}

// The others share its bundles, and are solved again, or iterated longer, when it is not.
Test(linkage, owes_nothing_to_those_beside_it) {
    for (uint64_t seed = 1; seed <= 12; seed++) {
        linkage alone = roll_linkage(seed), crowded = roll_linkage(seed);
        dice d = {seed};
        for (uint32_t i = 0; i < 10; i++)
            add_linkage(&crowded, &d, 2 + roll_below(&d, MOST_BODIES - 1), true);
        for (uint32_t tick = 0; tick < 90; tick++) {
            for (uint32_t slot = 1; tick % 30 == 29 && slot < crowded.structure.rig.bodies;
                 slot++) {
                rig_set(&crowded.structure.rig, slot,
                        PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_ANGULAR_VELOCITY,
                        (physd_body_def){0});
                if (slot < alone.structure.rig.bodies) // so that they begin a tick calm
                    rig_set(&alone.structure.rig, slot,
                            PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_ANGULAR_VELOCITY,
                            (physd_body_def){0});
            }
            rig_step(&alone.structure.rig, 1);
            rig_step(&crowded.structure.rig, 1);
        }
        for (uint32_t slot = 1; slot < alone.structure.rig.bodies; slot++) {
            const motion_row one = rig_body(&alone.structure.rig, slot),
                             two = rig_body(&crowded.structure.rig, slot);
            cr_assert(distance_between(one.position, two.position) == 0 &&
                          vec3_is_zero(vec3_sub(one.angular_velocity, two.angular_velocity)),
                      "seed %llu, body %u", (unsigned long long)seed, slot);
        }
        rig_close(&alone.structure.rig);
        rig_close(&crowded.structure.rig);
    }
}
