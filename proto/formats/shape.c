// The shorthands of a shape in JSON: a slot for a shared shape, a file for a mesh or a hull,
// rows for a heightfield, and a child's scale for that of its shape.
#include "proto/formats/reader.h"

#include "proto/definitions.h"
#include "proto/error.h"
#include "proto/formats/obj.h"
#include "proto/formats/words.h"

#include <stdio.h>
#include <string.h>

static const field *shape_field(const char *name) {
    return schema_field(&shape_def_schema, name);
}

// Notes that the shorthand `instead` gives the field, whose own key must then be absent.
static physd_status fill(json_reader *r, const json_value *object, const char *name,
                         const char *instead, json_extras *extras) {
    extras->filled |= FIELD_BIT(shape_field(name) - shape_def_schema.fields);
    const json_value *own = instead ? json_member(object, name) : NULL;
    return own ? json_refuse(r, own, " follows from %s, so leave it out", instead) : PHYSD_OK;
}

// ---- Files --------------------------------------------------------------------------------------

static physd_status read_obj(json_reader *r, const json_value *file, obj_mesh *out) {
    if (!json_is(file, JSON_TEXT) || !*file->text)
        return json_expected(r, file, "the name of an OBJ file");
    const char *name = file->text, *beside = r->document->source->path;
    const char *slash = beside && *name != '/' ? strrchr(beside, '/') : NULL;
    const int folder = slash ? (int)(slash - beside) + 1 : 0;
    const size_t size = (size_t)folder + strlen(name) + 1;
    char *path = arena_take(r->memory, size, 1, r->error);
    if (!path)
        return PHYSD_NO_MEMORY;
    snprintf(path, size, "%.*s%s", folder, slash ? beside : "", name);
    if (obj_load_cached(&r->files, path, r->memory, out, r->error) == PHYSD_OK)
        return PHYSD_OK;
    error_prefix(r->error, ": ");
    return json_blame(r->document, file, r->error);
}

static physd_status read_file(json_reader *r, const json_value *object, json_extras *extras,
                              physd_shape_def *out) {
    extras->key = "file";
    const json_value *file = json_member(object, "file");
    if (!file)
        return PHYSD_OK;
    obj_mesh mesh = {0};
    TRY(read_obj(r, file, &mesh));
    if (out->type == PHYSD_SHAPE_HULL) {
        out->points = mesh.hull_points;
        return fill(r, object, "points", "the file", extras);
    }
    if (mesh.triangles.count == 0)
        return json_refuse(r, file, " has no faces (lines that start with f)");
    out->vertices = mesh.vertices;
    out->triangles = mesh.triangles;
    TRY(fill(r, object, "vertices", "the file", extras));
    return fill(r, object, "triangles", "the file", extras);
}

// ---- Rows ---------------------------------------------------------------------------------------

// The list of lists under `key`, or NULL if the key holds anything else.
static const json_value *rows_in(const json_value *object, const char *key) {
    const json_value *rows = json_member(object, key);
    return json_is(rows, JSON_LIST) && rows->count && json_is(rows->items, JSON_LIST) ? rows : NULL;
}

static physd_status check_length(json_reader *r, const json_value *list, const char *noun,
                                 uint32_t length) {
    if (json_is(list, JSON_LIST) && list->count == length)
        return PHYSD_OK;
    char wanted[32];
    snprintf(wanted, sizeof wanted, "a %s of %u", noun, length);
    return json_expected(r, list, wanted);
}

// Adds the items of the rows to `count`.
static physd_status count_rows(json_reader *r, const json_value *rows, uint32_t columns,
                               size_t *count) {
    for (const json_value *row = rows->items; row < json_end(rows); row++)
        TRY(check_length(r, row, "row", columns));
    *count += (size_t)rows->count * columns;
    return PHYSD_OK;
}

// Moves `next` on past the items of the rows.
static physd_status read_items(json_reader *r, const field *f, const json_value *rows,
                               char **next) {
    for (const json_value *row = rows->items; row < json_end(rows); row++) {
        if (f->kind == FIELD_REAL && count_with_decimal_commas(row->spelling))
            return json_refuse(r, row, " " DECIMAL_COMMAS);
        for (uint32_t i = 0; i < row->count; i++, *next += field_value_size(f))
            TRY(json_read_value(r, f, &row->items[i], *next));
    }
    return PHYSD_OK;
}

static physd_status read_rows(json_reader *r, const json_value *rows, uint32_t columns,
                              physd_array *out) {
    const field *f = shape_field(rows->key);
    size_t count = 0;
    TRY(count_rows(r, rows, columns, &count));
    const uint32_t stride = field_value_size(f);
    char *items = arena_take(r->memory, count, stride, r->error);
    if (!items)
        return PHYSD_NO_MEMORY;
    *out = (physd_array){items, (uint32_t)count, stride};
    return read_items(r, f, rows, &items);
}

static physd_status read_grid(json_reader *r, const json_value *object, json_extras *extras,
                              physd_shape_def *out) {
    const json_value *heights = rows_in(object, "heights"),
                     *materials = rows_in(object, "materials");
    if (!heights) {
        const json_value *flat = json_member(object, "heights");
        if (flat && !json_member(object, "columns"))
            return json_expected(r, flat, "a list of rows, as heights[z][x]");
        return PHYSD_OK;
    }
    out->columns = heights->items->count;
    if (out->columns < 2)
        return json_expected(r, heights->items, "a row of 2 or more");
    TRY(read_rows(r, heights, out->columns, &out->heights));
    TRY(fill(r, object, "heights", NULL, extras));
    TRY(fill(r, object, "columns", "the rows of heights", extras));
    if (!materials)
        return PHYSD_OK;
    TRY(read_rows(r, materials, out->columns - 1, &out->materials));
    return fill(r, object, "materials", NULL, extras);
}

// Distances in layers of rows, as distances[z][y][x].
static physd_status read_layers(json_reader *r, const json_value *object, json_extras *extras,
                                physd_shape_def *out) {
    const json_value *layers = rows_in(object, "distances");
    if (!layers)
        return PHYSD_OK;
    const json_value *first = layers->items->items;
    if (!layers->items->count || !json_is(first, JSON_LIST) || first->count < 2)
        return json_expected(r, layers->items,
                             "a list of rows of 2 or more, as distances[z][y][x]");
    out->columns = first->count;
    out->rows = layers->items->count;
    size_t count = 0;
    for (const json_value *layer = layers->items; layer < json_end(layers); layer++) {
        TRY(check_length(r, layer, "layer", out->rows));
        TRY(count_rows(r, layer, out->columns, &count));
    }
    char *items = arena_take(r->memory, count, sizeof(float), r->error);
    if (!items)
        return PHYSD_NO_MEMORY;
    out->distances = (physd_array){items, (uint32_t)count, sizeof(float)};
    const field *f = shape_field("distances");
    for (const json_value *layer = layers->items; layer < json_end(layers); layer++)
        TRY(read_items(r, f, layer, &items));
    TRY(fill(r, object, "distances", NULL, extras));
    TRY(fill(r, object, "rows", "the layers of distances", extras));
    return fill(r, object, "columns", "the rows of distances", extras);
}

// ---- Scale --------------------------------------------------------------------------------------

// In C all zeros mean that there is none, but a file that says so has a mistake in it.
static physd_status read_scale(json_reader *r, const json_value *object, physd_shape_def *out) {
    const json_value *scale = json_member(object, "scale");
    if (!scale)
        return PHYSD_OK;
    TRY(json_read_value(r, shape_field("scale"), scale, &out->scale));
    return out->scale.x == 0 || out->scale.y == 0 || out->scale.z == 0
               ? json_refuse(r, scale, " must not be 0 along any axis; no scale is [1, 1, 1]")
               : PHYSD_OK;
}

physd_status json_read_child(json_reader *r, const json_value *value, physd_child *out) {
    TRY(json_read_struct(r, &child_schema, value, (json_extras){.key = "scale"}, out));
    if (json_member(value, "scale"))
        TRY(fill(r, json_member(value, "shape"), "scale", "the child's", &(json_extras){0}));
    return read_scale(r, value, (physd_shape_def *)out->shape); // which the reader has just made
}

physd_status json_read_shape(json_reader *r, const json_value *value, physd_shape_def *out) {
    if (json_number(value, &(double){0})) {
        out->type = PHYSD_SHAPE_SHARED;
        return json_read_value(r, shape_field("shape"), value, &out->shape);
    }
    if (!json_is(value, JSON_OBJECT))
        return json_expected(r, value, "an object with a type, or the slot of a shared shape");
    const json_value *type = json_member(value, "type");
    if (type)
        TRY(json_read_value(r, shape_field("type"), type, &out->type));
    json_extras extras = {0};
    if (out->type == PHYSD_SHAPE_MESH || out->type == PHYSD_SHAPE_HULL)
        TRY(read_file(r, value, &extras, out));
    if (out->type == PHYSD_SHAPE_HEIGHTFIELD)
        TRY(read_grid(r, value, &extras, out));
    if (out->type == PHYSD_SHAPE_SDF)
        TRY(read_layers(r, value, &extras, out));
    TRY(read_scale(r, value, out));
    return json_read_struct(r, &shape_def_schema, value, extras, out);
}
