#include "tests/journal/playroom.h"

#include "server/runtime/disk.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <xxhash.h>

enum { FIRST_CUBE = 10, CUBES = 12, WALKER = 1, VISITOR = 2, CART = 3 };

const char *journal_path(void) {
    static path folder;
    folder = private_path("journal");
    return folder.text;
}

void build_playroom(physd_connection *c) {
    add_ground(c, 0);
    for (uint32_t i = 0; i < CUBES; i++) {
        const uint32_t layer = i / 4;
        add_cube(c, FIRST_CUBE + i, POINT(i % 4 * 1.1 + 0.2 * layer, 0.7 + 1.2 * layer, 0.05 * i));
    }
    const physd_joint_def rod = physd_joint_defaults(PHYSD_JOINT_DISTANCE, physd_slot(FIRST_CUBE),
                                                     physd_slot(FIRST_CUBE + 5));
    MUST(c, physd_add_joint(c, 0, &rod, NULL));
    physd_character_def walker = physd_character_defaults();
    walker.position = POINT(-2, 1, 0);
    MUST(c, physd_add_character(c, WALKER, &walker, NULL));
    physd_wheel_def wheels[4];
    for (uint32_t i = 0; i < 4; i++)
        wheels[i] = physd_wheel_defaults(i & 1 ? 0.6f : -0.6f, -0.5f, i & 2 ? 0.6f : -0.6f, 0.2f);
    const physd_vehicle_def cart =
        physd_vehicle_defaults(add_cube(c, CART, POINT(2, 0.8, -3)), wheels, 4);
    MUST(c, physd_add_vehicle(c, 0, &cart, NULL));
}

void meddle(physd_connection *c, uint64_t tick) {
    const float sideways = tick % 400 < 200 ? 0.02f : -0.02f;
    MUST(c, physd_forget(c, ask_move(c, physd_slot(WALKER), VEC(sideways, -0.05f, 0))));
    if (tick % 7 == 0)
        MUST(c, physd_apply_impulse(c, physd_slot(FIRST_CUBE + (uint32_t)(tick % CUBES)),
                                    VEC(10 * sideways, 2, 0), NULL));
    if (tick % 20 == 0)
        MUST(c, physd_drive(c, physd_vehicle_slot(0), 15 * sideways, 0.8f, tick % 60 == 40, 0));
    if (tick % 40 == 10)
        add_cube(c, VISITOR, POINT(1, 5, 0));
    if (tick % 40 == 35)
        MUST(c, physd_remove(c, physd_slot(VISITOR)));
}

void play(physd_connection *c, uint32_t ticks, uint64_t *hashes) {
    settle(c);
    for (uint64_t tick = frame_of(c).tick; ticks-- > 0; tick++) {
        meddle(c, tick);
        MUST(c, physd_step(c, 1));
        if (hashes) {
            settle(c);
            hashes[tick + 1] = frame_of(c).hash;
        }
    }
    settle(c);
}

physd_shape_id add_slow_shape(physd_connection *c) {
    static const physd_vec3 corners[400] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const physd_shape_def hull = physd_hull(corners, 400), sampled = physd_sdf(&hull, 0.01f);
    physd_shape_id id;
    MUST(c, physd_add_shape(c, 0, &sampled, &id));
    return id;
}

void await_recorded(physd_connection *c, uint64_t tick) {
    while (journal_of(c).last_tick != tick)
        usleep(2000);
}

void crash(const daemon_process *d, physd_connection *c) {
    kill(d->pid, SIGKILL);
    cr_assert_eq(await_child(d->pid), 128 + SIGKILL);
    close(d->output);
    physd_close(c, 0, NULL);
}

// Neither it nor physctl is to leave a core file, or a sanitizer's report of the intended fault.
daemon_process start_with_plugin(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setenv("ASAN_OPTIONS", "abort_on_error=1:handle_segv=0", true);
    return START_JOURNALING("--law", built_program("crash.so").text);
}

void await_crash(const daemon_process *d) {
    cr_assert_gt(await_child(d->pid), 128);
    close(d->output);
}

physd_reunion rejoin(physd_connection *c) {
    physd_reunion reunion;
    MUST(c, physd_reconnect(c, PATIENCE_MS, &reunion, sizeof reunion));
    cr_assert(reunion.same_world);
    return reunion;
}

uint64_t hash_in(const char *json) {
    static const char key[] = "\"hash\": \"";
    assert_contains(json, key);
    return strtoull(strstr(json, key) + strlen(key), NULL, 16);
}

// ---- Files --------------------------------------------------------------------------------------

path journal_file(file_name name) {
    char relative[64];
    snprintf(relative, sizeof relative, "journal/%s", name.text);
    return private_path(relative);
}

buffer read_whole(path file) {
    buffer content = {0};
    physd_error error = {0};
    const int descriptor = open(file.text, O_RDONLY | O_CLOEXEC);
    cr_assert_eq(file_read(descriptor, UINT64_MAX, &content, &error), PHYSD_OK, "%s: %s", file.text,
                 error.message);
    close(descriptor);
    return content;
}

void write_whole(path file, buffer content) {
    FILE *stream = fopen(file.text, "w");
    cr_assert(stream && fwrite(content.bytes, 1, content.size, stream) == content.size &&
              fclose(stream) == 0);
    buffer_release(&content);
}

void rewrite_log(uint64_t number, record_changer *change) {
    buffer log = read_whole(journal_file(log_name(number)));
    log_cursor at = {0};
    log_record r;
    physd_error error;
    for (size_t block = LOG_PREAMBLE_SIZE; log_next(&log, &at, &r, &error) == PHYSD_OK;) {
        uint64_t content[sizeof(opening) / sizeof(uint64_t)];
        record_copy(&r, content, sizeof content);
        change(r.kind, content);
        memcpy((char *)r.bytes, content, min_u64(r.size, sizeof content));
        if (at.offset == at.block_end) {
            log_seal_block(log.bytes + block, at.block_end - block, block);
            block = at.block_end;
        }
    }
    write_whole(journal_file(log_name(number)), log);
}

// By docs/formats.md.
void mark_with_next_revision(path snapshot) {
    const buffer file = read_whole(snapshot);
    file.bytes[12]++;
    const size_t checked[] = {24, file.size - 8};
    for (size_t i = 0; i < 2; i++)
        memcpy(file.bytes + checked[i], &(uint64_t){XXH3_64bits(file.bytes, checked[i])}, 8);
    write_whole(snapshot, file);
}
