#include "server/laws/solids/imprint.h"

// In cells. Distances are kept true this far from the surface, so that it can recede into them.
#define BAND 2.0

// In cells. A body lies on ground that is this close, or on a dent that is this close.
#define LEVEL 0.01
#define LOOSE 0.4

// In cells. The most that the ground gives way ahead of a body, at its points of contact.
#define LEAD 0.05

// A side that is steeper than this bears nothing, and is left alone.
#define LEAST_FACING 0.05

// The part of a window that has any cell near the surface.
static bool window_near_surface(const solid *s, const window *own, window *near) {
    double3 min = double3_all(HUGE_VAL), max = -min;
    FOR_EACH_CELL (at, own) {
        if ((double)*window_at(own, at) >= BAND * s->cell)
            continue;
        const double3 center = solid_center(s, at);
        for (int i = 0; i < 3; i++) {
            min[i] = min_d(min[i], center[i] - s->cell / 4);
            max[i] = max_d(max[i], center[i] + s->cell / 4);
        }
    }
    return window_around(s, min, max, near);
}

enum { MOST_POINTS = 32 }; // of one body's contacts

// The points that hold a body up against its load.
typedef struct supports {
    double3 points[MOST_POINTS];
    uint32_t count;
} supports;

static void find_supports(const solid *s, uint32_t body, double3 up, supports *out) {
    uint32_t at = 0;
    for (uint32_t end = s->contacts.count; at < end;) {
        const uint32_t middle = (at + end) / 2;
        if (physd_contact_at(s->contacts, middle)->body < body)
            at = middle + 1;
        else
            end = middle;
    }
    for (out->count = 0; at < s->contacts.count && out->count < MOST_POINTS; at++) {
        const physd_law_contact *c = physd_contact_at(s->contacts, at);
        if (c->body != body)
            break;
        if (double3_dot(double3_from_fix(c->normal), up) > LEAST_FACING)
            out->points[out->count++] = solid_place(s, c->point);
    }
}

// The samples within a cell and a half of a point shape the surface there.
static double nearness(const solid *s, const supports *all, double3 place) {
    double closest = HUGE_VAL;
    for (const double3 *p = all->points; p < all->points + all->count; p++) {
        const double3 offset = place - *p;
        closest = min_d(closest, double3_dot(offset, offset));
    }
    return clamp_d(2 * (BAND - sqrt(closest) / s->cell), 0, 1);
}

// A dent fits its body only roughly. So what bears is the part of the body that is in the ground as
// it was before this law cut into it, and is still near what is left.
static double bearing_area(const solid *s, const imprint_cell *d, double of_body) {
    const double cut = physd_fix_to_double(s->buffer->values[d->index]);
    const double on_surface = max_d(1 - fabs(of_body) / s->cell, 0);
    const double sunk = clamp_d(2 - (d->gap - cut) / (LEVEL * s->cell), 0, 1);
    const double near = clamp_d(2 - d->gap / (LOOSE * s->cell), 0, 1);
    return on_surface * sunk * near * d->facing * s->cell * s->cell;
}

static void take_dabs(solid *s, const load *l, const window *own, const window *body,
                      imprint *out) {
    const double3 up = load_direction(l);
    const double band = BAND * s->cell;
    supports held;
    find_supports(s, l->body, up, &held);
    FOR_EACH_CELL (at, body) {
        const double of_body = (double)*window_at(body, at), of_own = (double)*window_at(own, at);
        if (fabs(of_body) >= band || of_own >= band)
            continue;
        imprint_cell d = {solid_index(s, at), of_own, of_own + of_body,
                          -double3_dot(window_normal(body, at), up),
                          nearness(s, &held, solid_center(s, at))};
        // No body is a cell deep in: there the samples know nothing of the face of their grid.
        if (d.facing < LEAST_FACING || (d.gap < -s->cell && of_body < s->cell / 2))
            d = (imprint_cell){d.index, d.distance, .gap = band, .facing = LEAST_FACING,
                               d.nearness};
        if (d.gap < band || d.nearness > 0)
            s->imprint_cells[out->count++] = d;
        out->area += bearing_area(s, &d, of_body);
    }
}

bool imprint_take(solid *s, physd_substep *step, const load *l, imprint *out) {
    physd_law_body b;
    window own, body;
    const double3 margin = double3_all(BAND * s->cell);
    if (physd_get_body(step, l->body, PHYSD_PART_EXTENT, &b) != PHYSD_OK ||
        !window_around(s, solid_place(s, b.min) - margin, solid_place(s, b.max) + margin, &own) ||
        !window_measure_own(s, step, &own) || !window_near_surface(s, &own, &body) ||
        !window_measure(s, step, l->body, s->body_distances, &body))
        return false;
    *out = (imprint){s->imprint_cells, 0, 0};
    take_dabs(s, l, &own, &body, out);
    return out->count > 0;
}

// What a cell's distance rises by when the body moves along its load. The grid cannot take the form
// of an edge, and would leave a body hanging on the rim of its dent. So the ground also gives way
// around the points that really bear, and a little ahead, since they take turns.
static double rise_for(const solid *s, const imprint_cell *d, double push) {
    const double at_point = push + min_d(2 * push, LEAD * s->cell);
    return max_d(max_d(push * d->facing - d->gap, d->nearness * at_point), 0);
}

static double displaced(const solid *s, const imprint *mark, double push) {
    double cells = 0;
    for (const imprint_cell *d = mark->imprint_cells; d < mark->imprint_cells + mark->count; d++) {
        const double rise = rise_for(s, d, push);
        if (rise > 0)
            cells += solid_share(s, d->distance) - solid_share(s, d->distance + rise);
    }
    return cells * s->cell * s->cell * s->cell;
}

// The push is bracketed, and the two ends blended, so that the least volume is still cut exactly.
double imprint_press(solid *s, const imprint *mark, double volume, double depth) {
    enum { HALVINGS = 12 };
    double short_of = 0, past = min_d(depth, s->cell / 2);
    for (const imprint_cell *d = mark->imprint_cells; d < mark->imprint_cells + mark->count; d++)
        short_of = min_d(short_of, d->gap / d->facing);
    double less = 0, more = displaced(s, mark, past);
    for (int i = 0; i < HALVINGS && more > volume; i++) {
        const double push = (short_of + past) / 2, found = displaced(s, mark, push);
        *(found < volume ? &short_of : &past) = push;
        *(found < volume ? &less : &more) = found;
    }
    const double blend = more > volume ? (volume - less) / (more - less) : 1, before = s->removed;
    for (const imprint_cell *d = mark->imprint_cells; d < mark->imprint_cells + mark->count; d++) {
        const double rise = (1 - blend) * rise_for(s, d, short_of) + blend * rise_for(s, d, past);
        if (rise > 0)
            solid_cut(s, d->index, d->distance, rise);
    }
    return s->removed - before;
}
