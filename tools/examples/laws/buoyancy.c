// An example plug-in: still water, in which bodies float. docs/writing-a-law.md goes through it.
//
//   cc -O2 -shared -fPIC $(pkg-config --cflags physd-law) buoyancy.c -o buoyancy.so
#include "physd_law.h"

typedef struct water {
    physd_fix3 min, max; // the pool; max.y is its surface
    physd_fix density;   // kg/m^3
    physd_fix drag;      // per second, on a body as dense as the water
    physd_fix displaced; // m^3, in the last substep: the only state
} water;

static void *create(physd_setup *setup) {
    const physd_setting s = setup->settings;
    water *w = PHYSD_NEW(setup, water, 1);
    if (!w)
        return NULL;
    const physd_fix level = physd_read_fix(s, "level", 0, -1e4, 1e4);
    const physd_fix reach = physd_read_fix(s, "reach", 100, 0.1, 1e4);
    w->min = physd_fix3_of(-reach, level - reach, -reach);
    w->max = physd_fix3_of(reach, level, reach);
    w->density = physd_read_fix(s, "density", 1000, 1, 20000);
    w->drag = physd_read_fix(s, "drag", 2, 0, 20);
    return w;
}

// Takes the volume to be spread evenly over the body's height, which is exact for an upright box.
static physd_fix volume_under(const water *w, const physd_law_body *b) {
    const physd_fix height = b->max.y - b->min.y;
    const physd_fix depth = physd_fix_min(w->max.y - b->min.y, height);
    return physd_fix_mul(b->volume, physd_fix_div(physd_fix_max(depth, 0), height));
}

static physd_law_result substep(void *self, physd_substep *step) {
    water *w = self;
    physd_fix displaced = 0;
    bool overflow = false;
    const physd_indices wet = physd_bodies_in(step, w->min, w->max, UINT64_MAX);
    for (uint32_t i = 0; i < wet.count; i++) {
        physd_law_body b;
        physd_get_body(step, wet.items[i], PHYSD_PART_VELOCITY | PHYSD_PART_EXTENT, &b);
        if (b.type != PHYSD_BODY_DYNAMIC)
            continue;
        // Archimedes: the water that was pushed aside pushes back with its weight.
        const physd_fix volume = volume_under(w, &b);
        const physd_fix mass = physd_fix_mul_checked(volume, w->density, &overflow);
        const physd_fix3 pull =
            physd_fix3_add(step->gravity, physd_fix3_scale(b.velocity, w->drag));
        physd_fix3 force;
        for (int axis = 0; axis < 3; axis++)
            force.axis[axis] = physd_fix_mul_checked(-pull.axis[axis], mass, &overflow);
        physd_add_force(step, wet.items[i], force);
        displaced = physd_fix_add_checked(displaced, volume, &overflow);
    }
    if (overflow)
        return PHYSD_LAW_OUT_OF_RANGE;
    w->displaced = displaced; // only now, when nothing can fail any more
    return PHYSD_LAW_OK;
}

static void observe(const void *self, physd_sink *sink) {
    physd_observe(sink, "displaced", ((const water *)self)->displaced);
}

static void write_state(const void *self, physd_writer *out) {
    physd_put_fixes(out, &((const water *)self)->displaced, 1);
}

static physd_state_verdict check_state(const void *self, physd_reader *in, size_t *expected) {
    (void)self;
    *expected = sizeof(physd_fix128);
    if (in->size != *expected)
        return PHYSD_STATE_WRONG_LENGTH;
    return physd_get_fix(in) < 0 ? PHYSD_STATE_INVALID_VALUE : PHYSD_STATE_OK;
}

static void read_state(void *self, physd_reader *in) {
    ((water *)self)->displaced = physd_get_fix(in);
}

static const physd_law buoyancy = {
    PHYSD_LAW_HEAD,
    .kind = 1,
    .name = "buoyancy",
    .create = create,
    .substep = substep,
    .observe = observe,
    .write_state = write_state,
    .check_state = check_state,
    .read_state = read_state,
};

PHYSD_EXPORT_LAWS(&buoyancy);
