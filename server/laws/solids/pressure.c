// PRES: ground that gives way for good where the pressure on it passes its yield.
//
// A load F on an area A sinks at v (1 - Y A / F), so it stops where its dent has grown wide enough
// to bear it. A blow of energy E makes a crater of volume E / Y.
#include "server/laws/builtin.h"
#include "server/laws/solids/imprint.h"

// A load sinks only while it is this much over the yield. It would else creep on, awake, for ever.
#define OVERLOAD 1.02

// s. How often the bed of a body that was light enough for it, is measured again.
#define RECHECK_SECONDS 0.1

typedef struct pressure {
    solid ground;
    double yield; // Pa
    double speed; // m/s
} pressure;

static void *create(physd_setup *setup) {
    pressure *p = PHYSD_NEW(setup, pressure, 1);
    if (!p)
        return NULL;
    solid_create(&p->ground, setup);
    p->yield = physd_read_double(setup->settings, "yield_pressure", PHYSD_REQUIRED, 1e-3, 1e12);
    p->speed = physd_read_double(setup->settings, "sink_speed", 0.05, 1e-6, 0.25);
    return p;
}

// The grid cannot show a contact that is narrower than two cells.
static double least_bearable(const pressure *p) {
    return p->yield * 4 * p->ground.cell * p->ground.cell;
}

static bool may_give_way(const pressure *p, const load *l) {
    const bool is_known = l->age < RECHECK_SECONDS;
    const double bearable = max_d(is_known ? l->bearable : 0, least_bearable(p));
    return l->uncut_volume > 0 || double3_length(l->force) > OVERLOAD * bearable ||
           l->blow > bearable * p->ground.h;
}

static void yield_under(pressure *p, physd_substep *step, load *l) {
    solid *s = &p->ground;
    imprint mark;
    l->age = min_d(l->age + s->dt, RECHECK_SECONDS);
    if (l->idle >= s->dt || !may_give_way(p, l))
        return;
    const double force = double3_length(l->force);
    const bool in_grid = imprint_take(s, step, l, &mark);
    l->age = 0;
    l->bearable = in_grid ? max_d(p->yield * mark.area, least_bearable(p)) : force;
    if (!in_grid) {
        l->uncut_volume = 0;
        return;
    }
    if (l->blow > l->bearable * s->h)
        l->uncut_volume += l->energy / p->yield;
    if (l->uncut_volume >
        0) { // a deep crater takes several ticks, in which the body follows it down
        const double cut = imprint_press(s, &mark, l->uncut_volume, HUGE_VAL);
        l->uncut_volume = cut > 0 && cut < 0.99 * l->uncut_volume ? l->uncut_volume - cut : 0;
    } else if (force > OVERLOAD * l->bearable) {
        imprint_press(s, &mark, HUGE_VAL, p->speed * s->dt * (1 - l->bearable / force));
    }
}

static physd_law_result substep(void *self, physd_substep *step) {
    pressure *p = self;
    // Only one that slept before the law came can be too heavy: any later change wakes it.
    const physd_law_result result =
        solid_watch(&p->ground, step, p->ground.ticks < p->ground.turns);
    for (uint32_t i = 0; !result && is_time_to_cut(step) && i < p->ground.load_count; i++)
        yield_under(p, step, &p->ground.loads[i]);
    return result;
}

static void observe(const void *self, physd_sink *sink) {
    const pressure *p = self;
    const solid *s = &p->ground;
    uint32_t sinking = 0;
    for (const load *l = s->loads; l < s->loads + s->load_count; l++)
        sinking += l->uncut_volume > 0 ||
                   double3_length(l->force) > OVERLOAD * max_d(l->bearable, least_bearable(p));
    physd_observe(sink, "removed_volume", physd_fix_from_double(s->removed));
    physd_observe(sink, "sinking", physd_fix_from_int(sinking));
}

const physd_law pressure_law = {
    PHYSD_LAW_HEAD,
    .kind = PHYSD_KIND('P', 'R', 'E', 'S'),
    .name = "pressure",
    .create = create,
    .substep = substep,
    .ports = solid_ports,
    .observe = observe,
    .forget_body = solid_forget_body,
    .write_state = solid_write_state,
    .check_state = solid_check_state,
    .read_state = solid_read_state,
};
