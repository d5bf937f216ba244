#include "proto/sdf_rules.h"

#include "proto/definitions.h"
#include "proto/error.h"
#include "proto/limit.h"
#include "proto/schema.h"

static bool is_zero(physd_vec3 v) {
    return v.x == 0 && v.y == 0 && v.z == 0;
}

void sdf_counts_for_size(const physd_shape_def *def, double counts[3]) {
    const float size[3] = {def->size.x, def->size.y, def->size.z};
    for (uint32_t axis = 0; axis < 3; axis++)
        counts[axis] = (uint32_t)((double)size[axis] / (double)def->spacing - SDF_CELL_SLACK) + 1;
}

physd_status check_sdf_grid(const double counts[3], float spacing, physd_error *error) {
    double longest = 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        longest = counts[axis] > longest ? counts[axis] : longest;
    if (longest > LIMIT_SDF_SIDE || counts[0] * counts[1] * counts[2] > LIMIT_SDF_SAMPLES)
        return error_set(error, PHYSD_INVALID,
                         "spacing of %g makes a grid of %.0f by %.0f by %.0f samples; the limit is "
                         "%u in all and %u on a side, so raise it or split the shape",
                         (double)spacing, counts[0], counts[1], counts[2], LIMIT_SDF_SAMPLES,
                         LIMIT_SDF_SIDE);
    if (longest * (double)spacing > LIMIT_SIZE)
        return error_set(error, PHYSD_INVALID, "spacing makes the grid %g m long; the limit is %g",
                         longest * (double)spacing, LIMIT_SIZE);
    return PHYSD_OK;
}

static physd_status check_distances(const physd_shape_def *def, physd_error *error) {
    if (!is_zero(def->size))
        return error_set(error, PHYSD_INVALID, "size follows from distances, so leave it out");
    if (def->columns == 0 || def->rows == 0)
        return error_set(error, PHYSD_INVALID,
                         "distances must be nested as distances[z][y][x], or come with columns "
                         "and rows");
    const uint32_t layers = def->distances.count / def->columns / def->rows;
    if (layers * def->columns * def->rows != def->distances.count)
        return error_set(error, PHYSD_INVALID,
                         "distances must be whole layers of %u rows of %u (got %u samples)",
                         def->rows, def->columns, def->distances.count);
    return check_sdf_grid((double[]){def->columns, def->rows, layers}, def->spacing, error);
}

static physd_status check_source(const physd_shape_def *def, physd_error *error) {
    if (shape_def_names_shared(def->source) || def->source->type == PHYSD_SHAPE_SDF)
        return error_set(error, PHYSD_INVALID,
                         "source must be written out, and be neither a shared shape nor an sdf");
    if (def->columns || def->rows)
        return error_set(error, PHYSD_INVALID, "%s is for distances; with a source, give a size",
                         def->columns ? "columns" : "rows");
    if (is_zero(def->size))
        return is_zero(def->origin)
                   ? PHYSD_OK
                   : error_set(error, PHYSD_INVALID, "size is missing; origin is the corner of it");
    double counts[3];
    sdf_counts_for_size(def, counts);
    return check_sdf_grid(counts, def->spacing, error);
}

physd_status check_sdf(const physd_shape_def *def, physd_error *error) {
    for (uint32_t i = 0; i < def->fields.count; i++)
        for (uint32_t j = 0; j < i; j++) {
            const uint32_t *id = array_item(&def->fields, i), *other = array_item(&def->fields, j);
            if (*id == *other)
                return error_set(error, PHYSD_INVALID, "fields[%u] names field %u again", i, *id);
        }
    if (!def->source == (def->distances.count == 0))
        return error_set(error, PHYSD_INVALID, "source or distances must be given%s",
                         def->source ? ", and not both" : "");
    return def->source ? check_source(def, error) : check_distances(def, error);
}
