// Rays against every body, in doubles and with no code of either engine's.
//
// A ray that grazes a body may fairly hit it or not. So the answer must lie between those for the
// bodies grown and shrunk by a skin.
#include "tools/bench/bench.h"

#include <math.h>

#define SKIN 1e-3 // m

typedef double vec __attribute__((vector_size(4 * sizeof(double))));

static vec widen(physd_vec3 v) {
    return (vec){(double)v.x, (double)v.y, (double)v.z};
}

static double dot(vec a, vec b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static vec cross(vec a, vec b) {
    return (vec){a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

static vec unrotate(physd_quat q, vec v) {
    const vec axis = -widen((physd_vec3){q.x, q.y, q.z}), twice = 2 * cross(axis, v);
    return v + (double)q.w * twice + cross(axis, twice);
}

// ---- Shapes -------------------------------------------------------------------------------------

enum { MAX_PLANES = 64 };

// A terrain if it has a mesh, a polyhedron if it has planes, or else a capsule along Y, which a
// sphere is too.
typedef struct solid {
    const physd_shape_def *mesh;
    double longest_edge;    // of the mesh
    vec planes[MAX_PLANES]; // an outward normal, and its distance from the origin
    uint32_t plane_count;
    double radius, half_length;
    double reach; // of a sphere about the origin that holds it
} solid;

// Adds the plane through a, b and c if all the points are behind it.
static void try_face(solid *s, const physd_array *points, vec a, vec b, vec c) {
    vec normal = cross(b - a, c - a);
    normal /= sqrt(dot(normal, normal));
    const physd_vec3 *all = points->items;
    for (uint32_t i = 0; i < points->count; i++)
        if (dot(normal, widen(all[i]) - a) > 1e-9)
            return;
    if (s->plane_count == MAX_PLANES)
        die("a hull has more than %u faces", MAX_PLANES);
    normal[3] = dot(normal, a);
    s->planes[s->plane_count++] = normal;
}

static vec corner(const physd_shape_def *mesh, uint32_t triangle, uint32_t k) {
    const physd_vec3 *vertices = mesh->vertices.items;
    const physd_triangle *triangles = mesh->triangles.items;
    return widen(vertices[triangles[triangle].corners[k]]);
}

static solid terrain_of(const physd_shape_def *mesh) {
    solid s = {.mesh = mesh, .reach = HUGE_VAL};
    for (uint32_t i = 0; i < 3 * mesh->triangles.count; i++) {
        const vec edge = corner(mesh, i / 3, i % 3) - corner(mesh, i / 3, (i + 1) % 3);
        s.longest_edge = fmax(s.longest_edge, sqrt(dot(edge, edge)));
    }
    return s;
}

static solid solid_of(const physd_shape_def *def) {
    if (def->type == PHYSD_SHAPE_MESH)
        return terrain_of(def);
    solid s = {.radius = (double)def->radius};
    s.half_length = fmax(0, (double)def->height / 2 - s.radius);
    s.reach = s.radius + s.half_length;
    const vec half = widen(def->size) / 2;
    for (uint32_t i = 0; def->type == PHYSD_SHAPE_BOX && i < 6; i++) {
        s.planes[s.plane_count][i / 2] = i % 2 ? 1 : -1;
        s.planes[s.plane_count++][3] = half[i / 2];
        s.reach = sqrt(dot(half, half));
    }
    const physd_vec3 *p = def->points.items;
    for (uint32_t i = 0; i < def->points.count; i++) {
        s.reach = fmax(s.reach, sqrt(dot(widen(p[i]), widen(p[i]))));
        for (uint32_t j = i + 1; j < def->points.count; j++)
            for (uint32_t k = i + 1; k < def->points.count; k++)
                if (j != k)
                    try_face(&s, &def->points, widen(p[i]), widen(p[j]), widen(p[k]));
    }
    return s;
}

// ---- Rays, which start outside and have unit directions -----------------------------------------

static double enter_planes(const solid *s, vec origin, vec way, double skin) {
    double enter = 0, leave = HUGE_VAL;
    for (uint32_t i = 0; i < s->plane_count; i++) {
        const double gap = dot(s->planes[i], origin) - s->planes[i][3] - skin;
        const double closing = -dot(s->planes[i], way);
        if (closing > 0)
            enter = fmax(enter, gap / closing);
        else if (closing < 0)
            leave = fmin(leave, gap / closing);
        else if (gap > 0)
            return HUGE_VAL;
    }
    return enter <= leave ? enter : HUGE_VAL;
}

// Of a sphere about the origin; of a cylinder, if the vectors have lost their part along its axis.
static double enter_round(vec origin, vec way, double radius) {
    const double a = dot(way, way), b = dot(origin, way);
    const double root = b * b - a * (dot(origin, origin) - radius * radius);
    return root >= 0 && b < 0 ? (-b - sqrt(root)) / a : HUGE_VAL;
}

// A terrain's skin raises it. The ray meets a triangle if it passes its three edges on one side.
static double enter_terrain(const solid *s, vec origin, vec way, double skin) {
    origin[1] -= skin;
    double enter = HUGE_VAL;
    for (uint32_t i = 0; i < s->mesh->triangles.count; i++) {
        const vec a = corner(s->mesh, i, 0) - origin;
        if (fabs(a[0] * way[2] - a[2] * way[0]) > s->longest_edge) // too far to one side
            continue;
        const vec b = corner(s->mesh, i, 1) - origin, c = corner(s->mesh, i, 2) - origin;
        if (dot(way, cross(a, b)) > 0 || dot(way, cross(b, c)) > 0 || dot(way, cross(c, a)) > 0)
            continue;
        const vec normal = cross(b - a, c - a);
        const double distance = dot(normal, a) / dot(normal, way);
        enter = distance >= 0 ? fmin(enter, distance) : enter;
    }
    return enter;
}

static double enter_solid(const solid *s, vec origin, vec way, double skin) {
    if (s->mesh)
        return enter_terrain(s, origin, way, skin);
    if (s->plane_count)
        return enter_planes(s, origin, way, skin);
    const vec end = {0, s->half_length}, across = {1, 0, 1};
    const double radius = s->radius + skin;
    const double side = enter_round(origin * across, way * across, radius);
    const double caps =
        fmin(enter_round(origin - end, way, radius), enter_round(origin + end, way, radius));
    return side >= 0 && fabs(origin[1] + side * way[1]) <= s->half_length ? side : caps;
}

static bool is_filtered_out(const stage *s, uint32_t ray, uint32_t body) {
    if (s->hitbox_count)
        return body >= s->first_walker;
    return s->question == STAGE_SHOT &&
           (body == stage_shooter(s, ray) ||
            (s->bodies[body].is_static && stage_shoots_through_walls(ray)));
}

static bool is_right(const stage *s, const solid *solids, outcome end, uint32_t index) {
    const physd_ray *ray = &s->rays[index];
    vec way = widen(ray->direction);
    way /= sqrt(dot(way, way));
    double soonest = HUGE_VAL, latest = HUGE_VAL;
    for (uint32_t i = 0; i < s->body_count; i++) {
        const physd_pose *pose = &end.poses[i];
        const solid *body = &solids[s->bodies[i].shape];
        const vec from = {ray->origin.x - pose->position.x, ray->origin.y - pose->position.y,
                          ray->origin.z - pose->position.z};
        const double along = dot(from, way), reach = body->reach + 4 * SKIN;
        if (dot(from, from) - along * along > reach * reach || is_filtered_out(s, index, i))
            continue;
        const vec origin = unrotate(pose->rotation, from), local = unrotate(pose->rotation, way);
        soonest = fmin(soonest, enter_solid(body, origin, local, SKIN));
        latest = fmin(latest, enter_solid(body, origin, local, -SKIN));
    }
    const double answer = (double)end.distances[index];
    if (answer == HUGE_VAL)
        return latest > (double)ray->max_distance;
    if (s->question == STAGE_SIGHTLINE)
        return soonest <= (double)ray->max_distance;
    return answer >= soonest && answer <= fmin(latest, (double)ray->max_distance);
}

uint32_t count_wrong_rays(const stage *s, outcome end, uint32_t step) {
    solid solids[STAGE_MAX_SHAPES];
    for (uint32_t i = 0; i < s->shape_count; i++)
        solids[i] = solid_of(&s->shapes[i]);
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < s->ray_count; i += step)
        wrong += !is_right(s, solids, end, i);
    return wrong;
}
