// MEDM: a medium of mass M that moves as a whole, at the velocity u, and drags bodies along.
//
// The force on a coupled body is c (u - v). The state is the medium's momentum, from which it takes
// m dv for the very dv that the body gets, so the total is kept to the bit where m is whole.
#include "server/laws/builtin.h"

typedef struct coupling {
    uint32_t body;
    physd_fix coefficient; // N s/m; 0 once the body has been removed
    physd_fix given;
} coupling;

typedef struct medium {
    physd_fix mass;
    physd_fix3 momentum;
    coupling *couplings;
    uint32_t count;
    uint32_t *coupling_of; // by slot: 1 + its index, or 0
    uint32_t slots;
} medium;

static void read_coupling(medium *m, physd_setting entry, uint32_t index) {
    coupling *c = &m->couplings[index];
    c->body = physd_read_u32(entry, "body", PHYSD_REQUIRED, 0, m->slots - 1);
    c->coefficient = c->given = physd_read_fix(entry, "coefficient", PHYSD_REQUIRED, 0, 1e12);
    if (m->coupling_of[c->body])
        physd_refuse_setting(entry, "body", "is %u again; couple each body once", c->body);
    m->coupling_of[c->body] = index + 1;
}

static void *create(physd_setup *setup) {
    const physd_setting s = setup->settings, bodies = physd_key(s, "bodies");
    const uint32_t count = physd_read_count(bodies, 0, setup->max_bodies);
    medium *m = PHYSD_NEW(setup, medium, 1);
    if (!m)
        return NULL;
    *m = (medium){.mass = physd_read_fix(s, "mass", PHYSD_REQUIRED, 1e-6, 1e12),
                  .couplings = PHYSD_NEW(setup, coupling, count),
                  .count = count,
                  .coupling_of = PHYSD_NEW(setup, uint32_t, setup->max_bodies),
                  .slots = setup->max_bodies};
    m->momentum = physd_fix3_scale(physd_read_fix3(s, "velocity", 0, -1e5, 1e5), m->mass);
    for (uint32_t i = 0; i < count && !physd_refused(setup); i++)
        read_coupling(m, physd_item(bodies, i), i);
    return m;
}

static physd_fix3 velocity_of(const medium *m, bool *overflow) {
    physd_fix3 u;
    for (int i = 0; i < 3; i++)
        u.axis[i] = physd_fix_div_checked(m->momentum.axis[i], m->mass, overflow);
    return u;
}

static physd_law_result substep(void *self, physd_substep *step) {
    medium *m = self;
    bool overflow = false;
    const physd_fix3 u = velocity_of(m, &overflow);
    physd_fix3 momentum = m->momentum;
    for (const coupling *c = m->couplings; c < m->couplings + m->count; c++) {
        physd_law_body b;
        if (!c->coefficient || physd_get_body(step, c->body, PHYSD_PART_VELOCITY, &b) != PHYSD_OK)
            continue;
        physd_fix3 force;
        for (int i = 0; i < 3; i++)
            force.axis[i] = physd_fix_mul_checked(
                c->coefficient, physd_fix_sub(u.axis[i], b.velocity.axis[i]), &overflow);
        physd_add_force(step, c->body, force);
        const physd_fix3 change = physd_velocity_change(step, &b, force, &overflow);
        for (int i = 0; i < 3; i++)
            momentum.axis[i] = physd_fix_sub_checked(
                momentum.axis[i], physd_fix_mul_checked(b.mass, change.axis[i], &overflow),
                &overflow);
    }
    if (overflow)
        return PHYSD_LAW_OUT_OF_RANGE;
    m->momentum = momentum;
    return PHYSD_LAW_OK;
}

static void observe(const void *self, physd_sink *sink) {
    static const char *const velocity[] = {"velocity_x", "velocity_y", "velocity_z"};
    static const char *const momentum[] = {"momentum_x", "momentum_y", "momentum_z"};
    const medium *m = self;
    for (int i = 0; i < 3; i++)
        physd_observe(sink, velocity[i], physd_fix_div(m->momentum.axis[i], m->mass));
    for (int i = 0; i < 3; i++)
        physd_observe(sink, momentum[i], m->momentum.axis[i]);
}

// Whatever takes the slot next is not coupled.
static void forget_body(void *self, uint32_t slot) {
    medium *m = self;
    if (m->coupling_of[slot])
        m->couplings[m->coupling_of[slot] - 1].coefficient = 0;
}

// ---- State: the momentum, then a byte for each coupling that says whether it still holds --------

static void write_state(const void *self, physd_writer *out) {
    const medium *m = self;
    physd_put_fixes(out, m->momentum.axis, 3);
    for (uint32_t i = 0; i < m->count; i++)
        physd_put(out, &(uint8_t){m->couplings[i].coefficient == m->couplings[i].given}, 1);
}

static physd_state_verdict check_state(const void *self, physd_reader *in, size_t *expected) {
    const medium *m = self;
    *expected = sizeof m->momentum + m->count;
    if (in->size != *expected)
        return PHYSD_STATE_WRONG_LENGTH;
    for (uint32_t i = 0; i < m->count; i++) {
        const uint8_t holds = in->bytes[sizeof m->momentum + i];
        if (holds > 1 || (!holds && m->couplings[i].given == 0))
            return PHYSD_STATE_INVALID_VALUE;
    }
    return PHYSD_STATE_OK;
}

static void read_state(void *self, physd_reader *in) {
    medium *m = self;
    physd_get_fixes(in, m->momentum.axis, 3);
    for (uint32_t i = 0; i < m->count; i++)
        m->couplings[i].coefficient = in->bytes[in->at + i] ? m->couplings[i].given : 0;
}

const physd_law drag_medium_law = {
    PHYSD_LAW_HEAD,
    .kind = PHYSD_KIND('M', 'E', 'D', 'M'),
    .name = "drag_medium",
    .create = create,
    .substep = substep,
    .observe = observe,
    .forget_body = forget_body,
    .write_state = write_state,
    .check_state = check_state,
    .read_state = read_state,
};
