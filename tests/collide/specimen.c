#include "tests/collide/specimen.h"

#include "server/base/math/trig.h"
#include "server/collide/narrow/separating_axis.h"
#include "server/collide/shapes/part.h"

#include <criterion/criterion.h>

float roll(dice *d, float low, float high) {
    return low + (high - low) * (float)erand48(d->state);
}

vec3 roll_vector(dice *d, float reach) {
    const float x = roll(d, -reach, reach), y = roll(d, -reach, reach);
    return (vec3){x, y, roll(d, -reach, reach)};
}

vec3 roll_direction(dice *d) {
    return vec3_normalize_or(roll_vector(d, 1), (vec3){1, 0, 0});
}

vec3 roll_scale(dice *d, scaling rule) {
    const vec3 signs = roll_vector(d, 1), size = vec3_add(vec3_splat(1.1f), roll_vector(d, 0.7f));
    return (vec3){copysignf(size.x, signs.x),
                  copysignf(rule == SCALES_EVENLY ? size.x : size.y, signs.y),
                  copysignf(rule == SCALES_FREELY ? size.z : size.x, signs.z)};
}

quat roll_rotation(dice *d) {
    const float kind = roll(d, 0, 6);
    if (kind > 2)
        return quat_from_turn(roll_vector(d, PI));
    quat q = kind > 1 ? quat_from_turn(roll_vector(d, 0.003f)) : QUAT_IDENTITY;
    q = quat_mul(q, quat_from_turn((vec3){PI / 2 * floorf(roll(d, 0, 4)), 0, 0}));
    return quat_normalize(
        quat_mul(q, quat_from_turn((vec3){0, 0, PI / 2 * floorf(roll(d, 0, 4))})));
}

shape must_create(physd_shape_def def) {
    def.struct_size = sizeof def;
    shape s;
    physd_error error = {0};
    cr_assert_eq(shape_create(&def, &s, &error), PHYSD_OK, "%s", error.message);
    return s;
}

// ---- Making -------------------------------------------------------------------------------------

static void add_plane(piece *p, dvec direction, vec3 through) {
    const dvec normal = dvec_normalize(direction);
    const double offset = dvec_dot(normal, dvec_from(through));
    if (piece_reach(p, POSE_IDENTITY, normal) > offset + 1e-9)
        return;
    cr_assert_lt(p->plane_count, PIECE_PLANES);
    p->normals[p->plane_count] = normal;
    p->offsets[p->plane_count++] = offset;
}

// Every plane through three points that has the rest behind it; and the sides of a triangle.
static void find_planes(piece *p) {
    const vec3 *v = p->points;
    for (uint32_t i = 0; i < p->point_count; i++)
        for (uint32_t j = i + 1; j < p->point_count; j++)
            for (uint32_t k = i + 1; k < p->point_count; k++)
                if (k != j)
                    add_plane(p, triangle_area((vec3[]){v[i], v[j], v[k]}), v[i]);
    for (uint32_t k = 0; p->point_count == 3 && k < 3; k++)
        add_plane(
            p, dvec_cross(dvec_sub(dvec_from(v[(k + 1) % 3]), dvec_from(v[k])), triangle_area(v)),
            v[k]);
}

static void make_piece(piece *p, dice *d, physd_shape_type type, float size, uint32_t material) {
    *p = (piece){.def = {.struct_size = sizeof p->def, .type = type, .material = material},
                 .pose = POSE_IDENTITY};
    p->def.radius = size * roll(d, 0.2f, 0.6f);
    p->def.height =
        size * roll(d, 0.1f, 1.2f) + (type == PHYSD_SHAPE_CAPSULE ? 2 * p->def.radius : 0);
    p->def.size = vec3_add(vec3_splat(0.8f * size), roll_vector(d, 0.6f * size));
    p->def.top_radius = p->def.radius;
    if (d->varied && (type == PHYSD_SHAPE_CAPSULE || type == PHYSD_SHAPE_CYLINDER)) {
        p->def.tapered = 1;
        p->def.top_radius = p->def.radius * max_f(roll(d, -0.4f, 1.3f), 0);
        p->def.height +=
            type == PHYSD_SHAPE_CAPSULE ? 2 * max_f(p->def.top_radius - p->def.radius, 0) : 0;
    }
    if (type != PHYSD_SHAPE_HULL)
        return;
    const vec3 center = roll_vector(d, 0.2f * size);
    p->point_count = (uint32_t)roll(d, 7, PIECE_POINTS);
    for (uint32_t i = 0; i < p->point_count; i++)
        p->points[i] = vec3_add(center, roll_vector(d, 0.6f * size));
    p->def.points = ARRAY_OF(p->points, p->point_count);
    find_planes(p);
}

// A definition that its scale makes into the piece. `points` is room for a hull's.
static physd_shape_def scaled_into(const piece *p, dice *d, vec3 points[PIECE_POINTS]) {
    physd_shape_def def = p->def;
    if (!d->varied || def.height < 2 * (float)LIMIT_SIZE_MIN ||
        def.radius < 2 * (float)LIMIT_SIZE_MIN)
        return def;
    def.scale = roll_scale(d, shape_types[def.type]->scaling);
    const bool turned = def.scale.y < 0 && def.top_radius > 0.01f;
    def.scale.y = def.type == PHYSD_SHAPE_HULL || turned ? def.scale.y : fabsf(def.scale.y);
    const vec3 back = {1 / def.scale.x, 1 / def.scale.y, 1 / def.scale.z};
    def.radius = (turned ? p->def.top_radius : p->def.radius) * fabsf(back.x);
    def.top_radius = (turned ? p->def.radius : p->def.top_radius) * fabsf(back.x);
    def.height *= fabsf(back.y);
    def.size = vec3_mul(def.size, vec3_abs(back));
    for (uint32_t i = 0; i < p->point_count; i++)
        points[i] = vec3_mul(p->points[i], back);
    def.points.items = points;
    return def;
}

static void make_compound(specimen *s, dice *d, float size) {
    physd_child children[12];
    physd_shape_def defs[12];
    vec3 points[12][PIECE_POINTS];
    s->count = (uint32_t)roll(d, 1, 12);
    for (uint32_t i = 0; i < s->count; i++) {
        piece *p = &s->pieces[i];
        make_piece(p, d, (physd_shape_type)roll(d, 0, PHYSD_SHAPE_COMPOUND), size / 2, i + 1);
        p->pose.position = roll_vector(d, size / 2);
        p->pose.rotation = roll_rotation(d);
        defs[i] = scaled_into(p, d, points[i]);
        children[i] = (physd_child){&defs[i], p->pose.position, p->pose.rotation};
    }
    s->shape = must_create(
        (physd_shape_def){.type = PHYSD_SHAPE_COMPOUND, .children = ARRAY_OF(children, s->count)});
}

// Rough ground. As a mesh its triangles share no vertices, and it is centred.
static void make_surface(specimen *s, dice *d, physd_shape_type type, float size) {
    enum { COLUMNS = 7, ROWS = 6, TRIANGLES = 2 * (COLUMNS - 1) * (ROWS - 1) };
    static const uint32_t steps[2][3][2] = {{{0, 0}, {0, 1}, {1, 0}}, {{1, 1}, {1, 0}, {0, 1}}};
    const float spacing = size / 3, roughness = roll(d, 0, 0.3f) * size;
    const float shift = type == PHYSD_SHAPE_MESH ? size : 0;
    const vec3 scale = d->varied ? roll_scale(d, SCALES_FREELY) : vec3_splat(1);
    float heights[ROWS * COLUMNS];
    for (uint32_t i = 0; i < ROWS * COLUMNS; i++)
        heights[i] = roll(d, -roughness, roughness);
    vec3 vertices[3 * TRIANGLES];
    physd_triangle triangles[TRIANGLES];
    uint32_t materials[TRIANGLES];
    s->count = TRIANGLES;
    for (uint32_t i = 0; i < TRIANGLES; i++) {
        piece *p = &s->pieces[i];
        *p = (piece){.def.type = PHYSD_SHAPE_HULL, .pose = POSE_IDENTITY, .point_count = 3};
        for (uint32_t k = 0; k < 3; k++) {
            const uint32_t x = i / 2 % (COLUMNS - 1) + steps[i % 2][k][0];
            const uint32_t z = i / 2 / (COLUMNS - 1) + steps[i % 2][k][1];
            vertices[3 * i + k] = (vec3){(float)x * spacing - shift, heights[z * COLUMNS + x],
                                         (float)z * spacing - shift};
            p->points[k] = vec3_mul(vertices[3 * i + k], scale);
            triangles[i].corners[k] = 3 * i + k;
        }
        find_planes(p);
        materials[i] = i + 1;
        p->def.material = (type == PHYSD_SHAPE_MESH ? i : i / 2) + 1;
    }
    s->shape = must_create((physd_shape_def){
        .type = type,
        .vertices = ARRAY_OF(vertices, 3 * TRIANGLES),
        .triangles = ARRAY_OF(triangles, TRIANGLES),
        .materials = ARRAY_OF(materials, type == PHYSD_SHAPE_MESH ? TRIANGLES : TRIANGLES / 2),
        .heights = ARRAY_OF(heights, ROWS * COLUMNS),
        .columns = COLUMNS,
        .spacing = spacing,
        .scale = scale});
}

void specimen_make(specimen *s, dice *d, physd_shape_type type, float size) {
    if (type == PHYSD_SHAPE_COMPOUND) {
        make_compound(s, d, size);
    } else if (type > PHYSD_SHAPE_COMPOUND) {
        make_surface(s, d, type, size);
    } else {
        s->count = 1;
        make_piece(s->pieces, d, type, size, 1);
        s->shape = must_create(scaled_into(s->pieces, d, (vec3[PIECE_POINTS]){0}));
    }
}

// ---- Measuring ----------------------------------------------------------------------------------

static dvec unrotate(quat q, dvec v) {
    const dvec axis = dvec_from(vec3_neg(quat_vector(q))), t = dvec_scale(dvec_cross(axis, v), 2);
    return dvec_add_scaled(dvec_add_scaled(v, t, (double)q.w), dvec_cross(axis, t), 1);
}

double piece_reach(const piece *p, pose at, dvec direction) {
    at = pose_mul(at, p->pose);
    const dvec d = unrotate(at.rotation, direction), size = dvec_from(p->def.size);
    const double radius = (double)p->def.radius, half = (double)p->def.height / 2;
    const double top = p->def.tapered ? (double)p->def.top_radius : radius;
    const double base = dvec_dot(dvec_from(at.position), direction);
    switch (p->def.type) {
    case PHYSD_SHAPE_SPHERE:
        return base + radius;
    case PHYSD_SHAPE_BOX:
        return base + (fabs(d.x) * size.x + fabs(d.y) * size.y + fabs(d.z) * size.z) / 2;
    case PHYSD_SHAPE_CAPSULE:
        return base + fmax(radius - d.y * (half - radius), top + d.y * (half - top));
    case PHYSD_SHAPE_CYLINDER:
        return base +
               fmax(radius * hypot(d.x, d.z) - d.y * half, top * hypot(d.x, d.z) + d.y * half);
    default: {
        double reach = -DBL_MAX;
        for (uint32_t i = 0; i < p->point_count; i++)
            reach = fmax(reach, dvec_dot(dvec_from(p->points[i]), d));
        return base + reach;
    }
    }
}

// The least over all the balls between the two at the ends, by ternary search.
static double height_over_balls(dvec v, double radius, double top, double half) {
    double low = 0, high = 1, heights[2] = {0};
    for (uint32_t step = 0; step < 40; step++) {
        const double shares[2] = {(2 * low + high) / 3, (low + 2 * high) / 3};
        for (uint32_t k = 0; k < 2; k++) {
            const double y = radius - half + shares[k] * (2 * half - top - radius);
            heights[k] =
                dvec_length((dvec){v.x, v.y - y, v.z}) - radius - shares[k] * (top - radius);
        }
        *(heights[0] < heights[1] ? &high : &low) = shares[heights[0] < heights[1]];
    }
    return heights[0];
}

double piece_height(const piece *p, pose at, vec3 where) {
    at = pose_mul(at, p->pose);
    const dvec v = unrotate(at.rotation, dvec_sub(dvec_from(where), dvec_from(at.position)));
    const dvec size = dvec_from(p->def.size);
    const double radius = (double)p->def.radius, half = (double)p->def.height / 2;
    const double top = p->def.tapered ? (double)p->def.top_radius : radius;
    switch (p->def.type) {
    case PHYSD_SHAPE_SPHERE:
        return dvec_length(v) - radius;
    case PHYSD_SHAPE_BOX:
        return fmax(fabs(v.x) - size.x / 2, fmax(fabs(v.y) - size.y / 2, fabs(v.z) - size.z / 2));
    case PHYSD_SHAPE_CAPSULE:
        return p->def.tapered
                   ? height_over_balls(v, radius, top, half)
                   : dvec_length((dvec){v.x, fmax(fabs(v.y) - half + radius, 0), v.z}) - radius;
    case PHYSD_SHAPE_CYLINDER:
        return fmax(((hypot(v.x, v.z) - (radius + top) / 2) * 2 * half + v.y * (radius - top)) /
                        hypot(2 * half, radius - top),
                    fabs(v.y) - half);
    default: {
        double height = -DBL_MAX;
        for (uint32_t i = 0; i < p->plane_count; i++)
            height = fmax(height, dvec_dot(p->normals[i], v) - p->offsets[i]);
        return height;
    }
    }
}

double specimen_height(const specimen *s, pose at, vec3 where) {
    double height = DBL_MAX;
    for (uint32_t i = 0; i < s->count; i++)
        height = fmin(height, piece_height(&s->pieces[i], at, where));
    return height;
}

// Random directions at first, then ever smaller steps from the best.
double pieces_separation(const piece *a, pose at_a, const piece *b, pose at_b) {
    dice d = {{1}, false};
    dvec best = {0};
    double widest = -DBL_MAX, step = 10;
    for (uint32_t i = 0; i < 1200; i++) {
        step = i < 200 ? step : i == 200 ? 0.5 : step * 0.992;
        const dvec n = dvec_normalize(dvec_add_scaled(best, dvec_from(roll_vector(&d, 1)), step));
        const double separation =
            -piece_reach(b, at_b, dvec_scale(n, -1)) - piece_reach(a, at_a, n);
        if (separation > widest) {
            widest = separation;
            best = n;
        }
    }
    return widest;
}

// A mesh keeps its triangles in an order of its own.
static uint32_t slot_of(const shape *s, uint32_t number) {
    if (s->type != PHYSD_SHAPE_MESH)
        return number;
    uint32_t slot = 0;
    while (part_name_of(s, slot).number != number)
        slot++;
    return slot;
}

float least_gap(const specimen *a, pose at_a, const specimen *b, pose at_b) {
    if (!shape_is_solid(&b->shape))
        return least_gap(b, at_b, a, at_a);
    const pose b_in_a = pose_relative(at_a, at_b);
    float least = FLT_MAX;
    for (uint32_t j = 0; j < b->count; j++) {
        convex of_a, of_b;
        part_place_solid(&of_b, &b->shape, j, (pose){.rotation = b_in_a.rotation});
        for (uint32_t i = 0; i < a->count; i++) {
            part_place(&of_a, &a->shape, slot_of(&a->shape, i), b_in_a.position);
            least = min_f(least, axis_between(&of_a, &of_b, max_f(least, 0), 0).separation);
        }
    }
    return least;
}
