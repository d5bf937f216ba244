// Casts and overlaps of any convex shape, closest points and filters: by geometry, and in seeded
// worlds against every body in turn.
#include "server/collide/cast/cast.h"
#include "tests/world/crowd.h"

TestSuite(question, .timeout = 240);

enum { CROWD = 90, SLOTS = CROWD_FIRST + CROWD };

static const physd_filter everything = {sizeof everything, .at = PHYSD_NOW, .sensors = true,
                                        .mask = UINT64_MAX};

static physd_hit only_hit(rig *r, order o) {
    const world_answer answer = rig_do(r, &o);
    cr_assert_eq(answer.count, 1);
    return *(const physd_hit *)answer.items;
}

static order casting(const physd_shape_def *s, quat turn, physd_ray path, physd_filter filter) {
    return (order){.ask_cast_shape = {OP_ASK_CAST_SHAPE, path, s, turn, filter}};
}

static order overlapping(const physd_shape_def *s, point at, quat turn, physd_filter filter) {
    return (order){.ask_overlap_shape = {OP_ASK_OVERLAP_SHAPE, s, at, turn, filter}};
}

static order closest_to(point p, float max_distance, physd_filter filter) {
    return (order){.ask_closest_point = {OP_ASK_CLOSEST_POINT, p, max_distance, filter}};
}

// ---- By geometry --------------------------------------------------------------------------------

// Its origin is outside it.
static const vec3 spike[] = {{0, -3, 0}, {-1, -1, -1}, {1, -1, -1}, {0, -1, 1}};

Test(question, a_hull_lands_on_its_tip_inline_or_shared_and_far_from_the_origin) {
    const physd_shape_def *hull = SHAPE(HULL, .points = ARRAY(spike));
    const physd_shape_id id = {2, PHYSD_ANY_GENERATION};
    const physd_shape_def *forms[] = {hull, SHAPE(SHARED, .shape = id)};
    rig r = rig_open();
    rig_do(&r, &(order){.add_shape = {OP_ADD_SHAPE, id, hull}});
    for (uint32_t i = 0; i < 4; i++) {
        const double x = i / 2 ? 5e5 + 20 * i : 20 * i;
        const uint32_t slab = rig_add(&r, static_at(BOX(8, 1, 8), x, -0.5, 0));
        const physd_ray down = {{x + 1, 10, 2}, {0, -3, 0}, 20};
        physd_hit hit = only_hit(&r, casting(forms[i % 2], QUAT_IDENTITY, down, everything));
        cr_expect(hit.found && !hit.inside && hit.body.slot == slab);
        expect_near(hit.distance, 7, 1e-4);
        expect_below(distance_between(hit.point, (point){x + 1, 0, 2}), 1e-3);
        expect_near(hit.normal.y, 1, 1e-6);
        hit = only_hit(&r, casting(forms[i % 2], (quat){2, 0, 0, 0}, down, everything));
        expect_near(hit.distance, 11, 1e-4);

        hit =
            only_hit(&r, overlapping(forms[i % 2], (point){x, 2.75, 0}, QUAT_IDENTITY, everything));
        expect_near(hit.distance, -0.25, 1e-5);
        expect_near(hit.normal.y, 1, 1e-6);
        expect_below(distance_between(hit.point, (point){x, 0, 0}), 1e-3);
    }
    rig_close(&r);
}

// The capsule's lowest point is the origin, which is just within the rim of the probe's cap.
Test(question, a_leaning_capsule_is_deepest_in_a_cap_at_its_lowest_point) {
    rig r = rig_open();
    physd_body_def capsule = static_at(CAPSULE(0.4f, 2.8f), -sin(0.8), cos(0.8) + 0.4, 0);
    capsule.rotation = quat_from_turn((vec3){0, 0, 0.8f});
    rig_add(&r, capsule);
    for (uint32_t i = 0; i < 8; i++) {
        const point at = {0.97 * cos(0.8 * i), -0.8, 0.97 * sin(0.8 * i)};
        const physd_hit hit =
            only_hit(&r, overlapping(CYLINDER(1, 2), at, QUAT_IDENTITY, everything));
        expect_near(hit.distance, -0.2, 1e-4);
        expect_below(distance_between(hit.point, (point){0}), 1e-3);
    }
    rig_close(&r);
}

Test(question, a_shape_that_is_missing_or_not_convex_is_refused) {
    const physd_shape_id id = {1, PHYSD_ANY_GENERATION};
    const physd_shape_def *compound = crowd_shape(5), *shared = SHAPE(SHARED, .shape = id);
    const order by_id = overlapping(shared, (point){0}, QUAT_IDENTITY, everything);
    const order whole = casting(compound, QUAT_IDENTITY, (physd_ray){.direction.x = 1}, everything);
    rig r = rig_open();
    cr_expect_eq(rig_try(&r, &by_id, &(world_answer){0}), PHYSD_NOT_FOUND);
    rig_do(&r, &(order){.add_shape = {OP_ADD_SHAPE, id, compound}});
    cr_expect_eq(rig_try(&r, &by_id, &(world_answer){0}), PHYSD_INVALID);
    cr_expect_eq(rig_try(&r, &whole, &(world_answer){0}), PHYSD_INVALID);
    cr_expect_str_eq(r.error.message, "shape must be convex (got the type \"compound\")");
    rig_close(&r);
}

Test(question, the_depth_in_flat_ground_is_along_its_normal_whatever_its_cells) {
    enum { SIDE = 33 };
    static const float flat[SIDE * SIDE];
    const physd_shape_def *probes[] = {SPHERE(0.5f), CUBE, CAPSULE(0.3f, 1), CYLINDER(0.4f, 1)};
    for (uint32_t eighths = 1; eighths <= 64; eighths *= 4) {
        const float spacing = (float)eighths / 8;
        rig r = rig_open();
        const double corner = -16 * (double)spacing;
        rig_add(&r, static_at(SHAPE(HEIGHTFIELD, .heights = ARRAY(flat), .columns = SIDE,
                                    .spacing = spacing),
                              corner, 0, corner));
        dice d = {3};
        for (uint32_t i = 0; i < 80; i++) {
            const float depth = roll(&d, 0.01f, 0.2f);
            const point at =
                point_add((point){0}, (vec3){roll(&d, -1, 1), 0.5f - depth, roll(&d, -1, 1)});
            const physd_hit hit =
                only_hit(&r, overlapping(probes[i % 4], at, QUAT_IDENTITY, everything));
            expect_near(hit.distance, -depth, 1e-4);
            expect_near(hit.normal.y, 1, 1e-4);
            expect_near(hit.point.y, 0, 1e-4);
        }
        rig_close(&r);
    }
}

Test(question, the_closest_point_is_on_a_face_an_edge_or_the_point_itself) {
    rig r = rig_open();
    cr_expect_not(only_hit(&r, closest_to((point){0}, 1e8f, everything)).found);
    rig_add(&r, static_at(CUBE, 1e6, 0, 0));
    physd_hit hit = only_hit(&r, closest_to((point){1e6 + 3.5, 4.5, 0.25}, 5.001f, everything));
    expect_near(hit.distance, 5, 1e-5);
    expect_below(distance_between(hit.point, (point){1e6 + 0.5, 0.5, 0.25}), 1e-5);
    expect_near(hit.normal.x, 0.6, 1e-6);
    cr_expect_not(
        only_hit(&r, closest_to((point){1e6 + 3.5, 4.5, 0.25}, 4.999f, everything)).found);
    expect_near(only_hit(&r, closest_to((point){0}, 1e8f, everything)).distance, 1e6, 1);
    const point within = {1e6, 0.1, -0.3};
    hit = only_hit(&r, closest_to(within, 0, everything));
    cr_expect(hit.found && hit.inside && hit.distance == 0 && hit.normal.z == -1);
    expect_below(distance_between(hit.point, within), 0);
    rig_close(&r);
}

Test(question, a_signed_distance_shape_has_an_inside) {
    rig r = rig_open();
    rig_add(&r, static_at(SHAPE(SDF, .spacing = 0.1f, .source = BOX(4, 4, 4)), 0, 0, 0));
    expect_near(only_hit(&r, closest_to((point){0.3, 5, 0}, 10, everything)).distance, 3, 0.01);
    physd_hit hit = only_hit(&r, closest_to((point){0.3, 1, 0}, 0, everything));
    cr_expect(hit.inside && hit.distance == 0 && hit.normal.y > 0.99f);
    for (uint32_t step = 0; step < 5; step++) {
        const float y = 1 + 0.35f * (float)step;
        hit = only_hit(
            &r, overlapping(SPHERE(0.5f), (point){0.3, (double)y, 0}, QUAT_IDENTITY, everything));
        expect_near(hit.distance, y - 2.5f, 0.01);
        expect_near(hit.normal.y, 1, 0.01);
    }
    rig_close(&r);
}

// ---- Against every body in turn -----------------------------------------------------------------

typedef struct probe {
    const physd_shape_def *def;
    shape shape;
    point position;
    quat rotation;
} probe;

static shape shape_of(rig *r, uint32_t slot) {
    return *(const shape *)rig_do(r, &(order){.ask_shape = {OP_ASK_SHAPE, slot_id(slot)}}).items;
}

static pose seen_from(const rig *r, uint32_t slot, const probe *p, vec3 shift) {
    const motion_row body = rig_body(r, slot);
    return pose_relative((pose){point_sub(body.position, p->position), body.rotation},
                         (pose){shift, p->rotation});
}

static bool touches(rig *r, uint32_t slot, const probe *p, vec3 shift) {
    const shape s = shape_of(r, slot);
    return shapes_overlap(&s, &p->shape, seen_from(r, slot, p, shift));
}

static bool is_within(rig *r, uint32_t slot, point p, float distance) {
    const probe ball = {NULL, shape_sphere(distance), p, QUAT_IDENTITY};
    return touches(r, slot, &ball, (vec3){0});
}

// Passing assertions are slow.
#define EXPECT(condition)                     \
    do {                                      \
        if (!(condition))                     \
            cr_expect_fail("%s", #condition); \
    } while (0)

#define GAP 1e-3f // m, to either side of an answer

// Returns how many bodies it overlaps.
static uint32_t check_overlap(rig *r, dice *d, const probe *p) {
    physd_hit hits[SLOTS] = {0};
    const order o = overlapping(p->def, p->position, p->rotation, everything);
    const world_answer answer = rig_do(r, &o);
    memcpy(hits, answer.items, answer.count * sizeof *hits);
    const physd_hit *hit = hits;
    for (uint32_t slot = 0; slot < r->bodies; slot++) {
        if (!touches(r, slot, p, (vec3){0}))
            continue;
        EXPECT(hit->found && hit->body.slot == slot && hit->distance <= 0);
        const shape s = shape_of(r, slot);
        const float depth = -hit->distance;
        EXPECT(is_within(r, slot, hit->point, 5 * GAP));
        if (shape_is_convex(&s)) {
            EXPECT(!touches(r, slot, p, vec3_scale(hit->normal, depth + GAP)));
            for (uint32_t i = 0; i < 40 && depth > GAP; i++) { // no other way out is shorter
                const vec3 way = vec3_direction(vec3_add(hit->normal, roll_vec3(d, (float)i / 10)));
                EXPECT(touches(r, slot, p, vec3_scale(way, depth - GAP)));
            }
        }
        hit++;
    }
    EXPECT(hit - hits == answer.count);
    return answer.count;
}

// Returns whether it travels to a hit.
static bool check_cast(rig *r, const probe *p, vec3 way) {
    const physd_ray path = {p->position, way, 6};
    const physd_hit hit = only_hit(r, casting(p->def, p->rotation, path, everything));
    const float free = hit.found ? hit.distance - GAP : path.max_distance;
    for (uint32_t slot = 0; slot < r->bodies && free > 0; slot++)
        for (uint32_t step = 0; step <= 12; step++)
            EXPECT(!touches(r, slot, p, vec3_scale(way, free * (float)step / 12)));
    if (hit.found) {
        const vec3 pressed =
            vec3_add_scaled(vec3_scale(way, hit.distance), hit.normal, hit.inside ? 0 : -GAP);
        EXPECT(touches(r, hit.body.slot, p, pressed));
        EXPECT(hit.inside || is_within(r, hit.body.slot, hit.point, GAP));
    }
    physd_filter any = everything;
    any.any = true;
    const physd_hit some = only_hit(r, casting(p->def, p->rotation, path, any));
    EXPECT(some.found == hit.found && some.distance >= hit.distance);
    EXPECT(!some.found || some.inside || is_within(r, some.body.slot, some.point, GAP));
    return hit.found && !hit.inside;
}

static void check_closest(rig *r, point p, float max_distance) {
    const physd_hit hit = only_hit(r, closest_to(p, max_distance, everything));
    const float free = (hit.found ? hit.distance : max_distance) - GAP;
    for (uint32_t slot = 0; slot < r->bodies && free > 0; slot++)
        EXPECT(!is_within(r, slot, p, free));
    if (!hit.found)
        return;
    EXPECT(is_within(r, hit.body.slot, hit.point, GAP) && hit.distance <= max_distance);
    EXPECT(distance_between(point_add(hit.point, vec3_scale(hit.normal, hit.distance)), p) < 1e-3);
}

static void check_while_it_moves(rig *r, uint64_t seed) {
    const physd_shape_def *probes[] = {
        crowd_shape(0),
        crowd_shape(1),
        crowd_shape(2),
        crowd_shape(3),
        crowd_shape(4),
        SHAPE(CYLINDER, .radius = 0.4f, .height = 0.9f, .tapered = 1),
        SHAPE(CAPSULE, .radius = 0.1f, .height = 1, .top_radius = 0.3f),
        SHAPE(HULL, .points = ARRAY(spike), .scale = {0.3f, -0.2f, 0.6f}),
    };
    dice d = {seed};
    uint32_t overlaps = 0, hits = 0;
    for (uint32_t tick = 0; tick < 200; tick++) {
        rig_step(r, 1);
        probe p = {.def = probes[tick % 8], .rotation = roll_rotation(&d)};
        p.position = point_add((point){0, 1.5, 0}, roll_vec3(&d, 3));
        cr_assert_eq(shape_create(p.def, &p.shape, NULL), PHYSD_OK);
        overlaps += check_overlap(r, &d, &p);
        hits += check_cast(r, &p, vec3_direction(roll_vec3(&d, 1)));
        check_closest(r, p.position, tick % 2 ? 0.5f : 100);
        check_closest(r, point_add((point){0}, roll_vec3(&d, 70)), 1e8f);
        shape_release(&p.shape);
    }
    cr_expect(overlaps > 60 && hits > 25, "%u and %u", overlaps, hits);
    rig_close(r);
}

Test(question, convex_casts_overlaps_and_closest_points_agree_with_brute_force) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        rig r = rig_open();
        crowd_add(&r, (crowd_plan){CROWD, 4, seed, 0});
        check_while_it_moves(&r, seed);
    }
}

enum { SHEET = 9, SHEET_CELLS = (SHEET - 1) * (SHEET - 1) };

static void add_scaled_scenery(rig *r, dice *d) {
    float heights[SHEET * SHEET];
    vec3 vertices[SHEET * SHEET];
    physd_triangle faces[SHEET_CELLS];
    for (uint32_t i = 0; i < SHEET * SHEET; i++) {
        const uint32_t row = i / SHEET;
        heights[i] = roll(d, 0, 0.2f);
        vertices[i] = (vec3){0.2f * (float)(i % SHEET), heights[i], 0.2f * (float)row};
    }
    for (uint32_t i = 0; i < SHEET_CELLS; i++)
        faces[i] = (physd_triangle){{i, i + SHEET, i + 1}};
    const uint32_t holes[] = {9, 10, 17, 18, 40};
    const physd_shape_def *mesh =
        SHAPE(MESH, .vertices = ARRAY(vertices), .triangles = ARRAY(faces));
    const physd_shape_def *terrain = SHAPE(HEIGHTFIELD, .heights = ARRAY(heights), .columns = SHEET,
                                           .spacing = 0.2f, .holes = ARRAY(holes));
    const physd_child parts[] = {{mesh, {0, 1, 0}, {0.6f, 0, 0, 0.8f}},
                                 {terrain, {-1, 0, 0}, QUAT_IDENTITY},
                                 {crowd_shape(5), {0, -1, 0}, QUAT_IDENTITY}};
    const struct {
        const physd_shape_def *shape;
        vec3 scale;
    } kinds[] = {
        {mesh, {2, -0.3f, 0.6f}},
        {terrain, {-0.5f, 3, 1.5f}},
        {SHAPE(COMPOUND, .children = ARRAY(parts)), {0.7f, 0.7f, -0.7f}},
        {crowd_shape(4), {3, 0.5f, -1}},
        {crowd_shape(5), {2, 2, 2}},
        {SHAPE(SDF, .spacing = 0.1f, .source = SPHERE(0.4f)), {1.5f, 1.5f, 1.5f}},
        {SHAPE(CYLINDER, .radius = 0.5f, .height = 1, .tapered = 1), {1, -2, 1}},
        {SHAPE(CAPSULE, .radius = 0.4f, .height = 1.5f, .top_radius = 0.1f), {1, 1, 1}},
    };
    for (uint32_t i = 0; i < 24; i++) {
        physd_body_def def = static_at(kinds[i % 8].shape, 0, 2, 0);
        def.position = point_add(def.position, roll_vec3(d, 3));
        def.rotation = roll_rotation(d);
        def.scale = kinds[i % 8].scale;
        rig_add(r, def);
    }
}

Test(question, they_also_agree_on_planes_holes_scales_and_compounds_with_meshes) {
    for (uint64_t seed = 1; seed <= 6; seed++) {
        rig r = rig_open();
        physd_body_def ground = static_at(SHAPE(PLANE, .material = 0), 0, -1, 0);
        ground.rotation.x = 0.02f * (float)seed;
        rig_add(&r, ground);
        add_scaled_scenery(&r, &(dice){seed});
        check_while_it_moves(&r, seed);
    }
}

// ---- Filters ------------------------------------------------------------------------------------

// A row of balls along X, in layers 1, 2, 4, 1...
static rig row_of_balls(uint32_t count) {
    rig r = rig_open();
    for (uint32_t i = 0; i < count; i++) {
        physd_body_def def = (i % 2 ? static_at : dynamic_at)(SPHERE(0.4f), i, 0, 0);
        def.layer = 1U << i % 3;
        rig_add(&r, def);
    }
    return r;
}

Test(question, each_ray_of_a_batch_passes_its_own_filter_and_that_of_the_batch) {
    enum { BALLS = 9, RAYS = 200 };
    rig r = row_of_balls(BALLS);
    dice d = {4};
    physd_filtered_ray rays[RAYS];
    physd_body_id excluded[RAYS][3];
    uint32_t expected[RAYS];
    for (uint32_t i = 0; i < RAYS; i++) {
        rays[i] = (physd_filtered_ray){{{-5, 0, 0}, {1, 0, 0}, 50},
                                       roll_below(&d, 8),
                                       {excluded[i], roll_below(&d, 4), sizeof **excluded}};
        uint32_t hidden = 1; // by the batch, as is layer 2
        for (uint32_t k = 0; k < rays[i].exclude.count; k++)
            hidden |= 1U << (excluded[i][k] = slot_id(roll_below(&d, BALLS))).slot;
        for (expected[i] = 0; expected[i] < BALLS; expected[i]++)
            if (!(hidden >> expected[i] & 1) && rays[i].mask & 5 & 1U << expected[i] % 3)
                break;
    }
    const physd_body_id first[] = {slot_id(0)};
    const physd_filter batch = {sizeof batch, .at = PHYSD_NOW, .mask = 5, .exclude = ARRAY(first)};
    const world_answer answer = rig_do(
        &r, &(order){.ask_filtered_raycasts = {OP_ASK_FILTERED_RAYCASTS, ARRAY(rays), batch}});
    const physd_hit *hits = answer.items;
    cr_assert_eq(answer.count, RAYS);
    for (uint32_t i = 0; i < RAYS; i++)
        cr_expect_eq(hits[i].found ? hits[i].body.slot : BALLS, expected[i], "ray %u", i);
    rig_close(&r);
}

Test(question, any_gives_one_body_that_passes_the_filter) {
    rig r = row_of_balls(9);
    const physd_filter any = {sizeof any, .at = PHYSD_NOW, .any = true, .mask = 4};
    const physd_ray along = {{-5, 0, 0}, {1, 0, 0}, 50};
    const order questions[] = {
        {.ask_raycast = {OP_ASK_RAYCAST, along, any}},
        {.ask_raycast_all = {OP_ASK_RAYCAST_ALL, along, any}},
        {.ask_raycasts = {OP_ASK_RAYCASTS, {&along, 1, sizeof along}, any}},
        overlapping(SPHERE(20), (point){0}, QUAT_IDENTITY, any),
        closest_to((point){0}, 20, any),
    };
    for (uint32_t i = 0; i < sizeof questions / sizeof *questions; i++) {
        const physd_hit hit = only_hit(&r, questions[i]);
        cr_expect(hit.found && hit.body.slot % 3 == 2);
        expect_near(distance_between(hit.point, (point){hit.body.slot, 0, 0}), 0.4, 1e-4);
    }
    const order short_of = {
        .ask_raycast = {OP_ASK_RAYCAST, {along.origin, along.direction, 6.5f}, any}};
    cr_expect_not(only_hit(&r, short_of).found);
    rig_close(&r);
}
