#include "tests/streaming/level.h"

#include <string.h>
#include <unistd.h>

path write_scene(const char *name, const char *words) {
    return write_private_file(name, requote(words).bytes);
}

physd_scene *read_scene(const char *words) {
    physd_scene *s = NULL;
    physd_error error = {0};
    const physd_status status =
        physd_read_scene_file(write_scene("level.json", words).text, &s, &error);
    cr_assert_eq(status, PHYSD_OK, "%s", error.message);
    return s;
}

void write_floor(void) {
    enum { SIDE = 21 };
    FILE *file = fopen(private_path("floor.obj").text, "w");
    for (int i = 0; i < SIDE * SIDE; i++)
        fprintf(file, "v %d 0 %d\n", i % SIDE * 2 - 20, i / SIDE * 2 - 20);
    for (int i = 1; i < SIDE * (SIDE - 1); i++)
        if (i % SIDE)
            fprintf(file, "f %d %d %d %d\n", i, i + SIDE, i + SIDE + 1, i + 1);
    fclose(file);
}

physd_status poll_to_end(physd_connection *c, uint32_t number, physd_loaded_scene *out) {
    for (;; usleep(500)) {
        MUST(c, physd_update(c));
        const physd_status status = physd_poll_scene(c, number, out, sizeof *out);
        if (status != PHYSD_PENDING)
            return status;
    }
}

level finish_load(physd_connection *c, uint32_t number) {
    level l = {.number = number};
    MUST(c, poll_to_end(c, number, &l.is));
    return l;
}

uint32_t begin_load(physd_connection *c, physd_scene *s, physd_point position,
                    physd_quat rotation) {
    uint32_t number = 0;
    MUST(c, physd_load_scene(c, s, position, rotation, &number));
    return number;
}

level load_at(physd_connection *c, physd_scene *s, physd_point position, physd_quat rotation) {
    return finish_load(c, begin_load(c, s, position, rotation));
}

physd_body_id body_of(level l, uint32_t index) {
    cr_assert_lt(index, l.is.bodies.count);
    return ((const physd_body_id *)l.is.bodies.items)[index];
}

uint64_t used_of(physd_connection *c, const char *name) {
    catch_up(c);
    settle(c);
    physd_capacity all[32];
    uint32_t count = 0;
    MUST(c, physd_capacities(c, all, 32, sizeof *all, &count));
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(all[i].name, name) == 0)
            return all[i].used;
    cr_assert_fail("there is no capacity %s", name);
    return 0;
}
