// Every shape comes to rest on every other, without sinking in or gaining energy.
#include "server/collide/narrow/manifold.h"
#include "server/collide/tolerance.h"
#include "tests/world/rig.h"

TestSuite(resting, .timeout = 120);

enum { SOLIDS = PHYSD_SHAPE_COMPOUND + 1, SIDE = 9 };

// What the definitions of one kind of shape point to.
typedef struct kit {
    vec3 points[16];
    physd_shape_def parts[2];
    physd_child children[2];
    float heights[SIDE * SIDE];
    vec3 vertices[SIDE * SIDE];
    physd_triangle triangles[2 * (SIDE - 1) * (SIDE - 1)];
} kit;

// A bowl 4 m across with a rough bottom.
static physd_shape_def make_bowl(kit *k, dice *d, physd_shape_type type) {
    const float roughness = roll_below(d, 2) ? 0.15f : 0.004f;
    for (uint32_t i = 0, count = 0; i < SIDE * SIDE; i++) {
        const uint32_t x = i % SIDE, z = i / SIDE;
        const bool rim = x % (SIDE - 1) == 0 || z % (SIDE - 1) == 0;
        k->heights[i] = rim ? 2 : roll(d, -roughness, roughness);
        k->vertices[i] = (vec3){(float)x / 2, k->heights[i], (float)z / 2};
        if (x + 1 < SIDE && z + 1 < SIDE) {
            k->triangles[count++] = (physd_triangle){{i, i + SIDE, i + 1}};
            k->triangles[count++] = (physd_triangle){{i + 1, i + SIDE, i + SIDE + 1}};
        }
    }
    return type == PHYSD_SHAPE_MESH
               ? *SHAPE(MESH, .vertices = ARRAY(k->vertices), .triangles = ARRAY(k->triangles))
               : *SHAPE(HEIGHTFIELD, .heights = ARRAY(k->heights), .columns = SIDE,
                        .spacing = 0.5f);
}

// About `size` across.
static physd_shape_def make_solid(kit *k, dice *d, physd_shape_type type, float size) {
    const float radius = size * roll(d, 0.3f, 0.45f), length = size * roll(d, 0.9f, 1.1f);
    switch (type) {
    case PHYSD_SHAPE_SPHERE:
        return *SPHERE(size / 2);
    case PHYSD_SHAPE_BOX:
        return *BOX(2 * radius, length, 0.7f * size);
    case PHYSD_SHAPE_CAPSULE:
        return *CAPSULE(radius, length);
    case PHYSD_SHAPE_CYLINDER:
        return *CYLINDER(radius, length * roll(d, 0.5f, 1));
    case PHYSD_SHAPE_HULL:
        for (uint32_t i = 0; i < 16; i++)
            k->points[i] = quat_rotate(roll_rotation(d), (vec3){0.6f * size, 0, 0});
        return *SHAPE(HULL, .points = ARRAY(k->points));
    default:
        k->parts[0] = *BOX(size, radius, radius);
        k->parts[1] = *CAPSULE(radius / 2, length);
        for (uint32_t i = 0; i < 2; i++)
            k->children[i] = (physd_child){&k->parts[i], roll_vec3(d, 0.15f * size), QUAT_IDENTITY};
        return *SHAPE(COMPOUND, .children = ARRAY(k->children));
    }
}

static float overlap_of(const rig *r, uint32_t a, const shape *of_a, uint32_t b,
                        const shape *of_b) {
    const motion_row first = rig_body(r, a), second = rig_body(r, b);
    const shape_pair pair = {of_a,
                             of_b,
                             {point_sub(first.position, second.position), first.rotation},
                             {.rotation = second.rotation},
                             .margin = 0};
    manifold manifolds[MANIFOLDS_PER_PAIR];
    const uint32_t count = collide_shapes(&pair, &(collide_cache){0}, manifolds).count;
    float overlap = 0;
    for (const manifold *m = manifolds; m < manifolds + count; m++)
        for (uint32_t i = 0; i < m->count; i++)
            overlap = max_f(overlap, -m->points[i].separation);
    return overlap;
}

// Of a body of 1 kg.
static double energy_of(motion_row body, const shape *s) {
    const shape_mass mass = shape_mass_of(s);
    const vec3 spin = quat_unrotate(quat_mul(body.rotation, mass.axes), body.angular_velocity);
    const float kinetic =
        vec3_length_squared(body.velocity) + vec3_dot(spin, vec3_mul(spin, mass.inertia));
    return (double)kinetic / 2 +
           GRAVITY * point_add(body.position, quat_rotate(body.rotation, mass.center)).y;
}

// Solids are laid side by side as cobbles, on a floor that catches what rolls off.
static void lay_ground(rig *r, dice *d, const physd_shape_def *def) {
    if (def->type >= PHYSD_SHAPE_MESH) {
        rig_add(r, static_at(def, -2, 0, -2));
        return;
    }
    for (uint32_t i = 0; i < 25; i++) {
        const uint32_t x = i % 5, z = i / 5;
        physd_body_def cobble = static_at(def, 0.7 * x - 1.4, 0, 0.7 * z - 1.4);
        cobble.rotation = roll_rotation(d);
        rig_add(r, cobble);
    }
}

// Tapers it if it can be, and scales and mirrors it.
static physd_shape_def varied(physd_shape_def def, dice *d) {
    const bool stretches = def.type == PHYSD_SHAPE_BOX || def.type == PHYSD_SHAPE_HULL;
    def.tapered = 1;
    def.top_radius = def.radius * max_f(roll(d, -0.5f, 0.9f), 0);
    def.scale = (vec3){-0.9f, stretches ? -0.7f : -0.9f, stretches ? -1.1f : -0.9f};
    return def;
}

static void expect_to_settle(const physd_shape_def *ground, dice *d, uint32_t seed, bool vary) {
    kit k;
    physd_shape_def dropped = make_solid(&k, d, seed % SOLIDS, roll(d, 0.5f, 1.2f));
    if (vary)
        dropped = varied(dropped, d);
    shape of_ground, of_dropped;
    cr_assert(!shape_create(ground, &of_ground, NULL) &&
              !shape_create(&dropped, &of_dropped, NULL));

    rig r = rig_open();
    lay_ground(&r, d, ground);
    const float z = roll(d, -0.3f, 0.3f), x = roll(d, -0.3f, 0.3f);
    physd_body_def def = dynamic_at(&dropped, (double)x, 1.6, (double)z);
    def.rotation = roll_rotation(d);
    def.rolling_resistance = 0.05f;
    def.can_sleep = false;
    const uint32_t slot = rig_add(&r, def);
    rig_add(&r, static_at(BOX(100, 1, 100), 0, -1, 0));

    double least = energy_of(rig_body(&r, slot), &of_dropped), gain = 0;
    for (uint32_t tick = 0; tick < 480; tick++) {
        rig_step(&r, 1);
        const double energy = energy_of(rig_body(&r, slot), &of_dropped);
        least = fmin(least, energy);
        gain = fmax(gain, energy - least);
    }
    float overlap = 0;
    for (uint32_t i = 0; i < slot; i++)
        overlap = max_f(overlap, overlap_of(&r, i, &of_ground, slot, &of_dropped));
    const motion_row body = rig_body(&r, slot);
    const float speed = vec3_length(body.velocity) + vec3_length(body.angular_velocity) / 2;
    // Being lifted out of a landing's overlap is the only gain there may be.
    cr_expect(speed < 0.01f && overlap < SLOP_MAX && gain < 0.02 * GRAVITY &&
                  body.position.y > -0.5,
              "seed %u: speed %g, overlap %g, gain %g", seed, (double)speed, (double)overlap, gain);
    rig_close(&r);
    shape_release(&of_ground);
    shape_release(&of_dropped);
}

Test(resting, every_solid_settles_on_every_shape) {
    for (uint32_t seed = 0; seed < 10 * SOLIDS * PHYSD_SHAPE_SHARED; seed++) {
        dice d = {seed};
        kit k;
        const physd_shape_type under = seed / SOLIDS % PHYSD_SHAPE_SHARED;
        const physd_shape_def ground =
            under < PHYSD_SHAPE_MESH ? make_solid(&k, &d, under, 0.8f) : make_bowl(&k, &d, under);
        expect_to_settle(&ground, &d, seed, false);
    }
}

Test(resting, every_solid_settles_on_a_signed_distance_shape) {
    for (uint32_t seed = 0; seed < 6 * SOLIDS; seed++) {
        dice d = {seed};
        kit k;
        const physd_shape_def bowl = make_bowl(&k, &d, PHYSD_SHAPE_MESH + seed / SOLIDS % 2);
        expect_to_settle(SHAPE(SDF, .source = &bowl, .spacing = roll(&d, 0.15f, 0.25f)), &d, seed,
                         false);
    }
}

Test(resting, tapered_and_scaled_solids_settle_on_every_shape_and_each_other) {
    enum { GROUNDS = PHYSD_SHAPE_SHARED + 1 };
    for (uint32_t seed = 0; seed < 6 * SOLIDS * GROUNDS; seed++) {
        dice d = {seed};
        kit k;
        const physd_shape_type under = seed / SOLIDS % GROUNDS;
        physd_shape_def ground = *SHAPE(PLANE, .material = 0);
        if (under < PHYSD_SHAPE_MESH) {
            ground = varied(make_solid(&k, &d, under, 0.9f), &d);
        } else if (under < PHYSD_SHAPE_SHARED) {
            ground = make_bowl(&k, &d, under);
            ground.scale = (vec3){1.1f, 0.8f, 0.9f};
        }
        expect_to_settle(&ground, &d, seed, true);
    }
}

Test(resting, cylinders_stand_in_a_tower_and_fall_asleep) {
    for (uint32_t seed = 0; seed < 12; seed++) {
        dice d = {seed};
        rig r = rig_open();
        rig_add_floor(&r);
        point tops[8];
        for (uint32_t i = 0; i < 8; i++) {
            const float radius = seed % 2 ? 0.4f : roll(&d, 0.3f, 0.5f),
                        stray = seed % 3 ? 0.04f : 0;
            tops[i] = point_add((point){0, 0.25 + 0.5 * i, 0},
                                vec3_mul(roll_vec3(&d, stray), (vec3){1, 0, 1}));
            physd_body_def def =
                dynamic_at(CYLINDER(radius, 0.5f), tops[i].x, tops[i].y, tops[i].z);
            def.rotation = quat_from_turn((vec3){0, roll(&d, 0, PI), 0});
            rig_add(&r, def);
        }
        rig_step(&r, 300);
        for (uint32_t i = 0; i < 8; i++) {
            expect_below(distance_between(rig_body(&r, i + 1).position, tops[i]), 0.02);
            cr_expect(is_asleep(rig_body(&r, i + 1)), "seed %u", seed);
        }
        rig_close(&r);
    }
}

Test(resting, a_log_lies_still_in_the_groove_between_two_others) {
    for (uint32_t seed = 0; seed < 8; seed++) {
        rig r = rig_open();
        const physd_shape_def defs[] = {*CYLINDER(0.2f, 3), *CAPSULE(0.2f, 3)};
        const point places[] = {{-0.2, 0, 0}, {0.2, 0, 0}, {0, 0.2 * sqrt(3), 0.3}};
        for (uint32_t i = 0; i < 3; i++) {
            physd_body_def def =
                dynamic_at(&defs[seed >> i & 1], places[i].x, places[i].y, places[i].z);
            def.type = i < 2 ? PHYSD_BODY_STATIC : PHYSD_BODY_DYNAMIC;
            def.rotation = quat_mul(quat_from_turn((vec3){PI / 2, 0, 0}),
                                    quat_from_turn((vec3){0, (float)i, 0}));
            rig_add(&r, def);
        }
        rig_step(&r, 120);
        expect_below(distance_between(rig_body(&r, 2).position, places[2]), 0.001);
        cr_expect(is_asleep(rig_body(&r, 2)), "seed %u", seed);
        rig_close(&r);
    }
}
