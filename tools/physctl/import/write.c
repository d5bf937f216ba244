// Writes a level as a scene, and its meshes as OBJ files.
#include "tools/physctl/import/import.h"

#include "proto/definitions.h"
#include "proto/error.h"
#include "proto/formats/order_writer.h"
#include "proto/formats/scene.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

static physd_status write_obj(const physd_shape_def *def, int base, const char *name,
                              physd_error *error) {
    const int descriptor = openat(base, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (file) {
        const physd_array *points = def->type == PHYSD_SHAPE_HULL ? &def->points : &def->vertices;
        for (uint32_t i = 0; i < points->count; i++) {
            const physd_vec3 *v = array_item(points, i);
            fprintf(file, "v %.9g %.9g %.9g\n", (double)v->x, (double)v->y, (double)v->z);
        }
        for (uint32_t i = 0; i < def->triangles.count; i++) {
            const uint32_t *corners = array_item(&def->triangles, i);
            fprintf(file, "f %u %u %u\n", corners[0] + 1, corners[1] + 1, corners[2] + 1);
        }
        const bool failed = ferror(file);
        if (fclose(file) == 0 && !failed)
            return PHYSD_OK;
    }
    return error_set(error, PHYSD_IO, "cannot write %s: %s", name, strerror(errno));
}

// Every shared shape is a mesh or a hull.
static physd_status write_shape_as_file(json_writer *w, const add_shape_order *o, int base,
                                        const char *folder, physd_error *error) {
    const physd_shape_def *def = o->geometry;
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/%u.obj", folder, o->shape.slot);
    json_write_count(w, "shape", o->shape.slot);
    json_begin_object(w, "geometry");
    json_write_text(w, "type", def->type == PHYSD_SHAPE_HULL ? "hull" : "mesh");
    json_write_text(w, "file", name);
    if (def->material)
        json_write_count(w, "material", def->material);
    if (def->materials.count) {
        json_begin_list(w, "materials");
        for (uint32_t i = 0; i < def->materials.count; i++)
            json_write_count(w, NULL, *(const uint32_t *)array_item(&def->materials, i));
        json_end_list(w);
    }
    json_end_object(w);
    return write_obj(def, base, name, error);
}

physd_status level_write(const level *l, FILE *stream, int base, const char *folder,
                         physd_error *error) {
    json_writer w = {.stream = stream};
    json_begin_tall_object(&w, NULL);
    json_write_count(&w, "version", SCENE_VERSION);
    scene_key key;
    for (uint32_t k = 0; scene_key_at(k, &key); k++) {
        bool is_open = false;
        for (uint32_t i = 0; i < l->orders.count; i++) {
            const order *o = &l->orders.items[i];
            if (o->op != key.op)
                continue;
            if (o->op == OP_SET_GRAVITY) {
                json_write_vec3(&w, key.name, o->set_gravity.gravity);
                continue;
            }
            if (!is_open)
                json_begin_tall_list(&w, key.name);
            is_open = true;
            json_begin_object(&w, NULL);
            if (o->op == OP_ADD_SHAPE && folder)
                TRY(write_shape_as_file(&w, &o->add_shape, base, folder, error));
            else
                json_write_order(&w, o);
            json_end_object(&w);
        }
        if (is_open)
            json_end_list(&w);
    }
    json_end_object(&w);
    return PHYSD_OK;
}
