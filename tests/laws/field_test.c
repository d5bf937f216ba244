// Shared fields: declaring, reading, writing and committing, and moving amounts between layouts.
#include "tests/laws/puppet.h"

static rig r;

enum { PLAIN = 1, SUM = 2, OTHER_SUM = 3 };

static void open_rig(void) {
    r = rig_open_knowing(puppet_laws);
    rig_grid_field(&r, PLAIN, PHYSD_FIELD_REPLACE, (point){0}, 1, 10, 10, 10);
    rig_grid_field(&r, SUM, PHYSD_FIELD_SUM, (point){0}, 1, 10, 10, 10);
    rig_body_field(&r, OTHER_SUM, PHYSD_FIELD_SUM);
}

static void close_rig(void) {
    rig_close(&r);
}

TestSuite(fields, .timeout = 60, .init = open_rig, .fini = close_rig);

static physd_fix sample(uint32_t id, uint32_t index) {
    return rig_field(&r, id)->values[index];
}

#define expect_line_refused(line, status, text) \
    expect_refusal(&r, rig_try_line(&r, line), status, text)

// ---- Declaring and setting ----------------------------------------------------------------------

Test(fields, what_cannot_be_declared_or_set_is_refused) {
    const uint64_t hash = rig_hash(&r);
    expect_line_refused("{'op': 'add_field', 'field': 1, 'layout': 'per_body'}", PHYSD_SLOT_TAKEN,
                        "field 1 is declared already");
    expect_line_refused("{'op': 'add_field', 'field': 9, 'layout': 'per_body', 'samples': 7}",
                        PHYSD_INVALID,
                        "is 7, but a per-body field has one for each of the world's 2048");
    expect_line_refused("{'op': 'add_field', 'field': 9, 'cell': 0, 'counts': [1, 1, 1]}",
                        PHYSD_INVALID, "cell must be above 0");
    expect_line_refused("{'op': 'add_field', 'field': 9, 'cell': 1, 'counts': [1, 0, 1]}",
                        PHYSD_INVALID, "counts must be at least 1");
    expect_line_refused(
        "{'op': 'add_field', 'field': 9, 'cell': 1, 'counts': [4194304, 4194304, 1048576]}",
        PHYSD_INVALID, "a field has at most 16777216 samples");
    expect_line_refused("{'op': 'add_field', 'field': 9, 'cell': 1e18, 'counts': [99, 1, 1]}",
                        PHYSD_INVALID, "cell must be at most");
    expect_line_refused(
        "{'op': 'add_field', 'field': 9, 'cell': 1, 'counts': [2, 1, 1], 'values': [1]}",
        PHYSD_INVALID, "has 2 samples, and 1 values");
    expect_line_refused("{'op': 'set_field', 'field': 9, 'values': [1]}", PHYSD_NOT_FOUND,
                        "there is no field 9");
    expect_line_refused("{'op': 'set_field', 'field': 1, 'values': [1]}", PHYSD_INVALID,
                        "field 1 has 1000 samples, and 1 values");
    expect_line_refused("{'op': 'set_samples', 'field': 1, 'indices': [0, 1000], 'values': [1, 1]}",
                        PHYSD_OUT_OF_RANGE, "indices[1] is 1000");
    expect_line_refused("{'op': 'set_samples', 'field': 1, 'indices': [0], 'values': [1e19]}",
                        PHYSD_INVALID, "values[0] must be a number within");
    expect_line_refused("{'op': 'ask_read_field', 'field': 1, 'first': 999, 'count': 2}",
                        PHYSD_OUT_OF_RANGE, "past the 1000 samples");
    cr_expect_eq(rig_hash(&r), hash);

    rig_line(&r, "{'op': 'set_samples', 'field': 1, 'indices': [7], 'values': ['0x%032x']}", 5);
    cr_expect(sample(PLAIN, 7) == 5 && sample(PLAIN, 8) == 0 && rig_hash(&r) != hash);
    rig_set_sample(&r, PLAIN, 7, 0);
    cr_expect_eq(rig_hash(&r), hash);
}

Test(fields, cells_are_half_open_and_x_varies_fastest) {
    const physd_grid grid = {{{PHYSD_FIX(-1), 0, 0}}, PHYSD_FIX(0.5), {2, 3, 4}};
    uint32_t index = 0;
    const physd_fix3 corner = {{PHYSD_FIX(-0.5), PHYSD_FIX(1), PHYSD_FIX(1.5)}};
    cr_expect(physd_grid_locate(&grid, corner, &index) && index == (3 * 3 + 2) * 2 + 1);
    cr_expect(physd_grid_locate(&grid, physd_fix3_of(-1, 0, 0), &index) && index == 1);
    cr_expect_not(physd_grid_locate(&grid, physd_fix3_of(0, 0, 0), &index));
    cr_expect_not(physd_grid_locate(&grid, physd_fix3_of(-1, -1, 0), &index));
}

Test(fields, a_bodys_sample_goes_with_it) {
    rig_body_field(&r, 9, PHYSD_FIELD_REPLACE);
    for (uint32_t i = 0; i < 2; i++)
        rig_set_sample(&r, 9, rig_add(&r, dynamic_at(CUBE, 2.0 * i, 0, 0)), 8);
    rig_remove(&r, 1);
    cr_expect(sample(9, 0) == 8 && sample(9, 1) == 0);
}

// ---- Ports --------------------------------------------------------------------------------------

#define expect_ports_refused(status, text, ...) \
    expect_refusal(&r, rig_try_puppet(&r, "puppet", (puppet){PORTS(__VA_ARGS__)}), status, text)

Test(fields, ports_that_do_not_suit_the_fields_are_refused) {
    rig_puppet(&r, (puppet){PORTS({PLAIN, PHYSD_ACCESS_WRITE}, {SUM, PHYSD_ACCESS_WRITE},
                                  {9, PHYSD_ACCESS_WRITE})});
    rig_puppet(&r, (puppet){PORTS({SUM, PHYSD_ACCESS_WRITE}, {9, PHYSD_ACCESS_WRITE},
                                  {8, PHYSD_ACCESS_READ})});
    expect_ports_refused(PHYSD_INVALID, "laws 0 (puppet) and 2 (puppet) both write field 1",
                         {PLAIN, PHYSD_ACCESS_WRITE});
    expect_ports_refused(PHYSD_INVALID, "law 2 (puppet) has a plain read of field 2",
                         {7, PHYSD_ACCESS_READ_COMMITTED},
                         {SUM, PHYSD_ACCESS_READ}); // the lower port first
    expect_ports_refused(PHYSD_NOT_FOUND, "reads port 7 committed, which is no field",
                         {7, PHYSD_ACCESS_READ_COMMITTED});
    expect_line_refused("{'op': 'add_field', 'field': 9, 'layout': 'per_body'}", PHYSD_INVALID,
                        "laws 0 (puppet) and 1 (puppet) both write field 9");
    expect_line_refused("{'op': 'add_field', 'field': 8, 'layout': 'per_body'}", PHYSD_INVALID,
                        "law 1 (puppet) has a plain read of field 8");
    rig_body_field(&r, 9, PHYSD_FIELD_SUM);
    expect_line_refused("{'op': 'remove_field', 'field': 1}", PHYSD_INVALID, "uses field 1");
    rig_line(&r, "{'op': 'remove_field', 'field': 3}");
    cr_expect_eq(rig_law_count(&r), 2);
}

static physd_law_result trespass(puppet *self, physd_substep *step) {
    self->notes[0] = physd_get_field(step, 9, &(const physd_field *){0});
    self->notes[1] = physd_get_buffer(step, 9, &(physd_buffer *){0});
    self->notes[2] = physd_get_field(step, PLAIN, &(const physd_field *){0});
    self->notes[3] = physd_get_buffer(step, SUM, &(physd_buffer *){0});
    self->notes[4] = physd_share(step, PLAIN, self->notes, 1);
    return PHYSD_LAW_OK;
}

Test(fields, an_unknown_field_and_an_undeclared_access_are_told_apart) {
    const puppet *p = rig_puppet(
        &r, (puppet){trespass, PORTS({9, PHYSD_ACCESS_WRITE}, {PLAIN, PHYSD_ACCESS_WRITE},
                                     {SUM, PHYSD_ACCESS_READ_COMMITTED})});
    rig_step(&r, 1);
    cr_expect(p->notes[0] == PHYSD_NOT_FOUND && p->notes[1] == PHYSD_NOT_FOUND);
    cr_expect(p->notes[2] == PHYSD_DENIED && p->notes[3] == PHYSD_DENIED &&
              p->notes[4] == PHYSD_DENIED);
}

// ---- Writing ------------------------------------------------------------------------------------

// Adds vector.x to sample `number` of each field that it writes, in the first tick. It fails in the
// substep notes[0] - 1, and takes the whole buffer if notes[1] is set.
static physd_law_result add_to_sample(puppet *self, physd_substep *step) {
    for (uint32_t i = 0; i < self->port_count && step->tick == 1; i++) {
        physd_buffer *buffer;
        physd_get_buffer(step, self->ports[i].id, &buffer);
        *(self->notes[1] ? physd_all_samples(buffer) + self->number
                         : physd_sample(buffer, self->number)) += self->vector.x;
    }
    return self->notes[0] == step->index + 1 ? PHYSD_LAW_OUT_OF_RANGE : PHYSD_LAW_OK;
}

#define WRITES(...) add_to_sample, PORTS(__VA_ARGS__)

// Notes sample 5 of PLAIN in each substep, as digits, and what was listed in the last.
static physd_law_result read_sample(puppet *self, physd_substep *step) {
    const physd_field *plain, *sum;
    physd_get_field(step, PLAIN, &plain);
    physd_get_field(step, SUM, &sum);
    self->notes[0] = self->notes[0] * 10 + plain->values[5];
    self->notes[1] += physd_changed_samples(step, plain).count;
    const physd_indices nonzero = physd_nonzero_samples(step, sum);
    self->notes[2] = nonzero.count == 2 ? nonzero.items[0] * 10 + nonzero.items[1] : 0;
    return PHYSD_LAW_OK;
}

Test(fields, reads_lag_a_substep_and_writes_are_replaced_or_summed) {
    const puppet reader = {read_sample, PORTS({PLAIN, PHYSD_ACCESS_READ_COMMITTED},
                                              {SUM, PHYSD_ACCESS_READ_COMMITTED})};
    rig_set_sample(&r, PLAIN, 5, 1);
    rig_set_sample(&r, PLAIN, 6, 9);
    rig_set_sample(&r, SUM, 9, 9);
    const puppet *early = rig_puppet(&r, reader);
    rig_puppet(&r, (puppet){WRITES({PLAIN, PHYSD_ACCESS_WRITE}, {SUM, PHYSD_ACCESS_WRITE}),
                            .number = 5, .vector.x = 1});
    rig_puppet(&r, (puppet){WRITES({SUM, PHYSD_ACCESS_WRITE}), .number = 5, .vector.x = 20,
                            .notes = {0, 1}});
    rig_puppet(&r, (puppet){WRITES({SUM, PHYSD_ACCESS_WRITE}), .number = 2, .vector.x = 300});
    const puppet *late = rig_puppet(&r, reader);
    rig_step(&r, 1);
    cr_expect(early->notes[0] == 1234 && late->notes[0] == 1234);
    cr_expect(late->notes[1] == 1000 + 3 && late->notes[2] == 25);
    cr_expect(sample(PLAIN, 5) == 5 && sample(PLAIN, 6) == 9);
    cr_expect(sample(SUM, 5) == 21 && sample(SUM, 2) == 300 && sample(SUM, 9) == 0);
    rig_step(&r, 1); // nobody writes
    cr_expect(sample(PLAIN, 5) == 5 && sample(SUM, 5) == 0 && late->notes[1] == 1000 + 4);
}

Test(fields, a_sum_is_zero_also_in_a_world_without_laws) {
    rig_set_sample(&r, SUM, 9, 9);
    rig_step(&r, 1);
    cr_expect(sample(SUM, 9) == 0);
}

Test(fields, the_writes_of_a_failed_substep_are_discarded) {
    puppet *p =
        rig_puppet(&r, (puppet){WRITES({PLAIN, PHYSD_ACCESS_WRITE}, {SUM, PHYSD_ACCESS_WRITE}),
                                .vector.x = 1, .notes = {4}});
    rig_puppet(&r, (puppet){WRITES({SUM, PHYSD_ACCESS_WRITE}), .vector.x = 20});
    cr_expect_eq(world_step(r.world, &r.error), PHYSD_FAULT_RAISED);
    cr_expect(sample(PLAIN, 0) == 3 && sample(SUM, 0) == 20 && rig_fault(&r).tag == 1);
    p->notes[0] = 0;
    rig_line(&r, "{'op': 'clear_fault'}");
    rig_step(&r, 1);
    cr_expect(sample(PLAIN, 0) == 3);
}

Test(fields, a_partial_sum_out_of_range_cancels_every_field) {
    rig_set_sample(&r, OTHER_SUM, 1, 7);
    rig_puppet(&r, (puppet){WRITES({PLAIN, PHYSD_ACCESS_WRITE}, {OTHER_SUM, PHYSD_ACCESS_WRITE}),
                            .vector.x = 1});
    const physd_fix amounts[] = {PHYSD_FIX_MAX, 1, -2}; // the total would fit
    for (int i = 0; i < 3; i++)
        rig_puppet(&r, (puppet){WRITES({SUM, PHYSD_ACCESS_WRITE}), .vector.x = amounts[i]});
    expect_refusal(&r, world_step(r.world, &r.error), PHYSD_FAULT_RAISED, "a sum in field 2");
    const physd_fault fault = rig_fault(&r);
    cr_expect(fault.code == PHYSD_FAULT_FIELD && fault.field == SUM && fault.law == 2);
    cr_expect(sample(PLAIN, 0) == 0 && sample(SUM, 0) == 0);
    cr_expect(sample(OTHER_SUM, 0) == 0 && sample(OTHER_SUM, 1) == 7);
}
