// OBJ files: one is read, and made into a mesh and a hull that meet in a world.
#include "proto/formats/obj.h"
#include "proto/check.h"
#include "proto/definitions.h"
#include "server/runtime/unpack.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/watch.h"

#include <stdlib.h>
#include <string.h>

static void add(world *w, uint32_t slot, const physd_shape_def *of_file) {
    order o;
    order_init(&o, OP_ADD_BODY);
    o.add_body.body = (physd_body_id){slot, PHYSD_ANY_GENERATION};
    o.add_body.def.shape = of_file;
    o.add_body.def.type =
        of_file->type == PHYSD_SHAPE_MESH ? PHYSD_BODY_STATIC : PHYSD_BODY_DYNAMIC;
    o.add_body.def.position.y = 0.1 * slot;
    physd_error error;
    const physd_status status = order_check(&o, &error);
    require_reason(status == PHYSD_OK ? order_build_and_apply(w, &o, &error) : status, &error);
}

static void collide(const obj_mesh *read) {
    physd_shape_def mesh = *(const physd_shape_def *)shape_def_schema.defaults, hull = mesh;
    mesh.type = PHYSD_SHAPE_MESH;
    mesh.vertices = read->vertices;
    mesh.triangles = read->triangles;
    hull.type = PHYSD_SHAPE_HULL;
    hull.points = read->vertices;
    world *w = tiny_world();
    add(w, 0, &mesh);
    add(w, 1, &hull);
    tick_and_read(w, 1);
    world_destroy(w);
}

static void run(bytes input) {
    file_write(OBJ_NAME, input);
    arena memory = {0};
    obj_mesh read;
    physd_error error;
    const physd_status status = obj_load(OBJ_NAME, &memory, &read, &error);
    require_reason(status, &error);
    REQUIRE(status == PHYSD_OK || strstr(error.message, OBJ_NAME), "no file is named: %s",
            error.message);
    for (uint32_t i = 0; status == PHYSD_OK && i < read.triangles.count; i++) {
        const physd_triangle *t = array_item(&read.triangles, i);
        for (uint32_t k = 0; k < 3; k++)
            REQUIRE(t->corners[k] < read.vertices.count, "triangle %u has no corner %u", i, k);
    }
    if (status == PHYSD_OK)
        collide(&read);
    arena_free(&memory);
}

static void sow(void) {
    static const char ornate[] = "\xEF\xBB\xBF# an L\r\nmtllib a.mtl\r\no L\r\ng a b\r\ns off\r\n"
                                 "v 0 0 0 1\r\nv 0 0 2 0.5 0.5 0.5\r\nv 1 0 2\r\nv 1 0 1\r\n"
                                 "v 2 0 1\r\nv 2e0 \\\r\n0 0\r\nv 1 -1 1\r\nvt 0 1\r\nvn 0 1 0\r\n"
                                 "usemtl a\r\nf 1/1/1 2//1 3/1 4 -3 -2\r\nl 1 2\r\np 7\r\n";
    seed_write("plain", plain_obj);
    seed_write("ornate", (bytes){ornate, sizeof ornate - 1});
    const bytes wide = widened(plain_obj);
    seed_write("wide", wide);
    free((void *)wide.start);
}

const fuzz_target target = {run, sow, .is_text = true};
