#include "proto/formats/obj.h"
#include "tests/proto/files.h"
#include "tests/proto/samples.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

TestSuite(obj, .timeout = 30, .init = enter_scratch_folder, .fini = leave_scratch_folder);

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"

Test(obj, every_spelling_of_a_square_is_the_same_mesh) {
    static const char *const spellings[] = {
        SQUARE "f 1 2 3 4\n",
        SQUARE "f 1 2 3\nf 1 3 4",
        SQUARE "vt 0 0\nvn 0 0 1\nf 1/1 2/1/1 3//1 4/-1/-1\n",
        SQUARE "f -4 -3 -2 -1\n",
        "f 1 2 3 4\n" SQUARE,
        "v 0 0 0\nv 1 0 0\nv 1 1 0\nf -3 -2 -1\ng two\nv 0 1 0\nf 1 -2 -1\n",
        "# made by hand\nmtllib a b.mtl\no Square\n" SQUARE
        "usemtl x\ns off\nl 1 2\nf 1 2 3 4 # top\n",
        "\xEF\xBB\xBFv 0 0 0\r\nv 1 0 0\r\n\r\nv 1 1 0\r\nv 0 1 0\r\nf 1 2 \\\r\n 3 4\r\n",
        "v 0 0 0\rv 1 0 0\rv 1 1 0\rv 0 1 0\rf 1 2 3 4\r",
        "  v\t0 0 0 1\nv +1. 0e0 0 0.5 0.5 0.5\nv 1\\\n1 0\nv 0 1 0  \nf 1 2 3 4\n",
        SQUARE "g Caf\xE9\nusemtl (null)\ncstype bspline\ndeg 1\ncurv 0 1 -1 -2\nparm u 0 1\nend\n"
               "F 1 2 3 4\n",
        "# from C:\\models\\\n" SQUARE "f 1 2 3 4\n",
    };
    const physd_vec3 vertices[] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}};
    const physd_triangle triangles[] = {{{0, 1, 2}}, {{0, 2, 3}}};
    arena memory = {0};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        obj_mesh mesh;
        physd_error error;
        const physd_status status =
            obj_load(write_file("a.obj", spellings[i]), &memory, &mesh, &error);
        cr_assert_eq(status, PHYSD_OK, "spelling %zu: %s", i, error.message);
        cr_assert(mesh.vertices.count == 4 && mesh.triangles.count == 2, "spelling %zu", i);
        cr_expect_arr_eq(mesh.vertices.items, vertices, sizeof vertices, "spelling %zu", i);
        cr_expect_arr_eq(mesh.triangles.items, triangles, sizeof triangles, "spelling %zu", i);
    }
    arena_free(&memory);
}

Test(obj, a_mistake_has_its_line) {
    static const char *const cases[][2] = {
        {SQUARE "f 1 2 5\n", "a.obj:5: the face names vertex 5, but there are 4"},
        {SQUARE "f 0 1 2\n", "a.obj:5: the face names vertex 0"},
        {SQUARE "f -5 1 2\n", "a.obj:5: the face names vertex -5"},
        {SQUARE "f 1 2 99999999999999999999\n", "a.obj:5: the face names vertex"},
        {SQUARE "f 1 \\\n2 3\nf 1 2\n", "a.obj:7: a face needs 3 to 4096 corners (got 2)"},
        {SQUARE "f 1 2 3.5\n", "a.obj:5: `3.5` is not a corner"},
        {"v 0 0\n", "a.obj:1: a vertex needs x, y and z (got 2 numbers)"},
        {"\nv 0,5 1,5 2\n", "a.obj:2: `0,5` is not a number such as -1.5; export with a"},
        {"v 0 nan 0\n", "a.obj:1: a coordinate must be within 100000 (got nan)"},
        {"solid cube\n", "a.obj:1: `solid` is no statement of a polygon mesh"},
        {SQUARE "surf 0 1 0 1 1 2 3 4\n", "a.obj:5: `surf` is no statement"},
        {"# nothing\n", "a.obj: the file has no vertices"},
    };
    arena memory = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        physd_error error = {0};
        cr_expect_eq(obj_load(write_file("a.obj", cases[i][0]), &memory, &(obj_mesh){0}, &error),
                     PHYSD_INVALID, "%s", cases[i][1]);
        cr_expect(strstr(error.message, cases[i][1]), "\"%s\" lacks \"%s\"", error.message,
                  cases[i][1]);
    }
    arena_free(&memory);
}

// ---- Faces --------------------------------------------------------------------------------------

enum { MOST = 40 };

static double twice_area(const double *a, const double *b, const double *c) {
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

// If no triangle is turned over and together they have the face's area, they cover just the face.
// The face is laid in each coordinate plane, both ways up, and started from each corner.
static void expect_covered(double (*outline)[2], uint32_t count) {
    double area = 0;
    for (uint32_t i = 0; i < count; i++)
        area += twice_area((double[2]){0}, outline[i], outline[(i + 1) % count]);
    for (uint32_t way = 0; way < 6 * count; way++) {
        physd_vec3 vertices[MOST];
        uint32_t corners[MOST];
        for (uint32_t i = 0; i < count; i++) {
            float p[3] = {0};
            p[way % 3] = (float)outline[i][0];
            p[(way + 1 + way / 3 % 2) % 3] = (float)outline[i][1];
            vertices[i] = (physd_vec3){p[0], p[1], p[2]};
            corners[i] = (i + way / 6) % count;
        }
        physd_triangle triangles[MOST];
        polygon_triangulate(vertices, corners, count, triangles);
        double covered = 0;
        for (uint32_t i = 0; i + 2 < count; i++) {
            const uint32_t *c = triangles[i].corners;
            covered += fabs(twice_area(outline[c[0]], outline[c[1]], outline[c[2]]));
        }
        if (fabs(covered - area) > 1e-4)
            cr_assert_fail("%u corners, way %u: covers %g of %g", count, way, covered, area);
    }
}

Test(obj, concave_faces_keep_their_outline) {
    expect_covered((double[][2]){{0, 0}, {2, 1}, {4, 0}, {2, 4}}, 4);
    expect_covered((double[][2]){{0, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}}, 6);
    // With corners along its edges, and one given twice.
    expect_covered(
        (double[][2]){
            {0, 0}, {1, 0}, {3, 0}, {3, 2}, {2, 2}, {2, 1}, {2, 1}, {1, 1}, {1, 2}, {0, 2}, {0, 1}},
        11);
    // A window, joined to the outline by an edge that is walked twice.
    expect_covered(
        (double[][2]){
            {0, 0}, {3, 0}, {3, 3}, {0, 3}, {0, 0}, {1, 1}, {1, 2}, {2, 2}, {2, 1}, {1, 1}},
        10);
    sampler s = {.state = 5};
    for (uint32_t i = 0; i < 200; i++) {
        double star[MOST][2];
        const uint32_t count = 3 + sample_below(&s, MOST - 2);
        for (uint32_t k = 0; k < count; k++) {
            const double radius = 1 + sample_below(&s, 1000) / 100.0, angle = 2 * M_PI * k / count;
            star[k][0] = radius * cos(angle);
            star[k][1] = radius * sin(angle);
        }
        expect_covered(star, count);
    }
}

Test(obj, a_face_with_no_area_still_ends) {
    expect_covered((double[][2]){{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}}, 5);
}
