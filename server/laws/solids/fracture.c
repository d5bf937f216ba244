// FRAC: a brittle slab that cracks under a load, and then lets it through.
//
// A slab of thickness t and strength s takes a bending moment of m = s t^2 / 6 for each metre. By
// yield-line theory a point load of 2 pi m breaks it, however wide it is, along a fan of cracks.
// They run out past the body, and then the wedges between them break off.
#include "server/laws/builtin.h"
#include "server/laws/solids/solid.h"

enum {
    CRACKS = 6,     // in a fan
    MOST_FANS = 64, // that grow at once; any other overload waits for its turn
};

// In cells. A narrower crack could pass between the samples.
#define CRACK_HALF_WIDTH 0.6

typedef struct fan {
    double3 center; // on the surface
    double3 up;     // out of the slab
    double3 first;  // the way of the first crack
    double thickness;
    double reach;  // of the hole, to the middle of its sides
    double length; // of the cracks so far
} fan;

typedef struct fracture {
    solid slab;
    double strength; // Pa
    double speed;    // m/s
    struct fans {
        uint32_t growing, finished;
        fan all[MOST_FANS];
    } fans;
} fracture;

static void *create(physd_setup *setup) {
    fracture *f = PHYSD_NEW(setup, fracture, 1);
    if (!f)
        return NULL;
    solid_create(&f->slab, setup);
    f->strength = physd_read_double(setup->settings, "strength", PHYSD_REQUIRED, 1e-3, 1e12);
    f->speed = physd_read_double(setup->settings, "crack_speed", 5, 1e-3, 1e4);
    return f;
}

// ---- Starting -----------------------------------------------------------------------------------

// The length of the first stretch of solid below a place on the surface, or at least `enough`.
static double thickness_below(const solid *s, physd_substep *step, double3 top, double3 up,
                              double enough) {
    enum { ABOVE = 2, MOST_STEPS = 1 << 13 }; // cells
    double thickness = 0, last = s->cell;
    for (int i = -ABOVE; thickness < enough && i < MOST_STEPS; i++) {
        const double next = solid_distance(s, step, top - up * (i * s->cell));
        if (next < 0 || last < 0)
            thickness += s->cell * (min_d(next, 0) + min_d(last, 0)) / -(fabs(next) + fabs(last));
        if (next >= 0 && (thickness > 0 || i >= ABOVE))
            break;
        last = next;
    }
    return thickness;
}

static double3 any_across(double3 up) {
    return double3_unit(
        double3_across(fabs(up[0]) < 0.7 ? (double3){1, 0, 0} : (double3){0, 0, 1}, up));
}

// The greatest of a few soundings, since an edge is rounded off, and thin only for that reason.
static double thickness_at(const solid *s, physd_substep *step, double3 top, double3 up,
                           double enough) {
    const double3 u = any_across(up), v = double3_cross(up, u);
    double thickness = thickness_below(s, step, top, up, enough);
    for (int i = 0; i < 4 && thickness < enough; i++) {
        const double3 beside = top + (i < 2 ? u : v) * ((i % 2 ? -1.5 : 1.5) * s->cell);
        thickness = max_d(thickness, thickness_below(s, step, beside, up, enough));
    }
    return thickness;
}

static bool is_in_a_fan(const fracture *f, double3 place) {
    for (const fan *c = f->fans.all; c < f->fans.all + f->fans.growing; c++)
        if (double3_length(place - c->center) < c->reach + c->thickness)
            return true;
    return false;
}

static bool is_in_grid(const solid *s, double3 place) {
    return window_around(s, place - double3_all(s->cell), place + double3_all(s->cell),
                         &(window){0});
}

// Any direction will do for the first crack, so long as each run picks the same.
static double3 way_for(const physd_substep *step, uint32_t body, double3 up) {
    const uint64_t bits = (step->tick + ((uint64_t)body << 32)) * 0x9e3779b97f4a7c15U;
    const double3 u = any_across(up);
    return double3_unit(u + double3_cross(up, u) * ((double)(bits >> 48) / 0x1p15 - 1));
}

// The slab bends under the part of the load that is across it, so a shove along it breaks nothing.
static void judge(fracture *f, physd_substep *step, const load *l) {
    const solid *s = &f->slab;
    if (l->idle >= s->dt || f->fans.growing == MOST_FANS || !is_in_grid(s, l->point) ||
        is_in_a_fan(f, l->point))
        return;
    const double3 up = l->normal;
    const double force = double3_dot(l->force, up) + l->blow / LOAD_SECONDS;
    const double needed = sqrt(3 * max_d(force, 0) / (M_PI * f->strength));
    const double thickness = thickness_at(s, step, l->point, up, needed);
    physd_law_body b;
    if (thickness >= needed || thickness == 0 ||
        physd_get_body(step, l->body, PHYSD_PART_EXTENT, &b) != PHYSD_OK)
        return;
    const double3 min = solid_place(s, b.min), size = solid_place(s, b.max) - min;
    const double3 to_middle = min + size * 0.5 - l->point;
    f->fans.all[f->fans.growing++] = (fan){
        .center = l->point + double3_across(to_middle, up),
        .up = up,
        .first = way_for(step, l->body, up),
        .thickness = thickness,
        .reach = double3_length(size) / 2 + s->cell,
    };
}

// ---- Growing ------------------------------------------------------------------------------------

#define COS_30 0.8660254037844386

// In the plane of a fan, from a point that is `x` along its first crack and `y` across it.
static double distance_to_cut(const fan *c, double x, double y, double half_width, bool is_open) {
    double to_cracks = HUGE_VAL, to_hole = -HUGE_VAL;
    for (int i = 0; i < CRACKS; i++) {
        const double beyond = x - clamp_d(x, 0, c->length), turned = x / 2 + y * COS_30;
        to_cracks = min_d(to_cracks, sqrt(beyond * beyond + y * y) - half_width);
        to_hole = max_d(to_hole, x * COS_30 + y / 2 - c->reach);
        y = y / 2 - x * COS_30;
        x = turned;
    }
    return is_open ? min_d(to_cracks, to_hole) : to_cracks;
}

// Returns whether the wedges have broken off.
static bool grow(fracture *f, physd_substep *step, fan *c) {
    solid *s = &f->slab;
    // The cracks run on a little way past the corners of the hole.
    const double full = c->reach / COS_30 + 2 * s->cell, band = 2 * s->cell;
    c->length = min_d(c->length + f->speed * s->dt, full);
    const bool is_open = c->length == full;
    const double3 middle = c->center - c->up * (c->thickness / 2);
    const double3 side = double3_cross(c->up, c->first);
    const double depth = c->thickness / 2 + band;
    double3 half = {0};
    for (int i = 0; i < 3; i++) {
        const double along = min_d(fabs(c->up[i]), 1);
        half[i] = depth * along + (c->length + s->cell) * sqrt(1 - along * along) + band;
    }
    window w;
    if (!window_around(s, middle - half, middle + half, &w) || !window_measure_own(s, step, &w))
        return is_open;
    FOR_EACH_CELL (at, &w) {
        const double3 offset = solid_center(s, at) - middle;
        const double distance = (double)*window_at(&w, at);
        const double to_cut =
            max_d(distance_to_cut(c, double3_dot(offset, c->first), double3_dot(offset, side),
                                  CRACK_HALF_WIDTH * s->cell, is_open),
                  fabs(double3_dot(offset, c->up)) - depth);
        // The least rise leaves alone what an earlier tick has cut, but for rounding.
        if (to_cut < band && -to_cut - distance > 1e-3 * s->cell)
            solid_cut(s, solid_index(s, at), distance, -to_cut - distance);
    }
    return is_open;
}

static physd_law_result substep(void *self, physd_substep *step) {
    fracture *f = self;
    const physd_law_result result = solid_watch(&f->slab, step, true);
    if (result != PHYSD_LAW_OK || !is_time_to_cut(step))
        return result;
    for (uint32_t i = 0; i < f->slab.load_count; i++)
        judge(f, step, &f->slab.loads[i]);
    uint32_t growing = 0;
    for (fan *c = f->fans.all; c < f->fans.all + f->fans.growing; c++)
        if (grow(f, step, c))
            f->fans.finished++;
        else
            f->fans.all[growing++] = *c;
    f->fans.growing = growing;
    return PHYSD_LAW_OK;
}

static void observe(const void *self, physd_sink *sink) {
    const fracture *f = self;
    physd_observe(sink, "removed_volume", physd_fix_from_double(f->slab.removed));
    physd_observe(sink, "cracking", physd_fix_from_int(f->fans.growing));
    physd_observe(sink, "holes", physd_fix_from_int(f->fans.finished));
}

static void forget_body(void *self, uint32_t slot) {
    fracture *f = self;
    solid_forget_body(self, slot);
    if (slot == f->slab.collider)
        f->fans.growing = 0;
}

// ---- State: the two counts and the fans that grow, then the solid's -----------------------------

enum { FAN_NUMBERS = 3 * 3 + 3 };

static void write_state(const void *self, physd_writer *out) {
    const struct fans *fans = &((const fracture *)self)->fans;
    physd_put(out, &fans->growing, sizeof fans->growing);
    physd_put(out, &fans->finished, sizeof fans->finished);
    for (const fan *c = fans->all; c < fans->all + fans->growing; c++) {
        double3_put(out, c->center);
        double3_put(out, c->up);
        double3_put(out, c->first);
        double3_put(out, (double3){c->thickness, c->reach, c->length});
    }
    solid_write_state(self, out);
}

static physd_state_verdict check_state(const void *self, physd_reader *in, size_t *expected) {
    uint32_t counts[2];
    physd_get(in, counts, sizeof counts);
    if (counts[0] > MOST_FANS)
        return PHYSD_STATE_INVALID_VALUE;
    const bool sound = state_numbers_are_sound(in, (size_t)counts[0] * FAN_NUMBERS);
    const physd_state_verdict rest = solid_check_state(self, in, expected);
    return rest == PHYSD_STATE_OK && !sound ? PHYSD_STATE_INVALID_VALUE : rest;
}

static void read_state(void *self, physd_reader *in) {
    struct fans *fans = &((fracture *)self)->fans;
    physd_get(in, &fans->growing, sizeof fans->growing);
    physd_get(in, &fans->finished, sizeof fans->finished);
    for (fan *c = fans->all; c < fans->all + fans->growing; c++) {
        c->center = double3_get(in);
        c->up = double3_get(in);
        c->first = double3_get(in);
        const double3 sizes = double3_get(in);
        c->thickness = sizes[0], c->reach = sizes[1], c->length = sizes[2];
    }
    solid_read_state(self, in);
}

const physd_law fracture_law = {
    PHYSD_LAW_HEAD,
    .kind = PHYSD_KIND('F', 'R', 'A', 'C'),
    .name = "fracture",
    .create = create,
    .substep = substep,
    .ports = solid_ports,
    .observe = observe,
    .forget_body = forget_body,
    .write_state = write_state,
    .check_state = check_state,
    .read_state = read_state,
};
