// What PRES, FRAC and EROS share: a signed-distance collider, the loads on it, and the field
// through which they take matter out of it.
//
// They watch the loads in every substep, and cut in a tick's last one, since that is as often as
// the collider changes. Places are in metres from the corner of the field's grid.
#pragma once

#include "server/laws/double3.h"

// ---- Loads --------------------------------------------------------------------------------------

// s. A load is averaged over this time, which hides the rattle of a body on ground that gives way.
#define LOAD_SECONDS 0.1

// What one body does to the collider.
typedef struct load {
    uint32_t body;
    uint32_t asleep;
    double3 force;         // on the body, averaged, without blows
    double3 point, normal; // of the contact that bore most, in the last substep that had one
    double idle;           // seconds since then

    // Of this tick.
    double3 impulse; // all of it
    double blow;     // the impulse that stopped the body as it ran in
    double energy;   // that the blow took from it
    double work;     // load times the distance slid

    // For PRES.
    double bearable;     // the force that its dent held when it was last measured
    double age;          // seconds since then
    double uncut_volume; // the volume of a crater that has yet to be cut

    double3 velocity; // at the head of the last substep
} load;

// The direction in which the collider pushes the body.
static inline double3 load_direction(const load *l) {
    return double3_unit(l->force + l->impulse * (1 / LOAD_SECONDS));
}

// ---- The collider -------------------------------------------------------------------------------

// A box of the field's cells, with the distances at their centres and one cell further all round.
typedef struct window {
    uint32_t low[3], counts[3];
    uint32_t strides[3];
    float *distances;
} window;

typedef struct solid {
    uint32_t collider, field, max_bodies;
    physd_grid grid;
    double cell, h, dt; // m; of a substep; of a tick
    uint32_t turns;     // ticks, in which every sleeper has one

    // The state.
    double removed; // m^3
    load *loads;    // by the body's slot
    uint32_t load_count;
    uint32_t ticks; // that it has run, up to `turns`

    // Room for work.
    load *spare_loads;
    float *own_distances, *body_distances;
    struct imprint_cell *imprint_cells;
    physd_buffer *buffer; // of this substep, like the contacts
    physd_array contacts;
} solid;

// Reads the settings `collider` and `field`.
void solid_create(solid *s, physd_setup *setup);

// Takes in the last substep's contacts. If it fails, it has changed nothing. Sleepers may be many,
// and their loads are steady, so each is taken only as its turn comes, and only if they are wanted.
physd_law_result solid_watch(solid *s, physd_substep *step, bool wants_sleepers);

static inline bool is_time_to_cut(const physd_substep *step) {
    return step->index + 1 == step->count;
}

// These serve as the members of a law whose `self` begins with a solid.
uint32_t solid_ports(const void *self, physd_port *ports);
void solid_forget_body(void *self, uint32_t slot);
void solid_write_state(const void *self, physd_writer *out);
physd_state_verdict solid_check_state(const void *self, physd_reader *in, size_t *expected);
void solid_read_state(void *self, physd_reader *in);

// Whether `count` doubles that are next in a payload are small enough to compute with.
bool state_numbers_are_sound(physd_reader *in, size_t count);

// ---- Its distances ------------------------------------------------------------------------------

static inline double3 solid_place(const solid *s, physd_fix3 point) {
    return double3_from_fix(physd_fix3_sub(point, s->grid.origin));
}

static inline double3 solid_center(const solid *s, const uint32_t at[3]) {
    return (double3){at[0] + 0.5, at[1] + 0.5, at[2] + 0.5} * s->cell;
}

// As it stood when the tick began.
double solid_distance(const solid *s, physd_substep *step, double3 place);

// The cells whose centres are in a box. False if there are none.
bool window_around(const solid *s, double3 min, double3 max, window *w);

// Fills in the distances of a body. False if there is no such body.
bool window_measure(const solid *s, physd_substep *step, uint32_t body, float *room, window *w);

// The same for the collider, with what this law has cut from it in this substep.
bool window_measure_own(const solid *s, physd_substep *step, window *w);

#define FOR_EACH_CELL(at, w)                                                            \
    for (uint32_t at[3] = {0, 0, (w)->low[2]}; /* NOLINT(bugprone-macro-parentheses) */ \
         (at)[2] < (w)->low[2] + (w)->counts[2]; (at)[2]++)                             \
        for ((at)[1] = (w)->low[1]; (at)[1] < (w)->low[1] + (w)->counts[1]; (at)[1]++)  \
            for ((at)[0] = (w)->low[0]; (at)[0] < (w)->low[0] + (w)->counts[0]; (at)[0]++)

static inline float *window_at(const window *w, const uint32_t at[3]) {
    return &w->distances[(at[0] - w->low[0] + 1) + (at[1] - w->low[1] + 1) * w->strides[1] +
                         (at[2] - w->low[2] + 1) * w->strides[2]];
}

// The way in which the distances rise at a cell, as a unit vector or zero.
double3 window_normal(const window *w, const uint32_t at[3]);

static inline uint32_t solid_index(const solid *s, const uint32_t at[3]) {
    return physd_grid_index(&s->grid, at[0], at[1], at[2]);
}

// The solid fraction of a cell: 1/2 - t + t |t| / 2, for t = distance / cell within [-1, 1]. It is
// the integral of a tent filter, so its sum over the cells follows the collider's volume.
static inline double solid_share(const solid *s, double distance) {
    const double t = clamp_d(distance / s->cell, -1, 1);
    return 0.5 - t + t * fabs(t) / 2;
}

// Adds to the distance at a cell, which was `distance`.
void solid_cut(solid *s, uint32_t index, double distance, double rise);
