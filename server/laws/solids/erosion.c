// EROS: what slides over the collider, or flows past it, wears it away.
//
// Sliding removes the volume k F s, for a load F and a distance s (Archard's law). A flow of speed
// u along the surface shears it with t = r c u^2, and the surface recedes at e (t - t0).
#include "server/laws/builtin.h"
#include "server/laws/solids/imprint.h"

// s. The flow is slow work, so each tick does a share of the grid, and gets round in this time.
#define ROUND_SECONDS 0.1

typedef struct flow {
    double erodibility;     // m/s for each Pa; 0 for no flow
    double critical_stress; // Pa
    double drag;            // kg/m^3: the density times the drag coefficient
    double3 velocity;       // everywhere; the fields add to it
    uint32_t fields[3], field_count;
} flow;

typedef struct erosion {
    solid bed;
    double wear; // m^3 for each N m
    flow flow;
    uint32_t round_ticks;
} erosion;

static bool grids_are_equal(const physd_grid *a, const physd_grid *b) {
    return a->cell == b->cell && memcmp(&a->origin, &b->origin, sizeof a->origin) == 0 &&
           memcmp(a->counts, b->counts, sizeof a->counts) == 0;
}

static void read_flow(erosion *e, physd_setting s) {
    flow *f = &e->flow;
    f->erodibility = physd_read_double(s, "erodibility", PHYSD_REQUIRED, 1e-15, 1e3);
    f->critical_stress = physd_read_double(s, "critical_stress", 0, 0, 1e12);
    f->drag = physd_read_double(s, "density", 1000, 1e-3, 1e6);
    f->drag *= physd_read_double(s, "drag_coefficient", 0.005, 1e-6, 1e3);
    f->velocity = double3_read(s, "velocity", 0, 1e5);
    const physd_setting fields = physd_key(s, "fields");
    f->field_count = physd_given(fields, NULL) ? physd_read_count(fields, 3, 3) : 0;
    if (f->field_count == 0 && !physd_given(s, "velocity"))
        physd_refuse_setting(s, NULL, "needs a velocity, or fields that hold one");
    for (uint32_t i = 0; i < f->field_count; i++) {
        const physd_field *field = physd_read_field(physd_item(fields, i), NULL, PHYSD_FIELD_GRID);
        f->fields[i] = field->id;
        if (field->id == e->bed.field || !grids_are_equal(&field->grid, &e->bed.grid))
            physd_refuse_setting(physd_item(fields, i), NULL,
                                 "must be another field on the grid of field %u (got %u)",
                                 e->bed.field, field->id);
    }
}

static void *create(physd_setup *setup) {
    const physd_setting s = setup->settings;
    erosion *e = PHYSD_NEW(setup, erosion, 1);
    if (!e)
        return NULL;
    solid_create(&e->bed, setup);
    const bool flows = physd_given(s, "flow");
    e->wear = physd_read_double(s, "wear", flows ? 0 : PHYSD_REQUIRED, 0, 1);
    if (flows)
        read_flow(e, physd_key(s, "flow"));
    e->round_ticks = (uint32_t)max_d(ROUND_SECONDS * setup->rate_hz, 1);
    return e;
}

static uint32_t ports(const void *self, physd_port *out) {
    const flow *f = &((const erosion *)self)->flow;
    uint32_t count = solid_ports(self, out);
    for (uint32_t i = 0; i < f->field_count; i++)
        out[count++] = (physd_port){f->fields[i], PHYSD_ACCESS_READ_COMMITTED};
    return count;
}

// ---- The flow -----------------------------------------------------------------------------------

// In the cell that holds a place, or is nearest to it.
static double3 velocity_at(const erosion *e, const physd_field *const fields[3], double3 place) {
    uint32_t at[3];
    for (int i = 0; i < 3; i++)
        at[i] = (uint32_t)clamp_d(place[i] / e->bed.cell, 0, e->bed.grid.counts[i] - 1);
    double3 velocity = e->flow.velocity;
    for (uint32_t i = 0; i < 3 && fields[i]; i++)
        velocity[i] += physd_fix_to_double(fields[i]->values[solid_index(&e->bed, at)]);
    return velocity;
}

// Each cell rises by what the surface nearest to it recedes, so the distances stay distances. The
// flow is taken a cell off that surface, since a fluid may well stand still inside the solid.
static void erode_by_flow(erosion *e, physd_substep *step, const physd_field *const fields[3]) {
    solid *s = &e->bed;
    const uint64_t share = step->tick % e->round_ticks, layers = s->grid.counts[2];
    const uint32_t first = (uint32_t)(share * layers / e->round_ticks);
    const uint32_t end = (uint32_t)((share + 1) * layers / e->round_ticks);
    window w = {.low = {0, 0, first},
                .counts = {s->grid.counts[0], s->grid.counts[1], end - first}};
    if (first == end || !window_measure_own(s, step, &w))
        return;
    const double seconds = e->round_ticks * s->dt;
    FOR_EACH_CELL (at, &w) {
        const double distance = (double)*window_at(&w, at);
        const double3 normal = window_normal(&w, at);
        const double3 off = solid_center(s, at) + normal * (s->cell - distance);
        const double3 along = double3_across(velocity_at(e, fields, off), normal);
        const double excess = e->flow.drag * double3_dot(along, along) - e->flow.critical_stress;
        if (excess > 0)
            solid_cut(s, solid_index(s, at), distance,
                      min_d(e->flow.erodibility * excess * seconds, s->cell / 2));
    }
}

// ---- The law ------------------------------------------------------------------------------------

static physd_law_result substep(void *self, physd_substep *step) {
    erosion *e = self;
    solid *s = &e->bed;
    const physd_field *fields[3] = {0};
    for (uint32_t i = 0; i < e->flow.field_count; i++)
        if (physd_get_field(step, e->flow.fields[i], &fields[i]) != PHYSD_OK)
            return PHYSD_LAW_INVALID_STATE;
    const physd_law_result result = solid_watch(s, step, false);
    if (result != PHYSD_LAW_OK || !is_time_to_cut(step))
        return result;
    for (const load *l = s->loads; l < s->loads + s->load_count; l++) {
        imprint mark;
        if (e->wear * l->work > 0 && imprint_take(s, step, l, &mark))
            imprint_press(s, &mark, e->wear * l->work, HUGE_VAL);
    }
    if (e->flow.erodibility > 0)
        erode_by_flow(e, step, fields);
    return PHYSD_LAW_OK;
}

static void observe(const void *self, physd_sink *sink) {
    physd_observe(sink, "removed_volume", physd_fix_from_double(((const solid *)self)->removed));
}

const physd_law erosion_law = {
    PHYSD_LAW_HEAD,
    .kind = PHYSD_KIND('E', 'R', 'O', 'S'),
    .name = "erosion",
    .create = create,
    .substep = substep,
    .ports = ports,
    .observe = observe,
    .forget_body = solid_forget_body,
    .write_state = solid_write_state,
    .check_state = solid_check_state,
    .read_state = solid_read_state,
};
