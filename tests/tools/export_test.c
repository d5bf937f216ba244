// physctl export: the world that its scene makes, held against the original.
#include "tests/laws/law_rig.h"

#include "server/world/snapshot.h"
#include "server/world/state.h"
#include "tests/tools/run.h"
#include "tests/world/story.h"

TestSuite(export, .timeout = 300, .fini = clean_up);

static path save(rig *r) {
    const path saved = private_path("saved");
    saved_world *m;
    void *bytes;
    size_t size;
    rig_accepted(r, world_capture(r->world, true, &m, &r->error));
    rig_accepted(r, snapshot_write(m, &bytes, &size, &r->error));
    FILE *file = fopen(saved.text, "w");
    cr_assert(file && fwrite(bytes, size, 1, file) && fclose(file) == 0);
    free(bytes);
    saved_world_release(m);
    return saved;
}

typedef struct exported {
    rig copy;
    text notes;
    size_t bytes;
} exported;

static exported export_and_load(rig *r) {
    const session run = session_open("physctl", WORDS("export", save(r).text), NULL);
    const path scene = private_path("scene.json");
    FILE *file = fopen(scene.text, "w");
    size_t bytes = 0;
    for (int next; (next = fgetc(run.output)) != EOF; bytes++)
        fputc(next, file);
    fclose(file);
    const outcome end = session_close(&run);
    cr_assert_eq(end.status, 0, "%s", end.errors.bytes);
    exported e = {rig_open_with(r->world->config), end.errors, bytes};
    rig_load_scene(&e.copy, scene.text);
    return e;
}

// ---- Comparing ----------------------------------------------------------------------------------

// Unlike Criterion's assertions, these cost nothing when they hold.
#define HOLDS(condition) ((condition) ? (void)0 : differs(#condition, slot))
#define SAME(member) \
    HOLDS(memcmp((const char *)&a->member, (const char *)&b->member, sizeof a->member) == 0)
#define NEAR(member) HOLDS(is_near(&a->member.x, &b->member.x, sizeof a->member / sizeof(float)))

static void differs(const char *what, uint32_t slot) {
    cr_assert_fail("slot %u: not %s", slot, what);
}

// Loading normalises a rotation again, which can change its last bit.
static bool is_near(const float *a, const float *b, size_t count) {
    bool near = true;
    for (size_t i = 0; i < count; i++)
        near &= fabsf(a[i] - b[i]) <= 1e-5f * (1 + fabsf(a[i]));
    return near;
}

static void compare_body(const body *a, const body *b, uint32_t slot) {
    SAME(type), SAME(flags), SAME(layer), SAME(mask), SAME(user), SAME(material), SAME(density);
    SAME(gravity_scale), SAME(linear_damping), SAME(angular_damping), SAME(inverse_mass);
    SAME(locks), SAME(local_center), NEAR(rotation);
    HOLDS(shape_hash(&a->shape) == shape_hash(&b->shape));
    HOLDS(distance_between(a->center, b->center) < 1e-6);
    if (!(a->flags & BODY_CHARACTER)) // whose velocity each tick takes from its ground
        NEAR(velocity), NEAR(angular_velocity);
}

// A force with one tick left and one for the next tick are the same thing.
static load load_in_tick(const simulation *sim, uint32_t slot, uint32_t tick) {
    load sum =
        tick == 1 && slot_set_has(&sim->drives.loaded, slot) ? sim->drives.loads[slot] : (load){0};
    for (uint32_t i = 0; i < sim->drives.lasting_force_count; i++) {
        const lasting_force *f = &sim->drives.lasting_forces[i];
        if (f->slot == slot && f->ticks_left >= tick)
            sum = (load){vec3_add(sum.force, f->force), vec3_add(sum.torque, f->torque)};
    }
    return sum;
}

static void compare_loads(load one, load other, uint32_t slot) {
    const load *a = &one, *b = &other;
    NEAR(force), NEAR(torque);
}

static void compare_characters(const character *a, const character *b, uint32_t slot) {
    SAME(settings);
}

static void compare_bodies(simulation *a, const simulation *b) {
    cr_assert_eq(a->present.count, b->present.count);
    FOR_EACH_SLOT (slot, slot_set_list(&a->present)) {
        compare_body(&a->bodies[slot], &b->bodies[slot], slot);
        SAME(rare_settings[slot]);
        HOLDS(a->bodies[slot].flags & BODY_CHARACTER ||
              body_is_asleep(a, slot) == body_is_asleep(b, slot));
        if (a->bodies[slot].flags & BODY_LABELLED)
            SAME(labels[slot]);
        if (a->bodies[slot].flags & BODY_CHARACTER)
            compare_characters(&characters_of(a)->all[slot], &characters_of(b)->all[slot], slot);
        if (a->bodies[slot].flags & BODY_STEERED)
            SAME(drives.targets[slot].position), NEAR(drives.targets[slot].rotation),
                SAME(drives.targets[slot].ticks_left);
        for (uint32_t tick = 1; tick < 24; tick++)
            compare_loads(load_in_tick(a, slot, tick), load_in_tick(b, slot, tick), slot);
    }
}

static void compare_joints(joint_table *a, const joint_table *b) {
    cr_assert_eq(a->present.count, b->present.count);
    FOR_EACH_SLOT (slot, slot_set_list(&a->present)) {
        SAME(all[slot].type), SAME(controls[slot].settings);
        if (a->all[slot].type >= PHYSD_JOINT_GENERIC)
            SAME(controls[slot].generic);
        for (uint32_t end = 0; end < 2; end++) {
            SAME(all[slot].ends[end].body), SAME(all[slot].ends[end].position);
            NEAR(all[slot].ends[end].rotation);
        }
    }
}

static void compare_laws(law_set *a, law_set *b) {
    cr_assert(a->laws.count == b->laws.count && a->fields.count == b->fields.count);
    for (uint32_t slot = 0; slot < a->laws.count; slot++)
        HOLDS(blob_equals(participant_state(a->laws.all[slot], NULL),
                          participant_state(b->laws.all[slot], NULL)));
    for (uint32_t slot = 0; slot < a->fields.count; slot++)
        HOLDS(field_hash(a->fields.all[slot]) == field_hash(b->fields.all[slot]));
}

static void compare_worlds(world *a, world *b) {
    compare_bodies(&a->sim, &b->sim);
    cr_expect_eq(a->sim.ignored.hash, b->sim.ignored.hash);
    compare_joints(joints_of(&a->sim), joints_of(&b->sim));
    compare_laws(&a->laws.active, &b->laws.active);
    for (uint32_t slot = 0; slot < 8; slot++) {
        SAME(sim.environment), SAME(sim.materials[slot]), SAME(shapes[slot].row.state);
        HOLDS(shape_hash(&a->shapes[slot].shape) == shape_hash(&b->shapes[slot].shape));
    }
}

// ---- Worlds -------------------------------------------------------------------------------------

// What the story is too short to come to by itself.
static void meddle(rig *r, dice *d) {
    const uint32_t slot = 10 + roll_below(d, 9), walker = 90 + roll_below(d, 4);
    rig_try_line(r,
                 "{'op': 'set_body', 'body': %u, 'friction': %g, 'restitution': 0.3, "
                 "'impact_threshold': 2, 'group': 5, 'friction_combine': 'minimum'}",
                 walker, (double)roll(d, 0, 1));
    rig_try_line(r,
                 "{'op': 'apply_force', 'body': %u, 'force': [1, 2, 3], 'point': [0, 0, 0], "
                 "'ticks': %u}",
                 slot + 20, 1 + roll_below(d, 3));
    rig_try_line(r, "{'op': 'set_body', 'body': %u, 'type': 'kinematic'}", slot + 30);
    rig_try_line(r, "{'op': 'move_kinematic', 'body': %u, 'position': [0, 9, 0], 'ticks': 50}",
                 slot + 30);
    rig_try_line(r, "{'op': 'remove', 'body': %u}", slot);
    rig_line(r,
             "{'op': 'add_shape', 'shape': 3, 'geometry': {'type': 'hull', 'points': "
             "[[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, %g]]}}",
             (double)roll(d, 0.5f, 1));
    for (uint32_t i = 0; i < 2; i++)
        rig_try_line(r, "{'op': 'add_body', 'body': %u, 'shape': 3, 'position': [%u, 6, 0]}",
                     i ? slot + 90 : slot, 2 * i);
    rig_try_line(
        r,
        "{'op': 'add_shape', 'shape': %u, 'geometry': {'type': 'compound', 'scale': [3, 3, 3], "
        "'children': [{'shape': 3, 'scale': [0.1, -0.3, 0.2]}, {'shape': {'type': 'capsule', "
        "'radius': 0.1, 'height': 0.7}, 'scale': [0.3, 0.3, 0.3]}]}}",
        roll_below(d, 3));
    rig_line(r, "{'op': 'remove_shape', 'shape': 3}");
}

Test(export, a_random_world_loads_as_itself) {
    uint32_t flags_seen = 0;
    for (uint64_t seed = 1; seed <= 24; seed++) {
        dice d = {seed};
        rig r = story_open(seed);
        rig_line(&r, "{'op': 'set_speed_caps', 'max_speed': %g, 'max_angular_speed': %g}",
                 (double)roll(&d, 3, 40), (double)roll(&d, 3, 40));
        rig_grid_field(&r, 1, PHYSD_FIELD_REPLACE, (point){-4, -2, -4}, 2, 4, 4, 4);
        rig_law(&r, "drag_medium",
                "{'mass': 50, 'velocity': [3, 0, 0], 'bodies': ["
                "{'body': 10, 'coefficient': 1}, {'body': 11, 'coefficient': 2}]}");
        rig_law(&r, "heat",
                "{'temperature_field': 1, 'temperature': 20, 'bodies': ["
                "{'body': 12, 'heat_capacity': 90, 'conductance': 5, 'temperature': 300}]}");
        for (uint32_t round = 0; round < 3; round++) {
            story_run(&r, seed, 1 + roll_below(&d, 40));
            meddle(&r, &d);
        }
        story_run(&r, seed, roll_below(&d, 3));
        exported e = export_and_load(&r);
        compare_worlds(r.world, e.copy.world);
        FOR_EACH_SLOT (slot, slot_set_list(&r.world->sim.present))
            flags_seen |= r.world->sim.bodies[slot].flags;
        rig_close(&r);
        rig_close(&e.copy);
    }
    cr_expect_eq(flags_seen, BODY_FLAGS_END - 1);
}

Test(export, every_built_in_law_comes_back_with_its_state) {
    rig r = rig_open_knowing(NULL);
    rig_load_scene(&r, "tools/scenes/all_laws.json");
    rig_step(&r, 20);
    exported e = export_and_load(&r);
    compare_worlds(r.world, e.copy.world);
    rig_close(&r);
    rig_close(&e.copy);
}

// Nothing touches, so nothing depends on the solver's caches.
Test(export, what_is_under_way_goes_on_alike) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    for (uint32_t i = 0; i < 5; i++)
        rig_add(&r, dynamic_at(CUBE, 0, 0, 10.0 * i));
    rig_law(&r, "drag_medium",
            "{'mass': 9, 'velocity': [3, 0, 0], 'bodies': ["
            "{'body': 0, 'coefficient': 1}, {'body': 1, 'coefficient': 2}]}");
    rig_line(&r,
             "{'op': 'set_body', 'body': 2, 'position': [9999999, 0, 0], 'velocity': [400, 0, 0]}");
    rig_line(&r, "{'op': 'set_body', 'body': 3, 'type': 'kinematic'}");
    rig_move_kinematic(&r, 3, (point){5, 0, 30}, QUAT_IDENTITY, 25);
    rig_line(
        &r,
        "{'op': 'apply_force', 'body': 4, 'force': [1, 0, 0], 'point': [0, 1, 40], 'ticks': 20}");
    rig_step(&r, 10);
    cr_assert_gt(rig_body(&r, 2).position.x, 1e7);
    rig_remove(&r, 1);
    rig_line(&r, "{'op': 'add_body', 'body': 1, 'position': [0, 9, 0], 'shape': {'type': 'sphere', "
                 "'radius': 0.1}}");
    exported e = export_and_load(&r);
    rig_step(&r, 20);
    rig_step(&e.copy, 20);
    for (uint32_t slot = 0; slot < 5; slot++)
        compare_body(&r.world->sim.bodies[slot], &e.copy.world->sim.bodies[slot], slot);
    cr_expect(vec3_is_zero(rig_body(&e.copy, 1).velocity) && rig_body(&e.copy, 3).position.x == 5);
    rig_close(&r);
    rig_close(&e.copy);
}

Test(export, a_shape_whose_slot_was_freed_is_written_once) {
    static const float heights[32 * 32];
    rig r = rig_open_with(world_config_defaults());
    const physd_shape_id id = {0, PHYSD_ANY_GENERATION};
    rig_do(&r, &(order){.add_shape = {OP_ADD_SHAPE, id,
                                      SHAPE(HEIGHTFIELD, .heights = ARRAY(heights), .columns = 32,
                                            .spacing = 1)}});
    for (uint32_t i = 0; i < 500; i++)
        rig_add(&r, static_at(SHAPE(SHARED, .shape = id), 40.0 * i, 0, 0));
    rig_do(&r, &(order){.remove_shape = {OP_REMOVE_SHAPE, id}});
    exported e = export_and_load(&r);
    cr_expect_lt(e.bytes, 500 * 200);
    cr_expect_eq(rig_hash(&e.copy), rig_hash(&r));
    cr_expect_str_empty(e.notes.bytes);
    rig_close(&r);
    rig_close(&e.copy);
}

Test(export, what_a_scene_cannot_hold_is_named) {
    world_config config = world_config_defaults();
    config.rate_hz = 50, config.substeps = 2, config.max_bodies = 100;
    rig r = rig_open_with(config);
    rig_add_floor(&r);
    physd_body_def crate = dynamic_at(CUBE, 0, 0.5, 0);
    crate.label = "caf\xE9";
    rig_add(&r, crate);
    rig_add(&r, dynamic_at(CUBE, 0, 99, 0));
    rig_grid_field(&r, 1, PHYSD_FIELD_SUM, (point){0}, 1, 1, 1, 1);
    rig_line(&r, "{'op': 'add_body', 'body': 3, 'type': 'static', 'position': [9, 9, 9], 'shape': "
                 "{'type': 'sdf', "
                 "'spacing': 0.5, 'fields': [1], 'source': {'type': 'box', 'size': [1, 1, 1]}}}");
    rig_line(&r, "{'op': 'remove_field', 'field': 1}");
    rig_line(&r, "{'op': 'add_road', 'road': 0, 'centerline': [[0, 0, 0], [90, 0, 0]]}");
    rig_line(&r, "{'op': 'add_agent', 'agent': 0, 'road': 0}");
    rig_step(&r, 100);
    rig_checkpoint(&r, OP_CHECKPOINT, 1);
    exported e = export_and_load(&r);
    for (const char *const *part =
             WORDS("--rate 50", "--substeps 2", "--max-bodies 100", "the tick (100)",
                   "checkpoints (1)", "fields of shapes (1)", "not UTF-8 (1)", "agents (1)");
         *part; part++)
        assert_contains(e.notes.bytes, *part);
    rig_line(&r, "{'op': 'set_speed_caps', 'max_speed': 1, 'max_angular_speed': 1}");
    assert_contains(physctl(0, WORDS("export", save(&r).text)).errors.bytes, "above the caps (1)");
    rig_close(&r);
    rig_close(&e.copy);
}

static void expect_failure(rig *r, const char *cause) {
    const outcome end = physctl(1, WORDS("export", save(r).text));
    assert_contains(end.errors.bytes, cause);
    cr_expect_str_empty(end.output.bytes);
    rig_close(r);
}

Test(export, a_world_with_a_value_that_no_scene_takes_fails) {
    rig r = rig_open();
    rig_add(&r, dynamic_at(CUBE, 0, 0, 0));
    rig_add(&r, dynamic_at(CUBE, 2e5, 0, 0));
    rig_line(&r, "{'op': 'add_joint', 'joint': 0, 'type': 'distance', 'a': 0, 'b': 1}");
    expect_failure(&r, "joints[0].length must be at most 100000");
}

Test(export, a_world_past_the_size_of_a_scene_fails) {
    rig r = rig_open();
    rig_grid_field(&r, 1, PHYSD_FIELD_REPLACE, (point){0}, 1, 256, 256, 110);
    rig_fill_field(&r, 1, PHYSD_FIX_ONE / 3); // which takes all 32 digits
    expect_failure(&r, "its fields take it past the limit of 256 MiB");
}
