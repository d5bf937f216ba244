#include "tests/laws/puppet.h"

// Settings name a script by its index, so that a restored world makes the same puppet again.
static puppet scripts[256], *newest;
static uint32_t script_count;

static void *create(physd_setup *setup) {
    newest = PHYSD_NEW(setup, puppet, 1);
    *newest = scripts[physd_read_u32(setup->settings, "script", PHYSD_REQUIRED, 0, 255)];
    return newest;
}

static physd_law_result substep(void *self, physd_substep *step) {
    puppet *p = self;
    return p->act ? p->act(p, step) : PHYSD_LAW_OK;
}

static physd_step_rule step_rule(const void *self) {
    return ((const puppet *)self)->rule;
}

static uint32_t ports(const void *self, physd_port *out) {
    const puppet *p = self;
    memcpy(out, p->ports, sizeof p->ports);
    return p->port_count;
}

static void observe(const void *self, physd_sink *sink) {
    for (int i = 0; i < 8; i++)
        physd_observe(sink, (char[]){(char)('a' + i), 0}, ((const puppet *)self)->notes[i]);
}

static void write_state(const void *self, physd_writer *out) {
    physd_put_fixes(out, ((const puppet *)self)->notes, 8);
}

// The last note is never negative.
static physd_state_verdict check_state(const void *self, physd_reader *in, size_t *expected) {
    *expected = sizeof((const puppet *)self)->notes;
    if (in->size != *expected)
        return PHYSD_STATE_WRONG_LENGTH;
    in->at = 7 * sizeof(physd_fix128);
    return physd_get_fix(in) < 0 ? PHYSD_STATE_INVALID_VALUE : PHYSD_STATE_OK;
}

static void read_state(void *self, physd_reader *in) {
    physd_get_fixes(in, ((puppet *)self)->notes, 8);
}

#define PUPPET(kind_, name_)                                                                    \
    &(const physd_law) {                                                                        \
        PHYSD_LAW_HEAD, .kind = (kind_), .name = (name_), .create = create, .substep = substep, \
                        .step_rule = step_rule, .ports = ports, .observe = observe,             \
                        .write_state = write_state, .check_state = check_state,                 \
                        .read_state = read_state                                                \
    }

const physd_law *const puppet_laws[] = {PUPPET(PUPPET_KIND, "puppet"),
                                        PUPPET(OTHER_PUPPET_KIND, "other_puppet"), NULL};

physd_status rig_try_puppet(rig *r, const char *type, puppet script) {
    scripts[script_count] = script;
    return rig_try_law(r, type, "{'script': %u}", script_count++);
}

puppet *rig_puppet(rig *r, puppet script) {
    rig_accepted(r, rig_try_puppet(r, "puppet", script));
    return newest;
}
