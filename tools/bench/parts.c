#include "tools/bench/parts.h"

#include "server/base/math/vec.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_BODIES = 1 << 17 };

// ---- Parts --------------------------------------------------------------------------------------

uint32_t add_shape(stage *s, physd_shape_def shape) {
    s->shapes[s->shape_count] = shape;
    return s->shape_count++;
}

stage_body *add_body(stage *s, memory *m, physd_point position, uint32_t shape) {
    if (!s->bodies)
        s->bodies = must_allocate(m, MAX_BODIES, sizeof *s->bodies);
    s->bodies[s->body_count] = (stage_body){position, .rotation.w = 1, .shape = shape};
    return &s->bodies[s->body_count++];
}

double centred(uint32_t i, uint32_t count, double gap) {
    return (i - (count - 1) / 2.0) * gap;
}

void add_floor(stage *s, memory *m) {
    add_body(s, m, (physd_point){0, -1, 0}, add_shape(s, physd_box(1000, 2, 1000)))->is_static =
        true;
}

void add_pyramids(stage *s, memory *m, uint32_t columns, uint32_t rows, uint32_t base) {
    add_floor(s, m);
    const uint32_t cube = add_shape(s, physd_box(1, 1, 1));
    for (uint32_t i = 0; i < columns * rows; i++) {
        const double x = centred(i % columns, columns, 12), z = centred(i / columns, rows, 12);
        for (uint32_t row = 0; row < base; row++)
            for (uint32_t k = 0; k < base - row; k++)
                add_body(s, m, (physd_point){x + centred(k, base - row, 1), row + 0.5, z}, cube);
    }
}

physd_shape_def fibonacci_hull(memory *m, physd_vec3 size) {
    enum { POINTS = 16 };
    physd_vec3 *points = must_allocate(m, POINTS, sizeof *points);
    for (uint32_t i = 0; i < POINTS; i++) {
        const double y = 1 - (2.0 * i + 1) / POINTS, ring = sqrt(1 - y * y);
        const double angle = i * M_PI * (3 - sqrt(5));
        points[i] = (physd_vec3){(float)(ring * cos(angle) / 2) * size.x, (float)(y / 2) * size.y,
                                 (float)(ring * sin(angle) / 2) * size.z};
    }
    physd_shape_def hull = physd_shape_defaults(PHYSD_SHAPE_HULL);
    hull.points = (physd_array){points, POINTS, sizeof *points};
    return hull;
}

void add_mixed(stage *s, memory *m, uint32_t n, uint32_t layers, double gap, double bottom) {
    const uint32_t first = add_shape(s, physd_box(0.8f, 0.8f, 0.8f));
    add_shape(s, physd_sphere(0.5f));
    add_shape(s, physd_capsule(0.25f, 1.1f));
    add_shape(s, fibonacci_hull(m, (physd_vec3){1, 1, 1}));
    for (uint32_t i = 0; i < n * n * layers; i++) {
        const uint32_t x = i % n, z = i / n % n, layer = i / (n * n);
        const double shift = layer % 2 ? 0.3 : 0;
        const physd_point place = {centred(x, n, gap) + shift, bottom + 1.25 * layer,
                                   centred(z, n, gap) + shift};
        add_body(s, m, place, first + (x + 2 * z + 3 * layer) % 4);
    }
}

double terrain_height(double x, double z) {
    return 2 * sin(x / 8) * cos(z / 8);
}

void add_terrain(stage *s, memory *m) {
    enum { CELLS = 256, SIDE = CELLS + 1 };
    physd_vec3 *vertices = must_allocate(m, SIDE * SIDE, sizeof *vertices);
    physd_triangle *triangles = must_allocate(m, 2 * CELLS * CELLS, sizeof *triangles);
    uint32_t count = 0;
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        const double x = centred(i % SIDE, SIDE, 1), z = centred(i / SIDE, SIDE, 1);
        vertices[i] = (physd_vec3){(float)x, (float)terrain_height(x, z), (float)z};
        if (i % SIDE < CELLS && i / SIDE < CELLS) {
            triangles[count++] = (physd_triangle){{i, i + SIDE, i + 1}};
            triangles[count++] = (physd_triangle){{i + 1, i + SIDE, i + SIDE + 1}};
        }
    }
    physd_shape_def mesh = physd_shape_defaults(PHYSD_SHAPE_MESH);
    mesh.vertices = (physd_array){vertices, SIDE * SIDE, sizeof *vertices};
    mesh.triangles = (physd_array){triangles, count, sizeof *triangles};
    add_body(s, m, (physd_point){0, 0, 0}, add_shape(s, mesh))->is_static = true;
}

// ---- Measures -----------------------------------------------------------------------------------

verdict judge(bool right, const char *format, ...) {
    verdict v = {.right = right};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(v.figure, sizeof v.figure, format, arguments);
    va_end(arguments);
    return v;
}

double worst(const stage *s, outcome end, double (*measure)(physd_point start, physd_point now)) {
    double most = -HUGE_VAL;
    for (uint32_t i = 0; i < s->body_count; i++) {
        const double value = measure(s->bodies[i].position, end.poses[i].position);
        if (!s->bodies[i].is_static)
            most = isnan(value) ? HUGE_VAL : fmax(most, value);
    }
    return most;
}

double moved(physd_point start, physd_point now) {
    return hypot(hypot(now.x - start.x, now.z - start.z), now.y - start.y);
}

double held_back(physd_point start, physd_point now) {
    return -moved(start, now);
}

double sunk(physd_point start, physd_point now) {
    return start.y - now.y;
}

double buried(__attribute__((unused)) physd_point start, physd_point now) {
    return terrain_height(now.x, now.z) - now.y;
}

// Where a point that was at `anchor` on the body is now.
static point carried(const stage *s, outcome end, uint32_t body, point anchor) {
    const vec3 local =
        quat_unrotate(s->bodies[body].rotation, point_sub(anchor, s->bodies[body].position));
    return point_add(end.poses[body].position, quat_rotate(end.poses[body].rotation, local));
}

double widest_joint(const stage *s, outcome end) {
    double widest = 0;
    for (const stage_joint *j = s->joints; j < s->joints + s->joint_count; j++) {
        const double gap =
            moved(carried(s, end, j->a, j->anchor), carried(s, end, j->b, j->anchor));
        widest = isnan(gap) ? HUGE_VAL : fmax(widest, gap);
    }
    return widest;
}
