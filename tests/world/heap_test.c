// Very many bodies in one place: their pairs are bounded, they come apart, and no other is harmed.
#include "server/world/snapshot.h"
#include "server/world/state.h"
#include "tests/world/story.h"

#include <stdlib.h>

TestSuite(heap, .timeout = 240);

// For each body of a heap. All with all would be half as many as there are bodies.
enum { PAIRS_PER_BODY = 20 };

static rig open_with_room(uint32_t max_contacts, uint32_t threads) {
    world_config config = world_config_defaults();
    config.max_contacts = max_contacts;
    config.threads = threads;
    return rig_open_with(config);
}

static uint32_t pairs_in(const rig *r) {
    world_capacity all[WORLD_MAX_CAPACITIES];
    world_capacities(r->world, all);
    cr_assert_str_eq(all[1].name, "pairs");
    return all[1].used;
}

// Returns the first slot.
static uint32_t add_heap(rig *r, physd_body_def def, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        rig_add(r, def);
    return r->bodies - count;
}

// Two crates on a shelf, 140 m away. Returns the upper one, which belongs at a height of 3.5.
static uint32_t add_bystanders(rig *r) {
    rig_add(r, static_at(BOX(2, 0.2f, 2), 140, 1.9, 0));
    rig_add(r, dynamic_at(CUBE, 140, 2.5, 0));
    return rig_add(r, dynamic_at(CUBE, 140, 3.5, 0));
}

static double lowest_of(const rig *r, uint32_t first, uint32_t count) {
    double lowest = HUGE_VAL;
    for (uint32_t slot = first; slot < first + count; slot++)
        lowest = fmin(lowest, rig_body(r, slot).position.y);
    return lowest;
}

static void step_within(rig *r, uint32_t ticks, uint32_t most_pairs) {
    for (uint32_t tick = 0; tick < ticks; tick++) {
        rig_step(r, 1);
        cr_assert_leq(pairs_in(r), most_pairs, "%u pairs in tick %u", pairs_in(r), tick);
    }
}

// Returns whether the pairs ran out.
static bool step_short(rig *r, uint32_t ticks) {
    bool ran_out = false;
    for (uint32_t tick = 0; tick < ticks; tick++)
        ran_out |= world_step(r->world, &r->error) == PHYSD_CAPACITY;
    return ran_out;
}

// ---- Bodies -------------------------------------------------------------------------------------

Test(heap, of_2000_cubes_has_few_pairs_and_harms_no_bystander) {
    enum { CUBES = 2000 };
    rig r = open_with_room(0, 1);
    add_heap(&r, dynamic_at(CUBE, 0, 0.5, 0), CUBES);
    rig_add_floor(&r);
    const uint32_t crate = add_bystanders(&r);
    step_within(&r, 45, PAIRS_PER_BODY * CUBES);
    expect_near(rig_body(&r, crate).position.y, 3.5, 0.005);
    cr_expect_gt(lowest_of(&r, 0, CUBES), 0.4);
    rig_close(&r);
}

Test(heap, of_20000_has_no_more_pairs_for_each) {
    enum { BALLS = 20000 };
    rig r = open_with_room(0, 1);
    add_heap(&r, dynamic_at(SPHERE(0.5f), 0, 0.5, 0), BALLS);
    step_within(&r, 1, PAIRS_PER_BODY * BALLS);
    rig_close(&r);
}

Test(heap, of_small_cubes_in_a_blast_stays_within_its_walls) {
    enum { SIDE = 17, CUBES = SIDE * SIDE * SIDE };
    rig r = open_with_room(0, 1);
    for (uint32_t i = 0; i < CUBES; i++) {
        const uint32_t x = i % SIDE, y = i / SIDE % SIDE, z = i / SIDE / SIDE;
        physd_body_def def =
            dynamic_at(BOX(0.1f, 0.1f, 0.1f), 0.11 * x - 0.9, 0.11 * y + 0.06, 0.11 * z - 0.9);
        def.velocity = vec3_scale(vec3_direction(point_sub(def.position, (point){0, 1, 0})), 50);
        def.fast = i % 2;
        rig_add(&r, def);
    }
    rig_add_floor(&r);
    const uint32_t crate = add_bystanders(&r);
    step_within(&r, 8, PAIRS_PER_BODY * CUBES);
    expect_near(rig_body(&r, crate).position.y, 3.5, 0.005);
    cr_expect_gt(lowest_of(&r, 0, CUBES), 0);
    rig_close(&r);
}

// Each kind of ground has its top at y = 0.
static void add_ground(rig *r, uint32_t kind) {
    const float heights[9] = {0};
    const vec3 corners[] = {{-50, 0, -50}, {-50, 0, 50}, {50, 0, -50}, {50, 0, 50}};
    const physd_triangle faces[] = {{{0, 1, 3}}, {{0, 3, 2}}};
    physd_body_def platform = static_at(BOX(100, 1, 100), 0, -0.5, 0);
    platform.type = kind == 2 ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_DYNAMIC;
    platform.locks = PHYSD_LOCK_Y;
    platform.lock_rotation = true;
    const physd_body_def grounds[] = {
        static_at(SHAPE(HEIGHTFIELD, .heights = ARRAY(heights), .columns = 3, .spacing = 50), -50,
                  0, -50),
        static_at(SHAPE(MESH, .vertices = ARRAY(corners), .triangles = ARRAY(faces)), 0, 0, 0),
        platform, platform};
    rig_add(r, grounds[kind]);
}

Test(heap, of_every_shape_stays_on_every_kind_of_ground) {
    enum { BODIES = 350 };
    for (uint32_t kind = 0; kind < 4; kind++) {
        rig r = open_with_room(0, 1);
        for (uint32_t i = 0; i < BODIES; i++)
            rig_add(&r, dynamic_at(crowd_shape(i), 0, 0.5, 0));
        add_ground(&r, kind);
        step_within(&r, 60, 2 * PAIRS_PER_BODY * BODIES);
        cr_expect_gt(lowest_of(&r, 0, BODIES), 0, "on ground %u", kind);
        rig_close(&r);
    }
}

// Two unit cubes that do not overlap have their centres at least 1 apart.
Test(heap, comes_apart_and_every_touch_that_begins_ends) {
    enum { CUBES = 150 };
    rig r = rig_open();
    add_heap(&r, dynamic_at(CUBE, 0, 0.5, 0), CUBES);
    rig_add_floor(&r);
    step_within(&r, 240, PAIRS_PER_BODY * CUBES);
    double nearest = HUGE_VAL;
    for (uint32_t a = 0; a < CUBES; a++)
        for (uint32_t b = 0; b < a; b++)
            nearest =
                fmin(nearest, distance_between(rig_body(&r, a).position, rig_body(&r, b).position));
    cr_expect_gt(nearest, 0.98);

    rig_do(&r, &(order){.op = OP_CLEAR});
    rig_step(&r, 1);
    cr_assert_lt(r.event_count, RIG_EVENTS);
    static bool touching[CUBES + 1][CUBES + 1];
    uint32_t open = 0, unmatched = 0;
    for (const physd_event *e = r.events; e < r.events + r.event_count; e++) {
        const bool begins = e->kind == PHYSD_EVENT_BEGIN;
        unmatched += touching[e->a.slot][e->b.slot] == begins;
        touching[e->a.slot][e->b.slot] = begins;
        open += begins ? 1 : -1;
    }
    cr_expect(open == 0 && unmatched == 0, "%u are open, %u unmatched", open, unmatched);
    rig_close(&r);
}

enum { DICE_SIDE = 7, DICE_LAYER = DICE_SIDE * DICE_SIDE, DICE = 4 * DICE_LAYER };

// With a margin of 2 cm, each of these has over a hundred neighbours.
static rig open_block_of_dice(void) {
    rig r = rig_open();
    for (uint32_t i = 0; i < DICE; i++) {
        const uint32_t x = i % DICE_SIDE, z = i % DICE_LAYER / DICE_SIDE, y = i / DICE_LAYER;
        rig_add(&r,
                dynamic_at(BOX(0.016f, 0.016f, 0.016f), 0.0165 * x, 0.016 * y + 0.008, 0.0165 * z));
    }
    rig_add_floor(&r);
    return r;
}

Test(heap, a_packed_block_of_dice_stands_and_sleeps) {
    rig r = open_block_of_dice();
    rig_step(&r, 120);
    cr_expect_gt(lowest_of(&r, DICE - DICE_LAYER, DICE_LAYER), 0.9 * 3.5 * 0.016);
    cr_expect_eq(world_summarize(r.world).awake, 0);
    rig_close(&r);
}

Test(heap, two_loaded_decks_carry_every_crate_and_each_other) {
    enum { SIDE = 20, CRATES = 2 * SIDE * SIDE };
    rig r = rig_open();
    for (uint32_t i = 0; i < CRATES; i++) {
        const uint32_t x = i % SIDE, z = i / SIDE % SIDE, deck = i / SIDE / SIDE;
        rig_add(&r, dynamic_at(CUBE, 1.5 * x - 14 + 32 * deck, 2 + deck, 1.5 * z - 14));
    }
    physd_body_def lower = dynamic_at(BOX(66, 1, 32), 16, 1, 0),
                   upper = dynamic_at(BOX(32, 1, 32), 32, 2, 0);
    lower.mass = upper.mass = 5;
    rig_add(&r, lower);
    rig_add(&r, upper);
    rig_add_floor(&r);
    rig_step(&r, 60);
    cr_expect_gt(lowest_of(&r, 0, CRATES / 2), 1.3);
    cr_expect_gt(lowest_of(&r, CRATES / 2, CRATES / 2), 2.3);
    rig_close(&r);
}

// ---- Sensors ------------------------------------------------------------------------------------

Test(heap, of_sensors_all_see_one_visitor_and_one_sensor_sees_all_of_a_heap) {
    enum { COUNT = 500 };
    rig r = open_with_room(0, 1);
    physd_body_def sensor = static_at(BOX(4, 4, 4), 0, 0, 0);
    sensor.sensor = true;
    add_heap(&r, sensor, COUNT);
    const uint32_t visitor = rig_add(&r, dynamic_at(CUBE, 0, 0, 0));
    sensor.position.x = 50;
    const uint32_t lone = rig_add(&r, sensor);
    const uint32_t cubes = add_heap(&r, dynamic_at(CUBE, 50, 0, 0), COUNT);
    rig_step(&r, 2);
    uint32_t seen = 0;
    for (uint32_t i = 0; i < COUNT; i++)
        seen += rig_count(&r, PHYSD_EVENT_BEGIN, i, visitor) +
                rig_count(&r, PHYSD_EVENT_BEGIN, lone, cubes + i);
    cr_expect_eq(seen, 2 * COUNT);
    rig_close(&r);
}

Test(heap, of_thousands_of_sensors_gives_way_says_so_and_recovers) {
    enum { SENSORS = 2000, CUBES = 500 };
    rig r = open_with_room(0, 1);
    physd_body_def sensor = static_at(BOX(40, 40, 40), 0, 0, 0);
    sensor.sensor = true;
    add_heap(&r, sensor, SENSORS);
    const uint32_t cubes = add_heap(&r, dynamic_at(CUBE, 0, 0, 0), CUBES);
    for (uint32_t tick = 0; tick < 5; tick++) {
        cr_assert(step_short(&r, 1));
        cr_assert_leq(pairs_in(&r), PAIRS_PER_BODY * r.bodies);
    }
    for (uint32_t slot = 1; slot < SENSORS; slot++)
        rig_remove(&r, slot);
    rig_step(&r, 1);
    uint32_t seen = 0;
    const simulation *sim = &r.world->sim;
    FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[0].pairs)
        seen += sim->pairs.edges[e].other >= cubes && sim->pairs.all[edge_item(e)].touching;
    cr_expect_eq(seen, CUBES);
    rig_close(&r);
}

// ---- The level ----------------------------------------------------------------------------------

// The slabs have their tops at y = 0, and are wide enough for the heap to spread on.
Test(heap, of_the_level_carries_a_heap_and_loose_bodies_with_few_pairs) {
    enum { SLABS = 700, CUBES = 600, LOOSE = 10 };
    for (uint32_t kind = 0; kind < 3; kind++) {
        rig r = open_with_room(0, 1);
        add_heap(&r, dynamic_at(CUBE, 0, 0.5, 0), CUBES);
        for (uint32_t i = 0; i < LOOSE; i++)
            rig_add(&r, dynamic_at(CUBE, 2.0 * i - 10, 0.6, 20));
        dice d = {kind};
        for (uint32_t i = 0; i < SLABS; i++) {
            const point at = point_add((point){0}, roll_vec3(&d, 0.5f));
            physd_body_def slab = static_at(BOX(60, 4, 60), at.x, -2, at.z);
            slab.type = kind ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_STATIC;
            if (kind < 2)
                rig_add(&r, slab);
            else
                add_ground(&r, 1);
        }
        const uint32_t crate = add_bystanders(&r);
        rig_impulse(&r, crate, (vec3){0, 5, 0});
        step_within(&r, 30, 2 * PAIRS_PER_BODY * CUBES);
        expect_near(rig_body(&r, crate).position.y, 3.5 + 5 * 0.5 - GRAVITY * 0.5 * 0.5 / 2, 0.02);
        cr_expect_gt(lowest_of(&r, 0, CUBES + LOOSE), 0.4, "of kind %u", kind);
        rig_close(&r);
    }
}

// ---- Too little room ----------------------------------------------------------------------------

Test(heap, that_uses_up_the_pairs_leaves_the_level_and_the_bystanders_theirs) {
    enum { CUBES = 300 };
    rig r = open_with_room(2 * CUBES, 1);
    add_heap(&r, dynamic_at(CUBE, 0, 0.5, 0), CUBES);
    rig_add_floor(&r);
    cr_expect(step_short(&r, 3));
    const uint32_t crate = add_bystanders(&r);
    step_short(&r, 40);
    expect_near(rig_body(&r, crate).position.y, 3.5, 0.005);
    cr_expect_gt(lowest_of(&r, 0, CUBES), 0.4);
    rig_close(&r);
}

// No grain overlaps another, but each is within the contact margin of all.
Test(heap, sand_that_wants_far_more_pairs_than_fit_is_a_shortage_that_stops_no_bystander) {
    enum { SIDE = 10, GRAINS = SIDE * SIDE * SIDE };
    rig r = open_with_room(20000, 1);
    for (uint32_t i = 0; i < GRAINS; i++) {
        const uint32_t x = i % SIDE, y = i / SIDE % SIDE, z = i / SIDE / SIDE;
        rig_add(&r, dynamic_at(SPHERE(0.001f), 0.002 * x, 0.002 * y + 0.001, 0.002 * z));
    }
    rig_add_floor(&r);
    const uint32_t crate = rig_add(&r, dynamic_at(CUBE, 40, 4, 0));
    cr_expect(step_short(&r, 12));
    expect_near(rig_body(&r, crate).position.y, 4 - GRAVITY * 0.2 * 0.2 / 2, 0.01);
    cr_expect_gt(lowest_of(&r, 0, GRAINS), 0);
    rig_close(&r);
}

Test(heap, sensors_lose_their_pairs_before_a_stack_does) {
    rig r = open_with_room(100, 1);
    physd_body_def zone = static_at(SPHERE(20), 140, 0, 0);
    zone.sensor = true;
    add_heap(&r, zone, 100);
    const uint32_t crate = add_bystanders(&r);
    cr_expect(step_short(&r, 30));
    expect_near(rig_body(&r, crate).position.y, 3.5, 0.005);
    rig_close(&r);
}

Test(heap, a_body_with_no_room_for_its_pair_with_the_level_stands_still) {
    enum { CUBES = 20 };
    for (uint32_t kind = 0; kind < 3; kind++) {
        rig r = open_with_room(8, 1);
        for (uint32_t i = 0; i < CUBES; i++)
            rig_add(&r, dynamic_at(CUBE, 2 * i, 0.5, 0));
        add_ground(&r, kind);
        cr_expect(step_short(&r, 90));
        expect_near(lowest_of(&r, 0, CUBES), 0.5, 0.005);
        rig_close(&r);
    }
}

// ---- Characters ---------------------------------------------------------------------------------

// The ground has the highest slot, so it would be the first to be left out.
Test(heap, characters_at_one_spawn_point_keep_their_ground_and_walk_away) {
    enum { CHARACTERS = 500, TICKS = 3 };
    for (uint32_t kind = 1; kind < 3; kind++) {
        rig r = rig_open();
        order add = order_of(OP_ADD_CHARACTER);
        add.add_character.def.position.y = 0.9;
        for (; r.bodies < CHARACTERS; r.bodies++) {
            add.add_character.body = slot_id(r.bodies);
            rig_do(&r, &add);
        }
        add_ground(&r, kind);
        uint32_t wrong = 0;
        for (uint32_t tick = 1; tick <= TICKS; tick++) {
            rig_step(&r, 1);
            for (uint32_t slot = 0; slot < CHARACTERS; slot++) {
                const vec3 delta = {0.05f * cosf((float)slot), -0.01f, 0.05f * sinf((float)slot)};
                const order o = {
                    .ask_move_character = {OP_ASK_MOVE_CHARACTER, slot_id(slot), delta}};
                const physd_moved *moved = rig_do(&r, &o).items;
                const double way = distance_between(moved->position, (point){0, 0.9, 0});
                wrong += !moved->grounded || fabs(way - 0.05 * tick) > 0.001;
            }
        }
        cr_expect_eq(wrong, 0, "on ground %u", kind);
        rig_close(&r);
    }
}

// ---- Equal bits ---------------------------------------------------------------------------------

enum { MIXED = 200 };

static rig open_mixed_heap(uint32_t max_contacts, uint32_t threads, bool backward) {
    rig r = open_with_room(max_contacts, threads);
    for (uint32_t i = 0; i < MIXED; i++) {
        const uint32_t slot = backward ? MIXED - 1 - i : i;
        physd_body_def def = dynamic_at(crowd_shape(slot), 0.01 * (slot % 3), 0.5, 0);
        def.sensor = slot % 19 == 0;
        def.fast = slot % 5 == 0;
        const order o = order_to_add(slot, def);
        rig_do(&r, &o);
    }
    r.bodies = MIXED;
    add_ground(&r, 2);
    add_heap(&r, static_at(CUBE, 0.5, 0, 0), 40);
    return r;
}

static uint64_t run_digest(rig *r, uint32_t ticks) {
    uint64_t digest = 0;
    world_take_changes(r->world);
    for (uint32_t tick = 0; tick < ticks; tick++) {
        digest = digest * 31 + step_short(r, 1) + rig_hash(r) + pairs_in(r);
        const world_changes changes = world_take_changes(r->world);
        for (const physd_event *e = changes.events; e < changes.events + changes.event_count; e++)
            digest = ((digest * 31 + e->a.slot) * 31 + e->b.slot) * 8 + e->kind;
    }
    return digest;
}

static void copy_by_snapshot(rig *from, rig *to) {
    saved_world *written, *read;
    void *bytes;
    size_t size;
    cr_assert_eq(world_capture(from->world, false, &written, &from->error), PHYSD_OK);
    cr_assert_eq(snapshot_write(written, &bytes, &size, &from->error), PHYSD_OK);
    cr_assert_eq(snapshot_read(bytes, size, &read, &to->error), PHYSD_OK, "%s", to->error.message);
    cr_assert_eq(world_restore(to->world, read, &to->error), PHYSD_OK, "%s", to->error.message);
    saved_world_release(written);
    saved_world_release(read);
    free(bytes);
}

// `other` and `copy` get to the same tick as `plain`, by a rewind and by a snapshot.
static void expect_same_leg(rig *plain, rig *other, rig *copy, uint32_t ticks) {
    copy_by_snapshot(other, copy);
    rig_checkpoint(other, OP_CHECKPOINT, 0);
    const uint64_t expected = run_digest(plain, ticks);
    cr_assert_eq(run_digest(copy, ticks), expected);
    run_digest(other, ticks / 3);
    rig_checkpoint(other, OP_REWIND, 0);
    cr_assert_eq(run_digest(other, ticks), expected);
}

Test(heap, owes_nothing_to_threads_the_order_of_adding_or_a_jump_in_time) {
    const uint32_t rooms[] = {0, 3 * MIXED, MIXED / 2};
    for (uint32_t i = 0; i < sizeof rooms / sizeof *rooms; i++) {
        rig plain = open_mixed_heap(rooms[i], 1, false), other = open_mixed_heap(rooms[i], 3, true),
            copy = open_with_room(rooms[i], 1);
        for (uint32_t leg = 0; leg < 8; leg++)
            expect_same_leg(&plain, &other, &copy, 10);
        rig_close(&plain);
        rig_close(&other);
        rig_close(&copy);
    }
}

Test(heap, that_sleeps_and_is_woken_goes_on_the_same_after_a_jump_in_time) {
    rig plain = open_block_of_dice(), other = open_block_of_dice(), copy = rig_open();
    uint32_t legs_asleep = 0;
    for (uint32_t leg = 0; leg < 12; leg++) {
        if (world_summarize(plain.world).awake == 0 && legs_asleep++ % 2) {
            const physd_body_def lid = dynamic_at(BOX(0.1f, 0.01f, 0.1f), 0.05, 0.1, 0.05);
            rig_add(&plain, lid);
            rig_add(&other, lid);
        }
        expect_same_leg(&plain, &other, &copy, 20);
    }
    cr_expect_geq(legs_asleep, 2);
    rig_close(&plain);
    rig_close(&other);
    rig_close(&copy);
}
