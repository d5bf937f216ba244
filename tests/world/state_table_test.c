// What follows for a field that is added to a table of state.
#include "server/state/hash.h"
#include "server/world/snapshot/stream.h"

#include <criterion/criterion.h>

typedef struct wheel {
    float radius, wear, grip;
} wheel;

#define SELF wheel

static const state_field fields[] = {STATE(radius), STATE(wear), STATE_WITH(grip, 1, .max = 2)};
static const state_record wheel_state[] = {STATE_RECORD(fields, 1, NULL), {0}};

// Returns the size of its record.
static size_t write_and_read(wheel written, wheel *read, physd_error *error) {
    stream out = {"wheels", .error = error};
    pass_state(&out, wheel_state, &written, 0);
    pass_state(&(stream){"wheels", true, .bytes = out.bytes, .size = out.at, .error = error},
               wheel_state, read, 0);
    free(out.bytes);
    return out.at - sizeof(uint16_t);
}

Test(state_table, an_added_field_is_stored_and_hashed_only_away_from_its_default) {
    const wheel wheels[] = {{3, 0, 1}, {3, 0.5f, 1}, {3, 0, 0.5f}};
    uint64_t hashes[3];
    for (uint32_t i = 0; i < 3; i++) {
        wheel read = {9, 9, 9};
        physd_error error = {0};
        cr_expect_eq(write_and_read(wheels[i], &read, &error), (i + 1) * sizeof(float));
        cr_expect(error.status == PHYSD_OK && read.radius == 3 && read.wear == wheels[i].wear &&
                  read.grip == wheels[i].grip);
        hashes[i] = mix_added(7, wheel_state, &wheels[i]);
    }
    cr_expect(hashes[0] == 7 && hashes[1] != 7 && hashes[2] != 7 && hashes[1] != hashes[2]);
}

Test(state_table, a_record_of_version_1_has_no_length_and_no_added_field) {
    physd_error error = {0};
    wheel read = {9, 9, 9};
    stream in = {"wheels", true, true, (char *)&(float){3}, 0, sizeof(float), &error};
    pass_state(&in, wheel_state, &read, 0);
    cr_expect(error.status == PHYSD_OK && read.radius == 3 && read.wear == 0 && read.grip == 1);
}

Test(state_table, a_value_past_its_limit_is_refused_by_name) {
    physd_error error = {0};
    write_and_read((wheel){3, 0, 2.5f}, &(wheel){0}, &error);
    cr_expect(error.status == PHYSD_INVALID && strstr(error.message, "impossible grip"));
}
