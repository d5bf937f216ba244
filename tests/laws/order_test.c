// The order in which laws run, their ports, and their steps.
#include "tests/laws/puppet.h"

#include "server/participant/participant.h"

static rig r;
static char turns[64]; // each puppet's number, as it ran in a tick's first substep

static void open_rig(void) {
    r = rig_open_knowing(puppet_laws);
}

static void close_rig(void) {
    rig_close(&r);
}

TestSuite(run_order, .timeout = 60, .init = open_rig, .fini = close_rig);

static physd_law_result take_turn(puppet *self, physd_substep *step) {
    if (step->index == 0)
        turns[strlen(turns)] = (char)('0' + self->number);
    return PHYSD_LAW_OK;
}

static const char *run(void) {
    memset(turns, 0, sizeof turns);
    rig_step(&r, 1);
    return turns;
}

#define TURN(n, ...)                                 \
    (puppet) {                                       \
        take_turn, PORTS(__VA_ARGS__), .number = (n) \
    }

Test(run_order, writers_go_before_readers_and_otherwise_the_first_registered) {
    rig_puppet(&r, TURN(0, {10, PHYSD_ACCESS_READ}));
    rig_puppet(&r,
               TURN(1, {11, PHYSD_ACCESS_READ}, {11, PHYSD_ACCESS_WRITE})); // not against itself
    rig_puppet(&r, TURN(2, {10, PHYSD_ACCESS_WRITE}, {12, PHYSD_ACCESS_READ}));
    rig_puppet(&r, TURN(3, {10, PHYSD_ACCESS_WRITE})); // nor against another writer
    rig_puppet(&r, TURN(4, {12, PHYSD_ACCESS_WRITE}));
    rig_puppet(&r, TURN(5, {13, PHYSD_ACCESS_WRITE}));
    cr_expect_str_eq(run(), "134205");
    rig_line(&r, "{'op': 'remove_law', 'law': 4}");
    cr_expect_str_eq(run(), "12305");
    expect_refusal(&r, rig_try_line(&r, "{'op': 'remove_law', 'law': 5}"), PHYSD_NOT_FOUND,
                   "there is no law 5");
}

Test(run_order, a_committed_read_orders_nothing) {
    rig_body_field(&r, 1, PHYSD_FIELD_REPLACE);
    rig_body_field(&r, 2, PHYSD_FIELD_REPLACE);
    rig_puppet(&r, TURN(0, {1, PHYSD_ACCESS_READ_COMMITTED}, {2, PHYSD_ACCESS_WRITE}));
    rig_puppet(&r, TURN(1, {2, PHYSD_ACCESS_READ_COMMITTED}, {1, PHYSD_ACCESS_WRITE}));
    cr_expect_str_eq(run(), "01");
}

Test(run_order, a_loop_is_refused_and_only_those_on_it_are_named) {
    rig_puppet(&r, TURN(0, {1, PHYSD_ACCESS_READ})); // depends on the loop
    rig_puppet(&r, TURN(1, {1, PHYSD_ACCESS_WRITE}, {3, PHYSD_ACCESS_READ}));
    rig_puppet(&r, TURN(2, {9, PHYSD_ACCESS_WRITE})); // feeds it
    rig_puppet(&r,
               TURN(3, {2, PHYSD_ACCESS_WRITE}, {1, PHYSD_ACCESS_READ}, {9, PHYSD_ACCESS_READ}));
    const uint64_t before = rig_hash(&r);
    expect_refusal(
        &r, rig_try_puppet(&r, "puppet", TURN(4, {2, PHYSD_ACCESS_READ}, {3, PHYSD_ACCESS_WRITE})),
        PHYSD_INVALID, "laws 1, 3, 4 would form a loop");
    cr_expect_eq(rig_hash(&r), before);
    cr_expect_str_eq(run(), "1023");
}

// ---- Plain ports --------------------------------------------------------------------------------

static physd_law_result lend(puppet *self, physd_substep *step) {
    self->notes[0] = self->number + step->index;
    physd_share(step, 1, self->notes, 1);
    self->notes[1] = physd_share(step, 2, self->notes, 1);
    return self->number == 30 ? PHYSD_LAW_INVALID_STATE : PHYSD_LAW_OK;
}

static physd_law_result borrow(puppet *self, physd_substep *step) {
    const physd_fix *values;
    uint32_t count, which = 0;
    for (; physd_get_shared(step, 1, which, &values, &count) == PHYSD_OK; which++)
        self->notes[which] = values[0];
    self->notes[3] += which;
    self->notes[4] = physd_get_shared(step, 2, 0, &values, &count);
    return PHYSD_LAW_OK;
}

Test(run_order, a_reader_sees_what_was_shared_in_this_substep) {
    const puppet *reader = rig_puppet(&r, (puppet){borrow, PORTS({1, PHYSD_ACCESS_READ})});
    const puppet *first =
        rig_puppet(&r, (puppet){lend, PORTS({1, PHYSD_ACCESS_WRITE}), .number = 10});
    rig_puppet(&r, (puppet){lend, PORTS({1, PHYSD_ACCESS_WRITE}), .number = 30}); // it fails
    rig_puppet(&r, (puppet){lend, PORTS({1, PHYSD_ACCESS_WRITE}), .number = 20});
    cr_expect_eq(world_step(r.world, &r.error), PHYSD_FAULT_RAISED);
    cr_expect(reader->notes[0] == 13 && reader->notes[1] == 23 && reader->notes[3] == 2 * 4);
    cr_expect(reader->notes[4] == PHYSD_DENIED && first->notes[1] == PHYSD_DENIED);
    cr_expect_eq(rig_fault(&r).law, 2); // as registered; it ran second
}

// ---- Steps --------------------------------------------------------------------------------------

Test(run_order, every_number_up_to_16_divides_the_substep) {
    for (uint32_t rate = 1; rate <= 10000; rate += rate < 250 ? 1 : 250) {
        for (uint32_t substeps = 1; substeps <= 64; substeps++) {
            const physd_fix h = substep_width(rate, substeps);
            bool right = fabs(physd_fix_to_double(h) - 1.0 / rate / substeps) < 1e-10;
            for (int n = 1; n <= 16; n++)
                right &= h % n == 0;
            if (!right)
                cr_assert_fail("%u Hz, %u substeps", rate, substeps);
        }
    }
}

static physd_law_result count_steps(puppet *self, physd_substep *step) {
    self->notes[0]++;
    self->notes[1] += step->inner_steps;
    self->notes[2] += step->h;
    self->notes[3] = self->notes[3] * 10 + step->index + (step->count != 4) + (step->tick != 1);
    return PHYSD_LAW_OK;
}

static puppet stepping(physd_stepping how, physd_fix dt) {
    return (puppet){count_steps, .rule = {how, dt}};
}

Test(run_order, each_rule_is_called_once_a_substep) {
    const physd_fix h = substep_width(60, 4);
    const puppet *all[] = {rig_puppet(&r, stepping(PHYSD_STEP_FOLLOW, 0)),
                           rig_puppet(&r, stepping(PHYSD_STEP_FIXED, h / 7)),
                           rig_puppet(&r, stepping(PHYSD_STEP_SUBCYCLE, 0))};
    rig_step(&r, 1);
    for (int i = 0; i < 3; i++)
        cr_expect(all[i]->notes[0] == 4 && all[i]->notes[1] == (i == 1 ? 28 : 4) &&
                  all[i]->notes[2] == 4 * h && all[i]->notes[3] == 123);
}

Test(run_order, a_fixed_step_must_divide_the_substep) {
    const physd_fix h = substep_width(60, 4);
    expect_refusal(&r, rig_try_puppet(&r, "puppet", stepping(PHYSD_STEP_FIXED, 0)), PHYSD_INVALID,
                   "must be above 0");
    expect_refusal(&r, rig_try_puppet(&r, "puppet", stepping(PHYSD_STEP_FIXED, -h)), PHYSD_INVALID,
                   "must be above 0");
    expect_refusal(&r, rig_try_puppet(&r, "puppet", stepping(PHYSD_STEP_FIXED, PHYSD_FIX(0.001))),
                   PHYSD_INVALID, "of 0.001 s does not divide the substep of 0.0041666666666");
    expect_refusal(&r, rig_try_puppet(&r, "puppet", stepping(PHYSD_STEP_FIXED, 2 * h)),
                   PHYSD_INVALID, "does not divide");

    const puppet *first = rig_puppet(&r, stepping(PHYSD_STEP_FOLLOW, 0));
    puppet *second = rig_puppet(&r, stepping(PHYSD_STEP_FIXED, h));
    second->rule.dt--;
    expect_refusal(&r, world_step(r.world, &r.error), PHYSD_INVALID,
                   "law 1 (puppet): its fixed step");
    cr_expect(first->notes[0] == 0 && world_summarize(r.world).tick == 0);
    cr_expect_eq(rig_fault(&r).code, PHYSD_FAULT_NONE);
}

Test(run_order, a_world_holds_64_laws) {
    for (int i = 0; i < 64; i++)
        rig_puppet(&r, (puppet){0});
    expect_refusal(&r, rig_try_puppet(&r, "puppet", (puppet){0}), PHYSD_CAPACITY, "at most 64");
    rig_step(&r, 1);
    rig_line(&r, "{'op': 'clear'}");
    cr_expect_eq(rig_law_count(&r), 0);
}
