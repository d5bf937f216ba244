// Seeded runs of whole worlds, checked against brute force and against what must always hold.
#include "server/collide/cast/cast.h"
#include "server/collide/narrow/manifold.h"
#include "tests/world/crowd.h"

#include <string.h>

TestSuite(property, .timeout = 240);

enum { CROWD = 120, SLOTS = CROWD_FIRST + CROWD, KINDS = 7 };

typedef struct catalogue {
    shape shapes[KINDS];
} catalogue;

static catalogue catalogue_open(void) {
    catalogue c;
    for (uint32_t i = 0; i < KINDS; i++)
        cr_assert_eq(shape_create(crowd_shape(i), &c.shapes[i], NULL), PHYSD_OK);
    return c;
}

static void catalogue_close(const catalogue *c) {
    for (uint32_t i = 0; i < KINDS; i++)
        shape_release(&c->shapes[i]);
}

static pose pose_of(const rig *r, uint32_t slot) {
    const motion_row body = rig_body(r, slot);
    return (pose){point_sub(body.position, (point){0}), body.rotation};
}

static body_row settings_of(const rig *r, uint32_t slot) {
    body_row row;
    world_read_rows(r->world, TABLE_BODY, &slot, 1, &row);
    return row;
}

// ---- Questions ----------------------------------------------------------------------------------

static const physd_body_id level[] = {
    {0, PHYSD_ANY_GENERATION}, {1, PHYSD_ANY_GENERATION}, {2, PHYSD_ANY_GENERATION}};

// Every body in turn, with no tree. Returns how many are hit.
static uint32_t cast_at_all(const rig *r, const catalogue *c, const shape *moving, physd_ray path,
                            float *nearest) {
    uint32_t count = 0;
    *nearest = INFINITY;
    for (uint32_t slot = CROWD_FIRST; slot < SLOTS; slot++) {
        const pose at = pose_of(r, slot);
        const ray local = {pose_unapply(at, point_sub(path.origin, (point){0})),
                           quat_unrotate(at.rotation, vec3_direction(path.direction)),
                           path.max_distance};
        const shape *target = &c->shapes[slot % KINDS];
        cast_hit hit;
        if (!settings_of(r, slot).sensor &&
            (moving ? cast_shape(target, moving, quat_conjugate(at.rotation), local, &hit)
                    : cast_ray(target, &local, &hit))) {
            *nearest = min_f(*nearest, hit.distance);
            count++;
        }
    }
    return count;
}

// Returns whether it hit anything.
static bool expect_nearest(rig *r, const catalogue *c, const order *o, const shape *moving,
                           physd_ray path) {
    float nearest;
    const physd_hit hit = *(const physd_hit *)rig_do(r, o).items;
    cr_expect_eq(hit.found, cast_at_all(r, c, moving, path, &nearest) > 0);
    if (hit.found)
        expect_near(hit.distance, nearest, 1e-3);
    return hit.found;
}

static void expect_overlaps(rig *r, const catalogue *c, const order *o, shape probe, point center) {
    const world_answer answer = rig_do(r, o);
    const physd_body_id *found = answer.items;
    uint32_t count = 0;
    for (uint32_t slot = CROWD_FIRST; slot < SLOTS; slot++)
        if (!settings_of(r, slot).sensor &&
            shapes_overlap(&c->shapes[slot % KINDS], &probe,
                           pose_relative(pose_of(r, slot),
                                         (pose){point_sub(center, (point){0}), QUAT_IDENTITY})))
            cr_expect(count < answer.count && found[count++].slot == slot);
    cr_expect_eq(count, answer.count);
}

Test(property, questions_agree_with_brute_force_while_the_world_moves) {
    const catalogue c = catalogue_open();
    const physd_filter filter = {sizeof filter, .at = PHYSD_NOW, .mask = UINT64_MAX,
                                 .exclude = ARRAY(level)};
    const vec3 size = {0.5f, 0.3f, 2};
    const shape sphere = shape_sphere(0.7f), box = shape_box(size),
                capsule = shape_capsule(0.2f, 1);
    rig r = rig_open();
    crowd_add(&r, (crowd_plan){CROWD, 5, 7, 0});
    dice d = {8};
    uint32_t hits = 0;
    for (uint32_t tick = 0; tick < 200; tick++) {
        rig_step(&r, 1);
        const point from = point_add((point){0, 2, 0}, roll_vec3(&d, 5));
        const physd_ray path = {from, roll_vec3(&d, 3), 8};
        hits += expect_nearest(&r, &c, &(order){.ask_raycast = {OP_ASK_RAYCAST, path, filter}},
                               NULL, path);
        hits += expect_nearest(
            &r, &c, &(order){.ask_cast_sphere = {OP_ASK_CAST_SPHERE, path, 0.7f, filter}}, &sphere,
            path);
        hits += expect_nearest(
            &r, &c, &(order){.ask_cast_box = {OP_ASK_CAST_BOX, path, size, QUAT_IDENTITY, filter}},
            &box, path);
        hits += expect_nearest(&r, &c,
                               &(order){.ask_cast_capsule = {OP_ASK_CAST_CAPSULE, path, 0.2f, 1,
                                                             QUAT_IDENTITY, filter}},
                               &capsule, path);
        expect_overlaps(&r, &c,
                        &(order){.ask_overlap_sphere = {OP_ASK_OVERLAP_SPHERE, from, 0.7f, filter}},
                        sphere, from);
        expect_overlaps(
            &r, &c,
            &(order){.ask_overlap_box = {OP_ASK_OVERLAP_BOX, from, size, QUAT_IDENTITY, filter}},
            box, from);

        const world_answer all =
            rig_do(&r, &(order){.ask_raycast_all = {OP_ASK_RAYCAST_ALL, path, filter}});
        const physd_hit *sorted = all.items;
        for (uint32_t i = 1; i < all.count; i++)
            expect_below(sorted[i - 1].distance, sorted[i].distance);
        cr_expect_eq(all.count, cast_at_all(&r, &c, NULL, path, &(float){0}));
    }
    cr_expect_gt(hits, 100);
    rig_close(&r);
    catalogue_close(&c);
}

// ---- Churn --------------------------------------------------------------------------------------

static order any_order(dice *d) {
    const uint32_t slot = CROWD_FIRST + roll_below(d, CROWD);
    physd_body_def def = dynamic_at(crowd_shape(slot), 0, 3, 0);
    def.position = point_add(def.position, roll_vec3(d, 3));
    def.type = roll_below(d, 4) ? PHYSD_BODY_DYNAMIC : 1 + roll_below(d, 2);
    def.sensor = roll_below(d, 6) == 0;
    def.mask = roll_below(d, 6) ? UINT64_MAX : 2;
    const uint32_t changes[] = {PHYSD_SET_BODY_POSITION, PHYSD_SET_BODY_TYPE, PHYSD_SET_BODY_SENSOR,
                                PHYSD_SET_BODY_MASK, PHYSD_SET_BODY_SHAPE | PHYSD_SET_BODY_MASS};
    const physd_joint_id joint = {roll_below(d, 30), PHYSD_ANY_GENERATION};
    switch (roll_below(d, 8)) {
    case 0:
        return order_to_remove(slot);
    case 1:
    case 2:
        return order_to_add(slot, def);
    case 3:
        return (order){.add_joint = {OP_ADD_JOINT, joint,
                                     joint_between(PHYSD_JOINT_DISTANCE, slot,
                                                   CROWD_FIRST + roll_below(d, CROWD), def.position,
                                                   (vec3){1, 0, 0})}};
    case 4:
        return (order){.remove_joint = {OP_REMOVE_JOINT, joint}};
    default:
        return (order){.set_body = {OP_SET_BODY, slot_id(slot), def, changes[roll_below(d, 5)]}};
    }
}

// The rehearsal must foretell each order's fate. Returns how many were accepted.
static uint32_t give_some(rig *r, const catalogue *c, dice *d) {
    enum { GROUP = 6 };
    order orders[GROUP];
    const shape *built[GROUP];
    physd_status foretold[GROUP];
    for (uint32_t i = 0; i < GROUP; i++) {
        orders[i] = any_order(d);
        const physd_shape_def *def = order_shape(&orders[i]);
        built[i] = def && shape_is_slow_to_build(def) ? &c->shapes[def - crowd_shape(0)] : NULL;
        foretold[i] = world_dry_run(r->world, &orders[i], built[i], &r->error);
    }
    world_end_dry_run(r->world);
    uint32_t accepted = 0;
    for (uint32_t i = 0; i < GROUP; i++) {
        cr_expect_eq(world_apply(r->world, &orders[i], built[i], NULL, &r->error), foretold[i]);
        accepted += foretold[i] == PHYSD_OK;
    }
    return accepted;
}

// Begins and ends alternate for each pair. Returns how many are open.
static uint32_t open_touches(const rig *r, bool open[SLOTS][SLOTS], uint32_t first_event) {
    uint32_t count = 0;
    for (const physd_event *e = r->events + first_event; e < r->events + r->event_count; e++) {
        bool *touch = &open[min_u32(e->a.slot, e->b.slot)][max_u32(e->a.slot, e->b.slot)];
        if (e->kind > PHYSD_EVENT_END)
            continue;
        if (*touch == (e->kind == PHYSD_EVENT_BEGIN))
            cr_assert_fail("tick %u: %u and %u repeat event %d", (uint32_t)e->tick, e->a.slot,
                           e->b.slot, e->kind);
        *touch = !*touch;
    }
    for (uint32_t i = 0; i < SLOTS * SLOTS; i++)
        count += open[i / SLOTS][i % SLOTS];
    return count;
}

static bool are_jointed(const rig *r, uint32_t a, uint32_t b) {
    for (uint32_t slot = 0; slot < 30; slot++) {
        const joint_row j = rig_joint(r, slot);
        if (j.present && min_u32(j.a.slot, j.b.slot) == a && max_u32(j.a.slot, j.b.slot) == b)
            return true;
    }
    return false;
}

static bool should_collide(const rig *r, uint32_t a, uint32_t b) {
    const body_row one = settings_of(r, a), other = settings_of(r, b);
    return one.mask & other.layer && other.mask & one.layer && !one.sensor && !other.sensor &&
           (one.mass > 0 || other.mass > 0);
}

// Of the pairs that overlap now, in `deep`: those that did before the tick too must be touching.
static void expect_no_missed_pair(const rig *r, const catalogue *c, bool deep[SLOTS][SLOTS],
                                  bool open[SLOTS][SLOTS]) {
    for (uint32_t a = CROWD_FIRST; a < SLOTS; a++) {
        for (uint32_t b = a + 1; b < SLOTS; b++) {
            const shape_pair pair = {&c->shapes[a % KINDS],
                                     &c->shapes[b % KINDS],
                                     pose_of(r, a),
                                     pose_of(r, b),
                                     0,
                                     {0, 0, 0}};
            const bool near =
                vec3_length(vec3_sub(pair.pose_a.position, pair.pose_b.position)) < 1.5f;
            manifold m[MANIFOLDS_PER_PAIR];
            const bool now = near && should_collide(r, a, b) &&
                             collide_shapes(&pair, &(collide_cache){0}, m).count > 0 &&
                             m[0].points[0].separation < -0.05f && !are_jointed(r, a, b);
            if (open && now && deep[a][b] && !open[a][b])
                cr_assert_fail("%u and %u overlap, and do not touch", a, b);
            deep[a][b] = now;
        }
    }
}

Test(property, under_churn_no_pair_is_missed_and_every_begin_gets_its_end) {
    static bool open[SLOTS][SLOTS], deep[SLOTS][SLOTS];
    const catalogue c = catalogue_open();
    rig r = rig_open();
    crowd_add(&r, (crowd_plan){CROWD, 4, 9, 0});
    dice d = {10};
    uint32_t accepted = 0;
    for (uint32_t tick = 0; tick < 400; tick++) {
        r.event_count = 0;
        accepted += tick % 100 < 60 ? give_some(&r, &c, &d) : 0;
        if (tick % 4 == 0)
            expect_no_missed_pair(&r, &c, deep, NULL);
        rig_step(&r, 1);
        cr_assert_eq(open_touches(&r, open, 0), world_summarize(r.world).contacts);
        if (tick % 4 == 0)
            expect_no_missed_pair(&r, &c, deep, open);
    }
    cr_expect_gt(accepted, 500);
    r.event_count = 0;
    rig_do(&r, &(order){.op = OP_CLEAR});
    rig_step(&r, 1);
    cr_expect_eq(open_touches(&r, open, 0), 0);
    rig_close(&r);
    catalogue_close(&c);
}

// ---- Limits -------------------------------------------------------------------------------------

static float extreme(dice *d, float least, float most) {
    return (float[]){least, 1, most}[roll_below(d, 3)];
}

Test(property, orders_at_their_limits_leave_every_number_finite) {
    for (uint32_t seed = 0; seed < 40; seed++) {
        rig r = rig_open();
        dice d = {seed};
        rig_gravity(&r, roll_vec3(&d, extreme(&d, 0, 1e4f)));
        rig_add_floor(&r);
        for (uint32_t i = 0; i < 8; i++) {
            const vec3 size = {extreme(&d, 1e-3f, 1e5f), extreme(&d, 1e-3f, 1e5f),
                               extreme(&d, 1e-3f, 10)};
            physd_body_def def =
                dynamic_at(i % 2 ? BOX(size.x, size.y, size.z) : SPHERE(size.x), 0, 0.1 * i, 0);
            def.mass = extreme(&d, 1e-6f, 1e12f);
            def.friction = extreme(&d, 0, 1e3f);
            def.restitution = roll(&d, 0, 1);
            def.velocity = def.angular_velocity = roll_vec3(&d, extreme(&d, 0, 1e5f));
            const uint32_t slot = rig_add(&r, def);
            rig_do(
                &r,
                &(order){
                    .apply_impulse = {
                        OP_APPLY_IMPULSE, slot_id(slot), roll_vec3(&d, 1e15f), {1e7, 0, 0}, true}});
            rig_do(&r, &(order){.apply_force = {OP_APPLY_FORCE,
                                                slot_id(slot),
                                                roll_vec3(&d, 1e15f),
                                                {0, 1e7, 0},
                                                true,
                                                9}});
            if (i % 3 == 0)
                rig_join(&r, joint_between(roll_below(&d, 6), slot - 1, slot,
                                           (point){(double)extreme(&d, 0, 1e7f), 0, 0},
                                           (vec3){1, 0, 0}));
        }
        for (uint32_t tick = 0; tick < 20; tick++) {
            rig_step(&r, 1);
            expect_snapshot_reads(&r);
        }
        bool finite = true;
        for (uint32_t slot = 0; slot < r.bodies; slot++) {
            const motion_row b = rig_body(&r, slot);
            finite &= isfinite(b.position.x + b.position.y + b.position.z) &&
                      isfinite(b.rotation.w) && vec3_length(b.velocity) < 501 &&
                      vec3_length(b.angular_velocity) < 181;
        }
        for (uint32_t slot = 0; slot < r.joints; slot++)
            finite &= isfinite(vec3_largest(vec3_abs(rig_load(&r, slot).force)));
        for (uint32_t i = 0; i < r.event_count; i++)
            finite &= isfinite(r.events[i].impulse) && isfinite(r.events[i].point.x);
        cr_expect(finite, "seed %u", seed);
        rig_close(&r);
    }
}

Test(property, running_out_of_pairs_is_reported_by_name_and_mends_itself) {
    world_config config = world_config_defaults();
    config.max_contacts = 4;
    rig r = rig_open_with(config);
    rig_add_floor(&r);
    for (uint32_t i = 0; i < 6; i++)
        rig_add(&r, dynamic_at(CUBE, 3 * i, 0.5, 0));
    cr_assert_eq(world_step(r.world, &r.error), PHYSD_CAPACITY);
    cr_expect_not_null(strstr(r.error.message, "--max-contacts"));
    rig_remove(&r, 1);
    rig_remove(&r, 2);
    rig_step(&r, 60);
    for (uint32_t slot = 3; slot < r.bodies; slot++)
        expect_near(rig_body(&r, slot).position.y, 0.5, 0.002);
    rig_close(&r);
}
