// Following the load of each body on the collider, and saving those loads.
#include "server/laws/solids/solid.h"

// m/s. A body that runs in faster strikes a blow. One that settles into its dent is far slower.
#define BLOW_SPEED 0.5

// m/s. What slides slower is only trembling, and would otherwise wear its bed and never sleep.
#define SLIDING_SPEED 0.01

// s. By then the average of a load that has gone is under a tenth of what it was.
#define FORGET_SECONDS 0.25

// Returns the impulse of the load's contacts, which start at `*next`.
static double3 take_contacts(const solid *s, load *l, physd_array contacts, uint32_t *next) {
    double3 total = {0};
    physd_fix most = 0;
    for (; *next < contacts.count && physd_contact_at(contacts, *next)->body == l->body; ++*next) {
        const physd_law_contact *c = physd_contact_at(contacts, *next);
        const double impulse = physd_fix_to_double(c->impulse);
        const double slip = double3_length(double3_from_fix(c->slip));
        total += double3_from_fix(c->normal) * impulse;
        total += double3_from_fix(c->friction_impulse);
        l->work += slip > SLIDING_SPEED ? impulse * slip : 0;
        l->asleep = c->asleep;
        if (c->impulse > most) {
            most = c->impulse;
            l->point = solid_place(s, c->point);
            l->normal = double3_from_fix(c->normal);
        }
    }
    return total;
}

// An impulse J that slows a body from u to v takes the energy J (u + v) / 2. Of a body that has
// just arrived, u follows from J; of any other it was seen, since J may be a whole stack's weight.
static bool take_blow(load *l, physd_substep *step, double3 impulse, bool was_touching) {
    physd_law_body b;
    if (physd_get_body(step, l->body, PHYSD_PART_VELOCITY, &b) != PHYSD_OK || b.mass == 0)
        return false;
    const double3 velocity = double3_from_fix(b.velocity), way = double3_unit(impulse);
    const double size = double3_length(impulse), after = -double3_dot(velocity, way);
    const double before =
        was_touching ? -double3_dot(l->velocity, way) : after + size / physd_fix_to_double(b.mass);
    l->velocity = velocity;
    if (before < BLOW_SPEED || before - after < BLOW_SPEED / 2)
        return false;
    l->blow += size;
    l->energy += size * max_d(before + after, 0) / 2;
    return true;
}

static void follow(const solid *s, physd_substep *step, load *l, double3 impulse) {
    const bool touches = double3_dot(impulse, impulse) > 0;
    l->impulse += impulse;
    if (l->asleep) {
        l->force = impulse * (1 / s->h);
        l->velocity = (double3){0};
    } else if (!touches || !take_blow(l, step, impulse, l->idle == 0)) {
        l->force += (impulse * (1 / s->h) - l->force) * (s->h / (LOAD_SECONDS + s->h));
    }
    l->idle = touches ? 0 : l->idle + s->h;
}

// Merges the contacts into the loads, both of which go by slot.
physd_law_result solid_watch(solid *s, physd_substep *step, bool wants_sleepers) {
    if (physd_get_buffer(step, s->field, &s->buffer) != PHYSD_OK)
        return PHYSD_LAW_INVALID_STATE;
    const uint32_t period = wants_sleepers && is_time_to_cut(step) ? s->turns : 0;
    const physd_array contacts = s->contacts = physd_contacts_by_turns(step, s->collider, period);
    s->ticks += is_time_to_cut(step) && s->ticks < s->turns;
    load *const merged = s->spare_loads;
    uint32_t count = 0;
    for (uint32_t old = 0, next = 0; old < s->load_count || next < contacts.count;) {
        const uint32_t body =
            next < contacts.count ? physd_contact_at(contacts, next)->body : UINT32_MAX;
        load *l = &merged[count];
        *l = old < s->load_count && s->loads[old].body <= body ? s->loads[old++]
                                                               : (load){.body = body, .idle = s->h};
        if (step->index == 0) {
            l->impulse = (double3){0};
            l->blow = l->energy = l->work = 0;
        }
        follow(s, step, l, take_contacts(s, l, contacts, &next));
        count += l->asleep ? l->idle == 0 : l->idle < FORGET_SECONDS || !is_time_to_cut(step);
    }
    s->spare_loads = s->loads;
    s->loads = merged;
    s->load_count = count;
    return PHYSD_LAW_OK;
}

void solid_forget_body(void *self, uint32_t slot) {
    solid *s = self;
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->load_count && slot != s->collider; i++)
        if (s->loads[i].body != slot)
            s->loads[count++] = s->loads[i];
    s->load_count = count;
}

// ---- State: the volume removed, the ticks, the number of loads, and the loads -------------------

// A load is saved as its slot, whether it sleeps, and these doubles.
static const struct {
    size_t offset, count;
} saved[] = {
    {offsetof(load, force), 3},  {offsetof(load, point), 3},        {offsetof(load, normal), 3},
    {offsetof(load, idle), 1},   {offsetof(load, impulse), 3},      {offsetof(load, blow), 1},
    {offsetof(load, energy), 1}, {offsetof(load, work), 1},         {offsetof(load, bearable), 1},
    {offsetof(load, age), 1},    {offsetof(load, uncut_volume), 1}, {offsetof(load, velocity), 3},
};

enum {
    SAVED_MEMBERS = sizeof saved / sizeof *saved,
    LOAD_NUMBERS = 22,
    LOAD_BYTES = 2 * sizeof(uint32_t) + LOAD_NUMBERS * sizeof(double),
};

void solid_write_state(const void *self, physd_writer *out) {
    const solid *s = self;
    physd_put(out, &s->removed, sizeof s->removed);
    physd_put(out, &s->ticks, sizeof s->ticks);
    physd_put(out, &s->load_count, sizeof s->load_count);
    for (const load *l = s->loads; l < s->loads + s->load_count; l++) {
        physd_put(out, &l->body, sizeof l->body);
        physd_put(out, &l->asleep, sizeof l->asleep);
        for (size_t i = 0; i < SAVED_MEMBERS; i++)
            physd_put(out, (const char *)l + saved[i].offset, saved[i].count * sizeof(double));
    }
}

bool state_numbers_are_sound(physd_reader *in, size_t count) {
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        double number;
        physd_get(in, &number, sizeof number);
        sound &= fabs(number) < 1e60;
    }
    return sound;
}

physd_state_verdict solid_check_state(const void *self, physd_reader *in, size_t *expected) {
    const solid *s = self;
    bool sound = state_numbers_are_sound(in, 1);
    uint32_t ticks, count;
    physd_get(in, &ticks, sizeof ticks);
    sound &= ticks <= s->turns;
    physd_get(in, &count, sizeof count);
    *expected = in->at + (size_t)count * LOAD_BYTES;
    if (in->size != *expected)
        return PHYSD_STATE_WRONG_LENGTH;
    for (uint32_t i = 0, lowest = 0; i < count; i++) {
        uint32_t head[2];
        physd_get(in, head, sizeof head);
        sound &= head[0] >= lowest && head[0] < s->max_bodies && head[1] <= 1;
        sound &= state_numbers_are_sound(in, LOAD_NUMBERS);
        lowest = head[0] + 1;
    }
    return sound ? PHYSD_STATE_OK : PHYSD_STATE_INVALID_VALUE;
}

void solid_read_state(void *self, physd_reader *in) {
    solid *s = self;
    physd_get(in, &s->removed, sizeof s->removed);
    physd_get(in, &s->ticks, sizeof s->ticks);
    physd_get(in, &s->load_count, sizeof s->load_count);
    for (load *l = s->loads; l < s->loads + s->load_count; l++) {
        *l = (load){0};
        physd_get(in, &l->body, sizeof l->body);
        physd_get(in, &l->asleep, sizeof l->asleep);
        for (size_t i = 0; i < SAVED_MEMBERS; i++)
            physd_get(in, (char *)l + saved[i].offset, saved[i].count * sizeof(double));
    }
}
