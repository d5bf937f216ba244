// Setting a solid up, measuring its distances and cutting into it.
#include "server/laws/solids/solid.h"

#include "server/laws/solids/imprint.h"

void solid_create(solid *s, physd_setup *setup) {
    s->collider =
        physd_read_u32(setup->settings, "collider", PHYSD_REQUIRED, 0, setup->max_bodies - 1);
    const physd_field *field = physd_read_field(setup->settings, "field", PHYSD_FIELD_GRID);
    s->field = field->id;
    s->grid = field->grid;
    s->cell = physd_fix_to_double(field->grid.cell);
    s->h = physd_fix_to_double(setup->h);
    s->dt = s->h * setup->substeps;
    s->turns = setup->rate_hz / 4 + 1;
    s->max_bodies = setup->max_bodies;
    if (field->mode != PHYSD_FIELD_REPLACE)
        physd_refuse_setting(setup->settings, "field",
                             "must be a replace field, which keeps what has been cut (got %u, a "
                             "sum field)",
                             field->id);
    if (physd_refused(setup))
        return;
    const uint32_t *counts = s->grid.counts;
    const size_t padded = ((size_t)counts[0] + 2) * (counts[1] + 2) * (counts[2] + 2);
    s->loads = PHYSD_NEW(setup, load, s->max_bodies);
    s->spare_loads = PHYSD_NEW(setup, load, s->max_bodies);
    s->own_distances = PHYSD_NEW(setup, float, padded);
    s->body_distances = PHYSD_NEW(setup, float, padded);
    s->imprint_cells = PHYSD_NEW(setup, imprint_cell, field->count);
}

uint32_t solid_ports(const void *self, physd_port *ports) {
    ports[0] = (physd_port){((const solid *)self)->field, PHYSD_ACCESS_WRITE};
    return 1;
}

double solid_distance(const solid *s, physd_substep *step, double3 place) {
    physd_grid one = {s->grid.origin, s->grid.cell, {1, 1, 1}};
    for (int i = 0; i < 3; i++)
        one.origin.axis[i] =
            physd_fix_add(one.origin.axis[i], physd_fix_from_double(place[i] - s->cell / 2));
    float distance;
    return physd_distances(step, s->collider, &one, &distance) == PHYSD_OK ? (double)distance
                                                                           : s->cell;
}

bool window_around(const solid *s, double3 min, double3 max, window *w) {
    for (int i = 0; i < 3; i++) {
        const double low = clamp_d(ceil(min[i] / s->cell - 0.5), 0, s->grid.counts[i]);
        const double end = clamp_d(floor(max[i] / s->cell + 0.5), 0, s->grid.counts[i]);
        if (end <= low)
            return false;
        w->low[i] = (uint32_t)low;
        w->counts[i] = (uint32_t)(end - low);
    }
    return true;
}

bool window_measure(const solid *s, physd_substep *step, uint32_t body, float *room, window *w) {
    physd_grid padded = s->grid;
    for (int i = 0; i < 3; i++) {
        padded.origin.axis[i] += s->grid.cell * ((int64_t)w->low[i] - 1);
        padded.counts[i] = w->counts[i] + 2;
        w->strides[i] = i ? w->strides[i - 1] * padded.counts[i - 1] : 1;
    }
    w->distances = room;
    return physd_distances(step, body, &padded, room) == PHYSD_OK;
}

bool window_measure_own(const solid *s, physd_substep *step, window *w) {
    if (!window_measure(s, step, s->collider, s->own_distances, w))
        return false;
    const physd_fix *cut = s->buffer->values, *committed = s->buffer->field->values;
    FOR_EACH_CELL (at, w) {
        const uint32_t i = solid_index(s, at);
        if (s->buffer->marked_count > 0 && cut[i] != committed[i])
            *window_at(w, at) += (float)physd_fix_to_double(physd_fix_sub(cut[i], committed[i]));
    }
    return true;
}

double3 window_normal(const window *w, const uint32_t at[3]) {
    const float *middle = window_at(w, at);
    double3 slope = {0};
    for (int i = 0; i < 3; i++)
        slope[i] = (double)*(middle + w->strides[i]) - (double)*(middle - w->strides[i]);
    return double3_unit(slope);
}

void solid_cut(solid *s, uint32_t index, double distance, double rise) {
    physd_fix *sample = physd_sample(s->buffer, index);
    *sample = physd_fix_add(*sample, physd_fix_from_double(rise));
    s->removed +=
        (solid_share(s, distance) - solid_share(s, distance + rise)) * s->cell * s->cell * s->cell;
}
