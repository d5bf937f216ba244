// The fields that physctl diff names, for worlds that differ in one known way.
#include "tests/laws/law_rig.h"

#include "tests/tools/run.h"
#include "tests/world/story.h"
#include "tools/physctl/diff/compare.h"

#include <string.h>

TestSuite(compare, .timeout = 60);

static void list_difference(void *context, const difference *d) {
    text *list = context;
    const size_t used = strlen(list->bytes);
    snprintf(list->bytes + used, sizeof list->bytes - used, "%s%s %u %s", used ? "; " : "",
             d->thing, d->slot == SLOTLESS ? 0 : d->slot, d->field);
}

static text differences(rig *a, rig *b) {
    saved_world *ours, *theirs;
    text list = {0};
    rig_accepted(a, world_capture(a->world, false, &ours, &a->error));
    rig_accepted(b, world_capture(b->world, false, &theirs, &b->error));
    rig_accepted(a, compare_worlds(ours, theirs, list_difference, &list, &a->error));
    saved_world_release(ours);
    saved_world_release(theirs);
    return list;
}

#define WHEELS(radius) \
    "{'position': [0, -1, 1], 'radius': 0.3}, {'position': [0, -1, -1], 'radius': " #radius "}"

static rig open_sample(void) {
    world_config config = world_config_defaults();
    config.max_bodies = 16;
    rig r = rig_open_with(config);
    for (int i = 0; i < 3; i++)
        rig_add(&r, dynamic_at(CUBE, 2 * i, 0, 0));
    rig_join(&r, joint_between(PHYSD_JOINT_HINGE, 0, 1, (point){1, 0, 0}, (vec3){0, 0, 1}));
    rig_line(&r, "{'op': 'add_character', 'body': 3, 'position': [0, 9, 0]}");
    rig_line(&r, "{'op': 'ignore_pair', 'a': 0, 'b': 2}");
    rig_line(&r, "{'op': 'add_vehicle', 'vehicle': 0, 'body': 0, 'wheels': [" WHEELS(0.3) "]}");
    rig_grid_field(&r, 7, PHYSD_FIELD_REPLACE, (point){0}, 1, 10, 10, 10);
    return r;
}

Test(compare, an_order_shows_in_just_the_fields_that_it_sets) {
    static const char *const cases[][2] = {
        {"'apply_impulse', 'body': 2, 'impulse': [1e-9, 0, 0]", "body 2 velocity"},
        {"'set_body', 'body': 1, 'friction': 0.4, 'user': 9", "body 1 friction; body 1 user"},
        {"'set_body', 'body': 2, 'shape': {'type': 'sphere', 'radius': 1}", "body 2 shape"},
        {"'set_body', 'body': 2, 'label': 'x'", "body 2 flags; body 2 label.text"},
        {"'set_character', 'body': 3, 'step_height': 0.1", "body 3 step_height"},
        {"'set_joint', 'joint': 0, 'motor_speed': 1", "joint 0 motor_speed"},
        {"'drive', 'vehicle': 0, 'steer': 1", "vehicle 0 steer"},
        {"'set_vehicle', 'vehicle': 0, 'wheels': [" WHEELS(0.4) "]", "vehicle 0 wheels[1].radius"},
        {"'remove_joint', 'joint': 0", "joint 0 present"},
        {"'remove', 'body': 3", "body 3 present"},
        {"'add_body', 'body': 9, 'shape': {'type': 'sphere', 'radius': 1}", "body 9 present"},
        {"'ignore_pair', 'a': 2, 'b': 1", "body 1 ignores"},
        {"'set_gravity', 'gravity': [0, -1, 0]", "world 0 gravity"},
        {"'set_history', 'ticks': 9", "history 0 ticks; history 0 mask; history 0 count"},
        {"'set_material', 'material': 4, 'friction': 1", "material 4 present"},
        {"'add_shape', 'shape': 1, 'geometry': {'type': 'sphere', 'radius': 1}", "shape 1 present"},
        {"'apply_force', 'body': 2, 'force': [1, 0, 0], 'ticks': 5", "world 0 forces"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rig a = open_sample(), b = open_sample();
        rig_line(&b, "{'op': %s}", cases[i][0]);
        cr_expect_str_eq(differences(&a, &b).bytes, cases[i][1]);
        cr_expect_str_eq(differences(&b, &a).bytes, cases[i][1]);
        rig_close(&a);
        rig_close(&b);
    }
}

Test(compare, laws_and_the_last_bit_of_a_sample_are_found) {
    rig a = open_sample(), b = open_sample();
    rig_set_sample(&a, 7, 777, physd_fix_from_double(300));
    rig_set_sample(&b, 7, 777, physd_fix_from_double(300) + 1);
    rig_body_field(&a, 2, PHYSD_FIELD_SUM);
    cr_assert_str_eq(differences(&a, &b).bytes, "field 2 present; field 7 samples[777]");
    rig_close(&a);
    rig_close(&b);

    a = rig_open(), b = rig_open();
    rig_load_scene(&a, "tools/scenes/particles.json");
    cr_assert_not_null(strstr(differences(&a, &b).bytes, "law 0 present"));
    rig_load_scene(&b, "tools/scenes/particles.json");
    rig_step(&b, 1);
    cr_assert_not_null(strstr(differences(&a, &b).bytes, "law 0 state"));
    rig_close(&a);
    rig_close(&b);
}

// Generations, and the slots of ignored pairs, differ after a rewind.
Test(compare, random_worlds_differ_only_if_their_hashes_do) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        rig a = story_open(seed), b = story_open(seed);
        rig_checkpoint(&b, OP_CHECKPOINT, 0);
        story_run(&b, seed + 100, 5);
        rig_checkpoint(&b, OP_REWIND, 0);
        story_run(&a, seed, 10);
        story_run(&b, seed, 10);
        cr_assert_str_empty(differences(&a, &b).bytes);
        for (uint64_t other = seed + 200; rig_hash(&a) == rig_hash(&b); other++)
            story_meddle(&b, other);
        const text named = differences(&a, &b);
        cr_assert(named.bytes[0] && !strstr(named.bytes, "hash"), "%s", named.bytes);
        rig_close(&a);
        rig_close(&b);
    }
}
