// Moving amounts between grids, and from bodies to a grid.
#include "tests/laws/puppet.h"

#include "server/participant/law_api.h"

TestSuite(remap, .timeout = 60);

static const physd_grid coarse = {{{PHYSD_FIX(-3), 0, 0}}, PHYSD_FIX(3), {2, 1, 1}};
static const physd_grid fine = {{{PHYSD_FIX(-3), 0, 0}}, PHYSD_FIX(1), {6, 3, 3}};

Test(remap, refining_shares_out_and_coarsening_sums) {
    const physd_fix amounts[2] = {27 * 5 + 4, -(27 * 2 + 26)};
    physd_fix spread[54] = {0}, back[2] = {0}, copy[54] = {0};
    cr_assert_eq(physd_remap_grid(&(physd_substep){.host = &law_host}, &coarse, amounts, 2, &fine,
                                  spread, 54),
                 PHYSD_REMAP_OK);
    for (uint32_t i = 0; i < 54; i++)
        cr_expect(spread[i] == (i == 0 ? 9 : i == 3 ? -28 : i % 6 < 3 ? 5 : -2), "cell %u", i);
    cr_assert_eq(remap_grid(&fine, spread, 54, &coarse, back, 2), PHYSD_REMAP_OK);
    cr_expect_arr_eq(back, amounts, sizeof back);
    cr_assert_eq(remap_grid(&fine, spread, 54, &fine, copy, 54), PHYSD_REMAP_OK);
    cr_expect_arr_eq(copy, spread, sizeof copy);
}

Test(remap, each_misfit_has_its_error_and_changes_nothing) {
    physd_fix amounts[54] = {PHYSD_FIX_MAX, 1, [5] = 7}, out[2] = {0, 3};
    physd_grid odd[6] = {coarse, coarse, coarse, coarse, coarse, coarse};
    odd[0].cell = 0;
    odd[1].counts[1] = 0;
    odd[2].origin.x = PHYSD_FIX_MAX - 1;
    odd[3].origin.y = 1;
    odd[4].cell++;
    odd[5].counts[0] = 1, odd[5].counts[2] = 2;
    for (int i = 0; i < 6; i++)
        cr_expect_eq(remap_grid(&fine, amounts, 54, &odd[i], out, 2),
                     i < 3 ? PHYSD_REMAP_INVALID_LAYOUT : PHYSD_REMAP_NOT_NESTED, "%d", i);
    cr_expect_eq(remap_grid(&fine, amounts, 53, &coarse, out, 2), PHYSD_REMAP_WRONG_LENGTH);
    cr_expect_eq(remap_grid(&fine, amounts, 54, &coarse, out, 1), PHYSD_REMAP_WRONG_LENGTH);
    cr_expect_eq(remap_grid(&fine, amounts, 54, &coarse, out, 2), PHYSD_REMAP_OUT_OF_RANGE);
    cr_expect(out[0] == 0 && out[1] == 3);
}

// Moves vector's amounts from the bodies 0, 1 and `number`, to the cells notes[0] and notes[1].
static physd_law_result deposit(puppet *self, physd_substep *step) {
    const uint32_t slots[] = {0, 1, self->number};
    uint32_t culprit = 0;
    self->notes[0] = self->notes[1] = 0;
    self->notes[2] =
        physd_remap_bodies(step, slots, self->vector.axis, 3, &coarse, self->notes, 2, &culprit);
    self->notes[3] = culprit;
    self->notes[4] =
        physd_remap_bodies(step, slots, self->vector.axis, 3, &coarse, self->notes, 3, &culprit);
    return PHYSD_LAW_OK;
}

Test(remap, a_bodys_amount_goes_to_the_cell_that_holds_it) {
    rig r = rig_open_knowing(puppet_laws);
    const double places[] = {-3, 0, 2.9, 3};
    for (int i = 0; i < 4; i++)
        rig_add(&r, static_at(CUBE, places[i], 1, 1));
    puppet *p = rig_puppet(&r, (puppet){deposit, .number = 2, .vector = {{1, 20, 300}}});
    rig_step(&r, 1);
    cr_expect(p->notes[0] == 1 && p->notes[1] == 320 && p->notes[2] == PHYSD_REMAP_OK);
    cr_expect(p->notes[4] == PHYSD_REMAP_WRONG_LENGTH);
    for (p->number = 3; p->number <= 4; p->number++) { // outside, and absent
        rig_step(&r, 1);
        cr_expect(p->notes[2] == PHYSD_REMAP_BODY_OUTSIDE && p->notes[3] == p->number);
        cr_expect(p->notes[0] == 0 && p->notes[1] == 0);
    }
    p->number = 2;
    p->vector.z = PHYSD_FIX_MAX;
    rig_step(&r, 1);
    cr_expect(p->notes[2] == PHYSD_REMAP_OUT_OF_RANGE && p->notes[0] == 0 && p->notes[1] == 0);
    rig_close(&r);
}
