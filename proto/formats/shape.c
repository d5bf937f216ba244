#include "proto/formats/shape.h"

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
static physd_status fill(json_reader *r, const cJSON *object, const char *name, const char *instead,
                         json_extras *extras) {
    extras->filled |= 1U << (shape_field(name) - shape_def_schema.fields);
    const cJSON *own = instead ? json_member(object, name) : NULL;
    return own ? json_refuse(r, own, " follows from %s, so leave it out", instead) : PHYSD_OK;
}

// ---- Files --------------------------------------------------------------------------------------

static physd_status read_obj(json_reader *r, const cJSON *file, obj_mesh *out) {
    if (!cJSON_IsString(file) || !*file->valuestring)
        return json_expected(r, file, "the name of an OBJ file");
    const char *name = file->valuestring, *beside = r->document->source->path;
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

static physd_status read_file(json_reader *r, const cJSON *object, json_extras *extras,
                              physd_shape_def *out) {
    extras->key = "file";
    const cJSON *file = json_member(object, "file");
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
static const cJSON *rows_in(const cJSON *object, const char *key) {
    const cJSON *rows = json_member(object, key);
    return cJSON_IsArray(rows) && cJSON_IsArray(rows->child) ? rows : NULL;
}

static physd_status check_length(json_reader *r, const cJSON *list, const char *noun,
                                 uint32_t length) {
    if (cJSON_IsArray(list) && (uint32_t)cJSON_GetArraySize(list) == length)
        return PHYSD_OK;
    char wanted[32];
    snprintf(wanted, sizeof wanted, "a %s of %u", noun, length);
    return json_expected(r, list, wanted);
}

// Adds the items of the rows to `count`.
static physd_status count_rows(json_reader *r, const cJSON *rows, uint32_t columns, size_t *count) {
    for (const cJSON *row = rows->child; row; row = row->next, *count += columns)
        TRY(check_length(r, row, "row", columns));
    return PHYSD_OK;
}

// Moves `next` on past the items of the rows.
static physd_status read_items(json_reader *r, const field *f, const cJSON *rows, char **next) {
    for (const cJSON *row = rows->child; row; row = row->next) {
        if (f->kind == FIELD_REAL && count_with_decimal_commas(json_spelling(r->document, row)))
            return json_refuse(r, row, " " DECIMAL_COMMAS);
        for (const cJSON *item = row->child; item; item = item->next, *next += field_value_size(f))
            TRY(json_read_value(r, f, item, *next));
    }
    return PHYSD_OK;
}

static physd_status read_rows(json_reader *r, const cJSON *rows, uint32_t columns,
                              physd_array *out) {
    const field *f = shape_field(rows->string);
    size_t count = 0;
    TRY(count_rows(r, rows, columns, &count));
    const uint32_t stride = field_value_size(f);
    char *items = arena_take(r->memory, count, stride, r->error);
    if (!items)
        return PHYSD_NO_MEMORY;
    *out = (physd_array){items, (uint32_t)count, stride};
    return read_items(r, f, rows, &items);
}

static physd_status read_grid(json_reader *r, const cJSON *object, json_extras *extras,
                              physd_shape_def *out) {
    const cJSON *heights = rows_in(object, "heights"), *materials = rows_in(object, "materials");
    if (!heights) {
        const cJSON *flat = json_member(object, "heights");
        if (flat && !json_member(object, "columns"))
            return json_expected(r, flat, "a list of rows, as heights[z][x]");
        return PHYSD_OK;
    }
    out->columns = (uint32_t)cJSON_GetArraySize(heights->child);
    if (out->columns < 2)
        return json_expected(r, heights->child, "a row of 2 or more");
    TRY(read_rows(r, heights, out->columns, &out->heights));
    TRY(fill(r, object, "heights", NULL, extras));
    TRY(fill(r, object, "columns", "the rows of heights", extras));
    if (!materials)
        return PHYSD_OK;
    TRY(read_rows(r, materials, out->columns - 1, &out->materials));
    return fill(r, object, "materials", NULL, extras);
}

// Distances in layers of rows, as distances[z][y][x].
static physd_status read_layers(json_reader *r, const cJSON *object, json_extras *extras,
                                physd_shape_def *out) {
    const cJSON *layers = rows_in(object, "distances");
    if (!layers)
        return PHYSD_OK;
    const cJSON *first = layers->child->child;
    if (!cJSON_IsArray(first) || cJSON_GetArraySize(first) < 2)
        return json_expected(r, layers->child,
                             "a list of rows of 2 or more, as distances[z][y][x]");
    out->columns = (uint32_t)cJSON_GetArraySize(first);
    out->rows = (uint32_t)cJSON_GetArraySize(layers->child);
    size_t count = 0;
    for (const cJSON *layer = layers->child; layer; layer = layer->next) {
        TRY(check_length(r, layer, "layer", out->rows));
        TRY(count_rows(r, layer, out->columns, &count));
    }
    char *items = arena_take(r->memory, count, sizeof(float), r->error);
    if (!items)
        return PHYSD_NO_MEMORY;
    out->distances = (physd_array){items, (uint32_t)count, sizeof(float)};
    const field *f = shape_field("distances");
    for (const cJSON *layer = layers->child; layer; layer = layer->next)
        TRY(read_items(r, f, layer, &items));
    TRY(fill(r, object, "distances", NULL, extras));
    TRY(fill(r, object, "rows", "the layers of distances", extras));
    return fill(r, object, "columns", "the rows of distances", extras);
}

physd_status json_read_shape(json_reader *r, const cJSON *value, physd_shape_def *out) {
    if (json_number(value, &(double){0})) {
        out->type = PHYSD_SHAPE_SHARED;
        return json_read_value(r, shape_field("shape"), value, &out->shape);
    }
    if (!cJSON_IsObject(value))
        return json_expected(r, value, "an object with a type, or the slot of a shared shape");
    const cJSON *type = json_member(value, "type");
    if (type)
        TRY(json_read_value(r, shape_field("type"), type, &out->type));
    json_extras extras = {0};
    if (out->type == PHYSD_SHAPE_MESH || out->type == PHYSD_SHAPE_HULL)
        TRY(read_file(r, value, &extras, out));
    if (out->type == PHYSD_SHAPE_HEIGHTFIELD)
        TRY(read_grid(r, value, &extras, out));
    if (out->type == PHYSD_SHAPE_SDF)
        TRY(read_layers(r, value, &extras, out));
    return json_read_struct(r, &shape_def_schema, value, extras, out);
}
