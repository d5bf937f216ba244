// What laws see of bodies, what their forces do, and the faults that they raise.
#include "tests/laws/puppet.h"

#include "server/dynamics/solver/lockstep.h"
#include "server/world/state.h"

static rig r;

static void open_rig(void) {
    r = rig_open_knowing(puppet_laws);
}

static void close_rig(void) {
    rig_close(&r);
}

TestSuite(forces, .timeout = 120, .init = open_rig, .fini = close_rig);

static uint32_t add_floater(const physd_shape_def *s, double x, float mass) {
    physd_body_def def = dynamic_at(s, x, 50, 0);
    def.gravity_scale = 0;
    def.mass = mass;
    return rig_add(&r, def);
}

// Pushes body `number` with `vector`. Notes the velocity along x that it saw, and that it expects.
static physd_law_result shove(puppet *self, physd_substep *step) {
    physd_law_body b;
    physd_get_body(step, self->number, PHYSD_PART_VELOCITY, &b);
    physd_add_force(step, self->number, self->vector);
    self->notes[2] += b.velocity.x != self->notes[1];
    self->notes[0] = b.velocity.x;
    self->notes[1] =
        physd_fix_add(b.velocity.x, physd_velocity_change(step, &b, self->vector, &(bool){0}).x);
    return PHYSD_LAW_OK;
}

static puppet shoving(uint32_t slot, physd_fix force) {
    return (puppet){shove, .number = slot, .vector.x = force};
}

// ---- Seeing -------------------------------------------------------------------------------------

static physd_law_body seen[4];

static physd_law_result look(puppet *self, physd_substep *step) {
    self->notes[0] = physd_get_body(step, self->number, PHYSD_PART_ALL, &seen[step->index]);
    self->notes[1] = physd_add_force(step, 77, self->vector);
    self->notes[2] = physd_add_torque(step, UINT32_MAX, self->vector);
    return PHYSD_LAW_OK;
}

#define expect_fix(actual, expected, tolerance) \
    expect_near(physd_fix_to_double(actual), expected, tolerance)

Test(forces, a_body_is_seen_as_it_stands_at_each_substep) {
    physd_body_def def = dynamic_at(BOX(1, 2, 4), 1e6, 2, 3);
    def.mass = 12; // its moments are 20, 17 and 5
    def.gravity_scale = 0;
    def.rotation = quat_from_turn((vec3){0, PI / 2, 0});
    def.velocity = (vec3){24, 0, 0};
    def.angular_velocity = (vec3){0, 2.4f, 0};
    def.locks = PHYSD_LOCK_Z;
    def.user = 5;
    rig_add(&r, def);
    def.type = PHYSD_BODY_KINEMATIC;
    def.position.y = 50;
    rig_add(&r, def);
    puppet *p = rig_puppet(&r, (puppet){look, .vector.x = PHYSD_FIX_ONE});
    rig_step(&r, 1);
    const physd_law_body *b = &seen[0];
    cr_expect(b->type == PHYSD_BODY_DYNAMIC && !b->asleep && b->user == 5 &&
              b->mass == PHYSD_FIX(12));
    cr_expect(b->inverse_mass.x == PHYSD_FIX_ONE / 12 && b->inverse_mass.z == 0);
    expect_fix(b->inverse_inertia[0].x, 1 / 5.0, 1e-6);
    expect_fix(b->inverse_inertia[1].y, 1 / 17.0, 1e-6);
    expect_fix(b->inverse_inertia[2].z, 1 / 20.0, 1e-6);
    expect_fix(b->max.x - b->min.x, 4, 1e-5);
    expect_fix(b->volume, 8, 1e-6);
    for (uint32_t tick = 0; tick < 2; tick++, p->number = 1, rig_step(&r, 1)) {
        for (uint32_t i = 0; i < 4; i++) {
            expect_fix(seen[i].position.x, 1e6 + 0.1 * (4 * tick + i), 1e-6);
            expect_fix(seen[i].rotation[1], sin(M_PI / 4 + 0.005 * (4 * tick + i)), 1e-6);
            expect_fix(seen[i].angular_velocity.y, 2.4, 1e-6);
        }
    }
    cr_expect(seen[0].mass == 0 && seen[0].inverse_inertia[1].y == 0);
    cr_expect(p->notes[1] == PHYSD_NOT_FOUND && p->notes[2] == PHYSD_NOT_FOUND);
    p->number = 2;
    rig_step(&r, 1);
    cr_expect(p->notes[0] == PHYSD_NOT_FOUND);
}

static physd_law_result survey(puppet *self, physd_substep *step) {
    const physd_fix3 reach = {{PHYSD_FIX(3), PHYSD_FIX(3), PHYSD_FIX(3)}};
    const physd_indices found = physd_bodies_in(step, physd_fix3_sub(self->vector, reach),
                                                physd_fix3_add(self->vector, reach), 1);
    self->notes[0] = 0;
    for (uint32_t i = 0; i < found.count; i++)
        self->notes[0] = self->notes[0] * 100 + found.items[i];
    physd_surface_point near = {0};
    self->notes[1] = physd_nearest(step, self->number, self->vector, PHYSD_FIX(2), &near);
    self->notes[2] = near.distance;
    self->notes[3] = near.normal.x;
    self->notes[4] = near.point.x;
    return PHYSD_LAW_OK;
}

Test(forces, bodies_are_found_by_region_and_by_their_surface) {
    for (int i = 0; i < 20; i++) {
        physd_body_def def =
            i % 2 ? static_at(CUBE, 1.25 * i, 0, 0) : dynamic_at(CUBE, 1.25 * i, 0, 0);
        def.gravity_scale = 0;
        def.sensor = i == 9;
        def.layer = i == 10 ? 2 : 1;
        rig_add(&r, def);
    }
    puppet *p = rig_puppet(&r, (puppet){survey, .number = 8, .vector.x = PHYSD_FIX(11.51)});
    rig_step(&r, 1);
    cr_expect(p->notes[0] == 7081112); // 6 ends at 8, and 13 starts at 15.75
    expect_fix(p->notes[2], 1.01, 1e-5);
    expect_fix(p->notes[3], 1, 1e-6);
    expect_fix(p->notes[4], 10.5, 1e-5);
    p->vector.x = PHYSD_FIX(9.6);
    rig_step(&r, 1);
    expect_fix(p->notes[2], -0.1, 1e-5);
    expect_fix(p->notes[3], -1, 1e-6);
    p->number = 5;
    rig_step(&r, 1);
    cr_expect(p->notes[1] == PHYSD_NOT_FOUND);
}

// ---- Pushing ------------------------------------------------------------------------------------

Test(forces, all_laws_see_the_same_body_and_their_forces_add_up) {
    add_floater(CUBE, 0, 4);
    const puppet *a = rig_puppet(&r, shoving(0, PHYSD_FIX(10)));
    const puppet *b = rig_puppet(&r, shoving(0, PHYSD_FIX(2)));
    rig_step(&r, 60);
    cr_expect(a->notes[0] == b->notes[0]);
    expect_near(rig_body(&r, 0).velocity.x, 3, 1e-6);
    expect_near(rig_body(&r, 0).position.x, 1.5 * 241 / 240, 1e-5);
}

Test(forces, a_free_body_gets_just_what_was_booked_however_little) {
    const double forces_given[] = {7.3, 1e-5, -3e-12};
    const puppet *all[3];
    for (uint32_t i = 0; i < 3; i++) {
        add_floater(SPHERE(0.1f), 10.0 * i, 3);
        all[i] = rig_puppet(&r, shoving(i, physd_fix_from_double(forces_given[i])));
    }
    rig_step(&r, 120);
    for (uint32_t i = 0; i < 3; i++) {
        cr_expect(all[i]->notes[2] == 0 && all[i]->notes[0] != 0, "%u", i);
        cr_expect_not(is_asleep(rig_body(&r, i)));
    }

    // A float at 400 m/s would lose each of these kicks whole.
    rig_set(&r, 1, PHYSD_SET_BODY_VELOCITY, (physd_body_def){.velocity = {400, 0, 0}});
    ((puppet *)all[1])->vector.x = PHYSD_FIX(1e-3);
    rig_step(&r, 360);
    expect_near(rig_body(&r, 1).velocity.x, 400.002, 2e-5);
    expect_fix(all[1]->notes[1], 400.002, 1e-12);
}

static physd_law_result twist(puppet *self, physd_substep *step) {
    physd_law_body b;
    physd_get_body(step, 0, PHYSD_PART_ANGULAR_VELOCITY | PHYSD_PART_INERTIA, &b);
    physd_add_torque(step, 0, self->vector);
    self->notes[2] += b.angular_velocity.y != self->notes[1];
    self->notes[1] =
        b.angular_velocity.y + physd_angular_velocity_change(step, &b, self->vector, &(bool){0}).y;
    return PHYSD_LAW_OK;
}

Test(forces, a_torque_turns_a_body_by_its_inertia) {
    add_floater(CUBE, 0, 6); // its moments are 1
    rig_set(&r, 0, PHYSD_SET_BODY_ROTATION, (physd_body_def){.rotation = {0.3f, 0.1f, 0.5f, 1}});
    const puppet *p = rig_puppet(&r, (puppet){twist, .vector.y = PHYSD_FIX(2.5)});
    rig_step(&r, 60);
    expect_near(rig_body(&r, 0).angular_velocity.y, 2.5, 1e-5);
    expect_near(rig_body(&r, 0).angular_velocity.x, 0, 1e-5);
    cr_expect(p->notes[2] == 0);
}

// ---- Waking -------------------------------------------------------------------------------------

// Pushes from substep notes[0] of each tick on.
static physd_law_result shove_late(puppet *self, physd_substep *step) {
    if (step->index >= self->notes[0])
        physd_add_force(step, self->number, self->vector);
    return PHYSD_LAW_OK;
}

Test(forces, the_least_change_wakes_an_island_and_none_does_not) {
    rig_add_floor(&r);
    for (int i = 0; i < 3; i++)
        rig_add(&r, dynamic_at(CUBE, i == 2 ? 5 : 0, i == 1 ? 1.5 : 0.5, 0));
    rig_step(&r, 120);
    puppet *p = rig_puppet(&r, (puppet){shove_late, .number = 2, .vector.x = 239});
    rig_puppet(&r, (puppet){shove_late, .number = 0, .vector.y = PHYSD_FIX(1e9)});
    rig_step(&r, 2);
    cr_expect_eq(world_summarize(r.world).awake, 0);
    p->vector.x = 241; // a change of 2^-64 m/s
    rig_step(&r, 1);
    cr_expect(!is_asleep(rig_body(&r, 1)) && !is_asleep(rig_body(&r, 2)));
    cr_expect_eq(world_summarize(r.world).awake, 2);
    rig_step(&r, 120);
    cr_expect_eq(world_summarize(r.world).awake, 2);
    p->vector.x = 0;
    rig_step(&r, 120);
    cr_expect_eq(world_summarize(r.world).awake, 0);
}

Test(forces, a_woken_island_joins_at_that_substep_with_its_contacts_and_joints) {
    rig_add_floor(&r);
    physd_body_def def = dynamic_at(CUBE, 0, 0.5, 0);
    def.friction = 0;
    rig_add(&r, def);
    def.position.x = 2;
    rig_add(&r, def);
    rig_join(&r, joint_between(PHYSD_JOINT_FIXED, 1, 2, (point){1, 0.5, 0}, (vec3){1, 0, 0}));
    rig_step(&r, 120);
    const motion_row before = rig_body(&r, 2);
    cr_assert(is_asleep(before));
    rig_add(&r, dynamic_at(CUBE, 0, 100, 0)); // already under way by then
    rig_puppet(&r, (puppet){shove_late, .number = 1, .vector.x = PHYSD_FIX(480), .notes = {2}});
    rig_step(&r, 1);
    const motion_row after = rig_body(&r, 2);
    expect_near(after.velocity.x, 2, 0.01); // two kicks of 2 m/s, shared by two bodies
    expect_near(after.position.x - before.position.x, 3 / 240.0, 1e-3);
    expect_near(after.velocity.y, 0, 0.01);
    expect_near(rig_body(&r, 3).velocity.y, -GRAVITY * DT, 1e-6);
}

// ---- Faults -------------------------------------------------------------------------------------

static physd_law_result fail_in_third_substep(puppet *self, physd_substep *step) {
    physd_add_force(step, 0, self->vector);
    if (step->tick == 1 && step->index == 2)
        return (physd_law_result)self->number;
    self->notes[0]++;
    return PHYSD_LAW_OK;
}

Test(forces, a_failing_law_stops_and_the_tick_ends) {
    add_floater(CUBE, 0, 1);
    const puppet *sound = rig_puppet(&r, (puppet){shove_late, .vector.y = PHYSD_FIX(240)});
    const puppet *failing =
        rig_puppet(&r, (puppet){fail_in_third_substep, .number = 2, .vector.x = PHYSD_FIX(240)});
    rig_puppet(&r, (puppet){fail_in_third_substep, .number = 1});
    expect_refusal(&r, world_step(r.world, &r.error), PHYSD_FAULT_RAISED,
                   "law 1 (puppet, kind 7) failed: invalid state");
    const physd_fault first = {PHYSD_FAULT_LAW, .tag = 2, .kind = PUPPET_KIND, .law = 1};
    const physd_fault fault = rig_fault(&r);
    cr_expect_arr_eq(&fault, &first, sizeof fault);
    expect_near(rig_body(&r, 0).velocity.x, 2, 1e-6);
    expect_near(rig_body(&r, 0).velocity.y, 4, 1e-6);
    cr_expect(sound && failing->notes[0] == 2);

    const uint64_t hash = rig_hash(&r);
    expect_refusal(&r, world_step(r.world, &r.error), PHYSD_FAULTED, "until clear_fault");
    cr_expect(rig_hash(&r) == hash && world_summarize(r.world).tick == 1);
    expect_refusal(&r, rig_try_line(&r, "{'op': 'ask_observe', 'law': 0}"), PHYSD_UNDECIDED,
                   "faulted");
    rig_line(&r, "{'op': 'clear_fault'}");
    cr_expect_neq(rig_hash(&r), hash);
    rig_step(&r, 1);
    cr_expect(rig_observe_fix(&r, 1, "a") == 6);
}

static void expect_force_fault(uint32_t slot) {
    cr_expect_eq(world_step(r.world, &r.error), PHYSD_FAULT_RAISED);
    cr_expect(rig_fault(&r).code == PHYSD_FAULT_FORCE && rig_fault(&r).body == slot);
    const motion_row b = rig_body(&r, slot);
    cr_expect(!is_asleep(b) && b.velocity.x == 0 && b.angular_velocity.y == 0);
    rig_line(&r, "{'op': 'clear_fault'}");
    while (rig_law_count(&r) > 0)
        rig_line(&r, "{'op': 'remove_law', 'law': 0}");
    rig_step(&r, 60);
}

Test(forces, a_force_out_of_range_raises_a_fault_instead_of_saturating) {
    add_floater(CUBE, 0, 1);
    add_floater(CUBE, 5, 1e-3f);
    rig_step(&r, 60);
    rig_puppet(&r, shoving(0, PHYSD_FIX(501 * 240))); // beyond the cap
    expect_force_fault(0);
    rig_puppet(&r, (puppet){twist, .vector.y = PHYSD_FIX(181 * 240 / 6.0)});
    expect_force_fault(0);
    rig_puppet(&r, shoving(1, PHYSD_FIX(1e18))); // the product overflows
    expect_force_fault(1);
    for (int i = 0; i < 2; i++) // the sum does, and wraps to nothing
        rig_puppet(&r, shoving(0, PHYSD_FIX_MIN));
    expect_force_fault(0);
}

Test(forces, motion_that_is_not_finite_raises_a_fault) {
    for (int with_law = 0; with_law < 2; with_law++, rig_puppet(&r, (puppet){0})) {
        const uint32_t slot = add_floater(CUBE, 0, 1);
        rig_step(&r, 1);
        r.world->sim.bodies[slot].center.x = (double)NAN; // no order can do this
        expect_refusal(&r, world_step(r.world, &r.error), PHYSD_FAULT_RAISED, "not a finite");
        cr_expect_eq(rig_fault(&r).code, PHYSD_FAULT_INTEGRATION);
        rig_remove(&r, slot);
        rig_line(&r, "{'op': 'clear_fault'}");
    }
    rig_step(&r, 1);
}

// As when its joints have diverged in mid-tick.
static physd_law_result shove_what_has_run_away(puppet *self, physd_substep *step) {
    lockstep_set_velocity(&r.world->sim, self->number, (vec3){1e12f, 0, 0});
    return shove(self, step);
}

Test(forces, a_runaway_body_leaves_a_world_that_can_be_saved) {
    puppet script = shoving(add_floater(CUBE, 0, 1), PHYSD_FIX(0.1));
    script.act = shove_what_has_run_away;
    rig_puppet(&r, script);
    rig_step(&r, 1);
    expect_snapshot_reads(&r);
}
