// The importer, but for its library: a glTF file either is refused with a reason, or becomes a
// scene that a world takes.
#include "proto/formats/scene.h"
#include "server/runtime/unpack.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/watch.h"
#include "tools/physctl/import/gltf.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

// In place of the library, meshes are by turns a tetrahedron, a flat triangle, two tetrahedra that
// lie apart, and empty.
void library_read_gltf_meshes(importer *im, const char *format, source file) {
    static const vec3 corners[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    static const physd_triangle faces[] = {{{0, 2, 1}}, {{0, 1, 3}}, {{0, 3, 2}}, {{1, 2, 3}}};
    REQUIRE(file.size > 0 && file.text[0] == (format[2] == 'b' ? 'g' : '{'), "that is no %s",
            format);
    const json_value *meshes = gltf_list(im, NULL, "meshes");
    for (uint32_t i = 0; i < meshes->count; i++) {
        const json_value *primitives = json_member(&meshes->items[i], "primitives");
        const model_mesh mesh = {corners, faces, .triangle_count = i % 4 == 1 ? 1 : 4,
                                 .material =
                                     primitives->count ? gltf_material(im, primitives->items) : 0};
        placed_mesh parts[] = {{mesh, AFFINE_IDENTITY}, {mesh, AFFINE_IDENTITY}};
        parts[1].at.origin.x = 3;
        parts[1].mesh.material = 0;
        im->gltf_meshes[i] = mesh_join(im, NULL, parts, (uint32_t[]){1, 1, 2, 0}[i % 4]);
    }
}

void library_read_nodes(importer *im, const char *format, source file, import_options options) {
    (void)im, (void)file, (void)options;
    fail("a glTF file was taken for %s", format);
}

void library_close(importer *im) {
    (void)im;
}

static void load(const level *l, const char *folder) {
    physd_error error;
    FILE *file = fopen("scene.json", "we");
    REQUIRE(file && level_write(l, file, AT_FDCWD, folder, &error) == PHYSD_OK,
            "it was not written");
    fclose(file);
    scene s;
    REQUIRE(scene_load("scene.json", &s, &error) == PHYSD_OK, "%s", error.message);
    REQUIRE(s.count == l->orders.count, "%u of %u orders were read", s.count, l->orders.count);
    world *w = tiny_world();
    for (uint32_t i = 0; i < s.count; i++) {
        const physd_status status = order_build_and_apply(w, &s.entries[i].order, &error);
        if (status == PHYSD_OUT_OF_RANGE || status == PHYSD_CAPACITY)
            break;
        REQUIRE(status == PHYSD_OK, "%s", error.message);
    }
    tick_and_read(w, 1);
    world_destroy(w);
    scene_free(&s);
}

static void run(bytes input) {
    file_write("model.gltf", input);
    level l;
    physd_error error;
    const physd_status status = level_import("model.gltf", (import_options){0}, &l, &error);
    require_reason(status, &error);
    if (status == PHYSD_OK)
        load(&l, input.size % 2 ? "." : NULL);
    arena_free(&l.memory);
}

static void sow(void) {
    glob_t models;
    REQUIRE(glob("tests/import/models/*.gltf", 0, NULL, &models) == 0, "there are no models");
    for (size_t i = 0; i < models.gl_pathc; i++) {
        const bytes model = file_content(models.gl_pathv[i]);
        seed_write(strrchr(models.gl_pathv[i], '/') + 1, model);
        free((void *)model.start);
    }
    globfree(&models);
    static const char glb[] =
        "glTF\2\0\0\0\x30\0\0\0\x1c\0\0\0JSON{\"asset\":{\"version\":\"2.0\"}} ";
    seed_write("binary", (bytes){glb, sizeof glb - 1});
}

const fuzz_target target = {run, sow, .is_text = true};
