// Laws, fields and faults in checkpoints and snapshots.
#include "tests/laws/puppet.h"

#include "server/world/history/history.h"
#include "server/world/snapshot.h"

TestSuite(law_moments, .timeout = 120);

// Its state follows the body, the field follows its state, and the force follows the field.
static physd_law_result entangle(puppet *self, physd_substep *step) {
    physd_law_body b;
    const physd_field *committed;
    physd_buffer *buffer;
    physd_get_body(step, 0, PHYSD_PART_VELOCITY, &b);
    physd_get_field(step, 1, &committed);
    physd_get_buffer(step, 1, &buffer);
    self->notes[0] = physd_fix_mul(self->notes[0], PHYSD_FIX(0.9)) + b.velocity.x + 12345;
    *physd_sample(buffer, 300) = PHYSD_FIX(3) - self->notes[0];
    physd_add_force(step, 0, physd_fix3_of(committed->values[300], 0, 0));
    return step->tick == self->number ? PHYSD_LAW_OUT_OF_RANGE : PHYSD_LAW_OK;
}

static const puppet entangler = {
    entangle, PORTS({1, PHYSD_ACCESS_WRITE}, {1, PHYSD_ACCESS_READ_COMMITTED}), .number = 1000};

static rig open_tangle(void) {
    rig r = rig_open_knowing(puppet_laws);
    rig_add(&r, dynamic_at(CUBE, 0, 0, 0));
    rig_grid_field(&r, 1, PHYSD_FIELD_REPLACE, (point){0}, 0.5, 10, 10, 10);
    rig_body_field(&r, 2, PHYSD_FIELD_REPLACE);
    rig_fill_field(&r, 1, 7);
    rig_set_sample(&r, 2, 0, -8);
    rig_puppet(&r, entangler);
    rig_accepted(&r, rig_try_puppet(&r, "other_puppet", (puppet){0}));
    rig_step(&r, 5);
    return r;
}

static saved_world *capture(rig *r, bool with_checkpoints) {
    saved_world *m = NULL;
    rig_accepted(r, world_capture(r->world, with_checkpoints, &m, &r->error));
    return m;
}

static saved_world *through_a_file(rig *r) {
    saved_world *m = capture(r, true), *read = NULL;
    void *bytes;
    size_t size;
    rig_accepted(r, snapshot_write(m, &bytes, &size, &r->error));
    rig_accepted(r, snapshot_read(bytes, size, &read, &r->error));
    free(bytes);
    saved_world_release(m);
    return read;
}

static uint64_t hash_after(rig *r, uint32_t ticks) {
    rig_step(r, ticks);
    return rig_hash(r);
}

Test(law_moments, a_rewind_brings_back_the_laws_and_fields_of_its_checkpoint) {
    rig r = open_tangle();
    const uint64_t then = rig_hash(&r);
    rig_line(&r, "{'op': 'checkpoint', 'checkpoint': 1}");
    const uint64_t later = hash_after(&r, 20);
    for (int upheaval = 0; upheaval < 3; upheaval++) {
        if (upheaval > 0) {
            rig_line(&r, "{'op': 'remove_law', 'law': 0}");
            rig_line(&r, "{'op': 'remove_field', 'field': 1}");
            rig_body_field(&r, 1, PHYSD_FIELD_SUM);
            rig_law(&r, "drag_medium", "{'mass': 1}");
        }
        if (upheaval > 1)
            rig_line(&r, "{'op': 'clear'}");
        rig_line(&r, "{'op': 'rewind', 'checkpoint': 1}");
        cr_expect_eq(rig_hash(&r), then);
        cr_expect_eq(hash_after(&r, 20), later);
    }
    rig_close(&r);
}

Test(law_moments, what_has_not_changed_is_shared) {
    rig r = open_tangle();
    saved_world *before = capture(&r, false), *again = capture(&r, false);
    rig_step(&r, 1);
    saved_world *after = capture(&r, false);
    cr_expect_eq(before->laws.laws[0].state, again->laws.laws[0].state);
    cr_expect_eq(before->laws.laws[0].settings, after->laws.laws[0].settings);
    cr_expect_eq(before->laws.fields[1], after->laws.fields[1]);
    for (uint32_t page = 0; page < 4; page++)
        cr_expect_eq(before->laws.fields[0]->pages[page] == after->laws.fields[0]->pages[page],
                     page != 300 / FIELD_PAGE);
    saved_world_release(before);
    saved_world_release(again);
    saved_world_release(after);
    rig_close(&r);
}

Test(law_moments, a_snapshot_resumes_with_its_checkpoints_in_a_larger_world) {
    rig r = open_tangle();
    rig_line(&r, "{'op': 'checkpoint', 'checkpoint': 1}");
    const uint64_t at_15 = hash_after(&r, 10);
    rig_line(&r, "{'op': 'checkpoint', 'checkpoint': 2}");
    saved_world *m = through_a_file(&r);
    world_config config = world_config_defaults();
    config.laws = puppet_laws;
    rig other = rig_open_with(config);
    rig_accepted(&other, world_start_from(other.world, m, &other.error));
    cr_expect_eq(hash_after(&other, 10), hash_after(&r, 10));
    rig_line(&other, "{'op': 'rewind', 'checkpoint': 1}");
    cr_expect_eq(hash_after(&other, 10), at_15);
    cr_expect(rig_field(&other, 2)->values[0] == -8 && rig_field(&other, 1)->values[999] == 7);

    rig stranger = rig_open();
    expect_refusal(&stranger, world_start_from(stranger.world, m, &stranger.error), PHYSD_NOT_FOUND,
                   "law 0 (puppet): the code for laws of kind 7 is missing");
    saved_world_release(m);
    rig_close(&stranger);
    rig_close(&other);
    rig_close(&r);
}

Test(law_moments, a_fault_is_kept_and_a_sound_snapshot_ends_one) {
    rig r = open_tangle();
    saved_world *sound = through_a_file(&r);
    rig_step(&r, 994);
    cr_assert_eq(world_step(r.world, &r.error), PHYSD_FAULT_RAISED);
    const uint64_t hash = rig_hash(&r);
    saved_world *faulted = through_a_file(&r);
    rig_accepted(&r, world_restore(r.world, sound, &r.error));
    rig_step(&r, 1);
    rig_accepted(&r, world_restore(r.world, faulted, &r.error));
    cr_expect(rig_hash(&r) == hash && rig_fault(&r).tag == 1 && rig_fault(&r).kind == PUPPET_KIND);
    cr_expect_eq(world_step(r.world, &r.error), PHYSD_FAULTED);
    saved_world_release(sound);
    saved_world_release(faulted);
    rig_close(&r);
}

static void expect_restore_refused(rig *r, const saved_world *m, const char *reason) {
    const world_summary before = world_summarize(r->world);
    expect_refusal(r, world_restore(r->world, m, &r->error), PHYSD_INVALID, reason);
    const world_summary after = world_summarize(r->world);
    cr_expect(after.hash == before.hash && after.tick == before.tick);
}

Test(law_moments, a_running_world_takes_only_a_snapshot_of_the_same_laws) {
    rig r = open_tangle();
    saved_world *m = through_a_file(&r);
    rig_step(&r, 3);
    rig_line(&r, "{'op': 'remove_law', 'law': 0}");
    expect_restore_refused(&r, m, "count of laws differs: the snapshot has 2, and this world 1");
    rig_puppet(&r, entangler);
    expect_restore_refused(&r, m, "order of laws differs: law 0 is 7 in the snapshot, and 8 in");
    rig_line(&r, "{'op': 'remove_law', 'law': 0}");
    rig_law(&r, "drag_medium", "{'mass': 1}");
    expect_restore_refused(&r, m, "kind of a law differs: law 1 is 8 in the snapshot, and MEDM in");
    rig_line(&r, "{'op': 'remove_law', 'law': 1}");
    rig_accepted(&r, rig_try_puppet(&r, "other_puppet", (puppet){0}));

    rig_body_field(&r, 0, PHYSD_FIELD_SUM);
    expect_restore_refused(&r, m, "field 0 is in this world alone");
    rig_line(&r, "{'op': 'remove_field', 'field': 0}");
    rig_line(&r, "{'op': 'remove_field', 'field': 2}");
    expect_restore_refused(&r, m, "field 2 is in the snapshot alone");
    rig_body_field(&r, 2, PHYSD_FIELD_SUM);
    expect_restore_refused(&r, m, "field 2 has another mode");
    rig_line(&r, "{'op': 'remove_field', 'field': 2}");
    rig_grid_field(&r, 2, PHYSD_FIELD_REPLACE, (point){0}, 1, 2048, 1, 1);
    expect_restore_refused(&r, m, "field 2 has another layout");
    rig_line(&r, "{'op': 'remove_field', 'field': 2}");
    rig_body_field(&r, 2, PHYSD_FIELD_REPLACE);

    blob *state = m->laws.laws[1].state;
    state->size--;
    expect_restore_refused(&r, m,
                           "law 1 (other_puppet): its state has the wrong length: expected "
                           "128 bytes, found 127");
    state->size++;
    state->bytes[7 * 16 + 7] ^= 0x80;
    expect_restore_refused(&r, m, "its state holds an invalid value");
    state->bytes[7 * 16 + 7] ^= 0x80;
    rig_accepted(&r, world_restore(r.world, m, &r.error));
    cr_expect_eq(rig_hash(&r), saved_world_describe(m).hash);
    saved_world_release(m);
    rig_close(&r);
}

Test(law_moments, fields_lie_in_a_snapshot_as_the_format_says) {
    rig r = rig_open();
    rig_grid_field(&r, 0x0605, PHYSD_FIELD_SUM, (point){1, 2, 3}, 0.5, 1, 1, 2);
    rig_set_sample(&r, 0x0605, 1, PHYSD_FIX(-1.25));
    saved_world *m = capture(&r, false);
    void *bytes;
    size_t size;
    rig_accepted(&r, snapshot_write(m, &bytes, &size, &r.error));
    const char *section = memmem(bytes, size, "fields\0\0\0\0\0\0\0\0\0", 16);
    cr_assert_not_null(section);
    cr_expect_arr_eq(section + 32, "\1\0\0\0\0\0\0\0\5\6\0\0\1\1", 14);
    const uint64_t rest[] = {1, 0, 2, 0, 3, 0, 0, 1ULL << 63, 1, 1, 2, 0, 0, -2ULL, 3ULL << 62};
    cr_expect_arr_eq(section + 32 + 14, rest, sizeof rest);
    free(bytes);
    saved_world_release(m);
    rig_close(&r);
}

// The other world knows nothing of the first but its snapshot, and runs on other threads.
Test(law_moments, a_world_with_all_eight_laws_restores_and_rewinds_bit_for_bit) {
    enum { TICKS = 45 };
    rig r = rig_open();
    rig_load_scene(&r, "tools/scenes/all_laws.json");
    cr_assert_eq(rig_law_count(&r), 8);
    rig_step(&r, 15);
    rig_line(&r, "{'op': 'checkpoint', 'checkpoint': 1}");
    saved_world *m = through_a_file(&r);
    uint64_t hashes[TICKS];
    for (int i = 0; i < TICKS; i++)
        hashes[i] = hash_after(&r, 1);
    for (uint32_t law = 3; law <= 5; law++)
        cr_assert_gt(rig_observe(&r, law, "removed_volume"), 0, "law %u was idle", law);
    cr_assert_gt(rig_observe(&r, 2, "liquid_mass"), 0);

    world_config config = saved_world_describe(m).config;
    config.threads = 2;
    config.simd = "generic";
    rig other = rig_open_with(config);
    rig_accepted(&other, world_start_from(other.world, m, &other.error));
    for (int way = 0; way < 3; way++) {
        if (way == 1)
            rig_line(&r, "{'op': 'rewind', 'checkpoint': 1}");
        if (way == 2)
            rig_accepted(&r, world_restore(r.world, m, &r.error));
        for (int i = 0; i < TICKS; i++)
            if (hash_after(way == 0 ? &other : &r, 1) != hashes[i])
                cr_assert_fail("way %d differs after %d ticks", way, i + 1);
    }
    saved_world_release(m);
    rig_close(&other);
    rig_close(&r);
}
