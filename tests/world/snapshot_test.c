// Snapshots: what is read back runs as what was written, and nothing else is taken for one.
#include "server/world/export/export.h"
#include "server/world/snapshot.h"
#include "tests/world/story.h"

#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

TestSuite(snapshot, .timeout = 120);

// As docs/formats.md has them.
enum { AT_VERSION = 8, AT_REVISION = 12, HEADER_SIZE = 32 };

typedef struct file {
    char *bytes;
    size_t size;
} file;

static file save(rig *r, bool with_checkpoints) {
    saved_world *m;
    file f;
    cr_assert_eq(world_capture(r->world, with_checkpoints, &m, &r->error), PHYSD_OK);
    cr_assert_eq(snapshot_write(m, (void **)&f.bytes, &f.size, &r->error), PHYSD_OK, "%s",
                 r->error.message);
    saved_world_release(m);
    return f;
}

static physd_status try_load(rig *r, file f) {
    saved_world *m = NULL;
    physd_status status = snapshot_read(f.bytes, f.size, &m, &r->error);
    if (status == PHYSD_OK)
        status = world_restore(r->world, m, &r->error);
    saved_world_release(m);
    return status;
}

static void load(rig *r, file f) {
    cr_assert_eq(try_load(r, f), PHYSD_OK, "%s", r->error.message);
}

static void seal(file f) {
    const size_t ends[] = {HEADER_SIZE - 8, f.size - 8};
    for (uint32_t i = 0; i < 2; i++)
        memcpy(f.bytes + ends[i], &(uint64_t){XXH3_64bits(f.bytes, ends[i])}, 8);
}

Test(snapshot, a_run_goes_on_in_a_fresh_world_or_a_used_one_as_in_its_own) {
    const char *asked = getenv("PHYSD_SEEDS");
    for (uint64_t seed = 1; seed <= (asked ? strtoul(asked, NULL, 10) : 1); seed++) {
        rig r = story_open(seed), used = story_open(seed + 1);
        for (uint32_t leg = 0; leg < 16; leg++) {
            const file f = save(&r, false);
            rig fresh = story_open_empty();
            load(&fresh, f);
            load(&used, f);
            const file again = save(&fresh, false);
            cr_expect(again.size == f.size && memcmp(again.bytes, f.bytes, f.size) == 0,
                      "seed %lu, leg %u is saved otherwise", seed, leg);
            const uint64_t expected = story_run(&r, seed, 25);
            cr_assert_eq(story_run(&fresh, seed, 25), expected, "seed %lu, leg %u", seed, leg);
            cr_assert_eq(story_run(&used, seed, 25), expected, "seed %lu, leg %u", seed, leg);
            free(f.bytes);
            free(again.bytes);
            rig_close(&fresh);
        }
        rig_close(&r);
        rig_close(&used);
    }
}

Test(snapshot, can_bring_its_checkpoints) {
    rig r = story_open(3), other = story_open_empty();
    uint64_t expected[4];
    for (uint32_t name = 0; name < 4; name++) {
        rig_checkpoint(&r, OP_CHECKPOINT, name);
        expected[name] = story_run(&r, 3, 20);
    }
    const file bare = save(&r, false), full = save(&r, true);
    rig_checkpoint(&other, OP_CHECKPOINT, 9);
    load(&other, bare);
    rig_checkpoint(&other, OP_REWIND, 9);
    load(&other, full);
    cr_expect_eq(rig_try(&other, &(order){.rewind = {OP_REWIND, 9}}, NULL), PHYSD_NOT_FOUND);
    for (uint32_t name = 4; name-- > 0;) {
        rig_checkpoint(&other, OP_REWIND, name);
        cr_expect_eq(story_run(&other, 3, 20), expected[name]);
    }
    free(bare.bytes);
    free(full.bytes);
    rig_close(&r);
    rig_close(&other);
}

// A tower with a joint, a hull and a label: small enough to damage at every byte.
static rig small_world(void) {
    rig r = story_open_empty();
    rig_add_floor(&r);
    for (uint32_t i = 0; i < 3; i++)
        rig_add(&r, dynamic_at(CUBE, 0, 0.5 + i, 0));
    physd_body_def gem = dynamic_at(crowd_shape(4), 3, 2, 0);
    gem.label = "gem";
    const uint32_t post = rig_add(&r, static_at(SPHERE(0.1f), 3, 4, 0));
    rig_join(&r, joint_between(PHYSD_JOINT_HINGE, post, rig_add(&r, gem), (point){2, 4, 0},
                               (vec3){0, 0, 1}));
    rig_step(&r, 50);
    return r;
}

Test(snapshot, of_another_revision_loads_whole_and_rebuilds_its_caches) {
    rig r = small_world(), later = story_open_empty();
    const file f = save(&r, false);
    f.bytes[AT_REVISION]++;
    seal(f);
    saved_world *m;
    cr_assert_eq(snapshot_read(f.bytes, f.size, &m, &r.error), PHYSD_OK, "%s", r.error.message);
    cr_expect_eq(saved_world_describe(m).revision, ENGINE_REVISION + 1);
    saved_world_release(m);
    load(&later, f);
    cr_expect_eq(rig_hash(&later), rig_hash(&r));
    cr_expect_eq(world_summarize(later.world).contacts, 0);
    rig_step(&r, 60);
    rig_step(&later, 60);
    cr_expect_eq(world_summarize(later.world).contacts, 3);
    for (uint32_t slot = 0; slot < r.bodies; slot++)
        expect_below(distance_between(rig_body(&later, slot).position, rig_body(&r, slot).position),
                     0.005);
    free(f.bytes);
    rig_close(&r);
    rig_close(&later);
}

static void expect_refusal(rig *r, file f, physd_status status, const char *reason) {
    if (try_load(r, f) != status || !strstr(r->error.message, reason))
        cr_assert_fail("not refused as \"%s\": %s", reason, r->error.message);
}

Test(snapshot, that_is_cut_flipped_or_newer_is_refused_and_harms_nothing) {
    rig r = small_world();
    const file f = save(&r, false);
    rig_step(&r, 5);
    const uint64_t hash = rig_hash(&r);
    for (size_t at = 0; at < f.size; at++) {
        expect_refusal(&r, (file){f.bytes, at}, PHYSD_INVALID, at ? "cut short" : "empty");
        f.bytes[at] ^= (char)(1 << at % 7);
        expect_refusal(&r, f, PHYSD_INVALID, at < AT_VERSION ? "not a snapshot" : "damaged");
        f.bytes[at] ^= (char)(1 << at % 7);
    }
    f.bytes[AT_VERSION]++;
    seal(f);
    expect_refusal(&r, f, PHYSD_WRONG_VERSION, "use a newer physd");
    cr_expect(rig_hash(&r) == hash && world_summarize(r.world).epoch == 0);
    free(f.bytes);
    rig_close(&r);
}

// A copy in which a record of the only joint ends `change` bytes later, in zeros, or sooner.
static file with_joint_record_resized(file f, uint32_t index, int change) {
    enum { SECTION_HEAD = 32, AT_SECTION_SIZE = 24, AT_FILE_SIZE = 16, ENTRY_HEAD = 13 };
    char *section = memmem(f.bytes, f.size, "joints\0", 7);
    uint64_t size;
    memcpy(&size, section + AT_SECTION_SIZE, sizeof size);
    const char *section_end = section + SECTION_HEAD + size, *next = section_end + -size % 8;
    char *length_at = NULL, *end = section + SECTION_HEAD + ENTRY_HEAD;
    uint16_t length;
    for (uint32_t i = 0; i <= index; i++, end += sizeof length + length)
        memcpy(&length, length_at = end, sizeof length);

    file out = {calloc(1, f.size + 256), 0};
    const size_t before = (size_t)(end - f.bytes), after = (size_t)(section_end - end);
    memcpy(out.bytes, f.bytes, before + (change < 0 ? change : 0));
    memcpy(out.bytes + before + change, end, after);
    memcpy(out.bytes + (length_at - f.bytes), &(uint16_t){(uint16_t)(length + change)}, 2);
    memcpy(out.bytes + (section - f.bytes) + AT_SECTION_SIZE, &(uint64_t){size + change}, 8);
    out.size = (before + change + after + 7) / 8 * 8;
    memcpy(out.bytes + out.size, next, (size_t)(f.bytes + f.size - next));
    out.size += (size_t)(f.bytes + f.size - next);
    memcpy(out.bytes + AT_FILE_SIZE, &(uint64_t){out.size}, 8);
    seal(out);
    return out;
}

static rig pendulum(float break_torque, bool collide) {
    rig r = story_open_empty();
    const uint32_t post = rig_add(&r, static_at(SPHERE(0.1f), 0, 4, 0));
    physd_joint_def def =
        joint_between(PHYSD_JOINT_HINGE, post, rig_add(&r, dynamic_at(CUBE, 2, 4, 0)),
                      (point){0, 4, 0}, (vec3){0, 0, 1});
    def.break_force = 9e6f;
    def.break_torque = break_torque;
    def.collide = collide;
    rig_join(&r, def);
    return r;
}

Test(snapshot, a_short_record_takes_defaults_and_a_long_one_needs_a_newer_physd) {
    enum { SETTINGS = 1, LOAD }; // these settings end with break_torque and collide
    rig r = pendulum(5, true), plain = pendulum(PHYSD_NONE, false);
    cr_assert_neq(rig_hash(&r), rig_hash(&plain));
    const file f = save(&r, false), shorter = with_joint_record_resized(f, SETTINGS, -8),
               torn = with_joint_record_resized(f, SETTINGS, -2),
               longer = with_joint_record_resized(f, LOAD, 200);
    expect_refusal(&r, torn, PHYSD_INVALID, "ends within");
    expect_refusal(&r, longer, PHYSD_WRONG_VERSION, "use a newer physd");
    load(&r, shorter);
    cr_expect_eq(rig_hash(&r), rig_hash(&plain));
    free(f.bytes);
    free(shorter.bytes);
    free(torn.bytes);
    free(longer.bytes);
    rig_close(&r);
    rig_close(&plain);
}

static bool is_finite(vec3 v) {
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

static bool shows_only_finite_loads(const rig *r) {
    const world_changes changes = world_take_changes(r->world);
    bool finite = true;
    for (uint32_t i = 0; i < changes.tables[TABLE_TOUCH].count; i++) {
        touch_row t;
        world_read_rows(r->world, TABLE_TOUCH, &changes.tables[TABLE_TOUCH].indices[i], 1, &t);
        finite &= is_finite(t.normal) && isfinite(t.impulse) &&
                  isfinite(distance_between(t.point, (point){0}));
    }
    for (uint32_t i = 0; i < changes.tables[TABLE_LOAD].count; i++) {
        load_row l;
        world_read_rows(r->world, TABLE_LOAD, &changes.tables[TABLE_LOAD].indices[i], 1, &l);
        finite &= is_finite(l.force) && is_finite(l.torque) && isfinite(l.coordinate);
    }
    return finite;
}

Test(snapshot, with_a_nan_anywhere_is_refused_or_shows_none) {
    rig r = small_world();
    const file f = save(&r, false);
    uint32_t loaded = 0;
    for (size_t at = HEADER_SIZE; at < f.size - 12; at++) {
        float was;
        memcpy(&was, f.bytes + at, sizeof was);
        memcpy(f.bytes + at, &(float){NAN}, sizeof was);
        seal(f);
        if (try_load(&r, f) == PHYSD_OK && ++loaded && !shows_only_finite_loads(&r))
            cr_assert_fail("a NaN at byte %zu reached the clients", at);
        memcpy(f.bytes + at, &was, sizeof was);
    }
    cr_expect_gt(loaded, 0);
    free(f.bytes);
    rig_close(&r);
}

Test(snapshot, that_was_altered_and_sealed_again_is_refused_or_runs) {
    rig r = small_world();
    const file f = save(&r, false);
    uint32_t refused = 0;
    for (size_t at = HEADER_SIZE; at < f.size - 8; at++) {
        const char byte = f.bytes[at];
        for (uint32_t way = 0; way < 2; way++) {
            f.bytes[at] = (char)(way ? 0xff : byte + 1);
            seal(f);
            if (try_load(&r, f) != PHYSD_OK) {
                refused++;
                continue;
            }
            rig_impulse(&r, 1, (vec3){1, 0, 0});
            rig_step(&r, 2);
            for (uint32_t slot = 0; slot < r.bodies; slot++)
                if (!isfinite(distance_between(rig_body(&r, slot).position, (point){0})))
                    cr_assert_fail("byte %zu put body %u nowhere", at, slot);
        }
        f.bytes[at] = byte;
    }
    cr_expect_gt(refused, 0);
    free(f.bytes);
    rig_close(&r);
}

Test(snapshot, that_does_not_fit_is_refused_with_the_flag_to_raise) {
    rig r = small_world();
    const file f = save(&r, false);
    world_config config = world_config_defaults();
    config.max_bodies = r.bodies - 1;
    rig small = rig_open_with(config);
    expect_refusal(&small, f, PHYSD_CAPACITY, "--max-bodies 128");
    config.max_bodies = r.bodies;
    rig snug = rig_open_with(config);
    load(&snug, f);
    config.rate_hz = 30;
    rig slow = rig_open_with(config);
    expect_refusal(&slow, f, PHYSD_INVALID, "--rate 60");
    free(f.bytes);
    rig_close(&r);
    rig_close(&small);
    rig_close(&snug);
    rig_close(&slow);
}

static physd_status apply_to(void *context, const order *o, physd_error *error) {
    const physd_status status = rig_try(context, o, NULL);
    *error = ((rig *)context)->error;
    return status;
}

Test(snapshot, exports_the_orders_that_make_the_same_bodies_and_joints) {
    rig r = story_open(5), copy = story_open_empty();
    story_run(&r, 5, 50);
    saved_world *m;
    physd_error error;
    cr_assert_eq(world_capture(r.world, false, &m, &error), PHYSD_OK);
    cr_assert_eq(export_orders(m, apply_to, &copy, &error), PHYSD_OK, "%s", error.message);
    for (uint32_t slot = 0; slot < 128; slot++) {
        body_row rows[2];
        world_read_rows(r.world, TABLE_BODY, &slot, 1, &rows[0]);
        world_read_rows(copy.world, TABLE_BODY, &slot, 1, &rows[1]);
        cr_expect(rows[0].type == rows[1].type && rows[0].shape == rows[1].shape &&
                  rows[0].labelled == rows[1].labelled);
        label_row labels[2];
        world_read_rows(r.world, TABLE_LABEL, &slot, 1, &labels[0]);
        world_read_rows(copy.world, TABLE_LABEL, &slot, 1, &labels[1]);
        cr_expect(!rows[0].labelled || strcmp(labels[0].text, labels[1].text) == 0);
        expect_below(distance_between(rig_body(&r, slot).position, rig_body(&copy, slot).position),
                     1e-6);
        cr_expect_eq(rig_joint(&r, slot).b.slot, rig_joint(&copy, slot).b.slot);
    }
    saved_world_release(m);
    rig_close(&r);
    rig_close(&copy);
}
